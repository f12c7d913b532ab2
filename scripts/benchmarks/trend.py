"""Trends of 200 sensors over 14 months, against core's own daily statistics for them."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
import time

from ..harness.process import HomeAssistant
from .support.measure import PeakMemory, Result, duration, median_seconds, memory_result
from .support.questions import iso
from .support.year_home import DAYS, SIZE, trend_pages, year_home

REPEATS = 3


def run(folder: Path) -> Iterator[Result]:
    with year_home(folder, 1) as home:
        # First, because memory that core's read has freed would hide growth.
        memory = PeakMemory(home.process.pid)
        ids = _trends(home)
        yield memory_result("Growth of peak memory, all pages", memory.growth_megabytes)
        ours, nights, core = median_seconds(
            REPEATS,
            partial(_trends, home),
            partial(_trends, home, between="22:30-05:00"),
            partial(_daily_statistics, home, ids),
        )
    yield Result(
        f"Trends of {SIZE} sensors, all pages",
        f"{duration(ours)}; core {duration(core)}; {ours / core:.2f} times as long",
        "at most 1.5 times as long",
        ours <= 1.5 * core,
    )
    yield Result(
        "The same with `between`",
        f"{duration(nights)}; {nights / ours:.2f} times as long as without",
        "at most twice as long",
        nights <= 2 * ours,
    )


def _trends(home: HomeAssistant, **arguments: str) -> list[str]:
    """Insist on a row for each sensor, from nearly all its days."""
    rows = [row for page in trend_pages(home, entity_id="sensor.h*", **arguments) for row in page]
    ids = [row["entity_id"] for row in rows if row["days"] > 0.9 * DAYS]
    # The sun gives nothing at night, and a pattern leaves out what is always zero.
    if len(set(ids)) < (0.9 if arguments else 1) * SIZE:
        raise RuntimeError(f"{len(ids)} of {len(rows)} rows are whole")
    return ids


def _daily_statistics(home: HomeAssistant, ids: list[str]) -> None:
    """Ask for no more than a trend needs."""
    found = home.api.ws(
        "recorder/statistics_during_period",
        start_time=iso(time.time() - DAYS * 86400),
        statistic_ids=ids,
        period="day",
        types=["change", "mean"],
    )
    if len(found) != SIZE:
        raise RuntimeError(f"Statistics of {len(found)} sensors")
