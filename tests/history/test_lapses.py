"""A meter's gap across midnight moves use from one day to the next, and the reply says so."""

import pytest

from homeassistant.components.homeassistant.exposed_entities import async_expose_entity
from homeassistant.setup import async_setup_component

from .energy.dashboard import grid, set_up, source, write_hours
from .past import DAY, ENERGY, HOUR, NOW, at, between, iso, notes_of, summary_of

pytestmark = pytest.mark.freeze_time(NOW)

METER = "sensor.meter"
# A Thursday.
MIDNIGHT = at("2026-02-12T00:00+08:00")
STOP, BACK, FIRST = MIDNIGHT - 12 * HOUR, MIDNIGHT + 12 * HOUR, MIDNIGHT - 9 * DAY


@pytest.fixture(autouse=True)
async def energy(hass, past):
    assert await async_setup_component(hass, "energy", {})
    await set_up(hass, [grid(METER)])


def day(offset):
    return between(MIDNIGHT + offset * DAY, MIDNIGHT + (offset + 1) * DAY)


async def record(past, cause, *, has_states):
    """One kWh in each hour, with no readings from noon to noon."""
    hours = range(int(FIRST), int(MIDNIGHT + 2 * DAY), HOUR)
    heard = {hour: 100 + index for index, hour in enumerate(hours) if not STOP <= hour < BACK}
    rows, reading = [], None
    for hour in hours:
        # After an outage, core fills the hours with the last reading.
        reading = heard.get(hour, reading if cause == "off" else None)
        rows.append(reading and {"sum": reading - 99, "state": reading})
    await past.hourly(METER, FIRST, rows, "kWh", "energy")
    states = [(hour + 60, reading) for hour, reading in heard.items()]
    states += [(STOP, "unavailable")] * (cause == "unavailable")
    await past.write(METER, sorted(states) if has_states else [(NOW, 999)], **ENERGY)
    if cause == "off":
        await past.restart(STOP, BACK)


@pytest.mark.parametrize("has_states", [True, False])
@pytest.mark.parametrize("cause", ["off", "unavailable"])
async def test_both_days_are_marked_and_neither_is_typical(past, mcp, cause, has_states):
    await record(past, cause, has_states=has_states)

    for item in (METER, "energy:grid"):
        before, after, later = [
            await mcp.history(item, period="total", compare="typical", **day(offset))
            for offset in (-1, 0, 1)
        ]
        previous = await mcp.history(item, period="total", compare="previous", **day(0))

        lacking, holding, whole = (reply["entities"][item] for reply in (before, after, later))
        assert [one["summary"]["change"] for one in (lacking, holding, whole)] == [12, 36, 24]
        assert (
            lacking["summary"]["counted_until"] == holding["summary"]["counted_from"] == iso(STOP)
        )
        assert "change lacks what was used" in notes_of(before)
        assert "is in change" not in notes_of(before)
        assert "change also holds" in notes_of(after)
        assert lacking["compared"]["difference"] is holding["compared"]["difference"] is None
        assert previous["entities"][item]["compared"]["difference"] is None
        assert "counted_" not in str(later)
        assert whole["compared"]["usual_range"] == {"change": [24, 24]}
        assert whole["compared"]["difference"] == {"change": 0}


@pytest.mark.parametrize("cause", ["off", "unavailable"])
async def test_a_window_around_the_gap_is_whole_and_no_day_is_unusual(past, mcp, cause):
    await record(past, cause, has_states=True)

    both = await mcp.history(METER, period="day", **between(MIDNIGHT - DAY, MIDNIGHT + DAY))
    findings = [await mcp.history(METER, view="unusual", **day(offset)) for offset in (-1, 0, 1)]

    assert [row[1] for row in both["entities"][METER]["buckets"]["rows"]] == [12, 36]
    assert "next reading" in notes_of(both)
    assert "counted_" not in str(both)
    assert {"high", "low"}.isdisjoint(row[2] for reply in findings for row in reply["rows"])
    assert "1 of them against their own past" in notes_of(findings[2])


async def test_an_inverter_that_sleeps_is_not_marked(past, mcp):
    rows, reading = [], 900
    for hour in range(-48, 48):
        reading += 7 <= hour % 24 < 17
        rows.append((MIDNIGHT + hour * HOUR, reading if 7 <= hour % 24 < 17 else "unavailable"))
    await past.write(METER, rows, **ENERGY)

    reply = await mcp.history(METER, period="total", compare="previous", **day(0))

    assert "counted_" not in str(reply)
    assert reply["entities"][METER]["compared"]["difference"] == {"change": 0}


async def test_a_daily_meter_loses_the_evening_and_passes_nothing_on(past, mcp):
    rows = [(MIDNIGHT - 2 * DAY, 0), (STOP - 60, 20), (STOP, "unavailable")]
    await past.write(METER, [*rows, (BACK, 12), (BACK + HOUR, 13)], **ENERGY)

    before, after = [await mcp.history(METER, period="total", **day(offset)) for offset in (-1, 0)]

    assert before["entities"][METER]["summary"]["counted_until"] == iso(STOP)
    assert "counted_" not in str(after)


async def record_until_just_after_midnight(past):
    """Statistics of one kWh in each hour, with no rows from noon to midnight."""
    first = MIDNIGHT - 27 * DAY
    hours = enumerate(range(int(first), int(MIDNIGHT + 2 * DAY), HOUR))
    rows = [None if STOP <= hour < MIDNIGHT else {"sum": n, "state": 900 + n} for n, hour in hours]
    await past.hourly(METER, first, rows, "kWh", "energy")
    await past.write(METER, [(NOW, 2000)], **ENERGY)


@pytest.mark.parametrize("item", [METER, "energy:grid"])
async def test_a_gap_that_ends_in_the_windows_first_hour(past, mcp, item):
    await record_until_just_after_midnight(past)

    holding, whole = [
        (await mcp.history(item, compare="typical", **day(offset)))["entities"][item]
        for offset in (0, 1)
    ]
    cut = await summary_of(mcp, item, **between(MIDNIGHT + HOUR / 2, MIDNIGHT + DAY))

    assert (holding["summary"]["change"], holding["summary"]["counted_from"]) == (36, iso(STOP))
    assert holding["compared"]["difference"] is None
    assert whole["compared"]["usual_range"] == {"change": [24, 24]}
    assert "counted_from" not in whole["summary"]
    assert cut["counted_from"] == iso(STOP)


async def test_a_gap_that_ends_in_the_first_hour_is_not_unusual(past, mcp):
    await past.write(METER, [(FIRST, 1332)], **ENERGY)
    await record_until_just_after_midnight(past)

    findings = [await mcp.history(METER, view="unusual", **day(offset)) for offset in (-1, 0)]

    assert {"high", "low"}.isdisjoint(row[2] for reply in findings for row in reply["rows"])
    for reply in findings:
        assert "1 of them against their own past" in notes_of(reply)


@pytest.mark.parametrize("options", [{"exposed_only": True}])
async def test_a_caller_who_may_not_read_the_panels_hears_only_of_the_grids_gap(
    hass, past, mcp, options
):
    await set_up(hass, [grid(METER), source("solar", "sensor.panels")])
    await record_until_just_after_midnight(past)
    await past.write("sensor.panels", [(FIRST, 1), (STOP - HOUR, "unavailable")], **ENERGY)
    for entity_id in (METER, "sensor.panels"):
        async_expose_entity(hass, "conversation", entity_id, entity_id == METER)

    reply = await mcp.history(f"{METER}, energy:grid, energy:home", period="total", **day(0))

    assert {
        item: (entity["summary"]["change"], entity["summary"]["counted_from"])
        for item, entity in reply["entities"].items()
    } == dict.fromkeys((METER, "energy:grid"), (36, iso(STOP)))
    assert "change also holds" in notes_of(reply)
    assert "panels" not in str(reply)


async def test_a_hole_of_weeks_across_the_start_is_marked(past, mcp):
    await write_hours(
        past, "utility:gas", "2026-01-10", [1] * 14 * 24 + [None] * 13 * 24 + [313] + [1] * 240
    )

    summary = await summary_of(mcp, "utility:gas", start_time="this month")

    assert summary["counted_from"] == iso("2026-01-24")
