"""Does what each prompt says in the sample home, and checks what that finds."""

import json
import re

import pytest

from scripts.harness import sample_things as things
from scripts.harness.client import ENDPOINT
from scripts.harness.process import wait_for
from scripts.harness.sample_home import report, sample_home

MANAGE = "manage_event_subscription"


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    """A home of its own, since other tests open doors and add entities in the shared one."""
    with sample_home(tmp_path_factory.mktemp("prompts")) as home:
        home.api.add_integration()
        yield home.api
    assert home.log_problems() == []


def calls_of(api, name, **arguments):
    params = {"name": name, "arguments": arguments}
    request = {"jsonrpc": "2.0", "id": 1, "method": "prompts/get", "params": params}
    text = api.request(ENDPOINT, request).json()["result"]["messages"][0]["content"]["text"]
    print(text)  # Shown when a test fails.
    found = re.findall(rf"^- .*?(get_history|{MANAGE}) (\{{.*\}})$", text, re.MULTILINE)
    return [(tool, json.loads(arguments)) for tool, arguments in found]


def follow(api, calls):
    replies = [api.call_tool(tool, **arguments) for tool, arguments in calls]
    for reply in replies:
        print(len(json.dumps(reply)), json.dumps(reply)[:900], reply["notes"])
        assert reply["success"]
        assert "problems" not in reply
    return replies


def rows_of(reply):
    return [dict(zip(reply["columns"], row, strict=True)) for row in reply["rows"]]


def test_the_check_up_finds_what_is_wrong(api):
    unusual, now, energy, alerts = follow(api, calls_of(api, "check_up"))

    findings = {(row["finding"], row["entity_id"]) for row in rows_of(unusual)}
    assert findings >= {
        ("low_battery", things.LOW_BATTERY),
        ("low_battery", things.LOW_BINARY_BATTERY),
        ("failed", "automation.frost_check"),
    }
    assert any(row["finding"] == "offline" and "Cellar" in row["name"] for row in rows_of(unusual))
    assert {row["entity_id"] for row in rows_of(now)} == {things.BACK_DOOR, things.GARAGE_LOCK}
    assert energy["entities"]["energy:home"]["compared"]["summary"]["change"] > 0
    assert alerts["count"] == 0


def test_what_was_missed_since_yesterday(api):
    calls = calls_of(api, "what_did_i_miss", since="yesterday")
    page, unusual, now, _ = follow(api, calls)
    rows = rows_of(page)
    while cursor := page.get("next_cursor"):
        page = api.call_tool("get_history", **calls[0][1], cursor=cursor)
        rows += rows_of(page)

    happened = {(row["entity_id"], row["state"]): row for row in rows}
    assert happened[things.GARAGE_LOCK, "unlocked"]["by"] == "Ben"
    assert (things.BACK_DOOR, "on") in happened
    assert things.DOORBELL in {row["entity_id"] for row in rows}
    assert "automation.frost_check" in {row["entity_id"] for row in rows_of(unusual)}
    assert {row["entity_id"] for row in rows_of(now)} == {things.BACK_DOOR, things.GARAGE_LOCK}


def test_alerts_are_previewed_and_then_work_as_previewed(api):
    calls = calls_of(api, "suggest_alerts")
    home, existing, *previews = follow(api, calls)

    assert things.LEAK in {row["entity_id"] for row in rows_of(home)}
    assert existing["count"] == api.call_tool(MANAGE, action="list")["count"] == 0
    drafts = {arguments["name"]: arguments for _, arguments in calls[2:]}
    by_name = dict(zip(drafts, previews, strict=True))
    dangers = by_name["Leak, smoke or gas"]
    assert set(dangers["matching_entities"]["ids"]) == set(things.LABELS["Safety"])
    # The leak is within the past week only in the morning.
    told = {item["entity_id"] for item in dangers["examples"]}
    assert told - {things.LEAK} == {things.KITCHEN_SMOKE}
    assert things.BACK_DOOR in {item["entity_id"] for item in by_name["Door left open"]["examples"]}

    follow(api, [(MANAGE, draft | {"action": "create"}) for draft in drafts.values()])
    report(api, things.LEAK, "on")

    def sent():
        _, read_alerts = calls_of(api, "what_did_i_miss", since="10m")[-1]
        return {event["entity_id"] for event in api.call_tool(MANAGE, **read_alerts)["events"]}

    wait_for(lambda: things.LEAK in sent(), "the leak's alert")
