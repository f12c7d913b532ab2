"""Puts the recorded past in order for a preview. Blocks, so it belongs on a database worker."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
import heapq
import math

from ..common.text import Text
from ..history.api import (
    RUN_EVENT_TYPES,
    SLICE_ROWS,
    Budget,
    RecordedEntity,
    Target,
    read_run_events,
)
from ..subscriptions.models import Subscription
from .past_conditions import PastCondition
from .replay import PastEvent, PastReading, PastRun

_ROWS_IN_MEMORY = 40_000


@dataclass(frozen=True, slots=True, kw_only=True)
class Coverage:
    """How far the data goes. Data that never begins does so at infinity."""

    # When there is data on any watched entity.
    watched_from: float
    # When there is also data for each side of `only_if`.
    known_from: float
    # By watched entity.
    first_data: dict[str, float]
    # What has no data at all, in words.
    empty: list[str]
    # The entities that the recorder is told to leave out.
    unrecorded: list[str]
    outages: list[tuple[float, float]]


class RecordedPast:
    """What the recorder holds on some entities over [start, end)."""

    def __init__(
        self,
        budget: Budget,
        subscription: Subscription,
        watched: list[Target],
        conditions: list[PastCondition],
        start: float,
        end: float,
    ) -> None:
        self._budget = budget
        self._subscription = subscription
        self._start = start
        self._end = end
        tested = [target for condition in conditions for target in condition.targets]
        rows = min(SLICE_ROWS, _ROWS_IN_MEMORY // max(1, len(watched) + len(tested)))
        entity_of = partial(RecordedEntity, budget, start=start, end=end, slice_rows=rows)
        self._watched = [entity_of(target) for target in watched]
        self._conditions = conditions
        self._tested = {target.id: entity_of(target) for target in tested}

    def coverage(self) -> Coverage:
        """Return how far the recorder's data goes."""
        # Each of these is needed, and any one of its entities will do.
        groups = {Text("preview.watched_entities"): self._watched} if self._watched else {}
        for item in self._conditions:
            for operand, side in zip(item.condition.operands, item.sides, strict=True):
                if side:
                    groups[Text("preview.in_only_if", subject=operand.subject)] = [
                        self._tested[one.id] for one in side
                    ]
        begins = {name: min(map(_first_data, group)) for name, group in groups.items()}
        entities = [*self._watched, *self._tested.values()]
        return Coverage(
            watched_from=min(map(_first_data, self._watched), default=self._start),
            known_from=max(begins.values(), default=self._start),
            first_data={entity.id: _first_data(entity) for entity in self._watched},
            empty=[name for name, first in begins.items() if first == math.inf],
            unrecorded=list(dict.fromkeys(item.id for item in entities if not item.is_recorded)),
            outages=list(entities[0].outages) if entities else [],
        )

    def events(self, others: Iterable[PastEvent]) -> Iterator[PastEvent]:
        """Yield everything, and some others, in order of time. `only_if` is first in an instant."""
        subscription, entities = self._subscription, dict(self._tested)
        # A bare state is much cheaper to read than one with its attributes.
        needs_attributes = {
            target.id
            for item in self._conditions
            for target in item.targets
            if item.condition.other or item.condition.attribute_of(item.condition.left, target.id)
        }
        runs: Iterable[PastEvent] = ()
        if subscription.watches_states:
            entities |= {entity.id: entity for entity in self._watched}
            needs_attributes.update(
                key
                for key in (entity.id for entity in self._watched)
                if subscription.event_data
                or subscription.attribute_of(key)
                or key.startswith("event.")
            )
            if subscription.measure:
                needs_attributes.update(
                    it.id for it in self._watched if "last_reset" in it.attributes
                )
        if self._watched and (subscription.measure == "count" or not subscription.watches_states):
            runs = self._runs()
        readings = (
            _readings(entity, is_whole=key in needs_attributes) for key, entity in entities.items()
        )
        return heapq.merge(*readings, runs, others, key=lambda event: event.time)

    def partly_left_out(self) -> list[str]:
        """Return the entities for which `events` left out values that cannot be converted."""
        entities = [*self._watched, *self._tested.values()]
        return list(dict.fromkeys(item.id for item in entities if item.left_out_units))

    def _runs(self) -> Iterator[PastRun]:
        entity_ids = [it.id for it in self._watched if it.id.partition(".")[0] in RUN_EVENT_TYPES]
        for run in read_run_events(self._budget, entity_ids, start=self._start, end=self._end):
            data = {"entity_id": run.entity_id, "name": run.name, "source": run.source}
            yield PastRun(run.time, run.entity_id, data)


def _first_data(entity: RecordedEntity) -> float:
    return math.inf if entity.states_from is None else max(entity.states_from, entity.reader.oldest)


def _readings(entity: RecordedEntity, *, is_whole: bool) -> Iterator[PastReading]:
    return (PastReading(at, entity.id, row) for at, row in entity.readings(is_whole=is_whole))
