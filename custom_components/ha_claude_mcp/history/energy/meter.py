"""The source of an `energy:` meter: a sum of statistics, by the rules of the dashboard."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from itertools import chain, groupby
import math
from typing import NamedTuple, override

from homeassistant.const import UnitOfEnergy, UnitOfVolume
from homeassistant.util import dt as dt_util

from ...common.clock import DAY, HOUR
from ...common.text import listed
from ...home.catalog import Catalog
from ...home.things import Kind as ThingKind
from ...home.traits import SPARE
from ..aggregate.mask import Mask, hours_mask
from ..aggregate.periods import PeriodLayout, bucket_of
from ..aggregate.series import SeriesBuilder
from ..caveats import TELLING_SHARE, Caveat, Caveats, is_telling, lacks_of
from ..figures import shown_change
from ..models import Kind, MeterBasis, MeterSummary, OwnUse, Query, Series
from ..problems import Problem, Reason
from ..recorder.database import keep_days
from ..recorder.executor import Budget
from ..recorder.statistics import StatisticsReader, read_metadata
from ..records import SourceCoverage, StatisticsSpan, Stretch
from ..signal import Signal
from ..sources.base import Piece, Source, Span, add_up
from ..window import FIVE_MINUTES, TICK, Window
from .flows import FlowReader, FlowStep, in_minutes, read_steps
from .settings import (
    BATTERY,
    CHARGING,
    DISCHARGING,
    HOME,
    METERS,
    SOLAR,
    SOLAR_KEPT,
    UNMETERED,
    EnergySettings,
    Meter,
    Role,
)

_MOST_DAYS_BY_HOUR = 2
_MOST_DAYS_BY_DAY = 35
_MOST_NAMED = 4
_SIDE_ROLES = {BATTERY: CHARGING, HOME: (Role.GRID,)}
# A source may be this far behind the others before it is worth a note.
_LAG_SECONDS = 2 * FIVE_MINUTES


class _Counted(NamedTuple):
    """A step, and the flows that count in it: for us, and on the dashboard."""

    step: FlowStep
    roles: Collection[Role]
    shown_roles: Collection[Role]


class EnergyMeter(Source):
    """One meter, from a moment of the window on. If `problem` is set, it cannot be read."""

    def __init__(
        self,
        budget: Budget,
        meter_id: str,
        query: Query,
        *,
        start: float,
        settings: EnergySettings,
        catalog: Catalog,
        mask: Mask | None,
        meter: Meter | None = None,
    ) -> None:
        self._id = meter_id
        self._meter = meter or METERS[meter_id]
        self._settings = settings
        self._catalog = catalog
        self._another = partial(
            EnergyMeter, budget, meter_id, settings=settings, catalog=catalog, mask=mask
        )
        self._query = query
        self._mask = mask
        # Before this, the nightly purge has left only hourly statistics.
        self._minutes_from = dt_util.utcnow().timestamp() - (keep_days(budget.hass) + 1) * DAY
        flows = self._meter.flows(settings)
        metadata = read_metadata(budget, {flow.statistic_id for flow in flows})
        units = {
            _shown_unit(catalog, key) or item["unit_of_measurement"]
            for key, item in metadata.items()
        }
        unit = _meter_unit(flows[0].role, units, is_metric=settings.is_metric)
        super().__init__(Signal(Kind.TOTAL, unit=unit), Caveats(), start=None, end=query.window.end)
        self.is_hourly = True
        # An hour had to be shared out evenly, for want of five-minute statistics.
        self.has_shared_hour = False
        self._counted_until = 0.0
        # Home use came from a meter of the whole home, from a sum of several flows, or both.
        self._has_home_meter = self._has_balance = False
        # A flow was negative in one of the dashboard's buckets, and counts as zero there.
        self._has_dropped_negatives = False
        # What a battery was charged with, or what the home bought.
        self._side = self._total()
        self._flows: list[FlowReader] = []
        self._sources: list[SourceCoverage] = []
        can_add_up = True
        for flow in flows:
            if (key := flow.statistic_id) not in metadata:
                self._sources.append(SourceCoverage(id=key))
                continue
            statistics = StatisticsReader(budget, metadata[key], unit)
            can_add_up &= statistics.in_unit and statistics.has_sum
            self._flows.append(FlowReader(flow.role, key, statistics))
            self._sources.append(self._flows[-1].coverage)
        self._counted = self._steps(start)
        reason = self._begin(start, can_add_up=can_add_up)
        source_ids = [source.id for source in self._sources]
        self.problem = reason and Problem(id=meter_id, reason=reason, suggestions=source_ids)

    def _begin(self, start: float, *, can_add_up: bool) -> Reason | None:
        """Find where data begins, or return why there is none to give."""
        query = self._query
        if query.period == "raw" or query.attribute or query.threshold:
            return Reason.ONLY_CHANGES
        if not can_add_up:
            return Reason.MIXED_SOURCES
        if (first := next(self._counted, None)) is None:
            return Reason.NO_STATISTICS
        self.start = max(start, first.step.start)
        self._counted = chain([first], self._counted)
        return None

    @override
    def pieces(self, signals: Sequence[Signal], start: float, end: float) -> Iterator[Piece]:
        for step, roles, shown_roles in self._counted:
            self._counted_until = min(step.end, end)
            part = max(step.start, start), self._counted_until
            row = partial(StatisticsSpan, start=step.start, end=step.end)
            change = self._change(step.changes, roles)
            miscount = self._change(step.shown, shown_roles) - change
            yield Span(row(change=change, miscount=miscount), *part)
            if side_roles := _SIDE_ROLES.get(self._id):
                self._side.bucketer.add_span(
                    row(change=self._change(step.changes, side_roles)), *part
                )

    def _total(self) -> SeriesBuilder:
        no_buckets = PeriodLayout([], self._query.window.zone)
        return SeriesBuilder(self.signal, no_buckets, end=self.end, mask=self._mask)

    def own_use(self, series: Series) -> OwnUse | None:
        """Return how much of the sun's or the home's energy never passed the grid."""
        settings = self._settings
        if not isinstance(series.summary, MeterSummary):
            return None
        if self._id == SOLAR:
            kept = self._solar_kept() if SOLAR_KEPT.is_readable(settings) else None
            return OwnUse(kept and max(0, min(kept, series.summary.change)), is_solar=True)
        if self._id != HOME or not settings.flows_of(Role.SOLAR, *DISCHARGING):
            return None
        is_metered = any(it.role is Role.GRID and it.coverage.start for it in self._flows)
        bought = self._side.used(0) if is_metered else None
        own = None if bought is None else max(0, series.summary.change - bought)
        return OwnUse(own, is_solar=False)

    def _solar_kept(self) -> float | None:
        assert self.start is not None
        window = replace(self._query.window, end=self._counted_until)
        query = self._query.plain(window=window, period="total")
        kept = self._another(query, start=self.start, meter=SOLAR_KEPT)
        if kept.problem:
            return None
        add_up(kept, [total := kept._total()])
        ids = {flow.statistic_id for flow in self._settings.flows_of(Role.EXPORT)}
        exports = [source for source in kept._sources if source.id in ids]
        return total.used(0) if exports and not self._lacks(exports) else None

    def _lacks(self, sources: Iterable[SourceCoverage]) -> list[str]:
        assert self.start is not None
        counted = Stretch(self.start, self._counted_until)
        return list(lacks_of(sources, counted, self._query.window, leeway=_LAG_SECONDS))

    def explain(self, series: Series, split_share: float) -> MeterBasis:
        """Add the caveats of the series that was made of it, and return what that rests on."""
        note = self.caveats.add
        if self._has_home_meter and not self._has_balance:
            self._sources = [
                it.coverage for it in self._flows if it.role in (Role.HOME, Role.DEVICE)
            ]
        note(Caveat.METER_MEANING, *self._meaning_notes(series))
        note(Caveat.MISSING_STATISTICS, *self._reach_notes())
        if lacks := self._lacks(self._sources):
            text = f"May be incomplete, as on the Energy dashboard: {some_sources(lacks)}."
            note(Caveat.MISSING_STATISTICS, text)
        if faulty := [source.id for source in self._sources if source.glitch_at]:
            note(Caveat.GLITCH, f"A source gave a false reading: {some_sources(faulty)}.")
        if self._query.only_if and split_share > TELLING_SHARE:
            note(
                Caveat.SHARED_OUT,
                "only_if shares out five-minute statistics evenly, so short stretches are "
                "estimates.",
            )
        return MeterBasis(sources=self._sources, lacks=lacks)

    def _meaning_notes(self, series: Series) -> Iterator[str]:
        if self._has_home_meter and self._has_balance:
            yield (
                "This is the home meter, and the balance of the other sources where that has no "
                "statistics, as on the Energy dashboard. Use may be missed or counted twice there."
            )
        if (
            self._id == UNMETERED
            and isinstance(series.summary, MeterSummary)
            and series.summary.change < 0
        ):
            yield "The devices add up to more than the home: the dashboard is set up wrongly."
        if self._id == UNMETERED and (others := self._unlisted_appliances()):
            named = listed(others, limit=_MOST_NAMED)
            yield f"It includes appliances that are metered, but not on the dashboard: {named}."
        if self._has_dropped_negatives:
            yield (
                "A source ran backwards at times, and counts as 0 there, as on the Energy "
                "dashboard."
            )
        if self._id == BATTERY and isinstance(net := series.summary, MeterSummary):
            charged = -(self._side.used(0) or 0)
            yield (
                f"change is discharged ({shown_change(net.change + charged)}) minus charged "
                f"({shown_change(charged)}), not the level of charge."
            )

    def _unlisted_appliances(self) -> list[str]:
        devices = {device.statistic_id for device in self._settings.devices}
        return [
            listing.id
            for listing in self._catalog.listings.values()
            if ThingKind.APPLIANCE in listing.kinds and SPARE not in listing.traits
            if listing.id not in devices
        ]

    def _reach_notes(self) -> Iterator[str]:
        window, until = self._query.window, self._counted_until
        mask = self._mask or hours_mask(self._query)
        lacking, whole = (mask.seconds_in(start, window.end) for start in (until, window.start))
        if is_telling(lacking, whole):
            yield f"Counted up to {window.iso(until)}, where the statistics end."

    def _steps(self, start: float) -> Iterator[_Counted]:
        """Yield the steps from a moment on, each with the flows that count in it."""
        window = self._query.window
        period = _dashboard_period(window)

        def bucket_start(moment: float) -> float:
            if period == "hour":
                return moment - moment % HOUR
            return bucket_of(period, moment, window.zone)[0]

        # A later page must judge its first bucket as the page before did.
        first = max(window.start, bucket_start(start))
        steps = read_steps(self._flows, first - first % HOUR, window.end)
        steps = _with_the_home(steps) if self._id == UNMETERED else steps
        for _, group in groupby(steps, lambda step: bucket_start(step.start)):
            bucket = list(group)
            roles = shown_roles = set(Role)
            if self._meter.is_balance:
                roles = self._home_roles(_totals(step.changes for step in bucket))
                shown_roles = _counting_roles(_totals(step.shown for step in bucket))
            for step in bucket:
                parts = self._parts(step, start) if step.end > start else []
                for part in parts:
                    if start < part.end and part.start < window.end:
                        yield _Counted(part, roles, shown_roles)

    def _home_roles(self, totals: Mapping[Role, float]) -> set[Role]:
        """Return the flows that count in a bucket of the home, and take note of why."""
        self._has_home_meter |= Role.HOME in totals
        self._has_balance |= Role.HOME not in totals
        self._has_dropped_negatives |= totals.get(Role.HOME, min(totals.values())) < -1e-6
        return _counting_roles(totals)

    def _parts(self, step: FlowStep, start: float) -> list[FlowStep]:
        """Return an hour whole, or in steps of five minutes if something cuts it."""
        if step.end - step.start < HOUR:
            return [step]
        window = self._query.window
        cuts_every_hour = self._query.period == "5minute" or window.is_off_the_hour(step.start)
        is_cut = (
            cuts_every_hour
            or step.start < start
            or window.end < step.end
            or (self._mask and self._mask.at(step.start)[1] < step.end)
        )
        if not is_cut:
            return [step]
        with_later_hours = cuts_every_hour or self._mask is not None
        is_kept = step.start >= self._minutes_from
        parts = in_minutes(step, with_later_hours=with_later_hours) if is_kept else []
        self.has_shared_hour |= not parts
        return parts or [step]

    def _change(self, changes: Mapping[FlowReader, float], roles: Collection[Role]) -> float:
        total = math.fsum(
            -change if flow.role in self._meter.subtracted else change
            for flow, change in changes.items()
            if flow.role in roles
        )
        if self._meter is SOLAR_KEPT:
            # Only export beyond the sun can have come from the battery.
            discharged = sum(it for flow, it in changes.items() if flow.role is Role.BATTERY_OUT)
            return max(total - discharged, min(total, 0))
        return total


def _with_the_home(steps: Iterator[FlowStep]) -> Iterator[FlowStep]:
    """Hold the devices' use back while the home has no row, as its own use is."""
    held: defaultdict[FlowReader, float] | None = None
    for step in steps:
        if any(flow.role is not Role.DEVICE for flow in step.changes):
            for flow, change in (held or {}).items():
                for amounts in (step.changes, step.shown):
                    amounts[flow] = amounts.get(flow, 0) + change
            held = defaultdict(float)
            yield step
        elif held is not None:
            for flow, change in step.changes.items():
                held[flow] += change


def _totals(steps: Iterable[Mapping[FlowReader, float]]) -> dict[Role, float]:
    totals: defaultdict[Role, float] = defaultdict(float)
    for changes in steps:
        for flow, change in changes.items():
            if flow.role is not Role.DEVICE:
                totals[flow.role] += change
    return totals


def _counting_roles(totals: Mapping[Role, float]) -> set[Role]:
    """Return the flows that make up home use in one of the dashboard's buckets."""
    roles = [Role.HOME] if Role.HOME in totals else totals
    return {Role.DEVICE, *(role for role in roles if totals[role] >= 0)}


def some_sources(texts: Collection[str]) -> str:
    """List what is said of the first few of a meter's statistics."""
    return listed(texts, limit=_MOST_NAMED, style="list_of_clauses")


def _dashboard_period(window: Window) -> str:
    """Return the buckets in which the dashboard would show a window."""
    first = datetime.fromtimestamp(window.start, window.zone)
    last = datetime.fromtimestamp(window.end - 2 * TICK, window.zone)
    days = (last - first).days
    if first.day == 1 and (last + timedelta(days=1)).day == 1 and days > _MOST_DAYS_BY_DAY:
        return "month"
    return "day" if days > _MOST_DAYS_BY_HOUR else "hour"


def _meter_unit(role: Role, source_units: set[str | None], *, is_metric: bool) -> str:
    """Return kWh for electricity. Gas and water keep the unit that their sources share."""
    if role not in (Role.GAS, Role.WATER):
        return UnitOfEnergy.KILO_WATT_HOUR.value
    if len(source_units) == 1 and (unit := next(iter(source_units))):
        return unit
    if not source_units.isdisjoint(UnitOfEnergy):
        return UnitOfEnergy.KILO_WATT_HOUR.value
    if role is Role.GAS:
        return (UnitOfVolume.CUBIC_METERS if is_metric else UnitOfVolume.CUBIC_FEET).value
    return (UnitOfVolume.LITERS if is_metric else UnitOfVolume.GALLONS).value


def _shown_unit(catalog: Catalog, statistic_id: str) -> str | None:
    listing = catalog.listings.get(statistic_id)
    return listing.unit if listing else None
