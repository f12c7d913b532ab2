"""Household questions that each take one call and a short reply, on a real process."""

from datetime import datetime
import json
import time

import pytest

from scripts.harness import sample_story as story, sample_things as things, sample_year as year

DAY = 86400


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with year.sample_year(tmp_path_factory.mktemp("year")) as (home, points):
        home.api.add_integration()
        yield home, points
    assert home.log_problems() == []


@pytest.fixture
def ask(running):
    def ask(entity_id, **arguments):
        reply = running[0].api.call_tool("get_history", entity_id=entity_id, **arguments)
        assert reply["success"], reply
        assert len(json.dumps(reply, ensure_ascii=False, separators=(",", ":"))) < 2500
        if "rows" in reply:
            reply["rows"] = [dict(zip(reply["columns"], row, strict=True)) for row in reply["rows"]]
        return reply

    return ask


@pytest.fixture
def calendar():
    return story.Calendar(time.time())


@pytest.fixture
def used(running, calendar):
    """Return what a meter counted from so many days ago to so many, by its own readings."""

    def used(entity_id, first, last):
        edges = [calendar.at(ago, "00:00") for ago in (first, last)]
        before, after = (
            next(point.state for point in reversed(running[1][entity_id]) if point.time < edge)
            for edge in edges
        )
        return after - before

    return used


def days(calendar, first, last):
    return {"start_time": str(calendar.day(first)), "end_time": str(calendar.day(last))}


def days_ago(text):
    return (time.time() - datetime.fromisoformat(text).timestamp()) / DAY


def test_the_best_solar_day(ask, used, calendar):
    best = max(range(2, 360), key=lambda ago: used("sensor.solar_yield", ago, ago - 1))

    reply = ask("energy:solar", **days(calendar, 359, 1), period="day", sort="-change", limit=1)

    [[start, change]] = reply["entities"]["energy:solar"]["buckets"]["rows"]
    assert start[:10] == str(calendar.day(best))
    assert change == pytest.approx(used("sensor.solar_yield", best, best - 1), rel=1e-4)


def test_why_the_hall_light_came_on_in_the_night(ask):
    reply = ask("hall light", view="timeline", start_time="3d", between="00:00-06:00")

    [row] = (row for row in reply["rows"] if row["state"] == "on")
    assert row["by"] == 'automation "Welcome light", set off by Hall motion'


def test_the_freezer_uses_more_than_it_used_to(ask):
    [row] = ask("freezer", view="trend")["rows"]

    assert row["shape"] == "step"
    assert days_ago(row["since"]) == pytest.approx(year.FREEZER_WORSE, abs=3)
    assert row["before"] == pytest.approx(year.FREEZER_WATTS * 0.024, rel=0.05)
    assert row["now"] == pytest.approx(year.WORSE_FREEZER_WATTS * 0.024, rel=0.05)


def test_when_a_battery_will_be_empty(ask):
    [row] = ask("mailbox battery", view="trend")["rows"]

    left = 100 / year.BATTERY_PERCENT_A_DAY - year.BATTERY_NEW
    assert -days_ago(row["reaches_at"]) == pytest.approx(left, abs=4)


def test_what_this_months_bill_will_be(ask):
    reply = ask("energy:home", start_time="this month", end_time="next month", period="total")

    summary = reply["entities"]["energy:home"]["summary"]
    low, high = summary["projected"]["cost_range"]
    assert (summary["cost"] or 0) <= low <= summary["projected"]["cost"] <= high < 400


def test_what_a_degree_of_cold_costs(ask):
    reply = ask("energy:gas", against="outdoor temperature", start_time="1y")

    relation = reply["entities"]["energy:gas"]["relation"]
    assert relation["slope"] == pytest.approx(-year.GAS_A_DEGREE_DAY, rel=0.1)
    assert relation["cost_slope"] == pytest.approx(relation["slope"] * year.GAS_PRICE, rel=0.02)


def test_the_car_charges_when_power_is_cheap(ask):
    [entity] = ask("car charger", against="electricity price")["entities"].values()

    assert entity["relation"]["weighted_mean"] == pytest.approx(0.18, rel=0.05)
    assert entity["relation"]["mean"] == pytest.approx(0.295, rel=0.05)


def test_how_much_solar_was_used_at_home(ask, used, calendar):
    reply = ask("energy:solar", **days(calendar, 300, 1), period="total")

    kept = used("sensor.solar_yield", 300, 1) - used("sensor.grid_export", 300, 1)
    assert reply["entities"]["energy:solar"]["summary"]["self_used"] == pytest.approx(
        kept, rel=1e-4
    )


def test_power_gas_and_water_together(ask, used, calendar):
    reply = ask("energy:home, energy:gas, energy:water", **days(calendar, 31, 1), group_by="all")

    bills = sum(used(f"sensor.{name}_bill", 31, 1) for name in ("grid", "gas", "water"))
    assert reply["entities"]["all"]["summary"]["cost"] == pytest.approx(bills, abs=0.01)


def test_which_room_uses_most(ask, calendar):
    reply = ask("appliances", **days(calendar, 30, 0), group_by="area", sort="-energy_kwh", limit=5)

    rooms = {key: room["sort_value"] for key, room in reply["entities"].items()}
    assert list(rooms) == ["area:(none)", "area:kitchen", "area:laundry"]
    assert rooms["area:kitchen"] == pytest.approx(30 * 24 * 82 / 3000, rel=0.02)


def test_when_someone_usually_gets_home(ask):
    reply = ask("Anna", view="episodes", state="home", start_time="4w", days="mon-fri", limit=1)

    assert reply["overall"][things.ANNA.person]["usual_start"] == "17:30"


def test_how_often_the_dishwasher_ran_in_a_month_that_is_purged(ask, calendar):
    reply = ask("dishwasher", view="episodes", **days(calendar, 60, 30), limit=1)

    [overall] = reply["overall"].values()
    assert overall["count"] == 30 / year.DISHWASHER_EVERY_DAYS
    assert overall["estimated"]


def test_what_a_wash_costs(ask):
    [overall] = ask("washing machine", view="episodes", start_time="1w", limit=1)[
        "overall"
    ].values()

    assert overall["mean_energy_kwh"] == pytest.approx(0.9, rel=0.03)
    assert 0 <= overall["mean_cost"] <= 0.9 * 0.33
