"""The alerts, situations, checks and phones that came with 0.2, left in mid-course."""

from datetime import datetime, timedelta
import json
from zoneinfo import ZoneInfo

from scripts.harness.process import TIME_ZONE, wait_for

from .household import SUBSCRIPTIONS_FILE, fire, inbox, listed, manage, stored

PHONE = "notify.mobile_app_pixel"
SIDEBAR = "notify.persistent_notification"
REPEAT_SECONDS = 10
CONFIG = {
    "mobile_app": {},
    "config": {},
    "automation": [
        {
            "alias": "Broken",
            "triggers": [{"trigger": "event", "event_type": "break"}],
            "actions": [{"stop": "It broke", "error": True}],
        }
    ],
}
GATE, SHED, HATCH, LOFT, PORCH = (
    f"binary_sensor.{name}" for name in ("gate", "shed", "hatch", "loft", "porch")
)
LEAK, AWAY = "binary_sensor.leak", "input_boolean.away"
CO2, WASHER, FREEZER, CAMERA = "sensor.co2", "sensor.washer", "sensor.freezer", "camera.gate"
_CONTACTS = (GATE, SHED, HATCH, LOFT, PORCH, LEAK, AWAY)
CALM = dict.fromkeys(_CONTACTS, "off") | {CO2: "800", WASHER: "0", FREEZER: "-18", CAMERA: "idle"}
STIRRED = CALM | dict.fromkeys(_CONTACTS, "on") | {CO2: "1300", WASHER: "500"}
BY_HAND = {"name": "Own", "eventType": "never_fired", "priority": 5, "ownKeys": {"priority": 5}}


def _lasting(entity_filter, **fields):
    watch = {"event_type": "state_changed", "entity_filter": entity_filter}
    return watch | {"notify_resolved": True, "notify": [PHONE]} | fields


def _subscriptions():
    far_off = f"{datetime.now(ZoneInfo(TIME_ZONE)) + timedelta(hours=6):%H:%M}"
    reminding = {"to_state": "on", "repeat_seconds": REPEAT_SECONDS}
    timed = {"event_type": "state_changed", "at": [far_off]}
    return {
        "Reminds": _lasting(GATE, **reminding, priority="high", camera=CAMERA),
        "Acknowledged": _lasting(SHED, **reminding),
        "Snoozed on the phone": _lasting(PORCH, **reminding),
        "Snoozed": _lasting(HATCH, to_state="on"),
        "Snoozed once": {"event_type": "parcel_arrived", "once": True, "notify": [PHONE]},
        "While": _lasting(LOFT, to_state="on", mode="while", only_if=[f"{AWAY}=on"]),
        "All": _lasting([GATE, SHED], to_state="on", mode="all", priority="low"),
        "Crossing": _lasting(CO2, above=1200, reset_at=900),
        "Armed": _lasting(WASHER, below=5, reset_at=100),
        "Leak": _lasting(LEAK, to_state="on", priority="critical", notify=[PHONE, SIDEBAR]),
        "Silent": _lasting(FREEZER, event_type="entity_silent", for_seconds=60),
        "Failure": {"event_type": "automation_failed", "cooldown_seconds": 0},
        "Check": timed | {"entity_filter": LOFT, "to_state": "on", "for_seconds": 60},
        "Briefing": timed | {"days": ["weekdays"]},
    }


SUBSCRIPTIONS = _subscriptions()
TOLD = ("Reminds", "Acknowledged", "Snoozed on the phone", "While", "All", "Crossing", "Leak")


def report(home, states):
    for entity_id, state in states.items():
        attributes = {"device_class": "moisture"} if entity_id == LEAK else {}
        home.api.set_state(entity_id, state, **attributes)


def pushes(service, name):
    return [push for push in service.pushes if push.get("title") == name]


def stages(home, name):
    return [entry.get("stage") for entry in inbox(home, name=name)]


def press(home, webhook_id, push, title):
    (button,) = (item for item in push["data"]["actions"] if item["title"] == title)
    data = {"action": button["action"]}
    event = {"event_type": "mobile_app_notification_action", "event_data": data}
    reply = home.api.request(f"/api/webhook/{webhook_id}", {"type": "fire_event", "data": event})
    reply.raise_for_status()


def set_up(home):
    home.api.add_integration()
    report(home, CALM)
    for name, fields in SUBSCRIPTIONS.items():
        manage(home, "create", name=name, **fields)
    document = stored(home, SUBSCRIPTIONS_FILE)
    records = document["data"]["subscriptions"]
    next(item for item in records if item["name"] == "Silent")["forSeconds"] = 2
    records.append(BY_HAND)
    (home.storage / SUBSCRIPTIONS_FILE).write_text(json.dumps(document))
    wait_for(lambda: "Own" in listed(home), "the hand edit")


def leave_things_under_way(home, service, webhook_id):
    for name in ("Snoozed", "Snoozed once"):
        manage(home, "snooze", name=name, for_seconds=3600)
    wait_for(lambda: pushes(service, "Silent"), "the silence", 90)
    fire(home, "parcel_arrived")
    fire(home, "break")
    report(home, {key: state for key, state in STIRRED.items() if state != CALM[key]})
    wait_for(lambda: all(pushes(service, name) for name in TOLD), "the alerts")
    manage(home, "acknowledge", name="Acknowledged")
    press(home, webhook_id, pushes(service, "Snoozed on the phone")[0], "Snooze")
    wait_for(
        lambda: "snoozed_until" in listed(home)["Snoozed on the phone"]["active"][0], "the snooze"
    )
    assert inbox(home, name="Failure", wait_seconds=30)
