"""What households ask for: each is one `create`, and is quiet on its near miss."""

import pytest
from pytest_homeassistant_custom_component.common import MockConfigEntry

from homeassistant.helpers import device_registry as dr, entity_registry as er
from homeassistant.setup import async_setup_component
from tests.history.past import CELSIUS, ENERGY, POWER
from tests.watch import notes_of

from .conftest import LITRES, METER, OIL, PUMP, TOMORROW, jump, run

DRYER = ENERGY | {"friendly_name": "Dryer energy"}
YESTERDAY = "2026-02-16T20:00"


def add_plug(hass, name):
    """Register a plug with a switch, a power and a meter."""
    config = MockConfigEntry(domain="shelly")
    config.add_to_hass(hass)
    device = dr.async_get(hass).async_get_or_create(
        config_entry_id=config.entry_id, identifiers={("shelly", name)}, name=name.title()
    )
    for domain, suffix in (("switch", ""), ("sensor", "power"), ("sensor", "energy")):
        er.async_get(hass).async_get_or_create(
            domain,
            "shelly",
            name + suffix,
            suggested_object_id=f"{name}_{suffix}".strip("_"),
            device_id=device.id,
            original_device_class=suffix or None,
        )


async def test_over_15_kwh_today(watch, past):
    await past.write(METER, [(YESTERDAY, 5700), ("08:00", 5710)], **DRYER)
    reply = await watch.create("dryer", measure="change", above=15)
    assert reply["notes"][0] == (
        "Now the total of sensor.dryer_energy today is 10 kWh; it must be above 15 kWh."
    )

    await watch.set(METER, 5714, 5715, **DRYER)
    await run(watch, 120)
    assert watch.messages == []

    await watch.set(METER, 5715.2, **DRYER)
    await run(watch, 45)
    assert watch.messages == ["The total of Dryer energy today is 15.2 kWh at 12:02, above 15 kWh."]

    await watch.set(METER, 5720, 5730, **DRYER)
    await run(watch, 120)
    assert len(watch.messages) == 1


async def test_the_pump_starts_more_than_five_times_in_an_hour(watch, past):
    await past.write(PUMP, [(YESTERDAY, "off")], friendly_name="Pump")
    await watch.create(
        PUMP, measure="count", to_state="on", window="1h", above=5, notify_resolved=True
    )

    async def start(rest):
        await watch.set(PUMP, "on", friendly_name="Pump")
        await run(watch, 60, step=60)
        await watch.set(PUMP, "off", friendly_name="Pump")
        await run(watch, rest, step=rest / 2)

    for _ in range(8):
        await start(rest=720)
    # A drop-out is no start.
    await watch.set(PUMP, "unavailable", "off", friendly_name="Pump")
    await run(watch)
    assert watch.messages == []

    for _ in range(2):
        await start(rest=60)
    assert watch.messages == [
        "The number of times that Pump was on in the last hour is 6 at 13:48, above 5."
    ]

    await run(watch, 720, step=60)
    assert watch.stages == ["alert", "resolved"]
    assert watch.messages[1].startswith(
        "All clear: The number of times that Pump was on in the last hour is 5 at"
    )


async def test_a_pump_that_is_only_a_power_sensor(watch, past):
    power, attributes = "sensor.pump_power", POWER | {"friendly_name": "Pump power"}
    await past.write(power, [(YESTERDAY, 1.2)], **attributes)
    reply = await watch.create("pump", measure="count", window="1h", above=5)
    assert "its runs: above 5 W, with pauses of up to 30 s" in notes_of(reply)

    for start in range(6):
        assert watch.messages == []
        # A dip of a few seconds is no new start.
        await watch.set(power, 600 + start, 640, 0, **attributes)
        await run(watch, 5, step=5)
        await watch.set(power, 620, **attributes)
        await run(watch, 55, step=55)
        await watch.set(power, 1.3, **attributes)
        await run(watch, 120, step=60)

    assert watch.messages == [
        "The number of runs of Pump power in the last hour is 6 at 12:16, above 5."
    ]


async def test_the_console_has_been_on_for_two_hours_today(watch, past):
    console, name = "media_player.console", {"friendly_name": "Console"}
    rows = [(YESTERDAY, "playing"), ("2026-02-16T23:30", "off"), ("09:00", "playing")]
    await past.write(console, [*rows, ("09:30", "paused"), ("10:50", "unavailable")], **name)
    await watch.create(
        "console", measure="seconds", to_state="on", above=7200, message="{name}: {duration}"
    )
    await jump(watch, "15:00")
    await watch.set(console, "idle", **name)
    await run(watch, 585)
    assert watch.messages == []

    await run(watch, 45)
    assert watch.messages == ["Console: 2 h"]


@pytest.mark.parametrize(
    "attributes", [LITRES, {"unit_of_measurement": "L", "friendly_name": "Oil"}]
)
async def test_the_oil_falls_by_50_litres_in_an_hour(watch, past, attributes):
    await past.write(OIL, [(YESTERDAY, 1000)], **attributes)
    reply = await watch.create(OIL, measure="change", window="1h", below=-50)
    assert "This asks for a fall. A fall by 50 is below=-50" in notes_of(reply)

    # 120 l in three hours, and a delivery.
    for level in (*range(990, 870, -10), 2500):
        await watch.set(OIL, level, **attributes)
        await run(watch, 900, step=450)
    await jump(watch, "17:00")
    assert watch.messages == []

    await watch.set(OIL, 2470, 2440, **attributes)
    await run(watch, 45)
    assert watch.messages == ["The change in Oil in the last hour is -60 L at 17:00, below -50 L."]


@pytest.mark.parametrize(
    ("bounds", "asked"),
    [({"above": 50}, "This asks for a rise."), ({"below": 50}, "also holds while nothing changes")],
)
async def test_the_reply_makes_the_sign_of_a_change_plain(watch, past, bounds, asked):
    await past.write(OIL, [(YESTERDAY, 1000)], **LITRES)

    notes = notes_of(await watch.create(OIL, measure="change", window="1h", **bounds))

    assert asked in notes
    assert "A fall by 50 is below=-50, and a rise above=50." in notes


@pytest.mark.parametrize(
    ("measure", "above", "unit"),
    [("change", 15, "kWh"), ("energy_kwh", 15, "kWh"), ("change", 15000, "Wh")],
)
async def test_a_meter_in_watt_hours(watch, past, measure, above, unit):
    attributes = DRYER | {"unit_of_measurement": "Wh"}
    await past.write(METER, [(YESTERDAY, 5_700_000), ("08:00", 5_714_900)], **attributes)
    reply = await watch.create(METER, measure=measure, above=above)
    assert f"it must be above {above} {unit}" in notes_of(reply)
    await run(watch)
    assert watch.messages == []

    await watch.set(METER, 5_715_100, **attributes)
    await run(watch)

    [message] = watch.messages
    assert ("is 15.1 kWh" if unit == "kWh" else "is 15100 Wh") in message


async def test_the_energy_of_a_power_that_does_not_change(watch, past):
    await past.write(
        "sensor.heater", [(YESTERDAY, 0), ("11:00", 2)], **POWER | {"unit_of_measurement": "kW"}
    )
    await watch.create("sensor.heater", measure="energy_kwh", above=2.2)
    await run(watch, 345)
    assert watch.messages == []

    await run(watch, 45)
    assert watch.messages == ["The energy of heater today is 2.21 kWh at 12:06, above 2.2 kWh."]


@pytest.mark.parametrize(
    ("measure", "to_state", "entity_id"),
    [
        ("change", [], METER),
        ("energy_kwh", [], METER),
        ("mean", [], "sensor.dryer_power"),
        ("count", [], "sensor.dryer_power"),
        ("seconds", ["On"], "sensor.dryer_power"),
        ("seconds", ["off"], "switch.dryer"),
    ],
)
async def test_an_appliance_stands_for_the_entity_that_has_the_figure(
    hass, watch, past, measure, to_state, entity_id
):
    add_plug(hass, "dryer")
    await past.write("switch.dryer", [(YESTERDAY, "on")], friendly_name="Dryer")
    await past.write("sensor.dryer_power", [(YESTERDAY, 0)], **POWER, friendly_name="Dryer power")
    await past.write(METER, [(YESTERDAY, 5700)], **DRYER)

    reply = await watch.create("dryer", measure=measure, to_state=to_state, above=3)

    assert reply["subscription"]["entityFilter"] == [entity_id]
    switch = await watch.create("switch.dryer", measure="seconds", to_state="on", above=90_000)
    assert "For the appliance's runs, measure sensor.dryer_power." in notes_of(switch)


async def test_the_runs_of_an_automation(hass, watch):
    config = {
        "alias": "Flush",
        "triggers": [{"trigger": "event", "event_type": "go"}],
        "actions": [],
    }
    assert await async_setup_component(hass, "automation", {"automation": [config]})
    await run(watch)
    await watch.create("automation.flush", measure="count", above=2)

    for _ in range(3):
        assert watch.messages == []
        await watch.fire("go")
        await run(watch)

    assert watch.messages == ["The number of runs of Flush today is 3 at 12:03, above 2."]


@pytest.mark.parametrize(("to_state", "presses"), [([], 3), (["double"], 5)])
async def test_the_presses_of_a_button(watch, past, to_state, presses):
    await past.write("event.button", [(YESTERDAY, "unknown")])
    await watch.create("event.button", measure="count", to_state=to_state, above=2, window="10m")

    for number in range(presses):
        assert watch.messages == []
        stamp = watch.freezer().isoformat() + "+00:00"
        await watch.set("event.button", stamp, event_type="single" if number % 2 else "double")
        await run(watch)

    assert await watch.changes() == [(None, "3")]


async def test_several_states_that_follow_each_other_count_once(watch, past):
    await past.write("person.mia", [(YESTERDAY, "home")])
    await watch.create("person.mia", measure="count", to_state="not_home", above=1)
    await watch.set("person.mia", "not_home", "School", "not_home", "home")
    await run(watch)
    assert watch.messages == []

    await watch.set("person.mia", "Work")
    await run(watch)
    assert await watch.changes() == [(None, "2")]


async def test_each_selected_entity_has_its_own_situation_in_one_unit(watch, past):
    fahrenheit = CELSIUS | {"unit_of_measurement": "°F"}
    await past.write("sensor.hall", [(YESTERDAY, 20)], **CELSIUS)
    await past.write("sensor.loft", [(YESTERDAY, 68)], **fahrenheit)
    await past.write("climate.bath", [(YESTERDAY, "heat")], current_temperature=20)
    await watch.subscribe(
        ["class:temperature", "climate.bath"], measure="change", window="30m", below=-3
    )
    await watch.set("sensor.loft", 63, **fahrenheit)
    await run(watch)
    assert watch.messages == []

    await watch.set("sensor.loft", 59, **fahrenheit)
    await watch.set("climate.bath", "heat", current_temperature=16)
    await watch.set("sensor.new", 20, **CELSIUS)
    await run(watch)
    await watch.set("sensor.new", 10, **CELSIUS)
    await run(watch)

    assert sorted(watch.entity_ids) == ["climate.bath", "sensor.loft", "sensor.new"]
    assert "The change in loft in the last 30 min is -5 °C at 12:01, below -3 °C." in watch.messages


async def test_less_than_an_hour_by_the_evening(watch, past):
    await past.write(
        PUMP, [(YESTERDAY, "off"), ("08:00", "on"), ("08:40", "off")], friendly_name="Pump"
    )
    await watch.create(PUMP, measure="seconds", below=3600, at="20:00")
    await jump(watch, "20:00")
    await run(watch)
    assert watch.messages == ["The active time of Pump today is 40 min at 20:00, below 1 h."]

    await jump(watch, TOMORROW + "08:00")
    await watch.set(PUMP, "on")
    await jump(watch, "09:05")
    await watch.set(PUMP, "off")
    await jump(watch, "20:00")
    await run(watch)
    assert len(watch.messages) == 1


async def test_water_used_at_night(watch, past):
    water, litres = (
        "sensor.water",
        LITRES | {"state_class": "total_increasing", "friendly_name": "Water"},
    )
    await past.write(water, [(YESTERDAY, 9000), ("08:00", 9100)], **litres)
    asked = {"measure": "change", "above": 20, "between": "01:00-05:00"}
    reply = await watch.create(water, **asked)
    assert "Only the time between 01:00 and 05:00 counts" in notes_of(reply)
    await watch.subscribe(water, **asked, at="07:00")

    for moment, reading in (("00:30", 9180), ("02:00", 9195), ("04:00", 9205), ("06:00", 9300)):
        await jump(watch, TOMORROW + moment)
        await watch.set(water, reading, **litres)
        await run(watch)
    await jump(watch, TOMORROW + "07:00")
    await run(watch)

    assert watch.messages == [
        f"The total of Water today between 01:00 and 05:00 is 25 L at {clock}, above 20 L."
        for clock in ("04:00", "07:00")
    ]


async def test_the_tv_is_on_for_over_an_hour_of_one_night(watch, past):
    await past.write("media_player.tv", [(YESTERDAY, "off"), ("08:00", "on")], friendly_name="TV")
    await watch.create(
        "media_player.tv", measure="seconds", to_state="on", above=3600, between="22:00-06:00"
    )
    for moment, state in (("22:00", "on"), ("22:40", "off"), (TOMORROW + "00:30", "on")):
        await jump(watch, moment)
        await watch.set("media_player.tv", state, friendly_name="TV")
    await jump(watch, TOMORROW + "00:49")
    assert watch.messages == []

    await run(watch, 105)
    assert watch.messages == [
        "The time that TV was on between 22:00 and 06:00 is just above 1 h at 00:50."
    ]


async def test_a_bound_on_a_meter_in_watt_hours_stays_in_kilowatt_hours(watch, past):
    attributes = DRYER | {"unit_of_measurement": "Wh"}
    await past.write(METER, [(YESTERDAY, 5_700_000), ("08:00", 5_710_000)], **attributes)
    key = await watch.subscribe(METER, measure="change", above=90)

    raised = await watch.mcp.manage("update", id=key, above=120)
    monthly = await watch.create(METER, measure="change", above=120, window="this month")

    assert all("it must be above 120 kWh" in notes_of(reply) for reply in (raised, monthly))
