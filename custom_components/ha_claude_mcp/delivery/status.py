"""What is remembered about one subscription between its matches."""

from collections import deque
from dataclasses import dataclass
import time

from ..alerts.budget import Allowance
from ..alerts.limits import RateLimiter
from ..alerts.match import Match
from ..common.storage import StoredData
from ..common.text import pack_values, unpack_values
from ..common.timer import DeadlineTimer
from ..subscriptions.models import Subscription
from ..wording.prompt import RECENT_HOURS

_REMEMBERED_MATCHES = 50


@dataclass(slots=True)
class Health:
    """How a subscription has been doing."""

    matches: int = 0
    messages: int = 0
    last_match: float | None = None
    last_error: str | None = None
    last_error_at: float | None = None

    def as_stored(self) -> StoredData:
        """Return the stored form."""
        return {
            "matches": self.matches,
            "messages": self.messages,
            "last_match": self.last_match,
            "last_error": self.last_error,
            "last_error_at": self.last_error_at,
            "translatable": pack_values({"last_error": self.last_error}),
        }

    @classmethod
    def from_stored(cls, stored: StoredData) -> Health:
        """Read the stored form."""
        stored = stored | unpack_values(stored.get("translatable", {}))
        return cls(
            matches=stored["matches"],
            messages=stored["messages"],
            last_match=stored["last_match"],
            last_error=stored["last_error"],
            last_error_at=stored["last_error_at"],
        )


class SubscriptionStatus:
    """A subscription's rate limiter, timer, health and latest matches."""

    def __init__(
        self, subscription: Subscription, timer: DeadlineTimer, allowance: Allowance
    ) -> None:
        self.subscription = subscription
        self.limiter = RateLimiter.of(subscription, allowance)
        self.timer = timer
        self.health = Health()
        self._recent: deque[tuple[float, str]] = deque(maxlen=_REMEMBERED_MATCHES)

    def record_match(self, match: Match) -> None:
        """Count a match."""
        self.health.matches += 1
        self.health.last_match = match.time
        self._recent.append((match.time, _kind_of(match)))

    def earlier_times(self, match: Match) -> list[float]:
        """Return when the same thing happened in the hours before, if that is fully known."""
        since = match.time - RECENT_HOURS * 3600
        kind = _kind_of(match)
        if len(self._recent) == _REMEMBERED_MATCHES and self._recent[0][0] > since:
            return []
        times = [when for when, what in self._recent if what == kind and when >= since]
        return times[:-1]  # The last is this match.

    def as_stored(self, now: float) -> StoredData:
        """Return the stored form. `now` is on the limiter's clock."""
        since = time.time() - RECENT_HOURS * 3600
        return {
            "throttle": self.limiter.as_stored(now),
            "health": self.health.as_stored(),
            "recent": [item for item in self._recent if item[0] > since],
        }

    def restore(self, stored: StoredData) -> None:
        """Restore what `as_stored` returned."""
        self.limiter.restore(stored["throttle"])
        self.health = Health.from_stored(stored["health"])
        self._recent.extend((when, what) for when, what in stored["recent"])


def _kind_of(match: Match) -> str:
    """Return a key that all openings of one door share, as do all readings of one sensor."""
    what = match.new or match.details.get("service") or ""
    return f"{match.entity_id} {'' if what[-1:].isdigit() else what}"
