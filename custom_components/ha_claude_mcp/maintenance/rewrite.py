"""What becomes of a subscription when an entity or a target gets another id."""

from dataclasses import replace
from typing import Any

from ..home.conditions import Condition, Operand
from ..home.items import Item, Term
from ..home.selector import Selector
from ..home.traits import Traits
from ..manager import Changes
from ..subscriptions.models import Subscription


def changes_for_rename(
    subscription: Subscription, old_id: str, new_id: str, traits: Traits
) -> Changes:
    """Return the changes that keep a subscription's meaning. Empty if it needs none."""
    renamed: dict[str, Any] = {
        "entity_filter": _renamed_selector(
            subscription.entity_filter, subscription.entities, old_id, new_id, traits
        ),
        "only_if": tuple(
            str(_renamed_condition(condition, old_id, new_id, traits))
            for condition in subscription.conditions
        ),
        "notify": tuple(new_id if item == old_id else item for item in subscription.notify),
        "camera": new_id if subscription.camera == old_id else subscription.camera,
        "event_data": _renamed_data(dict(subscription.event_data), old_id, new_id),
    }
    return {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in renamed.items()
        if value != getattr(subscription, name)
    }


def changes_for_takeover(subscription: Subscription, old_id: str, new_id: str) -> Changes:
    """Return the changes that also cover what has taken `old_id`, after a rename to `new_id`."""
    return {
        name: [*items, old_id]
        for name, items in (
            ("entity_filter", subscription.entity_filter),
            ("notify", subscription.notify),
        )
        if new_id in items and old_id not in items
    }


def _renamed_selector(
    texts: tuple[str, ...], selector: Selector, old_id: str, new_id: str, traits: Traits
) -> tuple[str, ...]:
    items = list(map(Item.parse, texts)) if any(old_id in text for text in texts) else []
    if any(old_id in item.ids for item in items):
        return tuple(str(_renamed_item(item, old_id, new_id)) for item in items)
    # An entity that is renamed out of a pattern is named, or its alerts would end in silence.
    was_selected = not selector.is_open and selector.matches(old_id, traits)
    if was_selected and not selector.matches(new_id, traits):
        return (*texts, new_id)
    return texts


def _renamed_condition(condition: Condition, old_id: str, new_id: str, traits: Traits) -> Condition:
    def renamed(operand: Operand) -> Operand:
        items = _renamed_selector(operand.items, operand.selector, old_id, new_id, traits)
        return replace(operand, items=items)

    right = renamed(condition.other) if condition.other else condition.right
    return replace(condition, left=renamed(condition.left), right=right)


def _renamed_item(item: Item, old_id: str, new_id: str) -> Item:
    terms = (
        Term(term.facet, tuple(new_id if value == old_id else value for value in term.values))
        for term in item.terms
    )
    return replace(item, terms=tuple(terms))


def _renamed_data(value: Any, old_id: str, new_id: str) -> Any:
    if isinstance(value, dict):
        return {key: _renamed_data(item, old_id, new_id) for key, item in value.items()}
    if isinstance(value, list):
        return [_renamed_data(item, old_id, new_id) for item in value]
    return new_id if value == old_id else value
