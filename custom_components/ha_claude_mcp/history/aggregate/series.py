"""Adds one signal up into a series: its summary and its buckets."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...home.conditions import Threshold
from ..models import (
    Bucket,
    Counted,
    Kind,
    MeasurementValues,
    MeterValues,
    Series,
    StatesSummary,
    StatesValues,
    Summary,
)
from ..records import Batch, Row
from ..signal import Readings, Signal
from .bucketer import OVERFLOW, Aggregator, Bucketer, SignalAggregator
from .durations import StatesAggregator, ThresholdAggregator
from .episodes import BEYOND, EpisodeCounts, EpisodeRule
from .mask import Mask
from .measurement import DirectionAggregator, MeasurementAggregator, PriceAggregator
from .meter import MeterAggregator
from .occurrences import ChangeAggregator, OccurrenceCounter
from .periods import CellGroup, Layout


class SeriesBuilder:
    """Chooses the aggregators that suit a signal, and collects their results."""

    def __init__(
        self,
        signal: Signal,
        layout: Layout,
        *,
        end: float,
        mask: Mask | None,
        threshold: Threshold | None = None,
        rule: EpisodeRule | None = None,
        observers: Sequence[Aggregator[Any, Any]] = (),
        most_cells: int | None = None,
    ) -> None:
        self.signal = signal
        self._layout = layout
        self._mask = mask
        self._main = _aggregator_for(signal)
        self._threshold = None
        aggregators: list[Aggregator[Any, Any]] = [self._main]
        if threshold and signal.kind is not Kind.DISCRETE:
            self._threshold = ThresholdAggregator(threshold, meter=signal.kind.is_meter)
            aggregators.append(self._threshold)
        self._price = PriceAggregator() if signal.is_price else None
        self._counter = self._changes = None
        if signal.counted:
            self._counter = OccurrenceCounter(signal.counted, grid=layout.grid, mask=mask)
            if signal.counted is Counted.CHANGES:
                self._changes = ChangeAggregator(self._counter)
        aggregators += filter(None, (self._price, self._changes))
        self.episodes = self._episode_counts(rule, threshold) if rule else None
        if self.episodes:
            aggregators.append(self.episodes.aggregator)
        self.bucketer = Bucketer(
            [*aggregators, *observers], grid=layout.grid, mask=mask, end=end, most_cells=most_cells
        )

    def _episode_counts(
        self, rule: EpisodeRule, threshold: Threshold | None
    ) -> EpisodeCounts | None:
        """Return what counts episodes, if the signal has states that last or a threshold."""
        grid = self._layout.grid
        if self._threshold:
            return EpisodeCounts(threshold, rule, grid=grid)
        if isinstance(self._main, StatesAggregator) and not self.signal.counted:
            return EpisodeCounts(None, rule, grid=grid, counted_as=self._main.counted_as)
        return None

    def add(self, batch: Batch, readings: Readings) -> None:
        """Take consecutive rows."""
        times, done = batch.times, 0
        for index, value in enumerate(readings.values if self.signal.can_be_absent else ()):
            if value is None and self.signal.is_absent(
                Row(batch.states[index], batch.attributes[index] if batch.attributes else {})
            ):
                self.bucketer.add(times[done : index + 1], readings.values[done : index + 1])
                self.bucketer.mark_absent()
                done = index + 1
        for index in readings.cycle_starts:
            self.bucketer.add(times[done:index], readings.values[done:index])
            self._main.start_cycle()
            done = index
        self.bucketer.add(times[done:], readings.values[done:], has_gaps=readings.has_gaps)

    def correct(self, moment: float, amount: float, miscount: float = 0) -> None:
        """Add to what a meter counted at a past moment, or to what the dashboard has on top."""
        if isinstance(self._main, MeterAggregator) and (not self._mask or self._mask.at(moment)[0]):
            key, _ = self._layout.grid(moment)
            key = key if key in self.bucketer.keys else OVERFLOW
            if amount:
                self._main.correct(key, amount)
            if miscount:
                self._main.miscount(key, moment, miscount)

    def count(self, moment: float, state: str | None = None) -> None:
        """Take an occurrence or a run, with the state that it left."""
        assert self._counter
        self._counter.add(moment, state)

    def used(self, key: float) -> float | None:
        """Return a meter's change in a cell, in its own unit, or a power's kWh."""
        values = self._main.values([key])
        if isinstance(values, MeasurementValues):
            return values.energy_kwh
        return values.change if isinstance(values, MeterValues) else None

    def measured(self, key: float) -> MeasurementValues | None:
        """Return a measurement's or a price's values in a cell."""
        values = (self._price or self._main).values([key])
        return values if isinstance(values, MeasurementValues) else None

    def miscounted(self, key: float) -> float:
        """Return what the dashboard counts in a cell on top of a meter's change."""
        values = self._main.values([key])
        return values.miscount if isinstance(values, MeterValues) else 0

    def summary(self) -> Summary | None:
        """Return the summary of what has been added."""
        return self._main.summary()

    def result(self) -> Series:
        """Return the series, once all data has been added."""
        if self.episodes:
            self.episodes.aggregator.finish()
        groups = self._layout.groups(self._keys())
        series = Series(
            kind=self.signal.kind,
            attribute=self.signal.attribute,
            unit=self.signal.unit,
            summary=self.summary(),
            threshold=self._threshold.summary() if self._threshold else None,
            buckets={period: list(map(self._bucket, groups[period])) for period in groups},
            buckets_cut_at=self.bucketer.overflow_from,
            unavailable_seconds=self.bucketer.unavailable_seconds,
            no_data_seconds=self.bucketer.no_data_seconds,
            occurrences=self._counter.summary() if self._counter else None,
            ends=self._changes.ends if self._changes else None,
            is_price=self.signal.is_price,
            price=self._price.summary() if self._price else None,
        )
        if counter := self._counter_of_states:
            states = series.summary if isinstance(series.summary, StatesSummary) else None
            return replace(series, summary=counter.recount_summary(states or StatesSummary({})))
        return _recounted(series, self.episodes) if self.episodes else series

    @property
    def _counter_of_states(self) -> OccurrenceCounter | None:
        """Return what counts the states, where entering one is not the same as an occurrence."""
        signal = self.signal
        has_own_counts = signal.counted is Counted.MOMENTS and signal.kind is Kind.DISCRETE
        return self._counter if has_own_counts else None

    def _keys(self) -> list[float]:
        keys = list(self.bucketer.keys)
        # The oldest run that is kept comes just before the oldest state.
        first = min(keys, default=0)
        earlier = [key for key in self._counter.cells if key < first] if self._counter else []
        return sorted(earlier) + keys

    def _bucket(self, group: CellGroup) -> Bucket:
        values = self._main.values(group.keys)
        if counter := self._counter_of_states:
            values = counter.recount_values(values, group.keys)
        counts = self.episodes.counts(group.keys) if self.episodes else None
        if counts is not None and isinstance(values, StatesValues):
            values = replace(values, counts=counts)
        if counts is None and self._threshold:
            counts = self._threshold.counts(group.keys)
        return Bucket(
            start=group.start,
            end=group.end,
            values=values,
            count=self._counter.count(group.keys) if self._counter else None,
            price=self._price.values(group.keys) if self._price else None,
            threshold_seconds=self._threshold.seconds(group.keys) if self._threshold else None,
            threshold_count=counts[BEYOND] if self._threshold and counts is not None else None,
            missing_seconds=sum(self.bucketer.missing.get(key, 0) for key in group.keys),
        )


def _recounted(series: Series, episodes: EpisodeCounts) -> Series:
    series = replace(series, counts_episodes=True)
    if threshold := series.threshold:
        totals = episodes.recounted(BEYOND, threshold.totals)
        return replace(series, threshold=replace(threshold, totals=totals))
    if isinstance(series.summary, StatesSummary):
        plain = series.summary.states
        states = {state: episodes.recounted(state, plain[state]) for state in plain}
        return replace(series, summary=StatesSummary(states))
    return series


def _aggregator_for(signal: Signal) -> SignalAggregator[Any, Any]:
    if signal.kind is Kind.DISCRETE:
        return StatesAggregator()
    if signal.kind is Kind.DIRECTION:
        return DirectionAggregator()
    if signal.kind.is_meter:
        return MeterAggregator(increasing=signal.kind is Kind.TOTAL_INCREASING)
    return MeasurementAggregator(to_kilowatts=signal.to_kilowatts)
