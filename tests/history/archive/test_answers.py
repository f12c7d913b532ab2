"""What questions get from the time that only the archive holds."""

import pytest
from pytest_homeassistant_custom_component.common import async_fire_time_changed

from custom_components.ha_claude_mcp.history.archive import writer
from homeassistant.components.homeassistant.exposed_entities import async_expose_entity
from homeassistant.setup import async_setup_component

from ...causes import HALL, MOTION, call, furnish
from ..past import CELSIUS, HOUR, POWER, iso, notes_of, utc

DOOR, SMOKE, ANNA = "binary_sensor.door", "binary_sensor.smoke", "person.anna"
WASHER, TV = "sensor.washer_power", "media_player.tv"
TURN_ON = "turns on the archive"


def openings(*days):
    return [row for day in days for row in ((day, "on"), (day + 0.001, "off"))]


@pytest.fixture
async def door(home):
    home.register(DOOR)
    home.live(DOOR, [(0, "off"), *openings(1.5, 2.5, 25.5)], device_class="door")


async def test_nothing_counts_twice_at_the_seam(home, door):
    await home.forget(30)

    whole, late = await home.entity(DOOR), await home.entity(DOOR, 26)

    assert (whole["source"], whole["summary"]["states"]["on"]["count"]) == ("archive", 3)
    assert "covered_from" not in whole
    assert late["source"] == "states"
    assert [row["state"] for row in await home.rows(DOOR)] == ["on", "off"] * 3


async def test_before_its_beginning_the_error_says_when_that_was(home, door):
    await home.forget(30)

    reply = await home.ask(DOOR, -9, -2)

    assert f"Its records begin at {iso(home.began)}" in reply["error"]
    home.live(SMOKE, [(31, "off")])
    await home.forget(60)
    both = await home.ask(f"{DOOR},{SMOKE}", 10, 20, view="timeline")
    assert f"The records of {SMOKE} begin after this window" in notes_of(both)


async def test_a_chart_is_drawn_from_it(home, door):
    await home.forget(40)

    _, image = await home.mcp.content("get_history", entity_id=DOOR, start_time="40d", chart=True)

    assert image["mimeType"] == "image/png"


async def test_since_looks_past_the_purge_and_restarts(home):
    home.live(SMOKE, [(0, "off"), *openings(3)], device_class="smoke")
    await home.restart(home.day(5), home.day(5.001))
    await home.restart(home.day(35), home.day(35.001))
    await home.forget(40)

    reply = await home.mcp.history(SMOKE, view="now")

    row = dict(zip(reply["columns"], reply["rows"][0], strict=True))
    assert (row["since"], row.get("may_be_earlier")) == (iso(home.day(3.001)), None)


async def test_a_change_that_was_found_long_after_a_start_may_be_earlier(home):
    home.live(SMOKE, [(0, "on")], device_class="smoke")
    await home.past.restart(home.day(1), home.day(2))
    home.live(SMOKE, [(2.1, "off")], device_class="smoke")
    await home.forget(40)

    reply = await home.mcp.history(SMOKE, view="now")

    row = dict(zip(reply["columns"], reply["rows"][0], strict=True))
    assert (row["since"], row.get("may_be_earlier")) == (iso(home.day(2.1)), True)


async def test_a_state_older_than_the_recorder_is_kept_through_a_restart(home):
    await home.unload()
    home.live(SMOKE, [(0, "off")], device_class="smoke")
    home.live("sensor.uptime", [(25, 0)])
    await home.past.purge(home.day(20))
    await home.forget(30)
    await home.restart(home.day(31), home.day(31.001))
    await home.forget(50)

    assert (await home.entity(SMOKE, 1, 29))["summary"]["states"]["off"]["seconds"] == 28 * 86400


async def test_days_at_the_office_are_not_stays(home):
    stays = [(1.35, 1.5), (1.55, 1.7), (2.35, 2.5), (2.55, 2.7), (9.9, 10.1)]
    rows = [row for came, left in stays for row in ((came, "Office"), (left, "home"))]
    home.live(ANNA, [(0, "home"), *rows])
    await home.forget(40)

    overall = (await home.ask(ANNA, view="episodes", state="Office"))["overall"][ANNA]

    assert (overall["count"], overall["days"]) == (5, 4)


@pytest.mark.parametrize(("options", "findings"), [({"keep_years": 2}, []), ({}, ["unusual_time"])])
async def test_a_habit_of_every_fortnight_is_known(home, findings):
    at_three = [*openings(2 + 3 / 24), *openings(16 + 3 / 24)]
    rows = sorted([*at_three, *openings(*(day + 0.5 for day in range(16)))])
    home.live(DOOR, [(0, "off"), *rows], device_class="door")
    await home.forget(16.4)

    assert [row["finding"] for row in await home.rows(DOOR, 16, view="unusual")] == findings


async def test_an_outage_is_remembered(home, door):
    await home.restart(home.day(26), home.day(27))
    await home.forget(60)

    reply = await home.ask(DOOR, period="total")

    assert reply["entities"][DOOR]["summary"]["no_data_seconds"] == 86400 + 1
    assert f"Home Assistant was off from {iso(home.day(26))}" in notes_of(reply)


async def test_runs_are_exact_and_the_power_itself_comes_from_statistics(home):
    wash = [(2.4 + minute / 1440, 100 + minute % 7 * 300) for minute in range(90)]
    home.live(WASHER, [(0, 0.3), *wash, (2.4 + 90 / 1440, 0.4)], **POWER)
    await home.past.hourly(WASHER, home.day(2), [{"mean": 9, "min": 1, "max": 99}] * 24, "W")
    home.move_to(home.day(3))
    before = await home.rows(WASHER, view="episodes")
    await home.forget(30)

    assert await home.rows(WASHER, 0, 3, view="episodes") == before
    assert (before[0]["seconds"], before[0]["peak"]) == (5400, 1900)
    assert len(home.states(WASHER)) < 20
    assert [row["state"] for row in await home.rows(WASHER, 0, 3)] == ["ran"]
    summary = await home.entity(WASHER, 2, 3)
    assert (summary["summary"]["mean"], summary["summary"]["max"]) == (9, 99)
    # Means say nothing of another bound.
    other = await home.ask(WASHER, 2, 3, view="episodes", above=1000)
    assert "No episodes" in notes_of(other)


async def test_runs_survive_a_change_of_unit(home):
    home.live(WASHER, [(0, 0), (1, 2000), (1.125, 0)], **POWER)
    home.move_to(home.day(2))
    await home.reload()
    home.live(WASHER, [(3, 1), (3.125, 0)], **POWER | {"unit_of_measurement": "kW"})
    await home.forget(30)

    rows = await home.rows(WASHER, view="episodes")

    assert [(row["peak"], row["energy_kwh"]) for row in rows] == [(1, 3), (2, 6)]


async def test_an_attribute_that_is_not_kept_is_unknown_and_not_absent(home):
    titles = [(day, "playing", {"media_title": title}) for day, title in ((1, "Old"), (25, "New"))]
    home.live(TV, titles)
    await home.forget(30)

    reply = await home.ask(TV, attribute="media_title", period="total")
    timeline = await home.ask(TV, attribute="media_title", view="timeline")
    held = await home.ask(TV, only_if=[f"{TV}.media_title!=New"], period="total")

    assert reply["entities"][TV]["covered_from"] == iso(home.day(25))
    assert "does not keep the attribute" in notes_of(reply)
    assert f"The records begin at {iso(home.day(25))}" in notes_of(timeline)
    assert "only_if is known only from" in notes_of(held)


async def test_a_timeline_says_what_the_archive_lacks(home, hass, hass_admin_user, door):
    await furnish(hass, hass_admin_user)
    home.live("sensor.note", [(26, "Buy milk")])
    await call(hass, hass_admin_user, "input_boolean.turn_on", MOTION)
    await home.forget(60)

    whole, hall = [await home.ask(it, 1, 30, view="timeline") for it in ("*", HALL)]

    assert "only the archive remains, which lacks sensor.note and runs of" in notes_of(whole)
    assert 'automation "Welcome", set off by Motion' in str(hall["rows"])
    assert "has no run " not in notes_of(hall)


@pytest.mark.parametrize("options", [{}])
async def test_with_it_off_a_question_that_needed_it_says_how_to_turn_it_on(home, door):
    home.live("sensor.room", [(26, 20)], **CELSIUS)
    await home.forget(30)

    needed = [
        await home.ask(DOOR),
        await home.ask(DOOR, 1, 3),
        await home.ask(DOOR, view="timeline"),
        await home.ask(DOOR, view="episodes"),
        await home.ask(DOOR, view="trend"),
        await home.ask(DOOR, 26, compare="1mo"),
        await home.ask("sensor.room", only_if=[f"{DOOR}=on"]),
        await home.ask("sensor.room", 1, 3, only_if=[f"{DOOR}=on"]),
    ]

    assert [str(reply).count(TURN_ON) for reply in needed] == [1] * len(needed)
    assert TURN_ON not in str([await home.ask(DOOR, 22), await home.ask("sensor.room")])
    assert not home.archive.path.exists()


async def test_time_in_which_it_was_off_is_a_gap(home, door):
    home.move_to(home.day(26))
    await home.reload()
    await home.unload()
    home.live(DOOR, [(27, "on"), (52, "off")], device_class="door")
    await home.past.purge(home.day(50))
    await home.forget(80)

    reply = await home.ask(DOOR, 26, 53, period="total")

    summary = reply["entities"][DOOR]["summary"]
    assert summary["no_data_seconds"] == 26 * 86400
    assert f"Not archived from the window's start to {iso(home.day(52))}" in notes_of(reply)
    assert "Not archived" in notes_of(await home.ask(DOOR, view="timeline"))
    now = await home.mcp.history(DOOR, view="now")
    assert iso(home.day(52)) in now["rows"][0]


async def test_no_view_takes_a_gap_for_quiet(home):
    bell = "input_button.bell"
    home.live(SMOKE, [(0, "off")], device_class="smoke")
    for day in range(70):
        home.live(bell, [(day + 0.5, utc(home.day(day + 0.5)).isoformat())])
        home.live(WASHER, [(day + 0.6, 500), (day + 0.65, 0)], **POWER)
        home.live(SMOKE, openings(30.8) if day == 30 else [], device_class="smoke")
        if day == 20:
            await home.forget(21)
            await home.unload()
    await home.past.purge(home.day(60))
    await home.forget(70)

    (trend,) = await home.rows(bell, view="trend")

    assert (trend["shape"], trend["now"], trend["days"] < 35) == ("steady", 1, True)
    assert "not archived: smoke" in notes_of(await home.ask(SMOKE, 30, 31, view="unusual"))
    assert "Not archived" in notes_of(await home.ask(WASHER, 25, 45, view="timeline"))
    # Its present state tells of the time since its last change.
    assert (await home.entity(SMOKE, 31, 41))["summary"]["states"]["off"]["seconds"] == 10 * 86400


async def test_chatter_is_cut_for_the_rest_of_its_day_and_replies_say_so(home, monkeypatch):
    monkeypatch.setattr(writer, "MOST_CHANGES_A_DAY", 10)
    home.live(DOOR, [(0, "off"), *openings(*(1.5 + step / 100 for step in range(20)), 3)])
    home.move_to(home.day(4))
    assert (await home.entity(DOOR))["summary"]["states"]["on"]["count"] == 21
    await home.reload()
    assert "no_data_seconds" not in (await home.entity(DOOR))["summary"]
    await home.forget(30)

    reply = await home.ask(DOOR, period="total")

    assert reply["entities"][DOOR]["summary"]["states"]["on"]["count"] == 6
    assert f"Not archived from {iso(home.day(1.55))} to {iso(home.day(3))}" in notes_of(reply)


async def test_a_group_says_what_the_archive_missed_of_a_member(home, monkeypatch):
    monkeypatch.setattr(writer, "MOST_CHANGES_A_DAY", 10)
    gate, chatter = "binary_sensor.gate", openings(*(1.5 + step / 100 for step in range(20)))
    home.live(gate, [(0, "off"), (0.2, "unavailable"), (0.3, "off")], device_class="door")
    home.live(DOOR, [(0.3, "off"), *chatter, *openings(2.5)], device_class="door")
    await home.forget(100)

    reply = await home.ask([DOOR, gate], group_by="all", period="total")

    summary = reply["entities"]["all"]["summary"]
    assert (summary["unavailable_seconds"], summary["no_data_seconds"]) == (8640, 82080)
    assert f"{DOOR}: Not archived from {iso(home.day(1.55))}" in notes_of(reply)


async def test_causes_are_named_for_each_reader(
    home, hass, hass_admin_user, hass_read_only_user, hass_client
):
    await furnish(hass, hass_admin_user)
    home.move_to(home.day(1))
    await call(hass, hass_admin_user, "input_boolean.turn_on", MOTION)
    await home.forget(30)
    admin, both = home.mcp, f"{HALL},{MOTION}"
    by = {row["entity_id"]: row["by"] for row in await home.rows(both, 0.5)}
    assert by == {HALL: 'automation "Welcome", set off by Motion', MOTION: "Alice"}

    hass_read_only_user.mock_policy({"entities": {"entity_ids": {HALL: True}}})
    home.mcp = await home.client_of(hass_read_only_user, hass_client)
    assert [(it["entity_id"], it["by"]) for it in await home.rows(both, 0.5)] == [
        (HALL, "an automation")
    ]
    assert not (await home.ask(MOTION))["success"]

    home.mcp = admin
    async_expose_entity(hass, "conversation", MOTION, True)
    await home.reload(exposed_only=True)
    assert [(it["entity_id"], it["by"]) for it in await home.rows(both, 0.5)] == [
        (MOTION, "a user")
    ]


async def test_failures_outlast_their_traces_and_only_administrators_see_them(
    home, hass, hass_read_only_user, hass_client
):
    trigger = {"trigger": "event", "event_type": "go"}
    fails = {"if": "{{ trigger.event.data.bad }}", "then": {"stop": "No water", "error": True}}
    config = {"automation": {"id": "1", "alias": "Pump", "triggers": trigger, "actions": fails}}
    assert await async_setup_component(hass, "automation", config)
    for step, is_bad in enumerate([True, True, *[False] * 6, True]):
        home.move_to(home.day(1) + step * 60)
        hass.bus.async_fire("go", {"bad": is_bad})
        await home.settle()
        async_fire_time_changed(hass)
        await home.settle()
    home.move_to(home.day(1) + 2 * HOUR)
    async_fire_time_changed(hass)
    await home.settle()
    states = [row["state"] for row in await home.rows("automation.pump", 0.5)]
    assert states == ["failed"] * 2 + ["ran"] * 6 + ["failed"]
    await home.forget(30)

    rows = await home.rows("automation.pump", 0.5)

    assert [(row["state"], "No water" in row["detail"]) for row in rows] == [("failed", True)] * 3
    (finding,) = await home.rows("automation.pump", 0.5, 2, view="unusual")
    assert (finding["finding"], finding["value"]) == ("failed", 3)
    home.mcp = await home.client_of(hass_read_only_user, hass_client)
    assert await home.rows("automation.pump", 0.5) == []


async def test_a_removed_entity_keeps_its_past_and_its_name(home, hass):
    home.live(DOOR, [(0, "off"), *openings(1)], friendly_name="Old door")
    home.move_to(home.day(2))
    hass.states.async_remove(DOOR)
    await home.forget(30)

    entity = await home.entity(DOOR, 0, 2)

    assert (entity["name"], entity["summary"]["states"]["on"]["count"]) == ("Old door", 1)


async def test_an_old_window_has_its_alarms_and_says_what_is_not_judged(home):
    home.live("sensor.room", [(0, 20)], **CELSIUS)
    home.live(SMOKE, [(0, "off"), *openings(8.5)], device_class="smoke")
    await home.forget(60)

    reply = await home.ask("*", 8, 9, view="unusual")

    assert [row[:4:2] for row in reply["rows"]] == [[SMOKE, "alarm"]]
    assert "their states of this window are not kept: room" in notes_of(reply)
