"""What the tools work on while the entry is loaded."""

from dataclasses import dataclass

from homeassistant.config_entries import ConfigEntry

from .alerts.loop_guard import LoopGuard
from .delivery.inbox import Inbox
from .delivery.pipeline import Pipeline
from .manager import SubscriptionManager
from .options import Options
from .subscriptions.store import EventSubscriptionStore
from .watching.supervisor import Supervisor


@dataclass(frozen=True, slots=True)
class Runtime:
    """The config entry's runtime data."""

    version: str
    options: Options
    store: EventSubscriptionStore
    guard: LoopGuard
    inbox: Inbox
    delivery: Pipeline
    supervisor: Supervisor
    manager: SubscriptionManager


type ClaudeMcpConfigEntry = ConfigEntry[Runtime]
