"""Time: lengths of it, and a clock for waits that setting the system's clock does not move."""

from dataclasses import dataclass
import heapq
from itertools import count
import time
from typing import NamedTuple

HOUR = 3600
DAY = 86400


class Moment(NamedTuple):
    """One time on both clocks. Waits go by the steady one, and times of day by the wall's."""

    steady: float
    wall: float

    def steady_at(self, wall: float) -> float:
        """Return the steady time at which the wall clock will show a later time."""
        # Rounding must not make it the same time, or a timer would ring without end.
        return self.steady + max(wall - self.wall, 0.001)

    def wall_at(self, steady: float) -> float:
        """Return what the wall clock shows at a steady time."""
        return self.wall + (steady - self.steady)


@dataclass(frozen=True, slots=True)
class ClockReading:
    """What the two clocks showed when they were last saved."""

    steady: float
    system: float


class SteadyClock:
    """Starts as a timestamp, and never steps. It goes on from where the last run left it."""

    def __init__(self, saved: ClockReading | None = None) -> None:
        start = time.time()
        if saved:
            # Only the system's clock knows how long ago that was.
            start = saved.steady + max(0, start - saved.system)
        self._offset = start - time.monotonic()

    def now(self) -> Moment:
        """Return the time."""
        return Moment(time.monotonic() + self._offset, time.time())

    def at(self, monotonic: float, wall: float) -> Moment:
        """Return an earlier moment of this process."""
        return Moment(monotonic + self._offset, wall)


def earliest(*moments: float | None) -> float | None:
    """Return the first of some times, any of which may be missing."""
    return min((moment for moment in moments if moment is not None), default=None)


class Deadlines[K]:
    """One deadline for each of many keys, earliest first."""

    def __init__(self) -> None:
        self._by_key: dict[K, float] = {}
        # An entry whose key has another deadline by now is skipped.
        self._heap: list[tuple[float, int, K]] = []
        self._order = count()

    @property
    def first(self) -> float | None:
        """Return the earliest deadline."""
        heap = self._heap
        while heap and self._by_key.get(heap[0][2]) != heap[0][0]:
            heapq.heappop(heap)
        return heap[0][0] if heap else None

    def set(self, key: K, deadline: float | None) -> None:
        """Replace a key's deadline. None removes it."""
        if deadline is None:
            self._by_key.pop(key, None)
        elif self._by_key.get(key) != deadline:
            self._by_key[key] = deadline
            heapq.heappush(self._heap, (deadline, next(self._order), key))
        if len(self._heap) > 2 * len(self._by_key) + 16:
            self._heap = sorted((at, next(self._order), it) for it, at in self._by_key.items())

    def pop_due(self, now: float) -> K | None:
        """Take out the key that has been due for the longest, if any is."""
        if (first := self.first) is None or first > now:
            return None
        key = heapq.heappop(self._heap)[2]
        del self._by_key[key]
        return key
