"""The recorded values of the entities in a condition, and the verdicts that follow from them."""

from collections.abc import Iterable, Iterator, Mapping
import heapq
from itertools import chain, groupby
from operator import itemgetter

from ..home.conditions import Condition, Operand
from ..home.evaluator import Evaluator
from ..home.values import NO_VALUE, Value, ValueReader
from .imported import has_values
from .models import Kind
from .recorder.entity import RecordedEntity
from .recorder.statistics import HOUR
from .records import StatisticsSpan

type TimedValues = Iterable[tuple[float, Value]]


def recorded_values(
    entity: RecordedEntity, condition: Condition, reader: ValueReader
) -> Iterator[tuple[float, Value]]:
    """Yield an entity's value when its data begins, and at each change."""
    if reader.attribute or (condition.other and entity.state_signal().converts):
        values = ((moment, reader.of_row(entity.id, *row)) for moment, row in entity.rows())
        return entity.with_gaps(values, NO_VALUE)
    # A bare state is much cheaper to read than one with its attributes.
    _, unit, device_class = reader.of_row(entity.id, "", entity.attributes)
    return ((moment, Value(state, unit, device_class)) for moment, state in entity.state_changes())


def verdicts(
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


class OperandPast:
    """One entity's values, from hourly means where its states are gone."""

    def __init__(
        self, entity: RecordedEntity, condition: Condition, operand: Operand, temperature_unit: str
    ) -> None:
        self.entity = entity
        self._condition = condition
        self._reader = ValueReader(operand.attribute, temperature_unit)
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
            until = states_from if has_values(entity, states_from, entity.end) else entity.end
        if until > entity.start:
            yield from self._hourly_means(until)
        if until < entity.end or self.hourly_until is None:
            yield from recorded_values(entity, self._condition, self._reader)

    def _hourly_means(self, until: float) -> Iterator[tuple[float, Value]]:
        """Yield the means of the time before a moment. An hour with no row is a gap."""
        entity = self.entity
        signal = entity.state_signal()
        statistics = entity.statistics(signal) if signal.kind is Kind.MEASUREMENT else None
        if not (statistics and statistics.in_unit):
            return
        slices = statistics.spans(entity.start - entity.start % HOUR, until, HOUR, meter=False)
        for index, span in enumerate(chain.from_iterable(slices)):
            # The hour in which an entity's life began says nothing of the time before.
            if not index and span.end > until and entity.has_states_before(span.end):
                continue
            start, end = max(span.start, entity.start), min(span.end, until)
            if self._is_on_both_sides(span):
                self.mixed_seconds += end - start
            self.hourly_until = end
            yield start, Value(f"{span.mean:.10g}", signal.unit, signal.device_class)
            yield end, NO_VALUE

    def _is_on_both_sides(self, span: StatisticsSpan) -> bool:
        evaluator = Evaluator(self._condition)
        evaluator.set_left("low", Value(str(span.low)))
        evaluator.set_left("high", Value(str(span.high)))
        return len(evaluator.true_of) == 1
