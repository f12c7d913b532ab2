"""The warnings about a message writer that can reach the web."""

import pytest
from pytest_homeassistant_custom_component.common import MockConfigEntry

from custom_components.ha_claude_mcp.const import DOMAIN
from custom_components.ha_claude_mcp.delivery.writer import has_web_access
from homeassistant.config_entries import ConfigSubentryData
from homeassistant.helpers import entity_registry as er, issue_registry as ir
from tests.repairs import details
from tests.ui.configure import configure
from tests.watch import MODEL, WITH_MODEL

KEY = "writer_has_web_access"


def add_writer(hass, platform, settings):
    """Register an AI Task entity as its integration does. Returns what changes its settings."""
    task = ConfigSubentryData(data=settings, subentry_type="ai_task_data", title="", unique_id=None)
    entry = MockConfigEntry(domain=platform, subentries_data=[task])
    entry.add_to_hass(hass)
    [subentry] = entry.subentries.values()
    writer = er.async_get(hass).async_get_or_create(
        "ai_task",
        platform,
        subentry.subentry_id,
        config_entry=entry,
        config_subentry_id=subentry.subentry_id,
        suggested_object_id="claude",
    )
    assert writer.entity_id == MODEL
    return lambda **data: hass.config_entries.async_update_subentry(entry, subentry, data=data)


def issue(hass):
    return ir.async_get(hass).async_get_issue(DOMAIN, KEY)


@pytest.mark.parametrize(
    ("platform", "settings", "expected"),
    [
        ("anthropic", {"recommended": True}, False),
        ("anthropic", {"web_search": False, "web_fetch": True}, True),
        ("google_generative_ai_conversation", {"enable_google_search_tool": True}, True),
        ("open_router", {"web_search": "off"}, False),
        ("open_router", {"web_search": "plugin"}, True),
        ("cloud", {}, True),
    ],
)
async def test_each_integration_s_setting_is_read(hass, platform, settings, expected):
    add_writer(hass, platform, settings)

    assert has_web_access(hass, MODEL) is expected


@pytest.mark.parametrize("options", [WITH_MODEL])
async def test_issue_follows_the_writer_s_settings(hass, entry):
    assert issue(hass) is None
    change = add_writer(hass, "anthropic", {"web_search": True})
    await hass.async_block_till_done()
    assert (await details(hass, issue(hass).issue_id)).replace("\\", "") == f"- {MODEL}"

    change(web_search=False)
    assert issue(hass) is None
    change(web_search=True)
    assert issue(hass) is not None

    await hass.config_entries.async_remove(entry.entry_id)
    assert issue(hass) is None


async def test_options_warn_once_and_another_choice_clears_the_issue(hass, entry):
    add_writer(hass, "anthropic", {"web_search": True})
    flows = hass.config_entries.options
    form = await configure(hass, entry, "options")
    assert not form["errors"]

    form = await flows.async_configure(form["flow_id"], WITH_MODEL)
    assert form["errors"] == {"ai_task_entity": KEY}
    await flows.async_configure(form["flow_id"], WITH_MODEL)
    await hass.async_block_till_done()
    assert entry.options["ai_task_entity"] == MODEL
    assert issue(hass) is not None

    form = await configure(hass, entry, "options")
    assert form["errors"] == {"ai_task_entity": KEY}
    await flows.async_configure(form["flow_id"], {})
    await hass.async_block_till_done()
    assert issue(hass) is None
