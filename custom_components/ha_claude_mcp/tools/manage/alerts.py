"""The actions on alerts that are under way, and how a reply shows those."""

import time

from homeassistant.util import dt as dt_util

from ...common.errors import RefusedError, clip
from ...common.replies import Reply
from ...common.text import IsoTime, Text
from ...common.times import local_iso
from ...manager import ActiveAlert
from ...subscriptions.models import Subscription
from ..arguments import Arguments
from ..tool import Call
from .disabled import disabled_notes
from .lookup import find

_SHOWN_ALERTS = 10


async def async_acknowledge(call: Call, arguments: Arguments) -> Reply:
    """End the reminders of what is active."""
    manager = call.runtime.manager
    subscription, notes = find(call, arguments)
    if not await manager.async_acknowledge(subscription.id):
        message = f"Nothing is active for {subscription.label}, so nothing was acknowledged."
        notes.append("To mute what comes next, use action=snooze with for_seconds.")
    else:
        message = f"Acknowledged {subscription.label}. What is active gets no more reminders."
        if subscription.escalates:
            notes.append("Those who were to be told later are not.")
        if subscription.notify_resolved:
            notes.append("The all-clear still comes when it ends.")
    return {"message": message, **alerts_of(call, subscription), "notes": notes}


async def async_snooze(call: Call, arguments: Arguments) -> Reply:
    """Mute a subscription for a time, or end that."""
    manager = call.runtime.manager
    subscription, notes = find(call, arguments)
    if (seconds := arguments.get("for_seconds")) is None:
        raise RefusedError(Text("manage.snooze_needs_seconds"))
    await manager.async_snooze(subscription.id, seconds)
    if seconds:
        message = f"Snoozed {subscription.label}."
        notes.append(
            "When the snooze ends, you are told what began meanwhile and still lasts, and of "
            "trouble, events, checks and briefings. Other states that came and went are not told."
        )
        if subscription.has_expired(time.time() + seconds):
            notes.append("It expires before the snooze ends. To be told, set a later expires_at.")
        if subscription.is_critical:
            notes.append("It is critical, and new alerts are muted too. acknowledge mutes none.")
    else:
        message = f"{subscription.label} is not snoozed now."
    notes += disabled_notes(call, subscription)
    return {"message": message, **alerts_of(call, subscription), "notes": notes}


def snooze_notes(call: Call, subscription: Subscription) -> list[str]:
    """Return a note if a subscription that has been changed is still muted."""
    if not (until := call.runtime.manager.status(subscription).snoozed_until):
        return []
    return [Text("manage.snoozed", time=IsoTime(_local(until)))]


def ended_notes(call: Call, subscription: Subscription, before: list[ActiveAlert]) -> list[str]:
    """Return a note if an edit has ended alerts that were active before it."""
    after = call.runtime.manager.status(subscription).active
    kept = {(alert.entity_id, alert.since) for alert in after}
    if not (count := sum((alert.entity_id, alert.since) not in kept for alert in before)):
        return []
    return [Text("manage.alerts_ended", count=count)]


def alerts_of(call: Call, subscription: Subscription) -> Reply:
    """Return `active` and `snoozed_until`, each only if there is something to say."""
    status = call.runtime.manager.status(subscription)
    active = [
        alert
        for alert in status.active
        if alert.entity_id is None or call.access.may_read(alert.entity_id)
    ]
    reply: Reply = {}
    if active:
        reply["active"] = [_shown(call, alert) for alert in active[:_SHOWN_ALERTS]]
    if len(active) > _SHOWN_ALERTS:
        reply["active_count"] = len(active)
    if status.snoozed_until:
        reply["snoozed_until"] = _local(status.snoozed_until)
    return reply


def _shown(call: Call, alert: ActiveAlert) -> Reply:
    state = call.hass.states.get(alert.entity_id) if alert.entity_id else None
    row = {
        "entity_id": alert.entity_id,
        "name": state and clip(state.name, 60),
        "since": _local(alert.since),
        "reminders": alert.reminders,
        "acknowledged": alert.is_acknowledged,
        "escalates_at": alert.escalates_at and _local(alert.escalates_at),
        "snoozed_until": alert.snoozed_until and _local(alert.snoozed_until),
    }
    return {key: value for key, value in row.items() if value}


def _local(moment: float) -> str:
    return local_iso(moment, dt_util.get_default_time_zone())
