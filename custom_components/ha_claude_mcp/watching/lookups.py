"""Looks up what a subscription's `message` asks for, when it matches. No secret is kept."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

from ..alerts.match import Match
from ..alerts.redaction import detail_text, redact_value
from ..common.errors import clip
from ..home.particulars import without_codes
from ..home.redact import HIDDEN, is_secret, scrub
from ..home.values import Reading, ValueReader
from ..subscriptions.template import ATTRIBUTE, Template

# More than a message has room for.
_MOST_SUBJECTS = 30
_MOST_KEYS = 100
_MOST_KEYS_IN_ALL = 300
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
    if is_secret(attribute):
        return HIDDEN
    reader = ValueReader(attribute or None, temperature_unit=None)
    value = reader.of_row(entity_id, reading.state, without_codes(reading.attributes))
    return redact_value(entity_id, value.text, reading)


class EventData:
    """The texts of one event's data, as they may be shown."""

    def __init__(self, data: Mapping[str, Any]) -> None:
        # The data, and then the objects in it that are under no secret key.
        self._levels = [data]
        self._secrets: list[str] = []
        items = (item for level in self._levels for item in islice(level.items(), _MOST_KEYS))
        for key, value in islice(items, _MOST_KEYS_IN_ALL):
            if is_secret(str(key)):
                self._secrets.append(detail_text(value))
            elif isinstance(value, Mapping):
                self._levels.append(value)

    def at(self, path: str) -> str:
        """Return the value at a path, or nothing if there is none."""
        keys = path.split(".")
        if any(map(is_secret, keys)):
            return HIDDEN
        # Few people know how deep an event keeps a key, so the outer ones may be left out.
        found = (_at(level, keys) for level in self._levels)
        value = next((item for item in found if item is not None), None)
        if isinstance(value, Mapping):
            value = next(filter(None, map(value.get, _TITLES)), None)
        return self.shown(detail_text(without_codes({keys[-1]: value})[keys[-1]]))

    def shown(self, text: str) -> str:
        """Return a text with no secret. A code that has a key of its own may recur in it."""
        for secret in (item for item in self._secrets if len(item) > 2):
            text = text.replace(secret, HIDDEN)
        return clip(scrub(text), 200)


def _at(value: Any, keys: list[str]) -> Any:
    for key in keys:
        if isinstance(value, list | tuple) and key.isdecimal() and int(key) < len(value):
            value = value[int(key)]
        else:
            value = value.get(key) if isinstance(value, Mapping) else None
    return value
