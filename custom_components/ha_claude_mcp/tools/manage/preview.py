"""The preview action: how often a subscription would have fired."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import islice

from homeassistant.util import dt as dt_util

from ...alerts.match import Match
from ...briefing.compose import async_compose
from ...common.errors import RefusedError
from ...common.replies import Reply
from ...common.text import Text
from ...common.times import local_iso
from ...review import preview as past_week
from ...review.report import Review
from ...subscriptions.kinds import TriggerKind
from ...subscriptions.models import Subscription
from ...wording.briefing import BriefingText
from ..arguments import Arguments
from ..tool import Call
from .lookup import async_draft
from .replies import async_review_for, async_sample_message, matching_entities

_LISTED_ENTITIES = 5


async def async_preview(call: Call, arguments: Arguments) -> Reply:
    """Replay the last week for a stored or an unsaved subscription."""
    if not arguments.keys() & {"id", "name", "event_type"}:
        raise RefusedError(Text("manage.preview_needs_subject"))
    subscription, notes = await async_draft(call, arguments)
    review = await async_review_for(call, subscription, arguments)
    review = replace(review, notes=notes + review.notes)
    if subscription.kind is TriggerKind.BRIEFING:
        return await _async_todays_briefing(call, subscription, review)
    phones = call.runtime.delivery.phones_of(subscription)
    preview = await past_week.async_preview(
        call.access, subscription, review, pushes_to_phone=bool(phones)
    )
    reply: Reply = {
        "matches": preview.matches,
        "messages": preview.messages,
        "examples": [_example(match) for match in preview.examples],
        "matching_entities": matching_entities(review),
        "notes": preview.notes,
    }
    reply |= await async_sample_message(call, subscription)
    if subscription.bound_units:
        reply["bound_units"] = dict(subscription.bound_units)
    if preview.window:
        reply["start_time"], reply["end_time"] = map(_local, preview.window)
    if preview.covered_from:
        reply["covered_from"] = _local(preview.covered_from)
    return reply


async def _async_todays_briefing(call: Call, subscription: Subscription, review: Review) -> Reply:
    briefing = await async_compose(call.access, subscription)
    note = "message is the plain briefing of the last 24 hours. Nothing was replayed or sent."
    return {
        "message": str(BriefingText(call.hass, briefing)),
        "matches": None,
        "messages": None,
        "examples": [],
        "matching_entities": matching_entities(review),
        "start_time": _local(briefing.start),
        "end_time": _local(briefing.end),
        "notes": [note, *review.notes],
    }


def _example(match: Match) -> Reply:
    example: Reply = {"time": _local(match.time), "entity_id": match.entity_id}
    example |= _list("listed", match.listed) | _list("only_if", match.alongside)
    if match.began_unseen:
        example["already_true"] = True
    if match.new is None:
        return example | match.details
    example |= {"from": _shown(match.old), "to": _shown(match.new)}
    return example | ({"unit": match.unit} if match.unit else {})


def _list(key: str, values: dict[str, str]) -> Reply:
    """Return the first few entities with their values, and how many there are if more."""
    first = islice(values.items(), _LISTED_ENTITIES)
    listed: Reply = {key: {item: _shown(value) for item, value in first}} if values else {}
    return listed | ({f"{key}_count": len(values)} if len(values) > _LISTED_ENTITIES else {})


def _shown(value: str | None) -> str | None:
    """Return a value, in local time if it is a moment, as a doorbell's state is."""
    with suppress(ValueError, OverflowError, OSError):
        moment = datetime.fromisoformat(value or "")
        if moment.tzinfo:
            return _local(moment.timestamp())
    return value


def _local(moment: float) -> str:
    return local_iso(moment, dt_util.get_default_time_zone())
