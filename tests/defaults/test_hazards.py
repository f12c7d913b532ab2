"""With no priority, the onset of a hazard rings. Rain, soil and a self-test are no hazard."""

import pytest

from ..maintenance.waiting import finish_background_jobs
from ..watch import DOOR, WITH_MODEL, notes_of
from .phones import App

LEAK = "binary_sensor.cellar"
WET = {"device_class": "moisture"}
HARMLESS = [
    ("binary_sensor.rain_sensor", WET),
    ("binary_sensor.soil_moisture", WET),
    ("binary_sensor.smoke_detector_self_test", {"device_class": "smoke"}),
]


@pytest.fixture
def app(hass, hass_admin_user, watch):
    return App(hass, hass_admin_user).load()


def rang(app):
    return [push["data"].get("channel") == "alarm_stream" for push in app.pushes]


@pytest.mark.parametrize(
    ("entity_id", "attributes"),
    [
        *((LEAK, {"device_class": it}) for it in ("moisture", "smoke", "gas", "carbon_monoxide")),
        ("binary_sensor.cellar_water_leak", {}),
    ],
)
@pytest.mark.parametrize("more", [{}, {"mode": "while"}, {"mode": "all"}, {"for_seconds": 30}])
async def test_the_onset_rings_and_the_all_clear_does_not(watch, app, entity_id, attributes, more):
    await watch.set(entity_id, "off", **attributes)
    reply = await watch.create(
        "kind:hazard", to_state="on", notify=app.target, notify_resolved=True, **more
    )
    for state in ("on", "off"):
        await watch.set(entity_id, state, **attributes)
        await watch.wait(120, step=60)

    assert rang(app) == [True, False]
    assert "rings through a phone's silent mode" in notes_of(reply)
    assert "priority" not in reply["subscription"]
    assert (await watch.row(reply["subscription"]["id"]))["priority"] == "critical"


async def test_the_rest_of_the_same_subscription_does_not_ring(watch, app):
    await watch.set(LEAK, "off", **WET)
    await watch.set(DOOR, "off", device_class="door")
    await watch.subscribe([LEAK, DOOR], to_state=["on", "off", "unavailable"], notify=app.target)
    await watch.set(DOOR, "on", device_class="door")
    for state in ("on", "off", "unavailable"):
        await watch.set(LEAK, state, **WET)
        await watch.wait(120, step=60)

    assert rang(app) == [False, True, False, False]


@pytest.mark.parametrize(
    "arguments", [{"to_state": "on", "priority": "normal"}, {"to_state": "dry"}, {"at": "12:01"}]
)
async def test_what_does_not_ring(watch, app, arguments):
    await watch.set(LEAK, "off", **WET)
    key = await watch.subscribe(LEAK, **{"to_state": "on", "notify": app.target} | arguments)
    await watch.set(LEAK, "on", **WET)
    await watch.wait(60)
    await watch.set(LEAK, "off", **WET)

    assert rang(app) == [False]
    assert (await watch.row(key)).get("priority", "normal") == "normal"


@pytest.mark.parametrize("options", [WITH_MODEL])
async def test_it_waits_for_no_writer_and_its_test_rings(watch, app, model):
    await watch.set(LEAK, "off", **WET)
    key = await watch.subscribe(LEAK, notify=app.target)
    await watch.set(LEAK, "on", **WET)
    await watch.mcp.manage("test", id=key)

    assert (rang(app), model.prompts) == ([True, True], [])


async def test_it_still_rings_when_it_is_sent_after_a_restart(watch, app, power):
    await watch.set(LEAK, "off", **WET)
    await watch.subscribe(LEAK, to_state="wet", notify=app.target)
    app.is_down = True
    await watch.set(LEAK, "on", **WET)
    await power.crash()
    app.is_down = False
    await power.start()
    await watch.wait(60, step=10)

    assert rang(app) == [True]


@pytest.mark.parametrize(("entity_id", "attributes"), HARMLESS)
async def test_what_is_no_hazard_is_no_trouble(watch, app, entity_id, attributes):
    await watch.set(entity_id, "on", **attributes)
    key = await watch.subscribe(entity_id, to_state="on", notify=app.target)
    await watch.set(entity_id, "unavailable", **attributes)
    await watch.wait(7200, step=600)
    await finish_background_jobs(watch.hass)
    await watch.settle()
    assert app.pushes == []

    await watch.set(entity_id, "off", "on", **attributes)
    assert rang(app) == [False]
    assert (await watch.row(key)).get("priority", "normal") == "normal"
