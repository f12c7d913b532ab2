"""The one follower of entities and phones that get another id.

A move is applied to the watches at once, and waits here until the subscriptions file has it. Until
then, `applied` gives each stored subscription as it will be.
"""

import asyncio
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
import logging

from homeassistant.config_entries import ConfigEntry
from homeassistant.core import HomeAssistant
from homeassistant.helpers import entity_registry as er

from ..common.checkpoint import Checkpoint
from ..common.codec import NOT_STORED, decode, encode
from ..common.errors import RefusedError
from ..common.storage import StoredData
from ..const import CONF_AI_TASK_ENTITY, CONF_NOTIFY, DOMAIN
from ..home.phones import phone_services
from ..home.trait_reader import TraitReader
from ..options import Options
from ..subscriptions.models import Record, Subscription
from ..subscriptions.rewrite import after_rename, after_takeover
from ..subscriptions.store import EventSubscriptionStore

_LOGGER = logging.getLogger(__name__)

_KEY = "renames"
_RETRY_SECONDS = 60
_MAX_WAITING = 10_000
_MAX_VACATED = 200


@dataclass(frozen=True, slots=True)
class Move:
    """Something went from `old_id` to `new_id`. In a takeover, something else now has `old_id`."""

    old_id: str
    new_id: str
    is_takeover: bool = False
    # It is happening now, so the removal of the old state is still to come.
    is_live: bool = field(default=False, metadata=NOT_STORED)


@dataclass(slots=True, kw_only=True)
class _State:
    waiting: list[Move] = field(default_factory=list)
    # For each id in use, the registry entry or phone behind it. That finds a rename that no event
    # told of, and one that a crash has undone: core saves its registry ten seconds late.
    owners: dict[str, str] = field(default_factory=dict)
    # Where the entities went whose ids are free. A replacement often gets the old one's id.
    vacated: dict[str, str] = field(default_factory=dict)


class Renames:
    """Finds the moves, and writes each to the subscriptions as soon as their file allows."""

    def __init__(
        self,
        hass: HomeAssistant,
        entry: ConfigEntry,
        store: EventSubscriptionStore,
        checkpoint: Checkpoint,
        on_move: Callable[[Move], None],
    ) -> None:
        self._hass = hass
        self._entry = entry
        self._store = store
        self._checkpoint = checkpoint
        self._on_move = on_move
        self._state = _State()
        # The entities and targets that the subscriptions name.
        self.ids_in_use: set[str] = set()
        self._task: asyncio.Task[None] | None = None
        checkpoint.restore(self._restore)
        checkpoint.add_part(lambda: {_KEY: encode(self._state)})

    def applied(self, subscription: Subscription, *moves: Move) -> Subscription:
        """Return a subscription after some moves, by default after all that wait."""
        for move in moves or self._state.waiting:
            if record := self._rewritten(subscription, move):
                subscription = Subscription.from_record(record)
        return subscription

    def note_rename(self, old_id: str, new_id: str, *, is_live: bool = False) -> None:
        """Take a rename."""
        state = self._state
        state.owners.pop(old_id, None)
        if entity := er.async_get(self._hass).async_get(new_id):
            state.owners[new_id] = entity.id
        self._add(Move(old_id, new_id, is_live=is_live))
        state.vacated = {
            vacated: new_id if moved_to == old_id else moved_to
            for vacated, moved_to in list(state.vacated.items())[-_MAX_VACATED:]
        }
        state.vacated[old_id] = new_id
        self.note_arrival(new_id)

    def note_arrival(self, entity_id: str) -> None:
        """Take an entity that is new under an id."""
        moved_to = self._state.vacated.pop(entity_id, entity_id)
        if moved_to != entity_id:
            self._add(Move(entity_id, moved_to, is_takeover=True))

    def catch_up(self, *, only_phones: bool) -> None:
        """Find the renames that no event told of, and note who has each id that is in use."""
        registry, phones = er.async_get(self._hass), phone_services(self._hass)
        moved = {}
        for old_id, owner in self._state.owners.items():
            entity = None if only_phones else registry.async_get(owner)
            new_id = entity.entity_id if entity else phones.get(owner, old_id)
            if new_id != old_id:
                moved[old_id] = new_id
        for old_id, new_id in _one_by_one(moved):
            self.note_rename(old_id, new_id)
        owners = {service: entry_id for entry_id, service in phones.items()}
        for item in self._ids_to_own():
            if entity := registry.async_get(item):
                owners[item] = entity.id
            # An id that a rename still in the backlog has freed keeps its owner.
            elif item in self._state.owners and registry.async_get(self._state.owners[item]):
                owners[item] = self._state.owners[item]
        if owners != self._state.owners:
            self._state.owners = owners
            self._checkpoint.save_later()
        self._start_writing()

    def _ids_to_own(self) -> Iterator[str]:
        options = Options.of(self._entry.options)
        yield from filter(None, [*options.notify, options.ai_task_entity])
        yield from self._state.vacated.values()
        yield from self.ids_in_use

    def _add(self, move: Move) -> None:
        if len(self._state.waiting) < _MAX_WAITING:
            self._state.waiting.append(move)
        self._on_move(move)
        self._checkpoint.save_soon()
        self._start_writing()

    def _rewritten(self, subscription: Subscription, move: Move) -> Record | None:
        if move.is_takeover:
            return after_takeover(subscription, move.old_id, move.new_id)
        return after_rename(subscription, move.old_id, move.new_id, TraitReader(self._hass).traits)

    def _start_writing(self) -> None:
        if self._state.waiting and (self._task is None or self._task.done()):
            self._task = self._entry.async_create_background_task(
                self._hass, self._async_write(), f"{DOMAIN} renames", eager_start=False
            )

    async def _async_write(self) -> None:
        entries, needs_reload = self._hass.config_entries, False
        while self._state.waiting:
            move = self._state.waiting[0]
            if any(self._rewritten(item, move) for item in self._store.subscriptions.values()):
                # The file must never name an id whose owner a crash would forget.
                await self._checkpoint.async_flush()
            try:
                await self._store.async_rewrite(partial(self._rewritten, move=move))
            except RefusedError as err:
                _LOGGER.debug("A rename could not be followed yet: %s", err)
                await asyncio.sleep(_RETRY_SECONDS)
                continue
            if not move.is_takeover:
                needs_reload |= entries.async_update_entry(self._entry, options=self._options(move))
            del self._state.waiting[0]
            self._checkpoint.save_soon()
        if needs_reload:
            entries.async_schedule_reload(self._entry.entry_id)

    def _options(self, move: Move) -> StoredData:
        options = dict(self._entry.options)
        if move.old_id in (targets := options.get(CONF_NOTIFY, ())):
            options[CONF_NOTIFY] = [move.new_id if it == move.old_id else it for it in targets]
        if options.get(CONF_AI_TASK_ENTITY) == move.old_id:
            options[CONF_AI_TASK_ENTITY] = move.new_id
        return options

    def _restore(self, stored: StoredData) -> None:
        self._state = decode(_State, stored.get(_KEY, {}))


def _one_by_one(moved: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Yield renames in an order in which each new id is free. A swap goes through a spare one."""
    while moved:
        old_id = next((key for key in moved if moved[key] not in moved), None)
        if old_id is None:
            old_id = next(iter(moved))
            moved[spare_id := f"{old_id}_swapped"] = moved.pop(old_id)
            yield old_id, spare_id
        else:
            yield old_id, moved.pop(old_id)
