"""The list action: the subscriptions, and how each is doing."""

from homeassistant.util import dt as dt_util

from ...common.errors import clip, quote
from ...common.replies import (
    MAX_REPLY_CHARACTERS,
    Reply,
    bad_cursor,
    decode_cursor,
    encode_cursor,
    size_of,
)
from ...common.text import EntityId, Text
from ...common.times import local_iso
from ...delivery.people import hides_people
from ...home.catalog import Catalog
from ...review.checks import ringing_entities, warnings_about
from ...review.groups import missing_group_notes
from ...review.recipients import phoneless_notes
from ...subscriptions.models import Subscription
from ...subscriptions.store import STORAGE_KEY
from ..arguments import Arguments
from ..tool import Call
from .alerts import alerts_of
from .disabled import suspended_notes
from .lookup import find
from .replies import names_in_filter, shown

_FRAME_CHARACTERS = 1000
_SHOWN_PROBLEMS = 5
_RINGS_BY_DEFAULT = {
    "priority": "critical",
    "priority_note": "By default, for the onset of a hazard only. The rest is normal.",
}


async def async_list(call: Call, arguments: Arguments) -> Reply:
    """Return a page of the subscriptions. `id` or `name` narrows it."""
    manager = call.runtime.manager
    subscriptions = manager.subscriptions
    if "id" in arguments:
        subscriptions = [find(call, arguments)[0]]
    elif "name" in arguments:
        subscriptions = manager.find_all_by_name(arguments["name"])
    notes = _file_notes(call)
    reply: Reply = {"subscriptions": [], "count": len(subscriptions), "notes": notes}
    if not subscriptions:
        reply["message"] = (
            f"No subscription's name contains {quote(arguments['name'])}."
            if "name" in arguments
            else "No subscriptions are configured. action=create adds one."
        )
    catalog = await Catalog.async_snapshot(call.access)
    room = MAX_REPLY_CHARACTERS - _FRAME_CHARACTERS - size_of(notes)
    for index in range(_start(subscriptions, arguments.get("cursor")), len(subscriptions)):
        subscription = subscriptions[index]
        own_notes: list[str] = []
        warnings = await async_warnings(call, subscription, catalog)
        row = shown(subscription, own_notes) | {"health": _health(call, subscription, warnings)}
        if await call.hass.async_add_executor_job(ringing_entities, subscription, catalog):
            row |= _RINGS_BY_DEFAULT
        row |= alerts_of(call, subscription)
        row |= names_in_filter(call, subscription, catalog)
        if (room := room - size_of([row, own_notes])) < 0 and reply["subscriptions"]:
            previous_id = subscriptions[index - 1].id
            reply["next_cursor"] = encode_cursor(subscription.id, previous_id, index)
            break
        reply["subscriptions"].append(row)
        notes += own_notes
    return reply


async def async_warnings(call: Call, subscription: Subscription, catalog: Catalog) -> list[str]:
    """Return what keeps a subscription from firing, or its messages from arriving."""
    manager = call.runtime.manager
    warnings = await call.hass.async_add_executor_job(warnings_about, subscription, catalog)
    warnings += missing_group_notes(call.hass, subscription)
    status = manager.status(subscription)
    unreadable = [item for item in status.unreadable if call.access.may_read(item)]
    warnings += (clip(status.why_unreadable(item), 300) for item in unreadable[:_SHOWN_PROBLEMS])
    missing = manager.missing_targets(subscription)[:10]
    warnings += (Text("warning.no_target", target=EntityId(clip(it, 80))) for it in missing)
    warnings += phoneless_notes(call.access, subscription)
    if status.is_slowed:
        is_critical = subscription.is_critical
        warnings.append(Text("warning.slowed_critical" if is_critical else "warning.slowed"))
    return warnings


def _start(subscriptions: list[Subscription], cursor: str | None) -> int:
    """Find the place by its neighbours, so that a deletion between pages skips nothing."""
    if cursor is None:
        return 0
    next_id, previous_id, index = decode_cursor(cursor, str, str, int)
    if index < 0:
        raise bad_cursor()
    places = {subscription.id: place for place, subscription in enumerate(subscriptions)}
    if next_id in places:
        return places[next_id]
    return places[previous_id] + 1 if previous_id in places else max(0, int(index) - 1)


def _file_notes(call: Call) -> list[str]:
    store = call.runtime.store
    notes = [
        f"A record in .storage/{STORAGE_KEY} cannot be read: {clip(problem, 300)}"
        for problem in store.record_problems[:_SHOWN_PROBLEMS]
    ]
    if len(store.record_problems) > _SHOWN_PROBLEMS:
        notes.append(f"In all, {len(store.record_problems)} records cannot be read.")
    if store.file_problem:
        notes.append(
            f".storage/{STORAGE_KEY} cannot be read: {clip(store.file_problem, 300)}. These are "
            "the last good subscriptions; they stay active, and changes are refused."
        )
    return notes


def _health(call: Call, subscription: Subscription, warnings: list[str]) -> Reply:
    status = call.runtime.manager.status(subscription)
    health, zone = status.health, dt_util.get_default_time_zone()
    reply: Reply = {
        "last_match": health.last_match and local_iso(health.last_match, zone),
        "matches": health.matches,
        "messages": health.messages,
        "held_back": status.held_back,
        "last_error": health.last_error,
    }
    if status.held_until:
        reply["held_until"] = local_iso(status.held_until, zone)
    if health.last_error and hides_people(call.access, subscription):
        reply["last_error"] = "It is withheld, since it may name a hidden person's phone."
    if health.last_error_at:
        reply["last_error_at"] = local_iso(health.last_error_at, zone)
    if warnings := suspended_notes(call, subscription) + warnings:
        reply["warnings"] = warnings
    return reply
