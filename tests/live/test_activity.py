"""A match appears in Activity, as the frontend asks for it."""

from datetime import UTC, datetime
import json
import time

import pytest

from scripts.harness.environments import NEWEST, OLDEST
from scripts.harness.process import HomeAssistant, wait_for

DOMAIN = "ha_claude_mcp"
TOOL = "manage_event_subscription"
DOOR = "binary_sensor.cellar_door"


@pytest.mark.parametrize("release", [NEWEST, OLDEST], ids=["newest", "oldest"])
def test_match_is_on_the_switch_and_in_the_whole_home(tmp_path, release):
    start = datetime.now(UTC).isoformat()
    with HomeAssistant(tmp_path, release, config={"logbook": {}, "binary_sensor": []}) as home:
        api = home.api
        api.add_integration()
        api.set_state(DOOR, "off")
        watched = {"event_type": "state_changed", "entity_filter": DOOR, "to_state": "on"}
        created = api.call_tool(TOOL, action="create", name="Cellar", cooldown_seconds=0, **watched)
        api.call_tool(TOOL, action="create", name="Loop", event_type=f"{DOMAIN}_activity")

        def switches():
            entities = api.ws("config/entity_registry/list")
            return [item for item in entities if item["unique_id"] == created["subscription"]["id"]]

        def entries(**scope):
            found = api.ws("logbook/get_events", start_time=start, **scope)
            return [entry for entry in found if entry.get("domain") == DOMAIN]

        (switch,) = wait_for(switches, "the switch")
        api.set_state(DOOR, "on")

        (entry,) = wait_for(lambda: entries(entity_ids=[switch["entity_id"]]), "the entry")
        assert entry == {
            "name": "Cellar",
            "message": "matched",
            "entity_id": switch["entity_id"],
            "domain": DOMAIN,
            "when": entry["when"],
        }
        assert entries() == [entry]
        (sent,) = api.call_tool(TOOL, action="events")["events"]
        assert sent["message"] not in json.dumps(api.ws("logbook/get_events", start_time=start))

        api.ws("config/core/update", language="zh-Hant")
        assert [entry["message"] for entry in entries()] == ["符合條件"]

        def is_in_chinese():
            # A plug's states are in core's words, as a door's are not.
            api.set_state(DOOR, "off", device_class="plug")
            api.set_state(DOOR, "on", device_class="plug")
            time.sleep(1)  # A subscription sends ten messages a minute.
            return "變為「已插入」" in api.call_tool(TOOL, action="events")["events"][-1]["message"]

        wait_for(is_in_chinese, "a translated state in a message")
    # At a change of language, core takes each platform for an integration, and warns.
    assert [item for item in home.log_problems() if "Invalid domain" not in item] == []
