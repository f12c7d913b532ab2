"""The checkpoint's last write, as Home Assistant stops."""

import json

from custom_components.ha_claude_mcp.common.checkpoint import Checkpoint
from custom_components.ha_claude_mcp.common.storage import FileFormat
from homeassistant.const import EVENT_HOMEASSISTANT_FINAL_WRITE
from homeassistant.core import CoreState

PENDING_FILE = FileFormat("pending")


async def test_write_during_a_stop_ends_with_the_newest_data_and_no_error(hass, tmp_path, caplog):
    part = {"told": 1}
    checkpoint = Checkpoint(hass, PENDING_FILE)
    await checkpoint.async_load()
    checkpoint.add_part(part.copy)
    checkpoint.start()
    hass.set_state(CoreState.stopping)
    checkpoint.save_now()
    await checkpoint.async_flush()
    part["told"] = 2

    hass.set_state(CoreState.final_write)
    hass.bus.async_fire(EVENT_HOMEASSISTANT_FINAL_WRITE)
    await hass.async_block_till_done()

    stored = json.loads((tmp_path / ".storage" / PENDING_FILE.key).read_text())
    assert stored["data"] == {"told": 2}
    assert "ERROR" not in caplog.text
    await checkpoint.async_close()
