"""Takes one subscription's alerts from their match to their all-clear."""

import asyncio
from dataclasses import replace
import logging

from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers.dispatcher import async_dispatcher_send

from ...alerts.match import Match, Notice
from ...alerts.message import CountedMatch, MatchBatch, Occurrence, Stage, gathered
from ...common.checkpoint import Checkpoint
from ...common.timer import DeadlineTimer
from ...home.access import is_exposed
from ...home.values import is_gap
from ...matching.state import START_UP_SECONDS
from ...subscriptions.reasons import log_step
from ..queue import DeliveryQueue, health_signal
from .book import Alert, AlertBook, tag_of
from .ends import ChangeEnds, lasts

_LOGGER = logging.getLogger(__name__)

_MAX_HELD_NOTICES = 10


class AlertLife:
    """After each change to its book, sends what is due and sets a timer for the rest."""

    def __init__(
        self,
        hass: HomeAssistant,
        book: AlertBook,
        *,
        queue: DeliveryQueue,
        checkpoint: Checkpoint,
        exposed_only: bool,
    ) -> None:
        self._hass = hass
        self.book = book
        self._queue = queue
        self._checkpoint = checkpoint
        self._exposed_only = exposed_only
        self._ends = ChangeEnds(hass, book, self._on_end_changed)
        self._timer = DeadlineTimer(hass, self._advance, queue.clock)
        self._next_turn: asyncio.Handle | None = None
        # Until then, an entity that has not come up may turn out to be fine.
        self.unsure_until = 0.0

    def stop(self) -> None:
        """Stop watching and sending."""
        self._ends.stop()
        self._timer.set(None)
        if self._next_turn:
            self._next_turn.cancel()

    def changed(self) -> None:
        """Save the book, and look at it once for all the changes of this turn of the loop."""
        if self.book.has_life or self.book.snoozed_until is not None:
            self._checkpoint.save_soon()
        else:
            self._checkpoint.save_later()
        if self._next_turn is None:
            self._next_turn = self._hass.loop.call_soon(self._on_next_turn)

    def receive(self, match: Match) -> None:
        """Take a match, and pass it on. In a snooze, the queue holds it back."""
        book, subscription, now = self.book, self.book.subscription, self._queue.clock.now()
        # A snooze that ran out while Home Assistant was off stays in the book until it has started.
        is_snoozed = book.snoozed_until is not None and now < book.snoozed_until
        alert = None
        if match.notice and is_snoozed:
            book.held = [*book.held, match][-_MAX_HELD_NOTICES:]
        elif book.resume(match, now):
            self._queue.count(subscription, match)
            self._log(match.entity_id, "it was over only for a moment, so the alert goes on")
            alert = book.alerts[match.entity_id or ""]
        else:
            alert = book.begin(match) if lasts(subscription, match) else None
            if is_snoozed and alert and not (subscription.once or match.is_trouble):
                self._log(match.entity_id, "snoozed, so it is told later if it lasts")
                alert.is_muted = True
            else:
                self._offer(match, alert)
        if alert:
            # In a storm, or after a reload, the entity may have moved on already.
            self._ends.review(alert)
        self.changed()

    def end(self, match: Match) -> None:
        """Take the end of what a watcher reported."""
        if (alert := self.book.alerts.get(match.entity_id or "")) and alert.end is None:
            alert.end = match
            self._on_end_changed(alert)

    def snooze(self, seconds: float) -> None:
        """Mute the subscription. What is held back waits until afterwards."""
        book = self.book
        for alert in book.alerts.values():
            alert.snoozed_until = 0
        book.snoozed_until = self._queue.clock.now() + seconds
        self._queue.pause(book.subscription, book.snoozed_until)
        self.changed()
        if not seconds:
            self._end_snooze()

    def note_sent(self, batch: MatchBatch) -> Occurrence | None:
        """Mark the alerts in a message of matches as told, and return the message's place."""
        book = self.book
        limiter = self._queue.limiter_of(book.subscription)
        key = batch.items[0].key
        told = book.note_told(batch, limiter, self._queue.clock.now())
        self.changed()
        if not book.has_life:
            return None
        tag = told[0].tag if told else tag_of(book.subscription, key)
        return Occurrence(
            stage=Stage.ALERT,
            tag=book.gathered_tag if batch.is_digest else tag,
            began=min((alert.began for alert in told), default=batch.first_match.time),
        )

    def _offer(self, match: Match, alert: Alert | None, *, is_late: bool = False) -> None:
        if alert:
            alert.is_muted = False
            alert.waits_as = CountedMatch.of(match).key
        match = self._as_of_now(match) if is_late else match
        self._queue.receive(self.book.subscription, match, is_late=is_late)

    def _on_end_changed(self, alert: Alert) -> None:
        if alert.end:
            alert.ended_at = self._queue.clock.now()
        self._log(alert.key, "the alert has ended" if alert.end else "the alert goes on")
        self.changed()

    @callback
    def _on_next_turn(self) -> None:
        self._ends.follow()
        self._next_turn = None
        self._advance(self._queue.clock.now())

    @callback
    def _advance(self, now: float) -> None:
        book = self.book
        moments = [self._drop_unwanted(now)]
        if self._queue.is_running:
            if book.snoozed_until is not None and now >= book.snoozed_until:
                self._end_snooze()
            if book.snoozed_until is not None:
                moments.append(book.snoozed_until)
            else:
                moments += self._send_all_clears(now), self._send_reminders(now)
            self._timer.set(min(filter(None, moments), default=None))
        self._ends.follow()
        async_dispatcher_send(self._hass, health_signal(book.subscription.id))

    def _drop_unwanted(self, now: float) -> float | None:
        """Forget the alerts of which nothing more is said. Returns when to look again."""
        book = self.book
        if book.subscription.has_expired(self._queue.clock.as_timestamp(now)):
            book.alerts.clear()
        for key in [key for key in book.alerts if key and not self._is_visible(key)]:
            del book.alerts[key]
        return book.drop_finished(self._queue.limiter_of(book.subscription), now)

    def _end_snooze(self) -> None:
        book = self.book
        book.snoozed_until = None
        self._checkpoint.save_soon()
        self._queue.pause(book.subscription, 0)
        while book.held:
            match = book.held.pop(0)
            if match.notice is Notice.OFFLINE:
                if rest := self._queue.present.still_offline(match):
                    self._offer(rest, None, is_late=True)
                continue
            alert = None if match.notice else book.alerts.get(match.entity_id or "")
            self._offer(match, alert, is_late=True)
        for alert in book.active:
            if alert.is_muted:
                self._offer(alert.match, alert, is_late=True)

    def _send_all_clears(self, now: float) -> float | None:
        """Send those that are due as one message. Returns when to look again."""
        book = self.book
        due = book.all_clears_due()
        if not (alerts := [alert for alert in due if due[alert] <= now]):
            return min(due.values(), default=None)
        limiter = self._queue.limiter_of(book.subscription)
        if later := limiter.claim(now):
            return later
        book.note_cleared(alerts, limiter, now)
        tag = alerts[0].tag
        if len(alerts) > 1:
            # It must not replace a message about others that still last.
            is_all = not book.tagged(book.gathered_tag)
            tag = book.gathered_tag if is_all else tag_of(book.subscription, "some")
        self._send(Stage.RESOLVED, alerts, tag)
        return None

    def _send_reminders(self, now: float) -> float | None:
        """Send those that are due as one message. Returns when to look again."""
        book = self.book
        due = {
            alert: max(moment, self._sure_from(alert))
            for alert, moment in book.reminders_due().items()
        }
        if not (alerts := [alert for alert in due if due[alert] <= now]):
            return min(due.values(), default=None)
        if later := self._queue.limiter_of(book.subscription).claim(now, gives_way=True):
            return later
        book.note_reminded(alerts, now)
        self._send(Stage.REMINDER, alerts, book.gathered_tag if len(alerts) > 1 else alerts[0].tag)
        return None

    def _sure_from(self, alert: Alert) -> float:
        """Return when a reminder is known to be true, after a restart."""
        if not self.unsure_until or not is_gap(self._hass.states.get(alert.key)):
            return 0
        interval = self.book.subscription.repeat_seconds or 0
        return self.unsure_until - max(0, START_UP_SECONDS - interval)

    def _send(self, stage: Stage, alerts: list[Alert], tag: str) -> None:
        for alert in alerts:
            self._log(alert.key, f"a message goes: {stage}")
        occurrence = Occurrence(
            stage=stage,
            tag=tag,
            began=min(alert.began for alert in alerts),
            reminders=min(alert.reminders for alert in alerts),
        )
        items = [CountedMatch.of(alert.end or self._as_of_now(alert.match)) for alert in alerts]
        self._queue.send(self.book.subscription, gathered(items, len(items)), occurrence)
        self.changed()

    def _as_of_now(self, match: Match) -> Match:
        """Leave out what was so at the match and is no more, such as a window that has shut."""
        alongside = {
            entity_id: value
            for entity_id, value in match.alongside.items()
            if self._hass.states.is_state(entity_id, value) and self._is_visible(entity_id)
        }
        listed = {key: value for key, value in match.listed.items() if self._is_visible(key)}
        return replace(match, alongside=alongside, listed=listed)

    def _is_visible(self, entity_id: str) -> bool:
        return not self._exposed_only or is_exposed(self._hass, entity_id)

    def _log(self, entity_id: str | None, message: str) -> None:
        log_step(_LOGGER, self.book.subscription, entity_id, message)
