"""`automation_failed` and `entity_silent` on each release, with no set-up of their own."""

import time

import pytest

from scripts.harness.environments import NEWEST, OLDEST
from scripts.harness.process import HomeAssistant, wait_for

TOOL = "manage_event_subscription"
FREEZER = "input_number.freezer"
BROKEN = {"action": "light.missing"}


def automation(alias, *actions, event_type="never", **more):
    triggers = {"trigger": "event", "event_type": event_type}
    return {"alias": alias, "triggers": triggers, "actions": list(actions)} | more


CONFIG = {
    "input_number": {"freezer": {"min": -30, "max": 0, "initial": -18}},
    "script": {"inner": {"sequence": [BROKEN]}},
    "automation": [
        automation("Skips", {"condition": "template", "value_template": "{{ false }}"}, BROKEN),
        automation("No id", BROKEN),
        automation("Caller", {"action": "script.inner"}, id="caller"),
        automation("Gives up", {"stop": "No water", "error": True}),
        automation("Echo", BROKEN, event_type="ha_claude_mcp_notification"),
    ],
}


@pytest.fixture(scope="module", params=[NEWEST, OLDEST])
def house(request, tmp_path_factory):
    with HomeAssistant(tmp_path_factory.mktemp("house"), request.param, config=CONFIG) as home:
        home.api.add_integration()
        yield home
        assert home.log_problems() == []


def subscribe(api, name, **arguments):
    """Return a function that gives the subscription's messages."""
    reply = api.call_tool(TOOL, action="create", name=name, cooldown_seconds=0, **arguments)
    assert reply["success"], reply
    return lambda: api.call_tool(TOOL, action="events", id=reply["subscription"]["id"])["events"]


def test_each_failure_is_told_once(house):
    told = subscribe(house.api, "Failed", event_type="automation_failed")
    for name in ("skips", "no_id", "caller", "gives_up"):
        house.api.call_service("automation.trigger", entity_id=f"automation.{name}")
    wait_for(lambda: len(told()) >= 6, "six messages")
    time.sleep(1)
    entries = sorted(told(), key=lambda entry: entry["entity_id"])
    failed = [entry["entity_id"] for entry in entries]
    # Echo fails on each message. Its failure on one about itself is a loop.
    assert failed[:3] == ["automation.echo"] * 3
    assert failed[3:] == ["automation.gives_up", "automation.no_id", "script.inner"]
    assert "No water" in entries[3]["message"]
    assert "light.missing" in entries[4]["message"]


def test_silence_is_told_once_and_the_same_value_is_a_report(house):
    def report():
        house.api.call_service("input_number.set_value", entity_id=FREEZER, value=-18)

    report()
    watched = {"entity_filter": FREEZER, "for_seconds": 4, "notify_resolved": True}
    told = subscribe(house.api, "Quiet", event_type="entity_silent", **watched)
    for _ in range(12):
        report()
        time.sleep(0.5)
    assert told() == []
    wait_for(told, "the alert")
    time.sleep(5)
    assert len(told()) == 1
    report()
    wait_for(lambda: any("again" in entry["message"] for entry in told()), "the all-clear")
