"""What hassfest, HACS and Home Assistant's loader ask of the files."""

import ast
import json
from pathlib import Path
import re
import subprocess
import sys
from zipfile import ZipFile

from PIL import Image
import pytest

from custom_components.ha_claude_mcp.const import DOMAIN, TITLE
from homeassistant.const import MAJOR_VERSION, MINOR_VERSION, Platform
from homeassistant.util.yaml import load_yaml_dict

ROOT = Path(__file__).parents[1]
SOURCE = ROOT / "custom_components" / DOMAIN
MANIFEST = json.loads((SOURCE / "manifest.json").read_text())
COMES_WITH_CORE = {
    "homeassistant",
    "aiohttp",
    "jwt",
    "orjson",
    "PIL",
    "probatio",
    "voluptuous",
    "yarl",
}
# The part of hassfest's list that is of use here.
NEEDS_NO_DECLARING = {
    *Platform,
    "logbook",
    "homeassistant",
    "persistent_notification",
    "websocket_api",
}


def imported_names():
    for path in SOURCE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_manifest():
    keys = list(MANIFEST)
    assert keys == ["domain", "name", *sorted(keys[2:])]
    assert (MANIFEST["domain"], MANIFEST["name"]) == (DOMAIN, TITLE)
    assert re.fullmatch(r"\d+\.\d+\.\d+", MANIFEST["version"])
    assert MANIFEST["issue_tracker"] == MANIFEST["documentation"] + "/issues"
    assert all(owner.startswith("@") for owner in MANIFEST["codeowners"])
    assert "quality_scale" not in MANIFEST


def test_nothing_has_to_be_installed():
    assert MANIFEST["requirements"] == []
    packages = {name.split(".")[0] for name in imported_names()} - sys.stdlib_module_names
    # The recorder brings SQLAlchemy.
    assert packages <= COMES_WITH_CORE | {"sqlalchemy"}


def test_integrations_that_are_imported_are_declared():
    prefix = "homeassistant.components."
    used = {name.split(".")[2] for name in imported_names() if name.startswith(prefix)}
    declared = {*MANIFEST["dependencies"], *MANIFEST["after_dependencies"]}
    assert used - NEEDS_NO_DECLARING <= declared


def test_no_module_is_taken_for_a_platform_by_accident():
    loaded_by_name = {*Platform, "llm", "recorder", "config", "trigger", "condition", "logbook"}
    assert {path.stem for path in SOURCE.iterdir()} & loaded_by_name == {"switch", "logbook"}


def test_hacs_finds_one_integration_for_the_oldest_tested_release():
    assert list((ROOT / "custom_components").glob("*/manifest.json")) == [SOURCE / "manifest.json"]
    hacs = json.loads((ROOT / "hacs.json").read_text())
    assert hacs == {"name": TITLE, "homeassistant": f"{MAJOR_VERSION}.{MINOR_VERSION}.0"}
    assert (ROOT / "LICENSE").read_text().startswith("MIT License")


@pytest.mark.parametrize(("name", "size"), [("icon.png", 256), ("icon@2x.png", 512)])
def test_brand_icon_is_square_transparent_and_trimmed(name, size):
    with Image.open(SOURCE / "brand" / name) as icon:
        assert (icon.format, icon.size) == ("PNG", (size, size))
        alpha = icon.getchannel("A")
    assert alpha.getextrema() == (0, 255)
    assert alpha.getbbox() == (0, 0, size, size)


def test_each_quality_rule_has_a_status_and_each_exemption_a_reason():
    rules = load_yaml_dict(SOURCE / "quality_scale.yaml")["rules"]
    assert {"config-flow", "test-coverage", "diagnostics", "strict-typing"} <= rules.keys()
    for name, rule in rules.items():
        if rule not in ("done", "todo"):
            assert rule["status"] in ("done", "todo", "exempt"), name
            assert rule["comment"], name


def test_the_docs_name_the_repository_as_the_manifest_does():
    text = "".join(path.read_text() for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
    named = set(re.findall(rf"https://github\.com/[\w-]+/{DOMAIN}", text))
    assert named <= {MANIFEST["documentation"]}


def test_workflows_run_both_validators_and_scripts_that_exist():
    texts = {path: path.read_text() for path in ROOT.glob(".github/workflows/*.yml")}
    jobs = [job for path in texts for job in load_yaml_dict(path)["jobs"].values()]
    actions = {step.get("uses", "").split("@")[0] for job in jobs for step in job["steps"]}
    assert {"home-assistant/actions/hassfest", "hacs/action"} <= actions
    scripts = set(re.findall(r"(?:scripts|\.ci)/\w+", "".join(texts.values())))
    assert ".ci/run" in scripts
    assert all((ROOT / script).stat().st_mode & 0o100 for script in scripts)


def test_the_zip_is_the_integration_and_its_licence_and_is_reproducible(tmp_path):
    for name in ("one.zip", "two.zip"):
        subprocess.run([ROOT / "scripts/package", name], cwd=tmp_path, check=True, timeout=60)
    assert (tmp_path / "one.zip").read_bytes() == (tmp_path / "two.zip").read_bytes()
    with ZipFile(tmp_path / "one.zip") as archive:
        names = set(archive.namelist())
    assert names >= {"LICENSE", "manifest.json", "brand/icon.png", "translations/zh-Hant.json"}
    assert {"catalogues/en.json", "catalogues/zh-Hant.json"} <= names
    assert names >= {path.relative_to(SOURCE).as_posix() for path in SOURCE.rglob("*.py")}
    assert not [name for name in names if name.endswith(".pyc")]
