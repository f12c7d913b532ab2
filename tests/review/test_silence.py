"""The notes on an `entity_silent` subscription that would raise false alarms."""

import re

import pytest
from pytest_homeassistant_custom_component.components.recorder.common import (
    async_wait_recording_done,
)

from tests.watch import notes_of

FREEZER = "sensor.freezer"


@pytest.fixture(autouse=True)
async def recorder(frozen, recorder_mock):
    pass


async def create(watch):
    await async_wait_recording_done(watch.hass)
    return await watch.create(FREEZER, event_type="entity_silent", for_seconds=600)


async def change_every(watch, seconds):
    for value in (-18, -17, -19):
        await watch.wait(seconds)
        await watch.set(FREEZER, value)


async def test_advised_time_outlasts_the_usual_pause(watch):
    await change_every(watch, 900)
    reply = await create(watch)
    advised = int(re.search(r"Set for_seconds to (\d+)", notes_of(reply))[1])
    assert advised == 1800
    updated = await watch.mcp.manage("update", id=reply["subscription"]["id"], for_seconds=advised)
    assert "false alarms" not in notes_of(updated)
    await change_every(watch, 900)
    assert watch.messages == []


@pytest.mark.parametrize(("seconds", "repeats"), [(60, []), (900, [-19])])
async def test_no_note_if_it_changes_often_or_repeats_its_value(watch, seconds, repeats):
    await change_every(watch, seconds)
    await watch.wait(1)
    await watch.set(FREEZER, *repeats)
    assert FREEZER not in notes_of(await create(watch))


async def test_entity_with_no_past_gets_a_caution(watch):
    await watch.set(FREEZER, -18)
    assert f"Not seen to repeat a value: {FREEZER}" in notes_of(await create(watch))


async def test_entity_that_is_overdue_is_told_at_once(watch):
    await watch.set(FREEZER, -18)
    await watch.wait(600)
    assert f"told at once: {FREEZER}" in notes_of(await create(watch))
    await watch.settle()
    assert watch.entity_ids == [FREEZER]


@pytest.mark.parametrize("since_then", [[], ["unavailable"], ["unavailable", -19]])
async def test_a_dead_sensors_silence_is_no_habit(watch, since_then):
    await change_every(watch, 60)
    await watch.wait(13 * 3600)
    await watch.set(FREEZER, *since_then)
    await watch.wait(3600)

    notes = notes_of(await create(watch))

    assert f"told at once: {FREEZER}" in notes
    assert "raise" not in notes
    assert "Set for_seconds" not in notes
