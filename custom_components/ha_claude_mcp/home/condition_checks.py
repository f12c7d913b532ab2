"""Signs that a condition does not say what was meant, judged by the states of its sides."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
import re

from homeassistant.core import State

from ..common.errors import RefusedError, nearest, quote
from ..common.text import Text
from ..common.times import moment_in
from ..common.validators import to_number
from .catalog import Catalog
from .conditions import GAP_STATES, Condition, Operand
from .evaluator import Evaluator
from .redact import is_secret
from .units import same_unit
from .values import Value, ValueReader, converter

# The states of the left side's entities and, if it is an entity, of the right side's.
type Sides = list[list[State]]

# A pattern may stand for any part of one.
_TIME = re.compile(r"\d{4}-\d\d-\d\d|\d\d:\d\d|.*\*")


def as_named(condition: Condition, catalog: Catalog) -> Condition:
    """Take back an offset that is the end of a name, as in `Plug-2`."""
    other = condition.other
    if (
        other is None
        or other.entity_id
        or other.attribute
        or condition.unit
        or condition.offset >= 0
    ):
        return condition
    typed = f"{other}{condition.offset:g}"
    name = re.compile(re.escape(typed.split()[-1]) + r"\b", re.IGNORECASE)
    if any(name.search(text) for item in catalog.listings.values() for text in item.names):
        return replace(condition, right=Operand.parse(typed), offset=0)
    return condition


def require_one(condition: Condition, names: Mapping[str, str]) -> None:
    """Refuse a right side that does not stand for exactly one entity. `names` is by id."""
    if len(names) != 1:
        first = dict(islice(names.items(), 5))
        raise RefusedError(
            Text(
                "condition.needs_one_entity",
                condition=quote(str(condition)),
                operator=condition.operator,
                count=len(names),
            ),
            suggestions=list(first),
            names=first,
        )


def comparison_obstacle(
    condition: Condition, sides: Sides, temperature_unit: str | None
) -> str | None:
    """Return why no entity on the left can be compared with the one on the right, if so."""
    pairs = _pairs(condition, sides, temperature_unit)
    if pairs and condition.unit and not same_unit(condition.unit, pairs[0][1].unit):
        return Text("condition.offset_unit", condition=quote(str(condition)), other=condition.other)
    if not pairs or any(converter(right, left) for left, right in pairs):
        return None
    left, right = pairs[0]
    return Text(
        "condition.units_clash",
        condition=quote(str(condition)),
        left=quote(left.unit),
        right=quote(right.unit),
    )


def likely_mistakes(
    condition: Condition, sides: Sides, temperature_unit: str | None
) -> Iterator[str]:
    """Yield a sentence for each thing that may not work as the caller expects."""
    if condition.times_last_change:
        return
    for operand, states in zip(condition.operands, sides, strict=True):
        yield from missing_attribute(operand, states)
    values = [value.text for value in _values(condition, condition.left, sides[0], None)]
    if condition.is_numeric:
        yield from _times(condition, values)
        yield from _units(condition, sides, temperature_unit)
    else:
        yield from filter(None, [never_a_time([str(condition.right)], values)])


def _times(condition: Condition, values: list[str]) -> Iterator[str]:
    """Yield a note if a time is compared with a number, or anything else with `now`."""
    text, known = quote(str(condition)), [value for value in values if value not in GAP_STATES]
    has_times = any(moment_in(value) is not None for value in known)
    if condition.is_timed and values and not has_times:
        yield Text("condition.not_a_time", condition=text, value=quote((known or values)[0]))
    elif has_times and not condition.is_timed:
        yield Text("condition.needs_now", condition=text, subject=condition.left)


def missing_attribute(operand: Operand, states: list[State]) -> Iterator[str]:
    """Yield a note if no entity has the attribute that is asked of it."""
    name = operand.attribute
    present = [state for state in states if state.state not in GAP_STATES]
    if name and present and not any(name in state.attributes for state in present):
        known = {str(key) for state in present[:20] for key in state.attributes}
        meant = nearest(name, (key for key in known if not is_secret(key)), 0.6)
        hint = Text("suggest.one", meant=quote(meant)) if meant else ""
        yield Text(
            "condition.no_attribute",
            subject=quote(operand.subject),
            attribute=quote(name),
            hint=hint,
        )


def _units(condition: Condition, sides: Sides, temperature_unit: str | None) -> Iterator[str]:
    text = quote(str(condition))
    if not condition.other:
        evaluator = Evaluator(condition, temperature_unit)
        values = _values(condition, condition.left, sides[0], temperature_unit)
        for state, value in zip(sides[0], values, strict=True):
            evaluator.set_left(state.entity_id, value)
        if len({value.unit for value in values if value.unit}) > 1:
            units = sorted(filter(None, set(map(evaluator.unit_for, values))))
            yield Text("condition.units_differ", condition=text, units=", ".join(units))
        if evaluator.unit_clash:
            unit = quote(evaluator.unit_clash[0])
            yield Text("condition.unit_left_out", condition=text, unit=unit)
        return
    pairs = _pairs(condition, sides, temperature_unit)
    if clashing := [left.unit for left, right in pairs if not converter(right, left)]:
        yield Text("condition.unit_left_out", condition=text, unit=quote(clashing[0]))
    if temperature_unit is None and any(operand.attribute for operand in condition.operands):
        # A thermostat's temperature would seem to have no unit.
        return
    for left, right in pairs:
        are_numbers = to_number(left.text) is not None and to_number(right.text) is not None
        if are_numbers and bool(left.unit) != bool(right.unit):
            unit = quote(left.unit or right.unit)
            yield Text("condition.unit_assumed", condition=text, unit=unit)
            return


def never_a_time(words: Iterable[str], values: Iterable[str]) -> str | None:
    """Return a note if the values are dates or times, and a word such as `tomorrow` is none."""
    known = [value for value in values if value not in GAP_STATES]
    others = [word for word in words if word not in GAP_STATES and not _TIME.match(word)]
    if not (known and others and all(map(_TIME.match, known))):
        return None
    return Text("condition.compared_with_time", value=quote(others[0]), example=quote(known[0]))


def _pairs(
    condition: Condition, sides: Sides, temperature_unit: str | None
) -> list[tuple[Value, Value]]:
    if not condition.other:
        return []
    lefts = _values(condition, condition.left, sides[0], temperature_unit)
    rights = _values(condition, condition.other, sides[1], temperature_unit)
    return [(left, right) for right in rights[:1] for left in lefts]


def _values(
    condition: Condition, operand: Operand, states: list[State], temperature_unit: str | None
) -> list[Value]:
    return [
        ValueReader(condition.attribute_of(operand, it.entity_id), temperature_unit).of_state(it)
        for it in states
    ]
