"""`sort` and `limit` on the buckets of one entity."""

import math
from random import Random
from zoneinfo import ZoneInfo

import pytest

from custom_components.ha_claude_mcp.history.aggregate import bucketer

from ..columns import column
from ..daily.homes import record
from ..energy.dashboard import write_hours
from ..oracle import Oracle, minutes
from ..past import (
    DAY,
    HOUR,
    NOW,
    POWER,
    at,
    between,
    details_of,
    entity_of,
    iso,
    notes_of,
    pages_of,
)
from ..test_properties import ATTRIBUTES, SEEDS, random_rows

pytestmark = pytest.mark.freeze_time(NOW)

SOLAR = "utility:solar"


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("kind", "sort", "name"),
    [
        ("measurement", "-max", "max"),
        ("measurement", "lowest", "min"),
        ("discrete", "-seconds", "on_seconds"),
        ("discrete", "states.idle.count", "idle_count"),
    ],
)
async def test_ranked_buckets_agree_with_the_oracle(
    past, mcp, monkeypatch, zone, kind, sort, name, seed
):
    random, start = Random(f"{sort} {seed}"), int(at("2026-02-10"))
    end = start + 3 * DAY
    rows = random_rows(random, kind, start - HOUR, end, gaps=0)
    await past.write("sensor.x", rows, **ATTRIBUTES[kind])
    monkeypatch.setattr(bucketer, "MAX_CELLS", 100)
    buckets = Oracle(kind, ZoneInfo(zone)).buckets(minutes(rows, start, end), "5minute")
    buckets.sort(key=lambda bucket: bucket.get(name, 0), reverse=sort.startswith("-"))

    for limit in (3, 800):
        pages = await pages_of(
            mcp, "sensor.x", **between(start, end), period="5minute", sort=sort, limit=limit
        )

        index = pages[0]["entities"]["sensor.x"]["buckets"]["columns"].index(name)
        found = [(row[0], row[index]) for row in details_of(pages, "sensor.x")]
        assert found == [(it["start"], it.get(name, 0)) for it in buckets[:limit]]
        assert pages[0]["ranking"]["count"] == len(buckets)
    assert len(pages) > 1


async def test_the_best_day_is_one_row_and_today_is_not_the_worst(past, mcp):
    days = [3, 5, 9, 4, 2, 6]
    await write_hours(
        past, SOLAR, "2026-02-11", [kwh / 24 for kwh in days for _ in range(24)] + [0.1] * 5
    )
    ask = {"start_time": "2026-02-11", "period": "day", "limit": 1}

    best = await mcp.history(SOLAR, **ask, sort="-energy_kwh")
    worst = await mcp.history(SOLAR, **ask, sort="change")

    assert best["entities"][SOLAR]["buckets"]["rows"] == [[iso("2026-02-13"), 9]]
    assert (best["ranking"], best["notes"]) == ({"sort": "-change", "count": 7}, [])
    assert worst["entities"][SOLAR]["buckets"]["rows"] == [[iso("2026-02-15"), 2]]
    assert f"cut short: {iso('2026-02-17')}" in notes_of(worst)


async def test_the_day_that_catches_up_on_an_outage_is_not_the_best(past, mcp):
    hours = [1] * 36 + [None] * 23 + [24] + [1] * 12 + [1.25] * 24
    await write_hours(past, SOLAR, "2026-02-11", hours)
    ask = between("2026-02-11", "2026-02-15") | {"period": "day", "limit": 1}

    best = await mcp.history(SOLAR, **ask, sort="-change")
    worst = await entity_of(mcp, SOLAR, **ask, sort="change")

    assert best["entities"][SOLAR]["buckets"]["rows"] == [[iso("2026-02-14"), 30]]
    assert f"out of them: {iso('2026-02-13')}" in notes_of(best)
    assert column(worst, "change") == [24]


async def test_a_power_is_ranked_by_its_energy_and_a_tie_is_told(past, mcp):
    await past.write("sensor.pv", [("05:00", 0), ("07:00", 900), ("09:00", 100)], **POWER)

    reply = await mcp.history("sensor.pv", start_time="today", period="hour", sort="-kwh", limit=1)

    assert column(reply["entities"]["sensor.pv"], "energy_kwh") == [0.9]
    assert "same figure" in notes_of(reply)


async def test_weekdays_are_ranked_by_what_one_of_them_has(past, mcp):
    # Two Mondays with 24 each, and one Wednesday with 36.
    await write_hours(past, SOLAR, "2026-02-09", [1] * 48 + [1.5] * 24 + [1] * 120)

    entity = await entity_of(
        mcp,
        SOLAR,
        **between("2026-02-09", "2026-02-17"),
        period="day_of_week",
        sort="-change",
        limit=1,
    )

    assert column(entity, "start") == ["Wednesday"]


async def test_a_key_that_no_bucket_has_ranks_the_entity(past, mcp):
    await past.write("sensor.pv", [("05:00", 0)], **POWER)

    entity = await entity_of(mcp, "sensor.pv", period="hour", sort="unavailable_seconds")

    assert entity["rank"] == 1


async def test_a_day_that_is_mostly_missing_does_not_win(past, mcp):
    rows = [("2026-02-11", 100), ("2026-02-13T01:00", "unavailable"), ("2026-02-13T23:30", 100)]
    await past.write("sensor.x", [*rows, ("2026-02-15", 80), ("2026-02-16", 100)], **POWER)
    ask = between("2026-02-12", "2026-02-17") | {"period": "day", "limit": 1}

    least = await entity_of(mcp, "sensor.x", **ask, sort="energy_kwh")
    most_often = await entity_of(mcp, "sensor.x", **ask, sort="-count", above=90)

    assert column(least, "energy_kwh") == [1.92]
    assert column(most_often, "start") == [iso("2026-02-16")]


async def test_too_many_buckets_are_refused(past, mcp):
    await write_hours(past, SOLAR, "2026-01-01", [1] * 24 * 40)

    reply = await mcp.history(SOLAR, start_time="this year", period="5minute", sort="-change")

    assert "longer period" in reply["error"]


@pytest.mark.parametrize(("period", "worst"), [("day", "2025-12-2"), ("month", "2025-12-01")])
async def test_long_winter_nights_cut_no_solar_day_short(past, mcp, period, worst):
    def watts(back, time):
        season = math.cos((time.timetuple().tm_yday - 172) / 365 * math.tau)
        is_lost = back == 200 and time.hour > 5
        is_light = abs(time.hour - 11.5) < 6 + 2.2 * season
        return 2000 + 1200 * season if is_light and not is_lost else None

    await record(past, "sensor.inverter", POWER, 365, watts)

    reply = await mcp.history(
        "sensor.inverter",
        **between("2025-03-01T00:00", "2026-02-01T00:00"),
        period=period,
        sort="energy_kwh",
        limit=1,
    )

    assert reply["entities"]["sensor.inverter"]["buckets"]["rows"][0][0].startswith(worst)
    assert ("cut short: 2025-08-01T00:00:00+08:00." in notes_of(reply)) is (period == "day")
