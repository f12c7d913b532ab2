"""A word means what it does for an entity's kind, also where the entity has no class."""

import pytest
from pytest_homeassistant_custom_component.components.recorder.common import (
    async_wait_recording_done,
)

from ..watch import notes_of

STATE = "sensor.remote_battery_state"
LEVEL = {"device_class": "battery", "unit_of_measurement": "%"}
OPTIONS = {"device_class": "enum", "options": ["high", "middle", "low", "critical", "empty"]}


@pytest.fixture(autouse=True)
async def recorder(frozen, recorder_mock):
    pass


async def found_now(watch, kind, **arguments):
    return [row[0] for row in (await watch.mcp.history(kind, view="now", **arguments))["rows"]]


async def go_through(watch, entity_id, states, attributes):
    for state in states:
        await watch.wait(10)
        await watch.set(entity_id, state, **attributes)
    await watch.wait(1)
    await async_wait_recording_done(watch.hass)


@pytest.mark.parametrize(
    ("states", "attributes"),
    [
        (("high", "middle", "low", "critical"), {}),
        (("Normal", "Very Low", "Empty"), {"device_class": "battery"}),
        (("high", "middle", "critical", "empty"), OPTIONS),
        ((80, 40, 15, 14, 9), LEVEL),
    ],
)
@pytest.mark.parametrize("word", [None, "low"])
async def test_a_low_battery_is_told_once(watch, states, attributes, word):
    await watch.set(STATE, states[0], **attributes)
    reply = await watch.create("kind:battery", **{"to_state": word} if word else {"below": 20})
    asked = {"state": word} if word else {"below": 20}
    assert "never" not in notes_of(reply)
    assert "number" not in notes_of(reply)
    assert await found_now(watch, "kind:battery", **asked) == []

    await go_through(watch, STATE, states[1:], attributes)
    await watch.wait(300)

    assert watch.entity_ids == [STATE]
    assert await found_now(watch, "kind:battery", **asked) == [STATE]
    assert (await watch.mcp.manage("preview", id=reply["subscription"]["id"]))["matches"] == 1


async def test_low_is_trouble_and_volts_are_never_low(watch):
    await watch.set("sensor.remote_battery", 9, **LEVEL)
    await watch.set("sensor.cell", 3.1, device_class="battery", unit_of_measurement="V")
    await watch.create("class:battery", to_state="low")
    await watch.settle()

    assert watch.entity_ids == ["sensor.remote_battery"]


@pytest.mark.parametrize(
    ("kind", "bound", "row"),
    [
        ("kind:temperature", {"below": 18}, ["17.5", "°C"]),
        ("kind:humidity", {"above": 60}, ["65", "%"]),
    ],
)
async def test_a_thermostat_is_read_for_its_kind(watch, kind, bound, row):
    await watch.set("climate.hall", "heat", current_temperature=20, current_humidity=40)
    await watch.create(kind, **bound)
    await watch.set("climate.hall", "heat", current_temperature=17.5, current_humidity=65)

    [message] = watch.messages
    assert " ".join(row) in message
    for arguments in ({}, bound):
        reply = await watch.mcp.history(kind, view="now", **arguments)
        found = dict(zip(reply["columns"], *reply["rows"], strict=True))
        assert [str(found["state"]), found["unit"]] == row


@pytest.mark.parametrize(
    ("kind", "word", "entity_id", "attributes"),
    [
        ("kind:door", "open", "binary_sensor.front_door_contact", {}),
        ("kind:leak", "wet", "binary_sensor.cellar_water_leak", {}),
        ("kind:motion", "detected", "binary_sensor.hall_motion", {}),
        ("kind:motion", "detected", "binary_sensor.study", {"device_class": "presence"}),
    ],
)
@pytest.mark.parametrize("is_only_if", [False, True])
async def test_a_kinds_words(watch, kind, word, entity_id, attributes, is_only_if):
    await watch.set(entity_id, "off", **attributes)
    arguments = {"mode": "while", "only_if": f"{kind}={word}"} if is_only_if else {"to_state": word}
    reply = await watch.create(kind, **arguments)
    assert "never" not in notes_of(reply)
    assert watch.messages == []

    await go_through(watch, entity_id, ["on"], attributes)

    assert len(watch.messages) == 1
    assert await found_now(watch, kind, state=word) == [entity_id]
    assert (await watch.mcp.manage("preview", id=reply["subscription"]["id"]))["matches"] == 1
