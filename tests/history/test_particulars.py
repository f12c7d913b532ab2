"""`by` and `detail` have what a lock, an alarm or a robot said."""

import pytest

from homeassistant.components.homeassistant.exposed_entities import async_expose_entity

from ..mcp import Mcp
from .past import NOW

pytestmark = pytest.mark.freeze_time(NOW)

LOCK, ALARM, ROBOT = "lock.front", "alarm_control_panel.house", "vacuum.robbie"
HALL, VAULT = "binary_sensor.hall", "binary_sensor.vault"
CLEANER = {"changed_by": "Keypad Cleaner"}


async def column(mcp, name, entity_id, view, **arguments):
    window = {} if view == "now" else {"start_time": "2026-02-17T08:00"}
    reply = await mcp.history(entity_id, view=view, **window | arguments)
    assert reply["success"], reply
    return [dict(zip(reply["columns"], row, strict=True)).get(name) for row in reply["rows"]]


async def test_changed_by_counts_only_for_the_change_that_set_it(past, mcp):
    rows = [("09:00", "unlocked", CLEANER), ("09:05", "locked", CLEANER)]
    await past.write(LOCK, [("06:00", "locked"), *rows, ("10:00", "unlocked", CLEANER)])

    assert await column(mcp, "by", LOCK, "timeline") == ["Keypad Cleaner", None, None]
    assert await column(mcp, "by", LOCK, "episodes", state="unlocked", sort="start") == [
        "Keypad Cleaner",
        None,
    ]
    assert await column(mcp, "detail", LOCK, "now") == [
        "changed_by (may be of an earlier change): Keypad Cleaner"
    ]


@pytest.mark.parametrize("view", ["timeline", "episodes", "now"])
async def test_a_robots_error(past, mcp, view):
    await past.write(ROBOT, [("06:00", "docked"), ("09:00", "error", {"error": "Stuck token=a"})])

    details = await column(mcp, "detail", ROBOT, view, state="error")

    assert details == ["error: Stuck token=(hidden)"]


@pytest.mark.parametrize("view", ["timeline", "episodes", "now"])
@pytest.mark.parametrize(
    ("options", "is_admin", "named"),
    [({}, True, f"{HALL}, {VAULT}"), ({}, False, HALL), ({"exposed_only": True}, True, HALL)],
)
async def test_an_alarm_names_only_what_the_caller_may_read(
    hass,
    past,
    mcp,
    hass_client,
    hass_read_only_user,
    hass_read_only_access_token,
    view,
    is_admin,
    named,
):
    said = {"open_sensors": {HALL: "open", VAULT: "open"}, "changed_by": VAULT}
    await past.write(ALARM, [("06:00", "armed_away"), ("09:00", "triggered", said)])
    for entity_id in (HALL, VAULT):
        await past.write(entity_id, [("06:00", "on")])
    for entity_id in (ALARM, HALL, VAULT):
        async_expose_entity(hass, "conversation", entity_id, entity_id != VAULT)
    if not is_admin:
        hass_read_only_user.mock_policy({"entities": {"entity_ids": {ALARM: True, HALL: True}}})
        mcp = Mcp(await hass_client(hass_read_only_access_token))

    [detail] = await column(mcp, "detail", ALARM, view, state="triggered")
    [by] = await column(mcp, "by", ALARM, view, state="triggered")

    assert detail.endswith(f"open_sensors: {named}")
    assert (VAULT in f"{by} {detail}") is (VAULT in named)
