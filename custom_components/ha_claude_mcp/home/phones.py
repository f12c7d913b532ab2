"""The phones that have the companion app, as far as core's public parts tell."""

from collections.abc import Mapping
from typing import Any

from homeassistant.config_entries import ConfigEntry
from homeassistant.core import HomeAssistant, callback
from homeassistant.util import slugify

MOBILE_APP = "mobile_app"
PHONE_SERVICE = f"notify.{MOBILE_APP}_"


def service_of(phone: ConfigEntry) -> str:
    """Return the name of a phone's public service."""
    return "notify." + slugify(f"{MOBILE_APP}_{phone.data.get('device_name')}")


def phone_services(hass: HomeAssistant) -> dict[str, str]:
    """Return each phone's service, by its config entry."""
    return {it.entry_id: service_of(it) for it in hass.config_entries.async_entries(MOBILE_APP)}


@callback
def is_phone_service(data: Mapping[str, Any]) -> bool:
    """Tell whether an event is about a phone's service."""
    return f"{data['domain']}.{data['service']}".startswith(PHONE_SERVICE)
