"""Turns one subscription's matches into few messages, and drops none. Time is an argument."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from ..common.clock import DAY, HOUR
from ..common.renaming import rename_key
from ..home.conditions import state_key
from ..subscriptions.criteria import Criteria
from ..subscriptions.models import Subscription
from .budget import Allowance
from .match import Match
from .message import FIRST_TOLD, Audience, CountedMatch, MatchBatch, gathered

MESSAGES_PER_MINUTE = 10
# Beyond these, matches are still counted, but not told apart. Trouble has as many places again.
_MAX_DIGEST_ENTITIES = 500
_MAX_COOLING_ENTITIES = 5000
# How many messages of trouble, or of a critical subscription, may go past the other limits.
_TROUBLE_PER_MINUTE = 5
_CRITICAL_PER_MINUTE = 20
_URGENT_PER_DAY = 100
# How many of one entity's may skip the wait: in an hour or a longer cooldown, and in a day.
_SKIPS_PER_HOUR = 3
_SKIPS_PER_DAY = 10


class HeldBy(StrEnum):
    """Why a match has to wait for its message. The values go in the debug log."""

    SNOOZE = "a snooze"
    QUIET_HOURS = "the quiet hours"
    COOLDOWN = "the cooldown"
    RATE_CAP = f"the limit of {MESSAGES_PER_MINUTE} messages a minute"
    PUSH_BUDGET = "a phone's daily pushes"


@dataclass(slots=True, kw_only=True)
class Limits:
    """What is stored of a limiter. The keys are entities or devices, and the times are steady."""

    # Oldest first.
    last_sent: dict[str, float] = field(default_factory=dict)
    # Which of the named states each cooldown has told.
    told: dict[str, list[str | float]] = field(default_factory=dict)
    follow_ups: dict[str, CountedMatch] = field(default_factory=dict)
    digest: dict[str, CountedMatch] = field(default_factory=dict)
    digest_count: int = 0
    # When the latest messages went.
    recent: list[float] = field(default_factory=list)
    # When urgent messages went past the limits, and when each entity's skipped a wait.
    let_past: list[float] = field(default_factory=list)
    skips: dict[str, list[float]] = field(default_factory=dict)


class RateLimiter:
    """A cooldown for each entity. Behind it, a cap on messages a minute and on pushes a day."""

    def __init__(
        self, subscription: Subscription, state: Limits, allowance: Allowance | None = None
    ) -> None:
        self._state = state
        self._allowance = allowance
        self._paused_until = 0.0
        self._snoozed_until = 0.0
        self._is_digest_slowed = False
        self.next_due: float | None = None
        self.follow(subscription)

    @property
    def held_back(self) -> int:
        """Return how many matches are waiting for their message."""
        return self._state.digest_count + sum(
            item.count for item in self._state.follow_ups.values()
        )

    @property
    def paused_until(self) -> float:
        """Return when a snooze or the quiet hours end, or last did."""
        return self._paused_until

    def follow(self, subscription: Subscription) -> None:
        """Take over a subscription's settings, also for the cooldowns that are under way."""
        self._subscription = subscription
        self._cooldown = subscription.cooldown
        self._is_critical = subscription.is_critical
        # Its targets may have changed, so `take_due` has to look again.
        self._digest_due = self._next_minute_slot
        self._reschedule()

    def offer(self, match: Match, now: float) -> MatchBatch | None:
        """Return the message to send now, or hold the match back."""
        item = CountedMatch.of(match)
        key = item.key
        if now < self.held_until(match):
            self._hold(item)
            return None
        is_cooling = key not in self._state.digest and self._is_cooling(key, now)
        if self._skips_the_wait(item, now):
            item = item.merged_with(self.withdraw(key))
            self._record_sent([item], now)
            return MatchBatch.of(item)
        if not is_cooling and key not in self._state.follow_ups:
            return self._send_or_digest(item, now)
        item = item.merged_with(self._state.follow_ups.get(key))
        if self._is_untold(item):
            self._state.follow_ups.pop(key, None)
            return self._send_or_digest(item, now)
        self._state.follow_ups[key] = item
        self._due_by(self._cooled_at(key), item)
        return None

    def claim(
        self, now: float, audience: Audience, *, gives_way: bool = False, is_urgent: bool = False
    ) -> float | None:
        """Count a message that is no match, or return when to ask again. A digest may go first."""
        has_turn = not (gives_way and self._state.digest) or self.is_paused(now)
        room_at = max(self._next_minute_slot, self.slowed_until(now, audience) or 0)
        may_pass = self._is_critical or is_urgent
        if (now >= room_at and has_turn) or (may_pass and self._lets_past(now, None)):
            self._record_sent([], now, audience)
            return None
        return max(room_at, 0 if has_turn else self._digest_due, now + 1)

    def note_audience(self, now: float, audience: Audience) -> None:
        """Take note that matches go to more than those who are told first."""
        if self._allowance and audience != FIRST_TOLD:
            self._allowance.record_rest(now, audience)

    def pause(self, snoozed_until: float, quiet_until: float = 0) -> None:
        """Hold matches back, to become one message. A hazard that rings waits only for a snooze."""
        until = max(snoozed_until, quiet_until)
        if (until, snoozed_until) == (self._paused_until, self._snoozed_until):
            return
        self._paused_until, self._snoozed_until = until, snoozed_until
        for key, item in list(self._state.follow_ups.items()):
            if self._cooled_at(key) < self.held_until(item.match):
                self._add_to_digest(self._state.follow_ups.pop(key))
        self._reschedule()

    def is_paused(self, now: float) -> bool:
        """Tell whether a snooze or the quiet hours hold matches back."""
        return now < self._paused_until

    def held_until(self, match: Match) -> float:
        """Return when the pause ends for the messages about a match."""
        return self._snoozed_until if match.rings else self._paused_until

    def withdraw(self, key: str) -> CountedMatch | None:
        """Take out what waits of an entity."""
        in_digest = self._state.digest.pop(key, None)
        self._state.digest_count -= in_digest.count if in_digest else 0
        follow_up = self._state.follow_ups.pop(key, None)
        return follow_up.merged_with(in_digest) if follow_up else in_digest

    def is_waiting(self, key: str) -> bool:
        """Tell whether an entity has a match that waits for its message."""
        return key in self._state.digest or key in self._state.follow_ups

    def summary_of(self, key: str) -> tuple[int, bool] | None:
        """Return how many distinct matches of an entity wait, and whether the last is trouble."""
        item = self._state.digest.get(key) or self._state.follow_ups.get(key)
        return (len(item.matches), item.match.is_trouble) if item else None

    def end_cooldown(self, key: str) -> None:
        """Let an entity's next match go at once."""
        if key in self._state.last_sent and key not in self._state.follow_ups:
            self._state.last_sent[key] -= self._cooldown
            self._state.told.pop(key, None)

    def why_held(self, match: Match, now: float) -> HeldBy:
        """Return why `offer` has just held a match back."""
        if now < self.held_until(match):
            return HeldBy.SNOOZE if now < self._snoozed_until else HeldBy.QUIET_HOURS
        if CountedMatch.of(match).key in self._state.follow_ups:
            return HeldBy.COOLDOWN
        return HeldBy.PUSH_BUDGET if self._is_digest_slowed else HeldBy.RATE_CAP

    def slowed_until(self, now: float, audience: Audience = FIRST_TOLD) -> float | None:
        """Return when a phone's budget allows the next message, or None if it sets no pace."""
        return self._allowance.slowed_until(now, audience) if self._allowance else None

    def take_due(self, now: float) -> list[MatchBatch]:
        """Return the follow-ups and the digest whose time has come."""
        batches: list[MatchBatch] = []
        keys = [key for key, it in self._state.digest.items() if now >= self.held_until(it.match)]
        if keys and self._has_room(now):
            digest, items = self._take_digest(keys)
            batches.append(replace(digest, is_slowed=self._is_digest_slowed))
            self._record_sent(items, now)
        ended = [
            key
            for key, item in self._state.follow_ups.items()
            if now >= max(self._cooled_at(key), self.held_until(item.match))
        ]
        follow_ups = [self._state.follow_ups.pop(key) for key in ended]
        for item in follow_ups:
            batch = self._send_or_digest(item, now)
            if batch:
                batches.append(batch)
        self._reschedule()
        return batches

    def take_all(self, *, only_ringing: bool = False) -> MatchBatch | None:
        """Return what is waiting as one message, whatever the limits."""
        for item in self._state.follow_ups.values():
            self._add_to_digest(item)
        self._state.follow_ups = {}
        keys = [key for key, it in self._state.digest.items() if it.match.rings or not only_ringing]
        batch = self._take_digest(keys)[0] if keys else None
        self._reschedule()
        return batch

    def rename(self, old_id: str, new_id: str) -> None:
        """Move an entity's cooldown, and what waits of it, to its new id."""
        state = self._state
        tables: list[dict[str, Any]] = [state.last_sent, state.told, state.skips]
        for table in tables:
            rename_key(table, old_id, new_id)
        for waiting in (state.follow_ups, state.digest):
            if old_id in waiting:
                waiting[new_id] = waiting.pop(old_id).renamed(old_id, new_id)

    def lasting(self, now: float) -> Limits:
        """Return the state without what has no effect any more, to be stored."""
        state = self._state
        cooling = {
            key: sent
            for key, sent in state.last_sent.items()
            if key in state.follow_ups or now < sent + self._cooldown
        }
        return replace(
            state,
            last_sent=cooling,
            told={key: state.told[key] for key in cooling if key in state.told},
            recent=[sent for sent in state.recent if state.digest or now < sent + 60],
            let_past=[sent for sent in state.let_past if now < sent + DAY],
            skips={key: times for key, times in state.skips.items() if now < times[-1] + DAY},
        )

    @property
    def _next_minute_slot(self) -> float:
        return self._state.recent[0] + 60 if len(self._state.recent) == MESSAGES_PER_MINUTE else 0

    def _has_room(self, now: float) -> bool:
        """Tell whether a message may go now, and note when one may if not."""
        slowed_until = self.slowed_until(now)
        self._is_digest_slowed = slowed_until is not None
        self._digest_due = max(self._next_minute_slot, slowed_until or 0)
        return now >= self._digest_due

    def _hold(self, item: CountedMatch) -> None:
        """Keep a match for the end of a pause, or of a cooldown that outlasts it."""
        key, match = item.key, item.match
        item = item.merged_with(self._state.follow_ups.pop(key, None))
        is_news = self._is_critical or match.is_trouble or self._is_untold(item)
        if (
            is_news
            or key in self._state.digest
            or not self._is_cooling(key, self.held_until(match))
        ):
            self._add_to_digest(item)
        else:
            self._state.follow_ups[key] = item
            self._due_by(self._cooled_at(key), item)

    def _skips_the_wait(self, item: CountedMatch, now: float) -> bool:
        """Tell whether an urgent match that would wait goes at once, and count it if so."""
        if not (self._is_critical or item.match.is_trouble):
            return False
        key = item.key
        has_room = not self._state.digest and self._has_room(now)
        if has_room and not self._is_cooling(key, now) and key not in self._state.follow_ups:
            return False
        skips = [moment for moment in self._state.skips.get(key, ()) if now < moment + DAY]
        recent = sum(now < moment + max(HOUR, self._cooldown) for moment in skips)
        if recent >= _SKIPS_PER_HOUR or len(skips) >= _SKIPS_PER_DAY:
            return False
        if not has_room and not self._lets_past(now, key, rings=item.match.rings):
            return False
        self._state.skips[key] = [*skips, now]
        return True

    def _lets_past(self, now: float, key: str | None, *, rings: bool = False) -> bool:
        """Tell whether an urgent message may go although there is no room, and count it if so."""
        past = self._state.let_past
        per_minute = _CRITICAL_PER_MINUTE if self._is_critical or rings else _TROUBLE_PER_MINUTE
        if len(past) >= per_minute and now < past[-per_minute] + 60:
            return False
        # A sensor that flaps must not use up the day for the one that is wet.
        is_news = key is not None and now >= self._state.last_sent.get(key, -DAY) + DAY
        if len(past) == _URGENT_PER_DAY and now < past[0] + DAY and not is_news:
            return False
        past.append(now)
        del past[:-_URGENT_PER_DAY]
        return True

    def _cooled_at(self, key: str) -> float:
        return self._state.last_sent[key] + self._cooldown

    def _is_cooling(self, key: str, now: float) -> bool:
        sent = self._state.last_sent.get(key)
        return sent is not None and self._cooldown > 0 and now < sent + self._cooldown

    def _named_state(self, item: CountedMatch) -> str | float | None:
        """Return a match's state, if `to_state` names it."""
        subscription, match = self._subscription, item.match
        if match.new is None or not subscription.to_state:
            return None
        # With no class at hand, a binary sensor's word is not found. Its two states do as well.
        entity_id = match.entity_id or ""
        criteria = Criteria(subscription, entity_id, press=match.details.get("event_type"))
        state = state_key(criteria.as_named(match.new))
        is_named = state in subscription.to_state_keys or entity_id.startswith("binary_sensor.")
        return state if is_named else None

    def _is_untold(self, item: CountedMatch) -> bool:
        """Tell whether a match brings news that cannot wait: a jam, after an unlocking."""
        state = self._named_state(item)
        return (
            state is not None
            and item.key in self._state.told
            and state not in self._state.told[item.key]
        )

    def _send_or_digest(self, item: CountedMatch, now: float) -> MatchBatch | None:
        has_room = not self._state.digest and self._has_room(now)
        may_pass = (self._is_critical or item.match.rings) and item.key not in self._state.digest
        if has_room or (may_pass and self._lets_past(now, item.key, rings=item.match.rings)):
            self._record_sent([item], now)
            return MatchBatch.of(item)
        self._add_to_digest(item)
        return None

    def _add_to_digest(self, item: CountedMatch) -> None:
        self._state.digest_count += item.count
        has_place = len(self._state.digest) < _MAX_DIGEST_ENTITIES * (
            2 if item.match.is_trouble else 1
        )
        earlier = self._state.digest.get(item.key)
        if earlier and earlier.match.is_trouble and not item.match.is_trouble:
            # An entity has one line, and a jam must not vanish behind the unlocking that followed.
            item = replace(earlier.merged_with(item), since=earlier.since)
        else:
            item = item.merged_with(earlier)
        if earlier or has_place:
            self._state.digest[item.key] = item
        self._due_by(self._digest_due, item)

    def _take_digest(self, keys: list[str]) -> tuple[MatchBatch, list[CountedMatch]]:
        # After trouble, what happened once is more likely to matter than what made the noise.
        items = sorted(
            map(self._state.digest.pop, keys),
            key=lambda item: (not item.match.rings, not item.match.is_trouble, item.count),
        )
        staying = sum(item.count for item in self._state.digest.values())
        batch = gathered(items, self._state.digest_count - staying)
        self._state.digest_count = staying
        return batch, items

    def _record_sent(
        self, items: list[CountedMatch], now: float, audience: Audience = FIRST_TOLD
    ) -> None:
        self._state.recent.append(now)
        del self._state.recent[:-MESSAGES_PER_MINUTE]
        if self._allowance:
            self._allowance.record(now, audience)
        for item in items:
            told = self._state.told.pop(item.key, [])
            if (state := self._named_state(item)) is not None:
                goes_on = self._is_cooling(item.key, now) and state not in told
                self._state.told[item.key] = [*told, state] if goes_on else [state]
            self._state.last_sent.pop(item.key, None)
            self._state.last_sent[item.key] = now
        while len(self._state.last_sent) > _MAX_COOLING_ENTITIES:
            oldest = next(iter(self._state.last_sent))
            del self._state.last_sent[oldest]
            self._state.told.pop(oldest, None)
            self._state.skips.pop(oldest, None)
            if waiting := self._state.follow_ups.pop(oldest, None):
                self._add_to_digest(waiting)

    def _due_by(self, moment: float, item: CountedMatch) -> None:
        moment = max(moment, self.held_until(item.match))
        self.next_due = moment if self.next_due is None else min(self.next_due, moment)

    def _reschedule(self) -> None:
        self.next_due = None
        for item in self._state.digest.values():
            self._due_by(self._digest_due, item)
        for key, item in self._state.follow_ups.items():
            self._due_by(self._cooled_at(key), item)
