"""Time: lengths of it, and a clock for waits that setting the system's clock does not move."""

from dataclasses import dataclass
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
