"""The subscriptions, kept in a file that people may also edit."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
import logging
import secrets
from types import MappingProxyType
from typing import Any

from homeassistant.core import CALLBACK_TYPE, HomeAssistant, callback

from ..common.errors import RefusedError
from ..common.replies import size_of
from ..common.text import Text
from ..const import DOMAIN
from .disk import CannotOpenError, EditedMeanwhileError, Signature, StoredFile
from .document import MAX_SUBSCRIPTIONS, SUBSCRIPTIONS_FORMAT, BadRecord, Document, parse_document
from .models import FIELDS, Record, Subscription
from .schema import now_iso, read_record, stored_key
from .suspended import Suspended
from .watcher import DEBOUNCE_SECONDS, async_watch

_LOGGER = logging.getLogger(__name__)

STORAGE_KEY = SUBSCRIPTIONS_FORMAT.key
_ATTEMPTS = 10
# For the lock, and again for the save. Together they stay under a client's 60 s.
_WAIT_SECONDS = 25
# Watching an id or a pattern takes about 50 times its length in memory. Only a call is held to
# this limit, so a file that is past it still opens.
MAX_CONDITION_CHARACTERS = 1_000_000
_CONDITION_KEYS = [field.key for field in FIELDS.values() if field.is_condition]

_MISSING = Text("store.missing")

type _Entries = list[Record | BadRecord]


class EventSubscriptionStore:
    """Keeps subscriptions. Records are shared, so treat them as read-only."""

    def __init__(self, hass: HomeAssistant) -> None:
        self._hass = hass
        self._file = StoredFile(hass, STORAGE_KEY)
        self._last_good_file = StoredFile(hass, f"{STORAGE_KEY}.last_good")
        # One lock for all stores, so that a reload waits for a write that is under way.
        self._lock: asyncio.Lock = hass.data.setdefault(STORAGE_KEY, asyncio.Lock())
        self._document = Document()
        self._records: dict[str, Record] = {}
        self._subscriptions: dict[str, Subscription] = {}
        self._last_good: list[Record] = []
        self._signature: Signature | None = None
        self._listeners: list[CALLBACK_TYPE] = []
        self._on_outside_change: list[CALLBACK_TYPE] = []
        self._watcher: asyncio.Task[None] | None = None
        self.file_problem: str | None = None
        self.suspended = Suspended()

    @property
    def path(self) -> str:
        """Return where the file is."""
        return str(self._file.path)

    @property
    def record_problems(self) -> list[str]:
        """Return what is wrong with each record that cannot be read."""
        return [item.problem for item in self._document.bad_records]

    @property
    def has_problems(self) -> bool:
        """Tell whether the file, or any record in it, cannot be read."""
        return bool(self.file_problem or self._document.bad_records)

    @property
    def unreadable_records(self) -> list[str]:
        """Return the position and name of each of those."""
        return [item.label for item in self._document.bad_records]

    @property
    def is_missing(self) -> bool:
        """Tell whether the file is gone, while it held subscriptions."""
        return self.file_problem == _MISSING

    @property
    def subscriptions(self) -> Mapping[str, Subscription]:
        """Return the subscriptions by id. One that has not changed stays the same object."""
        return MappingProxyType(self._subscriptions)

    async def async_init(self) -> None:
        """Create the folder if needed, and load the subscriptions."""
        async with self._lock:
            await self._async_use(await self._hass.async_add_executor_job(self._prepare))
            self._last_good = self.get_all()
            await self._async_refresh(settled=True)

    def get_all(self) -> list[Record]:
        """Return every subscription, in the file's order."""
        return list(self._records.values())

    def get(self, subscription_id: str) -> Record | None:
        """Return the subscription with this id."""
        return self._records.get(subscription_id)

    def find_all_by_name(self, name: str) -> list[Record]:
        """Return those whose name contains this, ignoring case. An exact match comes first."""
        wanted = name.strip().casefold()
        found = [item for item in self.get_all() if wanted and wanted in item["name"].casefold()]
        return sorted(found, key=lambda item: item["name"].casefold() != wanted)

    def find_by_name(self, name: str) -> Record | None:
        """Return the best match for a name."""
        return next(iter(self.find_all_by_name(name)), None)

    async def async_create(self, fields: Mapping[str, Any]) -> Record:
        """Save a new subscription, and return it with its id and dates."""
        now = now_iso()
        fixed = {"id": secrets.token_hex(6), "createdAt": now, "updatedAt": now}
        record = read_record({**fields, **fixed})

        def add(entries: _Entries) -> Record:
            if len(entries) >= MAX_SUBSCRIPTIONS:
                raise RefusedError(Text("store.full", limit=MAX_SUBSCRIPTIONS))
            entries.append(record)
            _check_room(entries)
            return record

        await self._async_change(add)
        return record

    async def async_update(self, subscription_id: str, updates: Mapping[str, Any]) -> Record | None:
        """Merge updates into a subscription; None unsets a field. Returns None for a wrong id."""

        def merge(entries: _Entries) -> Record | None:
            if (index := _index_of(entries, subscription_id)) is None:
                return None
            if isinstance(current := entries[index], BadRecord):
                raise RefusedError(
                    Text("store.mend_first", file=STORAGE_KEY, problem=current.problem)
                )
            fixed = {"id": current["id"], "createdAt": current["createdAt"], "updatedAt": now_iso()}
            changed = {stored_key(key): value for key, value in updates.items()}
            entries[index] = record = read_record(current | changed | fixed)
            if _size_of_conditions(record) > _size_of_conditions(current):
                _check_room(entries)
            return record

        return await self._async_change(merge)

    async def async_enable(self, subscription_id: str) -> Record | None:
        """Enable a subscription."""
        return await self.async_update(subscription_id, {"enabled": True})

    async def async_disable(self, subscription_id: str) -> Record | None:
        """Disable a subscription."""
        return await self.async_update(subscription_id, {"enabled": False})

    async def async_retire(self, seen: Mapping[str, str]) -> None:
        """In one save, disable each of these ids that still has the given `updatedAt`."""

        def disable(entries: _Entries) -> bool | None:
            changed = None
            for index, entry in enumerate(entries):
                if not isinstance(entry, BadRecord) and seen.get(entry["id"]) == entry["updatedAt"]:
                    entries[index] = entry | {"enabled": False, "updatedAt": now_iso()}
                    changed = True
            return changed

        await self._async_change(disable)

    async def async_rewrite(self, rewrite: Callable[[Subscription], Record | None]) -> None:
        """In one save, replace each subscription for which `rewrite` returns a valid record."""

        def replace_records(entries: _Entries) -> bool | None:
            changed = None
            for index, entry in enumerate(entries):
                if not isinstance(entry, BadRecord) and (record := rewrite(self._typed(entry))):
                    entries[index] = record
                    changed = True
            return changed

        await self._async_change(replace_records)

    async def async_delete(self, subscription_id: str) -> bool:
        """Delete a subscription. Returns False for a wrong id."""

        def remove(entries: _Entries) -> Record | BadRecord | None:
            index = _index_of(entries, subscription_id)
            return None if index is None else entries.pop(index)

        return await self._async_change(remove) is not None

    async def async_restore(self) -> None:
        """Write the subscriptions in force in place of a file that is missing or has faults.

        A copy of that file stays beside it. One that has been mended meanwhile is left as it is.
        """
        await self.async_reload()
        copied = None
        if self.has_problems and not self.is_missing:
            copied = await self._hass.async_add_executor_job(self._file.copy_aside)

        def refill(entries: _Entries) -> bool | None:
            if self.has_problems and not self.is_missing:
                if copied != self._signature:
                    raise RefusedError(Text("store.contended"))
                entries[:] = self.get_all()
            return self.has_problems or None

        await self._async_change(refill, strict=False)

    async def async_clear_missing_file(self) -> None:
        """Write a new file with no subscriptions. One that is back stays."""

        def clear(entries: _Entries) -> bool | None:
            entries.clear()
            return self.is_missing or None

        await self._async_change(clear, strict=False)

    async def async_reload(self) -> None:
        """Take in any outside edit now, without waiting for the watcher."""
        await self._async_change(lambda _entries: None, strict=False)

    @callback
    def async_add_listener(self, listener: CALLBACK_TYPE) -> CALLBACK_TYPE:
        """Call back after every change, ours or not. Returns what removes the listener."""
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    @callback
    def suspend(self, suspended: Suspended) -> None:
        """Say which subscriptions must send nothing. The file does not change."""
        if suspended != self.suspended:
            self.suspended = suspended
            self._notify(self._listeners)

    @callback
    def start_watching(self, on_change: CALLBACK_TYPE | None = None) -> None:
        """Reload after outside edits, and then call `on_change`."""
        if on_change:
            self._on_outside_change.append(on_change)
        if self._watcher is None:
            self._watcher = self._hass.async_create_background_task(
                async_watch(
                    self._hass, self._file, lambda: self._signature, self._async_try_reload
                ),
                f"{DOMAIN} file watcher",
            )

    @callback
    def stop_watching(self) -> None:
        """Stop watching, and forget every `on_change`."""
        self._on_outside_change.clear()
        if self._watcher:
            self._watcher.cancel()
            self._watcher = None

    async def _async_try_reload(self) -> None:
        with suppress(RefusedError):  # The lock was busy; the next poll tries again.
            await self._async_change(lambda _entries: None, strict=False, settled=True)

    async def _async_change[T](
        self, edit: Callable[[_Entries], T | None], *, strict: bool = True, settled: bool = False
    ) -> T | None:
        """Edit a copy of what is on disk and save it, unless the edit returns None."""
        try:
            async with asyncio.timeout(_WAIT_SECONDS):
                await self._lock.acquire()
        except TimeoutError:
            raise RefusedError(Text("store.disk_stuck")) from None
        # A caller that goes away must not leave memory and disk apart.
        work = self._async_apply(edit, strict, settled)
        task = self._hass.async_create_task(work, f"{DOMAIN} save")
        await asyncio.wait([task], timeout=_WAIT_SECONDS)
        if not task.done():
            raise RefusedError(Text("store.may_be_saved"))
        if isinstance(result := task.result(), RefusedError):
            raise result
        return result

    async def _async_apply[T](
        self, edit: Callable[[_Entries], T | None], strict: bool, settled: bool
    ) -> T | RefusedError | None:
        try:
            for _ in range(_ATTEMPTS):
                await self._async_refresh(settled)
                if self.file_problem and strict:
                    raise RefusedError(
                        Text("store.unreadable", file=STORAGE_KEY, file_problem=self.file_problem)
                    )
                document = replace(self._document, entries=list(self._document.entries))
                if (result := edit(document.entries)) is None:
                    return None
                with suppress(EditedMeanwhileError):
                    self._signature = await self._file.async_write(document, self._signature)
                    await self._async_adopt(document)
                    return result
            raise RefusedError(Text("store.contended"))
        except RefusedError as err:
            return err
        finally:
            self._lock.release()

    async def _async_refresh(self, settled: bool) -> None:
        """Load the file if it has changed. `settled` says that no editor is half-way through."""
        signature = await self._hass.async_add_executor_job(self._file.signature)
        if signature == self._signature:
            return
        document: Document | RefusedError
        try:
            document = await self._hass.async_add_executor_job(self._load, self._file)
        except RefusedError as err:
            document = err
        if not settled and (isinstance(document, RefusedError) or not document.entries):
            # While an editor saves, the file is for a moment empty, cut short or gone.
            await asyncio.sleep(DEBOUNCE_SECONDS)
            if await self._hass.async_add_executor_job(self._file.signature) != signature:
                await self._async_refresh(settled=True)
                return
        if isinstance(document, RefusedError):
            # With no signature, the next poll tries again.
            self._signature = None if isinstance(document, CannotOpenError) else signature
            if self.file_problem != str(document):
                self.file_problem = str(document)
                self._notify(self._listeners)
            return
        self._signature = signature
        if document.needs_saving:
            # If this fails, the next save stores the ids.
            with suppress(RefusedError, EditedMeanwhileError):
                self._signature = await self._file.async_write(document, signature)
        await self._async_adopt(document)
        self._notify(self._on_outside_change)

    async def _async_use(self, document: Document) -> None:
        records = document.records
        # For a full file, this would hold the loop for tens of milliseconds.
        subscriptions = await self._hass.async_add_executor_job(
            lambda: {key: self._typed(record) for key, record in records.items()}
        )
        self._document, self._records, self._subscriptions = document, records, subscriptions
        self.file_problem = None

    def _typed(self, record: Record) -> Subscription:
        known = self._subscriptions.get(record["id"])
        if known and known.record is record:
            return known
        subscription = Subscription.from_record(record)
        # Parsed here, off the loop: listeners ask for it of every subscription in one turn.
        _ = subscription.mentioned_ids
        return subscription

    async def _async_adopt(self, document: Document) -> None:
        await self._async_use(document)
        self._notify(self._listeners)
        if (records := self.get_all()) != self._last_good:
            try:
                await self._last_good_file.async_write(Document(list(records)))
                self._last_good = records
            except RefusedError as err:
                _LOGGER.debug("The last good copy is out of date: %s", err)

    @staticmethod
    def _notify(listeners: list[CALLBACK_TYPE]) -> None:
        for listener in list(listeners):
            try:
                listener()
            except Exception:  # It must not end the watcher, or turn a saved change into an error.
                _LOGGER.exception("A listener of the subscriptions failed")

    def _prepare(self) -> Document:
        with suppress(OSError):
            self._file.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            return self._load(self._last_good_file)
        except RefusedError:
            return Document()

    def _load(self, file: StoredFile) -> Document:
        content = file.read()
        if content is None and self._document.entries:
            raise RefusedError(_MISSING)
        return Document() if content is None else parse_document(content, self._records)


def _size_of_conditions(record: Record) -> int:
    return size_of([record[key] for key in _CONDITION_KEYS if record.get(key)])


def _check_room(entries: _Entries) -> None:
    records = Document(entries).records.values()
    if sum(map(_size_of_conditions, records)) > MAX_CONDITION_CHARACTERS:
        raise RefusedError(Text("store.no_room", limit=MAX_CONDITION_CHARACTERS))


def _index_of(entries: _Entries, subscription_id: str) -> int | None:
    for index, entry in enumerate(entries):
        record = entry.last_good if isinstance(entry, BadRecord) else entry
        if record and record["id"] == subscription_id:
            return index
    return None
