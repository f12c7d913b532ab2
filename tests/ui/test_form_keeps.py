"""The form changes what was typed and nothing else, for subscriptions of every kind."""

from contextlib import suppress
import random

import pytest

from custom_components.ha_claude_mcp.common.errors import RefusedError
from custom_components.ha_claude_mcp.subscriptions.models import SETTABLE_FIELDS

from .form_driver import Person, stored_file

FILTERS = [
    *("!light.hall", "light.*", "sensor.gone", "area:deleted & class:door", "sensor.a"),
    *("sensor.odd-one", "class:door|window", "sensor.two__bars"),
]
VALUES = {
    "description": ["Be *brief*.\n\n{{ x }}", "簡短"],
    "message": ["*{name}*\nis {state}", "{sensor.gone.level} 度"],
    "measure": ["count", "change"],
    "window": ["this week", "90m"],
    "oncePer": ["day"],
    "quietHours": ["22:00-07:00", "18:00-24:00"],
    "toState": [["on"], ["a, b", "unavailable"], ["5"]],
    "fromState": [["off"], ["Not Home"]],
    "above": [0, -3.25, 1e22, 2**53 - 1],
    "below": [0, 0.1 + 0.2],
    "attribute": ["level"],
    "forSeconds": [0, 1, 3661, 31 * 86400],
    "mode": ["while", "all"],
    "resetAt": [0, -7.5],
    "at": [["07:00"], ["23:59", "00:00"], ["2020-01-01T10:00:30+01:00"]],
    "eventData": [{}, {"id": 2**60 + 1, "on": True, "in": {"list": [1.0, None, ""]}}],
    "onlyIf": [["domain:person!=home"], ["sensor.a<sensor.gone", "sun.sun=below_horizon"]],
    "between": ["22:00-06:00", "00:00-24:00", "18:00-24:00", "18:00-00:00"],
    "days": [["sunday"], ["monday", "friday"]],
    "repeatSeconds": [10, 90061],
    "notifyResolved": [True, False],
    # The store keeps one that is no priority as the user's own key.
    "priority": ["normal", "critical", 5],
    "camera": ["camera.gone", "image.two__bars", {"own": 1}],
    "cooldownSeconds": [0, 60, 86401],
    "once": [True, False],
    "expiresAt": ["2020-01-01T00:00:00+00:00", "2031-10-26T02:30:59.5+02:00"],
    "notify": [
        ["notify.away"],
        ["notify.persistent_notification", "notify.away"],
        ["home", "person.gone after 90s"],
    ],
    "enabled": [False],
    "room": ["attic", {"floor": [3]}],
}
EVENT_TYPES = [*["state_changed"] * 3, "entity_silent", "automation_failed", "Odd Event"]


async def stored_at_random(store, rng, count):
    while len(store.subscriptions) < count:
        record = {key: rng.choice(VALUES[key]) for key in VALUES if rng.random() < 0.25}
        record |= {"name": "A\nname", "eventType": rng.choice(EVENT_TYPES)}
        with suppress(RefusedError):
            await store.async_create(
                record | {"entityFilter": rng.sample(FILTERS, rng.randrange(5))}
            )
    return list(store.subscriptions.values())


def test_every_field_is_drawn():
    drawn = {*VALUES, "name", "eventType", "entityFilter"}

    assert drawn >= {field.key for field in SETTABLE_FIELDS.values()}


@pytest.mark.parametrize("seed", range(3))
async def test_an_unchanged_form_changes_nothing_and_a_rename_only_the_name(
    flow_routes, watch, hass, seed
):
    hass.loop.set_debug(False)  # It would take most of the time.
    person, store = Person(watch), watch.entry.runtime_data.store
    await watch.set("sensor.a", "5")
    await stored_at_random(store, random.Random(seed), 30)
    await watch.wait(1)  # Those that have expired turn themselves off.
    subscriptions = list(store.subscriptions.values())
    assert len({item.kind for item in subscriptions}) >= 4
    file = stored_file(hass)

    for item in subscriptions:
        before = file.read_bytes()
        assert await person.save(item.id) == "unchanged", item.record
        assert file.read_bytes() == before

        assert await person.save(item.id, name="Renamed") == "saved", item.record
        renamed = store.subscriptions[item.id].record
        assert renamed == item.record | {"name": "Renamed", "updatedAt": renamed["updatedAt"]}
