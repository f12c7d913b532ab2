"""From event to message through core's Anthropic integration, with its API stood in for."""

from contextlib import closing
from http.client import HTTPConnection
import json
import time

import pytest

from scripts.harness.client import ENDPOINT
from scripts.harness.mock_anthropic import MockAnthropic, text_block, tool_use_block, use_as_writer
from scripts.harness.probe import PHONE, install_probe, phone_log
from scripts.harness.process import HomeAssistant, wait_for

TOOL = "manage_event_subscription"
NOTIFICATION_EVENT = "ha_claude_mcp_notification"
WRITTEN = "The shed door has just opened."


@pytest.fixture(scope="module")
def anthropic():
    with MockAnthropic(lambda _request: None) as mock:
        yield mock


@pytest.fixture(scope="module")
def process(tmp_path_factory, anthropic):
    folder = tmp_path_factory.mktemp("delivery")
    env = {"ANTHROPIC_BASE_URL": anthropic.url}
    with install_probe(HomeAssistant(folder, env=env)) as home:
        home.api.add_integration()
        use_as_writer(home.api, notify=[PHONE])
        yield home
    expected = ("wrote no message", "could not be reached")
    assert [item for item in home.log_problems() if not any(map(item.count, expected))] == []


@pytest.fixture
def home(process, anthropic):
    anthropic.script = lambda _request: [text_block(WRITTEN)]
    anthropic.requests.clear()
    (process.folder / "phone.jsonl").write_text("")
    yield process
    for record in process.api.call_tool(TOOL, action="list")["subscriptions"]:
        process.api.call_tool(TOOL, action="delete", id=record["id"])


def subscribe(home, **arguments):
    home.api.set_state("binary_sensor.shed", "off", friendly_name="Shed door")
    defaults = {"name": "Shed", "event_type": "state_changed", "entity_filter": "*.shed"}
    return home.api.call_tool(TOOL, action="create", **defaults | arguments)["subscription"]["id"]


def move_door(home, state):
    home.api.set_state("binary_sensor.shed", state, friendly_name="Shed door")


def on_phone(home):
    return "".join(item["message"] for item in phone_log(home))


def inbox(home, subscription_id, **arguments):
    return home.api.call_tool(TOOL, action="events", id=subscription_id, **arguments)["events"]


def test_claude_writes_the_message_that_reaches_the_phone(home, anthropic):
    subscription_id = subscribe(home, description="Mention the shed.")

    move_door(home, "on")

    [entry] = inbox(home, subscription_id, wait_seconds=30)
    assert wait_for(lambda: on_phone(home), "the phone") == entry["message"] == WRITTEN
    [request] = anthropic.requests
    assert not request.get("tools")
    assert all(fact in json.dumps(request["messages"]) for fact in ("Mention the", "Shed door"))


@pytest.mark.parametrize("answer", [None, 400, [text_block("")]], ids=["hangs", "fails", "is mute"])
def test_plain_message_goes_when_the_api_lets_it_down(home, anthropic, answer):
    anthropic.script = lambda _request: answer
    subscription_id = subscribe(home)

    move_door(home, "on")

    assert "Shed door opened" in wait_for(lambda: on_phone(home), "the phone")
    [row] = home.api.call_tool(TOOL, action="list", id=subscription_id)["subscriptions"]
    assert "wrote no message" in row["health"]["last_error"]


def test_unfiltered_subscriptions_do_not_feed_themselves(home, anthropic):
    subscription_id = subscribe(home, entity_filter="!switch.*", cooldown_seconds=0)
    subscribe(home, event_type="call_service", entity_filter=None, cooldown_seconds=0)

    move_door(home, "on")
    inbox(home, subscription_id, wait_seconds=30)
    time.sleep(3)

    assert (len(anthropic.requests), on_phone(home)) == (1, WRITTEN)


def test_failing_target_falls_back(home):
    subscription_id = subscribe(home, notify=["broken", "phone"])

    reply = home.api.call_tool(TOOL, action="test", id=subscription_id)

    assert reply["delivery"]["notify.broken"] == "failed: The battery is flat"
    assert reply["delivery"]["notify.phone"] == "sent"
    assert "could not be sent" in home.api.notifications()[-1]["message"]


def test_unwritten_message_follow_up_and_inbox_survive_a_restart(home, anthropic):
    earlier = subscribe(home, once=True, notify="persistent_notification")
    move_door(home, "on")
    before = inbox(home, earlier, wait_seconds=30)
    subscription_id = subscribe(home, cooldown_seconds=15)
    anthropic.script = lambda _request: None
    move_door(home, "on")
    move_door(home, "off")
    wait_for(lambda: len(anthropic.requests) == 2, "the model to be asked")

    home.stop()
    anthropic.script = lambda _request: [text_block(WRITTEN)]
    home.start()

    wait_for(lambda: len(inbox(home, subscription_id)) == 2, "both messages")
    assert [entry["to"] for entry in inbox(home, subscription_id)] == ["on", "off"]
    assert inbox(home, earlier) == before
    wait_for(lambda: on_phone(home) == WRITTEN * 2, "the phone")


def test_stream_pushes_a_message_and_ends_when_its_token_is_revoked(home):
    subscribe(home)
    token = home.api.ws("auth/long_lived_access_token", client_name="Stream", lifespan=1)
    request = {"jsonrpc": "2.0", "id": 1, "method": "events/stream"}
    body = json.dumps(request | {"params": {"name": NOTIFICATION_EVENT}})

    with closing(HTTPConnection("127.0.0.1", home.port, timeout=20)) as http:
        http.request("POST", ENDPOINT, body, {"Authorization": f"Bearer {token}"})
        messages = (json.loads(line[6:]) for line in http.getresponse() if line.strip())
        assert next(messages)["method"] == "notifications/events/active"
        move_door(home, "on")
        assert next(messages)["params"]["data"]["message"] == WRITTEN

        tokens = home.api.ws("auth/refresh_tokens")
        (token_id,) = (item["id"] for item in tokens if item["client_name"] == "Stream")
        home.api.ws("auth/delete_refresh_token", refresh_token_id=token_id)

        assert [message.get("method") for message in messages] == [
            "notifications/events/terminated",
            None,
        ]


def test_conversation_agent_uses_both_tools_through_the_llm_api(home, anthropic):
    (entry,) = home.api.ws("config_entries/get", domain="anthropic")
    subentries = home.api.ws("config_entries/subentries/list", entry_id=entry["entry_id"])
    (agent,) = (item for item in subentries if item["subentry_type"] == "conversation")
    flows = "/api/config/config_entries/subentries/flow"
    start = {"handler": [entry["entry_id"], "conversation"], "subentry_id": agent["subentry_id"]}
    form = home.api.request(flows, start).json()
    answers = {"llm_hass_api": ["ha_claude_mcp"], "recommended": True}
    home.api.request(f"{flows}/{form['flow_id']}", answers).json()
    home.api.reload_integration("anthropic")
    move_door(home, "on")
    calls = [
        tool_use_block("get_history", {"entity_id": "Shed door"}),
        tool_use_block(TOOL, {"action": "create", "name": "By voice", "event_type": "ping"}),
    ]
    anthropic.script = lambda request: [text_block("Done.")] if request["messages"][1:] else calls

    reply = home.api.ws(
        "conversation/process", text="Hi", agent_id="conversation.claude_conversation"
    )

    assert reply["response"]["speech"]["plain"]["speech"] == "Done."
    first, second = anthropic.requests
    assert [tool["name"] for tool in first["tools"]] == ["get_history", TOOL]
    history, created = (block["content"] for block in second["messages"][-1]["content"])
    assert "binary_sensor.shed" in json.loads(history)["entities"]
    assert json.loads(created)["subscription"]["name"] == "By voice"
