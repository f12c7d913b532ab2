"""Puts what a caller typed in the form that a subscription keeps."""

from ..history.api import async_energy_items
from ..home.access import Access
from ..home.catalog import Catalog
from ..subscriptions.bound_units import BOUNDS, condition_with_unit, units_after_edit
from ..subscriptions.models import Changes, Subscription, as_stored
from ..subscriptions.schema import read_record
from .cameras import stored_camera
from .filters import items_to_resolve, question_in, stored_filter
from .lifetime_meters import async_refuse_lifetime_meters
from .measure import async_require_figures
from .own_words import require_quoted_entities
from .stored_conditions import async_stored_conditions, with_mode_meant

_JUDGED = ("entity_filter", "measure", "to_state", "attribute", "above")


async def async_settled(access: Access, changes: Changes, base: Subscription | None) -> Changes:
    """Return the changes as they are stored: with ids for names, and a unit for each bound."""
    changes = await _async_with_ids(access, changes, base)
    changes = with_mode_meant(changes, base)
    require_quoted_entities(access, changes, base)
    has_bounds = any(changes.get(name) is not None for name in BOUNDS)
    if not (has_bounds or changes.get("only_if") or (base and base.threshold)):
        return changes
    catalog = await Catalog.async_snapshot(access)
    changes = await access.hass.async_add_executor_job(_with_units, changes, base, catalog)
    edited = _edited(changes, base)
    # What is stored already stays, whatever has become of its entities.
    if base is None or any(getattr(edited, name) != getattr(base, name) for name in _JUDGED):
        refuse = async_require_figures if edited.measure else async_refuse_lifetime_meters
        await refuse(access, edited, catalog)
    return changes


async def _async_with_ids(access: Access, changes: Changes, base: Subscription | None) -> Changes:
    """Return the changes with ids in place of the names and words of selectors."""
    if conditions := changes.get("only_if"):
        kept = await async_stored_conditions(access, conditions, base.only_if if base else ())
        changes = {**changes, "only_if": kept}
    if typed := changes.get("camera"):
        catalog = await Catalog.async_snapshot(access)
        camera = await access.hass.async_add_executor_job(stored_camera, catalog, typed)
        changes = {**changes, "camera": camera}
    items = changes.get("entity_filter") or ()
    stored = base.entity_filter if base else ()
    if not items_to_resolve(items, stored):
        return changes
    catalog = await Catalog.async_snapshot(access)
    measure = changes.get("measure", base and base.measure)
    energy = await async_energy_items(access) if measure else None
    resolved = await access.hass.async_add_executor_job(
        stored_filter, catalog, items, stored, question_in(base, changes), energy
    )
    return {**changes, "entity_filter": resolved}


def _edited(changes: Changes, base: Subscription | None) -> Subscription:
    record = base.record if base else {"name": "New"}
    return Subscription.from_record(read_record(record | as_stored(changes)))


def _with_units(changes: Changes, base: Subscription | None, catalog: Catalog) -> Changes:
    edited = _edited(changes, base)
    changed = [
        name for name in changes if base is None or getattr(edited, name) != getattr(base, name)
    ]
    settled = {**changes, "bound_units": units_after_edit(edited, base, changed, catalog)}
    if changes.get("only_if"):
        # What is stored already keeps its meaning.
        kept = base.conditions if base else ()
        settled["only_if"] = [
            str(item if item in kept else condition_with_unit(item, catalog))
            for item in edited.conditions
        ]
    return settled
