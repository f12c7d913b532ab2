"""Diagnostics: counts and settings, with no name, entity, message or event data."""

from typing import Any

from homeassistant.core import HomeAssistant

from .alerts.health import Health
from .history.archive.archive import Archive
from .runtime import ClaudeMcpConfigEntry, Runtime
from .subscriptions.models import Subscription
from .subscriptions.schema import KNOWN_KEYS
from .subscriptions.validators import COMMON_EVENT_TYPES


async def async_get_config_entry_diagnostics(
    hass: HomeAssistant, entry: ClaudeMcpConfigEntry
) -> dict[str, Any]:
    """Return what helps with a bug report and is safe to publish."""
    runtime = entry.runtime_data
    options = runtime.options
    store = runtime.store
    delivery = runtime.delivery
    return {
        "options": {
            "has_ai_task_entity": options.ai_task_entity is not None,
            "notify_targets": len(options.notify),
            "model_calls_per_hour": options.model_calls_per_hour,
            "exposed_only": options.exposed_only,
            "keep_years": options.keep_years,
        },
        "archive": await _async_archive(hass),
        "has_recorder": "recorder" in hass.config.components,
        "file_is_readable": store.file_problem is None,
        "unreadable_records": len(store.record_problems),
        "model_calls_left": delivery.writer.calls_left,
        "messages_under_way": delivery.messages_under_way,
        "inbox_entries": len(runtime.inbox.after(0)),
        "open_streams": runtime.inbox.open_streams,
        "subscriptions": [
            _summary(runtime, subscription) for subscription in store.subscriptions.values()
        ],
    }


async def _async_archive(hass: HomeAssistant) -> dict[str, Any]:
    archive = Archive.of(hass)
    try:
        size = (await hass.async_add_executor_job(archive.path.stat)).st_size
    except OSError:
        size = None
    fault = archive.error.fault if archive.error else None
    return {"size": size, "is_readable": archive.is_readable, "fault": fault}


def _summary(runtime: Runtime, subscription: Subscription) -> dict[str, Any]:
    event_type = subscription.event_type
    summary = {
        "event_type": event_type if event_type in COMMON_EVENT_TYPES else "custom",
        "enabled": subscription.enabled,
        "keys_set": _keys_set(subscription),
    }
    if (status := runtime.manager.status(subscription)).health != Health():
        summary |= {
            "matches": status.health.matches,
            "messages": status.health.messages,
            "held_back": status.held_back,
            "has_error": status.health.last_error is not None,
        }
    return summary


def _keys_set(subscription: Subscription) -> list[str]:
    stored = subscription.record.items()
    return [key for key, value in stored if key in KNOWN_KEYS and value not in (None, "")]
