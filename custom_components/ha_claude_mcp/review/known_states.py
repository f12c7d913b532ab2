"""The states that an entity can have, where its kind settles that."""

from homeassistant.core import State

from ..common.errors import nearest, quote
from ..common.text import Text
from ..home.catalog import Catalog
from ..home.things import TRACKED_DOMAINS, fixed_states

_HVAC_ACTIONS = ("heating", "cooling", "drying", "fan", "idle", "preheating", "defrosting")
# What people say for a binary sensor. Each word works only for some classes.
_SHOWN_AS = {
    word: state
    for state, words in (
        ("on", "open opened detected wet motion occupied unlocked running low true home"),
        ("off", "closed clear dry locked normal false"),
    )
    for word in words.split()
}


def possible_states(state: State, catalog: Catalog) -> set[str] | None:
    """Return every state that an entity can have, or None if that is open."""
    if state.domain in TRACKED_DOMAINS:
        zones = (item for item in catalog.listings.values() if item.id.startswith("zone."))
        return {
            "home",
            "not_home",
            state.state,
            *(z.names[0] for z in zones if z.id != "zone.home"),
        }
    if state.domain == "event" and isinstance(kinds := state.attributes.get("event_types"), list):
        return set(map(str, kinds))
    return fixed_states(state)


def hint_for(word: str, possible: set[str], state: State) -> str:
    """Return a sentence on what a wrong state most likely stands for, if anything."""
    if state.domain == "climate" and word.lower() in _HVAC_ACTIONS:
        return Text("review.state_is_mode")
    meant = _SHOWN_AS.get(word.lower())
    meant = meant if meant in possible else nearest(word, possible, 0.6)
    return Text("suggest.one", meant=quote(meant)) if meant else ""
