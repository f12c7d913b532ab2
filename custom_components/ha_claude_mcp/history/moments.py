"""Reads the occurrences of an entity whose state is the time of its latest one."""

from collections.abc import Iterator
import math

from homeassistant.const import STATE_UNAVAILABLE
from homeassistant.util import dt as dt_util

from ..home.conditions import GAP_STATES
from .readings import read_batches
from .recorder.entity import RecordedEntity
from .records import Row
from .signal import Signal

# A row this close to the time in its state was written by the occurrence itself.
_FRESH_SECONDS = 2


def read_moments(entity: RecordedEntity, signal: Signal) -> Iterator[tuple[float, str | None]]:
    """Yield the time of each occurrence in the window, and the signal's value after it."""
    if (start := entity.states_from) is None:
        return
    opening = entity.reader.before(start)
    previous = stamp_in(opening.state) if opening else None
    latest = previous or -math.inf
    for written, row in _rows(entity, signal, start, opening):
        if (stamp := stamp_in(row.state)) is None or stamp == previous:
            continue
        is_fresh = abs(written - stamp) < _FRESH_SECONDS
        # After a power cut, a start restores an older time than the last that was recorded.
        is_new = is_fresh or stamp > latest
        previous, latest = stamp, max(latest, min(stamp, written))
        # Row times are what windows and `only_if` go by, and some stamps are cut to milliseconds.
        moment = written if is_fresh else min(stamp, written)
        if is_new and start <= moment < entity.end:
            text = signal.text(row)
            yield moment, None if text in GAP_STATES else text


def _rows(
    entity: RecordedEntity, signal: Signal, start: float, opening: Row | None
) -> Iterator[tuple[float, Row]]:
    row = opening
    for batch in read_batches(entity, [signal], start, entity.end):
        for index, written in enumerate(batch.times):
            row = Row(batch.states[index], batch.attributes[index] if batch.attributes else {})
            yield written, row
    if row and row.state == STATE_UNAVAILABLE:
        # What happens to an unavailable entity shows only when it is back.
        yield from entity.first_valid_row_after_end()


def stamp_in(state: str) -> float | None:
    """Return the time that a state holds, if it is one."""
    try:
        parsed = dt_util.parse_datetime(state)
    except ValueError:
        return None
    return parsed.replace(tzinfo=parsed.tzinfo or dt_util.UTC).timestamp() if parsed else None
