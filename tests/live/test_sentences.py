"""Own words, reminders and times in `only_if`, with core's own list, calendar and lock."""

from datetime import datetime, timedelta
import time
from zoneinfo import ZoneInfo

import pytest

from scripts.harness.process import wait_for

TOOL = "manage_event_subscription"


@pytest.fixture
def home(home_with_phone):
    yield home_with_phone
    assert home_with_phone.log_problems() == []


def create(home, name, **arguments):
    arguments = {"event_type": "state_changed"} | arguments
    reply = home.api.call_tool(TOOL, action="create", name=name, **arguments)
    assert reply["success"], reply
    return reply


def pushed(push, count, seconds=20):
    wait_for(lambda: len(push.pushes) >= count, f"{count} pushes", seconds)
    return sorted(item["message"] for item in push.pushes)


def test_the_shopping_list_and_the_keypad(home, push):
    home.api.add_integration("shopping_list")
    added = {"event_type": "shopping_list_updated", "event_data": {"action": "add"}}
    create(home, "List", **added, message="Neu: {data.item.name}", cooldown_seconds=0)
    home.api.set_state("lock.front", "locked", changed_by="Auto")
    create(home, "Door", entity_filter="lock.front", to_state="unlocked", message="{by} is in")

    home.api.call_service("todo.add_item", entity_id="todo.shopping_list", item="Milch <1%")
    home.api.call_service("shopping_list.complete_item", name="Milch <1%")
    home.api.set_state("lock.front", "unlocked", changed_by="Keypad Cleaner")
    home.api.set_state("lock.front", "locked", changed_by="Auto")
    time.sleep(1)

    # A state that is set through the API has its user as a cause too.
    by = "Demo (the device names Keypad Cleaner)"
    assert pushed(push, 2) == [f"{by} is in", "Neu: Milch &lt;1%"]


def test_a_reminder_and_times_that_pass(home, push):
    zone = ZoneInfo(home.api.request("/api/config").json()["time_zone"])
    soon = datetime.now(zone) + timedelta(seconds=4)
    start = f"{soon + timedelta(hours=12):%Y-%m-%d %H:%M:%S}"
    home.api.set_state("calendar.bins", "off", message="Paper", start_time=start)
    backup = (soon - timedelta(days=2)).isoformat()
    home.api.set_state("sensor.last_backup", backup, device_class="timestamp")
    home.api.set_state("climate.hall", "heat", current_temperature=19, temperature=21)
    create(home, "Pizza", at="4s", message="Pizza!")
    create(home, "Bins", only_if="calendar.bins.start_time<now+12h", message="{attribute.message}")
    create(home, "Backup", only_if="sensor.last_backup<now-2d", message="None for {duration}")
    cold = "climate.hall.current_temperature<climate.hall.temperature-2"
    create(home, "Cold", only_if=cold, message="Only {attribute.current_temperature}")
    early = list(push.pushes)

    home.api.set_state("climate.hall", "heat", current_temperature=18.5, temperature=21)

    assert early == []
    assert pushed(push, 4) == ["None for 2 d", "Only 18.5 °C", "Paper", "Pizza!"]


def test_a_reminder_outlasts_a_kill_straight_after_it_was_made(home, push):
    create(home, "Pizza", at="2s", message="Pizza!")

    home.kill()
    time.sleep(2)
    home.start()

    [message] = pushed(push, 1, seconds=30)
    assert (message.startswith("This was due at"), message.endswith("Pizza!")) == (True, True)
