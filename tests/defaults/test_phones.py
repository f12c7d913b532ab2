"""Whose phone gets a message, and how it reads there."""

import html
import json
import sys
from types import SimpleNamespace

import pytest

from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import entity_registry as er
from tests.watch import DOOR, WITH_MODEL, notes_of

from .phones import App

LEAK = "binary_sensor.leak"
ANNA = "person.anna"
WET = {"device_class": "moisture"}


@pytest.fixture
async def app(watch, hass, hass_admin_user):
    return App(hass, hass_admin_user).load()


async def test_message_goes_to_the_phones_of_whoever_asked(
    watch, hass, app, hass_admin_user, hass_read_only_user
):
    other = App(hass, hass_read_only_user, "guest").load()
    mute = App(hass, hass_admin_user, "watch", app_data={}).load()
    reply = await watch.create()
    later = App(hass, hass_admin_user, "tablet").load()

    await watch.set(DOOR, "off", "on")

    assert [len(item.pushes) for item in (app, later, other, mute)] == [1, 1, 0, 0]
    assert watch.shown == []
    assert f"Messages go to {app.target}." in notes_of(reply)
    assert list((await watch.mcp.manage("test"))["delivery"]) == [app.target, later.target]


async def test_phone_that_has_not_loaded_yet_gets_it(watch, hass, hass_admin_user):
    app = App(hass, hass_admin_user)
    await watch.create()
    await watch.set(DOOR, "off", "on")
    await watch.wait(20, step=1)

    app.load()
    await watch.wait(30, step=5)

    assert (len(app.pushes), watch.shown) == (1, [])


async def test_dead_second_phone_fills_no_sidebar(watch, hass, app, hass_admin_user):
    App(hass, hass_admin_user, "old").load().is_down = True
    await watch.create()

    await watch.set(DOOR, "off", "on")
    await watch.wait(40, step=2)

    assert (len(app.pushes), watch.shown) == (1, [])


async def test_namesake_of_another_user_gets_nothing(watch, hass, app, hass_read_only_user, chat):
    entities = er.async_get(hass)
    own = entities.async_get_or_create("notify", "mobile_app", "1", config_entry=app.entry)
    App(hass, hass_read_only_user).load()

    assert f"Messages go to {own.entity_id}." in notes_of(await watch.create())


async def test_user_who_is_shut_out_gets_nothing(watch, hass, app, hass_admin_user):
    await watch.create()
    await hass.auth.async_update_user(hass_admin_user, is_active=False)

    await watch.set(DOOR, "off", "on")

    assert (app.pushes, len(watch.shown)) == ([], 1)


async def test_older_subscription_keeps_the_sidebar(watch, app, tmp_path):
    record = {"id": "old", "name": "Old", "eventType": "state_changed", "entityFilter": DOOR}
    (tmp_path / ".storage" / "ha_claude_mcp.subscriptions").write_text(json.dumps([record]))
    await watch.reload()

    await watch.set(DOOR, "off", "on")

    assert (app.pushes, len(watch.shown)) == ([], 1)


@pytest.mark.parametrize("name", ["Battery <20% & low", "Ann <ann@example.org>", "C:\\new &lt;"])
async def test_android_shows_the_whole_text_and_ios_gets_no_entities(
    watch, hass, app, hass_admin_user, name
):
    iphone = App(hass, hass_admin_user, "iphone", maker="Apple").load()
    await watch.create(name=name)

    await watch.set(DOOR, "off", "on", friendly_name=name)

    for key, text in (("title", name), ("message", watch.messages[0])):
        assert not {"<", "\\"} & set(app.pushes[0][key])
        assert html.unescape(app.pushes[0][key]) == text
        assert iphone.pushes[0][key].replace("\N{ZERO WIDTH SPACE}", "") == text


async def test_tap_opens_the_camera(watch, app):
    await watch.set("camera.porch", "idle")
    await watch.create(camera="camera.porch")

    await watch.set(DOOR, "off", "on")

    assert app.pushes[0]["data"]["clickAction"] == "entityId:camera.porch"


async def test_phone_at_its_daily_limit_is_left_alone_until_midnight(watch, hass, app, monkeypatch):
    async def push(data):
        app.attempts += 1
        if app.is_down:
            key = "rate_limit_exceeded_sending_notification"
            raise HomeAssistantError("Rate limited", translation_key=key)
        app.pushes.append(data)

    core = SimpleNamespace(
        _send_message=push, SIGNAL_RECORD_NOTIFICATION="sent", DATA_PUSH_CHANNEL="local"
    )
    monkeypatch.setitem(sys.modules, "homeassistant.components.mobile_app.notify", core)
    hass.data["mobile_app"] = {"local": {}}
    app.is_down = True
    await watch.set(LEAK, "off", **WET)
    await watch.create(LEAK, to_state="on")

    await watch.set(LEAK, "on", **WET)
    assert len(watch.shown) == 1
    await watch.reload()
    await watch.wait(19 * 3600, step=3600)
    assert app.attempts == 1
    app.is_down = False
    await watch.wait(3600)
    await watch.wait(60, step=30)

    assert (len(app.pushes), watch.shown) == (1, [])


@pytest.mark.parametrize("arguments", [{}, {"notify_resolved": True}, {"mode": "while"}])
async def test_gps_wobble_is_one_alert_also_in_the_preview(recorder_mock, watch, app, arguments):
    await watch.set(ANNA, "not_home")
    reply = await watch.create(ANNA, to_state="home", **arguments)

    for state in ("home", "not_home", "home"):
        await watch.wait(10)
        await watch.set(ANNA, state)
    await watch.wait(300, step=30)
    assert len(app.pushes) == 1
    for state in ("not_home", "home"):
        await watch.set(ANNA, state)
        await watch.wait(120, step=30)

    preview = await watch.mcp.manage("preview", id=reply["subscription"]["id"])
    assert preview["messages"] == len(app.pushes) == 2 + ("notify_resolved" in arguments)


async def test_gps_wobble_outlasts_a_reload(watch, app):
    await watch.set(ANNA, "not_home")
    await watch.create(ANNA, to_state="home", notify_resolved=True)
    await watch.set(ANNA, "home")
    await watch.wait(100, step=10)
    await watch.set(ANNA, "not_home")

    await watch.reload()
    await watch.set(ANNA, "home")
    await watch.wait(200, step=10)

    assert len(app.pushes) == 1


async def test_dead_hub_under_many_subscriptions_is_one_push(watch, hass, app):
    sensors = [f"binary_sensor.leak_{number}" for number in range(21)]
    for entity_id in sensors:
        await watch.set(entity_id, "off", **WET)
        await watch.create(entity_id, name=entity_id, to_state="on", priority="critical")
    for entity_id in sensors:
        hass.states.async_set(entity_id, "unavailable", WET)

    await watch.wait(3500)
    await watch.wait(300, step=20)

    assert len(app.pushes) <= 2
    assert all(f"leak {number}" in " ".join(app.messages) for number in range(21))
    assert "alarm_stream" not in json.dumps(app.pushes)


@pytest.mark.parametrize("to_state", ["unavailable", ["error", "unavailable"]])
async def test_hub_that_drops_out_is_a_few_pushes_and_the_dead_stand_out(watch, app, to_state):
    plugs = [f"sensor.plug_{number}" for number in range(20)]
    for entity_id in (*plugs, "sensor.smoke"):
        await watch.set(entity_id, "1")
    await watch.create("sensor.*", to_state=to_state, notify_resolved=True)

    for entity_id in (*plugs, "sensor.smoke"):
        await watch.set(entity_id, "unavailable")
    await watch.wait(180, step=5)
    for entity_id in plugs:
        await watch.set(entity_id, "1")
    await watch.wait(180, step=5)

    assert len(app.pushes) <= 6
    assert app.messages[-1].startswith("Still offline: smoke.\nCame back")


async def test_follow_up_of_a_situation_that_has_ended_is_not_sent(recorder_mock, watch, app):
    await watch.set("sensor.export", 0)
    reply = await watch.create("sensor.export", above=2000, mode="while")

    for watts in (2500, 0, 2500, 0):
        await watch.wait(5)
        await watch.set("sensor.export", watts)
    await watch.wait(120, step=30)

    preview = await watch.mcp.manage("preview", id=reply["subscription"]["id"])
    assert preview["messages"] == len(app.pushes) == 1


@pytest.mark.parametrize("options", [WITH_MODEL])
async def test_model_is_told_that_a_follow_up_is_over(watch, model):
    await watch.create("sensor.export", above=2000)

    await watch.set("sensor.export", 0, 2500, 0, 2500, 0)
    await watch.wait(60)

    assert ["past tense" in prompt for prompt in model.prompts] == [False, True]


async def test_leak_waits_for_no_share(watch, app):
    await watch.set(LEAK, "off", **WET)
    await watch.subscribe([DOOR, LEAK], to_state="on")
    for _ in range(52):
        await watch.set(DOOR, "off", "on")
        await watch.wait(10)
    assert len(app.pushes) == 50

    await watch.set(LEAK, "on", **WET)

    assert app.messages[50].startswith("leak detected water")


async def test_second_press_of_a_panic_button_goes_at_once(watch, app):
    await watch.create(None, event_type="panic", priority="critical")

    await watch.fire("panic")
    await watch.fire("panic")

    assert len(app.pushes) == 2


async def test_trouble_skips_the_cooldown_only_a_few_times(watch, app):
    await watch.set(LEAK, "off", **WET)
    await watch.create(LEAK, to_state="on", cooldown_seconds=3600)

    await watch.set(LEAK, "on", "off", "on", **WET)
    assert len(app.pushes) == 2
    await watch.set(LEAK, *["off", "on"] * 5, **WET)
    await watch.reload()
    await watch.set(LEAK, *["off", "on"] * 5, **WET)
    assert len(app.pushes) == 4
    await watch.wait(3600)

    assert sum(entry["matches"] for entry in await watch.inbox()) == 12


@pytest.mark.parametrize("options", [WITH_MODEL])
async def test_trouble_is_still_worded_by_the_writer(watch, app, model):
    await watch.create(LEAK, to_state="on", description="In German", priority="high")

    await watch.set(LEAK, "on", **WET)

    assert app.messages == ["Written by the model."]


@pytest.mark.parametrize(
    ("value", "text"), [("11", "cell is 11 at 12:00, below 20."), ("low", "cell is low at 12:00.")]
)
async def test_trouble_that_was_found_is_not_called_a_change(watch, app, value, text):
    await watch.create("sensor.cell", below=20)

    await watch.set("sensor.cell", value, device_class="battery")

    assert app.messages == [text]
