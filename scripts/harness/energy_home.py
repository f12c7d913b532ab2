"""Homes with tariffs, solar and batteries, and what the Energy dashboard would show of them.

The rules are those of `src/data/energy.ts` in the frontend of 2026.12. This module takes them from
the settings, step by step as that does, and shares nothing with the integration.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from random import Random
from typing import Any, NamedTuple

type Json = dict[str, Any]

# Each meter's unit, and the most that it counts in an hour.
METERS = {
    "sensor.peak": ("kWh", 2),
    "sensor.off_peak": ("Wh", 1500),
    "sensor.exported": ("kWh", 1),
    "sensor.panels": ("Wh", 3000),
    "sensor.discharged": ("kWh", 1),
    "sensor.charged": ("MWh", 0.001),
    "sensor.gas": ("m³", 0.5),
    "sensor.water": ("L", 40),
    "sensor.garden_water": ("m³", 0.02),
    "sensor.main_panel": ("kWh", 4),
    "sensor.car_to_home": ("kWh", 1),
    "sensor.sun_to_car": ("kWh", 1),
    "sensor.grid_to_car": ("Wh", 800),
    "sensor.car_to_grid": ("kWh", 0.5),
    "sensor.shed_panels": ("kWh", 1),
    "sensor.furnace": ("thm", 0.1),
    "sensor.stove": ("thm", 0.01),
    "sensor.district_heat": ("kWh", 3),
}
# These may run backwards, as a net meter does, and as an inverter does at night.
_LEAST_SHARES = {"sensor.peak": -0.3, "sensor.shed_panels": -0.3, "sensor.grid_to_car": -0.3}
_PRICED = {"stat_cost": None, "entity_energy_price": None, "number_energy_price": None}
SOURCES: list[Json] = [
    {
        "type": "grid",
        "stat_energy_from": "sensor.peak",
        "stat_energy_to": "sensor.exported",
        "cost_adjustment_day": 0,
    },
    {"type": "grid", "stat_energy_from": "sensor.off_peak", "cost_adjustment_day": 0},
    {"type": "solar", "stat_energy_from": "sensor.panels"},
    {
        "type": "battery",
        "stat_energy_from": "sensor.discharged",
        "stat_energy_to": "sensor.charged",
    },
    {"type": "gas", "stat_energy_from": "sensor.gas", **_PRICED},
    {"type": "water", "stat_energy_from": "sensor.water", **_PRICED},
    {"type": "water", "stat_energy_from": "sensor.garden_water", **_PRICED},
]
# These two need 2026.12.
HOME_METER = {"type": "home", "stat_energy_to": "sensor.main_panel"}
BATTERY_BY_DIRECTION = {
    "type": "battery",
    "stat_energy_to_home": "sensor.car_to_home",
    "stat_energy_from_solar": "sensor.sun_to_car",
}
GAS_IN_THERMS = {"type": "gas", "stat_energy_from": "sensor.furnace", **_PRICED}
_DIRECTIONS = {
    "stat_energy_from_grid": "grid_to_battery",
    "stat_energy_from_solar": "solar_to_battery",
    "stat_energy_to_home": "battery_to_home",
    "stat_energy_to_grid": "battery_to_grid",
}
_GROUPS = {
    ("grid", "stat_energy_from"): "from_grid",
    ("grid", "stat_energy_to"): "to_grid",
    ("solar", "stat_energy_from"): "solar",
    ("battery", "stat_energy_from"): "from_battery",
    ("battery", "stat_energy_to"): "to_battery",
    **{("battery", key): name for key, name in _DIRECTIONS.items()},
    ("home", "stat_energy_to"): "home",
    ("gas", "stat_energy_from"): "gas",
    ("water", "stat_energy_from"): "water",
}

type Rows = Mapping[str, Sequence[Any]]
type Buckets = dict[float, float]


def random_sources(random: Random) -> list[Json]:
    """Return settings that 2026.12 accepts. Any kind of source may be missing."""

    def some(*choices: Any, least: int = 0) -> list[Any]:
        return random.sample(choices, random.randint(least, len(choices)))

    only_export = {**SOURCES[0], "stat_energy_from": None}
    grids = some(*SOURCES[:2]) or some(only_export)
    panels = some("sensor.panels", "sensor.shed_panels")
    charging = some(
        ("stat_energy_from_grid", "sensor.grid_to_car"),
        ("stat_energy_from_solar", "sensor.sun_to_car"),
        least=1,
    )
    discharging = some(
        ("stat_energy_to_home", "sensor.car_to_home"),
        ("stat_energy_to_grid", "sensor.car_to_grid"),
        least=1,
    )
    gases = random.choice([["sensor.gas"], some("sensor.furnace", "sensor.stove")])
    if "sensor.gas" not in gases and random.random() < 0.3:
        gases.append("sensor.district_heat")
    return [
        *grids,
        *({"type": "solar", "stat_energy_from": name} for name in panels),
        *some(SOURCES[3], {"type": "battery", **dict(charging + discharging)}, least=1),
        *([HOME_METER] if random.random() < 0.2 else []),
        *({"type": "gas", "stat_energy_from": name, **_PRICED} for name in gases),
        *some(*SOURCES[5:]),
    ]


def hourly_sums(hours: int) -> Iterator[tuple[Json, list[float]]]:
    """Yield each meter's metadata and its sum after each hour."""
    for statistic_id, (unit, most) in METERS.items():
        random, least = Random(statistic_id), most * _LEAST_SHARES.get(statistic_id, 0)
        metadata = {
            "statistic_id": statistic_id,
            "unit_of_measurement": unit,
            "unit_class": _unit_class(unit),
        }
        yield metadata, list(accumulate(random.uniform(least, most) for _ in range(hours)))


def _unit_class(unit: str) -> str:
    return "volume" if unit in ("L", "m³") else "energy"


def _groups(sources: Sequence[Json]) -> dict[str, list[str]]:
    """Return the statistics of each kind of flow. One that is not set up is missing."""
    groups = defaultdict(list)
    for source in sources:
        for key, statistic_id in source.items():
            if statistic_id and (group := _GROUPS.get((source["type"], key))):
                groups[group].append(statistic_id)
    return dict(groups)


def shown_units(sources: Sequence[Json]) -> dict[str, str]:
    """Return the unit in which a metric home's dashboard asks for each statistic."""
    units = {}
    for group, ids in _groups(sources).items():
        own = {METERS[statistic_id][0] for statistic_id in ids}
        unit = "kWh"
        if group in ("gas", "water") and len(own) == 1:
            [unit] = own
        elif _unit_class(min(own)) == "volume":
            unit = "m³" if group == "gas" else "L"
        units |= dict.fromkeys(ids, unit)
    return units


def requests(sources: Sequence[Json]) -> Iterator[tuple[set[str], dict[str, str]]]:
    """Yield the statistics and the `units` of each request to the recorder."""
    units = shown_units(sources)
    for unit in set(units.values()):
        yield {key for key in units if units[key] == unit}, {_unit_class(unit): unit}


def _summed(sources: Sequence[Json], rows: Rows) -> dict[str, Buckets]:
    summed: dict[str, Buckets] = {}
    for group, ids in _groups(sources).items():
        sums = summed[group] = {}
        for row in (row for statistic_id in ids for row in rows.get(statistic_id, ())):
            sums[row["start"]] = sums.get(row["start"], 0) + row["change"]
    return summed


class Consumption(NamedTuple):
    """What the home used in one bucket, and from where."""

    total: float
    solar: float
    battery: float
    grid: float


def consumption(sources: Sequence[Json], rows: Rows) -> dict[float, Consumption]:
    """Return the home's balance in each bucket."""
    summed = {
        group: sums
        for group, sums in _summed(sources, rows).items()
        if group not in ("gas", "water")
    }
    starts = sorted({start for sums in summed.values() for start in sums})
    return {
        start: _consumed({group: max(sums.get(start, 0), 0) for group, sums in summed.items()})
        for start in starts
    }


def _consumed(flows: Mapping[str, float]) -> Consumption:
    grid, export, solar, charge, discharge = (
        flows.get(name, 0)
        for name in ("from_grid", "to_grid", "solar", "to_battery", "from_battery")
    )
    grid_in, solar_in, to_home, to_grid = (flows.get(name, 0) for name in _DIRECTIONS.values())
    # A direction is in the balance only if its other end is set up.
    all_in = charge + grid_in * ("from_grid" in flows) + solar_in * ("solar" in flows)
    all_out = discharge + to_home + to_grid * ("to_grid" in flows)
    total = grid + solar + all_out - export - all_in

    grid, solar = max(grid - grid_in, 0), max(solar - solar_in, 0)
    export, wanted = max(export - to_grid, 0), max(total - to_home, 0)
    # The rest is matched up in this order.
    moved = max(0, min(charge, grid - wanted))
    grid, charge = grid - moved, charge - moved
    moved = min(solar, charge)
    solar, charge = solar - moved, charge - moved
    moved = min(solar, export)
    solar, export = solar - moved, export - moved
    discharge -= min(discharge, export)
    grid -= min(grid, charge)
    of_solar = min(wanted, solar)
    of_battery = min(wanted - of_solar, discharge)
    of_grid = min(wanted - of_solar - of_battery, grid)
    return Consumption(total, of_solar, of_battery + to_home, of_grid)


def dashboard(sources: Sequence[Json], rows: Rows) -> dict[str, Buckets]:
    """Return the buckets of each meter that is set up, from core's `change` rows."""
    summed = _summed(sources, rows)
    home = {start: used.total for start, used in consumption(sources, rows).items()}
    battery: Buckets = defaultdict(float)
    for groups, sign in (
        (("from_battery", "battery_to_home", "battery_to_grid"), 1),
        (("to_battery", "grid_to_battery", "solar_to_battery"), -1),
    ):
        for start, change in (item for name in groups for item in summed.get(name, {}).items()):
            battery[start] += sign * change
    meters = {
        "energy:home": home | {at: max(use, 0) for at, use in summed.get("home", {}).items()},
        "energy:grid": summed.get("from_grid"),
        "energy:export": summed.get("to_grid"),
        "energy:solar": summed.get("solar"),
        "energy:battery": battery,
        "energy:gas": summed.get("gas"),
        "energy:water": summed.get("water"),
    }
    return {name: dict(sorted(buckets.items())) for name, buckets in meters.items() if buckets}


def statistic_ids(sources: Sequence[Json]) -> set[str]:
    """Return the meters that some sources name."""
    return {value for source in sources for value in source.values() if value in METERS}
