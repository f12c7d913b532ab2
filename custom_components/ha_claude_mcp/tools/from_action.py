"""Turns what YAML, templates and targets produce into a tool's arguments.

Whatever is not recognised is left as it is, for the tool to read or to refuse.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import date, time, timedelta
import re
from typing import Any

import voluptuous as vol

from homeassistant.const import ENTITY_MATCH_ALL, ENTITY_MATCH_NONE, STATE_OFF, STATE_ON
from homeassistant.helpers import config_validation as cv
from homeassistant.util import dt as dt_util

from ..common.clock import DAY
from ..common.errors import RefusedError
from ..common.text import Text
from ..home.items import GROUP_FACETS
from .arguments import Arguments

# Not 2:00:00, which is how a template writes a span.
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d|\d\d:\d\d:\d\d(\.\d+)?")
# From 2001 on, so that a date such as 20260216 is not taken for one.
_FIRST_TIMESTAMP, _LAST_TIMESTAMP = 10**9, 2**33
_PLACES = tuple(f"{facet}_id" for facet in GROUP_FACETS)
_STATES = ("state", "to_state", "from_state")


def arguments_of(data: Mapping[Any, Any], *, selector: str) -> Arguments:
    """Return the arguments for an action's data. Its target joins the argument `selector`."""
    arguments = {str(name): _as_list_if_several(value) for name, value in data.items()}
    for name in arguments.keys() & _READERS:
        arguments[name] = _READERS[name](arguments[name])
    for name in arguments.keys() & _STATES:
        arguments[name] = _state(arguments[name], of_attribute=bool(arguments.get("attribute")))
    # Core has merged the target into the data.
    is_selecting = not arguments.keys().isdisjoint((selector, "entity_id", *_PLACES))
    targeted = [
        f"{facet}:{place_id}"
        for facet in GROUP_FACETS
        for place_id in cv.ensure_list_csv(arguments.pop(f"{facet}_id", None))
        if place_id != ENTITY_MATCH_NONE
    ]
    if selector != "entity_id":
        targeted[:0] = filter(None, cv.ensure_list(arguments.pop("entity_id", None)))
    if targeted:
        arguments[selector] = [*cv.ensure_list(arguments.get(selector)), *targeted]
    # A template that has found nothing must not stand for the whole home.
    if is_selecting and selector != "entity_id" and not arguments.get(selector):
        raise RefusedError(Text("arguments.selects_nothing"))
    return arguments


def _as_list_if_several(value: Any) -> Any:
    if isinstance(value, set | frozenset):
        # In a fixed order, which a cursor depends on.
        return sorted(value, key=str)
    return list(value) if isinstance(value, tuple) else value


def _entities(value: Any) -> Any:
    if value == ENTITY_MATCH_ALL:
        return "*"
    return None if value == ENTITY_MATCH_NONE else value


def _state(value: Any, *, of_attribute: bool) -> Any:
    """Undo YAML's reading of a bare on or off. An attribute may hold that word or a boolean."""
    if not any(isinstance(item, bool) for item in cv.ensure_list(value)):
        return value
    states = []
    for item in cv.ensure_list(value):
        states.append((STATE_ON if item else STATE_OFF) if isinstance(item, bool) else item)
        if of_attribute and isinstance(item, bool):
            states.append(str(item).lower())
    return states


def _moment(value: Any) -> Any:
    """Read a time, or a span from now."""
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, int | float) and _FIRST_TIMESTAMP <= value < _LAST_TIMESTAMP:
        return dt_util.utc_from_timestamp(value).isoformat()
    if isinstance(value, dict | timedelta) and (seconds := _seconds_in(value)) is not None:
        return f"{seconds:f}s"
    return value


def _moment_past(value: Any) -> Any:
    value = _moment(value)
    is_today = isinstance(value, str) and _TIME_OF_DAY.fullmatch(value.strip())
    return f"today {value}" if is_today else value


def _moment_ahead(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_moment_ahead, value))
    # YAML reads a bare 22:30 as 1350, which cannot be told from 13:50 typed with no colon.
    if isinstance(value, int) and 60 <= value < DAY:
        raise RefusedError(Text("arguments.time_needs_quotes", number=value))
    return _moment(value)


def _seconds(value: Any) -> Any:
    seconds = _seconds_in(value)
    return value if seconds is None else seconds


def _seconds_in(duration: Any) -> float | None:
    """Read a duration as core does: a number, `00:05:00` or `{minutes: 5}`."""
    with suppress(vol.Invalid, OverflowError, ValueError):
        if not isinstance(duration, bool):
            period: timedelta = cv.positive_time_period(duration)
            return period.total_seconds()
    return None


_READERS: dict[str, Callable[[Any], Any]] = {
    "entity_id": _entities,
    **dict.fromkeys(("start_time", "end_time"), _moment_past),
    **dict.fromkeys(("at", "expires_at"), _moment_ahead),
    **dict.fromkeys(("merge_gap_seconds", "min_seconds", "wait_seconds"), _seconds),
    **dict.fromkeys(("for_seconds", "repeat_seconds", "cooldown_seconds"), _seconds),
}
