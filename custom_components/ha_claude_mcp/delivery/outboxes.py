"""Gets each message to each of its targets, and records how that went."""

import asyncio
from collections.abc import Hashable
from dataclasses import replace
from itertools import takewhile
import logging
import time

from homeassistant.core import HomeAssistant

from ..common.text import Text
from ..const import DOMAIN
from ..subscriptions.recipients import EVERYONE, HOME, stands_for_people
from ..wording.outages import (
    clears_drop_outs,
    may_be_gathered,
    names_a_gap,
    outage_summary,
    still_offline,
)
from .buttons import Buttons
from .calls import CallFailedError
from .disclosure import async_load_users
from .notification import FAILED, HANDED_OVER, SENDING, SENT, Notification
from .outbox import Outbox
from .payload import PushDetails, occurrence_key
from .present import Present
from .progress import Progress, log_sending
from .routing import Routing
from .sidebar import Sidebar
from .targets import BUILT_IN, Targets, phone_key

_LOGGER = logging.getLogger(__name__)

_FALLBACK_SECONDS = 28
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
        routing: Routing,
        present: Present,
        targets: Targets,
        sidebar: Sidebar,
        buttons: Buttons,
        progress: Progress,
    ) -> None:
        self._hass = hass
        self._routing = routing
        self._present = present
        self._targets = targets
        self._sidebar = sidebar
        self._buttons = buttons
        self._progress = progress
        self._outboxes: dict[Hashable, Outbox] = {}
        self._waiting_in_all = 0
        self.tasks: set[asyncio.Task[None]] = set()

    async def async_post(self, notification: Notification) -> None:
        """Start sending a message to the targets that do not have it yet."""
        await async_load_users(self._hass)
        # What waits for somebody's phone to turn up must not be overtaken on it.
        for item in notification.subscription.recipients:
            for key in (item.target, (item.target, notification.subscription.id)):
                if stands_for_people(item.target) and (outbox := self._outboxes.get(key)):
                    self.review(outbox)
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

    async def async_fall_back(self, notification: Notification) -> None:
        """Show a message that does not arrive in Home Assistant's own notifications."""
        await notification.async_wait_until(notification.is_answered, _FALLBACK_SECONDS)
        for target in list(notification.waiting):
            self._mark_failed(self._outboxes[_key(notification, target)], notification)
        is_needed = not (notification.is_outdated or self._routing.has_arrived(notification))
        if notification.has_failed and is_needed and BUILT_IN not in notification.delivery:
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
            if notification.delivery[outbox.target] != SENDING or stands_for_people(outbox.target):
                self._follow_targets(outbox, notification)
        if any(_is_held_up(outbox, item) for item in outbox.waiting):
            for notification in list(self._present.outdated(outbox.waiting)):
                self._drop_outdated(outbox, notification)

    async def async_attempt(self, outbox: Outbox, notifications: list[Notification]) -> None:
        """Send some messages as one. Raises CallFailedError."""
        target = outbox.target
        first = notifications[0]
        updated = list(map(self._present.as_of_now, notifications))
        if len(notifications) > 1 or (first.batch.is_digest and may_be_gathered(first)):
            title, text = outage_summary(self._hass, updated)
        else:
            title, text = first.subscription.name, str(updated[0].text)
        if any(map(clears_drop_outs, notifications)):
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
            if self._routing.has_arrived(notification):
                self._sidebar.take_back_fallback(notification)

    def report_failure(self, outbox: Outbox) -> None:
        """Mark an outbox's messages as failed, and give up on the old and the surplus."""
        is_full = self._waiting_in_all > _MAX_WAITING_IN_ALL
        surplus = len(outbox.waiting) - (_MAX_WAITING_WHEN_FULL if is_full else _MAX_WAITING)
        for index, notification in enumerate(sorted(outbox.waiting, key=self._worth)):
            self._mark_failed(outbox, notification)
            if index < surplus or self._present.is_too_old(notification):
                self._give_up(outbox, notification)

    def _worth(self, notification: Notification) -> tuple[bool, bool]:
        return notification.is_urgent, bool(self._present.active_alerts(notification))

    def _offline_for(self, target: str) -> list[str]:
        """Return the entities whose drop-out is an active alert for a target."""
        entity_ids: list[str] = []
        for watch in self._present.watches.values():
            subscription = watch.subscription
            if names_a_gap(subscription) and target in self._routing.members_of(subscription):
                entity_ids += filter(None, (alert.key for alert in watch.policy.active))
        return entity_ids

    def _drop_replaced(self, outbox: Outbox, sent: Notification) -> None:
        """Give up on an alert's overtaken messages, which would replace the newer on a phone."""
        key = occurrence_key(sent)
        if key is None or not phone_key(self._hass, outbox.target):
            return
        for earlier in list(takewhile(lambda item: item is not sent, outbox.waiting)):
            if occurrence_key(earlier) == key and earlier.created_at <= sent.created_at:
                self._drop_outdated(outbox, earlier)

    def _drop_outdated(self, outbox: Outbox, notification: Notification) -> None:
        notification.is_outdated = True
        # After a slow restart nothing has been tried yet, so the target is not to blame.
        if notification.delivery[outbox.target] == SENDING and not outbox.last_error:
            notification.delivery[outbox.target] = FAILED + Text("delivery.outdated")
        self._mark_failed(outbox, notification)
        self._give_up(outbox, notification)
        # That of an alert with a tag stays, for the message that takes this one's place.
        if notification.occurrence is None:
            self._sidebar.take_back_fallback(notification)

    def _follow_targets(self, outbox: Outbox, notification: Notification) -> None:
        """Stop trying a target that the subscription has lost, and try those it has gained."""
        route = self._routing.route_now(notification)
        if any(outbox.target in notification.groups.get(item, [item]) for item in route):
            return
        # Its person may only be reloading, and would then have the same phone.
        person = notification.personal.get(outbox.target, outbox.target)
        if person != outbox.target and not route.keys().isdisjoint((person, EVERYONE, HOME)):
            return
        # Someone who has had it, and has lost their phone since, is no new target.
        known = {*notification.outcomes, *notification.personal.values()}
        for target in notification.add_targets({it: route[it] for it in route if it not in known}):
            self._post_to(notification, target)
        if route and stands_for_people(outbox.target):
            self._take_out(outbox, notification)
            notification.remove_target(outbox.target)
            self._progress.record_change(notification)
        else:
            self._mark_failed(outbox, notification)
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
        is_named = not is_fallback and self._routing.has_named_targets(notification)
        text = str(self._present.as_of_now(notification).text)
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


def _is_held_up(outbox: Outbox, notification: Notification) -> bool:
    """Tell whether a message has waited for more than a hiccup. Drop-outs wait on purpose."""
    is_old = not outbox.gathers and time.time() - notification.created_at >= _HICCUP_SECONDS
    return is_old or notification.delivery[outbox.target] != SENDING


def _key(notification: Notification, target: str) -> Hashable:
    """Return which outbox a message belongs in."""
    if notification.is_test:
        return target, notification
    if may_be_gathered(notification):
        return target
    return target, notification.subscription.id
