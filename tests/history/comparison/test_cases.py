"""Comparisons that could mislead, through the tool."""

import re

import pytest

from custom_components.ha_claude_mcp.history.api import Query, Window, async_query
from custom_components.ha_claude_mcp.history.compare import comparer
from custom_components.ha_claude_mcp.history.models import Resolution
from custom_components.ha_claude_mcp.home.access import Access
from homeassistant.setup import async_setup_component
from homeassistant.util import dt as dt_util

from ...mcp import Mcp
from ..past import CELSIUS, DAY, ENERGY, HOUR, NOW, at, between, iso, notes_of, pages_of, utc

# A Tuesday, at noon.
pytestmark = pytest.mark.freeze_time(NOW)

METER, GAS, DOOR = "sensor.meter", "utility:gas", "binary_sensor.door"


def day(back, hour=0):
    return at("00:00") - back * DAY + hour * HOUR


async def ask(mcp, entity_id, compare="previous", **arguments):
    reply = await mcp.history(entity_id, compare=compare, **({"start_time": "today"} | arguments))
    assert reply["success"], reply
    return reply["entities"][entity_id]["compared"], notes_of(reply)


async def write_meter(past, days):
    """Count one kWh at half past each hour, and two today."""
    times = range(int(day(days)) - HOUR // 2, int(at("12:00")), HOUR)
    rows = [(time, index + max(0, index - 24 * days)) for index, time in enumerate(times)]
    await past.write(METER, rows, **ENERGY)


async def write_gas(past, start, end):
    hours = int(end - start) // HOUR + 1
    await past.hourly(GAS, start - HOUR, [{"sum": n, "state": n} for n in range(hours)], "m³")


async def test_this_week_goes_against_the_same_part_of_last_week(past, mcp):
    await write_meter(past, 9)

    compared, notes = await ask(mcp, METER, start_time="this week")

    assert (compared["start_time"], compared["end_time"]) == (iso(day(8)), iso(day(7, 12)))
    assert compared["summary"]["change"] == 36
    assert compared["difference"] == {"change": 12}
    assert compared["percent"] == 33.3
    assert not notes


async def test_whole_months_say_that_their_lengths_differ(past, mcp):
    await write_gas(past, at("2025-11-01"), at("2026-01-01"))

    compared, notes = await ask(mcp, GAS, start_time="2025-12", end_time="2026-01")

    assert compared["difference"] == {"change": 24}
    assert "31 days here, 30 in compared" in notes


async def test_a_statistic_that_lags_is_compared_as_far_as_it_goes(past, mcp):
    await write_gas(past, day(12), day(0, 7))

    previous, notes = await ask(mcp, GAS)
    typical, _ = await ask(mcp, GAS, "typical")

    assert previous["end_time"] == typical["end_time"] == iso(day(1, 7))
    assert previous["difference"] == typical["difference"] == {"change": 0}
    assert f"Its data ends at {iso(day(0, 7))}" in notes
    assert "missing" not in notes


async def test_a_meter_that_sleeps_at_night_is_compared_but_not_on_its_first_day(past, mcp):
    hours = [hour for hour in range(72) if 7 <= hour % 24 < 17]
    rows = [{"sum": hours.index(hour)} if hour in hours else None for hour in range(72)]
    await past.hourly("inverter:solar", day(3), rows, "kWh", "energy")

    later, _ = await ask(mcp, "inverter:solar", **between(day(1), day(0)))
    first, notes = await ask(mcp, "inverter:solar", **between(day(2), day(1)))

    assert later["difference"] == {"change": 0}
    assert first["difference"] is None
    assert "purged or missing" in notes


async def test_purged_data_is_not_zero(past, mcp):
    await write_meter(past, 3)
    await past.purge(day(1))

    compared, notes = await ask(mcp, METER, "2d")

    assert compared["summary"] is compared["difference"] is None
    assert "purged" in notes


async def test_partly_purged_data_gives_no_difference_but_a_way_to_one(past, mcp):
    await write_meter(past, 9)
    await past.purge(day(8, 20))

    compared, notes = await ask(mcp, METER, start_time="this week")
    start, span = re.search(r"start_time=(\S+) with compare=(\w+)", notes).groups()
    advised, _ = await ask(mcp, METER, span, start_time=start)

    assert compared["covered_from"] == iso(day(8, 20.5))
    assert compared["difference"] is None
    assert advised["difference"] == {"change": 12}


async def test_a_window_that_begins_before_the_data_gives_no_difference(past, mcp):
    await write_meter(past, 2)

    compared, notes = await ask(mcp, METER, "1d", start_time="5d")

    assert compared["difference"] is None
    assert "only partly recorded" in notes
    assert "overlaps" in notes


async def test_an_outage_is_not_a_quiet_day(past, mcp):
    await past.write(DOOR, [(day(2), "on")])
    await past.restart(day(1, 2), day(1, 8))
    await past.load(DOOR, day(1, 8), "on")

    compared, notes = await ask(mcp, DOOR)

    assert compared["summary"]["no_data_seconds"] == 6 * HOUR
    assert compared["difference"] is None
    assert "0.0% of this window and 50.0% of compared" in notes


@pytest.mark.parametrize(("back_at", "difference"), [(9, {"change": 0}), (14, None)])
async def test_a_meter_may_drop_out_if_it_catches_up_in_time(past, mcp, back_at, difference):
    rows = [(day(2), 0), (day(1, 3), "unavailable"), (day(1, back_at), 5), (day(0, 9), 10)]
    await past.write(METER, rows, **ENERGY)

    compared, notes = await ask(mcp, METER)

    assert compared["difference"] == difference
    assert "Values are missing" in notes


async def test_an_earlier_glitch_is_named(past, mcp):
    rows = [(day(2), 900), (day(1, 3), 0), (day(1, 4), 901), (day(0, 9), 902)]
    await past.write(METER, rows, **ENERGY)

    assert "came straight back" in (await ask(mcp, METER))[1]


async def test_typical_leaves_out_a_day_that_is_half_known(past, mcp):
    rows = [(day(6), 10), (day(5), 18), (day(4), "unavailable"), (day(4, 6), 99), (day(1), 20)]
    await past.write("sensor.room", [*rows, (day(0), 25)], **CELSIUS)

    compared, notes = await ask(mcp, "sensor.room", "typical")

    assert compared["count"] == 3
    assert compared["summary"] == {"mean": 18, "min": 18, "max": 18}
    assert compared["usual_range"]["mean"] == [10, 20]
    assert compared["difference"]["mean"] == 7
    assert "Monday to Friday" in notes


@pytest.mark.parametrize(("days", "count", "note"), [(3, 3, "weekends alike"), (2, None, "little")])
async def test_typical_with_little_past(past, mcp, days, count, note):
    await write_meter(past, days)

    compared, notes = await ask(mcp, METER, "typical")

    assert compared.get("count") == count
    assert compared["difference"] == (count and {"change": 12})
    assert note in notes


async def test_directions_go_round(past, mcp):
    rows = [(day(6), 340), (day(5), 350), (day(4), 20), (day(1), 30), (day(0), 355)]
    wind = {"unit_of_measurement": "°", "state_class": "measurement_angle"}
    await past.write("sensor.wind", rows, device_class="wind_direction", **wind)

    previous, _ = await ask(mcp, "sensor.wind")
    typical, _ = await ask(mcp, "sensor.wind", "typical")

    assert previous["difference"] == {"mean": -35}
    assert (typical["summary"], typical["usual_range"]) == ({"mean": 5}, {"mean": [340, 30]})


async def test_attributes_and_only_if(past, mcp):
    actions = [
        (day(9), "idle"),
        (day(1, 8), "heating"),
        (day(1, 9), "idle"),
        (day(0, 8), "heating"),
    ]
    rows = [(time, "heat", {"hvac_action": action}) for time, action in actions]
    await past.write("climate.hall", rows)
    await past.write(DOOR, [(day(2), "on"), (day(0, 10), "off")])
    open_door = {"attribute": "hvac_action", "only_if": [f"{DOOR}=on"]}

    whole, _ = await ask(mcp, "climate.hall", "typical")
    part, notes = await ask(mcp, "climate.hall", **open_door)
    unknown, why = await ask(mcp, "climate.hall", "1w", **open_door)

    assert whole["usual_range"]["attributes"]["hvac_action"]["states"]["heating"]["count"] == [0, 1]
    assert part["difference"]["states"]["heating"]["seconds"] == HOUR
    assert "36,000 s count here and 43,200 s in compared" in notes
    assert unknown["summary"] is None
    assert "only_if cannot be judged" in why


async def test_presses_are_compared_by_their_count(past, mcp):
    presses = [(time, utc(time).isoformat()) for time in (day(0, 1), day(0, 2))]
    await past.write("button.bell", [(day(9), "unknown"), *presses])

    for compare in ("previous", "typical"):
        assert (await ask(mcp, "button.bell", compare))[0]["difference"] == {"count": 2}


@pytest.mark.parametrize(
    ("recorder_config", "runs"),
    [({}, {"count": 1}), ({"exclude": {"event_types": ["automation_triggered"]}}, None)],
)
async def test_runs(past, hass, entry, hass_client, hass_admin_user, freezer, runs):
    config = {"alias": "hall", "triggers": {"trigger": "event", "event_type": "go"}, "actions": []}
    assert await async_setup_component(hass, "automation", {"automation": config})
    today = at("00:00")
    for hours in (25, 49, 50):
        freezer.move_to(utc(today + hours * HOUR))
        hass.bus.async_fire("go")
        await hass.async_block_till_done()
    freezer.tick(HOUR)
    await past.settle()
    login = await hass.auth.async_create_refresh_token(hass_admin_user, "https://example.com/")
    mcp = Mcp(await hass_client(hass.auth.async_create_access_token(login)))

    compared, notes = await ask(mcp, "automation.hall")

    assert compared["difference"].get("runs") == runs
    assert ("runs is not compared" in notes) == (runs is None)


async def test_a_threshold_from_statistics_is_not_compared(past, mcp):
    hours = [{"mean": 20, "min": 10, "max": 30}] * 24
    await past.write("sensor.room", [(day(1), 25)], **CELSIUS)
    await past.hourly("sensor.room", day(7), hours, "°C", "temperature")

    compared, notes = await ask(mcp, "sensor.room", "1w", above=22)

    assert compared["difference"] == {"mean": 5, "min": 15, "max": -5}
    assert "threshold is not compared" in notes


async def test_very_many_long_states_still_fit(past, mcp):
    times = range(int(day(9)), int(at("12:00")), 1800)
    rows = [(time, f"{index % 16} {'x' * 200}") for index, time in enumerate(times)]
    await past.write("sensor.song", rows)

    for compare in ("previous", "typical"):
        compared, notes = await ask(mcp, "sensor.song", compare, period="total")
        assert "states" not in compared["summary"]
        assert "no room for states" in notes


async def test_a_state_that_may_be_among_the_others_is_not_taken_for_none(past, mcp):
    brief = [(day(1) + 60 * number, f"song {number}") for number in range(20)]
    await past.write("sensor.song", [(day(9), "idle"), *brief, (day(1, 1), "idle")])
    await past.write("sensor.song", [(day(0, 1), "song 18"), (day(0, 2), "idle")])

    previous, _ = await ask(mcp, "sensor.song")
    typical, _ = await ask(mcp, "sensor.song", "typical")

    assert "(other)" in previous["summary"]["states"]
    assert previous["difference"]["states"]["song 0"]["seconds"] == -60
    assert not previous["difference"]["states"].keys() & {"song 18", "(other)"}
    assert "(other)" not in typical["summary"]["states"]


@pytest.mark.parametrize("compare", ["previous", "typical"])
async def test_every_page_of_many_entities_compares_the_same_windows(past, mcp, compare):
    for number in range(45):
        rows = [(day(6), "20"), (day(0), str(20 + number))]
        for time, state in rows:
            past.hass.states.async_set(f"sensor.room_{number}", state, CELSIUS, timestamp=time)
    await past.settle()

    pages = await pages_of(mcp, "sensor.room_*", start_time="today", compare=compare)

    found = {key: item["compared"] for page in pages for key, item in page["entities"].items()}
    assert len(pages) > 1
    assert {item["end_time"] for item in found.values()} == {iso(day(1, 12))}
    assert [found[f"sensor.room_{n}"]["difference"]["mean"] for n in range(45)] == list(range(45))


async def test_buckets_on_later_pages_do_not_repeat_the_comparison(past, mcp):
    await write_meter(past, 9)

    window = between(day(4), day(0))
    pages = await pages_of(mcp, METER, **window, period="5minute", compare="previous")

    assert len(pages) > 1
    assert pages[0]["entities"][METER]["compared"]["difference"] == {"change": 0}
    assert not any("compared" in page["entities"][METER] for page in pages[1:])


@pytest.mark.parametrize("compare", ["previous", "typical"])
async def test_near_the_deadline_the_summary_still_comes(past, mcp, monkeypatch, compare):
    await write_meter(past, 9)
    monkeypatch.setattr(comparer, "RESERVE_SECONDS", 100)

    compared, notes = await ask(mcp, METER, compare)

    assert compared["summary"] is None
    assert "time ran out" in notes


@pytest.mark.parametrize(("compare", "windows"), [("previous", 1), ("typical", 7)])
async def test_code_gets_typed_figures_and_curves(
    past, entry, hass, hass_admin_user, compare, windows
):
    await write_meter(past, 12)
    await past.write(DOOR, [(day(12), "on")])
    query = Query(
        items=[METER, DOOR],
        window=Window(day(0), day(0, 12), dt_util.get_default_time_zone()),
        compare=compare,
        curves=Resolution(steps=24, max_entities=1),
    )

    result = await async_query(Access(hass, hass_admin_user, exposed_only=False), query)

    meter, door = (entity.compared for entity in result.entities)
    assert (meter.is_alike, meter.history.series.summary.change) == (True, 12)
    assert (len(meter.curves), door.curves) == (windows, [])
    window, [curve] = meter.curves[0]
    assert (window.start, window.end) == (day(1), day(1, 12))
    assert [bucket.values.change for bucket in curve.buckets["hour"]] == [1] * 12


@pytest.mark.freeze_time("2026-02-16T12:00:00+08:00")
async def test_on_a_monday_this_week_is_not_today_on_any_page(past, mcp):
    for number in range(45):
        past.hass.states.async_set(f"sensor.room_{number}", "20", CELSIUS, timestamp=day(8))
    await past.settle()

    pages = await pages_of(mcp, "sensor.room_*", start_time="this week", compare="previous")

    starts = {
        item["compared"]["start_time"] for page in pages for item in page["entities"].values()
    }
    assert len(pages) > 1
    assert starts == {iso(day(7))}


async def test_percent_is_of_the_main_figure_or_of_none(past, mcp):
    ran = {"last_triggered": utc("10:00")}
    await past.write(
        "automation.x", [(day(3), "on", {"last_triggered": None}), ("10:00", "on", ran)]
    )
    await past.write("sensor.room", [(day(3), 10), ("00:00", 20)], **CELSIUS)
    await past.write("switch.pump", [(day(3), "off"), (day(1, 10), "on"), ("03:00", "off")])

    for entity_id, percent in (("automation.x", None), ("sensor.room", None), ("switch.pump", 50)):
        compared, _ = await ask(mcp, entity_id, start_time="today")
        assert compared["difference"]
        assert compared.get("percent") == percent
