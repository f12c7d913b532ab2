"""What a switch shows of how its subscription is doing. Every user can read it."""

from enum import StrEnum
import time
from typing import Any

from homeassistant.core import HomeAssistant
from homeassistant.util import dt as dt_util

from ..common.times import local_iso
from ..maintenance.fault_issues import has_fault_issue
from ..manager import Status
from ..runtime import Runtime
from ..subscriptions.models import Subscription


class SwitchHealth(StrEnum):
    """The values of the `health` attribute. An error's text may quote a message, so it has none."""

    OK = "ok"
    EXPIRED = "expired"
    NEEDS_REPAIR = "needs_repair"
    FAILING = "failing"
    SLOWED = "slowed"


def status_attributes(
    hass: HomeAssistant, runtime: Runtime, subscription: Subscription
) -> dict[str, Any]:
    """Return the attributes that change while the subscription itself does not."""
    status = runtime.manager.status(subscription)
    return {
        "health": _health(hass, subscription, status).value,
        "active": bool(status.active),
        "snoozed_until": _local(status.snoozed_until),
        "last_match": _local(status.health.last_match),
    }


def _health(hass: HomeAssistant, subscription: Subscription, status: Status) -> SwitchHealth:
    if subscription.has_expired(time.time()):
        return SwitchHealth.EXPIRED
    if has_fault_issue(hass, subscription.id):
        return SwitchHealth.NEEDS_REPAIR
    if status.health.is_failing:
        return SwitchHealth.FAILING
    return SwitchHealth.SLOWED if status.is_slowed else SwitchHealth.OK


def _local(moment: float | None) -> str | None:
    return local_iso(moment, dt_util.get_default_time_zone()) if moment else None
