"""Each note that steers appears only where it applies, and following it gives what was meant."""

import re

import pytest

from homeassistant.setup import async_setup_component
from tests.delivery.test_phones import app, maker  # noqa: F401
from tests.watch import DOOR, WITH_MODEL, Chat, notes_of

ALEX, POWER, CO2 = "person.alex", "sensor.washer", "sensor.co2"
WATTS = {"device_class": "power", "unit_of_measurement": "W"}


async def create(watch, entity_filter=DOOR, **arguments):
    return await watch.create(entity_filter, cooldown_seconds=0, **arguments)


async def follow(watch, reply, argument, **more):
    """Make the update that a note advises. The advice is not repeated."""
    advice = re.search(rf"{argument}=(\w+)", notes_of(reply))
    changes = {argument: advice[1]} | more
    updated = await watch.mcp.manage("update", id=reply["subscription"]["id"], **changes)
    await watch.settle()
    assert f"{argument}=" not in notes_of(updated)
    return updated


async def test_where_order_matters(watch):
    await watch.set(DOOR, "off")
    await watch.set(ALEX, "home")
    reply = await create(watch, to_state="on", only_if=[f"{ALEX}!=home"])

    await follow(watch, reply, "mode")
    await watch.set(DOOR, "on")
    assert watch.events == []
    await watch.set(ALEX, "not_home")

    assert watch.entity_ids == [DOOR]


async def test_a_condition_that_already_holds(watch):
    await watch.set(DOOR, "on")

    updated = await follow(watch, await create(watch, to_state="on"), "mode")

    assert "fires at once" in notes_of(updated)
    assert watch.entity_ids == [DOOR]


@pytest.mark.parametrize(
    ("arguments", "fires"),
    [
        ({"mode": "while", "to_state": "on"}, True),
        ({"mode": "while", "to_state": "on", "only_if": [f"{ALEX}!=home"]}, False),
        ({"mode": "while", "to_state": "on", "between": "22-6"}, False),
        ({"mode": "while", "only_if": [f"{ALEX}=home"]}, True),
        ({"mode": "all", "to_state": "on"}, False),
        ({"mode": "all", "to_state": "on,off"}, True),
    ],
)
async def test_it_says_whether_it_fires_at_once(watch, arguments, fires):
    await watch.set(DOOR, "on")
    await watch.set("binary_sensor.window", "off")
    await watch.set("binary_sensor.attic", "unavailable")
    await watch.set(ALEX, "home")

    notes = notes_of(await create(watch, "binary_sensor.*", **arguments))
    await watch.wait(2, step=1)

    assert ("fires at once" in notes) == bool(watch.events) == fires
    assert "noisy" not in notes
    assert "No state is known" not in notes


async def test_an_idle_washer_is_not_done(watch):
    await watch.set(POWER, 1, **WATTS)
    reply = await create(watch, POWER, below=5, for_seconds=300)

    updated = await follow(watch, reply, "reset_at")
    await watch.wait(400)
    assert watch.events == []
    await watch.set(POWER, 900, 2, **WATTS)
    await watch.wait(301)

    assert "only after the value has passed 100" in notes_of(updated)
    assert watch.entity_ids == [POWER]


async def test_a_value_that_hovers(watch):
    await watch.set(CO2, 800, device_class="carbon_dioxide")

    await follow(watch, await create(watch, CO2, above=1200), "reset_at")
    await watch.set(CO2, 1210, 1190, 1210, 850, 1250, device_class="carbon_dioxide")

    assert [new for _, new in await watch.changes()] == ["1210", "1250"]


@pytest.mark.parametrize("options", [WITH_MODEL])
async def test_smoke_is_critical_and_needs_a_phone(watch, model, phone):
    await watch.set(DOOR, "off", device_class="smoke")

    created = await create(watch, to_state="on")
    assert "priority=" not in notes_of(created)
    assert "Only the companion app gives the sound of priority" in notes_of(created)
    updated = await watch.mcp.manage("update", name="Watch", notify=phone.target)
    await watch.set(DOOR, "on", device_class="smoke")

    assert "companion app" not in notes_of(updated)
    assert "with a plain message" in notes_of(updated)
    assert (len(phone.received), model.prompts) == (1, [])


async def test_a_level_of_carbon_monoxide_rings_only_if_asked(watch):
    await watch.set("sensor.co", 0, device_class="carbon_monoxide", unit_of_measurement="ppm")

    updated = await follow(watch, await create(watch, "sensor.co", above=50), "priority")

    assert "Critical messages are plain" in notes_of(updated)


@pytest.mark.parametrize("timing", [{"between": "8-20"}, {"mode": "while"}, {"at": "12:20,12:40"}])
async def test_no_motion_anywhere(watch, timing):
    await watch.set("binary_sensor.hall", "off", device_class="occupancy")
    await watch.set("binary_sensor.kitchen", "on", device_class="motion")
    reply = await create(watch, "binary_sensor.*", to_state="off", for_seconds=600, **timing)

    await follow(watch, reply, "mode")
    await watch.wait(1500, step=300)
    assert watch.events == []
    await watch.set("binary_sensor.kitchen", "off", device_class="motion")
    await watch.wait(1200, step=300)

    assert "Order matters" not in notes_of(reply)
    assert len(watch.events) == 1


async def test_a_picture_and_buttons_reach_only_a_phone(watch, hass, app):  # noqa: F811
    await async_setup_component(hass, "notify", {})
    chat = await Chat().async_add_to(hass)
    await watch.set(DOOR, "off")
    await watch.set("camera.porch", "idle")
    extras = {"camera": "camera.porch", "repeat_seconds": 600}
    reply = await create(watch, to_state="on", notify=chat.entity_id, **extras)

    both = await watch.mcp.manage("update", name="Watch", notify=[chat.entity_id, app.target])
    await watch.set(DOOR, "on")

    assert "picture and Done and Snooze buttons, and no target is one" in notes_of(reply)
    assert "action=acknowledge" in notes_of(reply)
    assert "just the text goes to notify.chat." in notes_of(both)
    assert len(chat.received) == 1
    assert {"image", "actions"} <= set(app.pushes[0]["data"])


async def test_an_idle_washer_is_not_pointed_to_a_situation(watch):
    await watch.set(POWER, 1, **WATTS)

    notes = notes_of(await create(watch, POWER, below=5))

    assert "reset_at=100" in notes
    assert "mode=" not in notes


async def test_the_next_check_is_on_one_of_its_days(watch):
    await watch.set(DOOR, "on")
    notes = notes_of(await create(watch, to_state="on", at="13:00", days="thu"))

    await watch.wait(48 * 3600, step=12 * 3600)
    assert watch.events == []
    await watch.wait(3601)

    assert "next check is on Thursday 2026-02-19 13:00" in notes
    assert len(watch.events) == 1


async def test_the_next_check_may_be_one_that_a_clock_change_moves_past_midnight(watch, hass):
    # There, Saturday 28 March ends at 23:00.
    await hass.config.async_set_time_zone("America/Nuuk")
    await watch.wait(35 * 86400)
    await watch.set(DOOR, "on")
    notes = notes_of(await create(watch, to_state="on", at="23:30", days="sat"))

    await watch.wait(4 * 86400 + 21 * 3600)
    assert watch.events == []
    await watch.wait(1801)

    assert "next check is on Sunday 2026-03-29 00:30" in notes
    assert len(watch.events) == 1


async def test_the_next_check(watch):
    await watch.set(DOOR, "on")
    notes = notes_of(await create(watch, to_state="on", at="13:00", days="tue,sun"))
    too_late = await create(watch, to_state="on", at="11:00", expires_at="2h", name="Late")

    await watch.wait(3599)
    assert watch.events == []
    await watch.wait(2, step=1)

    assert "next check is on Tuesday 2026-02-17 13:00" in notes
    assert "already holds" not in notes
    assert "expires before its next check" in notes_of(too_late)
    assert len(watch.events) == 1


@pytest.mark.parametrize(
    ("entity_id", "arguments"),
    [
        (DOOR, {"to_state": "on"}),
        (ALEX, {"to_state": "not_home"}),
        (ALEX, {"from_state": "home", "between": "22-6"}),
        (ALEX, {"to_state": "not_home", "between": "22-6"}),
        (DOOR, {"to_state": "on", "mode": "while", "only_if": [f"{ALEX}!=home"]}),
        (POWER, {"below": 0.5, "reset_at": 100, "for_seconds": 180}),
        ("binary_sensor.hall", {"to_state": "off", "for_seconds": 600}),
        (POWER, {"above": 2000, "for_seconds": 60}),
        ("binary_sensor.smoke", {"to_state": "unavailable"}),
        (POWER, {"event_type": "entity_silent", "for_seconds": 3600}),
        ("script.tidy", {"event_type": "automation_failed"}),
    ],
)
async def test_no_advice_where_there_is_no_trap(watch, entity_id, arguments):
    await watch.set(DOOR, "off")
    await watch.set(ALEX, "home")
    await watch.set(POWER, 1, **WATTS)
    await watch.wait(60)
    await watch.set(POWER, 1, **WATTS)
    await watch.set("binary_sensor.smoke", "off", device_class="smoke")
    await watch.set("binary_sensor.hall", "on", device_class="motion")
    await watch.set("script.tidy", "off")

    reply = await create(watch, entity_id, **arguments)

    assert [note for note in reply["notes"] if not note.startswith("Messages ")] == []
    assert reply["matching_entities"]["ids"] == [entity_id]
