"""What leads to no message is seldom written, and a crash still invents nothing."""

import pytest

from custom_components.ha_claude_mcp.common.storage import MigratingStore
from tests.watch import DOOR

AWAY = "input_boolean.away"


@pytest.fixture
def writes(monkeypatch):
    keys, write = [], MigratingStore.async_write

    async def note(store, data):
        keys.append(store.key)
        return await write(store, data)

    monkeypatch.setattr(MigratingStore, "async_write", note)
    return keys


async def come_and_go(watch, times):
    for state in ["on", "off"] * times:
        await watch.set(DOOR, state)
        await watch.wait(3)


@pytest.mark.parametrize(
    "arguments", [{}, {"mode": "while"}, {"mode": "all"}, {"at": "22:00"}], ids=str
)
async def test_a_hold_that_ends_early_writes_nothing(watch, writes, arguments):
    await watch.set(DOOR, "off")
    await watch.subscribe(to_state="on", for_seconds=300, **arguments)
    await watch.wait(3)
    writes.clear()

    await come_and_go(watch, 5)

    assert writes == []


@pytest.mark.parametrize("mode", ["change", "while"])
@pytest.mark.parametrize(
    ("open_for", "end", "left"), [(10, "stop", 290), (10, "crash", 300), (40, "crash", 258)]
)
async def test_only_a_crash_early_in_a_hold_restarts_it(watch, power, mode, open_for, end, left):
    await watch.set(DOOR, "off")
    await watch.subscribe(to_state="on", for_seconds=300, mode=mode)
    await watch.set(DOOR, "on")
    await watch.wait(open_for, step=10)

    await getattr(power, end)()
    await power.start()

    await watch.wait(left - 1)
    assert watch.messages == []
    await watch.wait(1)
    assert len(watch.messages) == 1


async def test_a_saved_hold_that_has_ended_is_not_carried_on(watch, power):
    await watch.set(DOOR, "off")
    await watch.subscribe(to_state="on", for_seconds=300)
    await watch.set(DOOR, "on")
    await watch.wait(280, step=10)
    await watch.set(DOOR, "off", "on")

    await power.crash()
    await power.start()
    await watch.wait(200)

    assert watch.messages == []


async def behind_a_closed_gate(watch):
    await watch.set(DOOR, "off")
    await watch.set(AWAY, "off")
    await watch.subscribe(to_state="on", only_if=f"{AWAY}=on")
    await come_and_go(watch, 11)


async def test_a_busy_door_behind_a_closed_gate_stops_writing_and_invents_nothing(
    watch, power, writes
):
    await behind_a_closed_gate(watch)
    writes.clear()
    await come_and_go(watch, 5)
    await watch.set(DOOR, "on")
    await watch.wait(3)
    assert writes == []

    await power.crash()
    await watch.set(AWAY, "on")
    await power.start()

    assert watch.messages == []


@pytest.mark.parametrize(("away", "end"), [("off", "stop"), ("on", "crash")])
async def test_after_a_stop_or_an_open_gate_a_missed_change_is_told_again(watch, power, away, end):
    await behind_a_closed_gate(watch)
    await watch.set(AWAY, away)

    await getattr(power, end)()
    await watch.set(AWAY, "on")
    await watch.set(DOOR, "on")
    await power.start()

    assert len(watch.messages) == 1
