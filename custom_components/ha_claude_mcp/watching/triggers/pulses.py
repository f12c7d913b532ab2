"""An appliance's power leaves a condition for moments that end nothing.

A hob that pulses is on all the while, and a washer that turns its drum after the wash stays done.
So such an observation is held back. If the condition returns in time, it is dropped.
"""

from dataclasses import dataclass, replace
from math import inf

from ...common.clock import Deadlines, Moment
from ...common.renaming import rename_key
from ...home.power import (
    RUNNING_PAUSE_SECONDS,
    TUMBLE_SECONDS,
    TUMBLE_WATTS,
    TUMBLING_SECONDS,
    WORKING_WATTS,
    watts_of,
)
from ...home.values import Reading, Value, ValueReader
from ...subscriptions.criteria import Criteria
from ...subscriptions.models import Subscription
from ..observation import Observation

# A longer pause than this share of `for_seconds` would make a run of a few blips.
_PAUSE_SHARE = 0.25
# Bursts with less rest than this between them are one, as those of a drum in a cold wash are.
_REST_SECONDS = 60


@dataclass(slots=True)
class _Bursts:
    """An appliance's latest stretch above the bound. Times are steady."""

    began: float
    ended: float | None = None
    is_strong: bool = False
    # When a stretch was last more than a tumble. A small pump's never is, so each is a run.
    ran_until: float = -inf

    def is_tumble(self, now: float) -> bool:
        """Tell whether it is weak, and brief so far."""
        return not self.is_strong and now - self.began < TUMBLE_SECONDS

    @property
    def follows_a_run(self) -> bool:
        """Tell whether it began soon enough after a run to be a part of that."""
        return self.began - self.ran_until < TUMBLING_SECONDS


class Pulses:
    """Stands before a trigger whose one bound is on a power."""

    def __init__(self) -> None:
        self._held: dict[str, Observation] = {}
        self._deadlines: Deadlines[str] = Deadlines()
        self._bursts: dict[str, _Bursts] = {}

    @staticmethod
    def concern(subscription: Subscription) -> bool:
        """Tell whether a subscription asks how long something runs, or when it is done."""
        if subscription.to_state or subscription.from_state or subscription.at:
            return False
        if subscription.below is None:
            return subscription.has_unit and bool(subscription.for_seconds)
        is_about_runs = subscription.for_seconds or subscription.reset_at is not None
        return subscription.has_unit and subscription.above is None and bool(is_about_runs)

    @property
    def next_due(self) -> float | None:
        """Return the steady time at which to call `take_due`."""
        return self._deadlines.first

    def holds(self, entity_id: str) -> bool:
        """Tell whether an entity is out of its condition for a moment."""
        return entity_id in self._held

    def sift(
        self, observation: Observation, criteria: Criteria, *, is_open: bool, has_fired: bool
    ) -> list[Observation]:
        """Return what the trigger is to take now. `is_open` says that it has an episode."""
        key, watts = observation.entity_id, _watts(observation.new)
        if is_pause := criteria.subscription.below is None:
            is_brief = True
            until = self._pause_ends(observation, criteria, watts) if is_open else None
        else:
            bursts = self._follow_bursts(observation, criteria, has_fired=has_fired)
            is_brief = bursts is not None and bursts.is_tumble(observation.now.steady)
            until = None
            if bursts and bursts.follows_a_run and is_brief and has_fired:
                until = None if observation.origin.is_unseen else bursts.began + TUMBLE_SECONDS
        held = self._held.get(key)
        if until is not None and watts is not None and not criteria.is_met:
            if held is None and not observation.is_look:
                self._held[key] = observation
                self._deadlines.set(key, until)
            elif held and (watts < (_watts(held.new) or 0)) == is_pause:
                # The reading that is furthest from the bound may have passed `reset_at`.
                self._held[key] = observation
            return [] if key in self._held else [observation]
        self._release(key)
        has_returned = is_brief and criteria.is_met
        if held and not has_returned:
            return [replace(held, now=observation.now), observation]
        return [observation]

    def take_due(self, now: Moment) -> list[Observation]:
        """Return the observations whose condition has not returned in time."""
        keys = iter(lambda: self._deadlines.pop_due(now.steady), None)
        return [replace(self._held.pop(key), now=now) for key in keys]

    def forget(self, entity_id: str) -> None:
        """Leave out an entity that is no longer selected."""
        self._release(entity_id)
        self._bursts.pop(entity_id, None)

    def rename(self, old_id: str, new_id: str) -> None:
        """Follow an entity to its new id, under which it is about to be observed again."""
        self._release(old_id)
        rename_key(self._bursts, old_id, new_id)

    def _release(self, key: str) -> None:
        self._held.pop(key, None)
        self._deadlines.set(key, None)

    @staticmethod
    def _pause_ends(
        observation: Observation, criteria: Criteria, watts: float | None
    ) -> float | None:
        """Return until when a power that has all but stopped counts as pausing."""
        if watts is None or not 0 <= watts < WORKING_WATTS:
            return None
        longest = min(RUNNING_PAUSE_SECONDS, criteria.subscription.for_seconds * _PAUSE_SHARE)
        return observation.now.steady + longest

    def _follow_bursts(
        self, observation: Observation, criteria: Criteria, *, has_fired: bool
    ) -> _Bursts | None:
        key, now = observation.entity_id, observation.now.steady
        bound = Value(str(criteria.subscription.below), criteria.bound_unit)
        watts = _watts(observation.new)
        if watts is None or (watts_of(bound) or WORKING_WATTS) >= WORKING_WATTS:
            return None
        if (bursts := self._bursts.get(key)) is None:
            # What began out of sight is taken for a real run.
            ran_until = now if has_fired or not criteria.is_met else -inf
            ended = now - _REST_SECONDS if criteria.is_met else None
            bursts = self._bursts[key] = _Bursts(now, ended, ran_until=ran_until)
        if bursts.ended is None:
            peak = max(watts, _watts(observation.old) or 0)
            bursts.is_strong |= peak >= TUMBLE_WATTS
            if not bursts.is_tumble(now):
                bursts.ran_until = now
            bursts.ended = now if criteria.is_met else None
        elif not criteria.is_met:
            if now - bursts.ended >= _REST_SECONDS:
                bursts.began, bursts.is_strong = now, False
            bursts.ended = None
            bursts.is_strong |= watts >= TUMBLE_WATTS
        return bursts


def _watts(reading: Reading | None) -> float | None:
    return watts_of(ValueReader(None, None).of_reading("", reading))
