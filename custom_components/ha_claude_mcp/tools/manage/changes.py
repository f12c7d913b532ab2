"""The actions that change a subscription."""

from ...common.errors import RefusedError
from ...common.replies import Reply
from ...common.text import Text, listed
from ...subscriptions.models import Subscription
from ..arguments import Arguments
from ..tool import Call
from .alerts import ended_notes, snooze_notes
from .disabled import disabled_notes, suspended_notes
from .lookup import changes_in, fields_in, find
from .replies import (
    async_review_for,
    async_sample_message,
    matching_entities,
    names_in_filter,
    shown,
)


async def async_create(call: Call, arguments: Arguments) -> Reply:
    """Save a new subscription, and check that it will do what was meant."""
    if missing := [name for name in ("name", "event_type") if not arguments.get(name)]:
        hint = Text("manage.event_type_hint") if "event_type" in missing else ""
        raise RefusedError(
            Text("manage.create_needs", missing=listed(missing, style="list_and")) + hint
        )
    created = await call.runtime.manager.async_create(call.access, fields_in(arguments))
    return await _async_reviewed(
        call, arguments, created, "Created", suspended_notes(call, created)
    )


async def async_update(call: Call, arguments: Arguments) -> Reply:
    """Change some fields, and check the result."""
    manager = call.runtime.manager
    subscription, notes = find(call, arguments)
    if not (changes := changes_in(arguments)):
        raise RefusedError(Text("manage.update_needs_change"))
    active = manager.status(subscription).active
    updated = await manager.async_update(call.access, subscription.id, changes)
    if subscription.has_alert_life:
        notes += ended_notes(call, updated, active)
    notes += snooze_notes(call, updated)
    notes += disabled_notes(call, updated)
    return await _async_reviewed(call, arguments, updated, "Updated", notes)


async def async_enable(call: Call, arguments: Arguments) -> Reply:
    """Turn a subscription on."""
    subscription, notes = find(call, arguments)
    enabled = await call.runtime.manager.async_set_enabled(subscription.id, enabled=True)
    suspended = suspended_notes(call, enabled)
    reply = _reply(enabled, "Enabled", notes + suspended + snooze_notes(call, enabled))
    if suspended:
        reply["message"] = f"{enabled.label} is enabled, but still sends nothing: see the notes."
    return reply


async def async_disable(call: Call, arguments: Arguments) -> Reply:
    """Turn a subscription off."""
    subscription, notes = find(call, arguments)
    disabled = await call.runtime.manager.async_set_enabled(subscription.id, enabled=False)
    return _reply(disabled, "Disabled", notes)


async def async_delete(call: Call, arguments: Arguments) -> Reply:
    """Delete a subscription. The reply holds all that is needed to make it again."""
    subscription, notes = find(call, arguments)
    await call.runtime.manager.async_delete(subscription.id)
    return _reply(subscription, "Deleted", notes)


def _reply(subscription: Subscription, done: str, notes: list[str]) -> Reply:
    record = shown(subscription, notes)
    return {"message": f"{done} {subscription.label}.", "subscription": record, "notes": notes}


async def _async_reviewed(
    call: Call, arguments: Arguments, subscription: Subscription, done: str, notes: list[str]
) -> Reply:
    review = await async_review_for(call, subscription, arguments)
    reply = _reply(subscription, done, notes + review.notes)
    reply |= names_in_filter(call, subscription, review.catalog)
    reply |= await async_sample_message(call, subscription)
    return reply | {"matching_entities": matching_entities(review)}
