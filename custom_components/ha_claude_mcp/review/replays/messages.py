"""Counts the messages that a replay's matches become, if nobody acknowledges or snoozes."""

from collections import deque
import math

from ...alerts.budget import Allowance
from ...alerts.limits import RateLimiter
from ...alerts.match import Match
from ...alerts.message import CountedMatch, MatchBatch
from ...delivery.alerts.book import Alert, AlertBook, goes_stale
from ...delivery.alerts.ends import lasts
from ...subscriptions.models import Subscription

_EXAMPLES = 5


class MessageCount:
    """Runs the rate limiter and the book of alerts, and keeps the latest matches."""

    def __init__(self, subscription: Subscription, allowance: Allowance | None) -> None:
        self._subscription = subscription
        self._limiter = RateLimiter.of(subscription, allowance)
        self._book = AlertBook(subscription=subscription, conditions=[])
        # The book is looked at once for all the changes of an instant, and when a message is due.
        self._changed_at = math.inf
        self._due_at = math.inf
        self.matches = 0
        # Matches of what held at an entity's first value.
        self.already_true = 0
        self.alerts = 0
        self.reminders = 0
        self.all_clears = 0
        self.examples: deque[Match] = deque(maxlen=_EXAMPLES)

    @property
    def messages(self) -> int:
        """Return how many messages of all kinds would have gone."""
        return self.alerts + self.reminders + self.all_clears

    def add(self, match: Match) -> None:
        """Take a match."""
        self._pass_time_before(match.time)
        self.matches += 1
        self.already_true += match.began_unseen
        self.examples.append(match)
        if self._subscription.once and self.matches > 1:
            return
        if self._book.resume(match, match.time):
            self._changed_at = match.time
            return
        if self._is_followed(match) and (alert := self._book.begin(match)):
            alert.waits_as = CountedMatch.of(match).key
            # It may take over the reminders of one whose all-clear was waiting.
            self._changed_at = match.time
        if batch := self._limiter.offer(match):
            self._note_sent(batch, match.time)

    def end(self, match: Match) -> None:
        """Take the end of what matched."""
        self._pass_time_before(match.time)
        if (alert := self._book.alerts.get(match.entity_id or "")) and alert.end is None:
            alert.end, alert.ended_at = match, match.time
            self._changed_at = match.time

    def take_back_end(self, entity_id: str, now: float) -> None:
        """Let an alert go on whose all-clear is still waiting."""
        if (alert := self._book.alerts.get(entity_id)) and alert.end:
            alert.end = None
            self._changed_at = now

    def pass_time(self, until: float) -> None:
        """Send all that is due by then."""
        while (now := min(self._changed_at, self._next_timer)) <= until:
            self._send_due(now)

    def close(self, end: float) -> None:
        """End the past. Follow-ups that fall after its end count too."""
        self.pass_time(end)
        while (due := self._limiter.next_due) is not None:
            self.alerts += len(self._limiter.take_due(due))

    @property
    def _next_timer(self) -> float:
        return min(self._due_at, self._limiter.next_due or math.inf)

    def _is_followed(self, match: Match) -> bool:
        """Tell whether the end of a match can change the count."""
        book, subscription = self._book, self._subscription
        matters = book.has_life or book.wobble_seconds(match) or goes_stale(subscription, match)
        return bool(matters) and lasts(subscription, match)

    def _pass_time_before(self, moment: float) -> None:
        """Send what is due before a change. Earlier changes of the same instant wait for it."""
        if self._changed_at < moment or self._next_timer <= moment:
            self.pass_time(moment)

    def _note_sent(self, batch: MatchBatch, now: float) -> None:
        self.alerts += 1
        if self._book.alerts:
            self._book.note_told(batch, self._limiter, now)
            self._changed_at = now

    def _send_due(self, now: float) -> None:
        if (self._limiter.next_due or math.inf) <= now:
            for batch in self._limiter.take_due(now):
                self._note_sent(batch, now)
        self._changed_at = math.inf
        settles_at = self._book.drop_finished(self._limiter, now) or math.inf
        self._due_at = min(settles_at, self._send_all_clears(now), self._send_reminders(now))

    def _send_all_clears(self, now: float) -> float:
        """Send those that are due as one message. Returns when to look again."""
        due = self._book.all_clears_due()
        if not (alerts := _due_by(due, now)):
            return min(due.values(), default=math.inf)
        if later := self._limiter.claim(now):
            return later
        self._book.note_cleared(alerts, self._limiter, now)
        self.all_clears += 1
        return now

    def _send_reminders(self, now: float) -> float:
        """Send those that are due as one message. Returns when to look again."""
        due = self._book.reminders_due()
        if not (alerts := _due_by(due, now)):
            return min(due.values(), default=math.inf)
        if later := self._limiter.claim(now, gives_way=True):
            return later
        self._book.note_reminded(alerts, now)
        self.reminders += 1
        return now


def _due_by(due: dict[Alert, float], now: float) -> list[Alert]:
    return [alert for alert, moment in due.items() if moment <= now]
