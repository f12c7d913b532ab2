"""Prices that are declared totals, as core demands of a monetary sensor."""

import pytest

from .cases import each
from .columns import column, has_chart
from .past import NOW, between, entity_of, iso, notes_of, summary_of

pytestmark = pytest.mark.freeze_time(NOW)

PRICE = "sensor.price"
TOTAL = {"state_class": "total", "device_class": "monetary"}
ROWS = [("06:00", -0.06), ("07:00", 0.02), ("08:00", 1.6), ("09:00", 0.1)]


@pytest.fixture
async def priced(past):
    await past.write(PRICE, ROWS, unit_of_measurement="EUR/kWh", **TOTAL)


async def test_a_price_has_a_mean_and_extremes(priced, mcp):
    reply = await mcp.history(PRICE, period="hour", **between("06:00", "10:00"))

    entity = reply["entities"][PRICE]
    summary = entity["summary"]
    assert [summary[key] for key in ("change", "mean", "min", "max")] == [0.16, 0.415, -0.06, 1.6]
    assert summary["max_at"] == iso("08:00")
    assert entity["buckets"]["columns"] == ["start", "change", "mean", "min", "max"]
    assert column(entity, "mean") == column(entity, "max") == [price for _, price in ROWS]
    assert "read mean" in notes_of(reply)
    assert "reset" not in notes_of(reply)


async def test_a_purged_price_comes_from_its_statistics(priced, past, mcp):
    await past.compile("06:00", "10:00")
    await past.purge("11:00")

    reply = await mcp.history(PRICE, period="hour", **between("06:00", "09:00"))

    entity = reply["entities"][PRICE]
    assert [entity["summary"][key] for key in ("mean", "min", "max")] == [0.52, -0.06, 1.6]
    assert "last price of each hour" in notes_of(reply)


async def test_only_if_applies_to_a_price(priced, mcp):
    summary = await summary_of(mcp, PRICE, only_if=[f"{PRICE}<0.05"])

    assert (summary["mean"], summary["max"]) == (-0.02, 0.02)


async def test_a_price_with_no_value_has_null_figures(past, mcp):
    await past.write(PRICE, [("11:00", "unknown")], unit_of_measurement="EUR/kWh", **TOTAL)

    entity = await entity_of(mcp, PRICE, period="hour")

    assert entity["summary"]["mean"] is None
    assert column(entity, "mean") == [None]


async def test_an_amount_of_money_is_no_price(past, mcp):
    await past.write("sensor.cost", ROWS, unit_of_measurement="EUR", **TOTAL)

    assert "mean" not in await summary_of(mcp, "sensor.cost")


@each("period", ["auto", "hour", "hour_of_day"])
async def test_a_price_is_charted(priced, mcp, period):
    assert await has_chart(mcp, PRICE, period=period, above=1)
