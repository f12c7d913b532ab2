"""What the pages call a target."""

from homeassistant.core import HomeAssistant

from ..common.text import Text
from ..subscriptions.recipients import EVERYONE, HOME
from ..wording.names import entity_name
from .phone import find_phone
from .targets import BUILT_IN

_IN_WORDS = {
    BUILT_IN: Text("describe.sidebar"),
    EVERYONE: Text("people.everyone"),
    HOME: Text("people.whoever_is_home"),
}


def target_name(hass: HomeAssistant, target: str) -> str:
    """Return the name that somebody gave a target, or a `Text` for one that has none."""
    if target in _IN_WORDS:
        return _IN_WORDS[target]
    phone = find_phone(hass, target)
    return phone.title if phone and not hass.states.get(target) else entity_name(hass, target)
