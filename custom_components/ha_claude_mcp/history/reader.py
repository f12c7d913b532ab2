"""Answers a query, one entity at a time: opens its source, and adds that up into a result."""

from collections.abc import Callable, Iterable, Iterator
from copy import copy
from dataclasses import replace
from enum import Enum, auto
from functools import cached_property, partial
import math

from homeassistant.util import dt as dt_util

from ..common.clock import DAY
from ..home.access import Access
from ..home.conditions import Threshold
from ..home.redact import is_secret
from .aggregate.episodes import EpisodeRule
from .aggregate.mask import Mask
from .aggregate.periods import (
    BUCKET_PERIODS,
    CALENDAR_SECONDS,
    HABIT_LABELS,
    Layout,
    PeriodLayout,
    StepLayout,
    suitable_periods,
)
from .aggregate.series import SeriesBuilder
from .archive.reader import ArchiveReader
from .caveats import Caveat
from .compare.comparer import Comparer
from .compare.likeness import known_part
from .curves import drawn, drawn_group, has_bars, lacks_runs
from .energy.costs import Costs, UseByCell
from .energy.meter import EnergyMeter
from .energy.settings import METERS
from .groups.group import GroupBuilder
from .groups.members import grouped
from .groups.states import Trail
from .groups.totals import mean_watts
from .lookup import Lookup, Snapshot, question_of
from .models import (
    Counted,
    Coverage,
    EntityHistory,
    Kind,
    OnlyIfResult,
    Query,
    Target,
)
from .problems import Problem, Reason
from .recorder.executor import Budget, async_commit, async_read
from .recorder.runs import Runs
from .recorder.together import ReadAhead
from .series_notes import note_extent, note_series
from .signal import Signal, counted_for
from .sources.base import Source, add_up
from .sources.counts import count_occurrences
from .sources.entity import RecordedEntity
from .sources.gaps import read_gaps
from .sources.lapses import MovedUse, with_lapses
from .sources.only_if import read_only_if
from .sources.recorded import source_of
from .sources.rows import read_rows
from .thresholds import with_thresholds

MAX_AUTO_BUCKETS = 200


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
        self.selection = grouped(with_thresholds(selection, query, budget), query, self.energy)
        self.selection.notes.extend(self._advice(self.targets, query.window.start))
        self.ahead = ReadAhead(budget, _ids_to_read(self.targets), self._lookup.all_metadata)

    @property
    def targets(self) -> list[Target]:
        """Return the entities and statistics of the selection."""
        return [item for item in self.selection.items if isinstance(item, Target)]

    def _advice(self, targets: Iterable[Target], start: float) -> list[str]:
        members = (member for target in targets for member in target.members)
        return ArchiveReader.of(self.budget).advice(members, self.query.attribute, start)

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
        has_same_mask = _mask_of(query) == _mask_of(self.query)
        if has_same_mask:
            _ = self._conditions
        other = copy(self)
        other.query = query
        other._entities_with_curves = 0
        other.min_bucket_seconds = 0
        if not has_same_mask:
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
            compared = self._comparer.compare(item, result)
            advice = set(self._advice([item], compared.window.start)) - set(self.selection.notes)
            result.caveats.add(Caveat.LATE_START, *advice)
            return replace(result, compared=compared)
        return result

    def read_details(self, item: Target | Problem, start: float | None) -> EntityHistory | Problem:
        """Read only rows or buckets, from a moment on. A summary covers just what was read."""
        if start is None:
            return self._read(item, start=self.query.window.start, part=_Part.DETAILS)
        return self._read(item, start=max(self.query.window.start, start), part=_Part.LATER_DETAILS)

    def expect(self, targets: Iterable[Target]) -> None:
        """Learn which entities will be read next, so that they can be read together."""
        self.ahead.expect(_ids_to_read(targets))

    def entity(self, target: Target, start: float | None = None) -> RecordedEntity:
        """Return what the recorder holds of an entity, from the window's start or a later one."""
        window = self.query.window
        start = window.start if start is None else start
        return RecordedEntity(
            self.budget,
            target,
            start=start,
            end=window.end,
            attribute=self.query.attribute,
            ahead=self.ahead,
        )

    def _read(
        self, item: Target | Problem, *, start: float, part: _Part
    ) -> EntityHistory | Problem:
        if isinstance(item, Problem):
            return item
        if item.group:
            return self._read_group(item, start, part)
        if _is_energy_meter(item):
            return self._completed(self._read_meter(item, start, part), part)
        opened = self._open(item, start, part)
        return opened if isinstance(opened, Problem) else self._read_entity(*opened, part)

    def _completed(self, result: EntityHistory | Problem, part: _Part) -> EntityHistory | Problem:
        """Add what takes further reads: a meter's gaps across the window's edges, and its cost."""
        if isinstance(result, Problem):
            return result
        if part is _Part.EVERYTHING and not self.mask:
            result = with_lapses(self.budget, result, self.query.window)
        if self.mask and result.series and result.series.kind.is_meter:
            result = replace(result, mean_watts=mean_watts(result, self.query.window, self.mask))
        result = self._with_counted_days(result)
        cost = self.costs.of_dashboard(result, self.query, self.mask)
        return replace(result, cost=cost) if cost else result

    def _with_counted_days(self, history: EntityHistory) -> EntityHistory:
        """Add how many days `between` and `days` leave, so that weekends compare with weekdays."""
        query, window = self.query, self.query.window
        if query.only_if or not self.mask:
            return history
        seconds = self.mask.seconds_in(history.coverage.start, known_part(history, window).end)
        return replace(
            history, counted_days=seconds / (query.hours.seconds if query.hours else DAY)
        )

    def _read_group(self, item: Target, start: float, part: _Part) -> EntityHistory | Problem:
        assert item.group
        query, window = self.query, replace(self.query.window, start=start)
        reader = self.asking(query.plain(most_buckets=query.most_buckets))
        unit = self.budget.hass.config.units.temperature_unit
        group = GroupBuilder(item.id, item.group, replace(query, window=window), self.mask, unit)
        group.read(partial(reader._read_member, start=start, part=part))

        def new_builder(first: float) -> SeriesBuilder:
            layout = self._main_layout(first, is_hourly=False)
            return self._builder(Signal(Kind.DISCRETE, attribute=query.attribute), layout)

        history = group.result(new_builder)
        if isinstance(history, Problem):
            return history
        assert history.series
        note_extent(history.series, history.coverage, query, history.caveats)
        if self._wants_curves and part is _Part.EVERYTHING:
            period = query.period if query.period in HABIT_LABELS else "auto"
            finer = self.asking(query.plain(period=period))._read_group(item, start, part)
            if isinstance(finer, EntityHistory) and finer.series:
                history = replace(history, curves=[drawn_group(finer.series)])
        return self._with_counted_days(history)

    def _read_member(
        self, member: Target, room: int, *, start: float, part: _Part
    ) -> EntityHistory | Trail | Problem:
        """Read a member's history, or only its changes if it has states that last."""
        if _is_energy_meter(member):
            return self._read(member, start=start, part=part)
        if isinstance(opened := self._open(member, start, part), Problem):
            return opened
        entity, signal = opened
        if signal.kind is not Kind.DISCRETE or signal.counted:
            return self._read_entity(entity, signal, part)
        trail = Trail(entity, signal, room=room)
        return trail if trail.states else self.no_data(entity)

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
        assert meter.start is not None
        layout = self._main_layout(meter.start, is_hourly=True)
        main, use = self._builder(meter.signal, layout), self._use_of(item, meter, layout)
        curves = self._curve_builders(meter, []) if part is _Part.EVERYTHING else []
        coverage = self._add_up(meter, [main, *curves, *([use.builder] if use else [])], part)
        series = main.result()
        split_share = main.bucketer.split_share if meter.has_shared_hour else 0
        note_series(series, coverage, self.query, meter.caveats, split_share=split_share)
        return EntityHistory(
            id=item.id,
            name=METERS[item.id].name,
            unit=meter.signal.unit,
            coverage=coverage,
            caveats=meter.caveats,
            series=series,
            curves=[curve.result() for curve in curves],
            own_use=meter.own_use(series) if part is _Part.EVERYTHING else None,
            basis=meter.explain(series, main.bucketer.split_share),
            cost=self.costs.estimate(use, series, meter.caveats) if use else None,
        )

    def _add_up(self, source: Source, builders: list[SeriesBuilder], part: _Part) -> Coverage:
        """Run through a source, and see whether a meter's gaps move use across the mask's edges."""
        signal, window = source.signal, self.query.window
        if part is not _Part.EVERYTHING:
            return add_up(source, builders, stops_when_full=not isinstance(source, EnergyMeter))
        if not (self.mask and signal.counts_use):
            return add_up(source, builders)
        moved = MovedUse(signal, self.mask, Runs.of(self.budget).outages(window.start, window.end))
        coverage = add_up(source, builders, watch=moved.take)
        moved.note(builders[0].summary(), window, source.caveats)
        return replace(coverage, caught_up=moved.amount)

    def _use_of(self, target: Target, source: Source, layout: Layout) -> UseByCell | None:
        """Return what adds a source up for each price, if its cost is to be estimated."""
        if source.start is None or not self.costs.is_estimated(target, source.signal):
            return None
        return self.costs.use_of(
            source.signal, layout, self.query, start=source.start, mask=self.mask
        )

    def _open(
        self, item: Target, start: float, part: _Part
    ) -> tuple[RecordedEntity, Signal] | Problem:
        """Find what the recorder holds of an entity, and how to read that."""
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
        signal.is_on = item.is_on
        return entity, signal

    def _read_entity(
        self, entity: RecordedEntity, signal: Signal, part: _Part
    ) -> EntityHistory | Problem:
        source = source_of(entity, signal, self.query)
        return self._completed(self._summarise(entity, part, source), part)

    def _summarise(
        self, entity: RecordedEntity, part: _Part, source: Source
    ) -> EntityHistory | Problem:
        query, signal, caveats = self.query, source.signal, source.caveats
        if source.start is None:
            return self.no_data(entity)
        rows = None
        if query.period == "raw" or (
            query.period == "auto" and not (source.is_hourly or query.has_hours)
        ):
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
        if entity.is_archived and not query.minimal and rows:
            caveats.add(Caveat.QUESTION, "Rows from the archive have only a few attributes.")
        if query.period == "raw" and part is not _Part.EVERYTHING:
            return history(coverage=Coverage(start=source.start))

        is_whole = part is _Part.EVERYTHING
        key_attributes = entity.key_attribute_signals() if is_whole and not signal.attribute else []
        # A cost is worked out in cells that follow the buckets.
        may_have_cost = signal.kind.is_meter or self.costs.is_estimated(entity.target, signal)
        layout = self._main_layout(
            source.start,
            is_hourly=source.is_hourly,
            min_seconds=0 if may_have_cost else self.min_bucket_seconds,
        )
        main = self._builder(signal, layout, entity.target.threshold)
        extras = [
            self._builder(item, PeriodLayout([], query.window.zone)) for item in key_attributes
        ]
        curves = self._curve_builders(source, key_attributes) if is_whole else []
        use = self._use_of(entity.target, source, layout)
        builders = [main, *extras, *curves, *([use.builder] if use else [])]
        coverage = self._add_up(source, builders, part)
        if main.episodes and not is_whole:
            main.episodes = self._read_whole(entity, signal, layout).episodes

        counters = [main, *(curve for curve in curves if has_bars(curve.signal))]
        series, runs = count_occurrences(entity, counters, query, caveats)
        attribute_series = [builder.result() for builder in extras]
        note_series(series, coverage, query, caveats, split_share=main.bucketer.split_share)
        no_value_seconds = main.bucketer.no_value_seconds if signal.counted is None else 0
        return history(
            coverage=replace(coverage, is_archived=entity.is_archived),
            gaps=read_gaps(entity, source, query, no_value_seconds=no_value_seconds),
            runs=runs,
            cost=self.costs.estimate(use, series, caveats) if use else None,
            series=series,
            attribute_series=attribute_series,
            curves=[drawn(builder) for builder in curves if not lacks_runs(builder, runs)],
        )

    def _read_whole(self, part: RecordedEntity, signal: Signal, layout: Layout) -> SeriesBuilder:
        """Read the whole window for a page of buckets, as episodes reach over its edges."""
        source = source_of(self.entity(part.target), signal, self.query)
        builder = self._builder(source.signal, layout, part.target.threshold)
        add_up(source, [builder])
        return builder

    def _builder(
        self, signal: Signal, layout: Layout, threshold: Threshold | None = None
    ) -> SeriesBuilder:
        end = self.query.window.end
        return SeriesBuilder(
            signal,
            layout,
            end=end,
            mask=self.mask,
            threshold=threshold,
            rule=self.rule,
            most_cells=self.query.most_buckets,
        )

    def _main_layout(self, start: float, *, is_hourly: bool, min_seconds: float = 0) -> Layout:
        period = self.query.period
        if period == "auto" and min_seconds < math.inf:
            return self._calendar_layout(
                start, is_hourly=is_hourly, max_buckets=MAX_AUTO_BUCKETS, min_seconds=min_seconds
            )
        has_buckets = period in BUCKET_PERIODS
        return PeriodLayout([period] if has_buckets else [], self.query.window.zone)

    def _calendar_layout(
        self, start: float, *, is_hourly: bool, max_buckets: int, min_seconds: float = 0
    ) -> Layout:
        """Return every calendar period that suits the data, for the caller to choose from."""
        seconds = self.query.window.end - start
        periods = suitable_periods(seconds, max_buckets=max_buckets, hourly_at_best=is_hourly)
        periods = [period for period in periods if CALENDAR_SECONDS[period] >= min_seconds]
        return PeriodLayout(periods, self.query.window.zone)

    @property
    def _wants_curves(self) -> bool:
        resolution = self.query.curves
        return resolution is not None and self._entities_with_curves < resolution.max_entities

    def _curve_builders(self, source: Source, others: list[Signal]) -> list[SeriesBuilder]:
        resolution = self.query.curves
        if resolution is None or not self._wants_curves:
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
        assert source.start is not None
        if has_bars(signal):
            return self._calendar_layout(
                source.start, is_hourly=source.is_hourly, max_buckets=steps
            )
        return StepLayout(start=source.start, end=window.end, steps=steps, kind=signal.kind)

    def no_data(self, entity: RecordedEntity) -> Problem:
        """Return why the window holds nothing of an entity."""
        now = dt_util.utcnow().timestamp()
        if not (entity.live or entity.metadata or entity.has_states_before(now)):
            return self._lookup.unknown(entity.id)
        if entity.is_excluded:
            return Problem(id=entity.id, reason=Reason.NOT_RECORDED)
        first = entity.reader.first(0, now) if entity.reader.is_archived else None
        return Problem(
            id=entity.id,
            reason=Reason.NO_DATA,
            keep_days=entity.keep_days,
            has_statistics=entity.metadata is not None,
            is_removed=entity.is_removed,
            records_from=self.query.window.iso(first.time)
            if first and first.time >= entity.end
            else None,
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


def _ids_to_read(targets: Iterable[Target]) -> list[str]:
    return [member.id for target in targets for member in target.members if not member.is_secret]


def _mask_of(query: Query) -> tuple[object, ...]:
    """Return all that decides which time counts."""
    return query.window, query.only_if, query.hours, query.days


def _is_energy_meter(target: Target) -> bool:
    return target.id in METERS and target.listing is None
