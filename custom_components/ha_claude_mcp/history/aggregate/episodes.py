"""Stretches of one state, joined across short pauses and sifted by their length."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
import math
from typing import Any, override

from ...home.conditions import Threshold
from ..models import StateTotals
from ..records import StatisticsSpan
from .bucketer import Aggregator
from .periods import Grid

BEYOND = "beyond"
# For the rounding of sums of seconds.
MARGIN = 1e-5
# A signal with more labels than this has texts or times, which do not come back.
_MOST_WAITING = 1000

_MOST_STATES_SEEN = 8


@dataclass(frozen=True, slots=True, kw_only=True)
class EpisodeRule:
    """Stretches at most `merge_gap_seconds` apart are one; then the shorter ones are dropped."""

    merge_gap_seconds: float = 0
    min_seconds: float = 0

    def __bool__(self) -> bool:
        return bool(self.merge_gap_seconds or self.min_seconds)

    def joins(self, pause: float) -> bool:
        """Tell whether stretches this far apart are one."""
        return bool(self.merge_gap_seconds) and pause <= self.merge_gap_seconds + MARGIN

    def keeps(self, episode: Episode) -> bool:
        """Tell whether an episode is long enough."""
        return episode.seconds >= self.min_seconds - MARGIN


@dataclass(slots=True, kw_only=True)
class Episode:
    """One or more stretches with the same label, and the pauses between them."""

    label: str
    start: float
    # The last moment at which the label is known to have held.
    end: float
    # It was not yet under way when the window began. Only these are a summary's counts.
    is_entered: bool
    # Another value was in force right up to the start, or right from the end.
    is_start_seen: bool
    is_end_seen: bool = False
    # Pauses count; time with no value, or outside `only_if`, does not.
    seconds: float = 0
    # The signal's known time before the start.
    seconds_before: float = 0


class EpisodeAggregator(Aggregator[Any, None]):
    """Hands out episodes. As in a summary, a gap neither ends nor lengthens a stretch."""

    def __init__(
        self,
        test: Threshold | Callable[[str], str | None],
        rule: EpisodeRule,
        take: Callable[[Episode], None],
    ) -> None:
        """`test` gives each value's label, which is None for what makes no episode."""
        super().__init__()
        self._threshold = test if isinstance(test, Threshold) else None
        self._label_of: Callable[[Any], str | None] = (
            (lambda value: BEYOND if test.holds(value) else None)
            if isinstance(test, Threshold)
            else test
        )
        self._rule = rule
        self._take = take
        self._label: str | None = None
        self._has_value = False
        # `only_if` has begun to hold, and no stretch has begun since.
        self._is_resumed = False
        self._known_seconds = 0.0
        self._known_until = -math.inf
        # The latest episode of each label, which a later stretch may join. Oldest first.
        self._waiting: dict[str, Episode] = {}
        self.current: Episode | None = None

    @override
    def new_cell(self) -> None:
        return None

    @override
    def remember(self, value: Any) -> None:
        self._has_value = True
        if (label := self._label_of(value)) != self._label:
            self._label, self.current = label, None

    @override
    def interrupt(self, *, is_event: bool) -> None:
        self._leave(self._known_until)
        self._is_resumed = is_event

    @override
    def forget(self) -> None:
        self._leave(self._known_until)
        self._label = None
        # An attribute with no value is no gap, so what follows is seen to begin.
        self._known_until = math.inf

    @override
    def enter(self, value: Any, at: float) -> None:
        if (label := self._label_of(value)) != self._label:
            self._leave(at)
            self._label = label
            self._begin(at, is_entered=True)
        self._has_value = True

    @override
    def hold(self, value: Any, at: float, seconds: float) -> None:
        if self.current is None and (self._label is not None or self._is_resumed):
            self._begin(at, is_entered=self._is_resumed)
        self._known_seconds += seconds
        self._known_until = at + seconds
        if episode := self.current:
            episode.end = self._known_until
            episode.seconds = self._known_seconds - episode.seconds_before

    @override
    def add_span(self, span: StatisticsSpan, at: float, seconds: float) -> None:
        assert self._threshold
        if self._threshold.holds_throughout(span.low, span.high) and span.reading is None:
            if self._has_value:
                self.enter(span.mean, at)
            else:
                self.remember(span.mean)
        else:
            # Where statistics cannot tell, the time counts as a pause.
            self._leave(at)
            self._label, self._has_value = None, True
        self.hold(span.mean, at, seconds)

    def finish(self) -> None:
        """Hand out the last episodes, once all data has been added."""
        while self._waiting:
            self._take(self._waiting.pop(next(iter(self._waiting))))

    def _leave(self, at: float) -> None:
        if episode := self.current:
            episode.is_end_seen = at - episode.end < 1
        self.current = None

    def _begin(self, at: float, *, is_entered: bool) -> None:
        is_seen = self._is_resumed or at - self._known_until < 1
        self._is_resumed = False
        if self._label is None:
            return
        episode = self._waiting.pop(self._label, None)
        if episode and self._rule.joins(at - episode.end):
            episode.end, episode.is_end_seen = at, False
            episode.seconds = self._known_seconds - episode.seconds_before
        else:
            if episode:
                self._take(episode)
            episode = Episode(
                label=self._label,
                start=at,
                end=at,
                is_entered=is_entered,
                is_start_seen=is_entered and is_seen,
                seconds_before=self._known_seconds,
            )
        if len(self._waiting) >= _MOST_WAITING:
            self._take(self._waiting.pop(next(iter(self._waiting))))
        self.current = self._waiting[self._label] = episode


class EpisodeCounts:
    """Counts each episode in the cell in which it began."""

    def __init__(
        self,
        threshold: Threshold | None,
        rule: EpisodeRule,
        *,
        grid: Grid,
        counted_as: Callable[[str], str] = str,
    ) -> None:
        self._rule = rule
        self._grid = grid
        self._counted_as = counted_as
        self._totals: defaultdict[str, StateTotals] = defaultdict(StateTotals)
        self._cells: defaultdict[float, Counter[str]] = defaultdict(Counter)
        self.aggregator = EpisodeAggregator(threshold or str, rule, self._take)

    def _take(self, episode: Episode) -> None:
        if not self._rule.keeps(episode):
            return
        label = self._counted_as(episode.label)
        totals = self._totals[label]
        if episode.seconds > totals.longest_seconds + MARGIN or totals.longest_at is None:
            totals.longest_seconds, totals.longest_at = episode.seconds, episode.start
        if episode.is_entered:
            totals.count += 1
            totals.last_at = max(episode.start, totals.last_at or episode.start)
            key, _ = self._grid(episode.start)
            self._cells[key][label] += 1

    def recounted(self, label: str, plain: StateTotals) -> StateTotals:
        """Return the totals of the episodes, with the plain time in the state."""
        return replace(self._totals[label], seconds=plain.seconds)

    def counts(self, keys: Iterable[float]) -> Counter[str]:
        """Return how many episodes began in some cells together."""
        return sum((self._cells[key] for key in keys if key in self._cells), Counter())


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
