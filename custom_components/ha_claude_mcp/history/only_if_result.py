"""What is known of a query's `only_if` conditions."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..home.conditions import Condition
from .records import Stretch


@dataclass(frozen=True, slots=True, kw_only=True)
class UnmetCondition:
    """An `only_if` condition that never held, with a few of the states that its entity had."""

    condition: Condition
    states: list[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class HourlyCondition:
    """A condition that was judged by hourly means, because its states are purged."""

    condition: Condition
    until: float
    # The time in hours in which it held for only a part. Not known of several entities.
    mixed_seconds: float | None


@dataclass(frozen=True, slots=True, kw_only=True)
class SelectedEntities:
    """What a selector, a name or some words in a condition stood for."""

    text: str
    names: list[str]
    without_data: list[str]
    hints: list[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class OnlyIfResult:
    """How much of the window the `only_if` conditions let count."""

    seconds: float
    known_from: float
    unmet: list[UnmetCondition]
    # When each entity that the conditions test was not recorded.
    unrecorded: Mapping[str, list[Stretch]]
    hourly: list[HourlyCondition]
    selected: list[SelectedEntities]
    warnings: list[str]
