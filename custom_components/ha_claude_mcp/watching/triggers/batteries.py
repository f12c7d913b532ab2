"""Decides whether a battery's flag is news beside the entities that stand for that battery.

A flag is always followed, so that it keeps its episode whatever they do. It never silences them.
It is passed over only if one of them has been told. While one may yet be, it is held back.
"""

from collections.abc import Collection
from dataclasses import replace

from ...home.stand_ins import knows_it_is_low
from ...home.states import says_low
from ...home.traits import A_BATTERY, A_BATTERY_FLAG, HIDDEN, leaders_in, speaks_for_a_battery
from ...home.values import is_gap
from ...subscriptions.criteria import Criteria
from ...subscriptions.models import Subscription
from ..observation import Home, Observation

# A flag waits this long for its level, which makes the better message.
FLAG_DELAY_SECONDS = 30


class PendingFlags:
    """The flags that are due and not told. It is not stored: a start judges them all again."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._delayed: set[str] = set()
        self._held_by: dict[str, set[str]] = {}

    def delay(self, flag: str) -> bool:
        """Begin a flag's delay, and tell whether it had yet to have one."""
        is_first = flag not in self._delayed
        self._delayed.add(flag)
        return is_first

    def reset(self, flag: str) -> None:
        """Give a flag a new delay when it is next due."""
        self._delayed.discard(flag)

    def hold(self, flag: str) -> None:
        """Hold a flag back until something happens to one of its leaders."""
        for leader in _leaders(self._home, flag):
            self._held_by.setdefault(leader, set()).add(flag)

    def release(self, leader: str) -> Collection[str]:
        """Return the flags that an entity has held back, to be judged again."""
        return self._held_by.pop(leader, ())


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


def current_leaders(home: Home, flag: str) -> list[str]:
    """Return the leaders whose episodes count. One that is away may predate this battery."""
    is_away = is_gap(home.reading(flag))
    return [key for key in _leaders(home, flag) if is_away or not is_gap(home.reading(key))]


def is_left_out(subscription: Subscription, home: Home, flag: str) -> bool:
    """Tell whether the filter leaves out a flag's battery."""
    leaders = _leaders(home, flag)
    return not any(subscription.entities.matches(key, home.traits(key)) for key in leaders)


def is_spoken_for(subscription: Subscription, home: Home, flag: str) -> bool:
    """Tell whether a flag's battery is left out, or has a level that matches or soon will."""
    for key in _leaders(home, flag):
        criteria = Criteria.of(subscription, home, key, reading := home.reading(key))
        # No level ever matches `to_state=on`, not even an empty one.
        if criteria.is_met or (knows_it_is_low(reading) and criteria.wants("0")):
            return True
    return is_left_out(subscription, home, flag)


def with_last_warning(observation: Observation) -> Observation:
    """Let a flag that drops out go on saying low, since its battery may have died."""
    last = observation.before_gap if is_gap(observation.old) else observation.old
    has_dropped_out = is_gap(observation.new) and not observation.is_awaited
    is_warning = has_dropped_out and last and says_low("battery", last.state)
    return replace(observation, new=last) if is_warning else observation


def _leaders(home: Home, flag: str) -> list[str]:
    return [
        key
        for key in leaders_in(home.traits(flag))
        if HIDDEN not in (traits := home.traits(key)) and speaks_for_a_battery(traits)
    ]
