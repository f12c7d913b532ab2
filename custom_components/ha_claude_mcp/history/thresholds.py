"""Puts a query's bounds into the unit of each entity that it selects."""

from dataclasses import replace

from ..common.text import listed
from ..home.bounds import BoundUnits, is_comparable, quantity_of, threshold_for
from ..home.values import ValueReader
from .models import Query, Selection, Target


def with_thresholds(selection: Selection, query: Query, temperature_unit: str | None) -> Selection:
    """Give each target its threshold. One whose unit does not convert gets none."""
    if (threshold := query.threshold) is None:
        return selection
    targets = [item for item in selection.items if isinstance(item, Target)]
    # An attribute is taken as it is.
    values = {
        item.id: ValueReader(item.reading, temperature_unit).of_state(item.state, item.traits)
        for item in (() if query.attribute else targets)
    }
    units = BoundUnits(threshold.bounds, temperature_unit, values.values(), may_grow=False)
    own = {}
    converted_from = set()
    for key, value in values.items():
        if (unit := units.unit_for(value)) is None or unit == value.unit:
            continue
        # A battery's volts, with no level beside them, may be asked for any bound.
        if is_comparable(unit, value) or not units.has_only_others(quantity_of(value) or "", unit):
            own[key] = threshold_for(threshold, unit, value)
            converted_from.add(unit)
    notes = []
    if converted_from:
        named = ", ".join(sorted(converted_from))
        notes.append(f"Units differ: {threshold} was taken in {named}, and values show their own.")
    if left_out := [key for key, found in own.items() if found is None]:
        notes.append(f"Not compared, because of their unit: {listed(left_out, limit=3)}.")
    items = [
        replace(item, threshold=own.get(item.id, threshold)) if isinstance(item, Target) else item
        for item in selection.items
    ]
    return replace(selection, items=items, unit_notes=notes)
