"""Gets each message to each of its targets, and records how that went."""

import asyncio
from collections.abc import Callable, Hashable
from dataclasses import replace
from itertools import takewhile
import logging
import time

from homeassistant.core import HomeAssistant

from ..alerts.message import Stage
from ..common.text import Text
from ..const import DOMAIN
from ..options import Options
from ..wording.message import plain_message, with_age
from ..wording.outages import is_about_outage, names_a_gap, outage_summary, still_offline
from .backlog import is_too_old, outdated
from .buttons import Buttons
from .calls import CallFailedError
from .current import Present
from .notification import FAILED, HANDED_OVER, SENDING, SENT, Notification
from .outbox import Outbox
from .payload import PushDetails, occurrence_key
from .progress import Progress, log_sending
from .sidebar import Sidebar
from .targets import BUILT_IN, Targets, named_targets, targets_of

_LOGGER = logging.getLogger(__name__)

# Longer than the model may take.
_HICCUP_SECONDS = 15
# How many messages may wait in a failing outbox: normally, and once the total is reached.
_MAX_WAITING = 100
_MAX_WAITING_WHEN_FULL = 1
_MAX_WAITING_IN_ALL = 1000


class Outboxes:
    """One outbox for each subscription and target. A target's drop-outs share one."""

    def __init__(
        self,
        hass: HomeAssistant,
        *,
        options: Options,
        present: Present,
        targets: Targets,
        sidebar: Sidebar,
        buttons: Buttons,
        progress: Progress,
        targets_now: Callable[[Notification], list[str]],
    ) -> None:
        self._hass = hass
        self._options = options
        self._present = present
        self._targets = targets
        self._sidebar = sidebar
        self._buttons = buttons
        self._progress = progress
        self._targets_now = targets_now
        self._outboxes: dict[Hashable, Outbox] = {}
        self._waiting_in_all = 0
        self.tasks: set[asyncio.Task[None]] = set()

    def post(self, notification: Notification) -> None:
        """Start sending a message to the targets that do not have it yet."""
        for target in list(notification.waiting):
            self._post_to(notification, target)

    def withdraw(self, notification: Notification) -> None:
        """Stop trying a message, because its subscription must send nothing."""
        for target in list(notification.waiting):
            if outbox := self._outboxes.get(_key(notification, target)):
                self._take_out(outbox, notification)
            outcome = notification.delivery[target]
            if outcome == SENDING:
                outcome = FAILED + Text("delivery.disabled")
            self._finish(notification, target, outcome)

    def fall_back(self, notification: Notification) -> None:
        """Show a message that has not arrived in Home Assistant's own notifications."""
        for target in list(notification.waiting):
            self._mark_failed(self._outboxes[_key(notification, target)], notification)
        outcomes = notification.delivery
        has_failed = any(outcome.startswith(FAILED) for outcome in outcomes.values())
        is_needed = not (notification.is_outdated or self._has_arrived(notification))
        if has_failed and is_needed and BUILT_IN not in outcomes:
            self._show(notification, is_fallback=True)

    def review(self, outbox: Outbox) -> None:
        """Pass on what has failed, if its target has turned out a group or has been replaced.

        Give up what the time of an outage has overtaken.
        """
        if outbox.last_error and self._targets.expand(outbox.target) != [outbox.target]:
            for notification in list(outbox.waiting):
                self._take_out(outbox, notification)
                self._post_to(notification, outbox.target)
        for notification in list(outbox.waiting):
            if notification.delivery[outbox.target] != SENDING:
                self._follow_targets(outbox, notification)
        if any(_is_held_up(outbox, item) for item in outbox.waiting):
            for notification in list(outdated(outbox.waiting, self._present)):
                self._drop_outdated(outbox, notification)

    async def async_attempt(self, outbox: Outbox, notifications: list[Notification]) -> None:
        """Send some messages as one. Raises CallFailedError."""
        target = outbox.target
        first = notifications[0]
        updated = list(map(self._as_of_now, notifications))
        if len(notifications) > 1 or (first.batch.is_digest and is_gathered(first)):
            title, text = outage_summary(self._hass, notifications)
        else:
            title, text = first.subscription.name, str(updated[0].text)
        if any(map(_clears_drop_outs, notifications)):
            text = still_offline(self._hass, self._offline_for(target)) + text
        # With the first text, so that its tag is the same at each attempt.
        pairs = zip(notifications, updated, strict=True)
        details = PushDetails.of([replace(item, batch=copy.batch) for item, copy in pairs])
        if len(notifications) == 1:
            actions = self._buttons.offer(first, self._targets.user_of(target))
            details = replace(details, actions=actions)
        try:
            is_confirmed = await self._targets.async_send(
                target, title, text, details, first.subscription.id
            )
        except CallFailedError:
            log_sending(_LOGGER, first, "an attempt to send to %r failed", target)
            raise
        self._progress.record_working(target)
        self._drop_replaced(outbox, first)
        for notification in notifications:
            self._take_out(outbox, notification)
            self._finish(notification, target, SENT if is_confirmed else HANDED_OVER)
            if self._has_arrived(notification):
                self._sidebar.take_back_fallback(notification)

    def report_failure(self, outbox: Outbox) -> None:
        """Mark an outbox's messages as failed, and give up on the old and the surplus."""
        is_full = self._waiting_in_all > _MAX_WAITING_IN_ALL
        surplus = len(outbox.waiting) - (_MAX_WAITING_WHEN_FULL if is_full else _MAX_WAITING)
        for index, notification in enumerate(sorted(outbox.waiting, key=self._worth)):
            self._mark_failed(outbox, notification)
            if index < surplus or is_too_old(notification, self._present):
                self._give_up(outbox, notification)

    def _worth(self, notification: Notification) -> tuple[bool, bool]:
        return notification.is_urgent, bool(self._present.active_alerts(notification))

    def _has_arrived(self, notification: Notification) -> bool:
        """Tell whether each target has a message. Of a user's own phones, one is enough."""
        outcomes = notification.outcomes
        targets = [item for item in self._targets_now(notification) if item in outcomes]
        arrived = [outcomes[item] in (SENT, HANDED_OVER) for item in targets or outcomes]
        is_named = named_targets(notification.subscription, self._options)
        return all(arrived) if is_named else any(arrived)

    def _offline_for(self, target: str) -> list[str]:
        """Return the entities whose drop-out is an active alert for a target."""
        entity_ids: list[str] = []
        for watch in self._present.watches.values():
            if names_a_gap(watch.subscription) and any(
                target in self._targets.expand(item)
                for item in targets_of(self._hass, watch.subscription, self._options)
            ):
                entity_ids += filter(None, (alert.key for alert in watch.policy.active))
        return entity_ids

    def _drop_replaced(self, outbox: Outbox, sent: Notification) -> None:
        """Give up on an alert's overtaken messages, which would replace the newer on a phone."""
        key = occurrence_key(sent)
        if key is None or not self._targets.phone_of(outbox.target):
            return
        for earlier in list(takewhile(lambda item: item is not sent, outbox.waiting)):
            if occurrence_key(earlier) == key and earlier.created_at <= sent.created_at:
                self._drop_outdated(outbox, earlier)

    def _drop_outdated(self, outbox: Outbox, notification: Notification) -> None:
        notification.is_outdated = True
        self._mark_failed(outbox, notification)
        self._give_up(outbox, notification)
        # That of an alert with a tag stays, for the message that takes this one's place.
        if notification.occurrence is None:
            self._sidebar.take_back_fallback(notification)

    def _follow_targets(self, outbox: Outbox, notification: Notification) -> None:
        """Stop trying a target that the subscription has lost, and try those it has gained."""
        targets = self._targets_now(notification)
        if any(outbox.target in notification.groups.get(item, [item]) for item in targets):
            return
        known = notification.outcomes
        for target in notification.add_targets([item for item in targets if item not in known]):
            self._post_to(notification, target)
        self._give_up(outbox, notification)

    def _post_to(self, notification: Notification, target: str) -> None:
        members = self._targets.expand(target)
        if members != [target]:
            members = notification.replace_group(target, members)
            self._progress.record_change(notification)
        for member in members:
            if member == BUILT_IN:
                self._show(notification, is_fallback=False)
            else:
                self._put_in(notification, member)

    def _put_in(self, notification: Notification, target: str) -> None:
        key = _key(notification, target)
        gathers = key == target
        if not gathers and (outages := self._outboxes.get(target)):
            # What an entity does next must not overtake its drop-out.
            entity_id = notification.batch.first_match.entity_id
            if any(item.batch.first_match.entity_id == entity_id for item in outages.waiting):
                outages.hurry()
        if key not in self._outboxes:
            self._outboxes[key] = Outbox(target, self, gathers=gathers)
            task = self._hass.async_create_background_task(
                self._async_run(key), f"{DOMAIN} outbox", eager_start=False
            )
            self.tasks.add(task)
            task.add_done_callback(self.tasks.discard)
        self._outboxes[key].add(notification)
        self._waiting_in_all += 1

    async def _async_run(self, key: Hashable) -> None:
        await self._outboxes[key].async_run()
        del self._outboxes[key]

    def _take_out(self, outbox: Outbox, notification: Notification) -> None:
        if outbox.waiting.pop(notification, None) is not None:
            self._waiting_in_all -= 1

    def _mark_failed(self, outbox: Outbox, notification: Notification) -> None:
        target = outbox.target
        if notification.delivery[target] == SENDING:
            cause = outbox.last_error or Text("delivery.no_answer_yet")
            notification.delivery[target] = FAILED + cause
            error = Text("delivery.unreachable", target=target, cause=cause)
            self._progress.record_error(notification, target, error)
        # Someone is waiting for a test's outcome.
        if notification.is_test:
            self._give_up(outbox, notification)

    def _give_up(self, outbox: Outbox, notification: Notification) -> None:
        self._take_out(outbox, notification)
        self._finish(notification, outbox.target, notification.delivery[outbox.target])

    def _show(self, notification: Notification, *, is_fallback: bool) -> None:
        is_named = not is_fallback and bool(named_targets(notification.subscription, self._options))
        text = str(self._as_of_now(notification).text)
        self._sidebar.show(notification, text, is_named=is_named, is_fallback=is_fallback)
        self._finish(notification, BUILT_IN, SENT)

    def _finish(self, notification: Notification, target: str, outcome: str) -> None:
        # The cause stays out of the debug log, because it may quote the message.
        step = "gave up sending" if outcome.startswith(FAILED) else outcome
        log_sending(_LOGGER, notification, f"{step} to %r", target)
        notification.delivery[target] = outcome
        if target in notification.waiting:
            notification.waiting.remove(target)
        self._progress.record_outcome(notification)

    def _as_of_now(self, notification: Notification) -> Notification:
        """Return a message that is late as a copy whose text is true now."""
        now = time.time()
        is_late = notification.is_late(now)
        if notification.stage is Stage.RESOLVED:
            rest = self._present.still_clear(notification)
            if rest and rest is not notification.batch:
                notification = replace(notification, batch=rest)
                notification.text = plain_message(self._hass, notification)
        if notification.is_test or not (is_late or notification.retrying):
            return notification
        batch = self._present.updated(notification.subscription, notification.batch)
        copy = replace(notification, batch=batch)
        if notification.stage is Stage.REMINDER:
            if is_late:
                copy.text = plain_message(self._hass, replace(copy, created_at=now))
            return copy
        if notification.stage is Stage.ALERT and any(item.has_ended for item in batch.items):
            copy.text = plain_message(self._hass, copy)
        if is_late:
            copy.text = with_age(self._hass, str(copy.text), batch.first_match.time)
        return copy


def _is_held_up(outbox: Outbox, notification: Notification) -> bool:
    """Tell whether a message has waited for more than a hiccup. Drop-outs wait on purpose."""
    is_old = not outbox.gathers and time.time() - notification.created_at >= _HICCUP_SECONDS
    return is_old or notification.delivery[outbox.target] != SENDING


def is_gathered(notification: Notification) -> bool:
    """Tell whether a message may wait for other drop-outs, and go as one push with them."""
    is_loud = notification.subscription.priority == "critical"
    may_wait = notification.batch.first_match.notice is not None or not is_loud
    return may_wait and is_about_outage(notification)


def _clears_drop_outs(notification: Notification) -> bool:
    subscription = notification.subscription
    is_all_clear = notification.stage is Stage.RESOLVED and subscription.priority != "critical"
    return is_all_clear and names_a_gap(subscription)


def _key(notification: Notification, target: str) -> Hashable:
    """Return which outbox a message belongs in."""
    if notification.is_test:
        return target, notification
    if is_gathered(notification):
        return target
    return target, notification.subscription.id
