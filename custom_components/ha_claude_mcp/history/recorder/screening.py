"""Reads just enough of many sensors to tell which cannot lead a ranking. Blocks."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import batched, groupby
from operator import itemgetter
from typing import NamedTuple

from sqlalchemy import func, or_, select
from sqlalchemy.orm import aliased

from homeassistant.components.recorder import statistics
from homeassistant.components.recorder.db_schema import States, Statistics
from homeassistant.helpers.recorder import get_instance, session_scope

from ...common.validators import to_number
from ...home.conditions import GAP_STATES
from ..window import Window
from .executor import Budget
from .statistics import HOUR

# A query cannot be interrupted, so each adds up at most about so many rows of statistics.
_STATISTICS_ROWS = 200_000
_IDS_PER_QUERY = 500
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
    edges: dict[float, Hour] = field(default_factory=dict)


def inner_hours(budget: Budget, window: Window) -> tuple[float, float]:
    """Return the window's compiled whole hours, less a first one that knows an earlier value."""
    start = window.start - window.start % HOUR + HOUR
    with session_scope(hass=budget.hass, read_only=True) as session:
        last = session.scalar(
            select(func.max(Statistics.start_ts)).where(Statistics.start_ts <= window.end - HOUR)
        )
    return start, last + HOUR if last else start


def read_sketches(budget: Budget, ids: set[str], start: float, end: float) -> dict[str, Sketch]:
    """Return the sensors that have statistics for every hour of [start, end)."""
    metadata = statistics.get_metadata(budget.hass, statistic_ids=ids)
    by_number = dict(metadata.values())
    hours = round((end - start) / HOUR)
    edge_times = [start - 2 * HOUR, start - HOUR, end - HOUR, end]
    table, sketches = Statistics, {}
    size = max(1, min(_IDS_PER_QUERY, _STATISTICS_ROWS // hours))
    for numbers in batched(by_number, size, strict=False):
        is_wanted = table.metadata_id.in_(numbers)
        with session_scope(hass=budget.hass, read_only=True) as session:
            run = session.connection().execute
            sums = run(
                select(
                    table.metadata_id,
                    func.sum(table.mean),
                    func.min(table.min),
                    func.max(table.max),
                )
                .where(is_wanted, table.start_ts >= start, table.start_ts < end)
                .group_by(table.metadata_id)
                .having(func.count(func.coalesce(table.sum, table.mean + table.max)) == hours)
            ).all()
            rows = run(
                select(
                    table.metadata_id, table.start_ts, table.min, table.max, table.state, table.sum
                ).where(is_wanted, table.start_ts.in_(edge_times))
            ).all()
        budget.spend(len(sums) + len(rows))
        edges: defaultdict[int, dict[float, Hour]] = defaultdict(dict)
        for number, moment, *values in rows:
            edges[number][moment] = Hour(*values)
        for number, sum_of_means, low, high in sums:
            about = by_number[number]
            sketches[about["statistic_id"]] = Sketch(
                unit=about["unit_of_measurement"],
                has_sum=about["has_sum"],
                sum_of_means=sum_of_means,
                low=low,
                high=high,
                edges=edges[number],
            )
    return sketches


def read_edge(
    budget: Budget, ids: Collection[str], start: float, end: float
) -> Iterator[tuple[str, list[float] | None]]:
    """Yield the numbers of each sensor that has rows in a short time, or None for too many."""
    by_number = _state_ids(budget, ids) if start < end else {}
    pending: list[Sequence[int]] = list(batched(by_number, _IDS_PER_QUERY, strict=False))
    while pending:
        numbers, time = pending.pop(), States.last_updated_ts
        with session_scope(hass=budget.hass, read_only=True) as session:
            statement = (
                select(States.metadata_id, States.state)
                .where(States.metadata_id.in_(numbers), time >= start, time < end)
                .order_by(States.metadata_id, time)
                .limit(MOST_EDGE_ROWS)
            )
            rows = session.connection().execute(statement).all()
        budget.spend(len(rows))
        # The limit may have cut the last sensor's rows short.
        cut = rows[-1][0] if len(rows) == MOST_EDGE_ROWS else None
        for number, group in groupby(rows, itemgetter(0)):
            if number != cut:
                values = (to_number(state) for _, state in group)
                yield by_number[number], [value for value in values if value is not None]
        if cut is not None:
            if is_alone := rows[0][0] == cut:
                yield by_number[cut], None
            pending.append([number for number in numbers if number >= cut + is_alone])


def read_gap_seconds(
    budget: Budget, ids: Collection[str], start: float, end: float
) -> dict[str, float]:
    """Return how long sensors had no value, in the gaps that began in [start, end)."""
    by_number, time, later = _state_ids(budget, ids), States.last_updated_ts, aliased(States)
    ends_at = (
        select(func.min(later.last_updated_ts))
        .where(later.metadata_id == States.metadata_id, later.last_updated_ts > time)
        .scalar_subquery()
    )
    is_gap = or_(States.state.in_(sorted(GAP_STATES)), States.state.is_(None))
    seconds: dict[str, float] = {}
    for numbers in batched(by_number, _IDS_PER_SCAN, strict=False):
        with session_scope(hass=budget.hass, read_only=True) as session:
            rows = session.connection().execute(
                select(States.metadata_id, func.sum(func.coalesce(ends_at, end) - time))
                .where(States.metadata_id.in_(numbers), time >= start, time < end, is_gap)
                .group_by(States.metadata_id)
            )
            seconds |= {by_number[number]: total for number, total in rows}
        budget.spend(len(numbers))
    return seconds


def _state_ids(budget: Budget, ids: Collection[str]) -> dict[int, str]:
    with session_scope(hass=budget.hass, read_only=True) as session:
        manager = get_instance(budget.hass).states_meta_manager
        found = manager.get_many(ids, session, from_recorder=False)
    return {number: entity_id for entity_id, number in found.items() if number is not None}
