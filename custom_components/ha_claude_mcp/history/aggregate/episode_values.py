"""What a signal's values were during each of its episodes."""

from collections.abc import Callable
from dataclasses import dataclass
import math
from typing import Any, override

from ...home.conditions import Threshold
from ..records import StatisticsSpan
from .episodes import Episode, EpisodeAggregator, EpisodeRule

_MOST_STATES_SEEN = 8


@dataclass(slots=True, kw_only=True)
class EpisodeValues:
    """Of the values that make the episode. Only the area includes its pauses."""

    first: Any
    last: Any
    low: Any
    high: Any
    # Value times seconds, for numbers.
    area: float = 0
    area_before: float = 0

    def peak(self, threshold: Threshold) -> float:
        """Return the value that lay furthest beyond a threshold. In a range, the highest."""
        if threshold.below is None or threshold.is_range:
            return float(self.high)
        if threshold.above is None or threshold.below - self.low > self.high - threshold.above:
            return float(self.low)
        return float(self.high)


class ValuesAggregator(EpisodeAggregator):
    """Hands out episodes of one label with their values, and notes what else the signal had."""

    def __init__(
        self,
        test: Threshold | Callable[[str], str | None],
        rule: EpisodeRule,
        take: Callable[[Episode, EpisodeValues], None],
    ) -> None:
        super().__init__(test, rule, lambda episode: take(episode, self._take_values()))
        self._values: EpisodeValues | None = None
        self._area = 0.0
        self.low, self.high = math.inf, -math.inf
        self.states_seen: dict[str, None] = {}

    def _take_values(self) -> EpisodeValues:
        values, self._values = self._values, None
        assert values
        return values

    @override
    def enter(self, value: Any, at: float) -> None:
        super().enter(value, at)
        if self.current:
            self._observe(value)

    @override
    def hold(self, value: Any, at: float, seconds: float) -> None:
        super().hold(value, at, seconds)
        values = self._observe(value) if self.current else None
        if not self._threshold:
            if len(self.states_seen) < _MOST_STATES_SEEN:
                self.states_seen[value] = None
            return
        self.low, self.high = min(self.low, value), max(self.high, value)
        self._area += value * seconds
        if values:
            values.area = self._area - values.area_before

    @override
    def add_span(self, span: StatisticsSpan, at: float, seconds: float) -> None:
        super().add_span(span, at, seconds)
        self.low, self.high = min(self.low, span.low), max(self.high, span.high)

    def _observe(self, value: Any) -> EpisodeValues:
        if (values := self._values) is None:
            values = self._values = EpisodeValues(
                first=value, last=value, low=value, high=value, area_before=self._area
            )
        values.last, values.low, values.high = (
            value,
            min(values.low, value),
            max(values.high, value),
        )
        return values
