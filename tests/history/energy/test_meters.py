"""The `energy:` meters equal the dashboard, and say what they rest on."""

from random import Random

import pytest

from scripts.harness import energy_home
from scripts.harness.energy_home import BATTERY_BY_DIRECTION, HOME_METER, SOURCES

from ..past import (
    ENERGY,
    HOUR,
    NOW,
    at,
    between,
    details_of,
    entity_of,
    iso,
    notes_of,
    pages_of,
    summary_of,
)
from .dashboard import changes, grid, set_up, shown, source, write_home, write_hours

pytestmark = [pytest.mark.freeze_time(NOW), pytest.mark.usefixtures("energy")]

ALL = "energy:home,energy:grid,energy:export,energy:solar,energy:battery,energy:gas,energy:water"
MORNING = {"start_time": "2026-02-17T08:00", "end_time": "2026-02-17T11:00"}


def near(value):
    return pytest.approx(value, rel=1e-4, abs=1e-3)


def changes_of(entity):
    return [row[1] for row in entity["buckets"]["rows"]]


@pytest.mark.parametrize("zone", ["Europe/Berlin"])
@pytest.mark.parametrize("more", [[], [BATTERY_BY_DIRECTION], [HOME_METER]])
async def test_meters_equal_the_dashboard_across_a_clock_change(hass, past, mcp, more):
    await write_home(past, SOURCES + more, "2025-10-23T22:00", 101)

    for first, last, period in (("26", "27", "hour"), ("24", "28", "day")):
        start, end = at(f"2025-10-{first}T00:00"), at(f"2025-10-{last}T00:00")
        expected = await shown(hass, SOURCES + more, start, end, period)
        reply = await mcp.history(ALL, **between(start, end), period=period)

        for meter, buckets in expected.items():
            entity = reply["entities"][meter]
            assert entity["summary"]["change"] == near(sum(buckets.values()))
            assert entity["buckets"]["rows"] == [[iso(key), near(n)] for key, n in buckets.items()]
        assert [item["unit"] for item in reply["entities"].values()] == ["kWh"] * 5 + ["m³", "L"]
        assert "incomplete" not in notes_of(reply)


async def test_random_set_ups_equal_the_dashboard(hass, past, mcp):
    end = at("00:00")
    for metadata, sums in energy_home.hourly_sums(97):
        statistic_id, *unit = metadata.values()
        await past.hourly(statistic_id, end - 97 * HOUR, [{"sum": n} for n in sums], *unit)

    for seed in range(30):
        random = Random(seed)
        sources = energy_home.random_sources(random)
        days, period = random.choice([(1, "hour"), (4, "day")])
        start = end - days * 24 * HOUR
        await set_up(hass, sources)
        expected = await shown(hass, sources, start, end, period)
        reply = await mcp.history(ALL, **between(start, end), period=period)

        assert reply["entities"].keys() == expected.keys(), seed
        for meter, buckets in expected.items():
            entity = reply["entities"][meter]
            assert changes_of(entity) == [near(n) for n in buckets.values()], (seed, meter)
        for gas in (item["stat_energy_from"] for item in sources if item["type"] == "gas"):
            assert reply["entities"]["energy:gas"]["unit"] == energy_home.shown_units(sources)[gas]


# The cost sensors write meanwhile, which a database in memory does not survive.
@pytest.mark.parametrize("persistent_database", [True])
async def test_a_device_pays_the_dashboards_share_of_the_grid_in_random_set_ups(hass, past, mcp):
    start, end = at("2026-02-16T00:00"), at("00:00")
    for metadata, sums in energy_home.hourly_sums(24):
        statistic_id, *unit = metadata.values()
        await past.hourly(statistic_id, start, [{"sum": n} for n in sums], *unit)
    await write_hours(past, "plug:use", start, [1] * 24)
    await past.write("sensor.price", [(start - HOUR, 1)], unit_of_measurement="EUR/kWh")
    priced = {"entity_energy_price": "sensor.price"}

    checked = 0
    for seed in range(20):
        sources = energy_home.random_sources(Random(seed))
        if not any(item["type"] == "grid" and item["stat_energy_from"] for item in sources):
            continue
        await set_up(hass, [item | priced if item["type"] == "grid" else item for item in sources])
        hours = energy_home.consumption(sources, await changes(hass, sources, start, end, "hour"))
        plug = await entity_of(mcp, "plug:use", **between(start, end), period="hour")

        for (_, _, cost), used in zip(plug["buckets"]["rows"], hours.values(), strict=True):
            whole = used.solar + used.battery + used.grid
            if 1.2 * whole + 0.02 < 1:
                # The plug used more than the home, so the mix is not to be trusted.
                assert cost == 1, seed
            else:
                # The battery's part costs something if it was charged from the grid.
                assert used.grid / whole - 0.006 < cost < 1 - used.solar / whole + 0.006, seed
                checked += 1
    assert checked > 200


async def test_a_battery_that_the_sun_charges_in_a_home_with_no_solar_source(hass, past, mcp):
    await set_up(hass, [grid("sensor.peak"), BATTERY_BY_DIRECTION])
    for name, kwh in (("peak", 12), ("car_to_home", 3.6), ("sun_to_car", 12)):
        await write_hours(past, f"sensor.{name}", "08:00", [kwh])

    reply = await mcp.history("energy:home, energy:battery", **MORNING)

    assert [item["summary"]["change"] for item in reply["entities"].values()] == [15.6, -8.4]


async def test_pages_habits_and_a_chart(hass, past, mcp):
    start, end = at("2026-01-01T00:00"), at("2026-01-29T00:00")
    await write_home(past, SOURCES[1:3], start, 28 * 24)
    hours = (await shown(hass, SOURCES[1:3], start, end, "hour"))["energy:home"]
    window = between(start, end)

    pages = await pages_of(mcp, "energy:home", **window, period="hour")
    habit = await entity_of(mcp, "energy:home", **window, period="hour_of_day")
    blocks = await mcp.content("get_history", entity_id="energy:home", chart=True, **window)

    assert len(pages) > 1
    assert details_of(pages, "energy:home") == [[iso(key), near(n)] for key, n in hours.items()]
    assert changes_of(habit) == [near(sum(list(hours.values())[hour::24])) for hour in range(24)]
    assert [block["type"] for block in blocks] == ["text", "image"]


async def test_a_flow_that_runs_backwards_is_zero_in_the_dashboards_buckets(hass, past, mcp):
    await set_up(hass, [grid("sensor.net"), source("solar", "sensor.panels")])
    await write_hours(past, "sensor.net", "08:00", [3, -1, 2])
    await write_hours(past, "sensor.panels", "08:00", [0, 4, 1])

    by_hour = await mcp.history("energy:home, energy:grid", **MORNING)
    by_day = await summary_of(mcp, "energy:home", start_time="7d")

    assert by_hour["entities"]["energy:home"]["summary"]["change"] == 10
    assert by_hour["entities"]["energy:grid"]["summary"]["change"] == 4
    assert "ran backwards" in notes_of(by_hour)
    assert by_day["change"] == 9


async def test_the_balance_stands_in_where_the_home_meter_has_no_statistics(hass, past, mcp):
    await set_up(hass, [grid("sensor.peak"), HOME_METER])
    await write_hours(past, "sensor.peak", "08:00", [1, 1, 1])
    await write_hours(past, "sensor.main_panel", "09:00", [5, 6])

    reply = await mcp.history("energy:home", **MORNING, period="hour")

    assert changes_of(reply["entities"]["energy:home"]) == [1, 5, 6]
    assert "where that has no statistics" in notes_of(reply)


async def test_whole_months_are_judged_by_the_month(hass, past, mcp):
    await set_up(hass, [grid("sensor.net")])
    await write_hours(past, "sensor.net", "2026-01-10T23:00", [3, -1])

    months = await summary_of(mcp, "energy:home", start_time="2025-12-01", end_time="2026-02-01")
    days = await summary_of(mcp, "energy:home", start_time="2026-01-01", end_time="2026-02-01")

    assert (months["change"], days["change"]) == (2, 3)


async def test_a_comparison_ends_where_the_statistics_do(hass, past, mcp):
    await set_up(hass, [grid("sensor.peak"), source("solar", "sensor.panels")])
    await write_hours(past, "sensor.peak", "2026-02-16T00:00", [1] * 24 + [2] * 9)
    await write_hours(past, "sensor.panels", "00:00", [1] * 9)

    reply = await mcp.history("energy:home", start_time="today", compare="previous")

    entity = reply["entities"]["energy:home"]
    assert (entity["summary"]["change"], entity["compared"]["summary"]["change"]) == (27, 9)
    assert "compared time may be incomplete: sensor.panels has no data" in notes_of(reply)


async def test_the_home_costs_its_tariffs_less_the_compensation(hass, past, mcp):
    peak = grid("sensor.peak", "sensor.out", stat_cost="bill:peak", stat_compensation="bill:out")
    await set_up(hass, [peak, grid("sensor.night", stat_cost="bill:night")])
    for name, kwh, money in (("peak", 4, 2), ("night", 6, 1.5), ("out", 1, 0.25)):
        await write_hours(past, f"sensor.{name}", "08:00", [kwh])
        await past.hourly(f"bill:{name}", "08:00", [{"sum": money}], "EUR")

    reply = await mcp.history("energy:home, energy:grid", **MORNING)

    summaries = [entity["summary"] for entity in reply["entities"].values()]
    assert [(item["change"], item["cost"]) for item in summaries] == [(9, 3.25), (10, 3.5)]


async def test_the_battery_says_both_directions(hass, past, mcp):
    await set_up(hass, [SOURCES[3]])
    await write_hours(past, "sensor.discharged", "08:00", [1, 0, 2])
    await write_hours(past, "sensor.charged", "08:00", [0, 5, 0])

    reply = await mcp.history("energy:battery", **MORNING)

    assert reply["entities"]["energy:battery"]["summary"]["change"] == -2
    assert "discharged (3) minus charged (5)" in notes_of(reply)


@pytest.fixture
async def compiled(hass, past, freezer):
    """Each five minutes from 09:00 to 11:40, 0.1 kWh is bought. From 10:30, 0.2 more is made."""
    freezer.move_to("2026-02-17T11:42:00+08:00")
    await set_up(hass, [grid("sensor.peak"), source("solar", "sensor.panels")])
    times = [at("08:51") + 300 * index for index in range(34)]
    bought = [(moment, round(50 + index / 10, 1)) for index, moment in enumerate(times)]
    made = [(moment, round(9 + max(index - 19, 0) / 5, 1)) for index, moment in enumerate(times)]
    await past.write("sensor.peak", bought, **ENERGY)
    await past.write("sensor.panels", made, **ENERGY)
    await past.compile("08:50", "11:40")


async def test_five_minute_statistics_give_the_latest_hour_and_the_edges(compiled, past, mcp):
    await past.write("light.desk", [("08:00", "off"), ("10:20", "on"), ("10:40", "off")])

    to_now = await mcp.history("energy:home", start_time=iso("09:00"), period="hour")
    cut = await mcp.history("energy:home", **between("10:15", "10:45"), period="5minute")
    late_start = await summary_of(mcp, "energy:home", start_time=iso("10:45"))
    lit = await mcp.history("energy:home", start_time=iso("09:00"), only_if="light.desk=on")

    assert changes_of(to_now["entities"]["energy:home"]) == [1.2, 2.4, 2.4]
    assert "Counted up to" not in notes_of(to_now)
    assert changes_of(cut["entities"]["energy:home"]) == [0.1, 0.1, 0.1, 0.3, 0.3, 0.3]
    assert "shared out" not in notes_of(cut)
    assert late_start["change"] == 3.3
    assert lit["entities"]["energy:home"]["summary"]["change"] == 0.8
    assert "estimates" not in notes_of(lit)
    await past.write("light.desk", [("10:51", "on"), ("10:53", "off")])
    brief = await mcp.history("energy:home", start_time=iso("09:00"), only_if="light.desk=on")
    assert "short stretches are estimates" in notes_of(brief)


async def test_a_source_that_lags_or_is_missing_is_named(compiled, hass, past, mcp):
    solar = [source("solar", key) for key in ("sensor.panels", "sensor.shed")]
    await set_up(hass, [grid("utility:bought"), *solar])
    await write_hours(past, "utility:bought", "06:00", [1, 1, 1])

    reply = await mcp.history("energy:home", start_time=iso("06:30"))

    assert reply["entities"]["energy:home"]["summary"]["change"] == 3.7
    for part in (
        f"utility:bought has no data after {iso('09:00')}",
        f"sensor.panels has no data before {iso('08:00')}",
        "sensor.shed has no data.",
        f"Counted up to {iso('11:00')}, where the statistics end",
        "shared out evenly",
    ):
        assert part in notes_of(reply)


async def test_hours_with_no_statistics_are_noted(hass, past, mcp):
    await set_up(hass, [grid("sensor.peak")])
    await write_hours(past, "sensor.peak", "08:00", [1, None, 2])

    holed = await mcp.history("energy:home", **MORNING, period="hour")
    after = await mcp.history("energy:home", start_time=iso("10:00"))

    assert changes_of(holed["entities"]["energy:home"]) == [1, None, 2]
    assert "Some hours have no statistics" in notes_of(holed)
    assert "Some hours have no statistics" not in notes_of(after)


async def test_a_false_reset_in_a_source_is_named_and_left_out(hass, past, mcp):
    await set_up(hass, [grid("sensor.peak")])
    rows = [{"sum": 1, "state": 500}, {"sum": 502, "state": 501}]
    await past.hourly("sensor.peak", at("08:00") - HOUR, rows, "kWh", "energy")

    reply = await mcp.history("energy:home", **MORNING)

    summary = reply["entities"]["energy:home"]["summary"]
    assert (summary["change"], summary["dashboard_change"]) == (1, 501)
    assert "A source gave a false reading: sensor.peak" in notes_of(reply)
    assert f"first near {iso('08:00')}" in notes_of(reply)


@pytest.mark.parametrize("zone", ["Asia/Kolkata"])
async def test_a_zone_off_the_hour_shares_an_hour_out(hass, past, mcp):
    await set_up(hass, [grid("sensor.peak")])
    await write_hours(past, "sensor.peak", "2026-02-15T23:30", [2, 4])

    reply = await mcp.history("energy:grid", **between("2026-02-16T00:00", "2026-02-17T00:00"))

    assert reply["entities"]["energy:grid"]["summary"]["change"] == 5
    assert "shared out evenly" in notes_of(reply)


@pytest.mark.parametrize(
    ("units", "unit", "change"),
    [
        (("Wh", "kWh"), "kWh", 1.001),
        (("L", "m³"), "m³", 1.001),
        (("thm", "thm"), "thm", 2),
        (("thm", "kWh"), "kWh", 30.3001),
    ],
)
async def test_gas_keeps_the_unit_that_its_sources_share(hass, past, mcp, units, unit, change):
    await set_up(hass, [source("gas", "sensor.hob"), source("gas", "sensor.boiler")])
    await write_hours(past, "sensor.hob", "08:00", [1], units[0])
    await write_hours(past, "sensor.boiler", "08:00", [1], units[1])

    entity = await entity_of(mcp, "energy:gas", **MORNING)

    assert (entity["unit"], entity["summary"]["change"]) == (unit, change)


async def test_what_a_sum_cannot_answer_points_to_its_sources(hass, past, mcp):
    await set_up(hass, [grid("sensor.peak"), source("gas", "sensor.a"), source("gas", "sensor.b")])
    for statistic_id, unit in (("sensor.peak", "kWh"), ("sensor.a", "kWh"), ("sensor.b", "m³")):
        await write_hours(past, statistic_id, "08:00", [1], unit)

    for meter, arguments, words in (
        ("energy:grid", {"period": "raw"}, "has no rows"),
        ("energy:grid", {"above": 1}, "has no rows"),
        ("energy:grid", {"attribute": "last_reset"}, "has no rows"),
        ("energy:grid", between("01:00", "02:00"), "No data in this window"),
        ("energy:gas", {}, "cannot be added up"),
    ):
        reply = await mcp.history(meter, **arguments)
        assert not reply["success"]
        problem = reply["problems"][meter]
        assert words in problem["error"]
        assert (await summary_of(mcp, problem["suggestions"][0]))["change"] == 1
