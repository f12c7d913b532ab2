"""Answers a query, one entity at a time."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from enum import Enum, auto
from functools import cached_property

from homeassistant.util import dt as dt_util

from ..home.redact import is_secret
from .aggregate.episodes import EpisodeRule
from .aggregate.layout import Layout, PeriodLayout, StepLayout
from .aggregate.mask import Mask
from .aggregate.periods import CALENDAR_SECONDS, HABIT_LABELS, suitable_periods
from .aggregate.series import SeriesBuilder
from .comparison.comparer import Comparer
from .counts import count_moments, count_runs, without_unknown_runs
from .curves import drawn, has_bars, lacks_runs
from .energy.costs import Costs, Use
from .energy.meter_reader import MeterReader
from .energy.meters import METERS
from .lookup import Lookup, Snapshot
from .models import Counted, EntityHistory, Kind, Query, RunCoverage, Series, Target
from .only_if import read_only_if
from .only_if_result import OnlyIfResult
from .problems import Problem, Reason
from .recorder.entity import RecordedEntity
from .recorder.executor import Budget
from .recorder.gaps import read_gaps
from .recorder.read_ahead import ReadAhead
from .rows import read_rows
from .signal import Signal, counted_for
from .stitch import Stitcher

MAX_AUTO_BUCKETS = 200


class _Part(Enum):
    """How much of an entity's history is wanted."""

    EVERYTHING = auto()
    # Rows or buckets, from the first.
    DETAILS = auto()
    # Rows or buckets that follow earlier ones.
    LATER_DETAILS = auto()


class HistoryReader:
    """Reads entities when asked, and keeps none. Blocks, so it belongs on a database worker."""

    def __init__(
        self, budget: Budget, query: Query, snapshot: Snapshot, *, is_recorder_behind: bool
    ) -> None:
        self.budget = budget
        self._lookup = Lookup(budget, snapshot)
        self._entities_with_curves = 0
        self.query = query
        # With period=auto, a caller that has no room for shorter buckets can spare the work.
        self.min_bucket_seconds = 0
        self.is_recorder_behind = is_recorder_behind
        self.energy = snapshot.energy
        self.costs = Costs(budget, snapshot.energy)
        self.catalog = self._lookup.catalog
        self.selection = self._lookup.resolve(
            query.items,
            is_any_size=query.is_any_size,
            with_meters=query.with_meters,
            with_health=query.with_health,
        )

    @cached_property
    def _ahead(self) -> ReadAhead:
        targets = (item for item in self.selection.items if isinstance(item, Target))
        ids = [item.id for item in targets if not item.is_secret]
        return ReadAhead(self.budget, ids, self._lookup.all_metadata)

    @cached_property
    def _conditions(self) -> tuple[Mask | None, OnlyIfResult | None]:
        if not self.query.only_if:
            return None, None
        return read_only_if(self.budget, self.query, self._lookup)

    @cached_property
    def _comparer(self) -> Comparer:
        return Comparer(self)

    @property
    def only_if(self) -> OnlyIfResult | None:
        """Return how much of the window counts, if the query has conditions."""
        _, result = self._conditions
        return result

    @property
    def mask(self) -> Mask | None:
        """Return when the query's conditions held, if it has any."""
        mask, _ = self._conditions
        return mask

    @property
    def rule(self) -> EpisodeRule:
        """Return how the query joins and sifts stretches."""
        query = self.query
        return EpisodeRule(merge_gap_seconds=query.merge_gap_seconds, min_seconds=query.min_seconds)

    def asking(self, query: Query) -> HistoryReader:
        """Return a reader of the same selection for another query, such as an earlier window."""
        other = copy(self)
        other.query = query
        other._entities_with_curves = 0
        other.min_bucket_seconds = 0
        vars(other).pop("_conditions", None)
        vars(other).pop("_comparer", None)
        vars(other).pop("_ahead", None)
        return other

    def __iter__(self) -> Iterator[EntityHistory | Problem]:
        """Read each item of the selection in turn."""
        return map(self.read, self.selection.items)

    def read(self, item: Target | Problem) -> EntityHistory | Problem:
        """Read one item of the selection over the whole window."""
        result = self._read(item, start=self.query.window.start, part=_Part.EVERYTHING)
        if isinstance(result, EntityHistory) and any(curve.has_values for curve in result.curves):
            self._entities_with_curves += 1
        if self.query.compare and isinstance(item, Target) and isinstance(result, EntityHistory):
            return replace(result, compared=self._comparer.compare(item, result))
        return result

    def read_details(self, item: Target | Problem, start: float | None) -> EntityHistory | Problem:
        """Read only rows or buckets, from a moment on. A summary covers just what was read."""
        if start is None:
            return self._read(item, start=self.query.window.start, part=_Part.DETAILS)
        return self._read(item, start=max(self.query.window.start, start), part=_Part.LATER_DETAILS)

    def _read(
        self, item: Target | Problem, *, start: float, part: _Part
    ) -> EntityHistory | Problem:
        if isinstance(item, Problem):
            return item
        if item.id in METERS and item.listing is None:
            return self._with_cost(self._read_meter(item.id, start=start, part=part))
        attribute = self.query.attribute
        if item.is_secret and not attribute:
            return Problem(id=item.id, reason=Reason.WITHHELD)
        end = self.query.window.end
        entity = RecordedEntity(self.budget, item, start=start, end=end, ahead=self._ahead)
        signal = entity.attribute_signal(attribute) if attribute else entity.state_signal()
        if signal is None:
            if part is _Part.EVERYTHING:
                return self.no_attribute(entity)
            # The attribute had its values earlier in the window; the rest is a gap.
            signal = Signal(Kind.MEASUREMENT, attribute=attribute)
        if self._wants_only_rows(part) and signal.unit and signal.kind is not Kind.DISCRETE:
            # There is no summary to show up a change of unit, so look at each row's.
            signal.converts = not signal.attribute
        return self._with_cost(self._read_signal(entity, signal, part))

    def _with_cost(self, result: EntityHistory | Problem) -> EntityHistory | Problem:
        if isinstance(result, Problem):
            return result
        if self.costs.may_be_hidden(result):
            return replace(result, may_hide_cost=True)
        cost = self.costs.of_dashboard(result, self.query.window, self.mask)
        return replace(result, cost=cost) if cost else result

    def _read_meter(self, meter_id: str, *, start: float, part: _Part) -> EntityHistory | Problem:
        query, curves = self.query, self.query.curves
        meter = MeterReader(
            self.budget, meter_id, query, settings=self.energy, catalog=self.catalog, mask=self.mask
        )
        steps = None
        if curves and part is _Part.EVERYTHING and self._entities_with_curves < curves.max_entities:
            steps = curves.steps
        return meter.read(start, max_buckets=MAX_AUTO_BUCKETS, curve_steps=steps)

    def _wants_only_rows(self, part: _Part) -> bool:
        return self.query.period == "raw" and part is not _Part.EVERYTHING

    def _read_signal(
        self, entity: RecordedEntity, signal: Signal, part: _Part
    ) -> EntityHistory | Problem:
        query = self.query
        stitcher = Stitcher(entity, signal, query)
        if stitcher.covered_from is None:
            return self.no_data(entity)
        rows = None
        if query.period == "raw" or (query.period == "auto" and not stitcher.has_hourly_part):
            rows = read_rows(entity, signal, query, is_continued=part is _Part.LATER_DETAILS)
        history = EntityHistory(
            id=entity.id,
            name=entity.name,
            unit=signal.unit,
            is_removed=entity.is_removed,
            is_excluded=entity.is_excluded,
            is_converted=signal.converts,
            coverage=stitcher.coverage(),
            rows=rows,
        )
        if self._wants_only_rows(part):
            return history

        is_whole = part is _Part.EVERYTHING
        key_attributes = entity.key_attribute_signals() if is_whole and not query.attribute else []
        is_estimated = self.costs.is_estimated(entity.id, signal)
        # A cost is worked out in cells that follow the buckets.
        may_have_cost = is_estimated or signal.kind.is_meter
        layout = self._main_layout(stitcher, 0 if may_have_cost else self.min_bucket_seconds)
        main = self._builder(signal, layout, with_threshold=True)
        extras = [
            self._builder(item, PeriodLayout([], query.window.zone)) for item in key_attributes
        ]
        curves = self._curve_builders([signal, *key_attributes], stitcher) if is_whole else []
        use = None
        if is_estimated:
            use = Use.of(signal, layout, query.window, start=history.coverage.start, mask=self.mask)
        builders = [main, *extras, *curves, *([use.builder] if use else [])]
        for builder in builders:
            builder.bucketer.expect(entity.unrecorded, entity.is_restart)
        stitcher.feed(builders, whole_window=is_whole)
        if stitcher.met_other_unit():
            return self._read_signal(entity, replace(entity.state_signal(), converts=True), part)
        if main.episodes and not is_whole:
            main.episodes = self._read_whole(entity, signal, layout).episodes
        series, runs = self._count(entity, main, curves)
        no_value_seconds = main.bucketer.no_value_seconds if signal.counted is None else 0
        return replace(
            history,
            coverage=stitcher.coverage(),
            gaps=read_gaps(entity, signal, no_value_seconds=no_value_seconds),
            runs=runs,
            cost=self.costs.estimate(use, series, query.window) if use else None,
            series=series,
            attribute_series=[builder.result() for builder in extras],
            curves=[drawn(builder) for builder in curves if not lacks_runs(builder, runs)],
        )

    def _read_whole(self, part: RecordedEntity, signal: Signal, layout: Layout) -> SeriesBuilder:
        """Read the whole window for a page of buckets, as episodes reach over its edges."""
        window = self.query.window
        target = Target(part.id, part.live)
        entity = RecordedEntity(self.budget, target, start=window.start, end=window.end)
        builder = self._builder(replace(signal), layout, with_threshold=True)
        builder.bucketer.expect(entity.unrecorded, entity.is_restart)
        Stitcher(entity, builder.signal, self.query).feed([builder], whole_window=True)
        return builder

    def _count(
        self, entity: RecordedEntity, main: SeriesBuilder, curves: list[SeriesBuilder]
    ) -> tuple[Series, RunCoverage | None]:
        """Return the main series, after adding occurrences or runs to it and to the curves."""
        builders = [main, *(curve for curve in curves if has_bars(curve.signal))]
        if main.signal.counted is Counted.RUNS:
            runs = count_runs(self.budget, entity, builders)
            is_habit = self.query.period in HABIT_LABELS
            return without_unknown_runs(main.result(), runs, is_habit=is_habit), runs
        if main.signal.counted is Counted.MOMENTS:
            count_moments(entity, builders)
        return main.result(), None

    def _builder(
        self, signal: Signal, layout: Layout, *, with_threshold: bool = False
    ) -> SeriesBuilder:
        threshold = self.query.threshold if with_threshold else None
        end = self.query.window.end
        return SeriesBuilder(
            signal, layout, end=end, mask=self.mask, threshold=threshold, rule=self.rule
        )

    def _main_layout(self, stitcher: Stitcher, min_seconds: int) -> Layout:
        period = self.query.period
        if period == "auto":
            return self._calendar_layout(
                stitcher, max_buckets=MAX_AUTO_BUCKETS, min_seconds=min_seconds
            )
        has_buckets = period in CALENDAR_SECONDS or period in HABIT_LABELS
        return PeriodLayout([period] if has_buckets else [], self.query.window.zone)

    def _calendar_layout(
        self, stitcher: Stitcher, *, max_buckets: int, min_seconds: int = 0
    ) -> Layout:
        """Return every calendar period that suits the data, for the caller to choose from."""
        periods = suitable_periods(
            self.query.window.end - stitcher.coverage().start,
            max_buckets=max_buckets,
            hourly_at_best=stitcher.has_hourly_part,
        )
        periods = [period for period in periods if CALENDAR_SECONDS[period] >= min_seconds]
        return PeriodLayout(periods, self.query.window.zone)

    def _curve_builders(self, signals: list[Signal], stitcher: Stitcher) -> list[SeriesBuilder]:
        resolution = self.query.curves
        if resolution is None or self._entities_with_curves >= resolution.max_entities:
            return []
        if signals[0].counted is Counted.RUNS:
            # A strip of on and off, and bars of the runs.
            signals = [replace(signals[0], counted=None), *signals]
        # Reading a signal changes it, so each curve gets a copy.
        return [
            self._builder(replace(signal), self._curve_layout(signal, stitcher, resolution.steps))
            for signal in signals
        ]

    def _curve_layout(self, signal: Signal, stitcher: Stitcher, steps: int) -> Layout:
        period, window = self.query.period, self.query.window
        if period in HABIT_LABELS:
            return PeriodLayout([period], window.zone)
        if has_bars(signal):
            return self._calendar_layout(stitcher, max_buckets=steps)
        start = stitcher.coverage().start
        return StepLayout(start=start, end=window.end, steps=steps, kind=signal.kind)

    def no_data(self, entity: RecordedEntity) -> Problem:
        """Return why the window holds nothing of an entity."""
        now = dt_util.utcnow().timestamp()
        if not (entity.live or entity.metadata or entity.has_states_before(now)):
            return self._lookup.unknown(entity.id)
        if entity.is_excluded:
            return Problem(id=entity.id, reason=Reason.NOT_RECORDED)
        return Problem(
            id=entity.id,
            reason=Reason.NO_DATA,
            keep_days=entity.keep_days,
            has_statistics=entity.metadata is not None,
            is_removed=entity.is_removed,
        )

    def no_attribute(self, entity: RecordedEntity) -> Problem:
        """Return why an entity has no value of the query's attribute."""
        is_run = counted_for(entity.id, {}) is Counted.RUNS
        if is_run and self.query.attribute == "last_triggered":
            return Problem(id=entity.id, reason=Reason.ASK_FOR_RUNS)
        if entity.first_row is None:
            return self.no_data(entity)
        return Problem(
            id=entity.id,
            reason=Reason.NO_ATTRIBUTE,
            attribute=self.query.attribute,
            suggestions=[name for name in entity.first_row.attributes if not is_secret(name)],
        )
