"""`view=trend`, through the tool and a real recorder."""

import json
import math

import pytest

from ..energy.dashboard import grid, set_up, source
from ..past import CELSIUS, DAY, ENERGY, HOUR, NOW, POWER, at, iso, notes_of, pages_of
from ..views.unusual.asking import rows_of
from .homes import BATTERY, days_from_now, noise, record, trend_of, trends

pytestmark = pytest.mark.freeze_time(NOW)

LITRES = {"unit_of_measurement": "L", "state_class": "measurement"}
wobble = noise(1, 1)


async def test_a_freezer_that_uses_more_than_it_used_to(past, mcp):
    def use(back, _):
        return (0.04 if back > 20 else 0.06) * (1 + wobble(back) / 30)

    await record(past, "sensor.freezer", ENERGY, 90, use, friendly_name="Freezer")

    reply = await trends(mcp, "freezer")

    assert reply["columns"][:9] == [
        *("entity_id", "name", "unit", "shape", "before", "now", "since", "per_day", "reaches_at")
    ]
    [row] = rows_of(reply)
    assert (row["shape"], row["unit"], row["days"]) == ("step", "kWh/d", 89)
    assert (row["before"], row["now"], row["percent"]) == pytest.approx((0.96, 1.44, 50), rel=0.05)
    assert row["since"] == iso("2026-01-28T00:00")
    assert reply["notes"] == []
    assert len(json.dumps(reply)) < 2500


async def test_the_standby_load_of_the_home_in_watts(energy, past, hass, mcp):
    def use(back, time):
        standby = (0.1 if back > 15 else 0.15) + wobble(back) / 500
        return standby if time.hour < 6 else 0.6 + abs(wobble(-back))

    await record(past, "utility:grid", ENERGY, 70, use)
    await set_up(hass, [grid("utility:grid")])

    row = await trend_of(mcp, "energy:home", between="02:00-05:00")

    assert (row["shape"], days_from_now(row["since"])) == ("step", -15)
    assert (row["before_watts"], row["now_watts"]) == pytest.approx((100, 150), rel=0.02)
    assert (await trend_of(mcp, "energy:home"))["shape"] != "step"


async def test_days_that_a_late_source_lacks_are_no_fall(energy, past, hass, mcp):
    await record(past, "utility:grid", ENERGY, 40, lambda back, _: 1 if back > 6 else None)
    await record(past, "roof:solar", ENERGY, 40, lambda *_: 0.5)
    await set_up(hass, [grid("utility:grid"), source("solar", "roof:solar")])

    row = await trend_of(mcp, "energy:home")

    assert (row["shape"], row["now"]) == ("steady", 36)


async def test_a_drift_has_its_start_its_pace_and_a_forecast_with_a_range(past, mcp):
    def watts(back, _):
        return 100 + max(0, 50 - back) + wobble(back) * 2

    await record(past, "sensor.pump", POWER, 120, watts)

    row = await trend_of(mcp, "sensor.pump", above=200)

    assert row["shape"] == "rising"
    assert (row["before"], row["now"], row["per_day"]) == pytest.approx((100, 149, 1), rel=0.05)
    assert days_from_now(row["since"]) == pytest.approx(-50, abs=3)
    assert days_from_now(row["reaches_at"]) == pytest.approx(50, abs=4)
    assert row["reaches_earliest"] < iso(at(NOW) + 50 * DAY) < row["reaches_latest"]
    assert row["may_be_season"] is True
    for bound in ({"above": 2000}, {"below": 50}):
        row = await trend_of(mcp, "sensor.pump", **bound)
        assert row["reaches_at"] is None
        assert "No reaches_at" in row["notes"]
    row = await trend_of(mcp, "sensor.pump", above=120)
    assert row["reaches_at"] == iso(NOW)
    assert "already" in row["notes"]


async def test_a_year_tells_a_season_from_a_change(past, mcp):
    def heating(back):
        return 10 + 8 * math.cos((back - 30) / 365.25 * math.tau) + wobble(back) / 2

    await record(past, "a:same", ENERGY, 430, lambda back, _: heating(back) / 24)
    await record(
        past, "a:more", ENERGY, 430, lambda back, _: (heating(back) + 5 * (back < 100)) / 24
    )

    reply = await trends(mcp, "a:same, a:more")

    more, same = rows_of(reply)
    assert (same["shape"], more["shape"]) == ("seasonal", "step")
    assert same["now"] == pytest.approx(same["before"], rel=0.03)
    assert more["now"] - more["before"] == pytest.approx(5, abs=0.5)
    assert days_from_now(more["since"]) == -99
    assert reply["notes"] == ["It follows the year, so before is of the same days a year earlier."]
    autumn = await trend_of(mcp, "a:same", start_time="2025-08-01", end_time="2025-12-01")
    assert autumn["shape"] == "rising"
    assert "may be only the season" in autumn["notes"]


async def test_a_battery_goes_by_its_discharge_since_it_was_replaced(past, mcp):
    def level(back, _):
        return round(100 - (60 - back) if back <= 60 else 10 + (back - 60) / 2)

    await record(past, "sensor.lock_battery", BATTERY, 200, level)

    row = await trend_of(mcp, "sensor.lock_battery")

    assert (row["shape"], days_from_now(row["since"])) == ("falling", -60)
    assert (row["now"], row["per_day"]) == pytest.approx((40, -1), rel=0.03)
    assert days_from_now(row["reaches_at"]) == pytest.approx(40, abs=2)
    assert row["reaches_earliest"] < row["reaches_at"] < row["reaches_latest"]
    assert row["notes"] == ""
    for more in ({}, {"between": "01:00-03:00"}):
        low = await trend_of(mcp, "sensor.lock_battery", below=20, **more)
        assert days_from_now(low["reaches_at"]) == pytest.approx(20, abs=2)

    await past.write("sensor.lock_battery", [(NOW, 100)], **BATTERY)

    row = await trend_of(mcp, "sensor.lock_battery")
    assert (row["shape"], row["now"], row["reaches_at"]) == ("unclear", 100, None)


async def test_a_phone_is_forecast_by_the_hour(past, mcp):
    await record(
        past, "sensor.phone", BATTERY, 20, lambda _, time: 100 - 4 * ((time.hour - 2) % 24)
    )

    row = await trend_of(mcp, "sensor.phone")

    assert at(row["reaches_at"]) == pytest.approx(at("2026-02-18T03:30"), abs=HOUR)


async def test_batteries_come_in_the_order_in_which_they_run_out(past, mcp):
    for name, level in {
        "full": lambda *_: 100,
        "slow": lambda back, _: 80 + back / 4,
        "fast": lambda back, _: 10 + back,
        "coarse": lambda back, _: 100 if back > 20 else 90,
        "empty": lambda back, _: max(0, back - 5),
    }.items():
        await record(past, f"sensor.{name}_battery", BATTERY, 60, level)

    rows = rows_of(await trends(mcp, "batteries"))

    assert [(row["entity_id"][7:-8], row["shape"], bool(row["reaches_at"])) for row in rows] == [
        ("empty", "falling", True),
        ("fast", "falling", True),
        ("slow", "falling", True),
        ("full", "steady", False),
        ("coarse", "unclear", False),
    ]


@pytest.mark.parametrize(
    ("flag", "states"), [("binary_sensor.smoke", ("off", "on")), ("sensor.smoke", ("ok", "low"))]
)
async def test_a_battery_that_says_low_is_due_first(past, mcp, flag, states):
    await record(past, "sensor.fast_battery", BATTERY, 60, lambda back, _: 10 + back)
    rows = [(at(NOW) - 5 * DAY, states[0]), (at(NOW) - HOUR, states[1])]
    await past.write(flag, rows, device_class="battery")

    now = rows_of(await trends(mcp, "batteries"))
    earlier = rows_of(await trends(mcp, "batteries", end_time="yesterday"))

    assert [row["entity_id"] for row in now] == [flag, "sensor.fast_battery"]
    assert now[0]["reaches_at"] == iso(NOW)
    assert [row["entity_id"] for row in earlier if row["reaches_at"]] == ["sensor.fast_battery"]


@pytest.mark.parametrize("sign", [1, -1])
async def test_a_tank_that_is_refilled_or_emptied(past, mcp, sign):
    def litres(back, _):
        return 1000 + sign * (500 - 10 * ((30 - back) % 70)) + wobble(back) * 3

    await record(past, "sensor.tank", LITRES, 160, litres)

    row = await trend_of(mcp, "sensor.tank", **{"below": 900} if sign > 0 else {"above": 1100})

    assert row["shape"] == ("falling" if sign > 0 else "rising")
    assert row["per_day"] == pytest.approx(-10 * sign, rel=0.05)
    assert days_from_now(row["since"]) == -30
    assert days_from_now(row["reaches_at"]) == pytest.approx(30, abs=2)


async def test_the_whole_home_leads_with_changes_and_leaves_out_what_has_no_figure(past, mcp):
    await record(past, "sensor.a_room", CELSIUS, 60, lambda back, _: 21 + wobble(back) / 5)
    await record(past, "sensor.b_slight", POWER, 60, lambda b, _: 50 + 5 * (b < 25) + wobble(b))
    await record(past, "sensor.c_clear", POWER, 60, lambda b, _: 50 + 40 * (b < 25) + wobble(b))
    await record(past, "sensor.d_new", POWER, 5, lambda *_: 7)
    since = at(NOW) - 20 * DAY
    await past.write("sensor.mode", [(since, "eco")])
    await past.write("light.never", [(since, "off")])
    await past.write("sensor.wind", [(since, 90)], device_class="wind_direction")
    await past.write("text.pin", [(since, 1234)], mode="password")

    reply = await trends(mcp, "*")

    assert [(row["entity_id"], row["shape"]) for row in rows_of(reply)] == [
        ("sensor.c_clear", "step"),
        ("sensor.b_slight", "step"),
        ("sensor.a_room", "steady"),
        ("sensor.d_new", "unclear"),
    ]
    (note,) = reply["notes"]
    assert "turns on the archive" in note
    assert "takes 14 whole days" in notes_of(await trends(mcp, "sensor.d_new, sensor.mode"))
    ranked = await trends(mcp, "class:power", sort="now", limit=1)
    assert [row["entity_id"] for row in rows_of(ranked)] == ["sensor.d_new"]
    assert "Nothing that was selected" in notes_of(await trends(mcp, "light.*"))
    for named in ("sensor.mode", "sensor.wind", "light.never"):
        row = await trend_of(mcp, named)
        assert (row["shape"], row["now"]) == ("unclear", None)
        assert "No daily figure" in row["notes"]
    secret = await mcp.history("text.pin", view="trend")
    assert "Withheld" in secret["error"]
    assert "1234" not in json.dumps(secret)


async def test_the_time_in_a_state_and_an_attribute(past, mcp):
    rows, modes = [], []
    for back in range(40, 0, -1):
        evening = at("18:00") - back * DAY
        rows += [(evening, "on"), (evening + (2 if back > 12 else 5) * HOUR, "off")]
        warmth = {"current_temperature": 19 if back > 12 else 22, "temperature": 20}
        modes.append((evening - 18 * HOUR, "heat", warmth))
    await past.write("binary_sensor.door", rows, device_class="door")
    await past.write("climate.hall", modes)

    for state, before, now in ((None, 2, 5), ("open", 2, 5), ("closed", 22, 19)):
        row = await trend_of(mcp, "binary_sensor.door", **{"state": state} if state else {})
        assert (row["shape"], row["unit"], row["of"]) == ("step", "h/d", state or "open")
        assert (row["before"], row["now"]) == (before, now)
    row = await trend_of(mcp, "climate.*")
    assert (row["of"], row["before"], row["now"]) == ("current_temperature", 19, 22)
    row = await trend_of(mcp, "*", attribute="temperature")
    assert (row["shape"], row["now"]) == ("steady", 20)
    for state in ("ajar", "unavailable"):
        assert (await trend_of(mcp, "binary_sensor.door", state=state))["now"] is None


async def test_presses_are_counted(past, mcp):
    times = [
        at("09:00") - back * DAY + press * 600
        for back in range(30, 0, -1)
        for press in range(2 if back > 10 else 6)
    ]
    await past.write("event.bell", [(moment, iso(moment)) for moment in times])

    row = await trend_of(mcp, "event.bell")

    assert (row["shape"], row["unit"], row["before"], row["now"]) == ("step", "times/d", 2, 6)


async def test_figures_that_ended_long_ago_say_so(past, mcp):
    await record(past, "a:gone", POWER, 80, lambda back, _: 200 - back if back > 30 else None)

    row = await trend_of(mcp, "a:gone", above=180, start_time="2001-01-01")

    assert (days_from_now(row["until"]), row["reaches_at"]) == (-30, None)
    assert "now is of that time" in row["notes"]
    assert "ten years" in row["notes"]


async def test_pages_hold_every_row_once(past, mcp):
    for number in range(80):
        name = f"Socket {number} " + "behind the sofa " * 11
        await record(past, f"sensor.p{number}", POWER, 2, lambda *_: 5, friendly_name=name)

    pages = await pages_of(mcp, "*", view="trend")

    ids = [row["entity_id"] for page in pages for row in rows_of(page)]
    assert len(pages) > 1
    assert sorted(ids) == sorted(f"sensor.p{number}" for number in range(80))


async def test_a_group_says_when_a_new_member_may_be_the_change(past, mcp):
    await record(past, "sensor.old", ENERGY, 90, lambda back, _: 1 + wobble(back) / 50)
    await record(past, "sensor.new", ENERGY, 30, lambda *_: 1)
    days = [at("18:00") - back * DAY for back in range(20, 0, -1)]
    for name, hours in (("a", 2), ("b", 3)):
        rows = [row for day in days for row in ((day, "on"), (day + hours * HOUR, "off"))]
        await past.write(f"light.{name}", rows)

    row = await trend_of(mcp, "sensor.old, sensor.new", group_by="all")
    lights = await trend_of(mcp, "light.*", group_by="all")

    assert (row["entity_id"], row["shape"]) == ("all", "step")
    assert (row["before"], row["now"]) == pytest.approx((24, 48), rel=0.02)
    assert "has data of sensor.new" in row["notes"]
    assert (lights["shape"], lights["now"], lights["unit"]) == ("steady", 3, "h/d")


async def test_what_is_too_new_or_like_an_earlier_holiday_is_unclear(past, mcp):
    def use(back, _):
        return (0.2 if back < 9 or 60 < back < 70 else 1) * (1 + wobble(back) / 20)

    await record(past, "a:away", ENERGY, 120, use)
    await record(past, "a:new", POWER, 120, lambda back, _: (90 if back < 4 else 50) + wobble(back))

    away, new = await trend_of(mcp, "a:away"), await trend_of(mcp, "a:new")

    assert (away["shape"], days_from_now(away["since"])) == ("unclear", -8)
    assert "as for a holiday" in away["notes"]
    assert (new["shape"], new["now"]) == ("unclear", pytest.approx(90, abs=2))
    assert "too soon" in new["notes"]
    assert (await trend_of(mcp, "a:away", end_time="2026-02-01"))["shape"] == "steady"


@pytest.mark.parametrize(("weekend", "use"), [(None, 7.3), (0.15, (5 * 7.3 + 2 * 3.6) / 7)])
async def test_a_night_setback_is_no_outage(past, mcp, weekend, use):
    def boiler(back, time):
        # It is offline for two days once, and then catches up.
        if back in (20, 21) or (back, time.hour) == (19, 0):
            return 15 * (back == 19)
        if weekend and time.weekday() > 4:
            return weekend
        return 0 if 1 <= time.hour < 5 else 1.6 if time.hour == 5 else 0.3

    await record(past, "sensor.boiler", ENERGY, 100, boiler)

    row = await trend_of(mcp, "sensor.boiler")

    assert (row["shape"], row["days"]) == ("steady", 96)
    assert row["now"] == pytest.approx(use, rel=0.02)


@pytest.mark.parametrize("days_ago", range(6))
async def test_a_tank_that_was_just_refilled_does_not_run_dry(past, mcp, days_ago):
    def litres(back, time):
        return 150 + 10 * back + 1850 * ((-back, time.hour) >= (-days_ago, 6))

    await record(past, "sensor.tank", LITRES, 90, litres)

    for bound in (100, 300):
        row = await trend_of(mcp, "sensor.tank", below=bound)
        assert row["reaches_at"] is None
        assert row["now"] > 1800 or "just gone to 2000" in row["notes"]


async def test_a_refill_within_the_hour_counts_and_a_daily_rhythm_does_not(past, mcp):
    def litres(back, time):
        return 300 + 10 * back + (100 if time.hour < 18 else -300)

    await record(past, "sensor.tank", LITRES, 90, litres)
    row = await trend_of(mcp, "sensor.tank", below=100)
    assert days_from_now(row["reaches_at"]) == pytest.approx(20, abs=1)

    await past.write("sensor.tank", [(NOW, 2000)], **LITRES)

    row = await trend_of(mcp, "sensor.tank", below=100)
    assert row["reaches_at"] is None
    assert "just gone to 2000" in row["notes"]
    assert "just gone to 2000" in (await trend_of(mcp, "sensor.tank"))["notes"]


@pytest.mark.parametrize("days", [2, 3, 4])
async def test_a_stop_in_the_last_days_is_told_whatever_came_before(past, mcp, days):
    for name, level in {
        "flat": lambda _: 200,
        "old_step": lambda back: 100 if back > 80 else 200,
        "new_step": lambda back: 100 if back > 12 else 200,
        "drift": lambda back: 205 - back,
    }.items():
        await record(
            past, f"a:{name}", POWER, 120, lambda b, _, f=level: (f(b) + wobble(b)) * (b > days)
        )

        row = await trend_of(mcp, f"a:{name}", above=250)

        assert (row["shape"], row["now"], row["reaches_at"]) == ("unclear", 0, None), name
        assert "too soon" in row["notes"]


async def test_two_steps_in_a_year_are_no_season(past, mcp):
    def watts(back, _):
        return (100 if 20 < back <= 200 else 150) + wobble(back)

    await record(past, "a:pump", POWER, 426, watts)

    row = await trend_of(mcp, "a:pump")

    assert (row["shape"], days_from_now(row["since"]), row["notes"]) == ("step", -20, "")
    assert (row["before"], row["now"]) == pytest.approx((100, 150), abs=1)


def away(first, last, use, *, catches_up):
    """Return a use with no rows from so many days back to so many."""

    def value_at(back, time):
        if catches_up and (back, time.hour) == (last - 1, 0):
            return use * (1 + 24 * (first - last + 1))
        return None if last <= back <= first else use * (1 + wobble(back) / 50)

    return value_at


@pytest.mark.parametrize("attributes", [ENERGY, POWER | {"unit_of_measurement": "kW"}, CELSIUS])
@pytest.mark.parametrize("arguments", [{}, {"between": "01:30-05:00"}])
async def test_days_that_lack_a_member_are_no_fall(past, mcp, attributes, arguments):
    await record(past, "sensor.a", attributes, 80, lambda back, _: 10 + wobble(-back) / 10)
    await record(past, "sensor.b", attributes, 80, away(22, 2, 20, catches_up=attributes is ENERGY))

    row = await trend_of(mcp, "sensor.a, sensor.b", group_by="all", **arguments)

    level = 15 if attributes is CELSIUS else 30 * (3.5 if arguments else 24)
    assert (row["shape"], row["now"]) == ("steady", pytest.approx(level, rel=0.02))


async def test_days_that_lack_a_source_are_no_fall_and_lower_no_forecast(energy, past, hass, mcp):
    await record(past, "utility:grid", ENERGY, 80, away(22, 2, 1, catches_up=True))
    await record(past, "roof:solar", ENERGY, 80, lambda *_: 0.5)
    await set_up(hass, [grid("utility:grid"), source("solar", "roof:solar")])

    row = await trend_of(mcp, "energy:home")
    reply = await mcp.history(
        "energy:home", start_time="2026-02-17", end_time=iso("2026-02-24T00:00")
    )

    assert (row["shape"], row["now"]) == ("steady", pytest.approx(36, rel=0.02))
    projected = reply["entities"]["energy:home"]["summary"]["projected"]
    assert projected["change"] == pytest.approx(7 * 36, rel=0.05)


async def test_a_member_that_is_small_or_mostly_away_hides_no_step(past, mcp):
    await record(past, "sensor.big", ENERGY, 80, lambda back, _: 10 if back > 15 else 15)
    await record(past, "sensor.small", ENERGY, 80, away(22, 2, 0.01, catches_up=False))
    await record(past, "sensor.seldom", ENERGY, 80, away(65, 2, 2, catches_up=False))

    small = await trend_of(mcp, "sensor.big, sensor.small", group_by="all")
    seldom = await trend_of(mcp, "sensor.big, sensor.seldom", group_by="all")

    assert (small["shape"], days_from_now(small["since"])) == ("step", -15)
    assert not small["notes"]
    assert (seldom["shape"], days_from_now(seldom["since"])) == ("step", -15)
    assert "has data of sensor.seldom" in seldom["notes"]
    await record(past, "sensor.minor", ENERGY, 80, away(22, 2, 0.6, catches_up=False))
    minor = await trend_of(mcp, "sensor.big, sensor.minor", group_by="all")
    assert (minor["shape"], days_from_now(minor["since"])) == ("step", -15)
    assert "has data of sensor.minor" in minor["notes"]


async def test_a_short_trip_hides_no_old_step(past, mcp):
    def use(back, _):
        return (4 if back in (1, 2) else 12 if back < 60 else 10) / 24 * (1 + wobble(back) / 30)

    await record(past, "sensor.home", ENERGY, 200, use)

    row = await trend_of(mcp, "sensor.home")

    assert (row["shape"], row["percent"]) == ("step", pytest.approx(20, abs=5))
    assert "The last days stand out, at 4" in row["notes"]


async def test_two_washes_in_a_row_do_not_stand_out(past, mcp):
    def use(back, time):
        washes = back in (1, 2, 9) if back <= 9 else wobble(back) > 0.4
        return float(washes and time.hour == 10)

    await record(past, "sensor.washer", ENERGY, 200, use)

    row = await trend_of(mcp, "sensor.washer")

    assert row["now"] < 0.6
    assert "stand out" not in row["notes"]


async def test_a_shower_at_an_odd_hour_is_no_leap(past, mcp):
    humidity = BATTERY | {"device_class": "humidity"}

    def level(back, time):
        return 60 - back / 6 + wobble(back) / 2 + 20 * (time.hour == 7)

    await record(past, "sensor.bath", humidity, 90, level)
    await past.write("sensor.bath", [(at(NOW) - 0.5, 85)], **humidity)

    row = await trend_of(mcp, "sensor.bath", above=65)

    assert days_from_now(row["reaches_at"]) == pytest.approx(25, abs=4)


async def test_a_bound_that_the_last_days_have_passed_is_reached(past, mcp):
    def celsius(back, _):
        return (-13 if back <= 3 else -18 if back < 50 else -24) + wobble(back) / 5

    await record(past, "sensor.freezer", CELSIUS, 90, celsius)

    assert (await trend_of(mcp, "sensor.freezer", above=-15))["reaches_at"] == iso(NOW)


async def test_a_desk_that_is_off_at_weekends_leaves_them_in(past, mcp):
    await record(past, "sensor.fridge", ENERGY, 80, lambda back, _: (1 + wobble(back) / 30) / 24)
    await record(
        past, "sensor.desk", ENERGY, 80, lambda _, at: None if at.weekday() > 4 else 3 / 24
    )

    row = await trend_of(mcp, "sensor.fridge, sensor.desk", group_by="all")

    assert row["now"] == pytest.approx(1 + 3 * 5 / 7, rel=0.03)
