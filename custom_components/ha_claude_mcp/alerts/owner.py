"""What a policy needs of its watch."""

from datetime import tzinfo
from typing import Protocol

from .match import Match
from .message import Audience, MatchBatch, Message
from .state import Alert


class Owner(Protocol):
    """The watch that a policy belongs to. It sends the messages, and knows the present."""

    def say(self, message: Message, alerts: list[Alert], *, is_late: bool) -> None:
        """Send a message about some alerts. One that is late also tells the present."""

    def take_back(self, tags: list[str], audience: Audience) -> None:
        """Remove the messages with these tags from where they show."""

    def as_of_now(self, match: Match) -> Match | None:
        """Return a match without what is no longer so, or None if nothing is left of it."""

    def with_present(self, batch: MatchBatch) -> MatchBatch:
        """Return a batch whose items say whether they are over, and where their value is now."""

    def reminds_from(self, key: str, interval: int) -> float:
        """Return the time from which a reminder is known to be true."""

    def local_time(self, now: float) -> tuple[float, tzinfo]:
        """Return what the wall clock shows at a steady time, and the home's time zone."""
