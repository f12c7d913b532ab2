"""People, escalation and quiet hours, through core's real people and companion-app integration."""

from datetime import datetime
import time
from zoneinfo import ZoneInfo

import pytest

from scripts.harness.environments import NEWEST, OLDEST
from scripts.harness.process import TIME_ZONE, HomeAssistant, wait_for
from tests.live.push_service import register
from tests.live.test_phone_alerts import TOOL, press
from tests.live.users import add_user

DOOR, WINDOW = "binary_sensor.door", "binary_sensor.window"
AFTER_SECONDS = 20


@pytest.fixture
def home(request, tmp_path, push):
    """Anna owns it. Each person's phone has their name as its token."""
    push.script, push.pushes = [], []
    with HomeAssistant(tmp_path, request.param, config={"mobile_app": {}, "config": {}}) as home:
        home.webhooks = {}
        for name in ("Anna", "Bob", "Carl"):
            api = home.api if name == "Anna" else add_user(home, name.lower())
            user_id = api.ws("auth/current_user")["id"]
            for person in home.api.ws("person/list")["storage"]:
                if person["user_id"] == user_id:  # Onboarding has made one.
                    home.api.ws("person/delete", person_id=person["id"])
            trackers = [f"device_tracker.{name.lower()}_keys"]
            home.api.ws("person/create", name=name, user_id=user_id, device_trackers=trackers)
            app = {"push_url": f"http://127.0.0.1:{push.server_port}/", "push_token": name}
            home.webhooks[name] = register(home, f"{name}s_phone", "Google", app, api)
        home.api.add_integration()
        for entity_id in (DOOR, WINDOW):
            home.api.set_state(entity_id, "off")
        yield home
    assert home.log_problems() == []


def manage(home, action, name, entity_id=DOOR, **arguments):
    watch = {"event_type": "state_changed", "entity_filter": entity_id, "to_state": "on"}
    return home.api.call_tool(TOOL, action=action, name=name, **watch, **arguments)


def create(home, name, entity_id=DOOR, **arguments):
    reply = manage(home, "create", name, entity_id, **arguments)
    assert reply["success"], reply


def go(home, name, state):
    home.api.set_state(f"device_tracker.{name}_keys", state, source_type="router")
    path = f"/api/states/person.{name}"
    wait_for(lambda: home.api.request(path).json()["state"] == state, f"{name}'s move")


def got(push, name, title):
    return [it for it in push.pushes if (it["push_token"], it.get("title")) == (name, title)]


@pytest.mark.parametrize("home", [NEWEST, OLDEST], ids=["newest", "oldest"], indirect=True)
def test_whoever_is_home_is_told_and_done_spares_the_next(home, push):
    go(home, "anna", "not_home")
    go(home, "bob", "home")
    create(home, "Door", notify=["home", "Anna after 5s"], notify_resolved=True)
    home.api.set_state(DOOR, "on")
    [alert] = wait_for(lambda: got(push, "Bob", "Door"), "the alert")
    press(home, home.webhooks["Bob"], alert["data"]["actions"][0]["action"])
    go(home, "bob", "not_home")
    go(home, "carl", "home")
    time.sleep(6)
    home.api.set_state(DOOR, "off")

    wait_for(lambda: len(got(push, "Bob", "Door")) == 2, "the all-clear")
    assert [sent["push_token"] for sent in push.pushes] == ["Bob", "Bob"]


@pytest.mark.parametrize("home", [NEWEST], ids=["newest"], indirect=True)
def test_what_waits_outlasts_a_kill_and_a_lost_phone_is_reported(home, push):
    # Core saves users and people with a delay.
    home.restart()
    for entity_id in (DOOR, WINDOW):
        home.api.set_state(entity_id, "off")
    morning = (time.time() + 100) // 60 * 60
    start, end = (datetime.fromtimestamp(morning + it, ZoneInfo(TIME_ZONE)) for it in (-600, 0))
    create(home, "Night", WINDOW, notify="Bob", quiet_hours=f"{start:%H:%M}-{end:%H:%M}")
    create(home, "Door", notify=f"person.bob after {AFTER_SECONDS}s")
    create(home, "Lost", "binary_sensor.shed", notify="Carl")
    [phone] = [it for it in home.api.ws("config_entries/get") if it["title"] == "Carls_phone"]
    path = f"/api/config/config_entries/entry/{phone['entry_id']}"
    home.api.request(path, method="DELETE").raise_for_status()
    assert "has no phone" in manage(home, "create", "Again", notify="Carl")["error"]

    for entity_id, state in ((WINDOW, "on"), (WINDOW, "off"), (DOOR, "on")):
        home.api.set_state(entity_id, state)
    wait_for(lambda: got(push, "Anna", "Door"), "the alert")
    time.sleep(3)
    home.kill()
    assert len(push.pushes) == 1
    home.start()
    home.api.set_state(DOOR, "on")
    home.api.set_state(WINDOW, "off")

    [escalation] = wait_for(lambda: got(push, "Bob", "Door"), "the escalation", AFTER_SECONDS + 10)
    assert escalation["message"].startswith("Nobody has pressed Done yet: door opened")
    [night] = wait_for(lambda: got(push, "Bob", "Night"), "the morning", 110)
    assert time.time() >= morning
    assert night["message"].endswith("It is now closed.")

    def lost():
        return [item for item in home.api.issues() if item.startswith("person_unreachable")]

    [issue] = wait_for(lost, "the issue", 150)
    details = home.api.open_issue(issue)["description_placeholders"]["items"]
    assert "“carl” has no phone" in details.replace("\\", "").lower()
    assert len(push.pushes) == 3
