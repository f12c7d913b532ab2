"""`once_per`: only the first match in each local hour, day or week is told."""

from dataclasses import dataclass, field
from datetime import date, datetime, tzinfo

from ..common.calendar_words import period_start
from .match import Match


@dataclass(slots=True)
class Period:
    """What has been told in the latest hour, day or week."""

    # The timestamp of its first match.
    first_at: float | None = None
    # The entities whose trouble has been told. Another's is still news.
    troubled: set[str] = field(default_factory=set)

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


def _start_of(unit: str, wall: float, zone: tzinfo) -> float | date:
    local = datetime.fromtimestamp(wall, zone)
    if unit == "hour":
        # As a timestamp, since an hour comes twice when summer time ends.
        return local.replace(minute=0, second=0, microsecond=0).timestamp()
    return period_start(local.date(), "week", 0) if unit == "week" else local.date()
