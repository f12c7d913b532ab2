"""What stands behind a notify service. Core has no public way to ask."""

from dataclasses import dataclass
from typing import Any

from homeassistant.core import HomeAssistant

from ..common.internals import Feature, FeatureError, internals


@dataclass(frozen=True, slots=True)
class Provider:
    """The integration behind a notify service. It is empty when that is not known."""

    platform: str = ""
    # Whom the service sends to, if it is one of several: for a phone, its webhook id.
    recipient: Any = None
    # The integration's services that each have one recipient.
    services: tuple[str, ...] = ()
    # A YAML group's services, each with what the group adds to the call.
    members: tuple[tuple[str, dict[str, Any]], ...] = ()


def provider_of(hass: HomeAssistant, target: str) -> Provider:
    """Return what is known of the integration behind a notify service."""
    try:
        with internals(Feature.TARGETS):
            return _provider_of(hass, target)
    except FeatureError:
        # The service is then called as any other, and its message still goes.
        return Provider()


def _provider_of(hass: HomeAssistant, target: str) -> Provider:
    service = target.removeprefix("notify.")
    for platform, providers in hass.data.get("notify_services", {}).items():
        for provider in providers:
            recipients = getattr(provider, "registered_targets", {})
            if service in recipients or _owns(hass, provider, service):
                members = getattr(provider, "entities", ()) if platform == "group" else ()
                return Provider(
                    platform=platform,
                    recipient=recipients.get(service),
                    services=tuple(recipients),
                    members=tuple((item["action"], item.get("data", {})) for item in members),
                )
    return Provider()


def _owns(hass: HomeAssistant, provider: object, service: str) -> bool:
    """Tell whether a provider answers a service. Several may have asked for the name `notify`."""
    registered = hass.services.async_services_for_domain("notify").get(service)
    return registered is not None and getattr(registered.job.target, "__self__", None) is provider
