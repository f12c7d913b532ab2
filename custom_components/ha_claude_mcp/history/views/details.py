"""An entity's rows or buckets, each with the place where a later page would pick up."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
import math
from statistics import median_low
from typing import Any, NamedTuple

from ...common.clock import DAY
from ...common.replies import Reply, size_of
from ..aggregate.mask import hours_mask, times_in
from ..aggregate.periods import HABIT_LABELS, bucket_of, grid_for
from ..compare.likeness import heard_until
from ..figures import (
    StateGroup,
    as_recorded,
    cost_key,
    shown_change,
    shown_cost,
    shown_mean,
    significant,
    state_groups,
)
from ..models import (
    Bucket,
    BucketValues,
    Counted,
    EntityHistory,
    Kind,
    MeasurementValues,
    MeterValues,
    Query,
    Series,
    StateRow,
)
from ..records import Stretch, seconds_within
from ..window import TICK, Window, tick_at_or_before

MAX_ATTRIBUTE_CHARACTERS = 4000
_RANGE_COLUMNS = ("mean", "min", "max")
_COUNT_COLUMNS = {Counted.MOMENTS: "count", Counted.RUNS: "runs", Counted.CHANGES: "changes"}

# The endings of the columns that grow with a bucket's length.
TOTALS = ("change", "changes", "seconds", "count", "runs", "cost", "kwh")
# A bucket that lacks this share of its time is partial.
_PARTIAL_SHARE = 0.05
# What lacks so much of a usual bucket is away every night, and is set beside the buckets nearby.
_NIGHTLY_SHARE, _NEARBY_BUCKETS, _NEARBY_SECONDS = 0.2, 15, 45 * DAY
# Bounds the room that very many gaps take in a reply.
_MOST_GAP_BUCKETS = 20


class Place(NamedTuple):
    """A place in one entity's rows or buckets: from a moment, less this many rows."""

    moment: float
    skip: int = 0


# The place of an entity's first row or bucket.
BEGINNING = Place(0.0)


@dataclass(slots=True, kw_only=True)
class Table:
    """An entity's rows or buckets, as a reply shows them."""

    rows: list[Any] = field(default_factory=list)
    places: list[Place] = field(default_factory=list)
    # Where those that are not in the table begin.
    rest: Place | None = None
    # Only for buckets.
    period: str | None = None
    columns: list[str] = field(default_factory=list)
    # The starts of the buckets that are cut short.
    partial: list[str] = field(default_factory=list)
    has_dropped_attributes: bool = False
    # Only for rows: the characters that they take.
    size: int = 0

    def details(self, count: int | None = None) -> Reply:
        """Return the keys that show so many rows, or all, in an entity's entry."""
        rows = self.rows[:count]
        if self.period is None:
            return {"states": rows}
        buckets = {"period": self.period, "columns": self.columns, "rows": rows}
        shown = {row[0] for row in rows}
        # With no rows, the caller is measuring how much room the rest takes.
        if cut_short := [start for start in self.partial if start in shown or not shown]:
            buckets["partial"] = cut_short
        return {"buckets": buckets}


def row_table(rows: Iterable[StateRow], window: Window, start: Place, room: int) -> Table:
    """Take rows until they overfill the room. `rows` begins at the moment of `start`."""
    table = Table()
    is_continued = bool(start.moment)
    skip = start.skip if is_continued else 0
    place = Place(max(start.moment, window.start), skip - 1) if is_continued else BEGINNING
    for row in islice(rows, skip, None):
        shown: Reply = {"state": row.state, "last_changed": window.iso(row.time)}
        if row.is_initial:
            shown["initial"] = True
        else:
            # Rows can share a timestamp, so a place also counts those already given.
            tick = tick_at_or_before(row.time)
            place = Place(tick, place.skip + 1 if tick == place.moment else 0)
        # A single row would read as a state that never changed.
        if table.size > room and len(table.rows) > 1:
            table.rest = place
            break
        if row.attributes is not None:
            shown["attributes"] = _without_largest(row.attributes)
            table.has_dropped_attributes |= len(shown["attributes"]) < len(row.attributes)
        table.places.append(place if is_continued or table.rows else BEGINNING)
        table.rows.append(shown)
        table.size += size_of(shown) + 1
    return table


def _without_largest(attributes: dict[str, Any]) -> dict[str, Any]:
    """Leave out the largest attributes until the rest fit."""
    if (excess := size_of(attributes) - MAX_ATTRIBUTE_CHARACTERS) <= 0:
        return attributes
    kept = dict(attributes)
    sizes = {key: size_of({key: value}) - 1 for key, value in attributes.items()}
    for key in sorted(sizes, key=sizes.__getitem__, reverse=True):
        if excess > 0:
            excess -= sizes[key]
            del kept[key]
    return kept


def shown_buckets(history: EntityHistory, query: Query, period: str | None = None) -> list[Bucket]:
    """Return the buckets of a period, or else the query's, in which some time can count."""
    assert history.series
    buckets = history.series.buckets[period := period or query.period]
    if not query.has_hours:
        return buckets
    if period in HABIT_LABELS:
        days = _days_by_slot(period, Stretch(query.window.start, query.window.end), query)
        return [bucket for bucket in buckets if bucket.start in days]
    hours = hours_mask(query)
    return [bucket for bucket in buckets if hours.seconds_in(bucket.start, bucket.end)]


def _bucket_table(
    history: EntityHistory, buckets: list[Bucket], period: str, query: Query
) -> Table:
    """Return some buckets of one period."""
    series, window = history.series, query.window
    assert series
    columns = list(_bucket_columns(history, series, period, is_ranked=bool(query.sort)))
    names = [name for group, _ in columns for name in group]
    table = Table(period=period, columns=["start", *names])
    labels = HABIT_LABELS.get(period)
    for bucket in buckets:
        row = [labels[int(bucket.start)] if labels else window.iso(bucket.start)]
        for _, cells_of in columns:
            row += cells_of(bucket)
        table.rows.append(row)
        table.places.append(Place(float(bucket.start)))
    if series.buckets_cut_at:
        table.rest = Place(float(series.buckets_cut_at))
    return table


def _bucket_columns(
    history: EntityHistory, series: Series, period: str, *, is_ranked: bool
) -> Iterator[tuple[Sequence[str], Callable[[Bucket], Sequence[Any]]]]:
    """Yield the names of the columns after `start`, in groups, each with what gives its cells."""
    if series.kind is Kind.DISCRETE:
        for name, group in state_groups(series).items():
            yield (f"{name}_seconds", f"{name}_count"), partial(_state_cells, group)
    elif series.kind.is_meter:
        yield ["change"], _meter_cells
    else:
        yield _RANGE_COLUMNS, lambda bucket: _range_cells(bucket.values, series.kind)
    if series.threshold:
        yield ["threshold_seconds"], lambda bucket: [round(bucket.threshold_seconds or 0)]
    if series.occurrences:
        yield [_COUNT_COLUMNS[series.occurrences.counted]], lambda bucket: [bucket.count]
    if series.is_price:
        yield _RANGE_COLUMNS, lambda bucket: _range_cells(bucket.price, Kind.MEASUREMENT)
    if series.threshold and (series.counts_episodes or is_ranked):
        yield ["threshold_count"], lambda bucket: [bucket.threshold_count]
    if cost := history.cost:
        amounts = cost.buckets.get(period, {})
        yield [cost_key(cost)], lambda bucket: [shown_cost(amounts.get(bucket.start))]
    if is_ranked and getattr(series.summary, "energy_kwh", None) is not None:
        yield ["energy_kwh"], _energy_cells


def _energy_cells(bucket: Bucket) -> list[float | None]:
    kwh = bucket.values.energy_kwh if isinstance(bucket.values, MeasurementValues) else None
    return [kwh and significant(kwh)]


def _state_cells(group: StateGroup, bucket: Bucket) -> tuple[int, int]:
    return group.in_bucket(bucket.values)


def _meter_cells(bucket: Bucket) -> list[float | None]:
    return [shown_change(bucket.values.change) if isinstance(bucket.values, MeterValues) else None]


def _range_cells(values: BucketValues | None, kind: Kind) -> list[float | None]:
    if not isinstance(values, MeasurementValues):
        return [None, None, None]
    return [shown_mean(values.mean, kind), as_recorded(values.min), as_recorded(values.max)]


def bucket_table(history: EntityHistory, query: Query, period: str | None = None) -> Table:
    """Return an entity's buckets, with what tells how much time each holds."""
    assert history.series
    period, window = period or query.period, query.window
    buckets = shown_buckets(history, query, period)
    table = _bucket_table(history, buckets, period, query)
    start = history.coverage.start
    runs_from = max(start, history.runs.known_from) if history.runs else start
    # A meter goes on counting while nothing is recorded.
    gaps = () if history.series.kind.is_meter else history.gaps.unrecorded
    if period in HABIT_LABELS:
        days = _recorded_days(period, start, query, gaps)
        run_days = _recorded_days(period, runs_from, query, gaps) if runs_from > start else days
        return _with_days(table, days=days, run_days=run_days)
    shares = {item.start: _missing_share(item, gaps, window) if gaps else 0 for item in buckets}
    if history.series.occurrences:
        for bucket, row in zip(buckets, table.rows, strict=True):
            if shares[bucket.start] == 1 and not bucket.count:
                row[-1] = None
    holed = {key: share for key, share in shares.items() if _PARTIAL_SHARE <= share < 1}
    holed |= _unusually_holed(history, buckets, query)
    worst = set(sorted(holed, key=holed.__getitem__)[0 if query.sort else -_MOST_GAP_BUCKETS :])
    table.partial = [
        window.iso(bucket.start)
        for bucket in buckets
        if _counted(query, bucket.start, min(start, bucket.end)) > 1
        or _counted(query, window.end, bucket.end) > 1
        or bucket.start + 1 < runs_from < bucket.end
        or bucket.start in worst
    ]
    return table


def _unusually_holed(
    history: EntityHistory, buckets: list[Bucket], query: Query
) -> dict[float, float]:
    """Return the buckets that lack more values than the others. An inverter lacks every night's."""
    series = history.series
    assert series
    if series.occurrences or not any(bucket.missing_seconds for bucket in buckets):
        return {}
    # A meter catches up on a gap, unless its data ends there.
    catches_up = series.kind.is_meter and not history.members
    until = heard_until(history, query.window) if catches_up else -math.inf
    shares = {
        bucket.start: bucket.missing_seconds / (_counted(query, bucket.start, bucket.end) or 1)
        if bucket.end > until and bucket.missing_seconds
        else 0
        for bucket in buckets
        if bucket.values or history.members
    }
    values = list(shares.values())
    if (usual := median_low(values or [0])) < _NIGHTLY_SHARE:
        return {key: share for key, share in shares.items() if share - usual >= _PARTIAL_SHARE}
    # Nights grow and shrink with the season, and statistics know them only to the hour.
    reach = max(1, min(_NEARBY_BUCKETS, int(_NEARBY_SECONDS / (buckets[0].end - buckets[0].start))))
    nearby = (median_low(values[max(0, at - reach) : at + reach + 1]) for at in range(len(values)))
    pairs = zip(shares.items(), nearby, strict=True)
    return {key: it for (key, it), near in pairs if it - max(usual, near) >= 2 * _PARTIAL_SHARE}


def length_notes(entities: Iterable[Reply]) -> Iterator[str]:
    """Say where the totals in these entities' buckets cannot be compared with each other."""
    tables = [
        buckets
        for entity in entities
        if (buckets := entity.get("buckets"))
        and any(name.endswith(TOTALS) for name in buckets["columns"])
    ]
    if any("partial" in table for table in tables):
        yield "The buckets in partial are cut short: do not compare their totals with whole ones."
    for table in tables:
        if "days" in table["columns"]:
            index = table["columns"].index("days")
            if len({row[index] for row in table["rows"]}) > 1:
                yield "Buckets hold unequal numbers of days: compare the per_day columns."
                return


def _counted(query: Query, start: float, end: float) -> float:
    """Return how much of [start, end) lies in the query's hours, in its window or not."""
    if start >= end or not query.has_hours:
        return max(0, end - start)
    return sum(time.seconds for time in times_in(query, start, end))


def _missing_share(bucket: Bucket, gaps: Sequence[Stretch], window: Window) -> float:
    """Return how much of a bucket's time in the window was not recorded."""
    asked = Stretch(bucket.start, bucket.end).within(window.start, window.end)
    missing = seconds_within(gaps, *asked)
    return missing / asked.seconds if missing else 0


def _recorded_days(
    period: str, start: float, query: Query, gaps: Sequence[Stretch]
) -> dict[float, float]:
    """Count the hours or weekdays from a moment on, without the time that was not recorded."""
    window = query.window
    days = _days_by_slot(period, Stretch(start, window.end), query)
    for gap in gaps:
        for slot, lost in _days_by_slot(period, gap.within(start, window.end), query).items():
            days[slot] = max(days.get(slot, 0) - lost, 0)
    return days


def _days_by_slot(period: str, stretch: Stretch, query: Query) -> dict[float, float]:
    """Count how often each hour or weekday occurs. A part of one counts as that part."""
    window = query.window
    grid, unit = grid_for([period], window.zone), "hour" if period == "hour_of_day" else "day"
    days: defaultdict[float, float] = defaultdict(float)
    start = stretch.start
    while start < stretch.end - 2 * TICK:
        slot, end = grid(start)
        whole_from, _ = bucket_of(unit, start, window.zone)
        if seconds := _counted(query, start, min(end, stretch.end)):
            is_whole = start == whole_from and end <= stretch.end
            days[slot] += 1 if is_whole else seconds / _counted(query, whole_from, end)
        start = end
    return days


def _with_days(
    table: Table, *, days: Mapping[float, float], run_days: Mapping[float, float]
) -> Table:
    totals = [index for index, name in enumerate(table.columns) if name.endswith(TOTALS)]
    rows = []
    for (slot, _), row in zip(table.places, table.rows, strict=True):
        count = days.get(slot, 0)
        # Runs may be purged for a time in which the state is still known.
        means = [
            _per_day(row[index], run_days.get(slot, 0) if table.columns[index] == "runs" else count)
            for index in totals
        ]
        rows.append([*row, round(count, 2), *means])
    columns = [*table.columns, "days", *(f"{table.columns[index]}_per_day" for index in totals)]
    return replace(table, rows=rows, columns=columns)


def _per_day(total: float | None, days: float) -> float | None:
    # A sliver of a day says nothing of a whole one.
    return None if total is None or days < 1 - _PARTIAL_SHARE else significant(total / days, 4)
