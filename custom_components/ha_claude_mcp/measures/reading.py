"""Answers a gauge's question with the figure that get_history gives for the same window."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby, islice, takewhile
from math import inf
from operator import itemgetter
import time

from homeassistant.const import STATE_ON
from homeassistant.util import dt as dt_util

from ..common.clock import HOUR
from ..common.errors import RefusedError
from ..common.text import Text
from ..history.api import (
    RECORDER_BEHIND,
    ArchiveReader,
    EntityHistory,
    HistoryReader,
    Kind,
    Problem,
    Query,
    Reason,
    RecordedEntity,
    Result,
    Row,
    Series,
    StatesSummary,
    Target,
    Window,
    async_stream,
    figures_of,
    hours_mask,
    on_tick,
    read_run_events,
    significant,
    tick_after,
    unrecorded_among,
)
from ..home.access import Access
from ..home.bounds import quantity_of
from ..home.power import RUNNING_PAUSE_SECONDS, RUNNING_STATES, running_threshold
from ..home.units import conversion, unit_in
from ..home.values import Reading, Value, converter
from ..subscriptions.measures import AMOUNTS, MEASURES, OF_STATES, Measure
from ..watching.gauge import (
    STATISTICS_LAG,
    STATISTICS_SECONDS,
    Course,
    Figure,
    Point,
    Question,
    Subject,
)

# A figure is read after this long in any case, since a correction of statistics is no state.
_RECHECK_SECONDS = HOUR
# Of a sliding window, the first so many values are read. It is read again when those have left.
_MOST_POINTS = 1000
# An amount is partial if more of its window than this has no data.
_GAP_SHARE = 0.1
# Until the next read, no price is taken to be more than so many times the highest that is known.
_DEARER = 3
# A short window is about short runs, so a pause may only be this share of it.
_PAUSE_SHARE = 1 / 120
_EXTREMES = {"mean": Course.MEAN, "min": Course.MIN, "max": Course.MAX}
_LACKS = {
    Reason.NO_DATA: Text("measure.no_data"),
    Reason.NO_STATISTICS: Text("measure.no_data"),
    Reason.NO_ATTRIBUTE: Text("measure.no_attribute"),
    Reason.MIXED_SOURCES: Text("measure.mixed_sources"),
}


async def async_read_figures(
    access: Access, questions: Sequence[Question], *, seconds: float = inf
) -> list[Figure]:
    """Answer the first question, and the next until some time is up. Raises RefusedError."""

    def read(reader: HistoryReader) -> list[Figure]:
        if reader.is_recorder_behind:
            # What has been switched off since would still seem to be on.
            raise BehindError(RECORDER_BEHIND)
        figures, until = [], time.monotonic() + seconds
        for question in questions:
            figures.append(read_figure(reader, question))
            if time.monotonic() > until:
                break
        return figures

    return await async_stream(access, query_for(it.subject.entity_id for it in questions), read)


class BehindError(RefusedError):
    """The recorder has yet to write the latest changes."""


def query_for(entity_ids: Iterable[str]) -> Query:
    """Return the query of a reader that can answer for some entities."""
    now = on_tick(time.time())
    return Query(
        items=list(dict.fromkeys(entity_ids)),
        window=Window(now, now, dt_util.get_default_time_zone()),
        with_hints=False,
    )


def read_figure(
    reader: HistoryReader,
    question: Question,
    *,
    recheck: float = _RECHECK_SECONDS,
    most_points: int = _MOST_POINTS,
) -> Figure:
    """Answer a question. Blocks."""
    subject, _, end = question
    if subject.is_meter:
        recheck = STATISTICS_SECONDS + STATISTICS_LAG
    answer = _Answer(reader, question, most_points)
    figure = answer.figure()
    good_until = min(figure.good_until, end + recheck)
    return replace(figure, good_until=good_until, counted_seconds=answer.counted_seconds())


def pause_seconds(measure: Measure) -> int:
    """Return for how long a power may pause in one run."""
    return round(min(RUNNING_PAUSE_SECONDS, (measure.span or inf) * _PAUSE_SHARE))


def _readings(entity: RecordedEntity, subject: Subject) -> Iterator[tuple[float, Reading | None]]:
    """Yield what a gauge would have been given of an entity, oldest first."""
    if subject.counts_runs:
        runs = read_run_events(entity.budget, [entity.id], start=entity.start, end=entity.end)
        yield from (
            (moment, Row(STATE_ON, {})) for moment in (entity.start, *(it.time for it in runs))
        )
    else:
        has_cycles = "last_reset" in entity.attributes
        yield from entity.readings(
            is_whole=has_cycles or bool(subject.measure.attribute_of(entity.id))
        )


class _LackError(Exception):
    """There is no figure."""

    def __init__(self, lack: str, *, is_impossible: bool = True) -> None:
        self.figure = Figure(lack=lack, is_impossible=is_impossible)


class _Answer:
    """The reading of one figure."""

    def __init__(self, reader: HistoryReader, question: Question, most_points: int) -> None:
        self._most_points = most_points
        self._subject = subject = question.subject
        self._measure = subject.measure
        # A window that runs to now includes this very moment.
        end = on_tick(question.end) if subject.is_meter else tick_after(question.end)
        self._window = replace(reader.query.window, start=on_tick(question.start), end=end)
        self._attribute = self._measure.attribute_of(subject.entity_id)
        self._query = replace(
            reader.query, window=self._window, attribute=self._attribute, hours=self._measure.hours
        )
        self._reader = reader

    def counted_seconds(self, since: float = -inf, until: float = inf) -> float:
        """Return how much of the window counts, or of a part of it."""
        start, end = max(since, self._window.start), min(until, self._window.end)
        return hours_mask(self._query).seconds_in(start, end)

    def figure(self) -> Figure:
        try:
            if (figure := self._figure(self._measure.key)) is None:
                return Figure(lack=self._why_not(), is_impossible=True)
        except _LackError as err:
            return err.figure
        if self._series.summary is None and not figure.value and not self._subject.counts_moments:
            return Figure(lack=Text("measure.no_data"))
        if figure.value is None:
            return replace(figure, lack=Text("measure.no_data"))
        seconds = self.counted_seconds()
        is_partial = figure.is_partial or self._missing_seconds > _GAP_SHARE * seconds
        return self._with_past(
            replace(
                figure,
                is_partial=is_partial and self._measure.key in AMOUNTS,
                kept_days=self._kept_days(),
                known_seconds=seconds - self._missing_seconds,
                caught_up=figure.value * self._caught_up_share,
            )
        )

    @cached_property
    def _target(self) -> Target:
        subject = self._subject
        target = next((it for it in self._reader.targets if it.id == subject.entity_id), None)
        if target is None:
            raise _LackError(Text("measure.not_readable"))
        # Its older rows would give a figure that never moves.
        if not subject.is_meter and unrecorded_among(self._reader.budget, [target.id]):
            raise _LackError(Text("measure.not_recorded"))
        if self._measure.key not in OF_STATES:
            return target
        unit = unit_in(target.state.attributes) if target.state and not self._attribute else None
        if conversion(unit, "W") and self._measure.states <= RUNNING_STATES:
            return replace(target, threshold=running_threshold(unit))
        return replace(target, is_on=subject.wants)

    @cached_property
    def _history(self) -> EntityHistory:
        target = self._target
        if self._window.start >= self._window.end:
            raise _LackError(Text("measure.no_data"), is_impossible=False)
        pause = pause_seconds(self._measure) if target.threshold else 0
        self._reader = self._reader.asking(replace(self._query, merge_gap_seconds=pause))
        self._reader.expect([target])
        if isinstance(result := self._reader.read(target), Problem):
            lack = _LACKS.get(result.reason, Text("measure.not_readable"))
            may_come = result.reason in _LACKS and result.reason is not Reason.MIXED_SOURCES
            raise _LackError(lack, is_impossible=not may_come)
        return result

    @property
    def _series(self) -> Series:
        assert self._history.series
        return self._history.series

    @cached_property
    def _results(self) -> dict[tuple[str, ...], Result]:
        return figures_of(self._history)

    def _own(self, *path: str) -> float | None:
        result = self._results.get(path)
        return result.value if result else None

    def _figure(self, key: str) -> Figure | None:
        """Return a figure, or None if the entity has no such."""
        if key in OF_STATES:
            return self._of_states(key)
        if key == "cost":
            return self._cost()
        if key == "energy_kwh":
            return self._energy()
        series = self._series
        if key in _EXTREMES and (key,) in self._results:
            course = Course.OTHER if series.kind is Kind.DIRECTION else _EXTREMES[key]
            return self._in_unit_of_bounds(self._own(key), course)
        if key != "change" or self._to_kilowatts:
            return None
        if series.kind.is_meter:
            return self._in_unit_of_bounds(self._own("change"), Course.METER)
        if series.kind is not Kind.MEASUREMENT:
            return None
        first, last = self._own("first"), self._own("last")
        change = None if first is None or last is None else significant(round(last - first, 9))
        return self._in_unit_of_bounds(change, Course.LEVEL)

    @property
    def _to_kilowatts(self) -> Callable[[float], float | None] | None:
        return conversion(self._series.unit, "kW")

    def _in_unit_of_bounds(self, own: float | None, course: Course) -> Figure:
        device_class = None if self._attribute else self._subject.device_class
        sample = Value("", self._series.unit, device_class)
        unit = dict(self._measure.units).get(quantity_of(sample) or "", sample.unit)
        if (convert := converter(sample, sample._replace(unit=unit))) is None:
            raise _LackError(Text("measure.other_unit", own=sample.unit, unit=unit))
        if course in (Course.METER, Course.LEVEL):
            # A difference of 1 °C is 1.8 °F.
            factor = (convert(1) or 0) - (convert(0) or 0)
            return _figure(own, unit, course, lambda change: change * factor)
        return _figure(own, unit, course, convert)

    def _energy(self) -> Figure | None:
        series = self._series
        if series.kind is Kind.MEASUREMENT and (to_kilowatts := self._to_kilowatts):
            figure = _figure(self._own("energy_kwh"), "kWh", Course.AREA)
            return replace(figure, scale=(to_kilowatts(1) or 0) / HOUR)
        to_kwh = conversion(series.unit, "kWh") if series.counts_use else None
        return _figure(self._own("change"), "kWh", Course.METER, to_kwh) if to_kwh else None

    def _cost(self) -> Figure | None:
        if (cost := self._history.cost) is None:
            return None
        use = self._energy() or self._figure("change")
        assert use
        amount = self._own("estimated_cost" if cost.is_estimated else "cost")
        if prices := self._reader.costs.prices_for(self._target, self._series.unit, self._window):
            price = max(map(abs, (prices.grid or prices).by_hour.values()), default=0)
            price *= use.convert(use.scale) or 0
        else:
            price = abs(amount / use.own) * use.scale if amount and use.own else 0
        figure = _figure(amount, cost.currency, use.course)
        return replace(
            figure, scale=_DEARER * price or inf, is_rough=True, is_partial=cost.is_partial
        )

    def _of_states(self, key: str) -> Figure | None:
        subject, series = self._subject, self._series
        if subject.counts_moments:
            return self._of_moments() if key == "count" else None
        if series.threshold:
            total = self._own("threshold", key)
        elif series.kind is Kind.DISCRETE and subject.states and not series.ends:
            total = self._own("states", STATE_ON, key) or 0
        else:
            return None
        if key == "seconds":
            return _figure(total, "s", Course.AREA)
        return replace(_figure(total, None, Course.COUNT), is_rough=bool(series.threshold))

    def _of_moments(self) -> Figure | None:
        if runs := self._history.runs:
            if runs.excluded_event:
                raise _LackError(Text("measure.not_recorded"))
            return _figure(self._own("runs", "count"), None, Course.COUNT)
        if not self._attribute:
            return _figure(self._own("count"), None, Course.COUNT)
        summary = self._series.summary
        kinds = summary.states if isinstance(summary, StatesSummary) else {}
        count = sum(kinds[kind].count for kind in kinds if self._subject.wants(kind))
        return _figure(count, None, Course.COUNT)

    def _why_not(self) -> str:
        key = self._measure.key
        if key == "change" and self._to_kilowatts:
            return Text("measure.power_has_no_change")
        if key == "cost" and (self._series.counts_use or self._to_kilowatts):
            return Text("measure.no_price")
        others = [other for other in MEASURES if self._figure(other)]
        if not others and self._series.kind is Kind.DISCRETE:
            return Text("measure.needs_state")
        return Text("measure.has_others", measure=key, others=", ".join(others))

    @cached_property
    def _missing_seconds(self) -> float:
        history, series = self._history, self._series
        late = self.counted_seconds(until=history.coverage.start)
        if history.basis and history.basis.lacks:
            return self.counted_seconds()
        if self._subject.counts_moments:
            return late + series.no_data_seconds
        if not series.counts_use or history.basis:
            return late + series.no_data_seconds + series.unavailable_seconds
        # A meter catches up after a gap.
        away = history.gaps.unavailable
        return late + (self.counted_seconds(since=away.time) if away else 0)

    @property
    def _caught_up_share(self) -> float:
        change = self._own("change")
        return min(1, max(0, self._history.coverage.caught_up) / abs(change)) if change else 0

    def _kept_days(self) -> int | None:
        if self._subject.is_meter or self._measure.most_days <= 1:
            return None
        entity = self._reader.entity(self._target)
        has_statistics = (
            entity.metadata and not self._attribute and self._measure.key not in OF_STATES
        )
        is_archived = ArchiveReader.of(entity.budget).keeps(self._target, self._attribute)
        is_kept = has_statistics or (is_archived and not self._subject.counts_runs)
        days = entity.keep_days
        return days if days and days < self._measure.most_days and not is_kept else None

    def _with_past(self, figure: Figure) -> Figure:
        """Add the values that will be the first to leave a sliding window."""
        subject, span = self._subject, self._measure.span
        if subject.is_meter or not span:
            return figure
        # A change at the very start is counted, so it has yet to leave.
        start = self._window.start - (figure.course is Course.COUNT)
        edge, zone = self._window.start, self._window.zone
        counts, turn = self._measure.counts(edge, zone), self._measure.next_turn(edge, zone)
        readings = _readings(self._reader.entity(self._target, start), subject) if counts else ()
        readings = takewhile(lambda it: it[0] < turn, readings)
        points = ((moment, subject.number(moment, reading)) for moment, reading in readings)
        changes = (next(same) for _, same in groupby(points, itemgetter(1)))
        past: list[Point] = list(islice(changes, self._most_points))
        good_until = span + (past[-1][0] if len(past) == self._most_points else turn)
        if not past or past[0][0] > start:
            past.insert(0, (start, None))
        return replace(figure, past=past, good_until=good_until)


def _figure(
    own: float | None,
    unit: str | None,
    course: Course,
    convert: Callable[[float], float | None] = float,
) -> Figure:
    value = None if own is None else convert(own)
    value = None if value is None else significant(value, 10)
    return Figure(value=value, unit=unit, course=course, own=own or 0, convert=convert)
