"""Ranks the buckets of one entity: the best solar day, or the coldest week."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ...common.errors import RefusedError
from ...common.text import Text, listed
from ..aggregate.periods import BUCKET_PERIODS, CALENDAR_SECONDS
from ..caveats import shortened
from ..models import EntityHistory, Query, Target
from ..problems import Problem
from ..rank.keys import SUMMARY, SortKey
from ..rank.lineup import Lineup
from ..rank.order import Order
from ..reader import HistoryReader
from ..records import Stretch
from .details import TOTALS, Place, Table, bucket_table, shown_buckets

# A year of hours.
_MOST_BUCKETS = 10_000
# So many of a meter's winners are read again, to see whether a gap has moved use across an edge.
_MOST_CHECKED = 10
_MOST_NAMED = 3


class _Row(NamedTuple):
    value: float
    time: Stretch
    cells: list[Any]
    is_partial: bool


@dataclass(frozen=True, slots=True)
class RankedBuckets:
    """A page's one entity, and its buckets in the order of the ranking."""

    lineup: Lineup
    table: Table

    def from_place(self, place: Place) -> Table:
        """Return the buckets that an earlier page had no room for."""
        table = self.table
        return replace(table, rows=table.rows[place.skip :], places=table.places[place.skip :])


def rank_buckets(reader: HistoryReader, limit: int | None) -> RankedBuckets | None:
    """Return the ranking, if the query is about one entity and `sort` names a column. Blocks."""
    query, targets = reader.query, reader.targets
    if not (query.sort and query.period in BUCKET_PERIODS and len(targets) == 1):
        return None
    order, [target] = Order.parse(query.sort), targets
    history = reader.asking(replace(query, most_buckets=_MOST_BUCKETS)).read(target)
    if isinstance(history, Problem):
        return None
    table = bucket_table(history, query)
    if (column := _column(SortKey.of(order, query), history, table.columns)) is None:
        return None
    if table.rest:
        raise RefusedError(Text("sort.too_many_buckets", limit=_MOST_BUCKETS))
    rows = sorted(_rows(history, table, query, column), key=lambda row: order.sign * row.value)
    winners, notes = _winners(reader, target, history, rows, limit or len(rows), order, column)
    table = replace(
        table,
        rows=[row.cells for row in winners],
        # The moment is not used, and any but 0 marks a later page.
        places=[Place(1.0, index) for index in range(len(winners))],
        partial=[row.cells[0] for row in winners if row.is_partial],
    )
    lineup = Lineup(
        items=reader.selection.items,
        head={"ranking": {"sort": shortened(order.spelled(column), 120), "count": len(rows)}},
        notes=notes,
        histories={target.id: history},
    )
    return RankedBuckets(lineup, table)


def _column(key: SortKey, history: EntityHistory, columns: list[str]) -> str | None:
    """Return the column that holds what a key is in the summary."""
    if key.part != SUMMARY:
        return None
    score = key.find(history, key.figures_in(history))
    path = score.path.removeprefix("states.").replace("runs.count", "runs") if score else ""
    names = {name.lower().replace(" ", "_"): name for name in columns[1:]}
    for name in (key.name, path.replace(".", "_"), "change" * (path == "energy_kwh")):
        # Weekdays may have occurred unequally often.
        if found := names.get(f"{name}_per_day") or names.get(name):
            return found
    return None


def _rows(history: EntityHistory, table: Table, query: Query, column: str) -> Iterator[_Row]:
    """Yield the buckets that have a value."""
    index, partial = table.columns.index(column), set(table.partial)
    for bucket, cells in zip(shown_buckets(history, query), table.rows, strict=True):
        # With no state at all, a state's time is not 0 but unknown.
        is_known = bucket.values or bucket.count is not None or column.endswith("cost")
        if is_known and cells[index] is not None:
            yield _Row(cells[index], Stretch(bucket.start, bucket.end), cells, cells[0] in partial)


def _winners(
    reader: HistoryReader,
    target: Target,
    history: EntityHistory,
    rows: list[_Row],
    most: int,
    order: Order,
    column: str,
) -> tuple[list[_Row], list[str]]:
    """Return the first rows, less those that lead only because of missing time, and notes."""
    grows_with_time = column == "max" or column.endswith(TOTALS)
    is_safe_if_partial = grows_with_time if order.is_descending else column == "min"
    keeps_partial = is_safe_if_partial or all(row.is_partial for row in rows)
    is_meter = history.series and history.series.kind.is_meter and column.endswith(TOTALS)
    checks = _MOST_CHECKED if is_meter and reader.query.period in CALENDAR_SECONDS else 0
    winners: list[_Row] = []
    partial: list[str] = []
    moved: list[str] = []
    for index, row in enumerate(rows):
        if len(winners) == most:
            if row.value == winners[-1].value:
                return winners, [*_notes(partial, moved), "The next bucket has the same figure."]
            break
        if row.is_partial and not keeps_partial:
            partial.append(row.cells[0])
        elif index < checks and _gains_by_a_gap(reader, target, row.time, order):
            moved.append(row.cells[0])
        else:
            winners.append(row)
    return winners, list(_notes(partial, moved))


def _gains_by_a_gap(reader: HistoryReader, target: Target, time: Stretch, order: Order) -> bool:
    window = reader.query.window
    start, end = time.within(window.start, window.end)
    query = reader.query.plain(window=replace(window, start=start, end=end), period="total")
    if reader.mask or isinstance(alone := reader.asking(query).read(target), Problem):
        return False
    return bool(alone.counted_from if order.is_descending else alone.counted_until)


def _notes(partial: list[str], moved: list[str]) -> Iterator[str]:
    if partial:
        yield f"Not ranked, as they are cut short: {listed(partial, limit=_MOST_NAMED)}."
    if moved:
        named = listed(moved, limit=_MOST_NAMED)
        yield f"Not ranked, as a gap in the readings moved use into or out of them: {named}."
