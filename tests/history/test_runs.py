"""Runs of core's own automations and scripts."""

import pytest

from custom_components.ha_claude_mcp.history.recorder import events
from custom_components.ha_claude_mcp.history.recorder.executor import async_read
from homeassistant.setup import async_setup_component

from .cases import each
from .columns import column, has_chart
from .past import NOW, at, between, iso, notes_of, summary_of, utc

pytestmark = pytest.mark.freeze_time(NOW)

HALL, CHIME = "automation.hall", "script.chime"
RUNS = ("13:10", "13:20", "14:10", "15:30")
EXCLUDED = {"exclude": {"event_types": ["automation_triggered"]}}


def automation(alias, event_type, actions=()):
    trigger = {"trigger": "event", "event_type": event_type}
    return {"id": alias, "alias": alias, "triggers": trigger, "actions": list(actions)}


@pytest.fixture
async def ran(past, hass, freezer):
    automations = [
        automation("hall", "motion", [{"action": CHIME}]),
        automation("hall 2", "motion"),
        automation("idle", "never"),
    ]
    assert await async_setup_component(hass, "script", {"script": {"chime": {"sequence": []}}})
    assert await async_setup_component(hass, "automation", {"automation": automations})
    for moment in RUNS:
        freezer.move_to(utc(moment))
        hass.bus.async_fire("motion")
        await hass.async_block_till_done()
    freezer.move_to(utc("16:00"))
    await past.settle()


@each("entity_id", [HALL, CHIME])
async def test_four_runs_are_four(ran, mcp, entity_id):
    reply = await mcp.history(entity_id, period="hour", **between("12:00", "16:00"))

    entity = reply["entities"][entity_id]
    assert entity["summary"]["runs"] == {"count": 4, "last_at": iso("15:30")}
    assert column(entity, "runs") == [0, 2, 1, 1]
    assert "too low" not in notes_of(reply)
    assert "purged" not in notes_of(reply)


async def test_runs_keep_to_the_window_and_to_only_if(ran, past, mcp):
    await past.write("switch.away", [("12:00", "off"), ("13:15", "on"), ("14:15", "off")])

    away = await summary_of(mcp, HALL, only_if=["switch.away=on"])
    part = await summary_of(mcp, HALL, **between("13:20", "15:30"))
    idle = await summary_of(mcp, "automation.idle")

    assert away["runs"] == part["runs"] == {"count": 2, "last_at": iso("14:10")}
    assert idle["runs"] == {"count": 0, "last_at": None}


@each("sort", ["-runs", "-runs.count", "-count"])
async def test_runs_are_ranked(ran, mcp, sort):
    reply = await mcp.history(f"automation.idle, {CHIME}, {HALL}", sort=sort)

    places = [(key, item["rank"], item["sort_value"]) for key, item in reply["entities"].items()]
    assert places == [(HALL, 1, 4), (CHIME, 1, 4), ("automation.idle", 3, 0)]
    assert reply["ranking"]["sort"] == "-runs.count"


async def test_last_triggered_points_to_runs(ran, mcp):
    reply = await mcp.history(HALL, attribute="last_triggered")

    assert "Ask without attribute: summary.runs" in reply["error"]
    assert (await summary_of(mcp, HALL))["runs"]["count"] == 4


@pytest.mark.parametrize("recorder_config", [EXCLUDED])
async def test_excluded_runs_are_not_zero(ran, mcp):
    reply = await mcp.history(HALL, period="hour")

    entity = reply["entities"][HALL]
    assert entity["summary"]["runs"]["count"] is None
    assert set(column(entity, "runs")) == {None}
    assert "exclude automation_triggered" in notes_of(reply)
    assert await has_chart(mcp, HALL)


@pytest.mark.parametrize("recorder_config", [EXCLUDED])
async def test_a_run_that_was_excluded_at_the_time_is_named(ran, recorder_mock, mcp):
    recorder_mock.exclude_event_types.clear()

    reply = await mcp.history(HALL)

    assert reply["entities"][HALL]["summary"]["runs"]["count"] is None
    assert f"It ran at {iso('15:30')}" in notes_of(reply)


async def test_purged_runs_are_named(ran, past, mcp):
    await past.purge("14:00")

    reply = await mcp.history(HALL, period="hour", **between("12:00", "16:00"))

    entity = reply["entities"][HALL]
    assert entity["summary"]["runs"]["count"] == 2
    assert column(entity, "runs") == [1, 1]
    assert f"Runs before {iso('14:10')} are purged" in notes_of(reply)


@pytest.mark.parametrize("others", [0, 30])
async def test_the_reader_gives_each_run_once_with_its_context(ran, hass, monkeypatch, others):
    # Slices then end between runs of the same moment.
    monkeypatch.setattr(events, "SLICE_ROWS", 3)
    ids = [HALL, CHIME, "light.a", *(f"script.s{index}" for index in range(others))]

    runs = await async_read(
        hass, lambda budget: list(events.read_run_events(budget, ids, start=0, end=at("16:00")))
    )

    expected = [(at(moment), entity_id) for moment in RUNS for entity_id in (HALL, CHIME)]
    assert [(run.time, run.entity_id) for run in runs] == expected
    assert runs[0].source == "event 'motion'"
    assert runs[-2].context_id == runs[-1].context_id == hass.states.get(HALL).context.id
    assert runs[0].parent_id


@each("period", ["auto", "hour", "day_of_week"])
async def test_runs_are_charted(ran, mcp, period):
    assert await has_chart(mcp, f"{HALL},{CHIME},automation.idle", period=period)


async def test_purged_weekdays_have_no_runs_per_day(ran, past, mcp, hass, freezer, hass_admin_user):
    freezer.move_to(utc("2026-02-24T00:00"))
    await past.write("switch.away", [("00:00", "on")])
    freezer.move_to(utc("23:59"))
    await past.purge("2026-02-20")
    # The first access token has expired by now.
    (refresh_token,) = hass_admin_user.refresh_tokens.values()
    token = hass.auth.async_create_access_token(refresh_token)
    mcp.http.session.headers["Authorization"] = f"Bearer {token}"

    reply = await mcp.history(HALL, period="day_of_week", start_time="8d")

    assert column(reply["entities"][HALL], "runs_per_day") == [None, 0, *[None] * 5]
