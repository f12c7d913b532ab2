"""Summaries of 150 entities with no statistics, against REST for the same entities and day."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ..harness.process import HomeAssistant
from .support.measure import PeakMemory, Result, duration, median_seconds, memory_result, say
from .support.pages import SELECTOR, all_pages, rest_day
from .support.plain_home import START, PlainHome
from .support.questions import ask_for_chart

REPEATS = 15


def run(folder: Path) -> Iterator[Result]:
    for scale in (1, 10):
        plan = PlainHome(scale=scale)
        with plan.running(folder / f"x{scale}") as home:
            yield from _measure(home, plan.entity_ids, scale)


def _measure(home: HomeAssistant, entity_ids: list[str], scale: int) -> Iterator[Result]:
    size = "" if scale == 1 else f", {scale} times the rows"
    say(f"A day of {len(entity_ids)} entities{size}")
    ask = partial(all_pages, home, entity_ids, START)
    # First, because memory that REST has freed would hide growth.
    memory = PeakMemory(home.process.pid)
    ask_for_chart(home, SELECTOR, START)
    ask()
    growth = memory.growth_megabytes
    yield memory_result(f"Growth of peak memory, a chart and all pages{size}", growth)
    periods = ("total", "auto")
    *times, rest = median_seconds(
        REPEATS if scale == 1 else 3,
        *(partial(ask, period=period) for period in periods),
        partial(rest_day, home, entity_ids, START),
    )
    for period, ours in zip(periods, times, strict=True):
        yield Result(
            f"All pages, `period={period}`{size}",
            f"{duration(ours)}; REST {duration(rest)}; {rest / ours:.2f} times as fast",
            "at least 1.5 times as fast as REST; aim: 3",
            rest >= 1.5 * ours,
        )
