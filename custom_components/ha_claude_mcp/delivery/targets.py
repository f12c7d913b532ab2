"""One attempt to reach each kind of target."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial

from homeassistant.config_entries import ConfigEntry
from homeassistant.core import HomeAssistant
from homeassistant.helpers import entity_registry as er

from ..alerts.loop_guard import LoopGuard
from ..common.text import Text
from ..home.phones import MOBILE_APP, PHONE_SERVICE, service_of
from ..subscriptions.recipients import stands_for_people
from ..wording.markup import clean_title, defuse, escape_android, escape_slack, strip_controls
from . import groups
from .calls import (
    CallFailedError,
    async_attempt,
    async_call,
    failing_on_logged_error,
    require_available,
)
from .groups import Payload, with_defaults
from .payload import PushDetails, fit
from .phone import PUSH_SECONDS, SpentDays, async_push, find_phone, is_apple
from .providers import provider_of

BUILT_IN = groups.BUILT_IN
SEND_SECONDS = 10
ENTITY_SERVICE = "send_message"
_ESCAPES: dict[str, Callable[[str], str]] = {
    "slack": escape_slack,
    "group": defuse,
    MOBILE_APP: defuse,
}
# Telegram refuses a whole message for one stray underscore.
_TELEGRAM_PLAIN = {"parse_mode": "plain_text"}
_SLACK_LOGGER = "homeassistant.components.slack.notify"
# Most integrations' notify services only log a failure. These are known to raise it.
_SERVICES_THAT_RAISE = frozenset({"pushbullet", "pushover", "signal_messenger"})


class Targets:
    """Sends text to a notify service, a notify entity or Home Assistant's own notifications."""

    def __init__(self, hass: HomeAssistant, guard: LoopGuard) -> None:
        self._hass = hass
        self._guard = guard
        self.spent_days = SpentDays()

    def expand(self, target: str) -> list[str]:
        """Return a group's members, or else the target itself. BUILT_IN may be among them."""
        return groups.expand(self._hass, target)

    def user_of(self, target: str) -> str | None:
        """Return the id of the user whose phone a target is."""
        phone = phone_behind(self._hass, target)
        return phone.data.get("user_id") if phone else None

    async def async_send(
        self, target: str, title: str, text: str, details: PushDetails, subscription_id: str = ""
    ) -> bool:
        """Try a target once, and return whether it confirmed delivery. Raises CallFailedError.

        Only the companion app gets the details.
        """
        hass = self._hass
        if stands_for_people(target):
            raise CallFailedError(Text("delivery.no_phone"))
        name, defaults = groups.resolve(hass, target)
        is_service = hass.services.has_service("notify", name.removeprefix("notify."))
        if not is_service:
            require_available(hass, name)
        if phone := find_phone(hass, name):
            data = details.as_data(
                is_apple=is_apple(phone),
                language=hass.config.language,
                from_group=defaults.get("data") or {},
            )
            escape = defuse if is_apple(phone) else escape_android
            payload = {"title": escape(clean_title(title)), "message": strip_controls(text)}
            fitted = fit(payload | {"data": data}, escape)
            return await self._async_push(subscription_id, name, phone, fitted)
        if is_service:
            return await self._async_send_to_service(subscription_id, name, title, text, defaults)
        return await self._async_send_to_entity(subscription_id, name, title, text)

    async def async_clear(self, target: str, tag: str, subscription_id: str) -> None:
        """Remove a message from a target, if that is a phone. Raises CallFailedError."""
        name, _ = groups.resolve(self._hass, target)
        phone = find_phone(self._hass, name)
        # Only its service takes a tag, and another phone of the same name may have that.
        if phone and find_phone(self._hass, service_of(phone)) is phone:
            # The app takes this text as a command. A failure need not be known.
            payload = {"message": "clear_notification", "data": {"tag": tag}}
            await self._async_call(subscription_id, name, service_of(phone), payload)

    async def _async_push(
        self, subscription_id: str, target: str, phone: ConfigEntry, payload: Payload
    ) -> bool:
        hass = self._hass
        with self._guard.calling(subscription_id, target, payload["message"]):
            push = partial(async_push, hass, phone, payload, self.spent_days)
            confirmed = await async_attempt(hass, target, push, seconds=PUSH_SECONDS)
        if confirmed is not None:
            return confirmed
        if find_phone(hass, service := service_of(phone)) is phone:
            await self._async_call(subscription_id, target, service, payload)
        else:  # Another phone of the same name has the service.
            plain = {"entity_id": target, "title": payload["title"], "message": payload["message"]}
            await self._async_call(subscription_id, target, f"notify.{ENTITY_SERVICE}", plain)
        return False

    async def _async_send_to_service(
        self, subscription_id: str, service: str, title: str, text: str, defaults: Payload
    ) -> bool:
        provider = provider_of(self._hass, service)
        platform = provider.platform
        if platform == MOBILE_APP and not provider.services:
            raise CallFailedError(Text("delivery.no_phone"))
        payload = _payload(platform, title, text)
        if platform == "telegram":
            payload["data"] = dict(_TELEGRAM_PLAIN)
        # Slack only logs a message that it could not send.
        with failing_on_logged_error(_SLACK_LOGGER) if platform == "slack" else nullcontext():
            await self._async_call(
                subscription_id, service, service, with_defaults(payload, defaults)
            )
        return not platform or platform in _SERVICES_THAT_RAISE

    async def _async_send_to_entity(
        self, subscription_id: str, entity_id: str, title: str, text: str
    ) -> bool:
        entry = er.async_get(self._hass).async_get(entity_id)
        platform = entry.platform if entry else ""
        payload = _payload(platform, title, text) | {"entity_id": entity_id}
        if platform == "telegram_bot":
            await self._async_call(
                subscription_id, entity_id, "telegram_bot.send_message", payload | _TELEGRAM_PLAIN
            )
        else:
            await self._async_call(subscription_id, entity_id, f"notify.{ENTITY_SERVICE}", payload)
        # A group skips its unavailable members without an error.
        return platform != "group"

    async def _async_call(
        self, subscription_id: str, target: str, action: str, payload: Payload
    ) -> None:
        with self._guard.calling(subscription_id, target, payload["message"]) as context:
            await async_call(self._hass, action, payload, context=context, seconds=SEND_SECONDS)


def phone_behind(hass: HomeAssistant, target: str) -> ConfigEntry | None:
    """Return the phone that a target is, also if it is a group's member with data of its own."""
    return find_phone(hass, groups.resolve(hass, target)[0])


def phone_key(hass: HomeAssistant, target: str) -> str | None:
    """Return one key for one phone, whether the target is its service or its entity."""
    if phone := phone_behind(hass, target):
        return phone.entry_id
    # A phone's service is known by its name before the companion app has loaded.
    return target if target.startswith(PHONE_SERVICE) else None


def _payload(platform: str, title: str, text: str) -> Payload:
    """Return a title and a message that an integration will show as they are."""
    escape = _ESCAPES.get(platform, str)
    return {"title": escape(clean_title(title)), "message": escape(strip_controls(text))}
