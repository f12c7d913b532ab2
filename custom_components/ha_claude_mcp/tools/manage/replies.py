"""The parts that several actions' replies share."""

from dataclasses import replace

from ...alerts.message import CountedMatch, MatchBatch, Message
from ...common.errors import clip
from ...common.replies import Reply, count_fitting, size_of
from ...home.catalog import Catalog
from ...review.filters import short_names
from ...review.groups import group_names
from ...review.report import Review, async_review
from ...subscriptions.models import Record, Subscription
from ...subscriptions.schema import KNOWN_KEYS, MAX_RECORD_CHARACTERS
from ...wording.message import plain_message
from ..arguments import Arguments
from ..tool import Call

_SHOWN_IDS = 5
_NAMES_CHARACTERS = 1000


def shown(subscription: Subscription, notes: list[str]) -> Record:
    """Return a subscription's record. Only keys added by hand can make it too long for a reply."""
    record = subscription.record
    if size_of(record) <= MAX_RECORD_CHARACTERS + 500:
        return record
    notes.append(
        f"The unknown keys of {subscription.label} are too long to show; the file keeps them."
    )
    return {key: record[key] for key in record if key in KNOWN_KEYS}


async def async_review_for(call: Call, subscription: Subscription, arguments: Arguments) -> Review:
    """Review a subscription against what the caller may see."""
    runtime = call.runtime
    return await async_review(
        call.access,
        runtime.options,
        subscription,
        # One whose switch is disabled sends nothing, so it is no working duplicate.
        stored=[
            replace(item, enabled=False) if item.id in runtime.store.suspended.ids else item
            for item in runtime.manager.subscriptions
        ],
        typed_filter=arguments.get("entity_filter", subscription.entity_filter),
        phones_of=runtime.delivery.phones_of,
    )


async def async_sample_message(call: Call, subscription: Subscription) -> Reply:
    """Return `message` filled in with a made-up match and the present values, if there is one."""
    if not subscription.message:
        return {}
    match = await call.runtime.manager.async_sample(call.access, subscription)
    message = Message(subscription, MatchBatch.of(CountedMatch.of(match)))
    return {"sample_message": plain_message(call.hass, message)}


def matching_entities(review: Review) -> Reply:
    """Return how many entities are watched, and a few of their ids and names."""
    ids = review.entity_ids[:_SHOWN_IDS]
    return {"count": len(review.entity_ids), "ids": ids, "names": short_names(ids, review.catalog)}


def names_in_filter(call: Call, subscription: Subscription, catalog: Catalog) -> Reply:
    """Return what the ids in a filter stand for, as far as there is room. Devices and such lead."""
    groups = group_names(call.hass, subscription).items()
    names = [(item, clip(name, 60)) for item, name in groups if name]
    entity_ids = [item.removeprefix("!") for item in subscription.entity_filter]
    names += short_names(entity_ids, catalog).items()
    return {"names": dict(names[: count_fitting(names, _NAMES_CHARACTERS)])} if names else {}
