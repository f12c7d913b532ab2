"""Settles the units of a subscription's bounds, so that they keep their meaning from then on."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from homeassistant.const import PERCENTAGE

from ..common.validators import to_number
from ..home.bounds import BoundUnits, quantity_of, usual_unit
from ..home.catalog import Catalog
from ..home.conditions import MAX_CONDITION_LENGTH, THERMOSTATS, Condition
from ..home.selector import Selector
from ..home.units import is_known_unit
from ..home.values import Value, ValueReader
from .measures import most_days
from .models import FIELDS, Subscription

BOUNDS = ("above", "below", "reset_at")
# The field is small. A filter that takes more quantities than this means nothing by its bound.
_MOST_QUANTITIES = 30
# A smaller bound for each day of a window is meant in kWh.
_LEAST_WATT_HOURS = 100


def units_as_stored(subscription: Subscription, catalog: Catalog) -> dict[str, str]:
    """Return the stored units, with those added that an old or hand-written record lacks."""
    values = _judged_values(subscription, catalog)
    found = _unstored_units(subscription, values, catalog.temperature_unit)
    return _limited(found, subscription.bound_units)


def unit_meanwhile(
    subscription: Subscription, value: Value, temperature_unit: str | None
) -> str | None:
    """Return the unit in which a value is judged until one is stored. The entity decides alone."""
    quantity = str(quantity_of(value))
    if quantity == "battery":
        # The others may have levels. A low one is not lost by this, as it needs no change.
        poll = _poll(subscription.entities, subscription.bounds, [value], temperature_unit)
        return poll.unit_for(value)
    return _unstored_units(subscription, [value], temperature_unit).get(quantity)


def units_after_edit(
    edited: Subscription, base: Subscription | None, changed: Collection[str], catalog: Catalog
) -> dict[str, str] | None:
    """Return the units of a new or edited subscription. `changed` names the fields that differ.

    A unit stays, unless new bounds come with new entities, are absurd in it, or are all new while
    no entity has it. With `measure=change` no entity need ever have had it, so it stays even then.
    """
    if not edited.has_unit:
        return None
    values = _judged_values(edited, catalog)
    poll = _poll(edited.entities, edited.bounds, values, catalog.temperature_unit)
    has_new_bounds = any(name in changed for name in BOUNDS)
    if not (base and base.has_unit) or (has_new_bounds and "entity_filter" in changed):
        kept, is_old = {}, False
    else:
        kept, is_old = units_as_stored(base, catalog), _is_old(base)
    if has_new_bounds and poll.is_absurd("power", kept.get("power", "")):
        del kept["power"]
    are_all_new = all(name in changed for name in BOUNDS if getattr(edited, name) is not None)
    is_change = edited.measure == "change"
    if are_all_new and not (is_change and "measure" not in changed):
        kept = {name: unit for name, unit in kept.items() if not poll.has_only_others(name, unit)}
    # An empty field tells a new pattern that has no members yet from an old one.
    has_patterns = edited.entities.has_only_names and not edited.entities.has_only_ids
    found = poll.by_quantity
    if is_change:
        found = {name: _unit_of_use(unit, edited) for name, unit in found.items()}
    if is_change and "measure" in changed:
        kept = {name: _unit_of_use(unit, edited) for name, unit in kept.items()}
    return _limited(found, kept) or ({} if has_patterns and not is_old else None)


def condition_with_unit(condition: Condition, catalog: Catalog) -> Condition:
    """Return a condition with its bound's unit written out, where that does not go without saying.

    What goes without saying is the entity's own for one id, and otherwise the usual one.
    """
    left, bound = condition.left, to_number(condition.right)
    if not condition.is_numeric or bound is None or condition.unit or left.attribute:
        return condition
    values = _values(left.selector, condition.thermostat_attribute, catalog)
    units = _poll(left.selector, [bound], values, catalog.temperature_unit).by_quantity
    if len(units) != 1:
        return condition
    [(quantity, unit)] = units.items()
    implied = values[0].unit if left.entity_id else usual_unit(quantity, catalog.temperature_unit)
    written = replace(condition, unit=unit)
    is_needed = unit != (implied or PERCENTAGE) and is_known_unit(unit)
    return written if is_needed and len(str(written)) <= MAX_CONDITION_LENGTH else condition


def _unit_of_use(unit: str, subscription: Subscription) -> str:
    """People think of electricity in kWh, whatever its meter counts in."""
    least = _LEAST_WATT_HOURS * max(1, most_days(subscription.window))
    is_small = all(abs(bound) < least for bound in subscription.bounds)
    return "kWh" if unit == "MWh" or (unit == "Wh" and is_small) else unit


def _is_old(subscription: Subscription) -> bool:
    return FIELDS["bound_units"].key not in subscription.record


def _unstored_units(
    subscription: Subscription, values: Collection[Value], temperature_unit: str | None
) -> dict[str, str]:
    """Return the units for bounds with none stored. If named entities share one, it is that."""
    selector = subscription.entities
    is_named = selector.has_only_ids or (selector.has_only_names and _is_old(subscription))
    if is_named and len({value.unit for value in values if value.unit}) == 1:
        return {str(quantity_of(value)): value.unit for value in values if value.unit}
    return _poll(selector, subscription.bounds, values, temperature_unit).by_quantity


def _judged_values(subscription: Subscription, catalog: Catalog) -> list[Value]:
    if not subscription.has_unit:
        return []
    return _values(subscription.entities, subscription.thermostat_attribute, catalog)


def _values(selector: Selector, of_thermostats: str | None, catalog: Catalog) -> list[Value]:
    values = []
    for entity_id in selector.select(catalog.listings, catalog.traits):
        attribute = of_thermostats if entity_id.startswith(THERMOSTATS) else None
        reader = ValueReader(attribute, catalog.temperature_unit)
        values.append(reader.of_state(catalog.listings[entity_id].state, catalog.traits(entity_id)))
    return values


def _poll(
    selector: Selector,
    bounds: Collection[float],
    values: Collection[Value],
    temperature_unit: str | None,
) -> BoundUnits:
    return BoundUnits(bounds, temperature_unit, values, may_grow=not selector.has_only_names)


def _limited(found: Mapping[str, str], kept: Mapping[str, str]) -> dict[str, str]:
    added = [it for it in sorted(found.items()) if it[0] not in kept and len(str(it)) < 60]
    return {**kept, **dict(added[: max(0, _MOST_QUANTITIES - len(kept))])}
