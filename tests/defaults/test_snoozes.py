"""What a snooze holds back is told afterwards."""

import pytest

LEAK = "binary_sensor.leak"


async def snooze(watch, seconds):
    assert (await watch.mcp.manage("snooze", name="Watch", for_seconds=seconds))["success"]


async def counts(watch):
    return [entry["matches"] for entry in await watch.inbox()]


async def test_short_snooze_keeps_what_the_cooldown_holds(watch):
    await watch.create(None, event_type="bell")
    for _ in range(3):
        await watch.fire("bell")

    await snooze(watch, 2)
    await watch.wait(60, step=2)

    assert await counts(watch) == [1, 2]


async def test_events_become_one_counted_message_also_across_a_reload(watch):
    await watch.create(None, event_type="bell")
    await watch.fire("bell")
    await watch.fire("bell")
    await snooze(watch, 600)
    await watch.wait(120, step=60)
    await watch.reload()
    for _ in range(15):
        await watch.fire("bell")
    await watch.wait(420, step=60)
    assert await counts(watch) == [1]

    await watch.wait(60)

    assert await counts(watch) == [1, 16]


@pytest.mark.parametrize("condition", [{"to_state": "on"}, {}], ids=["check", "briefing"])
async def test_what_is_due_in_a_snooze_follows_it(recorder_mock, watch, hass, condition):
    await watch.set(LEAK, "on")
    await watch.create(LEAK, at="12:05", **condition)
    await snooze(watch, 600)
    await watch.wait(540, step=60)
    for _ in range(500):  # A briefing reads the recorder, in a thread.
        if (await watch.mcp.manage("list"))["subscriptions"][0]["health"]["held_back"]:
            break
        await watch.settle()
    assert not watch.events

    await watch.wait(60)

    assert len(watch.events) == 1


async def test_trouble_that_came_and_went_is_told(watch):
    await watch.set(LEAK, "off", device_class="moisture")
    await watch.create(LEAK, to_state="on")
    await snooze(watch, 600)
    await watch.set(LEAK, "on", "off", device_class="moisture")
    assert not watch.events

    await watch.wait(600)

    assert watch.messages == ["leak detected water at 12:00. It is now dry."]


async def test_notice_of_a_sensor_that_is_back_is_dropped(watch):
    await watch.set(LEAK, "off", device_class="moisture")
    await watch.create(LEAK, to_state="on")
    await snooze(watch, 3 * 3600)
    await watch.set(LEAK, "unavailable", device_class="moisture")
    await watch.wait(5400, step=600)
    await watch.set(LEAK, "off", device_class="moisture")

    await watch.wait(7200, step=600)

    assert watch.messages == []


async def test_edit_of_the_filter_does_not_break_a_snooze(watch):
    await watch.set(LEAK, "off", device_class="moisture")
    await watch.create(LEAK, to_state="on", priority="critical")
    await snooze(watch, 600)
    await watch.set(LEAK, "on", device_class="moisture")

    await watch.mcp.manage("update", name="Watch", entity_filter=[LEAK, "class:smoke"])
    await watch.wait(500, step=100)
    assert watch.messages == []

    await watch.wait(200, step=100)
    assert watch.entity_ids == [LEAK]
