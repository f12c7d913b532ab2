"""A real hass with real files, and the integration reached over real HTTP."""

import pytest
from pytest_homeassistant_custom_component.common import MockConfigEntry

from custom_components.ha_claude_mcp.const import DOMAIN, TITLE
from homeassistant.setup import async_setup_component

from .mcp import Mcp


@pytest.fixture
def hass_storage():
    """Replace the plugin's in-memory storage with real files."""
    return {}


@pytest.fixture
def hass_config_dir(tmp_path):
    return str(tmp_path)


@pytest.fixture
def mock_recorder_before_hass(recorder_db_url):
    """Let a test ask for `recorder_mock` in any position."""


@pytest.fixture
def options():
    """The entry's options. Override or parametrize it."""
    return {}


@pytest.fixture
async def entry(hass, enable_custom_integrations, options):
    """The loaded entry."""
    assert await async_setup_component(hass, "homeassistant", {})
    assert await async_setup_component(hass, "persistent_notification", {})
    entry = MockConfigEntry(domain=DOMAIN, title=TITLE, options=options)
    entry.add_to_hass(hass)
    assert await hass.config_entries.async_setup(entry.entry_id)
    await hass.async_block_till_done()
    return entry


@pytest.fixture
async def mcp(entry, hass_client):
    """An administrator's MCP client."""
    return Mcp(await hass_client())
