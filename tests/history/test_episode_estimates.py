"""Episodes of a time whose states are purged."""

from itertools import accumulate, pairwise
import json
from random import Random

import pytest

from homeassistant.helpers import entity_registry as er
from homeassistant.setup import async_setup_component

from .energy.dashboard import source
from .energy.priced import PricedHome, grid
from .past import CELSIUS, DAY, ENERGY, HOUR, NOW, POWER, at, between, iso, notes_of, summary_of
from .test_episodes import ask, rows_of, times_of
from .test_properties import SEEDS
from .views.unusual.asking import add_device

pytestmark = pytest.mark.freeze_time(NOW)

WATTS, METER, LINK = "sensor.dishwasher_power", "sensor.dishwasher_energy", "binary_sensor.link"
FIRST = at("2026-01-01T00:00+08:00")
JANUARY = between(FIRST, FIRST + 31 * DAY)
PURGE = at("2026-02-07T04:12+08:00")
# Each takes 90 minutes and 1.51 kWh, and one spans midnight.
STARTS = [FIRST + number * 2 * DAY + (23.5 if number == 3 else 19.4) * HOUR for number in range(23)]
PROGRAMME = ((0, 2000), (20, 100), (70, 2280), (90, 1))


def washes(starts):
    return [
        (FIRST, 1),
        *((start + 60 * minute, watts) for start in starts for minute, watts in PROGRAMME),
    ]


def hours_of(rows):
    """Return what core compiles of a measurement, from the first of January."""
    steps = [
        (at(start), at(end), value) for (start, value), (end, _) in pairwise([*rows, (NOW, 0)])
    ]
    found = []
    for hour in range(int(FIRST), int(at(NOW)), HOUR):
        parts = [(min(end, hour + HOUR) - max(start, hour), value) for start, end, value in steps]
        values = [value for seconds, value in parts if seconds > 0]
        mean = sum(seconds * value for seconds, value in parts if seconds > 0) / HOUR
        found.append({"mean": mean, "min": min(values), "max": max(values)})
    return found


async def record_power(past, rows, *, purge=PURGE, has_statistics=True):
    await past.write(WATTS, rows, **POWER if has_statistics else {"unit_of_measurement": "W"})
    if has_statistics:
        await past.hourly(WATTS, FIRST, hours_of(rows), "W", "power")
    await past.purge(purge)


async def record_meter(past, rows):
    sums = [round(total, 2) for total in accumulate(hour["mean"] / 1000 for hour in hours_of(rows))]
    await past.hourly(METER, FIRST, [{"sum": it, "state": it} for it in sums], "kWh", "energy")
    readings = [(FIRST + HOUR * number + 3590, it) for number, it in enumerate(sums)]
    await past.write(METER, [row for row in readings if row[0] > PURGE], **ENERGY)


async def test_how_often_the_dishwasher_ran_last_month(past, mcp):
    await record_power(past, washes(STARTS))

    reply = await ask(mcp, "dishwasher", limit=1, **JANUARY)

    overall, [row] = reply["overall"][WATTS], rows_of(reply)
    assert (overall["count"], overall["estimated"], row["estimated"]) == (16, True, True)
    assert overall["mean_energy_kwh"] == pytest.approx(1.51, rel=0.01)
    assert overall["usual_start"][:2] == "19"
    assert (row["peak"], "first" in row) == (2280, False)
    assert "estimated from hourly figures" in notes_of(reply)
    assert len(json.dumps(reply)) < 1500
    assert (await ask(mcp, WATTS, min_seconds=5000, **JANUARY))["count"] == 16
    assert (await ask(mcp, WATTS, min_seconds=4 * HOUR, **JANUARY))["count"] == 0
    assert (await ask(mcp, WATTS, days=["sat", "sun"], **JANUARY))["count"] == 5


@pytest.mark.parametrize("minutes", [-300, -10, 10, 25, 37, 80, 100])
async def test_nothing_counts_twice_or_is_lost_where_states_begin(past, mcp, minutes):
    await record_power(past, washes(STARTS), purge=STARTS[18] + 60 * minutes)

    reply = await ask(mcp, WATTS, start_time=iso(FIRST))

    rows = rows_of(reply)
    assert [row["energy_kwh"] for row in rows] == [pytest.approx(1.51, rel=0.01)] * 23
    assert [row["estimated"] for row in rows].count(None) == (5 if minutes < 0 else 4)
    # The runs that states tell of give the times.
    assert (reply["overall"][WATTS]["median_seconds"], reply["overall"][WATTS]["usual_end"]) == (
        5400,
        "20:54",
    )


async def test_a_run_goes_on_into_states_that_begin_just_after_the_hour(past, mcp):
    start = STARTS[18] + 17 * 60
    await record_power(past, washes([start]), purge=start + 60)

    [row] = rows_of(await ask(mcp, WATTS, start_time=iso(FIRST)))

    assert (row["end"], row["energy_kwh"]) == (iso(start + 5400), pytest.approx(1.51, rel=0.03))


async def test_a_month_with_no_run_says_what_it_rests_on(past, mcp):
    await record_power(past, washes(STARTS[18:]))

    reply = await ask(mcp, WATTS, **JANUARY)

    assert (reply["count"], reply["overall"][WATTS]["estimated"]) == (0, True)
    assert "ranged from 1 to 1 W" in notes_of(reply)


async def test_an_energy_meter_alone_tells_of_runs(hass, entry, past, mcp):
    add_device(hass, entry, "Plug", "switch.dishwasher", METER)
    await past.write("switch.dishwasher", [(FIRST, "on")])
    await record_meter(past, washes(STARTS))

    reply = await ask(mcp, "dishwasher", start_time=iso(FIRST))

    assert list(reply["overall"]) == [METER]
    assert (reply["count"], reply["overall"][METER]["estimated"]) == (23, True)
    assert reply["overall"][METER]["mean_energy_kwh"] == pytest.approx(1.51, rel=0.02)
    assert "peak" not in reply["columns"]


async def test_a_meter_stands_in_for_a_power_with_no_statistics(past, mcp):
    await record_meter(past, washes(STARTS))
    await record_power(past, washes(STARTS), has_statistics=False)

    reply = await ask(mcp, "dishwasher", start_time=iso(FIRST))

    assert (list(reply["overall"]), reply["count"]) == ([WATTS], 23)
    assert [row["estimated"] for row in rows_of(reply)].count(None) == 4
    assert not (await ask(mcp, "dishwasher", above=1000, **JANUARY))["success"]


async def test_a_threshold_on_any_measurement(past, mcp):
    warm = [(FIRST + number * DAY + 13.5 * HOUR, 27) for number in (3, 9, 20)]
    rows = sorted(
        [(FIRST, 21), *warm, *((start + 4 * HOUR, 21) for start, _ in warm), (at("11:00"), 22)]
    )
    await past.write("sensor.attic", rows, **CELSIUS)
    await past.hourly("sensor.attic", FIRST, hours_of(rows), "°C", "temperature")
    await past.purge(PURGE)

    above = await ask(mcp, "sensor.attic", above=25, **JANUARY)
    below = await ask(mcp, "sensor.attic", below=25, **JANUARY)
    inside = await ask(mcp, "sensor.attic", above=22, below=25, **JANUARY)

    assert times_of(above) == [(iso(it), iso(it + 4 * HOUR), 4 * HOUR) for it, _ in warm[::-1]]
    assert below["overall"]["sensor.attic"]["seconds"] == 31 * DAY - 12 * HOUR
    assert not inside["success"]


@pytest.mark.parametrize("entity_id", [WATTS, METER])
async def test_what_cycles_within_the_hour_is_an_error(past, mcp, entity_id):
    hours = range(int((at(NOW) - FIRST) / HOUR))
    await past.hourly(
        WATTS, FIRST, [{"mean": 30, "min": 0, "max": 90} for _ in hours], "W", "power"
    )
    await past.hourly(METER, FIRST, [{"sum": n * 0.03} for n in hours], "kWh", "energy")
    await past.write(WATTS, [("11:00", 90)], **POWER)
    await past.write(METER, [("11:00", 34)], **ENERGY)

    reply = await ask(mcp, entity_id, **JANUARY)

    assert not reply["success"]
    assert "Hourly figures cannot tell" in notes_of(reply)


async def test_purged_states_with_no_statistics_are_an_error(hass, entry, past, mcp):
    add_device(hass, entry, "Plug", "switch.dishwasher", "sensor.dishwasher_voltage", WATTS)
    await past.write("switch.dishwasher", [(FIRST, "on")])
    await past.write("sensor.dishwasher_voltage", [("11:00", 230)], unit_of_measurement="V")
    await record_power(past, washes(STARTS), has_statistics=False)

    reply = await ask(mcp, "device:Plug", **JANUARY)

    assert not reply["success"]
    assert "keeps states for 10 days" in reply["error"]


async def register(hass, past, freezer, entity_id, rows, *, since=FIRST, **attributes):
    """Record an entity of the registry, in a home whose other entities go back to the purge."""
    domain, _, key = entity_id.partition(".")
    freezer.move_to(iso(since))
    er.async_get(hass).async_get_or_create(domain, "test", key, suggested_object_id=key)
    freezer.move_to(NOW)
    await past.write(entity_id, rows, **attributes)
    await past.write("sensor.other", [(FIRST, 1), (PURGE + 1, 2)])
    await past.purge(PURGE)


async def test_a_connection_is_known_from_the_purge(hass, past, mcp, freezer):
    rows = [(FIRST, "on"), ("08:00", "off"), ("08:30", "on")]
    await register(hass, past, freezer, LINK, rows, device_class="connectivity")

    week = await ask(mcp, LINK, state="off", start_time="7d")
    month = await ask(mcp, LINK, state="off", start_time="30d")
    summary = await summary_of(mcp, LINK, start_time="7d")
    before = await summary_of(mcp, LINK, **between("01:00", "02:00"))

    assert times_of(week) == [(iso("08:00"), iso("08:30"), 1800)]
    others = ({}, {"group_by": "all"}, {"only_if": [f"{LINK}=on"], "entity": "sensor.other"})
    replies = [await mcp.history(it.pop("entity", LINK), start_time="7d", **it) for it in others]
    for reply in (week, *replies):
        assert notes_of(reply).count("is assumed; it may have been unavailable") == 1
    assert "assumed" not in notes_of(await mcp.history(LINK, start_time=iso("07:59")))
    assert month["overall"][LINK]["covered_from"] == iso(PURGE + 1)
    assert summary["states"]["on"]["seconds"] == 7 * DAY - 1800
    assert before["states"]["on"]["seconds"] == HOUR


async def test_a_row_that_changed_only_attributes_shows_the_state_before(hass, past, mcp, freezer):
    rows = [(FIRST, "on"), ("08:00", "on", {"address": "10.0.0.2"})]
    await register(hass, past, freezer, LINK, rows, device_class="connectivity")

    assert (await summary_of(mcp, LINK))["states"]["on"]["seconds"] == DAY
    assert "assumed" not in notes_of(await mcp.history(LINK))


@pytest.mark.parametrize(
    ("entity_id", "earlier", "state"),
    [("person.anna", "not_home", "home"), (LINK, "on", "unavailable")],
)
async def test_a_first_change_into_a_state_had_none_before_it(
    hass, past, mcp, freezer, entity_id, earlier, state
):
    rows = [(FIRST, earlier), ("08:00", state), ("08:30", earlier)]
    await register(hass, past, freezer, entity_id, rows)

    reply = await ask(mcp, entity_id, state=state, start_time="7d")
    converse = await ask(mcp, entity_id, state=earlier, start_time="7d")

    assert (reply["count"], "kept only from" in notes_of(reply)) == (1, False)
    assert ("is assumed" in notes_of(reply)) is (state != "unavailable")
    assert f"kept only from {iso('08:00')}" in notes_of(converse)


@pytest.mark.parametrize("case", ["new", "comes back", "not loaded at a start"])
async def test_no_past_is_invented(hass, past, mcp, freezer, case):
    rows = [(FIRST, "unavailable"), ("08:00", "on")] if case == "comes back" else [("08:00", "off")]
    if case == "not loaded at a start":
        await past.restart("05:00", "05:01")
    since = at("07:59") if case == "new" else FIRST
    await register(hass, past, freezer, LINK, rows, since=since, device_class="connectivity")

    entity = (await mcp.history(LINK))["entities"][LINK]

    assert entity["covered_from"] == iso("08:00")


@pytest.mark.parametrize("seed", SEEDS)
async def test_random_runs_keep_their_count_and_energy_as_the_purge_moves_on(past, mcp, seed):
    random, rows, kwh = Random(f"runs {seed}"), [(FIRST, 0.5)], []
    moment = FIRST + DAY
    while moment < at(NOW) - 2 * DAY:
        kwh.append(0)
        for _ in range(random.randint(1, 5)):
            watts, seconds = random.randint(60, 2500), 60 * random.randint(3, 45)
            rows.append((moment, watts))
            moment, kwh[-1] = moment + seconds, kwh[-1] + watts * seconds / 3.6e6
        rows.append((moment, 0.5))
        moment += 60 * random.randint(150, 3000)
    await record_power(past, rows, purge=FIRST)

    for row in sorted(random.sample(rows[1:-9], 12)):
        await past.purge(row[0] - 1)
        reply = await ask(mcp, WATTS, start_time=iso(FIRST))

        assert [it["energy_kwh"] for it in rows_of(reply)] == pytest.approx(
            kwh[::-1], rel=0.1, abs=0.002
        )


@pytest.fixture
async def home(hass, past, freezer):
    # Before a client, which closes the list of routes.
    assert await async_setup_component(hass, "energy", {})
    return PricedHome(past, freezer)


async def test_what_a_wash_costs_at_the_prices_of_its_hours(home, past, mcp):
    hours = range(int((at(NOW) - FIRST) / HOUR))
    await home.imported("utility:use", FIRST, [5 for _ in hours])
    await home.imported("utility:cost", FIRST, [2.5 if n % 24 == 19 else 0.5 for n in hours], "EUR")
    await home.configure(grid("utility:use", stat_cost="utility:cost"))
    await record_power(past, washes(STARTS[4:]))

    reply = await ask(mcp, "dishwasher", start_time=iso(FIRST), limit=1)

    # Of 1.51 kWh, 0.693 are used before 20:00.
    assert reply["overall"][WATTS]["mean_cost"] == pytest.approx(
        0.693 * 0.5 + 0.817 * 0.1, abs=0.002
    )
    overall = reply["overall"][WATTS]
    assert overall["cost"] == pytest.approx(19 * overall["mean_cost"], rel=0.01)
    assert reply["currency"] == "EUR"
    assert len(json.dumps(reply)) < 2000


async def test_only_a_home_with_solar_power_hears_that_it_is_free(home, past, mcp):
    hours = range(int((at(NOW) - FIRST) / HOUR))
    for name in ("utility:use", "roof:made"):
        await home.imported(name, FIRST, [5 for _ in hours])
    await home.imported("utility:cost", FIRST, [1 for _ in hours], "EUR")
    await home.configure(
        grid("utility:use", stat_cost="utility:cost"), source("solar", "roof:made")
    )
    await record_power(past, washes(STARTS))

    assert "solar power as free" in notes_of(await ask(mcp, WATTS, **JANUARY))


async def test_the_pauses_between_runs_are_one_more_than_the_runs(past, mcp):
    await record_power(past, washes(STARTS))

    assert (await ask(mcp, WATTS, below=5, **JANUARY))["count"] == 17


async def test_no_start_in_part_of_an_hour_is_only_an_estimate(past, mcp):
    await record_power(past, washes(STARTS))

    near = await ask(mcp, WATTS, between="19:00-19:30", **JANUARY)
    far = await ask(mcp, WATTS, between="09:00-09:30", **JANUARY)

    assert "times are rough" in notes_of(near)
    assert (far["count"], "times are rough" in notes_of(far)) == (0, False)


@pytest.mark.parametrize("start", [FIRST, FIRST + 12 * DAY])
async def test_a_meter_that_catches_up_did_not_run_then(past, mcp, start):
    hours = range(31 * 24)
    sums = accumulate(1.2 * (hour % 48 == 19) for hour in hours)
    rows = [None if 3 <= n / 24 < 12 else {"sum": it} for n, it in zip(hours, sums, strict=True)]
    await past.hourly(METER, FIRST, rows, "kWh", "energy")
    await past.write(METER, [("11:00", 34)], **ENERGY)

    reply = await ask(mcp, METER, **between(start, FIRST + 30 * DAY))

    assert [row["energy_kwh"] for row in rows_of(reply)] == [1.2] * (11 if start == FIRST else 9)
    assert "unknown" in notes_of(reply)


async def test_a_timeline_says_that_statistics_are_missing(past, mcp):
    hours = hours_of(washes(STARTS))
    hours[5 * 24 : 25 * 24] = [None] * 20 * 24
    await past.hourly(WATTS, FIRST, hours, "W", "power")
    await past.write(WATTS, [("11:00", 1)], **POWER)

    reply = await mcp.history(WATTS, view="timeline", **JANUARY)

    assert reply["count"] == 6
    assert f"no value for up to {20 * DAY:,} s; runs then are unknown" in notes_of(reply)


async def test_a_timeline_has_estimated_runs_too(past, mcp):
    await record_power(past, washes(STARTS))

    reply = await mcp.history("dishwasher", view="timeline", **between(FIRST, FIRST + DAY))

    [row] = rows_of(reply)
    assert (row["state"], reply["notes"]) == ("ran", [])
    assert row["detail"].endswith("1.51 kWh; times estimated from hourly figures")
