"""What is known about the types of event that Home Assistant itself fires."""

from collections.abc import Iterator

from homeassistant.const import MAJOR_VERSION, MINOR_VERSION
from homeassistant.core import HomeAssistant

from ..common.errors import nearest, quote
from ..common.text import EventType, Text
from ..const import EVENT_NOTIFICATION
from ..delivery.activity import EVENT_ACTIVITY
from ..subscriptions.kinds import AUTOMATION_FAILED, ENTITY_SILENT
from ..subscriptions.models import Subscription
from ..watching.failed_runs import FAILURE_KEYS, can_observe_runs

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
        yield Text("review.own_notifications")
    elif keys := _DATA_KEYS.get(event_type):
        if unknown := [key for key in subscription.event_data if key not in keys]:
            yield Text(
                "review.unknown_data_key",
                event_type=EventType(event_type),
                key=quote(unknown[0]),
                keys=", ".join(keys),
            )
        elif (event_type, subscription.event_data.get("domain")) == _SIDEBAR_CALL:
            yield Text("review.core_notifications")
    elif event_type in _WITHOUT_DATA:
        if subscription.event_data or not subscription.entities.is_open:
            yield Text("review.event_has_no_data", event_type=event_type)
    elif event_type not in STANDARD_EVENT_TYPES:
        meant = nearest(event_type, (*_DATA_KEYS, ENTITY_SILENT), 0.7) or nearest(
            event_type, STANDARD_EVENT_TYPES, 0.9
        )
        if meant:
            yield Text("review.unknown_event", event_type=quote(event_type), meant=EventType(meant))


def event_type_needs(hass: HomeAssistant, event_type: str) -> list[str]:
    """Return a note if this home is not set up to fire a type of event."""
    if event_type == AUTOMATION_FAILED and not can_observe_runs():
        return [Text("review.failures_unseen")]
    is_off = not getattr(hass.data.get("system_log"), "fire_event", False)
    if event_type == "system_log_event" and is_off:
        return [Text("review.needs_system_log")]
    return []
