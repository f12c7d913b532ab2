"""The Energy dashboard's costs, and estimates from its prices."""

import random

import pytest

from custom_components.ha_claude_mcp.history.energy import amounts
from homeassistant.components.homeassistant.exposed_entities import async_expose_entity
from homeassistant.setup import async_setup_component

from ...mcp import Mcp
from ..columns import column
from ..past import (
    ENERGY,
    HOUR,
    NOW,
    POWER,
    at,
    between,
    details_of,
    entity_of,
    iso,
    notes_of,
    pages_of,
    summary_of,
)
from .priced import COST, GRID, PLUG, PRICE, PricedHome, grid

pytestmark = pytest.mark.freeze_time(NOW)

MORNING = between("2026-02-17T06:00+08:00", "2026-02-17T10:00+08:00")
BILLED = grid("utility:use", stat_cost="utility:cost")


@pytest.fixture
async def home(past, freezer):
    # This adds routes, which must come before the first client.
    assert await async_setup_component(past.hass, "energy", {})
    return PricedHome(past, freezer)


@pytest.fixture
async def spot(home):
    """2 kWh at 0.10, 1 at 0.50, none at 0.30 and 4 at -0.05; then 1 at 0.20 after 10:00."""
    await home.live(("05:00", PRICE, 0.1), ("05:00", GRID, 100))
    await home.configure(grid(entity_energy_price=PRICE), moment="05:00")
    await home.live(
        *(("06:30", GRID, 102), ("07:00", PRICE, 0.5), ("07:30", GRID, 103)),
        *(("08:00", PRICE, 0.3), ("09:00", PRICE, -0.05), ("09:30", GRID, 107)),
        *(("10:00", PRICE, 0.2), ("10:30", GRID, 108)),
    )
    await home.past.write(PLUG, [("05:00", 0), ("06:30", 1000), ("09:30", 0)], **POWER)
    return home


@pytest.mark.parametrize("kept", ["states", "both", "statistics"])
async def test_a_meter_costs_what_the_dashboard_shows(spot, mcp, kept):
    if kept != "states":
        await spot.past.compile("05:00", "10:00" if kept == "both" else "11:00")
        assert await spot.dashboard(COST, "06:00", "10:00") == pytest.approx([0.2, 0.5, 0, -0.2])
    if kept == "statistics":
        await spot.past.purge("11:00")

    reply = await mcp.history(GRID, period="hour", **between("06:00", "11:00"))

    entity = reply["entities"][GRID]
    assert (entity["summary"]["cost"], entity["summary"]["currency"]) == (0.7, "EUR")
    assert column(entity, "cost") == [0.2, 0.5, 0, -0.2, 0.2]
    assert "estimated_cost" not in entity["summary"]
    assert "cost" not in notes_of(reply)


async def test_the_edges_of_a_window_are_exact(spot, mcp):
    await spot.past.compile("05:00", "10:00")

    for start, end, cost in (("06:20", "09:20", 0.7), ("06:40", "09:40", 0.3)):
        assert (await summary_of(mcp, GRID, period="total", **between(start, end)))["cost"] == cost


async def test_a_cost_follows_only_if_and_every_kind_of_bucket(spot, mcp):
    dear = await summary_of(mcp, GRID, only_if=[f"{PRICE}>0.15"], **MORNING)
    fine = await entity_of(mcp, GRID, period="5minute", **between("07:25", "07:40"))
    habit = await entity_of(mcp, GRID, period="hour_of_day", **MORNING)

    assert (dear["change"], dear["cost"]) == (1, 0.5)
    assert column(fine, "cost") == [0, 0.5, 0]
    assert column(habit, "cost")[5:8] == column(habit, "cost_per_day")[5:8] == [None, 0.2, 0.5]


async def test_a_past_price_is_not_todays(home, mcp):
    await home.live(("05:00", GRID, 0))
    await home.configure(grid(number_energy_price=0.1), moment="05:00")
    await home.live(("06:30", GRID, 2))
    await home.configure(grid(number_energy_price=0.4), moment="08:00")
    await home.live(("08:30", GRID, 3))
    await home.past.write(PLUG, [("05:00", 1000)], **POWER)

    assert (await summary_of(mcp, GRID, **MORNING))["cost"] == 0.6
    plug = await entity_of(mcp, PLUG, period="hour", **MORNING)
    assert column(plug, "estimated_cost") == [0.1, 0.1, 0.4, 0.4]


async def test_a_power_is_priced_hour_by_hour(spot, mcp):
    reply = await mcp.history(PLUG, period="hour", **MORNING)
    fine = await entity_of(mcp, PLUG, period="5minute", **between("06:55", "07:05"))
    dear = await summary_of(mcp, PLUG, only_if=[f"{PRICE}>0.4"], **MORNING)

    entity = reply["entities"][PLUG]
    assert column(entity, "estimated_cost") == [0.05, 0.5, 0.3, -0.025]
    assert (entity["summary"]["estimated_cost"], entity["summary"]["currency"]) == (0.825, "EUR")
    assert "cost" not in entity["summary"]
    assert reply["notes"] == []
    assert "only part" not in notes_of(reply)
    assert column(fine, "estimated_cost") == [0.00833, 0.0417]
    assert dear["estimated_cost"] == 0.5


@pytest.mark.parametrize(
    ("state", "attributes"),
    [
        (250, {"unit_of_measurement": "EUR/MWh", "state_class": "total"}),
        (0.25, {"unit_of_measurement": "EUR", "state_class": "total"}),
        (0.25, {}),
    ],
)
async def test_units_of_price_and_energy(home, mcp, state, attributes):
    await home.past.write(PRICE, [("05:00", state)], **attributes)
    await home.configure(grid(entity_energy_price=PRICE))
    watt_hours = ENERGY | {"unit_of_measurement": "Wh"}
    await home.past.write(PLUG, [("05:00", 0), ("07:30", 2000)], **watt_hours)

    assert (await summary_of(mcp, PLUG, **MORNING))["estimated_cost"] == 0.5


async def test_two_tariffs_over_more_hours_than_a_page(home, mcp):
    rng, start, count = random.Random(14), at("2026-01-05T00:00"), 40 * 24
    is_peak = [7 <= index % 24 < 23 for index in range(count)]
    # After the first day the sun covers each noon.
    use = [0 if i > 24 and i % 24 == 12 else rng.uniform(0.1, 2) for i in range(count)]
    device = [rng.uniform(0, 1) for _ in range(count)]
    for name, price in (("peak", 0.4), ("night", 0.1)):
        own = [kwh * (peak == (name == "peak")) for kwh, peak in zip(use, is_peak, strict=True)]
        await home.imported(f"utility:{name}", start, own)
        await home.imported(f"utility:{name}_cost", start, [kwh * price for kwh in own], "USD")
    await home.imported("plug:use", start, device)
    await home.configure(
        *(grid(f"utility:{name}", stat_cost=f"utility:{name}_cost") for name in ("peak", "night"))
    )
    window = between(start, start + count * HOUR)
    expected = [kwh * (0.4 if peak else 0.1) for kwh, peak in zip(device, is_peak, strict=True)]

    pages = await pages_of(mcp, "plug:use", period="hour", **window)
    peak = await pages_of(mcp, "utility:peak", period="hour", **window)

    summary = pages[0]["entities"]["plug:use"]["summary"]
    assert (summary["estimated_cost"], summary["currency"]) == (round(sum(expected), 2), "USD")
    assert [row[-1] for row in details_of(pages, "plug:use")] == pytest.approx(expected, abs=1e-3)
    # One hour in 24 has a borrowed price, which is too little for a note.
    assert "similar hour" not in notes_of(pages[0])
    booked = await home.dashboard("utility:peak_cost", start, start + count * HOUR)
    assert peak[0]["entities"]["utility:peak"]["summary"]["cost"] == round(sum(booked), 2)
    assert [row[-1] for row in details_of(peak, "utility:peak")] == pytest.approx(booked, abs=1e-3)


@pytest.mark.parametrize(("item", "key"), [("utility:use", "cost"), (PLUG, "estimated_cost")])
async def test_a_cost_of_part_of_the_window_says_so(home, mcp, item, key):
    await home.imported("utility:use", "06:00", [1, 1, 1, 1])
    await home.imported("utility:cost", "06:00", [None, None, 0.2, 0.3], "EUR")
    await home.past.write(PLUG, [("05:00", 1000)], **POWER)
    await home.configure(BILLED)

    reply = await mcp.history(item, period="hour", **MORNING)
    early = await mcp.history(item, **between("06:00", "08:00"))

    assert reply["entities"][item]["summary"][key] == 0.5
    assert column(reply["entities"][item], key) == [None, None, 0.2, 0.3]
    assert f"up to 2 kWh between {iso('06:00')} and {iso('08:00')}" in notes_of(reply)
    assert early["entities"][item]["summary"][key] is None
    assert f"{key} is null" in notes_of(early)


async def test_use_while_the_price_is_unavailable_is_not_free(spot, mcp):
    await spot.live(("10:59", PRICE, "unavailable"), ("11:30", GRID, 111))

    reply = await mcp.history(GRID, start_time=iso("10:00"))

    assert reply["entities"][GRID]["summary"]["cost"] == 0.2
    assert f"up to 3 kWh between {iso('11:30')}" in notes_of(reply)


async def test_core_books_nothing_for_an_outage(spot, mcp):
    await spot.past.restart("08:10", "09:10")

    assert f"up to 4 kWh between {iso('09:30')}" in notes_of(await mcp.history(GRID, **MORNING))


@pytest.mark.parametrize("zone", ["Asia/Kolkata"])
async def test_hours_that_are_not_those_of_the_statistics(spot, mcp):
    await spot.past.compile("05:30", "10:30")

    entity = await entity_of(mcp, GRID, period="hour", **between("06:00", "10:00"))

    assert column(entity, "cost") == [0.2, 0.5, 0, -0.2]


@pytest.fixture
async def bills(home):
    for name, changes in {"use": [2, 1], "sold": [0, 3], "solar": [1, 5], "night": [1, 0]}.items():
        await home.imported(f"utility:{name}", "06:00", changes)
    await home.imported("utility:gas", "06:00", [1, 1], "m³")
    for name, changes in {"cost": [2, 1.5], "pay": [0, 0.25], "gas_cost": [1, 2]}.items():
        await home.imported(f"utility:{name}", "06:00", changes, "EUR")
    sources = [
        BILLED | {"stat_energy_to": "utility:sold", "stat_compensation": "utility:pay"},
        {"type": "solar", "stat_energy_from": "utility:solar"},
        {"type": "gas", "stat_energy_from": "utility:gas", "stat_cost": "utility:gas_cost"},
    ]
    await home.configure(*sources)
    return sources


async def test_export_is_paid_and_solar_has_no_cost(bills, mcp):
    reply = await mcp.history("utility:sold, utility:solar, utility:gas", **MORNING)

    sold, solar, gas = (entity["summary"] for entity in reply["entities"].values())
    assert (sold["cost"], gas["cost"]) == (-0.25, 3)
    assert "currency" not in solar
    assert "money received" in notes_of(reply)


async def test_the_energy_meters(bills, mcp):
    names = ("home", "grid", "export", "gas", "solar")

    reply = await mcp.history(", ".join(f"energy:{n}" for n in names), period="hour", **MORNING)

    entities = reply["entities"]
    costs = [entities[f"energy:{name}"]["summary"].get("cost") for name in names]
    assert costs == [3.25, 3.5, -0.25, 3, None]
    assert column(entities["energy:home"], "cost")[:2] == [2, 1.25]
    assert "import (3.5) less the pay for export (0.25)" in notes_of(reply)
    assert "only part" not in notes_of(reply)


async def test_a_tariff_with_no_price_is_missing_from_the_bill(bills, home, mcp):
    await home.configure(BILLED, grid("utility:night"))

    reply = await mcp.history("energy:home", **MORNING)

    assert reply["entities"]["energy:home"]["summary"]["cost"] == 3.5
    assert "export" not in notes_of(reply)
    assert f"up to 1 kWh between {iso('06:00')} and {iso('07:00')}" in notes_of(reply)


async def test_an_energy_meter_and_its_cost_end_together(spot, mcp):
    # The reading of 10:30 is in no statistics yet.
    await spot.past.compile("05:00", "10:10")

    summary = await summary_of(mcp, "energy:grid", start_time=iso("06:00"))

    assert (summary["change"], summary["cost"]) == (7, 0.5)


async def test_only_electricity_is_estimated(spot, mcp):
    await spot.past.write("sensor.food", [("07:00", 1)], **ENERGY | {"unit_of_measurement": "kcal"})
    stored = ENERGY | {"state_class": "measurement", "device_class": "energy_storage"}
    await spot.past.write("sensor.stored", [("07:00", 1)], **stored)
    await spot.past.write("sensor.dead", [("07:00", "unavailable")], **POWER)

    reply = await mcp.history("sensor.food, sensor.stored, sensor.dead", **MORNING)
    attribute = await mcp.history(GRID, attribute="state_class", **MORNING)

    assert len(reply["entities"]) == 3
    assert "cost" not in str(reply) + str(attribute)


async def test_each_episode_has_the_prices_of_its_hours(spot, mcp):
    rows = [("04:00", 600), ("04:30", 0), ("06:30", 2000), ("07:00", 1000), ("07:30", 0)]
    await spot.past.write("sensor.oven", [*rows, ("08:10", 3000), ("08:30", 0)], **POWER)

    reply = await mcp.history("sensor.oven", view="episodes")

    assert reply["columns"][-2:] == ["energy_kwh", "cost"]
    assert [row[-2:] for row in reply["rows"]] == [[1, 0.3], [1.5, 0.35], [0.3, None]]
    assert reply["currency"] == "EUR"
    overall = reply["overall"]["sensor.oven"]
    assert list(overall.items())[-2:] == [("energy_kwh", 2.8), ("cost", None)]
    assert "solar" not in notes_of(reply)
    assert "has no cost if" in notes_of(reply)


@pytest.fixture
def reads(monkeypatch):
    """The ids that are read for costs and prices."""
    found = []

    def watch(name):
        read = getattr(amounts, name)

        def watched(*arguments, **named):
            found.extend(item for item in arguments if "." in str(item) and isinstance(item, str))
            return read(*arguments, **named)

        monkeypatch.setattr(amounts, name, watched)

    watch("read_amounts")
    watch("read_prices")
    return found


async def test_prices_are_read_once_and_only_in_a_home_that_has_them(spot, mcp, reads):
    for index in range(3):
        await spot.past.write(f"sensor.lamp_{index}", [("05:00", 10)], **POWER)

    assert str(await mcp.history("sensor.lamp_*", period="total")).count("'estimated_cost'") == 3
    assert sorted(reads) == [GRID, COST, PRICE]

    await spot.configure(grid())
    assert "cost" not in str(await mcp.history(f"sensor.lamp_*, {GRID}"))
    assert len(reads) == 3


@pytest.mark.parametrize("options", [{"exposed_only": False}, {"exposed_only": True}])
@pytest.mark.parametrize(
    ("also", "cost", "estimate"), [(GRID, None, None), (PRICE, None, 0.825), (COST, 0.5, 1.02)]
)
async def test_costs_and_prices_are_for_those_who_may_read_them(
    spot, entry, options, hass_client, also, cost, estimate, reader_token
):
    allowed = {GRID, PLUG, also}
    for entity_id in (GRID, PLUG, PRICE, COST):
        async_expose_entity(spot.hass, "conversation", entity_id, entity_id in allowed)
    mcp = Mcp(
        await (hass_client() if options["exposed_only"] else hass_client(reader_token(allowed)))
    )

    reply = await mcp.history(f"{GRID}, {PLUG}", **MORNING)
    episodes = await mcp.history(PLUG, view="episodes", **MORNING)

    meter, plug = (entity["summary"] for entity in reply["entities"].values())
    assert meter.get("cost") == cost
    assert plug.get("estimated_cost") == pytest.approx(estimate, abs=0.011)
    assert ("cost" in episodes["columns"]) == (estimate is not None)
    assert COST not in str(reply)
    assert ("expose that sensor" in notes_of(reply)) == (cost is None)


@pytest.fixture
def reader_token(hass_read_only_user, hass_read_only_access_token):
    def allow(ids):
        policy = {entity_id: {"read": True} for entity_id in ids}
        hass_read_only_user.mock_policy({"entities": {"entity_ids": policy}})
        return hass_read_only_access_token

    return allow


# The idle recorder can hold the only connection of an in-memory database.
@pytest.mark.parametrize("persistent_database", [True])
@pytest.mark.parametrize("options", [{"exposed_only": True}])
async def test_exposing_the_cost_sensor_as_advised_gives_the_cost(
    spot, entry, options, hass_client
):
    mcp = Mcp(await hass_client())
    async_expose_entity(spot.hass, "conversation", GRID, True)
    hidden = await mcp.history(GRID, **MORNING)
    async_expose_entity(spot.hass, "conversation", COST, True)
    shown = await mcp.history(GRID, **MORNING)

    assert "cost" not in hidden["entities"][GRID]["summary"]
    assert "expose that sensor" in notes_of(hidden)
    assert shown["entities"][GRID]["summary"]["cost"] == 0.5
    assert "No cost" not in notes_of(shown)
