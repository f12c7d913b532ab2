"""Only the first match in each hour, day or week is told."""

import pytest

from tests.watch import DOOR, notes_of

MAILBOX = "binary_sensor.mailbox"
LOCKS = ["lock.front", "lock.back"]
HOUR = 3600


async def daily(watch, **arguments):
    await watch.set(MAILBOX, "off")
    return await watch.subscribe(MAILBOX, **{"to_state": "on", "once_per": "day"} | arguments)


async def test_the_post_only_the_first_time_each_day(watch, power):
    subscription_id = await daily(watch, cooldown_seconds=60)
    await watch.set(MAILBOX, "on", "off", "on", "off")
    await power.crash()
    await power.start()
    await watch.wait(12 * HOUR - 10)
    await watch.set(MAILBOX, "on", "off")
    await watch.wait(120)
    assert len(watch.messages) == 1

    await watch.set(MAILBOX, "on", "off", "on")
    assert len(watch.messages) == 2
    health = await watch.health(subscription_id)
    assert (health["matches"], health["messages"], health["held_back"]) == (5, 2, 0)


@pytest.mark.parametrize(
    ("unit", "first", "last", "next_one"),
    [
        ("hour", "2026-03-02T10:00+01:00", "2026-03-02T10:59+01:00", "2026-03-02T11:00+01:00"),
        ("hour", "2026-10-25T02:00+02:00", "2026-10-25T02:59+02:00", "2026-10-25T02:00+01:00"),
        ("day", "2026-10-25T00:00+02:00", "2026-10-25T23:59+01:00", "2026-10-26T00:00+01:00"),
        ("week", "2026-03-02T00:00+01:00", "2026-03-08T23:59+01:00", "2026-03-09T00:00+01:00"),
    ],
)
async def test_it_goes_by_the_local_calendar(watch, hass, unit, first, last, next_one):
    await hass.config.async_update(time_zone="Europe/Berlin")
    await daily(watch, once_per=unit)
    counts = []
    for moment in (first, last, next_one):
        watch.freezer.move_to(moment)
        await watch.set(MAILBOX, "on", "off")
        counts.append(len(watch.messages))

    assert counts == [1, 1, 2]


async def test_the_rest_get_no_reminder_and_no_all_clear(watch):
    await daily(watch, repeat_seconds=60, notify_resolved=True)
    await watch.set(MAILBOX, "on", "off", "on")
    await watch.wait(300, step=60)
    await watch.set(MAILBOX, "off")

    assert watch.stages == ["alert", "resolved"]


async def test_each_entitys_trouble_is_told_once(watch):
    for lock in LOCKS:
        await watch.set(lock, "locked")
    states = {"to_state": ["unlocked", "jammed"], "cooldown_seconds": 0}
    reply = await watch.create(LOCKS, once_per="day", **states)
    for lock in LOCKS:
        await watch.set(lock, "unlocked", "jammed", "locked", "jammed")

    assert [new for _, new in await watch.changes()] == ["unlocked", "jammed", "jammed"]
    assert "counts all 2 entities together" in notes_of(reply)


@pytest.mark.parametrize(
    ("arguments", "attributes"), [({}, {"device_class": "smoke"}), ({"priority": "critical"}, {})]
)
async def test_what_rings_is_told_every_time(watch, arguments, attributes):
    await daily(watch, **arguments)
    await watch.set(MAILBOX, "on", "off", "on", **attributes)

    assert len(watch.messages) == 2


async def test_a_match_that_a_snooze_swallowed_is_not_the_first(watch):
    subscription_id = await daily(watch)
    await watch.mcp.manage("snooze", id=subscription_id, for_seconds=60)
    await watch.set(MAILBOX, "on", "off")
    await watch.wait(60)
    await watch.set(MAILBOX, "on", "off")
    assert len(watch.messages) == 1

    await watch.mcp.manage("snooze", id=subscription_id, for_seconds=60)
    await watch.set(MAILBOX, "on")
    await watch.wait(60)
    assert len(watch.messages) == 1


async def test_a_situation_that_went_stale_is_not_the_first(watch):
    await daily(watch, mode="while", quiet_hours="11:00-13:00")
    await watch.set(MAILBOX, "on", "off")
    await watch.wait(HOUR + 1)
    assert watch.messages == []

    await watch.set(MAILBOX, "on")
    assert len(watch.messages) == 1


async def test_new_conditions_begin_anew_and_a_new_name_does_not(watch):
    await watch.set(DOOR, "off")
    subscription_id = await daily(watch)
    await watch.set(MAILBOX, "on", "off")
    await watch.mcp.manage("update", id=subscription_id, name="Post")
    await watch.set(MAILBOX, "on")
    await watch.mcp.manage("update", id=subscription_id, entity_filter=DOOR)
    await watch.set(DOOR, "on")

    assert watch.entity_ids == [MAILBOX, DOOR]


@pytest.mark.parametrize(("shut", "told"), [("", "a"), ("a", "b"), ("ab", "c"), ("abc", "")])
async def test_the_next_takes_the_place_of_a_first_that_went_stale(watch, power, shut, told):
    windows = {name: f"binary_sensor.window_{name}" for name in "abc"}
    for window in windows.values():
        await watch.set(window, "off")
    situation = {"to_state": "on", "mode": "while", "quiet_hours": "11:00-13:00"}
    subscription_id = await watch.subscribe("binary_sensor.window_*", once_per="day", **situation)
    for window in windows.values():
        await watch.set(window, "on")
    await power.crash()
    await power.start()
    for name in shut:
        await watch.set(windows[name], "off")
    await watch.wait(2 * HOUR, step=600)

    assert watch.entity_ids == [windows[name] for name in told]
    assert (await watch.health(subscription_id))["matches"] == 3
