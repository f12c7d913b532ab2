"""Reads an `energy:` meter from its sources' statistics, into the result of an ordinary meter."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, groupby
import math

from ...home.catalog import Catalog
from ...home.units import unit_in
from ..aggregate.layout import Layout, PeriodLayout
from ..aggregate.mask import Mask
from ..aggregate.periods import CALENDAR_SECONDS, HABIT_LABELS, bucket_of, suitable_periods
from ..aggregate.series import SeriesBuilder
from ..models import Coverage, EntityHistory, Kind, MeterSummary, Query, Source
from ..problems import Problem, Reason
from ..recorder.executor import Budget
from ..recorder.retention import earliest_kept
from ..recorder.statistics import HOUR, StatisticsReader, read_metadata
from ..records import StatisticsSpan
from ..signal import Signal
from .balance import counted_roles, dashboard_period
from .basis import MeterBasis, SourceCoverage
from .hours import FlowReader, Step, in_minutes, read_steps
from .meters import BATTERY, HOME, METERS
from .settings import EnergySettings, Role
from .units import meter_unit


class MeterReader:
    """Reads one meter, once. Blocks, so it belongs on a database worker."""

    def __init__(
        self,
        budget: Budget,
        meter_id: str,
        query: Query,
        *,
        settings: EnergySettings,
        catalog: Catalog,
        mask: Mask | None,
    ) -> None:
        self._id = meter_id
        self._meter = METERS[meter_id]
        self._query = query
        self._mask = mask
        self._basis = MeterBasis()
        # An hour had to be shared out evenly, for want of five-minute statistics.
        self._has_shared_hour = False
        self._minutes_from = earliest_kept(budget.hass)

        flows = self._meter.flows(settings)
        metadata = read_metadata(budget, {flow.statistic_id for flow in flows})
        units = {
            _shown_unit(catalog, key) or item["unit_of_measurement"]
            for key, item in metadata.items()
        }
        self._unit = meter_unit(flows[0].role, units, is_metric=settings.is_metric)
        self._flows: list[FlowReader] = []
        self._can_add_up = True
        for flow in flows:
            if (key := flow.statistic_id) not in metadata:
                self._basis.sources.append(SourceCoverage(id=key))
                continue
            statistics = StatisticsReader(budget, metadata[key], self._unit)
            self._can_add_up &= statistics.in_unit and statistics.has_sum
            self._flows.append(FlowReader(flow.role, key, statistics))
            self._basis.sources.append(self._flows[-1].coverage)

    def read(
        self, start: float, *, max_buckets: int, curve_steps: int | None
    ) -> EntityHistory | Problem:
        """Return the meter from a moment of the window on."""
        query, window = self._query, self._query.window
        source_ids = [source.id for source in self._basis.sources]
        if query.period == "raw" or query.attribute or query.threshold:
            return Problem(id=self._id, reason=Reason.ONLY_CHANGES, suggestions=source_ids)
        if not self._can_add_up:
            return Problem(id=self._id, reason=Reason.MIXED_SOURCES, suggestions=source_ids)
        steps = self._steps(start)
        if (first := next(steps, None)) is None:
            return Problem(id=self._id, reason=Reason.NO_STATISTICS, suggestions=source_ids)
        covered_from = max(start, first[0].start)
        main = self._builder(self._layout(query.period, covered_from, max_buckets))
        curves = []
        if curve_steps:
            period = query.period if query.period in HABIT_LABELS else "auto"
            curves.append(self._builder(self._layout(period, covered_from, curve_steps)))
        charged = self._builder(PeriodLayout([], window.zone))
        for step, roles in chain([first], steps):
            self._feed([main, *curves], step, start, self._change(step, roles))
            if self._id == BATTERY:
                self._feed([charged], step, start, -self._change(step, {Role.BATTERY_IN}))
            self._basis.counted_until = min(step.end, window.end)
        for builder in (main, *curves):
            builder.bucketer.finish()

        if self._basis.has_home_meter and not self._basis.has_balance:
            self._basis.sources = [flow.coverage for flow in self._flows if flow.role is Role.HOME]
        series = main.result()
        stored = charged.result().summary
        if isinstance(stored, MeterSummary) and isinstance(series.summary, MeterSummary):
            self._basis.charged = stored.change
            self._basis.discharged = series.summary.change + stored.change
        is_split = series.has_split_statistics and self._has_shared_hour
        return EntityHistory(
            id=self._id,
            name=self._meter.name,
            unit=self._unit,
            is_removed=False,
            is_excluded=False,
            is_converted=False,
            coverage=Coverage(
                start=covered_from,
                source=Source.STATISTICS,
                # As for any statistic, this is where a comparison takes the data to end.
                hourly_until=self._basis.counted_until,
                used_five_minute_statistics=False,
                has_unusable_statistics=False,
            ),
            series=replace(series, has_split_statistics=is_split),
            curves=[curve.result() for curve in curves],
            basis=self._basis,
        )

    def _steps(self, start: float) -> Iterator[tuple[Step, set[Role]]]:
        """Yield the steps from a moment on, each with the flows that count in it."""
        window = self._query.window
        period = dashboard_period(window)

        def bucket_start(moment: float) -> float:
            if period == "hour":
                return moment - moment % HOUR
            return bucket_of(period, moment, window.zone)[0]

        # A later page must judge its first bucket as the page before did.
        first = max(window.start, bucket_start(start))
        steps = read_steps(self._flows, first - first % HOUR, window.end)
        for _, group in groupby(steps, lambda step: bucket_start(step.start)):
            bucket = list(group)
            roles = counted_roles(bucket, self._basis) if self._id == HOME else set(Role)
            for step in bucket:
                parts = self._parts(step, start) if step.end > start else []
                for part in parts:
                    if start < part.end and part.start < window.end:
                        yield part, roles

    def _parts(self, step: Step, start: float) -> list[Step]:
        """Return an hour whole, or in steps of five minutes if something cuts it."""
        if step.end - step.start < HOUR:
            self._basis.ahead_from = self._basis.ahead_from or step.start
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
        self._has_shared_hour |= not parts
        return parts or [step]

    def _change(self, step: Step, roles: set[Role]) -> float:
        return math.fsum(
            -change if flow.role in self._meter.subtracted else change
            for flow, change in step.changes.items()
            if flow.role in roles
        )

    def _feed(self, builders: list[SeriesBuilder], step: Step, start: float, change: float) -> None:
        span = StatisticsSpan(start=step.start, end=step.end, change=change)
        end = min(step.end, self._query.window.end)
        for builder in builders:
            builder.bucketer.add_span(span, max(step.start, start), end)

    def _builder(self, layout: Layout) -> SeriesBuilder:
        signal = Signal(Kind.TOTAL, unit=self._unit)
        return SeriesBuilder(signal, layout, end=self._query.window.end, mask=self._mask)

    def _layout(self, period: str, start: float, max_buckets: int) -> Layout:
        window = self._query.window
        if period == "auto":
            seconds = window.end - start
            periods = suitable_periods(seconds, max_buckets=max_buckets, hourly_at_best=True)
            return PeriodLayout(periods, window.zone)
        has_buckets = period in CALENDAR_SECONDS or period in HABIT_LABELS
        return PeriodLayout([period] if has_buckets else [], window.zone)


def _shown_unit(catalog: Catalog, statistic_id: str) -> str | None:
    listing = catalog.listings.get(statistic_id)
    return unit_in(listing.state.attributes) if listing and listing.state else None
