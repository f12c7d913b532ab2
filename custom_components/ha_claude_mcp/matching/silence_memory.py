"""Knows the last report of each watched entity, and the silences that have been told."""

from collections.abc import Callable
import time
from typing import Any

from homeassistant.const import ATTR_RESTORED, EVENT_STATE_CHANGED, EVENT_STATE_REPORTED
from homeassistant.core import CALLBACK_TYPE, Event, EventStateChangedData, HomeAssistant, callback
from homeassistant.helpers.entity_registry import EVENT_ENTITY_REGISTRY_UPDATED

from ..common.storage import StoredData
from ..home.conditions import GAP_STATES
from .silence_reports import LastReport


class SilenceMemory:
    """Reads `last_reported` when asked. It takes only drop-outs and the ends of silences live."""

    def __init__(
        self, hass: HomeAssistant, *, on_end: Callable[[str, str], None], on_rename: CALLBACK_TYPE
    ) -> None:
        self._hass = hass
        # Called with a subscription's id and an entity's.
        self._on_end = on_end
        self._on_rename = on_rename
        self.reports: dict[str, LastReport] = {}
        # By entity id: the subscriptions that have been told of its present silence.
        self.told: dict[str, set[str]] = {}
        # Set from the last run's end until the start-up is over.
        self.deaf_since: float | None = None
        self._unlisten: list[CALLBACK_TYPE] = []
        self._unlisten_to_reports: CALLBACK_TYPE | None = None

    def listen(self) -> None:
        """Follow drop-outs and renames, and reports only while a silence is waiting to end."""
        listen = self._hass.bus.async_listen
        if not self._unlisten:
            self._unlisten = [
                listen(EVENT_STATE_CHANGED, self._on_change, self._is_needed),
                listen(EVENT_ENTITY_REGISTRY_UPDATED, self._on_registry_update),
            ]
        if self.told and not self._unlisten_to_reports:
            self._unlisten_to_reports = listen(EVENT_STATE_REPORTED, self._on_report, self._is_told)
        elif not self.told:
            self._stop_hearing_reports()

    def stop(self) -> None:
        """Stop listening."""
        self._stop_hearing_reports()
        while self._unlisten:
            self._unlisten.pop()()

    def clear(self) -> None:
        """Forget everything."""
        self.reports.clear()
        self.told.clear()

    def read(self, entity_id: str, *, may_be_restored: bool = False) -> LastReport | None:
        """Return an entity's last report as of now, and end a silence that it has broken."""
        state = self._hass.states.get(entity_id)
        if (report := self.reports.get(entity_id)) is None:
            if state:
                report = self.reports[entity_id] = LastReport.first(state)
            return report
        before = report.at
        report.read(state, may_be_restored=may_be_restored or self.deaf_since is not None)
        if report.at != before:
            self._end_silence(entity_id)
        return report

    def resume(self) -> None:
        """Count silences again, without the time since `deaf_since`."""
        now = time.time()
        for entity_id, report in list(self.reports.items()):
            self.read(entity_id)
            report.excuse(self.deaf_since or now, now)
        self.deaf_since = None

    def as_stored(self) -> StoredData:
        """Return the stored form."""
        for entity_id in self.reports.keys() - self.told.keys():
            self.read(entity_id)
        return {
            "heard_until": self.deaf_since or time.time(),
            "reports": {item: report.as_stored() for item, report in self.reports.items()},
            "told": {item: sorted(ids) for item, ids in self.told.items()},
        }

    def restore(self, stored: StoredData) -> None:
        """Read the stored form."""
        self.deaf_since = float(stored["heard_until"])
        rows = stored["reports"]
        self.reports = {item: LastReport.from_stored(row) for item, row in rows.items()}
        self.told = {item: set(ids) for item, ids in stored["told"].items() if item in rows}

    def _end_silence(self, entity_id: str) -> None:
        for subscription_id in sorted(self.told.pop(entity_id, ())):
            self._on_end(subscription_id, entity_id)

    def _stop_hearing_reports(self) -> None:
        if self._unlisten_to_reports:
            self._unlisten_to_reports()
            self._unlisten_to_reports = None

    @callback
    def _is_told(self, data: Any) -> bool:
        return data["entity_id"] in self.told

    @callback
    def _is_needed(self, data: EventStateChangedData) -> bool:
        if data["entity_id"] not in self.reports:
            return False
        old, new = data["old_state"], data["new_state"]
        if old is None or new is None or data["entity_id"] in self.told:
            return True
        return old.state in GAP_STATES or new.state in GAP_STATES

    @callback
    def _on_report(self, event: Event[Any]) -> None:
        self.read(event.data["entity_id"])

    @callback
    def _on_change(self, event: Event[EventStateChangedData]) -> None:
        entity_id, old = event.data["entity_id"], event.data["old_state"]
        if (report := self.reports.get(entity_id)) is None:
            return
        if old and old.last_reported_timestamp > report.read_to:
            # A drop-out is about to hide this report.
            before = report.at
            report.read(old, may_be_restored=self.deaf_since is not None)
            if report.at != before:
                self._end_silence(entity_id)
        # An integration that reloads restores its entities, as a restart does.
        self.read(entity_id, may_be_restored=old is None or ATTR_RESTORED in old.attributes)

    @callback
    def _on_registry_update(self, event: Event[Any]) -> None:
        old_id, new_id = event.data.get("old_entity_id"), event.data["entity_id"]
        if old_id not in self.reports:
            return
        self.reports[new_id] = self.reports.pop(old_id)
        if old_id in self.told:
            self.told[new_id] = self.told.pop(old_id)
        self.read(new_id, may_be_restored=True)
        self._on_rename()
