"""Keeps the entities' last known values across a reload, a restart or a crash.

The `watching` file has every watched entity, and is seldom written. The checkpoint has those that
have been observed since, so that they are on disk together with what they led to. Its entries win.
"""

import asyncio
from collections.abc import Iterator
from dataclasses import replace
from itertools import batched
import logging
import time
from typing import Any

from homeassistant.core import HomeAssistant

from ..common.checkpoint import Checkpoint
from ..common.clock import HOUR, SteadyClock
from ..common.codec import DAMAGE, decode, encode
from ..common.storage import FileFormat, GuardedFile, StoredData
from ..common.timer import DeadlineTimer
from ..const import DOMAIN
from ..home.traits import class_in
from .feed import Feed
from .live_home import LiveHome
from .memory import SavedEntity
from .reports import Report

_LOGGER = logging.getLogger(__name__)

_KEY = "last_values"
# After a crash, only the time up to the last write counts as silence.
_REFRESH_WITH_REPORTS_SECONDS = 900
# With more changed entities than this, the large file is written sooner to keep the other small.
_MANY_CHANGED = 500
_SOONER_SECONDS = 60
_RETRY_SECONDS = 5
_ENTITIES_A_TURN = 250


class LastValues:
    """Reads what the last run saved, and saves for the next.

    Both files have `entities` and `reports`, by entity id. In the checkpoint, None is a removal.
    """

    def __init__(
        self,
        hass: HomeAssistant,
        file_format: FileFormat,
        *,
        checkpoint: Checkpoint,
        clock: SteadyClock,
        home: LiveHome,
    ) -> None:
        self._hass = hass
        self._file = GuardedFile(hass, file_format)
        self._checkpoint = checkpoint
        self._clock = clock
        self._home = home
        self.feed = Feed(home, self._note)
        self.on_disk: StoredData = {"entities": {}, "reports": {}}
        # In their stored form, so that a write after a storm has little left to do.
        self._changed: StoredData = {"entities": {}, "reports": {}}
        self._being_written: StoredData = {"entities": {}, "reports": {}}
        self._lock = asyncio.Lock()
        self._timer = DeadlineTimer(hass, clock, lambda _now: self.request_save())
        self._is_requested = False
        # Only from when the watches have been shown what was saved.
        self.may_write = False

    async def async_load(self) -> None:
        """Read the file. Alerts go out despite a bad one."""
        await self._file.async_load(self.on_disk.update)
        self._checkpoint.restore(lambda stored: self._changed.update(stored.get(_KEY, {})))
        self._checkpoint.add_part(self._as_part)

    def restore(self) -> Iterator[None]:
        """Have the feed await every entity that was saved, one at each step."""
        reports = self._home.reports
        try:
            for entity_id, row in _merged(self.on_disk, self._changed, "reports"):
                reports.by_entity[entity_id] = Report.from_stored(row)
            if reports.unheard_since is not None:
                heard_until = (self.on_disk | self._changed).get("heard_until")
                reports.unheard_since = float(heard_until or reports.unheard_since)
            for entity_id, stored in _merged(self.on_disk, self._changed, "entities"):
                saved = decode(SavedEntity, stored)
                self.feed.memory.restore(entity_id, saved)
                if saved.device_class:
                    self._home.membership.recall_class(entity_id, saved.device_class)
                yield
        except DAMAGE as err:
            _LOGGER.warning("The last known values are damaged, and start afresh: %r", err)
            self.on_disk = {"entities": {}, "reports": {}}
            self._changed = {"entities": {}, "reports": {}}

    def request_save(self) -> None:
        """Write the file as soon as possible."""
        if self.may_write and not self._is_requested:
            self._is_requested = True
            self._hass.async_create_task(self.async_save(), f"{DOMAIN} values", eager_start=False)

    async def async_save(self) -> None:
        """Write the file, if it is out of date."""
        async with self._lock:
            self._is_requested = False
            if not self.may_write:
                return
            written = self._being_written = self._changed
            self._changed = {"entities": {}, "reports": {}}
            data = await self._async_collect()
            # Or an older entry in the checkpoint would win over the file.
            self._being_written = {
                part: {key: data[part].get(key) for key in written[part]}
                for part in ("entities", "reports")
            }
            if data == self.on_disk or await self._async_write(data):
                self.on_disk = data
                wait = _REFRESH_WITH_REPORTS_SECONDS if data["reports"] else HOUR
                self._save_in(wait if self.feed.index else None)
            else:
                self._changed = self._as_part()[_KEY]
                self._save_in(_RETRY_SECONDS)
            self._being_written = {"entities": {}, "reports": {}}

    async def async_close(self) -> None:
        """Write everything, and stop writing."""
        await self.async_save()
        self.may_write = False
        self._save_in(None)

    async def _async_write(self, data: StoredData) -> bool:
        # What these values have led to must be on disk before they are.
        self._checkpoint.save_now()
        return await self._checkpoint.async_flush() and await self._file.async_write(data)

    async def _async_collect(self) -> StoredData:
        entities, rows, reports = {}, {}, self._home.reports
        known = (*self._home.entity_ids(), *self.feed.memory.entity_ids, *reports.by_entity)
        entity_ids = dict.fromkeys(known if self.feed.index else reports.by_entity)
        for batch in batched(entity_ids, _ENTITIES_A_TURN, strict=False):
            for entity_id in batch:
                if stored := self._entity(entity_id):
                    entities[entity_id] = stored
                if row := self._report(entity_id):
                    rows[entity_id] = row
            await asyncio.sleep(0)
        heard = {"heard_until": reports.unheard_since or time.time()} if rows else {}
        return {"entities": entities, "reports": rows, **heard}

    def _entity(self, entity_id: str) -> StoredData | None:
        route = self.feed.route_of(entity_id)
        saved = self.feed.memory.to_save(entity_id, route.attributes) if route.needs_past else None
        if saved and route.needs_traits:
            saved = replace(saved, device_class=class_in(self.feed.traits(entity_id)))
        stored: StoredData | None = encode(saved)
        return stored

    def _report(self, entity_id: str) -> list[float | None] | None:
        reports = self._home.reports
        if self.feed.route_of(entity_id).needs_reports:
            report = reports.read(entity_id)
            return report.as_stored() if report else None
        # One that is not up yet may have no class to be selected by.
        if reports.unheard_since is None:
            reports.by_entity.pop(entity_id, None)
        return report.as_stored() if (report := reports.by_entity.get(entity_id)) else None

    def note_report(self, entity_id: str) -> None:
        """Put an entity's last report in the checkpoint, with the silence that it began or ends."""
        report = self._home.reports.by_entity.get(entity_id)
        self._changed["reports"][entity_id] = report.as_stored() if report else None

    def _note(self, entity_id: str) -> None:
        """Put an entity in the checkpoint as it is now. Its watches say how soon to write that."""
        changed, stored = self._changed["entities"], self._entity(entity_id)
        if not self._lock.locked() and stored == self.on_disk["entities"].get(entity_id):
            changed.pop(entity_id, None)
            return
        if len(changed) == _MANY_CHANGED and entity_id not in changed:
            self._save_in(_SOONER_SECONDS)
        changed[entity_id] = stored

    def _as_part(self) -> StoredData:
        parts = ("entities", "reports")
        return {
            _KEY: self._changed | {it: self._being_written[it] | self._changed[it] for it in parts}
        }

    def _save_in(self, seconds: float | None) -> None:
        self._timer.set(None if seconds is None else self._clock.now().steady + seconds)


def _merged(base: StoredData, changed: StoredData, part: str) -> Iterator[tuple[str, Any]]:
    return (item for item in (base[part] | changed[part]).items() if item[1])
