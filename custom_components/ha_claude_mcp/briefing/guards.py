"""Which entities guard the house, and which of their states are worth telling."""

from enum import IntEnum, auto

from homeassistant.const import STATE_ON, STATE_UNAVAILABLE

from ..alerts.briefing import Fact
from ..home.catalog import Listing
from ..home.things import Kind


class Weight(IntEnum):
    """How much a state matters. The lowest comes first."""

    DANGER = auto()
    FAULT = auto()
    UNLOCKED = auto()
    OPEN = auto()
    # It is an event, and nothing to attend to.
    PASSING = auto()


# What a briefing tells of besides alarms and openings, by domain.
_OTHER_STATES: dict[str, dict[str, Weight]] = {
    "lawn_mower": {"error": Weight.FAULT},
    "person": {"home": Weight.PASSING},
    "siren": {STATE_ON: Weight.DANGER},
    "vacuum": {"error": Weight.FAULT},
}


def telling_states(listing: Listing) -> dict[str, Weight]:
    """Return the states of an entity that a briefing tells of."""
    thing = listing.thing
    if thing.is_opening:
        return {thing.active[0]: Weight.OPEN} if listing.kinds else {}
    if Kind.LOCK in thing.kinds:
        unlocked = dict.fromkeys(thing.active[:2] if listing.kinds else (), Weight.UNLOCKED)
        return unlocked | ({thing.alarm: Weight.FAULT} if thing.alarm else {})
    weight = Weight.DANGER if thing.is_danger else Weight.FAULT
    return ({thing.alarm: weight} if thing.alarm else {}) | _OTHER_STATES.get(listing.domain, {})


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
