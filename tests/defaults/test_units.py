"""A bound has a unit: the same one in a subscription, its preview, `only_if` and `view=now`."""

import json

import pytest
from pytest_homeassistant_custom_component.components.recorder.common import (
    async_wait_recording_done,
)

from ..watch import DOOR, notes_of

HOB, PLUG, CELL, PHONE = "sensor.hob", "sensor.plug", "sensor.cell", "sensor.phone"
WASHER = "sensor.washing_machine_power"
W = {"device_class": "power", "unit_of_measurement": "W"}
KW = {"device_class": "power", "unit_of_measurement": "kW"}
VOLTS = {"device_class": "battery", "unit_of_measurement": "V"}
LEVEL = {"device_class": "battery", "unit_of_measurement": "%"}
CELSIUS = {"device_class": "temperature", "unit_of_measurement": "°C"}
FAHRENHEIT = {"device_class": "temperature", "unit_of_measurement": "°F"}


@pytest.fixture(autouse=True)
async def recorder(frozen, recorder_mock):
    pass


async def found_now(watch, entity_id, **bounds):
    reply = await watch.mcp.history(entity_id, view="now", **bounds)
    return [row[0] for row in reply["rows"]]


async def upgrade(power, **fields):
    record = {"id": "old", "name": "Old", "eventType": "state_changed"} | fields
    old = {"version": 1, "minor_version": 4, "data": {"subscriptions": [record]}}
    (power.storage / "ha_claude_mcp.subscriptions").write_text(json.dumps(old))
    await power.start()
    # The units are found on another thread.
    await power.hass.async_block_till_done()


def stored_units(power):
    stored = json.loads((power.storage / "ha_claude_mcp.subscriptions").read_text())
    return stored["data"]["subscriptions"][0]["boundUnits"]


async def preview(watch, subscription_id):
    await watch.wait(1)
    await async_wait_recording_done(watch.hass)
    return await watch.mcp.manage("preview", id=subscription_id)


@pytest.mark.parametrize("more", [{}, {"mode": "while"}, {"reset_at": 1000}])
@pytest.mark.parametrize(
    ("entity_filter", "others"), [("class:power", [40]), ("class:power", []), (HOB, [])]
)
async def test_a_hob_in_kilowatts_is_above_2000(watch, entity_filter, others, more):
    await watch.set(PLUG, *others, **W)
    await watch.set(HOB, 0, **KW)
    reply = await watch.create(entity_filter, above=2000, **more)
    key = reply["subscription"]["id"]
    assert f"The bound is in W. Readings in kW are converted: {HOB}" in notes_of(reply)

    for kilowatts in (1.2, 2, 2.001, 3.5):
        await watch.wait(10)
        await watch.set(HOB, kilowatts, **KW)

    assert watch.messages == ["hob is 2.001 kW at 12:00, above 2000 W."]
    assert (await watch.row(key))["boundUnits"] == {"power": "W"}
    assert await found_now(watch, entity_filter, above=2000) == [HOB]
    replayed = await preview(watch, key)
    assert (replayed["matches"], replayed["bound_units"]) == (1, {"power": "W"})
    await watch.set(HOB, 0, **KW)
    assert "is 2.001 kW" in (await watch.mcp.manage("test", id=key))["message"]


async def test_a_check_lists_the_largest_first(watch):
    await watch.set(PLUG, 2400, **W)
    await watch.set(HOB, 3.5, **KW)
    await watch.create("class:power", above=2000, at="12:01")
    await watch.wait(60)

    [message] = watch.messages
    assert "2000 W" in message
    assert message.index("3.5 kW") < message.index("2400 W")


@pytest.mark.parametrize("entity_filter", ["washing machine & class:power", WASHER])
async def test_the_washing_recipe_in_kilowatts(watch, entity_filter):
    await watch.set(WASHER, 0.001, **KW)
    await watch.create(entity_filter, below=5, reset_at=100, for_seconds=180)
    for kilowatts in (2.1, 0.05, 0.002):
        assert watch.messages == []
        await watch.set(WASHER, kilowatts, **KW)
        await watch.wait(600)

    assert watch.entity_ids == [WASHER]


@pytest.mark.parametrize("entity_filter", ["class:battery", CELL])
async def test_volts_are_no_level(watch, entity_filter):
    await watch.set(CELL, 3.16, **VOLTS)
    reply = await watch.create(entity_filter, below=20)
    await watch.set(CELL, 3.1, **VOLTS)

    assert watch.messages == []
    assert await found_now(watch, entity_filter, below=20) == []
    warning = f"The bound is in %, so what reports in V is not compared: {CELL}."
    assert warning in reply["notes"]
    assert warning in (await watch.health(reply["subscription"]["id"]))["warnings"]


@pytest.mark.parametrize(
    ("attributes", "bound", "values"),
    [
        (KW, {"above": 3}, (1, 3.5)),
        (KW, {"above": 200}, (120, 210)),
        (FAHRENHEIT, {"below": 40}, (50, 39)),
        (VOLTS, {"below": 12}, (12.7, 11.9)),
    ],
)
async def test_one_sensor_keeps_its_own_unit_where_that_makes_sense(
    watch, attributes, bound, values
):
    await watch.set(HOB, values[0], **attributes)
    await watch.create(HOB, **bound)
    assert await found_now(watch, HOB, **bound) == []
    await watch.set(HOB, values[1], **attributes)

    [message], [number] = watch.messages, bound.values()
    assert message.endswith(f" {number} {attributes['unit_of_measurement']}.")
    assert await found_now(watch, HOB, **bound) == [HOB]


async def test_the_unit_outlasts_new_members_a_new_display_unit_and_edits(watch):
    await watch.set(HOB, 1, **KW)
    key = await watch.subscribe("class:power", above=3)
    await watch.set(PLUG, 1, 40, 2900, **W)
    await watch.set(HOB, 1000, 1200, **W)
    await watch.reload()
    assert (await watch.row(key))["boundUnits"] == {"power": "kW"}
    await watch.set(HOB, 1.2, **KW)
    updated = await watch.mcp.manage("update", id=key, above=3.2)
    assert (updated["subscription"]["boundUnits"], watch.messages) == ({"power": "kW"}, [])

    await watch.set(PLUG, 3300, **W)
    await watch.set(PLUG, 3.3, **KW)
    assert watch.messages == ["plug is 3300 W at 12:00, above 3.2 kW."]

    updated = await watch.mcp.manage("update", id=key, above=4000)
    assert updated["subscription"]["boundUnits"] == {"power": "W"}
    cleared = await watch.mcp.manage("update", id=key, clear=["above"])
    assert "boundUnits" not in cleared["subscription"]


async def test_a_new_display_unit_crosses_nothing(watch):
    await watch.set(PLUG, 2, **W)
    await watch.create(PLUG, below=5)
    await watch.set(PLUG, 0.002, **KW)

    assert watch.messages == []


async def test_the_first_member_settles_the_unit(watch):
    key = await watch.subscribe("class:temperature", below=5)
    await watch.set("sensor.hall", 20, **CELSIUS)
    await watch.set("sensor.shed", 50, 39, **FAHRENHEIT)

    assert (await watch.row(key))["boundUnits"] == {"temperature": "°C"}
    assert watch.entity_ids == ["sensor.shed"]


@pytest.mark.parametrize(
    ("items", "above", "unit", "told"),
    [
        ([HOB], 3, "kW", [HOB]),
        ([HOB], 100, "kW", []),
        ([HOB, PLUG], 45, "W", [HOB]),
        (["class:power"], 2000, "W", [HOB]),
    ],
)
async def test_an_old_subscription(watch, power, items, above, unit, told):
    await power.stop()
    await watch.set(PLUG, 40, **W)
    await watch.set(HOB, 0, **KW)
    await upgrade(power, entityFilter=items, above=above)
    await watch.set(HOB, 3.5, **KW)

    assert watch.entity_ids == told
    assert stored_units(power) == {"power": unit}


@pytest.mark.parametrize(
    ("item", "bound", "attributes", "values", "unit", "count"),
    [
        ("sensor.*_cell", {"below": 2.6}, VOLTS, (3.1, 2.4), "V", 1),
        ("sensor.*_cell", {"below": 1.8}, VOLTS, (3.1, 1.7), "V", 1),
        ("sensor.*_cell", {"above": 3}, KW, (1, 3.5), "kW", 1),
        ("sensor.*_cell", {"above": 60}, KW, (0, 12), "kW", 0),
        ("sensor.*_cell", {"above": 60}, KW, (0, 61), "kW", 1),
        ("sensor.*_cell", {"above": 60, "mode": "while"}, KW, (10, 12), "kW", 0),
        ("sensor.*_cell", {"above": 80}, FAHRENHEIT, (70, 85), "°F", 1),
        ("class:battery", {"below": 20}, VOLTS, (3.2, 3.16), "%", 0),
        ("class:power", {"above": 2000}, KW, (0, 3.5), "W", 1),
    ],
)
async def test_an_old_pattern_keeps_its_one_unit_and_a_class_does_not(
    watch, power, item, bound, attributes, values, unit, count
):
    await power.stop()
    await watch.set("sensor.a_cell", values[0], **attributes)
    await upgrade(power, entityFilter=[item], **bound)
    await watch.wait(10)
    await watch.set("sensor.a_cell", values[1], **attributes)

    assert watch.entity_ids == ["sensor.a_cell"] * count
    assert stored_units(power) == {attributes["device_class"]: unit}
    assert (await preview(watch, "old"))["matches"] == count


@pytest.mark.parametrize("items", [["sensor.*"], [CELL, PHONE]])
async def test_volts_among_old_levels_raise_nothing_at_the_first_start(watch, power, items):
    await power.stop()
    await watch.set(CELL, 3.16, **VOLTS)
    await watch.set(PHONE, 10, **LEVEL)
    await upgrade(power, entityFilter=items, below=20)

    assert (watch.entity_ids, stored_units(power)) == ([PHONE], {"battery": "%"})


@pytest.mark.parametrize(
    ("condition", "attributes", "values", "count"),
    [
        (">3", KW, (1, 1.5), 0),
        ("<3", KW, (1, 1.5), 1),
        (">80", FAHRENHEIT, (70, 85), 1),
        ("<2.6", VOLTS, (3.1, 2.4), 1),
    ],
)
async def test_an_old_condition_on_a_pattern(watch, power, condition, attributes, values, count):
    await power.stop()
    await watch.set("sensor.a_cell", values[0], **attributes)
    await watch.set(DOOR, "off")
    await upgrade(power, entityFilter=[DOOR], toState=["on"], onlyIf=[f"sensor.*_cell{condition}"])
    await watch.set("sensor.a_cell", values[1], **attributes)
    await watch.set(DOOR, "on")

    assert watch.entity_ids == [DOOR] * count


@pytest.mark.parametrize("has_members", [True, False])
@pytest.mark.parametrize(
    ("bound", "attributes", "values", "unit", "count"),
    [
        ({"above": 2000}, KW, (0, 3.5), "W", 1),
        ({"below": 20}, VOLTS, (3.2, 3.16), "%", 0),
        ({"below": 2.6}, VOLTS, (3.1, 2.4), "V", 1),
    ],
)
async def test_a_new_pattern_takes_the_unit_that_makes_sense(
    watch, bound, attributes, values, unit, count, has_members
):
    if has_members:
        await watch.set("sensor.a_cell", values[0], **attributes)
    key = await watch.subscribe("sensor.*_cell", **bound)
    await watch.reload()
    for value in values:
        await watch.set("sensor.a_cell", value, **attributes)
        await preview(watch, key)

    assert watch.entity_ids == ["sensor.a_cell"] * count
    assert (await watch.row(key))["boundUnits"] == {attributes["device_class"]: unit}


@pytest.mark.parametrize(
    ("before", "edit", "unit", "told"),
    [
        ({"above": 2000}, {"above": 3}, "kW", []),
        ({"above": 2000}, {"above": 100}, "W", [HOB]),
        ({"above": 2000, "reset_at": 100}, {"above": 3, "reset_at": 1}, "kW", []),
        ({"above": 2000, "reset_at": 100}, {"reset_at": 10}, "W", []),
        ({"above": 40, "reset_at": 20}, {"for_seconds": 5}, "kW", []),
    ],
)
async def test_all_new_bounds_drop_a_unit_that_no_entity_has(watch, before, edit, unit, told):
    await watch.set(HOB, 0, **KW)
    key = await watch.subscribe(HOB, **before)
    updated = await watch.mcp.manage("update", id=key, **edit)
    await watch.wait(10)
    await watch.set(HOB, 0.2, **KW)

    assert updated["subscription"]["boundUnits"] == {"power": unit}
    assert watch.entity_ids == told
    assert (await preview(watch, key))["matches"] == len(told)


async def test_an_edit_keeps_the_unit_of_an_entity_that_is_away(watch):
    await watch.set(HOB, 0, **KW)
    key = await watch.subscribe(HOB, above=3)
    await watch.set(HOB, "unavailable")
    updated = await watch.mcp.manage("update", id=key, above=4)

    assert updated["subscription"]["boundUnits"] == {"power": "kW"}


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("class:power>2000", "class:power>2000"),
        ("class:power > 2 kW", "class:power>2 kW"),
        (f"{HOB}>2000", f"{HOB}>2000 W"),
        (f"{HOB}>2", f"{HOB}>2"),
    ],
)
async def test_only_if(watch, typed, stored):
    await watch.set(PLUG, 40, **W)
    await watch.set(HOB, 1.5, **KW)
    await watch.set(DOOR, "off")
    created = (await watch.create(DOOR, to_state="on", only_if=[typed]))["subscription"]
    assert created["onlyIf"] == [stored]
    for entity_id, state in ((DOOR, "on"), (DOOR, "off"), (HOB, 2.5), (DOOR, "on")):
        assert watch.messages == []
        await watch.wait(10)
        await watch.set(entity_id, state, **KW if entity_id == HOB else {})

    assert watch.entity_ids == [DOOR]
    assert (await preview(watch, created["id"]))["matches"] == 1


async def test_only_if_leaves_out_volts_and_writes_out_an_unusual_unit(watch):
    await watch.set(CELL, 3.16, **VOLTS)
    await watch.set(PHONE, 80, **LEVEL)
    await watch.set(HOB, 1.5, **KW)
    conditions = ["class:battery<20", "class:power<3"]
    reply = await watch.create(None, mode="while", only_if=conditions)
    await watch.set(PLUG, 40, **W)
    await watch.set(HOB, 3.5, **KW)
    assert reply["subscription"]["onlyIf"] == ["class:battery<20", "class:power<3 kW"]
    assert watch.messages == []

    await watch.set(PHONE, 10, **LEVEL)
    assert len(watch.messages) == 1


@pytest.mark.parametrize(
    "arguments",
    [{"below": 18}, {"below": 18, "reset_at": 19}, {"mode": "while", "only_if": "climate.hall<18"}],
)
async def test_a_bound_judges_a_thermostats_reading(watch, arguments):
    await watch.set("climate.hall", "heat", current_temperature=20)
    key = await watch.subscribe("climate.hall", **arguments)
    for reading in (18.5, 17.5, None, 17):
        await watch.wait(10)
        await watch.set("climate.hall", "heat", current_temperature=reading)
    await watch.set("climate.hall", "off", current_temperature=17)
    await watch.reload()

    [message] = watch.messages
    assert "17.5 °C" in message
    assert await found_now(watch, "climate.hall", below=18) == ["climate.hall"]
    assert (await preview(watch, key))["matches"] == 1
