"""Random pasts and random questions, against the brute-force oracle."""

from bisect import bisect_right
from itertools import pairwise
import os
from random import Random
from zoneinfo import ZoneInfo

import pytest

from custom_components.ha_claude_mcp.history.aggregate import bucketer
from custom_components.ha_claude_mcp.history.recorder import states, statistics
from custom_components.ha_claude_mcp.history.sources import only_if, recorded

from .oracle import GAPS, STEP, Oracle, buckets_of, counted_edges, minutes
from .past import CELSIUS, DAY, ENERGY, HOUR, at, between, details_of, iso, pages_of

# Set HISTORY_SEEDS for a longer search.
SEEDS = range(int(os.environ.get("HISTORY_SEEDS", "1")))
CLOCK_CHANGES = [
    ("America/New_York", "2025-11-02"),
    ("Europe/Berlin", "2025-03-30"),
    ("Australia/Lord_Howe", "2025-10-05"),
    ("Australia/Lord_Howe", "2025-04-06"),
    ("America/Santiago", "2025-09-07"),
    ("America/Havana", "2025-11-02"),
    ("Asia/Kolkata", "2025-06-01"),
    ("Asia/Kathmandu", "2024-12-31"),
]
PERIODS = ["auto", "total", "5minute", "hour", "day", "week", "month", "hour_of_day", "day_of_week"]
KINDS = {"sensor.level": "measurement", "sensor.meter": "meter", "sensor.mode": "discrete"}
ATTRIBUTES = {"measurement": CELSIUS, "meter": ENERGY, "discrete": {}}


def random_rows(random, kind, start, end, *, gaps=0.12, pauses=(1, 1, 2, 7, 30, 60, 200)):
    rows, reading = [], 100.0
    time = int(start)
    while time < end:
        if kind == "meter":
            factor = random.choices([1, 0, 0.3, 0.95], [30, 1, 1, 1])[0]
            value = reading = round(reading * factor + random.choice([0, 0.25, 1.5, 7]), 2)
        elif kind == "measurement":
            value = random.choice([random.randint(-3, 9), round(random.uniform(-20, 40), 2)])
        else:
            value = random.choice(["on", "off", "idle"])
        rows.append((time, random.choice(GAPS) if rows and random.random() < gaps else value))
        time += STEP * random.choice(pauses)
    return rows


def random_threshold(random):
    low, high = sorted(random.sample([-3, 0, 4, 9, 12.5, 110], 2))
    return random.choice(
        [
            ({"above": low}, lambda x: x > low),
            ({"below": high}, lambda x: x < high),
            ({"above": low, "below": high}, lambda x: low < x < high),
            ({"above": high, "below": low}, lambda x: x > high or x < low),
        ]
    )


def random_conditions(random, history):
    tests = {
        "sensor.mode=on": lambda state: state == "on",
        "sensor.mode!=idle": lambda state: state in ("on", "off"),
        "sensor.level>=4": lambda state: state not in GAPS and float(state) >= 4,
    }
    chosen = random.sample(list(tests), random.randint(1, 2))

    def holds(condition, time):
        rows = next(rows for key, rows in history.items() if condition.startswith(key))
        index = bisect_right(rows, time, key=lambda row: row[0])
        return index > 0 and tests[condition](str(rows[index - 1][1]))

    return chosen, lambda time: all(holds(condition, time) for condition in chosen)


def shrink_slices(random, monkeypatch):
    """Make slices and pages of buckets so small that their edges fall everywhere."""
    for module, name in (
        (states, "FIRST_SLICE_ROWS"),
        (states, "SLICE_ROWS"),
        (states, "UPDATE_SLICE_ROWS"),
        (statistics, "SLICE_ROWS"),
        (only_if, "_SLICE_ROWS"),
    ):
        monkeypatch.setattr(module, name, random.choice([7, 23, 40]))
    monkeypatch.setattr(bucketer, "MAX_CELLS", random.choice([220, 800]))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("zone", "day"), CLOCK_CHANGES)
async def test_summaries_and_buckets_agree_with_the_oracle(past, mcp, monkeypatch, zone, day, seed):
    random = Random(f"{zone} {day} {seed}")
    first, last = int(at(day)) - 2 * DAY, int(at(day)) + 2 * DAY
    history = {key: random_rows(random, kind, first, last) for key, kind in KINDS.items()}
    for entity_id, rows in history.items():
        await past.write(entity_id, rows, **ATTRIBUTES[KINDS[entity_id]])
    # The same readings as an attribute, which is read in another way.
    as_attribute = [(time, "on", {"level": value}) for time, value in history["sensor.level"]]
    await past.write("fan.level", as_attribute)

    for period in PERIODS * 3:
        shrink_slices(random, monkeypatch)
        entity_id = random.choice(list(KINDS))
        rows, kind = history[entity_id], KINDS[entity_id]
        edges = [first - HOUR, last + HOUR, *range(first, last, 12 * HOUR)]
        edges += [row[0] for row in random.sample(rows, 6)]
        edges += random.sample(range(first, last, STEP), 6)
        start, end = sorted(random.sample(sorted(set(edges)), 2))
        end = max(end, first + STEP)
        arguments, beyond, counts = between(start, end), None, lambda _time: True
        if kind != "discrete" and random.random() < 0.5:
            bounds, beyond = random_threshold(random)
            arguments |= bounds
        if random.random() < 0.4:
            arguments["only_if"], counts = random_conditions(random, history)
        window = minutes(rows, start, end, counts)
        if kind == "measurement" and random.random() < 0.4 and window[0].state not in GAPS:
            entity_id, arguments["attribute"] = "fan.level", "level"

        pages = await pages_of(mcp, entity_id, **arguments, period=period)
        entity, question = pages[0]["entities"][entity_id], (entity_id, period, arguments)
        oracle = Oracle(kind, ZoneInfo(zone), beyond)
        expected = oracle.summary(window)
        if kind == "meter" and "mean_watts" in entity["summary"]:
            hours = sum(minute.counts for minute in window) * STEP / HOUR
            expected["mean_watts"] = pytest.approx(entity["summary"]["change"] * 1000 / hours, 1e-3)
        if kind == "meter" and "only_if" not in arguments and expected["change"] is not None:
            edges = counted_edges(rows, start, end)
            expected |= {key: oracle.iso(time) for key, time in edges.items()}
        if "attribute" in arguments:
            # The fan itself is never unavailable.
            expected.pop("unavailable_since", None)
        assert entity["summary"] == expected, question
        assert entity.get("covered_from") == (iso(first) if start < first else None), question
        if "only_if" in arguments:
            assert pages[0]["only_if_seconds"] == STEP * sum(map(counts, range(start, end, STEP)))
        if period not in ("auto", "total"):
            assert buckets_of(pages, entity_id) == oracle.buckets(window, period), question


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("minimal", [True, False])
async def test_paging_gives_every_row_exactly_once(past, mcp, monkeypatch, minimal, seed):
    random = Random(seed)
    start, history = at("2025-05-01"), {}
    for entity_id, count in (("sensor.a", 900), ("sensor.b", 3), ("sensor.c", 450)):
        time, rows = start, []
        for index in range(count):
            rows.append((time, f"{index}{'好' * random.choice([0, 0, 0, 200])}"))
            # Rows may share a timestamp, or lie less than a microsecond apart.
            time += random.choice([0, 0, 3e-7, 1e-6, 2e-6, 0.5, 30])
        history[entity_id] = rows
        await past.write(entity_id, rows, note="x" * 40)
    shrink_slices(random, monkeypatch)

    pages = await pages_of(
        mcp, "sensor.*", **between(start, start + DAY), period="raw", minimal_response=minimal
    )
    assert len(pages) > 4
    for entity_id, rows in history.items():
        given = [(row["last_changed"], row["state"]) for row in details_of(pages, entity_id)]
        # A database may return the rows of one timestamp in any order.
        assert sorted(given) == sorted((iso(time), state) for time, state in rows)
        assert all(one[0] <= other[0] for one, other in pairwise(given))
        assert sum("summary" in page["entities"].get(entity_id, {}) for page in pages) == 1


@pytest.mark.parametrize("seed", SEEDS)
async def test_every_reply_fits_and_every_item_is_answered_once(past, mcp, seed):
    """The client checks the size of each reply."""
    random = Random(seed)
    start = at("2025-05-01")

    def awkward(length):
        return "".join(
            random.choices('\x01"\\好😀a', [random.choice([1, 50]), 1, 1, 1, 1, 1], k=length)
        )

    entity_ids = [f"climate.{'x' * (number % 2 * 200 + 1)}_{number}" for number in range(6)]
    for entity_id in entity_ids:
        rows = [
            (start + 900 * index, awkward(random.choice([3, 255])), {"hvac_action": awkward(255)})
            for index in range(random.choice([1, 30]))
        ]
        extras = {awkward(80): awkward(random.choice([5, 300])) for _ in range(5)}
        await past.write(
            entity_id, rows, friendly_name=awkward(400), unit_of_measurement=awkward(90), **extras
        )
    mistakes = [f"a{awkward(250)}a" for _ in range(10)]
    items = random.sample(entity_ids + mistakes, 16)
    conditions = [f"{entity_ids[0]}!={number}{'好' * 150}" for number in range(4)]

    for period in ("auto", "raw", "hour", "hour_of_day", "total"):
        arguments = between(start, start + DAY) | {"minimal_response": random.random() < 0.5}
        if random.random() < 0.6:
            arguments["only_if"] = conditions
        pages = await pages_of(mcp, items, **arguments, period=period)
        answered = [key for page in pages for key in page.get("problems", {})]
        for page in pages:
            answered += [key for key, entity in page["entities"].items() if "summary" in entity]
        assert sorted(answered) == sorted(items)
        if period.startswith("hour"):
            assert {len(details_of(pages, entity_id)) for entity_id in entity_ids} == {24}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", ["measurement", "meter"])
async def test_the_recorders_own_statistics_join_states_with_no_gap_or_double_count(
    past, mcp, monkeypatch, zone, kind, seed
):
    random = Random(f"{kind} {seed}")
    first = int(at("2025-05-01T20:00"))
    last = first + 7 * HOUR
    # Core's minima and maxima take in the value before a change on the edge of a period.
    rows = random_rows(random, kind, first - HOUR + STEP, last, gaps=0, pauses=(1, 1, 2, 3, 11))
    rows = [row for row in rows if row[0] % 300]
    await past.write("sensor.x", rows, **ATTRIBUTES[kind])
    await past.compile(first - HOUR, last)

    async def check(start, end, period, source, skipped=(), beyond=None, **bounds):
        pages = await pages_of(mcp, "sensor.x", **between(start, end), period=period, **bounds)
        entity, window = pages[0]["entities"]["sensor.x"], minutes(rows, start, end)
        oracle = Oracle(kind, ZoneInfo(zone), beyond)
        expected = oracle.summary(window)
        assert entity["source"] == source
        assert "no_data_seconds" not in entity["summary"]
        for key in expected.keys() - set(skipped):
            assert entity["summary"][key] == expected[key], (key, iso(start), iso(end))
        assert buckets_of(pages, "sensor.x") == oracle.buckets(window, period)
        return pages[0]

    monkeypatch.setattr(recorded, "MANY_ROWS", 1)
    for period in ("5minute", "hour", "day") * 2:
        shrink_slices(random, monkeypatch)
        start, end = first + STEP * random.randrange(90), last - STEP * random.randrange(90)
        # Statistics stand in only where the changes fill the first slice.
        changes = sum(start <= new[0] < end and new[1] != old[1] for old, new in pairwise(rows))
        monkeypatch.setattr(states, "FIRST_SLICE_ROWS", min(states.FIRST_SLICE_ROWS, changes))
        await check(start, end, period, "mixed")
        if kind == "measurement":
            await check(start, end, period, "mixed", beyond=lambda x: x > 30, above=30)

    monkeypatch.setattr(recorded, "MANY_ROWS", 100_000)
    await past.purge(first + 3 * HOUR + STEP * random.randrange(1, 40))
    by_the_hour = ["min_at", "max_at", "first"] if kind == "measurement" else []
    for period in ("hour", "day", "hour_of_day"):
        shrink_slices(random, monkeypatch)
        start = first + HOUR * random.randrange(3)
        await check(start, last - STEP * random.randrange(90), period, "mixed", by_the_hour)
        skipped = [*by_the_hour, "unavailable_seconds", *(["last"] if by_the_hour else [])]
        await check(start, first + 3 * HOUR, period, "statistics", skipped)
