"""What the summary says for each domain and sensor class that core has.

The window is 08:00 to noon. Things are done at 09:00 and at 11:00.
"""

from collections.abc import Callable
from typing import NamedTuple

import pytest
from pytest_homeassistant_custom_component.common import async_fire_time_changed

from homeassistant.components.sensor import SensorDeviceClass
from homeassistant.const import Platform

from ..mcp import Mcp
from ..watch import MODEL
from . import demo_home
from .demo_home import DIAL, sensor_id, state_classes_of
from .past import HOUR, at, between, utc

approx = pytest.approx


class Row(NamedTuple):
    entity_id: str
    summary: dict
    at_nine: Callable | None = None
    at_eleven: Callable | None = None


def do(action, **data):
    """Return a call of an action of the row's entity."""

    async def call(hass, entity_id):
        domain = entity_id.split(".")[0]
        await hass.services.async_call(domain, action, {"entity_id": entity_id, **data}, True)

    return call


def call(action, **data):
    """Return a call of any action."""
    return lambda hass, _: hass.services.async_call(*action.split("."), data, blocking=True)


def spent(state, hours=2, count=1):
    # The demonstration's covers take a few seconds.
    return {"states": {state: {"seconds": approx(hours * HOUR, abs=15), "count": count}}}


def level(mean, low, high):
    return {"mean": approx(mean, abs=0.1), "min": low, "max": high}


def beside(summary, **attributes):
    return {**summary, "attributes": attributes}


def switched(entity_id, first="turn_on", then="turn_off", state="on"):
    return Row(entity_id, spent(state), do(first), do(then))


def twice(entity_id, action=None):
    return Row(entity_id, TWO_MOMENTS, action, action)


TWO_MOMENTS = {"count": 2, "last_at": "2026-02-17T11:00:00+08:00"}
TWO_RUNS = {"runs": {"count": 2}}
# What follows the dial reads 10, then 20 for two hours, then 40.
LEVEL = level(22.5, 10, 40)
AMOUNT = {"change": 30, "first": 10, "last": 40}
# 345°, 355° and 15° do not average to 267.5°.
DIRECTION = {"mean": approx(357.5, abs=0.2)}
TIMES = {"changes": 2, "last_changed_at": "2026-02-17T11:00:00+08:00"}

DOMAINS = [
    # States: how long, how often, and when last.
    Row(
        "alarm_control_panel.security",
        spent("armed_home"),
        do("alarm_arm_home", code="1234"),
        do("alarm_disarm", code="1234"),
    ),
    Row("binary_sensor.movement_backyard", spent("on", hours=4, count=0)),
    Row("calendar.calendar_1", spent("on", hours=0.5, count=0)),
    switched("camera.demo_camera_png", "turn_off", "turn_on", "idle"),
    Row(
        "device_tracker.demo_paulus",
        spent("Work"),
        call("device_tracker.see", dev_id="demo_paulus", location_name="Work"),
        call("device_tracker.see", dev_id="demo_paulus", location_name="home"),
    ),
    Row("group.lamps", spent("on")),
    switched("input_boolean.notify"),
    switched("lawn_mower.mower_can_do_all", "start_mowing", "dock", "mowing"),
    switched("light.bed_light"),
    switched("lock.front_door", "unlock", "lock", "unlocked"),
    switched("media_player.walkman", "media_pause", "media_play", "paused"),
    Row("person.ann", spent("home", hours=1)),
    switched("remote.remote_one"),
    Row("schedule.quiet", spent("on")),
    switched("siren.siren", "turn_off", "turn_on", "off"),
    Row("sun.sun", {"states": {"below_horizon": {"count": 1}}}),
    switched("switch.ac"),
    Row("timer.laundry", spent("active"), do("start")),
    switched("vacuum.demo_vacuum_0_ground_floor", "start", "stop", "cleaning"),
    # Settings are states too, even those that look like numbers or times.
    Row("date.date", spent("2026-03-01", 3), do("set_value", date="2026-03-01")),
    Row(
        "datetime.date_and_time",
        spent("2026-03-01T00:00:00+00:00", 3),
        do("set_value", datetime="2026-03-01 08:00"),
    ),
    Row("input_datetime.alarm", spent("07:15:00", 3), do("set_datetime", time="07:15")),
    Row("input_select.who_cooks", spent("Paulus", 3), do("select_option", option="Paulus")),
    Row("input_text.note", spent("2", 3), do("set_value", value="2")),
    Row("select.speed", spent("light_speed", 3), do("select_option", option="light_speed")),
    Row("text.text", spent("Bye", 3), do("set_value", value="Bye")),
    Row("time.time", spent("07:15:00", 3), do("set_value", time="07:15")),
    # States, with the attributes that say more.
    Row(
        "climate.heatpump",
        beside(
            spent("off", 1),
            current_temperature=level(25, 25, 25),
            temperature=level(23, 20, 24),
            hvac_action=spent("heating", hours=4, count=0),
        ),
        do("set_temperature", temperature=24),
        do("turn_off"),
    ),
    Row(
        "cover.living_room_window",
        beside(
            spent("closing", 0),
            current_position=level(40, 30, 70),
            current_tilt_position=level(55, 50, 70),
        ),
        do("set_cover_position", position=30),
        do("set_cover_tilt_position", tilt_position=70),
    ),
    switched("cover.garage_door", "open_cover", "close_cover", "open"),
    Row(
        "fan.percentage_full_fan",
        beside(spent("on"), percentage={"max": 66}),
        do("turn_on", percentage=66),
        do("turn_off"),
    ),
    Row(
        "humidifier.humidifier",
        beside(
            spent("off", 1),
            current_humidity=level(45, 45, 45),
            humidity=level(61.25, 60, 65),
            action=spent("humidifying", hours=3, count=0),
        ),
        do("set_humidity", humidity=60),
        do("turn_off"),
    ),
    Row(
        "update.demo_add_on",
        beside(spent("off", 3), installed_version=spent("1.0.1", 3)),
        do("install"),
    ),
    Row(
        "valve.back_garden",
        beside(spent("closing", 0), current_position=level(40, 30, 70)),
        do("set_valve_position", position=30),
    ),
    Row(
        "water_heater.demo_water_heater_celsius",
        beside(spent("electric", 1), temperature=level(52.5, 45, 55)),
        do("set_temperature", temperature=55),
        do("set_operation_mode", operation_mode="electric"),
    ),
    Row(
        "weather.demo_weather_south",
        beside({}, temperature=level(21.6, 21.6, 21.6), humidity=level(92, 92, 92)),
    ),
    # Levels.
    Row("air_quality.demo_air_quality_home", level(14, 14, 14)),
    Row("counter.coffees", {"first": 0, "last": 2, "max": 2}, do("increment"), do("increment")),
    Row("image_processing.demo_face", {"states": {"Hans": {}}}, do("scan")),
    Row(DIAL, LEVEL, do("set_value", value=20), do("set_value", value=40)),
    Row("number.volume", level(48, 42, 50), do("set_value", value=50)),
    Row("todo.shopping_list", level(0.75, 0, 1), do("add_item", item="Tea")),
    Row("zone.home", level(0.25, 0, 1)),
    Row("sensor.price", AMOUNT | LEVEL),
    Row("sensor.power_as_measurement", {"energy_kwh": approx(0.09, abs=0.001)}),
    # Moments.
    twice(MODEL, demo_home.generate),
    twice("button.push", do("press")),
    twice("conversation.home_assistant", call("conversation.process", text="never mind")),
    twice("event.push_button_press"),
    twice("infrared.ir_blaster_infrared_emitter", demo_home.send_infrared),
    twice("input_button.bell", do("press")),
    twice("notify.notifier", do("send_message", message="Hello")),
    twice("radio_frequency.rf_blaster_radio_frequency_transmitter", demo_home.send_radio),
    twice("scene.evening", do("turn_on")),
    twice("stt.demo_stt", demo_home.transcribe),
    twice("tag.key", demo_home.scan),
    twice("tts.voice", demo_home.speak),
    twice("wake_word.ear", demo_home.wake),
    Row("image.snapshot", TIMES),
    # Runs.
    Row("automation.answer", TWO_RUNS),
    Row("script.greet", TWO_RUNS, do("turn_on"), do("turn_on")),
]
# Decided, though no entity of theirs can take part.
WITHOUT_A_ROW = {
    "assist_satellite": "States. It needs a voice pipeline, with its audio libraries.",
    "geo_location": "A level, by its unit. The demonstration's come and go at random.",
    "timer_list": "A level, like a to-do list. It is new in 2026.12.",
}

# What a sensor with no state class gives.
SENSOR_CLASSES = {
    "date": spent("1970-01-21"),
    "enum": spent("high"),
    "timestamp": TIMES,
    "uptime": TIMES,
    "wind_direction": DIRECTION,
    **dict.fromkeys(
        """
        absolute_humidity apparent_power aqi area atmospheric_pressure battery
        blood_glucose_concentration carbon_dioxide carbon_monoxide conductivity current data_rate
        data_size distance duration energy energy_distance energy_storage frequency gas humidity
        illuminance irradiance moisture monetary nitrogen_dioxide nitrogen_monoxide nitrous_oxide
        ozone ph pm1 pm10 pm25 pm4 power power_factor precipitation precipitation_intensity pressure
        radon reactive_energy reactive_power signal_strength sound_pressure speed sulphur_dioxide
        temperature temperature_delta volatile_organic_compounds volatile_organic_compounds_parts
        voltage volume volume_flow_rate volume_storage water weight wind_speed
        """.split(),  # noqa: SIM905
        LEVEL,
    ),
}
STATE_CLASSES = {
    "measurement": LEVEL,
    "measurement_angle": DIRECTION,
    "total": AMOUNT,
    "total_increasing": AMOUNT,
}


def sensor_rows():
    for name, plain in SENSOR_CLASSES.items():
        for kind in state_classes_of(name):
            yield Row(sensor_id(name, kind), STATE_CLASSES[kind] if kind else plain)


def test_the_table_decides_all_that_core_has():
    decided = {row.entity_id.split(".")[0] for row in DOMAINS} | WITHOUT_A_ROW.keys()
    assert set(Platform) - decided == set()
    assert set(SensorDeviceClass) == SENSOR_CLASSES.keys()


def part_of(found, wanted):
    """Return as much of a summary as a row speaks of."""
    if not isinstance(found, dict) or not isinstance(wanted, dict):
        return found
    if not wanted.keys() <= found.keys():
        return found
    return {key: part_of(found[key], wanted[key]) for key in wanted}


@pytest.fixture
def expected_lingering_timers():
    """The demonstration's older platforms cannot be unloaded."""
    return True


async def let_time_pass(hass, freezer, start, seconds=1):
    for second in range(seconds):
        freezer.move_to(utc(at(start) + second))
        async_fire_time_changed(hass)
        await hass.async_block_till_done()


async def act(hass, freezer, moment, actions):
    await let_time_pass(hass, freezer, moment)
    for entity_id, action in actions:
        if action:
            await action(hass, entity_id)
    # Covers and valves move by a tenth each second.
    await let_time_pass(hass, freezer, moment, seconds=6)


@pytest.mark.freeze_time("2026-02-17T07:00:00+08:00")
async def test_each_entity_has_a_useful_summary(
    past, hass, entry, freezer, hass_client, hass_admin_user, monkeypatch
):
    # On a frozen clock, these pauses would never end.
    for pause in ("lock.LOCK_UNLOCK_DELAY", "update.FAKE_INSTALL_SLEEP_TIME"):
        monkeypatch.setattr(f"homeassistant.components.demo.{pause}", 0)
    await demo_home.async_set_up(hass, SENSOR_CLASSES)
    for moment in ("07:30", "08:30"):
        await let_time_pass(hass, freezer, moment)
    await act(hass, freezer, "09:00", [(row.entity_id, row.at_nine) for row in DOMAINS])
    await act(hass, freezer, "11:00", [(row.entity_id, row.at_eleven) for row in DOMAINS])
    await let_time_pass(hass, freezer, "12:00")
    await past.settle()

    login = await hass.auth.async_create_refresh_token(hass_admin_user, "https://example.com/")
    mcp = Mcp(await hass_client(hass.auth.async_create_access_token(login)))
    rows = [*DOMAINS, *sensor_rows()]
    wrong = []
    for row in rows:
        reply = await mcp.history(row.entity_id, period="total", **between("08:00", "12:00"))
        summary = reply["entities"][row.entity_id]["summary"] if reply["success"] else reply
        has_others = summary.get("attributes", {}).keys() - row.summary.get("attributes", {}).keys()
        if has_others or part_of(summary, row.summary) != row.summary:
            wrong.append(f"{row.entity_id} gives {summary}, not {row.summary}")
    assert not wrong, "\n".join(wrong)

    decided = {row.entity_id.split(".")[0] for row in rows} | WITHOUT_A_ROW.keys()
    assert {state.domain for state in hass.states.async_all()} <= decided
