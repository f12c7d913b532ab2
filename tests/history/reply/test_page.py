"""The size limit is kept by buckets and pages, never by silent cutting."""

import pytest

from custom_components.ha_claude_mcp.common.replies import decode_cursor, encode_cursor
from tests.history.past import DAY, NOW, at, details_of, entity_of, notes_of, pages_of, states_of

pytestmark = pytest.mark.freeze_time(NOW)


@pytest.fixture
async def busy(past):
    await past.write("sensor.busy", [(at("08:00") + index, index) for index in range(500)])


async def test_only_the_busy_entity_is_reduced(past, busy, mcp):
    await past.write("switch.pump", [("08:00", "on")])
    entities = (await mcp.history("sensor.busy, switch.pump"))["entities"]
    assert entities["sensor.busy"]["buckets"]["period"] == "5minute"
    assert states_of(entities["switch.pump"]) == ["on"]


async def test_many_entities_get_coarser_buckets_and_then_none(past, mcp):
    for number in range(45):
        rows = [(at(NOW) - DAY + 2000 * index, index) for index in range(40)]
        await past.write(f"sensor.s{number:02}", rows)
    entities = (await mcp.history("sensor.s0*"))["entities"]
    assert {entity["buckets"]["period"] for entity in entities.values()} == {"hour"}
    entities = (await mcp.history("sensor.s0*, sensor.s1*, sensor.s2*"))["entities"]
    assert {entity["buckets"]["period"] for entity in entities.values()} == {"day"}
    for number in range(45, 80):
        await past.write(f"sensor.s{number:02}", [("08:00", 1)])
    assert "did not fit" in notes_of(await mcp.history("sensor.*"))


async def test_the_last_page_of_many_entities_has_only_summaries_too(past, mcp):
    for number in range(90):
        await past.write(f"sensor.s{number:02}", [("08:00", 1), ("09:00", 2)])

    _, last = await pages_of(mcp, "sensor.*")

    assert {key for entity in last["entities"].values() for key in entity} == {
        *("name", "source", "covered_from", "summary")
    }
    assert "did not fit" in notes_of(last)


async def test_many_items_with_short_entries_leave_room_for_buckets(hass, past, busy, mcp):
    for number in range(85):
        hass.states.async_set(f"sensor.n{number:02}", 1)
    reply = await mcp.history(
        "sensor.busy, sensor.n*", start_time=NOW[:11] + "08:00", end_time="1h"
    )
    assert len(reply["problems"]) == 85
    assert reply["entities"]["sensor.busy"]["buckets"]["period"] in ("5minute", "hour")


async def test_a_cursor_keeps_its_window_and_arguments(hass, busy, mcp, freezer):
    first = await mcp.history("sensor.busy", start_time="5h", period="raw")
    freezer.tick(60)
    hass.states.async_set("sensor.busy", "later")
    second = await mcp.history("sensor.busy", cursor=first["next_cursor"])
    assert (second["start_time"], second["end_time"]) == (first["start_time"], NOW)
    rows = details_of([first, second], "sensor.busy")
    assert [row["state"] for row in rows] == list(map(str, range(500)))
    assert ["attributes" in row for row in rows].count(True) == 1
    repeated = {"start_time": "5h", "period": "raw", "minimal_response": True}
    assert await mcp.history("sensor.busy", **repeated, cursor=first["next_cursor"]) == second


async def test_a_cursor_for_another_question_is_refused(busy, mcp):
    cursor = (await mcp.history("sensor.busy", period="raw"))["next_cursor"]
    assert "another entity_id" in (await mcp.history("sensor.*", cursor=cursor))["error"]
    for name, value in (("period", "hour"), ("minimal_response", False), ("above", 1)):
        reply = await mcp.history("sensor.busy", cursor=cursor, **{name: value})
        assert f"another {name}" in reply["error"]


async def test_a_damaged_cursor_is_refused(busy, mcp):
    cursor = (await mcp.history("sensor.busy", period="raw"))["next_cursor"]
    fields = decode_cursor(cursor, int, dict, float, float, int, float, int, int)
    damaged = [cursor[:-4], "page 2"] + [
        encode_cursor(*fields[:index], value, *fields[index + 1 :])
        for index, value in ((2, -1e18), (3, 1e10), (5, 1e18), (6, -1), (7, -1))
    ]
    for given in damaged:
        assert "not a next_cursor" in (await mcp.history("sensor.busy", cursor=given))["error"]


async def test_a_huge_row_loses_its_largest_attributes_and_says_so(past, mcp):
    await past.write("sensor.forecast", [("08:00", "sunny")], hours="x" * 15_000, source="roof")
    reply = await mcp.history("sensor.forecast")
    assert reply["entities"]["sensor.forecast"]["states"][0]["attributes"] == {"source": "roof"}
    assert "largest attributes were left out" in notes_of(reply)


async def test_buckets_page_past_the_last_value_of_an_attribute(past, mcp):
    await past.write("light.desk", [("2026-02-10", "on", {"level": 5}), ("2026-02-11", "off")])
    pages = await pages_of(mcp, "light.desk", start_time="8d", attribute="level", period="5minute")
    means = [row[1] for row in details_of(pages, "light.desk")]
    assert means == [5] * 288 + [None] * (6 * 288 + 144)


async def test_many_statistics_without_rows_fit(past, mcp):
    for number in range(150):
        await past.hourly(f"utility:m{number}", "2026-02-16T12:00", [{"sum": 1}] * 24, "m³")
    pages = await pages_of(mcp, "utility:*", period="raw")
    summarised = [
        key for page in pages for key, entity in page["entities"].items() if "summary" in entity
    ]
    assert len(summarised) == len(set(summarised)) == 150


@pytest.mark.parametrize(("period", "count"), [("hour", 24), ("5minute", 288), ("day", 2)])
async def test_a_window_that_ends_now_on_an_edge_opens_no_further_bucket(past, mcp, period, count):
    await past.write("switch.pump", [("2026-02-01", "on")])
    rows = (await entity_of(mcp, "switch.pump", period=period))["buckets"]["rows"]
    assert (len(rows), sum(row[1] for row in rows)) == (count, DAY)
