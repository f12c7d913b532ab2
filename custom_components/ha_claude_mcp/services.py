"""Both tools as actions, for scripts and automations."""

from dataclasses import replace
from functools import partial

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

from .common.errors import RefusedError
from .common.replies import Reply, failure
from .common.text import Reader
from .const import DOMAIN
from .home.access import AdminAccess
from .tools.from_action import arguments_of
from .tools.table import TOOLS
from .tools.tool import Call, Tool


@callback
def async_register_services(hass: HomeAssistant) -> None:
    """Register the actions. They have no schema here, as a tool reads its own arguments."""
    for tool in TOOLS.values():
        response = SupportsResponse.ONLY if tool.read_only else SupportsResponse.OPTIONAL
        hass.services.async_register(
            DOMAIN, tool.name, partial(_async_run, tool), supports_response=response
        )


async def _async_run(tool: Tool, service_call: ServiceCall) -> ServiceResponse:
    call = await _async_call_of(service_call)
    selector = "entity_id" if "entity_id" in tool.arguments.schema else "entity_filter"
    try:
        arguments = arguments_of(service_call.data, selector=selector)
    except RefusedError as err:
        raise _refusal(call.hass, failure(str(err))) from None
    if arguments.pop("chart", None):
        raise ServiceValidationError(translation_domain=DOMAIN, translation_key="no_chart")
    reply = (await tool.async_call(call, arguments)).reply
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
    # An automation has no user. As in core, it acts for the administrator who wrote it.
    access = call.access if user else AdminAccess(hass, None, call.access.exposed_only)
    return replace(call, access=access, is_scripted=True)


def _refusal(hass: HomeAssistant, reply: Reply) -> ServiceValidationError:
    placeholders = {"cause": Reader.of(hass, "form").render(reply["error"])}
    first_problem: Reply = next(iter(reply.get("problems", {}).values()), {})
    if suggestions := first_problem.get("suggestions"):
        return ServiceValidationError(
            translation_domain=DOMAIN,
            translation_key="not_found",
            translation_placeholders=placeholders | {"suggestions": ", ".join(suggestions)},
        )
    return ServiceValidationError(
        translation_domain=DOMAIN, translation_key="refused", translation_placeholders=placeholders
    )
