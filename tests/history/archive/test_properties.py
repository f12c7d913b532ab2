"""Random questions about a random home get the same answers after the recorder has forgotten it."""

import asyncio
from contextlib import contextmanager
import json
import os
from random import Random
import re
from unittest.mock import patch

import pytest

from custom_components.ha_claude_mcp.history.archive import copier, writer
from homeassistant.core import Context
from homeassistant.util import dt as dt_util

from ...causes import HALL, MOTION, PORCH, SOFA, furnish
from ..past import DAY, HOUR, POWER, utc

# Set HISTORY_SEEDS for a longer search.
SEEDS = range(2 * int(os.environ.get("HISTORY_SEEDS", "1")))
DAYS = 16
DOOR, BACK, SMOKE = (f"binary_sensor.{name}" for name in ("front_door", "back_door", "smoke"))
LOCK, ANNA, BELL, HEATING = "lock.front", "person.anna", "event.bell", "climate.hall"
BLIND, TV, PHASE, WASHER = "cover.blind", "media_player.tv", "sensor.phase", "sensor.washer_power"
CLASSES = {DOOR: "door", BACK: "door", SMOKE: "smoke", BELL: "doorbell", PHASE: "enum"}
# By entity, how often it reports.
RATES = {DOOR: 20, BACK: 1, SMOKE: 0.4, LOCK: 8, ANNA: 10, BELL: 5, HEATING: 15, BLIND: 5}
RATES |= {TV: 8, PHASE: 4, WASHER: 30}
SWITCHED = [MOTION, HALL, PORCH, SOFA]
LASTING = [DOOR, BACK, SMOKE, LOCK, ANNA, HEATING, BLIND, TV, PHASE, *SWITCHED]
CONDITIONS = [f"{ANNA}=home", f"{DOOR}=off", f"{HEATING}.temperature>19", f"{TV}!=playing"]
RENAMED = re.compile(r"(?<=[a-z])(_new)+\b")
# Notes on where the data is from, on pages, and on automations' runs, which are not kept.
OF_THE_ARCHIVE = re.compile(
    "The archive thins|only the archive remains|turns on the archive|may act on it|is more"
)


def report(random, entity_id, old):
    """Return an entity's next state, with attributes that are kept and some that are not."""
    pick, now = random.choice, dt_util.utcnow()
    if entity_id == BELL:
        return now.isoformat(timespec="milliseconds"), {"event_type": pick(["ring", "long"])}
    if entity_id == WASHER:
        idle = old is None or old.state == "unavailable" or float(old.state) < 5
        is_running = random.random() < (0.3 if idle else 0.7)
        return round(random.uniform(6, 2000) if is_running else pick([0, 0.4, 1.2]), 1), POWER
    climate = {"temperature": pick([18, 21, 21.5]), "current_temperature": pick([19.1, 19.2, 20])}
    states, attributes = {
        LOCK: (["locked", "unlocked"], {"changed_by": pick(["Cleaner", "Anna", None])}),
        ANNA: (["home", "not_home", "Office"], {"latitude": random.uniform(25, 26)}),
        HEATING: (["heat"] * 5 + ["off"], climate | {"hvac_action": pick(["heating", "idle"])}),
        BLIND: (["open", "closed"], {"current_position": pick([0, 40, 100])}),
        TV: (["off", "playing", "playing", "paused"], {"media_title": f"Part {random.random()}"}),
        PHASE: (["wash", "rinse", "done"], {}),
    }.get(entity_id, (["on", "off"], {}))
    return pick(states), attributes


class Life:
    """What happens in the home, and to the archive."""

    def __init__(self, home, random, user):
        self.home, self.random, self.user = home, random, user
        self.ids = {entity_id: entity_id for entity_id in RATES}

    def report(self, key):
        home, random, entity_id = self.home, self.random, self.ids[key]
        old = home.hass.states.get(entity_id)
        state, attributes = report(random, key, old)
        if old and random.random() < 0.06:
            state, attributes = "unavailable", POWER if key == WASHER else {}
        attributes = attributes | {"friendly_name": key.split(".")[1].replace("_", " ").title()}
        if key in CLASSES:
            attributes["device_class"] = CLASSES[key]
        if key == WASHER or random.random() < 0.8:
            home.set(entity_id, state, **attributes)
            return
        # Of an entity's rows of one moment, even the recorder cannot tell whose cause is which.
        home.move_to(home.now + 0.001)
        home.set(entity_id, state, Context(user_id=self.user.id), **attributes)
        home.move_to(home.now + 0.001)

    async def live_until(self, end):
        home, random = self.home, self.random
        while (
            moment := home.now + random.choice([0, 2, 40, 400, 900, 5000]) * random.random()
        ) < end:
            home.move_to(moment)
            if random.random() < 0.92:
                self.report(*random.choices(list(RATES), RATES.values()))
                continue
            await home.settle()
            data = {"entity_id": random.choice([MOTION, *SWITCHED])}
            context = Context(user_id=self.user.id)
            await home.hass.services.async_call("input_boolean", "toggle", data, True, context)
            await home.hass.async_block_till_done()
        home.move_to(end)

    async def disturb(self):
        """Rename something or cut a copy short, while the integration runs or while it does not."""
        home, random = self.home, self.random
        await home.settle()
        if random.random() < 0.5:
            await home.unload()
        for key in random.sample(list(RATES), random.randint(0, 2)):
            home.rename(self.ids[key], new_id := f"{self.ids[key]}_new")
            self.ids[key] = new_id
        with dying_after(random.randint(0, 20)):
            await home.reload()

    async def ask(self, entity_id, arguments):
        text = json.dumps([entity_id, arguments])
        for key, now in self.ids.items():
            text = text.replace(key, now)
        entity_id, arguments = json.loads(text)
        pages = [await self.home.mcp.history(entity_id, **arguments)]
        while cursor := pages[-1].pop("next_cursor", None):
            pages.append(await self.home.mcp.history(entity_id, **arguments, cursor=cursor))
        # Longer ids move the ends of the pages.
        rows = [
            {key: cell for key, cell in zip(page["columns"], row, strict=True) if cell is not None}
            for page in pages
            for row in page.get("rows", ())
        ]
        reply = pages[0] | {"rows": rows, "columns": None}
        return comparable(json.loads(RENAMED.sub("", json.dumps(reply))))


@contextmanager
def dying_after(entities):
    """End the archiver in the middle of a write, when it has added so many entities' rows."""
    add, left = writer.add_changes, iter(range(entities))

    def add_and_die(*arguments):
        add(*arguments)
        if next(left, None) is None:
            raise asyncio.CancelledError

    with patch.object(writer, "add_changes", add_and_die):
        yield


def comparable(value):
    if isinstance(value, list):
        return [
            comparable(it) for it in value if not (type(it) is str and OF_THE_ARCHIVE.search(it))
        ]
    if isinstance(value, dict):
        # A first row shows all its attributes, of which the archive has few.
        left_out = {"source", "attributes"} if "last_changed" in value else {"source"}
        return {key: comparable(item) for key, item in value.items() if key not in left_out}
    return value


def differences(expected, found, path=""):
    """Yield where two replies differ, as pytest shows that only for the top level."""
    if isinstance(expected, dict) and isinstance(found, dict):
        for key in expected | found:
            yield from differences(expected.get(key), found.get(key), f"{path}.{key}")
    elif isinstance(expected, list) and isinstance(found, list) and len(expected) == len(found):
        for index, pair in enumerate(zip(expected, found, strict=True)):
            yield from differences(*pair, f"{path}.{index}")
    elif expected != found:
        yield f"{path}: {expected} became {found}"


def question(random, began):
    pick = random.choice
    start = began + random.uniform(0.1, DAYS - 1) * DAY
    end = min(start + pick([HOUR, DAY, 3 * DAY, DAYS * DAY]), began + DAYS * DAY - 60)
    window = {"start_time": utc(round(start)).isoformat(), "end_time": utc(round(end)).isoformat()}
    filters = pick([{}, {}, {"only_if": [pick(CONDITIONS)]}, {"between": "22:00-07:00"}])
    periods = ["total", "raw", "auto", "day", "hour_of_day"]
    some = ",".join(random.sample([*LASTING, BELL], 3))
    entity_id, arguments = pick(
        [
            (some, {"period": pick(periods[:1] + periods[3:])} | filters),
            (pick([*LASTING, BELL]), {"period": pick(periods)} | filters),
            (HEATING, {"attribute": pick(["temperature", "hvac_action"]), "period": "day"}),
            (BELL, {"attribute": "event_type", "period": "total"}),
            (some, {"compare": pick(["previous", "1d"])}),
            ("class:door", {"group_by": "all"} | filters),
            (f"{DOOR},{BACK},{SMOKE}", {"sort": "-count", "limit": 2}),
            (some, {"view": "timeline"} | filters),
            (",".join([*LASTING, BELL]), {"view": "timeline"}),
            (pick([DOOR, LOCK, TV, BLIND, HALL, SMOKE]), {"view": "episodes"} | filters),
            (ANNA, {"view": "episodes", "state": "Office", "merge_gap_seconds": 600}),
            (WASHER, {"view": "episodes"}),
            (pick([DOOR, BELL, TV]), {"view": "trend"}),
            (f"{DOOR},{BACK},{SMOKE},{LOCK},{TV}", {"view": "unusual"}),
        ]
    )
    if entity_id == WASHER:
        # Within an hour of a run, the archive has only means.
        window = {
            key: utc(dt_util.parse_datetime(it).timestamp() // HOUR * HOUR).isoformat()
            for key, it in window.items()
        }
        window["start_time"] = utc(start // HOUR * HOUR - HOUR).isoformat()
    return entity_id, window | arguments


@pytest.mark.parametrize("seed", SEEDS)
async def test_answers_are_the_same_after_a_purge(
    home, hass, hass_admin_user, seed, monkeypatch, subtests
):
    random = Random(seed)
    life = Life(home, random, hass_admin_user)
    # So that a copy takes many steps.
    monkeypatch.setattr(copier, "_STEP_ROWS", random.choice([30, 300]))
    monkeypatch.setattr(copier, "SLICE_ROWS", 7)
    await furnish(hass, hass_admin_user)
    for entity_id in RATES:
        home.register(entity_id)
        life.report(entity_id)
    for day in sorted(random.uniform(1, DAYS - 1) for _ in range(5)):
        await life.live_until(max(home.now, home.day(day)))
        if random.random() < 0.6:
            off = random.choice([60, 3 * HOUR])
            await home.restart(home.now, home.now + off, is_crash=random.random() < 0.5)
        await life.disturb()
    await life.live_until(home.day(DAYS))
    questions = [question(random, home.began) for _ in range(45)]
    home.move_to(home.now + HOUR)
    await home.reload(keep_years=0)
    expected = [await life.ask(*it) for it in questions]
    assert sum(reply["success"] for reply in expected) > 40

    for cut in (random.uniform(2, DAYS - 2), DAYS):
        home.move_to(home.now + HOUR)
        await home.reload(keep_years=2)
        await life.disturb()
        await home.reload()
        await home.past.purge(home.day(cut))
        for asked, answer in zip(questions, expected, strict=True):
            with subtests.test(f"{asked} with day {cut:.2f} purged"):
                found = list(differences(answer, await life.ask(*asked)))
                assert not found, "\n".join(found[:5])
    assert (await home.entity(life.ids[DOOR]))["source"] == "archive"
