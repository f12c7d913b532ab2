"""Validates a subscription's record, the same way from a tool call and from the file."""

from collections.abc import Mapping
from functools import lru_cache
import re
from typing import Any

import voluptuous as vol

from homeassistant.util import dt as dt_util

from ..common.errors import RefusedError, nearest, quote
from ..common.jsontext import MAX_NESTING, check_json
from ..common.replies import size_of
from ..common.text import Argument, Text
from ..common.validators import validate
from .combinations import check_combination
from .models import FIELDS, SETTABLE_FIELDS, Record, Subscription

# A whole record has to fit in a reply, with room for notes.
MAX_RECORD_CHARACTERS = 14_000
_MAX_UNKNOWN_KEYS = 100
# Holds whatever a person wants to keep in a record. No format will give it a meaning.
CUSTOM = "custom"

_SCHEMA = vol.Schema({vol.Optional(field.key): field.validator for field in FIELDS.values()})
KNOWN_KEYS = frozenset(field.key for field in FIELDS.values())
# Added after the first format. People's own keys, such as `model`, are often close to these.
LATER_FIELDS = frozenset(
    {"mode", "resetAt", "at", "days", "repeatSeconds", "notifyResolved", "priority", "camera"}
    | {"createdBy", "boundUnits"}
    | {"message", "measure", "window", "oncePer", "quietHours"}
)
# Every stored record has these keys.
_DEFAULTS = {"entityFilter": None, "description": "", "enabled": True}
_KEYS_BY_SPELLING = {field.key.lower(): field.key for field in FIELDS.values()}
_FIRST_KEYS_BY_SPELLING = {key.lower(): key for key in KNOWN_KEYS - LATER_FIELDS}
# Left as unknown keys, these would silently widen a subscription.
_MISTAKEN_KEYS = {
    **dict.fromkeys(("entity", "entities", "entityid", "entityids"), "entityFilter"),
    **dict.fromkeys(("filter", "filters", "pattern", "patterns"), "entityFilter"),
    **dict.fromkeys(("to", "state"), "toState"),
    "from": "fromState",
    **dict.fromkeys(("for", "duration"), "forSeconds"),
    **dict.fromkeys(("if", "condition", "conditions"), "onlyIf"),
    "cooldown": "cooldownSeconds",
    **dict.fromkeys(("expires", "expiry", "until"), "expiresAt"),
    **dict.fromkeys(("disabled", "active"), "enabled"),
}


def now_iso() -> str:
    """Return the current time as it is stored."""
    return dt_util.utcnow().isoformat()


def read_record(given: Any) -> Record:
    """Return a record in its stored form, with unknown keys kept. Ids and dates are not added."""
    if not isinstance(given, Mapping):
        raise RefusedError(Text("record.not_object", value=quote(given)))
    known, unknown = _split_and_validate(given)
    _check_unknown(unknown, known)
    if known.get("mode") == "change":
        del known["mode"]
    _check_whole(known)
    known = _DEFAULTS | known
    # Leaving out what the store changes by itself, so that it can always do so.
    settable = [known.get(field.key) for field in SETTABLE_FIELDS.values()]
    if size_of(settable) > MAX_RECORD_CHARACTERS:
        raise RefusedError(Text("record.too_long", limit=MAX_RECORD_CHARACTERS))
    in_order = {field.key: known[field.key] for field in FIELDS.values() if field.key in known}
    return in_order | unknown


def _split_and_validate(given: Mapping[str, Any]) -> tuple[Record, Record]:
    """Return the known keys, validated and in their stored spelling, and the unknown ones."""
    known: Record = {}
    unknown: Record = {}
    respelled: list[Record] = []
    for spelling, value in given.items():
        key = stored_key(spelling)
        if key in known:
            respelled.append({key: value})
        elif key in KNOWN_KEYS:
            known[key] = value
        else:
            unknown[spelling] = value
        if len(unknown) - (CUSTOM in unknown) > _MAX_UNKNOWN_KEYS:
            raise RefusedError(Text("record.too_many_unknown_keys", limit=_MAX_UNKNOWN_KEYS))
    known = validate(_SCHEMA, known)
    for repeat in respelled:
        for key, value in validate(_SCHEMA, repeat).items():
            if known.setdefault(key, value) != value:
                raise RefusedError(Text("record.key_twice", argument=Argument(key)))
    return known, unknown


def _check_whole(known: Record) -> None:
    for key in ("name", "eventType"):
        if not known.get(key):
            raise RefusedError(Text("record.key_missing", argument=Argument(key)))
    check_combination(Subscription.from_record(known))


def stored_key(spelling: str) -> str:
    """Return a known key as it is stored, however it was spelled, and any other as it is."""
    if spelling in KNOWN_KEYS:
        return spelling
    return _KEYS_BY_SPELLING.get(_squeeze(spelling), spelling)


def slip_for(spelling: str, value: Any) -> str | None:
    """Return the field that an unknown key was most likely meant to be."""
    meant = _likely_meant(_squeeze(spelling))
    # `day: sunday` is a slip, and `model: Aqara` is not.
    return None if meant in LATER_FIELDS and not is_valid(meant, value) else meant


def is_valid(key: str, value: Any) -> bool:
    """Tell whether a field can take a value."""
    try:
        validate(_SCHEMA, {key: value})
    except RefusedError:
        return False
    return True


def _check_unknown(unknown: Record, known: Record) -> None:
    check_json(unknown, MAX_NESTING - 3)  # The file's envelope takes three levels.
    for spelling, value in unknown.items():
        meant = slip_for(spelling, value)
        # Every saved record has `enabled`, so its presence settles nothing.
        if meant and (meant == "enabled" or known.get(meant) in (None, [], {})):
            raise RefusedError(Text("record.unknown_key", spelling=quote(spelling), meant=meant))


def _squeeze(spelling: str) -> str:
    return re.sub(r"[\s_-]", "", spelling[:100]).lower()


@lru_cache(maxsize=256)
def _likely_meant(spelling: str) -> str | None:
    if spelling in _MISTAKEN_KEYS:
        return _MISTAKEN_KEYS[spelling]
    close = nearest(spelling, _FIRST_KEYS_BY_SPELLING, 0.82)
    meant = _KEYS_BY_SPELLING.get(close or nearest(spelling, _KEYS_BY_SPELLING, 0.82) or "")
    return None if meant in ("id", "boundUnits", "createdBy", "createdAt", "updatedAt") else meant
