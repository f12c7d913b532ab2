"""When each entity last reported. `last_reported` alone would count restarts and drop-outs."""

from dataclasses import dataclass
import time
from typing import Any
import zlib

from homeassistant.const import ATTR_RESTORED
from homeassistant.core import HomeAssistant, State

from ..home.conditions import GAP_STATES


@dataclass(slots=True)
class Report:
    """An entity's latest real report, as far as its states have been read."""

    at: float
    # Seconds since then in which Home Assistant could not have heard one.
    excused: float
    # The `last_reported` that was read last, whether or not it counted.
    read_to: float
    # Tells a restored value from a new one, without storing what may be a secret.
    checksum: int | None

    @classmethod
    def first(cls, state: State) -> Report:
        """Begin with what a state says. One with no value has been silent since it lost it."""
        written = state.last_reported_timestamp
        if state.state in GAP_STATES:
            return cls(state.last_changed_timestamp, 0, written, None)
        return cls(written, 0, written, _checksum(state))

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
            self.at, self.excused, self.checksum = self.read_to, 0, checksum

    def as_stored(self) -> list[float | None]:
        """Return a short row, since there may be thousands."""
        return [self.at, self.excused, self.read_to, self.checksum]

    @classmethod
    def from_stored(cls, row: list[Any]) -> Report:
        """Read a row."""
        at, excused, read_to, checksum = row
        return cls(float(at), float(excused), float(read_to), checksum)


class Reports:
    """Reads an entity's state when it is asked, and just before a drop-out would hide a report."""

    def __init__(self, hass: HomeAssistant) -> None:
        self._hass = hass
        self.by_entity: dict[str, Report] = {}
        # The entities whose next report ends a silence that has been told.
        self.awaited: set[str] = set()
        # From the last run's end until the start-up is over, no report could be heard.
        self.unheard_since: float | None = None

    def read(self, entity_id: str, *, may_be_restored: bool = False) -> Report | None:
        """Return an entity's last report as of now."""
        state = self._hass.states.get(entity_id)
        if report := self.by_entity.get(entity_id):
            report.read(state, may_be_restored=may_be_restored or self.unheard_since is not None)
        elif state:
            report = self.by_entity[entity_id] = Report.first(state)
        if report and self.unheard_since is None and entity_id not in self.awaited:
            # It may have come while the clock was ahead. At a start, the clock may be behind.
            report.at = min(report.at, time.time())
        return report

    def note_change(self, entity_id: str, old: State | None) -> None:
        """Take note of a change that may hide a report, or pass for one."""
        if (report := self.by_entity.get(entity_id)) is None:
            return
        if old and old.last_reported_timestamp > report.read_to:
            report.read(old, may_be_restored=self.unheard_since is not None)
        # An integration that reloads restores its entities, as a restart does.
        self.read(entity_id, may_be_restored=old is None or ATTR_RESTORED in old.attributes)

    def resume(self) -> None:
        """Count silences again, without the time since `unheard_since`."""
        now = time.time()
        for entity_id, report in self.by_entity.items():
            self.read(entity_id)
            report.excused += max(0, now - max(self.unheard_since or now, report.at))
        self.unheard_since = None

    def rename(self, old_id: str, new_id: str) -> None:
        """Move an entity's report to its new id."""
        if report := self.by_entity.pop(old_id, None):
            self.by_entity[new_id] = report
            self.read(new_id, may_be_restored=True)
        self.awaited.discard(old_id)


def _checksum(state: State) -> int:
    return zlib.crc32(state.state.encode(errors="replace")) & 0xFFFF
