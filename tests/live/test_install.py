"""From an empty config folder to both tools, by each way of installing."""

import shutil
import subprocess
from zipfile import ZipFile

import pytest

from scripts.harness.client import DOMAIN
from scripts.harness.environments import NEWEST, OLDEST, ROOT
from scripts.harness.process import HomeAssistant

MANAGE = "manage_event_subscription"


def from_zip(scratch, target):
    subprocess.run([ROOT / "scripts/package", scratch / "release.zip"], check=True, timeout=60)
    with ZipFile(scratch / "release.zip") as archive:
        archive.extractall(target)


def from_clone(scratch, target):
    """Copy the one folder under custom_components, as HACS does. It sees only what is committed."""
    if not (ROOT / ".git").exists():
        pytest.skip("This copy is not a git repository")
    clone = ["git", "clone", "--quiet", "--depth=1", ROOT.as_uri(), scratch / "clone"]
    subprocess.run(clone, check=True, timeout=60)
    (folder,) = (scratch / "clone/custom_components").iterdir()
    shutil.copytree(folder, target)


@pytest.mark.parametrize(
    ("install", "release"),
    [(from_zip, NEWEST), (from_clone, OLDEST)],
    ids=["zip-newest", "clone-oldest"],
)
def test_install_use_and_remove(tmp_path, install, release):
    assert not tmp_path.is_relative_to(ROOT)
    home = HomeAssistant(tmp_path / "config", release, integration=None)
    installed = home.folder / "custom_components" / DOMAIN
    install(tmp_path, installed)

    with home:
        api = home.api
        entry_id = api.add_integration()
        api.set_options(notify=["notify.persistent_notification"], model_calls_per_hour=5)
        icon = api.request(f"/api/brands/integration/{DOMAIN}/icon.png")
        assert icon.body == (installed / "brand/icon.png").read_bytes()

        bell = {"name": "Bell", "event_type": "state_changed", "entity_filter": ["sensor.bell"]}
        api.set_state("sensor.bell", "quiet")
        created = api.call_tool(MANAGE, action="create", **bell)["subscription"]
        api.set_state("sensor.bell", "ringing")
        (event,) = api.call_tool(MANAGE, action="events", wait_seconds=30)["events"]
        assert event["to"] == "ringing"
        history = api.call_tool("get_history", entity_id="sensor.bell")["entities"]["sensor.bell"]
        assert [row["state"] for row in history["states"]] == ["quiet", "ringing"]

        api.request(f"/api/config/config_entries/entry/{entry_id}", method="DELETE").json()
        assert api.request(f"/api/{DOMAIN}", {}).status == 404
        left = {path.name for path in home.storage.glob(f"{DOMAIN}*")}
        assert left == {f"{DOMAIN}.subscriptions", f"{DOMAIN}.subscriptions.last_good"}

        api.add_integration()
        (kept,) = api.call_tool(MANAGE, action="list")["subscriptions"]
        assert kept["id"] == created["id"]
        assert api.call_tool(MANAGE, action="events")["events"] == []
    assert home.log_problems() == []
