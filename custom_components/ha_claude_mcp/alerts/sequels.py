"""The messages that follow an alert's first: reminders, escalations and the all-clear.

Those of one kind that are due together go as one message. Time is an argument.
"""

from collections.abc import Callable
from dataclasses import replace
import logging

from ..common.clock import earliest
from ..subscriptions.models import Subscription
from ..subscriptions.reasons import log_step
from .limits import RateLimiter
from .match import Match
from .message import Audience, CountedMatch, Message, Occurrence, Stage, gathered
from .owner import Owner
from .state import SEVERAL, Alert, PolicyState, all_told, share_tag, tag_of, targets_reached

_LOGGER = logging.getLogger(__name__)


class Sequels:
    """Works out when each later message is due, and sends it once the limiter allows."""

    def __init__(
        self,
        subscription: Subscription,
        state: PolicyState,
        *,
        limiter: RateLimiter,
        owner: Owner,
        on_sent: Callable[[], None],
    ) -> None:
        self.subscription = subscription
        self._state = state
        self._limiter = limiter
        self._owner = owner
        self._on_sent = on_sent

    def is_any_due(self, now: float) -> bool:
        """Tell whether any message would go now, if nothing held it back."""
        kinds = (self._all_clears_due(), self._reminders_due(), self._escalations_due())
        return any(moment <= now for due in kinds for moment in due.values())

    def escalates_at(self, alert: Alert) -> float | None:
        """Return when an alert's next recipients are told, as far as is known."""
        due = min(alert.escalations(self.subscription).values(), default=None)
        return due and max(due, self._limiter.held_until(alert.match))

    def send(self, now: float) -> float | None:
        """Send all that is due. Returns when to look again."""
        self._start_escalations()
        return earliest(
            self.send_all_clears(now),
            # Before an escalation, whose recipients would otherwise get both at once.
            self._send_due(Stage.REMINDER, self._reminders_due(), now, self._note_reminder),
            self._send_due(Stage.ESCALATION, self._escalations_due(), now, self._note_escalation),
        )

    def send_all_clears(self, now: float) -> float | None:
        """Send only the all-clears that are due. Returns when to look again."""
        return self._send_due(Stage.RESOLVED, self._all_clears_due(), now, self._note_all_clear)

    def _start_escalations(self) -> None:
        """Count `after` from an alert's message, also if an edit has only now asked for it."""
        for alert in self._state.active if self.subscription.escalates else ():
            if alert.escalates_from is None and alert.waits_as is None and not alert.is_muted:
                alert.escalates_from = alert.told_at

    def _all_clears_due(self) -> dict[Alert, float]:
        """Return when each all-clear may go: after its alert, and one in each cooldown."""
        cooldown, cleared_at = self.subscription.cooldown, self._state.cleared_at
        return {
            alert: max(
                cleared_at.get(key, -cooldown) + cooldown, alert.settles_at(self.subscription)
            )
            for key, alert in self._state.alerts.items()
            if alert.end and alert.waits_as is None and self.subscription.notify_resolved
        }

    def _reminders_due(self) -> dict[Alert, float]:
        """Return when each reminder may go. One message in each interval gathers them."""
        if not (interval := self.subscription.repeat_seconds):
            return {}
        return {
            alert: max(
                max(alert.told_at, self._state.reminded_at) + interval,
                alert.snoozed_until,
                self._known_from(alert, interval),
            )
            for alert in self._state.active
            if alert.told_at is not None and alert.is_reminded(self.subscription)
        }

    def _escalations_due(self) -> dict[Alert, float]:
        """Return when each alert's next recipients are to be told."""
        return {
            alert: max(min(due.values()), self._known_from(alert, min(it.after for it in due)))
            for alert in self._state.active
            if (due := alert.escalations(self.subscription))
        }

    def _known_from(self, alert: Alert, interval: int) -> float:
        return 0 if alert.is_momentary else self._owner.reminds_from(alert.key, interval)

    def _send_due(
        self,
        stage: Stage,
        due: dict[Alert, float],
        now: float,
        note: Callable[[list[Alert], float], str],
    ) -> float | None:
        """Send those that are due as one message. Returns when to look again."""
        due = {it: max(moment, self._limiter.held_until(it.match)) for it, moment in due.items()}
        if not (alerts := [alert for alert, moment in due.items() if moment <= now]):
            return min(due.values(), default=None)
        audience = self._audience(stage, alerts, now)
        is_urgent = stage is Stage.ESCALATION and any(alert.match.is_trouble for alert in alerts)
        gives_way = stage is Stage.REMINDER
        if later := self._limiter.claim(now, audience, gives_way=gives_way, is_urgent=is_urgent):
            return later
        self._send_stage(stage, alerts, audience, tag=note(alerts, now))
        self._on_sent()
        return None

    def _audience(self, stage: Stage, alerts: list[Alert], now: float) -> Audience:
        if stage is Stage.ESCALATION:
            targets = {target for alert in alerts for target in self._targets_due(alert, now)}
            return Audience(tuple(sorted(targets)))
        told = all_told(alerts)
        return told if stage is Stage.RESOLVED else replace(told, targets=targets_reached(alerts))

    def _targets_due(self, alert: Alert, now: float) -> list[str]:
        return [it.target for it, due in alert.escalations(self.subscription).items() if due <= now]

    # Each of these notes that a message goes, and returns its tag.

    def _note_all_clear(self, alerts: list[Alert], now: float) -> str:
        for alert in alerts:
            del self._state.alerts[alert.key]
            self._state.cleared_at[alert.key] = now
            # An all-clear must not stand while a new alert waits.
            self._limiter.end_cooldown(alert.key)
        if len(alerts) == 1:
            return alerts[0].tag
        # It must not replace a message about others that still last.
        others_last = any(alert.is_gathered for alert in self._state.active)
        return tag_of(self.subscription, "some" if others_last else SEVERAL)

    def _note_reminder(self, alerts: list[Alert], now: float) -> str:
        self._state.reminded_at = now
        for alert in alerts:
            alert.reminders += 1
            alert.told_at = now
        return self._tag_for(alerts)

    def _note_escalation(self, alerts: list[Alert], now: float) -> str:
        for alert in alerts:
            alert.escalated += tuple(self._targets_due(alert, now))
            alert.escalated_at = now
        return self._tag_for(alerts)

    def _tag_for(self, alerts: list[Alert]) -> str:
        return share_tag(self.subscription, alerts) if len(alerts) > 1 else alerts[0].tag

    def _send_stage(self, stage: Stage, alerts: list[Alert], audience: Audience, tag: str) -> None:
        for alert in alerts:
            log_step(_LOGGER, self.subscription, alert.match.key, f"a message goes: {stage}")
        occurrence = Occurrence(
            stage=stage,
            tag=tag,
            began=min(alert.began for alert in alerts),
            reminders=min(alert.reminders for alert in alerts),
            is_momentary=any(alert.is_momentary for alert in alerts),
        )
        batch = gathered([CountedMatch.of(self._latest(it, stage)) for it in alerts], len(alerts))
        message = Message(self.subscription, batch, occurrence, audience=audience)
        self._owner.say(message, alerts, is_late=True)

    def _latest(self, alert: Alert, stage: Stage) -> Match:
        """Return what a later message tells of an alert. A past event stays as it was."""
        if alert.is_momentary and stage is Stage.ESCALATION:
            return alert.match
        return alert.end or self._owner.as_of_now(alert.match) or alert.match
