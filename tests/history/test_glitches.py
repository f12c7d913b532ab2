"""A meter's false readings are left out, and its real resets count."""

from itertools import accumulate, pairwise
from random import Random

import pytest

from custom_components.ha_claude_mcp.history.aggregate import bucketer
from custom_components.ha_claude_mcp.history.recorder import states
from custom_components.ha_claude_mcp.history.sources import recorded
from homeassistant.setup import async_setup_component

from .energy.priced import GRID, PLUG, PricedHome, grid
from .past import (
    DAY,
    ENERGY,
    HOUR,
    NOW,
    POWER,
    at,
    between,
    details_of,
    entity_of,
    notes_of,
    pages_of,
    summary_of,
    utc,
)

pytestmark = pytest.mark.freeze_time(NOW)

METER = "sensor.meter"
KEPT = ["states", "both", "statistics"]
WINDOW = between("2026-02-17T06:00+08:00", "2026-02-17T10:00+08:00")


def steady(*faults, level=5700):
    """One kWh in each hour, in two readings, with some more readings in between."""
    rows = [(at("04:10") + 1800 * index, level + index / 2) for index in range(14)]
    return sorted([*rows, *((at(moment), value) for moment, value in faults)])


async def keep(past, kept):
    if kept != "states":
        await past.compile("04:00", "11:00")
    if kept == "statistics":
        await past.purge("11:30")


@pytest.fixture
async def home(past, freezer):
    assert await async_setup_component(past.hass, "energy", {})
    return PricedHome(past, freezer)


FAULTS = {
    "zero": ([("07:20", 0)], 5703),
    "zero over the hour": ([("07:50", 0)], 5703.5),
    "a dip": ([("07:50", 570)], 5703.5),
    "a dip between drop-outs": (
        [("07:15", "unavailable"), ("07:20", 0), ("07:25", "unknown")],
        5703,
    ),
    "a spike": ([("07:20", 99999)], 99999),
    "a spike over the hour": ([("07:50", 99999)], 99999),
    "twice in an hour": ([("07:20", 0), ("07:41", 0), ("07:42", 5703.5)], 11406.5),
}


@pytest.mark.parametrize("state_class", ["total_increasing", "total"])
@pytest.mark.parametrize("kept", KEPT)
async def test_a_false_reading_is_left_out_wherever_the_window_cuts_it(
    past, mcp, kept, state_class
):
    for index, (faults, _) in enumerate(FAULTS.values()):
        await past.write(
            f"{METER}_{index}", steady(*faults), **ENERGY | {"state_class": state_class}
        )
    await keep(past, kept)

    for index, (name, (_, excess)) in enumerate(FAULTS.items()):
        meter = f"{METER}_{index}"
        whole = await entity_of(mcp, meter, period="hour", **WINDOW)
        halves = [
            (await summary_of(mcp, meter, **between(*edges)))["change"]
            for edges in (("06:00", "08:00"), ("08:00", "10:00"))
        ]

        hours = [row[1] for row in whole["buckets"]["rows"]]
        # Statistics cannot tell how far a meter had come before a reading that they end on.
        slack = 1 if kept == "statistics" and ("spike" in name or state_class == "total") else 0
        assert hours == pytest.approx([1] * 4, abs=slack), name
        assert halves == [sum(hours[:2]), sum(hours[2:])], name
        shown = 4 + excess if state_class == "total_increasing" else None
        assert (whole["summary"]["change"], whole["summary"].get("dashboard_change")) == (
            4,
            shown and pytest.approx(shown, abs=1),
        ), name


@pytest.mark.parametrize("kept", KEPT)
async def test_real_resets_count(past, mcp, kept):
    random, start = Random(1), at("04:10")
    hourly = [
        (start + 1200 * n, (n % 3 + 1) * round(random.uniform(1, 1.05), 2)) for n in range(20)
    ]
    meters = {
        "replaced": [(t, v - 5703 * (t > at("07:20"))) for t, v in steady(("07:21", 5703))],
        "hourly": hourly,
        "pulses": [(start + 600 * n, n % 2) for n in range(40)],
        "sessions": [
            (start + 1800 * n, v) for n, v in enumerate([0, 7, 0, 3, 7.2, 0, 7.3, 0, 7.4])
        ],
    }
    for name, rows in meters.items():
        await past.write(f"sensor.{name}", rows, **ENERGY)
    await keep(past, kept)

    for name, rows in meters.items():
        used = sum(
            new if new < 0.9 * old else new - old
            for (_, old), (moment, new) in pairwise(rows)
            if at("06:00") <= moment < at("10:00")
        )
        summary = await summary_of(mcp, f"sensor.{name}", **WINDOW)
        assert summary["change"] == pytest.approx(used), name
        assert "dashboard_change" not in summary


@pytest.mark.parametrize("seed", [3, 20, 21, 64])
async def test_a_meter_with_random_glitches_equals_its_sound_twin(past, mcp, monkeypatch, seed):
    random, first, last = Random(seed), int(at("03:00")), int(at("11:00"))
    attributes = ENERGY | {"state_class": "total" if seed % 3 == 1 else "total_increasing"}
    sound, faults, reading = [], [], 5700
    for moment in range(first + 1, last, 400):
        reading += random.choice([0.25, 0.5, 1])
        sound.append((moment, reading))
        if first + HOUR < moment < last - HOUR and random.random() < 0.12:
            faults.append((moment + 200, random.choice([0, 0, 57, 65535])))
    await past.write("sensor.sound", sound, **attributes)
    await past.write(METER, sorted(sound + faults), **attributes)
    await past.compile(first, last)

    async def check(edges, periods):
        for _ in range(8):
            window = between(*sorted(random.sample(edges, 2))) | {"period": random.choice(periods)}
            twin, own = [await pages_of(mcp, item, **window) for item in ("sensor.sound", METER)]
            change = own[0]["entities"][METER]["summary"]["change"]
            assert change == twin[0]["entities"]["sensor.sound"]["summary"]["change"], window
            assert details_of(own, METER) == details_of(twin, "sensor.sound"), window

    minutes = range(first + HOUR, last, 60)
    await check(minutes, ["total", "5minute", "hour"])
    monkeypatch.setattr(bucketer, "MAX_CELLS", 20)
    monkeypatch.setattr(states, "SLICE_ROWS", 5)
    await check(minutes, ["5minute", "hour"])
    monkeypatch.setattr(recorded, "MANY_ROWS", 1)
    await check(minutes, ["total", "hour"])
    await past.purge("11:30")
    await check([first + HOUR, last], ["total"])


async def test_the_states_tell_a_glitch_that_statistics_cannot(past, mcp):
    rows = [(at("05:00") + 180 * index, index / 20) for index in range(100)]
    await past.write(METER, sorted([*rows, (at("07:31"), 0)]), **ENERGY)
    await past.compile("05:00", "10:00")

    summary = await summary_of(mcp, METER, **WINDOW)

    assert (summary["change"], summary["dashboard_change"]) == (4, 6.5)


async def test_a_purge_between_the_fall_and_the_return(past, mcp):
    await past.write(METER, steady(("07:50", 0)), **ENERGY)
    await past.compile("04:00", "11:00")
    await past.purge("07:45")

    assert (await summary_of(mcp, METER, **WINDOW))["change"] == 4


@pytest.mark.parametrize("adjusted_at", ["07:40", "09:00"])
async def test_a_glitch_that_was_adjusted_is_not_taken_back_twice(
    past, mcp, recorder_mock, adjusted_at
):
    await past.write(METER, steady(("07:20", 0)), **ENERGY)
    await past.compile("04:00", "11:00")
    recorder_mock.async_adjust_statistics(METER, utc(adjusted_at), -5703, "kWh")
    await past.settle()

    for purged_before in ("03:00", "11:30"):
        await past.purge(purged_before)
        reply = await mcp.history(METER, **WINDOW)
        assert reply["entities"][METER]["summary"]["change"] == 4
        assert "dashboard_change" not in str(reply)


@pytest.mark.parametrize("kept", KEPT)
async def test_costs_and_the_dashboards_meters_leave_it_out(home, past, mcp, kept):
    rows = steady(("07:20", 0), ("08:50", 0))
    await home.live((rows[0][0], GRID, rows[0][1]))
    await home.configure(grid(number_energy_price=0.3), moment=rows[0][0])
    await home.live(*((moment, GRID, value) for moment, value in rows[1:]))
    await past.write(PLUG, [("04:00", 1000)], **POWER)
    await keep(past, kept)

    for item in [GRID] + ["energy:home"] * (kept != "states"):
        entity = await entity_of(mcp, item, period="hour", **WINDOW)
        summary = entity["summary"]
        assert entity["buckets"]["rows"][1][1:] == entity["buckets"]["rows"][3][1:] == [1, 0.3]
        assert (summary["change"], summary["cost"]) == (4, 1.2)
        assert (summary["dashboard_change"], summary["dashboard_cost"]) == (11411.5, 3423.45)
    assert (await summary_of(mcp, PLUG, **WINDOW))["estimated_cost"] == 1.2


@pytest.mark.parametrize("state_class", ["total_increasing", "total"])
async def test_rankings_and_their_bounds_leave_it_out(past, mcp, state_class):
    attributes = ENERGY | {"state_class": state_class}
    faults = {"inside": ("07:20", 0), "start": ("06:50", 0), "end": ("09:50", 0)}
    faults |= {"spike": ("09:50", 99999), "early_spike": ("06:50", 99999)}
    for name, fault in faults.items():
        await past.write(f"sensor.{name}", steady(fault), **attributes)
    for name, pace in (("slow", 0.5), ("fast", 3)):
        rows = [(moment, 1000 + (value - 5700) * pace) for moment, value in steady()]
        await past.write(f"sensor.{name}", rows, **attributes)
    await past.compile("04:00", "11:00")

    for sort, first in (("change", "sensor.slow"), ("-change", "sensor.fast")):
        reply = await mcp.history("sensor.*", sort=sort, limit=1, **WINDOW)
        assert list(reply["entities"]) == [first]
    for name in faults:
        for other, sort in (("fast", "change"), ("slow", "-change")):
            reply = await mcp.history(
                f"sensor.{name}, sensor.{other}", sort=sort, limit=1, **WINDOW
            )
            assert list(reply["entities"]) == [f"sensor.{name}"]


async def test_a_comparison_and_an_episode_leave_it_out(past, mcp):
    await past.write(METER, steady(("06:20", 0)), **ENERGY)
    await past.write("switch.pump", [("04:00", "off"), ("06:00", "on"), ("07:00", "off")])

    reply = await mcp.history(METER, compare="2h", **between("08:00", at("08:00") + 2 * HOUR))
    episodes = await mcp.history(f"switch.pump, {METER}", view="episodes", state="on")

    assert reply["entities"][METER]["compared"]["difference"] == {"change": 0}
    assert "In compared, a false reading is left out" in notes_of(reply)
    assert episodes["rows"][0][episodes["columns"].index("energy_kwh")] == 1


DAILY = {
    "a timer": lambda day, hour: 2 * (hour == 6),
    "a timer that creeps up": lambda day, hour: (2 + day / 100) * (hour == 6),
    "a timer with a trickle": lambda day, hour: 2 * (hour == 6) + 0.0001 * (hour == 20),
}


@pytest.mark.parametrize("use", DAILY.values(), ids=DAILY)
async def test_a_daily_meter_that_counts_all_at_once_is_sound(past, mcp, use):
    start, rows, total = at("00:00") - 60 * DAY, [], 0
    for day in range(60):
        today = list(accumulate(use(day, hour) for hour in range(24)))
        rows += [{"state": reading, "sum": total + reading} for reading in today]
        total += today[-1]
    await past.write(METER, [("11:00", 0)], **ENERGY)
    await past.hourly(METER, start, rows, "kWh", "energy")

    summary = await summary_of(mcp, METER, **between(start + 53 * DAY, "00:00"))

    assert summary["change"] == pytest.approx(total - rows[53 * 24 - 1]["sum"], abs=0.001)
    assert "dashboard_change" not in summary


@pytest.mark.parametrize("kept", KEPT)
@pytest.mark.parametrize(
    ("unit", "level", "back", "change"),
    [
        ("kWh", 0.9, 0.93, 0.93),
        ("Wh", 900, 930, 930),
        ("L", 900, 930, 930),
        ("kWh", 150, 151, 151),
        ("pulses", 5700, 5701, 5701),
        ("kWh", 5700, 5701, 1),
        ("MWh", 5.7, 5.8, 0.1),
        ("m³", 570, 571, 1),
    ],
)
async def test_with_no_known_pace_only_what_no_home_can_use_is_false(
    past, mcp, kept, unit, level, back, change
):
    rows = [("04:10", level), ("06:30", 0), ("08:30", back)]
    await past.write(METER, rows, state_class="total_increasing", unit_of_measurement=unit)
    await keep(past, kept)

    for start in ("06:00", "07:00"):
        assert (await summary_of(mcp, METER, **between(start, "10:00")))["change"] == change


async def test_a_meter_that_has_leapt_from_its_resets_may_do_so_again(past, mcp):
    rows, start = [], at("00:00") - 3 * DAY
    for day, used in enumerate([3, 2.5, 2, 2.2]):
        rows.append((start + day * DAY, 0))
        rows += [(start + day * DAY + 7 * HOUR + 60 * n, used + n / 1000) for n in range(101)]
    await past.write(METER, rows, **ENERGY)

    assert (await summary_of(mcp, METER, **WINDOW))["change"] == 2.3


@pytest.mark.parametrize(("back", "used"), [(5900, 201), (3, 1)])
@pytest.mark.parametrize("start", ["2026-01-01", "2026-01-25"])
async def test_a_sum_that_begins_again_after_a_long_absence_is_no_fall(
    past, mcp, back, used, start
):
    def rows(first, count):
        return [{"state": first + n, "sum": n} for n in range(1, count + 1)]

    earlier, away = rows(5700 - 30 * 24, 30 * 24), [None] * 15 * 24
    await past.hourly(METER, "2025-12-17T00:00", earlier + away + rows(back, 17 * 24), "kWh")
    await past.write(METER, [(at(NOW) - 1, back + 17 * 24)], **ENERGY)

    summary = await summary_of(mcp, METER, start_time=start, end_time="2026-02-01")
    trend = await mcp.history(METER, view="trend")

    before_it_left = 15 * 24 * (start == "2026-01-01")
    assert summary["change"] == before_it_left + used + 23
    assert summary["dashboard_change"] == before_it_left - 30 * 24 + 24
    assert trend["rows"][0][3:6] == ["steady", 24, 24]


@pytest.mark.parametrize(
    "readings", [(100, 120, 170, 110, 100.1, 102), (0, 20, 50, -60, -9.9, 1.9)]
)
async def test_a_total_that_really_falls_to_its_start_is_no_new_sum(past, mcp, readings):
    sums = (0, 20, 70, 10, 0.1, 2)
    rows = [{"state": reading, "sum": it} for reading, it in zip(readings, sums, strict=True)]
    await past.hourly(METER, "2026-01-05T00:00", rows, "kWh")

    summary = await summary_of(mcp, METER, start_time="2026-01-05", end_time="2026-01-06")

    assert (summary["change"], summary.get("dashboard_change")) == (2, None)
