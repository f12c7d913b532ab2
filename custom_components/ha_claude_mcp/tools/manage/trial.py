"""The test action: one sample message, through the real path."""

from homeassistant.const import EVENT_STATE_CHANGED

from ...alerts.match import NO_EVENT
from ...common.replies import Reply
from ...delivery.notification import HANDED_OVER, SENT, without_people
from ...delivery.people import hides_people
from ...subscriptions.kinds import TriggerKind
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
    if subscription.kind is TriggerKind.BRIEFING:
        notes.append(
            "This is the real briefing of the last 24 hours. The next one is not affected."
        )
    if later := [str(item) for item in subscription.recipients if item.after]:
        notes.append(
            f"Nothing went to {', '.join(later)}, as a test does not escalate. "
            "To try one, test with it as notify, without its after."
        )
    if subscription.quiet_hours or subscription.once_per:
        notes.append("A test goes at once, whatever quiet_hours and once_per say.")
    hidden = sent.personal if hides_people(call.access, subscription) else []
    notes += (
        f"{target} took the message, but does not report failures. Ask whether it arrived."
        for target, outcome in without_people(sent.delivery, hidden).items()
        if outcome == HANDED_OVER
    )
    return {
        "message": sent.text,
        "written_by": sent.written_by,
        "delivered": all(outcome == SENT for outcome in sent.delivery.values()),
        "delivery": without_people(sent.outcomes, hidden),
        "notes": notes if hidden else notes + sent.errors,
    }
