"""What comes in the quiet hours waits, and goes as one message at their end."""

import time
from unittest.mock import patch

import pytest

from custom_components.ha_claude_mcp.alerts.match import Match, Notice
from tests.watch import DOOR, notes_of

WINDOW, LEAK, CO2 = "binary_sensor.window", "binary_sensor.leak", "sensor.co2"
QUIET = {"to_state": "on", "quiet_hours": "22:00-07:00"}
HOUR = 3600


@pytest.fixture
async def watch(watch):
    """At 03:00."""
    await watch.wait(15 * HOUR)
    await watch.set(DOOR, "off", device_class="door")
    await watch.set(WINDOW, "off")
    await watch.set(LEAK, "off", device_class="moisture")
    return watch


async def door(watch, *states):
    await watch.set(DOOR, *states, device_class="door")


async def leak(watch, *states):
    await watch.set(LEAK, *states, device_class="moisture")


async def told_at_seven(watch, *, passed=0):
    before = len(watch.messages)
    await watch.wait(4 * HOUR - passed - 1)
    assert watch.messages[before:] == []
    await watch.wait(2, step=1)
    return watch.messages[before:]


async def test_hours_on_the_12_hour_clock_are_stored_on_the_24_hour_clock(watch):
    reply = await watch.create(DOOR, to_state="on", between="6pm-8am", quiet_hours="10pm-7am")

    stored = reply["subscription"]
    assert (stored["between"], stored["quietHours"]) == ("18:00-08:00", "22:00-07:00")


async def test_nothing_but_emergencies_before_seven(watch):
    subscription_id = await watch.subscribe([DOOR, WINDOW, LEAK], **QUIET)
    await door(watch, "on", "off")
    await watch.set(WINDOW, "on")
    assert watch.messages == []
    await leak(watch, "on")
    assert watch.entity_ids == [LEAK]
    health = await watch.health(subscription_id)
    assert (health["held_back"], health["held_until"]) == (2, "2026-02-18T07:00:00+08:00")

    [text] = await told_at_seven(watch)
    assert text.splitlines() == [
        "2 alerts in one message:",
        "door opened at 03:00. It is now closed.",
        "window opened at 03:00.",
    ]
    assert "held_until" not in await watch.health(subscription_id)
    await door(watch, "on")
    assert len(watch.messages) == 3


async def test_what_came_and_went_gets_no_all_clear_of_its_own(watch):
    await watch.subscribe(**QUIET, notify_resolved=True, repeat_seconds=60)
    await door(watch, "on", "off")

    assert await told_at_seven(watch) == ["door opened at 03:00. It is now closed."]


async def test_a_situation_that_is_over_is_not_told(watch):
    await watch.subscribe([DOOR, WINDOW], **QUIET, mode="while")
    await door(watch, "on", "off")
    await watch.set(WINDOW, "on")

    assert len(await told_at_seven(watch)) == 1
    assert watch.entity_ids == [WINDOW]


async def test_trouble_is_not_buried_by_what_its_entity_does_next(watch):
    await watch.set("lock.front", "locked")
    await watch.subscribe("lock.front", **QUIET | {"to_state": ["jammed", "unlocked"]})
    await watch.set("lock.front", "jammed", "unlocked", "locked")

    [text] = await told_at_seven(watch)
    assert "jammed" in text


async def test_critical_never_waits(watch):
    reply = await watch.create(**QUIET, priority="critical", notify_resolved=True)
    await door(watch, "on", "off")

    assert watch.stages == ["alert", "resolved"]
    assert "have no effect" in notes_of(reply)


async def test_a_hazard_goes_on_ringing_while_the_rest_waits(watch, anna, bob):
    life = {"repeat_seconds": 300, "notify_resolved": True, "notify": "Bob after 6m"}
    await watch.subscribe([DOOR, LEAK], **QUIET, **life)
    await door(watch, "on")
    await leak(watch, "on")
    await watch.wait(360, step=60)
    await leak(watch, "off")

    assert watch.stages == ["alert", "reminder", "escalation", "resolved"]
    assert set(watch.entity_ids) == {LEAK}


async def test_a_hazard_that_flaps_waits_only_for_its_cooldown(watch):
    await watch.subscribe([DOOR, LEAK], **QUIET, cooldown_seconds=60)
    await door(watch, "on")
    await leak(watch, *["on", "off"] * 5, "on")
    at_once = len(watch.messages)
    await watch.wait(60)

    assert watch.entity_ids == [LEAK] * (at_once + 1)
    assert len(await told_at_seven(watch, passed=60)) == 1


@pytest.mark.parametrize(
    ("states", "stages"), [((), ["reminder", "escalation"]), (("off",), ["resolved"])]
)
async def test_what_follows_an_alert_of_the_evening_waits(watch, people, states, stages):
    life = {"repeat_seconds": 600, "notify_resolved": True, "notify": "Bob after 10m"}
    subscription_id = await watch.subscribe(**QUIET | life | {"quiet_hours": "03:05-07:00"})
    await door(watch, "on")
    await watch.wait(400)
    await door(watch, *states)
    await watch.wait(400)
    assert "held_until" in await watch.health(subscription_id)
    await told_at_seven(watch, passed=800)

    assert watch.stages == ["alert", *stages]


async def test_follow_ups_of_the_evening_join_the_one_message(watch):
    quiet = QUIET | {"quiet_hours": "03:01-07:00", "cooldown_seconds": 120}
    await watch.subscribe([DOOR, WINDOW], **quiet)
    await door(watch, "on", "off", "on")
    await watch.set(WINDOW, "on", "off", "on")
    await watch.wait(120)

    [text] = await told_at_seven(watch, passed=120)
    assert text.startswith("2 alerts")


async def test_a_longer_cooldown_is_kept(watch):
    await watch.subscribe(**QUIET | {"quiet_hours": "03:01-07:00", "cooldown_seconds": 5 * HOUR})
    await door(watch, "on", "off")
    await watch.wait(120)
    await door(watch, "on")

    assert await told_at_seven(watch, passed=120) == []
    await watch.wait(HOUR)
    assert len(watch.messages) == 2


async def test_notices_wait_and_none_is_pushed_out(watch):
    reply = await watch.create(LEAK, **QUIET)
    runtime = watch.entry.runtime_data
    subscription = runtime.manager.get(reply["subscription"]["id"])
    for number in range(12):
        await watch.set(sensor := f"{LEAK}_{number}", "unavailable")
        listed = {sensor: "unavailable"}
        notice = Match(time.time(), "state_changed", listed=listed, notice=Notice.OFFLINE)
        runtime.supervisor.notify(subscription, notice)

    [text] = await told_at_seven(watch)
    assert all(f"leak {number}" in text for number in (0, 1, 2))


@pytest.mark.parametrize(
    "arguments", [{}, {"once": True}, {"expires_at": "1h"}, {"notify_resolved": True}]
)
async def test_it_outlasts_a_crash_and_the_subscription_itself(watch, power, arguments):
    await watch.subscribe(**QUIET | arguments)
    await door(watch, "on", "off")
    await power.crash()
    await power.start()
    await watch.wait(2 * HOUR)
    await power.crash()
    await power.start()

    assert await told_at_seven(watch, passed=2 * HOUR + 4) == [
        "door opened at 03:00. It is now closed."
    ]


async def test_it_goes_at_a_start_after_the_end(watch, power):
    await watch.subscribe(**QUIET)
    await door(watch, "on")
    await power.crash()
    await watch.wait(6 * HOUR)
    await power.start()

    assert watch.messages == ["door opened at 03:00."]


async def test_an_all_clear_that_waits_outlasts_the_expiry(watch):
    quiet = QUIET | {"quiet_hours": "03:01-07:00"}
    await watch.subscribe(**quiet, notify_resolved=True, expires_at="1h")
    await door(watch, "on")
    await watch.wait(120)
    await door(watch, "off")
    await watch.wait(HOUR)
    await told_at_seven(watch, passed=HOUR + 120)

    assert watch.stages == ["alert", "resolved"]


@pytest.mark.parametrize("changes", [{"above": 1500}, {"entity_filter": "sensor.other"}])
async def test_an_edit_neither_loses_it_nor_sends_it_early(watch, power, changes):
    await watch.set(CO2, 600)
    await watch.set("sensor.other", 600)
    subscription_id = await watch.subscribe(CO2, above=1000, quiet_hours="22-7")
    await watch.set(CO2, 1100, 900)
    await watch.mcp.manage("update", id=subscription_id, **changes)
    assert (await watch.health(subscription_id))["held_back"] == 1
    await power.crash()
    await power.start()

    [text] = await told_at_seven(watch, passed=2)
    assert text.startswith("co2 was 1100 at 03:00, above 1000.")


async def test_it_goes_at_once_when_the_quiet_hours_are_cleared(watch):
    subscription_id = await watch.subscribe(**QUIET)
    await door(watch, "on")
    await watch.mcp.manage("update", id=subscription_id, clear="quiet_hours")
    await watch.settle()

    assert len(watch.messages) == 1


@pytest.mark.parametrize("hours", [1, 5])
async def test_it_waits_for_the_later_of_a_snooze_and_the_morning(watch, hours):
    subscription_id = await watch.subscribe(**QUIET)
    await door(watch, "on", "off")
    await watch.mcp.manage("snooze", id=subscription_id, for_seconds=hours * HOUR)
    await watch.wait(max(hours, 4) * HOUR - 600, step=600)
    assert watch.messages == []

    await watch.wait(601)
    assert len(watch.messages) == 1


async def test_it_follows_the_time_zone(watch, hass):
    await watch.subscribe(**QUIET)
    await door(watch, "on")
    await hass.config.async_update(time_zone="Asia/Tokyo")
    await watch.settle()

    assert len(await told_at_seven(watch, passed=HOUR)) == 1


@pytest.mark.parametrize("hours", [-2, 3])
async def test_it_follows_a_clock_that_is_set(watch, hours):
    await watch.subscribe(**QUIET)
    await door(watch, "on")
    with patch("custom_components.ha_claude_mcp.common.clock.time") as stepped:
        stepped.time, stepped.monotonic = lambda: time.time() + hours * HOUR, time.monotonic
        await watch.wait(60)

        assert len(await told_at_seven(watch, passed=hours * HOUR + 60)) == 1


async def test_it_follows_summer_time(watch, hass):
    await hass.config.async_update(time_zone="Europe/Berlin")
    watch.freezer.move_to("2026-03-29T01:00:00+01:00")
    await watch.subscribe(**QUIET)
    await door(watch, "on")

    assert len(await told_at_seven(watch, passed=-HOUR)) == 1


@pytest.mark.parametrize(
    ("arguments", "note"),
    [
        ({"at": ["06:00", "12:00"]}, "at has 06:00 inside the quiet hours"),
        ({"at": "2h"}, "inside the quiet hours, so that message waits until 07:00"),
        ({"between": "23:00-07:00"}, "wholly inside the quiet hours"),
        ({"entity_filter": LEAK, "priority": "high"}, f"even an alarm of {LEAK} waits"),
        ({"at": "07:00"}, None),
        ({"between": "23:00-07:01"}, None),
        ({"between": "06:00-23:00"}, None),
        ({"entity_filter": LEAK}, None),
    ],
)
async def test_the_review_says_what_would_always_wait(watch, arguments, note):
    notes = (await watch.create(**QUIET | arguments))["notes"]

    found = [item for item in notes if "quiet hours" in item]
    assert [note in item for item in found] == ([True] if note else [])


async def test_a_crash_loses_no_item_that_own_words_would_tell(watch, power):
    own = {"event_type": "item_added", "message": "Added: {data.name}", "quiet_hours": "22-7"}
    await watch.subscribe(None, **own)
    for name in ("milk", "eggs"):
        await watch.fire("item_added", {"name": name})
        await watch.wait(60)
    await power.crash()
    await power.start()

    [text] = await told_at_seven(watch, passed=122)
    assert text.startswith("Added: milk\nAdded: eggs")


@pytest.mark.parametrize("above", [1100, 1500])
async def test_what_has_waited_since_an_edit_tells_the_present(watch, above):
    await watch.set(CO2, 600)
    subscription_id = await watch.subscribe(
        CO2, above=1000, quiet_hours="22-7", notify_resolved=True
    )
    await watch.set(CO2, 1200)
    await watch.mcp.manage("update", id=subscription_id, above=above)
    await watch.set(CO2, 600)

    assert await told_at_seven(watch) == ["co2 was 1200 at 03:00, above 1000. It is now 600."]


@pytest.mark.parametrize(("below", "price", "count"), [(8, 5, 1), (8, 30, 0), (3, 30, 0)])
async def test_a_situation_goes_stale_after_an_edit_too(watch, below, price, count):
    await watch.set("sensor.price", 30)
    cheap = {"below": 10, "mode": "while", "message": "Run the dishwasher", "quiet_hours": "22-7"}
    subscription_id = await watch.subscribe("sensor.price", **cheap)
    await watch.set("sensor.price", 5)
    await watch.mcp.manage("update", id=subscription_id, below=below)
    await watch.set("sensor.price", price)

    assert len(await told_at_seven(watch)) == count


async def test_a_later_check_does_not_overwrite_an_earlier_one(watch):
    await watch.set("lock.front", "unlocked")
    await watch.set("lock.back", "locked")
    await watch.subscribe("lock.*", **QUIET | {"to_state": "unlocked"}, at=["03:30", "04:30"])
    await watch.wait(HOUR, step=600)
    await watch.set("lock.front", "locked")
    await watch.set("lock.back", "unlocked")
    await watch.wait(HOUR, step=600)

    assert await told_at_seven(watch, passed=2 * HOUR) == [
        "back is unlocked at 04:30. front was unlocked at 03:30."
    ]
