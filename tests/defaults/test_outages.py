"""What a phone gets after its push service has been down."""

import pytest

from tests.watch import DOOR, WITH_MODEL
from tests.watching.conftest import Power

from .phones import App

LEAK = "binary_sensor.leak"
WET = {"device_class": "moisture"}


@pytest.fixture
async def app(watch, hass, hass_admin_user):
    app = App(hass, hass_admin_user).load()
    app.is_down = True
    await watch.set(LEAK, "off", **WET)
    return app


async def recover(watch, app):
    app.is_down = False
    await watch.wait(60, step=30)


@pytest.mark.parametrize("arguments", [{}, {"repeat_seconds": 200, "priority": "critical"}])
async def test_leak_arrives_once_after_65_minutes(watch, app, arguments):
    await watch.create(LEAK, to_state="on", **arguments)
    await watch.set(LEAK, "on", **WET)
    await watch.wait(1800, step=60)
    await watch.reload()
    await watch.wait(2100, step=60)
    assert len(watch.shown) == 1

    await recover(watch, app)

    assert app.messages == [f"{watch.messages[0]}\nThis message is from 2026-02-17 12:00."]
    assert watch.shown == []


async def test_door_that_stays_open_is_tried_for_days(watch, app):
    await watch.create(to_state="on")
    await watch.set(DOOR, "off", "on")
    await watch.wait(3 * 86400, step=7200)

    await recover(watch, app)

    assert len(app.pushes) == 1


async def test_only_the_latest_reminder_arrives_and_is_up_to_date(watch, app):
    app.is_down = False
    await watch.create(LEAK, to_state="on", repeat_seconds=120)
    await watch.set(LEAK, "on", **WET)
    app.is_down = True
    await watch.wait(3600, step=60)

    await recover(watch, app)

    assert app.messages[1:] == [
        "Reminder: leak is still wet, after 1 h. This is the last reminder."
    ]


async def test_only_the_all_clear_arrives_if_it_is_over(watch, app):
    await watch.create(LEAK, to_state="on", repeat_seconds=120, notify_resolved=True)
    await watch.set(LEAK, "on", **WET)
    await watch.wait(600, step=60)
    await watch.set(LEAK, "off", **WET)
    await watch.wait(7200, step=600)

    await recover(watch, app)

    assert [message.split(":")[0] for message in app.messages] == ["All clear"]
    assert watch.shown == []


@pytest.mark.parametrize("is_down_at_start", [False, True])
async def test_all_clear_from_before_a_restart_does_not_follow_a_new_leak(
    watch, app, tmp_path, is_down_at_start
):
    power = Power(watch, tmp_path / ".storage")
    app.is_down = False
    await watch.create(LEAK, to_state="on", notify_resolved=True)
    await watch.set(LEAK, "on", **WET)
    app.is_down = True
    await watch.set(LEAK, "off", **WET)
    await watch.wait(20, step=2)
    await power.stop()
    await watch.wait(120)
    await watch.set(LEAK, "on", **WET)

    app.is_down = is_down_at_start
    await power.start()
    await watch.wait(20, step=2)
    await recover(watch, app)

    assert [message.startswith("leak detected water") for message in app.messages] == [True] * 2


async def test_leak_that_came_and_went_is_told_once_and_rings_no_alarm(watch, app):
    await watch.create(LEAK, to_state="on", mode="while", priority="critical")
    await watch.set(LEAK, "on", "off", "on", "off", **WET)
    await watch.wait(7200, step=600)

    await recover(watch, app)

    [push] = app.pushes
    assert "It is now dry." in push["message"]
    assert (push["data"]["channel"], watch.shown) == ("Urgent alerts", [])


@pytest.mark.parametrize("options", [WITH_MODEL])
@pytest.mark.parametrize(
    ("mode", "expected"),
    [("while", []), ("change", ["export was 2500 at 12:00, above 2000. It is now 0."])],
)
async def test_late_message_does_not_read_as_current(watch, app, model, mode, expected):
    model.script = ["Run the dishwasher"]
    await watch.create("sensor.export", above=2000, mode=mode)
    await watch.set("sensor.export", 0, 2500)
    await watch.wait(300, step=30)
    await watch.set("sensor.export", 0)

    await recover(watch, app)

    assert [message.splitlines()[0] for message in app.messages] == expected
    assert watch.shown == []


async def test_reminder_that_falls_due_at_the_recovery_leaves_no_trace(watch, app):
    await watch.create(LEAK, to_state="on", repeat_seconds=50)
    await watch.set(LEAK, "on", **WET)
    await watch.wait(49, step=1)

    app.is_down = False
    await watch.wait(10, step=1)

    assert (len(app.pushes), watch.shown) == (1, [])
    [switch] = watch.hass.states.async_all("switch")
    assert switch.attributes["health"] == "ok"


async def test_any_change_of_a_leak_sensor_is_the_present_truth_once(watch, app):
    await watch.create(LEAK, priority="critical")
    for state in (*["on", "off"] * 8, "on"):
        await watch.set(LEAK, state, **WET)
        await watch.wait(300, step=100)
    await watch.wait(26 * 3600, step=3600)

    await recover(watch, app)
    await watch.wait(300, step=100)

    assert len(app.pushes) == 1
    assert app.messages[0].startswith(watch.messages[-1].split(" at ")[0])


@pytest.mark.parametrize("is_back", [False, True])
async def test_notice_of_a_dead_sensor_is_tried_while_it_is_dead(watch, app, is_back):
    await watch.create(LEAK, to_state="on")
    await watch.set(LEAK, "unavailable", **WET)
    await watch.wait(3600, step=1800)
    await watch.wait(4200, step=120)
    await watch.set(LEAK, "off" if is_back else "unavailable", **WET)

    await recover(watch, app)

    assert ["No value since" in text for text in app.messages] == [True] * (not is_back)
