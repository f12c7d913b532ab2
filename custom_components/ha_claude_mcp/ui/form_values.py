"""Goes between a subscription and what its form shows.

Only what the person changed is ever saved, so the form need not be able to show every value.
"""

from collections.abc import Mapping
from contextlib import suppress
from datetime import timedelta
import json
from typing import Any

import voluptuous as vol

from homeassistant.const import EVENT_STATE_CHANGED
from homeassistant.core import valid_entity_id
from homeassistant.util import dt as dt_util

from ..common.validators import JsonObject, validate
from ..subscriptions.models import SETTABLE_FIELDS, Changes, Subscription
from ..tools.manage.tool import ARGUMENTS

# By the names of the form's fields, without its sections.
type Values = dict[str, Any]

BLANK = Subscription(record={}, name="", event_type=str(EVENT_STATE_CHANGED))
_DURATIONS = ("for_seconds", "repeat_seconds", "cooldown_seconds")
# What a field means when it is left alone. Choosing it unsets the field.
_DEFAULTS = {"mode": "change", "priority": "normal", "for_seconds": 0, "repeat_seconds": 0}
# The arguments that are two fields.
HOURS = {"between": ("between_start", "between_end"), "quiet_hours": ("quiet_start", "quiet_end")}
_MIDNIGHT = "00:00"


def values_of(subscription: Subscription) -> Values:
    """Return what the form shows of a subscription. Empty fields are left out."""
    values = {name: getattr(subscription, name) for name in SETTABLE_FIELDS}
    items = values.pop("entity_filter")
    values["entities"] = [item for item in items if valid_entity_id(item)]
    values["selectors"] = [item for item in items if not valid_entity_id(item)]
    for name, (start, end) in HOURS.items():
        if hours := values.pop(name):
            clocks = hours.replace("24:00", _MIDNIGHT).split("-")
            values[start], values[end] = (f"{clock}:00" for clock in clocks)
    for name in _DURATIONS:
        if values[name] or name == "cooldown_seconds":
            values[name] = as_duration(values[name])
        else:
            del values[name]
    if subscription.expiry is not None:
        values["expires_at"] = _as_typed(subscription.expiry)
    if subscription.only_time is not None:
        # Its `once` comes with the date, and must not stay when that goes.
        values["at"], values["once"] = [_as_typed(subscription.only_time)], False
    # An option's value is part of a translation's key, which has no spaces.
    values["window"] = (subscription.window or "").replace(" ", "_")
    values["mode"] = subscription.mode or _DEFAULTS["mode"]
    values["event_data"] = _as_pairs(subscription.event_data)
    return {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in values.items()
        if not is_empty(value)
    }


def as_duration(seconds: int) -> dict[str, int]:
    """Return seconds as a duration field holds them."""
    minutes, seconds = divmod(seconds, 60)
    return {"hours": minutes // 60, "minutes": minutes % 60, "seconds": seconds}


def seconds_in(duration: Mapping[str, Any]) -> float:
    """Return the seconds of a duration field."""
    return timedelta(**{key: float(duration[key]) for key in duration}).total_seconds()


def _as_pairs(data: Mapping[str, Any]) -> str:
    """Return event data as people type it, if that reads back the same, and otherwise as JSON."""
    pairs = ", ".join(f"{key}: {value}" for key, value in data.items())
    with suppress(vol.Invalid):
        if not data or JsonObject()(pairs) == data:
            return pairs
    return json.dumps(dict(data), ensure_ascii=False)


def _as_typed(moment: float) -> str:
    local = dt_util.as_local(dt_util.utc_from_timestamp(moment))
    return local.replace(tzinfo=None).isoformat(" ", "minutes")


def changes_between(shown: Values, typed: Values, current: Subscription) -> Changes:
    """Return what the person changed, validated as the tool's arguments are."""
    before, after = _arguments(shown), _arguments(typed)
    changed = {
        name: value
        for name, value in after.items()
        if _as_in_browser(value) != _as_in_browser(before[name])
    }
    if "entity_filter" in changed:
        # Two of the form's fields share it, and it may have been changed meanwhile.
        old, new = before["entity_filter"] or [], after["entity_filter"] or []
        kept = [item for item in current.entity_filter if item in new or item not in old]
        changed["entity_filter"] = kept + [item for item in new if item not in old] or None
    valid = validate(ARGUMENTS, {"action": "update", **changed})
    return {name: valid.get(name) for name in changed}


def filter_items(values: Values) -> list[str]:
    """Return the entities and selectors as one filter."""
    items = (*(values.get("entities") or ()), *(values.get("selectors") or ()))
    return [item for item in items if item.strip()]


def _arguments(values: Values) -> dict[str, Any]:
    """Return every settable field, with None for one that is not set."""
    given: Values = values | {"entity_filter": filter_items(values)}
    # Left alone it shows the default, so whoever empties it wants none.
    given.setdefault("cooldown_seconds", as_duration(0))
    given |= {name: _hours(*map(values.get, fields)) for name, fields in HOURS.items()}
    arguments = {}
    for name in SETTABLE_FIELDS:
        value = given.get(name)
        if name in _DURATIONS and value is not None:
            value = seconds_in(value)
        elif isinstance(value, list):
            value = [item for item in value if item != ""]
        arguments[name] = None if is_empty(value) or value == _DEFAULTS.get(name) else value
    return arguments


def _hours(start: str | None, end: str | None) -> str | None:
    if not (start or end):
        return None
    start, end = start or _MIDNIGHT, end or _MIDNIGHT
    is_whole_day = start.startswith(_MIDNIGHT) and end.startswith(_MIDNIGHT)
    return f"{start}-{'24:00' if is_whole_day else end}"


def is_set(name: str, values: Values) -> bool:
    """Tell whether a field holds anything but what it means when it is left alone."""
    value = values.get(name)
    if name in ("for_seconds", "repeat_seconds") and value:
        return seconds_in(value) > 0
    if isinstance(value, list):
        return any(str(item).strip() for item in value)
    return not (is_empty(value) or value == values_of(BLANK).get(name))


def is_empty(value: Any) -> bool:
    """Tell whether a field holds nothing. The number 0 is something."""
    return (
        value is None
        or value is False
        or (isinstance(value, str | list | tuple | Mapping) and not value)
    )


def _as_in_browser(value: Any) -> str:
    """Return a value as it compares after JavaScript, whose numbers are all floats, has held it."""
    return json.dumps(json.loads(json.dumps(value), parse_int=float), sort_keys=True)
