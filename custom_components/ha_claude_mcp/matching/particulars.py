"""What a message may tell beside a change: an entity's particulars, and other entities' values."""

from collections.abc import Callable
from dataclasses import replace

from homeassistant.const import STATE_OFF, STATE_ON
from homeassistant.core import HomeAssistant, State

from ..common.errors import clip, encodable
from ..home.redact import HIDDEN, holds_a_secret, scrub
from .match import Match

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


def redact_lists(hass: HomeAssistant, match: Match, may_read: Callable[[str], bool]) -> Match:
    """Return a match that lists no hidden entity and no secret value."""
    if not match.listed and not match.alongside:
        return match

    def redacted(values: dict[str, str]) -> dict[str, str]:
        return {item: _open_value(hass, item, values[item]) for item in values if may_read(item)}

    return replace(match, listed=redacted(match.listed), alongside=redacted(match.alongside))


def _open_value(hass: HomeAssistant, entity_id: str, value: str) -> str:
    state = hass.states.get(entity_id)
    return HIDDEN if state and holds_a_secret(state) else scrub(value)
