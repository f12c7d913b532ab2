"""The timeline of states: what is a change, what folds, and what the notes admit."""

import pytest

from custom_components.ha_claude_mcp.history.recorder import together
from homeassistant.core import Context

from ..cases import each
from ..past import CELSIUS, NOW, at, between, iso, notes_of, pages_of, utc

pytestmark = pytest.mark.freeze_time(NOW)

DOOR, LAMP, LOCK, MOTION = "binary_sensor.a1", "light.lamp", "lock.front", "binary_sensor.b2"
MORNING = {"start_time": "2026-02-17T08:00", "end_time": "2026-02-17T11:30"}


async def timeline(mcp, entity_id="*", **arguments):
    reply = await mcp.history(entity_id, view="timeline", **MORNING | arguments)
    assert reply["success"], reply
    return reply


def cells(reply, *columns):
    rows = [dict(zip(reply["columns"], row, strict=True)) for row in reply["rows"]]
    return [tuple(row.get(column) for column in columns) for row in rows]


def story(reply):
    return [(time[11:16], state) for time, state in cells(reply, "time", "state")]


def toggles(start, count, seconds):
    rows = [(at(start) + n * seconds, "off" if n % 2 else "on") for n in range(count)]
    return [("06:00", "off"), *rows]


@pytest.fixture
async def morning(past):
    await past.write(LAMP, [("06:00", "off"), ("08:00", "on"), ("10:00", "off"), ("11:30", "on")])
    await past.write(LOCK, [("06:00", "locked"), ("09:00", "unlocked"), ("10:30", "locked")])
    await past.write("sensor.hall", [("06:00", 20), ("09:30", 21)], **CELSIUS)


async def test_a_door_that_only_its_name_shows_opens_as_in_episodes(past, mcp):
    rows = [("06:00", "off"), ("09:00", "on"), ("09:30", "off")]
    await past.write(DOOR, rows, friendly_name="Front door")

    episodes = await mcp.history(DOOR, view="episodes", state="open")

    assert len(episodes["rows"]) == 1
    assert story(await timeline(mcp, DOOR, state="open")) == [("09:00", "on")]


@pytest.mark.parametrize("slice_rows", [1, 2, 2000])
async def test_changes_come_in_one_order(morning, mcp, monkeypatch, slice_rows):
    monkeypatch.setattr(together, "ROWS_PER_QUERY", slice_rows)

    reply = await timeline(mcp)

    assert story(reply) == [
        *(("08:00", "on"), ("09:00", "unlocked"), ("10:00", "off"), ("10:30", "locked"))
    ]
    assert reply["count"] == 4


async def test_readings_are_left_out_unless_named(morning, mcp):
    assert "sensor.hall" not in str(await timeline(mcp))
    assert "Readings of 1 sensor" in notes_of(await timeline(mcp, "class:temperature"))
    assert story(await timeline(mcp, "sensor.hall")) == [("09:30", "21")]


async def test_state_only_if_and_limit(morning, mcp):
    assert story(await timeline(mcp, state="Unlocked, on")) == [
        *(("08:00", "on"), ("09:00", "unlocked"))
    ]
    unlocked = await timeline(mcp, LAMP, only_if=[f"{LOCK}=unlocked"])
    assert story(unlocked) == [("10:00", "off")]
    assert "not filtered" not in notes_of(unlocked)
    first = await timeline(mcp, limit=1)
    assert (story(first), first["count"]) == ([("08:00", "on")], 4)
    assert "unlocked" in notes_of(await timeline(mcp, LOCK, state="open"))


async def test_only_a_lasting_outage_is_a_row(past, mcp):
    brief = [("08:10", "unavailable"), ("08:11", "on"), ("08:20", "unknown"), ("08:21", "off")]
    lasting = [("09:00", "unavailable"), ("10:00", "off"), ("11:29", "unavailable")]
    await past.write(LAMP, [("06:00", "on"), *brief, *lasting, ("11:31", "off")])

    reply = await timeline(mcp)

    assert story(reply) == [("08:21", "off"), ("09:00", "unavailable"), ("10:00", "off")]
    assert cells(reply, "detail")[-1] == ("back, unchanged",)
    assert story(await timeline(mcp, state="off")) == [("08:21", "off")]


async def test_gaps_across_the_edges_of_the_window(past, mcp):
    await past.write(LAMP, [("06:00", "on"), ("07:59", "unavailable"), ("08:01", "on")])
    await past.write(
        LOCK,
        [("06:00", "locked"), ("07:00", "unavailable"), ("09:00", "unlocked")],
    )
    await past.write(LOCK, [("11:25", "unavailable")])

    reply = await timeline(mcp)

    assert story(reply) == [("09:00", "unlocked"), ("11:25", "unavailable")]
    assert "may have changed earlier" in cells(reply, "detail")[0][0]
    assert "Unavailable now" not in notes_of(reply)
    later = await timeline(mcp, start_time=iso("11:26"))
    assert f"Unavailable now: {LOCK}" in notes_of(later)


async def test_a_restart_changes_nothing(past, mcp):
    await past.write(LAMP, [("06:00", "on"), ("08:59", "unavailable")])
    await past.write("switch.restored", [("06:00", "on")])
    await past.write(LOCK, [("06:00", "locked")])
    await past.restart("09:00", "10:00")
    await past.write(LAMP, [("10:01", "on"), ("10:03", "off")])
    await past.write("switch.restored", [("10:00:05", "off"), ("10:00:15", "on")])
    await past.load(LOCK, "10:01", "unlocked")
    await past.load("switch.new", "10:01", "off")

    reply = await timeline(mcp)

    assert cells(reply, "entity_id", "state", "detail") == [
        (LOCK, "unlocked", "as found after a restart; it may have changed earlier"),
        (LAMP, "off", None),
    ]
    assert f"off from {iso('09:00')} to {iso('10:00')}" in notes_of(reply)


async def test_presses_and_set_points(past, hass, mcp, hass_admin_user):
    rung = utc("09:00").isoformat()
    await past.write(
        "event.bell",
        [
            ("06:00", "unknown"),
            ("09:00", rung, {"event_type": "ring"}),
            ("09:10", "unavailable"),
            ("09:11", rung, {"event_type": "ring"}),
        ],
    )
    await past.write("button.feed", [("06:00", "unknown"), ("09:30", utc("09:30").isoformat())])
    await past.write(
        "climate.hall",
        [("06:00", "heat"), ("09:40", "heat", {"current_temperature": 19})],
        temperature=20,
    )
    context = Context(user_id=hass_admin_user.id)
    hass.states.async_set(
        "climate.hall", "heat", {"temperature": 23}, context=context, timestamp=at("10:00")
    )
    await past.settle()

    reply = await timeline(mcp)

    assert cells(reply, "state", "by", "detail") == [
        ("rang", None, None),
        ("pressed", None, None),
        ("heat", hass_admin_user.name, "temperature set from 20 to 23"),
    ]


async def test_chatter_folds_and_a_door_does_not(past, mcp):
    await past.write(MOTION, toggles("09:00", 80, 45), device_class="motion")
    await past.write(DOOR, toggles("09:00", 12, 45), device_class="door")

    reply = await timeline(mcp)

    folded = [row for row in cells(reply, "entity_id", "detail") if row[0] == MOTION]
    assert folded == [(MOTION, f"folded: 80 changes until {iso('09:59:15')}, then off")]
    assert reply["count"] == 13
    assert "entity_id alone" in notes_of(reply)
    assert (await timeline(mcp, MOTION))["count"] == 80


async def test_a_whole_house_is_one_page_and_loses_no_change(past, hass, mcp):
    for number in range(100):
        for moment, state in toggles("09:00", 2, 1000):
            hass.states.async_set(f"light.l{number}", state, timestamp=at(moment))
    for number in range(12):
        await past.write(f"switch.s{number}", toggles("08:00", 12, 700))
    await past.write(DOOR, toggles("09:00", 2, 45), friendly_name="Back door")

    reply = await timeline(mcp)

    rows = cells(reply, "entity_id", "state", "detail")
    counts = [1 if state else int(detail.split()[1]) for _, state, detail in rows]
    assert "next_cursor" not in reply
    assert sum(counts) == 200 + 144 + 2
    assert [state for entity_id, state, _ in rows if entity_id == DOOR] == ["on", "off"]
    assert "domain:light" in [entity_id for entity_id, _, _ in rows]


async def test_pages_hold_each_row_once(past, mcp):
    for entity_id in (DOOR, "binary_sensor.a2"):
        await past.write(entity_id, toggles("08:00", 200, 30), device_class="door")

    pages = await pages_of(mcp, "*", view="timeline", **MORNING)

    rows = [row for page in pages for row in cells(page, "time", "entity_id")]
    assert len(pages) > 1
    assert rows == sorted(set(rows))
    assert len(rows) == 400


async def test_what_is_not_known_is_said(morning, past, mcp):
    await past.write("sensor.excluded", [("06:00", "a"), ("09:00", "b")])
    await past.write("input_text.pin", [("06:00", "1111"), ("09:00", "4321")], mode="password")
    await past.purge("09:30")

    reply = await timeline(mcp)
    purged = await timeline(mcp, **between("06:00", "07:00"))
    mistaken = await mcp.history("light.nowhere", view="timeline")

    assert "4321" not in str(reply)
    assert "Withheld" in reply["problems"]["input_text.pin"]["error"]
    assert "leave out sensor.excluded" in notes_of(reply)
    assert "what happened before is not known" in notes_of(reply)
    assert cells(reply, "state", "detail")[0] == ("off", "the state before is not recorded")
    assert "holds nothing from this window" in notes_of(purged)
    assert "Unknown" in mistaken["error"]


@each("asked", ["garden lights", "class:temperature"])
async def test_no_change_is_not_said_of_what_was_not_read(morning, mcp, asked):
    reply = await mcp.history(asked, view="timeline", **MORNING)
    assert reply["rows"] == []
    assert "No change" not in notes_of(reply)


async def test_a_limit_says_that_the_latest_is_missing(morning, mcp):
    reply = await timeline(mcp, LAMP, limit=1)
    assert story(reply) == [("08:00", "on")]
    assert "oldest" in notes_of(reply)
    assert story(await timeline(mcp, LAMP))[-1] == ("10:00", "off")
