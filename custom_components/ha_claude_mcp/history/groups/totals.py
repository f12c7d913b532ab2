"""Puts the histories of a group's members together. No I/O."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
import math
from statistics import fmean
from typing import NamedTuple

from ...common.text import listed
from ...home.units import conversion
from ..caveats import Caveat, Caveats
from ..models import (
    Bucket,
    Cost,
    Counted,
    Coverage,
    EntityHistory,
    Kind,
    MeasurementSummary,
    MeasurementValues,
    MeterSummary,
    MeterValues,
    Origin,
    Series,
)
from ..rank.order import Scale, Unit

_KWH = "kWh"
_MOST_NAMED = 3
# Of the members' caveats, so many different ones of each kind are passed on.
_MOST_OF_A_KIND = 2


class Part(NamedTuple):
    """A member's history. The sign is -1 for one that is taken off."""

    history: EntityHistory
    series: Series
    sign: int

    @property
    def is_power(self) -> bool:
        """Tell whether it adds up to energy."""
        return not self.series.kind.is_meter and conversion(self.series.unit, "kW") is not None

    @property
    def is_amount(self) -> bool:
        """Tell whether it is added to others, rather than averaged with them."""
        return self.is_power or (self.series.kind.is_meter and not self.series.is_price)

    @property
    def unit(self) -> Unit:
        """Return the unit of what it gives to the group."""
        return Unit(_KWH if self.is_power else self.series.unit)

    def amount(self, values: object, scale: Scale) -> float | None:
        """Return what its summary or a bucket's values add, in a scale's unit."""
        if isinstance(values, MeterSummary | MeterValues):
            return self.sign * scale.convert(values.change, self.unit)
        if isinstance(values, MeasurementSummary | MeasurementValues):
            return self.sign * scale.convert(values.energy_kwh or 0, self.unit)
        return None


def add_series(parts: Sequence[Part], temperature_unit: str) -> Series | None:
    """Return the sum or the mean of some members, or None if they are of unlike things."""
    scale = Scale.of((part.unit for part in parts), temperature_unit=temperature_unit)
    if not all(scale.takes(part.unit) for part in parts):
        return None
    if all(part.is_amount for part in parts):
        return _sum(parts, scale)
    if all(part.series.kind is Kind.MEASUREMENT and not part.is_power for part in parts):
        return _mean(parts, scale)
    counted = {part.series.occurrences and part.series.occurrences.counted for part in parts}
    return _count(parts) if counted in ({Counted.MOMENTS}, {Counted.RUNS}) else None


def _sum(parts: Sequence[Part], scale: Scale) -> Series:
    def total(found: Iterable[tuple[Part, object]]) -> float | None:
        known = [it for part, values in found if (it := part.amount(values, scale)) is not None]
        return math.fsum(known) if known else None

    def bucket(found: list[tuple[Part, Bucket]]) -> Bucket:
        change = total((part, item.values) for part, item in found)
        return replace(found[0][1], values=None if change is None else MeterValues(change))

    change = total((part, part.series.summary) for part in parts)
    summary = None if change is None else MeterSummary(change=change, first=None, last=None)
    return replace(frame(parts, bucket), kind=Kind.TOTAL, unit=scale.symbol, summary=summary)


def _mean(parts: Sequence[Part], scale: Scale) -> Series:
    def converted[T: (MeasurementSummary, MeasurementValues)](part: Part, values: T) -> T:
        mean, low, high = (
            scale.convert(it, part.unit) for it in (values.mean, values.min, values.max)
        )
        return replace(values, mean=mean, min=low, max=high)

    def bucket(found: list[tuple[Part, Bucket]]) -> Bucket:
        known = [
            converted(part, item.values)
            for part, item in found
            if isinstance(item.values, MeasurementValues)
        ]
        if not known:
            return found[0][1]
        low, high = min(item.min for item in known), max(item.max for item in known)
        values = MeasurementValues(mean=fmean(item.mean for item in known), min=low, max=high)
        return replace(found[0][1], values=values)

    series = replace(frame(parts, bucket), kind=Kind.MEASUREMENT, unit=scale.symbol)
    summaries = [
        converted(part, part.series.summary)
        for part in parts
        if isinstance(part.series.summary, MeasurementSummary)
    ]
    if not summaries:
        return series
    highest = min(summaries, key=lambda item: (-item.max, item.max_at))
    summary = replace(
        min(summaries, key=lambda item: (item.min, item.min_at)),
        mean=fmean(item.mean for item in summaries),
        max=highest.max,
        max_at=highest.max_at,
    )
    return replace(series, summary=summary)


def _count(parts: Sequence[Part]) -> Series:
    def bucket(found: list[tuple[Part, Bucket]]) -> Bucket:
        counts = [item.count for _, item in found if item.count is not None]
        return replace(found[0][1], values=None, count=sum(counts) if counts else None)

    found = [part.series.occurrences for part in parts if part.series.occurrences]
    last_at = max((item.last_at for item in found if item.last_at), default=None)
    total = replace(found[0], count=sum(item.count for item in found), last_at=last_at)
    return replace(frame(parts, bucket), occurrences=total)


def frame(
    parts: Sequence[Part], bucket: Callable[[list[tuple[Part, Bucket]]], Bucket] | None = None
) -> Series:
    """Return a series with no summary, with the buckets that all members have been read for."""
    every = [part.series for part in parts]
    cut_at = min((item.buckets_cut_at for item in every if item.buckets_cut_at), default=None)
    buckets = {}
    for period in every[0].buckets:
        if all(period in item.buckets for item in every):
            by_start: defaultdict[float, list[tuple[Part, Bucket]]] = defaultdict(list)
            for part in parts:
                for item in part.series.buckets[period]:
                    by_start[item.start].append((part, item))
            found = [by_start[key] for key in sorted(by_start) if key < (cut_at or math.inf)]
            buckets[period] = [
                bucket(items) if bucket else replace(items[0][1], values=None) for items in found
            ]
    return Series(
        kind=Kind.DISCRETE,
        attribute=None,
        unit=None,
        summary=None,
        threshold=None,
        buckets=buckets,
        buckets_cut_at=cut_at,
        # Those of the member that lacks most.
        unavailable_seconds=max(item.unavailable_seconds for item in every),
        no_data_seconds=max(item.no_data_seconds for item in every),
    )


def add_costs(parts: Sequence[Part], caveats: Caveats) -> Cost | None:
    """Return the sum of the members' costs, if they have any in one currency."""
    costs = [
        (it.sign, cost) for it in parts if (cost := it.history.cost) and cost.amount is not None
    ]
    if len({cost.currency for _, cost in costs}) != 1:
        return None
    free = [part.history.id for part in parts if part.is_amount and _lacks_cost(part.history)]
    if free:
        named = listed(free, limit=_MOST_NAMED)
        caveats.add(Caveat.COST, f"The cost leaves out {named}, for which none is known.")
    buckets: defaultdict[str, defaultdict[float, float]] = defaultdict(lambda: defaultdict(float))
    for sign, cost in costs:
        for period, amounts in cost.buckets.items():
            for start, amount in amounts.items():
                buckets[period][start] += sign * amount
    return Cost(
        amount=math.fsum(sign * (cost.amount or 0) for sign, cost in costs),
        currency=costs[0][1].currency,
        is_estimated=any(cost.is_estimated for _, cost in costs),
        buckets={period: dict(amounts) for period, amounts in buckets.items()},
        is_partial=bool(free) or any(cost.is_partial for _, cost in costs),
    )


def _lacks_cost(history: EntityHistory) -> bool:
    return history.cost is None or history.cost.amount is None


def add_coverage(histories: Sequence[EntityHistory]) -> Coverage:
    """Return what the recorder held of any of the members."""
    every = [history.coverage for history in histories]
    origins = {item.origin for item in every}
    return Coverage(
        start=min(item.start for item in every),
        origin=origins.pop() if len(origins) == 1 else Origin.MIXED,
        hourly_until=max((item.hourly_until for item in every if item.hourly_until), default=None),
    )


def add_caveats(histories: Sequence[EntityHistory], caveats: Caveats) -> None:
    """Pass the members' caveats on, each with the members that it is about."""
    # These speak of keys that only a member has.
    for kind in set(Caveat) - {Caveat.LATE_START, Caveat.GLITCH, Caveat.HOURLY}:
        ids: defaultdict[str, list[str]] = defaultdict(list)
        for history in histories:
            for text in history.caveats.of_kind(kind):
                ids[text].append(history.id)
        for text, its_ids in list(ids.items())[:_MOST_OF_A_KIND]:
            named = (
                "" if len(its_ids) == len(histories) else f"{listed(its_ids, limit=_MOST_NAMED)}: "
            )
            caveats.add(kind, named + text)
    if faulty := [history.id for history in histories if Caveat.GLITCH in history.caveats]:
        text = f"A false reading of {listed(faulty, limit=_MOST_NAMED)} is left out."
        caveats.add(Caveat.GLITCH, f"{text} The Energy dashboard counts it.")
