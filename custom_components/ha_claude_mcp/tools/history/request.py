"""A question as it is carried from page to page, and the query that it stands for."""

from dataclasses import dataclass
from typing import Any

from homeassistant.helpers.json import json_bytes
from homeassistant.util import dt as dt_util

from ...chart.compose import RESOLUTION
from ...common.clock import DAY
from ...common.errors import RefusedError, quote
from ...common.hours import Hours
from ...common.replies import bad_cursor, decode_cursor, encode_cursor
from ...common.text import Text, joined
from ...common.times import parse_time
from ...history.models import Query
from ...history.rank.lineup import checksum
from ...history.views.base import STRETCH_ARGUMENTS
from ...history.views.details import Place
from ...history.views.runner import VIEWS, TablePosition
from ...history.views.summary import Position, SummaryView
from ...history.window import Window, on_tick, read_window
from ...home.conditions import Condition, Threshold
from ...home.redact import is_secret
from ..arguments import Arguments, read_arguments
from .arguments import CARRIED_BY_CURSOR

_SUMMARY = SummaryView.name
_FOR_ALL_VIEWS = ("view", "sort", "limit")
# Left out with a note where they do not apply. Any other would change what was asked.
_ONLY_FORM = ("period", "minimal_response", "significant_changes_only", "chart")
_DEFAULTS: Arguments = {
    "view": _SUMMARY,
    "period": "auto",
    "minimal_response": True,
    "significant_changes_only": False,
    "only_if": [],
    "state": [],
    "days": [],
    "merge_gap_seconds": 0,
    "min_seconds": 0,
}
# A cursor carries only_if, and must leave room for an answer.
MAX_ONLY_IF_BYTES = 2000
# A relation is between daily figures, and takes many.
_AGAINST_SECONDS = 90 * DAY
_BRIEF = ("sort", "compare", "against", "group_by")
_QUESTION_TYPES = (int, dict, float, float)


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    """What a cursor carries: the first call's question, and where a page begins."""

    items: list[str]
    arguments: Arguments
    window: Window
    position: Position | TablePosition
    wants_chart: bool
    # On what was assumed.
    notes: list[str]

    @property
    def view(self) -> str:
        """Return the name of the view."""
        return str(self.arguments.get("view", _SUMMARY))

    def cursor_at(self, position: Position | TablePosition) -> str:
        """Return the cursor of the page that begins at a position."""
        question = (_fingerprint(self.items), self.arguments, self.window.start, self.window.end)
        if isinstance(position, Position):
            return encode_cursor(*question, position.entity, *position.place, position.summarised)
        number, text = position.after or (0, "")
        return encode_cursor(*question, float(number), text, position.shown)

    def query(self) -> Query:
        """Return the query."""
        arguments = _with_defaults(self.arguments)
        if (attribute := arguments.get("attribute")) and is_secret(attribute):
            raise RefusedError(Text("history.secret_attribute", attribute=quote(attribute)))
        for name in ("only_if", "state"):
            if len(json_bytes(arguments[name])) > MAX_ONLY_IF_BYTES:
                raise RefusedError(
                    Text("history.only_if_too_long", name=name, limit=MAX_ONLY_IF_BYTES)
                )
        between, end = arguments.get("between"), arguments.get("end_time")
        return Query(
            items=self.items,
            window=self.window,
            period=arguments["period"],
            minimal=arguments["minimal_response"],
            significant_only=arguments["significant_changes_only"],
            attribute=attribute,
            threshold=Threshold.of(arguments.get("above"), arguments.get("below")),
            only_if=tuple(map(Condition.parse, arguments["only_if"])),
            hours=Hours.parse(between) if between else None,
            days=tuple(arguments["days"]),
            group_by=arguments.get("group_by"),
            against=arguments.get("against"),
            future_end=parse_time(end, self.window.end, self.window.zone) if end else None,
            curves=RESOLUTION if self.wants_chart else None,
            states=tuple(arguments["state"]),
            merge_gap_seconds=arguments["merge_gap_seconds"],
            min_seconds=arguments["min_seconds"],
            compare=arguments.get("compare"),
            start_text=arguments.get("start_time"),
            sort=arguments.get("sort"),
            with_hints=self.position in (Position(), TablePosition()),
            is_any_size=bool(arguments.get("sort") and "limit" in arguments)
            or "group_by" in arguments,
        )


def read_request(arguments: Arguments) -> Request:
    """Return a first page's request, with its window fixed, or the one that a cursor carries."""
    items = arguments.pop("entity_id")
    if cursor := arguments.pop("cursor", None):
        return _resumed_request(cursor, items, arguments)
    notes, view = _drop_unused(arguments), arguments.get("view", _SUMMARY)
    window, future_end = read_window(
        # It stays in the cursor, as it tells compare which period was meant.
        start_text=arguments.get("start_time"),
        end_text=arguments.pop("end_time", None),
        now=dt_util.utcnow().timestamp(),
        zone=dt_util.get_default_time_zone(),
        seconds=_AGAINST_SECONDS if "against" in arguments else VIEWS[view].default_seconds,
    )
    if future_end:
        # Later pages forecast up to the same moment.
        arguments["end_time"] = window.iso(future_end)
    return Request(
        items=items,
        wants_chart=arguments.pop("chart", False),
        arguments=arguments,
        window=window,
        position=Position() if view == _SUMMARY else TablePosition(),
        notes=notes,
    )


def _with_defaults(arguments: Arguments) -> Arguments:
    """Fill in what was left out. Some questions get summaries alone, unless they say otherwise."""
    is_summary = arguments.get("view", _SUMMARY) == _SUMMARY
    is_brief = is_summary and any(map(arguments.get, _BRIEF))
    return _DEFAULTS | ({"period": "total"} if is_brief else {}) | arguments


def _fingerprint(items: list[str]) -> int:
    """Return what stands for entity_id, which is too long to carry."""
    return checksum(",".join(items).lower())


def _resumed_request(cursor: str, items: list[str], given: Arguments) -> Request:
    """Unpack a cursor. It carries the first page's arguments, and its window stays fixed."""
    (made_for, first, start, end), position = _decode(cursor)
    first = read_arguments(CARRIED_BY_CURSOR, first)
    view = first.get("view", _SUMMARY)
    is_in_range = -1e6 < start < end < dt_util.utcnow().timestamp() + 3600
    if not is_in_range or isinstance(position, Position) != (view == _SUMMARY):
        raise bad_cursor()
    for name in ("start_time", "end_time"):
        given.pop(name, None)
    given.setdefault("view", view)
    if given["view"] == view:
        _drop_unused(given)
    wants_chart = given.pop("chart", False)
    asked = _with_defaults(first)
    differing = [name for name in given if asked.get(name) != given[name]]
    if made_for != _fingerprint(items) or differing:
        raise RefusedError(
            Text("cursor.other_request", argument=next(iter(differing), "entity_id"))
        )
    return Request(
        items=items,
        arguments=first,
        window=Window(on_tick(start), on_tick(end), dt_util.get_default_time_zone()),
        position=position,
        wants_chart=wants_chart,
        notes=[],
    )


def _decode(cursor: str) -> tuple[list[Any], Position | TablePosition]:
    try:
        *question, number, text, shown = decode_cursor(cursor, *_QUESTION_TYPES, float, str, int)
    except RefusedError:
        return _decode_summary(cursor)
    if shown < 0:
        raise bad_cursor()
    return question, TablePosition(after=(number, text), shown=shown)


def _decode_summary(cursor: str) -> tuple[list[Any], Position]:
    fields = decode_cursor(cursor, *_QUESTION_TYPES, int, float, int, int)
    *question, entity, moment, skip, summarised = fields
    end = question[-1]
    if not 0 <= moment < end or min(skip, summarised) < 0:
        raise bad_cursor()
    return question, Position(entity=entity, place=Place(moment, skip), summarised=summarised)


def _drop_unused(arguments: Arguments) -> list[str]:
    """Remove the arguments that the view does not take, and return notes on them, or refuse."""
    view = arguments.get("view", _SUMMARY)
    unused = sorted(arguments.keys() - {*VIEWS[view].arguments, *_FOR_ALL_VIEWS})
    for name in unused:
        value = arguments.pop(name)
        asks_nothing = value == [] or (value == 0 and name in STRETCH_ARGUMENTS)
        if not asks_nothing and name not in _ONLY_FORM:
            others = joined(Text("join.or"), (key for key in VIEWS if name in VIEWS[key].arguments))
            raise RefusedError(Text("history.view_takes_no", view=view, name=name, others=others))
    return [f"view={view} does not use {', '.join(unused)}."] if unused else []
