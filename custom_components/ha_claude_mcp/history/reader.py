"""Answers a query, one entity at a time: opens its source, and adds that up into a result."""

from collections.abc import Callable, Iterable, Iterator
from copy import copy
from dataclasses import replace
from enum import Enum, auto
from functools import cached_property, partial
import math

from homeassistant.util import dt as dt_util

from ..common.clock import HOUR
from ..home.access import Access
from ..home.conditions import Threshold
from ..home.redact import is_secret
from .aggregate.episodes import EpisodeRule
from .aggregate.mask import Mask
from .aggregate.periods import (
    CALENDAR_SECONDS,
    HABIT_LABELS,
    Layout,
    PeriodLayout,
    StepLayout,
    suitable_periods,
)
from .aggregate.series import SeriesBuilder
from .caveats import Caveat, Caveats
from .compare.comparer import Comparer
from .energy.costs import Costs
from .energy.meter import EnergyMeter
from .energy.settings import METERS
from .figures import shown_change, state_groups
from .lookup import Lookup, Snapshot, question_of
from .models import (
    OTHER_STATES,
    Counted,
    Coverage,
    EntityHistory,
    Kind,
    MeterSummary,
    MeterValues,
    OnlyIfResult,
    Query,
    RunCoverage,
    Series,
    Target,
)
from .problems import Problem, Reason
from .recorder.executor import Budget, async_commit, async_read
from .recorder.together import ReadAhead
from .signal import Signal, counted_for
from .sources.base import Source, add_up
from .sources.counts import count_occurrences
from .sources.entity import RecordedEntity
from .sources.gaps import read_gaps
from .sources.lapses import with_lapses
from .sources.only_if import read_only_if
from .sources.recorded import read_entity
from .sources.rows import read_rows
from .thresholds import with_thresholds
from .window import Window

MAX_AUTO_BUCKETS = 200

# A correction below this share of the change is not worth a note.
_CLEAR_SHARE = 0.01


class _Part(Enum):
    """How much of an entity's history is wanted."""

    EVERYTHING = auto()
    # Rows or buckets, from the first.
    DETAILS = auto()
    # Rows or buckets that follow earlier ones.
    LATER_DETAILS = auto()


async def async_stream[T](access: Access, query: Query, consume: Callable[[HistoryReader], T]) -> T:
    """Run `consume` on a database worker. It may be started twice, so it must only read."""
    is_behind = bool(await async_commit(access.hass))
    operands = (operand for condition in query.only_if for operand in condition.operands)
    items = query.items + [item for operand in operands for item in operand.items]
    items += [query.against] if query.against else []
    snapshot = await Snapshot.async_take(access, items, is_whole=query.is_any_size)

    def job(budget: Budget) -> T:
        return consume(HistoryReader(budget, query, snapshot, is_recorder_behind=is_behind))

    return await async_read(access.hass, job)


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
        self.min_bucket_seconds: float = 0
        self.is_recorder_behind = is_recorder_behind
        self.energy = snapshot.energy
        self.costs = Costs(budget, snapshot.energy)
        self.catalog = self._lookup.catalog
        selection = self._lookup.resolve(
            query.items,
            question_of(query),
            is_any_size=query.is_any_size,
            with_meters=query.with_meters,
            with_health=query.with_health,
            with_hints=query.with_hints,
        )
        self.selection = with_thresholds(selection, query, budget)
        ids = [target.id for target in self.targets if not target.is_secret]
        self.ahead = ReadAhead(budget, ids, self._lookup.all_metadata)

    @property
    def targets(self) -> list[Target]:
        """Return the entities and statistics of the selection."""
        return [item for item in self.selection.items if isinstance(item, Target)]

    @cached_property
    def against(self) -> Target:
        """Return the entity that the query's `against` stands for, or refuse the query."""
        assert self.query.against
        return self._lookup.only_one("against", self.query.against)

    @cached_property
    def _conditions(self) -> tuple[Mask | None, OnlyIfResult | None]:
        if not (self.query.only_if or self.query.has_hours):
            return None, None
        return read_only_if(self.budget, self.query, self._lookup)

    @cached_property
    def _comparer(self) -> Comparer:
        return Comparer(self)

    @property
    def only_if(self) -> OnlyIfResult | None:
        """Return how much of the window counts, if the query has conditions or hours."""
        _, result = self._conditions
        return result

    @property
    def mask(self) -> Mask | None:
        """Return when the query's conditions and hours held, if it has any."""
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

    def expect(self, targets: Iterable[Target]) -> None:
        """Learn which entities will be read next, so that they can be read together."""
        self.ahead.expect([target.id for target in targets if not target.is_secret])

    def entity(self, target: Target, start: float | None = None) -> RecordedEntity:
        """Return what the recorder holds of an entity, from the window's start or a later one."""
        window = self.query.window
        start = window.start if start is None else start
        return RecordedEntity(self.budget, target, start=start, end=window.end, ahead=self.ahead)

    def _read(
        self, item: Target | Problem, *, start: float, part: _Part
    ) -> EntityHistory | Problem:
        if isinstance(item, Problem):
            return item
        is_meter = item.id in METERS and item.listing is None
        result = (self._read_meter if is_meter else self._read_entity)(item, start, part)
        if isinstance(result, Problem):
            return result
        if part is _Part.EVERYTHING and not self.mask:
            result = with_lapses(self.budget, result, self.query.window)
        cost = self.costs.of_dashboard(result, self.query.window, self.mask)
        return replace(result, cost=cost) if cost else result

    def _read_meter(self, item: Target, start: float, part: _Part) -> EntityHistory | Problem:
        meter = EnergyMeter(
            self.budget,
            item.id,
            self.query,
            start=start,
            settings=self.energy,
            catalog=self.catalog,
            mask=self.mask,
        )
        if meter.problem:
            return meter.problem
        main = self._builder(meter.signal, self._main_layout(meter))
        curves = self._curve_builders(meter, []) if part is _Part.EVERYTHING else []
        coverage = add_up(meter, [main, *curves])
        series = main.result()
        is_split = main.bucketer.has_split_span and meter.has_shared_hour
        _note_series(series, coverage, self.query, meter.caveats, is_split=is_split)
        return EntityHistory(
            id=item.id,
            name=METERS[item.id].name,
            unit=meter.signal.unit,
            coverage=coverage,
            caveats=meter.caveats,
            series=series,
            curves=[curve.result() for curve in curves],
            basis=meter.explain(series),
        )

    def _read_entity(self, item: Target, start: float, part: _Part) -> EntityHistory | Problem:
        attribute = self.query.attribute or item.reading
        if item.is_secret and not attribute:
            return Problem(id=item.id, reason=Reason.WITHHELD)
        entity = self.entity(item, start)
        signal = entity.attribute_signal(attribute) if attribute else entity.state_signal()
        if signal is None:
            if part is _Part.EVERYTHING:
                return self.no_attribute(entity)
            # The attribute had its values earlier in the window; the rest is a gap.
            signal = Signal(Kind.MEASUREMENT, attribute=attribute)
        if self._wants_only_rows(part) and signal.unit and signal.kind is not Kind.DISCRETE:
            # There is no summary to show up a change of unit, so look at each row's.
            signal.converts = not signal.attribute
        return read_entity(entity, signal, self.query, partial(self._summarise, entity, part))

    def _wants_only_rows(self, part: _Part) -> bool:
        return self.query.period == "raw" and part is not _Part.EVERYTHING

    def _summarise(
        self, entity: RecordedEntity, part: _Part, source: Source
    ) -> EntityHistory | Problem:
        query, signal, caveats = self.query, source.signal, source.caveats
        if source.start is None:
            return self.no_data(entity)
        rows = None
        if query.period == "raw" or (query.period == "auto" and not source.is_hourly):
            rows = read_rows(entity, signal, query, is_continued=part is _Part.LATER_DETAILS)
        history = partial(
            EntityHistory,
            id=entity.id,
            name=entity.name,
            unit=signal.unit,
            caveats=caveats,
            rows=rows,
            reading=None if query.attribute else signal.attribute,
            threshold=entity.target.threshold,
        )
        if self._wants_only_rows(part):
            return history(coverage=Coverage(start=source.start))

        is_whole = part is _Part.EVERYTHING
        key_attributes = entity.key_attribute_signals() if is_whole and not signal.attribute else []
        is_estimated = self.costs.is_estimated(entity.target, signal)
        # A cost is worked out in cells that follow the buckets.
        may_have_cost = is_estimated or signal.kind.is_meter
        layout = self._main_layout(source, 0 if may_have_cost else self.min_bucket_seconds)
        main = self._builder(signal, layout, entity.target.threshold)
        extras = [
            self._builder(item, PeriodLayout([], query.window.zone)) for item in key_attributes
        ]
        curves = self._curve_builders(source, key_attributes) if is_whole else []
        use = None
        if is_estimated:
            use = self.costs.use_of(
                signal, layout, query.window, start=source.start, mask=self.mask
            )
        builders = [main, *extras, *curves, *([use.builder] if use else [])]
        coverage = add_up(source, builders, stops_when_full=not is_whole)
        if main.episodes and not is_whole:
            main.episodes = self._read_whole(entity, signal, layout).episodes

        counters = [main, *(curve for curve in curves if _has_bars(curve.signal))]
        series, runs = count_occurrences(entity, counters, query, caveats)
        attribute_series = [builder.result() for builder in extras]
        _note_series(series, coverage, query, caveats, is_split=main.bucketer.has_split_span)
        if any(item.summary for item in attribute_series):
            text = "Ask with attribute=NAME for the rows or buckets of one attribute."
            caveats.add(Caveat.QUESTION, text)
        no_value_seconds = main.bucketer.no_value_seconds if signal.counted is None else 0
        return history(
            coverage=coverage,
            gaps=read_gaps(entity, source, query.window, no_value_seconds=no_value_seconds),
            runs=runs,
            cost=self.costs.estimate(use, series, caveats) if use else None,
            series=series,
            attribute_series=attribute_series,
            curves=[_drawn(builder) for builder in curves if not _lacks_runs(builder, runs)],
        )

    def _read_whole(self, part: RecordedEntity, signal: Signal, layout: Layout) -> SeriesBuilder:
        """Read the whole window for a page of buckets, as episodes reach over its edges."""

        def build(source: Source) -> SeriesBuilder:
            builder = self._builder(source.signal, layout, part.target.threshold)
            add_up(source, [builder])
            return builder

        return read_entity(self.entity(part.target), signal, self.query, build)

    def _builder(
        self, signal: Signal, layout: Layout, threshold: Threshold | None = None
    ) -> SeriesBuilder:
        end = self.query.window.end
        return SeriesBuilder(
            signal, layout, end=end, mask=self.mask, threshold=threshold, rule=self.rule
        )

    def _main_layout(self, source: Source, min_seconds: float = 0) -> Layout:
        period = self.query.period
        if period == "auto" and min_seconds < math.inf:
            return self._calendar_layout(
                source, max_buckets=MAX_AUTO_BUCKETS, min_seconds=min_seconds
            )
        has_buckets = period in CALENDAR_SECONDS or period in HABIT_LABELS
        return PeriodLayout([period] if has_buckets else [], self.query.window.zone)

    def _calendar_layout(
        self, source: Source, *, max_buckets: int, min_seconds: float = 0
    ) -> Layout:
        """Return every calendar period that suits the data, for the caller to choose from."""
        assert source.start is not None
        periods = suitable_periods(
            self.query.window.end - source.start,
            max_buckets=max_buckets,
            hourly_at_best=source.is_hourly,
        )
        periods = [period for period in periods if CALENDAR_SECONDS[period] >= min_seconds]
        return PeriodLayout(periods, self.query.window.zone)

    def _curve_builders(self, source: Source, others: list[Signal]) -> list[SeriesBuilder]:
        resolution = self.query.curves
        if resolution is None or self._entities_with_curves >= resolution.max_entities:
            return []
        signals = [source.signal, *others]
        if source.signal.counted is Counted.RUNS:
            # A strip of on and off, and bars of the runs.
            signals.insert(0, replace(source.signal, counted=None))
        return [
            self._builder(signal, self._curve_layout(signal, source, resolution.steps))
            for signal in signals
        ]

    def _curve_layout(self, signal: Signal, source: Source, steps: int) -> Layout:
        period, window = self.query.period, self.query.window
        if period in HABIT_LABELS:
            return PeriodLayout([period], window.zone)
        if _has_bars(signal):
            return self._calendar_layout(source, max_buckets=steps)
        assert source.start is not None
        return StepLayout(start=source.start, end=window.end, steps=steps, kind=signal.kind)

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
            attribute=self.query.attribute or entity.target.reading,
            suggestions=[name for name in entity.first_row.attributes if not is_secret(name)],
        )


def _note_series(
    series: Series, coverage: Coverage, query: Query, caveats: Caveats, *, is_split: bool
) -> None:
    """Add the caveats that show only once a source has been added up."""
    note, threshold = caveats.add, query.threshold
    if OTHER_STATES in state_groups(series) and (series.attribute or not series.occurrences):
        text = f"There are many different states; the briefer ones are summed as {OTHER_STATES}."
        note(Caveat.MANY_STATES, text)
    if series.kind is Kind.DIRECTION:
        note(Caveat.DIRECTION, "This is a direction, so means are circular.")
    if isinstance(series.summary, MeterSummary):
        _note_meter(series, series.summary, query.window, caveats)
    if series.threshold and threshold:
        if threshold.above is not None and threshold.below is not None:
            note(Caveat.THRESHOLD, f"threshold is the time {threshold}.")
        if seconds := round(series.threshold.uncertain_seconds):
            note(
                Caveat.THRESHOLD,
                f"threshold is a lower bound: statistics cannot tell for {seconds:,} s of the "
                "window, and those are not counted.",
            )
    if is_split:
        of_the_hour = "first and last" if series.kind.is_meter else "min and max"
        note(
            Caveat.SPLIT_HOURS,
            "Statistics cannot tell parts of an hour: such an hour is shared out evenly, "
            f"and its {of_the_hour} may lie outside the part.",
        )
    if coverage.start > query.window.start:
        note(Caveat.LATE_START, "Data begins at covered_from; nothing is known of the time before.")
    note(Caveat.QUESTION, *_question_notes(series, query))


def _note_meter(series: Series, summary: MeterSummary, window: Window, caveats: Caveats) -> None:
    """Say where a meter's change is not what its readings suggest."""
    if summary.miscount and summary.glitch_at:
        caveats.add(
            Caveat.GLITCH,
            f"A false reading is left out, first near {window.iso(summary.glitch_at)}: the meter "
            "jumped and came straight back. The Energy dashboard counts it, and shows "
            "dashboard_change until the user adjusts that statistic.",
        )
    if series.is_price:
        caveats.add(
            Caveat.PRICE,
            "Its unit is a price or a rate: read mean (weighted by time), min and max. "
            "change is only how far it moved, not an amount used or paid.",
        )
        return
    if series.buckets and series.unavailable_seconds > HOUR:
        text = "What was used while it was unavailable counts in the bucket of its next reading."
        caveats.add(Caveat.GAP, text)
    if abs(summary.correction) > max(_CLEAR_SHARE * abs(summary.change), 1e-6):
        caveats.add(
            Caveat.READINGS_DIFFER,
            "change follows the statistics, as the Energy dashboard does. The recorded states "
            f"would give {shown_change(summary.change - summary.correction)}: the statistics were "
            "probably corrected or imported. Within an hour, the timing of the difference is "
            "an estimate.",
        )
    if resets := summary.undeclared_resets:
        caveats.add(
            Caveat.READINGS_DIFFER,
            f"This looks like {resets.count:,} undeclared reset(s), the first at "
            f"{window.iso(resets.first_at)}: the total fell back with no new last_reset. change "
            "counts each fall as negative, as the Energy dashboard does. If they are resets, "
            f"about {shown_change(summary.change + resets.lost)} was counted.",
        )


def _question_notes(series: Series, query: Query) -> Iterator[str]:
    """Say where the question may not mean what it seems to."""
    if query.threshold and series.kind is Kind.DISCRETE:
        yield "above and below were ignored: the values are not numbers."
    if query.threshold and series.kind.is_meter and not series.is_price:
        yield "above and below test the meter's reading, not its change in a bucket."
    if series.counts_episodes:
        yield (
            "Counts, longest and last_at follow merge_gap_seconds and min_seconds, and longest "
            "includes merged pauses. seconds is all the time in the state."
        )
    elif query.merge_gap_seconds or query.min_seconds:
        yield "merge_gap_seconds and min_seconds were ignored: they count states or a threshold."


def _has_bars(signal: Signal) -> bool:
    """Tell whether a signal is _drawn as an amount for each period."""
    if signal.counted in (Counted.MOMENTS, Counted.RUNS):
        return signal.kind is Kind.DISCRETE
    return signal.kind.is_meter and not signal.is_price


def _lacks_runs(curve: SeriesBuilder, runs: RunCoverage | None) -> bool:
    """Tell whether a curve would show runs that are not recorded as none."""
    return bool(curve.signal.counted and runs and runs.excluded_event)


def _drawn(builder: SeriesBuilder) -> Series:
    """Return a curve in the shape that is worth drawing."""
    curve = builder.result()
    if curve.is_price:
        buckets = {
            period: [replace(bucket, values=bucket.price) for bucket in items]
            for period, items in curve.buckets.items()
        }
        return replace(curve, kind=Kind.MEASUREMENT, summary=curve.price, buckets=buckets)
    return _as_bars(curve) if curve.occurrences and _has_bars(builder.signal) else curve


def _as_bars(curve: Series) -> Series:
    """Return a curve's counts in the shape of a meter's changes, which charts draw as bars."""
    assert curve.occurrences
    is_runs = curve.occurrences.counted is Counted.RUNS
    summary = MeterSummary(change=curve.occurrences.count, first=None, last=None)
    return replace(
        curve,
        kind=Kind.TOTAL,
        attribute=None,
        unit="Runs" if is_runs else "Times",
        summary=summary,
        buckets={
            period: [replace(item, values=MeterValues(item.count or 0)) for item in buckets]
            for period, buckets in curve.buckets.items()
        },
    )
