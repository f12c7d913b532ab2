"""Puts a query's bounds into the unit of each entity that it selects."""

from dataclasses import replace

from homeassistant.const import STATE_UNKNOWN

from ..common.text import listed
from ..home.bounds import BoundUnits, threshold_for
from ..home.conditions import GAP_STATES
from ..home.items import Item
from ..home.units import unit_in
from ..home.values import Value, ValueReader
from .models import Query, Selection, Target
from .recorder.executor import Budget
from .sources.entity import RecordedEntity


def with_thresholds(selection: Selection, query: Query, budget: Budget) -> Selection:
    """Give each target its threshold. One whose unit does not convert gets none. Blocks."""
    if (threshold := query.threshold) is None:
        return selection
    # An attribute is taken as it is.
    targets = [it for it in selection.items if isinstance(it, Target) and not query.attribute]
    readings = {item.id: _reading_judged(item, query) for item in targets}
    values = {item.id: _sample(item, readings[item.id], query, budget) for item in targets}
    # Whoever gives ids knows their units, and the present may say little of the size of the past.
    given = {key for text in query.items for key in Item.parse(text.lower()).ids}
    bounds = () if values.keys() <= given else threshold.bounds
    temperature_unit = budget.hass.config.units.temperature_unit
    units = BoundUnits(bounds, temperature_unit, values.values(), may_grow=False)
    other_units = {
        key: unit
        for key, value in values.items()
        if (unit := units.unit_for(value)) and unit != value.unit
    }
    own = {key: threshold_for(threshold, unit, values[key]) for key, unit in other_units.items()}
    notes = []
    if named := ", ".join(sorted({*other_units.values()})):
        notes.append(f"{threshold} was taken in {named}. Values are shown in their own units.")
    if left_out := [key for key, found in own.items() if found is None]:
        notes.append(f"Not compared, because of their unit: {listed(left_out, limit=3)}.")
    items = [
        replace(item, reading=readings.get(item.id), threshold=own.get(item.id, threshold))
        if isinstance(item, Target)
        else item
        for item in selection.items
    ]
    return replace(selection, items=items, notes=notes)


def _reading_judged(target: Target, query: Query) -> str | None:
    """Return what a bound judges of a thermostat, unless it is seen to have no such reading."""
    attribute, state = query.attribute_judged(target), target.state
    lacks_it = state and state.state not in GAP_STATES and attribute not in state.attributes
    return target.reading if lacks_it else attribute


def _sample(target: Target, reading: str | None, query: Query, budget: Budget) -> Value:
    """Return a value with the unit in which a target is read, even if it is away or gone."""
    reader = ValueReader(reading, budget.hass.config.units.temperature_unit)
    if reader.attribute:
        return reader.of_row(target.id, STATE_UNKNOWN, {})
    if target.state and (target.state.state not in GAP_STATES or unit_in(target.state.attributes)):
        return reader.of_state(target.state, target.traits)
    entity = RecordedEntity(budget, target, start=query.window.start, end=query.window.end)
    return reader.of_row(target.id, "", entity.attributes)._replace(unit=entity.state_signal().unit)
