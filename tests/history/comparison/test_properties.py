"""Random pasts, compared by brute force."""

from datetime import datetime, time, timedelta
from random import Random
from statistics import median
from zoneinfo import ZoneInfo

import pytest

from ..oracle import STEP, Oracle, minutes
from ..past import DAY, HOUR, at, between, iso, notes_of
from ..test_properties import (
    ATTRIBUTES,
    CLOCK_CHANGES,
    KINDS,
    SEEDS,
    random_conditions,
    random_rows,
    random_threshold,
)

FIGURES = ("mean", "min", "max", "change", "seconds", "count", "longest_seconds")


def flat(summary, above=()):
    found = {}
    for key, value in summary.items():
        if isinstance(value, dict):
            found |= flat(value, (*above, key))
        elif key in FIGURES and value is not None:
            found[*above, key] = getattr(value, "expected", value)
    return found


def near(figures):
    return pytest.approx(figures, rel=2e-5, abs=2e-3)


async def random_home(past, random, first, last, gaps):
    pauses = (7, 30, 60, 200, 300)
    history = {
        key: random_rows(random, kind, first, last, gaps=gaps, pauses=pauses)
        for key, kind in KINDS.items()
    }
    for entity_id, rows in history.items():
        await past.write(entity_id, rows, **ATTRIBUTES[KINDS[entity_id]])
    return history


class Question:
    """Some hours of a day, with a random threshold and conditions."""

    def __init__(self, random, history, zone, day):
        self.entity_id = random.choice(list(KINDS))
        self.rows, kind = history[self.entity_id], KINDS[self.entity_id]
        self.zone, self.day = ZoneInfo(zone), datetime.fromisoformat(day)
        self.hours = random.choice([(0, 24), (0, random.randint(5, 22)), (6, 18)])
        self.arguments, beyond, self.counts = between(*self.window(0)), None, lambda _time: True
        if kind != "discrete" and random.random() < 0.5:
            bounds, beyond = random_threshold(random)
            self.arguments |= bounds
        if random.random() < 0.3:
            self.arguments["only_if"], self.counts = random_conditions(random, history)
        self.oracle = Oracle(kind, self.zone, beyond)

    def window(self, days_back):
        midnight = datetime.combine(self.day - timedelta(days=days_back), time(), self.zone)
        return [int((midnight + timedelta(hours=hour)).timestamp()) for hour in self.hours]

    def summary(self, days_back):
        return self.oracle.summary(minutes(self.rows, *self.window(days_back), self.counts))


def minus(one, other):
    keys = one.keys() & other.keys()
    if all(any(key[0] == "states" for key in side) for side in (one, other)):
        keys = one.keys() | other.keys()
    return {key: one.get(key, 0) - other.get(key, 0) for key in keys}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("zone", "day"), CLOCK_CHANGES)
async def test_an_earlier_day_agrees_with_the_oracle(past, mcp, zone, day, seed):
    random = Random(f"{zone} {day} {seed}")
    history = await random_home(past, random, int(at(day)) - 3 * DAY, at(day) + 4 * DAY, 0.02)
    differences = 0

    for _ in range(12):
        asked = datetime.fromisoformat(day) + timedelta(days=random.randrange(3))
        question = Question(random, history, zone, asked.isoformat())
        compare, back = random.choice([("previous", 1), ("2d", 2)])
        reply = await mcp.history(question.entity_id, **question.arguments, compare=compare)

        compared = reply["entities"][question.entity_id]["compared"]
        (start, end), (own_start, own_end) = question.window(back), question.window(0)
        own, earlier = question.summary(0), question.summary(back)
        assert (compared["start_time"], compared["end_time"]) == (iso(start), iso(end))
        if "mean_watts" in compared["summary"]:
            load = 1000 * HOUR * compared["summary"]["change"] / compared["only_if_seconds"]
            assert compared["summary"].pop("mean_watts") == pytest.approx(load, 1e-3)
            (compared["difference"] or {}).pop("mean_watts", None)
        assert compared["summary"] == earlier
        assert ("lengths differ" in notes_of(reply)) == (end - start != own_end - own_start)
        if "only_if" in question.arguments:
            held = sum(map(question.counts, range(start, end, STEP)))
            assert compared["only_if_seconds"] == STEP * held
        if "no difference is given" in notes_of(reply):
            assert compared["difference"] is None
            assert any(
                side["unavailable_seconds"] or "unavailable_since" in side
                for side in (own, earlier)
            )
        else:
            assert flat(compared["difference"] or {}) == near(minus(flat(own), flat(earlier)))
            differences += 1
    assert differences >= 4


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("zone", "day"), CLOCK_CHANGES[:2] + CLOCK_CHANGES[4:5])
async def test_typical_agrees_with_the_oracle(past, mcp, zone, day, seed):
    random = Random(f"{zone} {day} {seed}")
    history = await random_home(past, random, int(at(day)) - 10 * DAY, at(day) + 5 * DAY, 0)

    for _ in range(6):
        asked = datetime.fromisoformat(day) + timedelta(days=random.randint(1, 3))
        question = Question(random, history, zone, asked.isoformat())
        question.arguments.pop("only_if", None)
        question.counts = lambda _time: True
        reply = await mcp.history(question.entity_id, **question.arguments, compare="typical")

        backs = [back for back in range(1, 12) if (asked - timedelta(days=back)).weekday() < 5][:7]
        days = [flat(question.summary(back)) for back in backs]
        values = {key: [day.get(key, 0) for day in days] for key in set().union(*days)}
        usual = {key: median(values[key]) for key in values}
        compared = reply["entities"][question.entity_id]["compared"]
        assert compared["count"] == 7
        assert compared["start_time"] == iso(question.window(backs[-1])[0])
        assert flat(compared["summary"]) == near(usual)
        assert flat(compared["difference"]) == near(minus(flat(question.summary(0)), usual))
        for key, ends in flat(compared["usual_range"]).items():
            assert ends == near([min(values[key]), max(values[key])])
