"""get_history's memory with ten times the rows. The database takes 3 GB, and as much in TMPDIR."""

from collections.abc import Iterator
from pathlib import Path

from .support.busy_home import POWER, busy_home, count_states
from .support.measure import Result, duration, median_seconds
from .support.questions import find_spike, memory_growth


def run(folder: Path) -> Iterator[Result]:
    with busy_home(folder, scale=10) as home:
        yield from memory_growth(home, count_states(home))
        (seconds,) = median_seconds(5, lambda: find_spike(home, POWER))
        yield Result("A week at 10 Hz with statistics", duration(seconds))
