"""Repairs issues for the subscriptions and the features that do not work, while that lasts."""

import asyncio
from collections.abc import Iterator
from datetime import datetime, timedelta

from homeassistant.core import CALLBACK_TYPE, CoreState, HomeAssistant, callback
from homeassistant.helpers import issue_registry as ir
from homeassistant.helpers.event import async_track_time_interval

from ..common.internals import BROKEN
from ..common.text import Text, in_language, listed
from ..const import DOMAIN
from ..manager import SubscriptionManager
from .faults import Fault, FaultFinder, FaultKind
from .issues import async_clear_issue, async_raise_issue, details_of, own_issues

CHECK_INTERVAL = timedelta(minutes=1)
_MAX_ISSUES = 50


def has_fault_issue(hass: HomeAssistant, subscription_id: str) -> bool:
    """Tell whether Repairs has an issue about a subscription."""
    return any(_issue_ids_of(hass, subscription_id))


def lost_ids(hass: HomeAssistant, subscription_id: str) -> list[str]:
    """Return the entities and targets that Repairs says a subscription has lost."""
    details = (details_of(hass, issue_id) for issue_id in _issue_ids_of(hass, subscription_id))
    return list(dict.fromkeys(item for each in details for item in each.lost_ids))


def _issue_ids_of(hass: HomeAssistant, subscription_id: str) -> Iterator[str]:
    registry = ir.async_get(hass)
    for kind in FaultKind:
        issue = registry.async_get_issue(DOMAIN, _issue_id(kind, subscription_id))
        if issue and issue.active:
            yield issue.issue_id


def _issue_id(kind: FaultKind, subscription_id: str) -> str:
    return f"{kind}_{subscription_id}"


class FaultReporter:
    """Reports a fault that two looks in a row have found, as a reload removes entities briefly.

    Its issues outlast a reload of ours. What an edit has mended is cleared at once.
    """

    def __init__(
        self, hass: HomeAssistant, manager: SubscriptionManager, finder: FaultFinder
    ) -> None:
        self._hass = hass
        self._manager = manager
        self._finder = finder
        # What the last look found. None before the first.
        self._seen_before: set[str] | None = None
        self._looking = asyncio.Lock()
        self._is_recheck_waiting = False
        self._is_stopped = False

    @callback
    def start(self) -> CALLBACK_TYPE:
        """Look once a minute, and after an edit. Returns what stops that."""
        stop_timer = async_track_time_interval(
            self._hass, self._async_look, CHECK_INTERVAL, cancel_on_shutdown=True
        )
        stop_listening = self._manager.async_add_listener(self._on_edit)
        self._on_edit()

        @callback
        def stop() -> None:
            stop_timer()
            stop_listening()
            self._is_stopped = True

        return stop

    @callback
    def _on_edit(self) -> None:
        if self._raised() and not self._is_recheck_waiting:
            self._is_recheck_waiting = True
            self._hass.async_create_task(self._async_recheck(), f"{DOMAIN} recheck")

    async def _async_recheck(self) -> None:
        async with self._looking:
            self._is_recheck_waiting = False
            found = await self._async_find()
            self._report(found, shown=self._raised(), keeps_inactive=True)

    async def _async_look(self, _now: datetime) -> None:
        self._report_broken_features()
        if self._looking.locked() or self._hass.state is not CoreState.running:
            return
        async with self._looking:
            found, before = await self._async_find(), self._seen_before
            self._seen_before = set(found)
            self._report(
                found, shown=self._raised() | (before or set()), keeps_inactive=before is None
            )

    async def _async_find(self) -> dict[str, Fault]:
        faults = [] if self._is_stopped else await self._finder.async_find()
        return {_issue_id(fault.kind, fault.subscription.id): fault for fault in faults}

    def _issues(self) -> list[ir.IssueEntry]:
        return [it for it in own_issues(self._hass) if it.issue_id.startswith(tuple(FaultKind))]

    def _raised(self) -> set[str]:
        return {issue.issue_id for issue in self._issues() if issue.active}

    def _report_broken_features(self) -> None:
        # It is not cleared: it goes with the restart that an update of either side takes.
        if broken := dict(BROKEN):
            names = listed(Text(f"feature.{feature}") for feature in broken)
            async_raise_issue(
                self._hass,
                "core_changed",
                public={"features": in_language(self._hass, names)},
                private=broken.values(),
            )

    def _report(self, found: dict[str, Fault], *, shown: set[str], keeps_inactive: bool) -> None:
        """Raise those of the faults that may be shown, and clear the other issues."""
        if self._is_stopped:
            return
        lasting = [key for key in found if key in shown][:_MAX_ISSUES]
        for issue in self._issues():
            if issue.issue_id not in lasting and (issue.active or not keeps_inactive):
                async_clear_issue(self._hass, issue.issue_id)
        for issue_id in lasting:
            fault = found[issue_id]
            async_raise_issue(
                self._hass,
                fault.kind.value,
                issue_id=issue_id,
                # Only a title, which is never read as markup, shows the name.
                public={"name": fault.subscription.name},
                private=fault.words,
                subscription_id=fault.subscription.id,
                lost_ids=fault.lost_ids,
            )
