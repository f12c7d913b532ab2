"""Remembers the names and units of what subscriptions depend on. Core forgets what is deleted."""

import asyncio
from itertools import batched

from homeassistant.const import ATTR_UNIT_OF_MEASUREMENT
from homeassistant.core import CALLBACK_TYPE, HomeAssistant, callback

from ..common.checkpoint import Checkpoint
from ..common.storage import StoredData
from ..delivery.phone import find_phone
from ..manager import SubscriptionManager
from ..options import Options
from ..review.groups import group_names
from ..subscriptions.models import Subscription
from ..wording.names import LAST_SEEN, LastSeen

_SUBSCRIPTIONS_PER_TURN = 50


class LastSeenKeeper:
    """Keeps `LAST_SEEN`. Only what is gone is stored."""

    def __init__(
        self,
        hass: HomeAssistant,
        manager: SubscriptionManager,
        options: Options,
        checkpoint: Checkpoint,
    ) -> None:
        self._hass = hass
        self._manager = manager
        self._options = options
        self._checkpoint = checkpoint
        self._seen = hass.data.setdefault(LAST_SEEN, {})
        self._gone: dict[str, LastSeen] = {}
        self._subscriptions: set[Subscription] = set()
        checkpoint.restore(self._restore)
        checkpoint.add_part(self._as_stored)

    @callback
    def start(self) -> CALLBACK_TYPE:
        """Take down what an edit names at once, and not at the next look. Returns how to stop."""
        self._subscriptions = set(self._manager.subscriptions)
        return self._manager.async_add_listener(self._on_edit)

    async def async_look(self) -> None:
        """Bring all up to date, and forget what nothing depends on."""
        now = {key: self._look_up(key) for key in self._options.notify}
        for batch in batched(self._manager.subscriptions, _SUBSCRIPTIONS_PER_TURN, strict=False):
            for subscription in batch:
                now |= self._named_in(subscription)
            await asyncio.sleep(0)
        gone = {key: self._seen[key] for key in now.keys() & self._seen if not now[key]}
        self._seen.clear()
        self._seen |= gone | {key: seen for key, seen in now.items() if seen}
        if gone != self._gone:
            self._gone = gone
            self._checkpoint.save_later()

    @callback
    def _on_edit(self) -> None:
        before, self._subscriptions = self._subscriptions, set(self._manager.subscriptions)
        for subscription in list(self._subscriptions - before)[:_SUBSCRIPTIONS_PER_TURN]:
            self._seen |= {key: seen for key, seen in self._named_in(subscription).items() if seen}

    def _named_in(self, subscription: Subscription) -> dict[str, LastSeen | None]:
        groups = group_names(self._hass, subscription)
        named = {key: self._look_up(key) for key in subscription.mentioned_ids}
        return named | {key: LastSeen(name) if name else None for key, name in groups.items()}

    def _look_up(self, item_id: str) -> LastSeen | None:
        if state := self._hass.states.get(item_id):
            unit = state.attributes.get(ATTR_UNIT_OF_MEASUREMENT)
            return LastSeen(str(state.name), str(unit) if unit else None)
        phone = find_phone(self._hass, item_id) if item_id.startswith("notify.") else None
        return LastSeen(phone.title) if phone else None

    def _as_stored(self) -> StoredData:
        gone = {key: list(seen) for key, seen in self._gone.items()}
        return {"last_seen": gone} if gone else {}

    def _restore(self, stored: StoredData) -> None:
        self._gone = {key: LastSeen(*seen) for key, seen in stored.get("last_seen", {}).items()}
        self._seen |= self._gone
