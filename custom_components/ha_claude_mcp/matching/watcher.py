"""What the listener gives to, and asks of, the watcher of one kind of trigger."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from homeassistant.core import HomeAssistant

from ..alerts.loop_guard import LoopGuard
from ..alerts.match import Match
from ..common.checkpoint import Checkpoint
from ..home.membership import Membership
from ..subscriptions.models import Subscription
from .only_if import LiveConditions
from .startup import StartUp

type Report = Callable[[Subscription, Match], None]


@dataclass(frozen=True, slots=True, kw_only=True)
class Surroundings:
    """The parts that all watchers share."""

    hass: HomeAssistant
    checkpoint: Checkpoint
    membership: Membership
    conditions: LiveConditions
    start_up: StartUp
    guard: LoopGuard
    is_visible: Callable[[str], bool]
    # Passes a match on if `only_if`, `between` and `days` hold now.
    report: Report
    # The same, for a watcher that has judged those itself.
    report_judged: Report
    # What was reported is over. The match has the same entity, and the time and value of the end.
    report_end: Report
    exposed_only: bool
    # Each of these is called with an entity whose area, label or class has changed.
    on_regrouped: list[Callable[[str], None]]


class Watcher(Protocol):
    """Watches for the subscriptions that have its kind of trigger."""

    def start(self) -> None:
        """Restore what the last run saved."""

    def set_subscriptions(self, subscriptions: list[Subscription]) -> None:
        """Take all active subscriptions, of every kind, after each change."""

    def stop(self, *, is_disabled: bool) -> None:
        """Stop. What happens while the integration is disabled is not wanted later."""
