"""Ranks all the rows of a table view by a column, and returns a page of them."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any

from ...common.errors import RefusedError, quote
from ...common.text import Text, joined
from ...common.validators import to_number
from ...home.access import Access
from ...home.conditions import GAP_STATES
from ..models import Query
from ..ranking.order import Order
from ..ranking.rows import Cell, ranked_key
from ..ranking.scale import Scale, Unit
from ..views.portion import Key, Portion, Shortlist
from ..views.timeline_entries import Fold
from .texts import shortened
from .view_table import ViewTable

type View = Callable[[Access, Query, Portion], Awaitable[ViewTable]]
type Row = dict[str, Any]

# A column that is worked out for a page's rows alone needs all rows in memory at once.
MOST_HELD_ROWS = 3000
_MOST_PASSES = 4
_MOST_ENTITIES = 100_000
# What a view knows of each row as it reads, so that any number of rows can be ranked.
_KNOWN_EARLY: dict[str, dict[str, Callable[[Any], Cell]]] = {
    "timeline": {
        "time": lambda item: item.time,
        "entity_id": lambda item: item.subject if isinstance(item, Fold) else item.entity_id,
    },
    "episodes": {
        "entity_id": lambda row: row.reading.subject.target.id,
        "start": lambda row: row.episode.start,
        "end": lambda row: row.episode.end,
        "seconds": lambda row: row.episode.seconds,
    },
}
_SYNONYMS = {
    **dict.fromkeys(("id", "entity"), ("entity_id",)),
    **dict.fromkeys(("time", "start", "start_time", "when"), ("time", "start", "since")),
    **dict.fromkeys(("last_changed", "last_updated"), ("since", "time")),
    **dict.fromkeys(("duration", "length"), ("seconds",)),
    **dict.fromkeys(("energy", "kwh"), ("energy_kwh",)),
    "end_time": ("end",),
    "max": ("peak",),
    "value": ("state",),
    "device_class": ("class",),
}
_TIMES = ("time", "since")
_READINGS = ("state", "peak", "first", "last", "value", "usual")


async def async_ranked_table(
    name: str, view: View, access: Access, query: Query, portion: Portion
) -> ViewTable:
    """Return a portion of a view's rows in the order of the query's `sort`."""
    order = Order.parse(query.sort or "")
    names = (order.name.replace(" ", "_"), *_SYNONYMS.get(order.name, ()))
    early = _KNOWN_EARLY.get(name, {})
    if column := next((item for item in names if item in early), None):
        cell_of = early[column]
        ranked = replace(portion, rank=lambda key, row: ranked_key(cell_of(row), order, key))
        return await view(access, query, ranked)

    most = _MOST_ENTITIES if name == "now" else MOST_HELD_ROWS
    table = await view(access, query, Portion(most=most, is_whole=True))
    if not (column := next((item for item in names if item in table.columns), None)):
        raise RefusedError(
            Text(
                "sort.no_such_column",
                view=name,
                column=quote(order.name),
                columns=", ".join(table.columns),
            )
        )
    rows = await _async_all_rows(table, partial(view, access, query), column, early)
    job = partial(_keys, rows, column, order, access.hass.config.units.temperature_unit)
    keys, notes = await access.hass.async_add_executor_job(job)
    ranked = replace(portion, rank=lambda key, _: keys.get(key) or ranked_key(None, order, key))
    if name == "episodes":
        # What stands beside its table describes the entities of the page.
        table = await view(access, query, ranked)
    else:
        shortlist = Shortlist[list[Any]](ranked)
        for key, cells in table.rows.items:
            shortlist.add(key, cells)
        table = replace(table, rows=shortlist.rows())
    if name == "now" and portion.after:
        notes.append("Each page is ranked anew, so a row that has changed may repeat or be missed.")
    return replace(table, notes=[*notes, *table.notes])


async def _async_all_rows(
    table: ViewTable,
    read: Callable[[Portion], Awaitable[ViewTable]],
    column: str,
    early: dict[str, Any],
) -> dict[Key, Row]:
    """Return each row by column, with its unit. A view may stop short of what was asked."""
    rows: dict[Key, Row] = {}
    for passes in range(1, _MOST_PASSES + 1):
        units = table.head.get("units", {})
        for key, cells in table.rows.items:
            row = dict(zip(table.columns, cells, strict=True))
            rows[key] = {"unit": units.get(row["entity_id"])} | row
        if not table.rows.has_more:
            return rows
        if table.rows.count > MOST_HELD_ROWS or passes == _MOST_PASSES:
            break
        table = await read(Portion(after=max(rows), most=MOST_HELD_ROWS, is_whole=True))
    others = Text("sort.or_by", columns=joined(Text("join.or"), early)) if early else ""
    raise RefusedError(
        Text("sort.too_many_rows", count=table.rows.count, column=column, others=others)
    )


def _keys(
    rows: dict[Key, Row], column: str, order: Order, temperature_unit: str
) -> tuple[dict[Key, Key], list[str]]:
    """Return each row's new key by its usual one, and notes on the rows that come last."""
    cells = {key: _cell(row[column], column) for key, row in rows.items()}
    notes = []
    if column in _READINGS:
        notes += _bring_to_one_unit(cells, rows, temperature_unit)
    if empty := sum(_cell(row[column], column) is None for row in rows.values()):
        notes.append(f"Rows with no {column} come last: {empty:,} of {len(rows):,}.")
    return {key: ranked_key(cell, order, key) for key, cell in cells.items()}, notes


def _cell(shown: Any, column: str) -> Cell:
    if not isinstance(shown, str):
        return None if shown is None else float(shown)
    if column in _TIMES:
        return datetime.fromisoformat(shown).timestamp()
    if column not in _READINGS:
        return shown
    number = to_number(shown)
    return None if shown in GAP_STATES else shown if number is None else number


def _bring_to_one_unit(
    cells: dict[Key, Cell], rows: dict[Key, Row], temperature_unit: str
) -> list[str]:
    """Convert the numbers, and empty the cells of those that cannot be."""
    numbers = {key: cell for key, cell in cells.items() if isinstance(cell, float)}
    units = {key: Unit(rows[key]["unit"], rows[key].get("class")) for key in numbers}
    scale = Scale.of(units.values(), temperature_unit=temperature_unit)
    for key, unit in units.items():
        cells[key] = scale.convert(numbers[key], unit) if scale.takes(unit) else None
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
