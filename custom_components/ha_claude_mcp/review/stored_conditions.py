"""Puts `only_if` in the form that a subscription keeps: ids in place of names and words."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from ..common.errors import RefusedError, quote
from ..common.text import EntityId, Text
from ..home.access import Access
from ..home.catalog import Catalog
from ..home.condition_checks import as_named, comparison_obstacle, require_one
from ..home.conditions import MAX_CONDITION_LENGTH, Condition, Operand
from ..home.question import Question
from ..home.redact import holds_a_secret
from ..home.resolve import resolve_items
from ..subscriptions.kinds import TriggerKind
from ..subscriptions.models import Changes, Subscription, as_stored
from .filters import short_names
from .only_if import states_of

_SUGGESTIONS = 10


async def async_stored_conditions(
    access: Access, texts: Sequence[str], stored: Collection[str]
) -> list[str]:
    """Return the conditions as they are stored. Refuses one that cannot be understood."""
    conditions = map(Condition.parse, texts)
    # What is stored already keeps its meaning, also while its entities are away.
    typed = [item for item in conditions if not (_is_plain(item) or str(item) in stored)]
    if not typed:
        return list(texts)
    catalog = await Catalog.async_snapshot(access)
    unit = access.hass.config.units.temperature_unit
    resolved = await access.hass.async_add_executor_job(
        lambda: {str(condition): _stored(condition, catalog, unit) for condition in typed}
    )
    return [resolved.get(text, text) for text in texts]


def with_mode_meant(changes: Changes, base: Subscription | None) -> Changes:
    """Make a situation of a time or an offset in `only_if` that is all there is to watch.

    Judged only at a change, it would never fire, or at every reading.
    """
    if not changes.get("only_if") or "mode" in changes:
        return changes
    record = base.record if base else {}
    # Not validated, since some fields are valid only with the mode.
    draft = Subscription.from_record({"name": "", "eventType": ""} | record | as_stored(changes))
    tested = {item for operand in draft.operands for item in operand.items}
    is_alone = draft.takes_any_change and tested.issuperset(draft.entity_filter)
    has_term = any(item.is_timed or item.offset for item in draft.conditions)
    is_situation = (
        draft.kind is TriggerKind.CHANGE and is_alone and has_term and not draft.event_data
    )
    return {**changes, "mode": "while"} if is_situation else changes


def _is_plain(condition: Condition) -> bool:
    return bool(condition.left.entity_id) and not condition.other


def _stored(condition: Condition, catalog: Catalog, temperature_unit: str) -> str:
    condition = as_named(condition, catalog)
    stored = replace(condition, left=_stored_operand(condition, condition.left, catalog))
    if condition.other:
        other = _stored_operand(condition, condition.other, catalog)
        if not other.entity_id:
            question = Question.of(condition, condition.other)
            entity_ids = resolve_items(catalog, list(other.items), question=question).ids
            require_one(condition, short_names(entity_ids, catalog))
            other = replace(other, items=tuple(entity_ids))
        stored = replace(stored, right=other)
    sides = [states_of(operand, catalog) for operand in stored.operands]
    for operand, states in zip(stored.operands, sides, strict=True):
        if operand.entity_id and any(map(holds_a_secret, states)):
            raise RefusedError(Text("condition.secret_state", entity=EntityId(operand.entity_id)))
    if obstacle := comparison_obstacle(stored, sides, temperature_unit):
        raise RefusedError(Text("condition.prefixed", note=obstacle))
    if len(text := str(stored)) > MAX_CONDITION_LENGTH:
        raise RefusedError(Text("condition.too_many_ids", condition=quote(str(condition))))
    return text


def _stored_operand(condition: Condition, operand: Operand, catalog: Catalog) -> Operand:
    found = resolve_items(catalog, list(operand.items), question=Question.of(condition, operand))
    for miss in found.misses:
        if not miss.is_stored:
            suggestions = miss.suggestions[:_SUGGESTIONS]
            raise RefusedError(
                Text("condition.miss", value=quote(miss.text), message=miss.message),
                suggestions=suggestions,
                names=short_names(suggestions, catalog),
            )
    return replace(operand, items=tuple(found.stored))
