"""The test action: one sample message, through the real path."""

from homeassistant.const import EVENT_STATE_CHANGED

from ...alerts.match import NO_EVENT
from ...common.replies import Reply
from ...delivery.notification import HANDED_OVER, SENT
from ...subscriptions.kinds import Kind
from ..arguments import Arguments
from ..tool import Call
from .disabled import suspended_notes
from .lookup import async_draft


async def async_test(call: Call, arguments: Arguments) -> Reply:
    """Send a sample of a stored or an unsaved subscription, or with neither, of the set-up."""
    if not arguments.keys() & {"id", "name", "event_type"}:
        is_about_states = arguments.keys() & {"entity_filter", "at"}
        arguments["event_type"] = EVENT_STATE_CHANGED if is_about_states else NO_EVENT
    manager = call.runtime.manager
    subscription, notes = await async_draft(call, arguments)
    manager.require_targets(call.access, arguments.get("notify", ()))
    sent = await manager.async_test(call.access, subscription)
    if suspended := suspended_notes(call, subscription):
        notes += ["This test was sent only because it was asked for.", *suspended]
    if subscription.kind is Kind.BRIEFING:
        notes.append(
            "This is the real briefing of the last 24 hours. The next one is not affected."
        )
    notes += (
        f"{target} took the message, but does not report failures. Ask whether it arrived."
        for target, outcome in sent.delivery.items()
        if outcome == HANDED_OVER
    )
    return {
        "message": sent.text,
        "written_by": sent.written_by,
        "delivered": all(outcome == SENT for outcome in sent.delivery.values()),
        "delivery": sent.outcomes,
        "notes": notes + sent.errors,
    }
