"""A new user with a phone and no options is told of trouble, and other users learn nothing."""

import json
import time

import pytest

from scripts.harness.client import DOMAIN
from scripts.harness.process import wait_for
from tests.live.users import add_user

TOOL = "manage_event_subscription"
FILE = f"{DOMAIN}.subscriptions"
ANNA = "person.a"
FORWARDER = {
    "alias": "Forwarder",
    "triggers": {"trigger": "event", "event_type": f"{DOMAIN}_notification"},
    "conditions": "{{ trigger.event.data.name in ('Bell', 'Failures') }}",
    "actions": {"stop": "Safe is behind the painting", "error": True},
}
CONFIG = {
    "logbook": {},
    "automation": [FORWARDER],
    # Core's own history checks no permissions.
    "recorder": {"auto_purge": False, "exclude": {"entities": [ANNA]}},
}


@pytest.fixture
def home(home_with_phone):
    return home_with_phone


def manage(home, action, **arguments):
    reply = home.api.call_tool(TOOL, action=action, **arguments)
    assert reply["success"], reply
    return reply


def create(home, name, **arguments):
    return manage(home, "create", name=name, **{"event_type": "state_changed"} | arguments)


def settled(push, count):
    """Return the pushes, after time enough for one too many."""
    wait_for(lambda: len(push.pushes) >= count, f"{count} pushes")
    time.sleep(1)
    return [(item["title"], item["message"]) for item in push.pushes]


def test_any_leak_is_told_once_however_the_sensor_came_to_be_wet(home, push):
    def report(room, *states):
        for state in states:
            entity_id = f"binary_sensor.{room.lower()}"
            home.api.set_state(entity_id, state, device_class="moisture", friendly_name=room)

    report("Cellar", "on")
    report("Bath", "off", "unavailable")
    report("Loft", "unknown")
    for room in ("Kitchen", "Laundry", "Garage", "Porch"):
        report(room, "off")

    create(home, "Leak", entity_filter="class:moisture", to_state="wet")
    report("Bath", "on")
    report("Loft", "on")
    report("Shed", "on")
    report("Kitchen", "on", "unavailable", "on")
    report("Laundry", "unavailable", "on")
    manage(home, "update", name="Leak", entity_filter=["class:moisture", "!binary_sensor.porch"])
    settled(push, 6)
    home.api.reload_integration()
    wet = ["Cellar", "Bath", "Loft", "Shed", "Kitchen", "Laundry"]
    assert sorted(text.split()[0] for _, text in settled(push, 6)) == sorted(wet)

    findings = home.api.call_tool("get_history", entity_id="*", view="unusual")["rows"]
    assert {(row[1], row[2]) for row in findings[:6]} == {(room, "alarm") for room in wet}

    time.sleep(2)
    home.kill()
    home.start()
    for room in (*wet, "Garage"):
        report(room, "on")
    assert [text.split()[0] for _, text in settled(push, 7)[6:]] == ["Garage"]

    manage(home, "disable", name="Leak")
    for room in (*wet, "Garage"):
        report(room, "off")
    report("Cellar", "on")
    manage(home, "enable", name="Leak")
    assert [text.split()[0] for _, text in settled(push, 8)[7:]] == ["Cellar"]
    assert home.api.notifications() == []
    assert home.log_problems() == []


def test_a_door_that_was_away_is_compared_with_its_last_recorded_value(home, push):
    for door, state in (("back", "off"), ("side", "on")):
        for value in (state, "unavailable"):
            home.api.set_state(f"binary_sensor.{door}", value, device_class="door")
    create(home, "Doors", entity_filter="class:door", to_state="open")

    for door in ("back", "side"):
        home.api.set_state(f"binary_sensor.{door}", "on", device_class="door")

    assert [text.split(" at ")[0] for _, text in settled(push, 1)] == ["back opened"]


def test_a_missing_file_loses_nothing(home):
    create(home, "Kept", entity_filter="sun.sun")

    (home.storage / FILE).unlink()
    wait_for(lambda: "missing_file" in home.api.issues(), "the issue")
    assert manage(home, "list")["count"] == 1
    assert home.api.open_issue("missing_file", "restore")["type"] == "create_entry"

    assert "Kept" in (home.storage / FILE).read_text()
    assert "missing_file" not in home.api.issues()


def add_user_who_reads_only_switches(home):
    home.stop()
    path = home.storage / "auth"
    auth = json.loads(path.read_text())
    policy = {"entities": {"domains": {"switch": True}}}
    auth["data"]["groups"].append({"id": "switches", "name": "Switches", "policy": policy})
    path.write_text(json.dumps(auth))
    home.start()
    return add_user(home, "lodger", "switches")


def all_that_is_given_to(user, home):
    """Ask for everything that could hold a word of ours. A refusal is an answer too."""
    entity_ids = [state["entity_id"] for state in home.api.request("/api/states").json()]
    [entry] = home.api.ws("config_entries/get", domain=DOMAIN)
    entry_id, since = entry["entry_id"], "2020-01-01T00:00:00Z"
    history = {"start_time": since, "entity_ids": entity_ids, "significant_changes_only": False}
    commands = [
        *((name, {}) for name in ("get_states", "get_config", "persistent_notification/get")),
        *((name, {}) for name in ("repairs/list_issues", "config_entries/get", "system_log/list")),
        *((f"config/{name}_registry/list", {}) for name in ("entity", "device")),
        ("config/entity_registry/get_entries", {"entity_ids": entity_ids}),
        ("config_entries/subentries/list", {"entry_id": entry_id}),
        ("logbook/get_events", {"start_time": since}),
        ("history/history_during_period", history),
        ("trace/list", {"domain": "automation"}),
        *(
            ("subscribe_events", {"event_type": f"{DOMAIN}_{x}"})
            for x in ("notification", "activity")
        ),
        *(("repairs/get_issue_data", {"domain": DOMAIN, "issue_id": x}) for x in home.api.issues()),
    ]
    given = {}
    for command, fields in commands:
        try:
            given[f"{command} {fields}"] = user.ws(command, **fields)
        except RuntimeError as refusal:
            given[f"{command} {fields}"] = str(refusal)
    paths = ["/api/logbook", "/api/error_log", f"/api/diagnostics/config_entry/{entry_id}"]
    given |= {path: user.request(path).body.decode() for path in paths}
    for issue_id in home.api.issues():
        flow = {"handler": DOMAIN, "issue_id": issue_id}
        given[issue_id] = user.request("/api/repairs/issues/fix", flow).body.decode()
    for action in ("list", "events"):
        given[action] = user.call_tool(TOOL, action=action)
    for view in ("now", "timeline", "unusual"):
        given[view] = user.call_tool("get_history", entity_id="*", view=view)
    switches = ",".join(item for item in entity_ids if item.startswith("switch."))
    given["switches"] = user.call_tool("get_history", entity_id=switches, minimal_response=False)
    return {source: json.dumps(answer).replace("\\", "") for source, answer in given.items()}


def test_no_other_user_can_fetch_anything_private(home, push):
    lodger = add_user_who_reads_only_switches(home)
    guest = add_user(home, "guest", "system-users")
    home.api.set_state(ANNA, "home", friendly_name="Annabelle")
    create(home, "Bell", event_type="telegram_text", description="Mention the inheritance")
    create(home, "Failures", event_type="automation_failed")
    create(home, "Arrival", entity_filter=ANNA, to_state="Clinic")
    create(home, "Gone", entity_filter="sensor.stash_weight", to_state="emptied")
    stored = json.loads((home.storage / FILE).read_text())
    stored["data"]["subscriptions"] += [
        {"name": "Bad", "eventType": "call_service", "eventData": "code 97531x"},
        {"name": "Old", "eventType": "telegram_text"},
        {"name": "Lost", "eventType": "telegram_text", "notify": ["notify.secret_lover"]},
    ]
    (home.storage / FILE).write_text(json.dumps(stored))
    wait_for(lambda: "unreadable_records" in home.api.issues(), "the bad record's issue")

    push.script = [500] * 1000
    home.api.request("/api/events/telegram_text", {"text": "Meet me at the docks"})
    home.api.set_state(ANNA, "Clinic", friendly_name="Annabelle")
    wait_for(lambda: len(home.api.notifications()) >= 5, "the fallbacks", 60)
    wait_for(lambda: len(home.api.issues()) >= 3, "the issues on an entity and a target", 150)

    private = [
        *("telegram_text", "automation_failed", "inheritance", "stash_weight", "emptied", "97531x"),
        *("secret_lover", "mobile_app_pixel", "behind the painting", "the docks"),
    ]
    hidden = ["Annabelle", "Clinic"]
    known = json.dumps([manage(home, "list"), manage(home, "events")])
    assert [word for word in private + hidden if word not in known] == []
    for user, words in ((guest, private), (lodger, private + hidden)):
        given = all_that_is_given_to(user, home)
        assert "Arrival" in given["persistent_notification/get {}"]
        assert "Gone" in given["repairs/list_issues {}"]
        assert [(word, key) for key in given for word in words if word in given[key]] == []

    push.script = []
    # Core posts a notice of its own about the refused requests.
    staying = {"Old", "Lost", "Login attempt failed"}
    wait_for(
        lambda: {item["title"] for item in home.api.notifications()} == staying,
        "the delivered notices to go",
        90,
    )
    events = manage(home, "events")["events"]
    assert [item["name"] for item in events].count("Failures") == 1
