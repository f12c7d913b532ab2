"""No alert is lost and none is invented, whatever happens to Home Assistant or the phone.

PROMISE_SEEDS sets how many stories are played. `scripts/harness/promise/` judges them.
"""

import logging
import os
from random import Random
import time

import pytest

from scripts.harness.promise.judge import faults
from scripts.harness.promise.story import UNSAVED_SECONDS, Kind, Stage, Story
from scripts.harness.promise.wishes import (
    AWAY,
    GAPS,
    METERS,
    NORMAL,
    PEOPLE,
    SKYLIGHT,
    WINDOWS,
    household_wishes,
    random_state,
    wishes,
)

from .unreliable_home import PHONE_MOODS, REGISTRY_SECONDS, UnreliableHome

SEEDS = int(os.environ.get("PROMISE_SEEDS", "10"))
STEPS = 60
HOLD_SECONDS = 20
COOLDOWN_SECONDS = 30
REPEAT_SECONDS = 45
AFTER_SECONDS = 30
# Long enough for a hold, a cooldown, the limit of messages a minute and a retry.
CALM_SECONDS = 200
PAUSES = (0.1, 0.5, 1, 3, 3, 8, 8, 15, 25, 70)


class Player:
    """Takes random steps in a home. It steers clear of the faults in test_promise_stories.py."""

    def __init__(self, home, seed, *, exposed_only):
        self.home = home
        self.exposed_only = exposed_only
        self.random = Random(seed)
        self.states = dict(NORMAL)
        self.people = dict(zip(PEOPLE, ("home", "not_home"), strict=True))
        self.not_reported = set()

    async def play(self):
        await self.home.start(before=NORMAL | self.people, during={})
        await self.home.wait(3)
        weights = {
            self.change: 20,
            self.report_late: 4,
            self.change_phone: 4,
            self.reload: 3,
            self.restart: 2,
            self.crash: 3,
            self.crash_after_change: 2,
            self.calm_down: 2,
            self.come_or_go: 5,
            self.move_somebody: 3,
            self.snooze: 2,
            self.acknowledge: 2,
            self.reword: 1,
            self.move_bound: 1,
            self.turn_off_or_on: 1,
            self.rename: 2,
            self.hide_or_expose: 2 * self.exposed_only,
        }
        for step in self.random.choices(list(weights), list(weights.values()), k=STEPS):
            await step()
            if self.random.random() < 0.25:
                await self.home.turn(self.random.randrange(12))
            else:
                await self.home.wait(self.random.choice(PAUSES))
        await self.report_late()
        morning = max(wish.quiet[1] for wish in self.home.story.wishes if wish.quiet)
        await self.home.wait(morning + 20 - time.time())
        await self.calm_down()

    def new_states(self, count):
        entity_ids = self.random.sample(sorted(self.states), count)
        changed = {entity_id: random_state(self.random, entity_id) for entity_id in entity_ids}
        self.states |= changed
        self.not_reported -= changed.keys()
        return changed

    async def change(self):
        self.home.set_states(self.new_states(self.random.randint(1, 4)))

    async def come_or_go(self):
        self.states[AWAY] = "off" if self.states[AWAY] == "on" else "on"
        self.not_reported.discard(AWAY)
        self.home.set_states({AWAY: self.states[AWAY]})

    async def move_somebody(self):
        await self.home.wait(1)
        self.people[self.random.choice(PEOPLE)] = self.random.choice(("home", "not_home", "Work"))
        self.home.set_states(self.people)

    async def snooze(self):
        for wish in self.random.sample(self.home.story.wishes, 12):
            await self.home.snooze(wish.name, self.random.choice((5, 30, 90)))
        await self.home.wait(1)
        await self.change()

    async def acknowledge(self):
        await self.home.wait(1)
        names = [wish.name for wish in self.home.story.wishes if wish.repeat or wish.after]
        for name in self.random.sample(names, 3):
            await self.home.acknowledge(name)

    async def reword(self):
        for wish in self.random.sample(self.home.story.wishes, 3):
            await self.home.edit(wish.name, description=f"Say it {self.random.random()}.")

    async def move_bound(self):
        await self.edit_in_sight("Stuffy", METERS, above=self.random.randint(700, 1300))

    async def turn_off_or_on(self):
        name = "Open for long"
        await self.edit_in_sight(name, WINDOWS, enabled=not self.home.story.wish(name).enabled)

    async def edit_in_sight(self, name, entity_ids, **changes):
        await self.bring_back(entity_ids)
        await self.home.edit(name, **changes)
        await self.home.wait(UNSAVED_SECONDS + 0.1)

    async def bring_back(self, entity_ids):
        self.states |= {key: NORMAL[key] for key in entity_ids if self.states[key] in GAPS}
        await self.report_late()
        self.home.set_states({key: self.states[key] for key in entity_ids})
        await self.home.wait(1)

    async def rename(self):
        entity_id = self.random.choice(sorted(self.states))
        await self.bring_back([entity_id])
        self.home.rename(entity_id)
        if entity_id in METERS:
            await self.home.wait(1)
        await self.change()
        await self.home.wait(REGISTRY_SECONDS + 1)

    async def hide_or_expose(self):
        await self.calm_down()
        self.home.toggle_exposure(SKYLIGHT)
        await self.home.wait(UNSAVED_SECONDS + 0.1)

    async def report_late(self):
        self.home.set_states({key: self.states[key] for key in sorted(self.not_reported)})
        self.not_reported.clear()

    async def change_phone(self):
        self.home.set_phone(self.random.choice(("works", *PHONE_MOODS)))

    async def reload(self):
        await self.home.reload(after_turns=self.random.randrange(25), states=self.new_states(2))

    async def restart(self):
        await self.home.stop()
        await self.boot()

    async def crash(self):
        await self.home.crash()
        await self.boot()

    async def crash_after_change(self):
        """Crash as soon as a change must be on disk. Then all changes again, unseen."""
        await self.home.wait(30)
        await self.change()
        await self.home.wait(UNSAVED_SECONDS + 0.1)
        self.new_states(len(self.states))
        await self.crash()

    async def boot(self):
        await self.home.wait(self.random.choice((5, 15, 40)))
        self.new_states(self.random.randint(0, 3))
        before, during = {}, {}
        for entity_id, state in self.states.items():
            if self.random.random() < 0.4 or self.exposed_only:
                before[entity_id] = self.random.choice(GAPS)
            if self.random.random() < 0.25:
                self.not_reported.add(entity_id)
            else:
                self.random.choice((before, during))[entity_id] = state
        self.random.choice((before, during)).update(self.people)
        await self.home.start(before=before, during=during)

    async def calm_down(self):
        self.home.set_phone("works")
        await self.home.wait(CALM_SECONDS)
        self.home.record(Kind.CALM)


@pytest.mark.parametrize("seed", range(SEEDS))
async def test_no_alert_is_lost_or_invented(seed, tmp_path, frozen, monkeypatch, caplog):
    caplog.set_level(logging.ERROR)
    # An hour ends in the story, and its quiet hours last six minutes.
    frozen.move_to("2026-02-17T23:48:00+01:00")
    night = int(time.time()) + 60 * (1 + seed % 10)
    quiet = (night, night + 360)
    own = wishes(hold=HOLD_SECONDS, cooldown=COOLDOWN_SECONDS, repeat=REPEAT_SECONDS, quiet=quiet)
    shared = household_wishes(after=AFTER_SECONDS, repeat=3 * REPEAT_SECONDS, quiet=quiet)
    story = Story(own + shared, slack=0.01)
    exposed_only = seed % 3 == 2
    home = UnreliableHome(
        tmp_path, story, frozen, monkeypatch, registered=NORMAL, exposed_only=exposed_only
    )
    try:
        await Player(home, seed, exposed_only=exposed_only).play()
    finally:
        await home.close()

    assert not caplog.text
    if found := faults(story):
        pytest.fail(f"{len(found)} faults. The shortest:\n{min(found, key=len)}", pytrace=False)
    assert {message.stage for message in story.messages} >= {Stage.ALERT, Stage.ALL_CLEAR}
