"""The sample home with the sun, gas, water, a moving price, and things that change over a year."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
import math
from pathlib import Path
from random import Random

from . import sample_story as story, sample_things as things
from .past import MOMENT, Past, Point, Series
from .process import HomeAssistant
from .sample_history import STEP_SECONDS
from .sample_home import DAY, sample_home

HOURS = STEP_SECONDS / 3600
# Days ago.
FREEZER_WORSE, STANDBY_RAISED, BATTERY_NEW = 40, 70, 120
FREEZER_WATTS, WORSE_FREEZER_WATTS, RAISED_WATTS = 40, 60, 80
BATTERY_PERCENT_A_DAY = 0.5
HEATING_BELOW, GAS_A_DEGREE_DAY, GAS_PRICE = 15, 0.6, 1.2
DISHWASHER_EVERY_DAYS = 2
NIGHT_WALK = (1, "03:12")

_TOTAL = {"state_class": "total_increasing"}
_MONEY = {"state_class": "total", "unit_of_measurement": "EUR", "device_class": "monetary"}
ENTITIES = {
    "sensor.grid_import": ("Grid import", things.ENERGY),
    "sensor.grid_export": ("Grid export", things.ENERGY),
    "sensor.grid_bill": ("Grid bill", _MONEY),
    "sensor.solar_yield": ("Solar yield", things.ENERGY),
    "sensor.price": (
        "Electricity price",
        {"state_class": "measurement", "unit_of_measurement": "EUR/kWh"},
    ),
    "sensor.gas": ("Gas meter", _TOTAL | {"unit_of_measurement": "m³", "device_class": "gas"}),
    "sensor.gas_bill": ("Gas bill", _MONEY),
    "sensor.water": ("Water meter", _TOTAL | {"unit_of_measurement": "L", "device_class": "water"}),
    "sensor.water_bill": ("Water bill", _MONEY),
    "sensor.freezer_energy": ("Freezer energy", things.ENERGY),
    "sensor.dishwasher_power": ("Dishwasher power", things.POWER),
    "sensor.car_charger_energy": ("Car charger energy", things.ENERGY),
    "sensor.mailbox_battery": ("Mailbox sensor battery", things.BATTERY),
}


@contextmanager
def sample_year(folder: Path) -> Iterator[tuple[HomeAssistant, dict[str, list[Point]]]]:
    """Run the home, and give it with what its further entities reported."""
    points: dict[str, list[Point]] = defaultdict(list)

    def more(past: Past, now: float) -> list[Series]:
        _walk_at_night(past, story.Calendar(now))
        _live_a_year(past, now, points)
        return [Series(key, _attributes(key), points[key]) for key in ENTITIES]

    with sample_home(folder, more=more) as home:
        for key in ENTITIES:
            home.api.set_state(key, str(points[key][-1].state), **_attributes(key))
        _set_up_energy(home)
        yield home, points


def _attributes(entity_id: str) -> things.Attributes:
    name, attributes = ENTITIES[entity_id]
    return attributes | {"friendly_name": name}


def _walk_at_night(past: Past, calendar: story.Calendar) -> None:
    time, motion, light = calendar.at(*NIGHT_WALK), things.HALL_MOTION, things.HALL_LIGHT
    seen = past.set_state(time, motion, "on")
    past.set_state(time + 40, motion, "off")
    run = past.run_automation(
        time + MOMENT, "automation.welcome_light", "Welcome light", seen, f"state of {motion}"
    )
    past.call(time + 2 * MOMENT, "light.turn_on", run, entity_id=[light])
    past.set_state(time + 3 * MOMENT, light, "on", run)


def _live_a_year(past: Past, now: float, points: dict[str, list[Point]]) -> None:
    random, totals = Random(3), defaultdict(float)
    steps = zip(
        past.points["sensor.home_power"], past.points["sensor.outside_temperature"], strict=True
    )
    clear = level = 1.0
    for (time, house_watts, *_), (_, outside, *_) in steps:
        local, days_ago = datetime.fromtimestamp(time, story.ZONE), (now - time) / DAY
        hour = local.hour + local.minute / 60
        if hour == 0:
            clear, level = random.uniform(0.15, 1), random.uniform(0.9, 1.1)
        summer = (1 - math.cos((local.timetuple().tm_yday + 10) / 365 * math.tau)) / 2
        sun = max(0, math.cos((hour - 13) / (8 + 8 * summer) * math.pi)) if 5 < hour < 21 else 0
        solar = (1500 + 3500 * summer) * clear * sun
        price = round(level * (0.18 if hour < 5 else 0.42 if 17 <= hour < 21 else 0.3), 4)
        is_worse = days_ago < FREEZER_WORSE
        freezer = (
            (WORSE_FREEZER_WATTS if is_worse else FREEZER_WATTS) * level * random.uniform(0.8, 1.2)
        )
        has_dishes = local.toordinal() % DISHWASHER_EVERY_DAYS == 0 and 20.5 <= hour < 22
        dishwasher = round(random.uniform(600, 900)) if has_dishes else 0
        car = 7000 * (local.weekday() in (1, 4) and 0 <= hour < 2)
        used = house_watts + freezer + dishwasher + car + RAISED_WATTS * (days_ago < STANDBY_RAISED)
        bought, sold = max(used - solar, 0) * HOURS / 1000, max(solar - used, 0) * HOURS / 1000
        gas = (0.4 + GAS_A_DEGREE_DAY * max(HEATING_BELOW - outside, 0)) * HOURS / 24
        water = random.uniform(0, 6) * (6 <= hour < 23)
        readings = {key: round(1000 + total, 4) for key, total in totals.items()} | {
            "sensor.price": price,
            "sensor.dishwasher_power": dishwasher,
            "sensor.mailbox_battery": round(
                100 - BATTERY_PERCENT_A_DAY * ((BATTERY_NEW - days_ago) % 170)
            ),
        }
        for key, value in readings.items():
            # A meter's reading comes a moment before the step that it does not hold yet.
            points[key].append(Point(time - (key in totals), value))
        for key, amount in {
            "sensor.grid_import": bought,
            "sensor.grid_export": sold,
            "sensor.grid_bill": bought * price,
            "sensor.solar_yield": solar * HOURS / 1000,
            "sensor.gas": gas,
            "sensor.gas_bill": gas * GAS_PRICE,
            "sensor.water": water,
            "sensor.water_bill": water * 0.004,
            "sensor.freezer_energy": freezer * HOURS / 1000,
            "sensor.car_charger_energy": car * HOURS / 1000,
        }.items():
            totals[key] += amount


def _set_up_energy(home: HomeAssistant) -> None:
    grid = {"type": "grid", "stat_energy_from": "sensor.grid_import", "cost_adjustment_day": 0}
    sources = [
        grid | {"stat_energy_to": "sensor.grid_export", "stat_cost": "sensor.grid_bill"},
        {"type": "solar", "stat_energy_from": "sensor.solar_yield"},
        *(
            {"type": kind, "stat_energy_from": f"sensor.{kind}", "stat_cost": f"sensor.{kind}_bill"}
            for kind in ("gas", "water")
        ),
    ]
    meters = (things.WASHER_ENERGY, things.FRIDGE_ENERGY)
    meters += ("sensor.freezer_energy", "sensor.car_charger_energy")
    devices = [{"stat_consumption": meter} for meter in meters]
    home.api.ws("energy/save_prefs", energy_sources=sources, device_consumption=devices)
