"""Judges the `only_if` conditions on the sources of their entities, and finds when all held."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
import heapq
from itertools import groupby, islice
from operator import itemgetter

from ...common.errors import RefusedError, clip, quote
from ...common.text import Text, joined, listed
from ...home.condition_checks import as_named, comparison_obstacle, likely_mistakes, require_one
from ...home.conditions import Condition, Operand
from ...home.evaluator import Evaluator
from ...home.question import Question
from ...home.values import NO_VALUE, Value, ValueReader
from ..aggregate.mask import Mask, hours_mask
from ..archive.reader import ArchiveReader
from ..caveats import Caveat, Caveats, when_in
from ..lookup import MAX_ENTITIES, Lookup
from ..models import Kind, OnlyIfResult, Query, Selection, Target
from ..problems import Problem, Reason
from ..recorder.database import is_attribute_recorded
from ..recorder.executor import Budget
from ..records import StatisticsSpan, Stretch
from ..window import Window
from .entity import ASSUMED, RecordedEntity
from .recorded import HourlySource, left_out_note

# All entities are read side by side, so each gets small slices.
_SLICE_ROWS = 2000
_ROWS_IN_MEMORY = 40_000
_EXAMPLE_STATES = 5
_NAMED_CONDITIONS = 3
_NAMED_ENTITIES = 4


type TimedValues = Iterable[tuple[float, Value]]


@dataclass(frozen=True, slots=True)
class _Side:
    """What one side of a condition stands for."""

    operand: Operand
    targets: list[Target]
    selection: Selection


def read_only_if(budget: Budget, query: Query, lookup: Lookup) -> tuple[Mask, OnlyIfResult]:
    """Return when all conditions and the hours held, and what that leaves of the window."""
    window = query.window
    if timed := next((item for item in query.only_if if item.is_timed), None):
        raise RefusedError(Text("history.only_if_times", condition=quote(str(timed))))
    conditions = (as_named(it, lookup.catalog) if it.offset else it for it in query.only_if)
    sides = {condition: _sides_of(condition, lookup) for condition in conditions}
    count = sum(len(side.targets) for both in sides.values() for side in both)
    if count > MAX_ENTITIES:
        raise RefusedError(Text("history.only_if_too_many", limit=MAX_ENTITIES, count=count))
    rows = min(_SLICE_ROWS, _ROWS_IN_MEMORY // (count or 1))
    readers = [
        _ConditionReader(item, both, budget=budget, window=window, lookup=lookup, slice_rows=rows)
        for item, both in sides.items()
    ]
    clock = hours_mask(query).clock
    mask = Mask(
        [reader.verdicts() for reader in readers],
        start=window.start,
        clock=clock if query.has_hours else (),
    )
    pasts = [past for reader in readers for past in reader.pasts]
    unrecorded = {past.entity.id: past.entity.unrecorded for past in pasts}
    known_from = max((reader.known_from for reader in readers), default=window.start)
    caveats = Caveats()
    if not any(holds for _, holds in clock):
        text = "No time of the window lies in between and days, so nothing counts. Widen it."
        caveats.add(Caveat.UNMET_CONDITION, text)
    _note_readings(readers, caveats)
    if assumed := [past.entity.id for past in pasts if past.entity.is_assumed]:
        named = listed(assumed, limit=_NAMED_ENTITIES)
        caveats.add(Caveat.CONDITION, f"only_if: {named}: {ASSUMED}")
    _note_missing_time(unrecorded, window, caveats)
    _note_verdicts(readers, window, known_from, caveats)
    return mask, OnlyIfResult(
        seconds=mask.seconds_in(window.start, window.end),
        known_from=known_from,
        unrecorded=unrecorded,
        caveats=caveats,
    )


def _note_missing_time(
    unrecorded: Mapping[str, list[Stretch]], window: Window, caveats: Caveats
) -> None:
    """Say when the conditions are not known, for the entity that lacks the most time."""
    seconds = {key: sum(gap.seconds for gap in gaps) for key, gaps in unrecorded.items() if gaps}
    if seconds:
        entity_id = max(seconds, key=seconds.__getitem__)
        when = when_in(unrecorded[entity_id], window)
        text = f"only_if: {entity_id} was not recorded {when}; that time does not count."
        caveats.add(Caveat.CONDITION, text)


def _note_readings(readers: list[_ConditionReader], caveats: Caveats) -> None:
    """Say what the conditions stood for, and what looks like a mistake in them."""
    by_subject = {subject: notes for reader in readers for subject, notes in reader.selections()}
    for notes in islice(by_subject.values(), _NAMED_CONDITIONS):
        caveats.add(Caveat.CONDITION, *notes)
    warnings = [f"only_if: {warning}" for reader in readers for warning in reader.warnings]
    caveats.add(Caveat.CONDITION, *warnings[:_NAMED_CONDITIONS])


def _note_verdicts(
    readers: list[_ConditionReader], window: Window, known_from: float, caveats: Caveats
) -> None:
    """Say which conditions were judged by the hour or never held, and from when they are known."""
    hourly = [note for reader in readers if (note := reader.hourly_note(window))]
    caveats.add(Caveat.HOURLY_CONDITION, *hourly[:_NAMED_CONDITIONS])
    is_late = known_from > window.start
    unmet = [reader.unmet_note(is_late=is_late) for reader in readers if not reader.ever_held]
    caveats.add(Caveat.UNMET_CONDITION, *unmet[:_NAMED_CONDITIONS])
    if more := len(unmet[_NAMED_CONDITIONS:]):
        caveats.add(Caveat.UNMET_CONDITION, f"{more} more of the conditions never held.")
    if is_late:
        text = f"only_if is known only from {window.iso(known_from)}; nothing before counts."
        advice = (note for reader in readers for note in reader.advice)
        caveats.add(Caveat.LATE_CONDITION, text, *advice)


class _ConditionReader:
    """Judges one condition through the window. What it found is complete after `verdicts`."""

    def __init__(
        self,
        condition: Condition,
        sides: list[_Side],
        *,
        budget: Budget,
        window: Window,
        lookup: Lookup,
        slice_rows: int,
    ) -> None:
        self._condition = condition
        self._end = window.end
        self._temperature_unit = budget.hass.config.units.temperature_unit
        self._sides: list[tuple[_Side, list[_OperandPast]]] = []
        # Why the archive is of no help.
        self.advice: list[str] = []
        for side in sides:
            pasts = []
            for target in side.targets:
                attribute = condition.attribute_of(side.operand, target.id)
                self.advice += ArchiveReader.of(budget).advice([target], attribute, window.start)
                entity = RecordedEntity(
                    budget,
                    target,
                    start=window.start,
                    end=window.end,
                    attribute=attribute,
                    slice_rows=slice_rows,
                )
                if side.operand.entity_id and not entity.live and entity.states_from is None:
                    raise lookup.unknown(entity.id).refusal("only_if")
                pasts.append(_OperandPast(entity, condition, side.operand, window))
            self._sides.append((side, pasts))
        self.pasts = [past for _, pasts in self._sides for past in pasts]
        self.ever_held = False
        states = [[item.state for item in side.targets if item.state] for side in sides]
        if obstacle := comparison_obstacle(condition, states, self._temperature_unit):
            raise RefusedError(Text("condition.prefixed", note=obstacle))
        self.warnings = list(likely_mistakes(condition, states, self._temperature_unit))

    @property
    def known_from(self) -> float:
        """Return from when each side has a value."""
        return max(min(past.known_from for past in pasts) for _, pasts in self._sides)

    def unmet_note(self, *, is_late: bool) -> str:
        """Say that it never held, with a few of the states that it met."""
        states = sorted({state for past in self.pasts for state in past.examples})
        while_known = " in the time that is known" if is_late else ""
        return (
            f"{quote(str(self._condition))} never held{while_known}. "
            f"Its states: {quote(states[:_EXAMPLE_STATES])}."
        )

    def hourly_note(self, window: Window) -> str | None:
        """Say how far hourly means stood in for states, if they did."""
        if not (ends := [past.hourly_until for past in self.pasts if past.hourly_until]):
            return None
        note = (
            f"Up to {window.iso(max(ends))} only hourly statistics remain for "
            f"{quote(str(self._condition))}: an hour counts if its mean meets it."
        )
        # Of several entities, it is not known when the verdict turned within an hour.
        if len(self.pasts) == 1:
            seconds = round(self.pasts[0].mixed_seconds)
            note += f" In {seconds:,} s of those hours the value was on both sides."
        return note

    def selections(self) -> Iterator[tuple[str, list[str]]]:
        """Yield each side that is not an id, with notes on what it stood for."""
        for side, pasts in self._sides:
            if side.operand.entity_id:
                continue
            subject, notes = quote(side.operand.subject), []
            if (names := [quote(clip(past.entity.name, 40)) for past in pasts]) != [subject]:
                named = listed(names, limit=_NAMED_ENTITIES)
                notes.append(f"only_if: {subject} stands for {named}.")
            hints = side.selection.hints[:_NAMED_CONDITIONS]
            notes += (f"only_if: {hint.message}" for hint in hints)
            if empty := [past.entity.id for past in pasts if past.known_from == self._end]:
                named = listed(empty, limit=_NAMED_ENTITIES)
                notes.append(f"only_if leaves out {named}: no data in this window.")
            yield side.operand.subject, notes

    def verdicts(self) -> Iterator[tuple[float, bool]]:
        """Yield each moment at which a value changed, and whether the condition held then."""
        unit = self.pasts[0].temperature_unit if self.pasts else None
        evaluator = Evaluator(self._condition, unit)
        left = {past.entity.id: past.values(examples=_EXAMPLE_STATES) for past in self._sides[0][1]}
        right = self.pasts[-1].values(examples=_EXAMPLE_STATES) if self._condition.other else ()
        for moment, holds in _verdicts(evaluator, left, right):
            self.ever_held |= holds
            yield moment, holds
        for side, pasts in self._sides:
            if all(past.known_from == self._end for past in pasts):
                text = Text("history.only_if_no_state", subject=quote(side.operand.subject))
                raise RefusedError(joined(" ", [text, *self.advice[:1]]))
        self.warnings += (
            f"{past.entity.id}: {left_out_note(past.entity.left_out_units)}"
            for past in self.pasts
            if past.entity.left_out_units
        )
        if units := evaluator.unit_clash:
            self.warnings.append(
                f"{quote(str(self._condition))} does not hold where it would compare "
                f"{quote(units[0])} with {quote(units[1])}."
            )


class _OperandPast:
    """One entity's values, from hourly means where its states are gone."""

    def __init__(
        self, entity: RecordedEntity, condition: Condition, operand: Operand, window: Window
    ) -> None:
        self.entity = entity
        self._condition = condition
        self._window = window
        self.temperature_unit = entity.budget.hass.config.units.temperature_unit
        self._reader = ValueReader(
            condition.attribute_of(operand, entity.id), self.temperature_unit
        )
        # These are complete once the values have been read.
        self.known_from = entity.end
        self.examples: set[str] = set()
        self.hourly_until: float | None = None
        self.mixed_seconds = 0.0

    def values(self, *, examples: int) -> Iterator[tuple[float, Value]]:
        """Yield each value with its time, and keep a few."""
        for moment, value in self._values():
            self.known_from = min(self.known_from, moment)
            if value.text and len(self.examples) < examples:
                self.examples.add(value.text)
            yield moment, value

    def _values(self) -> Iterator[tuple[float, Value]]:
        entity = self.entity
        states_from = entity.end if entity.states_from is None else entity.states_from
        until = entity.start
        if self._condition.is_numeric and not self._reader.attribute:
            # The states of an importer's sensor are all unknown, and its statistics are the data.
            until = states_from if entity.has_values(states_from, entity.end) else entity.end
        if until > entity.start:
            yield from self._hourly_means(until)
        if until < entity.end or self.hourly_until is None:
            yield from _recorded_values(entity, self._reader)

    def _hourly_means(self, until: float) -> Iterator[tuple[float, Value]]:
        """Yield the means of the time before a moment. An hour with no row is a gap."""
        entity = self.entity
        signal = entity.state_signal()
        if signal.kind is not Kind.MEASUREMENT:
            return
        hours = HourlySource(entity, signal, Caveats(), Query(items=[], window=self._window))
        for span, start, end, _ in hours.pieces([signal], entity.start, until):
            if self._is_on_both_sides(span, signal.unit):
                self.mixed_seconds += end - start
            self.hourly_until = end
            yield start, Value(f"{span.mean:.10g}", signal.unit, signal.device_class)
            yield end, NO_VALUE

    def _is_on_both_sides(self, span: StatisticsSpan, unit: str | None) -> bool:
        evaluator = Evaluator(self._condition)
        evaluator.set_left("low", Value(str(span.low), unit))
        evaluator.set_left("high", Value(str(span.high), unit))
        return len(evaluator.true_of) == 1


def _recorded_values(entity: RecordedEntity, reader: ValueReader) -> Iterator[tuple[float, Value]]:
    """Yield an entity's value when its data begins, and at each change."""
    traits = entity.target.traits
    if reader.attribute:
        values = ((moment, reader.of_row(entity.id, *row, traits)) for moment, row in entity.rows())
        return entity.with_gaps(values, NO_VALUE)
    # A bare state is much cheaper to read than one with its attributes.
    _, unit, device_class = reader.of_row(entity.id, "", entity.attributes, traits)
    return ((moment, Value(state, unit, device_class)) for moment, state in entity.state_changes())


def _verdicts(
    evaluator: Evaluator, left: Mapping[str, TimedValues], right: TimedValues
) -> Iterator[tuple[float, bool]]:
    """Yield each moment at which a value changed, and whether the condition held from then."""
    streams = [_labelled(None, right), *(_labelled(key, values) for key, values in left.items())]
    for moment, changes in groupby(heapq.merge(*streams, key=itemgetter(0)), itemgetter(0)):
        for _, entity_id, value in changes:
            if entity_id is None:
                evaluator.set_right(value)
            else:
                evaluator.set_left(entity_id, value)
        yield moment, evaluator.holds


def _labelled(key: str | None, values: TimedValues) -> Iterator[tuple[float, str | None, Value]]:
    return ((moment, key, value) for moment, value in values)


def _sides_of(condition: Condition, lookup: Lookup) -> list[_Side]:
    sides = [_side_of(condition, operand, lookup) for operand in condition.operands]
    if condition.other:
        names = {item.id: item.state.name if item.state else item.id for item in sides[1].targets}
        require_one(condition, names)
    return sides


def _side_of(condition: Condition, operand: Operand, lookup: Lookup) -> _Side:
    """Return the entities that a side tests, or refuse the query."""
    selection = lookup.resolve(
        list(operand.items), Question.of(condition, operand), is_any_size=True
    )
    targets = []
    for item in selection.items:
        if isinstance(item, Problem):
            raise item.refusal("only_if")
        if not item.is_secret:
            targets.append(item)
    if not targets:
        raise Problem(id=selection.items[0].id, reason=Reason.WITHHELD).refusal("only_if")
    for target in targets:
        attribute = operand.attribute
        if attribute and target.state and not is_attribute_recorded(target.state, attribute):
            raise RefusedError(
                Text("history.only_if_unrecorded", attribute=quote(attribute), entity=target.id)
            )
    return _Side(operand, targets, selection)
