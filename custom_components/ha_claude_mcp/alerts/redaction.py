"""What a match may tell: an entity's particulars, and no secret or hidden entity."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date
from itertools import islice
from typing import Any

from homeassistant.const import STATE_OFF, STATE_ON
from homeassistant.core import HomeAssistant, State

from ..common.errors import clip, encodable
from ..home.redact import ENTITY_ID, HIDDEN, contains_a_secret, holds_a_secret, scrub
from .match import Match
from .message import MatchBatch

# The attributes that matter, by domain and state. A calendar that is off shows its next entry.
_PARTICULARS = {
    ("update", STATE_ON): {"version": "latest_version", "installed": "installed_version"},
    ("update", STATE_OFF): {"installed": "installed_version"},
    ("calendar", STATE_ON): {"appointment": "message"},
}


def particulars_of(state: State | None, value: str | None) -> dict[str, str]:
    """Return an update's versions or an appointment's title, if the entity still has a value."""
    if state is None or state.state != value:
        return {}
    attributes = _PARTICULARS.get((state.domain, state.state), {})
    found = {key: state.attributes.get(attribute) for key, attribute in attributes.items()}
    return {
        key: clip(scrub(encodable(str(text)[:1000])), 200) for key, text in found.items() if text
    }


def redact_match(hass: HomeAssistant, match: Match, may_read: Callable[[str], bool]) -> Match:
    """Return a match with no secret value, and no detail that names a hidden entity."""
    match = _redact_lists(hass, match, may_read)
    if match.new is None:
        details = {
            key: text
            for key, text in match.details.items()
            if all(map(may_read, filter(hass.states.get, ENTITY_ID.findall(text))))
        }
        return replace(match, details=details)
    state = hass.states.get(str(match.entity_id))
    if (
        state
        and state.domain == "event"
        and (press := detail_text(state.attributes.get("event_type")))
    ):
        match = replace(match, details={"event_type": clip(scrub(press), 200)})
    if particulars := particulars_of(state, match.new):
        match = replace(match, details=match.details | particulars)
    return without_secrets(hass, match)


def without_hidden(match: Match, is_hidden: Callable[[str], bool]) -> Match | None:
    """Return a match without the entities that have been hidden since, if anything is left."""
    about = [match.entity_id, *(match.briefing.about if match.briefing else ())]
    listed = {key: value for key, value in match.listed.items() if not is_hidden(key)}
    if any(map(is_hidden, filter(None, about))) or (match.listed and not listed):
        return None
    names_one = match.cause and any(map(is_hidden, match.cause.entity_ids.values()))
    return replace(
        match,
        listed=listed,
        alongside={key: value for key, value in match.alongside.items() if not is_hidden(key)},
        details={
            key: text
            for key, text in match.details.items()
            if not any(map(is_hidden, ENTITY_ID.findall(text)))
        },
        cause=None if names_one else match.cause,
    )


def batch_without_hidden(batch: MatchBatch, is_hidden: Callable[[str], bool]) -> MatchBatch | None:
    """Return the same of a message's matches."""
    items, count = [], batch.count
    for item in batch.items:
        if match := without_hidden(item.match, is_hidden):
            items.append(replace(item, match=match))
        else:
            count -= item.count
    others = [key for key in batch.others if not is_hidden(key)]
    return replace(batch, items=items, count=count, others=others) if items else None


def without_secrets(hass: HomeAssistant, match: Match) -> Match:
    """Return a change of state with no password, code or token in its values."""
    state = hass.states.get(str(match.entity_id))
    if state and holds_a_secret(state):
        return replace(match, old=HIDDEN, new=HIDDEN)
    if contains_a_secret(match.old or "") or contains_a_secret(match.new or ""):
        return replace(
            match, old=match.old and scrub(match.old), new=match.new and scrub(match.new)
        )
    return match


def _redact_lists(hass: HomeAssistant, match: Match, may_read: Callable[[str], bool]) -> Match:
    """Return a match that lists no hidden entity and no secret value."""
    if not match.listed and not match.alongside:
        return match

    def redacted(values: dict[str, str]) -> dict[str, str]:
        return {item: _open_value(hass, item, values[item]) for item in values if may_read(item)}

    return replace(match, listed=redacted(match.listed), alongside=redacted(match.alongside))


def _open_value(hass: HomeAssistant, entity_id: str, value: str) -> str:
    state = hass.states.get(entity_id)
    return HIDDEN if state and holds_a_secret(state) else scrub(value)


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
