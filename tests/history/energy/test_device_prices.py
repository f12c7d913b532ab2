"""What a device pays for a kWh: by its source, its quarter of an hour, and no standing charge."""

from random import Random
from zoneinfo import ZoneInfo

import pytest

from custom_components.ha_claude_mcp.history.energy.prices import Tariff, grid_prices
from homeassistant.components.homeassistant.exposed_entities import async_expose_entity
from homeassistant.setup import async_setup_component

from ..columns import column
from ..past import ENERGY, HOUR, NOW, POWER, at, between, entity_of, notes_of, summary_of
from ..views.unusual.asking import add_device
from .dashboard import source
from .priced import GRID, PLUG, PRICE, PricedHome, grid

pytestmark = pytest.mark.freeze_time(NOW)

MORNING = between("2026-02-17T06:00+08:00", "2026-02-17T10:00+08:00")
BILLED = grid("utility:use", stat_cost="utility:cost")
BATTERY = {"type": "battery", "stat_energy_from": "cell:out", "stat_energy_to": "cell:in"}


@pytest.fixture
async def home(past, freezer):
    assert await async_setup_component(past.hass, "energy", {})
    return PricedHome(past, freezer)


async def hourly_costs(mcp, item=PLUG, **window):
    return column(await entity_of(mcp, item, period="hour", **window or MORNING), "estimated_cost")


@pytest.fixture
async def sunny(home):
    """The grid supplies all, half, nothing and nothing, at 0.30."""
    flows = {"use": [2, 1, 0, 0], "sold": [0, 0, 3, 0], "solar": [0, 1, 5, 2]}
    for name, changes in flows.items():
        await home.imported(f"utility:{name}", "06:00", changes)
    await home.imported("utility:cost", "06:00", [0.6, 0.3, 0, 0], "EUR")
    await home.configure(
        BILLED | {"stat_energy_to": "utility:sold"}, source("solar", "utility:solar")
    )
    await home.past.write(PLUG, [("05:00", 0), ("06:00", 1000), ("10:00", 0)], **POWER)


async def test_solar_power_is_free(sunny, mcp):
    reply = await mcp.history(PLUG, **between("08:00", "10:00"))
    episodes = await mcp.history(PLUG, view="episodes")

    assert await hourly_costs(mcp) == [0.3, 0.15, 0, 0]
    assert reply["entities"][PLUG]["summary"]["estimated_cost"] == 0
    assert "solar power as free" in notes_of(reply)
    assert "similar hour" not in notes_of(reply)
    assert episodes["rows"][0][-2:] == [4, 0.45]


async def test_the_share_is_not_known_before_the_utility_reports(sunny, home, mcp):
    await home.imported("utility:solar", "06:00", [0, 1, 5, 2, 1])
    await home.past.write("sensor.pump", [("05:00", 1000)], **POWER)

    assert await hourly_costs(mcp, "sensor.pump", **between("09:00", "11:00")) == [0, None]


@pytest.mark.parametrize("options", [{"exposed_only": True}])
async def test_a_hidden_solar_meter_does_not_show_in_a_cost(home, mcp, options):
    await home.live(("05:00", PRICE, 0.3), ("05:00", GRID, 100))
    await home.past.write("sensor.panels", [("05:00", 0), ("06:30", 9)], **ENERGY)
    await home.past.write(PLUG, [("05:00", 1000)], **POWER)
    await home.configure(grid(entity_energy_price=PRICE), source("solar", "sensor.panels"))
    for entity_id in (GRID, PLUG, PRICE, "sensor.panels"):
        async_expose_entity(home.hass, "conversation", entity_id, entity_id != "sensor.panels")

    assert await hourly_costs(mcp) == [0.3] * 4
    assert "as if all of it were bought" in notes_of(await mcp.history(PLUG))


async def test_a_battery_gives_back_what_it_was_charged_with(home, mcp):
    # 2 kWh go in from the grid at 0.10, then 1 from the sun. The grid then asks 0.50.
    flows = {"utility:use": [3, 0, 0, 0, 1], "utility:solar": [0, 2, 0, 0, 0]}
    flows |= {"cell:in": [2, 1, 0, 0, 0], "cell:out": [0, 0, 1, 1, 1]}
    for name, changes in flows.items():
        await home.imported(name, "05:00", changes)
    await home.imported("utility:cost", "05:00", [0.3, 0, 0, 0, 0.5], "EUR")
    await home.configure(BILLED, BATTERY, source("solar", "utility:solar"))
    await home.past.write(PLUG, [("04:00", 1000)], **POWER)

    assert await hourly_costs(mcp) == [0, 0, 0.1, 0.3]


def flat(_):
    return 0.25


def cheap_nights(hour):
    return 0.1 if hour % 24 < 6 else 0.4


def cheap_from_one(hour):
    return 0.1 if 1 <= hour % 24 < 7 else 0.4


def moving(hour):
    return 0.25 + Random(hour).uniform(-0.01, 0.01)


CHARGES = {
    "none": lambda _: 0,
    "first hour": lambda hour: 0.6 * (hour % 24 == 0),
    "last hour": lambda hour: 0.6 * (hour % 24 == 23),
    "every hour": lambda _: 0.025,
}


@pytest.mark.parametrize(
    ("days", "price", "charge"),
    [
        *((days, flat, charge) for days in (1, 5) for charge in CHARGES),
        *((5, price, charge) for price in (cheap_nights, cheap_from_one) for charge in CHARGES),
        (5, moving, "none"),
        (5, moving, "first hour"),
    ],
)
async def test_a_standing_charge_is_in_the_bill_but_in_no_price(home, mcp, days, price, charge):
    random, start, hours = Random(2), at("00:00") - days * 24 * HOUR, range(days * 24)
    use = [round(random.uniform(1, 2), 2) for _ in hours]
    bill = [kwh * price(hour) + CHARGES[charge](hour) for hour, kwh in enumerate(use)]
    await home.imported("utility:use", start, use)
    await home.imported("utility:cost", start, bill, "EUR")
    await home.imported("plug:use", start, [1] * len(hours))
    await home.configure(BILLED)
    yesterday = between("2026-02-16T00:00", "00:00")

    costs = await hourly_costs(mcp, "plug:use", **yesterday)

    slack = 0.02 if price is moving else 0.001
    assert costs == pytest.approx([price(hour) for hour in hours[-24:]], abs=slack)
    assert (await summary_of(mcp, "utility:use", **yesterday))["cost"] == round(sum(bill[-24:]), 2)


async def test_a_standing_charge_in_a_daily_bill(home, mcp):
    start, daily = at("2026-02-12T00:00"), [1, 2, 1.5, 3, 0.5]
    await home.imported("utility:use", start, [kwh for kwh in daily for _ in range(24)])
    lumps = [cost for kwh in daily for cost in [0] * 23 + [24 * kwh * 0.25 + 0.6]]
    await home.imported("utility:cost", start, lumps, "EUR")
    await home.imported("plug:use", start, [1] * 120)
    await home.configure(BILLED)

    assert await hourly_costs(mcp, "plug:use", **between("2026-02-16", "00:00")) == [0.25] * 24


@pytest.mark.parametrize(
    ("currency", "unit", "state", "shown"),
    [
        *(
            ("EUR", unit, 30, 30)
            for unit in ("ct/kWh", "Cent/kWh", "c€/kWh", "€ct/kWh", "ct. / kWh")
        ),
        ("USD", "¢/kWh", 30, 30),
        ("GBP", "p/kWh", 30, 30),
        ("GBP", "GBp/kWh", 30, 30),
        ("NOK", "øre/kWh", 30, 30),
        ("SEK", "Öre/kWh", 30, 30),
        ("CHF", "Rp./kWh", 30, 30),
        ("EUR", "ct/MWh", 30_000, 30),
        ("EUR", "ct/Wh", 0.03, 30),
        ("GBP", "GBP/kWh", 0.3, None),
        ("IDR", "Rp/kWh", 0.3, None),
        ("PHP", "P/kWh", 0.3, None),
        ("CAD", "C$/kWh", 0.3, None),
        ("EUR", "€/MWh", 300, None),
    ],
)
async def test_a_price_in_hundredths(home, mcp, currency, unit, state, shown):
    await home.hass.config.async_update(currency=currency)
    await home.live(("05:00", PRICE, state), ("05:00", GRID, 100), price_unit=unit)
    await home.configure(grid(entity_energy_price=PRICE), moment="05:00")
    await home.live(("06:30", GRID, 101))
    await home.past.write(PLUG, [("05:00", 0), ("06:30", 1)], **ENERGY)

    reply = await mcp.history(f"{GRID}, {PLUG}", **MORNING)

    meter, plug = (entity["summary"] for entity in reply["entities"].values())
    assert (meter["cost"], plug["estimated_cost"], meter.get("dashboard_cost")) == (0.3, 0.3, shown)
    assert ("hundredths" in notes_of(reply)) == bool(shown)


async def test_quarter_hours_have_their_own_prices_while_states_are_kept(home, mcp):
    prices = zip(("05:00", "07:15", "07:30", "08:00"), (0.1, 0.3, 0.4, 0.2), strict=True)
    await home.past.write(PRICE, prices, unit_of_measurement="EUR/kWh", state_class="measurement")
    await home.configure(grid(entity_energy_price=PRICE))
    await home.past.write(PLUG, [("05:00", 0), ("07:00", 10_000), ("07:15", 0)], **POWER)
    await home.past.write("sensor.car", [("05:00", 0), ("07:10", 1.5), ("07:15", 2.5)], **ENERGY)
    await home.past.write("sensor.oven", [("05:00", 0), ("07:20", 6000), ("07:40", 0)], **POWER)

    async def costs():
        reply = await mcp.history(f"{PLUG}, sensor.car, sensor.oven", **MORNING)
        return [entity["summary"]["estimated_cost"] for entity in reply["entities"].values()]

    episodes = await mcp.history(f"{PLUG}, sensor.oven", view="episodes")
    fine = await entity_of(mcp, "sensor.oven", period="5minute", **between("07:25", "07:35"))

    assert await costs() == [0.25, 0.25, 0.7]
    assert [row[-1] for row in episodes["rows"]] == [0.7, 0.25]
    assert column(fine, "estimated_cost") == [0.15, 0.2]
    await home.past.compile("05:00", "10:00")
    await home.past.purge("11:00")
    assert await costs() == [0.75, 0.75, 0.6]


async def test_a_reading_just_after_a_quarter_has_its_price_in_an_episode_too(home, mcp):
    prices = [("05:00", 0.1), ("07:15", 0.3)]
    await home.past.write(PRICE, prices, unit_of_measurement="EUR/kWh", state_class="measurement")
    await home.configure(grid(entity_energy_price=PRICE))
    await home.past.write(
        "binary_sensor.car", [("05:00", "off"), ("07:00", "on"), ("07:30", "off")]
    )
    await home.past.write("sensor.car", [("05:00", 0), ("07:15:02", 2), ("07:29", 3)], **ENERGY)

    episodes = await mcp.history("binary_sensor.car, sensor.car", view="episodes", state="on")

    assert (await summary_of(mcp, "sensor.car", **MORNING))["estimated_cost"] == 0.5
    assert episodes["rows"][0][-2:] == [3, 0.5]


async def test_only_consumers_of_electricity_have_an_estimate(home, entry, mcp):
    await home.past.write(PRICE, [("05:00", 0.3)], unit_of_measurement="EUR/kWh")
    await home.configure(grid(entity_energy_price=PRICE))
    add_device(home.hass, entry, "Cellar", "sensor.cellar_volume", "sensor.cellar_energy")
    gas = ENERGY | {"unit_of_measurement": "m³", "device_class": "gas"}
    await home.past.write("sensor.cellar_volume", [("05:00", 0), ("07:00", 9)], **gas)
    meters = ["cellar_energy", "solar_panels", "battery_discharge", "district_heating_energy"]
    for name in meters:
        await home.past.write(f"sensor.{name}", [("05:00", 0), ("07:00", 90)], **ENERGY)
    for name, watts in (("grid_power", 9000), ("pump", 1000)):
        await home.past.write(f"sensor.{name}", [("05:00", watts)], **POWER)

    ranked = await mcp.history("class:energy|power", sort="-cost", limit=3, **MORNING)
    named = await mcp.history([f"sensor.{name}" for name in (*meters, "grid_power")], **MORNING)
    episodes = await mcp.history("sensor.grid_power", view="episodes", **MORNING)

    assert {key: item["sort_value"] for key, item in ranked["entities"].items()} == {
        "sensor.pump": 1.2
    }
    assert len(named["entities"]) == 5
    assert "cost" not in str(named) + str(episodes["columns"])


def peak_at(peak):
    return lambda hour: {0: 0.45, 1: 0.3, 23: 0.3}.get((hour - peak) % 24, 0.2)


def dear_at_eleven(hour):
    return 0.1 if hour % 24 < 6 or 13 <= hour % 24 < 16 else 0.4


def varied(hour):
    return round(Random(hour).uniform(1, 2), 2)


def with_a_battery(use):
    return lambda hour: use(hour) * (dear_at_eleven(hour) == 0.1 or hour % 24 == 23)


# The price, the use and the standing charge of each hour. Midnight UTC is at 08:00.
BILLS = {
    "a peak at midnight UTC": (peak_at(8), varied, CHARGES["none"]),
    "that peak, with even use": (peak_at(8), lambda _: 1, CHARGES["none"]),
    "a battery home": (dear_at_eleven, with_a_battery(varied), CHARGES["none"]),
    "that home, with even use": (dear_at_eleven, with_a_battery(lambda _: 1), CHARGES["none"]),
    "a charge": (flat, varied, CHARGES["first hour"]),
    "a charge, with even use": (flat, lambda _: 1, CHARGES["first hour"]),
    "a late charge, with even use": (flat, lambda _: 1, CHARGES["last hour"]),
    "a charge on a cheap night": (cheap_nights, lambda _: 1, CHARGES["first hour"]),
    "one odd day": (cheap_from_one, lambda hour: 1 + (hour == 24), CHARGES["none"]),
}
LONG_BILLS = {
    "a peak at the home's midnight": (peak_at(0), varied, CHARGES["none"]),
    "a charge at midnight UTC": (flat, varied, lambda hour: 0.6 * (hour % 24 == 8)),
    "a charge that rises": (flat, varied, lambda hour: (hour % 24 == 0) * (0.5 + (hour > 99) / 5)),
}


@pytest.mark.parametrize(
    ("days", "name"),
    [*((days, name) for days in (1, 2, 9) for name in BILLS), *((9, name) for name in LONG_BILLS)],
)
def test_a_price_is_told_from_a_standing_charge(days, name):
    price, use, charge = (BILLS | LONG_BILLS)[name]
    hours = {at("2026-02-01T00:00+08:00") + index * HOUR: index for index in range(days * 24)}
    kwh = {hour: use(index) for hour, index in hours.items()}
    cost = {hour: use(index) * price(index) + charge(index) for hour, index in hours.items()}

    found = grid_prices([Tariff(kwh=kwh, cost=cost)], "EUR", ZoneInfo("Asia/Taipei")).by_hour

    expected = {hour: price(index) for hour, index in hours.items() if kwh[hour]}
    assert {hour: found[hour] for hour in expected} == pytest.approx(expected)


async def test_a_standing_charge_in_the_only_hour_that_is_asked_for(home, mcp):
    start = at("2026-02-16T00:00")
    await home.imported("utility:use", start, [1] * 24)
    await home.imported("utility:cost", start, [0.85] + [0.25] * 23, "EUR")
    await home.imported("plug:use", start, [1] + [0] * 23)
    await home.configure(BILLED)

    assert await hourly_costs(mcp, "plug:use", **between(start, start + HOUR)) == [0.25]


# Import, solar and export from 06:00 on, and what a kW then costs in each hour.
DOUBTS = {
    "import in a lump": ([0, 0, 0, 0, 9], [0.05] * 5, [0] * 5, [0.3] * 4),
    "no solar rows": ([1] * 5, [0, None, None, None, None], [1.2] * 5, [0.3] * 4),
    "a hole in export": ([1] * 5, [3] * 5, [2, None, 4, 2, 2], [0.15, 0.3, 0.3, 0.15]),
}


@pytest.mark.parametrize(("use", "solar", "sold", "costs"), DOUBTS.values(), ids=DOUBTS)
async def test_an_hour_whose_mix_is_in_doubt_counts_as_bought(home, mcp, use, solar, sold, costs):
    for name, changes in (("use", use), ("solar", solar), ("sold", sold)):
        await home.imported(f"utility:{name}", "06:00", changes)
    await home.imported("utility:cost", "06:00", [kwh * 0.3 for kwh in use], "EUR")
    await home.configure(
        BILLED | {"stat_energy_to": "utility:sold"}, source("solar", "utility:solar")
    )
    await home.past.write(PLUG, [("05:00", 0), ("06:00", 1000), ("10:00", 0)], **POWER)

    reply = await mcp.history(PLUG, **MORNING)
    episodes = await mcp.history(PLUG, view="episodes")

    assert await hourly_costs(mcp) == costs
    assert episodes["rows"][0][-1] == pytest.approx(sum(costs))
    assert all("count as all bought" in notes_of(item) for item in (reply, episodes))


async def test_an_inverter_that_sleeps_leaves_no_doubt(home, mcp):
    flows = {"utility:use": [0] * 4, "utility:solar": [3, None, None, None]}
    for name, changes in (flows | {"cell:in": [2, 0, 0, 0], "cell:out": [0, 1, 1, 0]}).items():
        await home.imported(name, "06:00", changes)
    await home.imported("utility:cost", "06:00", [0] * 4, "EUR")
    await home.configure(BILLED, BATTERY, source("solar", "utility:solar"))
    await home.past.write(PLUG, [("05:00", 0), ("06:00", 1000), ("09:00", 0)], **POWER)

    reply = await mcp.history(PLUG, **between("06:00", "09:00"))

    assert reply["entities"][PLUG]["summary"]["estimated_cost"] == 0
    assert "all bought" not in notes_of(reply)
    assert "only part" not in notes_of(reply)
