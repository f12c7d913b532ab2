"""Validators for single fields of a subscription."""

from dataclasses import replace
from datetime import UTC
import re

import voluptuous as vol

from homeassistant.const import (
    EVENT_CALL_SERVICE,
    EVENT_STATE_CHANGED,
    EVENT_STATE_REPORTED,
    MATCH_ALL,
)
from homeassistant.util import dt as dt_util

from ..common.errors import quote
from ..common.text import Text
from ..common.times import local_iso, parse_absolute
from ..home.conditions import Condition
from ..home.energy_items import METERS
from ..home.items import KNOWN_VALUES, Facet, Item
from ..home.redact import is_secret
from .kinds import AUTOMATION_FAILED, ENTITY_SILENT

COMMON_EVENT_TYPES = (
    EVENT_STATE_CHANGED,
    "automation_triggered",
    EVENT_CALL_SERVICE,
    "script_started",
    AUTOMATION_FAILED,
    ENTITY_SILENT,
)
_VALUE = re.compile(r"[\w.*-]+")
_FACET_VALUE = re.compile(r"[\w.-]+")


def watchable_event_type(name: str) -> str:
    """Validate the type of event to watch."""
    if name in (MATCH_ALL, EVENT_STATE_REPORTED) or not name.isprintable():
        raise vol.Invalid(Text("field.unwatchable_event", name=quote(name)))
    return name.lower() if name.lower() in COMMON_EVENT_TYPES else name


def is_id_or_pattern(item: str) -> bool:
    """Tell whether an item of `entity_filter` can be stored without a look at the home."""
    text = item.removeprefix("!").strip().lower()
    if "*" in text:
        return _VALUE.fullmatch(text) is not None
    # `pm2.5` and `ID.3` have the form of an id, and are words.
    domain, _, rest = text.partition(".")
    return domain in KNOWN_VALUES[Facet.DOMAIN] and _FACET_VALUE.fullmatch(rest) is not None


def stored_item(text: str) -> str:
    """Validate one item of `entityFilter`, in which names and words have become ids."""
    item = Item.parse(text.lower())
    if item.is_plain and item.terms[0].values[0] in METERS:
        return str(item)
    for term in item.terms:
        if term.facet and not all(map(_FACET_VALUE.fullmatch, term.values)):
            raise vol.Invalid(Text("field.needs_id", value=quote(text), facet=term.facet))
        if not all(map(_VALUE.fullmatch, term.values)):
            raise vol.Invalid(Text("field.not_selector", value=quote(text)))
    return str(item)


def stored_condition(text: str) -> str:
    """Validate one item of `onlyIf`, in which names and words have become ids."""
    condition = Condition.parse(text)
    if condition.other and not condition.other.entity_id:
        raise vol.Invalid(
            Text("field.needs_number", value=quote(text), operator=condition.operator)
        )
    terms = (term for item in condition.left.parsed_items for term in item.terms)
    if any(
        {".", "*"}.isdisjoint(value) for term in terms if not term.facet for value in term.values
    ):
        raise vol.Invalid(Text("field.not_condition", value=quote(text)))
    left = replace(condition.left, items=tuple(map(stored_item, condition.left.items)))
    return str(replace(condition, left=left))


def watchable_attribute(name: str) -> str:
    """Refuse an attribute that may hold a secret."""
    if is_secret(name):
        raise vol.Invalid(Text("field.secret_attribute", name=quote(name)))
    return name


def camera_id(name: str) -> str:
    """Validate a camera or image entity's id."""
    if not re.fullmatch(r"(?:camera|image)\.[a-z0-9_]+", name.lower()):
        raise vol.Invalid(Text("field.not_camera", name=quote(name)))
    return name.lower()


def units(by_quantity: dict[str, object]) -> dict[str, object]:
    """Validate `boundUnits`."""
    for unit in by_quantity.values():
        if not (unit and isinstance(unit, str)):
            raise vol.Invalid(Text("field.not_unit", value=quote(unit)))
    return by_quantity


def user_id(text: str) -> str:
    """Validate the id of a Home Assistant user."""
    if not re.fullmatch(r"[0-9a-f]{32}", text):
        raise vol.Invalid(Text("field.not_user", value=quote(text)))
    return text


def iso_moment(value: str) -> str:
    """Validate a time, and return it with its offset."""
    zone = dt_util.get_default_time_zone()
    try:
        # Seconds or milliseconds since 1970, as scripts write them.
        if re.fullmatch(r"1\d{9}(\d{3})?(\.\d+)?", value):
            number = float(value)
            return local_iso(number / 1000 if number > 1e11 else number, zone)
        moment = parse_absolute(value, zone)
        moment.astimezone(UTC).astimezone(zone)  # Fails at the ends of the calendar.
    except ValueError, OverflowError, OSError:
        raise vol.Invalid(Text("field.ambiguous_time", value=quote(value))) from None
    return moment.isoformat()
