"""What waited at a crash in format 1.6 is told by every later version.

`samples/waiting_1_6/` was written at 12:01 on a Tuesday, and is never written again.
"""

from pathlib import Path

import pytest
from pytest_homeassistant_custom_component.common import async_mock_service

from tests.watch import DOOR

FOLDER = Path(__file__).parent / "samples" / "waiting_1_6"
POST, ANNA = "binary_sensor.post", "person.anna"


@pytest.fixture
async def received(hass, frozen, tmp_path):
    frozen.move_to("2026-02-17T12:02+08:00")
    await hass.config.async_set_time_zone("Asia/Taipei")
    (tmp_path / ".storage").mkdir(exist_ok=True)
    for path in FOLDER.glob("*.json"):
        path.copy(tmp_path / ".storage" / f"ha_claude_mcp.{path.stem}")
    for entity_id, state in ((DOOR, "on"), (POST, "off"), (ANNA, "not_home")):
        hass.states.async_set(entity_id, state)
    return {name: async_mock_service(hass, "notify", name) for name in ("first", "later")}


async def test_each_message_that_was_owed_comes_once_and_on_time(received, watch):
    await watch.set(POST, "on")
    await watch.wait(3600, step=60)

    told = [(entry["name"], entry["message"]) for entry in (await watch.inbox())[2:]]
    assert told == [
        ("Door", "Nobody has pressed Done yet: Shut it\nThat was at 12:00."),
        ("Pizza", "Take it out"),
        ("Away", "Gone for 30 min"),
        ("List", "Milk\nEggs\nThat was at 12:00."),
    ]
    assert [call.data["title"] for call in received["later"]] == ["Door"]
    assert [event["time"][11:16] for event in (await watch.inbox())[3:5]] == ["12:20", "12:30"]
