"""What a match may tell: an entity's particulars, and no secret or hidden entity."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date
from itertools import islice
from typing import Any

from homeassistant.core import HomeAssistant, State
from homeassistant.helpers import entity_registry as er

from ..common.errors import clip, encodable
from ..home.particulars import particulars_of, says_nothing
from ..home.redact import ENTITY_ID, HIDDEN, contains_a_secret, scrub
from ..home.values import Reading, is_secret_in
from .match import Match
from .message import MatchBatch

# Under these, integrations keep a robot's error in a sensor of its own.
_ERROR_SENSOR_KEYS = ("error", "vacuum_error", "error_message")


def redact_match(hass: HomeAssistant, match: Match, may_read: Callable[[str], bool]) -> Match:
    """Return a match with no secret value, and no detail that names a hidden entity."""
    match = _redact_lists(hass, _with_error_sensor(hass, match), may_read)
    match = _without_mentions(match, lambda key: bool(hass.states.get(key)) and not may_read(key))
    if match.new is None:
        return match
    state = hass.states.get(str(match.entity_id))
    if (
        state
        and state.domain == "event"
        and (press := detail_text(state.attributes.get("event_type")))
    ):
        match = replace(match, details={"event_type": clip(scrub(press), 200)})
    if state and state.state == match.new:
        particulars = particulars_of(state.entity_id, state, may_read)
        match = replace(match, details=match.details | particulars)
    return _without_secrets(match, state)


def without_hidden(match: Match, is_hidden: Callable[[str], bool]) -> Match | None:
    """Return a match without the entities that have been hidden since, if anything is left."""
    about = [match.entity_id, *(match.briefing.about if match.briefing else ())]
    listed = {key: value for key, value in match.listed.items() if not is_hidden(key)}
    if any(map(is_hidden, filter(None, about))) or (match.listed and not listed):
        return None
    names_one = match.cause and any(map(is_hidden, match.cause.entity_ids.values()))
    return replace(
        _without_mentions(match, is_hidden),
        listed=listed,
        alongside={key: value for key, value in match.alongside.items() if not is_hidden(key)},
        cause=None if names_one else match.cause,
    )


def batch_without_hidden(batch: MatchBatch, is_hidden: Callable[[str], bool]) -> MatchBatch | None:
    """Return a batch without the entities that have been hidden since, if any line is left."""
    items, count = [], batch.count
    for item in batch.items:
        if match := without_hidden(item.match, is_hidden):
            unlike = filter(None, (without_hidden(other, is_hidden) for other in item.unlike))
            items.append(replace(item, match=match, unlike=tuple(unlike)))
        else:
            count -= item.count
    return replace(batch, items=items, count=count).without(set(filter(is_hidden, batch.others)))


def redact_value(entity_id: str, value: str, *readings: Reading | None) -> str:
    """Return an entity's value with no password, code or token. Its readings say what it holds."""
    if is_secret_in(entity_id, *readings):
        return HIDDEN
    return scrub(value) if contains_a_secret(value) else value


def _without_secrets(match: Match, state: State | None) -> Match:
    if is_secret_in(match.key, state):
        return replace(match, old=HIDDEN, new=HIDDEN)
    old, new = (value and redact_value(match.key, value) for value in (match.old, match.new))
    return match if (old, new) == (match.old, match.new) else replace(match, old=old, new=new)


def _without_mentions(match: Match, is_hidden: Callable[[str], bool]) -> Match:
    """Return a match with no detail, and no value for `message`, that tells of a hidden entity."""
    if not match.details and not match.values:
        return match

    def names_one(text: str) -> bool:
        return any(map(is_hidden, ENTITY_ID.findall(text)))

    details = {key: text for key, text in match.details.items() if not names_one(text)}
    values = {
        key: {path: HIDDEN if names_one(text) else text for path, text in texts.items()}
        for key, texts in match.values.items()
        if not (key and is_hidden(key))
    }
    return replace(match, details=details, values=values)


def _with_error_sensor(hass: HomeAssistant, match: Match) -> Match:
    """Add the sensor in which a vacuum or a mower says what its error is."""
    if match.new != "error" or not match.key.startswith(("vacuum.", "lawn_mower.")):
        return match
    registry = er.async_get(hass)
    entry = registry.async_get(match.key)
    errors = {
        item.entity_id: state.state
        for item in er.async_entries_for_device(registry, (entry and entry.device_id) or "")
        if item.domain == "sensor"
        and item.translation_key in _ERROR_SENSOR_KEYS
        and (state := hass.states.get(item.entity_id))
        and not says_nothing(state.state)
    }
    return replace(match, alongside=match.alongside | errors)


def _redact_lists(hass: HomeAssistant, match: Match, may_read: Callable[[str], bool]) -> Match:
    """Return a match that lists no hidden entity and no secret value."""
    if not match.listed and not match.alongside:
        return match

    def redacted(values: dict[str, str]) -> dict[str, str]:
        return {
            key: redact_value(key, value, hass.states.get(key))
            for key, value in values.items()
            if may_read(key)
        }

    return replace(match, listed=redacted(match.listed), alongside=redacted(match.alongside))


def detail_text(value: Any) -> str:
    """Return a value in an event's data as text. What is nested may hold a secret, and is empty."""
    if isinstance(value, list | tuple | set | frozenset):
        return ", ".join(filter(None, map(_scalar_text, islice(value, 10))))
    return _scalar_text(value)


def _scalar_text(value: Any) -> str:
    if isinstance(value, date):
        return value.isoformat()
    if not isinstance(value, str | int | float):
        return ""
    return encodable(str(value)[:1000])
