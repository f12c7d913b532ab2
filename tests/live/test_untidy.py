"""The untidy home as a real process: what words pick, what uses most, and a week of the recipes."""

from datetime import datetime
import time
from zoneinfo import ZoneInfo

import pytest

from scripts.harness.past import Past
from scripts.harness.probe import PHONE, phone_log
from scripts.harness.process import TIME_ZONE, wait_for
from scripts.harness.untidy.home import untidy_home
from scripts.harness.untidy.things import IDS, PARTS, plan
from scripts.harness.untidy.week import DAY, HOUR, SEEN_TO, quiet_week
from tests.untidy import LOW, QUESTIONS, labels_in, recipes

TOOL = "manage_event_subscription"
# In kWh a day. The grid, the house and the sun count more than any appliance.
USE = {
    **dict.fromkeys(("Pulse Last meter consumption", "House consumption"), 40),
    **dict.fromkeys(("SolarNet Total energy", "Gas meter Energy"), 30),
    **dict.fromkeys(("go-eCharger Total energy", "Blue Lightning Charge energy added"), 12),
    **dict.fromkeys(("Heat pump Electricity consumption", "Heat pump Electricity this year"), 9),
    **dict.fromkeys(("Spülmaschine Energy", "Spülmaschine Energy monthly"), 3),
    **dict.fromkeys(("Washing machine Energy", "Washing machine Energy today"), 2),
}


def past_of(entities):
    """Return the quiet week, twice over, up to now."""
    now = time.time()
    today = datetime.now(ZoneInfo(TIME_ZONE)).replace(hour=0, minute=0, second=0, microsecond=0)
    start, past = today.timestamp() - 9 * DAY, Past()
    for label, (entity_id, _, part) in PARTS.items():
        if label in USE:
            for hour in range(int((now - start) / HOUR)):
                past.set_state(
                    start + hour * HOUR + 60, entity_id, round(USE[label] * hour / 24, 3)
                )
        elif part.state:
            past.set_state(start, entity_id, SEEN_TO.get(label, part.state))
    for week in (0, 7 * DAY):
        for change in quiet_week():
            if (moment := start + week + change.at) < now:
                past.set_state(moment, change.entity_id, change.state, **change.attributes or {})
    for item in entities:
        if points := past.points.get(item["entity_id"]):
            item["state"] = str(max(points, key=lambda point: point.time).state)
    return [
        past.series(item["entity_id"], item["attributes"]) for item in entities if item["state"]
    ]


@pytest.fixture(scope="module", params=["en", "de"])
def language(request):
    return request.param


@pytest.fixture(scope="module")
def home(tmp_path_factory, language):
    entities = plan(language)
    past = past_of(entities)
    with untidy_home(tmp_path_factory.mktemp("untidy"), language, entities, past) as home:
        yield home
        assert home.log_problems() == []


def report(home, label, state):
    path = f"/api/states/{IDS[label]}"
    attributes = home.api.request(path).json()["attributes"]
    home.api.request(path, {"state": state, "attributes": attributes}).raise_for_status()


def undo_the_week(home):
    for label, (_, _, part) in PARTS.items():
        if part.state and label not in USE:
            report(home, label, part.state)


def test_no_recipe_would_have_told_anything_of_the_week(home, language):
    messages = {}
    for name, arguments in recipes().items():
        if language == "de" and "mum" in arguments.get("entity_filter", ""):
            arguments["entity_filter"] = "Mama & kind:motion"
        reply = home.api.call_tool(TOOL, action="preview", **arguments)
        assert reply["success"], reply
        if "entity_filter" in arguments and arguments["event_type"] == "state_changed":
            messages[name] = reply["messages"]

    assert messages == dict.fromkeys(messages, 0)
    # By class, the same week is full of alerts.
    by_class = {"event_type": "state_changed", "entity_filter": "class:moisture", "to_state": "on"}
    assert home.api.call_tool(TOOL, action="preview", **by_class)["matches"] > 6


def test_the_top_consumers_are_appliances_and_each_comes_once(home):
    top = ["go-eCharger Total energy", "Heat pump Electricity consumption", "Spülmaschine Energy"]
    for words in ("*", "appliances", "Verbraucher", "energy:devices"):
        ranking = {"sort": "-energy_kwh", "limit": 3, "start_time": "5d"}
        assert labels_in(home.api.call_tool("get_history", entity_id=words, **ranking)) == top


def test_words_pick_what_a_person_would(home):
    undo_the_week(home)

    for english, german, arguments, expected in QUESTIONS:
        for words in (english, german):
            reply = home.api.call_tool("get_history", entity_id=words, view="now", **arguments)
            assert set(labels_in(reply)) == expected, words


def test_a_check_up_and_a_briefing_pass_over_the_car_the_rain_and_what_gets_charged(home):
    undo_the_week(home)
    report(home, "Rain sensor Water leak", "on")

    reply = home.api.call_tool("get_history", entity_id="*", view="unusual")
    finding = reply["columns"].index("finding")
    found = {
        (label, row[finding]) for label, row in zip(labels_in(reply), reply["rows"], strict=True)
    }
    assert {pair for pair in found if pair[1] in ("alarm", "low_battery")} == {
        (label, "low_battery") for label in LOW
    }

    briefing = home.api.call_tool(TOOL, action="preview", event_type="state_changed", at="07:00")
    assert not any(
        word in briefing["message"] for word in ("Blue", "Blau", "Rain", "Regen", "Pixel", "BYD")
    )


def test_a_leak_rings_and_rain_does_not(home):
    recipe = recipes()["of any leak, and wake me"]
    assert home.api.call_tool(TOOL, action="create", notify=PHONE, **recipe)["success"]

    for state in ("off", "on"):
        report(home, "Rain sensor Water leak", state)
    report(home, "Boiler leak", "on")

    (push,) = wait_for(lambda: phone_log(home), "the push")
    assert "Boiler leak" in push["message"] or "Leck am Kessel" in push["message"]
    (listed,) = home.api.call_tool(TOOL, action="list")["subscriptions"]
    assert listed["entityFilter"] == ["kind:leak"]
    assert "critical" in str(listed)


def test_a_flag_tells_of_a_battery_whose_level_is_stuck(home):
    recipe = recipes()["when any battery is low"]
    assert home.api.call_tool(TOOL, action="create", notify=PHONE, **recipe)["success"]

    report(home, "Cellar door Low battery level", "on")

    def pushes():
        texts = (push["message"] for push in phone_log(home))
        return [text for text in texts if "Cellar door" in text or "Kellertür" in text]

    assert len(wait_for(pushes, "the push", seconds=60)) == 1
    findings = home.api.call_tool("get_history", entity_id="batteries", view="unusual")
    assert set(labels_in(findings)) == {*LOW, "Cellar door Low battery level"}
