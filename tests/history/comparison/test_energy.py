"""Costs and the Energy dashboard's meters, compared."""

import pytest

from homeassistant.setup import async_setup_component

from ..energy.priced import PricedHome, grid
from ..past import NOW, notes_of
from .test_cases import ask, day

pytestmark = pytest.mark.freeze_time(NOW)

USE, COST = "utility:use", "utility:cost"


@pytest.fixture
async def home(past, freezer):
    """One kWh in each hour of six days, and two today."""
    assert await async_setup_component(past.hass, "energy", {})
    home = PricedHome(past, freezer)
    await home.configure(grid(USE, stat_cost=COST))
    await home.imported(USE, day(6, -1), [0] + [1] * 144 + [2] * 12)
    return home


async def test_costs_have_a_difference_and_a_median(home, mcp):
    hours = [price for price in (0.1, 0.2, 0.9, 5, 5, 0.5) for _ in range(24)]
    await home.imported(COST, day(6, -1), [0, *hours, *[1] * 12], "EUR")

    previous, _ = await ask(mcp, USE)
    typical, _ = await ask(mcp, USE, "typical")

    assert previous["difference"] == {"change": 12, "cost": 6}
    assert typical["summary"] == {"change": 12, "cost": 4.2}
    assert typical["usual_range"]["cost"] == [1.2, 10.8]


@pytest.mark.parametrize("compare", ["previous", "typical"])
async def test_a_cost_that_is_partly_known_is_not_compared(home, mcp, compare):
    await home.imported(COST, day(1, 6), [0] + [1] * 29, "EUR")

    compared, notes = await ask(mcp, USE, compare)

    assert compared["difference"] == {"change": 12}
    assert "The cost is not compared" in notes


async def test_the_home_is_compared_unless_one_source_lacks_much_of_a_window(home, mcp):
    solar = {"type": "solar", "stat_energy_from": "inverter:solar"}
    await home.configure(grid(USE), solar)
    await home.imported("inverter:solar", day(2, -1), [0] + [1] * 60)

    alike, _ = await ask(mcp, "energy:home")
    unlike, notes = await ask(mcp, "energy:home", "3d")
    typical, why = await ask(mcp, "energy:home", "typical")

    assert alike["difference"] == {"change": 12}
    assert (unlike["summary"]["change"], unlike["difference"]) == (12, None)
    assert "inverter:solar has data for much less" in notes
    assert typical["summary"] is None
    assert "Too little past" in why


async def test_a_meter_of_the_dashboard_is_not_said_to_have_rows(home, mcp):
    reply = await mcp.history("energy:home", start_time="today")

    assert reply["entities"]["energy:home"]["buckets"]["period"] == "hour"
    assert "period=raw" not in notes_of(reply)


async def test_the_days_of_several_entities_are_not_ranked(home, mcp):
    ranked = {"start_time": "3d", "sort": "-change", "limit": 1}
    days = await mcp.history(f"energy:home, {USE}", period="day", **ranked | {"limit": 2})
    total = await mcp.history("energy:home", period="total", **ranked)

    assert len(days["entities"]["energy:home"]["buckets"]["rows"]) == 4
    assert "Entities are ranked, not buckets" in notes_of(days)
    assert "buckets" not in notes_of(total)


async def test_a_typical_month_is_said_to_be_of_other_seasons(home, mcp):
    await home.imported("utility:heat", day(385, -1), [0] + [1] * (385 * 24 + 12))

    _, month = await ask(mcp, "utility:heat", "typical", start_time="this month")
    _, week = await ask(mcp, "utility:heat", "typical", start_time="this week")
    year, _ = await ask(mcp, "utility:heat", "1y", start_time="this month")

    assert "compare=1y is fairer" in month
    assert "seasons" not in week
    assert year["difference"] == {"change": 0}
