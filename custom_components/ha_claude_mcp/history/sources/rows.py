"""Streams an entity's recorded values, one row at a time."""

from collections.abc import Iterator
from itertools import chain, repeat
from typing import Any

from homeassistant.const import STATE_UNAVAILABLE

from ...home.conditions import GAP_STATES
from ..aggregate.mask import hours_mask
from ..models import Counted, Query, StateRow
from ..records import Attributes
from ..signal import Signal, without_secrets
from .entity import RecordedEntity

# A row's time, its value as text, and its attributes if they were read.
type _Change = tuple[float, str, Attributes | None]


def read_rows(
    entity: RecordedEntity, signal: Signal, query: Query, *, is_continued: bool
) -> Iterator[StateRow]:
    """Yield the rows that lie in the query's `between` and `days`."""
    rows = _all_rows(entity, signal, query, is_continued=is_continued)
    hours = hours_mask(query) if query.has_hours else None
    return (row for row in rows if hours.at(row.time)[0]) if hours else rows


def _all_rows(
    entity: RecordedEntity, signal: Signal, query: Query, *, is_continued: bool
) -> Iterator[StateRow]:
    """Yield the rows. Unless they continue others, they open with the value in force."""
    if (start := entity.states_from) is None:
        return
    opening = entity.reader.before(start)
    # The recorder marks an entity's removal with an empty state.
    initial = (signal.text(opening) or STATE_UNAVAILABLE) if opening else None
    if not is_continued and any(gap.start <= start < gap.end for gap in entity.unrecorded):
        # Nothing is known to be in force, so the first row is news whatever its value.
        initial = None
    changes = _changes(entity, signal, query, previous=initial)
    first = next(changes, None)
    # The first row of all always has its attributes.
    needs_attributes = not is_continued
    # A state that is replaced at the very start was never in force in the window.
    is_replaced = first is not None and first[0] == start
    if opening and initial and not is_continued and not is_replaced:
        shown = _cleaned(opening.attributes, signal)
        yield StateRow(time=start, state=initial, attributes=shown, is_initial=True)
        needs_attributes = False
    for moment, text, recorded in chain([first] if first else [], changes):
        attributes = recorded if needs_attributes or not query.minimal else None
        if needs_attributes and attributes is None:
            row = entity.reader.at(moment)
            attributes = row.attributes if row else {}
        needs_attributes = False
        yield StateRow(time=moment, state=text, attributes=_cleaned(attributes, signal))


def _changes(
    entity: RecordedEntity, signal: Signal, query: Query, *, previous: str | None
) -> Iterator[_Change]:
    assert entity.states_from is not None
    keeps_repeats = not query.minimal and not query.significant_only
    batches = entity.batches(signal, entity.states_from, entity.end, attributes=not query.minimal)
    opening = entity.reader.before(entity.states_from)
    stamp = opening.state if opening else None
    for batch in batches:
        columns = (batch.times, batch.states, signal.texts(batch), batch.attributes or repeat(None))
        for moment, state, recorded, attributes in zip(*columns, strict=False):
            text = recorded or STATE_UNAVAILABLE
            # The same type of event twice is two events.
            is_again = signal.counted is Counted.MOMENTS and text not in GAP_STATES
            if keeps_repeats or text != previous or (is_again and state != stamp):
                yield moment, text, attributes
            previous, stamp = text, state


def _cleaned(attributes: Attributes | None, signal: Signal) -> dict[str, Any] | None:
    if attributes is None:
        return None
    cleaned: dict[str, Any] = without_secrets(attributes)
    if signal.converts(attributes):
        cleaned["unit_of_measurement"] = signal.unit
    return cleaned
