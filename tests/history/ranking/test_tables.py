"""sort in the views that answer with a table."""

from random import Random

import pytest

from custom_components.ha_claude_mcp.history.rank.order import Order
from custom_components.ha_claude_mcp.history.views import runner
from custom_components.ha_claude_mcp.history.views.runner import ranked_key

from ..past import CELSIUS, NOW, POWER, at, iso, notes_of, pages_of

pytestmark = pytest.mark.freeze_time(NOW)

MORNING = {"start_time": "2026-02-17T08:00", "end_time": "2026-02-17T11:00"}


def column(name, *pages):
    assert all(page["success"] for page in pages), pages
    return [row[page["columns"].index(name)] for page in pages for row in page["rows"]]


@pytest.mark.parametrize("is_descending", [False, True])
def test_keys_keep_the_order_of_cells(is_descending):
    random = Random(1)
    numbers = [0.0, 1e300, -1e-300, *(random.uniform(-9, 9) for _ in range(50))]
    texts = ["", "a", "ab", "b", "é", "主臥", "主臥室"]
    cells = [None, *texts, *numbers]

    found = sorted(cells, key=lambda cell: ranked_key(cell, Order("x", is_descending), (0, "")))

    in_order = [sorted(group, reverse=is_descending) for group in (numbers, texts)]
    assert found == [*in_order[0], *in_order[1], None]


async def test_now_ranks_states_in_one_unit(past, mcp):
    await past.write("sensor.attic", [("08:00", 30)], **CELSIUS)
    await past.write("sensor.cellar", [("07:00", 9)], **CELSIUS)
    await past.write("sensor.porch", [("09:00", 68)], **CELSIUS | {"unit_of_measurement": "°F"})
    await past.write("sensor.dead", [("06:00", "unavailable")], **CELSIUS)
    await past.write("sensor.heater", [("10:00", 900)], **POWER)

    reply = await mcp.history("sensor.*", view="now", sort="-state")

    assert column("state", reply) == ["30", "68", "9", "unavailable", "900"]
    assert "ranked in °C" in notes_of(reply)
    assert "unranked: 1 (W)" in notes_of(reply)
    assert "no state come last: 1 of 5" in notes_of(reply)
    reply = await mcp.history("sensor.*", view="now", sort="-last_changed", limit=2)
    assert column("name", reply) == ["heater", "porch"]
    assert column("name", await mcp.history("*", view="now", sort="-name", limit=1)) == ["porch"]
    refusal = await mcp.history("sensor.*", view="now", sort="mean")
    assert "columns are: entity_id, name" in refusal["error"]


async def test_now_pages_through_all_rows_in_order(hass, past, mcp):
    values = Random(1).choices(range(100), k=450)
    for number, value in enumerate(values):
        hass.states.async_set(f"sensor.s{number}", str(value), POWER)
    await past.settle()

    pages = await pages_of(mcp, "sensor.*", view="now", sort="state")

    assert list(map(int, column("state", *pages))) == sorted(values)
    assert len(set(column("entity_id", *pages))) == len(values)
    assert "ranked anew" in notes_of(pages[1])


async def test_a_timeline_newest_first(past, mcp, monkeypatch):
    rows = [(at("08:00") + 10 * index, "on" if index % 2 else "off") for index in range(450)]
    await past.write("light.lamp", [("07:00", "on"), *rows])
    question = {"view": "timeline", **MORNING}
    assert "sort=-time" in notes_of(await mcp.history("light.lamp", limit=1, **question))

    pages = await pages_of(mcp, "light.lamp", sort="-time", limit=440, **question)

    assert column("time", *pages) == [iso(time) for time, _ in rows[::-1][:440]]
    assert "oldest" not in notes_of(pages[-1])
    reply = await mcp.history("light.lamp", sort="-state", limit=2, **question)
    assert column("time", reply) == [iso(rows[1][0]), iso(rows[3][0])]
    monkeypatch.setattr(runner, "MOST_HELD_ROWS", 100)
    refusal = await mcp.history("light.lamp", sort="-state", **question)
    assert "450 rows are too many" in refusal["error"]


async def test_episodes_by_length_peak_and_energy(past, mcp):
    washer = [("07:00", 0), ("08:10", 500), ("09:10", 0), ("10:00", 2000), ("10:06", 0)]
    await past.write("sensor.washer", washer, **POWER)
    oven = [("07:00", 0), ("08:30", 1.5), ("09:00", 0)]
    await past.write("sensor.oven", oven, **POWER | {"unit_of_measurement": "kW"})

    async def starts(sort, **more):
        reply = await mcp.history("sensor.*", view="episodes", above=1, sort=sort, **MORNING | more)
        assert set(reply["names"]) == {*column("entity_id", reply), *reply["overall"]}
        return [start[11:16] for start in column("start", reply)]

    assert await starts("-duration") == ["08:10", "08:30", "10:00"]
    assert await starts("-peak") == ["10:00", "08:30", "08:10"]
    assert await starts("-energy_kwh", limit=1) == ["08:30"]
    assert await starts("time") == ["08:10", "08:30", "10:00"]
    assert await starts("end") == ["08:30", "08:10", "10:00"]
    assert await starts("entity_id") == ["08:30", "10:00", "08:10"]


async def test_episodes_of_more_entities_than_a_page_describes(past, mcp):
    for number in range(50):
        rows = [("07:00", 0), (at("08:10") + number, 10 + number * 7 % 50), ("09:00", 0)]
        await past.write(f"sensor.s{number}", rows, friendly_name="x" * 99, **POWER)

    pages = await pages_of(mcp, "sensor.*", view="episodes", above=1, sort="peak", **MORNING)

    assert column("peak", *pages) == list(range(10, 60))


async def test_unusual_by_value(past, mcp):
    for name, level in (("a", 9), ("b", 3), ("c", 6)):
        battery = {"device_class": "battery", "unit_of_measurement": "%"}
        await past.write(f"sensor.{name}", [("07:00", level)], **battery)

    reply = await mcp.history("sensor.*", view="unusual", sort="-value", limit=2)

    assert column("value", reply) == [9, 6]
    assert reply["count"] == 3
