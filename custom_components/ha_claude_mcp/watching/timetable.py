"""One timer for all watches."""

from collections.abc import Callable
import heapq
from itertools import count

from homeassistant.core import HomeAssistant

from ..common.clock import Moment, SteadyClock
from ..common.timer import DeadlineTimer
from .watch import Watch


class Timetable:
    """Knows when each watch is next due."""

    def __init__(
        self, hass: HomeAssistant, clock: SteadyClock, on_due: Callable[[Moment], None]
    ) -> None:
        self._timer = DeadlineTimer(hass, clock, on_due)
        self._deadlines: dict[Watch, float] = {}
        # An entry whose watch has another deadline by now is skipped.
        self._heap: list[tuple[float, int, Watch]] = []
        self._order = count()

    def set(self, watch: Watch, deadline: float | None) -> None:
        """Replace a watch's deadline. `arm` then sets the timer."""
        if deadline is None:
            self._deadlines.pop(watch, None)
        elif self._deadlines.get(watch) != deadline:
            self._deadlines[watch] = deadline
            heapq.heappush(self._heap, (deadline, next(self._order), watch))
        if len(self._heap) > 2 * len(self._deadlines) + 16:
            self._heap = sorted((at, next(self._order), it) for it, at in self._deadlines.items())

    def pop_due(self, now: Moment) -> Watch | None:
        """Take out the watch that has been due for the longest, if any is."""
        first = self._first()
        if first is None or first > now.steady:
            return None
        watch = heapq.heappop(self._heap)[2]
        del self._deadlines[watch]
        return watch

    def arm(self) -> None:
        """Have the timer ring at the first deadline."""
        self._timer.set(self._first())

    def stop(self) -> None:
        """Forget all deadlines."""
        self._deadlines.clear()
        self.arm()

    def _first(self) -> float | None:
        heap = self._heap
        while heap and self._deadlines.get(heap[0][2]) != heap[0][0]:
            heapq.heappop(heap)
        return heap[0][0] if heap else None
