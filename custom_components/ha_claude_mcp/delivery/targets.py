"""The places that a message can go, and one attempt to reach each."""

from typing import Any

from homeassistant.components import persistent_notification
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers import entity_registry as er

from ..const import DOMAIN
from ..subscriptions.loop_guard import LoopGuard
from .calls import async_call, require_available
from .markup import escape_markdown, escape_slack

# Home Assistant's own notifications.
BUILT_IN = "notify.persistent_notification"
SEND_SECONDS = 10
_ENTITY_SERVICE = "send_message"
# They stay until someone dismisses them, so each subscription reuses a few.
_SHOWN_PER_SUBSCRIPTION = 20


def notify_services(hass: HomeAssistant) -> list[str]:
    """Return the notify services that take a message."""
    names = hass.services.async_services_for_domain("notify")
    return sorted({BUILT_IN, *(f"notify.{name}" for name in names if name != _ENTITY_SERVICE)})


class Targets:
    """Sends text to a notify service, a notify entity or Home Assistant's own notifications."""

    def __init__(self, hass: HomeAssistant, guard: LoopGuard) -> None:
        self._hass = hass
        self._guard = guard

    async def async_send(self, target: str, title: str, text: str) -> None:
        """Try a service or an entity once. Raises CallFailedError."""
        data: dict[str, Any] = {"title": title, "message": text}
        service = target.removeprefix("notify.")
        if self._hass.services.has_service("notify", service):
            action = target
            if _serves(self._hass, "slack", service):
                data = {key: escape_slack(value) for key, value in data.items()}
            elif _serves(self._hass, "telegram", service):
                data["data"] = {"parse_mode": "plain_text"}
        else:
            require_available(self._hass, target)
            action, data["entity_id"] = f"notify.{_ENTITY_SERVICE}", target
            entry = er.async_get(self._hass).async_get(target)
            if entry and entry.platform == "telegram_bot":
                # Telegram refuses a whole message for one stray underscore.
                action, data["parse_mode"] = "telegram_bot.send_message", "plain_text"
        with self._guard.calling(target) as context:
            await async_call(self._hass, action, data, context, SEND_SECONDS)

    @callback
    def show(self, subscription_id: str, title: str, text: str) -> None:
        """Post one of Home Assistant's own notifications. Its title is never read as markup."""
        shown = self._hass.data.setdefault(f"{DOMAIN}.shown", {})
        slot = shown[subscription_id] = shown.get(subscription_id, 0) % _SHOWN_PER_SUBSCRIPTION + 1
        persistent_notification.async_create(
            self._hass, escape_markdown(text), title, f"{DOMAIN}_{subscription_id}_{slot}"
        )


def _serves(hass: HomeAssistant, integration: str, service: str) -> bool:
    """Tell whether a notify service is an integration's. Core has no public way to ask."""
    providers = hass.data.get("notify_services", {}).get(integration, ())
    return any(getattr(provider, "_service_name", None) == service for provider in providers)
