"""A row's status: how it stands, what it watches, where it sends, and what it last sent."""

from collections.abc import Iterator

from ..common.text import EntityId, Text, joined
from ..home.catalog import Catalog
from ..maintenance.fault_issues import lost_by
from ..manager import ActiveAlert, Status, is_over
from ..subscriptions.models import Subscription
from ..tools.manage.disabled import disabled_notes
from ..tools.manage.listing import async_warnings
from ..tools.tool import Call
from ..wording.amounts import clock_time
from ..wording.markup import bullets, escape_markdown
from .form_reader import FormReader
from .form_review import sentence_for
from .messages import messages_page
from .standing import standings_of

_SHOWN_ALERTS = 10


def status_menu(call: Call, subscription: Subscription) -> list[str]:
    """Return what can be done with a subscription now."""
    manager = call.runtime.manager
    status = manager.status(subscription)
    is_followed_up = subscription.repeat_seconds or subscription.escalates
    is_unanswered = is_followed_up and not all(alert.is_acknowledged for alert in status.active)
    is_offered = {
        "done": is_unanswered,
        "replace": lost_by(call.hass, subscription.id),
        "snooze": manager.may_send(subscription) or is_unanswered,
        "end_snooze": status.snoozed_until or any(alert.snoozed_until for alert in status.active),
        "turn_off": subscription.enabled,
        "turn_on": not (subscription.enabled or is_over(subscription)),
        "edit": True,
        "test": True,
    }
    return [option for option in is_offered if is_offered[option]]


async def async_status_page(call: Call, subscription: Subscription, outcome: str) -> str:
    """Return the status as Markdown, in the home's language."""
    hass, runtime = call.hass, call.runtime
    reader = await FormReader.async_load(hass)
    catalog = await Catalog.async_snapshot(call.access)
    warnings = await async_warnings(call, subscription, catalog)
    status = runtime.manager.status(subscription)
    standings = joined(" · ", (item.words for item in standings_of(hass, runtime, subscription)))
    facts = [*_facts(subscription, status), *disabled_notes(call, subscription), *warnings]
    sent = [
        entry for entry in runtime.inbox.after(0) if entry["subscription_id"] == subscription.id
    ]
    paragraphs = (
        outcome and f"> {escape_markdown(reader.render(outcome))}",
        f"**{reader.render(standings)}**",
        bullets(dict.fromkeys(map(reader.render, facts))),
        escape_markdown(sentence_for(hass, subscription, runtime.options)),
        messages_page(hass, sent[-1:], heading=reader.say("status.last_sent")),
    )
    return "\n\n".join(filter(None, paragraphs))


def _facts(subscription: Subscription, status: Status) -> Iterator[str]:
    if status.snoozed_until:
        yield Text("status.snoozed", time=clock_time(status.snoozed_until))
    yield from (_alert(subscription, alert) for alert in status.active[:_SHOWN_ALERTS])
    if len(status.active) > _SHOWN_ALERTS:
        yield Text("inbox.more", count=len(status.active) - _SHOWN_ALERTS)
    if status.held_until:
        yield Text("status.held", time=clock_time(status.held_until))
    if status.health.is_failing:
        yield Text("status.failing")


def _alert(subscription: Subscription, alert: ActiveAlert) -> str:
    since = clock_time(alert.since)
    words: str = (
        Text("status.alert_of", entity=EntityId(alert.entity_id), time=since)
        if alert.entity_id
        else Text("status.alert", time=since)
    )
    if alert.is_acknowledged:
        return words + Text("status.acknowledged")
    if alert.snoozed_until:
        words += Text("status.alert_snoozed", time=clock_time(alert.snoozed_until))
    if alert.reminders and subscription.repeat_seconds:
        words += Text("status.reminded", count=alert.reminders)
    if alert.escalates_at:
        words += Text("status.escalates", time=clock_time(alert.escalates_at))
    return words
