"""The figures of all episodes, and the hours in which episodes count."""

from datetime import datetime
from itertools import pairwise
import json
from random import Random
from statistics import median
from zoneinfo import ZoneInfo

import pytest

from custom_components.ha_claude_mcp.history.views import episode_reader, runner

from .oracle import STEP, close, episodes_of, minutes
from .past import DAY, HOUR, NOW, POWER, at, between, iso, notes_of, pages_of, summary_of
from .test_episodes import ask, rows_of, times_of
from .test_properties import SEEDS, random_rows, shrink_slices

pytestmark = pytest.mark.freeze_time(NOW)

ANNA, WINDOW = "person.anna", "binary_sensor.window"
LONG_AGO = "2026-02-01T00:00"
WEEK = {"start_time": "2026-02-09T00:00"}


def day(number, clock):
    """Return a moment in February. The 9th is a Monday."""
    return at(f"2026-02-{number:02}T{clock}")


async def spells(past, entity_id, times, states=("off", "on"), **attributes):
    rows = [row for start, end in times for row in ((start, states[1]), (end, states[0]))]
    await past.write(entity_id, [(LONG_AGO, states[0]), *rows], **attributes)


async def test_when_somebody_usually_gets_home(past, mcp):
    back = ["17:25", "17:40", "17:31", "22:50", "17:35", "13:00", "12:30", "17:20"]
    out = [(day(9 + n, "08:00"), day(9 + n, clock)) for n, clock in enumerate(back)]
    await spells(past, ANNA, out, ("home", "not_home"))

    reply = await ask(mcp, ANNA, state="home", limit=1, **WEEK)

    # The first began before the window and the last still lasts, so neither has a length.
    assert reply["overall"][ANNA] == {
        "count": 9,
        "seconds": at(NOW) - day(9, "00:00") - sum(end - start for start, end in out),
        "days": 9,
        "median_seconds": day(12, "08:00") - day(11, "17:31"),
        "usual_start": "17:28",
        "usual_end": "08:00",
        "first_began_earlier": True,
    }
    assert len(json.dumps(reply)) < 1000


@pytest.mark.parametrize(
    ("clocks", "usual"),
    [
        (["23:50", "00:10"], "00:00"),
        (["23:50", "00:10", "23:40", "12:00", "00:30"], "00:10"),
        (["07:00", "19:00", "07:10", "19:10", "07:05"], None),
        (["01:00", "05:00", "09:00", "13:00", "17:00", "21:00"], None),
        (["07:00"], None),
    ],
)
async def test_a_usual_time_lies_on_a_circle_or_is_none(past, mcp, clocks, usual):
    starts = [day(3 + 2 * number, clock) for number, clock in enumerate(clocks)]
    await spells(past, WINDOW, [(start, start + 60) for start in starts])

    reply = await ask(mcp, WINDOW, start_time=LONG_AGO)

    assert reply["overall"][WINDOW]["usual_start"] == usual


async def test_one_busy_morning_is_no_habit(past, mcp):
    starts = [day(9, clock) for clock in ("03:10", "06:30", "08:00", "08:30", "17:30")]
    await spells(past, WINDOW, [(start, start + 60) for start in starts])

    overall = (await ask(mcp, WINDOW, **WEEK))["overall"][WINDOW]

    assert (overall["count"], overall["usual_start"], overall["usual_end"]) == (5, None, None)


async def test_an_episode_with_a_long_gap_is_in_no_mean(past, mcp):
    whole = [("06:00", 1000), ("07:00", 0)]
    holed = [("08:00", 1000), ("08:10", "unavailable"), ("08:50", 1000), ("09:00", 0)]
    await past.write("sensor.washer", [(LONG_AGO, 0), *whole, *holed, ("11:50", 1000)], **POWER)

    overall = (await ask(mcp, "sensor.washer"))["overall"]["sensor.washer"]

    assert (overall["count"], overall["median_seconds"], overall["mean_energy_kwh"]) == (3, HOUR, 1)


async def test_washes_at_the_weekend_are_whole(past, mcp):
    starts = [day(13, "23:30"), day(14, "10:00"), day(15, "23:30"), day(16, "10:00")]
    await spells(
        past, "sensor.washer", [(start, start + HOUR) for start in starts], (0, 1000), **POWER
    )

    reply = await ask(mcp, "sensor.washer", days=["sat", "sun"], **WEEK)
    summary = await summary_of(mcp, "sensor.washer", above=5, days=["sat", "sun"], **WEEK)

    assert times_of(reply) == [(iso(start), iso(start + HOUR), HOUR) for start in starts[2:0:-1]]
    overall, beyond = reply["overall"]["sensor.washer"], summary["threshold"]
    assert (overall["median_seconds"], overall["mean_energy_kwh"]) == (HOUR, 1)
    assert (
        (overall["count"], overall["seconds"]) == (beyond["count"], beyond["seconds"]) == (2, 7200)
    )
    # Friday's wash reaches into the weekend, so the two rows do not hold its use.
    assert overall["energy_kwh"] is None
    assert f"began before the time that counts: sensor.washer from {iso(starts[0])}" in notes_of(
        reply
    )
    assert "only_if" not in json.dumps(reply)


async def test_a_window_that_stood_open_all_night_is_not_passed_over(past, mcp):
    await spells(past, WINDOW, [(day(16, "21:00"), day(17, "07:00"))])

    reply = await ask(mcp, WINDOW, between="23:00-06:00")

    assert (reply["rows"], reply["overall"][WINDOW]["seconds"]) == ([], 7 * HOUR)
    assert f"from {iso(day(16, '21:00'))} to {iso('07:00')}" in notes_of(reply)


async def test_missing_time_outside_the_hours_is_not_mentioned(past, mcp):
    rows = [(LONG_AGO, "off"), ("01:00", "on"), ("02:00", "off"), ("07:00", "unavailable")]
    await past.write(WINDOW, rows)
    await past.restart("09:00", "10:00")
    await past.load(WINDOW, "10:00", "off")

    assert (await ask(mcp, WINDOW, between="00:00-06:00"))["notes"] == []
    assert len((await ask(mcp, WINDOW, between="00:00-11:00"))["notes"]) == 2
    assert "No time of the window" in notes_of(await ask(mcp, WINDOW, days=["sun"]))


async def test_overall_stays_small_for_a_whole_house(past, mcp):
    for number in range(40):
        await spells(past, f"light.l{number}", [(at("08:00"), at("08:01") + number)])

    reply = await ask(mcp, "*", limit=1)

    assert list(reply["overall"])[:3] == ["light.l0", "light.l39", "light.l38"]
    assert f"leaves out the {40 - len(reply['overall'])} entities" in notes_of(reply)
    assert len(json.dumps(reply)) < 5000


def random_hours(random, zone):
    """Return `between` and `days`, and a test of a moment."""
    first, last = random.sample(range(0, 1440, 20), 2)
    names = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
    days = random.sample(names, random.choice([4, 6, 7]))
    arguments = {"days": days}
    if has_range := random.random() < 0.8:
        arguments["between"] = f"{first // 60}:{first % 60:02}-{last // 60}:{last % 60:02}"

    def counts(moment):
        local = datetime.fromtimestamp(moment, ZoneInfo(zone))
        minute = local.hour * 60 + local.minute
        if not has_range:
            return names[local.weekday()] in days
        is_inside = (minute - first) % 1440 < (last - first) % 1440
        return is_inside and names[local.weekday() - (minute < first)] in days

    return arguments, counts


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("zone", ["Europe/Berlin"])
async def test_hours_and_overall_agree_with_the_oracle(past, mcp, monkeypatch, zone, seed):
    random, first = Random(f"overall {seed}"), int(at("2025-10-24"))
    rows = random_rows(
        random, "measurement", first, first + 4 * DAY, gaps=0.05, pauses=(2, 9, 30, 70)
    )
    await past.write("sensor.level", rows, **POWER)
    monkeypatch.setattr(runner, "MOST_ROWS", 25)
    monkeypatch.setattr(episode_reader, "MOST_STRETCHES", 7)
    compared = 0

    for _ in range(16):
        shrink_slices(random, monkeypatch)
        start, end = (
            first + STEP * random.randrange(1, 900),
            first + STEP * random.randrange(4000, 5700),
        )
        hours, counts = random_hours(random, zone) if random.random() < 0.7 else ({}, None)
        rule = {
            "merge_gap_seconds": random.choice([0, 600]),
            "min_seconds": random.choice([0, 500]),
        }
        window = minutes(rows, start, end)
        every = episodes_of(window, lambda state: float(state) > 4, **rule)
        chosen = [it for it in every if not counts or (it.is_entered and counts(it.start))]
        valid = {minute.time for minute in window if minute.is_valid}
        pause = rule["merge_gap_seconds"]
        whole = [
            it
            for it in chosen
            if it.start - STEP in valid and it.end in valid
            if start + pause < it.start and it.end < end - pause
            if it.seconds >= 0.9 * (it.end - it.start)
        ]
        kwh = [sum(float(minute.state) for minute in it.minutes) / 60_000 for it in whole]

        pages = await pages_of(
            mcp, "sensor.level", view="episodes", above=4, **between(start, end), **hours, **rule
        )

        assert [row for page in pages for row in times_of(page)] == [
            (iso(it.start), iso(it.end), it.seconds) for it in reversed(chosen)
        ], hours
        overall = pages[0]["overall"]["sensor.level"]
        assert all(page["overall"] == pages[0]["overall"] for page in pages)
        assert overall["count"] == len(chosen)
        counted = [m for it in every for m in it.minutes if not counts or counts(m.time)]
        assert overall["seconds"] == STEP * len(counted)
        assert overall["median_seconds"] == (median(it.seconds for it in whole) if whole else None)
        assert overall.get("mean_energy_kwh") == (close(sum(kwh) / len(kwh)) if kwh else None)
        compared += len(whole)
    assert compared > 50


@pytest.mark.parametrize("seed", SEEDS)
async def test_usual_times_are_the_medians_around_any_hour(past, mcp, seed):
    random, expected = Random(f"usual {seed}"), {}
    for number in range(12):
        centre = 0 if number < 3 else random.randrange(1440)
        offsets = [random.randint(-60, 60) for _ in range(9)] + [random.randint(-500, 500)] * 2
        starts = [day(3 + n, "00:00") + 60 * (centre + it) for n, it in enumerate(offsets)]
        await spells(past, f"light.l{number}", [(start, start + 30) for start in starts])
        expected[f"light.l{number}"] = iso(day(3, "00:00") + 60 * (centre + median(offsets)))[11:16]

    reply = await ask(mcp, "light.*", start_time=LONG_AGO, limit=1)

    assert {key: entry["usual_start"] for key, entry in reply["overall"].items()} == expected


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("zone", ["Europe/Berlin"])
async def test_a_timeline_has_the_changes_of_its_hours(past, mcp, zone, seed):
    random, first = Random(f"timeline {seed}"), int(at("2025-10-24"))
    rows = random_rows(random, "discrete", first, first + 4 * DAY, gaps=0, pauses=(20, 40, 100))
    await past.write("sensor.mode", rows)
    changes = [row for before, row in pairwise(rows) if row[1] != before[1]]

    for _ in range(8):
        hours, counts = random_hours(random, zone)

        pages = await pages_of(
            mcp, "sensor.mode", view="timeline", **between(first + STEP, first + 4 * DAY), **hours
        )

        assert [(row["time"], row["state"]) for page in pages for row in rows_of(page)] == [
            (iso(moment), state) for moment, state in changes if counts(moment)
        ]


async def test_charges_that_begin_before_the_night_are_counted_in_a_note(past, mcp):
    starts = [day(10 + n, "23:30" if n else "01:00") for n in range(6)]
    await spells(past, "sensor.wallbox", [(it, it + 4 * HOUR) for it in starts], (0, 7000), **POWER)

    reply = await ask(mcp, "sensor.wallbox", between="00:00-06:00", **WEEK)

    overall = reply["overall"]["sensor.wallbox"]
    assert (overall["count"], overall["energy_kwh"]) == (1, None)
    assert "sensor.wallbox 5 times" in notes_of(reply)
