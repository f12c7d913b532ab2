"""`between` and `days` in summaries, against the oracle."""

from datetime import datetime
from random import Random
from zoneinfo import ZoneInfo

import pytest

from custom_components.ha_claude_mcp.history.sources import recorded

from .columns import column
from .energy.dashboard import write_hours
from .oracle import STEP, WEEKDAYS, Oracle, buckets_of, minutes
from .past import DAY, ENERGY, HOUR, NOW, POWER, at, between, entity_of, iso, notes_of, pages_of
from .test_properties import ATTRIBUTES, CLOCK_CHANGES, KINDS, SEEDS, random_rows, shrink_slices

RATES = ("mean_watts", "change_per_day")


def random_hours(random, zone):
    """Return arguments, and the test of a moment that they stand for."""
    first, last = random.sample(range(0, 1440, random.choice([60, 30, 7])), 2)
    days = random.sample(range(7), random.choice([3, 5, 7]))
    arguments = {"between": f"{first // 60}:{first % 60:02}-{last // 60}:{last % 60:02}"}
    if random.random() < 0.2:
        first, last, arguments = 0, 1440, {}
    if len(days) < 7 or not arguments:
        arguments["days"] = [WEEKDAYS[day][:3] for day in days]

    def counts(time):
        local = datetime.fromtimestamp(time, ZoneInfo(zone))
        minute, day = local.hour * 60 + local.minute, local.weekday()
        if first < last:
            return first <= minute < last and day in days
        return (minute >= first and day in days) or (minute < last and (day - 1) % 7 in days)

    return arguments, counts


def counted_minutes(rows, start, end, counts):
    window = minutes(rows, start, end, counts)
    for minute in window:
        # Unlike only_if, the hours begin no run of their own.
        minute.is_resumed = False
    return window


def counted_buckets(oracle, window, period):
    labels = {oracle.label(minute.time, period): None for minute in window}
    counted = {oracle.label(minute.time, period) for minute in window if minute.counts}
    buckets = oracle.buckets(window, period)
    if period in ("hour_of_day", "day_of_week"):
        return [bucket for bucket in buckets if bucket["start"] in counted]
    return [bucket for label, bucket in zip(labels, buckets, strict=True) if label in counted]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("zone", "day"), CLOCK_CHANGES)
async def test_hours_agree_with_the_oracle(past, mcp, monkeypatch, zone, day, seed):
    random = Random(f"hours {zone} {day} {seed}")
    first, last = int(at(day)) - 3 * DAY, int(at(day)) + 2 * DAY
    history = {key: random_rows(random, kind, first, last) for key, kind in KINDS.items()}
    for entity_id, rows in history.items():
        await past.write(entity_id, rows, **ATTRIBUTES[KINDS[entity_id]])

    for period in ("total", "hour", "day", "hour_of_day", "day_of_week") * 2:
        shrink_slices(random, monkeypatch)
        entity_id = random.choice(list(KINDS))
        start, end = first + STEP * random.randrange(900), last - STEP * random.randrange(900)
        arguments, counts = random_hours(random, zone)
        window = counted_minutes(history[entity_id], start, end, counts)

        pages = await pages_of(mcp, entity_id, **between(start, end), **arguments, period=period)

        oracle, summary = (
            Oracle(KINDS[entity_id], ZoneInfo(zone)),
            pages[0]["entities"][entity_id]["summary"],
        )
        summary = {key: it for key, it in summary.items() if key not in RATES}
        assert summary == oracle.summary(window), arguments
        if period != "total":
            assert buckets_of(pages, entity_id) == counted_buckets(oracle, window, period), (
                arguments
            )


@pytest.mark.parametrize("kind", ["measurement", "meter"])
async def test_five_minute_statistics_stand_in_and_lose_nothing(past, mcp, monkeypatch, zone, kind):
    random, first = Random(kind), int(at("2025-05-01T20:00"))
    last = first + 7 * HOUR
    rows = random_rows(random, kind, first - HOUR + STEP, last, gaps=0, pauses=(1, 1, 2, 3))
    rows = [row for row in rows if row[0] % 300]
    await past.write("sensor.x", rows, **ATTRIBUTES[kind])
    await past.compile(first - HOUR, last)
    monkeypatch.setattr(recorded, "MANY_ROWS", 1)
    shrink_slices(random, monkeypatch)

    for hours, start, end in (("21:00-23:00", 60, 180), ("22:13-01:47", 133, 347)):
        entity = await entity_of(mcp, "sensor.x", **between(first, last), between=hours)

        counted = range(first + 60 * start, first + 60 * end)
        expected = Oracle(kind, ZoneInfo(zone)).summary(
            counted_minutes(rows, first, last, counted.__contains__)
        )
        assert entity["source"] == "mixed"
        assert {key: entity["summary"][key] for key in expected} == expected


@pytest.mark.freeze_time(NOW)
class TestCases:
    async def test_hourly_statistics_give_the_night_and_its_load(self, past, mcp):
        use = [0.1 if 2 <= hour % 24 < 5 else 1 for hour in range(7 * 24)]
        rows = [{"sum": sum(use[: hour + 1])} for hour in range(len(use))]
        await past.hourly("utility:power", "2026-02-09", rows, "kWh", "energy")
        week = between("2026-02-09", "2026-02-16")

        nights = await entity_of(mcp, "utility:power", **week, between="2-5", period="day")
        weekend = await mcp.history("utility:power", **week, days="weekend", period="day")

        assert (nights["summary"]["change"], nights["summary"]["mean_watts"]) == (2.1, 100)
        assert column(nights, "change") == [0.3] * 7
        assert column(weekend["entities"]["utility:power"], "change") == [21.3, 21.3]
        assert weekend["entities"]["utility:power"]["summary"]["change_per_day"] == 21.3
        assert nights["summary"]["change_per_day"] == 0.3
        assert weekend["notes"] == []

    async def test_a_door_that_is_already_open_was_not_opened_in_the_hours(self, past, mcp):
        rows = [("05:00", "off"), ("07:50", "on"), ("08:10", "off"), ("08:30", "on")]
        await past.write("binary_sensor.door", rows)

        entity = await entity_of(mcp, "binary_sensor.door", between="08:00-09:00")

        assert entity["summary"]["states"]["on"]["count"] == 1
        assert entity["summary"]["states"]["on"]["seconds"] == 40 * 60

    async def test_rows_outside_the_hours_are_left_out(self, past, mcp):
        await past.write("sensor.x", [("07:00", 1), ("08:30", 2), ("09:00", 3)], **POWER)

        entity = await entity_of(mcp, "sensor.x", between="08:00-09:00", period="raw")

        assert [row["last_changed"] for row in entity["states"]] == [iso("08:30")]

    async def test_a_habit_is_for_each_day_that_counts(self, past, mcp):
        start = at("2026-02-09")
        await past.write("sensor.x", [(start + HOUR * n - 1, n) for n in range(170)], **ENERGY)

        entity = await entity_of(
            mcp, "sensor.x", **between(start, start + 7 * DAY), days="sat,sun", period="hour_of_day"
        )

        assert set(column(entity, "days")) == {2}
        assert set(column(entity, "change_per_day")) == {1}

    async def test_use_that_a_gap_moves_into_the_hours_is_told_and_not_compared(self, past, mcp):
        start, lost, back = map(at, ("2026-02-15", "2026-02-16T08:00", "2026-02-16T22:00"))
        rows = [(start + hour * HOUR + 60, 100 + hour) for hour in range(58)]
        rows = sorted([*(row for row in rows if not lost < row[0] < back), (lost, "unavailable")])
        await past.write("sensor.x", rows, **ENERGY)
        await write_hours(past, "utility:x", start, [1] * 32 + [None] * 14 + [15] + [1] * 11)
        day = between("2026-02-16T07:00", "2026-02-17T07:00") | {"compare": "1d"}

        for entity_id in ("sensor.x", "utility:x"):
            night = await mcp.history(entity_id, **day, between="22:00-06:00")
            noon = await mcp.history(entity_id, **day, between="07:00-14:00")

            assert "about 14 too high" in notes_of(night)
            assert night["entities"][entity_id]["compared"]["difference"] is None
            assert "too low" in notes_of(noon)

    async def test_an_outage_is_weighed_against_the_time_that_counts(self, past, mcp):
        await past.write("sensor.x", [("2026-02-08", 1000)], **POWER)
        await past.restart("2026-02-15T17:00", "2026-02-15T20:00")
        await past.load("sensor.x", "2026-02-15T20:00:05", 1000, **POWER)
        week = between("2026-02-09", "2026-02-16") | {"period": "total"}

        assert "was off" in notes_of(
            await mcp.history("sensor.x", **week, days="sun", between="17-21")
        )
        assert "was off" not in notes_of(await mcp.history("sensor.x", **week))

    async def test_a_window_with_none_of_the_hours_says_so(self, past, mcp):
        await past.write("sensor.x", [("07:00", 1)], **POWER)

        assert "nothing counts" in notes_of(await mcp.history("sensor.x", days="friday"))

    @pytest.mark.parametrize("arguments", [{"between": "night"}, {"days": "someday"}])
    async def test_a_mistake_is_named(self, past, mcp, arguments):
        reply = await mcp.history("sensor.x", **arguments)

        assert not reply["success"]
        assert next(iter(arguments.values())) in reply["error"]


@pytest.mark.freeze_time(NOW)
async def test_a_daily_reset_in_the_night_is_no_fall_and_no_catching_up(past, mcp):
    rows = []
    for midnight in (at("00:00") - back * DAY for back in range(4, 0, -1)):
        reset = {"last_reset": iso(midnight)}
        rows += [(midnight + (7 + n / 2) * HOUR, n / 2, reset) for n in range(21)]
        rows.append((midnight + 17.5 * HOUR, "unavailable"))
    await past.write("sensor.solar", rows, **ENERGY | {"state_class": "total"})

    reply = await mcp.history(
        "sensor.solar", start_time="yesterday", end_time="today", between="06:00-12:00"
    )

    assert reply["entities"]["sensor.solar"]["summary"]["change"] == 4.5
    assert "too high" not in notes_of(reply)
    await past.write(
        "sensor.other", [(at("00:00") - 4 * DAY, 0), (at("00:00") - DAY, 15)], **ENERGY
    )
    ranked = await mcp.history("sensor.*", start_time="3d", sort="-change", limit=1)
    assert ranked["entities"]["sensor.solar"]["summary"]["change"] == 25.5
