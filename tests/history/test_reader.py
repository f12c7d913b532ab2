"""The scenarios of the get_history requirements, one test each."""

import pytest
from sqlalchemy import event
from sqlalchemy.exc import OperationalError

from custom_components.ha_claude_mcp.common.replies import size_of
from homeassistant.setup import async_setup_component

from .cases import each
from .past import CELSIUS, NOW, at, entity_of, states_of

pytestmark = pytest.mark.freeze_time(NOW)

ROOM = "sensor.living_room_temperature"
READINGS = [
    ("2026-02-15T20:00", 18),
    ("2026-02-16T06:00", 19),
    ("2026-02-16T18:00", 21),
    ("2026-02-17T06:00", 20),
]
DAY = {"start_time": "2026-02-16T00:00:00+08:00", "end_time": "2026-02-17T00:00:00+08:00"}


async def test_query_history_with_entity_id_only(past, mcp):
    await past.write(ROOM, READINGS, **CELSIUS)
    reply = await mcp.history(ROOM)
    assert (reply["start_time"], reply["end_time"]) == ("2026-02-16T12:00:00+08:00", NOW)
    assert reply["time_zone"] == "Asia/Taipei"
    assert states_of(reply["entities"][ROOM]) == ["19", "21", "20"]


async def test_query_history_with_custom_time_range(past, mcp):
    await past.write(ROOM, READINGS, **CELSIUS, friendly_name="Living room")
    assert await mcp.history(ROOM, **DAY) == {
        "success": True,
        **DAY,
        "time_zone": "Asia/Taipei",
        "entities": {
            ROOM: {
                "name": "Living room",
                "unit": "°C",
                "source": "states",
                "summary": {
                    "mean": 19.25,
                    "min": 18,
                    "min_at": "2026-02-16T00:00:00+08:00",
                    "max": 21,
                    "max_at": "2026-02-16T18:00:00+08:00",
                    "first": 18,
                    "last": 21,
                    "unavailable_seconds": 0,
                },
                "states": [
                    {
                        "state": "18",
                        "last_changed": "2026-02-16T00:00:00+08:00",
                        "initial": True,
                        "attributes": CELSIUS | {"friendly_name": "Living room"},
                    },
                    {"state": "19", "last_changed": "2026-02-16T06:00:00+08:00"},
                    {"state": "21", "last_changed": "2026-02-16T18:00:00+08:00"},
                ],
            }
        },
        "notes": [],
    }


async def test_query_multiple_entities(past, mcp):
    await past.write("sensor.temperature", [("08:00", 20), ("09:00", 21)])
    await past.write("sensor.humidity", [("08:00", 55), ("10:00", 60)])
    reply = await mcp.history("sensor.temperature,sensor.humidity")
    assert {key: states_of(entity) for key, entity in reply["entities"].items()} == {
        "sensor.temperature": ["20", "21"],
        "sensor.humidity": ["55", "60"],
    }


async def test_minimal_response_enabled_by_default(past, mcp):
    await past.write(ROOM, READINGS, **CELSIUS)
    first, *rest = (await entity_of(mcp, ROOM))["states"]
    assert first["attributes"] == CELSIUS
    assert [set(row) for row in rest] == [{"state", "last_changed"}] * 2

    full = await entity_of(mcp, ROOM, minimal_response=False)
    assert [row["attributes"] for row in full["states"]] == [CELSIUS] * 3


async def test_significant_changes_only(past, mcp):
    rows = [("08:00", 20, {"battery": 90}), ("09:00", 20, {"battery": 89}), ("10:00", 21)]
    await past.write(ROOM, rows)
    every = await entity_of(mcp, ROOM, minimal_response=False)
    significant = await entity_of(mcp, ROOM, minimal_response=False, significant_changes_only=True)
    assert states_of(every) == ["20", "20", "21"]
    assert states_of(significant) == ["20", "21"]
    assert significant["summary"] == every["summary"]


@pytest.fixture
async def rest_api(hass, past):
    assert await async_setup_component(hass, "history", {})


async def test_call_ha_history_api_with_correct_parameters(past, rest_api, mcp):
    """The recorder is called in-process, so the proof is that REST gives the same rows."""
    await past.write("sensor.temp", READINGS, **CELSIUS)
    response = await mcp.http.get(
        f"/api/history/period/{DAY['start_time']}",
        params={
            "filter_entity_id": "sensor.temp",
            "end_time": DAY["end_time"],
            "minimal_response": "",
        },
    )
    (theirs,) = await response.json()
    ours = (await entity_of(mcp, "sensor.temp", **DAY, minimal_response=True))["states"]
    assert len(ours) == 3
    assert [(row["state"], at(row["last_changed"]), row.get("attributes")) for row in ours] == [
        (row["state"], at(row["last_changed"]), row.get("attributes")) for row in theirs
    ]


async def test_tool_is_available_in_the_tool_table(past, mcp):
    tools = (await mcp.rpc("tools/list"))["result"]["tools"]
    (tool,) = (tool for tool in tools if tool["name"] == "get_history")
    assert tool["inputSchema"]["required"] == ["entity_id"]
    assert tool["annotations"]["readOnlyHint"] is True
    assert size_of(tools) <= 13_000
    # Some releases of Claude Code cut a description there.
    assert all(len(item["description"]) <= 2048 for item in tools)
    await past.write(ROOM, READINGS)
    assert ROOM in (await mcp.call("get_history", entity_id=ROOM))["entities"]


@each("entity_id", ["not an id!", "sensor.missing", "sensor.", "a:b"])
async def test_ha_api_returns_error_for_an_invalid_entity_id(past, mcp, entity_id):
    reply = await mcp.history(entity_id)
    assert reply["success"] is False
    assert entity_id in reply["error"]
    assert "Unknown" in reply["error"]


async def test_ha_api_returns_error_when_the_database_fails(past, mcp, recorder_mock):
    def fail(_connection, _cursor, statement, *_):
        if "last_updated_ts <" in statement:
            raise OperationalError(statement, None, OSError("disk I/O error"))

    await past.write(ROOM, READINGS)
    event.listen(recorder_mock.engine, "before_cursor_execute", fail)
    reply = await mcp.history(ROOM)
    event.remove(recorder_mock.engine, "before_cursor_execute", fail)
    assert reply["success"] is False
    assert "database could not be read" in reply["error"]
    assert (await mcp.history(ROOM))["success"]


async def test_a_database_that_fails_while_rows_are_fetched_gives_an_error(
    past, mcp, recorder_mock
):
    if recorder_mock.dialect_name == "mysql":
        pytest.skip("mysqlclient has all the rows before they are fetched")

    def fail(_connection, cursor, statement, *_):
        if "last_updated_ts <" in statement:
            cursor.close()

    await past.write(ROOM, READINGS)
    event.listen(recorder_mock.engine, "after_cursor_execute", fail)
    reply = await mcp.history(ROOM)
    event.remove(recorder_mock.engine, "after_cursor_execute", fail)
    assert "database could not be read" in reply["error"]
    assert (await mcp.history(ROOM))["success"]
