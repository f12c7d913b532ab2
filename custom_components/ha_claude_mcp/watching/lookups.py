"""Looks up what a subscription's `message` asks for, when it matches. No secret is kept."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

from ..alerts.match import Match
from ..alerts.redaction import detail_text
from ..common.errors import clip
from ..home.particulars import without_codes
from ..home.redact import HIDDEN, is_secret, scrub
from ..home.values import Reading, ValueReader, is_secret_in
from ..subscriptions.template import ATTRIBUTE, Template

# More than a message has room for.
_MOST_SUBJECTS = 30
_MOST_KEYS = 100
_DEPTH = 3
# What stands for a whole object, such as an item of a list.
_TITLES = ("name", "summary", "title")


def with_values(
    template: Template, match: Match, reading_of: Callable[[str], Reading | None]
) -> Match:
    """Return a match with the states and attributes that a message shows."""
    wanted = {entity_id: template.paths(entity_id) for entity_id in template.entity_ids}
    # A change brings its state along, and an event or a silence does not.
    of_subjects = template.paths(ATTRIBUTE) + (template.paths("state") if match.new is None else [])
    for entity_id in match.subjects[:_MOST_SUBJECTS] if of_subjects else ():
        wanted[entity_id] = wanted.get(entity_id, []) + of_subjects
    found = {
        entity_id: {path: _value(entity_id, reading, path) for path in paths}
        for entity_id, paths in wanted.items()
        if (reading := reading_of(entity_id))
    }
    return replace(match, values={"": {}} | match.values | found)


def _value(entity_id: str, reading: Reading, attribute: str) -> str:
    if is_secret(attribute) or is_secret_in(entity_id, reading):
        return HIDDEN
    reader = ValueReader(attribute or None, temperature_unit=None)
    return scrub(reader.of_row(entity_id, reading.state, without_codes(reading.attributes)).text)


def data_text(data: Mapping[str, Any], path: str) -> str:
    """Return a value of an event's data as text that may be shown, or nothing if it has none."""
    keys = path.split(".")
    if any(map(is_secret, keys)):
        return HIDDEN
    # Few people know how deep an event keeps a key, so the outer ones may be left out.
    found = (_at(level, keys) for level in _levels(data))
    value = next((item for item in found if item is not None), None)
    if isinstance(value, Mapping):
        value = next(filter(None, map(value.get, _TITLES)), None)
    return open_text(data, detail_text(value))


def open_text(data: Mapping[str, Any], text: str) -> str:
    """Return a text of an event's with no secret. A code under its own key may recur in it."""
    for level in _levels(data):
        for key, value in islice(level.items(), _MOST_KEYS):
            if is_secret(str(key)) and len(secret := detail_text(value)) > 2:
                text = text.replace(secret, HIDDEN)
    return clip(scrub(text), 200)


def _levels(data: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    """Return the data, and then the objects in it that are under no secret key."""
    levels, outer = [data], [data]
    for _ in range(_DEPTH):
        items = (item for level in outer for item in islice(level.items(), _MOST_KEYS))
        inner = (it for key, it in items if isinstance(it, Mapping) and not is_secret(str(key)))
        levels += (outer := list(islice(inner, _MOST_KEYS)))
    return levels


def _at(value: Any, keys: list[str]) -> Any:
    for key in keys:
        if isinstance(value, list | tuple) and key.isdecimal() and int(key) < len(value):
            value = value[int(key)]
        else:
            value = value.get(key) if isinstance(value, Mapping) else None
    return value
