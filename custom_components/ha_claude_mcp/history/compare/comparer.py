"""Reads an entity's earlier windows, and makes a typical one of their medians."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from statistics import median
import time
from typing import Any, Protocol, Self

from ...common.clock import DAY
from ...common.errors import RefusedError
from ..aggregate.periods import HABIT_LABELS
from ..caveats import Caveat
from ..energy.meter import some_sources
from ..models import (
    Comparison,
    Cost,
    EntityHistory,
    Kind,
    Lack,
    MeasurementSummary,
    OnlyIfResult,
    Origin,
    Query,
    Sample,
    Series,
    StatesSummary,
    StateTotals,
    Target,
)
from ..problems import Problem
from ..recorder.executor import Budget
from ..records import Stretch
from ..window import Window
from .difference import around
from .likeness import (
    FEWEST_SAMPLES,
    GAP_SHARE,
    are_alike,
    begins_late,
    explain,
    has_lapse,
    is_meter,
    is_same_quantity,
    known_part,
    sample_of,
    unlike_sources,
)
from .plan import Shift, plan_for

# No earlier window is begun this close to the deadline, so that the summaries still arrive.
RESERVE_SECONDS = 15
# Each holds the mask of its window's only_if.
_MOST_READERS = 28


class Reader(Protocol):
    """What is used of `HistoryReader`, which imports this module."""

    budget: Budget
    query: Query

    @property
    def only_if(self) -> OnlyIfResult | None:
        """Return how much of the window counts."""

    def asking(self, query: Query) -> Self:
        """Return a reader for another query."""

    def read(self, item: Target) -> EntityHistory | Problem:
        """Read one entity."""


class Comparer:
    """Compares a query's entities. Each earlier window's `only_if` is read once for all."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._plan = plan_for(reader.query)
        # None where the conditions are not known.
        self._readers: dict[Window, Reader | None] = {}

    def compare(self, item: Target, history: EntityHistory) -> Comparison:
        """Return the comparison for an entity whose own window has been read."""
        comparison = self._compare(item, history)
        bases = (sample.history.basis for sample in comparison.samples)
        if lacks := dict.fromkeys(text for basis in bases if basis for text in basis.lacks):
            text = f"The compared time may be incomplete: {some_sources(lacks)}."
            history.caveats.add(Caveat.MISSING_STATISTICS, text)
        return replace(comparison, notes=list(explain(comparison, self._reader.query)))

    def _compare(self, item: Target, history: EntityHistory) -> Comparison:
        window = known_part(history, self._reader.query.window)
        # The stream of rows holds a slice of the database, so it is not kept.
        kept = replace(history, rows=None)
        present = self._sample(item, kept, window, self._reader)
        if self._plan.basis.is_typical:
            return self._typical(item, present)
        [shift] = self._plan.shifts
        found = self._read(item, present, shift)
        empty = self._empty(present, shift.apply(window))
        if isinstance(found, Lack):
            return replace(empty, lack=found)
        is_alike = are_alike(present, found)
        return _with_samples(empty, [found], history=found.history, is_alike=is_alike)

    def _empty(self, present: Sample, window: Window) -> Comparison:
        return Comparison(window=window, history=None, basis=self._plan.basis, present=present)

    def _typical(self, item: Target, present: Sample) -> Comparison:
        plan = self._plan
        tried = {shift: self._read_whole(item, present, shift) for shift in plan.shifts}
        samples = [found for found in tried.values() if isinstance(found, Sample)]
        is_mixed = len(samples) < FEWEST_SAMPLES and bool(plan.spare)
        if is_mixed:
            tried |= {shift: self._read_whole(item, present, shift) for shift in plan.spare}
            samples = [found for found in tried.values() if isinstance(found, Sample)]
        is_late = any(found is Lack.NO_TIME for found in tried.values())
        if is_late or len(samples) < FEWEST_SAMPLES:
            windows = [shift.apply(present.window) for shift in tried] or [present.window]
            lack = Lack.NO_TIME if is_late else Lack.TOO_FEW
            return replace(self._empty(present, _span_of(windows)), lack=lack)
        samples.sort(key=lambda sample: -sample.window.start)
        comparison = self._empty(present, _span_of([sample.window for sample in samples]))
        if is_mixed:
            description = "the same hours on earlier days, weekdays and weekends alike"
            comparison = replace(comparison, basis=replace(plan.basis, description=description))
        usual = replace(samples[0], lost_share=median(sample.lost_share for sample in samples))
        history = _median_history([sample.history for sample in samples])
        is_alike = are_alike(present, usual)
        return _with_samples(comparison, samples, history=history, is_alike=is_alike)

    def _read_whole(self, item: Target, present: Sample, shift: Shift) -> Sample | Lack:
        """Read a window for the median, in which a part of a day must not pass for a day."""
        found = self._read(item, present, shift)
        if isinstance(found, Lack):
            return found
        # A solar inverter is unavailable every night, so gaps like today's are no fault.
        has_usual_gaps = abs(found.lost_share - present.lost_share) <= GAP_SHARE
        is_whole = found.lost_share <= GAP_SHARE or has_usual_gaps
        series = found.history.series
        has_figures = series and (series.summary or series.occurrences or found.history.cost)
        is_partial = begins_late(found) or has_lapse(found) or unlike_sources(present, found)
        return found if is_whole and has_figures and not is_partial else Lack.NO_DATA

    def _read(self, item: Target, present: Sample, shift: Shift) -> Sample | Lack:
        if time.monotonic() > self._reader.budget.deadline - RESERVE_SECONDS:
            return Lack.NO_TIME
        window = shift.apply(present.window)
        if (reader := self._reader_of(window)) is None:
            return Lack.NO_CONDITIONS
        query = self._reader.query
        is_drawn = any(curve.has_values for curve in present.history.curves)
        curves = query.curves if is_drawn else None
        period = query.period if is_drawn and query.period in HABIT_LABELS else "total"
        if (reader.query.curves, reader.query.period) != (curves, period):
            reader.query = replace(reader.query, curves=curves, period=period)
        history = reader.read(item)
        if isinstance(history, Problem):
            return Lack.NO_DATA
        if not is_same_quantity(present.history, history):
            return Lack.OTHER_QUANTITY
        return self._sample(item, history, window, reader)

    def _sample(
        self, item: Target, history: EntityHistory, window: Window, reader: Reader
    ) -> Sample:
        start = max(window.start, history.coverage.start)
        # An inverter that sleeps has no statistics until sunrise, and yet nothing is lost.
        may_sleep = window.start < start < window.start + DAY and is_meter(history)
        if may_sleep and self._has_statistics_before(item, start):
            start = window.start
        end = reader.query.window.end
        return sample_of(history, window, reader.only_if, read=Stretch(start, end))

    def _has_statistics_before(self, item: Target, moment: float) -> bool:
        window = replace(self._reader.query.window, start=moment - DAY, end=moment)
        query = Query(items=[item.id], window=window, period="total")
        history = self._reader.asking(query).read(item)
        return isinstance(history, EntityHistory) and history.coverage.origin is not Origin.STATES

    def _reader_of(self, window: Window) -> Reader | None:
        if window not in self._readers:
            if len(self._readers) >= _MOST_READERS:
                self._readers.clear()
            query = self._reader.query.plain(window=window)
            reader = self._readers[window] = self._reader.asking(query)
            try:
                _ = reader.only_if
            except RefusedError:
                # The same conditions were accepted for the present, so their past is lacking.
                self._readers[window] = None
        return self._readers[window]


def _span_of(windows: list[Window]) -> Window:
    start, end = min(item.start for item in windows), max(item.end for item in windows)
    return Window(start, end, windows[0].zone)


def _with_samples(
    comparison: Comparison, samples: list[Sample], *, history: EntityHistory, is_alike: bool
) -> Comparison:
    curves = [(item.window, item.history.curves) for item in samples if item.history.curves]
    return replace(comparison, history=history, samples=samples, is_alike=is_alike, curves=curves)


def _median_history(histories: Sequence[EntityHistory]) -> EntityHistory:
    """Return the medians. Times, and all else that is no figure, are those of the first."""
    attributes: dict[str | None, list[Series]] = {}
    for history in histories:
        for series in history.attribute_series:
            if series.summary:
                attributes.setdefault(series.attribute, []).append(series)
    return replace(
        histories[0],
        series=_median_series([history.series for history in histories if history.series]),
        attribute_series=[
            _median_series(found) for found in attributes.values() if len(found) == len(histories)
        ],
        curves=[],
        mean_watts=_median([history.mean_watts for history in histories]),
        cost=_median_cost([history.cost for history in histories]),
    )


def _median_series(found: list[Series]) -> Series:
    summaries = [series.summary for series in found]
    summary = _median_states(summaries) if found[0].kind is Kind.DISCRETE else _median(summaries)
    if found[0].kind is Kind.DIRECTION and summary:
        means = [item.mean for item in summaries if isinstance(item, MeasurementSummary)]
        summary = replace(summary, mean=median(around(means)) % 360)
    return replace(
        found[0],
        summary=summary,
        threshold=_median([series.threshold for series in found]),
        occurrences=_median([series.occurrences for series in found]),
        price=_median([series.price for series in found]),
        buckets={},
    )


def _median_cost(found: list[Cost | None]) -> Cost | None:
    """Return the median cost, if every window has the whole of its own."""
    costs = [cost for cost in found if cost and not cost.is_partial]
    if len(costs) < len(found) or len({cost.is_estimated for cost in costs}) > 1:
        return None
    usual: Cost = _median(costs)
    return replace(usual, buckets={})


def _median_states(summaries: list[Any]) -> Any:
    """Count a state that did not occur as none, rather than leave that day out."""
    days: list[Mapping[str, StateTotals]] = [item.states if item else {} for item in summaries]
    names = sorted({name for states in days for name in states})
    return StatesSummary(
        {name: _median([states.get(name, StateTotals()) for states in days]) for name in names}
    )


def _median(values: list[Any]) -> Any:
    """Return the median of numbers, or of each number in records. None if one is missing."""
    first = values[0]
    if any(value is None for value in values):
        return None
    if is_dataclass(first) and not isinstance(first, type):
        names = (item.name for item in fields(first) if not item.name.endswith("_at"))
        medians = {name: _median([getattr(value, name) for value in values]) for name in names}
        return replace(first, **medians)
    is_number = isinstance(first, int | float) and not isinstance(first, bool)
    return median(values) if is_number else first
