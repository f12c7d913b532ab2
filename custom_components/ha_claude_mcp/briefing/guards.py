"""Which entities guard the house, and which of their states are worth telling."""

from enum import IntEnum, auto

from homeassistant.const import STATE_ON, STATE_OPEN, STATE_UNAVAILABLE

from ..entities.catalog import Listing
from ..entities.states import DANGER_CLASSES, FAULT_CLASSES
from ..matching.briefing import Fact


class Weight(IntEnum):
    """How much a state matters. The lowest comes first."""

    DANGER = auto()
    FAULT = auto()
    UNLOCKED = auto()
    OPEN = auto()
    # It is an event, and nothing to attend to.
    PASSING = auto()


_OPENINGS = ("door", "garage", "garage_door", "gate", "opening", "window")
# By domain and device class. None stands for any class.
_STATES: dict[tuple[str, str | None], dict[str, Weight]] = {
    **{("binary_sensor", name): {STATE_ON: Weight.DANGER} for name in DANGER_CLASSES},
    **{("binary_sensor", name): {STATE_ON: Weight.OPEN} for name in _OPENINGS},
    **{("cover", name): {STATE_OPEN: Weight.OPEN} for name in _OPENINGS},
    **{("binary_sensor", name): {STATE_ON: Weight.FAULT} for name in FAULT_CLASSES},
    ("binary_sensor", "lock"): {STATE_ON: Weight.UNLOCKED},
    ("alarm_control_panel", None): {"triggered": Weight.DANGER},
    ("siren", None): {STATE_ON: Weight.DANGER},
    ("lock", None): {"jammed": Weight.FAULT, "unlocked": Weight.UNLOCKED, "open": Weight.UNLOCKED},
    ("vacuum", None): {"error": Weight.FAULT},
    ("lawn_mower", None): {"error": Weight.FAULT},
    ("person", None): {"home": Weight.PASSING},
}


def telling_states(listing: Listing) -> dict[str, Weight]:
    """Return the states of an entity that a briefing tells of."""
    domain = listing.domain
    return _STATES.get((domain, listing.device_class)) or _STATES.get((domain, None), {})


def present_facts(listings: list[Listing]) -> list[tuple[Weight, Fact]]:
    """Return what needs attention by the states as they are. It takes no recorder."""
    found: list[tuple[Weight, Fact]] = []
    for listing in listings:
        states = telling_states(listing)
        value = listing.state.state if listing.state else ""
        if (weight := states.get(value, Weight.PASSING)) is not Weight.PASSING:
            found.append((weight, Fact(kind="state", entity_id=listing.id, state=value)))
        elif value == STATE_UNAVAILABLE and {Weight.DANGER, Weight.UNLOCKED} & {*states.values()}:
            found.append((Weight.FAULT, Fact(kind="offline", entity_id=listing.id)))
    return found
