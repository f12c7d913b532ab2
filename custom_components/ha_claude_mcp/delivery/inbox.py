"""The messages that have gone out, for Claude to read back."""

import asyncio
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
import time
from typing import Any

from homeassistant.core import HomeAssistant, callback

from ..common.checkpoint import Checkpoint
from ..common.replies import bad_cursor, decode_cursor, encode_cursor
from ..common.storage import FileFormat, GuardedFile, StoredData
from ..common.text import pack_values, unpack_values
from ..const import DOMAIN
from ..home.access import Access
from ..wording.names import entity_name
from .disclosure import HiddenNames
from .notification import Notification, without_people
from .people import sees_all_people

# Version 1.2 adds `translatable` to an entry whose delivery failed.
# Version 1.3 adds `about`, the entities that an entry names. Readers do not get it.
INBOX_FILE = FileFormat("inbox", migrations={(1, 2): dict, (1, 3): dict})
MAX_EVENTS = 1000
# The inbox's file is large, so new entries wait in the checkpoint until there are this many.
_ENTRIES_PER_WRITE = 25
# Left out after a start, in case a crash lost the latest ids and the clock is behind.
_SKIPPED_IDS = 1000
_WRITER_ERROR = "writer_error"

type Entry = dict[str, Any]


def cursor_at(position: int) -> str:
    """Return the cursor of a position in the inbox."""
    return encode_cursor(position)


def position_of(cursor: str) -> int:
    """Return the position in the inbox that a cursor stands for."""
    position: int = decode_cursor(cursor, int)[0]
    if position < 0:
        raise bad_cursor()
    return position


def delivery_of(notification: Notification) -> Entry:
    """Return what an entry says of its message's targets. Readers do not get `personal`."""
    lists = {"retrying": notification.retrying, "personal": list(notification.personal)}
    return {"delivery": notification.outcomes} | {key: it for key, it in lists.items() if it}


def _as_read_by(access: Access, entry: Entry) -> Entry:
    shown = {key: value for key, value in entry.items() if key not in ("about", "personal")}
    if "personal" in entry and not sees_all_people(access):
        shown["delivery"] = without_people(entry["delivery"], entry["personal"])
        if retrying := dict.fromkeys(entry.get("retrying", ()), ""):
            shown["retrying"] = list(without_people(retrying, entry["personal"]))
    return shown


def _stored_entry(entry: Entry) -> StoredData:
    # No target has that key's name.
    packed = pack_values({**entry.get("delivery", {}), _WRITER_ERROR: entry.get(_WRITER_ERROR)})
    return entry | {"translatable": packed} if packed else entry


def _read_entry(stored: StoredData) -> Entry:
    entry = dict(stored)
    if packed := entry.pop("translatable", None):
        texts = unpack_values(packed)
        if _WRITER_ERROR in texts:
            entry[_WRITER_ERROR] = texts.pop(_WRITER_ERROR)
        entry["delivery"] = entry["delivery"] | texts
    return entry


class Inbox:
    """The newest entries, oldest first. A reader's position is the id of the last it has seen."""

    def __init__(self, hass: HomeAssistant, checkpoint: Checkpoint) -> None:
        self._hass = hass
        self._checkpoint = checkpoint
        self._file = GuardedFile(hass, INBOX_FILE)
        # An entry is replaced and never changed, because a write may be under way.
        self._entries: list[Entry] = []
        self._not_in_file: dict[int, Entry] = {}
        self._writing: asyncio.Task[None] | None = None
        self._lowest_new_id = 0
        # A reader whose position is before this has missed some.
        self.dropped_through = 0
        self._changed = asyncio.Event()
        self.is_closed = False
        self.open_streams = 0

    async def async_load(self) -> None:
        """Read the file, and add the entries in the checkpoint, which must be loaded."""
        await self._file.async_load(self._restore)
        self._checkpoint.restore(self._restore_latest)
        self._checkpoint.add_part(self._latest_as_stored)
        if self._entries:
            self._lowest_new_id = self.newest_id + _SKIPPED_IDS

    async def async_close(self) -> None:
        """End every reader's wait, and write the file."""
        self.release_readers()
        if self._writing:
            await self._writing
        if self._not_in_file:
            await self._async_write_file()
        self._file.close()

    @callback
    def release_readers(self) -> None:
        """End every wait, and allow no more."""
        self.is_closed = True
        self.wake_readers()

    @property
    def newest_id(self) -> int:
        """Return the position after every entry."""
        return int(self._entries[-1]["id"]) if self._entries else self.dropped_through

    @callback
    def add(self, fields: Entry) -> int:
        """Add an entry, and return its id."""
        # From the clock, so that a lost file does not make ids start again.
        entry_id = max(self.newest_id + 1, self._lowest_new_id, int(time.time() * 1000))
        entry = self._not_in_file[entry_id] = {"id": entry_id, **fields}
        self._entries.append(entry)
        self._drop_oldest()
        if len(self._not_in_file) >= _ENTRIES_PER_WRITE and (
            self._writing is None or self._writing.done()
        ):
            self._writing = self._hass.async_create_task(
                self._async_write_file(), f"{DOMAIN} inbox", eager_start=False
            )
        self.wake_readers()
        return entry_id

    @callback
    def set_delivery(self, entry_id: int, notification: Notification) -> None:
        """Update an entry's outcome for each target, and which of them are being retried."""
        index = bisect_right(self._entries, entry_id, key=lambda entry: entry["id"]) - 1
        if index >= 0 and self._entries[index]["id"] == entry_id:
            entry = self._entries[index] | delivery_of(notification)
            if not notification.retrying:
                entry.pop("retrying", None)
            self._entries[index] = self._not_in_file[entry_id] = entry

    def after(self, position: int) -> list[Entry]:
        """Return the entries after a position."""
        return self._entries[bisect_right(self._entries, position, key=lambda entry: entry["id"]) :]

    def visible_entries(
        self, access: Access, position: int, subscription_id: str | None
    ) -> Iterator[Entry]:
        """Yield the entries after a position that name no entity hidden from the caller."""
        hidden_names = cache(partial(HiddenNames, access))
        for entry in self.after(position):
            if subscription_id not in (None, entry["subscription_id"]):
                continue
            own = list(filter(None, (entry["entity_id"], *entry.get("entity_ids", ()))))
            if not all(map(access.may_read, (*own, *entry.get("about", ())))):
                continue
            is_unknown = "about" not in entry and not access.reads_everything
            if not (is_unknown and hidden_names().are_in(self._text_on_others(entry, own))):
                yield _as_read_by(access, entry)

    def _text_on_others(self, entry: Entry, entity_ids: list[str]) -> str:
        """Return an entry's text without its own entities, whose names may hold another's."""
        text = f"{entry['message']} {entry.get('by', '')}"
        for entity_id in entity_ids:
            text = text.replace(entity_name(self._hass, entity_id), "")
        return text

    async def async_wait(self, seconds: float) -> bool:
        """Wait a while for the next entry. Returns whether there is reason to look again."""
        if seconds > 0 and not self.is_closed:
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    return await self._changed.wait()
        return False

    @callback
    def wake_readers(self) -> None:
        """End every wait."""
        self._changed.set()
        self._changed = asyncio.Event()

    def _drop_oldest(self) -> None:
        while len(self._entries) > MAX_EVENTS:
            self.dropped_through = self._entries.pop(0)["id"]
            self._not_in_file.pop(self.dropped_through, None)

    async def _async_write_file(self) -> None:
        stored, written = self._as_stored(), dict(self._not_in_file)
        # First, or a crash would leave an entry whose message is still to be published.
        is_written = await self._checkpoint.async_flush() and await self._file.async_write(stored)
        # While Home Assistant stops, a write is only put off.
        if is_written and not self._hass.is_stopping:
            for entry_id, entry in written.items():
                if self._not_in_file.get(entry_id) is entry:
                    del self._not_in_file[entry_id]

    def _latest_as_stored(self) -> StoredData:
        events = list(map(_stored_entry, self._not_in_file.values()))
        return {"inbox": {"dropped_through": self.dropped_through, "events": events}}

    def _restore_latest(self, stored: StoredData) -> None:
        if latest := stored.get("inbox"):
            self.dropped_through = max(self.dropped_through, int(latest["dropped_through"]))
            by_id = {entry["id"]: entry for entry in self._entries}
            for entry in map(_read_entry, latest["events"]):
                entry_id = int(entry["id"])
                if entry_id > self.dropped_through and by_id.get(entry_id) != entry:
                    by_id[entry_id] = self._not_in_file[entry_id] = entry
            self._entries = [by_id[key] for key in sorted(by_id) if key > self.dropped_through]
            self._drop_oldest()

    def _as_stored(self) -> StoredData:
        events = list(map(_stored_entry, self._entries))
        return {"dropped_through": self.dropped_through, "events": events}

    def _restore(self, stored: StoredData) -> None:
        entries = map(_read_entry, stored["events"])
        self._entries = sorted(entries, key=lambda entry: int(entry["id"]))[-MAX_EVENTS:]
        self.dropped_through = int(stored["dropped_through"])
