"""Rows and switches, through the commands that the frontend sends."""

import json

import pytest

from scripts.harness.client import DOMAIN
from scripts.harness.environments import NEWEST, OLDEST
from scripts.harness.process import HomeAssistant, wait_for
from tests.live.upgrade.household import fire, inbox, listed, manage


@pytest.fixture(scope="module", params=[NEWEST, OLDEST], ids=["newest", "oldest"])
def own_home(request, tmp_path_factory):
    """Not the shared one, because these tests restart it and make a write fail."""
    with HomeAssistant(tmp_path_factory.mktemp("rows"), request.param) as home:
        home.api.add_integration()
        yield home
        assert [line for line in home.log_problems() if ".subscriptions.new" not in line] == []


@pytest.fixture
def home(own_home):
    yield own_home
    for record in listed(own_home).values():
        manage(own_home, "delete", id=record["id"])
    wait_for(lambda: not titles(own_home), "the rows to go")


def entry_id(home):
    (entry,) = home.api.ws("config_entries/get", domain=DOMAIN)
    return entry["entry_id"]


def on_rows(home, command, **fields):
    return home.api.ws(f"config_entries/subentries/{command}", entry_id=entry_id(home), **fields)


def titles(home):
    return [row["title"] for row in on_rows(home, "list")]


def switch_of(home, key):
    entities = home.api.ws("config/entity_registry/list")
    return next((item for item in entities if item["unique_id"] == key), None)


def state_of(home, entity_id):
    response = home.api.request(f"/api/states/{entity_id}")
    return response.json() if response.ok else None


def create(home, name):
    reply = manage(home, "create", name=name, event_type="bell_rang", cooldown_seconds=0)
    key = reply["subscription"]["id"]
    return key, wait_for(lambda: switch_of(home, key), "the switch")


def test_row_is_renamed_and_deleted_and_the_other_keeps_its_switch(home):
    (bell, switch), (other, other_switch) = create(home, "Bell"), create(home, "Other")
    assert titles(home) == ["Bell", "Other"]
    assert (switch["config_subentry_id"], switch["device_id"]) == (bell, other_switch["device_id"])
    attributes = state_of(home, switch["entity_id"])["attributes"]
    assert attributes["health"] == "ok"

    on_rows(home, "update", subentry_id=bell, title="門鈴")
    wait_for(lambda: list(listed(home)) == ["門鈴", "Other"], "the new name")
    on_rows(home, "delete", subentry_id=bell)
    wait_for(lambda: list(listed(home)) == ["Other"], "the deletion")

    assert (titles(home), switch_of(home, bell)) == (["Other"], None)
    assert state_of(home, switch_of(home, other)["entity_id"])["state"] == "on"


def test_row_comes_back_with_a_notice_when_the_file_cannot_be_written(home):
    key, switch = create(home, "Bell")
    home.api.ws("config/entity_registry/update", entity_id=switch["entity_id"], icon="mdi:bell")
    obstacle = home.storage / f"{DOMAIN}.subscriptions.new"
    obstacle.mkdir()
    try:
        on_rows(home, "delete", subentry_id=key)
        (notice,) = wait_for(home.api.notifications, "the notice")
    finally:
        obstacle.rmdir()

    assert "“Bell” was not deleted" in notice["message"]
    assert titles(home) == list(listed(home)) == ["Bell"]
    assert wait_for(lambda: state_of(home, switch["entity_id"]), "it")["state"] == "on"
    assert switch_of(home, key)["icon"] == "mdi:bell"


def test_row_that_core_had_not_saved_is_no_deletion(home):
    key, switch = create(home, "Bell")
    home.stop()
    file = home.storage / "core.config_entries"
    document = json.loads(file.read_text())
    (entry,) = (item for item in document["data"]["entries"] if item["domain"] == DOMAIN)
    assert entry["subentries"].pop()["unique_id"] == key
    file.write_text(json.dumps(document))

    home.start()

    assert wait_for(lambda: titles(home), "the row") == list(listed(home)) == ["Bell"]
    assert switch_of(home, key)["entity_id"] == switch["entity_id"]


@pytest.mark.parametrize("registry", ["entity", "device"])
def test_disabled_switch_or_service_sends_nothing_also_after_a_restart(home, registry):
    name = f"Bell of the {registry}"
    _, switch = create(home, name)

    def disable(by):
        target = {f"{registry}_id": switch[f"{registry}_id"]}
        home.api.ws(f"config/{registry}_registry/update", disabled_by=by, **target)

    disable("user")
    fire(home, "bell_rang")
    home.restart()
    fire(home, "bell_rang")
    assert inbox(home, name=name, wait_seconds=2) == []
    assert "is disabled in Home Assistant" in listed(home)[name]["health"]["warnings"][0]

    disable(None)
    fire(home, "bell_rang")

    assert [entry["matches"] for entry in inbox(home, name=name, wait_seconds=30)] == [1]
    assert listed(home)[name]["health"]["matches"] == 1
    # Core does this by itself after 30 seconds.
    home.api.reload_integration()
    assert wait_for(lambda: state_of(home, switch["entity_id"]), "the switch")["state"] == "on"
