"""Refuses a bound that was meant for a day's use, and is on a meter's whole life."""

from contextlib import suppress
import time

from homeassistant.util import dt as dt_util

from ..common.clock import DAY
from ..common.errors import RefusedError
from ..common.text import EntityId, Text
from ..common.times import moment_in
from ..history.api import MeterSummary, Query, Window, async_query, on_tick
from ..home.access import Access
from ..home.catalog import Catalog
from ..home.units import conversion
from ..home.words import read_name
from ..subscriptions.criteria import Criteria
from ..subscriptions.models import Subscription
from .checks import watched_entities

# A reading of so many times the bound is far past it.
_FAR = 2
# A meter that began anew within this time does so by the day, week or month.
_CYCLE_SECONDS = 32 * DAY
_RECORDED_SECONDS = 8 * DAY
_MOST_READ = 5
# Such a total may be a balance or a stock, which falls too.
_BOTH_WAYS = ("energy_storage", "monetary", "volume_storage")


async def async_refuse_lifetime_meters(
    access: Access, subscription: Subscription, catalog: Catalog
) -> None:
    """Refuse `above` if all that it judges is far past it, and will never be back."""
    above = subscription.above
    if above is None or subscription.below is not None or subscription.attribute:
        return
    now = on_tick(time.time())
    meters = await access.hass.async_add_executor_job(_far_past, subscription, catalog, above, now)
    if not meters or await _async_any_has_fallen(access, [it.entity_id for it in meters], now):
        return
    first = meters[0]
    raise RefusedError(
        Text(
            "measure.lifetime_meter",
            entity=EntityId(first.entity_id),
            reading=f"{first.value} {first.unit or ''}".strip(),
            above=above,
            measure="energy_kwh"
            if conversion(first.unit, "kWh") and first.unit != "kWh"
            else "change",
        )
    )


def _far_past(
    subscription: Subscription, catalog: Catalog, above: float, now: float
) -> list[Criteria]:
    """Return the watched entities that have a number, or none unless all seem lifetime totals."""
    found = []
    for entity_id in watched_entities(subscription, catalog):
        listing = catalog.listings[entity_id]
        criteria = Criteria.of(subscription, catalog, entity_id, listing.state)
        if not listing.state or (number := criteria.number(criteria.value)) is None:
            continue
        attributes = listing.state.attributes
        is_total = attributes.get("state_class") == "total_increasing" or (
            attributes.get("state_class") == "total"
            and listing.device_class not in _BOTH_WAYS
            and "/" not in (listing.unit or "")
        )
        began = moment_in(str(attributes.get("last_reset"))) or 0
        has_cycles = (
            attributes.get("next_reset")
            or began > now - _CYCLE_SECONDS
            or any("period" in read_name(it).meanings for it in (listing.name, entity_id))
        )
        if has_cycles or not is_total or number <= _FAR * abs(above):
            return []
        found.append(criteria)
    return found


async def _async_any_has_fallen(access: Access, entity_ids: list[str], now: float) -> bool:
    """Tell whether history shows a reset or a fall. With no recorder, nothing speaks for one."""
    window = Window(on_tick(now - _RECORDED_SECONDS), now, dt_util.get_default_time_zone())
    with suppress(RefusedError):
        query = Query(items=entity_ids[:_MOST_READ], window=window, with_hints=False)
        for history in (await async_query(access, query)).entities:
            used = history.series and history.series.summary
            if isinstance(used, MeterSummary) and used.first is not None and used.last is not None:
                is_reset = used.change - used.correction > 1.1 * (used.last - used.first) + 1e-6
                if is_reset or used.last < used.first or used.undeclared_resets:
                    return True
    return False
