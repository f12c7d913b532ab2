"""Entities that are read together get the answers that each gets alone, from fewer queries."""

from contextlib import contextmanager
from random import Random

import pytest
from sqlalchemy import event

from custom_components.ha_claude_mcp.history.recorder import states, together

from ..past import CELSIUS, DAY, ENERGY, HOUR, at, between, entity_of, pages_of
from ..test_properties import random_rows

FIRST = "2025-05-01T00:00"
WINDOW = ("2025-05-01T06:00", "2025-05-01T18:00")
KINDS = {"measurement": CELSIUS, "meter": ENERGY, "discrete": {}}


@contextmanager
def statements_of(recorder):
    statements = []

    def note(_connection, _cursor, statement, *_):
        if "FROM states " in statement:
            statements.append(statement)

    event.listen(recorder.engine, "before_cursor_execute", note)
    yield statements
    event.remove(recorder.engine, "before_cursor_execute", note)


@pytest.mark.parametrize(("first_slice_rows", "rows"), [(2, 6000), (600, 6000), (2, 9), (600, 40)])
async def test_together_or_alone_the_answers_are_the_same(
    past, mcp, monkeypatch, first_slice_rows, rows
):
    monkeypatch.setattr(together, "ROWS_PER_QUERY", rows)
    monkeypatch.setattr(states, "FIRST_SLICE_ROWS", first_slice_rows)
    monkeypatch.setattr(together, "ENTITIES_AHEAD", 4)
    random, first = Random("together"), at(FIRST)
    for kind, attributes in KINDS.items():
        # Throughout, only before the window, and from its middle on.
        for index, (start, end) in enumerate([(0, DAY), (0, 5 * HOUR), (12 * HOUR, DAY)]):
            own = random_rows(random, kind, first + start, first + end)
            await past.write(f"sensor.{kind}_{index}", own, **attributes)
    noon = first + 12 * HOUR
    await past.write("sensor.ties", [(first, 0), *((noon, value) for value in (3, 1, 2))])
    in_fahrenheit = (noon, 77, {"unit_of_measurement": "°F"})
    await past.write("sensor.unit", [(first, 20), in_fahrenheit, (noon + 60, 21)], **CELSIUS)
    await past.hourly("sensor.meter_2", first, [{"sum": n, "state": n} for n in range(9)], "kWh")
    question = between(*WINDOW) | {"period": "total"}

    [page] = await pages_of(mcp, "sensor.*", **question)

    assert len(page["entities"]) == 11
    for entity_id, entry in page["entities"].items():
        assert entry == await entity_of(mcp, entity_id, **question)
    assert page["entities"]["sensor.unit"]["summary"]["max"] == 25
    assert page["entities"]["sensor.ties"]["summary"]["last"] == 2


async def test_many_entities_take_few_queries(past, mcp, recorder_mock):
    first = at(FIRST)
    for index in range(65):
        rows = [(first + hour * HOUR, hour) for hour in range(0, 24, 4)]
        await past.write(f"sensor.room_{index}", rows, unit_of_measurement="W")

    with statements_of(recorder_mock) as statements:
        reply = await mcp.history("sensor.room_*", **between(*WINDOW))

    assert {entry["summary"]["max"] for entry in reply["entities"].values()} == {16}
    assert len(reply["entities"]) == 65
    # Two for a group of 64. The last is alone, and needs one more for its unit.
    assert len(statements) == 2 + 3


async def test_an_entity_with_no_rows_does_not_disturb_its_group(past, mcp):
    await past.write("sensor.a", [(FIRST, 1)])
    await past.write("sensor.excluded", [(FIRST, 2)])
    await past.write("sensor.z", [(FIRST, 3)])

    reply = await mcp.history("sensor.a, sensor.excluded, sensor.z", **between(*WINDOW))

    assert reply["entities"]["sensor.z"]["summary"]["mean"] == 3
    assert list(reply["problems"]) == ["sensor.excluded"]
