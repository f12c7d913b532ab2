"""What a briefing's meters counted and cost, against the usual."""

from dataclasses import replace

from ..alerts.briefing import Use
from ..history.api import EntityHistory, MeterSummary, Query, Reason, Window, async_query
from ..home.access import Access
from ..home.catalog import Listing
from ..home.things import is_total
from ..home.units import conversion

_HOUSE_METERS = ["energy:home", "energy:solar", "energy:gas", "energy:water"]
_NO_FIGURE = (Reason.NO_DATA, Reason.NO_STATISTICS, Reason.MIXED_SOURCES)
_MOST_METERS = 3
# With more of the time missing, the amount is said to be partial.
_GAP_SHARE = 0.1


async def async_energy(
    access: Access, listings: list[Listing], window: Window, *, is_whole_house: bool
) -> list[Use]:
    """Return the Energy dashboard's meters, or the selected ones that counted most."""
    ids = _HOUSE_METERS if is_whole_house else await _async_largest(access, listings, window)
    if not ids:
        return []
    result = await async_query(access, Query(items=ids, window=window, compare="typical"))
    uses = {item.id: _use(item, window) for item in result.entities}
    # Any other problem means that the home has no such meter.
    uses |= {
        problem.id: Use(meter_id=problem.id, amount=None)
        for problem in result.problems
        if problem.reason in _NO_FIGURE
    }
    return [uses[item] for item in ids if item in uses]


async def _async_largest(access: Access, listings: list[Listing], window: Window) -> list[str]:
    meters = list(filter(_is_energy_meter, listings))
    # An appliance's daily and monthly meters would repeat the one that stands for it.
    appliances = {item.device for item in meters if item.kinds and item.device}
    ids = [item.id for item in meters if item.kinds or item.device not in appliances]
    if len(ids) <= _MOST_METERS:
        return ids
    result = await async_query(access, Query(items=ids, window=window, is_any_size=True))
    used = {item.id: _kilowatt_hours(item) for item in result.entities}
    return sorted(ids, key=lambda item: -used.get(item, 0))[:_MOST_METERS]


def _is_energy_meter(listing: Listing) -> bool:
    return listing.device_class == "energy" and is_total(listing.state)


def _kilowatt_hours(history: EntityHistory) -> float:
    to_kwh = conversion(history.unit, "kWh")
    return (to_kwh(_change(history) or 0) or 0) if to_kwh else 0


def _change(history: EntityHistory | None) -> float | None:
    summary = history.series.summary if history and history.series else None
    return summary.change if isinstance(summary, MeterSummary) else None


def _whole_cost(history: EntityHistory | None) -> float | None:
    """A cost that leaves some use out would pass for a cheap day."""
    cost = history.cost if history else None
    return cost.amount if cost and not cost.is_partial else None


def _is_partial(history: EntityHistory, window: Window) -> bool:
    """Tell whether the data begins late, has gaps, or ends early, as a utility's often does."""
    if history.counted_until:
        return True
    start, end, lost = max(window.start, history.coverage.start), window.end, 0.0
    if compared := history.compared:
        end, lost = compared.present.window.end, compared.present.lost_share
    return (end - start) * (1 - lost) < (1 - _GAP_SHARE) * (window.end - window.start)


def _use(history: EntityHistory, window: Window) -> Use:
    cost, compared = history.cost, history.compared
    use = Use(
        meter_id=history.id,
        amount=_change(history),
        unit=history.unit,
        cost=_whole_cost(history),
        currency=cost.currency if cost else None,
        is_cost_estimated=bool(cost and cost.is_estimated),
        is_partial=_is_partial(history, window),
    )
    if not (compared and compared.is_alike):
        return use
    return replace(use, usual=_change(compared.history), usual_cost=_whole_cost(compared.history))
