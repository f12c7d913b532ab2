"""How a subscription has been doing."""

from dataclasses import dataclass, field

from ..common.clock import HOUR
from .match import Match

# For how long a message may say that the same has happened before.
RECENT_HOURS = 12
_REMEMBERED_MATCHES = 50


@dataclass(slots=True)
class Health:
    """The counts and the last error."""

    matches: int = 0
    messages: int = 0
    last_match: float | None = None
    last_error: str | None = None
    last_error_at: float | None = None
    # Its latest message has not reached every target.
    is_failing: bool = False
    # The time and the kind of the latest matches.
    recent: list[tuple[float, str]] = field(default_factory=list)

    def count(self, match: Match) -> None:
        """Count a match."""
        self.matches += 1
        self.last_match = match.time
        self.recent.append((match.time, _kind_of(match)))
        del self.recent[:-_REMEMBERED_MATCHES]

    def forget_old(self, now: float) -> None:
        """Drop the matches that no message will mention."""
        self.recent = [item for item in self.recent if item[0] > now - RECENT_HOURS * HOUR]

    def earlier_times(self, match: Match) -> list[float]:
        """Return when the same thing happened in the hours before, if that is fully known."""
        since, kind = match.time - RECENT_HOURS * HOUR, _kind_of(match)
        if len(self.recent) == _REMEMBERED_MATCHES and self.recent[0][0] > since:
            return []
        times = [when for when, what in self.recent if what == kind and when >= since]
        return times[:-1]  # The last is this match.


def _kind_of(match: Match) -> str:
    """Return a key that all openings of one door share, as do all readings of one sensor."""
    what = match.new or match.details.get("service") or ""
    return f"{match.entity_id} {'' if what[-1:].isdigit() else what}"
