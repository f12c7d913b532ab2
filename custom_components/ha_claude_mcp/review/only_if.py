"""What a subscription's conditions stand for in the home, and signs that one is mistaken."""

from collections.abc import Iterator, Sequence
import time

from homeassistant.core import State

from ..common.errors import clip, quote
from ..common.text import EntityId, Text, joined, listed
from ..home.catalog import Catalog
from ..home.condition_checks import comparison_obstacle, likely_mistakes
from ..home.conditions import Condition, Operand
from ..home.evaluator import Evaluator
from ..home.redact import holds_a_secret
from ..home.resolve import resolve_items
from ..home.values import Value, ValueReader, is_gap
from .filters import with_name

_NAMED_ENTITIES = 4


def states_of(operand: Operand, catalog: Catalog) -> list[State]:
    """Return the states of the entities that a stored side stands for."""
    if operand.entity_id:
        listing = catalog.listings.get(operand.entity_id)
        return [listing.state] if listing and listing.state else []
    selected = operand.selector.select(catalog.listings, catalog.traits)
    states = (catalog.listings[entity_id].state for entity_id in selected)
    return [state for state in states if state and not holds_a_secret(state)]


def evaluate_now(condition: Condition, catalog: Catalog) -> Evaluator:
    """Judge a condition by the states in a catalog."""
    evaluator = Evaluator(condition, catalog.temperature_unit)
    evaluator.set_time(time.time())
    for operand in reversed(condition.operands):
        for state in states_of(operand, catalog):
            attribute = condition.attribute_of(operand, state.entity_id)
            value = ValueReader(attribute, catalog.temperature_unit).of_state(
                state, catalog.traits(state.entity_id)
            )
            if condition.times_last_change and not is_gap(state):
                value = Value(state.last_changed.isoformat())
            if operand is condition.left:
                evaluator.set_left(state.entity_id, value)
            else:
                evaluator.set_right(value)
    return evaluator


def condition_mistakes(condition: Condition, catalog: Catalog) -> Iterator[str]:
    """Yield a note for each sign that a condition will not hold when it should."""
    sides = [states_of(operand, catalog) for operand in condition.operands]
    for operand, states in zip(condition.operands, sides, strict=True):
        if states:
            continue
        if operand.entity_id:
            missing = Text("condition.no_entity", entity=EntityId(operand.entity_id))
        else:
            missing = Text("condition.matches_nothing", subject=quote(operand.subject))
        yield Text(
            "condition.cannot_hold", reason=missing, hint=_suggestions(operand.items[0], catalog)
        )
    if obstacle := comparison_obstacle(condition, sides, temperature_unit=catalog.temperature_unit):
        yield Text("condition.prefixed", note=obstacle)
    else:
        mistakes = likely_mistakes(condition, sides, temperature_unit=catalog.temperature_unit)
        yield from (Text("condition.prefixed", note=note) for note in mistakes)
    if isinstance(condition.right, str) and condition.right.lower() in catalog.listings:
        yield Text("condition.entity_as_text", operator=condition.operator, right=condition.right)


def time_notes(conditions: Sequence[Condition]) -> Iterator[str]:
    """Say what may surprise about the times in some conditions."""
    bounded = {it.left for it in conditions if it.is_timed and it.operator[0] == ">"}
    for item in (it for it in conditions if it.is_timed):
        text, left = quote(str(item)), item.left
        if left.attribute == "start_time":
            yield Text("condition.one_appointment")
        elif item.offset > 0 and left.entity_id and left not in bounded:
            yield Text("condition.also_when_past", condition=text, subject=left)
        elif item.is_about_none and not left.entity_id:
            yield Text("condition.none_has_changed", condition=text)


def operand_notes(operand: Operand, catalog: Catalog) -> Iterator[str]:
    """Say what a selector stands for now, and what it may have been meant to cover too."""
    if operand.entity_id or not (states := states_of(operand, catalog)):
        return
    names = listed((quote(clip(state.name, 40)) for state in states), limit=_NAMED_ENTITIES)
    yield Text("condition.stands_for", subject=quote(operand.subject), names=names)
    found = resolve_items(catalog, list(operand.items))
    yield from (Text("condition.prefixed", note=hint.message) for hint in found.hints)
    yield from (
        Text("condition.miss", value=quote(miss.text), message=miss.message)
        for miss in found.misses
    )


def _suggestions(item: str, catalog: Catalog) -> str:
    close = catalog.suggest(item)[:3] if ":" not in item else []
    found = joined(Text("join.or"), (with_name(entity_id, catalog) for entity_id in close))
    return Text("suggest.one", meant=found) if found else ""
