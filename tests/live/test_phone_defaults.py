"""With nothing configured, through core's real companion-app integration."""

import json
import time

import pytest

from scripts.harness.environments import NEWEST, OLDEST
from scripts.harness.process import HomeAssistant, wait_for
from tests.live.push_service import register
from tests.live.test_phone_alerts import TOOL
from tests.live.users import add_user


@pytest.mark.parametrize("release", [NEWEST, OLDEST], ids=["newest", "oldest"])
def test_text_reaches_only_who_asked_through_an_outage_and_a_daily_limit(release, tmp_path, push):
    push.script, push.pushes = [], []
    with HomeAssistant(tmp_path, release, config={"mobile_app": {}, "config": {}}) as home:
        app = {"push_url": f"http://127.0.0.1:{push.server_port}/"}
        guest = add_user(home)
        register(home, "Pixel", "Google", app | {"push_token": "Pixel"})
        register(home, "Guest", "Google", app | {"push_token": "Guest"}, guest)
        home.api.add_integration()
        home.api.call_tool(TOOL, action="create", name="Text", event_type="sms", cooldown_seconds=0)

        def text_arrives():
            home.api.request("/api/events/sms", {"text": "hush <20%"}).raise_for_status()

        def sidebar():
            return [item["message"] for item in guest.notifications() if item["title"] == "Text"]

        push.script = [500] * 3
        text_arrives()
        [notice] = wait_for(sidebar, "the fallback")
        assert ("could not be sent" in notice, "hush" in notice) == (True, False)
        wait_for(lambda: not sidebar(), "the delivery")
        assert [sent["push_token"] for sent in push.pushes] == ["Pixel"] * 4
        assert "hush &lt;20%" in push.pushes[-1]["message"]
        assert "hush" not in json.dumps(guest.request("/api/states").json())

        push.script, push.pushes = [429] * 9, []
        text_arrives()
        wait_for(sidebar, "the fallback")
        home.restart()
        text_arrives()
        wait_for(lambda: len(sidebar()) == 2, "the second fallback")
        time.sleep(3)
        assert len(push.pushes) == 1
        assert "hush" not in " ".join(sidebar())
