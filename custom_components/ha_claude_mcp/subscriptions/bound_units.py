"""Settles the units of a subscription's bounds, so that they keep their meaning from then on."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from homeassistant.const import PERCENTAGE

from ..common.validators import to_number
from ..home.bounds import BoundUnits, quantity_of, usual_unit
from ..home.catalog import Catalog
from ..home.conditions import MAX_CONDITION_LENGTH, THERMOSTATS, Condition
from ..home.selector import Selector
from ..home.units import is_known_unit
from ..home.values import Value, ValueReader
from .models import Subscription

BOUNDS = ("above", "below", "reset_at")
# The field is small. A filter that takes more quantities than this means nothing by its bound.
_MOST_QUANTITIES = 30


def units_as_stored(
    subscription: Subscription, values: Collection[Value], temperature_unit: str | None
) -> dict[str, str]:
    """Return the stored units, with those added that an old or hand-written record lacks."""
    units = {value.unit for value in values if value.unit}
    if subscription.entities.has_only_ids and len(units) == 1:
        found = {str(quantity_of(value)): value.unit for value in values if value.unit}
    else:
        found = _poll(subscription, values, temperature_unit).by_quantity
    return _limited(found, subscription.bound_units)


def units_after_edit(
    edited: Subscription, base: Subscription | None, changed: Collection[str], catalog: Catalog
) -> dict[str, str]:
    """Return the units of a new or edited subscription. `changed` names the fields that are given.

    A unit stays, unless both the entities and the bounds are new, or a new bound is absurd in it.
    """
    if not edited.has_unit:
        return {}
    values = judged_values(edited, catalog)
    poll = _poll(edited, values, catalog.temperature_unit)
    has_new_bounds = any(name in changed for name in BOUNDS)
    if not (base and base.has_unit) or (has_new_bounds and "entity_filter" in changed):
        return _limited(poll.by_quantity, {})
    kept = units_as_stored(base, judged_values(base, catalog), catalog.temperature_unit)
    if has_new_bounds and poll.is_absurd("power", kept.get("power", "")):
        del kept["power"]
    return _limited(poll.by_quantity, kept)


def condition_with_unit(condition: Condition, catalog: Catalog) -> Condition:
    """Return a condition with its bound's unit written out, where that does not go without saying.

    What goes without saying is the entity's own for one id, and otherwise the usual one.
    """
    left, bound = condition.left, to_number(condition.right)
    if not condition.is_numeric or bound is None or condition.unit or left.attribute:
        return condition
    values = _values(left.selector, condition.thermostat_attribute, catalog)
    may_grow = not left.selector.has_only_ids
    units = BoundUnits([bound], catalog.temperature_unit, values, may_grow=may_grow).by_quantity
    if len(units) != 1:
        return condition
    [(quantity, unit)] = units.items()
    implied = values[0].unit if left.entity_id else usual_unit(quantity, catalog.temperature_unit)
    written = replace(condition, unit=unit)
    is_needed = unit != (implied or PERCENTAGE) and is_known_unit(unit)
    return written if is_needed and len(str(written)) <= MAX_CONDITION_LENGTH else condition


def judged_values(subscription: Subscription, catalog: Catalog) -> list[Value]:
    """Return the present values of the entities that the bounds are for."""
    return _values(subscription.entities, subscription.thermostat_attribute, catalog)


def _values(selector: Selector, of_thermostats: str | None, catalog: Catalog) -> list[Value]:
    values = []
    for entity_id in selector.select(catalog.listings, catalog.traits):
        attribute = of_thermostats if entity_id.startswith(THERMOSTATS) else None
        reader = ValueReader(attribute, catalog.temperature_unit)
        values.append(reader.of_state(catalog.listings[entity_id].state, catalog.traits(entity_id)))
    return values


def _poll(
    subscription: Subscription, values: Iterable[Value], temperature_unit: str | None
) -> BoundUnits:
    may_grow = not subscription.entities.has_only_ids
    return BoundUnits(subscription.bounds, temperature_unit, values, may_grow=may_grow)


def _limited(found: Mapping[str, str], kept: Mapping[str, str]) -> dict[str, str]:
    added = [it for it in sorted(found.items()) if it[0] not in kept and len(str(it)) < 60]
    return {**kept, **dict(added[: max(0, _MOST_QUANTITIES - len(kept))])}
