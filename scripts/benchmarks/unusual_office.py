"""What `view=unusual` says of each day of a real office's untouched readings.

OFFICE_ROOM_CSV names the training file of Luis M. Candanedo and Véronique Feldheim, "Accurate
occupancy detection of an office room from light, temperature, humidity and CO2 measurements using
statistical learning models", Energy and Buildings 112 (2016).
"""

from collections.abc import Iterator
import csv
from datetime import datetime
from itertools import groupby
import os
from pathlib import Path
import time

from ..harness.database import DATABASE_FILE, mark_compiled, write_database
from ..harness.past import Point, Series
from ..harness.process import HomeAssistant
from ..harness.simulated.days import DAY, ZONE
from ..harness.simulated.score import ask_unusual, describe
from .support.measure import Result

# The name, device class and unit of each column of readings.
SENSORS = (
    ("temperature", "temperature", "°C"),
    ("humidity", "humidity", "%"),
    ("light", "illuminance", "lx"),
    ("co2", "carbon_dioxide", "ppm"),
    ("humidity_ratio", None, "kg/kg"),
)


def run(folder: Path) -> Iterator[Result]:
    if not (path := os.environ.get("OFFICE_ROOM_CSV")):
        yield Result("Not run", "OFFICE_ROOM_CSV is not set")
        return
    _, *lines = csv.reader(Path(path).read_text().splitlines())
    times = [datetime.fromisoformat(line[1]).replace(tzinfo=ZONE) for line in lines]
    all_series = list(_series([moment.timestamp() for moment in times], lines))
    first, last = times[0].timestamp(), times[-1].timestamp()
    home = HomeAssistant(folder)
    write_database(home, all_series, purged_before=first - DAY, end=last + 1)
    mark_compiled(folder / DATABASE_FILE, time.time())
    with home:
        home.api.add_integration(keep_years=0)
        for series in all_series:
            home.api.set_state(series.entity_id, str(series.points[-1].state), **series.attributes)
        for day, _ in groupby(times, datetime.date):
            midnight = datetime(day.year, day.month, day.day, tzinfo=ZONE).timestamp()
            window = max(midnight, first), min(midnight + DAY, last)
            rows, notes = ask_unusual(home.api, "*.office_*", *window)
            findings = [f"{describe(row)}, since {row.get('since')}" for row in rows]
            yield Result(f"{day:%a %F}", "; ".join(findings) or "Nothing")
            yield from (Result("Note", note) for note in notes)
    if problems := home.log_problems():
        raise RuntimeError(problems)


def _series(times: list[float], lines: list[list[str]]) -> Iterator[Series]:
    # Each line begins with a row number and its time.
    _, _, *readings, occupied = zip(*lines, strict=True)
    for (name, device_class, unit), values in zip(SENSORS, readings, strict=True):
        attributes = {"state_class": "measurement", "unit_of_measurement": unit}
        if device_class:
            attributes["device_class"] = device_class
        points = list(map(Point, times, map(float, values), strict=True))
        yield Series(f"sensor.office_{name}", attributes, points)
    states = ["on" if value == "1" else "off" for value in occupied]
    points = list(map(Point, times, states, strict=True))
    yield Series("binary_sensor.office_occupancy", {"device_class": "occupancy"}, points)
