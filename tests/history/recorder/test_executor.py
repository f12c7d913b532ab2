"""Sharing the recorder with the rest of the house, and doing without it."""

import asyncio
import threading

import pytest
from sqlalchemy import event

from custom_components.ha_claude_mcp.common.errors import RefusedError
from custom_components.ha_claude_mcp.history.recorder import executor, states
from homeassistant.const import EVENT_HOMEASSISTANT_STOP
from homeassistant.core import CoreState
from tests.history.past import HOUR, at, between, entity_of, notes_of, states_of

START = "2025-05-01T00:00Z"
ROWS = 400


@pytest.fixture
def persistent_database():
    """A database in memory has one connection, and cannot be locked."""
    return True


class Gate:
    """Watches the tool's queries on the real engine, and can hold them up like a slow disk."""

    def __init__(self):
        self.is_open = threading.Event()
        self.held = set()
        self.queries = 0

    def __call__(self, _connection, _cursor, statement, *_):
        if "last_updated_ts <" in statement and threading.current_thread().name != "Recorder":
            self.queries += 1
            self.held.add(threading.get_ident())
            self.is_open.wait(60)
            self.held.discard(threading.get_ident())


async def until(check):
    async with asyncio.timeout(60):
        while not check():  # noqa: ASYNC110 - it waits for other threads
            await asyncio.sleep(0.005)


def lanes(hass):
    return hass.data[executor._LANES]


@pytest.fixture
async def gate(past, recorder_mock, monkeypatch):
    await past.write("sensor.busy", [(at(START) + index, index) for index in range(ROWS)])
    await past.write("switch.pump", [(START, "on")])
    monkeypatch.setattr(states, "FIRST_SLICE_ROWS", 5)
    monkeypatch.setattr(states, "SLICE_ROWS", 5)
    monkeypatch.setattr(executor, "QUICK_SECONDS", 60)
    monkeypatch.setattr(executor, "CROWDED_SECONDS", 60)
    gate = Gate()
    event.listen(recorder_mock.engine, "before_cursor_execute", gate)
    yield gate
    gate.is_open.set()


def ask(mcp, entity_id="sensor.busy"):
    window = between(START, at(START) + HOUR)
    return asyncio.create_task(mcp.history(entity_id, **window, period="total"))


async def test_no_recorder_is_a_clear_error(mcp):
    assert "recorder is not running" in (await mcp.history("sun.sun"))["error"]


async def test_a_recorder_that_has_stopped_is_a_clear_error(past, mcp, recorder_mock):
    await recorder_mock._async_shutdown(None)
    assert "not ready" in (await mcp.history("sun.sun"))["error"]


async def test_a_migration_is_a_clear_error(past, mcp, recorder_mock):
    await past.write("switch.pump", [(START, "on")])
    recorder_mock.migration_in_progress = True
    assert "upgrading" in (await mcp.history("switch.pump"))["error"]
    recorder_mock.migration_in_progress = False
    assert (await mcp.history("switch.pump"))["success"]


async def test_during_a_backup_the_answer_comes_with_a_note(
    hass, past, mcp, recorder_mock, monkeypatch
):
    if recorder_mock.dialect_name != "sqlite":
        pytest.skip("Only SQLite is locked for a backup")
    await past.write("switch.pump", [(START, "on")])
    assert await recorder_mock.lock_database()
    try:
        hass.states.async_set("switch.pump", "off")
        with monkeypatch.context() as patch:
            patch.setattr(executor, "COMMIT_SECONDS", 0.05)
            reply = await mcp.history("switch.pump")
    finally:
        recorder_mock.unlock_database()
    assert states_of(reply["entities"]["switch.pump"]) == ["on"]
    assert "backup" in notes_of(reply)
    assert states_of(await entity_of(mcp, "switch.pump")) == ["on", "off"]


async def test_at_most_two_workers_are_used(hass, gate, mcp, recorder_mock, monkeypatch):
    monkeypatch.setattr(executor, "QUICK_ROWS", 20)
    questions = [ask(mcp) for _ in range(4)]
    await until(lambda: len(gate.held) >= 2 and lanes(hass).jobs == 4)
    # The executor is first come, first served, so a third question would have begun by now.
    assert await recorder_mock.async_add_executor_job(lambda: "free") == "free"
    assert len(gate.held) == 2
    gate.is_open.set()
    replies = await asyncio.gather(*questions)
    assert {reply["entities"]["sensor.busy"]["summary"]["last"] for reply in replies} == {ROWS - 1}


async def test_a_small_question_overtakes_a_long_one(gate, mcp):
    long = ask(mcp)
    await until(lambda: gate.held)
    holding_the_long_one, gate.is_open = gate.is_open, threading.Event()
    gate.is_open.set()
    try:
        assert (await ask(mcp, "switch.pump"))["success"]
        assert not long.done()
    finally:
        holding_the_long_one.set()
    assert (await long)["success"]


async def test_a_small_question_goes_before_a_crowd_of_long_ones(hass, gate, mcp):
    crowd = [ask(mcp) for _ in range(8)]
    await until(lambda: len(gate.held) == 2 and lanes(hass).jobs == 8)
    small = ask(mcp, "switch.pump")
    await until(lambda: lanes(hass).jobs == 9)

    gate.is_open.set()

    assert (await small)["success"]
    assert sum(question.done() for question in crowd) <= 3
    await asyncio.gather(*crowd)


async def test_what_cannot_be_served_in_time_is_refused_before_any_is_answered(
    hass, gate, mcp, monkeypatch
):
    monkeypatch.setattr(executor, "QUICK_ROWS", 20)
    monkeypatch.setattr(executor, "CROWDED_ROWS", 20)
    first = ask(mcp)
    await until(lambda: gate.held)
    holding_the_first, gate.is_open = gate.is_open, threading.Event()
    gate.is_open.set()
    try:
        others = [ask(mcp) for _ in range(9)]
        await until(lambda: sum(question.done() for question in others) >= 5)
        refusals = [question.result() for question in others if question.done()]
    finally:
        holding_the_first.set()

    assert all("one after another" in reply["error"] for reply in refusals)
    replies = await asyncio.gather(first, *others)
    assert sum(reply["success"] for reply in replies) >= 2
    assert (await ask(mcp))["success"]


async def test_too_many_waiting_questions_are_refused(hass, gate, mcp, monkeypatch):
    monkeypatch.setattr(executor, "MAX_WAITING", 3)
    questions = [ask(mcp, "switch.pump") for _ in range(3)]
    await until(lambda: gate.held and lanes(hass).jobs == 3)
    assert "3 questions are already waiting" in (await ask(mcp))["error"]
    gate.is_open.set()
    assert all(reply["success"] for reply in await asyncio.gather(*questions))


async def test_reading_stops_when_the_client_has_gone(hass, gate, mcp):
    question = ask(mcp)
    await until(lambda: gate.held)
    question.cancel()
    await until(lambda: lanes(hass).jobs == 0)
    gate.is_open.set()
    await until(lambda: not lanes(hass).long.is_taken)
    assert gate.queries == 1

    assert (await ask(mcp))["success"]
    assert gate.queries > ROWS / 5


async def test_a_slow_database_gives_a_clear_error_in_time(hass, gate, mcp, monkeypatch):
    assert executor.ANSWER_SECONDS + executor.COMMIT_SECONDS < 50
    monkeypatch.setattr(executor, "ANSWER_SECONDS", 0.1)
    assert "could not be answered within 0.1 seconds" in (await ask(mcp))["error"]
    # The query is still running, so its worker is not handed out again.
    assert lanes(hass).long.is_taken
    gate.is_open.set()
    await until(lambda: not lanes(hass).long.is_taken)
    assert gate.queries <= 1


def read_pump(budget):
    return states.StatesReader(budget, "switch.pump").last()


@pytest.mark.parametrize("is_abandoned", [False, True])
async def test_a_stop_waits_for_the_query_that_is_under_way(hass, gate, is_abandoned):
    """The recorder would otherwise close the connection under it."""
    # Core's stop does not wait for a task that began before it, nor for one that is over.
    task = asyncio.create_task(executor.async_read(hass, read_pump))
    await until(lambda: gate.held)
    if is_abandoned:
        task.cancel()
        await asyncio.wait([task])
    earlier, hass._tasks = hass._tasks, set()

    hass.bus.async_fire(EVENT_HOMEASSISTANT_STOP)
    stop = asyncio.create_task(hass.async_block_till_done())
    await asyncio.wait([stop], timeout=0.2)
    was_waiting = not stop.done()
    gate.is_open.set()
    await asyncio.wait([stop, task, *earlier])

    assert (was_waiting, gate.held) == (True, set())


async def test_no_read_begins_during_a_stop(hass, gate):
    hass.set_state(CoreState.stopping)

    with pytest.raises(RefusedError):
        await executor.async_read(hass, read_pump)
    hass.set_state(CoreState.running)

    assert gate.queries == 0
