"""Core's real companion-app integration, pushing to a stand-in for the push service."""

from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
import json
from threading import Thread
import time

import pytest

from scripts.harness.process import HomeAssistant, wait_for

TOOL = "manage_event_subscription"
PHONE = "notify.mobile_app_pixel"


class Push(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.pushes.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(self.server.status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(b"{}")

    def log_message(self, *_arguments):
        pass


@pytest.fixture(scope="module")
def push():
    with ThreadingHTTPServer(("127.0.0.1", 0), Push) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def process(tmp_path_factory, push):
    group = {"platform": "group", "name": "family", "services": [{"action": "mobile_app_pixel"}]}
    config = {"mobile_app": {}, "notify": [group]}
    with HomeAssistant(tmp_path_factory.mktemp("phone"), config=config) as home:
        texts = ("app_id", "app_name", "app_version", "device_id", "manufacturer", "model")
        app_data = {"push_token": "T", "push_url": f"http://127.0.0.1:{push.server_port}/"}
        phone = {
            "device_name": "Pixel",
            "os_name": "Android",
            "os_version": "1",
            "app_data": app_data,
        }
        home.api.request("/api/mobile_app/registrations", dict.fromkeys(texts, "a") | phone).json()
        wait_for(lambda: "mobile_app_pixel" in home.api.ws("get_services")["notify"], "the phone")
        home.api.add_integration()
        yield home


@pytest.fixture
def home(process, push):
    push.status, push.pushes = 201, []
    process.api.set_state("binary_sensor.shed", "off")
    yield process
    for record in process.api.call_tool(TOOL, action="list")["subscriptions"]:
        process.api.call_tool(TOOL, action="delete", id=record["id"])


@pytest.mark.parametrize("target", [PHONE, "notify.pixel", "notify.family"])
def test_one_change_is_one_push_with_its_markup_broken(home, push, target):
    for event_type in ("state_changed", "call_service"):
        arguments = {"entity_filter": "!switch.*", "cooldown_seconds": 0, "notify": target}
        home.api.call_tool(TOOL, action="create", name="All", event_type=event_type, **arguments)

    home.api.set_state("binary_sensor.shed", "on", friendly_name="<b>Shed")
    wait_for(lambda: push.pushes, "the push")
    time.sleep(2)

    [sent] = push.pushes
    assert (sent["title"], sent["message"][:17]) == ("All", "<\u200bb>Shed changed ")


def test_push_that_fails_is_retried_and_reported(home, push):
    push.status = 429

    reply = home.api.call_tool(TOOL, action="test", notify=PHONE)

    assert reply["delivery"][PHONE].startswith("failed: ")
    assert len(push.pushes) == 3
    assert f"could not be sent to {PHONE}" in home.api.notifications()[-1]["message"]
