"""Repairs, as an administrator uses it."""

from homeassistant.components.repairs import repairs_flow_manager
from homeassistant.helpers import issue_registry as ir
from homeassistant.setup import async_setup_component

DOMAIN = "ha_claude_mcp"


def issues(hass):
    found = ir.async_get(hass).issues.items()
    return {key: issue for (domain, key), issue in found if domain == DOMAIN and issue.active}


async def open_issue(hass, issue_id):
    assert await async_setup_component(hass, "repairs", {})
    return await repairs_flow_manager(hass).async_init(DOMAIN, context={"issue_id": issue_id})


async def details(hass, issue_id):
    return (await open_issue(hass, issue_id))["description_placeholders"]["items"]


async def choose(hass, page, option):
    """Pick an option of the menu, and confirm it if that is asked."""
    flows = repairs_flow_manager(hass)
    page = await flows.async_configure(page["flow_id"], {"next_step_id": option})
    return await flows.async_configure(page["flow_id"], {}) if page["type"] == "form" else page
