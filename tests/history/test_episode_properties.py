"""Episodes and merged counts of random pasts, against the brute-force oracle."""

from random import Random
from zoneinfo import ZoneInfo

import pytest

from custom_components.ha_claude_mcp.history.aggregate import bucketer
from custom_components.ha_claude_mcp.history.sources import recorded
from custom_components.ha_claude_mcp.history.views import runner

from .oracle import STEP, MergingOracle, buckets_of, close, episodes_of, minutes
from .past import DAY, HOUR, POWER, at, between, iso, pages_of
from .test_episodes import rows_of
from .test_properties import SEEDS, random_conditions, random_rows, random_threshold, shrink_slices

KINDS = {"sensor.level": "measurement", "sensor.mode": "discrete"}
PAUSES = (1, 1, 2, 3, 7, 30)


async def random_past(past, random):
    """Record a day with drop-outs and one outage, and return its rows and the outage."""
    first = int(at("2025-05-01"))
    stop = first + STEP * random.randrange(300, 900)
    restart, history = stop + HOUR, {}
    await past.restart(stop, restart)
    for entity_id, kind in KINDS.items():
        rows = random_rows(random, kind, first, stop, pauses=PAUSES)
        later = random_rows(random, kind, restart, first + DAY, pauses=PAUSES)
        attributes = POWER if kind == "measurement" else {}
        await past.write(entity_id, rows, **attributes)
        await past.load(entity_id, *later[0], **attributes)
        await past.write(entity_id, later[1:], **attributes)
        history[entity_id] = rows + later
    return history, (stop, restart)


def random_question(random, history, outage):
    """Return an entity, its minutes, the arguments, and the rule among them."""
    entity_id = random.choice(list(KINDS))
    first = history[entity_id][0][0]
    start = first + STEP * random.randrange(-60, 280)
    end = first + DAY - STEP * random.randrange(400)
    arguments, counts = between(start, end), lambda _time: True
    if random.random() < 0.3:
        arguments["only_if"], holds = random_conditions(random, history)
        counts = lambda time: holds(time) and not outage[0] <= time < outage[1]  # noqa: E731
    rule = {
        "merge_gap_seconds": random.choice([0, 60, 150, 600, 2 * HOUR]),
        "min_seconds": random.choice([0, 61, 180, 1200]),
    }
    window = minutes(history[entity_id], start, end, counts, [outage])
    return entity_id, window, arguments | rule, rule


@pytest.mark.parametrize("seed", SEEDS)
async def test_episodes_agree_with_the_oracle(past, mcp, monkeypatch, seed):
    random = Random(f"episodes {seed}")
    history, outage = await random_past(past, random)
    monkeypatch.setattr(runner, "MOST_ROWS", 25)
    compared = 0

    for _ in range(30):
        shrink_slices(random, monkeypatch)
        entity_id, window, arguments, rule = random_question(random, history, outage)
        if entity_id == "sensor.mode":
            states = random.sample(["on", "off", "idle"], random.randint(1, 2))
            arguments["state"], is_in = ",".join(states), states.__contains__
        else:
            bounds, beyond = random_threshold(random)
            arguments |= bounds
            is_in = lambda state, beyond=beyond: beyond(float(state))  # noqa: E731
        expected = episodes_of(window, is_in, **rule)[::-1]

        pages = await pages_of(mcp, entity_id, view="episodes", **arguments)

        rows = [row for page in pages for row in rows_of(page)]
        assert [(row["start"], row["end"], row["seconds"]) for row in rows] == [
            (iso(episode.start), iso(episode.end), episode.seconds) for episode in expected
        ], arguments
        assert {page["count"] for page in pages} == {len(expected)}
        compared += len(rows)
        for row, episode in zip(rows, expected, strict=True) if "state" not in arguments else ():
            values = [float(minute.state) for minute in episode.inside]
            watts = sum(float(minute.state) for minute in episode.minutes)
            assert (row["first"], row["last"]) == (values[0], values[-1])
            assert row["energy_kwh"] == close(watts / 60_000)
            peaks = {"above": max(values), "below": min(values)}
            assert row["peak"] in [peaks[bound] for bound in bounds]
    assert compared > 100


@pytest.mark.parametrize("seed", SEEDS)
async def test_merged_counts_agree_with_the_oracle(past, mcp, monkeypatch, zone, seed):
    random = Random(f"counts {seed}")
    history, outage = await random_past(past, random)

    for period in ("5minute", "hour", "day", "hour_of_day") * 5:
        shrink_slices(random, monkeypatch)
        monkeypatch.setattr(bucketer, "MAX_CELLS", 60)
        entity_id, window, arguments, rule = random_question(random, history, outage)
        if not any(rule.values()):
            arguments["min_seconds"] = rule["min_seconds"] = 120
        bounds, beyond = random_threshold(random) if entity_id == "sensor.level" else ({}, None)
        oracle = MergingOracle(KINDS[entity_id], ZoneInfo(zone), beyond, window, rule)

        pages = await pages_of(mcp, entity_id, period=period, **arguments, **bounds)

        key = "threshold" if beyond else "states"
        summary = pages[0]["entities"][entity_id]["summary"]
        assert summary[key] == oracle.summary(window)[key], arguments
        assert buckets_of(pages, entity_id) == oracle.buckets(window, period), (period, arguments)


async def test_five_minute_statistics_change_no_episode(past, mcp, monkeypatch):
    random, first = Random("statistics"), int(at("2025-05-01T20:00"))
    rows = random_rows(random, "measurement", first, first + 4 * HOUR, gaps=0, pauses=(1, 2, 3))
    await past.write("sensor.level", [row for row in rows if row[0] % 300], **POWER)
    await past.compile(first, first + 4 * HOUR)
    question = between(first + HOUR, first + 4 * HOUR) | {"above": 20, "merge_gap_seconds": 1200}
    from_states = await mcp.history("sensor.level", view="episodes", **question)

    monkeypatch.setattr(recorded, "MANY_ROWS", 1)
    shrink_slices(random, monkeypatch)

    assert from_states["rows"]
    assert await mcp.history("sensor.level", view="episodes", **question) == from_states
