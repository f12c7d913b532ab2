"""The action ha_claude_mcp.get_history: the tool, for scripts and automations."""

from dataclasses import replace

from homeassistant.core import (
    HomeAssistant,
    ServiceCall,
    ServiceResponse,
    SupportsResponse,
    callback,
)
from homeassistant.exceptions import ServiceValidationError
from homeassistant.helpers.json import json_bytes
from homeassistant.util.json import json_loads_object

from .common.replies import Reply
from .common.text import in_language
from .const import DOMAIN
from .home.access import AdminAccess
from .tools.history.from_action import arguments_of
from .tools.history.tool import GET_HISTORY
from .tools.tool import Call


@callback
def async_register_services(hass: HomeAssistant) -> None:
    """Register the action. It has no schema here, as the tool reads its own arguments."""
    hass.services.async_register(
        DOMAIN, GET_HISTORY.name, _async_get_history, supports_response=SupportsResponse.ONLY
    )


async def _async_get_history(service_call: ServiceCall) -> ServiceResponse:
    call = await _async_call_of(service_call)
    arguments = arguments_of(service_call.data)
    if arguments.pop("chart", None):
        raise ServiceValidationError(translation_domain=DOMAIN, translation_key="no_chart")
    reply = (await GET_HISTORY.async_call(call, arguments)).reply
    if not reply["success"]:
        raise _refusal(call.hass, reply)
    # So that a template gets the very lists and keys that a client would.
    return json_loads_object(json_bytes(reply))


async def _async_call_of(service_call: ServiceCall) -> Call:
    hass, user_id = service_call.hass, service_call.context.user_id
    user = await hass.auth.async_get_user(user_id) if user_id else None
    if user_id and not (user and user.is_active):
        raise ServiceValidationError(translation_domain=DOMAIN, translation_key="user_gone")
    if (call := Call.of(hass, user)) is None:
        raise ServiceValidationError(translation_domain=DOMAIN, translation_key="not_running")
    if user:
        return call
    # An automation has no user. As in core, it acts for the administrator who wrote it.
    return replace(call, access=AdminAccess(hass, None, call.access.exposed_only))


def _refusal(hass: HomeAssistant, reply: Reply) -> ServiceValidationError:
    placeholders = {"cause": in_language(hass, reply["error"])}
    first_problem: Reply = next(iter(reply.get("problems", {}).values()), {})
    if suggestions := first_problem.get("suggestions"):
        return ServiceValidationError(
            translation_domain=DOMAIN,
            translation_key="history_not_found",
            translation_placeholders=placeholders | {"suggestions": ", ".join(suggestions)},
        )
    return ServiceValidationError(
        translation_domain=DOMAIN,
        translation_key="history_refused",
        translation_placeholders=placeholders,
    )
