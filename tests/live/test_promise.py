"""No alert is lost and none is invented on a real process that is killed.

PROMISE_SEEDS sets how many stories are played. `scripts/harness/promise/` judges them.
"""

from dataclasses import replace
import json
import os
from random import Random
import time

import pytest

from scripts.harness.client import DOMAIN
from scripts.harness.probe import PHONE, install_probe, phone_log, set_phone_outage
from scripts.harness.process import HomeAssistant, wait_for
from scripts.harness.promise import Kind, Story, faults
from scripts.harness.promise.story import UNSAVED_SECONDS
from scripts.harness.promise.wishes import (
    METERS,
    NORMAL,
    SKYLIGHT,
    WINDOWS,
    Wish,
    attributes_of,
    random_state,
    wishes,
)

SEEDS = int(os.environ.get("PROMISE_SEEDS", "1"))
HOLD_SECONDS = 4
COOLDOWN_SECONDS = 5
# A retry, or a digest, may take a minute, and a set time waits two after a start.
LONGEST_WAIT_SECONDS = 130
REPEAT_SECONDS = 20
# Core saves a rename 10 seconds late.
REGISTRY_SECONDS = 11
# Only an entity in the registry can be renamed, so this one follows a state that the test sets.
RENAMED, SOURCE = METERS[1], "sensor.source"
FOLLOWER = {"name": "air office", "unique_id": "1", "state": f"{{{{ states('{SOURCE}') }}}}"}


class Player:
    def __init__(self, home, seed):
        self.home = home
        self.random = Random(seed)
        self.states = dict(NORMAL)
        # A message that is under way when its entity is hidden could go either way.
        self.at_rest = {SKYLIGHT}
        self.renamed_id = RENAMED
        times = {"hold": HOLD_SECONDS, "cooldown": COOLDOWN_SECONDS, "repeat": REPEAT_SECONDS}
        night = (int(time.time()) + 65) // 60 * 60
        wanted = wishes(**times, quiet=(night, night + 60))
        wanted += (
            Wish(f"Peak over {bound}", METERS[:1], above=bound, is_measured=True)
            for bound in (900, 1200, 1400)
        )
        self.story = Story(wanted, slack=1, allows_repeat_at_stop=True)
        # A send that is under way in one of these spans may be cut off.
        self.interruptions = []

    def play(self):
        self.begin()
        steps = [self.kill, self.kill, self.kill_during_outage, self.restart, self.reload]
        steps += [self.snooze, self.edit, self.rename]
        self.random.shuffle(steps)
        for step in steps:
            self.live_a_little()
            step()
        self.allow_only_exposed()
        self.live_a_little()
        self.reload()
        self.live_a_little()

    def record(self, kind, subject="", text="", wish=None):
        self.story.add(time.time(), kind, subject, text, wish)

    def manage(self, **arguments):
        reply = self.home.api.call_tool("manage_event_subscription", **arguments)
        assert reply["success"], reply

    def begin(self):
        records = [wish.as_record(PHONE) for wish in self.story.wishes]
        (self.home.storage / f"{DOMAIN}.subscriptions").write_text(json.dumps(records))
        self.record(Kind.START)
        self.report(self.states)
        self.home.api.add_integration()
        # Core saves a new entry with a delay.
        entries = self.home.storage / "core.config_entries"
        wait_for(lambda: entries.exists() and DOMAIN in entries.read_text(), "the entry")
        time.sleep(2)

    def change(self, count):
        entity_ids = self.random.sample(sorted(self.states.keys() - self.at_rest), count)
        self.states |= {entity_id: random_state(self.random, entity_id) for entity_id in entity_ids}
        return entity_ids

    def report(self, entity_ids):
        for entity_id in entity_ids:
            self.record(Kind.STATE, entity_id, self.states[entity_id])
            source = SOURCE if entity_id == RENAMED else entity_id
            self.home.api.set_state(source, self.states[entity_id], **attributes_of(entity_id))
            # So that the story and the follower have the changes in the same order.
            time.sleep(0.2 if entity_id == RENAMED else 0)

    def live_a_little(self):
        for _ in range(3):
            self.report(self.change(4))
            time.sleep(self.random.choice((0, 0.3, 1.5, 2)))

    def bring_back_meters(self):
        self.states |= {key: str(self.random.randint(500, 1500)) for key in METERS}
        self.report(METERS)
        time.sleep(1)

    def snooze(self):
        for name in ("Open until shut", "Open while out", "Stuffy"):
            self.record(Kind.SNOOZE, name, "6")
            self.manage(action="snooze", name=name, for_seconds=6)

    def edit(self):
        self.bring_back_meters()
        for name, changes in (("Stuffy", {"above": 900}), ("Wet", {"description": "Be brief."})):
            old = self.story.wish(name)
            self.record(Kind.EDIT, name, str(changes), new := replace(old, **changes))
            self.manage(**old.call_to_become(new))
        time.sleep(UNSAVED_SECONDS)

    def rename(self):
        self.bring_back_meters()
        self.renamed_id = RENAMED.replace(".", ".my_")
        self.record(Kind.NOTE, RENAMED, "is renamed")
        update = "config/entity_registry/update"
        self.home.api.ws(update, entity_id=RENAMED, new_entity_id=self.renamed_id)
        time.sleep(REGISTRY_SECONDS)

    def allow_only_exposed(self):
        exposed = [*NORMAL.keys() - {RENAMED}, self.renamed_id]
        for entity_ids, should_expose in ((exposed, True), ([SKYLIGHT], False)):
            self.home.api.ws(
                "homeassistant/expose_entity",
                assistants=["conversation"],
                entity_ids=entity_ids,
                should_expose=should_expose,
            )
        began = time.time()
        self.home.api.set_options(exposed_only=True)
        self.interruptions.append((began, time.time()))
        self.record(Kind.HIDE, SKYLIGHT)
        self.states[SKYLIGHT] = "on"
        self.report([SKYLIGHT])

    def kill(self):
        self.home.kill()
        self.record(Kind.CRASH)
        self.boot()

    def kill_during_outage(self):
        self.record(Kind.PHONE, text="fails")
        set_phone_outage(self.home, is_down=True)
        self.live_a_little()
        time.sleep(3)
        self.kill()
        self.record(Kind.PHONE, text="works")
        set_phone_outage(self.home, is_down=False)

    def restart(self):
        began = time.time()
        self.record(Kind.STOP)
        self.home.stop()
        self.interruptions.append((began, time.time()))
        self.boot()

    def reload(self):
        began = time.time()
        self.record(Kind.NOTE, text="reload")
        self.home.api.reload_integration()
        self.interruptions.append((began, time.time()))

    def boot(self):
        # The follower would come up with a restored state, which the story does not have.
        (self.home.storage / "core.restore_state").unlink(missing_ok=True)
        self.change(2)
        self.record(Kind.START)
        self.home.start()
        self.report(self.states)

    def faults(self):
        """Judge the story as if it ended now."""
        story = replace(self.story, happenings=list(self.story.happenings))
        for item in phone_log(self.home):
            message = story.add(item["at"], Kind.MESSAGE, item["title"], item["message"])
            if not any(began - 0.2 <= item["at"] <= end for began, end in self.interruptions):
                message.answered_at = item["at"]
        story.add(time.time(), Kind.CALM)
        return faults(story)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_no_alert_is_lost_or_invented(seed, tmp_path):
    with install_probe(
        HomeAssistant(tmp_path, config={"template": [{"sensor": [FOLLOWER]}]})
    ) as home:
        player = Player(home, seed)
        player.play()
        last_reminder = max(wish.at or 0 for wish in player.story.wishes)
        time.sleep(max(HOLD_SECONDS + COOLDOWN_SECONDS, last_reminder - time.time()) + 2)
        deadline = time.monotonic() + LONGEST_WAIT_SECONDS
        while (found := player.faults()) and time.monotonic() < deadline:
            time.sleep(1)

    assert not found, "\n\n".join(found)
    assert len(phone_log(home)) > 10
    assert any(item["message"].startswith("All clear") for item in phone_log(home))
    assert [item for item in home.log_problems() if "push service is down" not in item] == []


def test_an_entity_that_was_away_at_creation_is_compared_with_its_recorded_value(home):
    """It needs the recorder, which the in-process stories lack."""
    tool, (was_shut, was_open) = "manage_event_subscription", WINDOWS
    for entity_id, state in ((was_shut, "off"), (was_open, "on")):
        home.api.set_state(entity_id, state)
        home.api.set_state(entity_id, "unavailable")
    watch = {"event_type": "state_changed", "entity_filter": list(WINDOWS), "to_state": "on"}
    made = home.api.call_tool(tool, action="create", name="Back", **watch)["subscription"]

    home.api.set_state(was_open, "on")
    home.api.set_state(was_shut, "on")

    told = home.api.call_tool(tool, action="events", id=made["id"], wait_seconds=15)["events"]
    assert [entry["entity_id"] for entry in told] == [was_shut]
