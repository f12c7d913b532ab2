"""What is known about the types of event that Home Assistant itself fires."""

from collections.abc import Iterator

from homeassistant.const import MAJOR_VERSION, MINOR_VERSION
from homeassistant.core import HomeAssistant

from ..common.errors import nearest, quote
from ..common.language import say
from ..const import EVENT_NOTIFICATION
from ..delivery.activity import EVENT_ACTIVITY
from ..matching.failures import FAILURE_KEYS
from ..matching.failures_source import can_observe_runs
from ..subscriptions.models import Subscription
from ..subscriptions.triggers import AUTOMATION_FAILED, ENTITY_SILENT

_RUN_KEYS = ("item_id", "run_id") if (MAJOR_VERSION, MINOR_VERSION) > (2026, 10) else ()
_DATA_KEYS = {
    "state_changed": ("entity_id", "old_state", "new_state"),
    "automation_triggered": ("entity_id", "name", "source", *_RUN_KEYS),
    "call_service": ("domain", "service", "service_data"),
    "script_started": ("entity_id", "name", *_RUN_KEYS),
    AUTOMATION_FAILED: FAILURE_KEYS,
}
_SIDEBAR_CALL = ("call_service", "persistent_notification")
_WITHOUT_DATA = ("homeassistant_start", "homeassistant_started", "homeassistant_stop")
_OTHERS = (
    *("area_registry_updated", "automation_reloaded", "component_loaded", "core_config_updated"),
    *("device_registry_updated", "entity_registry_updated", "logbook_entry", "scene_reloaded"),
    *("mobile_app_notification_action", "repairs_issue_registry_updated", "service_registered"),
    *("service_removed", "shopping_list_updated", "system_log_event", "tag_scanned"),
    *("timer.cancelled", "timer.finished", "timer.paused", "timer.restarted", "timer.started"),
    *("user_added", "user_removed", "user_updated"),
)
STANDARD_EVENT_TYPES = frozenset({*_DATA_KEYS, *_WITHOUT_DATA, *_OTHERS, ENTITY_SILENT})


def event_type_mistakes(subscription: Subscription) -> Iterator[str]:
    """Yield why the event type, or what is asked of its data, will never match."""
    event_type = subscription.event_type
    if event_type in (EVENT_NOTIFICATION, EVENT_ACTIVITY):
        yield say("This will never fire: our own notifications never match, as that would loop.")
    elif keys := _DATA_KEYS.get(event_type):
        if unknown := [key for key in subscription.event_data if key not in keys]:
            yield (
                say(
                    t"This will never fire: {event_type} has no {quote(unknown[0])} in its data, "
                    t"only {', '.join(keys)}. To pick entities, use entity_filter."
                )
            )
        elif (event_type, subscription.event_data.get("domain")) == _SIDEBAR_CALL:
            yield say(
                "This will not fire for Home Assistant's own notifications, such as a failed "
                "login: it makes those with no action call. Only an automation's or a script's "
                "match."
            )
    elif event_type in _WITHOUT_DATA:
        if subscription.event_data or not subscription.entities.is_open:
            yield (
                say(
                    t"This will never fire: {event_type} has no data. "
                    t"Clear entity_filter and event_data."
                )
            )
    elif event_type not in STANDARD_EVENT_TYPES:
        meant = nearest(event_type, (*_DATA_KEYS, ENTITY_SILENT), 0.7) or nearest(
            event_type, STANDARD_EVENT_TYPES, 0.9
        )
        if meant:
            yield say(t"{quote(event_type)} is not a standard event type. Did you mean {meant}?")


def event_type_needs(hass: HomeAssistant, event_type: str) -> list[str]:
    """Return a note if this home is not set up to fire a type of event."""
    if event_type == AUTOMATION_FAILED and not can_observe_runs():
        return [
            say("This will not fire: failures cannot be seen on this release of Home Assistant.")
        ]
    is_off = not getattr(hass.data.get("system_log"), "fire_event", False)
    if event_type == "system_log_event" and is_off:
        return [
            say(
                "This will not fire until configuration.yaml has `fire_event: true` under "
                "`system_log:`, and Home Assistant has been restarted."
            )
        ]
    return []
