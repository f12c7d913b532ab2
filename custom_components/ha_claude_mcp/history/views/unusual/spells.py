"""The stretches in which an entity kept one value, seen through restarts and drop-outs."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from ....home.conditions import GAP_STATES
from ...recorder.recent import Change
from .subjects import DAY, Subject, Survey

PAST_DAYS = 28
# Most suspects are cleared by their last few changes.
MOST_ROWS = 10_000
_ROW_LIMITS = (40, 400, MOST_ROWS)


@dataclass(slots=True)
class Spell:
    """A stretch with one value."""

    state: str
    start: float
    # The change into it was seen as it happened.
    was_seen: bool
    end: float = 0
    # Without the time in which the entity, or Home Assistant, was away.
    seconds: float = 0
    # From its last report to the next row.
    unreported: float = 0


def spells_of(
    survey: Survey, changes: Iterable[Change], same_as: Callable[[str], object] = str
) -> list[Spell]:
    """Join changes into spells, up to the window's end. States that map to the same are one."""
    spells: list[Spell] = []
    current: Spell | None = None
    key: object = None
    began = reported = 0.0
    running = survey.running_seconds
    for time, state, last_reported in (*changes, (survey.window.end, None, None)):
        if current:
            current.end = time
            current.seconds += running(began, time)
            if state and state not in GAP_STATES and same_as(state) != key:
                current.unreported = running(reported, time)
        if not state or state in GAP_STATES:
            current = None
            continue
        if not spells or same_as(state) != key:
            was_seen = current is not None and running(time - 600, time) > 599
            spells.append(Spell(state, time, was_seen))
            key = same_as(state)
        current, began, reported = spells[-1], time, last_reported or time
    return spells


def ever_more_spells(
    survey: Survey, subject: Subject, same_as: Callable[[str], object] = str
) -> Iterator[tuple[list[Spell], bool]]:
    """Yield an entity's latest spells, reaching further back each time, and whether that is all."""
    window = survey.window
    for most in _ROW_LIMITS:
        rows = survey.recent.changes(
            subject.id, window.start - PAST_DAYS * DAY, window.end, most=most
        )
        is_last = len(rows) < most or most == _ROW_LIMITS[-1]
        yield spells_of(survey, rows, same_as), is_last
        if is_last:
            return
