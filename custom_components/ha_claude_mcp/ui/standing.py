"""How a subscription is doing, in the few words that its row and its switch have room for."""

from enum import StrEnum
import time
from typing import Any

from homeassistant.core import HomeAssistant
from homeassistant.util import dt as dt_util

from ..common.text import CATALOGUES, Reader, Text
from ..common.times import local_iso
from ..maintenance.fault_issues import faults_of
from ..manager import Status, is_over
from ..runtime import Runtime
from ..subscriptions.kinds import TriggerKind
from ..subscriptions.models import Subscription

_AFTER_MARK = " · "


class Standing(StrEnum):
    """What a person wants to know first. Several can hold."""

    SNOOZED = "snoozed"
    ALERTING = "alerting"
    BROKEN = "broken"
    ENDED = "ended"
    OFF = "off"
    ON = "on"

    @property
    def words(self) -> str:
        """Return its sign and its word."""
        return Text(f"standing.{self}")


class SwitchHealth(StrEnum):
    """The values of the `health` attribute. An error's text may quote a message, so it has none."""

    OK = "ok"
    EXPIRED = "expired"
    NEEDS_REPAIR = "needs_repair"
    FAILING = "failing"
    SLOWED = "slowed"


def standings_of(
    hass: HomeAssistant, runtime: Runtime, subscription: Subscription
) -> list[Standing]:
    """Return all that hold, the one for the row first."""
    status, is_on = runtime.manager.status(subscription), runtime.manager.may_send(subscription)
    # One that fires once is off while it still reminds.
    is_reminding = subscription.has_alert_life and bool(status.active)
    if not (is_on or is_reminding) or subscription.has_expired(time.time()):
        return [Standing.ENDED if is_over(subscription) else Standing.OFF]
    health = _health(hass, subscription, status)
    holds = {
        Standing.SNOOZED: status.snoozed_until,
        Standing.ALERTING: _is_alerting(subscription, status),
        Standing.BROKEN: health in (SwitchHealth.NEEDS_REPAIR, SwitchHealth.FAILING),
    }
    return [standing for standing in holds if holds[standing]] or [Standing.ON]


def row_title(hass: HomeAssistant, name: str, standing: Standing) -> str:
    """Return a row's title, which is all that core's page shows of ours."""
    mark = "" if standing is Standing.ON else Reader.of(hass).render(standing.words) + _AFTER_MARK
    return mark + name


def name_in(title: str) -> str:
    """Return a title without its mark. Core's Rename dialog begins with the whole title."""
    mark, _, name = title.partition(_AFTER_MARK.rstrip())
    marks = (Reader(language).render(it.words) for language in CATALOGUES for it in Standing)
    return name.strip() if mark in marks else title


def status_attributes(
    hass: HomeAssistant, runtime: Runtime, subscription: Subscription
) -> dict[str, Any]:
    """Return what a switch shows. Every user can read it."""
    status = runtime.manager.status(subscription)
    return {
        "health": _health(hass, subscription, status).value,
        "active": bool(status.active),
        "snoozed_until": _local(status.snoozed_until),
        "last_match": _local(status.health.last_match),
    }


def _is_alerting(subscription: Subscription, status: Status) -> bool:
    """Tell whether something is amiss. That Anna is still home, or the wash done, is only news."""
    is_arrival = subscription.kind is TriggerKind.CHANGE and not (
        subscription.for_seconds or subscription.threshold
    )
    is_news = not subscription.has_alert_life and (
        is_arrival or subscription.kind is TriggerKind.CROSSING
    )
    return any(alert.is_trouble or not is_news for alert in status.active)


def _health(hass: HomeAssistant, subscription: Subscription, status: Status) -> SwitchHealth:
    if subscription.has_expired(time.time()):
        return SwitchHealth.EXPIRED
    if faults_of(hass, subscription.id):
        return SwitchHealth.NEEDS_REPAIR
    if status.health.is_failing:
        return SwitchHealth.FAILING
    return SwitchHealth.SLOWED if status.is_slowed else SwitchHealth.OK


def _local(moment: float | None) -> str | None:
    return local_iso(moment, dt_util.get_default_time_zone()) if moment else None
