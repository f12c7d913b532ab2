"""Says when one entity's figure must be read again. Pure: time is an argument.

Only history judges a figure. Between two reads, a gauge estimates it from the states that enter the
window and those that leave it, and asks again when that estimate may have passed a bound.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo
from enum import Enum, auto
from itertools import chain
from math import inf
from typing import NamedTuple

from homeassistant.const import ATTR_UNIT_OF_MEASUREMENT

from ..common.text import Text
from ..common.validators import to_number
from ..home.conditions import GAP_STATES, Threshold
from ..home.energy_items import METERS
from ..home.power import RUNNING_WATTS, watts_of
from ..home.states import is_among
from ..home.things import thing_of
from ..home.units import rounded, unit_in
from ..home.values import Reading, Value, value_of
from ..subscriptions.measures import OF_STATES, Measure

# Gauges are asked at the multiples of this, so that their reads come together.
_TICK_SECONDS = 15
# The least time between two reads of a figure.
PAUSE_SECONDS = 40
# Of a sliding window, at least so many values are kept that have yet to leave it.
_LEAST_ROOM = 2000
STATISTICS_SECONDS = 300
# Core compiles its statistics ten seconds after their end.
STATISTICS_LAG = 29
# A figure that lacks data, while its entity has a value, is read again after this long.
_LACK_SECONDS = 300
# A meter that moves by this share may have been reset, or have given a false reading.
_LEAP_SHARE = 0.1

# A time, and the number from then on. None is a gap.
type Point = tuple[float, float | None]


class Subject(NamedTuple):
    """A measure of one entity or meter."""

    measure: Measure
    entity_id: str
    device_class: str | None

    @property
    def is_meter(self) -> bool:
        """Tell whether it is a sum of the Energy dashboard's statistics, which has no states."""
        return self.entity_id in METERS

    @property
    def counts_runs(self) -> bool:
        """Tell whether it is about the runs of an automation or a script."""
        measure = self.measure
        is_plain = measure.key == "count" and not measure.attribute and measure.states <= {"on"}
        return is_plain and self.entity_id.startswith(("automation.", "script."))

    @property
    def counts_moments(self) -> bool:
        """Tell whether it is about runs or presses, which do not last."""
        return self.counts_runs or thing_of(self.entity_id).is_momentary

    @property
    def states(self) -> frozenset[str | float]:
        """Return the states that count: `to_state`, or else those in which it is in use."""
        thing = thing_of(self.entity_id)
        return self.measure.states or frozenset(("home",) if thing.is_tracked else thing.active)

    def wants(self, value: str) -> bool:
        """Tell whether a value counts."""
        is_state = not self.measure.attribute
        entity_id, device_class = (self.entity_id, self.device_class) if is_state else ("", None)
        return is_among(self.states, entity_id, device_class, value)

    def number(self, moment: float, reading: Reading | None) -> float | None:
        """Return a reading as a number. What is counted or timed is 1, and each press is higher."""
        if reading is None:
            return None
        value = value_of(reading, self.measure.attribute_of(self.entity_id))
        if self.measure.key not in OF_STATES:
            return to_number(value)
        if self.counts_moments:
            return moment
        if value in GAP_STATES:
            return None
        unit = None if self.measure.attribute else unit_in(reading.attributes)
        if unit and (watts := watts_of(Value(value, unit))) is not None:
            return watts > RUNNING_WATTS
        return self.wants(value)


class Question(NamedTuple):
    """Asks for a figure over [start, end]."""

    subject: Subject
    start: float
    end: float


class Course(Enum):
    """How an entity's numbers make its figure."""

    # The last less the first.
    LEVEL = auto()
    # The same, but for its resets.
    METER = auto()
    # The number times its seconds.
    AREA = auto()
    # How often the number rose.
    COUNT = auto()
    MEAN = auto()
    MIN = auto()
    MAX = auto()
    # In a way that cannot be foreseen, as for the mean of a direction.
    OTHER = auto()


@dataclass(frozen=True, slots=True, kw_only=True)
class Figure:
    """History's answer."""

    # In the unit of the bounds. If it is None, `lack` says why.
    value: float | None = None
    unit: str | None = None
    lack: str | None = None
    # The lack is not one of data, so time will not mend it.
    is_impossible: bool = False
    # The recorder gave no answer.
    has_failed: bool = False
    # It is an amount, and much of its window has no data.
    is_partial: bool = False
    # Set if its window can be longer than this, and what is older is purged.
    kept_days: int | None = None
    course: Course = Course.OTHER
    # The value in the entity's own unit, and what turns that into the unit of the bounds.
    own: float = 0
    convert: Callable[[float], float | None] = float
    # What each step or each second's number adds to `own`.
    scale: float = 1
    # That is only the most, as for a price. Or a count joins runs across their pauses.
    is_rough: bool = False
    # The seconds of its window that count, and those of them that have a value.
    counted_seconds: float = 0
    known_seconds: float = 0
    # About how much of the value was used at other times, and only arrived after a meter's gap.
    caught_up: float = 0
    # The first values of a sliding window.
    past: Sequence[Point] = ()
    # After this, states cannot tell what becomes of it.
    good_until: float = inf

    def judged_by(self, threshold: Threshold | None) -> Figure:
        """Return it with no value if it may meet the bounds only because of a gap in the data."""
        if threshold is None or self.value is None:
            return self
        if self.is_partial and self.falls_short_of(threshold):
            return replace(self, value=None, lack=Text("measure.partial"))
        if threshold.holds(self.value) and not threshold.holds(self.value - self.caught_up):
            return replace(self, value=None, lack=Text("measure.only_caught_up"))
        return self

    def falls_short_of(self, threshold: Threshold | None) -> bool:
        """Tell whether it is under `below`, as an amount of too short a time would be."""
        below = threshold.below if threshold else None
        return below is not None and self.value is not None and 0 <= self.value < below


class _Drift:
    """Running totals of the numbers since a moment: extremes, rises and area."""

    def __init__(self, moment: float, number: float | None) -> None:
        self.moment = moment
        self.first = self.last = number
        self.low, self.high = (inf, -inf) if number is None else (number, number)
        self.rises = 0
        self.area = self.seconds = 0.0
        # It has dropped out or come back.
        self.has_turned = False
        self.has_leapt = False

    @property
    def net(self) -> float:
        return 0 if self.last is None or self.first is None else self.last - self.first

    @property
    def has_moved(self) -> bool:
        return self.low < self.high

    def advance(self, moment: float) -> None:
        if (seconds := moment - self.moment) > 0:
            self.moment = moment
            if self.last is not None:
                self.area += self.last * seconds
                self.seconds += seconds

    def take(self, moment: float, number: float | None) -> None:
        self.advance(moment)
        last, self.last = self.last, number
        if number is None or last is None:
            self.has_turned |= number is not last
        elif number > last:
            self.rises += 1
            self.high = max(self.high, number)
        else:
            self.low = min(self.low, number)
            self.has_leapt |= last - number > _LEAP_SHARE * abs(last)


class Gauge:
    """Estimates one entity's figure from its readings, and asks history when in doubt."""

    def __init__(self, subject: Subject, may_cross: Callable[[float, float], bool]) -> None:
        self.subject = subject
        self.figure: Figure | None = None
        # When that came.
        self.answered_at = -inf
        self._may_cross = may_cross
        self._question: Question | None = None
        self._asked_at = self._paused_at = -inf
        self._good_until = -inf
        # When the window or the hours next begin or end, and whether what comes until then counts.
        self._next_edge = inf
        self._is_counting = True
        self._is_waiting = False
        # The numbers since the question, the same for the window's start, and those in between.
        self._entered = self._left = _Drift(0, None)
        self._points: deque[Point] = deque()
        self._room = _LEAST_ROOM
        self._scale_marks: object = None

    def take(self, moment: float, reading: Reading | None) -> None:
        """Take a reading. This runs for every change of the entity."""
        if not self._is_counting:
            return
        entered = self._entered
        if reading and _scale_marks(reading) != self._scale_marks:
            entered.has_turned = True
        if (number := self.subject.number(moment, reading)) == entered.last:
            return
        may_be_false = self._leaps_up_to(number) and not self._is_in_doubt(moment)
        entered.take(moment, number)
        if may_be_false and self._is_in_doubt(moment):
            # History can tell a false reading only by the next one.
            self._paused_at = moment
        if span := self.subject.measure.span:
            if len(self._points) < self._room:
                self._points.append((moment, number))
            else:
                self.expire(moment + span)

    def expire(self, at: float = -inf) -> None:
        """Have the figure read at the next chance, or the first after a time."""
        self._good_until = min(self._good_until, at)

    def question(self, now: float, zone: tzinfo, reading: Reading | None) -> Question | None:
        """Return what to ask history at a tick, if anything. `answer` must follow."""
        # What tips a day in its last minute has no later chance.
        is_paused = 0 <= now - self._paused_at < PAUSE_SECONDS < self._next_edge - now
        if self._is_waiting or is_paused:
            return None
        if self._asked_at <= now < self._good_until and not self._is_in_doubt(now):
            return None
        self._question = question_at(self.subject, now, zone)
        self._asked_at = self._paused_at = now
        measure = self.subject.measure
        self._is_waiting, self._is_counting = True, measure.counts(now, zone)
        self._next_edge = min(measure.next_start(now, zone) or inf, measure.next_turn(now, zone))
        self._good_until = self._next_edge
        self._entered = _Drift(
            now, self.subject.number(now, reading if self._is_counting else None)
        )
        self._scale_marks = reading and _scale_marks(reading)
        self._points.clear()
        return self._question

    def answer(self, question: Question, figure: Figure, now: float) -> bool:
        """Take a figure, and tell whether it is the one that was asked for."""
        if question != self._question:
            return False
        self.figure, self.answered_at, self._is_waiting = figure, now, False
        self.expire(figure.good_until)
        lacks_data = figure.value is None and not (figure.is_impossible or figure.has_failed)
        if lacks_data and self._entered.last is not None:
            self.expire(self._asked_at + _LACK_SECONDS)
        self._room = max(_LEAST_ROOM, 2 * len(figure.past))
        self._points.extendleft(reversed(figure.past[1:]))
        self._left = _Drift(*figure.past[0]) if figure.past else _Drift(question.start, None)
        return True

    def _leaps_up_to(self, number: float | None) -> bool:
        last, is_meter = self._entered.last, self.figure and self.figure.course is Course.METER
        return bool(is_meter and last and number and number - last > _LEAP_SHARE * abs(last))

    def _is_in_doubt(self, now: float) -> bool:
        figure, entered, left, points = self.figure, self._entered, self._left, self._points
        if figure is None or figure.has_failed:
            return False
        entered.advance(now)
        if span := self.subject.measure.span:
            while points and points[0][0] <= now - span:
                left.take(*points.popleft())
            left.advance(now - span)
        if entered.has_turned or left.has_turned:
            return True
        return figure.value is not None and self._may_have_crossed(figure)

    def _may_have_crossed(self, figure: Figure) -> bool:
        entered, left, own = self._entered, self._left, figure.own
        estimates: Iterable[float]
        match figure.course:
            case Course.COUNT:
                # A run whose beginning has left the window may count from its next burst.
                is_split = figure.is_rough and left.has_moved
                estimates = own - left.rises, own + entered.rises + is_split
            case Course.METER if entered.has_leapt or left.has_leapt:
                return True
            case Course.METER | Course.LEVEL:
                estimates = _moved(figure, entered.net, left.net)
            case Course.AREA:
                estimates = _moved(figure, entered.area, left.area)
            case Course.MEAN:
                seconds = figure.known_seconds + entered.seconds - left.seconds
                area = own * figure.known_seconds + entered.area - left.area
                estimates = [rounded(area / seconds)] if seconds > 0 else []
            case Course.MIN | Course.MAX:
                is_min = figure.course is Course.MIN
                estimates = [min(own, entered.low) if is_min else max(own, entered.high)]
                # The extreme was rounded, so one that is nearly it may be it.
                lead = (left.low - own if is_min else own - left.high) - abs(own) * 1e-5
                if lead <= 0 and all(self._is_across(figure, it) for it in self._still_inside()):
                    return True
            case _:
                return entered.has_moved or left.has_moved
        return any(self._is_across(figure, estimate) for estimate in estimates)

    def _is_across(self, figure: Figure, own: float) -> bool:
        """Tell whether a number in the entity's unit is beyond a bound, as seen from the figure."""
        value, other = figure.value, figure.convert(own)
        return value is None or other is None or self._may_cross(*sorted((value, other)))

    def _still_inside(self) -> Iterator[float]:
        """Yield the numbers that are known to be in a sliding window, newest first."""
        points = (number for _, number in reversed(self._points))
        inside = chain([self._entered.last], points, [self._left.last])
        return (number for number in inside if number is not None)


def next_tick(moment: float) -> float:
    """Return when gauges are next asked."""
    return moment - moment % _TICK_SECONDS + _TICK_SECONDS


def question_at(subject: Subject, moment: float, zone: tzinfo) -> Question:
    """Return the question for the present figure. A meter's window ends with its statistics."""
    measure, end = subject.measure, moment
    if subject.is_meter:
        end = (moment - STATISTICS_LAG) // STATISTICS_SECONDS * STATISTICS_SECONDS
    return Question(subject, measure.start(end if measure.span else moment, zone), end)


def _moved(figure: Figure, entered: float, left: float) -> Iterable[float]:
    if not figure.is_rough:
        return [figure.own + (entered - left) * figure.scale]
    most = (abs(entered) + abs(left)) * figure.scale if entered or left else 0
    return figure.own - most, figure.own + most


def _scale_marks(reading: Reading) -> object:
    """Return what makes a meter's numbers comparable with each other."""
    return reading.attributes.get(ATTR_UNIT_OF_MEASUREMENT), reading.attributes.get("last_reset")
