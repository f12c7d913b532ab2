"""A real hass with real files, and the integration reached over real HTTP."""

import asyncio
from datetime import timedelta
import logging

import pytest
from pytest_homeassistant_custom_component.common import MockConfigEntry

from custom_components.ha_claude_mcp.const import DOMAIN, TITLE
from homeassistant.setup import async_setup_component

from .mcp import Mcp
from .watch import NOW, Chat, Model, Phone, Watch
from .watching.conftest import power

__all__ = ["power"]

# The plugin logs every SQL statement.
logging.getLogger("sqlalchemy.engine").setLevel(logging.WARNING)


@pytest.fixture(autouse=True)
async def _quick_loop():
    loop = asyncio.get_running_loop()
    # A frozen clock reads near 1.8e9, where a float loses the loop's resolution of 1 ns.
    # A timer that is due at that very moment would never fire, and the loop would spin.
    loop._clock_resolution = 1e-6
    # The loop's debug checks read its own flag, and stay on. Futures and callbacks ask here
    # whether to note the stack that made them, which takes over a third of a test's time.
    loop.get_debug = lambda: False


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
    """The entry's options. Override or parametrize it. The archive is off unless they say."""
    return {}


@pytest.fixture
async def entry(hass, enable_custom_integrations, options):
    """The loaded entry."""
    assert await async_setup_component(hass, "homeassistant", {})
    assert await async_setup_component(hass, "persistent_notification", {})
    entry = MockConfigEntry(domain=DOMAIN, title=TITLE, options={"keep_years": 0} | options)
    entry.add_to_hass(hass)
    assert await hass.config_entries.async_setup(entry.entry_id)
    await hass.async_block_till_done()
    return entry


@pytest.fixture
async def mcp(entry, hass_client):
    """An administrator's MCP client."""
    return Mcp(await hass_client())


@pytest.fixture
def frozen(freezer):
    freezer.move_to(NOW)
    return freezer


@pytest.fixture
async def watch(frozen, hass, entry, hass_client, hass_admin_user):
    """Subscriptions in a home in Taipei, at noon."""
    await hass.config.async_set_time_zone("Asia/Taipei")
    # These add routes, which must come before the first client.
    for domain in ("notify", "ai_task") if entry.options.get("ai_task_entity") else ("notify",):
        assert await async_setup_component(hass, domain, {})
    refresh_token = await hass.auth.async_create_refresh_token(
        hass_admin_user, "https://example.com/", access_token_expiration=timedelta(days=365)
    )
    client = await hass_client(hass.auth.async_create_access_token(refresh_token))
    return Watch(hass, entry, Mcp(client), frozen)


@pytest.fixture
async def phone(hass):
    return Phone(hass)


@pytest.fixture
async def chat(watch, hass):
    return await Chat().async_add_to(hass)


@pytest.fixture
async def model(watch, hass):
    return await Model().async_add_to(hass)
