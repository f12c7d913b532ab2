"""A preview counts what live matching does with the same events."""

from datetime import timedelta
import random

import pytest
from pytest_homeassistant_custom_component.common import async_mock_service
from pytest_homeassistant_custom_component.components.recorder.common import (
    async_wait_recording_done,
)

from homeassistant.util import dt as dt_util

ENTITY_IDS = ["sensor.a", "sensor.b", "sensor.c"]
MIDNIGHT_IN = 12 * 3600


def random_conditions(rng):
    values = ["1", "5", "9", "unavailable", "unknown"]
    choices = {
        "entity_filter": rng.choice(["sensor.a", "sensor.*", "*.b", "sensor.*,!sensor.c"]),
        "to_state": rng.sample(values, rng.choice([1, 2])),
        "from_state": rng.sample(values, rng.choice([1, 2])),
        "above": rng.choice([1, 4, 5]),
        "below": rng.choice([2, 5, 9]),
        "attribute": "level",
        "for_seconds": rng.choice([10, 40]),
        "only_if": rng.choice(["sensor.c=5", "sensor.a>3", "sensor.b!=9"]),
        "between": rng.choice(["12:03-12:09", "12:10-12:02"]),
        "cooldown_seconds": rng.choice([0, 0, 20, 200]),
    }
    return {
        name: value
        for name, value in choices.items()
        if name in ("entity_filter", "cooldown_seconds") or rng.random() < 0.22
    }


@pytest.mark.parametrize("seed", range(6))
async def test_preview_and_live_matching_agree_on_the_same_events(watch, hass, seed):
    hass.loop.set_debug(False)  # It would take most of the time.
    rng, entity_ids = random.Random(seed), ["sensor.a", "sensor.b", "sensor.c"]
    ids = [await watch.subscribe(**random_conditions(rng)) for _ in range(25)]

    # Timers fall on tens of seconds, which the clock steps through, so they ring on time.
    for _ in range(120):
        if rng.random() < 0.75:
            entity_id = rng.choice(entity_ids)
            state = rng.choice([*"111555999", "unavailable", "unknown", None])
            if state or hass.states.get(entity_id):
                await watch.set(entity_id, state, level=rng.choice([1, 5, 9, None]))
        await watch.wait(10)
    for entity_id in entity_ids:  # A preview is about the entities that exist.
        await watch.set(entity_id, "1", level=1)
        await watch.wait(10)
    await async_wait_recording_done(hass)
    previews = [await watch.mcp.manage("preview", id=key) for key in ids]
    matches = [(await watch.health(key))["matches"] for key in ids]
    # Holds that are still under way must add no more.
    for key in ids:
        await watch.mcp.manage("update", id=key, expires_at="1s")
    await watch.wait(400, step=10)

    assert [reply["matches"] for reply in previews] == matches
    assert [reply["messages"] for reply in previews] == [
        (await watch.health(key))["messages"] for key in ids
    ]
    assert sum(map(bool, matches)) > 10


def random_kind(rng, kind):
    """Return the arguments of a situation, a crossing or a check, for times around midnight."""
    arguments = {
        "entity_filter": rng.choice(["sensor.a", "sensor.*", "sensor.*,!sensor.c"]),
        "cooldown_seconds": rng.choice([0, 0, 0, 25, 205]),
    }
    values = [{"to_state": ["1", "5"]}, {"to_state": "9"}, {"above": 4}, {"below": 6}]
    if kind == "reset_at":
        values = [{"above": 6, "reset_at": 3}, {"below": 2, "reset_at": 7}]
    elif kind in ("while", "check"):
        values.append({"to_state": "unavailable"})
    optional = {
        "for_seconds": rng.choice([10, 40]),
        "only_if": rng.choice(["sensor.c=5", "sensor.a>3", "sensor.b!=9", "sensor.a<sensor.c"]),
        "between": rng.choice(["23:53-00:04", "00:02-23:56"]),
        "days": rng.choice(["tue", "wed"]),
        "notify_resolved": True,
        "repeat_seconds": 30,
    }
    if kind in ("while", "all"):
        arguments["mode"] = kind
    elif kind == "days":
        arguments["days"] = optional.pop("days")
    elif kind == "check":
        arguments["at"] = rng.sample(["23:52", "23:55", "23:59", "00:00", "00:03", "00:08"], 3)
        arguments["mode"] = rng.choice(["change", "change", "all"])
        del optional["notify_resolved"], optional["repeat_seconds"], optional["between"]
    arguments |= rng.choice(values)
    if "to_state" not in arguments:
        optional["attribute"] = "level"
    return arguments | {name: value for name, value in optional.items() if rng.random() < 0.25}


def random_sentence(rng):
    """Return the arguments of any kind, with times, offsets, own words and rules for when."""
    arguments = random_kind(rng, rng.choice(["while", "days", "days", "check"]))
    arguments.pop("days", None)
    conditions = [
        *("sensor.a<sensor.c-3", "sensor.b>=sensor.a+4"),
        *(
            "sensor.c.last_changed<now-42s",
            "sensor.b.last_changed>now-12s",
            "domain:sensor.last_changed<now-12s",
        ),
        *("sensor.b.due<now+22s", "sensor.a.due>now-13s"),
    ]
    optional = {
        "only_if": rng.choice(conditions),
        "message": "{name} is {state}: {attribute.level}",
        "once_per": rng.choice(["hour", "day"]),
        "quiet_hours": rng.choice(["23:54-00:03", "00:01-00:07"]),
        "notify": ["notify.persistent_notification", "notify.later after 45s"],
    }
    if rng.random() < 0.15:
        # With no entity, a preview would be of the whole week.
        arguments = {"entity_filter": "sensor.a", "at": ["23:55", "00:02"], "message": "Now"}
    elif rng.random() < 0.2:
        arguments = {"entity_filter": None, "mode": "while", "only_if": rng.choice(conditions)}
    return arguments | {name: value for name, value in optional.items() if rng.random() < 0.4}


@pytest.mark.parametrize("seed", [1, 3])
@pytest.mark.parametrize("kind", ["while", "all", "reset_at", "days", "check", "sentence"])
async def test_they_agree_on_situations_crossings_days_and_checks(watch, hass, kind, seed):
    hass.loop.set_debug(False)
    rng = random.Random(f"{kind} {seed}")
    await watch.wait(MIDNIGHT_IN - 605)
    async_mock_service(hass, "notify", "later")
    drafts = [
        random_sentence(rng) if kind == "sentence" else random_kind(rng, kind) for _ in range(20)
    ]
    ids = [await watch.subscribe(**draft) for draft in drafts]

    # No change ties with another, with a check or with the edge of a range.
    values, gaps = [*"111555999"], ["unavailable", "unknown", None]
    changes = [(rng.choice(ENTITY_IDS), rng.choice(values + gaps)) for _ in range(110)]
    changes += [(entity_id, rng.choice(values)) for entity_id in ENTITY_IDS]
    for entity_id, state in changes:
        if state or hass.states.get(entity_id):
            due = (dt_util.now() + timedelta(seconds=40)).isoformat()
            await watch.set(entity_id, state, level=rng.choice([1, 5, 9, None]), due=due)
        await watch.wait(10, step=5)
    await watch.wait(600, step=5)
    await async_wait_recording_done(hass)

    differences, matched = [], 0
    for key, draft in zip(ids, drafts, strict=True):
        reply, health = await watch.mcp.manage("preview", id=key), await watch.health(key)
        replayed, live = ((item["matches"] or 0, item["messages"] or 0) for item in (reply, health))
        matched += bool(health["matches"])
        if replayed != live:
            differences.append((draft, replayed, live))
    assert not differences, "\n".join(map(str, differences))
    assert matched >= 5
