"""An episode is one stretch in which a condition holds, of one entity or of all together.

It is pending until it has lasted `for_seconds`. Then it fires, is passed over, or waits for the
gate.
"""

from dataclasses import dataclass, field
from enum import StrEnum, auto
from functools import cached_property

from ...alerts.match import Match
from ...common.codec import NOT_STORED, encode
from ...common.storage import StoredData


class Phase(StrEnum):
    """How far an episode has got."""

    PENDING = auto()
    # It has lasted long enough, and is told if the gate opens while it lasts.
    WAITING = auto()
    FIRING = auto()
    # Not to be told, but the next one may be.
    PASSED_OVER = auto()
    # Silent until the value passes `reset_at`.
    DISARMED = auto()


TIMED_PHASES = (Phase.PENDING, Phase.WAITING)


@dataclass(frozen=True)
class Episode:
    """One stretch in which a condition holds."""

    phase: Phase
    # A steady time. None if it is not known, so that it counts from when it is next seen.
    began: float | None = None
    # How it began, until it is told.
    onset: Match | None = None
    is_saved: bool = field(default=True, metadata=NOT_STORED)

    @cached_property
    def stored(self) -> StoredData:
        """Return the stored form. A home that drops out has thousands, and most stay the same."""
        stored: StoredData = encode(
            self if self.is_saved else Episode(self.phase, None, self.onset)
        )
        return stored
