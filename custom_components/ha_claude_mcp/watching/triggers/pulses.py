"""An appliance's power leaves a condition for moments that end nothing.

A hob that pulses is on all the while, and a washer that turns its drum after the wash stays done.
So such an observation is held back. If the condition returns in time, it is dropped.
"""

from bisect import bisect_right
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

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
from ...home.traits import SUPPLY, Traits, values_in
from ...home.values import Value, is_gap
from ...subscriptions.criteria import Criteria
from ...subscriptions.models import Subscription
from ..observation import Observation
from .episode import Episode, Phase

# No one pause is longer than this share of `for_seconds`.
_PAUSE_SHARE = 0.25
# So it is on for a fifth of the time at least. A simmering hob is for a quarter or more.
_PAUSE_PER_SECOND_ON = 4
# Bursts with less rest than this between them are one, as those of a drum in a cold wash are.
_REST_SECONDS = 60
# A strength is how many of these a power has reached, so that most readings need no look.
_STEPS = tuple(TUMBLE_WATTS * 2.0**power for power in range(-4, 3))
# A tumble is so many steps weaker than its run, and lasts less than this share of it.
_WEAKER_STEPS = 2
_TUMBLE_SHARE = 0.2


class Draw(NamedTuple):
    """An observation of an appliance's power, and how the trigger stands with that appliance."""

    observation: Observation
    criteria: Criteria
    watts: float
    # Of its episode, if it has one.
    phase: Phase | None


class _Held(NamedTuple):
    # The reading that is furthest from the bound may have passed `reset_at`.
    furthest: Observation
    distance: float
    latest: Observation


class Pulses[K]:
    """Filters the observations of a trigger with a bound on a power. A subclass says how."""

    # The powers, besides the bounds, whose crossing it has to see.
    levels: ClassVar[tuple[float, ...]] = ()

    def __init__(self, known: dict[str, K]) -> None:
        self._known = known
        self._held: dict[str, _Held] = {}
        self._deadlines: Deadlines[str] = Deadlines()

    @property
    def entity_ids(self) -> Collection[str]:
        """Return the entities of which it remembers something."""
        return self._known

    @property
    def next_due(self) -> float | None:
        """Return the steady time at which to call `take_due`."""
        return self._deadlines.first

    def holds(self, entity_id: str) -> bool:
        """Tell whether an entity is out of its condition for a moment."""
        return entity_id in self._held

    def sift(
        self, observation: Observation, criteria: Criteria, traits: Traits, episode: Episode | None
    ) -> list[Observation]:
        """Return what the trigger is to take now."""
        key, now = observation.entity_id, observation.now
        if is_gap(observation.new) and key in self._held:
            # A drop-out ends nothing, so the moment goes on.
            self._held[key] = self._held[key]._replace(latest=observation)
            return []
        watts = watts_of(criteria.sample._replace(text=criteria.value))
        if watts is None or values_in(traits, SUPPLY):
            return [*self._release(key, now), observation]
        until = self._follow(Draw(observation, criteria, watts, episode.phase if episode else None))
        if until is None or now.steady >= until:
            return [*self._release(key, now), observation]
        if criteria.is_met:
            self._drop(key)
            return [observation]
        self._hold(observation, watts if criteria.subscription.above is None else -watts, until)
        return []

    def take_due(self, now: Moment) -> list[Observation]:
        """Return the observations whose condition has not returned in time."""
        keys = iter(lambda: self._deadlines.pop_due(now.steady), None)
        return [observation for key in keys for observation in self._release(key, now)]

    def forget(self, entity_id: str) -> None:
        """Leave out an entity that is no longer selected."""
        self._drop(entity_id)
        self._known.pop(entity_id, None)

    def rename(self, old_id: str, new_id: str) -> None:
        """Follow an entity to its new id, under which it is about to be observed again."""
        self._drop(old_id)
        rename_key(self._known, old_id, new_id)

    def _follow(self, draw: Draw) -> float | None:
        """Take a power. Returns the steady time by which the condition must return, if it may."""
        raise NotImplementedError

    def _hold(self, observation: Observation, distance: float, until: float) -> None:
        key = observation.entity_id
        held = self._held.get(key)
        if held is None or distance > held.distance:
            held = _Held(observation, distance, observation)
        self._held[key] = held._replace(latest=observation)
        self._deadlines.set(key, until)

    def _drop(self, key: str) -> _Held | None:
        self._deadlines.set(key, None)
        return self._held.pop(key, None)

    def _release(self, key: str, now: Moment) -> list[Observation]:
        if (held := self._drop(key)) is None:
            return []
        later = [] if held.latest is held.furthest else [held.latest]
        return [replace(observation, now=now) for observation in (held.furthest, *later)]


class _Credit(NamedTuple):
    """How long an appliance may pause, as of a steady time."""

    seconds: float
    at: float
    is_on: bool


class Pauses(Pulses[_Credit]):
    """For "on for so long". Time above the bound earns a pause, so that blips make no run."""

    def _follow(self, draw: Draw) -> float | None:
        observation, criteria = draw.observation, draw.criteria
        key, now = observation.entity_id, observation.now.steady
        longest = min(RUNNING_PAUSE_SECONDS, criteria.subscription.for_seconds * _PAUSE_SHARE)
        is_running = draw.phase not in (None, Phase.DISARMED)
        if credit := self._known.get(key):
            rate = _PAUSE_PER_SECOND_ON if credit.is_on else -1
            seconds = min(longest, max(0, credit.seconds + rate * (now - credit.at)))
        else:
            # A run from before a restart gets the benefit of the doubt.
            seconds = longest if is_running else 0
        self._known[key] = _Credit(seconds, now, criteria.is_met)
        has_stopped = 0 <= draw.watts < WORKING_WATTS and not observation.is_snapshot
        return now + seconds if self.holds(key) or (is_running and has_stopped) else None


@dataclass(slots=True)
class Stretch:
    """A time in which an appliance was above the bound, but for short rests. Times are steady."""

    began: float
    ended: float
    strength: int = 0


@dataclass(slots=True)
class Usage:
    """What is stored of an appliance: its latest burst, and the run before that."""

    burst: Stretch
    run: Stretch | None = None
    is_on: bool = True

    @property
    def tumble_ends(self) -> float | None:
        """Return when the burst gets too long for a tumble. None if it cannot be one."""
        burst, run = self.burst, self.run
        if run is None or burst.began - run.ended >= TUMBLING_SECONDS:
            return None
        if burst.strength > min(run.strength - _WEAKER_STEPS, _STEPS.index(TUMBLE_WATTS)):
            return None
        return burst.began + min(TUMBLE_SECONDS, (run.ended - run.began) * _TUMBLE_SHARE)

    def last_run(self, longest_soak: float) -> Stretch | None:
        """Return the run that the next burst follows. A soak does not part a wash in two."""
        burst, run, ends = self.burst, self.run, self.tumble_ends
        if ends is not None and burst.ended < ends:
            return run
        if run and burst.began - run.ended < longest_soak:
            return Stretch(run.began, burst.ended, max(run.strength, burst.strength))
        return burst


class Tumbles(Pulses[Usage]):
    """For "done". A burst that is much weaker and much shorter than the run before is no run."""

    levels = _STEPS

    def _follow(self, draw: Draw) -> float | None:
        observation, criteria = draw.observation, draw.criteria
        key, now = observation.entity_id, observation.now.steady
        bound = watts_of(Value(str(criteria.subscription.below), criteria.bound_unit))
        usage, is_on = self._known.get(key), not criteria.is_met
        if bound is None or bound >= WORKING_WATTS:
            return None
        if usage is None or (not usage.is_on and now - usage.burst.ended >= _REST_SECONDS):
            if not is_on:
                return None
            run = usage.last_run(criteria.subscription.for_seconds) if usage else None
            # What began out of sight may be the end of a real run.
            is_unseen = observation.origin.is_unseen or is_gap(observation.old)
            usage = self._known[key] = Usage(Stretch(now, now), None if is_unseen else run)
        if is_on or usage.is_on:
            usage.burst.ended = now
        if is_on:
            usage.burst.strength = max(usage.burst.strength, bisect_right(_STEPS, draw.watts))
        usage.is_on = is_on
        is_done = draw.phase in (Phase.FIRING, Phase.PASSED_OVER)
        return usage.tumble_ends if is_done else None


def pulses_for(subscription: Subscription, usages: dict[str, Usage]) -> Pauses | Tumbles | None:
    """Return the rule for a subscription that asks how long something runs, or when it is done."""
    if subscription.to_state or subscription.from_state or subscription.at:
        return None
    if not subscription.has_unit or subscription.mode == "all":
        return None
    if subscription.below is None:
        return Pauses({}) if subscription.for_seconds else None
    is_about_runs = subscription.for_seconds or subscription.reset_at is not None
    return Tumbles(usages) if is_about_runs and subscription.above is None else None
