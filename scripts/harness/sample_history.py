"""Simulate the sample home's past, so that its sensors tell one story."""

from datetime import datetime
import math
from random import Random

from . import sample_story as story
from .past import MOMENT, Context, Past, Point, by_user
from .sample_routine import Routine
from .sample_things import BEN, GRID_COST, HAND_MADE, PRICE_PER_KWH, THERMOSTAT

STEP_SECONDS = 600
FIRST_METER_READING = 4000.0
STANDBY_WATTS, HEATER_WATTS, LIGHT_WATTS = 120, 1500, 40


def simulate(start: float, calendar: story.Calendar) -> Past:
    """Return what happened."""
    past = Past()
    first_step = int(start - start % STEP_SECONDS)
    for entity_id in HAND_MADE:
        if entity_id.startswith("automation."):
            past.set_state(first_step, entity_id, "on", current=0)
    past.set_state(first_step, "binary_sensor.front_door", "off")
    _heat_and_power(past, calendar, first_step)
    Routine(past, calendar).live()
    return past


def _heat_and_power(past: Past, calendar: story.Calendar, start: int) -> None:
    """Add the weather and what follows from it. Window and heater end up off."""
    random, end = Random(1), calendar.end
    turned_up = calendar.at(*story.HEATING_TURNED_UP)
    washes = {calendar.day(ago): calendar.at(ago, story.WASHES_AT) for ago in story.WASH_DAYS}
    holidays = calendar.holiday_times()
    target = story.NIGHT_TARGET
    living_room, co2, energy, watts, weather = 20.0, 450.0, FIRST_METER_READING, 0, 0.0
    heating = window = False
    for time in range(start, int(end) - STEP_SECONDS, STEP_SECONDS):
        local = datetime.fromtimestamp(time, story.ZONE)
        hour = local.hour + local.minute / 60
        winter = math.cos((local.timetuple().tm_yday - 20) / 365 * math.tau)
        afternoon = math.cos((hour - 15) / 24 * math.tau)
        weather = 0.998 * weather + random.gauss(0, 0.15)
        outside = 10 - 9 * winter + 4 * afternoon + weather
        awake = 6.5 <= hour < 23
        leaving, back = story.hours_out(local.date())
        is_on_holiday = any(left <= time < returned for left, returned in holidays)
        at_home = not (leaving <= hour < back or is_on_holiday)
        last_step = time + 2 * STEP_SECONDS >= int(end)
        active = awake and at_home and not last_step

        living_room += (outside + 6 - living_room) * (0.04 if window else 0.008) + 0.3 * heating
        co2 += (420 - co2) * (0.5 if window else 0.04) + (35 if active else 12 * at_home)
        energy += watts * STEP_SECONDS / 3_600_000
        if time == turned_up:
            target = story.TURNED_UP_TARGET
            _set_target(past, time, target, by_user(time, BEN.user_id))
        elif hour in (6.5, 23) and time > start:
            target = story.DAY_TARGET if awake else story.NIGHT_TARGET
            run = past.run_automation(
                time, "automation.heating_schedule", "Heating schedule", None, source="time"
            )
            _set_target(past, time, target, run)
        heating = living_room < target + (0.3 if heating else -0.3) and not last_step
        window = active and random.random() < (0.6 if window else 0.04 * (co2 > 950))
        light = active and not 8 <= hour < 19 - 2.5 * winter
        cooking = active and local.hour in (12, 19)
        watts = STANDBY_WATTS + HEATER_WATTS * heating + LIGHT_WATTS * light
        watts += random.randrange(40) + cooking * random.randrange(600, 2200)
        watts += story.wash_watts((time - washes.get(local.date(), 0)) / 60)

        states = {
            "sensor.outside_temperature": round(outside, 1),
            "sensor.living_room_temperature": round(living_room, 1),
            "sensor.kitchen_temperature": round(living_room - 0.7 + 1.5 * cooking, 1),
            "sensor.bedroom_temperature": round(0.75 * living_room + 0.1 * outside + 2.5, 1),
            "sensor.living_room_co2": round(co2),
            "sensor.home_power": watts,
            "sensor.home_energy": round(energy, 3),
            GRID_COST: round((round(energy, 3) - FIRST_METER_READING) * PRICE_PER_KWH, 5),
            "binary_sensor.living_room_window": "on" if window else "off",
            "light.hallway": "on" if light else "off",
        }
        for entity_id, state in states.items():
            past.points[entity_id].append(Point(time, state))
        thermostat = {
            "current_temperature": round(living_room, 1),
            "temperature": target,
            "hvac_action": "heating" if heating else "idle",
        }
        past.points[THERMOSTAT].append(Point(time + 10, "heat", thermostat))


def _set_target(past: Past, time: float, target: float, context: Context) -> None:
    service = "climate.set_temperature"
    entity_id = THERMOSTAT if context.user_id else [THERMOSTAT]
    past.call(time + MOMENT, service, context, entity_id=entity_id, temperature=target)
    attributes = past.points[THERMOSTAT][-1].attributes | {"temperature": target}
    past.set_state(time + 2 * MOMENT, THERMOSTAT, "heat", context, **attributes)
