"""What is unusual in a day of 2,000 entities, against REST's read of that one day."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
import sqlite3
import time

from ..harness.client import Json
from ..harness.database import DATABASE_FILE
from ..harness.process import HomeAssistant
from .support.measure import PeakMemory, Result, duration, median_seconds, memory_result, say
from .support.questions import iso
from .support.wide_home import DAY, END, FAULTY, Depth, entities, wide_home
from .views import ask_house, night_result

MONTH_DAYS = 28
REPEATS = {1: 5, 10: 1}
# Core refuses a request line of more than 24 kB, which holds about 700 ids.
IDS_PER_REQUEST = 500


def depth(scale: int) -> Depth:
    """The recorder's default ten days of states, and four weeks of statistics before the day."""
    return Depth(days_of_states=10, days_of_statistics=29, readings=scale)


def run(folder: Path) -> Iterator[Result]:
    for scale, repeats in REPEATS.items():
        with wide_home(folder / f"x{scale}", scale, depth(scale)) as home:
            yield from _measure(home, repeats)


def _measure(home: HomeAssistant, repeats: int) -> Iterator[Result]:
    with closing(sqlite3.connect(home.folder / DATABASE_FILE)) as database:
        (states,) = database.execute("SELECT max(state_id) FROM states").fetchone()
    size = f"{states:,} states"
    say(f"A day of the whole house, {size}")
    # First, because memory that REST has freed would hide growth.
    memory = PeakMemory(home.process.pid)
    reply = _unusual(home)
    growth = memory.growth_megabytes
    yield memory_result(f"Growth of peak memory, {size}", growth)
    ours, rest = median_seconds(repeats, lambda: _unusual(home), lambda: _rest(home))
    yield Result(
        f"What is unusual in a day, {size}",
        f"{duration(ours)}; REST {duration(rest)}; {ours / rest:.2f} of REST",
        "faster than REST; the aim is 0.2",
        ours < rest,
    )
    yield Result(f"Its findings, {size}", f"{reply['count']:,}")
    yield night_result(home, "unusual", f", {size}")
    memory, began = PeakMemory(home.process.pid), time.perf_counter()
    reply = _unusual(home, MONTH_DAYS)
    seconds = time.perf_counter() - began
    yield memory_result(f"Growth of peak memory for a month, {size}", memory.growth_megabytes)
    is_cut = any("high and low are judged only" in note for note in reply["notes"])
    yield Result(f"{MONTH_DAYS} days, {size}", duration(seconds) + ", not all judged" * is_cut)


def _unusual(home: HomeAssistant, days: int = 1) -> Json:
    """Ask about the last days, and insist that the one planted fault is on the first page."""
    reply = ask_house(home, "unusual", days)
    if not any(row[0] == FAULTY for row in reply["rows"]):
        raise RuntimeError(f"{FAULTY} was missed: {reply}")
    return reply


def _rest(home: HomeAssistant) -> None:
    """Fetch the day in REST's fastest form. Parsing would count against it, so that is left out."""
    ids = [entity.id for entity in entities()]
    for first in range(0, len(ids), IDS_PER_REQUEST):
        some = ids[first : first + IDS_PER_REQUEST]
        reply = home.api.request(
            f"/api/history/period/{iso(END - DAY)}?end_time={iso(END)}"
            f"&minimal_response&no_attributes&filter_entity_id={','.join(some)}"
        )
        if not reply.ok or some[-1].encode() not in reply.body:
            raise RuntimeError(reply.body[:500])
