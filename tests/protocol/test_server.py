"""The tool list and the shape of a result, as a client sees them."""

import json

import pytest

from ..mcp import Mcp

MANAGE = "manage_event_subscription"


def compact(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


async def call(mcp, name, /, **arguments):
    return (await mcp.rpc("tools/call", {"name": name, "arguments": arguments}))["result"]


async def test_exactly_two_tools_in_under_13000_characters(mcp):
    result = (await mcp.rpc("tools/list"))["result"]
    assert [tool["name"] for tool in result["tools"]] == ["get_history", MANAGE]
    assert len(compact(result)) < 13_000


async def test_schemas_are_flat_with_one_plain_type_per_property(mcp):
    for tool in (await mcp.rpc("tools/list"))["result"]["tools"]:
        schema = tool["inputSchema"]
        assert schema.keys() == {"type", "properties", "required"}
        assert set(schema["required"]) <= schema["properties"].keys()
        for field in schema["properties"].values():
            assert field.keys() <= {"type", "description", "items", "enum"}
            assert field["type"] in ("string", "number", "integer", "boolean", "array", "object")
            assert field.get("items") == ({"type": "string"} if field["type"] == "array" else None)


async def test_result_is_one_block_of_compact_json_with_unescaped_text(mcp):
    result = await call(mcp, MANAGE, action="create", name="前門通知", event_type="state_changed")
    reply = json.loads(result["content"][0]["text"])
    assert result == {"content": [{"type": "text", "text": compact(reply)}], "isError": False}
    assert (reply["success"], reply["subscription"]["name"]) == (True, "前門通知")
    assert {type(note) for note in reply["notes"]} == {str}


async def test_failure_is_a_result_with_is_error(mcp):
    result = await call(mcp, MANAGE, action="lst")
    reply = json.loads(result["content"][0]["text"])
    assert result == {"content": [{"type": "text", "text": compact(reply)}], "isError": True}
    assert (reply["success"], reply["notes"]) == (False, [])
    assert "Did you mean list?" in reply["error"]


@pytest.mark.parametrize("name", ["get_state", None, ["get_history"]])
async def test_unknown_tool_is_an_error_that_names_the_two(mcp, name):
    error = (await mcp.rpc("tools/call", {"name": name}))["error"]
    assert error["code"] == -32602
    assert f"get_history and {MANAGE}" in error["message"]


async def test_subscriptions_are_for_administrators(
    entry, hass_client, hass_read_only_access_token
):
    reader = Mcp(await hass_client(hass_read_only_access_token))
    for action in ("list", "events"):
        assert "administrator" in (await reader.manage(action))["error"]


@pytest.mark.parametrize(
    ("sent", "stored"),
    [
        (["light.*"], ["light.*"]),
        ('["light.*"]', ["light.*"]),
        ("light.*", ["light.*"]),
        (" Light.*, switch.a", ["light.*", "switch.a"]),
    ],
)
async def test_filter_becomes_a_list_however_it_is_sent(mcp, sent, stored):
    reply = await mcp.manage("create", name="A", event_type="state_changed", entity_filter=sent)
    assert reply["subscription"]["entityFilter"] == stored


async def test_unreadable_filter_is_an_error_and_never_no_filter(mcp):
    for sent in ('["light.*"', {"light": "*"}, True, ","):
        reply = await mcp.manage("create", name="A", event_type="state_changed", entity_filter=sent)
        assert reply["error"].startswith("entity_filter: ")
    assert (await mcp.manage("list"))["count"] == 0


async def test_largest_subscriptions_fit_in_replies(mcp):
    fields = {
        "event_type": "state_changed",
        "description": "門" * 4000,
        "entity_filter": [f"binary_sensor.{'x' * 25}_{number:03}" for number in range(200)],
    }
    for letter in "AB":
        assert (await mcp.manage("create", name=letter * 200, **fields))["success"]
    first = await mcp.manage("list")
    second = await mcp.manage("list", cursor=first["next_cursor"])
    assert [item["name"][0] for item in first["subscriptions"] + second["subscriptions"]] == [*"AB"]


async def test_200_entities_in_a_query(recorder_mock, hass, mcp):
    entity_ids = [f"sensor.s{number}" for number in range(201)]
    for entity_id in entity_ids:
        hass.states.async_set(entity_id, "1")
    assert (await mcp.history(",".join(entity_ids[:200])))["success"]
    for too_many in (",".join(entity_ids), "sensor.*"):
        assert "200" in (await mcp.history(too_many))["error"]
