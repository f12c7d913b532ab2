"""get_history against GET /api/history/period?minimal_response, in one process."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
import sqlite3

from ..harness.database import DATABASE_FILE
from ..harness.process import HomeAssistant
from .support.busy_home import BUSY, DAY, DOOR, END, POWER, START, busy_home, count_states
from .support.measure import PeakMemory, Result, duration, median_seconds, say
from .support.questions import ask, find_spike, memory_growth, rest_history

WEEK_REPEATS = 5
SMALL_REPEATS = 300


def run(folder: Path) -> Iterator[Result]:
    with busy_home(folder) as home:
        yield from memory_growth(home, count_states(home))

        say("One day of a door")
        ours, rest = median_seconds(
            SMALL_REPEATS,
            lambda: ask(home, DOOR, END - DAY),
            lambda: rest_history(home, DOOR, END - DAY),
        )
        yield Result(
            "One day of one door",
            f"{duration(ours)}; REST {duration(rest)}; {ours / rest:.2f} times REST",
            "at most twice REST",
            ours <= 2 * rest,
        )

        say("A week with statistics")
        memory = PeakMemory(home.process.pid)
        ours, rest = median_seconds(
            WEEK_REPEATS, lambda: find_spike(home, POWER), lambda: rest_history(home, POWER, START)
        )
        yield Result(
            "A week at 1 Hz with statistics, and the second of its spike",
            f"{duration(ours)}; REST {duration(rest)}; {rest / ours:.0f} times faster",
            "at least 50 times faster",
            rest >= 50 * ours,
        )
        yield Result("Growth of peak memory with REST", f"{memory.growth_megabytes:.0f} MB")

        say("A week without statistics")
        ours, rest, bare = median_seconds(
            WEEK_REPEATS,
            lambda: find_spike(home, BUSY),
            lambda: rest_history(home, BUSY, START),
            lambda: _bare_read(home, BUSY),
        )
        yield Result(
            "A week at 1 Hz without statistics",
            f"{duration(ours)}; REST {duration(rest)}; {ours / rest:.2f} times REST",
            "at most half of REST",
            ours <= rest / 2,
        )
        yield Result(
            "The same rows read by `sqlite3` alone",
            f"{duration(bare)}; get_history takes {ours / bare:.1f} times that",
        )


def _bare_read(home: HomeAssistant, entity_id: str) -> None:
    with closing(sqlite3.connect(home.folder / DATABASE_FILE)) as connection:
        connection.execute(
            "SELECT state, last_updated_ts FROM states WHERE metadata_id ="
            " (SELECT metadata_id FROM states_meta WHERE entity_id = ?)"
            " AND last_updated_ts >= ? AND last_updated_ts < ? ORDER BY last_updated_ts",
            (entity_id, START, END),
        ).fetchall()
