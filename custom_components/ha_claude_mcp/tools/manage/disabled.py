"""Says why a subscription sends nothing, and how to undo that."""

import time

from homeassistant.const import Platform
from homeassistant.helpers import entity_registry as er

from ...common.text import IsoTime, Text
from ...const import DOMAIN
from ...manager import is_over
from ...subscriptions.models import Subscription
from ..tool import Call


def disabled_notes(call: Call, subscription: Subscription) -> list[str]:
    """Return a note for each thing that keeps a subscription from sending."""
    notes: list[str] = []
    if subscription.has_expired(time.time()):
        notes.append(Text("disabled.expired", time=IsoTime(subscription.expires_at)))
    elif not subscription.enabled:
        is_spent = is_over(subscription)
        notes.append(Text("disabled.time_has_passed") if is_spent else Text("disabled.turned_off"))
    return notes + suspended_notes(call, subscription)


def suspended_notes(call: Call, subscription: Subscription) -> list[str]:
    """Return a note for the switch and for the service, if that is disabled in Home Assistant."""
    suspended = call.runtime.store.suspended
    notes: list[str] = [Text("disabled.service")] if suspended.is_all else []
    if subscription.id in suspended.ids:
        entity_id = er.async_get(call.hass).async_get_entity_id(
            Platform.SWITCH, DOMAIN, subscription.id
        )
        notes.append(Text("disabled.switch", switch=entity_id or "its switch"))
    return notes
