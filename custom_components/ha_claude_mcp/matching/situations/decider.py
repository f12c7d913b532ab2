"""Decides when a subscription's situations begin, are told and end. Time is an argument."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from ...alerts.match import Chain, Match
from ...home.cause import Cause
from ...home.values import Reading
from ...subscriptions.criteria import Criteria, watched_value
from ...subscriptions.models import Subscription
from ...subscriptions.triggers import CrossingTrigger
from .levels import JointLevel, Level, level_of

# The key of the one situation that is not about a single entity.
WHOLE = ""


class Phase(StrEnum):
    """How far an episode has got. The values are stored."""

    WAITING = "waiting"
    TOLD = "told"
    # Silent until the value passes `reset_at`.
    DISARMED = "disarmed"
    # Not to be told, but the next one may be.
    PASSED_OVER = "passed_over"


@dataclass(slots=True)
class Episode:
    """One stretch in which a situation holds."""

    phase: Phase
    began: float
    old: str | None = None
    began_unseen: bool = False
    cause: Cause | None = None
    chain: Chain = ()


class Onset(NamedTuple):
    """What is known of the change that may begin or end a situation."""

    cause: Cause | None = None
    is_own: bool = False
    is_unseen: bool = False
    chain: Chain = ()


class Outcome(NamedTuple):
    """A situation that is to be told, or the end of one that was."""

    match: Match
    is_end: bool = False


class _Sight(NamedTuple):
    level: Level
    value: str | None = None
    old: str | None = None


_NO_ONSET = Onset()


class SituationDecider:
    """Give it readings with `see`, then call `decide`; and call that again at `next_due`."""

    def __init__(self, subscription: Subscription) -> None:
        self.subscription = subscription
        self.is_crossing = isinstance(subscription.trigger, CrossingTrigger)
        # If not, the situation is `only_if`, `between` and `days` alone.
        self.has_condition = bool(subscription.to_state or subscription.threshold)
        self.joint = JointLevel() if subscription.mode == "all" and self.has_condition else None
        self.is_whole = self.joint is not None or not self.has_condition
        self.episodes: dict[str, Episode] = {}
        # For a crossing: the entities that have been seen on the near side of the threshold.
        self.armed: set[str] = set()
        # For a crossing: those that have not been seen with a value, for the caller to look up.
        self.strangers: set[str] = set()
        # Goes up whenever `episodes` or `armed` changes.
        self.revision = 0
        self._meeting: dict[str, str] = {}
        self._in_trouble: set[str] = set()
        self._seen: dict[str, _Sight] = {}
        # In the order in which they began.
        self._waiting: dict[str, Episode] = {}
        self._allowed: bool | None = None
        self._whole = Level.UNKNOWN

    def restore(self, episodes: dict[str, Episode], armed: set[str]) -> None:
        """Carry on from an earlier run. Nothing is told or ended until its entities are seen."""
        self.episodes, self.armed = episodes, armed
        in_order = sorted(episodes.items(), key=lambda item: item[1].began)
        self._waiting = {key: item for key, item in in_order if item.phase is Phase.WAITING}

    def see(self, entity_id: str, reading: Reading | None, old: Reading | None = None) -> None:
        """Take a selected entity's reading, and the one before it if this is a change."""
        if not self.has_condition:
            return
        level = level_of(self.subscription, entity_id, reading)
        value = watched_value(self.subscription, reading)
        if level is Level.MET:
            self._meeting[entity_id] = value
        else:
            self._meeting.pop(entity_id, None)
        if Criteria.of(self.subscription, entity_id, reading).is_trouble(value):
            self._in_trouble.add(entity_id)
        else:
            self._in_trouble.discard(entity_id)
        if self.joint:
            self.joint.set(entity_id, level)
        elif level is Level.MET or self.is_crossing or entity_id in self.episodes:
            before = watched_value(self.subscription, old) if old else None
            self._seen[entity_id] = _Sight(level, value, before)

    def recall(self, entity_id: str, reading: Reading) -> None:
        """Take how an entity was before it dropped out. It may be back, beyond the threshold."""
        if level_of(self.subscription, entity_id, reading) not in (Level.NEAR, Level.CLEAR):
            return
        episode, before = self.episodes.get(entity_id), watched_value(self.subscription, reading)
        if episode and episode.phase is not Phase.DISARMED:
            return
        if episode:
            self._set_phase(entity_id, None)
        self._arm(entity_id, _Sight(Level.CLEAR, before))
        if entity_id in self._meeting:
            self._seen[entity_id] = _Sight(Level.MET, self._meeting[entity_id], before)

    def forget(self, entity_id: str) -> None:
        """Leave out an entity that is no longer selected. Its situation ends."""
        self._meeting.pop(entity_id, None)
        self._in_trouble.discard(entity_id)
        if self.joint:
            self.joint.remove(entity_id)
        elif entity_id in self.episodes or entity_id in self.armed or entity_id in self._seen:
            self._seen[entity_id] = _Sight(Level.CLEAR)

    def rename(self, old_id: str, new_id: str) -> bool:
        """Move what is known of an entity to its new id, and tell whether anything was."""
        self._meeting.pop(old_id, None)
        self._in_trouble.discard(old_id)
        if self.joint and (level := self.joint.levels.get(old_id)):
            self.joint.remove(old_id)
            self.joint.set(new_id, level)
            self.joint.set(new_id, Level.UNKNOWN)
            return True
        if old_id in self.episodes or old_id in self.armed:
            moved = {old_id: new_id}
            episodes = {moved.get(key, key): item for key, item in self.episodes.items()}
            self.restore(episodes, {moved.get(item, item) for item in self.armed})
            self.revision += 1
            return True
        return False

    @property
    def entity_ids(self) -> set[str]:
        """Return the entities of which anything is remembered."""
        joined = self.joint.levels if self.joint else ()
        return {*self.episodes, *self.armed, *self._meeting, *joined} - {WHOLE}

    @property
    def next_due(self) -> float | None:
        """Return when the next situation will have held for `for_seconds`."""
        if self._allowed is None:
            return None
        began = (item.began for key, item in self._waiting.items() if self._is_ready(key))
        first = next(began, None)
        return None if first is None else first + self.subscription.for_seconds

    def decide(
        self, now: float, *, allowed: bool | None, onset: Onset = _NO_ONSET
    ) -> Iterator[Outcome]:
        """Yield what follows from all that has been seen. Run it to its end.

        `allowed` is whether `only_if`, `between` and `days` hold; None if that is not known.
        """
        sights, self._seen = self._seen, {}
        has_turned, self._allowed = allowed != self._allowed, allowed
        if self.is_whole:
            self._whole = self.joint.level if self.joint else Level.MET
            sights = {WHOLE: _Sight(self._whole)}
        elif has_turned and not self.is_crossing:
            unknown = dict.fromkeys(self.episodes, _Sight(Level.UNKNOWN))
            met = {key: _Sight(Level.MET, value) for key, value in self._meeting.items()}
            sights = unknown | met | sights
        if self.joint and allowed is False:
            self.joint.overlook_drop_outs()
        for key, sight in sights.items():
            if ended := self._review(key, sight, now, onset):
                yield Outcome(ended, is_end=True)
        yield from self.take_due(now)

    def take_due(self, now: float) -> Iterator[Outcome]:
        """Yield the situations that have held for `for_seconds`, by what was last decided."""
        due = []
        for key, episode in self._waiting.items():
            if self._allowed is None or episode.began + self.subscription.for_seconds > now:
                break
            if self._is_ready(key):
                due.append((key, episode))
        for key, episode in due:
            self._set_phase(key, Phase.TOLD if self._allowed else Phase.PASSED_OVER)
            if self._allowed:
                yield Outcome(self._match(key, episode, now))

    def _is_ready(self, key: str) -> bool:
        """Tell whether an episode is judged at its time. Trouble waits until it is allowed."""
        if key in self._in_trouble and not self._allowed:
            return False
        return self._whole is Level.MET if key == WHOLE else key in self._meeting

    def _review(self, key: str, sight: _Sight, now: float, onset: Onset) -> Match | None:
        """Begin or end one episode. Return the end of one that was told."""
        is_unmet = sight.level in (Level.NEAR, Level.CLEAR)
        is_barred = self._allowed is False and not self.is_crossing
        if (episode := self.episodes.get(key)) is None:
            if is_unmet:
                self._arm(key, sight)
            elif sight.level is Level.MET and (self.is_crossing or self._allowed):
                self._begin(key, sight, now, onset)
            elif self.is_crossing and key not in self.armed:
                self.strangers.add(key)
            return None
        if self.is_crossing and episode.phase is Phase.DISARMED and key in self._in_trouble:
            self._begin(key, sight, now, onset)
            return None
        was_told = episode.phase is Phase.TOLD
        is_spent = was_told or episode.phase is Phase.DISARMED
        needs_reset = is_spent and self.subscription.reset_at is not None
        if sight.level is Level.CLEAR or (not needs_reset and (is_unmet or is_barred)):
            self._set_phase(key, None)
            self._arm(key, sight)
        elif was_told and is_barred:
            self._set_phase(key, Phase.DISARMED)
        else:
            return None
        return self._end(key, sight, now, onset) if was_told else None

    def _arm(self, key: str, sight: _Sight) -> None:
        is_selected = sight.value is not None
        if self.is_crossing and is_selected != (key in self.armed):
            self.armed ^= {key}
            self.revision += 1

    def _begin(self, key: str, sight: _Sight, now: float, onset: Onset) -> None:
        phase = Phase.PASSED_OVER if onset.is_own else Phase.WAITING
        if self.is_crossing and key not in self.armed and key not in self._in_trouble:
            phase = Phase.DISARMED
        self.armed.discard(key)
        episode = Episode(phase, now, sight.old, onset.is_unseen, onset.cause, onset.chain)
        self.episodes[key] = episode
        if phase is Phase.WAITING:
            self._waiting[key] = episode
        self.revision += 1

    def _set_phase(self, key: str, phase: Phase | None) -> None:
        self._waiting.pop(key, None)
        if phase:
            self.episodes[key] = Episode(phase, self.episodes[key].began)
        else:
            del self.episodes[key]
        self.revision += 1

    def _match(self, key: str, episode: Episode, now: float) -> Match:
        return Match(
            time=now,
            event_type=self.subscription.event_type,
            entity_id=key or None,
            old=episode.old,
            new=self._meeting.get(key),
            began_unseen=episode.began_unseen,
            cause=episode.cause,
            listed=dict(sorted(self._meeting.items())) if key == WHOLE else {},
            is_trouble=not self._in_trouble.isdisjoint([key] if key else self._meeting),
            chain=episode.chain,
        )

    def _end(self, key: str, sight: _Sight, now: float, onset: Onset) -> Match:
        return Match(
            time=now,
            event_type=self.subscription.event_type,
            entity_id=key or None,
            old=sight.old,
            new=sight.value,
            began_unseen=onset.is_unseen,
            cause=onset.cause,
        )
