"""Decides whether a battery's flag is news beside the entities that stand for that battery.

A flag is always followed, so that it keeps its episode whatever they do. It never silences them.
"""

from collections.abc import Container

from ...home.stand_ins import knows_it_is_low
from ...home.traits import A_BATTERY, A_BATTERY_FLAG, HIDDEN, leaders_in
from ...subscriptions.criteria import Criteria
from ...subscriptions.models import Subscription
from ..observation import Home

# A flag waits this long for its level, which makes the better message.
FLAG_DELAY_SECONDS = 30


def is_extra_flag(subscription: Subscription, home: Home, entity_id: str) -> bool:
    """Tell whether an entity is followed only as the flag of a battery."""
    if subscription.followed is subscription.entities:
        return False
    traits = home.traits(entity_id)
    return (
        A_BATTERY_FLAG in traits
        and bool(_leaders(home, entity_id))
        and not subscription.entities.matches(entity_id, traits - {A_BATTERY})
    )


def is_spoken_for(
    subscription: Subscription, home: Home, entity_id: str, episodes: Container[str]
) -> bool:
    """Tell whether it is such a flag, of a battery that is left out or already known to be low."""
    if not is_extra_flag(subscription, home, entity_id):
        return False
    leaders = {key: home.reading(key) for key in _leaders(home, entity_id)}
    return not any(subscription.entities.matches(key, home.traits(key)) for key in leaders) or any(
        key in episodes
        or knows_it_is_low(reading)
        or Criteria.of(subscription, home, key, reading).is_met
        for key, reading in leaders.items()
    )


def _leaders(home: Home, entity_id: str) -> list[str]:
    return [key for key in leaders_in(home.traits(entity_id)) if HIDDEN not in home.traits(key)]
