"""Figures of history in place of states: a situation (`measure`), and a check (with `at`).

Neither reads the recorder. They have questions, which someone else answers.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

from homeassistant.const import STATE_UNKNOWN

from ...alerts.match import Match
from ...common.clock import Moment, earliest
from ...common.renaming import rename_member
from ...common.text import Text
from ...home.traits import class_meant
from ...home.values import Reading
from ...subscriptions.criteria import Criteria, may_cross, measure_of, meters_in
from ...subscriptions.measures import AMOUNTS, CAUGHT_UP
from ...subscriptions.models import Subscription
from ...subscriptions.reasons import Reason
from ..gauge import (
    PAUSE_SECONDS,
    STATISTICS_LAG,
    Figure,
    Gauge,
    Question,
    Subject,
    question_at,
)
from ..observation import UNKNOWN_ORIGIN, Interest, Observation, Origin
from .base import Owner
from .episode import Episode, Phase
from .levels import Level, level_of
from .scheduled import Check, ScheduleState
from .situation import Evaluation, Situation, SituationState

# An alert gives a figure that is at most this old. A later message's may be twice as old.
_FRESH_SECONDS = 60
# So much of a whole window must count before a mean is judged, and an amount against `below`.
_MEAN_SHARE, _AMOUNT_SHARE = 0.25, 0.9
# A check tries for this long to read the recorder, and then says that it cannot tell.
_PATIENCE_SECONDS = 600
# A day may be this old before it has any statistics.
_FIRST_DATA_SECONDS = 1800
# For a writer.
_CAUGHT_UP_MEANS = "a part is from an earlier time, in which the meter gave no readings"

type ReadingOf = Callable[[str], Reading | None]


class Measuring(ABC):
    """A trigger that has questions for history."""

    _owner: Owner
    # By entity id. They are to be given its changes.
    gauges: Mapping[str, Gauge] = {}

    @property
    def unreadable(self) -> dict[str, str]:
        """Return why the figures that it needs cannot be read, where new data will not mend it."""
        named = self._owner.subscription.entities.named_ids
        return {
            key: figure.lack
            for key, gauge in self.gauges.items()
            if (figure := gauge.figure) and figure.lack
            if figure.has_failed or (figure.is_impossible and key in named)
        }

    def present_figure(self, key: str) -> str | None:
        """Return the latest figure of an entity whose alert lasts."""
        value = self._figure_of(key).value
        return str(value) if value is not None and self._owner.alert_of(key) else None

    def prepare(self, now: Moment, message_due: float | None) -> None:
        """Have the figures of its alerts read shortly before a reminder or another late message."""
        if message_due is None or message_due > now.steady + _FRESH_SECONDS:
            return
        for key in self.gauges.keys() & self._owner.alert_keys:
            self.gauges[key].expire(self.gauges[key].answered_at + _FRESH_SECONDS)

    @abstractmethod
    def questions(self, now: float, reading_of: ReadingOf) -> Iterator[Question]:
        """Yield what it asks at a tick. Each must be answered."""

    @abstractmethod
    def answer(self, question: Question, figure: Figure, now: Moment) -> None:
        """Take a figure. What follows from it is decided afterwards."""

    def _figure_of(self, key: str) -> Figure:
        return (self.gauges[key].figure if key in self.gauges else None) or Figure()

    def _subject(self, entity_id: str) -> Subject:
        owner = self._owner
        device_class = class_meant(owner.home.traits(entity_id))
        return Subject(measure_of(owner.subscription), entity_id, device_class)

    def _evaluate(self, entity_id: str, figure: Figure) -> Evaluation:
        if figure.value is None:
            return Evaluation(Level.UNKNOWN)
        criteria = Criteria(self._owner.subscription, entity_id, str(figure.value))
        return Evaluation(level_of(criteria), criteria.value)

    def _note_lack(self, question: Question, figure: Figure, now: Moment) -> None:
        """Put it in `health`, unless the entity only came along with a place or a pattern."""
        subject = question.subject
        is_named = subject.entity_id in self._owner.subscription.entities.named_ids
        enough = min(_FIRST_DATA_SECONDS, _AMOUNT_SHARE * subject.measure.full_seconds)
        is_too_early = figure.counted_seconds < enough
        is_fault = figure.lack and is_named and (figure.is_impossible or not is_too_early)
        if figure.has_failed or (is_fault and self._owner.home.start_up_ends is None):
            self._owner.note_error(Text("measure.unreadable_some", cause=figure.lack), now.wall)


@dataclass(slots=True, kw_only=True)
class MeasuredState(SituationState):
    """What is stored of a measure. The figures are not."""

    # When the day, week or month ends that its episodes are of.
    window_ends: float | None = None


class Measured(Situation, Measuring):
    """A situation of each entity's figure. The gate lets it begin, but never ends it."""

    state_type = MeasuredState
    state: MeasuredState
    gauges: dict[str, Gauge]

    def __init__(self, owner: Owner, state: MeasuredState) -> None:
        super().__init__(owner, state)
        self.gauges = {}
        self._measure = measure_of(owner.subscription)
        # The alerts from before an edit, until their figure is known.
        self._adopted: set[str] = set()

    @property
    def interest(self) -> Interest:
        """Return what it follows: no change of value, only entities that come and go."""
        return Interest(self.subscription.entity_filter, self.subscription.entities, states=())

    @property
    def entity_ids(self) -> Collection[str]:
        """Return the entities of which it remembers something."""
        return {*super().entity_ids, *self.gauges}

    def questions(self, now: float, reading_of: ReadingOf) -> Iterator[Question]:
        """Yield what its gauges ask. An entity that is not up yet would seem to be gone."""
        is_starting, zone = self._home.start_up_ends is not None, self._home.zone
        for entity_id, gauge in self.gauges.items():
            reading = reading_of(entity_id)
            is_awaited = is_starting and reading is None and not gauge.subject.is_meter
            if not is_awaited and (question := gauge.question(now, zone, reading)):
                yield question

    def answer(self, question: Question, figure: Figure, now: Moment) -> None:
        """Take a figure, unless its day is over."""
        key, figure = question.subject.entity_id, figure.judged_by(self.subscription.threshold)
        if not ((gauge := self.gauges.get(key)) and gauge.answer(question, figure, now.wall)):
            return
        self._follow_calendar(now)
        start = self._measure.start(now.wall, self._home.zone)
        if not self._measure.span and question.start != start:
            return
        self._note_lack(question, figure, now)
        evaluation = self._evaluate(key, figure)
        if self._measure.hours and not (figure.counted_seconds or figure.has_failed):
            # Its hours have left the window, so the next ones are a new case.
            evaluation = Evaluation(Level.CLEAR)
        elif (seconds := too_early_by(self.subscription, figure)) and evaluation.level is Level.MET:
            evaluation = Evaluation(Level.UNKNOWN)
            gauge.expire(now.wall + seconds)
        self._evaluations[key] = evaluation
        self._met_values.pop(key, None)
        if evaluation.level is Level.MET:
            self._met_values[key] = str(evaluation.value)
        is_starting = self._home.start_up_ends is not None
        if is_starting and figure.is_impossible:
            # What it lacks, such as the dashboard's cost sensors, may be yet to load.
            gauge.expire()
        # No observation tells that a meter has been hidden, or taken off the dashboard.
        if gauge.subject.is_meter and figure.is_impossible and not is_starting:
            self._end(key)
            self._owner.close(key)
        elif key in self._adopted and self._is_ended_by(key, evaluation.level):
            self._end(key)
            self._owner.resolve_by_edit(self._match(key, evaluation, now, UNKNOWN_ORIGIN), now)
        if figure.value is not None:
            self._adopted.discard(key)

    def decide(self, now: Moment, origin: Origin = UNKNOWN_ORIGIN) -> None:
        """Act on the figures, and on the time."""
        self._follow_calendar(now)
        super().decide(now, origin)

    def next_due(self, now: Moment) -> float | None:
        """Return the steady time at which to call `decide`."""
        ends = self.state.window_ends
        return earliest(super().next_due(now), ends and now.steady_at(ends))

    def adopt(self, key: str) -> bool:
        """Carry on an alert from before an edit, and tell whether that was possible."""
        self._adopted.add(key)
        return super().adopt(key)

    def forget(self, entity_id: str) -> None:
        """Leave out an entity that is no longer selected."""
        super().forget(entity_id)
        self.gauges.pop(entity_id, None)

    def rename(self, old_id: str, new_id: str) -> None:
        """Move what is known of an entity to its new id."""
        super().rename(old_id, new_id)
        rename_member(self._adopted, old_id, new_id)
        if self.gauges.pop(old_id, None):
            self._add_gauge(new_id)

    def _take(self, observation: Observation) -> None:
        """Take note of an entity, and have the unit of the bounds settled for it."""
        self._criteria(observation.entity_id, observation.new)
        self._add_gauge(observation.entity_id)

    def _add_gauge(self, entity_id: str) -> None:
        subject, gauge = self._subject(entity_id), self.gauges.get(entity_id)
        if gauge is None or gauge.subject != subject:
            self.gauges[entity_id] = Gauge(subject, partial(may_cross, self.subscription))

    def _follow_calendar(self, now: Moment) -> None:
        """End all that was of an earlier day, week or month, whether or not its end was seen."""
        state = self.state
        ends = state.window_ends
        state.window_ends = self._measure.next_start(now.wall, self._home.zone)
        if ends == state.window_ends:
            return
        self._owner.saver.save_soon()
        # A clock that is put back begins no new day.
        if ends is not None and now.wall >= ends:
            self._met_values.clear()
            self._evaluations.clear()
            for key in list(self._episodes):
                self._review(key, Evaluation(Level.CLEAR), now, UNKNOWN_ORIGIN)

    @property
    def _is_ended_by_gate(self) -> bool:
        return False

    def _is_rearmed(self, _key: str, episode: Episode) -> bool:
        return episode.phase is Phase.PASSED_OVER

    def _needs_arming(self, _key: str) -> bool:
        return False

    def _complete(self, key: str, episode: Episode, now: Moment) -> bool:
        if not self._is_allowed:
            return False
        if key in self._met_values and now.wall - self.gauges[key].answered_at > _FRESH_SECONDS:
            self.gauges[key].expire()
            return False
        return super()._complete(key, episode, now)

    def _match(self, key: str, evaluation: Evaluation, now: Moment, origin: Origin) -> Match:
        figure = self._figure_of(key)
        details = {CAUGHT_UP: _CAUGHT_UP_MEANS} if figure.caught_up else {}
        return replace(
            super()._match(key, evaluation, now, origin), unit=figure.unit, details=details
        )


def too_early_by(subscription: Subscription, figure: Figure) -> float:
    """Return how many more seconds must count before a figure stands for its window."""
    measure, share = measure_of(subscription), 0.0
    if measure.key == "mean":
        share = _MEAN_SHARE
    elif measure.span and measure.key in AMOUNTS and figure.falls_short_of(subscription.threshold):
        share = _AMOUNT_SHARE
    return max(0, share * measure.full_seconds - figure.counted_seconds)


@dataclass(slots=True, kw_only=True)
class MeasuredCheckState(ScheduleState):
    """What is stored of a check of figures."""

    # The time of the check that waits for its figures.
    owed: float | None = None


class MeasuredCheck(Check, Measuring):
    """Judges the figures as they were at its time, which history can tell later too."""

    state_type = MeasuredCheckState
    state: MeasuredCheckState

    def __init__(self, owner: Owner, state: MeasuredCheckState) -> None:
        super().__init__(owner, state)
        self._figures: dict[Question, Figure | None] = {}
        self._asks_from = 0.0
        self._failing_since: float | None = None

    def questions(self, now: float, _reading_of: ReadingOf) -> Iterator[Question]:
        """Yield the questions of the check that is owed, once its statistics are there."""
        due, home = self.state.owed, self._home
        if due is None or self._figures or home.start_up_ends is not None:
            return
        if now < max(due + STATISTICS_LAG, self._asks_from):
            return
        for subject in map(self._subject, self._members):
            # A check at midnight is of the day that ends then.
            start = question_at(subject, due - 1e-3, home.zone).start
            question = question_at(subject, due + STATISTICS_LAG * subject.is_meter, home.zone)
            question = question if subject.measure.span else question._replace(start=start)
            self._figures[question] = None
            yield question

    def answer(self, question: Question, figure: Figure, now: Moment) -> None:
        """Take a figure, and make the check once all are there."""
        if question not in self._figures:
            return
        figure = self._figures[question] = figure.judged_by(self.subscription.threshold)
        self._note_lack(question, figure, now)
        figures = {key.subject.entity_id: it for key, it in self._figures.items() if it}
        if len(figures) < len(self._figures):
            return
        self._figures = {}
        if any(item.has_failed for item in figures.values()):
            self._failing_since = self._failing_since or now.wall
            self._asks_from = now.wall + PAUSE_SECONDS
            if now.wall < self._failing_since + _PATIENCE_SECONDS:
                return
        self._tell(figures, now)

    @property
    def _members(self) -> list[str]:
        # Whether a meter is exposed is known only once it has been read.
        selected = self._home.select(self.subscription.entities)
        return list(dict.fromkeys((*selected, *meters_in(self.subscription))))

    def _run(self, due: float, now: Moment, *, was_missed: bool) -> None:
        self._figures, self.state.owed = {}, due
        if not self._owner.gate.only_if_holds(now.wall):
            self._find_nothing(due, now, Reason.ONLY_IF_FALSE)
            self._tell({}, now)
        elif not self._members:
            self._tell({}, now)

    def _tell(self, figures: Mapping[str, Figure], now: Moment) -> None:
        state, subscription = self.state, self.subscription
        due = state.owed or now.wall
        state.owed = self._failing_since = None
        self._owner.saver.save_now()
        listed = {}
        for key in filter(figures.__contains__, self._home.select(subscription.entities)):
            figure = figures[key]
            if (evaluation := self._evaluate(key, figure)).level is Level.MET:
                listed[key] = f"{evaluation.value} {figure.unit or ''}".strip()
            elif figure.lack and (
                key in subscription.entities.named_ids or not figure.is_impossible
            ):
                listed[key] = STATE_UNKNOWN
        if listed:
            self._owner.fire(Match(due, subscription.event_type, listed=listed), now)
        if subscription.only_time:
            self._owner.finish()
