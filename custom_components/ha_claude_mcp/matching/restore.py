"""Keeps the matchers' memory across a reload, a restart or a crash.

The `watching` file has every watched entity, and is seldom written. The checkpoint has the holds,
and the entities that have changed in a way that matters since then. Its entries win.
"""

import asyncio
from collections.abc import Callable, Iterator
from datetime import datetime
from itertools import batched
import logging
import time

from homeassistant.const import ATTR_DEVICE_CLASS
from homeassistant.core import CALLBACK_TYPE, HassJob, HomeAssistant, callback
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers.event import async_call_later

from ..common.checkpoint import Checkpoint
from ..common.storage import MigratingStore, StoredData
from ..const import DOMAIN
from ..home.membership import Membership, class_in
from ..subscriptions.models import Subscription
from .memory import EntityMemory, LastSeen
from .routing import Router
from .state import StateMatcher
from .stored import (
    WATCHING_FILE,
    SavedMatcher,
    fingerprint,
    hold_from_stored,
    holds_as_stored,
    upgrade_matcher,
)

_LOGGER = logging.getLogger(__name__)

_KEY = "matching"
_DAMAGE = (AttributeError, KeyError, TypeError, ValueError)
_REFRESH_SECONDS = 3600
# With more changed entities than this, the large file is written sooner to keep the other small.
_MANY_CHANGED = 500
_SOONER_SECONDS = 60
_RETRY_SECONDS = 5
_ENTITIES_A_TURN = 250


class SavedMemory:
    """Reads what the last run saved, and saves for the next."""

    def __init__(
        self,
        hass: HomeAssistant,
        checkpoint: Checkpoint,
        *,
        memory: EntityMemory,
        router: Router,
        membership: Membership,
        entity_ids: Callable[[], list[str]],
        get_more: Callable[[], StoredData],
    ) -> None:
        self._hass = hass
        self._checkpoint = checkpoint
        self._memory = memory
        self._router = router
        self._membership = membership
        self._entity_ids = entity_ids
        self._get_more = get_more
        self._store = MigratingStore(hass, WATCHING_FILE)
        self._on_disk: StoredData = {"subscriptions": {}, "entities": {}}
        self._may_write = True
        self._lock = asyncio.Lock()
        self._is_requested = False
        self._cancel_timer: CALLBACK_TYPE | None = None
        # With their fingerprints. None until they have taken over what was saved.
        self._matchers: dict[StateMatcher, str] | None = None
        # In their stored form, so that a write after a storm has little left to do.
        self._changed: dict[str, StoredData | None] = {}
        self._being_written: dict[str, StoredData | None] = {}
        checkpoint.add_part(self._as_part)

    @property
    def last_part(self) -> StoredData:
        """Return our part of the last run's checkpoint."""
        part = self._checkpoint.stored.get(_KEY)
        return part if isinstance(part, dict) else {}

    @property
    def may_hide_trouble(self) -> bool:
        """Tell whether the saved values are no proof that trouble among them was told."""
        return bool(self._on_disk.get("untold_trouble"))

    async def async_load(self) -> dict[str, str]:
        """Read the file, and return the finished subscriptions. Alerts go out despite a bad one."""
        try:
            self._on_disk = await self._store.async_load() or self._on_disk
        except (HomeAssistantError, OSError) as err:
            self._may_write = False
            _LOGGER.warning("%s cannot be read, and is left as it is: %s", self._store.key, err)
        except _DAMAGE as err:
            self._log_damage(err)
        try:
            spent = self._on_disk.get("version_1_1", {}).get("spent", {})
            return {**spent, **self.last_part.get("finished", {})}
        except _DAMAGE as err:
            self._log_damage(err)
            return {}

    def restore(
        self, subscriptions: list[Subscription]
    ) -> Iterator[tuple[Subscription, SavedMatcher] | None]:
        """Fill the entities' memory, and yield the subscriptions that have one. None is a step."""
        memory, part = self._memory, self.last_part
        try:
            memory.generation = int(part.get("generation", 0))
            self._changed = dict(part.get("entities", ()))
            for entity_id, stored in (self._on_disk["entities"] | self._changed).items():
                if stored:
                    last_seen = memory.awaited[entity_id] = LastSeen.from_stored(stored)
                    memory.generation = max(memory.generation, last_seen.sighting.generation)
                    if device_class := stored.get(ATTR_DEVICE_CLASS):
                        self._membership.recall_class(entity_id, device_class)
                yield None
            for subscription in subscriptions:
                saved = self._saved_matcher(subscription)
                memory.generation = max(memory.generation, saved.generation if saved else 0)
                yield (subscription, saved) if saved else None
        except _DAMAGE as err:
            self._log_damage(err)

    def set_matchers(self, matchers: dict[StateMatcher, str]) -> None:
        """Name the matchers whose memory is complete, each with its fingerprint."""
        self._matchers = matchers

    @callback
    def note_change(self, entity_id: str, *, is_urgent: bool) -> None:
        """Put an entity in the checkpoint, as it is now."""
        if len(self._changed) == _MANY_CHANGED and entity_id not in self._changed:
            self._save_in(_SOONER_SECONDS)
        self._changed[entity_id] = self._entity_as_stored(entity_id)
        if is_urgent:
            self._checkpoint.save_soon()

    @callback
    def forget(self, entity_id: str) -> None:
        """Drop an entity that is no longer watched, as what is saved of it will grow old."""
        self._changed[entity_id] = None
        self._checkpoint.save_soon()

    @callback
    def request_save(self, *, only_first: bool = False) -> None:
        """Write the file as soon as possible. With `only_first`, only if this run has not yet."""
        if only_first and self._cancel_timer:
            return
        if self._may_write and not self._is_requested:
            self._is_requested = True
            self._hass.async_create_task(self.async_save(), f"{DOMAIN} memory", eager_start=False)

    async def async_save(self) -> None:
        """Write the file, if it is out of date."""
        async with self._lock:
            self._is_requested = False
            if self._matchers is None or not self._may_write:
                return
            subscriptions = {
                matcher.subscription.id: [conditions, matcher.generation]
                for matcher, conditions in self._matchers.items()
            }
            self._being_written, self._changed = self._changed, {}
            entities = await self._async_collect() if subscriptions else {}
            self._being_written = {item: entities.get(item) for item in self._being_written}
            data = {"subscriptions": subscriptions, "entities": entities}
            if data == self._on_disk or await self._async_write(data):
                self._on_disk = data
                if subscriptions:
                    self._save_in(_REFRESH_SECONDS)
            else:
                self._changed = self._being_written | self._changed
                self._save_in(_RETRY_SECONDS)
            self._being_written = {}

    async def _async_write(self, data: StoredData) -> bool:
        # What these values have led to must be on disk before they are.
        self._checkpoint.save_now()
        return await self._checkpoint.async_flush() and await self._store.async_write(data)

    async def async_close(self) -> None:
        """Write everything, and stop writing."""
        await self.async_save()
        self._may_write = False
        self._save_in(None)
        if self._matchers:
            self._checkpoint.save_later()

    async def _async_collect(self) -> StoredData:
        entities = {}
        entity_ids = dict.fromkeys((*self._entity_ids(), *self._memory.entity_ids()))
        for batch in batched(entity_ids, _ENTITIES_A_TURN, strict=False):
            for entity_id in filter(self._router.routes_of, batch):
                if stored := self._entity_as_stored(entity_id):
                    entities[entity_id] = stored
            await asyncio.sleep(0)
        return entities

    def _entity_as_stored(self, entity_id: str) -> StoredData | None:
        router = self._router
        stored = self._memory.as_stored(entity_id, router.attributes_of(entity_id))
        # An entity with no registry entry has no class until it is up, and so would be dropped.
        if stored and router.needs_traits and (found := class_in(router.traits_of(entity_id))):
            stored[ATTR_DEVICE_CLASS] = found
        return stored

    def _as_part(self) -> StoredData:
        if self._matchers is None:
            return {_KEY: self.last_part}
        tick = time.monotonic()
        part = {
            "generation": self._memory.generation,
            "saved_at": time.time(),
            "entities": self._being_written | self._changed,
            "holds": {
                matcher.subscription.id: {
                    "generation": matcher.generation,
                    "rows": holds_as_stored(self._hass, matcher.holds, tick),
                }
                for matcher in self._matchers
                if matcher.holds
            },
        }
        return {_KEY: part | self._get_more()}

    def _saved_matcher(self, subscription: Subscription) -> SavedMatcher | None:
        """Return a subscription's memory, unless its conditions have changed."""
        old = self._on_disk.get("version_1_1", {}).get("matchers", {}).get(subscription.id)
        if old and old["updatedAt"] == subscription.updated_at:
            return upgrade_matcher(old, subscription, self._memory.awaited)
        conditions, generation = self._on_disk["subscriptions"].get(subscription.id, (None, 0))
        if conditions != fingerprint(subscription):
            return None
        part = self.last_part
        holds = part.get("holds", {}).get(subscription.id)
        rows = holds["rows"] if holds and holds["generation"] == generation else []
        return SavedMatcher(
            int(generation), [hold_from_stored(row, part["saved_at"]) for row in rows]
        )

    def _save_in(self, seconds: float | None) -> None:
        if self._cancel_timer:
            self._cancel_timer()
            self._cancel_timer = None
        if seconds is not None and self._may_write:
            job = HassJob(self._on_time, cancel_on_shutdown=True)
            self._cancel_timer = async_call_later(self._hass, seconds, job)

    @callback
    def _on_time(self, _now: datetime) -> None:
        self.request_save()

    def _log_damage(self, error: Exception) -> None:
        _LOGGER.warning("%s is damaged, and starts afresh: %r", self._store.key, error)
