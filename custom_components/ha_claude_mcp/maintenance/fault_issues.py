"""Repairs issues for the subscriptions and the features that do not work, while that lasts."""

import asyncio
from datetime import datetime, timedelta
from itertools import islice

from homeassistant.core import CALLBACK_TYPE, CoreState, HomeAssistant, callback
from homeassistant.helpers.event import async_track_time_interval
from homeassistant.util.hass_dict import HassKey

from ..common.internals import BROKEN
from ..common.text import Text, in_language, listed
from ..const import DOMAIN
from ..manager import SubscriptionManager
from .faults import Fault, FaultFinder, FaultKind, Lost
from .issues import async_clear_issue, async_raise_issue, own_issues

CHECK_INTERVAL = timedelta(minutes=1)
_MAX_ISSUES = 50
# By issue id, also for those beyond that limit. They outlast a reload, as the issues do.
LASTING_FAULTS: HassKey[dict[str, Fault]] = HassKey(f"{DOMAIN}.lasting_faults")


def faults_of(hass: HomeAssistant, subscription_id: str) -> list[Fault]:
    """Return the faults of a subscription that have lasted."""
    faults = (fault_behind(hass, _issue_id(kind, subscription_id)) for kind in FaultKind)
    return [fault for fault in faults if fault]


def lost_by(hass: HomeAssistant, subscription_id: str) -> list[Lost]:
    """Return what those faults are about, as far as it can be replaced."""
    faults = faults_of(hass, subscription_id)
    return list(dict.fromkeys(lost for fault in faults for lost in fault.lost))


def fault_behind(hass: HomeAssistant, issue_id: str) -> Fault | None:
    """Return the fault that an issue is about, if it is about one."""
    return hass.data.get(LASTING_FAULTS, {}).get(issue_id)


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

    def _raised(self) -> set[str]:
        return set(self._hass.data.get(LASTING_FAULTS, ()))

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
        lasting = self._hass.data[LASTING_FAULTS] = {
            key: found[key] for key in found if key in shown
        }
        raised = dict(islice(lasting.items(), _MAX_ISSUES))
        for issue in own_issues(self._hass):
            is_over = issue.issue_id.startswith(tuple(FaultKind)) and issue.issue_id not in raised
            if is_over and (issue.active or not keeps_inactive):
                async_clear_issue(self._hass, issue.issue_id)
        for issue_id, fault in raised.items():
            async_raise_issue(
                self._hass,
                fault.kind.value,
                issue_id=issue_id,
                # Only a title, which is never read as markup, shows the name.
                public={"name": fault.subscription.name},
                private=fault.words,
                # A cause may be worded anew at each look.
                counts_each=fault.kind is not FaultKind.FIGURE_UNREADABLE,
            )
