"""A conversation agent that has our LLM API ticked keeps answering, whatever becomes of us."""

import pytest

from scripts.harness.environments import NEWEST, OLDEST
from scripts.harness.mock_anthropic import MockAnthropic, text_block
from scripts.harness.process import HomeAssistant, wait_for

AGENT = "conversation.claude_conversation"
OURS = {"get_history", "manage_event_subscription"}


def tick(home, apis):
    entry_id = home.api.add_integration("anthropic", api_key="made-up")
    subentries = home.api.ws("config_entries/subentries/list", entry_id=entry_id)
    (agent,) = (item for item in subentries if item["subentry_type"] == "conversation")
    flows = "/api/config/config_entries/subentries/flow"
    start = {"handler": [entry_id, "conversation"], "subentry_id": agent["subentry_id"]}
    form = home.api.request(flows, start).json()
    answers = {"llm_hass_api": apis, "recommended": True}
    home.api.request(f"{flows}/{form['flow_id']}", answers).json()


def our_tools_in_a_chat(home, model):
    """Talk to the agent, once it has reloaded, and return which of our tools its model got."""
    wait_for(
        lambda: home.api.request(f"/api/states/{AGENT}").json()["state"] != "unavailable", AGENT
    )
    reply = home.api.ws("conversation/process", text="Hi", agent_id=AGENT)
    assert reply["response"]["speech"]["plain"]["speech"] == "Hello."
    tools = {tool["name"].rpartition("__")[2] for tool in model.requests.pop()["tools"]}
    assert tools - OURS, "Assist's own tools are gone"
    return tools & OURS


@pytest.mark.parametrize("release", [NEWEST, OLDEST], ids=["newest", "oldest"])
def test_the_agent_outlives_disabling_a_restart_and_removal(tmp_path, release):
    with (
        MockAnthropic(lambda _request: [text_block("Hello.")]) as model,
        HomeAssistant(tmp_path, release, env={"ANTHROPIC_BASE_URL": model.url}) as home,
    ):
        entry_id = home.api.add_integration()
        home.api.call_tool("manage_event_subscription", action="create", name="A", event_type="a")
        tick(home, ["assist", "ha_claude_mcp"])
        assert our_tools_in_a_chat(home, model) == OURS

        home.api.ws("config_entries/disable", entry_id=entry_id, disabled_by="user")
        assert our_tools_in_a_chat(home, model) == set()
        home.restart()
        assert our_tools_in_a_chat(home, model) == set()
        home.api.ws("config_entries/disable", entry_id=entry_id, disabled_by=None)
        assert our_tools_in_a_chat(home, model) == OURS

        home.api.request(f"/api/config/config_entries/entry/{entry_id}", method="DELETE").json()
        assert our_tools_in_a_chat(home, model) == set()
        (notice,) = home.api.notifications()
        assert "Your subscriptions are kept" in notice["message"]
        assert notice["message"].endswith("- Claude conversation")
    assert home.log_problems() == []
