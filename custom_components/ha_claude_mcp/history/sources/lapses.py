"""Finds a meter's gap across the edge of a window or of its hours, which moves use over that edge.

A meter counts on while it is not heard, and all of that arrives with its next reading.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
import math
from typing import NamedTuple

from homeassistant.util import dt as dt_util

from ...common.clock import DAY, HOUR
from ...home.conditions import GAP_STATES
from ...home.units import conversion
from ..aggregate.mask import Mask
from ..aggregate.steps import Steps
from ..caveats import Caveat, Caveats
from ..figures import significant
from ..models import EntityHistory, Kind, MeterSummary, Summary, Target
from ..recorder.executor import Budget
from ..recorder.runs import Runs
from ..recorder.statistics import find_statistics, read_hours
from ..records import StatisticsSpan, Stretch, seconds_within
from ..signal import Readings, Signal
from ..window import Window
from .base import Changes, End, Opening, Piece, Span
from .entity import RecordedEntity
from .reconcile import MeterSteps

# A smaller share of the window's change is not worth marking, nor is a shorter time.
_CLEAR_SHARE = 0.05
_LEAST_SECONDS = HOUR / 2
# A hole in statistics is followed so far, and a meter catches up so soon after its gap.
_REACH = 92 * DAY
_CATCH_UP_SECONDS = 2 * HOUR


class _Lapse(NamedTuple):
    """A gap, and about how much of the use before the edge arrived after it."""

    gap: Stretch
    amount: float
    # The meter began anew in the gap, so that use never arrived.
    is_lost: bool


class _Arrival(NamedTuple):
    """What a meter counted with one reading, or in one hour."""

    change: float
    reading: float | None


def with_lapses(budget: Budget, history: EntityHistory, window: Window) -> EntityHistory:
    """Mark a meter whose change covers other times than the window. Blocks."""
    series = history.series
    if not series or not isinstance(series.summary, MeterSummary) or series.is_price:
        return history
    least = _least(series.summary)

    def across(edge: float) -> Iterator[_Lapse]:
        for statistic_id in _with_gaps(budget, history, window, edge):
            lapse = _lapse_across(budget, statistic_id, edge, history.unit)
            if lapse and lapse.amount > least:
                yield lapse

    gained = [it for it in across(window.start) if not it.is_lost and it.gap.end < window.end]
    lacking = [lapse.gap for lapse in across(window.end)]
    for gap, _, _ in sorted(gained)[:1]:
        coverage = replace(history.coverage, caught_up=sum(lapse.amount for lapse in gained))
        history = replace(history, counted_from=gap.start, coverage=coverage)
        history.caveats.add(
            Caveat.LAPSE,
            f"{_no_readings(gap, window)}, so change also holds what was used from counted_from "
            "up to this window, as on the Energy dashboard.",
        )
    for gap in sorted(lacking)[:1]:
        history = replace(history, counted_until=max(gap.start, window.start))
        history.caveats.add(
            Caveat.LAPSE,
            f"{_no_readings(gap, window)}, so change lacks what was used after counted_until, "
            "as on the Energy dashboard.",
        )
    return history


def _no_readings(gap: Stretch, window: Window) -> str:
    return f"A meter gave no readings from {window.iso(gap.start)} to {window.iso(gap.end)}"


def _with_gaps(budget: Budget, history: EntityHistory, window: Window, edge: float) -> list[str]:
    """Return the statistics that may have a gap at an edge."""
    if edge >= dt_util.utcnow().timestamp():
        return []
    if basis := history.basis:
        ids = [source.id for source in basis.sources]
        is_off = bool(Runs.of(budget).outages(edge - 1, edge + 1))
        found = [
            source.id
            for source in basis.sources
            if is_off or not (source.start or math.inf) <= edge <= (source.end or 0)
        ]
    else:
        assert history.series
        ids = [history.id]
        has_gaps = history.series.no_data_seconds or history.series.unavailable_seconds
        found = [history.id] if has_gaps or history.coverage.start > window.start else []
    if edge == window.start and (basis or history.coverage.hourly_until):
        found += _after_a_hole(budget, [item for item in ids if item not in found], edge)
    return found


def _after_a_hole(budget: Budget, ids: list[str], edge: float) -> list[str]:
    """Return the statistics with no row before an edge's hour, which the window cannot show."""
    statistics = find_statistics(budget, ids)
    hours = read_hours(budget, list(statistics.values()), int(edge // HOUR), 1)
    return [item for item, (step,) in zip(statistics, hours, strict=True) if step is None]


def _lapse_across(
    budget: Budget, statistic_id: str, edge: float, unit: str | None
) -> _Lapse | None:
    target = Target(statistic_id, budget.hass.states.get(statistic_id))
    entity = RecordedEntity(budget, target, start=edge, end=edge + HOUR)
    signal = entity.state_signal()
    outages = Runs.of(budget).outages(edge - _REACH, edge + _REACH) if entity.is_entity else []
    outage = next((item for item in outages if item.start < edge <= item.end), None)
    has_states = entity.is_recorded and entity.reader.last_valid_row(edge) is not None
    found = (_in_states if has_states else _in_statistics)(entity, signal, outage)
    if not found or edge - found[0].start < _LEAST_SECONDS or not found[1]:
        return None
    gap, (first, *later) = found
    # A meter that slept comes back with an ordinary step.
    amount = abs(first.change) - sum(abs(item.change) for item in later)
    amount *= (edge - gap.start) / gap.seconds
    if convert := conversion(signal.unit, unit):
        amount = convert(amount) or 0
    return _Lapse(gap, amount, is_lost=math.isclose(first.change, first.reading or 0))


def _in_states(
    entity: RecordedEntity, signal: Signal, outage: Stretch | None
) -> tuple[Stretch, list[_Arrival]] | None:
    """Return the gap at an entity's start, and the first two steps after it."""
    reader, edge = entity.reader, entity.start
    starts = [outage.start] if outage else []
    if reader.state_before(edge) in GAP_STATES and (since := reader.since(edge)):
        starts.append(since.time)
    if not starts or not (back := reader.first_valid(edge)):
        return None
    steps = MeterSteps(entity, signal).read(edge, back.time + _CATCH_UP_SECONDS)
    arrivals = (_Arrival(step, signal.value(reader.at(moment))) for moment, step in steps if step)
    return Stretch(min(starts), back.time), list(islice(arrivals, 2))


def _in_statistics(
    entity: RecordedEntity, signal: Signal, outage: Stretch | None
) -> tuple[Stretch, list[_Arrival]] | None:
    """Return the gap at an entity's start, and the first two hours that count after it."""
    edge = entity.start
    if not (statistics := entity.usable_statistics(signal, Caveats())) or not statistics.has_sum:
        return None
    for reach in (DAY, _REACH):
        slices = statistics.spans(edge - reach, edge + reach, HOUR, meter=True)
        rows: list[StatisticsSpan] = list(chain.from_iterable(slices))
        before = [row for row in rows if row.end <= edge]
        after = [row for row in rows if row.end > edge]
        if before and after and not outage and after[-1].start > after[0].start + _CATCH_UP_SECONDS:
            break
    if not before or not after or not (outage or before[-1].end < after[0].start):
        return None
    gap = outage or Stretch(before[-1].end, after[0].start)
    soon = [row for row in after if gap.end < row.end and row.start < gap.end + _CATCH_UP_SECONDS]
    return gap, [_Arrival(row.change, row.reading) for row in soon if row.change][:2]


class MovedUse:
    """Watches a meter's pieces for gaps that move use into or out of the time that counts."""

    def __init__(self, signal: Signal, mask: Mask, outages: Sequence[Stretch]) -> None:
        self._signal = signal
        self._mask = mask
        self._outages = outages
        self._steps = Steps(increasing=signal.kind is Kind.TOTAL_INCREASING)
        self._heard_at: float | None = None
        self._is_away = False
        # The latest gap, and the moment and the size of the step that ended it.
        self._suspect: tuple[Stretch, float, float] | None = None
        self._moved: dict[Stretch, float] = {}

    def take(self, piece: Piece) -> None:
        """Take the next piece."""
        match piece:
            case Span() if piece.row.change or not seconds_within(
                self._outages, piece.start, piece.end
            ):
                self._is_away = piece.start > (self._heard_at or math.inf)
                self._hear(piece.start, piece.row.change)
                self._heard_at = piece.end
            case Opening():
                value, last_valid, _ = piece.values[self._signal]
                self._heard_at, self._is_away = piece.time, value is None
                if last_valid is not None:
                    self._steps.remember(last_valid)
            case Changes():
                self._take_rows(piece.batch.times, piece.readings[self._signal])
            case End():
                self._settle(0)

    def _take_rows(self, times: list[float], readings: Readings) -> None:
        is_plain = not (readings.has_gaps or self._is_away or self._suspect or self._outages)
        if is_plain and times:
            self._heard_at = times[-1]
            self._steps.remember(readings.values[-1])
            return
        cycle_starts = set(readings.cycle_starts)
        for index, (moment, value) in enumerate(zip(times, readings.values, strict=True)):
            self._steps.is_new_cycle |= index in cycle_starts
            if value is None:
                self._is_away = True
            else:
                self._hear(moment, self._steps.take(value))

    def _hear(self, moment: float, step: float) -> None:
        if step:
            self._settle(step)
        gap = Stretch(self._heard_at or moment, moment)
        if gap.seconds >= _LEAST_SECONDS and (self._is_away or seconds_within(self._outages, *gap)):
            self._suspect = gap, moment, step
        self._heard_at, self._is_away = moment, False

    def _settle(self, next_step: float) -> None:
        if self._suspect:
            (gap, moment, step), self._suspect = self._suspect, None
            share = self._mask.seconds_in(*gap) / gap.seconds
            # A meter that slept comes back with an ordinary step.
            surplus = max(abs(step) - abs(next_step), 0)
            self._moved[gap] = surplus * (self._mask.at(moment)[0] - share)

    @property
    def amount(self) -> float:
        """Return about how much too high the change is."""
        return sum(self._moved.values())

    def note(self, summary: Summary | None, window: Window, caveats: Caveats) -> None:
        """Add a caveat if enough was moved to matter."""
        moved = self.amount
        if isinstance(summary, MeterSummary) and abs(moved) > _least(summary):
            gap = max(self._moved, key=lambda gap: abs(self._moved[gap]))
            caveats.add(
                Caveat.LAPSE,
                f"{_no_readings(gap, window)}, and counted all of that afterwards, so change is "
                f"about {significant(abs(moved), 2)} too {'high' if moved > 0 else 'low'}.",
            )


def _least(summary: MeterSummary) -> float:
    return _CLEAR_SHARE * abs(summary.change) + 1e-6
