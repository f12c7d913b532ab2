"""Random rankings against the brute-force oracle, over statistics that core compiled."""

from random import Random
from zoneinfo import ZoneInfo

import pytest

from custom_components.ha_claude_mcp.history.rank import ranker, screen as screen_module
from custom_components.ha_claude_mcp.history.reader import HistoryReader
from custom_components.ha_claude_mcp.history.recorder import screening

from ..oracle import GAPS, STEP, Oracle, minutes
from ..past import CELSIUS, ENERGY, HOUR, NOW, POWER, at, between
from ..test_properties import SEEDS

pytestmark = pytest.mark.freeze_time(NOW)

# The attributes, and what takes a number in the ranking's unit to the sensor's own.
UNITS = {
    "power": [(POWER, lambda x: x), (POWER | {"unit_of_measurement": "kW"}, lambda x: x / 1000)],
    "heat": [
        (CELSIUS, lambda x: x),
        (CELSIUS | {"unit_of_measurement": "°F"}, lambda x: x * 1.8 + 32),
    ],
    "meter": [(ENERGY, lambda x: x), (ENERGY | {"unit_of_measurement": "Wh"}, lambda x: x * 1000)],
}
KEYS = {"power": ["mean", "max", "energy_kwh"], "heat": ["mean", "min", "max"], "meter": ["change"]}


def random_rows(random, group, start, end):
    level, reading, rows = random.uniform(-10, 60), 100.0, []
    gaps = random.choice([0, 0, 0.2])
    for time in range(start, end, STEP):
        if rows and random.random() > 0.15:
            continue
        value = level + random.choices([random.uniform(-2, 2), 70, -70], [90, 1, 1])[0]
        if group == "meter":
            factor = random.choices([1, 0, 0.97], [90, 1, 1])[0]
            value = reading = reading * factor + abs(value) / 10
        rows.append((time, "unavailable" if rows and random.random() < gaps else round(value, 2)))
    return rows


def expected_figure(rows, group, key, start, end, counts):
    window = minutes(rows, start, end, counts)
    values = [float(minute.state) for minute in window if minute.is_valid]
    if not values:
        return None
    if key == "energy_kwh":
        return sum(values) * STEP / HOUR / 1000
    figure = Oracle("meter" if group == "meter" else "measurement", ZoneInfo("UTC")).cells(window)
    return getattr(figure[key], "expected", figure[key])


@pytest.fixture
def reads(monkeypatch):
    """The ids that are read in full."""
    ids, read = set(), HistoryReader.read
    monkeypatch.setattr(
        HistoryReader, "read", lambda self, item: ids.add(item.id) or read(self, item)
    )
    return ids


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("group", list(UNITS))
async def test_rankings_agree_with_the_oracle(past, mcp, monkeypatch, reads, group, seed):
    random, first, last = Random(f"{group} {seed}"), int(at("00:00")), int(at("09:40"))
    history = {f"sensor.s{n}": random_rows(random, group, first, last) for n in range(8)}
    for number, (entity_id, rows) in enumerate(history.items()):
        attributes, own = UNITS[group][number % 3 == 2]
        written = [(t, value if value in GAPS else round(own(value), 6)) for t, value in rows]
        await past.write(entity_id, written, **attributes)
    await past.compile(first, "09:00")
    bounds, screen = [], ranker.screen

    def keep_bounds(*arguments, **options):
        found = list(screen(*arguments, **options))
        bounds.extend((target.id, unit.symbol, limits) for target, unit, limits in found)
        return found

    monkeypatch.setattr(ranker, "screen", keep_bounds)
    monkeypatch.setattr(screen_module, "screen", keep_bounds)
    monkeypatch.setattr(screen_module, "_NARROWED_AT_ONCE", 3)
    unread = 0
    for _ in range(20):
        monkeypatch.setattr(screening, "MOST_EDGE_ROWS", random.choice([8, 30, 20_000]))
        start = first + random.choice([HOUR, 2 * HOUR, STEP * random.randrange(200)])
        end = last - random.choice([0, 40 * STEP, STEP * random.randrange(200)])
        key, sign, limit = random.choice(KEYS[group]), random.choice([1, -1]), random.randint(1, 3)
        hours, counted = random.choice([({}, (0, 24)), ({}, (0, 24)), ({"between": "4-6"}, (4, 6))])
        counts = range(first + counted[0] * HOUR, first + counted[1] * HOUR).__contains__
        figures = {
            e: expected_figure(rows, group, key, start, end, counts) for e, rows in history.items()
        }
        order = sorted(figures, key=lambda e: sign * figures[e])[:limit]
        reads.clear()
        bounds.clear()

        sort = key if sign == 1 else f"-{key}"
        reply = await mcp.history(
            "sensor.*", sort=sort, limit=limit, **between(start, end), **hours
        )

        found = {e: item["sort_value"] for e, item in reply["entities"].items()}
        assert list(found) == order, (sort, start, end)
        assert found == {e: pytest.approx(figures[e], rel=1e-4, abs=1e-4) for e in order}
        assert reply["ranking"]["count"] == len(history)
        for entity_id, unit, (low, high) in bounds:
            attributes, own = UNITS[group][1]
            is_other = unit == attributes["unit_of_measurement"]
            assert low <= (own if is_other else float)(figures[entity_id]) <= high
        unread += len(history) - len(reads)
    assert unread > 10


async def test_statistics_that_contradict_the_states_are_not_trusted(past, mcp):
    for name, state, claimed in (("a", 1, 90), ("b", 2, 0.5), ("c", 50, 0.2)):
        await past.write(f"sensor.{name}", [("00:00", state)], **POWER)
        hours = [dict.fromkeys(("mean", "min", "max"), claimed)] * 9
        await past.hourly(f"sensor.{name}", "00:00", hours, "W", "power")

    reply = await mcp.history("sensor.*", sort="-max", limit=1, **between("02:00", "08:00"))

    assert list(reply["entities"]) == ["sensor.c"]


async def test_an_outage_that_statistics_fill_in_cannot_hide_the_winner(past, mcp):
    await past.write("sensor.steady", [("00:00", 60), ("06:00", 61)], **POWER)
    await past.write("sensor.best", [("00:00", 90), ("02:50", 0), ("06:00", 90)], **POWER)
    await past.restart("03:00", "06:00")
    await past.compile("00:00", "08:00")

    reply = await mcp.history("sensor.*", sort="-mean", limit=1, **between("01:00", "08:00"))

    assert list(reply["entities"]) == ["sensor.best"]


async def test_a_ranking_that_cannot_end_in_time_is_refused_after_its_first_few(
    past, mcp, monkeypatch, reads, freezer
):
    for number in range(240):
        past.hass.states.async_set(f"switch.s{number}", "on", timestamp=at("08:00"))
    await past.settle()
    read = HistoryReader.read

    def slowly(self, item):
        # At this pace, all would take a minute.
        freezer.tick(0.25 / 15)
        return read(self, item)

    monkeypatch.setattr(HistoryReader, "read", slowly)

    reply = await mcp.history("switch.*", sort="-difference", compare="typical", limit=3)

    assert "no time" in reply["error"]
    assert len(reads) == 30
