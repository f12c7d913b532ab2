"""The subscription form, on both releases."""

from scripts.harness.client import DOMAIN
from scripts.harness.process import wait_for
from tests.ui.forms import FLOWS, answer_to, fields_of, opening, shown_in

MANAGE = "manage_event_subscription"
GATE = "binary_sensor.garden_gate"


def open_form(api, subscription_id=None):
    (entry,) = api.ws("config_entries/get", domain=DOMAIN)
    menu = api.request(FLOWS, opening(entry["entry_id"], subscription_id)).json()
    return choose(api, menu, "edit" if subscription_id else "happens")


def submit(api, form, **typed):
    return api.request(f"{FLOWS}/{form['flow_id']}", answer_to(form, **typed)).json()


def choose(api, review, option):
    return api.request(f"{FLOWS}/{review['flow_id']}", {"next_step_id": option}).json()


def rows(api):
    (entry,) = api.ws("config_entries/get", domain=DOMAIN)
    listed = api.ws("config_entries/subentries/list", entry_id=entry["entry_id"])
    return {row["title"]: row["subentry_id"] for row in listed}


def test_add_review_and_edit(any_home):
    api = any_home.api
    for state in ("off", "on", "off"):
        api.set_state(GATE, state, device_class="door", friendly_name="Garden gate")

    form = open_form(api)
    assert fields_of(form)["to_state"]["context"] == {"filter_entity": "entities"}
    form = submit(
        api, form, name="Gate", entities=[GATE], to_state=["on"], mode="all", from_state=["off"]
    )
    assert "“Only from the state”" in form["description_placeholders"]["cause"]
    review = submit(api, form, mode="change", from_state=None)
    assert "Garden gate" in review["description_placeholders"]["sentence"]
    assert "Matches: 1. Messages: 1." in review["description_placeholders"]["replay"]
    assert choose(api, review, "save")["reason"] == "added"

    row = wait_for(lambda: rows(api).get("Gate"), "the row")
    api.set_state(GATE, "on", device_class="door", friendly_name="Garden gate")
    assert [item["title"] for item in wait_for(api.notifications, "the message")] == ["Gate"]

    assert choose(api, submit(api, open_form(api, row)), "save")["reason"] == "unchanged"
    form = open_form(api, row)
    assert shown_in(form)["entities"] == [GATE]
    api.call_tool(MANAGE, action="update", name="Gate", priority="high")
    goals = choose(api, submit(api, form, name="Gate left open"), "user")
    review = submit(api, choose(api, goals, "lasts"), for_seconds={"minutes": 5})
    assert choose(api, review, "save")["reason"] == "saved"

    (listed,) = api.call_tool(MANAGE, action="list")["subscriptions"]
    assert (listed["forSeconds"], listed["priority"]) == (300, "high")
    assert wait_for(lambda: rows(api).get("🔔 Alerting · Gate left open"), "the new name") == row
