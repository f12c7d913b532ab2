"""`once_per`: only the first match in each local hour, day or week is told."""

from dataclasses import dataclass, field
from datetime import date, datetime, tzinfo

from ..common.calendar_words import period_start
from ..common.renaming import rename_member
from .match import Match


@dataclass(slots=True)
class Period:
    """What has been told in the latest hour, day or week."""

    # The timestamp of its first match.
    first_at: float | None = None
    # The entities whose trouble has been told. Another's is still news.
    troubled: set[str] = field(default_factory=set)
    # By key, the matches that take the place of the first, should that go stale while it waits.
    next_in_line: dict[str, Match] = field(default_factory=dict)

    def admits(self, match: Match, unit: str, wall: float, zone: tzinfo) -> bool:
        """Tell whether a match is to be told, and note it if so."""
        first_at = self.first_at
        if first_at is None or _start_of(unit, first_at, zone) != _start_of(unit, wall, zone):
            self.first_at, self.troubled = wall, set()
        elif not match.is_trouble or match.key in self.troubled:
            return False
        if match.is_trouble:
            self.troubled.add(match.key)
        return True

    def rename(self, old_id: str, new_id: str) -> None:
        """Follow an entity to its new id."""
        rename_member(self.troubled, old_id, new_id)
        matches = (match.renamed(old_id, new_id) for match in self.next_in_line.values())
        self.next_in_line = {match.key: match for match in matches}


def _start_of(unit: str, wall: float, zone: tzinfo) -> float | date:
    local = datetime.fromtimestamp(wall, zone)
    if unit == "hour":
        # As a timestamp, since an hour comes twice when summer time ends.
        return local.replace(minute=0, second=0, microsecond=0).timestamp()
    return period_start(local.date(), "week", 0) if unit == "week" else local.date()
