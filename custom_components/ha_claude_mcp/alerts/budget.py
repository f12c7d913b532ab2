"""Shares a phone's daily pushes out among subscriptions. Time is an argument.

The push service takes 500 a day for a phone, from all senders together, and then none.
"""

from collections import Counter, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from ..common.clock import DAY
from .message import FIRST_TOLD, Audience

# Until a phone has had the first number of unslowed pushes, a subscription may send the second.
_SHARES = ((150, 50), (220, 15), (300, 5))
# For all the slowed subscriptions of a phone together.
_SLOWED_PER_DAY = 100


type SavedPushes = dict[str, list[tuple[float, str, bool]]]


class _Push(NamedTuple):
    time: float
    subscription_id: str
    is_slowed: bool


class _PhoneDay:
    """One phone's pushes of the last 24 hours."""

    def __init__(self) -> None:
        self.pushes: deque[_Push] = deque()
        self._counts: Counter[str] = Counter()
        self._latest: dict[str, float] = {}
        self._unslowed = 0

    def add(self, push: _Push) -> None:
        self.pushes.append(push)
        self._counts[push.subscription_id] += 1
        self._latest[push.subscription_id] = push.time
        self._unslowed += not push.is_slowed

    def forget_old(self, now: float) -> None:
        while self.pushes and self.pushes[0].time + DAY <= now:
            push = self.pushes.popleft()
            self._unslowed -= not push.is_slowed
            self._counts[push.subscription_id] -= 1
            if not self._counts[push.subscription_id]:
                del self._counts[push.subscription_id], self._latest[push.subscription_id]

    def slowed_until(self, subscription_id: str, now: float) -> float | None:
        self.forget_old(now)
        share = next((share for total, share in _SHARES if self._unslowed < total), 1)
        if self._counts[subscription_id] < share:
            return None
        slowed = sum(count >= share for count in self._counts.values())
        return self._latest[subscription_id] + DAY * min(1, slowed / _SLOWED_PER_DAY)


class PushBudget:
    """The pushes that each phone has had, by subscription."""

    def __init__(self, saved: SavedPushes | None = None) -> None:
        self._days: dict[str, _PhoneDay] = {}
        for phone, pushes in (saved or {}).items():
            day = self._days[phone] = _PhoneDay()
            for push in pushes:
                day.add(_Push(*push))

    def pushes(self, now: float) -> SavedPushes:
        """Return the pushes of the last 24 hours, to be stored."""
        for day in self._days.values():
            day.forget_old(now)
        return {phone: list(day.pushes) for phone, day in self._days.items() if day.pushes}

    def slowed_until(self, phone: str, subscription_id: str, now: float) -> float | None:
        """Return when a subscription that has used its share may push. None if it has not."""
        day = self._days.get(phone)
        return day.slowed_until(subscription_id, now) if day else None

    def record(self, phone: str, subscription_id: str, now: float) -> None:
        """Count a push."""
        day = self._days.setdefault(phone, _PhoneDay())
        is_slowed = day.slowed_until(subscription_id, now) is not None
        day.add(_Push(now, subscription_id, is_slowed))


@dataclass(frozen=True, slots=True)
class Allowance:
    """One subscription's part of the budget, on every phone that it pushes to."""

    budget: PushBudget
    subscription_id: str
    get_phones: Callable[[Audience], Iterable[str]]

    @classmethod
    def of_an_unused_phone(cls) -> Allowance:
        """Return what a subscription gets that has a phone to itself at each step."""
        return cls(PushBudget(), subscription_id="", get_phones=lambda whom: whom.targets)

    def slowed_until(self, now: float, audience: Audience) -> float | None:
        """Return when an audience's next message may go, or None if none of it is slowed."""
        moments = (
            self.budget.slowed_until(phone, self.subscription_id, now)
            for phone in self.get_phones(audience)
        )
        return max((moment for moment in moments if moment is not None), default=None)

    def record(self, now: float, audience: Audience) -> None:
        """Count a message."""
        for phone in self.get_phones(audience):
            self.budget.record(phone, self.subscription_id, now)

    def record_rest(self, now: float, audience: Audience) -> None:
        """Count a message that has been counted only for those who are told first."""
        for phone in set(self.get_phones(audience)).difference(self.get_phones(FIRST_TOLD)):
            self.budget.record(phone, self.subscription_id, now)
