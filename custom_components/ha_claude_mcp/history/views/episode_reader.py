"""Reads one entity's episodes, and what they used and cost."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import batched
from typing import override

from ...home.conditions import GAP_STATES
from ...home.units import conversion
from ..aggregate.bucketer import MAX_CELLS
from ..aggregate.episodes import Episode, EpisodeValues, ValuesAggregator
from ..aggregate.mask import Mask
from ..aggregate.periods import PeriodLayout, StretchLayout
from ..aggregate.series import SeriesBuilder
from ..energy.amounts import Cells, hour_of
from ..energy.prices import Prices
from ..models import Kind, Target
from ..problems import Problem, Reason
from ..reader import HistoryReader
from ..records import Batch, Stretch
from ..signal import Readings, Signal
from ..sources.base import Source, add_up
from ..sources.entity import RecordedEntity
from ..sources.recorded import read_entity
from ..window import tick_after, tick_at_or_before
from .base import Portion, Shortlist
from .episode_plan import Subject, unit_of

# Episodes this close together may well be one to a person.
SHORT_PAUSE_SECONDS = 600


@dataclass(slots=True, kw_only=True)
class Overview:
    """What was found of one entity, beside its episodes."""

    subject: Subject
    name: str
    unit: str | None
    # The question names more than one state, so it matters which an episode had.
    has_several_states: bool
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

    overview: Overview
    episode: Episode
    values: EpisodeValues
    # A start of Home Assistant was loading its entities when it began.
    is_at_restart: bool = False
    is_lasting: bool = False
    energy_kwh: float | None = None
    cost: float | None = None
    # None if no prices apply to it.
    currency: str | None = None
    has_borrowed_price: bool = False
    has_mixed_price: bool = False
    has_unknown_mix: bool = False
    by: str | None = None
    detail: str | None = None

    @property
    def entity_id(self) -> str:
        """Return the id of the entity that had the episode."""
        return self.overview.subject.target.id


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
        self._window = reader.query.window
        self._entity = reader.entity(subject.target)
        self._previous_end: float | None = None
        self.shortlist = Shortlist[EpisodeRow](portion)

    def read(self) -> Overview | Problem | None:
        """Fill the shortlist. Returns None if a threshold meets values that are no numbers."""
        entity, subject, attribute = self._entity, self._subject, self._subject.attribute
        if subject.target.is_secret and not attribute:
            return Problem(id=entity.id, reason=Reason.WITHHELD)
        if entity.states_from is None:
            has_statistics = entity.metadata and not entity.is_excluded
            return self._nothing_yet(unit=None) if has_statistics else self._reader.no_data(entity)
        signal = entity.attribute_signal(attribute) if attribute else entity.state_signal()
        if signal is None:
            return self._reader.no_attribute(entity)
        if subject.threshold:
            return None if signal.kind is Kind.DISCRETE else self._read_signal(signal)
        wants_gaps = GAP_STATES.intersection(map(str.lower, subject.states))
        signal_type = _SignalWithGaps if wants_gaps else Signal
        return self._read_signal(signal_type(Kind.DISCRETE, attribute=attribute))

    def _nothing_yet(self, *, unit: str | None) -> Overview:
        entity = self._entity
        return Overview(
            subject=self._subject,
            name=entity.name,
            unit=unit,
            has_several_states=len(self._reader.query.states) > 1,
            states_from=entity.states_from,
            is_excluded=entity.is_excluded,
            unrecorded=entity.unrecorded,
        )

    def _read_signal(self, signal: Signal) -> Overview:
        # An hour's mean cannot tell when something began or ended.
        return read_entity(
            self._entity, signal, self._reader.query, self._find_episodes, with_hourly=False
        )

    def _find_episodes(self, source: Source) -> Overview:
        entity, subject, signal = self._entity, self._subject, source.signal
        overview = self._nothing_yet(unit=signal.unit)
        self.shortlist, self._previous_end = Shortlist(self._portion), None

        @lru_cache(maxsize=256)
        def label(state: str) -> str | None:
            return "wanted" if subject.is_wanted(state) else None

        found = ValuesAggregator(
            subject.threshold or label,
            subject.rule,
            lambda episode, values: self._take(overview, episode, values),
        )
        builder = SeriesBuilder(
            signal,
            PeriodLayout([], self._window.zone),
            end=entity.end,
            mask=self._reader.mask,
            observers=[found],
        )
        add_up(source, [builder])
        found.finish()
        overview.unavailable_seconds = builder.bucketer.unavailable_seconds
        overview.states_seen = list(found.states_seen)
        overview.value_range = (found.low, found.high) if found.low <= found.high else None
        return overview

    def _take(self, overview: Overview, episode: Episode, values: EpisodeValues) -> None:
        subject, entity = self._subject, self._entity
        previous_end, self._previous_end = self._previous_end, episode.end
        if not subject.rule.keeps(episode):
            overview.dropped += 1
            overview.has_dropped_at_edge |= not episode.is_entered or episode.end > entity.end - 1
            return
        if previous_end and (pause := episode.start - previous_end) <= SHORT_PAUSE_SECONDS:
            overview.short_pauses += 1
            overview.longest_short_pause = max(overview.longest_short_pause, pause)
        overview.count += 1
        row = EpisodeRow(overview=overview, episode=episode, values=values)
        row.is_at_restart = values.first in GAP_STATES and entity.is_restart(episode.start)
        is_own_power = subject.threshold and subject.energy_from is subject.target
        if is_own_power and (to_kilowatts := conversion(overview.unit, "kW")):
            row.energy_kwh = to_kilowatts(values.area / 3600)
        # Episodes that last no time can share a start.
        tie = f" {overview.count}" if previous_end == episode.start else ""
        self.shortlist.add((-episode.start, entity.id + tie), row)


def add_energy(page: list[EpisodeRow], reader: HistoryReader) -> None:
    """Give the rows their energy and cost. Each power or meter is read once for them all."""
    by_entity: defaultdict[str, list[EpisodeRow]] = defaultdict(list)
    for row in sorted(page, key=lambda row: (row.episode.start, row.episode.end)):
        by_entity[row.entity_id].append(row)
    for rows in by_entity.values():
        if (source := rows[0].overview.subject.energy_from) is None:
            continue
        unknown = [row for row in rows if row.energy_kwh is None]
        times = [Stretch(row.episode.start, row.episode.end) for row in unknown]
        for row, kwh in zip(unknown, _read_energy(reader, source, times), strict=True):
            row.energy_kwh = kwh
        known = [row for row in rows if row.energy_kwh is not None]
        window = reader.query.window
        if known and (prices := reader.costs.prices_for(source, unit_of(source), window)):
            _price(known, reader, source, prices)


def _price(rows: list[EpisodeRow], reader: HistoryReader, source: Target, prices: Prices) -> None:
    zone = reader.query.window.zone
    cells = Cells(reader.query.window, quartered=frozenset((prices.grid or prices).quarters))
    # The cells of each episode. One is enough where all have the same price.
    keys: list[list[float]] = []
    parts: list[Stretch] = []
    for row in rows:
        start, end = row.episode.start, row.episode.end
        keys.append([key for key, _ in cells.pieces(start, end)] or [cells.cell_of(start)[0]])
        rates = {prices.at(hour_of(key, zone), key) for key in keys[-1]}
        if len(rates) == 1 and not prices.is_mixed:
            row.has_borrowed_price = any(hour_of(key, zone) in prices.borrowed for key in keys[-1])
            del keys[-1][1:]
        if len(keys[-1]) > 1:
            parts += (Stretch(*cells.cell_of(key)).within(start, end) for key in keys[-1])
    amounts = _read_energy(reader, source, parts)
    for row, its_keys in zip(rows, keys, strict=True):
        kwh = [next(amounts) for _ in its_keys] if len(its_keys) > 1 else [row.energy_kwh]
        uses = [
            (hour_of(key, zone), key, used or 0) for key, used in zip(its_keys, kwh, strict=True)
        ]
        _add_cost(row, uses, prices)


def _add_cost(row: EpisodeRow, uses: list[tuple[float, float, float]], prices: Prices) -> None:
    """Price an episode, given the hour, the start and the kWh of each of its cells."""
    row.currency, row.has_mixed_price = prices.currency, prices.is_mixed
    by_hour: defaultdict[float, float] = defaultdict(float)
    for hour, _, kwh in uses:
        by_hour[hour] += kwh
    own = {hour: prices.for_use(hour, kwh) for hour, kwh in by_hour.items()}
    cost = 0.0
    for hour, key, kwh in uses:
        if (rate := own[hour].at(hour, key)) is None:
            return
        cost += rate * kwh
    row.cost = cost
    row.has_borrowed_price |= any(hour in item.borrowed for hour, item in own.items())
    row.has_unknown_mix = any(item is not prices for item in own.values())


def _read_energy(
    reader: HistoryReader, source: Target, times: list[Stretch]
) -> Iterator[float | None]:
    """Yield the kWh of a power or a meter in each of some stretches, oldest first."""
    for some_times in batched(times, MAX_CELLS - 1, strict=False):
        start, end = tick_at_or_before(some_times[0].start), tick_after(some_times[-1].end)
        entity = RecordedEntity(reader.budget, source, start=start, end=end)
        yield from read_entity(
            entity,
            entity.state_signal(),
            reader.query,
            partial(_kwh_in, some_times, reader.mask),
            with_hourly=False,
            with_five_minutes=False,
        )


def _kwh_in(times: Sequence[Stretch], mask: Mask | None, source: Source) -> list[float | None]:
    if source.start is None:
        return [None] * len(times)
    signal = source.signal
    if signal.kind.is_meter:
        # A reading tells of the time before it, so the one at an episode's end belongs to it.
        times = [Stretch(*map(tick_after, stretch)) for stretch in times]
    builder = SeriesBuilder(signal, StretchLayout(times), end=source.end, mask=mask)
    add_up(source, [builder])
    to_kwh = conversion(signal.unit, "kWh") if signal.kind.is_meter else float
    amounts = [
        builder.used(index) if source.start <= stretch.start + 1 else None
        for index, stretch in enumerate(times)
    ]
    return [to_kwh(amount) if to_kwh and amount is not None else None for amount in amounts]
