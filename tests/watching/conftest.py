"""Stops, crashes and starts Home Assistant, as far as the integration can tell."""

import pytest

from custom_components.ha_claude_mcp.watching.backlog import Backlog
from homeassistant.const import EVENT_HOMEASSISTANT_STARTED
from homeassistant.core import CoreState


class Power:
    def __init__(self, watch, storage):
        self.watch = watch
        self.hass = watch.hass
        self.storage = storage

    async def stop(self):
        await self.hass.config_entries.async_unload(self.watch.entry.entry_id)
        Backlog.discard(self.hass)

    async def crash(self):
        """Keep only what is on disk two seconds from now."""
        await self.watch.wait(2, step=1)
        files = {path: path.read_bytes() for path in self.storage.glob("ha_claude_mcp.*")}
        await self.stop()
        for path in self.storage.glob("ha_claude_mcp.*"):
            path.unlink()
        for path, content in files.items():
            path.write_bytes(content)

    async def start(self):
        self.hass.set_state(CoreState.starting)
        await self.watch.reload()
        self.hass.set_state(CoreState.running)
        await self.watch.fire(EVENT_HOMEASSISTANT_STARTED)


@pytest.fixture
def power(watch, tmp_path):
    return Power(watch, tmp_path / ".storage")
