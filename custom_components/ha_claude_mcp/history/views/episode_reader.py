"""Reads one entity's episodes, and what a power or a meter counted during some."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import override

from ...home.conditions import GAP_STATES
from ...home.units import conversion
from ..aggregate.episode_values import EpisodeValues, ValuesAggregator
from ..aggregate.episodes import Episode
from ..aggregate.layout import PeriodLayout, StretchLayout
from ..aggregate.series import SeriesBuilder
from ..models import Kind, Target
from ..problems import Problem, Reason
from ..reader import HistoryReader
from ..recorder.entity import RecordedEntity
from ..records import Batch, Stretch
from ..signal import Readings, Signal
from ..stitch import Stitcher
from ..window import tick_after, tick_at_or_before
from .episode_plan import Subject
from .portion import Portion, Shortlist

# Episodes this close together may well be one to a person.
SHORT_PAUSE_SECONDS = 600


@dataclass(slots=True, kw_only=True)
class Reading:
    """What was found of one entity, beside its episodes."""

    subject: Subject
    name: str
    unit: str | None
    # None if no state of the window is kept.
    states_from: float | None
    is_excluded: bool
    unrecorded: list[Stretch]
    unavailable_seconds: float = 0
    count: int = 0
    dropped: int = 0
    # One that `min_seconds` dropped reaches an edge of the window, so it may be longer.
    has_dropped_at_edge: bool = False
    short_pauses: int = 0
    longest_short_pause: float = 0
    states_seen: list[str] = field(default_factory=list)
    value_range: tuple[float, float] | None = None


@dataclass(slots=True, kw_only=True)
class EpisodeRow:
    """An episode, with all that its row shows."""

    reading: Reading
    episode: Episode
    values: EpisodeValues
    # A start of Home Assistant was loading its entities when it began.
    is_at_restart: bool = False
    is_lasting: bool = False
    energy_kwh: float | None = None
    cost: float | None = None
    has_borrowed_price: bool = False
    by: str | None = None


class _SignalWithGaps(Signal):
    """Reads `unavailable` and `unknown` as states like any other."""

    @override
    def read(self, batch: Batch) -> Readings:
        return Readings([text or None for text in self.texts(batch)], [])


class EpisodeReader:
    """Reads one subject from its states. Blocks, so it belongs on a database worker."""

    def __init__(self, reader: HistoryReader, subject: Subject, portion: Portion) -> None:
        self._reader = reader
        self._subject = subject
        self._portion = portion
        self._window = window = reader.query.window
        self._entity = RecordedEntity(
            reader.budget, subject.target, start=window.start, end=window.end
        )
        self._previous_end: float | None = None
        self.shortlist = Shortlist[EpisodeRow](portion)

    def read(self) -> Reading | Problem | None:
        """Fill the shortlist. Returns None if a threshold meets values that are no numbers."""
        entity, subject, attribute = self._entity, self._subject, self._reader.query.attribute
        if subject.target.is_secret and not attribute:
            return Problem(id=entity.id, reason=Reason.WITHHELD)
        if entity.states_from is None:
            has_statistics = entity.metadata and not entity.is_excluded
            return self._new_reading(unit=None) if has_statistics else self._reader.no_data(entity)
        signal = entity.attribute_signal(attribute) if attribute else entity.state_signal()
        if signal is None:
            return self._reader.no_attribute(entity)
        if subject.threshold:
            return None if signal.kind is Kind.DISCRETE else self._read_signal(signal)
        wants_gaps = GAP_STATES.intersection(map(str.lower, subject.states))
        signal_type = _SignalWithGaps if wants_gaps else Signal
        return self._read_signal(signal_type(Kind.DISCRETE, attribute=attribute))

    def _new_reading(self, *, unit: str | None) -> Reading:
        entity = self._entity
        return Reading(
            subject=self._subject,
            name=entity.name,
            unit=unit,
            states_from=entity.states_from,
            is_excluded=entity.is_excluded,
            unrecorded=entity.unrecorded,
        )

    def _read_signal(self, signal: Signal) -> Reading:
        entity, subject = self._entity, self._subject
        reading = self._new_reading(unit=signal.unit)
        self.shortlist, self._previous_end = Shortlist(self._portion), None

        @lru_cache(maxsize=256)
        def label(state: str) -> str | None:
            return "wanted" if subject.is_wanted(state) else None

        found = ValuesAggregator(
            subject.threshold or label,
            subject.rule,
            lambda episode, values: self._take(reading, episode, values),
        )
        builder = SeriesBuilder(
            signal,
            PeriodLayout([], self._window.zone),
            end=entity.end,
            mask=self._reader.mask,
            observers=[found],
        )
        builder.bucketer.expect(entity.unrecorded, entity.is_restart)
        query = replace(self._reader.query, threshold=subject.threshold)
        # An hour's mean cannot tell when something began or ended.
        stitcher = Stitcher(entity, signal, query, with_hourly=False)
        stitcher.feed([builder], whole_window=True)
        if stitcher.met_other_unit():
            return self._read_signal(replace(entity.state_signal(), converts=True))
        found.finish()
        reading.unavailable_seconds = builder.bucketer.unavailable_seconds
        reading.states_seen = list(found.states_seen)
        reading.value_range = (found.low, found.high) if found.low <= found.high else None
        return reading

    def _take(self, reading: Reading, episode: Episode, values: EpisodeValues) -> None:
        subject, entity = self._subject, self._entity
        previous_end, self._previous_end = self._previous_end, episode.end
        if not subject.rule.keeps(episode):
            reading.dropped += 1
            reading.has_dropped_at_edge |= not episode.is_entered or episode.end > entity.end - 1
            return
        if previous_end and (pause := episode.start - previous_end) <= SHORT_PAUSE_SECONDS:
            reading.short_pauses += 1
            reading.longest_short_pause = max(reading.longest_short_pause, pause)
        reading.count += 1
        row = EpisodeRow(reading=reading, episode=episode, values=values)
        row.is_at_restart = values.first in GAP_STATES and entity.is_restart(episode.start)
        is_own_power = subject.threshold and subject.energy_from is subject.target
        if is_own_power and (to_kilowatts := conversion(reading.unit, "kW")):
            row.energy_kwh = to_kilowatts(values.area / 3600)
        # Episodes that last no time can share a start.
        tie = f" {reading.count}" if previous_end == episode.start else ""
        self.shortlist.add((-episode.start, entity.id + tie), row)


def read_energy(reader: HistoryReader, source: Target, times: list[Stretch]) -> list[float | None]:
    """Return the kWh of a power or a meter in each of some stretches, oldest first."""
    start, end = tick_at_or_before(times[0].start), tick_after(times[-1].end)
    entity = RecordedEntity(reader.budget, source, start=start, end=end)
    if entity.states_from is None:
        return [None] * len(times)
    signal = entity.state_signal()
    if signal.kind.is_meter:
        # A reading tells of the time before it, so the one at an episode's end belongs to it.
        times = [Stretch(*map(tick_after, stretch)) for stretch in times]
    builder = _add_up(reader, entity, signal, StretchLayout(times))
    to_kwh = conversion(signal.unit, "kWh") if signal.kind.is_meter else float
    amounts = [
        builder.used(index) if entity.states_from <= stretch.start + 1 else None
        for index, stretch in enumerate(times)
    ]
    return [to_kwh(amount) if to_kwh and amount is not None else None for amount in amounts]


def _add_up(
    reader: HistoryReader, entity: RecordedEntity, signal: Signal, layout: StretchLayout
) -> SeriesBuilder:
    builder = SeriesBuilder(signal, layout, end=entity.end, mask=reader.mask)
    builder.bucketer.expect(entity.unrecorded, entity.is_restart)
    stitcher = Stitcher(entity, signal, reader.query, with_hourly=False, with_five_minutes=False)
    stitcher.feed([builder], whole_window=True)
    if stitcher.met_other_unit():
        return _add_up(reader, entity, replace(entity.state_signal(), converts=True), layout)
    return builder
