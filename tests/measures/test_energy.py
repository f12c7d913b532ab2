"""The Energy dashboard's meters, and costs."""

import pytest

from homeassistant.components.homeassistant.exposed_entities import async_expose_entity
from tests.history.energy.dashboard import grid, set_up, write_hours
from tests.history.energy.priced import PricedHome, grid as priced_grid
from tests.history.past import ENERGY, POWER, at, summary_of
from tests.watch import notes_of

from .conftest import jump, preview, refusal, run

GRID = "sensor.grid"


@pytest.fixture
async def dashboard(hass, energy, past, watch):
    """A grid meter at 0.30 for a kWh, that has counted 1 kWh in each hour of today."""
    hass.config.currency = "EUR"
    await past.write(GRID, [("2026-02-16T23:00", 100)], **ENERGY)
    home = PricedHome(past, watch.freezer)
    await home.configure(priced_grid(number_energy_price=0.3), moment="2026-02-16T23:00")
    await home.live(*((f"2026-02-17T{hour:02}:30", GRID, 101 + hour) for hour in range(12)))
    await past.compile("2026-02-16T23:00", "12:00")


async def count_to(watch, past, reading):
    """Use some, and have core compile the next five minutes as it does, ten seconds after."""
    now = watch.freezer().timestamp()
    await watch.set(GRID, reading, **ENERGY)
    await jump(watch, end := now - now % 300 + 310)
    await past.compile(end - 310, end - 10)
    await run(watch, 50, step=5)


async def test_a_meter_is_told_within_a_minute_of_its_statistics(dashboard, watch, past):
    reply = await watch.create(
        "Energy: Home", measure="change", above=15, message="{name}: {state}"
    )
    assert reply["subscription"]["entityFilter"] == ["energy:home"]
    assert reply["matching_entities"]["ids"] == ["energy:home"]
    assert "energy:home today is 12 kWh" in notes_of(reply)
    await count_to(watch, past, 115)
    assert watch.messages == []

    await count_to(watch, past, 115.5)

    assert watch.messages == ["Home consumption: 15.5 kWh"]
    assert (await summary_of(watch.mcp, "energy:home", start_time="today"))["change"] == 15.5
    assert "warnings" not in await watch.health(reply["subscription"]["id"])
    replayed = await preview(watch, "energy:home", measure="change", above=15)
    assert [(it["time"][11:19], it["to"]) for it in replayed["examples"]] == [("12:10:30", "15.5")]


async def test_only_the_hours_of_between_count(dashboard, watch, past):
    asked = {"measure": "change", "above": 3, "between": "10:00-06:00"}
    await watch.subscribe("energy:home", **asked)
    await count_to(watch, past, 113)
    assert watch.messages == []

    await count_to(watch, past, 113.5)

    assert await watch.changes() == [(None, "3.5")]
    replayed = await preview(watch, "energy:home", **asked)
    assert [it["time"][11:16] for it in replayed["examples"]] == ["03:35", "12:10"]


async def test_a_meter_has_only_amounts(dashboard, watch):
    assert "no mean, but change, energy_kwh" in await refusal(
        watch, "energy:grid", measure="mean", above=1
    )
    key = await watch.subscribe("energy:grid", measure="change", above=15)

    reply = await watch.mcp.manage("update", id=key, clear=["measure"])

    assert "energy:grid has no state" in reply["error"]


async def test_a_check_waits_for_the_statistics_of_its_time(dashboard, watch, past):
    await watch.subscribe("energy:grid", measure="change", below=14, at="12:05")
    await count_to(watch, past, 113)

    assert watch.messages == ["The total of Grid import today is 13 kWh at 12:05, below 14 kWh."]


async def test_the_cost_of_an_appliance(dashboard, watch, past):
    await past.write("sensor.heater", [("00:00", 0), ("10:00", 2000)], **POWER)
    reply = await watch.create("sensor.heater", measure="cost", above=1.25)
    assert "the cost of sensor.heater today is 1.20 EUR" in notes_of(reply)
    await run(watch, 315)
    assert watch.messages == []

    await run(watch, 75)
    assert await watch.changes() == [(None, "1.26")]


async def test_the_cost_of_the_home(dashboard, watch, past):
    await watch.subscribe("energy:home", measure="cost", above=4)
    await count_to(watch, past, 113)
    assert watch.messages == []

    await count_to(watch, past, 114)

    assert watch.messages == [
        "The cost of Home consumption today is 4.20 EUR at 12:10, above 4.00 EUR."
    ]
    replayed = await preview(watch, "energy:home", measure="cost", above=4)
    assert [(it["time"][11:16], it["to"]) for it in replayed["examples"]] == [("12:10", "4.2")]


async def test_a_week_of_a_meter_is_replayed(hass, energy, past, watch):
    days = [24, 10, 10, 30, 10, 48, 10, 10]
    await write_hours(
        past, GRID, "2026-02-10T00:00", [day / 24 for day in days for _ in range(24)][:-12]
    )
    await set_up(hass, [grid(GRID)])

    today = await preview(watch, "energy:grid", measure="change", above=20, notify_resolved=True)
    sliding = await preview(watch, "energy:grid", measure="change", above=40, window="24h")

    assert [it["time"][8:16] for it in today["examples"]] == ["10T20:05", "13T16:05", "15T10:05"]
    assert (today["matches"], today["messages"], sliding["matches"]) == (3, 6, 1)
    assert at(sliding["examples"][0]["time"]) == pytest.approx(at("2026-02-15T19:00"), abs=330)


@pytest.mark.parametrize("options", [{"exposed_only": True}])
async def test_a_meter_is_hidden_with_any_of_its_sources(hass, dashboard, watch):
    async_expose_entity(hass, "conversation", GRID, False)
    assert "may not read" in await refusal(watch, "energy:grid", measure="change", above=5)

    async_expose_entity(hass, "conversation", GRID, True)
    key = await watch.subscribe("energy:grid", measure="change", above=5, repeat_seconds=600)
    await run(watch)
    assert await watch.changes() == [(None, "12")]
    assert "Grid import" in watch.shown[0]["message"]

    async_expose_entity(hass, "conversation", GRID, False)
    await run(watch, 900, step=60)
    assert (len(watch.messages), await watch.inbox()) == (1, [])
    assert not (await watch.row(key)).get("active")
