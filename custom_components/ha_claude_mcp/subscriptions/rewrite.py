"""What becomes of a subscription when an entity or a target gets another id."""

from collections.abc import Callable
from dataclasses import replace
import logging
from typing import Any

from ..common.errors import RefusedError
from ..home.conditions import Condition, Operand
from ..home.items import Item
from ..home.selector import Selector
from ..home.traits import Traits
from .models import Changes, Record, Subscription, as_stored
from .recipients import stands_for_people
from .schema import read_record

_LOGGER = logging.getLogger(__name__)

type TraitsOf = Callable[[str], Traits]


def after_rename(
    subscription: Subscription, old_id: str, new_id: str, traits_of: TraitsOf
) -> Record | None:
    """Return the record that keeps a subscription's meaning, or None if it needs no other."""
    renamed: dict[str, Any] = {
        "entity_filter": _renamed_selector(
            subscription.entity_filter, subscription.entities, old_id, new_id, traits_of
        ),
        "only_if": tuple(
            str(_renamed_condition(condition, old_id, new_id, traits_of))
            for condition in subscription.conditions
        ),
        "notify": tuple(
            str(item._replace(target=new_id) if item.target == old_id else item)
            for item in subscription.recipients
        ),
        "message": subscription.template and str(subscription.template.renamed(old_id, new_id)),
        "camera": new_id if subscription.camera == old_id else subscription.camera,
        "event_data": _renamed_data(dict(subscription.event_data), old_id, new_id),
    }
    changes = {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in renamed.items()
        if value != getattr(subscription, name)
    }
    return with_changes(subscription, changes)


def after_takeover(subscription: Subscription, old_id: str, new_id: str) -> Record | None:
    """Return the record that also covers what has taken `old_id`, after a rename to `new_id`."""
    items, recipients = subscription.entity_filter, subscription.recipients
    changes = {"entity_filter": [*items, old_id]} if new_id in items and old_id not in items else {}
    # A new phone may take the old one's place, but a namesake is another person.
    moved = (it for it in recipients if it.target == new_id and not stands_for_people(new_id))
    added = (item._replace(target=old_id) for item in moved)
    if targets := [str(item) for item in added if item not in recipients]:
        changes["notify"] = [*subscription.notify, *targets]
    return with_changes(subscription, changes)


def with_changes(subscription: Subscription, changes: Changes) -> Record | None:
    """Return the record with some fields changed, or None if there are none or it is refused."""
    if not changes:
        return None
    try:
        return read_record(subscription.record | as_stored(changes))
    except RefusedError as err:
        _LOGGER.warning("%s could not be kept up to date: %s", subscription.label, err)
        return None


def _renamed_selector(
    texts: tuple[str, ...], selector: Selector, old_id: str, new_id: str, traits_of: TraitsOf
) -> tuple[str, ...]:
    items = list(map(Item.parse, texts)) if any(old_id in text for text in texts) else []
    if any(old_id in item.ids for item in items):
        return tuple(str(_renamed_item(item, old_id, new_id)) for item in items)
    # An entity that is renamed out of a pattern is named, or its alerts would end in silence.
    if selector.is_open or selector.has_only_ids:
        return texts
    traits = traits_of(new_id)
    if selector.matches(old_id, traits) and not selector.matches(new_id, traits):
        return (*texts, new_id)
    return texts


def _renamed_condition(
    condition: Condition, old_id: str, new_id: str, traits_of: TraitsOf
) -> Condition:
    def renamed(operand: Operand) -> Operand:
        items = _renamed_selector(operand.items, operand.selector, old_id, new_id, traits_of)
        return replace(operand, items=items)

    right = renamed(condition.other) if condition.other else condition.right
    return replace(condition, left=renamed(condition.left), right=right)


def _renamed_item(item: Item, old_id: str, new_id: str) -> Item:
    terms = (
        replace(term, values=tuple(new_id if it == old_id else it for it in term.values))
        for term in item.terms
    )
    return replace(item, terms=tuple(terms))


def _renamed_data(value: Any, old_id: str, new_id: str) -> Any:
    if isinstance(value, dict):
        return {key: _renamed_data(item, old_id, new_id) for key, item in value.items()}
    if isinstance(value, list):
        return [_renamed_data(item, old_id, new_id) for item in value]
    return new_id if value == old_id else value
