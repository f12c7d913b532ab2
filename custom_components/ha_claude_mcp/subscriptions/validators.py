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
from ..common.language import say
from ..common.times import local_iso, parse_absolute
from ..home.conditions import Condition
from ..home.items import KNOWN_VALUES, Facet, Item
from ..home.redact import is_secret
from .hours import Hours
from .triggers import AUTOMATION_FAILED, ENTITY_SILENT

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
        raise vol.Invalid(
            say(t"{quote(name)} cannot be watched. Name one event type, such as state_changed.")
        )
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
    for term in item.terms:
        if term.facet and not all(map(_FACET_VALUE.fullmatch, term.values)):
            raise vol.Invalid(say(t"{quote(text)} needs an id after {term.facet}:, not a name."))
        if not all(map(_VALUE.fullmatch, term.values)):
            raise vol.Invalid(
                say(
                    t"{quote(text)} is not an entity id or a pattern such as light.* or "
                    t"!light.hall, or a selector such as class:door & area:hall."
                )
            )
    return str(item)


def stored_condition(text: str) -> str:
    """Validate one item of `onlyIf`, in which names and words have become ids."""
    condition = Condition.parse(text)
    if condition.other and not condition.other.entity_id:
        raise vol.Invalid(
            say(t"{quote(text)} needs a number or an entity id after {condition.operator}.")
        )
    terms = (term for item in condition.left.parsed_items for term in item.terms)
    if any(
        {".", "*"}.isdisjoint(value) for term in terms if not term.facet for value in term.values
    ):
        raise vol.Invalid(say(t"{quote(text)} is not a condition such as binary_sensor.window=on."))
    left = replace(condition.left, items=tuple(map(stored_item, condition.left.items)))
    return str(replace(condition, left=left))


def watchable_attribute(name: str) -> str:
    """Refuse an attribute that may hold a secret."""
    if is_secret(name):
        raise vol.Invalid(
            say(t"{quote(name)} may hold a code or a token, so it cannot be watched.")
        )
    return name


def notify_target(name: str) -> str:
    """Validate a notify entity or service, adding `notify.` if it is left out."""
    name = name.lower() if "." in name else f"notify.{name.lower()}"
    if not re.fullmatch(r"notify\.[a-z0-9_]+", name):
        raise vol.Invalid(say(t"{quote(name)} is not a notify entity or service."))
    return name


def camera_id(name: str) -> str:
    """Validate a camera or image entity's id."""
    if not re.fullmatch(r"(?:camera|image)\.[a-z0-9_]+", name.lower()):
        raise vol.Invalid(say(t"{quote(name)} is not the id of a camera or an image."))
    return name.lower()


def user_id(text: str) -> str:
    """Validate the id of a Home Assistant user."""
    if not re.fullmatch(r"[0-9a-f]{32}", text):
        raise vol.Invalid(say(t"{quote(text)} is not the id of a user."))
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
        raise vol.Invalid(
            say(t"{quote(value)} is not a time with one meaning. Write it like 2026-02-16T08:30.")
        ) from None
    return moment.isoformat()


def hours_range(value: str) -> str:
    """Validate `between`, and return it as 22:00-06:00."""
    return str(Hours.parse(value))
