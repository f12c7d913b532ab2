"""Priorities, pictures and buttons, through core's real companion-app integration."""

import json
import time

import pytest

from scripts.harness.environments import NEWEST, OLDEST
from scripts.harness.process import HomeAssistant, wait_for
from tests.live.push_service import register
from tests.live.users import add_user

TOOL = "manage_event_subscription"
PHONES = ["notify.mobile_app_pixel", "notify.mobile_app_iphone"]
LEAK = "binary_sensor.leak"
PRESSED = "mobile_app_notification_action"


@pytest.fixture(scope="module", params=[NEWEST, OLDEST], ids=["newest", "oldest"])
def process(request, tmp_path_factory, push):
    config = {"mobile_app": {}, "config": {}}
    with HomeAssistant(tmp_path_factory.mktemp("phone"), request.param, config=config) as home:
        app = {"push_url": f"http://127.0.0.1:{push.server_port}/"}
        home.pixel = register(home, "Pixel", "Google", app | {"push_token": "Pixel"})
        home.iphone = register(home, "iPhone", "Apple", app | {"push_token": "iPhone"})
        home.guest = register(home, "Guest", "Google", app | {"push_token": "G"}, add_user(home))
        home.api.add_integration()
        home.api.call_service("logger.set_level", **{"custom_components.ha_claude_mcp": "debug"})
        yield home


@pytest.fixture
def home(process, push):
    push.script, push.pushes = [], []
    process.api.set_state(LEAK, "off")
    yield process
    for record in process.api.call_tool(TOOL, action="list")["subscriptions"]:
        process.api.call_tool(TOOL, action="delete", id=record["id"])


def leak(home, **arguments):
    watch = {"event_type": "state_changed", "entity_filter": LEAK, "to_state": "on"}
    reply = home.api.call_tool(
        TOOL, action="create", name="Leak", notify=PHONES, **watch, **arguments
    )
    assert reply["success"], reply
    home.api.set_state(LEAK, "on")


def pushes(push, number):
    """Wait for the push with this number, and return it as Android and as iOS got it."""

    def arrived():
        phones = ("Pixel", "iPhone")
        sent = [[item for item in push.pushes if item["push_token"] == name] for name in phones]
        return all(len(items) >= number for items in sent) and [items[number - 1] for items in sent]

    return wait_for(arrived, f"push {number}")


def press(home, webhook_id, action):
    event = {"event_type": PRESSED, "event_data": {"action": action}}
    reply = home.api.request(f"/api/webhook/{webhook_id}", {"type": "fire_event", "data": event})
    reply.raise_for_status()


def test_critical_alert_with_a_picture_is_replaced_by_a_calm_all_clear(home, push):
    picture = "/api/camera_proxy/camera.cellar"
    home.api.set_state(
        "camera.cellar", "idle", access_token="hush", entity_picture=f"{picture}?token=hush"
    )
    leak(home, priority="critical", camera="camera.cellar", notify_resolved=True)
    android, ios = pushes(push, 1)
    home.api.set_state(LEAK, "off")
    android_clear, ios_clear = pushes(push, 2)

    assert android["title"] == ios["title"] == "Leak"
    assert android["data"]["channel"] == "alarm_stream"
    assert ios["data"]["push"]["sound"]["critical"] == 1
    assert android["data"]["image"] == ios["data"]["image"] == picture
    assert "hush" not in json.dumps(push.pushes)
    assert "channel" not in android_clear["data"]
    assert "push" not in ios_clear["data"]
    assert len({sent["data"]["tag"] for sent in push.pushes}) == 1


def test_done_ends_the_reminders_only_from_a_recipient_and_also_after_a_restart(home, push):
    presses = {"event_type": PRESSED, "cooldown_seconds": 0, "notify": "persistent_notification"}
    home.api.call_tool(TOOL, action="create", name="Presses", **presses)
    leak(home, repeat_seconds=10)
    android, ios = pushes(push, 1)
    done, snooze = android["data"]["actions"]
    token = done["action"].rpartition("=")[2]
    assert (done["title"], snooze["title"]) == ("Done", "Snooze")

    press(home, home.guest, done["action"])
    press(home, home.pixel, done["action"].replace(token, "0" * len(token)))
    reminder, _ = pushes(push, 2)
    assert reminder["data"]["tag"] == android["data"]["tag"]
    assert reminder["data"]["actions"] != android["data"]["actions"]
    told = json.dumps(home.api.call_tool(TOOL, action="events"))
    assert "done:token=(hidden)" in told
    assert token not in told + home.log() + json.dumps(home.api.notifications())

    home.restart()
    home.api.set_state(LEAK, "on")
    pushes(push, 3)
    press(home, home.iphone, ios["data"]["actions"][0]["action"])
    time.sleep(1)
    sent = len(push.pushes)
    time.sleep(12)
    assert len(push.pushes) == sent
