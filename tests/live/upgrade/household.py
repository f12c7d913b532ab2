"""What a household sets up with a release, and what it can see of that from outside."""

import json
import time

from scripts.harness.client import DOMAIN, ENDPOINT
from scripts.harness.mock_anthropic import use_as_writer
from scripts.harness.probe import PHONE
from scripts.harness.process import wait_for

from .questions import DOOR, HIDDEN, ODD_SENSORS, WINDOW

NOTIFICATION_EVENT = f"{DOMAIN}_notification"
SUBSCRIPTIONS_FILE = f"{DOMAIN}.subscriptions"
MODEL_CALLS_PER_HOUR = 2
HOLD_SECONDS = 8
LOCKS = ("lock.shed", "lock.gate")


def _on_change(entity_filter, **fields):
    return {"event_type": "state_changed", "entity_filter": entity_filter} | fields


# These match nothing between the last look at the release and the first at the working tree.
AT_REST = {
    "Too warm 太熱": _on_change(
        ["climate.*", "!climate.attic"],
        description='Say "too warm", and {{ nothing }} else.\nBe brief.',
        attribute="current_temperature",
        above=45.5,
        below=-20,
        for_seconds=600,
        only_if=[f"{WINDOW}=off", "sensor.outside_temperature<30"],
        between="22:00-06:00",
        cooldown_seconds=0,
        once=True,
        expires_at="52w",
        notify=["notify.persistent_notification"],
    ),
    "Button": {
        "event_type": "remote_pressed",
        "event_data": {"key": {"number": [1, 2]}},
        "cooldown_seconds": 0,
    },
    "Spent": {"event_type": "parcel_arrived", "once": True},
    "Disabled": {"event_type": "parcel_arrived"},
    "Long cooldown": {"event_type": "bell_rang", "cooldown_seconds": 3600},
    "Drop-out": _on_change(list(LOCKS), from_state=["locked"], to_state=["unlocked", "open"]),
    # Enough for a second page of the list.
    **{f"Wordy {n}": {"event_type": "never_fired", "description": "Say. " * 780} for n in range(5)},
}
# These send a message by themselves soon after the upgrade.
UNDER_WAY = {
    "Hold": _on_change(DOOR, to_state="on", for_seconds=HOLD_SECONDS),
    "Hold from a state": _on_change(WINDOW, from_state="off", for_seconds=HOLD_SECONDS),
    "Short cooldown": {"event_type": "kettle_boiled", "cooldown_seconds": 15},
    "Waits for the phone": {"event_type": "smoke_seen"},
}
BY_HAND = {"name": "By hand", "eventType": "never_fired", "comment": {"mine": [1, "two", None]}}


def manage(home, action, **arguments):
    reply = home.api.call_tool("manage_event_subscription", action=action, **arguments)
    assert reply["success"], reply
    return reply


def rpc(home, method, **params):
    request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return home.api.request(ENDPOINT, request).json()["result"]


def fire(home, event_type, **data):
    home.api.request(f"/api/events/{event_type}", data).json()


def inbox(home, **arguments):
    return manage(home, "events", **arguments)["events"]


def listed(home, cursor=None):
    """Return the subscriptions from a cursor on, by name."""
    page = manage(home, "list", cursor=cursor)
    records = {record["name"]: record for record in page["subscriptions"]}
    return records | (listed(home, page["next_cursor"]) if "next_cursor" in page else {})


def stored(home, name):
    return json.loads((home.storage / name).read_bytes())


def switches(home):
    """Return each switch's ids, state and attributes, by the name of its subscription."""
    states = {state["entity_id"]: state for state in home.api.request("/api/states").json()}
    return {
        entity["original_name"]: {key: entity[key] for key in ("id", "entity_id", "unique_id")}
        | {key: states[entity["entity_id"]][key] for key in ("state", "attributes")}
        for entity in home.api.ws("config/entity_registry/list")
        if entity["platform"] == DOMAIN and entity["entity_id"] in states
    }


def options_form(home):
    """Return the values that the options form shows."""
    form = home.api.configure("options")
    return {
        field["name"]: field.get("description", {}).get("suggested_value")
        for field in form["data_schema"]
    }


def set_up(home):
    """Add the integration, with no option at its default, and the subscriptions."""
    api = home.api
    api.add_integration()
    use_as_writer(
        api,
        notify=["notify.persistent_notification"],
        model_calls_per_hour=MODEL_CALLS_PER_HOUR,
        exposed_only=True,
    )
    present = [state["entity_id"] for state in api.request("/api/states").json()]
    for entity_ids, exposed in (([*present, *ODD_SENSORS, *LOCKS], True), ([HIDDEN], False)):
        api.ws(
            "homeassistant/expose_entity",
            assistants=["conversation"],
            entity_ids=entity_ids,
            should_expose=exposed,
        )
    for lock in LOCKS:
        api.set_state(lock, "locked")
    for name, fields in (AT_REST | UNDER_WAY).items():
        manage(home, "create", name=name, **fields)
    manage(home, "disable", name="Disabled")

    document = stored(home, SUBSCRIPTIONS_FILE)
    records = document["data"]["subscriptions"]
    # The tool refuses a target that is not there, and the phone comes only with the upgrade.
    next(item for item in records if item["name"] == "Waits for the phone")["notify"] = [PHONE]
    records.append(BY_HAND)
    document["data"]["owner"] = "Kept beside the list"
    (home.storage / SUBSCRIPTIONS_FILE).write_text(json.dumps(document))
    switch = wait_for(lambda: switches(home).get("By hand"), "the hand edit")["entity_id"]
    api.ws("config/entity_registry/update", entity_id=switch, new_entity_id="switch.renamed")


def fill_inbox(home):
    """Spend the model's budget, send a plain message too, and hold two matches back."""
    with home.api.events(NOTIFICATION_EVENT) as next_message:
        fire(home, "parcel_arrived")
        next_message()
        fire(home, "bell_rang")
        next_message()
        manage(home, "test", name="Too warm")
    time.sleep(1)  # Times are shown in whole seconds, and these must differ from the message's.
    fire(home, "bell_rang")
    fire(home, "bell_rang")
    wait_for(lambda: switches(home)["Spent"]["state"] == "off", "the subscription to be spent")


def press_button(home):
    """Return the data of the event that tells of the message."""
    with home.api.events(NOTIFICATION_EVENT) as next_message:
        fire(home, "remote_pressed", key={"number": 3})
        fire(home, "remote_pressed", key={"number": 2})
        while (data := next_message())["name"] != "Button":
            pass
    return data


def leave_things_under_way(home):
    """Call this just before the stop: the missing phone is given up after seven seconds."""
    for lock in LOCKS:
        home.api.set_state(lock, "unavailable")
    fire(home, "kettle_boiled")
    assert inbox(home, name="Short cooldown", wait_seconds=30)
    fire(home, "kettle_boiled")
    contacts = ["input_boolean.front_door", "input_boolean.living_room_window"]
    home.api.call_service("input_boolean.turn_on", entity_id=contacts)
    wait_for(lambda: home.api.request(f"/api/states/{WINDOW}").json()["state"] == "on", WINDOW)
    fire(home, "smoke_seen")
    assert listed(home)["Waits for the phone"]["health"]["messages"] == 1
