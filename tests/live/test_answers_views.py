"""Household questions that take one call of a view, and get a small reply with the answer in it."""

from datetime import datetime
import json
import time

import pytest

from scripts.harness.sample_story import (
    RINGS_AT,
    WASH_DAYS,
    WASH_PROGRAMME,
    WASHES_AT,
    ZONE,
    Calendar,
    wash_watts,
)
from scripts.harness.sample_things import ANNA, DOORBELL, HALL_LIGHT, PRICE_PER_KWH, WASHER_POWER

WASH_MINUTES = WASH_PROGRAMME[-1][0]
WASH_KWH = sum(map(wash_watts, range(WASH_MINUTES))) / 60_000


def ask(home, entity_id, view, **arguments):
    reply = home.api.call_tool("get_history", entity_id=entity_id, view=view, **arguments)
    size = len(json.dumps(reply, separators=(",", ":"), ensure_ascii=False))
    print(size, reply)  # Shown when the test fails.
    assert reply["success"]
    assert size < 2500
    assert "next_cursor" not in reply
    return reply


def midnight(days_ago):
    return datetime.fromtimestamp(Calendar(time.time()).at(days_ago, "00:00"), ZONE).isoformat()


def test_why_a_light_came_on_in_the_night(home):
    hall = ask(home, "hall light", "timeline", between="23:00-06:00")
    porch = ask(
        home,
        "porch light",
        "timeline",
        between="16:00-06:00",
        start_time=midnight(5),
        end_time=midnight(3),
    )

    assert {row[1] for row in hall["rows"]} == {HALL_LIGHT}
    assert all(not "06:00" <= row[0][11:16] < "23:00" for row in hall["rows"])
    rows = [dict(zip(porch["columns"], row, strict=True)) for row in porch["rows"]]
    causes = {row["by"] for row in rows if row["state"] == "on"}
    assert causes
    assert all("Porch light on motion" in cause for cause in causes)


def test_when_anna_usually_gets_home(home):
    reply = ask(home, "Anna", "episodes", state="home", start_time="9d", limit=1)

    assert "17:15" <= reply["overall"][ANNA.person]["usual_start"] <= "17:45"


def test_how_often_the_washer_ran_in_a_month_whose_states_are_mostly_purged(home):
    month = {"start_time": midnight(30), "end_time": midnight(0)}

    overall = ask(home, "washing machine", "episodes", limit=1, **month)["overall"][WASHER_POWER]

    assert overall["count"] == sum(days_ago <= 30 for days_ago in WASH_DAYS)
    assert overall["estimated"]
    assert overall["usual_start"] == WASHES_AT


def test_what_a_wash_costs(home):
    reply = ask(home, "washing machine", "episodes", start_time="30d", limit=1)

    overall = reply["overall"][WASHER_POWER]
    assert overall["mean_energy_kwh"] == pytest.approx(WASH_KWH, rel=0.03)
    assert overall["mean_cost"] == pytest.approx(WASH_KWH * PRICE_PER_KWH, rel=0.03)
    assert overall["median_seconds"] == pytest.approx(60 * WASH_MINUTES, abs=60)


def test_a_days_story_has_the_wash_and_the_doorbell(home):
    day = {"start_time": midnight(1), "end_time": midnight(0)}

    reply = home.api.call_tool("get_history", entity_id="*", view="timeline", **day)

    print(reply["notes"])  # Shown when the test fails.
    told = {(row[0][11:16], row[1], row[3]) for row in reply["rows"]}
    assert {(WASHES_AT, WASHER_POWER, "ran"), (RINGS_AT, DOORBELL, "rang")} <= told
