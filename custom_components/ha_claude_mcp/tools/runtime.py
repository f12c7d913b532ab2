"""What the tools work on while the entry is loaded."""

from dataclasses import dataclass

from ..common.options import Options
from ..subscriptions.store import EventSubscriptionStore


@dataclass(frozen=True, slots=True)
class Runtime:
    """The config entry's runtime data."""

    version: str
    options: Options
    store: EventSubscriptionStore
