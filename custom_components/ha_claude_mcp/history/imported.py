"""Finds the statistics of an entity whose states hold no value, as those of importers often do."""

from collections.abc import Iterator
from itertools import chain

from ..home.conditions import GAP_STATES
from .recorder.entity import RecordedEntity
from .recorder.statistics import HOUR, StatisticsReader
from .records import StatisticsSpan


def has_values(entity: RecordedEntity, start: float, end: float) -> bool:
    """Tell whether any state of [start, end) may be more than a gap."""
    if start >= end:
        return False
    changes, rest_from = entity.reader.first_changes(start, end)
    opening = entity.reader.before(start)
    states = [*changes.states, opening.state if opening else ""]
    return rest_from < end or not GAP_STATES.issuperset(filter(None, states))


def imported_spans(
    entity: RecordedEntity, statistics: StatisticsReader, *, start: float, meter: bool
) -> Iterator[StatisticsSpan]:
    """Yield the hours from a moment on at which the states begin."""
    # The hour before gives a meter's first reading.
    slices = statistics.spans(start - start % HOUR - HOUR, entity.end, HOUR, meter=meter)
    for span in chain.from_iterable(slices):
        # Where states begin inside the window, that hour belongs to the purged part.
        if span.end <= start or (span.start < start and start > entity.start):
            continue
        # An hour at an edge may have been compiled from values outside the window.
        if not has_values(entity, span.start, start) and not has_values(
            entity, entity.end, span.end
        ):
            yield span
