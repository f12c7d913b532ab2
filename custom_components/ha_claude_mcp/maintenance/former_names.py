"""Remembers the names of what subscriptions depend on, since core forgets them when it goes."""

import asyncio
from itertools import batched

from homeassistant.core import CALLBACK_TYPE, HomeAssistant, callback

from ..common.checkpoint import Checkpoint
from ..common.storage import StoredData
from ..delivery.phone import find_phone
from ..manager import SubscriptionManager
from ..options import Options
from ..review.groups import group_names
from ..subscriptions.models import Subscription
from ..wording.names import FORMER_NAMES

_SUBSCRIPTIONS_PER_TURN = 50


class FormerNames:
    """Keeps `FORMER_NAMES`. Only the names of what is gone are stored."""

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
        self._names = hass.data.setdefault(FORMER_NAMES, {})
        self._gone: dict[str, str] = {}
        self._seen: set[Subscription] = set()
        checkpoint.restore(self._restore)
        checkpoint.add_part(lambda: {"former_names": self._gone} if self._gone else {})

    @callback
    def start(self) -> CALLBACK_TYPE:
        """Take down an edit's names at once, and not at the next look. Returns how to stop."""
        self._seen = set(self._manager.subscriptions)
        return self._manager.async_add_listener(self._on_edit)

    async def async_look(self) -> None:
        """Bring all the names up to date, and forget those that nothing depends on."""
        present = {key: self._name_now(key) for key in self._options.notify}
        for batch in batched(self._manager.subscriptions, _SUBSCRIPTIONS_PER_TURN, strict=False):
            for subscription in batch:
                present |= self._names_in(subscription)
            await asyncio.sleep(0)
        gone = {key: self._names[key] for key in present.keys() & self._names if not present[key]}
        self._names.clear()
        self._names |= gone | {key: name for key, name in present.items() if name}
        if gone != self._gone:
            self._gone = gone
            self._checkpoint.save_later()

    @callback
    def _on_edit(self) -> None:
        before, self._seen = self._seen, set(self._manager.subscriptions)
        for subscription in list(self._seen - before)[:_SUBSCRIPTIONS_PER_TURN]:
            self._names |= {key: name for key, name in self._names_in(subscription).items() if name}

    def _names_in(self, subscription: Subscription) -> dict[str, str | None]:
        names = {key: self._name_now(key) for key in subscription.mentioned_ids}
        return names | group_names(self._hass, subscription)

    def _name_now(self, item_id: str) -> str | None:
        if state := self._hass.states.get(item_id):
            return state.name
        phone = find_phone(self._hass, item_id) if item_id.startswith("notify.") else None
        return phone.title if phone else None

    def _restore(self, stored: StoredData) -> None:
        self._gone = {key: str(name) for key, name in stored.get("former_names", {}).items()}
        self._names |= self._gone
