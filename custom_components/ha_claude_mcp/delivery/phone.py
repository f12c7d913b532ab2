"""Pushes to the companion app. All that is private in core's mobile_app is used here alone.

Its notify entity reports a failed push but takes no `data`, without which an idle Android phone
sleeps on. Its service takes `data` but hides a failure. The function behind both does both.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
import inspect
import sys
import time
from typing import Any

from homeassistant.config_entries import ConfigEntry
from homeassistant.core import HomeAssistant
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import entity_registry as er
from homeassistant.helpers.aiohttp_client import async_get_clientsession
from homeassistant.helpers.dispatcher import async_dispatcher_send

from ..common.clock import DAY
from ..common.internals import Feature, FeatureError, internals
from ..common.storage import StoredData
from ..common.text import Text
from ..home.phones import MOBILE_APP, service_of
from .calls import RateLimitedError, cause_of
from .providers import provider_of

# Core waits 10 s for a local push to be confirmed, and then 10 s for the push service.
PUSH_SECONDS = 25
_CONFIRM_SECONDS = 12
_RATE_LIMITED = "rate_limit_exceeded_sending_notification"
# The push service's day ends at midnight UTC, by a clock that may be a little behind ours.
_DAY_ENDS_AT = 10

type _Push = Callable[..., Awaitable[None]]


class SpentDays:
    """The phones that have had their pushes for the day. Each attempt would push a complaint."""

    def __init__(self) -> None:
        # By a phone's entry id: the day, and what the push service said.
        self._refusals: dict[str, tuple[int, str]] = {}

    def note(self, phone: ConfigEntry, cause: str) -> None:
        """Note that the push service has refused a phone."""
        self._refusals[phone.entry_id] = _today(), cause

    def require_room(self, phone: ConfigEntry) -> None:
        """Raise RateLimitedError if the push service has refused a phone today."""
        day, cause = self._refusals.get(phone.entry_id, (None, ""))
        if day == _today():
            raise RateLimitedError(cause)

    def as_stored(self) -> StoredData:
        """Return the stored form."""
        return {key: list(item) for key, item in self._refusals.items() if item[0] == _today()}

    def restore(self, stored: StoredData) -> None:
        """Restore what `as_stored` returned."""
        self._refusals = {key: (day, cause) for key, (day, cause) in stored.items()}


def _today() -> int:
    return int((time.time() - _DAY_ENDS_AT) // DAY)


def phone_targets(hass: HomeAssistant, user_id: str) -> list[str]:
    """Return a target for each phone of a user that takes pushes, also before it has loaded."""
    phones = hass.config_entries.async_entries(MOBILE_APP, include_disabled=False)
    services = [service_of(phone) for phone in phones]
    targets = []
    for phone, service in zip(phones, services, strict=True):
        if phone.data.get("user_id") != user_id or not _takes_pushes(phone):
            continue
        if services.count(service) == 1:
            targets.append(service)
        # Phones of one name share a service, which may be somebody else's.
        elif entity_id := _entity_of(hass, phone):
            targets.append(entity_id)
        elif find_phone(hass, service) is phone:
            targets.append(service)
    return targets


def _takes_pushes(phone: ConfigEntry) -> bool:
    app = phone.data.get("app_data", {})
    return ("push_token" in app and "push_url" in app) or "push_websocket_channel" in app


def _entity_of(hass: HomeAssistant, phone: ConfigEntry) -> str | None:
    entities = er.async_entries_for_config_entry(er.async_get(hass), phone.entry_id)
    usable = (item for item in entities if item.domain == "notify" and not item.disabled)
    return next((item.entity_id for item in usable), None)


def find_phone(hass: HomeAssistant, target: str) -> ConfigEntry | None:
    """Return the registration of the phone that a notify service or entity pushes to."""
    if not hass.services.has_service("notify", target.removeprefix("notify.")):
        entity = er.async_get(hass).async_get(target)
        if entity and entity.platform == MOBILE_APP and entity.config_entry_id:
            return hass.config_entries.async_get_entry(entity.config_entry_id)
        return None
    webhook_id = provider_of(hass, target).recipient
    # Of two phones with one name, the service is the later one's.
    for phone in hass.config_entries.async_loaded_entries(MOBILE_APP)[::-1]:
        if target == service_of(phone) and webhook_id in (None, phone.data.get("webhook_id")):
            return phone
    return None


def is_apple(phone: ConfigEntry) -> bool:
    """Tell whether a phone runs the iOS app, whose keys differ from Android's."""
    return phone.data.get("manufacturer") == "Apple"


async def async_push(
    hass: HomeAssistant, phone: ConfigEntry, payload: dict[str, Any], spent: SpentDays
) -> bool | None:
    """Push a title, message and data, and return whether that was confirmed.

    Returns None when core's private parts do not fit, and the public service must do it.
    """
    if MOBILE_APP not in hass.data:
        return None
    try:
        with internals(Feature.PHONES):
            # A phone's registration has loaded it. An import would pull in all that it needs.
            core = sys.modules[f"homeassistant.components.{MOBILE_APP}.notify"]
            push_remotely = _bind(core._send_message, hass, phone)
            webhook_id = phone.data["webhook_id"]
            sent_signal = core.SIGNAL_RECORD_NOTIFICATION
            channel = hass.data[MOBILE_APP][core.DATA_PUSH_CHANNEL].get(webhook_id)
            confirmed = await _async_push_locally(channel, payload) if channel else None
            if confirmed is None:
                if "push_url" not in phone.data["app_data"]:
                    raise HomeAssistantError(Text("delivery.no_local_push"))
                if not _is_uncounted(phone, payload):
                    spent.require_room(phone)
                await push_remotely(data=payload)
                confirmed = True
    except FeatureError:
        return None
    except HomeAssistantError as err:
        if err.translation_key == _RATE_LIMITED:
            spent.note(phone, cause := cause_of(hass, err))
            raise RateLimitedError(cause) from err
        raise
    # The phone's entity shows when it was last notified.
    async_dispatcher_send(hass, sent_signal, webhook_id)
    return confirmed


def _is_uncounted(phone: ConfigEntry, payload: dict[str, Any]) -> bool:
    """Tell whether a push is a critical alert for iOS, to which the daily limit does not apply."""
    return (
        is_apple(phone) and payload["data"].get("push", {}).get("interruption-level") == "critical"
    )


def _bind(send: _Push, hass: HomeAssistant, phone: ConfigEntry) -> _Push:
    """Fill in all arguments but `data`. 2026.10 takes the entry, and 2026.12 its parts."""
    known = {
        "session": async_get_clientsession(hass),
        "entry": phone,
        "device_name": phone.title,
        "registration": phone.data,
    }
    names = inspect.signature(send).parameters.keys() - {"data"}
    return partial(send, **{name: known[name] for name in names})


async def _async_push_locally(channel: Any, payload: dict[str, Any]) -> bool | None:
    """Push over the app's websocket. Returns None if it did not arrive, and False if unknown."""
    answers: asyncio.Queue[bool | None] = asyncio.Queue()

    async def on_failure(_payload: object) -> None:
        answers.put_nowait(None)

    def on_confirmation() -> None:
        cancel_timer()
        answers.put_nowait(True)

    can_confirm = channel.support_confirm
    sent = dict(payload)  # Core adds the id to confirm.
    channel.async_send_notification(sent, on_failure)
    if not can_confirm:
        return False
    # Cancelling its timer is all that core does when the app confirms.
    with suppress(FeatureError), internals(Feature.PHONES):
        pending = channel.pending_confirms[sent["hass_confirm_id"]]
        cancel_timer = pending["unsub_scheduled_push_failed"]
        pending["unsub_scheduled_push_failed"] = on_confirmation
    with suppress(TimeoutError):
        async with asyncio.timeout(_CONFIRM_SECONDS):
            return await answers.get()
    return False
