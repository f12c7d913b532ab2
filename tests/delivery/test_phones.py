"""What phones get, and what their buttons do."""

import json

import pytest
from pytest_homeassistant_custom_component.common import (
    MockConfigEntry,
    MockModule,
    mock_integration,
)

from custom_components.ha_claude_mcp.delivery import buttons
from custom_components.ha_claude_mcp.delivery.payload import MAX_PAYLOAD_BYTES, fit
from custom_components.ha_claude_mcp.diagnostics import async_get_config_entry_diagnostics
from homeassistant.config_entries import ConfigEntryState
from homeassistant.core import Context
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers.json import json_bytes
from tests.watch import DOOR, WITH_MODEL
from tests.watching.conftest import Power

WINDOW = "binary_sensor.window"


class App:
    """A registered phone. Core's mobile_app needs more packages, so the live tests run that."""

    target = "notify.mobile_app_mine"

    def __init__(self, hass, user_id):
        self.hass = hass
        self.user_id = user_id
        self.pushes = []
        self.refuses = lambda _push: False
        hass.services.async_register("notify", "mobile_app_mine", self._receive)

    async def _receive(self, call):
        if self.refuses(call.data):
            raise HomeAssistantError("refused")
        self.pushes.append(dict(call.data))

    def button(self, index, push=-1):
        return self.pushes[push]["data"]["actions"][index]["action"]

    def press(self, action, user_id=None):
        context = Context(user_id=user_id or self.user_id)
        self.hass.bus.async_fire(buttons.EVENT_PRESSED, {"action": action}, context=context)


@pytest.fixture
def maker():
    return "Google"


@pytest.fixture
async def app(watch, hass, hass_admin_user, maker):
    mock_integration(hass, MockModule("mobile_app"))
    registration = {"device_name": "Mine", "manufacturer": maker, "user_id": hass_admin_user.id}
    phone = MockConfigEntry(domain="mobile_app", data=registration, state=ConfigEntryState.LOADED)
    phone.add_to_hass(hass)
    yield App(hass, hass_admin_user.id)
    phone.mock_state(hass, ConfigEntryState.NOT_LOADED)


async def open_door(app, watch, **arguments):
    await watch.set(DOOR, "off")
    await watch.set(WINDOW, "off")
    await watch.subscribe([DOOR, WINDOW], **{"to_state": "on", "notify": app.target} | arguments)
    await watch.set(DOOR, "on")


CRITICAL_SOUND = {"name": "default", "critical": 1, "volume": 1.0}


@pytest.mark.parametrize(
    ("maker", "priority", "expected"),
    [
        ("Google", "low", {"channel": "Quiet alerts", "importance": "low"}),
        ("Google", "normal", {"priority": "high"}),
        ("Google", "high", {"channel": "Urgent alerts", "importance": "high", "priority": "high"}),
        (
            "Google",
            "critical",
            {"channel": "alarm_stream", "importance": "high", "priority": "high"},
        ),
        ("Apple", "low", {"push": {"interruption-level": "passive", "sound": "none"}}),
        ("Apple", "normal", {}),
        ("Apple", "high", {"push": {"interruption-level": "time-sensitive"}}),
        (
            "Apple",
            "critical",
            {"push": {"interruption-level": "critical", "sound": CRITICAL_SOUND}},
        ),
    ],
)
async def test_priority(app, watch, priority, expected):
    await open_door(app, watch, priority=priority)

    [push] = app.pushes
    data = push["data"]
    assert data.pop("tag")
    assert (data.pop("url", None) or data.pop("clickAction")).endswith(DOOR)
    assert data == expected


@pytest.mark.parametrize("maker", ["Apple"])
@pytest.mark.parametrize(("domain", "stream"), [("camera", "camera.porch"), ("image", None)])
async def test_picture(app, watch, domain, stream):
    await watch.set(f"{domain}.porch", "idle", access_token="hush")
    await open_door(app, watch, camera=f"{domain}.porch")

    [push] = app.pushes
    assert push["data"]["image"] == f"/api/{domain}_proxy/{domain}.porch"
    assert push["data"].get("entity_id") == stream


async def test_different_alerts_do_not_replace_each_other(app, watch):
    await open_door(app, watch)
    await watch.set(WINDOW, "on")
    await watch.wait(1)
    await watch.set(DOOR, "off", "on")

    assert len({push["data"]["tag"] for push in app.pushes}) == 3


@pytest.mark.parametrize("options", [WITH_MODEL])
async def test_critical_waits_for_no_model_and_no_other_drop_out(app, watch, model):
    model.script = ["hang"] * 2
    await open_door(app, watch, to_state="unavailable", priority="critical")

    await watch.set(DOOR, "unavailable")
    await watch.set(WINDOW, "unavailable")

    assert (len(app.pushes), model.prompts) == (2, [])


@pytest.mark.parametrize("ending", ["", "\nAnd 9 more."])
@pytest.mark.parametrize("line", ["門" * 40, '"\n'])
def test_long_text_is_shortened_to_fit(line, ending):
    payload = fit({"title": "門" * 200, "message": line * 2000 + "." * 500 + ending})

    assert len(json_bytes(payload)) <= MAX_PAYLOAD_BYTES
    assert payload["message"].startswith(line)
    assert payload["message"].endswith("…" + ending)


async def test_reminder_and_all_clear_replace_only_their_own_alert(app, watch):
    targets = [app.target, "notify.persistent_notification"]
    await open_door(app, watch, repeat_seconds=60, notify_resolved=True, notify=targets)
    await watch.wait(60)
    await watch.set(WINDOW, "on")
    await watch.set(DOOR, "off")

    alert, reminder, other, all_clear = (push["data"] for push in app.pushes)
    assert alert["tag"] == reminder["tag"] == all_clear["tag"] != other["tag"]
    assert "actions" not in all_clear
    assert len(watch.shown) == 2


async def test_alert_that_was_overtaken_does_not_replace_its_all_clear(app, watch):
    await watch.set(DOOR, "off")
    await watch.subscribe(to_state="on", notify=app.target, notify_resolved=True)
    app.refuses = lambda push: push["message"] == watch.messages[0] if watch.messages else True
    await watch.set(DOOR, "on", "off")
    await watch.wait(10, step=1)
    app.refuses = lambda _push: False
    await watch.wait(60, step=10)

    assert [push["message"] for push in app.pushes] == watch.messages[1:]
    assert len(watch.messages) == 2


@pytest.mark.parametrize(
    ("language", "titles"), [("en", ["Done", "Snooze"]), ("zh-Hant", ["完成", "稍後提醒"])]
)
async def test_done_ends_that_alerts_reminders_after_a_reload(app, watch, language, titles):
    watch.hass.config.language = language
    await open_door(app, watch, repeat_seconds=60)
    await watch.set(WINDOW, "on")
    await watch.reload()

    app.press(app.button(0, push=0))
    await watch.wait(60, step=30)

    assert [button["title"] for button in app.pushes[0]["data"]["actions"]] == titles
    assert watch.entity_ids == [DOOR, WINDOW, WINDOW]


async def test_done_works_after_a_crash(app, watch, tmp_path):
    power = Power(watch, tmp_path / ".storage")
    await open_door(app, watch, mode="while", repeat_seconds=60)
    await watch.set(WINDOW, "on")
    await power.crash()
    await power.start()

    app.press(app.button(0, push=0))
    await watch.wait(60, step=30)

    assert watch.entity_ids == [DOOR, WINDOW, WINDOW]


async def test_snooze_pauses_the_reminders_for_an_hour(app, watch):
    await open_door(app, watch, repeat_seconds=600)

    app.press(app.button(1))
    await watch.wait(3000, step=600)
    assert len(app.pushes) == 1
    await watch.wait(1200, step=600)
    assert len(app.pushes) > 1


async def test_other_presses_do_nothing(app, watch, hass_read_only_user):
    await open_door(app, watch, repeat_seconds=60)
    done = app.button(0)

    app.press(done, user_id=hass_read_only_user.id)
    watch.hass.bus.async_fire(buttons.EVENT_PRESSED, {"action": done})
    for action in (done[:-32] + "0" * 32, done.replace("done", "delete"), [done], None):
        app.press(action)
    await watch.wait(60, step=30)

    assert len(app.pushes) == 2


async def test_done_of_an_earlier_occurrence_leaves_the_next_alone(app, watch):
    await open_door(app, watch, repeat_seconds=60)
    await watch.wait(5)
    await watch.set(DOOR, "off", "on")

    app.press(app.button(0, push=0))
    await watch.wait(60, step=30)

    assert len(app.pushes) == 3


async def test_busy_subscription_loses_its_own_tokens_first(app, watch, monkeypatch):
    monkeypatch.setattr(buttons, "MAX_TOKENS", 3)
    await watch.set("switch.pump", "off")
    await watch.subscribe("switch.pump", to_state="on", notify=app.target, repeat_seconds=150)
    await watch.set("switch.pump", "on")
    await open_door(app, watch, repeat_seconds=60)
    await watch.wait(120, step=60)

    app.press(app.button(0, push=0))
    app.press(app.button(0, push=1))
    await watch.wait(60, step=30)

    assert watch.entity_ids == ["switch.pump", *[DOOR] * 4]


async def test_token_is_shown_nowhere(app, watch, caplog):
    caplog.set_level("DEBUG", logger="custom_components.ha_claude_mcp")
    await watch.subscribe(None, event_type=buttons.EVENT_PRESSED)
    await open_door(app, watch, repeat_seconds=60)

    app.press(app.button(0))
    await watch.settle()

    diagnostics = await async_get_config_entry_diagnostics(watch.hass, watch.entry)
    logged = [item.getMessage() for item in caplog.records if item.name.startswith("custom_")]
    shown = [await watch.inbox(), await watch.mcp.manage("list"), diagnostics, logged]
    assert "(hidden)" in watch.messages[-1]
    assert app.button(0)[-32:] not in json.dumps(shown)
