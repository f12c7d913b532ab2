"""Makes one page of any table: has the view read, and sorts, limits and fits its rows."""

from dataclasses import dataclass, replace
from functools import partial
import struct
from typing import Any, cast

from ...common.errors import RefusedError, quote
from ...common.replies import Reply, count_fitting, size_of
from ...common.text import Text, joined
from ...common.validators import to_number
from ...home.access import Access
from ...home.conditions import GAP_STATES
from ..caveats import shortened
from ..models import Query, Target
from ..problems import Problem
from ..rank.order import Order, Scale, Unit
from ..window import whole_second
from .base import (
    MORE,
    MOST_ROWS,
    Cell,
    CellType,
    Column,
    Key,
    Portion,
    Shortlist,
    TableView,
    View,
    format_problem,
    selection_notes,
)
from .episodes import EpisodesView
from .now import NowView
from .summary import SummaryView
from .timeline import TimelineView
from .trend import TrendView
from .unusual.view import UnusualView

VIEWS: dict[str, type[View]] = {
    view.name: view
    for view in (SummaryView, NowView, TimelineView, EpisodesView, UnusualView, TrendView)
}


# A column that is worked out for a page's rows alone needs all rows in memory at once.
MOST_HELD_ROWS = 3000
_MOST_ENTITIES = 100_000
_PROBLEMS_ROOM = 5000
_CLOSING_NOTES_ROOM = 200

# Texts that agree this far count as equal, which keeps a cursor short.
_TEXT_BYTES = 90
_INVERTED = bytes(range(255, -1, -1))
_SYNONYMS = {
    **dict.fromkeys(("id", "entity"), ("entity_id",)),
    **dict.fromkeys(("time", "start", "start_time", "when"), ("time", "start", "since")),
    **dict.fromkeys(("last_changed", "last_updated"), ("since", "time")),
    **dict.fromkeys(("duration", "length"), ("seconds",)),
    **dict.fromkeys(("energy", "kwh"), ("energy_kwh",)),
    "end_time": ("end",),
    "max": ("peak",),
    "value": ("state", "now"),
    **dict.fromkeys(("slope", "rate"), ("per_day",)),
    **dict.fromkeys(("change", "difference"), ("percent",)),
    "device_class": ("class",),
}


@dataclass(frozen=True, slots=True, kw_only=True)
class TablePosition:
    """Where a page of a view's table begins."""

    after: Key | None = None
    shown: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class TablePage:
    """One reply, and where the next begins."""

    reply: Reply
    next: TablePosition | None
    # Something could be read, so a problem is not the whole answer.
    has_answer: bool


async def async_table_page(
    view: type[TableView[Any]],
    access: Access,
    query: Query,
    *,
    position: TablePosition,
    limit: int | None,
    room: int,
    notes: list[str],
) -> TablePage:
    """Return the rows from a position on that fit in so many characters."""
    most = max(1, min(MOST_ROWS, limit - position.shown)) if limit else MOST_ROWS
    portion = Portion(after=position.after, most=most)
    if query.sort:
        table, rank_notes = await _async_ranked(view, access, query, portion)
    else:
        table, rank_notes = await view.async_read(access, query, portion), []
    reply = _fitted(table, room, [*notes, *selection_notes(table.selection), *rank_notes])
    rows, count = table.rows, len(reply["rows"])
    shown, following = position.shown + count, None
    if count and (rows.has_more or count < len(rows.items)):
        if limit and shown >= limit:
            if view.limit_note and not query.sort:
                reply["notes"].append(view.limit_note)
        else:
            reply["notes"].append(MORE)
            following = TablePosition(after=rows.items[count - 1][0], shown=shown)
    selected = sum(isinstance(item, Target) for item in table.selection.items)
    has_answer = bool(rows.count) or selected > len(table.problems)
    return TablePage(reply=reply, next=following, has_answer=has_answer)


def _fitted[R](table: TableView[R], room: int, notes: list[str]) -> Reply:
    """Write the table, with as many of its rows as fit."""
    page = table.rows.values
    page = page[: table.most_rows(page)]
    head, notes = table.head(page), [*notes, *table.notes(page)]
    tail: Reply = {"count": table.rows.count}
    problems = [item for item in table.selection.items if isinstance(item, Problem)]
    entries = [(item.id, format_problem(item)) for item in (*problems, *table.problems)]
    if fitting := count_fitting(entries, _PROBLEMS_ROOM):
        tail["problems"] = dict(entries[:fitting])
    if len(entries) > fitting:
        notes.append(f"{len(entries) - fitting:,} more items have a problem, and no rows.")
    all_names = [column.name for column in table.columns]
    room -= size_of([head, all_names, tail, notes]) + _CLOSING_NOTES_ROOM
    used = {}
    for column in table.columns:
        cells = [column.cell(row, table.query.window) for row in page]
        if not page or column.is_kept or cells.count(None) < len(cells):
            used[column.name] = cells
    rows = list(map(list, zip(*used.values(), strict=True)))
    # A page has at least one row, so that paging ends.
    rows = rows[: max(1, count_fitting(rows, room))]
    return head | {"columns": list(used), "rows": rows} | tail | {"notes": notes}


async def _async_ranked[R](
    view: type[TableView[R]], access: Access, query: Query, portion: Portion
) -> tuple[TableView[R], list[str]]:
    """Return a portion of a view's rows in the order of the query's `sort`, and notes on that."""
    order = Order.parse(query.sort or "")
    column = _column_named(view, order)
    if early := column.early:
        ranked = replace(portion, rank=lambda key, row: ranked_key(early(row), order, key))
        return await view.async_read(access, query, ranked), []
    most = _MOST_ENTITIES if view.is_live else MOST_HELD_ROWS
    table = await view.async_read(access, query, Portion(most=most, is_whole=True))
    if table.rows.has_more:
        names = [item.name for item in view.columns if item.early]
        others = Text("sort.or_by", columns=joined(Text("join.or"), names)) if names else ""
        raise RefusedError(
            Text("sort.too_many_rows", count=table.rows.count, column=column.name, others=others)
        )
    temperature_unit = access.hass.config.units.temperature_unit
    job = partial(_rank_held_rows, table, column, order, portion, temperature_unit)
    notes = await access.hass.async_add_executor_job(job)
    if view.is_live and portion.after:
        notes.append("Each page is ranked anew, so a row that has changed may repeat or be missed.")
    return table, notes


def _column_named[R](view: type[TableView[R]], order: Order) -> Column[R]:
    columns = {column.name: column for column in view.columns}
    for name in (order.name.replace(" ", "_"), *_SYNONYMS.get(order.name, ())):
        if name in columns:
            return columns[name]
    raise RefusedError(
        Text(
            "sort.no_such_column",
            view=view.name,
            column=quote(order.name),
            columns=", ".join(columns),
        )
    )


def _rank_held_rows[R](
    table: TableView[R], column: Column[R], order: Order, portion: Portion, temperature_unit: str
) -> list[str]:
    """Cut a whole table down to a ranked portion. Returns notes on the rows that come last."""
    items = table.rows.items
    cells = {key: _rank_cell(column, row) for key, row in items}
    empty = sum(cell is None for cell in cells.values())
    notes = []
    if column.type is CellType.READING:
        units = {key: table.unit_of(row) for key, row in items if isinstance(cells[key], float)}
        notes += _bring_to_one_unit(cells, units, temperature_unit)
    if empty:
        notes.append(f"Rows with no {column.name} come last: {empty:,} of {len(items):,}.")
    shortlist = Shortlist[R](portion)
    for key, row in items:
        shortlist.add(ranked_key(cells[key], order, key), row)
    table.rows = shortlist.rows()
    return notes


def _rank_cell[R](column: Column[R], row: R) -> Cell:
    if (value := column.get(row)) is None:
        return None
    if not isinstance(value, str):
        return float(whole_second(value) if column.type is CellType.TIME else value)
    if column.type is not CellType.READING:
        return value
    number = to_number(value)
    return None if value in GAP_STATES else value if number is None else number


def _bring_to_one_unit(
    cells: dict[Key, Cell], units: dict[Key, Unit], temperature_unit: str
) -> list[str]:
    """Convert the numbers, and empty the cells of those that cannot be."""

    scale = Scale.of(units.values(), temperature_unit=temperature_unit)
    for key, unit in units.items():
        cells[key] = scale.convert(cast(float, cells[key]), unit) if scale.takes(unit) else None
    symbol = shortened(scale.symbol or "plain numbers", 40)
    notes = []
    if any(scale.takes(unit) and unit.symbol != scale.symbol for unit in units.values()):
        notes.append(f"Units differ: values were ranked in {symbol}, and rows show their own.")
    if others := [unit.symbol or "no unit" for unit in units.values() if not scale.takes(unit)]:
        listed = shortened(", ".join(dict.fromkeys(others)), 200)
        notes.append(
            f"Rows whose unit does not convert to {symbol} come last, unranked: "
            f"{len(others):,} ({listed}). Select them apart, as by class:."
        )
    return notes


def ranked_key(cell: Cell, order: Order, usual: Key) -> Key:
    """Numbers come first, then texts, then empty cells. Equals keep the view's usual order."""
    if cell is None:
        group, code = 2.0, b""
    elif isinstance(cell, str):
        group, code = 1.0, cell.casefold().encode(errors="replace")[:_TEXT_BYTES] + b"\0"
    else:
        group, code = 0.0, _ordered_bytes(cell)
    if order.is_descending:
        code = code.translate(_INVERTED)
    return group, (code + _ordered_bytes(usual[0])).hex() + usual[1]


def _ordered_bytes(number: float) -> bytes:
    """Return bytes that compare as the numbers do."""
    packed = struct.pack(">d", number + 0.0)
    return packed.translate(_INVERTED) if number < 0 else bytes([packed[0] | 0x80]) + packed[1:]
