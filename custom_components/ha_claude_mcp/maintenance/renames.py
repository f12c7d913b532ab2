"""Makes subscriptions and options follow entities and phones that get another id."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
import logging
from typing import Any

from homeassistant.config_entries import ConfigEntry
from homeassistant.const import EVENT_SERVICE_REGISTERED
from homeassistant.core import Event, HomeAssistant, callback
from homeassistant.helpers import entity_registry as er

from ..common.checkpoint import Checkpoint
from ..common.errors import RefusedError
from ..common.storage import StoredData
from ..const import CONF_AI_TASK_ENTITY, CONF_NOTIFY, DOMAIN
from ..delivery.phone import MOBILE_APP, service_of
from ..home.traits import traits_of
from ..manager import SubscriptionManager
from ..options import Options
from .rewrite import changes_for_rename, changes_for_takeover

_LOGGER = logging.getLogger(__name__)

_RETRY_SECONDS = 60
_MAX_WAITING = 10_000
_MAX_VACATED = 200


@dataclass(frozen=True, slots=True)
class _Move:
    """Something went from `old_id` to `new_id`. In a takeover, something else now has `old_id`."""

    old_id: str
    new_id: str
    is_takeover: bool = False


class RenameFollower:
    """Notes each rename, and writes it to the subscriptions as soon as their file allows."""

    def __init__(
        self,
        hass: HomeAssistant,
        entry: ConfigEntry,
        manager: SubscriptionManager,
        checkpoint: Checkpoint,
    ) -> None:
        self._hass = hass
        self._entry = entry
        self._manager = manager
        self._checkpoint = checkpoint
        self._waiting: list[_Move] = []
        # For each id in use, the registry entry or phone behind it: that finds a missed rename.
        self._owners: dict[str, str] = {}
        # A replacement for a broken sensor is often given the old one's id.
        self._vacated: dict[str, str] = {}
        self._task: asyncio.Task[None] | None = None

    @callback
    def start(self) -> None:
        """Catch up on what was renamed meanwhile, and follow until the entry unloads."""
        self._checkpoint.restore(self._restore)
        self._checkpoint.add_part(self._as_stored)
        bus = self._hass.bus
        for stop in (
            bus.async_listen(er.EVENT_ENTITY_REGISTRY_UPDATED, self._on_registry_update),
            bus.async_listen(EVENT_SERVICE_REGISTERED, self._catch_up, _is_phone_service),
            self._manager.async_add_listener(self._catch_up),
        ):
            self._entry.async_on_unload(stop)
        self._catch_up()

    @callback
    def _on_registry_update(self, event: Event[er.EventEntityRegistryUpdatedData]) -> None:
        data = event.data
        if data["action"] == "update" and "old_entity_id" in data:
            self._note_rename(data["old_entity_id"], data["entity_id"])
        elif data["action"] == "create":
            self._note_arrival(data["entity_id"])

    @callback
    def _catch_up(self, _event: Event | None = None) -> None:
        """Find the renames that no event told of, and note who has each id that is in use."""
        registry, phones = er.async_get(self._hass), _phone_services(self._hass)
        for old_id, owner in list(self._owners.items()):
            entity = registry.async_get(owner)
            new_id = entity.entity_id if entity else phones.get(owner, old_id)
            if new_id != old_id:
                self._note_rename(old_id, new_id)
        owners = {service: entry_id for entry_id, service in phones.items()}
        for item in self._ids_in_use():
            if entity := registry.async_get(item):
                owners[item] = entity.id
        if owners != self._owners:
            self._owners = owners
            self._checkpoint.save_later()
        self._start_writing()

    def _ids_in_use(self) -> set[str]:
        options = Options.of(self._entry.options)
        named = (item.mentioned_ids for item in self._manager.subscriptions)
        return set(filter(None, [*options.notify, options.ai_task_entity])).union(*named)

    def _note_rename(self, old_id: str, new_id: str) -> None:
        self._owners.pop(old_id, None)
        self._add(_Move(old_id, new_id))
        self._vacated = {
            vacated: new_id if moved_to == old_id else moved_to
            for vacated, moved_to in list(self._vacated.items())[-_MAX_VACATED:]
        }
        self._vacated[old_id] = new_id
        self._note_arrival(new_id)

    def _note_arrival(self, entity_id: str) -> None:
        moved_to = self._vacated.pop(entity_id, entity_id)
        if moved_to != entity_id:
            self._add(_Move(entity_id, moved_to, is_takeover=True))

    def _add(self, move: _Move) -> None:
        if len(self._waiting) < _MAX_WAITING:
            self._waiting.append(move)
        self._checkpoint.save_soon()
        self._start_writing()

    def _start_writing(self) -> None:
        if self._waiting and (self._task is None or self._task.done()):
            self._task = self._entry.async_create_background_task(
                self._hass, self._async_write(), f"{DOMAIN} renames", eager_start=False
            )

    async def _async_write(self) -> None:
        entries, needs_reload = self._hass.config_entries, False
        while self._waiting:
            move = self._waiting[0]
            traits = traits_of(self._hass, move.new_id, self._hass.states.get(move.new_id))
            changes = (
                changes_for_takeover
                if move.is_takeover
                else partial(changes_for_rename, traits=traits)
            )
            try:
                await self._manager.async_rewrite(
                    partial(changes, old_id=move.old_id, new_id=move.new_id)
                )
            except RefusedError as err:
                _LOGGER.debug("A rename could not be followed yet: %s", err)
                await asyncio.sleep(_RETRY_SECONDS)
                continue
            if not move.is_takeover:
                options = _renamed_options(self._entry.options, move)
                needs_reload |= entries.async_update_entry(self._entry, options=options)
            del self._waiting[0]
            self._checkpoint.save_soon()
        if needs_reload:
            entries.async_schedule_reload(self._entry.entry_id)

    def _as_stored(self) -> StoredData:
        waiting = [[move.old_id, move.new_id, move.is_takeover] for move in self._waiting]
        return {
            "renames": {
                "waiting": waiting,
                "owners": dict(self._owners),
                "vacated": dict(self._vacated),
            }
        }

    def _restore(self, stored: StoredData) -> None:
        if renames := stored.get("renames"):
            self._waiting = [_Move(old, new, takeover) for old, new, takeover in renames["waiting"]]
            self._owners = dict(renames["owners"])
            self._vacated = dict(renames["vacated"])


@callback
def _is_phone_service(data: Mapping[str, Any]) -> bool:
    return data["domain"] == "notify" and str(data["service"]).startswith("mobile_app_")


def _phone_services(hass: HomeAssistant) -> dict[str, str]:
    """Return each phone's notify service, by its config entry. It is named after the phone."""
    phones = hass.config_entries.async_entries(MOBILE_APP)
    return {phone.entry_id: service_of(phone) for phone in phones}


def _renamed_options(options: Mapping[str, Any], move: _Move) -> dict[str, Any]:
    renamed = dict(options)
    if move.old_id in options.get(CONF_NOTIFY, ()):
        targets = options[CONF_NOTIFY]
        renamed[CONF_NOTIFY] = [move.new_id if item == move.old_id else item for item in targets]
    if options.get(CONF_AI_TASK_ENTITY) == move.old_id:
        renamed[CONF_AI_TASK_ENTITY] = move.new_id
    return renamed
