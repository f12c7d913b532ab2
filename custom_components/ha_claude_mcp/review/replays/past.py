"""What a past is made of."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ...home.conditions import Condition
from ...home.values import Reading, Value


class OperandValue(NamedTuple):
    """An entity in `only_if` has a new value."""

    time: float
    condition: Condition
    # None for the entity on the right side.
    entity_id: str | None
    value: Value


class NewReading(NamedTuple):
    """A watched entity has a new reading, or none if it was removed or not recorded."""

    time: float
    entity_id: str
    reading: Reading | None


class FiredEvent(NamedTuple):
    """An event about a watched entity."""

    time: float
    entity_id: str
    data: Mapping[str, Any]


type PastEvent = OperandValue | NewReading | FiredEvent
