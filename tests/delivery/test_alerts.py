"""An alert's life: reminded, acknowledged, snoozed and resolved."""

import pytest

from custom_components.ha_claude_mcp.watching.watch import health_signal
from homeassistant.core import callback
from homeassistant.helpers import entity_registry as er
from homeassistant.helpers.dispatcher import async_dispatcher_connect
from tests.watch import DOOR, Phone, notes_of
from tests.watching.conftest import Power

LIFE = {"to_state": "on", "repeat_seconds": 60, "notify_resolved": True}
ALERT, REMINDER, RESOLVED = "alert", "reminder", "resolved"


@pytest.fixture
def power(watch, tmp_path):
    return Power(watch, tmp_path / ".storage")


@pytest.fixture
def occurrences(watch, monkeypatch):
    """The place in its alert's life of each message that reaches delivery."""
    seen, delivery = [], watch.entry.runtime_data.delivery
    send = delivery.send

    def record(message):
        seen.append(message.occurrence)
        send(message)

    monkeypatch.setattr(delivery, "send", record)
    return seen


def stages(watch):
    return [event.data.get("stage") for event in watch.events]


async def opened(watch, **arguments):
    await watch.set(DOOR, "off")
    subscription_id = await watch.subscribe(**LIFE | arguments)
    await watch.set(DOOR, "on", friendly_name="Front door")
    return subscription_id


async def many(watch, count, **arguments):
    doors = [f"{DOOR}_{number}" for number in range(count)]
    for door in doors:
        watch.hass.states.async_set(door, "off")
    return await watch.subscribe(f"{DOOR}_*", **LIFE | arguments), doors


async def set_all(watch, doors, state):
    for door in doors:
        watch.hass.states.async_set(door, state)
    await watch.settle()


async def test_it_reminds_until_the_end_and_then_clears(watch, occurrences):
    subscription_id = await opened(watch)
    await watch.wait(120, step=30)
    assert (await watch.row(subscription_id))["active"] == [
        {
            "entity_id": DOOR,
            "name": "Front door",
            "since": "2026-02-17T12:00:00+08:00",
            "reminders": 2,
        }
    ]
    await watch.set(DOOR, "unavailable", "on", "unknown", None)
    assert stages(watch) == [ALERT, REMINDER, REMINDER]
    await watch.set(DOOR, "off")
    await watch.wait(120, step=60)
    assert [entry["stage"] for entry in await watch.inbox()] == [ALERT, *[REMINDER] * 2, RESOLVED]
    assert (await watch.changes())[-1] == ("on", "off")
    assert len({occurrence.tag for occurrence in occurrences}) == 1
    assert "active" not in await watch.row(subscription_id)


async def test_there_are_at_most_twenty_reminders(watch, occurrences):
    await opened(watch)
    await watch.wait(23 * 60, step=60)
    assert [occurrence.reminders for occurrence in occurrences] == list(range(21))


async def test_acknowledging_ends_the_reminders_of_this_occurrence_only(watch):
    subscription_id = await opened(watch)
    reply = await watch.mcp.manage("acknowledge", id=subscription_id)
    assert reply["active"][0]["acknowledged"]
    await watch.wait(120, step=60)
    await watch.set(DOOR, "off")
    reply = await watch.mcp.manage("acknowledge", id=subscription_id)
    assert "Nothing is active" in reply["message"]
    await watch.set(DOOR, "on")
    await watch.wait(60)
    assert stages(watch) == [ALERT, RESOLVED, ALERT, REMINDER]


async def test_what_began_in_a_snooze_is_told_if_it_lasts(watch):
    subscription_id, (before, brief, lasting) = await many(watch, 3)
    await watch.set(before, "on")
    reply = await watch.mcp.manage("snooze", id=subscription_id, for_seconds=600)
    assert reply["snoozed_until"] == "2026-02-17T12:10:00+08:00"
    await watch.set(brief, "on", "off")
    await watch.set(lasting, "on")
    await watch.set(before, "off")
    await watch.reload()
    await watch.wait(590)
    assert stages(watch) == [ALERT]
    await watch.wait(10)
    told = list(zip(watch.entity_ids, stages(watch), strict=True))
    assert told == [(before, ALERT), (lasting, ALERT), (before, RESOLVED)]
    assert "snoozed_until" not in await watch.row(subscription_id)


async def test_a_snooze_mutes_events_until_it_is_ended(watch):
    subscription_id = await watch.subscribe(None, event_type="bell")
    assert "for_seconds" in (await watch.mcp.manage("snooze", id=subscription_id))["error"]
    reply = await watch.mcp.manage("snooze", id=subscription_id, for_seconds=600)
    assert "are not told" in notes_of(reply)
    await watch.fire("bell")
    assert not watch.events
    assert "snoozed_until" not in await watch.mcp.manage("snooze", name="Watch", for_seconds=0)
    await watch.settle()
    assert stages(watch) == [None]
    await watch.fire("bell")
    assert stages(watch) == [None, None]


async def test_a_snooze_does_not_waste_a_once(watch):
    subscription_id = await watch.subscribe(None, event_type="bell", once=True)
    await watch.mcp.manage("snooze", id=subscription_id, for_seconds=600)
    await watch.fire("bell")
    assert not watch.events
    await watch.wait(600)
    assert len(watch.events) == 1


async def test_a_button_applies_to_its_own_message(watch, occurrences):
    subscription_id, doors = await many(watch, 3)
    await set_all(watch, doors, "on")
    alerts = watch.entry.runtime_data.supervisor
    assert alerts.acknowledge(subscription_id, occurrences[0].tag) == 1
    alerts.snooze(subscription_id, 90, occurrences[1].tag)
    await watch.wait(60)
    assert watch.entity_ids[3:] == [doors[2]]
    await watch.wait(60)
    assert (await watch.inbox())[-1]["entity_ids"] == doors[1:]
    assert alerts.acknowledge(subscription_id, occurrences[-1].tag) == 2


@pytest.mark.parametrize("flaps", range(1, 8))
async def test_the_last_word_on_a_flapping_entity_is_true(watch, flaps):
    await opened(watch, cooldown_seconds=300, repeat_seconds=None)
    for state in (["off", "on"] * 4)[:flaps]:
        await watch.wait(5)
        await watch.set(DOOR, state)
        assert state == "off" or stages(watch)[-1] == ALERT
    assert len(watch.events) <= 3
    await watch.wait(400, step=100)
    assert stages(watch)[-1] == (RESOLVED if flaps % 2 else ALERT)
    assert len(watch.events) <= 5


async def test_a_waiting_all_clear_is_not_sent_once_it_is_false(watch):
    await watch.set("input_boolean.away", "on")
    await opened(watch, cooldown_seconds=300, repeat_seconds=None, only_if="input_boolean.away=on")
    await watch.set(DOOR, "off", "on", "off")
    await watch.set("input_boolean.away", "off")
    await watch.set(DOOR, "on")
    await watch.wait(400, step=100)
    assert stages(watch) == [ALERT, RESOLVED, ALERT]


async def test_many_alerts_are_gathered(watch):
    subscription_id, doors = await many(watch, 40, repeat_seconds=300)
    await set_all(watch, doors, "on")
    await watch.wait(660, step=60)
    assert stages(watch) == [*[ALERT] * 11, REMINDER, REMINDER]
    assert (await watch.inbox())[-1]["entity_ids"] == doors
    row = await watch.row(subscription_id)
    assert (len(row["active"]), row["active_count"]) == (10, 40)
    await set_all(watch, doors, "off")
    assert stages(watch)[13:] == [RESOLVED]


async def test_an_all_clear_waits_for_its_alert(watch):
    _, doors = await many(watch, 11, repeat_seconds=None)
    await set_all(watch, doors, "on")
    await watch.set(doors[-1], "off")
    assert stages(watch) == [ALERT] * 10
    await watch.wait(60)
    assert stages(watch)[10:] == [ALERT, RESOLVED]


async def test_reminders_count_towards_a_phones_day(watch):
    phone = Phone(watch.hass)
    await opened(watch, notify=phone.target)
    for _ in range(4):
        await watch.wait(900, step=60)
        await watch.set(DOOR, "off", "on")
    assert 50 <= len(phone.received) <= 52


async def test_critical_is_not_said_to_wait_while_it_does_not(watch):
    phone = Phone(watch.hass)
    subscription_id, doors = await many(watch, 26, priority="critical", notify=phone.target)
    await set_all(watch, doors, "on")
    await set_all(watch, doors, "off")
    await watch.wait(120, step=60)
    await set_all(watch, doors, "on")
    await watch.wait(120, step=60)
    await watch.mcp.manage("acknowledge", id=subscription_id)
    assert "Being critical" in " ".join((await watch.health(subscription_id))["warnings"])
    await watch.set(doors[0], "off")
    sent = len(phone.received)
    await watch.set(doors[0], "on")
    assert len(phone.received) == sent + 1


async def test_critical_goes_past_the_digest_within_bounds(watch):
    _, doors = await many(watch, 40, priority="critical", repeat_seconds=None)
    await set_all(watch, doors, "on")
    assert watch.entity_ids == doors[:30]
    await watch.wait(60)
    assert (await watch.inbox())[-1]["entity_ids"] == doors[30:]


@pytest.mark.parametrize("stop", [Power.stop, Power.crash])
async def test_it_outlasts_a_restart_and_finds_an_end_it_missed(watch, power, stop):
    await opened(watch)
    await stop(power)
    await power.start()
    assert stages(watch) == [ALERT]
    await watch.wait(60)
    await stop(power)
    await watch.set(DOOR, "unavailable")
    await watch.wait(3600)
    await power.start()
    await watch.wait(5)
    await watch.set(DOOR, "off")
    await stop(power)
    await power.start()
    assert stages(watch) == [ALERT, REMINDER, RESOLVED]
    assert "Home Assistant" in watch.messages[-1]


@pytest.mark.parametrize(
    ("action", "arguments"),
    [("disable", {}), ("delete", {}), ("list", {})],
)
async def test_disabling_deleting_or_expiry_ends_it_quietly(watch, action, arguments):
    subscription_id = await opened(watch, expires_at="1m" if action == "list" else None)
    await watch.mcp.manage(action, id=subscription_id, **arguments)
    await watch.wait(120, step=60)
    await watch.set(DOOR, "off")
    assert stages(watch) == [ALERT]


async def test_a_change_of_settings_applies_to_what_is_active(watch):
    subscription_id = await opened(watch, repeat_seconds=None, notify_resolved=None)
    assert (await watch.row(subscription_id))["active"]
    await watch.mcp.manage("update", id=subscription_id, repeat_seconds=30)
    await watch.wait(30)
    await watch.set(DOOR, "off")
    assert stages(watch) == [None, REMINDER]


@pytest.mark.parametrize("mode", ["change"])
async def test_once_still_reminds_and_clears(watch, mode):
    subscription_id = await opened(watch, once=True, mode=mode)
    await watch.wait(60)
    assert not (await watch.row(subscription_id))["enabled"]
    await watch.reload()
    await watch.set(DOOR, "off", "on", "off")
    await watch.wait(60)
    assert stages(watch) == [ALERT, REMINDER, RESOLVED]


@pytest.mark.parametrize("once", [False, True])
async def test_a_silence_is_reminded_of_until_the_next_report(watch, once):
    await watch.set(DOOR, "off")
    life = {"repeat_seconds": 120, "notify_resolved": True, "once": once}
    await watch.subscribe(event_type="entity_silent", for_seconds=600, **life)
    await watch.wait(780, step=60)
    await watch.set(DOOR, "off")
    await watch.wait(120, step=60)
    assert stages(watch) == [ALERT, REMINDER, RESOLVED]


async def test_nothing_is_said_of_an_entity_that_is_deleted(watch):
    registry = er.async_get(watch.hass)
    registry.async_get_or_create("binary_sensor", "test", "1", suggested_object_id="door")
    subscription_id = await opened(watch)
    registry.async_remove(DOOR)
    await watch.wait(60)
    assert stages(watch) == [ALERT]
    assert "active" not in await watch.row(subscription_id)


async def test_disabling_ends_a_once_that_has_fired(watch):
    subscription_id = await opened(watch, once=True)
    await watch.mcp.manage("disable", id=subscription_id)
    await watch.wait(60)
    assert stages(watch) == [ALERT]


async def test_it_follows_a_rename(watch):
    registry = er.async_get(watch.hass)
    registry.async_get_or_create("binary_sensor", "test", "1", suggested_object_id="door")
    await opened(watch)
    registry.async_update_entity(DOOR, new_entity_id="binary_sensor.gate")
    await watch.set(DOOR, None)
    await watch.set("binary_sensor.gate", "on")
    await watch.wait(60)
    await watch.set("binary_sensor.gate", "off")
    assert stages(watch) == [ALERT, REMINDER, RESOLVED]
    assert watch.entity_ids[1:] == ["binary_sensor.gate"] * 2


async def test_the_health_signal_tells_of_an_end_that_has_no_message(watch):
    subscription_id = await opened(watch, notify_resolved=None)
    manager, seen = watch.entry.runtime_data.manager, []

    @callback
    def on_signal():
        seen.append(manager.status(manager.get(subscription_id)).active)

    async_dispatcher_connect(watch.hass, health_signal(subscription_id), on_signal)
    await watch.set(DOOR, "off")
    assert seen[-1] == []
