"""What the tools work on while the entry is loaded."""

from dataclasses import dataclass

from homeassistant.config_entries import ConfigEntry

from ..common.options import Options
from ..delivery.dispatcher import Dispatcher
from ..delivery.inbox import Inbox
from ..subscriptions.loop_guard import LoopGuard
from ..subscriptions.store import EventSubscriptionStore


@dataclass(frozen=True, slots=True)
class Runtime:
    """The config entry's runtime data."""

    version: str
    options: Options
    store: EventSubscriptionStore
    guard: LoopGuard
    inbox: Inbox
    dispatcher: Dispatcher


type ClaudeMcpConfigEntry = ConfigEntry[Runtime]
