"""Decides whether a battery's flag is news beside its leaders.

A flag is an entity that only says whether a battery is low. Its leaders are the entities that stand
for the same battery, such as its level. A flag is always followed, so that it keeps its episode
whatever they do. It never silences them. It is passed over only if one of them has been told. While
one may yet be, it is held back.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace
from enum import Enum, auto

from ...home.stand_ins import knows_it_is_low
from ...home.states import says_low
from ...home.traits import A_BATTERY, A_BATTERY_FLAG, HIDDEN, leaders_in, speaks_for_a_battery
from ...home.values import is_gap
from ...subscriptions.criteria import Criteria
from ...subscriptions.models import Subscription
from ..observation import Home, Observation
from .episode import TIMED_PHASES, Episode, Phase

# A flag waits this long for its level, which makes the better message.
FLAG_DELAY_SECONDS = 30


class Step(Enum):
    """What a trigger does with an episode that is due."""

    COMPLETE = auto()
    # For `FLAG_DELAY_SECONDS`.
    DELAY = auto()
    PASS_OVER = auto()
    # Nothing, until `release` names it.
    HOLD_BACK = auto()


class BatteryFlags:
    """The rules for the flags among a trigger's entities. A start judges them all again."""

    def __init__(self, home: Home, episodes: Mapping[str, Episode]) -> None:
        self._home = home
        self._episodes = episodes
        self._delayed: set[str] = set()
        self._held_by: dict[str, set[str]] = {}

    def next_step(self, subscription: Subscription, key: str) -> Step:
        """Return what to do with an episode that is due, and take note of it."""
        if not self._is_extra_flag(subscription, key):
            return Step.COMPLETE
        if key not in self._delayed:
            self._delayed.add(key)
            return Step.DELAY
        episodes = [self._episodes[it] for it in self._current_leaders(key) if it in self._episodes]
        if any(episode.phase is Phase.FIRING for episode in episodes):
            return Step.PASS_OVER
        if not (episodes or self._is_spoken_for(subscription, key)):
            return Step.COMPLETE
        for leader in self._leaders(key):
            self._held_by.setdefault(leader, set()).add(key)
        return Step.HOLD_BACK

    def reset(self, flag: str) -> None:
        """Give a flag a new delay when it is next due."""
        self._delayed.discard(flag)

    def release(self, leader: str) -> Collection[str]:
        """Return the flags that an entity has held back, to be judged again."""
        return self._held_by.pop(leader, ())

    def is_withdrawn(self, subscription: Subscription, key: str) -> bool:
        """Tell whether an entity is a flag that has fired, of a battery that is now left out."""
        episode = self._episodes.get(key)
        if episode is None or episode.phase is not Phase.FIRING:
            return False
        return self._is_extra_flag(subscription, key) and self._is_left_out(subscription, key)

    def is_needless(self, criteria: Criteria) -> bool:
        """Tell whether an entity is a flag that adds nothing to a list of batteries."""
        subscription, key = criteria.subscription, criteria.entity_id
        if not self._is_extra_flag(subscription, key):
            return False
        return not criteria.is_met or self._is_spoken_for(subscription, key)

    def with_last_warning(
        self, subscription: Subscription, observation: Observation
    ) -> Observation:
        """Let an untold flag that drops out go on saying low, since its battery may have died."""
        episode = self._episodes.get(observation.entity_id)
        if episode is None or episode.phase not in TIMED_PHASES or subscription.for_seconds:
            return observation
        if not self._is_extra_flag(subscription, observation.entity_id):
            return observation
        last = observation.before_gap if is_gap(observation.old) else observation.old
        has_dropped_out = is_gap(observation.new) and not observation.is_awaited
        is_warning = has_dropped_out and last and says_low("battery", last.state)
        return replace(observation, new=last) if is_warning else observation

    def _is_extra_flag(self, subscription: Subscription, entity_id: str) -> bool:
        """Tell whether an entity is followed only as the flag of a battery."""
        if subscription.followed is subscription.entities:
            return False
        traits = self._home.traits(entity_id)
        return (
            A_BATTERY_FLAG in traits
            and bool(self._leaders(entity_id))
            and not subscription.entities.matches(entity_id, traits - {A_BATTERY})
        )

    def _is_left_out(self, subscription: Subscription, flag: str) -> bool:
        """Tell whether the filter leaves out a flag's battery."""
        selector = subscription.entities
        return not any(selector.matches(key, self._home.traits(key)) for key in self._leaders(flag))

    def _is_spoken_for(self, subscription: Subscription, flag: str) -> bool:
        """Tell whether a flag's battery is left out, or has a level that matches or soon will."""
        for key in self._leaders(flag):
            reading = self._home.reading(key)
            criteria = Criteria.of(subscription, self._home, key, reading)
            # No level ever matches `to_state=on`, not even an empty one.
            if criteria.is_met or (knows_it_is_low(reading) and criteria.wants("0")):
                return True
        return self._is_left_out(subscription, flag)

    def _current_leaders(self, flag: str) -> list[str]:
        """Return the leaders whose episodes count. One that is away may predate this battery."""
        reading_of = self._home.reading
        is_away = is_gap(reading_of(flag))
        return [key for key in self._leaders(flag) if is_away or not is_gap(reading_of(key))]

    def _leaders(self, flag: str) -> list[str]:
        return [
            key
            for key in leaders_in(self._home.traits(flag))
            if HIDDEN not in (traits := self._home.traits(key)) and speaks_for_a_battery(traits)
        ]
