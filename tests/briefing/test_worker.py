"""When briefings come, what time they cover, and that none is lost."""

import asyncio

import pytest

from custom_components.ha_claude_mcp.briefing import worker
from homeassistant.components.recorder import get_instance
from homeassistant.config_entries import ConfigEntryDisabler
from homeassistant.core import CoreState
from tests.history.past import DAY, HOUR, at
from tests.watch import notes_of

from .conftest import LEAK, leak, settled, subscribe, wait


class Readings:
    """Watches the real computation. While `gate` is closed, it waits as on a slow database."""

    def __init__(self, compose):
        self._compose = compose
        self.gate = asyncio.Event()
        self.gate.set()
        self.starts = []
        self.under_way = self.most_at_once = 0

    async def __call__(self, access, subscription, start):
        self.starts.append(start)
        self.under_way += 1
        self.most_at_once = max(self.most_at_once, self.under_way)
        try:
            await self.gate.wait()
            return await self._compose(access, subscription, start)
        finally:
            self.under_way -= 1


@pytest.fixture(autouse=True)
def readings(past, monkeypatch):
    readings = Readings(worker.async_compose)
    monkeypatch.setattr(worker, "async_compose", readings)
    return readings


async def start(watch, power):
    await power.start()
    await wait(watch, 130, step=65)
    await wait(watch, 5)


async def test_the_first_covers_a_day_and_the_next_begins_where_it_ended(past, watch):
    await leak(past, ("2026-02-16T12:30", "on"), ("2026-02-16T12:35", "off"))
    await leak(past, ("03:00", "on"), ("03:05", "off"))
    reply = await subscribe(watch, at=["13:00", "14:00"], cooldown_seconds=7200)
    assert "The next is on Tuesday 2026-02-17 13:00. It covers the whole house" in notes_of(reply)
    assert "does not use cooldown_seconds" in notes_of(reply)
    await wait(watch, HOUR - 1)
    assert watch.messages == []
    await wait(watch, 1)
    await wait(watch, HOUR)

    assert watch.messages == [
        "Events: Sink leak was wet at 03:00.\nSince 13:00 yesterday.",
        "All quiet since 13:00: nothing unusual, and nothing needs attention.",
    ]
    assert (await watch.inbox())[0]["entity_ids"] == [LEAK]


async def test_create_says_when_none_will_come(watch):
    reply = await subscribe(watch, days=["friday"], expires_at="1d")

    assert "expires before its next briefing, on Friday 2026-02-20 13:00" in notes_of(reply)


async def test_between_limits_the_times(watch, readings):
    await subscribe(watch, at=["13:00", "14:00"], between="13:30-15:00", entity_filter=[LEAK])
    await wait(watch, HOUR)
    await wait(watch, HOUR)

    assert readings.starts == [at("14:00") - DAY]


@pytest.mark.parametrize("how", ["stop", "crash"])
async def test_one_missed_by_a_restart_is_made_up_once(watch, power, readings, how):
    await subscribe(watch, at=["13:00", "14:00"])
    await wait(watch, HOUR)
    await getattr(power, how)()
    await watch.wait(HOUR + 600)
    await start(watch, power)
    await getattr(power, how)()
    await start(watch, power)

    assert len(watch.messages) == 2
    assert readings.starts[1] == pytest.approx(at("13:00"), abs=1)


async def test_a_crash_while_it_is_computed_loses_nothing(watch, power, readings):
    await subscribe(watch)
    readings.gate.clear()
    await watch.wait(HOUR)
    assert readings.under_way == 1
    await power.crash()
    readings.gate.set()
    await watch.wait(2 * HOUR)
    await power.start()
    assert watch.messages == []
    await wait(watch, 130, step=65)
    await wait(watch, 5)

    assert len(watch.messages) == 1
    assert readings.starts == [at("13:00") - DAY] * 2


async def test_a_shutdown_is_not_told_as_a_fault_of_the_recorder(hass, watch, power, readings):
    await subscribe(watch)
    readings.gate.clear()
    await watch.wait(HOUR)
    hass.set_state(CoreState.stopping)
    readings.gate.set()
    await settled(watch)
    assert watch.messages == []
    hass.set_state(CoreState.running)
    await power.stop()
    await start(watch, power)

    assert [message[:9] for message in watch.messages] == ["All quiet"]


async def test_a_message_that_waits_keeps_its_facts_over_a_crash(past, watch, power, phone):
    await leak(past, ("03:00", "on"))
    await subscribe(watch, notify=[phone.target])
    phone.script = ["hang"]
    await wait(watch, HOUR)
    await power.crash()
    await start(watch, power)

    (push,) = phone.received
    assert push["message"].startswith("Needs attention: Sink leak is wet.")
    assert (await watch.inbox())[0]["entity_ids"] == [LEAK]


async def test_many_are_read_one_at_a_time_and_equal_ones_once(watch, readings):
    for number in range(24):
        await subscribe(watch, name=f"B{number}", entity_filter=[LEAK, f"light.*{number % 3}"])
    await wait(watch, HOUR)

    assert len(watch.messages) == 24
    assert readings.most_at_once == 1
    assert len(readings.starts) <= 9


async def test_one_deleted_meanwhile_is_not_sent(watch, readings):
    await subscribe(watch)
    readings.gate.clear()
    await watch.wait(HOUR)
    await watch.mcp.manage("delete", name="Briefing")
    readings.gate.set()
    await settled(watch)

    assert watch.messages == []


async def test_time_that_could_not_be_read_is_covered_once_more(hass, watch, readings):
    await subscribe(watch, at=["13:00", "14:00", "15:00"])
    get_instance(hass).migration_in_progress = True
    await wait(watch, HOUR)
    await wait(watch, HOUR)
    get_instance(hass).migration_in_progress = False
    await wait(watch, HOUR)

    assert [message[:11] for message in watch.messages] == [*["Not checked"] * 2, "All quiet s"]
    expected = [at("13:00") - DAY, at("13:00") - DAY, at("14:00")]
    assert readings.starts == pytest.approx(expected, abs=1)


async def test_after_the_integration_was_disabled_it_covers_a_day(hass, watch, readings):
    await subscribe(watch, at=["13:00", "14:00"])
    await wait(watch, HOUR)
    for disabler in (ConfigEntryDisabler.USER, None):
        await hass.config_entries.async_set_disabled_by(watch.entry.entry_id, disabler)
    await wait(watch, HOUR)

    assert readings.starts == [at("13:00") - DAY, at("14:00") - DAY]


async def test_a_test_sends_todays_and_leaves_the_next_alone(past, watch, readings):
    await leak(past, ("03:00", "on"), ("03:05", "off"))
    await subscribe(watch)
    reply = await watch.mcp.manage("test", name="Briefing")
    await wait(watch, HOUR)

    assert reply["message"].startswith("This is a test. Events: Sink leak was wet at 03:00.")
    assert readings.starts == [at("13:00") - DAY]
