"""The scenarios that define manage_event_subscription, one test each."""

import json

import pytest

from tests.watch import DOOR


async def listing(watch):
    tools = (await watch.mcp.rpc("tools/list"))["result"]["tools"]
    return next(tool for tool in tools if tool["name"] == "manage_event_subscription")


async def test_tool_definition(watch):
    schema = (await listing(watch))["inputSchema"]

    assert schema["required"] == ["action"]
    assert schema["properties"]["action"]["enum"][:5] == [
        *("create", "list", "enable", "disable", "delete")
    ]
    assert {"name", "event_type", "entity_filter", "description", "id"} < set(schema["properties"])


async def test_tool_description_names_the_common_event_types(watch):
    description = (await listing(watch))["description"]

    for event_type in ("automation_triggered", "state_changed", "call_service", "script_started"):
        assert event_type in description


async def test_both_tools_list_in_under_13000_characters(watch):
    result = (await watch.mcp.rpc("tools/list"))["result"]

    assert len(result["tools"]) == 2
    assert len(json.dumps(result)) < 13_000


async def test_create_a_new_subscription(watch):
    reply = await watch.mcp.manage("create", name="Runs", event_type="automation_triggered")

    record = reply["subscription"]
    assert (record["name"], record["eventType"]) == ("Runs", "automation_triggered")
    assert (record["enabled"], record["entityFilter"]) == (True, None)
    assert watch.entry.runtime_data.store.get(record["id"]) == record


@pytest.mark.parametrize(
    ("given", "missing"),
    [
        ({"name": "A"}, "event_type"),
        ({"event_type": "state_changed"}, "name"),
        ({"name": " "}, "name and event_type"),
    ],
)
async def test_create_without_a_required_field(watch, given, missing):
    reply = await watch.mcp.manage("create", **given)

    assert reply["error"].startswith(f"create needs {missing}.")
    assert (await watch.mcp.manage("list"))["count"] == 0


async def test_list_all_subscriptions(watch):
    made = [
        (await watch.create(name=name, description=f"About {name}"))["subscription"]
        for name in ("One", "Two")
    ]

    reply = await watch.mcp.manage("list")

    assert reply["count"] == 2
    assert [row | {"health": None} for row in reply["subscriptions"]] == [
        record | {"health": None} for record in made
    ]
    assert "message" not in reply


async def test_list_with_no_subscriptions(watch):
    reply = await watch.mcp.manage("list")

    assert (reply["subscriptions"], reply["count"]) == ([], 0)
    assert "No subscriptions" in reply["message"]


@pytest.mark.parametrize("by", ["id", "name"])
async def test_disable_and_enable_by_id_or_by_name(watch, by):
    await watch.set(DOOR, "off")
    subscription_id = await watch.subscribe(name="Front door")
    which = {"id": subscription_id} if by == "id" else {"name": "FRONT"}

    assert (await watch.mcp.manage("disable", **which))["subscription"]["enabled"] is False
    await watch.set(DOOR, "on")
    assert watch.messages == []

    assert (await watch.mcp.manage("enable", **which))["subscription"]["enabled"] is True
    await watch.set(DOOR, "off")
    assert await watch.changes() == [("on", "off")]


@pytest.mark.parametrize("action", ["enable", "disable", "delete", "update", "test", "events"])
@pytest.mark.parametrize("which", [{"id": "nope"}, {"name": "nope"}, {"id": "nope", "name": "W"}])
async def test_subscription_not_found(watch, action, which):
    record = (await watch.create())["subscription"]

    reply = await watch.mcp.manage(action, **which)

    assert "No subscription" in reply["error"]
    assert watch.entry.runtime_data.store.get_all() == [record]


@pytest.mark.parametrize("by", ["id", "name"])
async def test_delete_by_id_or_by_name(watch, by):
    await watch.set(DOOR, "off")
    record = (await watch.create())["subscription"]

    reply = await watch.mcp.manage("delete", **{by: record[by]})

    assert reply["subscription"] == record
    assert (await watch.mcp.manage("list"))["count"] == 0
    await watch.set(DOOR, "on")
    assert watch.messages == []
