"""How many planted steps and drifts `view=trend` finds, what it invents, and how forecasts hold.

A change is asked about a week after it began, or else on the first day on which it is six standard
errors for someone who is told its day, its shape, the season and the true noise.
Seeds 1 to 120 are for tuning (`TREND_SEEDS=1-12`); figures are reported on seeds from 3,001 up.
"""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
import os
from pathlib import Path
from statistics import median
import time
from typing import Any, NamedTuple

from ..harness.process import HomeAssistant
from ..harness.simulated.years.changes import Planted, draw
from ..harness.simulated.years.home import SENSORS, Home, Sensor
from ..harness.simulated.years.server import Recorded, serving
from .support.measure import Result, say
from .support.year_home import midnight, trend_pages

REPORTED_SEEDS = "3001-3090"
LEAST_FOUND, MOST_FALSE = 0.9, 0.05
LEAST_HELD = 0.8
CHANGING = ("step", "rising", "falling")
# The days from today's midnight to a window's start and to its end.
WINDOWS = {
    "today": (0, 1),
    "a week, on its third day": (-2, 5),
    "a month, on its second day": (-1, 29),
    "a month, halfway": (-15, 15),
    "a year, after four weeks": (-28, 337),
}


class Case(NamedTuple):
    """A sensor, what was planted in it, and what it will truly have used in each window."""

    home: Home
    sensor: Sensor
    planted: Planted | None
    outcomes: dict[str, float]


def run(folder: Path) -> Iterator[Result]:
    chosen = os.environ.get("TREND_SEEDS", REPORTED_SEEDS)
    first, _, last = chosen.partition("-")
    say(f"Generating the homes of seeds {chosen}")
    today, cases = midnight(), {}
    homes = (Home(seed, today) for seed in range(int(first), int(last or first) + 1))
    sensors = (item for home in homes for item in _sensors(home, today, cases))
    with serving(folder, sensors) as server:
        say("Asking for trends")
        rows = {
            row["entity_id"]: row
            for seed in {case.home.seed for case in cases.values()}
            for page in trend_pages(server, entity_id=f"sensor.h{seed}_*")
            for row in page
        }
        results = [(case, rows[key]) for key, case in cases.items()]
        yield from _changes(results, chosen)
        yield from _false_alarms(results)
        say("Asking for forecasts")
        yield from _forecasts(server, today, cases)


def _sensors(home: Home, today: datetime, cases: dict[str, Case]) -> Iterator[Recorded]:
    """Yield each sensor as it is, and with a step and a drift. Their truth goes into `cases`."""
    now, edges = time.time(), {name: _edges(today, name) for name in WINDOWS}
    for sensor in SENSORS:
        for copy in ("plain", "step", "drift"):
            planted = None if copy == "plain" else draw(home, sensor, is_step=copy == "step")
            if copy != "plain" and not planted:
                continue
            daily, is_forecast = home.daily(sensor, copy), sensor.is_meter and not planted
            end = max(end for _, end in edges.values()).timestamp() if is_forecast else now
            hours = home.hourly(sensor, planted.applied(daily) if planted else daily, end)
            spans = {name: [int(it.timestamp()) for it in both] for name, both in edges.items()}
            outcomes = {
                name: sum(hours[hour] for hour in range(*span, 3600))
                for name, span in spans.items()
                if is_forecast
            }
            entity_id = f"sensor.h{home.seed}_{sensor.name}_{copy}"
            cases[entity_id] = Case(home, sensor, planted, outcomes)
            yield Recorded(entity_id, sensor.attributes, home.recorded(sensor, hours, now))


def _edges(today: datetime, window: str) -> list[datetime]:
    return [today + timedelta(days) for days in WINDOWS[window]]


def _share(flags: list[bool]) -> str:
    return f"{sum(flags)} of {len(flags)}, {sum(flags) / max(1, len(flags)):.1%}"


def _changes(results: list[tuple[Case, dict[str, Any]]], seeds: str) -> Iterator[Result]:
    for kind in ("Steps", "Drifts"):
        found, dated, days = [], [], []
        for (_, _, planted, _), row in results:
            if not planted or planted.is_step != (kind == "Steps"):
                continue
            moved = row["shape"] in CHANGING and (row["per_day"] or row["now"] - row["before"])
            found.append(moved * planted.size > 0)
            days.append(planted.days_ago)
            if found[-1]:
                ago = (midnight() - datetime.fromisoformat(row["since"])) / timedelta(1)
                dated.append(abs(round(ago) - planted.days_ago) <= 7)
        target = f"at least {LEAST_FOUND:.0%}"
        is_met = sum(found) >= LEAST_FOUND * len(found)
        yield Result(f"{kind} found, seeds {seeds}", _share(found), target, is_met)
        yield Result(f"{kind} asked about after", f"{median(days):.0f} days (median)")
        yield Result(f"{kind} found whose `since` is right to a week", _share(dated))


def _false_alarms(results: list[tuple[Case, dict[str, Any]]]) -> Iterator[Result]:
    steady, unclear, yearly, warned = [], [], [], []
    for (home, sensor, planted, _), row in results:
        is_changing = row["shape"] in CHANGING
        if planted:
            continue
        if not sensor.has_season:
            steady.append(is_changing)
            unclear.append(row["shape"] == "unclear")
        elif home.past_days > 365:
            yearly.append(is_changing)
        elif is_changing:
            warned.append(bool(row.get("may_be_season")))
    for work, flags in (("Steady", steady), ("With a year of their season, seasonal", yearly)):
        is_met = sum(flags) < MOST_FALSE * len(flags)
        yield Result(f"{work} sensors called changing", _share(flags), "under 5%", is_met)
    yield Result("Steady sensors called unclear", _share(unclear))
    yield Result("With under a year, seasons called changing that say so", _share(warned))


def _forecasts(server: HomeAssistant, today: datetime, cases: dict[str, Case]) -> Iterator[Result]:
    by_home = defaultdict(list)
    for key, case in cases.items():
        if case.outcomes:
            by_home[case.home.seed].append(key)
    for window in WINDOWS:
        start, end = (edge.isoformat() for edge in _edges(today, window))
        held, errors, asked = [], [], sum(map(len, by_home.values()))
        for ids in by_home.values():
            reply = server.api.call_tool(
                "get_history",
                entity_id=",".join(ids),
                start_time=start,
                end_time=end,
                period="total",
            )
            for key, entity in reply["entities"].items():
                if found := entity["summary"].get("projected"):
                    outcome, (low, high) = cases[key].outcomes[window], found["change_range"]
                    # Replies keep four digits.
                    held.append(low * 0.999 <= outcome <= high * 1.001)
                    errors.append(abs(found["change"] - outcome) / (outcome or 1))
        yield Result(
            f"Forecasts for {window} whose range held",
            f"{_share(held)}; median error {median(errors):.1%}; {asked - len(held)} declined",
            f"at least {LEAST_HELD:.0%}",
            sum(held) >= LEAST_HELD * len(held),
        )
