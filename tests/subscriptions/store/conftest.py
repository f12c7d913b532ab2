"""A store on real files, without the rest of the integration."""

import pytest

from custom_components.ha_claude_mcp.subscriptions.store import EventSubscriptionStore

from .files import KEY, File


@pytest.fixture
def file(tmp_path):
    return File(tmp_path / ".storage" / KEY)


@pytest.fixture
async def open_store(hass):
    """Opens a store that knows only what is on disk, as after a restart."""
    opened = []

    async def open_store():
        opened.append(store := EventSubscriptionStore(hass))
        await store.async_init()
        return store

    yield open_store
    for store in opened:
        store.stop_watching()


@pytest.fixture
async def store(open_store):
    return await open_store()


@pytest.fixture
async def reloads(store):
    """Watches the file. Holds the names in force after each reload."""
    seen = []
    store.start_watching(lambda: seen.append([item["name"] for item in store.get_all()]))
    return seen
