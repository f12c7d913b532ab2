"""Rankings of the Energy dashboard's devices, and by cost."""

import pytest

from homeassistant.setup import async_setup_component

from ..energy.dashboard import set_up, write_hours
from ..energy.priced import GRID, PLUG, PRICE, PricedHome, grid
from ..past import ENERGY, NOW, POWER, between, notes_of
from .test_summaries import ranked

pytestmark = pytest.mark.freeze_time(NOW)

MORNING = between("2026-02-17T06:00+08:00", "2026-02-17T10:00+08:00")


@pytest.fixture
async def home(past, freezer):
    """The price is 0.10 until 08:00, and then 0.50. The oven uses more, and the dryer later."""
    assert await async_setup_component(past.hass, "energy", {})
    home = PricedHome(past, freezer)
    await home.live(("05:00", PRICE, 0.1), ("05:00", GRID, 100))
    await home.configure(grid(entity_energy_price=PRICE), moment="05:00")
    await home.live(
        *(("06:30", GRID, 104), ("07:30", GRID, 105), ("08:00", PRICE, 0.5)),
        *(("08:30", GRID, 107), ("09:30", GRID, 108)),
    )
    await past.write("sensor.oven", [("05:00", 0), ("06:30", 3)], **ENERGY)
    watt_hours = ENERGY | {"unit_of_measurement": "Wh"}
    await past.write("sensor.dryer", [("05:00", 0), ("08:30", 2000)], **watt_hours)
    await past.write(PLUG, [("05:00", 500)], **POWER)
    return home


async def test_cost_is_the_dashboards_or_else_an_estimate(home, mcp):
    appliances = await mcp.history("*", sort="-cost", limit=9, **MORNING)
    reply = await mcp.history("class:energy|power", sort="-cost", limit=9, **MORNING)

    assert ranked(reply) == [("grid", 2), ("dryer", 1), ("plug", 0.6), ("oven", 0.3)]
    assert ranked(appliances) == ranked(reply)[1:]
    assert reply["ranking"]["unit"] == "EUR"
    assert "cost or estimated_cost" in notes_of(reply)


async def test_estimates_are_ranked_apart(home, mcp):
    reply = await mcp.history("class:energy|power", sort="-estimated_cost", limit=2, **MORNING)

    assert ranked(reply) == [("dryer", 1), ("plug", 0.6)]
    assert reply["ranking"] == {"sort": "-estimated_cost", "count": 3, "unit": "EUR"}
    assert GRID in notes_of(reply)


async def test_the_dashboards_devices_with_one_that_is_only_a_statistic(home, past, mcp):
    await write_hours(past, "cloud:car", "05:00", [0, 0, 2.5, 0, 0])
    ids = ("sensor.dryer", "cloud:car", "sensor.oven")
    sources = [grid(entity_energy_price=PRICE)]
    await set_up(past.hass, sources, [{"stat_consumption": item} for item in ids])

    for sort, expected in (
        ("-change", [("sensor.oven", 3), ("cloud:car", 2.5)]),
        ("-energy_kwh", [("sensor.oven", 3), ("cloud:car", 2.5)]),
        ("-cost", [("sensor.dryer", 1), ("sensor.plug", 0.6)]),
        ("cost", [("cloud:car", 0.25), ("sensor.oven", 0.3)]),
    ):
        reply = await mcp.history("energy:devices", sort=sort, limit=2, **MORNING)

        assert [(key, item["sort_value"]) for key, item in reply["entities"].items()] == expected
        # With the plug, which is not on the dashboard.
        assert reply["ranking"]["count"] == 4
        assert not any({"rows", "buckets"} & item.keys() for item in reply["entities"].values())
