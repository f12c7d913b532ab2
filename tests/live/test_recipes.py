"""The recipes of docs/alerts.md: one `create` each, with no id known, and a near miss.

They share one home and run side by side, so each keeps to devices of its own. Waits are shortened,
and a time of day is the next minute.
"""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import datetime, timedelta
import json
from threading import Lock
import time
from zoneinfo import ZoneInfo

import pytest

from scripts.harness import sample_things as things
from scripts.harness.process import wait_for
from scripts.harness.sample_home import report, sample_home
from tests.live.push_service import push_service, register

TOOL = "manage_event_subscription"
PHONE = "notify.mobile_app_iphone"
HOLD = 3
# Long enough for a hold to end, and its message to reach the inbox.
QUIET = HOLD + 2
SILENCE = 10
WINDOWS = Lock()
RECIPES = {}


def recipe(run):
    RECIPES[run.__name__] = run
    return run


class Subscription:
    def __init__(self, api, name, arguments):
        self.api = api
        self.name = name
        reply = api.call_tool(TOOL, action="create", name=name, **arguments)
        assert reply["success"], reply
        self.id = reply["subscription"]["id"]
        print(f"{name}: {reply.get('notes')}")

    def messages(self):
        entries = self.api.call_tool(TOOL, action="events", id=self.id)["events"]
        return [entry["message"] for entry in entries]

    def message(self, number, seconds=20):
        """Wait for the message with this number, which must be the latest."""

        def arrived():
            time.sleep(0.3)
            return self.messages()[number - 1 :]

        (message,) = wait_for(arrived, f"message {number} of {self.name}", seconds)
        return message

    def stays_at(self, count):
        time.sleep(QUIET)
        assert self.messages()[count:] == []

    def delete(self):
        assert self.api.call_tool(TOOL, action="delete", id=self.id)["success"]


class Home:
    def __init__(self, api, pushes):
        self.api = api
        self.pushes = pushes
        self.zone = ZoneInfo(api.request("/api/config").json()["time_zone"])

    def create(self, name, entity_filter=None, event_type="state_changed", **arguments):
        if entity_filter:
            arguments["entity_filter"] = [entity_filter]
        return Subscription(self.api, name, {"event_type": event_type} | arguments)

    def report(self, entity_id, *states):
        for state in states:
            report(self.api, entity_id, state)

    def turn(self, control, state):
        self.api.call_service(f"input_boolean.turn_{state}", entity_id=f"input_boolean.{control}")

    def measure(self, entity_id, degrees):
        name = entity_id.partition(".")[2].replace("_", " ").capitalize()
        self.api.set_state(entity_id, str(degrees), friendly_name=name, **things.TEMPERATURE)

    def next_minute(self):
        """Return the first full minute that leaves time to set the scene."""
        return (datetime.now(self.zone) + timedelta(seconds=72)).replace(second=0, microsecond=0)

    def push(self, title):
        def found():
            return [push for push in self.pushes if push.get("title") == title]

        (push,) = wait_for(found, f"the push {title}")
        return push


def sleep_until(moment, seconds_before=0):
    time.sleep(max(0, moment.timestamp() - seconds_before - time.time()))


@recipe
def any_battery_low(home):
    home.report(things.LOW_BINARY_BATTERY, "off")
    low = home.create("Low battery", "batteries", below=20, mode="while")
    # This one is low already.
    assert "Back door Battery" in low.message(1)

    home.report(things.CELLAR_BATTERY, 21, "unavailable", 20)
    low.stays_at(1)

    home.report(things.CELLAR_BATTERY, 19)
    assert "Cellar sensor Battery is 19 %" in low.message(2)
    home.report(things.LOW_BINARY_BATTERY, "on")
    assert "Landing smoke alarm Battery ran low" in low.message(3)


@recipe
def weekly_list_of_low_batteries(home):
    due = home.next_minute()
    check = {"below": 20, "at": [f"{due:%H:%M}"]}
    weekly = home.create("Batteries", "batteries", days=[f"{due:%A}"], **check)
    tomorrow = due + timedelta(days=1)
    other_day = home.create("Tomorrow", "batteries", days=[f"{tomorrow:%A}"], **check)

    sleep_until(due)

    message = weekly.message(1)
    assert f" batteries are below 20 % at {due:%H:%M}: " in message
    assert "Back door Battery (Kitchen) is " in message
    assert "Patio door" not in message
    other_day.stays_at(0)
    assert weekly.messages() == [message]


@recipe
def washing_is_done(home):
    home.report(things.WASHER_POWER, 0)
    done = home.create("Washing", "washing machine", below=5, reset_at=100, for_seconds=HOLD)
    # Its display lights up, and no wash follows.
    home.report(things.WASHER_POWER, 8, 1)
    done.stays_at(0)
    # It soaks in the middle of a wash.
    home.report(things.WASHER_POWER, 1900, 2, 400)
    done.stays_at(0)

    home.report(things.WASHER_POWER, 1)

    assert "Washing machine Power (Laundry) is 1 W" in done.message(1)


@recipe
def door_left_open(home):
    life = {"for_seconds": HOLD, "repeat_seconds": 10, "notify_resolved": True}
    door = home.create("Door", "front door", to_state=["open"], **life)
    home.turn("front_door", "on")
    home.turn("front_door", "off")
    door.stays_at(0)

    home.turn("front_door", "on")
    assert door.message(1).startswith("Front door (Hallway) has been open for 3 s")
    assert door.message(2).startswith("Reminder: Front door (Hallway) is still open")
    home.turn("front_door", "off")

    assert door.message(3).startswith("All clear: Front door (Hallway) is closed")
    time.sleep(10 - HOLD)
    door.stays_at(3)


@recipe
def any_leak_wakes_me(home):
    leak = home.create("Leak", "leak", to_state=["wet"], notify=PHONE)
    home.report(things.LEAK, "unavailable", "off")
    leak.stays_at(0)

    home.report(things.LEAK, "on")

    push = home.push("Leak")
    assert "Laundry leak sensor detected water" in push["message"]
    assert push["data"]["push"]["sound"]["critical"] == 1


@recipe
def window_open_when_the_last_of_us_leaves(home):
    with WINDOWS, ExitStack() as afterwards:
        afterwards.callback(home.report, things.BATHROOM_WINDOW, "off")
        for resident in things.RESIDENTS:
            home.report(resident.phone, "home")
        away = {"mode": "while", "only_if": ["domain:person!=home"]}
        window = home.create("Window", "windows", to_state=["open"], **away)
        afterwards.callback(window.delete)
        home.report(things.BATHROOM_WINDOW, "on")
        home.report(things.ANNA.phone, "not_home")
        window.stays_at(0)

        home.report(things.BEN.phone, "not_home")

        message = window.message(1)
        assert message.startswith("Bathroom window is open")
        assert "Living room window" not in message


@recipe
def anything_unlocked_at_bedtime(home):
    due = home.next_minute()
    locks = home.create("Locks", "locks", to_state=["unlocked"], at=[f"{due:%H:%M}"])
    home.report(things.FRONT_LOCK, "unlocked", "locked")
    home.report(things.GARAGE_LOCK, "unlocked")
    sleep_until(due, seconds_before=3)
    assert locks.messages() == []

    assert locks.message(1) == f"Garage lock is unlocked at {due:%H:%M}."


@recipe
def no_motion_anywhere_by_ten(home):
    def sense(parent, room, state):
        name = f"{parent.title()} {room} motion"
        entity_id = f"binary_sensor.pir_{parent}_{room}"
        home.api.set_state(entity_id, state, friendly_name=name, device_class="motion")

    for parent in ("mum", "dad"):
        for room in ("kitchen", "lounge"):
            sense(parent, room, "off")
    due = home.next_minute()
    check = {"to_state": ["off"], "mode": "all", "at": [f"{due:%H:%M}"], "for_seconds": 8}
    mum = home.create("Mum", "mum & kind:motion", **check)
    dad = home.create("Dad", "dad & kind:motion", **check)
    sleep_until(due, seconds_before=5)
    sense("dad", "lounge", "on")
    sense("dad", "lounge", "off")

    assert mum.message(1) == (
        f"Both have been clear of motion for 8 s, as of {due:%H:%M}: "
        "Mum kitchen motion, Mum lounge motion."
    )
    dad.stays_at(0)


@recipe
def cooler_outside_than_in_the_bedroom(home):
    home.measure("sensor.outside_temperature", 28)
    home.measure("sensor.bedroom_temperature", 22)
    cooler = ["outside temperature<bedroom temperature"]
    air = home.create("Air the bedroom", "outside temperature", mode="while", only_if=cooler)
    home.measure("sensor.outside_temperature", 23)
    air.stays_at(0)

    # It is the other side that moves.
    home.measure("sensor.bedroom_temperature", 25)

    message = air.message(1)
    assert "Outside temperature (Garden) is 2" in message
    assert "Bedroom temperature is 2" in message
    home.measure("sensor.outside_temperature", 21)
    air.stays_at(1)


@recipe
def heating_runs_with_a_window_open(home):
    def set_target(degrees):
        service = "climate.set_temperature"
        home.api.call_service(service, entity_id=things.THERMOSTAT, temperature=degrees)

    with WINDOWS, ExitStack() as afterwards:
        afterwards.callback(home.turn, "living_room_window", "off")
        set_target(7)
        heating = {"mode": "while", "only_if": ["domain:climate.hvac_action=heating"]}
        waste = home.create("Heating", "windows", to_state=["open"], **heating)
        afterwards.callback(waste.delete)
        # The thermostat is set to heat, and idle.
        home.turn("living_room_window", "on")
        waste.stays_at(0)

        set_target(35)

        message = waste.message(1)
        assert message.startswith("Living room window is open")
        assert "Living room is heating" in message


@recipe
def freezer_sensor_went_quiet(home):
    home.measure("sensor.freezer_temperature", -18)
    quiet = home.create("Freezer", "freezer temperature", "entity_silent", for_seconds=SILENCE)
    # The same value again is a report.
    for _ in range(SILENCE + 2):
        time.sleep(1)
        home.measure("sensor.freezer_temperature", -18)
    assert quiet.messages() == []

    assert quiet.message(1, SILENCE + 20).startswith("Freezer temperature has reported nothing")


@recipe
def an_automation_failed(home):
    def run(automation):
        data = {"entity_id": f"automation.{automation}", "skip_condition": False}
        home.api.call_service("automation.trigger", **data)

    home.report(things.CELLAR_TEMPERATURE, "unavailable")
    failed = home.create("Failed", event_type="automation_failed")
    run("welcome_light")
    # Its condition stops it, which is no failure.
    run("porch_light_on_motion")
    failed.stays_at(0)

    run("frost_check")

    message = failed.message(1)
    assert message.startswith("The automation Frost check (Cellar) failed")
    assert "float got invalid input 'unavailable'" in message


@recipe
def doorbell_with_a_picture(home):
    home.api.set_state("camera.reolink_d340w_fluent", "idle", friendly_name="Porch camera")
    bell = home.create("Doorbell", "class:doorbell", camera="porch camera", notify=PHONE)
    # It drops out, and comes back with the time of its last ring.
    state = home.api.request(f"/api/states/{things.DOORBELL}").json()
    for value in ("unavailable", state["state"]):
        home.api.set_state(things.DOORBELL, value, **state["attributes"])
    bell.stays_at(0)

    home.report(things.DOORBELL, "ring")

    push = home.push("Doorbell")
    assert push["message"].startswith("Doorbell (Porch) rang at ")
    assert "camera.reolink_d340w_fluent" in json.dumps(push["data"])


@pytest.fixture(scope="module")
def runs(request, tmp_path_factory):
    """Start the recipes whose tests are selected."""
    tests = (item for item in request.session.items if item.module is request.module)
    names = [test.callspec.params["name"] for test in tests]
    with (
        push_service() as service,
        sample_home(tmp_path_factory.mktemp("recipes"), config={"mobile_app": {}}) as process,
    ):
        service.script, service.pushes = [], []
        app = {"push_token": "iPhone", "push_url": f"http://127.0.0.1:{service.server_port}/"}
        register(process, "iPhone", "Apple", app)
        process.api.add_integration()
        home = Home(process.api, service.pushes)
        with ThreadPoolExecutor(len(names)) as pool:
            yield {name: pool.submit(RECIPES[name], home) for name in names}
        # For reading the wording, with pytest's -s.
        for entry in process.api.call_tool(TOOL, action="events")["events"]:
            print(f"{entry['name']}: {entry['message']}")
    assert process.log_problems() == []


@pytest.mark.parametrize("name", RECIPES)
def test_recipe(runs, name):
    runs[name].result()
