"""Real readings against a separate calculation.

OFFICE_ROOM_CSV names the training file of Luis M. Candanedo and Véronique Feldheim, "Accurate
occupancy detection of an office room from light, temperature, humidity and CO2 measurements using
statistical learning models", Energy and Buildings 112 (2016).
"""

import csv
from itertools import groupby, pairwise
import os
from pathlib import Path

import pytest

from .oracle import close
from .past import at, between, details_of, entity_of, iso, pages_of, summary_of

PATH = os.environ.get("OFFICE_ROOM_CSV")
pytestmark = pytest.mark.skipif(not PATH, reason="OFFICE_ROOM_CSV is not set")


@pytest.fixture
def readings():
    lines = list(csv.reader(Path(PATH).read_text().splitlines()))[1:]
    return [(date, float(co2), occupied) for _, date, _, _, _, co2, _, occupied in lines]


@pytest.mark.parametrize("zone", ["Europe/Brussels"])
async def test_an_office_room(past, mcp, readings):
    co2_rows = [(date, co2) for date, co2, _ in readings]
    await past.write("sensor.co2", co2_rows, unit_of_measurement="ppm", state_class="measurement")
    await past.write("binary_sensor.office", [(r[0], ["off", "on"][int(r[2])]) for r in readings])
    window = between(readings[0][0], readings[-1][0])
    seconds = [
        (second, row[0], row[1], row[2] == "1")
        for row, following in pairwise(readings)
        for second in range(int(at(row[0])), int(at(following[0])))
    ]

    def mean(wanted):
        values = [row[2] for row in seconds if wanted(row)]
        return close(sum(values) / len(values))

    def episodes(wanted):
        runs = [list(run) for inside, run in groupby(seconds, wanted) if inside]
        longest = max(runs, key=len)
        return {
            "seconds": sum(map(len, runs)),
            "count": len(runs),
            "longest_seconds": len(longest),
            "longest_at": iso(longest[0][0]),
            "last_at": iso(runs[-1][0][0]),
        }

    summary = await summary_of(mcp, "sensor.co2", **window, above=1000)
    peak = max(seconds, key=lambda row: row[2])
    assert (summary["max"], summary["max_at"]) == (peak[2], iso(peak[0]))
    assert summary["mean"] == mean(lambda _: True)
    assert summary["threshold"] == episodes(lambda row: row[2] > 1000)

    presence = await summary_of(mcp, "binary_sensor.office", **window)
    assert presence["states"]["on"] == episodes(lambda row: row[3])
    occupied = await summary_of(mcp, "sensor.co2", **window, only_if="binary_sensor.office=on")
    assert occupied["mean"] == mean(lambda row: row[3])

    habits = (await entity_of(mcp, "sensor.co2", **window, period="hour_of_day"))["buckets"]["rows"]
    midnight = at(readings[0][0][:10])
    assert [row[1] for row in habits] == [
        mean(lambda row, hour=hour: (row[0] - midnight) // 3600 % 24 == hour) for hour in range(24)
    ]

    rows = details_of(await pages_of(mcp, "sensor.co2", **window, period="raw"), "sensor.co2")
    changes = [next(run) for _, run in groupby(co2_rows[:-1], lambda row: row[1])]
    assert [(row["last_changed"], float(row["state"])) for row in rows] == [
        (iso(date), co2) for date, co2 in changes
    ]
