"""When an entity last reported. `last_reported` alone would count restarts and drop-outs."""

from dataclasses import dataclass
from typing import Any
import zlib

from homeassistant.core import State

from ..home.conditions import GAP_STATES


@dataclass(slots=True, kw_only=True)
class LastReport:
    """An entity's latest real report, as far as its states have been read."""

    at: float
    # Seconds since then in which Home Assistant could not have heard one.
    excused: float = 0.0
    # The `last_reported` that was read last, whether or not it counted.
    read_to: float
    # Tells a restored value from a new one, without storing what may be a secret.
    checksum: int | None

    @classmethod
    def first(cls, state: State) -> LastReport:
        """Begin with what a state says. One with no value has been silent since it lost it."""
        written = state.last_reported_timestamp
        if state.state in GAP_STATES:
            return cls(at=state.last_changed_timestamp, read_to=written, checksum=None)
        return cls(at=written, read_to=written, checksum=_checksum(state))

    @property
    def silent_from(self) -> float:
        """Return the time from which the silence is counted."""
        return self.at + self.excused

    def read(self, state: State | None, *, may_be_restored: bool) -> None:
        """Take note of a state. One that may be restored counts only if its value is new."""
        if state is None or state.state in GAP_STATES:
            return
        if state.last_reported_timestamp == self.read_to:
            return
        self.read_to = state.last_reported_timestamp
        checksum = _checksum(state)
        if not (may_be_restored and checksum == self.checksum):
            self.at = self.read_to
            self.excused = 0.0
            self.checksum = checksum

    def excuse(self, start: float, end: float) -> None:
        """Leave a time out of the silence."""
        self.excused += max(0, end - max(start, self.at))

    def as_stored(self) -> tuple[float, float, float, int | None]:
        """Return a short row, since there may be thousands."""
        return self.at, self.excused, self.read_to, self.checksum

    @classmethod
    def from_stored(cls, row: list[Any]) -> LastReport:
        """Read a row."""
        at, excused, read_to, checksum = row
        return cls(at=float(at), excused=float(excused), read_to=float(read_to), checksum=checksum)


def _checksum(state: State) -> int:
    return zlib.crc32(state.state.encode(errors="replace")) & 0xFFFF
