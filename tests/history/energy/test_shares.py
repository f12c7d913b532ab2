"""What the home used of its own, what a unit cost, and what no device accounts for."""

import pytest

from homeassistant.components.homeassistant.exposed_entities import async_expose_entity

from ..columns import column
from ..past import ENERGY, NOW, POWER, between, entity_of, notes_of, summary_of
from .dashboard import set_up, source
from .priced import PricedHome, grid

pytestmark = pytest.mark.freeze_time(NOW)

MORNING = between("2026-02-17T06:00+08:00", "2026-02-17T10:00+08:00")
GRID = grid("sensor.use", stat_cost="sensor.cost", stat_energy_to="sensor.sold")
SOLAR = source("solar", "sensor.solar")
BATTERY = {"type": "battery", "stat_energy_from": "sensor.out", "stat_energy_to": "sensor.in"}


@pytest.fixture
async def home(energy, past, freezer):
    home = PricedHome(past, freezer)
    flows = {"use": [2, 1, 0, 0], "sold": [0, 0, 3, 0], "solar": [0, 1, 5, 2]}
    for name, changes in flows.items():
        await home.imported(f"sensor.{name}", "06:00", changes)
    await home.imported("sensor.cost", "06:00", [0.8, 0.2, 0, 0], "EUR")
    await home.configure(GRID, SOLAR)
    return home


async def test_the_sun_that_was_not_exported_is_self_used(home, mcp):
    solar = await summary_of(mcp, "energy:solar", **MORNING)
    used = await summary_of(mcp, "energy:home", **MORNING)
    late = await summary_of(mcp, "energy:solar", **MORNING, between="08:00-09:00")

    assert (solar["self_used"], solar["self_used_percent"]) == (5, 62.5)
    assert (used["change"], used["self_sufficiency_percent"]) == (8, 62.5)
    assert (late["self_used"], late["self_used_percent"]) == (2, 40)


async def test_what_a_battery_exports_in_the_dark_is_no_sun(home, mcp):
    await home.imported("sensor.sold", "06:00", [4, 0, 3, 0])
    await home.imported("sensor.out", "06:00", [4, 0, 0, 0])
    await home.imported("sensor.in", "06:00", [0, 0, 0, 0])
    await home.configure(GRID, SOLAR, BATTERY)

    assert (await summary_of(mcp, "energy:solar", **MORNING))["self_used"] == 5


@pytest.mark.parametrize("exported", [None, "sensor.new"])
async def test_with_export_unmetered_self_use_is_not_known(home, mcp, exported):
    await home.imported("sensor.new", "09:00", [1])
    await home.configure(GRID | {"stat_energy_to": exported}, SOLAR)

    solar = await summary_of(mcp, "energy:solar", **MORNING)

    assert (solar["change"], solar["self_used"], solar["self_used_percent"]) == (8, None, None)


@pytest.mark.parametrize("options", [{"exposed_only": True}])
async def test_a_hidden_export_meter_does_not_show_in_self_use(hass, home, mcp):
    for name in ("solar", "sold"):
        hass.states.async_set(f"sensor.{name}", "unknown", ENERGY)
        async_expose_entity(hass, "conversation", f"sensor.{name}", name == "solar")

    solar = await summary_of(mcp, "energy:solar", **MORNING)

    assert (solar["change"], solar["self_used"]) == (8, None)


async def test_the_price_paid_is_the_cost_for_each_unit(home, past, mcp):
    await past.write("sensor.plug", [("05:00", 0), ("06:00", 1000), ("07:00", 0)], **POWER)

    first_hour = await summary_of(mcp, "energy:grid", **MORNING, between="06:00-07:00")

    assert (await summary_of(mcp, "energy:grid", **MORNING))["price_paid"] == 0.3333
    assert (first_hour["cost"], first_hour["price_paid"]) == (0.8, 0.4)
    assert (await summary_of(mcp, "sensor.plug", **MORNING))["price_paid"] == 0.4


async def test_unmetered_is_the_home_less_each_device_once(hass, home, mcp):
    assert not (await mcp.history("energy:unmetered", **MORNING))["success"]
    await home.imported("sensor.circuit", "06:00", [1, 1, 0.5, 0])
    await home.imported("sensor.oven", "06:00", [1, 0, 0, 0])
    oven = {"stat_consumption": "sensor.oven", "included_in_stat": "sensor.circuit"}
    await set_up(hass, [GRID, SOLAR], [{"stat_consumption": "sensor.circuit"}, oven])

    entity = await entity_of(mcp, "energy:unmetered", **MORNING, period="hour")

    assert column(entity, "change") == [1, 1, 1.5, 2]
    assert (entity["summary"]["change"], entity["summary"]["estimated_cost"]) == (5.5, 0.5)

    await home.past.write("sensor.kettle", [("05:00", 0)], **POWER, friendly_name="Kettle power")
    assert "dashboard: sensor.kettle." in notes_of(await mcp.history("energy:unmetered", **MORNING))
    assert "no price for this" in notes_of(await mcp.history("energy:export", **MORNING))

    await home.imported("sensor.circuit", "06:00", [9, 9, 9, 9])
    assert "more than the home" in notes_of(await mcp.history("energy:unmetered", **MORNING))


async def test_a_meter_that_catches_up_changes_no_share(hass, home, mcp):
    flows = {
        "solar2": [3, None, None, 9],
        "sold2": [2] * 4,
        "use2": [2, None, None, 6],
        "oven": [1.5] * 4,
    }
    for name, changes in (flows | {"in": [0] * 4, "out": [0] * 4}).items():
        await home.imported(f"sensor.{name}", "06:00", changes)

    await set_up(
        hass,
        [
            grid("sensor.use2", stat_energy_to="sensor.sold2"),
            source("solar", "sensor.solar2"),
            BATTERY,
        ],
    )
    assert (await summary_of(mcp, "energy:solar", **MORNING))["self_used"] == 4
    await set_up(hass, [grid("sensor.use2")], [{"stat_consumption": "sensor.oven"}])
    assert (await summary_of(mcp, "energy:unmetered", **MORNING))["change"] == 2
