"""Reads the statistics of several flows side by side, an hour at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
import heapq
from itertools import chain, groupby
import math

from homeassistant.core import valid_entity_id
from homeassistant.util import dt as dt_util

from ...common.clock import DAY, HOUR
from ..recorder.statistics import StatisticsReader
from ..records import SourceCoverage, StatisticsSpan, Stretch, heard_in
from ..window import FIVE_MINUTES
from .settings import Role


class FlowReader:
    """One flow's statistics. Blocks, so it belongs on a database worker."""

    def __init__(self, role: Role, statistic_id: str, statistics: StatisticsReader) -> None:
        self.role = role
        self.coverage = SourceCoverage(id=statistic_id)
        self._statistics = statistics
        self._minutes: dict[float, StatisticsSpan] = {}
        self._minutes_read = Stretch(0, 0)

    def hours(self, start: float, end: float) -> Iterator[tuple[FlowReader, StatisticsSpan]]:
        """Yield the hourly rows from a full hour on."""
        # The hour before shows whether the first one holds a false reading.
        slices = self._statistics.spans(start - HOUR, end, HOUR, meter=True)
        for span in chain.from_iterable(slices):
            if span.start >= start:
                self.cover(span)
                yield self, span

    def minutes(self, hour: float, *, ahead: float) -> list[StatisticsSpan]:
        """Return an hour's five-minute rows, reading so far ahead."""
        if not self._minutes_read.start <= hour < self._minutes_read.end:
            self._minutes_read = Stretch(hour, hour + ahead)
            slices = self._statistics.spans(
                hour - FIVE_MINUTES, hour + ahead, FIVE_MINUTES, meter=True
            )
            # With no row before it, a row's change is the whole sum.
            spans = (span for span in chain.from_iterable(slices) if not span.is_first)
            self._minutes = {span.start: span for span in spans}
        starts = range(int(hour), int(hour) + HOUR, FIVE_MINUTES)
        return [self._minutes[start] for start in starts if start in self._minutes]

    def cover(self, span: StatisticsSpan) -> None:
        """Take note of a row that counts."""
        coverage = self.coverage
        coverage.start, coverage.end = coverage.start or span.start, span.end
        coverage.heard[-1:] = heard_in([*coverage.heard[-1:], Stretch(span.start, span.end)])
        coverage.amount = (coverage.amount or 0) + abs(span.change)
        if span.miscount and not coverage.glitch_at:
            coverage.glitch_at = span.start


@dataclass(frozen=True, slots=True)
class FlowStep:
    """What the flows that have a row counted in an hour, or in five minutes."""

    start: float
    end: float
    changes: dict[FlowReader, float]
    # As the dashboard has them, with any false readings.
    shown: dict[FlowReader, float]


def read_steps(flows: list[FlowReader], start: float, end: float) -> Iterator[FlowStep]:
    """Yield the hours from a full hour on, and then the minutes that have no hourly row yet."""
    until = start
    for step in _joined([flow.hours(start, end) for flow in flows]):
        until = step.end
        yield step
    # An external statistic has only hours, and the others alone would give a wrong sum.
    if not all(valid_entity_id(flow.coverage.id) for flow in flows):
        return
    now = dt_util.utcnow().timestamp()
    for hour in range(int(max(until, now - now % HOUR - HOUR)), math.ceil(end), HOUR):
        for step, rows in _minutes(flows, hour, ahead=HOUR):
            if step.start < end:
                for flow, span in rows:
                    flow.cover(span)
                yield step


def in_minutes(hour: FlowStep, *, with_later_hours: bool) -> list[FlowStep]:
    """Return an hour in steps of five minutes, or none if those do not add up to it."""
    ahead = DAY if with_later_hours else HOUR
    steps = [step for step, _ in _minutes(list(hour.changes), hour.start, ahead=ahead)]
    for flow, change in hour.changes.items():
        total = math.fsum(step.changes.get(flow, 0) for step in steps)
        if not math.isclose(total, change, rel_tol=1e-6, abs_tol=1e-6):
            return []
    return steps


type _Rows = list[tuple[FlowReader, StatisticsSpan]]


def _minutes(flows: list[FlowReader], hour: float, *, ahead: float) -> list[tuple[FlowStep, _Rows]]:
    rows = [(flow, span) for flow in flows for span in flow.minutes(hour, ahead=ahead)]
    groups = (list(group) for _, group in groupby(sorted(rows, key=_start), _start))
    return [(_step(group), group) for group in groups]


def _joined(streams: list[Iterator[tuple[FlowReader, StatisticsSpan]]]) -> Iterator[FlowStep]:
    for _, group in groupby(heapq.merge(*streams, key=_start), _start):
        yield _step(list(group))


def _step(rows: _Rows) -> FlowStep:
    _, first = rows[0]
    changes = {flow: span.change for flow, span in rows}
    shown = {flow: span.change + span.miscount for flow, span in rows}
    return FlowStep(first.start, first.end, changes, shown)


def _start(row: tuple[FlowReader, StatisticsSpan]) -> float:
    return row[1].start
