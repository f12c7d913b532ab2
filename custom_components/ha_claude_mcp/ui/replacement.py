"""Puts another entity or target in the place of one that a subscription has lost."""

from dataclasses import replace
from typing import Any

from homeassistant.core import HomeAssistant
from homeassistant.helpers import selector

from ..common.validators import to_number
from ..delivery.routing import usable_targets
from ..home.conditions import Condition
from ..home.trait_reader import TraitReader
from ..home.units import conversion
from ..maintenance.faults import Lost, Role
from ..subscriptions.models import FIELDS, Changes, Subscription
from ..subscriptions.rewrite import after_rename, with_changes
from ..tools.tool import Call
from ..wording.names import LAST_SEEN, EntityKind
from .form_schema import camera_selector, one_of, target_labels


def replacement_selector(call: Call, lost: Lost) -> selector.Selector[Any]:
    """Return the picker of what can play the same role."""
    if lost.role is Role.RECIPIENT:
        usable = set(usable_targets(call.access, call.runtime.options)) - {lost.id}
        return one_of(target_labels(call.hass, usable))
    if lost.role is Role.CAMERA:
        return camera_selector(None)
    return selector.EntitySelector({"domain": lost.id.partition(".")[0]})


def replaced(
    hass: HomeAssistant, subscription: Subscription, lost: Lost, other_id: str | None
) -> Subscription | None:
    """Return a subscription with another id in the lost one's role, or with none.

    Returns None where that would not keep its meaning.
    """
    traits_of = TraitReader(hass).traits

    def watches(which: Subscription, entity_id: str) -> bool:
        is_entity = lost.role is Role.ENTITY and not which.entities.is_open
        return is_entity and which.entities.matches(entity_id, traits_of(entity_id))

    is_named = lost.id in _ids_in(subscription, lost.role)
    if not is_named:
        # A pattern or a kind takes it, and can be told not to.
        added = [other_id] if other_id and watches(subscription, lost.id) else []
        changes: Changes = {"entity_filter": [*subscription.entity_filter, *added, f"!{lost.id}"]}
    elif other_id is None:
        changes = _without(subscription, lost.id)
    elif record := after_rename(subscription, lost.id, other_id, traits_of):
        changes = {name: record.get(FIELDS[name].key) for name in lost.role.value}
    else:
        return None
    changes = {name: value for name, value in changes.items() if name in lost.role.value}
    if other_id and watches(subscription, lost.id):
        items = [item for item in changes["entity_filter"] if item != f"!{other_id}"]
        changes |= {"entity_filter": items}
    if (record := with_changes(subscription, changes)) is None:
        return None
    result = Subscription.from_record(record)
    # A filter that has lost its last entity would take the whole home.
    is_widened = result.entities.is_open and not subscription.entities.is_open
    is_left_out = other_id and watches(subscription, lost.id) and not watches(result, other_id)
    if is_widened or is_left_out or (is_named and lost.id in _ids_in(result, lost.role)):
        return None
    if other_id and lost.role is Role.ENTITY:
        return _in_former_unit(hass, subscription, result, lost.id, other_id)
    return result


def _ids_in(subscription: Subscription, role: Role) -> frozenset[str]:
    if role is Role.RECIPIENT:
        return frozenset(item.target for item in subscription.recipients)
    if role is Role.CAMERA:
        return frozenset(filter(None, [subscription.camera]))
    return replace(subscription, notify=(), camera=None).mentioned_ids


def _without(subscription: Subscription, lost_id: str) -> Changes:
    return {
        "entity_filter": [item for item in subscription.entity_filter if item != lost_id] or None,
        "notify": [str(item) for item in subscription.recipients if item.target != lost_id] or None,
        "camera": None,
    }


def _in_former_unit(
    hass: HomeAssistant, before: Subscription, after: Subscription, lost_id: str, other_id: str
) -> Subscription | None:
    """Keep each number in the unit that it was meant in. None if the other cannot be read so."""
    seen = hass.data.get(LAST_SEEN, {}).get(lost_id)
    unit = EntityKind.of(hass, lost_id).unit or (seen and seen.unit)
    other_unit = EntityKind.of(hass, other_id).unit
    if not unit or not other_unit or unit == other_unit:
        return after

    def has_bare_number(condition: Condition) -> bool:
        if condition.unit or not condition.is_numeric:
            return False
        # An offset is in the unit of the entity that it is added to.
        side = condition.other if condition.offset else condition.left
        has_number = bool(condition.offset) or to_number(condition.right) is not None
        return has_number and side is not None and side.entity_id == lost_id and not side.attribute

    is_bare = [has_bare_number(condition) for condition in before.conditions]
    if conversion(unit, other_unit) is None:
        is_judged = before.has_unit and lost_id in before.entities.named_ids
        return None if is_judged or any(is_bare) else after
    if not any(is_bare):
        return after
    # `boundUnits` keeps the unit of `above` and `below`.
    pairs = zip(after.conditions, is_bare, strict=False)
    only_if = [
        str(replace(condition, unit=unit) if bare else condition) for condition, bare in pairs
    ]
    record = with_changes(after, {"only_if": only_if}) if len(only_if) == len(is_bare) else None
    return Subscription.from_record(record) if record else None
