"""Reads one entity's episodes."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
import math
from typing import Any, override

from homeassistant.const import STATE_HOME

from ...common.clock import DAY, HOUR
from ...common.replies import Reply
from ...home.conditions import GAP_STATES
from ...home.things import thing_of
from ...home.units import conversion
from ..aggregate.episodes import MARGIN, Episode, EpisodeValues, ValuesAggregator
from ..aggregate.mask import Mask
from ..aggregate.periods import PeriodLayout
from ..aggregate.series import SeriesBuilder
from ..models import Kind
from ..problems import Problem, Reason
from ..reader import HistoryReader
from ..records import Batch, Stretch
from ..signal import Readings, Signal
from ..sources.base import Source, add_up
from ..sources.recorded import source_of
from .base import Portion, Shortlist
from .episode_energy import MOST_STRETCHES, EpisodeUse, Pricing, UseReader
from .episode_estimate import EstimatedSource, UnclearError, estimate_meter, estimate_purged
from .episode_overall import Overall
from .episode_plan import Subject

# Episodes this close together may well be one to a person.
SHORT_PAUSE_SECONDS = 600
# With more of it missing than this, an episode's length and energy would mislead.
_MOST_MISSING = 0.1
# An appliance draws its peak for only part of a run, which may be so many times the estimate.
_ESTIMATE_FACTOR = 3
# In a shorter window, nobody asks on how many days something happened.
_FEW_DAYS_SECONDS = 3 * DAY
_OTHER_STATE = "in another state"


@dataclass(slots=True, kw_only=True)
class Overview:
    """What was found of one entity, beside its episodes."""

    subject: Subject
    name: str
    unit: str | None
    # The question names more than one state, so it matters which an episode had.
    has_several_states: bool
    known_from: float
    # Up to here, hourly statistics stand in for states.
    estimated_until: float | None
    is_excluded: bool
    is_assumed: bool
    # Some of its readings are the archive's means.
    is_thinned: bool
    unrecorded: list[Stretch]
    pricing: Pricing | None
    unavailable_seconds: float = 0
    count: int = 0
    estimated_count: int = 0
    # Only inside the hours, if there are any.
    seconds: float = 0
    # The median, the usual times and the means.
    figures: Reply = field(default_factory=dict)
    # Of the energy and the cost.
    totals: Reply = field(default_factory=dict)
    # The first episode was under way where data begins.
    has_cut_start: bool = False
    # Some episode began outside the hours.
    has_unchosen: bool = False
    # Those that began outside the hours and reached into them: the latest, and all.
    reaching: Episode | None = None
    reaching_count: int = 0
    reaching_seconds: float = 0
    # An estimated episode was not chosen, and with exact times it might have been.
    has_near_miss: bool = False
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
    use: EpisodeUse
    is_estimated: bool
    # A start of Home Assistant was loading its entities when it began.
    is_at_restart: bool = False
    is_lasting: bool = False
    by: str | None = None
    detail: str | None = None

    @property
    def entity_id(self) -> str:
        """Return the id of the entity that had the episode."""
        return self.overview.subject.target.id

    @property
    def may_be_earlier(self) -> bool:
        """Tell whether it may be the rest of one that began before the data does."""
        lead = self.episode.start - self.overview.known_from
        is_near = self.overview.subject.rule.joins(lead) or (self.is_estimated and lead < 1)
        return not self.episode.is_entered or is_near

    @property
    def has_gaps(self) -> bool:
        """Tell whether much of the time from its start to its end is not known."""
        episode = self.episode
        return episode.seconds < (1 - _MOST_MISSING) * (episode.end - episode.start) - MARGIN


class _SignalWithGaps(Signal):
    """Reads `unavailable` and `unknown` as states like any other."""

    @override
    def read(self, batch: Batch) -> Readings:
        return Readings([text or None for text in self.texts(batch)], [])


class _HoursAggregator(ValuesAggregator):
    """Also adds up the known time that lies inside some hours."""

    hours: Mask | None = None
    seconds_in_hours = 0.0
    # That sum where the latest episode began, and where it was last seen.
    _marks = (0.0, 0.0)
    _marked: Episode | None = None

    @property
    def latest_in_hours(self) -> float:
        """Return how much of the episode that is being handed out lies inside the hours."""
        return self._marks[1] - self._marks[0]

    @override
    def enter(self, value: Any, at: float) -> None:
        super().enter(value, at)
        if self.hours:
            self._mark(0)

    @override
    def hold(self, value: Any, at: float, seconds: float) -> None:
        super().hold(value, at, seconds)
        if self.hours:
            self._mark(self.hours.seconds_in(at, at + seconds))

    def _mark(self, seconds: float) -> None:
        if self.current:
            first = self._marks[0] if self.current is self._marked else self.seconds_in_hours
            self._marks, self._marked = (first, self.seconds_in_hours + seconds), self.current
        self.seconds_in_hours += seconds


class EpisodeReader:
    """Reads one subject. Blocks, so it belongs on a database worker."""

    def __init__(
        self,
        reader: HistoryReader,
        subject: Subject,
        portion: Portion,
        hours: Mask | None = None,
        *,
        takes_reaching: bool = False,
    ) -> None:
        """The reader's mask cuts episodes. `hours` only chooses among them, by their start.

        With `takes_reaching`, any part of an episode will do.
        """
        self._reader = reader
        self._subject = subject
        self._hours = hours
        self._takes_reaching = takes_reaching
        self._window = reader.query.window
        self._entity = reader.entity(subject.target)
        self._estimate: EstimatedSource | None = None
        self._uses: UseReader | None = None
        # It has hourly figures for the time without states, and they cannot tell its episodes.
        self.is_unclear = False
        self.shortlist = Shortlist[EpisodeRow](portion)
        self._overall = Overall(self._window.zone)
        self._previous_end: float | None = None
        # These wait for their energy, which is read for many at once.
        self._waiting: list[EpisodeRow] = []

    def read(self) -> Overview | Problem | None:
        """Fill the shortlist. Returns None if a threshold meets values that are no numbers."""
        entity, subject, attribute = self._entity, self._subject, self._subject.attribute
        if subject.target.is_secret and not attribute:
            return Problem(id=entity.id, reason=Reason.WITHHELD)
        signal = entity.attribute_signal(attribute) if attribute else entity.state_signal()
        if signal is None:
            return self._reader.no_attribute(entity)
        if subject.threshold:
            self._estimate = self._estimate_of(signal)
        else:
            wants_gaps = GAP_STATES.intersection(map(str.lower, subject.states))
            signal = (_SignalWithGaps if wants_gaps else Signal)(Kind.DISCRETE, attribute=attribute)
            if self._was_in_another_state():
                entity.assume_in_lull(_OTHER_STATE)
        if self._estimate is None and (entity.states_from is None or subject.is_meter):
            return self._no_data()
        if subject.threshold and signal.kind is Kind.DISCRETE:
            return None
        return self._find(source_of(entity, signal, self._reader.query, with_hourly=False))

    def _estimate_of(self, signal: Signal) -> EstimatedSource | None:
        entity, subject, query = self._entity, self._subject, self._reader.query
        assert subject.threshold
        try:
            if subject.is_meter:
                return estimate_meter(entity, subject.threshold, query)
            return estimate_purged(entity, signal, subject.meter, query)
        except UnclearError:
            self.is_unclear = True
            return None

    def _was_in_another_state(self) -> bool:
        """Tell whether its oldest row is a change into the one wanted state, after a lull."""
        entity, subject = self._entity, self._subject
        wanted = set(map(str.lower, subject.states))
        if subject.attribute or not (lull := entity.lull) or entity.states_from == lull.start:
            return False
        # A word such as not_home or open stands for several states.
        is_one_state = len(thing_of(entity.id).states) == 2 or lull.next_state == STATE_HOME
        is_alone = wanted <= GAP_STATES or (len(wanted) == 1 and is_one_state)
        return is_alone and lull.is_change and subject.is_wanted(lull.next_state)

    def _no_data(self) -> Problem:
        if self._subject.is_meter and self._entity.states_from is not None:
            return Problem(id=self._entity.id, reason=Reason.NO_DATA)
        problem = self._reader.no_data(self._entity)
        # Statistics may well reach the window, and still tell of no episodes.
        return replace(problem, has_statistics=False)

    def _find(self, states: Source) -> Overview:
        entity, subject, estimate = self._entity, self._subject, self._estimate
        source = estimate.before(states, entity.start) if estimate else states
        assert source.start is not None
        if meter := subject.energy_from:
            self._uses = UseReader(
                self._reader, meter, estimate if meter is subject.target else None
            )
        overview = Overview(
            subject=subject,
            name=entity.name,
            unit=source.signal.unit,
            has_several_states=len(self._reader.query.states) > 1,
            known_from=source.start,
            estimated_until=min(estimate.end, entity.end) if estimate else None,
            is_excluded=entity.is_excluded,
            is_assumed=entity.is_assumed,
            is_thinned=entity.is_archived and subject.target.is_for_runs,
            unrecorded=entity.unrecorded,
            pricing=self._uses.pricing if self._uses else None,
        )

        @lru_cache(maxsize=256)
        def label(state: str) -> str | None:
            return "wanted" if subject.is_wanted(state) else None

        found: _HoursAggregator = _HoursAggregator(
            subject.threshold or label,
            subject.rule,
            lambda episode, values: self._take(overview, episode, values, found.latest_in_hours),
        )
        found.hours = self._hours
        builder = SeriesBuilder(
            source.signal,
            PeriodLayout([], self._window.zone),
            end=entity.end,
            mask=self._reader.mask,
            observers=[found],
        )
        add_up(source, [builder])
        found.finish()
        self._add_waiting()
        unknown = math.inf
        if self._hours:
            unknown = self._hours.seconds_in(source.start, entity.end) - found.seconds_in_hours
        overview.unavailable_seconds = min(builder.bucketer.unavailable_seconds, unknown)
        overview.figures, overview.totals = self._overall.figures(), self._overall.totals()
        if self._window.end - self._window.start > _FEW_DAYS_SECONDS:
            overview.figures = {"days": self._overall.days} | overview.figures
        if overview.reaching:
            # They would pass for the use of the hours, as `seconds` is their time.
            overview.totals = dict.fromkeys(overview.totals)
        overview.states_seen = list(found.states_seen)
        overview.value_range = (found.low, found.high) if found.low <= found.high else None
        return overview

    def _take(
        self, overview: Overview, episode: Episode, values: EpisodeValues, in_hours: float
    ) -> None:
        subject, entity, hours = self._subject, self._entity, self._hours
        previous_end, self._previous_end = self._previous_end, episode.end
        is_chosen = not hours or (episode.is_entered and hours.at(episode.start)[0])
        is_chosen |= self._takes_reaching and in_hours > 0
        overview.has_unchosen |= not is_chosen
        is_estimated = episode.start < (overview.estimated_until or 0)
        if not self._is_long_enough(episode, is_estimated=is_estimated):
            if is_chosen:
                overview.dropped += 1
                is_at_edge = not episode.is_entered or episode.end > entity.end - 1
                overview.has_dropped_at_edge |= is_at_edge
            return
        overview.seconds += in_hours if hours else episode.seconds
        if hours and not is_chosen:
            if in_hours:
                overview.reaching = episode
                overview.reaching_count += 1
                overview.reaching_seconds += in_hours
            last = episode.end if self._takes_reaching else episode.start + 1
            near = episode.start // HOUR * HOUR, math.ceil(last / HOUR) * HOUR
            overview.has_near_miss |= is_estimated and hours.seconds_in(*near) > 0
            return
        pause = episode.start - previous_end if previous_end and not is_estimated else math.inf
        if pause <= SHORT_PAUSE_SECONDS:
            overview.short_pauses += 1
            overview.longest_short_pause = max(overview.longest_short_pause, pause)
        overview.count += 1
        overview.estimated_count += is_estimated
        overview.has_cut_start |= not episode.is_entered
        use = EpisodeUse(Stretch(episode.start, episode.end))
        is_own_power = subject.threshold and subject.energy_from is subject.target
        if is_own_power and (to_kilowatts := conversion(overview.unit, "kW")):
            use.kwh = to_kilowatts(values.area / HOUR)
        if self._estimate and is_estimated:
            extremes = [values.low, values.high, *self._estimate.extremes(*use.time)]
            values.low, values.high = min(extremes), max(extremes)
        row = EpisodeRow(
            overview=overview, episode=episode, values=values, use=use, is_estimated=is_estimated
        )
        row.is_at_restart = values.first in GAP_STATES and entity.is_restart(episode.start)
        # Episodes that last no time can share a start.
        tie = f" {overview.count}" if previous_end == episode.start else ""
        self.shortlist.add((-episode.start, entity.id + tie), row)
        self._waiting.append(row)
        if len(self._waiting) >= MOST_STRETCHES:
            self._add_waiting()

    def _is_long_enough(self, episode: Episode, *, is_estimated: bool) -> bool:
        rule = self._subject.rule
        if not is_estimated:
            return rule.keeps(episode)
        hours = math.ceil(episode.end / HOUR) - episode.start // HOUR
        return min(_ESTIMATE_FACTOR * episode.seconds, hours * HOUR) >= rule.min_seconds

    def _add_waiting(self) -> None:
        rows, self._waiting = self._waiting, []
        if self._uses:
            self._uses.fill_in([row.use for row in rows])
        for row in rows:
            episode = row.episode
            has_start = episode.is_start_seen and not row.may_be_earlier
            left = self._window.end - episode.end
            has_end = episode.is_end_seen and left > MARGIN and not self._subject.rule.joins(left)
            self._overall.add(
                row.use,
                episode.seconds if has_start and has_end and not row.has_gaps else None,
                has_start=has_start,
                has_end=has_end,
                is_exact=not row.is_estimated,
            )
