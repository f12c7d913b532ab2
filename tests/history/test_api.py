"""Code outside the tool asks a question, and gets typed results."""

from itertools import islice

import pytest

from custom_components.ha_claude_mcp.common.errors import RefusedError
from custom_components.ha_claude_mcp.history.api import Query, Window, async_query, async_stream
from custom_components.ha_claude_mcp.history.models import (
    STEPS,
    Kind,
    Origin,
    Resolution,
    StateRow,
    StateTotals,
)
from custom_components.ha_claude_mcp.history.problems import Reason
from custom_components.ha_claude_mcp.history.recorder import states
from custom_components.ha_claude_mcp.home.access import Access
from custom_components.ha_claude_mcp.home.conditions import Condition, Threshold
from homeassistant.util import dt as dt_util

from .past import ENERGY, HOUR, POWER, at

START = at("2025-05-01T00:00Z")


def query(*items, **more):
    window = Window(START, START + 3 * HOUR, dt_util.get_default_time_zone())
    return Query(items=list(items), window=window, **more)


@pytest.fixture
async def access(past, entry, hass, hass_admin_user):
    await past.write("sensor.heater", [(START - 60, 100), (START + HOUR, 0)], **POWER)
    await past.write("sensor.meter", [(START - 60, 5), (START + 1.5 * HOUR, 7.5)], **ENERGY)
    await past.write(
        "binary_sensor.door",
        [(START - 60, "off"), (START + 10, "on"), (START + 10.25, "off")],
        access_token="hidden",
        friendly_name="Door",
    )
    return Access(hass, hass_admin_user, exposed_only=False)


async def test_each_kind_has_its_own_summary_and_nothing_is_rounded(access):
    result = await async_query(access, query("sensor.heater", "sensor.meter", "Door"))

    heater, meter, door = result.entities
    assert (heater.unit, heater.series.kind) == ("W", Kind.MEASUREMENT)
    assert (heater.coverage.start, heater.coverage.origin) == (START, Origin.STATES)
    assert heater.series.summary.mean == pytest.approx(100 / 3, rel=1e-12)
    assert heater.series.summary.min_at == START + HOUR
    assert heater.series.summary.energy_kwh == pytest.approx(0.1)
    assert meter.series.summary.change == 2.5
    assert door.series.summary.states["on"] == StateTotals(
        seconds=0.25, count=1, longest_seconds=0.25, longest_at=START + 10, last_at=START + 10
    )


async def test_buckets_and_a_threshold(access):
    asked = query("sensor.heater", period="hour", threshold=Threshold.of(50, None))

    series = (await async_query(access, asked)).entities[0].series

    assert series.threshold.totals.seconds == HOUR
    assert [(x.start, x.values.mean, x.threshold_seconds) for x in series.buckets["hour"]] == [
        (START, 100, HOUR),
        (START + HOUR, 0, 0),
        (START + 2 * HOUR, 0, 0),
    ]


async def test_conditions_limit_the_time_that_counts(access):
    asked = query("sensor.heater", only_if=(Condition.parse("binary_sensor.door=on"),))

    result = await async_query(access, asked)

    assert (result.only_if.seconds, list(result.only_if.caveats)) == (0.25, [])
    assert result.entities[0].series.summary.mean == 100


async def test_a_problem_has_a_reason_and_spoils_nothing_else(access):
    result = await async_query(access, query("sensor.heatr", "sensor.meter"))

    assert [entity.id for entity in result.entities] == ["sensor.meter"]
    assert [(x.id, x.reason) for x in result.problems] == [("sensor.heatr", Reason.UNKNOWN)]
    assert "sensor.heater" in result.problems[0].suggestions


async def test_the_callers_rights_hold(access, hass):
    result = await async_query(Access(hass, access.user, exposed_only=True), query("sensor.meter"))

    assert result.entities == []
    assert result.problems[0].reason is Reason.UNKNOWN


async def test_curves_come_for_only_so_many_entities(access):
    asked = query("sensor.heater", "sensor.meter", curves=Resolution(steps=6, max_entities=1))

    heater, meter = (await async_query(access, asked)).entities

    assert [x.values.mean for x in heater.curves[0].buckets[STEPS]] == [100, 100, 0, 0, 0, 0]
    assert meter.curves == []


async def test_rows_are_streamed_without_secrets(access):
    def first_rows(reader):
        return list(islice(next(iter(reader)).rows, 2))

    asked = query("binary_sensor.door", period="raw")

    assert await async_stream(access, asked, first_rows) == [
        StateRow(time=START, state="off", attributes={"friendly_name": "Door"}, is_initial=True),
        StateRow(time=START + 10, state="on", attributes=None),
    ]
    with pytest.raises(ValueError, match="async_stream"):
        await async_query(access, asked)


async def test_an_entity_is_read_only_when_it_is_taken(access, monkeypatch):
    read, original = set(), states.read_metadata_ids

    def watched(budget, entity_ids):
        read.update(entity_ids)
        return original(budget, entity_ids)

    monkeypatch.setattr(states, "read_metadata_ids", watched)

    first = await async_stream(access, query("sensor.*"), lambda reader: next(iter(reader)))

    assert read == {first.id} == {"sensor.heater"}


async def test_a_query_that_cannot_be_answered_is_refused(access):
    with pytest.raises(RefusedError, match="only_if"):
        await async_query(access, query("sensor.meter", only_if=(Condition.parse("a.b=on"),)))
