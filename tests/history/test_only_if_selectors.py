"""Conditions on several entities, on attributes, and between two entities."""

import pytest

from custom_components.ha_claude_mcp.history.sources import only_if

from .cases import each
from .past import CELSIUS, HOUR, NOW, at, between, notes_of

pytestmark = pytest.mark.freeze_time(NOW)

WINDOW = {"device_class": "window"}
FAHRENHEIT = CELSIUS | {"unit_of_measurement": "°F"}


@pytest.fixture(autouse=True)
async def home(past):
    await past.write("switch.pump", [("05:00", "on")])
    first = [("05:00", "off"), ("07:00", "on"), ("08:00", "off")]
    await past.write("binary_sensor.a1", first, friendly_name="Bay window", **WINDOW)
    second = [("05:00", "unavailable"), ("07:30", "on"), ("09:00", "off")]
    await past.write("binary_sensor.b2", second, friendly_name="Roof window", **WINDOW)
    await past.write("sensor.t1", [("05:00", 20)], friendly_name="Bedroom", **CELSIUS)
    outside = [("05:00", 50), ("07:00", 68), ("09:00", 80)]
    await past.write("sensor.t2", outside, friendly_name="Outside", **FAHRENHEIT)
    await past.write("sensor.power", [("05:00", 5)], unit_of_measurement="W")
    await past.write("input_number.limit", [("05:00", 21)])
    await past.write("climate.hall", [("05:00", "heat")], hvac_action="idle", temperature=18)
    await past.write("climate.hall", [("08:00", "heat")], hvac_action="heating", temperature=22)


async def ask(mcp, condition):
    return await mcp.history("switch.pump", only_if=[condition], **between("06:00", "10:00"))


@each(
    ("condition", "hours"),
    [
        ("class:window=on", 2),
        ("class:window != on", 2),
        ("class:window, !Roof window=on", 1),
        ("Roof window=on", 1.5),
        ("Roof window!=on", 1),
        ("binary_sensor.*=unavailable", 1.5),
        ("climate.hall.hvac_action=heating", 2),
        ("domain:climate.hvac_action!=heating", 2),
        ("sensor.t2<sensor.t1", 1),
        ("Outside <= Bedroom", 3),
        ("sensor.t1<climate.hall.temperature", 2),
        ("climate.hall.temperature>sensor.t2", 2),
        ("sensor.t1<input_number.limit", 4),
    ],
)
async def test_how_long_a_condition_held(mcp, condition, hours):
    assert (await ask(mcp, condition))["only_if_seconds"] == hours * HOUR


@each(
    ("condition", "note"),
    [
        ("class:window=on", '"class:window" stands for "Bay window", "Roof window".'),
        ("climate.hall.hvac_acton=heating", 'Did you mean "hvac_action"?'),
        ("sensor.t1<input_number.limit", 'one side has no unit, and is taken to be in "°C"'),
        ("class:temperature>30", "and are compared in °C"),
        ("sensor.*<sensor.t1", 'leaves out what is in "W"'),
    ],
)
async def test_notes(mcp, condition, note):
    assert note in notes_of(await ask(mcp, condition))


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        ("sensor.power<sensor.t1", '"W" cannot be compared with "°C"'),
        ("sensor.t1<class:temperature", "a number or one entity"),
        ("sensor.t1<20°C", "needs a number"),
        ("sensor.t1<lukewarm", "Unknown"),
        ("area:Attic=on", "no area of this name"),
        ("!switch.pump=on", "use !="),
        ("climate.hall.access_token=abc", "a code or a token"),
        ("sensor.t1<input_number.door_code", "Withheld"),
    ],
)
async def test_refusals(past, mcp, condition, cause):
    await past.write("input_number.door_code", [("05:00", 1234)])

    assert cause in (await ask(mcp, condition))["error"]


async def test_a_selector_cannot_probe_a_password(past, mcp):
    await past.write("text.motto", [("05:00", "hello")])
    await past.write("text.wifi", [("05:00", "hunter2")], mode="password")

    assert (await ask(mcp, "domain:text=hunter2"))["only_if_seconds"] == 0


async def test_a_cover_among_contacts_counts(past, mcp):
    await past.write("cover.skylight", [("05:00", "open")], **WINDOW)

    assert (await ask(mcp, "class:window=on"))["only_if_seconds"] == 4 * HOUR
    assert (await ask(mcp, "cover.skylight=open"))["only_if_seconds"] == 4 * HOUR


async def test_the_entities_of_all_conditions_are_bounded(mcp, monkeypatch):
    monkeypatch.setattr(only_if, "MAX_ENTITIES", 1)

    assert "limit is 1 entities in all" in (await ask(mcp, "class:window=on"))["error"]


async def test_a_change_of_unit_is_followed(past, mcp):
    await past.write("sensor.t3", [("05:00", 60)], **FAHRENHEIT)
    await past.write("sensor.t3", [("07:00", 25)], **CELSIUS)

    assert (await ask(mcp, "sensor.t3<sensor.t1"))["only_if_seconds"] == HOUR


async def test_two_entities_are_compared_by_hourly_means_where_states_are_gone(past, mcp):
    start = at("2025-12-01")
    for entity_id, unit, means in (("sensor.t1", "°C", (20, 20)), ("sensor.t2", "°F", (50, 80))):
        hours = [{"mean": mean, "min": mean, "max": mean} for mean in means]
        await past.hourly(entity_id, start, hours, unit, "temperature")

    window = between(start, start + 2 * HOUR)
    reply = await mcp.history("sensor.t1", only_if="sensor.t2<sensor.t1", **window)

    assert reply["only_if_seconds"] == HOUR
    assert "an hour counts if its mean meets it" in notes_of(reply)
