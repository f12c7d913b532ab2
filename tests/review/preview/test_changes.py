"""The preview of changes and events."""

import pytest
from pytest_homeassistant_custom_component.common import setup_test_component_platform

from homeassistant.components.light import ColorMode, LightEntity
from homeassistant.setup import async_setup_component
from tests.watch import DOOR, notes_of

from .conftest import preview


async def open_and_close(watch, times, seconds_apart=10):
    for state in ["on", "off"] * times:
        await watch.wait(seconds_apart)
        await watch.set(DOOR, state)


async def test_preview_counts_the_last_week_and_stores_nothing(watch):
    await watch.set(DOOR, "off")
    await open_and_close(watch, 2)
    await watch.wait(8 * 86400)
    await open_and_close(watch, 7, seconds_apart=2)

    reply = await preview(watch, to_state="on")

    assert (reply["matches"], reply["messages"]) == (7, 2)
    assert reply["examples"][-1] == {
        "time": "2026-02-25T12:01:06+08:00",
        "entity_id": DOOR,
        "from": "off",
        "to": "on",
    }
    assert "covered_from" not in reply
    assert ((await watch.mcp.manage("list"))["count"], watch.messages) == (0, [])


async def test_stored_subscription_is_previewed_with_changes(watch):
    await watch.set(DOOR, "off")
    await open_and_close(watch, 3)
    record = (await watch.create(to_state="on", once=True))["subscription"]

    as_stored = await watch.mcp.manage("preview", name="watch")
    changed = await watch.mcp.manage("preview", id=record["id"], clear="to_state,once")

    assert (as_stored["matches"], as_stored["messages"]) == (3, 1)
    assert "only the first" in notes_of(as_stored)
    assert (changed["matches"], changed["messages"]) == (6, 2)
    assert changed["covered_from"] == "2026-02-17T12:00:00+08:00"
    assert watch.entry.runtime_data.store.get_all() == [record]


@pytest.mark.parametrize(
    "arguments",
    [
        {"event_type": "call_service"},
        {"event_type": "my_event"},
        {"event_type": "automation_triggered", "entity_filter": None},
        {"entity_filter": "sensor.excluded"},
    ],
)
async def test_preview_says_where_the_recorder_cannot_tell(watch, arguments):
    await watch.set("sensor.excluded", "a", "b")

    reply = await preview(watch, **arguments)

    assert (reply["matches"], reply["messages"]) == (None, None)
    assert reply["notes"][0].startswith("The recorder cannot tell")


async def test_preview_refuses_too_little_and_too_much(watch, hass):
    for number in range(201):
        hass.states.async_set(f"light.lamp_{number}", "on")

    assert "needs event_type" in (await watch.mcp.manage("preview"))["error"]
    assert "at most 200 entities" in (await preview(watch, "light.*"))["error"]


async def test_preview_hides_a_password(watch):
    for state in ("one", "two"):
        await watch.set("input_text.pin", state, mode="password")
        await watch.wait(1)

    [example] = (await preview(watch, "input_text.pin"))["examples"]

    assert (example["from"], example["to"]) == ("(hidden)", "(hidden)")


async def test_a_press_is_shown_in_local_time(watch):
    for pressed in ("2026-02-17T04:00:00.000+00:00", "2026-02-17T04:01:00.000+00:00"):
        await watch.set("event.doorbell", pressed, event_type="ring")
        await watch.wait(60)

    [example] = (await preview(watch, "event.doorbell"))["examples"]

    assert example["from"] == "2026-02-17T12:00:00+08:00"
    assert example["to"] == example["time"] == "2026-02-17T12:01:00+08:00"


async def test_automations_and_scripts_are_replayed_without_the_logbook(watch, hass):
    trigger = {"trigger": "event", "event_type": "go"}
    automations = [
        {"alias": alias, "triggers": trigger, "actions": {"action": "script.bed"}}
        for alias in ("Welcome", "Other")
    ]
    scripts = {"bed": {"mode": "parallel", "sequence": {"event": "x"}}}
    assert await async_setup_component(hass, "script", {"script": scripts})
    assert await async_setup_component(hass, "automation", {"automation": automations})
    for hours in (1, 3, 3, 30):
        await watch.wait(hours * 3600)
        await watch.fire("go")

    runs = await preview(watch, "automation.welcome", event_type="automation_triggered")
    starts = await preview(watch, None, event_type="script_started")

    assert (runs["matches"], runs["messages"]) == (4, 4)
    assert runs["examples"][0] == {
        "time": "2026-02-17T13:00:00+08:00",
        "entity_id": "automation.welcome",
        "name": "Welcome",
        "source": "event 'go'",
    }
    assert starts["matches"] == 8


class Lamp(LightEntity):
    _attr_name = "Lamp"
    _attr_is_on = True
    _attr_brightness = 100
    _attr_color_mode = ColorMode.BRIGHTNESS
    _attr_supported_color_modes = frozenset({ColorMode.BRIGHTNESS})


async def test_an_attribute_that_is_not_recorded_is_not_counted_as_zero(watch, hass):
    lamp = Lamp()
    setup_test_component_platform(hass, "light", [lamp])
    assert await async_setup_component(hass, "light", {"light": {"platform": "test"}})
    await hass.async_block_till_done()

    reply = await preview(watch, "light.lamp", attribute="brightness")

    assert reply["matches"] is None
    assert '"brightness" of light.lamp is not recorded' in reply["notes"][0]


@pytest.mark.parametrize("recorder_config", [{"exclude": {"event_types": ["script_started"]}}])
async def test_events_that_are_excluded_are_not_counted_as_zero(watch):
    reply = await preview(watch, None, event_type="script_started")

    assert reply["matches"] is None
    assert "script_started events are not recorded" in reply["notes"][0]


async def test_a_binary_battery_counts_as_below(watch):
    for state in ("off", "on", "off"):
        await watch.set("binary_sensor.0x01", state, device_class="battery")
        await watch.wait(10)

    assert (await preview(watch, "class:battery", below=20))["matches"] == 1


@pytest.mark.parametrize(
    ("condition", "matches"),
    [
        ("class:window=on", 2),
        ("class:window!=on", 1),
        ("climate.hall.temperature>climate.hall.current_temperature", 2),
        ("climate.hall.hvac_action=heating", 1),
        ("sensor.outside<climate.hall.temperature", 2),
    ],
)
async def test_preview_judges_only_if_as_live_matching_does(watch, condition, matches):
    await watch.set(DOOR, "off")
    await watch.set("sensor.outside", 59, unit_of_measurement="°F")
    for number, (one, other, action, wanted) in enumerate(
        [("on", "off", "idle", 20), ("off", "on", "heating", 20), ("off", "off", "idle", 10)]
    ):
        await watch.wait(60)
        await watch.set("binary_sensor.one", one, device_class="window")
        await watch.set("binary_sensor.other", other, device_class="window")
        await watch.set(
            "climate.hall", "heat", hvac_action=action, temperature=wanted, current_temperature=15
        )
        if not number:
            await watch.subscribe(to_state="on", only_if=[condition])
        await open_and_close(watch, 1)

    reply = await preview(watch, to_state="on", only_if=[condition])

    assert reply["matches"] == len(watch.messages) == matches


@pytest.mark.parametrize(("unit", "peak", "matches"), [("kW", 2.5, 2), ("w", 2500, 2), ("A", 9, 1)])
@pytest.mark.parametrize("only_if", [["sensor.oven>2000"], ["sensor.oven>sensor.hob"]])
async def test_preview_converts_an_earlier_unit(watch, unit, peak, matches, only_if):
    await watch.set("sensor.hob", 1000, unit_of_measurement="W")
    await watch.set(DOOR, "off")
    for power, named in [(0, "W"), (2500, "W"), (peak, unit), (0, unit), (0, "W")]:
        await watch.wait(600)
        await watch.set("sensor.oven", power, unit_of_measurement=named)
        await open_and_close(watch, 1)

    reply = await preview(watch, to_state="on", only_if=["sensor.oven>1500", *only_if])

    assert reply["matches"] == matches
    assert ("cannot be converted" in notes_of(reply)) == (matches == 1)
