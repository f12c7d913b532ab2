"""Puts another entity or target in the place of one that a subscription has lost."""

from typing import Any

from homeassistant.core import HomeAssistant
from homeassistant.helpers import selector

from ..delivery.routing import usable_targets
from ..home.trait_reader import TraitReader
from ..subscriptions.models import Changes, Subscription
from ..subscriptions.rewrite import after_rename, with_changes
from ..tools.tool import Call
from .form_schema import camera_selector, one_of, target_labels


def replacement_selector(
    call: Call, subscription: Subscription, lost_id: str
) -> selector.Selector[Any]:
    """Return the picker of what can play the same part."""
    if any(item.target == lost_id for item in subscription.recipients):
        usable = set(usable_targets(call.access, call.runtime.options)) - {lost_id}
        return one_of(target_labels(call.hass, usable))
    if lost_id == subscription.camera:
        return camera_selector(None)
    return selector.EntitySelector({"domain": lost_id.partition(".")[0]})


def replaced(
    hass: HomeAssistant, subscription: Subscription, lost_id: str, other_id: str | None
) -> Subscription | None:
    """Return a subscription with another id for the lost one, or without. None if it cannot be."""
    if lost_id not in subscription.mentioned_ids:
        # A pattern or a kind takes it, and can be told not to.
        is_watched = subscription.entities.matches(lost_id, TraitReader(hass).traits(lost_id))
        added = [other_id] if other_id and not subscription.entities.is_open else []
        items = [*subscription.entity_filter, *added, f"!{lost_id}"]
        record = with_changes(subscription, {"entity_filter": items} if is_watched else {})
    elif other_id:
        record = after_rename(subscription, lost_id, other_id, TraitReader(hass).traits)
    else:
        record = with_changes(subscription, _without(subscription, lost_id))
    if record is None:
        return None
    result = Subscription.from_record(record)
    # A filter that has lost its last entity would take the whole home.
    is_widened = result.entities.is_open and not subscription.entities.is_open
    is_still_needed = lost_id in subscription.mentioned_ids & result.mentioned_ids
    return None if is_widened or is_still_needed else result


def _without(subscription: Subscription, lost_id: str) -> Changes:
    return {
        "entity_filter": [item for item in subscription.entity_filter if item != lost_id] or None,
        "notify": [str(item) for item in subscription.recipients if item.target != lost_id] or None,
        "camera": None if subscription.camera == lost_id else subscription.camera,
    }
