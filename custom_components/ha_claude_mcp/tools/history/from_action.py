"""Turns what YAML, templates and targets produce into the tool's arguments.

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

from ...home.items import GROUP_FACETS
from ..arguments import Arguments

# Not 2:00:00, which is how a template writes a span.
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d|\d\d:\d\d:\d\d(\.\d+)?")
# From 2001 on, so that a date such as 20260216 is not taken for one.
_FIRST_TIMESTAMP, _LAST_TIMESTAMP = 10**9, 2**33


def arguments_of(data: Mapping[Any, Any]) -> Arguments:
    """Return the tool's arguments for an action's data, into which core has merged its target."""
    arguments = {str(name): _as_list_if_several(value) for name, value in data.items()}
    for name in arguments.keys() & _READERS:
        arguments[name] = _READERS[name](arguments[name])
    if "state" in arguments:
        of_attribute = bool(arguments.get("attribute"))
        arguments["state"] = _state(arguments["state"], of_attribute=of_attribute)
    places = [
        f"{facet}:{place_id}"
        for facet in GROUP_FACETS
        for place_id in cv.ensure_list_csv(arguments.pop(f"{facet}_id", None))
        if place_id != ENTITY_MATCH_NONE
    ]
    if places:
        arguments["entity_id"] = [*cv.ensure_list(arguments.get("entity_id")), *places]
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
    if isinstance(value, list):
        return [_state(item, of_attribute=of_attribute) for item in value]
    if not isinstance(value, bool):
        return value
    word = STATE_ON if value else STATE_OFF
    return f"{word},{str(value).lower()}" if of_attribute else word


def _moment(value: Any) -> Any:
    if isinstance(value, date | time):
        value = value.isoformat()
    if isinstance(value, str) and _TIME_OF_DAY.fullmatch(value.strip()):
        return f"today {value}"
    if isinstance(value, int | float) and _FIRST_TIMESTAMP <= value < _LAST_TIMESTAMP:
        return dt_util.utc_from_timestamp(value).isoformat()
    if isinstance(value, dict | timedelta) and (seconds := _seconds_in(value)) is not None:
        return f"{seconds:f}s"
    return value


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
    "start_time": _moment,
    "end_time": _moment,
    "merge_gap_seconds": _seconds,
    "min_seconds": _seconds,
}
