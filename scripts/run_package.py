"""Build the release zip. The same files give the same bytes. Any Python 3.9 or later will do."""

from pathlib import Path
import sys
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

ROOT = Path(__file__).resolve().parents[1]
SOURCE = ROOT / "custom_components" / "ha_claude_mcp"


def shipped_files() -> dict[str, Path]:
    """Return each file by its name in the zip, whose top level is the integration's folder."""
    files = {"LICENSE": ROOT / "LICENSE"}
    for path in SOURCE.rglob("*"):
        name = path.relative_to(SOURCE)
        is_litter = any(part.startswith(".") or part == "__pycache__" for part in name.parts)
        if path.is_file() and not is_litter:
            files[name.as_posix()] = path
    return files


def main(target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with ZipFile(target, "w") as archive:
        for name, path in sorted(shipped_files().items()):
            # A bare ZipInfo has a fixed date.
            member = ZipInfo(name)
            member.external_attr = 0o100644 << 16
            archive.writestr(member, path.read_bytes(), ZIP_DEFLATED)
    print(target)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else ROOT / "dist" / f"{SOURCE.name}.zip")
