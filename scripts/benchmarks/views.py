"""The views of a whole house of 2,000 entities, against core's own APIs in the same process."""

from collections.abc import Iterator
from pathlib import Path

from ..harness.client import Json
from ..harness.process import HomeAssistant
from .support.measure import PeakMemory, Result, duration, median_seconds, memory_result, say
from .support.questions import iso
from .support.wide_home import DAY, END, LOCK, wide_home

REPEATS = 5


def run(folder: Path) -> Iterator[Result]:
    for scale in (1, 10):
        with wide_home(folder / f"x{scale}", scale) as home:
            yield from _measure(home, "" if scale == 1 else f", {scale} times the changes")


def _measure(home: HomeAssistant, size: str) -> Iterator[Result]:
    say(f"A day of the whole house{size}")
    # First, because memory that the logbook has freed would hide growth.
    memory = PeakMemory(home.process.pid)
    reply = _timeline(home)
    growth = memory.growth_megabytes
    yield memory_result(f"Growth of peak memory, a day's timeline{size}", growth)
    ours, logbook = median_seconds(REPEATS, lambda: _timeline(home), lambda: _logbook(home))
    yield Result(
        f"A day's timeline{size}",
        f"{duration(ours)}; logbook {duration(logbook)}; {ours / logbook:.2f} times the logbook",
        "no slower than the logbook",
        ours <= logbook,
    )
    pages = "more than one page" if "next_cursor" in reply else "one page"
    yield Result(f"Its rows{size}", f"{reply['count']:,}, in {pages}")
    for view in ("timeline", "episodes"):
        yield night_result(home, view, size)


def ask_house(home: HomeAssistant, view: str, days: int = 1, **arguments: str) -> Json:
    """Ask about the last days of the whole house."""
    window = {"start_time": iso(END - days * DAY), "end_time": iso(END)}
    reply = home.api.call_tool("get_history", entity_id="*", view=view, **window, **arguments)
    if not reply["success"]:
        raise RuntimeError(reply)
    return reply


def night_result(home: HomeAssistant, view: str, size: str) -> Result:
    """Time a view of a day with `between`, against the same without."""
    night, whole = median_seconds(
        REPEATS, lambda: ask_house(home, view, between="23:00-06:00"), lambda: ask_house(home, view)
    )
    return Result(
        f"{view} with between{size}",
        f"{duration(night)}; without {duration(whole)}; {night / whole:.2f} times",
        "at most 2 times",
        night <= 2 * whole,
    )


def _timeline(home: HomeAssistant) -> Json:
    """Ask about the day, and insist that the lock's row is there if the answer is one page."""
    reply = ask_house(home, "timeline")
    if not reply["rows"]:
        raise RuntimeError(reply)
    has_unlocking = any(row[1] == LOCK and row[3] == "unlocked" for row in reply["rows"])
    if not has_unlocking and "next_cursor" not in reply:
        raise RuntimeError(f"The unlocking was missed: {reply}")
    return reply


def _logbook(home: HomeAssistant) -> None:
    """Fetch the day. Parsing it would count against the logbook, so that is left out."""
    reply = home.api.request(f"/api/logbook/{iso(END - DAY)}?end_time={iso(END)}")
    if not reply.ok or LOCK.encode() not in reply.body:
        raise RuntimeError(reply.body[:500])
