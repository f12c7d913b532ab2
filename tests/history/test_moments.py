"""Entities whose state is a time: core's own events, buttons, scenes and sensors."""

import pytest
from pytest_homeassistant_custom_component.common import setup_test_component_platform

from homeassistant.components.event import EventEntity
from homeassistant.setup import async_setup_component

from .columns import column, has_chart
from .past import NOW, at, between, entity_of, iso, notes_of, states_of, summary_of, utc

pytestmark = pytest.mark.freeze_time(NOW)

BELL = "event.doorbell"
RINGS = {"13:10": "ring", "13:20": "ring", "14:10": "knock", "14:20": "ring", "14:30": "ring"}
AFTERNOON = ("2026-02-17T12:30", "2026-02-17T16:00")


class Doorbell(EventEntity):
    _attr_name = "Doorbell"
    _attr_event_types = ["ring", "knock"]  # noqa: RUF012
    _attr_should_poll = False

    def ring(self, event_type="ring"):
        self._trigger_event(event_type)
        self.async_write_ha_state()

    def set_available(self, available):
        self._attr_available = available
        self.async_write_ha_state()


@pytest.fixture
def clock(freezer):
    return lambda moment: freezer.move_to(utc(moment))


@pytest.fixture
async def bell(past, hass):
    entity = Doorbell()
    setup_test_component_platform(hass, "event", [entity])
    assert await async_setup_component(hass, "event", {"event": {"platform": "test"}})
    await hass.async_block_till_done()
    return entity


@pytest.fixture
async def rung(bell, past, clock):
    for moment, event_type in RINGS.items():
        clock(moment)
        bell.ring(event_type)
    clock("16:00")
    await past.settle()


def stamp(moment):
    return utc(moment).isoformat()


async def test_five_rings_are_five(rung, mcp):
    reply = await mcp.history(BELL, period="hour", **between(*AFTERNOON))

    entity = reply["entities"][BELL]
    summary = entity["summary"]
    assert (summary["count"], summary["last_at"]) == (5, iso("14:30"))
    assert summary["unavailable_seconds"] == 0
    assert len(summary["states"]) == 5
    assert column(entity, "count") == [0, 2, 3, 0]
    assert "had no value" not in notes_of(reply)


async def test_the_same_type_twice_is_two(rung, mcp):
    entity = await entity_of(mcp, BELL, attribute="event_type", period="hour")
    rows = await entity_of(mcp, BELL, attribute="event_type", period="raw")

    summary = entity["summary"]
    assert (summary["count"], summary["unavailable_seconds"]) == (5, 0)
    by_type = {name: (item["count"], item["last_at"]) for name, item in summary["states"].items()}
    assert by_type == {"ring": (4, iso("14:30")), "knock": (1, iso("14:10"))}
    assert column(entity, "ring_count") == [0, 2, 2, 0]
    assert states_of(rows) == ["unknown", *RINGS.values()]


@pytest.mark.parametrize("arguments", [{}, {"attribute": "event_type"}])
async def test_only_if_picks_rings(rung, past, mcp, arguments):
    await past.write("switch.away", [("12:00", "off"), ("13:15", "on"), ("14:15", "off")])

    summary = await summary_of(mcp, BELL, only_if=["switch.away=on"], **arguments)

    assert (summary["count"], summary["last_at"]) == (2, iso("14:10"))
    assert sum(item["count"] for item in summary["states"].values()) == 2


@pytest.mark.parametrize("arguments", [{}, {"attribute": "event_type"}])
async def test_a_bell_that_never_rang_counts_none(bell, clock, mcp, arguments):
    clock("12:10")

    summary = await summary_of(mcp, BELL, **arguments)

    assert summary == {"count": 0, "last_at": None, "states": {}, "unavailable_seconds": 0}


@pytest.fixture
async def dropped_out(bell, clock):
    for moment, step in [
        ("13:00", bell.ring),
        ("13:10", lambda: bell.set_available(False)),
        ("13:20", lambda: bell.set_available(True)),
        ("13:30", lambda: bell.set_available(False)),
        ("13:40", bell.ring),
        ("14:10", lambda: bell.set_available(True)),
    ]:
        clock(moment)
        step()
    clock("16:00")


async def test_a_ring_counts_once_and_at_its_time_across_unavailable(dropped_out, mcp):
    whole = await summary_of(mcp, BELL)
    before = await summary_of(mcp, BELL, **between("13:05", "14:00"))
    after = await summary_of(mcp, BELL, **between("14:00", "15:00"))

    assert (whole["count"], whole["unavailable_seconds"]) == (2, 3000)
    assert (before["count"], before["last_at"]) == (1, iso("13:40"))
    assert after["count"] == 0


async def test_a_restored_time_is_no_press(past, mcp):
    await past.write("button.a", [("06:00", stamp("01:00")), ("07:00", stamp("07:00"))])
    await past.write("button.a", [("07:05", stamp("07:05"))])
    await past.restart(None, "07:10")
    # Core saves states every 15 minutes, so a power cut brings back an older one.
    await past.load("button.a", "07:11", stamp("07:00"))
    await past.write("button.a", [("09:00", "2026-13-45T00:00:00"), ("10:00", "unavailable")])

    summary = await summary_of(mcp, "button.a")

    assert (summary["count"], summary["last_at"]) == (2, iso("07:05"))


@pytest.mark.parametrize(
    ("domain", "config", "service"),
    [
        ("input_button", {"a": {}}, "press"),
        ("scene", [{"name": "a", "entities": {}}], "turn_on"),
    ],
)
async def test_buttons_and_scenes_are_counted(past, hass, clock, mcp, domain, config, service):
    assert await async_setup_component(hass, domain, {domain: config})
    await hass.async_block_till_done()
    for moment in ("12:01", "12:02", "12:03", "12:04", "12:05"):
        clock(moment)
        await hass.services.async_call(domain, service, {"entity_id": f"{domain}.a"}, True)

    summary = await summary_of(mcp, f"{domain}.a")

    assert (summary["count"], summary["last_at"]) == (5, iso("12:05"))


async def test_very_many_presses_make_a_small_exact_reply(past, mcp):
    times = [at("08:00") + 30 * index for index in range(300)]
    await past.write("button.a", [(moment, stamp(moment)) for moment in times])

    entity = await entity_of(mcp, "button.a", period="hour")

    assert entity["summary"]["count"] == entity["summary"]["states"]["(other)"]["count"] == 300
    assert len(entity["summary"]["states"]) == 1
    assert column(entity, "count") == [120, 120, 60, 0]


async def test_a_timestamp_sensor_gives_its_ends_and_changes(past, mcp):
    first, second, third = (stamp(f"2026-02-{day}T07:00") for day in (18, 19, 20))
    rows = [("06:00", first), ("08:10", second), ("09:00", "unavailable"), ("09:30", second)]
    await past.write("sensor.alarm", [*rows, ("10:10", third)], device_class="timestamp")

    entity = await entity_of(mcp, "sensor.alarm", period="hour", **between("08:00", "11:00"))

    summary = entity["summary"]
    assert (summary["first"], summary["last"], summary["changes"]) == (first, third, 2)
    assert summary["last_changed_at"] == iso("10:10")
    assert column(entity, "changes") == [1, 0, 1]


@pytest.mark.parametrize("period", ["auto", "raw", "hour", "hour_of_day", "total"])
async def test_moments_and_times_are_charted(rung, past, mcp, period):
    await past.write("button.new", [("12:00", "unknown")])
    await past.write("sensor.boot", [("12:00", stamp("11:00"))], device_class="timestamp")

    for items, more in [
        (f"{BELL},sensor.boot", {}),
        ("button.new", {}),
        (BELL, {"attribute": "event_type"}),
    ]:
        assert await has_chart(mcp, items, period=period, **more)
