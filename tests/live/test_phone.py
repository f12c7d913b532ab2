"""Core's real companion-app integration, pushing to a stand-in for the push service."""

import json
import time
from unittest.mock import ANY

import pytest

from scripts.harness.environments import NEWEST, OLDEST
from scripts.harness.process import HomeAssistant, wait_for
from tests.live.push_service import HANG_UP, register

TOOL = "manage_event_subscription"
PHONE = "notify.mobile_app_pixel"
IPHONE = "notify.mobile_app_iphone"
WAKE_UP = {"priority": "high", "tag": ANY, "clickAction": "entityId:binary_sensor.shed"}
ON_IPHONE = {"tag": ANY, "url": "/?more-info-entity-id=binary_sensor.shed"}
HANDED_OVER = "handed over"

# Stands in for a later release, in which core still pushes but its private function differs.
LATER_CORE = """
import builtins
from homeassistant.components.mobile_app import notify

async def async_setup(hass, config):
    original = builtins._send_message = notify._send_message

    async def changed(*arguments):
        await original(*arguments)

    async def alter(call):
        notify._send_message = changed if call.data["how"] == "changed" else original
        if call.data["how"] == "missing":
            del notify._send_message

    hass.services.async_register("later_core", "alter", alter)
    return True
"""


@pytest.fixture(scope="module", params=[NEWEST, OLDEST], ids=["newest", "oldest"])
def process(request, tmp_path_factory, push):
    pixel = {"action": "mobile_app_pixel", "data": {"data": {"channel": "Family"}}}
    groups = [
        {"platform": "group", "name": "mine", "services": [{"action": "mobile_app_pixel"}]},
        {"platform": "group", "name": "family", "services": [pixel, {"action": IPHONE[7:]}]},
    ]
    config = {"mobile_app": {}, "notify": groups, "later_core": {}}
    home = HomeAssistant(tmp_path_factory.mktemp("phone"), request.param, config=config)
    later_core = home.folder / "custom_components" / "later_core"
    later_core.mkdir()
    (later_core / "__init__.py").write_text(LATER_CORE)
    manifest = {"domain": "later_core", "name": "", "version": "1", "dependencies": ["mobile_app"]}
    (later_core / "manifest.json").write_text(json.dumps(manifest))
    with home:
        url = f"http://127.0.0.1:{push.server_port}/"
        home.pixel = register(home, "Pixel", "Google", {"push_token": "Pixel", "push_url": url})
        register(home, "iPhone", "Apple", {"push_token": "iPhone", "push_url": url})
        home.api.add_integration()
        yield home


@pytest.fixture
def home(process, push):
    push.script, push.pushes = [], []
    process.api.set_state("binary_sensor.shed", "off")
    yield process
    process.api.call_service("later_core.alter", how="as it was")
    for record in process.api.call_tool(TOOL, action="list")["subscriptions"]:
        process.api.call_tool(TOOL, action="delete", id=record["id"])


def alert(home, target):
    """Cause one message. Returns what waits for its outcome at each target."""
    watch = {"event_type": "state_changed", "entity_filter": "binary_sensor.shed"}
    created = home.api.call_tool(TOOL, action="create", name="Shed", notify=target, **watch)
    home.api.set_state("binary_sensor.shed", "on")

    def settled():
        entries = home.api.call_tool(TOOL, action="events", id=created["subscription"]["id"])
        delivery = entries["events"][0]["delivery"] if entries["events"] else {}
        return set(delivery.values()) <= {"sent", HANDED_OVER} and delivery

    return lambda: wait_for(settled, "the outcome")


def data_by_phone(push):
    pushes = sorted(push.pushes, key=lambda sent: sent["push_token"])
    return [(sent["push_token"], sent["data"]) for sent in pushes]


@pytest.mark.parametrize("target", [PHONE, "notify.pixel", "notify.mine"])
def test_one_change_is_one_push_that_wakes_the_phone(home, push, target):
    for event_type in ("state_changed", "call_service"):
        arguments = {"entity_filter": "!switch.*", "cooldown_seconds": 0, "notify": target}
        home.api.call_tool(TOOL, action="create", name="All", event_type=event_type, **arguments)

    home.api.set_state("binary_sensor.shed", "on", friendly_name="<b>Shed")
    wait_for(lambda: push.pushes, "the push")
    time.sleep(2)

    [sent] = push.pushes
    assert (sent["title"], sent["message"][:17]) == ("All", "&lt;b&gt;Shed cha")
    assert sent["data"] == WAKE_UP


def test_the_cause_of_a_failed_push_is_in_the_homes_language(home, push):
    push.script = [500] * 3
    home.api.ws("config/core/update", language="zh-Hant")
    try:
        home.api.call_tool(TOOL, action="test", notify=PHONE)
        page = home.api.configure("messages")["description_placeholders"]["messages"]
    finally:
        home.api.ws("config/core/update", language="en")

    assert "傳送通知至 Pixel 時發生錯誤" in page


@pytest.mark.parametrize("status", [500, HANG_UP])
def test_push_that_fails_is_tried_again(home, push, status):
    push.script = [status]

    assert alert(home, PHONE)()[PHONE] == "sent"
    assert data_by_phone(push) == [("Pixel", WAKE_UP)] * 2


def test_push_that_keeps_failing_is_reported(home, push):
    push.script = [500] * 100

    reply = home.api.call_tool(TOOL, action="test", notify=PHONE)

    assert reply["delivery"][PHONE].startswith("failed: ")
    assert "could not be sent" in home.api.notifications()[-1]["message"]


@pytest.mark.parametrize(
    ("group", "added"), [("notify.family", {"channel": "Family"}), ("notify.notify", {})]
)
def test_only_the_phone_of_a_group_that_failed_is_tried_again(home, push, group, added):
    push.script = [500]

    assert set(alert(home, group)().values()) == {"sent"}
    assert data_by_phone(push) == [*[("Pixel", WAKE_UP | added)] * 2, ("iPhone", ON_IPHONE)]


@pytest.mark.parametrize(("how", "target"), [("missing", PHONE), ("changed", "notify.pixel")])
def test_without_the_private_call_the_public_service_pushes_unconfirmed(home, push, how, target):
    home.api.call_service("later_core.alter", how=how)

    assert alert(home, target)()[target] == HANDED_OVER
    assert data_by_phone(push) == [("Pixel", WAKE_UP)]


@pytest.mark.parametrize(
    ("app", "outcome", "remote_pushes"),
    [("confirms", "sent", 0), ("cannot confirm", HANDED_OVER, 0), ("disconnects", "sent", 1)],
)
def test_local_push(home, push, app, outcome, remote_pushes):
    channel = {"webhook_id": home.pixel, "support_confirm": app != "cannot confirm"}
    with home.api._websocket("mobile_app/push_notification_channel", channel) as (socket, _):
        outcomes = alert(home, PHONE)
        received = json.loads(socket.recv(30))["event"]
        if app == "confirms":
            confirm = {"webhook_id": home.pixel, "confirm_id": received["hass_confirm_id"]}
            socket.send(
                json.dumps({"id": 2, "type": "mobile_app/push_notification_confirm", **confirm})
            )
            assert json.loads(socket.recv(30))["success"]

    assert received["title"] == "Shed"
    assert (outcomes()[PHONE], len(push.pushes)) == (outcome, remote_pushes)
