"""Repairs issues for the subscriptions and the features that do not work, while that lasts."""

from datetime import datetime, timedelta

from homeassistant.core import CALLBACK_TYPE, CoreState, HomeAssistant, callback
from homeassistant.helpers import issue_registry as ir
from homeassistant.helpers.event import async_track_time_interval

from ..common.internals import BROKEN
from ..common.text import Text, in_language, listed
from ..const import DOMAIN
from .faults import Fault, FaultFinder, FaultKind
from .issues import async_clear_issue, async_raise_issue

CHECK_INTERVAL = timedelta(minutes=1)
_MAX_ISSUES = 50


def has_fault_issue(hass: HomeAssistant, subscription_id: str) -> bool:
    """Tell whether Repairs has an issue about a subscription."""
    registry = ir.async_get(hass)
    issues = (
        registry.async_get_issue(DOMAIN, _issue_id(kind, subscription_id)) for kind in FaultKind
    )
    return any(issue and issue.active for issue in issues)


def _issue_id(kind: FaultKind, subscription_id: str) -> str:
    return f"{kind}_{subscription_id}"


class FaultReporter:
    """Reports a fault that two looks in a row have found, as a reload removes entities briefly."""

    def __init__(self, hass: HomeAssistant, finder: FaultFinder) -> None:
        self._hass = hass
        self._finder = finder
        self._seen_before: set[str] = set()
        self._is_looking = False
        self._is_stopped = False

    @callback
    def start(self) -> CALLBACK_TYPE:
        """Look once a minute. Returns what stops that and clears the issues."""
        stop_timer = async_track_time_interval(
            self._hass, self._async_look, CHECK_INTERVAL, cancel_on_shutdown=True
        )

        @callback
        def stop() -> None:
            stop_timer()
            self._is_stopped = True
            self._report({})

        return stop

    async def _async_look(self, _now: datetime) -> None:
        self._report_broken_features()
        if self._is_looking or self._hass.state is not CoreState.running:
            return
        self._is_looking = True
        try:
            faults = await self._finder.async_find()
        finally:
            self._is_looking = False
        found = {_issue_id(fault.kind, fault.subscription.id): fault for fault in faults}
        lasting = [key for key in found if key in self._seen_before][:_MAX_ISSUES]
        self._seen_before = set(found)
        if not self._is_stopped:
            self._report({key: found[key] for key in lasting})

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

    def _report(self, faults: dict[str, Fault]) -> None:
        for (domain, issue_id), issue in list(ir.async_get(self._hass).issues.items()):
            is_ours = domain == DOMAIN and issue_id.startswith(tuple(FaultKind))
            # An inactive one is from before a restart, and remembers whether it was ignored.
            if is_ours and issue.active and issue_id not in faults:
                async_clear_issue(self._hass, issue_id)
        for issue_id, fault in faults.items():
            async_raise_issue(
                self._hass,
                fault.kind.value,
                issue_id=issue_id,
                # Only a title, which is never read as markup, shows the name.
                public={"name": fault.subscription.name},
                private=fault.items,
            )
