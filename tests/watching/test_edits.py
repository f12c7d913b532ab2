"""An edit loses no alert and invents none."""

import pytest

from tests.watch import DOOR

SENSOR = "sensor.s"
WATTS = {"device_class": "power", "unit_of_measurement": "W"}
MODES = pytest.mark.parametrize("mode", [{}, {"mode": "while"}, {"mode": "all"}], ids=str)


async def update(watch, key, **changes):
    assert (await watch.mcp.manage("update", id=key, **changes))["success"]
    await watch.settle()


@MODES
async def test_a_raised_bound_ends_the_alert_and_is_told_when_it_is_passed(watch, mode):
    await watch.set(SENSOR, 15)
    key = await watch.subscribe(SENSOR, above=25, reset_at=20, notify_resolved=True, **mode)
    await watch.set(SENSOR, 27)

    await update(watch, key, above=30)
    await watch.set(SENSOR, 35)

    assert watch.stages == ["alert", "resolved", "alert"]


@MODES
@pytest.mark.parametrize(("value", "edit"), [(23, {"for_seconds": 5}), (35, {"above": 30})])
async def test_an_alert_that_the_edit_would_have_begun_lasts_until_reset_at(
    watch, mode, value, edit
):
    await watch.set(SENSOR, 15)
    key = await watch.subscribe(SENSOR, above=25, reset_at=20, notify_resolved=True, **mode)
    await watch.set(SENSOR, 27, value)

    await update(watch, key, **edit)
    await watch.set(SENSOR, 22)
    assert watch.stages == ["alert"]

    await watch.set(SENSOR, 19)
    assert watch.stages == ["alert", "resolved"]


@MODES
@pytest.mark.parametrize("edit", [{"for_seconds": 120}, {"below": 4}], ids=str)
async def test_a_wash_that_has_just_ended_is_still_told(watch, mode, edit):
    await watch.set(SENSOR, 1, **WATTS)
    key = await watch.subscribe(SENSOR, below=5, reset_at=100, for_seconds=180, **mode)
    await watch.set(SENSOR, 500, 1, **WATTS)
    await watch.wait(60)

    await update(watch, key, **edit)
    await watch.wait(600, step=60)

    assert watch.stages == ["alert"]


async def test_a_reminder_is_taken_back_by_an_edit_that_also_unsets_reminders(watch):
    await watch.set(DOOR, "off")
    key = await watch.subscribe(to_state="on", repeat_seconds=60)
    await watch.set(DOOR, "on")
    await watch.wait(61)
    assert "still open" in watch.shown[0]["message"]

    await update(watch, key, to_state="off", clear="repeat_seconds")

    assert watch.shown == []


async def test_a_snooze_outlasts_an_edit_of_event_data(watch):
    key = await watch.subscribe(None, event_type="knock", event_data={"door": 1})
    await watch.mcp.manage("snooze", id=key, for_seconds=600)
    await watch.fire("knock", {"door": 1})

    await update(watch, key, event_data={"door": [1, 2]})
    assert watch.messages == []

    await watch.wait(601)
    assert len(watch.messages) == 1
