"""Where scripts/bootstrap.sh puts things."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
NEWEST = "2026.12"
OLDEST = "2026.10"
TIME_ZONE = "Europe/Berlin"


def guest_command(environment: str, guest: str) -> list[str]:
    """Return the command that runs a file of guests/ in another environment."""
    python = ROOT / ".cache" / environment / "bin" / "python"
    if not python.exists():
        raise FileNotFoundError(f"{python} is missing: call `need_env {environment}` first")
    return [str(python), "-P", str(Path(__file__).with_name("guests") / f"{guest}.py")]
