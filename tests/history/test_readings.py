"""A thermostat that is selected as a temperature is summarised by its reading."""

import pytest

from .past import CELSIUS, NOW, between

pytestmark = pytest.mark.freeze_time(NOW)

HALL, OFFICE = "climate.hall", "sensor.office_temperature"
MORNING = between("2026-02-17T08:00+08:00", "2026-02-17T10:00+08:00")


@pytest.fixture(autouse=True)
async def rooms(past):
    readings = (("05:00", 18), ("08:00", 22), ("09:00", 24))
    rows = [(moment, "heat", {"current_temperature": degrees}) for moment, degrees in readings]
    await past.write(HALL, rows, temperature=21)
    fahrenheit = CELSIUS | {"unit_of_measurement": "°F"}
    await past.write(OFFICE, [("05:00", 68)], **fahrenheit)


@pytest.mark.parametrize(
    "arguments", [{}, {"period": "hour"}, {"period": "raw"}, {"compare": "2h"}, {"above": 23}]
)
async def test_its_entry_is_that_of_the_attribute(mcp, arguments):
    by_kind = await mcp.history("kind:temperature", **MORNING, **arguments)
    by_name = await mcp.history(HALL, attribute="current_temperature", **MORNING, **arguments)

    entry = by_kind["entities"][HALL]
    assert entry == by_name["entities"][HALL] | {"attribute": "current_temperature"}
    assert (entry["summary"]["mean"], entry["unit"]) == (23, "°C")
    assert "attribute" not in by_kind["entities"][OFFICE]


async def test_it_is_ranked_and_drawn_beside_sensors(mcp):
    reply = await mcp.history("kind:temperature", sort="-mean", limit=2, **MORNING)
    blocks = await mcp.content("get_history", entity_id="kind:temperature", chart=True, **MORNING)

    ranked = [(key, item["sort_value"]) for key, item in reply["entities"].items()]
    assert ranked == [(HALL, 23), (OFFICE, 20)]
    assert [block["type"] for block in blocks] == ["text", "image"]
