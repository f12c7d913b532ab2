"""The scripts in docs/programming.md, on a real process of each release."""

import json
import re

import pytest

from scripts.harness.environments import NEWEST, OLDEST, ROOT
from scripts.harness.process import HomeAssistant

DOOR = "binary_sensor.0x00158d_contact"
MANAGE = "manage_event_subscription"
QUESTION = {"entity_id": "front door", "view": "episodes", "state": "on"}


@pytest.fixture(params=[NEWEST, OLDEST], ids=["newest", "oldest"])
def house(request, tmp_path):
    page = (ROOT / "docs/programming.md").read_text()
    example = re.search("```yaml\n(.*?)```", page, re.DOTALL)[1]
    home = HomeAssistant(tmp_path, request.param)
    # The harness writes one JSON object, to which no YAML can be appended.
    config = json.loads((tmp_path / "configuration.yaml").read_text())
    members = [f"{key}: {json.dumps(value)}\n" for key, value in config.items()]
    (tmp_path / "configuration.yaml").write_text("".join([*members, example]))
    with home:
        home.api.add_integration()
        yield home


def ask(api, **data):
    action = {"domain": "ha_claude_mcp", "service": "get_history", "service_data": data}
    return api.ws("call_service", **action, return_response=True)["response"]


def test_a_script_uses_the_response(house):
    api = house.api
    for state in ("off", "on", "off", "on", "off"):
        api.set_state(DOOR, state, friendly_name="Front door", device_class="door")

    api.call_service("script.door_report")

    assert [shown["message"] for shown in api.notifications()] == [
        "The front door opened 2 times in 12 hours."
    ]
    assert ask(api, **QUESTION)["rows"] == api.call_tool("get_history", **QUESTION)["rows"]
    described = api.ws("get_services")["ha_claude_mcp"]["get_history"]
    assert described["response"] == {"optional": False}
    assert "only_if" in described["fields"]["filters"]["fields"]
    assert house.log_problems() == []
    with pytest.raises(RuntimeError, match=r"service_validation_error.*Did you mean timeline"):
        ask(api, **QUESTION | {"view": "timelin"})


def test_a_script_snoozes_an_alert(house):
    api = house.api
    api.call_tool(MANAGE, action="create", name="Front door left open", event_type="ajar")

    api.call_service("script.airing")

    assert "snoozed_until" in api.call_tool(MANAGE, action="list")["subscriptions"][0]
