"""Nothing acknowledged is lost, and nothing lost is acknowledged.

KILL_ROUNDS sets how often the process is killed.
"""

from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException
import json
import os
from random import Random
import shutil
import time

import pytest

from scripts.harness.client import DOMAIN
from scripts.harness.process import HomeAssistant, wait_for
from tests.live.small_disk import fill, mount, small_disk

KILL_ROUNDS = int(os.environ.get("KILL_ROUNDS", "3"))
FILE = f"{DOMAIN}.subscriptions"
QUIET_EVENT = "never_fired"


def manage(home, action, **arguments):
    return home.api.call_tool("manage_event_subscription", action=action, **arguments)


def create(home, name, **fields):
    return manage(home, "create", name=name, event_type=QUIET_EVENT, **fields)


def listed(home):
    records, cursor = {}, None
    while True:
        page = manage(home, "list", cursor=cursor)
        records |= {record["name"]: record for record in page["subscriptions"]}
        if not (cursor := page.get("next_cursor")):
            return records


def stored(home):
    records = json.loads((home.storage / FILE).read_bytes())["data"]["subscriptions"]
    return {record["name"]: record for record in records}


def start_with_integration(home):
    home.start()
    home.api.add_integration()
    # Core saves a new entry with a delay.
    entries = home.storage / "core.config_entries"
    wait_for(lambda: entries.exists() and DOMAIN in entries.read_text(), "the entry to be saved")


@pytest.fixture
def own_home(tmp_path):
    home = HomeAssistant(tmp_path)
    start_with_integration(home)
    yield home
    home.stop()
    assert home.log_problems() == []


class Writer:
    """Changes a few subscriptions without pause, and remembers what was acknowledged."""

    def __init__(self, home, prefix):
        self.home, self.prefix, self.random = home, prefix, Random(prefix)
        self.acknowledged = 0
        self.descriptions = {}
        self.if_the_last_call_was_saved = {}

    def run_until_killed(self):
        while True:
            name, text = f"{self.prefix} {self.random.randrange(10)}", str(self.random.random())
            wanted = self.descriptions | {name: text}
            arguments = {"action": "update", "description": text}
            if name not in self.descriptions:
                arguments |= {"action": "create", "event_type": QUIET_EVENT}
            elif self.random.random() < 0.3:
                arguments = {"action": "delete"}
                del wanted[name]
            self.if_the_last_call_was_saved = wanted
            try:
                reply = manage(self.home, name=name, **arguments)
            except OSError, HTTPException:
                return
            assert reply["success"], reply
            self.descriptions = wanted
            self.acknowledged += 1

    def check(self, records):
        mine = (name for name in records if name.startswith(self.prefix))
        found = {name: records[name]["description"] for name in mine}
        assert found in (self.descriptions, self.if_the_last_call_was_saved)
        self.descriptions = found


@pytest.mark.timeout(600 + 60 * KILL_ROUNDS)
def test_kill_during_writes_loses_no_acknowledged_change(own_home):
    random, writers = Random(0), [Writer(own_home, prefix) for prefix in "ABC"]
    for _ in range(KILL_ROUNDS):
        with ThreadPoolExecutor() as pool:
            goals = [writer.acknowledged + 1 for writer in writers]
            runs = [pool.submit(writer.run_until_killed) for writer in writers]
            try:
                for writer, goal in zip(writers, goals, strict=True):
                    wait_for(lambda w=writer, goal=goal: w.acknowledged >= goal, "a first write")
                time.sleep(random.uniform(0, 0.3))
            finally:
                own_home.kill()
            for run in runs:
                run.result()
        own_home.start()
        records = stored(own_home)
        assert {name: item["id"] for name, item in listed(own_home).items()} == {
            name: item["id"] for name, item in records.items()
        }
        for writer in writers:
            writer.check(records)
    print(f"{KILL_ROUNDS} kills, {sum(item.acknowledged for item in writers)} changes, none lost")


def switch_of(home, subscription_id):
    for entity in home.api.ws("config/entity_registry/list"):
        if entity["platform"] == DOMAIN and subscription_id in entity["unique_id"]:
            return entity["entity_id"]
    return None


def test_tool_calls_switch_toggles_and_hand_edits_at_the_same_time_all_survive(own_home):
    home, rounds = own_home, range(20)
    path = home.storage / FILE
    ids = [create(home, f"Switch {number}")["subscription"]["id"] for number in rounds]
    switches = [wait_for(lambda id_=id_: switch_of(home, id_), "a switch") for id_ in ids]

    with ThreadPoolExecutor() as pool:
        for number in rounds:
            document = json.loads(path.read_bytes())
            document["data"]["subscriptions"].append(
                {"name": f"Hand {number}", "eventType": QUIET_EVENT}
            )
            # The calls arrive while the editor has emptied the file and not yet filled it.
            with path.open("w") as editor:
                call = pool.submit(create, home, f"Tool {number}")
                toggle = pool.submit(
                    home.api.call_service, "switch.turn_off", entity_id=switches[number]
                )
                time.sleep(0.002 * number)
                json.dump(document, editor)
            toggle.result()
            assert call.result()["success"]

    home.restart()
    assert {name: record["enabled"] for name, record in listed(home).items()} == {
        f"{kind} {number}": kind != "Switch"
        for kind in ("Switch", "Hand", "Tool")
        for number in rounds
    }


@pytest.fixture
def home_on_a_small_disk(tmp_path):
    """A home whose .storage is a small file system."""
    home = HomeAssistant(tmp_path / "config")
    shutil.copytree(home.storage, tmp_path / "seed")
    with small_disk(home.storage):
        shutil.copytree(tmp_path / "seed", home.storage, dirs_exist_ok=True)
        try:
            start_with_integration(home)
            yield home
        finally:
            home.stop()


@pytest.mark.parametrize("fault", ["full", "read-only"])
def test_disk_that_takes_no_write_gives_an_error_and_recovers(home_on_a_small_disk, fault):
    home = home_on_a_small_disk
    kept = create(home, "Kept")["subscription"]
    switch = wait_for(lambda: switch_of(home, kept["id"]), "the switch")
    before = (home.storage / FILE).read_bytes()
    if fault == "full":
        filler = fill(home.storage)
    else:
        mount("-o", "remount,ro,bind", home.storage)

    replies = [create(home, "Refused")]
    replies += [manage(home, action, name="Kept") for action in ("disable", "delete")]
    for reply in replies:
        assert reply["success"] is False
        assert "could not be written" in reply["error"]
    with pytest.raises(RuntimeError, match="could not be written"):
        home.api.ws(
            "call_service", domain="switch", service="turn_off", target={"entity_id": switch}
        )
    assert home.api.request(f"/api/states/{switch}").json()["state"] == "on"
    assert (home.storage / FILE).read_bytes() == before
    assert [(name, item["enabled"]) for name, item in listed(home).items()] == [("Kept", True)]

    if fault == "full":
        filler.unlink()
    else:
        mount("-o", "remount,rw,bind", home.storage)
    assert create(home, "Later")["success"]
    assert list(stored(home)) == ["Kept", "Later"]


def test_a_disk_that_is_full_for_a_moment_loses_and_repeats_no_alert(home_on_a_small_disk):
    home = home_on_a_small_disk

    def report(**states):
        for room, state in states.items():
            home.api.set_state(f"binary_sensor.{room}", state, device_class="moisture")

    def told():
        return [entry["entity_id"].split(".")[1] for entry in manage(home, "events")["events"]]

    report(bath="on", cellar="off")
    arguments = {"event_type": "state_changed", "entity_filter": "class:moisture", "to_state": "on"}
    assert manage(home, "create", name="Leak", **arguments)["success"]
    wait_for(told, "the first alert")
    time.sleep(2)
    filler = fill(home.storage)

    report(bath="off", cellar="on")
    wait_for(lambda: home.api.issues() == ["not_saving"], "the issue")
    filler.unlink()
    wait_for(lambda: not home.api.issues(), "the issue to go")
    home.kill()
    home.start()
    report(cellar="on", bath="on")

    wait_for(lambda: len(told()) >= 3, "the last alert")
    assert told() == ["bath", "cellar", "bath"]
