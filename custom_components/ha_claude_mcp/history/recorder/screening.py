"""Reads just enough of many sensors to tell which cannot lead a ranking. Blocks."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import batched, chain, islice
from typing import Any, NamedTuple

from sqlalchemy import Float, Select, bindparam, case, func, literal, or_, select
from sqlalchemy.orm import aliased

from ...common.clock import HOUR
from ...common.internals import Feature, core_imports, internals
from ...common.validators import to_number
from ..records import Stretch
from ..window import Window
from .database import IDS_PER_QUERY, fetch, read_metadata_ids
from .executor import Budget
from .states import GAPS
from .statistics import find_statistics
from .together import read_together

with core_imports(Feature.HISTORY):
    from homeassistant.components.recorder.db_schema import States, Statistics


# A query cannot be interrupted, so each adds up at most about so many rows of statistics.
_STATISTICS_ROWS = 200_000
_IDS_PER_SCAN = 50
MOST_EDGE_ROWS = 20_000


class Hour(NamedTuple):
    """One row of hourly statistics."""

    low: float | None
    high: float | None
    reading: float | None
    total: float | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Sketch:
    """One sensor's statistics: the inner hours added up, and the hours around their ends."""

    unit: str | None
    has_sum: bool
    # None for a meter.
    sum_of_means: float | None
    low: float | None
    high: float | None
    # What a meter counted in the hours that were left out.
    left_out: float
    edges: dict[float, Hour] = field(default_factory=dict)


@internals(Feature.HISTORY)
def inner_hours(budget: Budget, window: Window) -> tuple[float, float]:
    """Return the window's compiled whole hours, less a first one that knows an earlier value."""
    start = window.start - window.start % HOUR + HOUR
    latest = select(func.max(Statistics.start_ts)).where(Statistics.start_ts <= window.end - HOUR)
    [(last,)] = fetch(budget, latest)
    return start, last + HOUR if last else start


def read_sketches(
    budget: Budget, ids: set[str], start: float, end: float, left_out: Sequence[Stretch]
) -> dict[str, Sketch]:
    """Return the sensors that have statistics for every hour of [start, end).

    The whole hours that are `left_out` add nothing to the sum of means.
    """
    stored = find_statistics(budget, ids)
    by_number = {statistic.number: entity_id for entity_id, statistic in stored.items()}
    hours = round((end - start) / HOUR)
    edge_times = [start - 2 * HOUR, start - HOUR, end - HOUR, end]
    sketches = {}
    size = max(1, min(IDS_PER_QUERY, _STATISTICS_ROWS // hours))
    for numbers in batched(by_number, size, strict=False):
        edges: defaultdict[int, dict[float, Hour]] = defaultdict(dict)
        for number, moment, *values in fetch(budget, _hours_at(numbers, edge_times)):
            edges[number][moment] = Hour(*values)
        sums = _sums(numbers, start, end, hours, left_out)
        for number, low, high, sum_of_means, others, before, after in fetch(budget, sums):
            if (
                left_out
                and left_out[0].start == start
                and (head := edges[number].get(start - HOUR))
            ):
                before = (before or 0) + (head.total or 0)
            entity_id = by_number[number]
            sketches[entity_id] = Sketch(
                unit=stored[entity_id].unit,
                has_sum=stored[entity_id].is_meter,
                sum_of_means=sum_of_means and sum_of_means - (others or 0),
                low=low,
                high=high,
                left_out=(after or 0) - (before or 0),
                edges=edges[number],
            )
    return sketches


def read_edge(
    budget: Budget, ids: Collection[str], start: float, end: float
) -> Iterator[tuple[str, list[float] | None]]:
    """Yield the numbers of each sensor that changed in a short time, or None for too many."""
    if start >= end:
        return
    for reader in read_together(budget, ids, start, end, with_openings=False):
        states = chain.from_iterable(batch.states for batch in reader.changes(start, end))
        values = list(map(to_number, islice(states, MOST_EDGE_ROWS)))
        numbers = [value for value in values if value is not None]
        yield reader.entity_id, numbers if len(values) < MOST_EDGE_ROWS else None


def read_gap_seconds(
    budget: Budget, ids: Collection[str], start: float, end: float
) -> dict[str, float]:
    """Return how long sensors had no value, in the gaps that began in [start, end)."""
    by_number = {number: key for key, number in read_metadata_ids(budget, ids).items()}
    return {
        by_number[number]: seconds
        for numbers in batched(by_number, _IDS_PER_SCAN, strict=False)
        for number, seconds in fetch(budget, _gap_seconds(numbers, start, end))
    }


@internals(Feature.HISTORY)
def _sums(
    numbers: Sequence[int], start: float, end: float, hours: int, left_out: Sequence[Stretch]
) -> Select[Any]:
    table = Statistics

    def total(column: Any, times: Iterable[float]) -> Any:
        # Written into the statement, as there may be more than a database takes as parameters.
        listed = bindparam(None, list(times), expanding=True, literal_execute=True, type_=Float)
        return func.sum(case((table.start_ts.in_(listed), column))) if left_out else literal(0)

    means = total(
        table.mean, (at for item in left_out for at in range(int(item.start), int(item.end), HOUR))
    )
    # A row's sum is that at the end of its hour.
    before, after = (total(table.sum, (item[side] - HOUR for item in left_out)) for side in (0, 1))
    return (
        select(table.metadata_id, func.min(table.min), func.max(table.max), func.sum(table.mean))
        .add_columns(means, before, after)
        .where(table.metadata_id.in_(numbers), table.start_ts >= start, table.start_ts < end)
        .group_by(table.metadata_id)
        .having(func.count(func.coalesce(table.sum, table.mean + table.max)) == hours)
    )


@internals(Feature.HISTORY)
def _hours_at(numbers: Sequence[int], times: list[float]) -> Select[Any]:
    table = Statistics
    query = select(table.metadata_id, table.start_ts, table.min, table.max, table.state, table.sum)
    return query.where(table.metadata_id.in_(numbers), table.start_ts.in_(times))


@internals(Feature.HISTORY)
def _gap_seconds(numbers: Sequence[int], start: float, end: float) -> Select[Any]:
    time, later = States.last_updated_ts, aliased(States)
    ends_at = (
        select(func.min(later.last_updated_ts))
        .where(later.metadata_id == States.metadata_id, later.last_updated_ts > time)
        .scalar_subquery()
    )
    is_gap = or_(States.state.in_(GAPS), States.state.is_(None))
    return (
        select(States.metadata_id, func.sum(func.coalesce(ends_at, end) - time))
        .where(States.metadata_id.in_(numbers), time >= start, time < end, is_gap)
        .group_by(States.metadata_id)
    )
