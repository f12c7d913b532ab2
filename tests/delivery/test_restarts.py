"""What delivery keeps across a restart or a crash."""

import pytest

from homeassistant.components import persistent_notification
from tests.unreliable_home import ENTRY_ID
from tests.watch import DOOR

TEXT = "door opened at 20:00."
LATE = "This message is from 2026-02-16 20:00."


async def open_door(home, seconds):
    home.set_states({DOOR: "on"})
    await home.wait(seconds)


@pytest.mark.parametrize("seconds", [2, 3, 20])
async def test_once_with_a_failing_target_arrives_after_a_crash(home, seconds):
    await home.start_watching(once=True)
    home.set_phone("fails")
    await open_door(home, seconds)

    await home.crash()
    await home.start_again()
    home.set_phone("works")
    await home.wait(10)

    assert home.received == [TEXT]
    assert [entry["delivery"]["notify.phone"] for entry in home.inbox] == ["sent"]


async def test_message_outlasts_hours_off_and_a_service_that_loads_late(home, frozen):
    await home.start_watching()
    home.set_phone("is not loaded")
    await open_door(home, 10)

    await home.stop()
    frozen.tick(5 * 3600)
    await home.start_again()
    await home.wait(25)
    home.set_phone("works")
    await home.wait(30)

    assert home.received == [f"{TEXT}\n{LATE}"]


async def test_crash_repeats_no_delivered_message_and_keeps_the_inbox(home, frozen):
    await home.start_watching(cooldownSeconds=0)
    for _ in range(27):
        home.set_states({DOOR: "off"})
        await home.wait(6)
        await open_door(home, 0.5)
    before = home.inbox

    await home.crash()
    frozen.tick(-3600)
    await home.start_again()
    home.set_states({DOOR: "off"})
    await home.wait(10)
    await open_door(home, 1)

    assert (len(before), len(home.received)) == (27, 28)
    assert home.inbox[:-1] == before
    assert home.inbox[-1]["id"] > before[-1]["id"]


async def test_unread_notification_stays_until_it_is_dismissed(home, frozen):
    await home.start_watching(notify="notify.persistent_notification")
    await open_door(home, 1)

    await home.crash()
    frozen.tick(86400)
    await home.start_again()
    home.set_states({DOOR: "off"})
    await open_door(home, 1)
    assert list(home.shown.values()) == [f"{TEXT}\n{LATE}", TEXT]

    persistent_notification.async_dismiss(home.hass, next(iter(home.shown)))
    await home.wait(2)
    await home.crash()
    await home.start_again()
    assert list(home.shown.values()) == [TEXT]


async def test_entity_that_came_up_unwatched_alerts_at_its_first_change(home):
    await home.start_watching()
    await home.stop()
    await home.start(before={}, during={})
    manager = home.hass.config_entries.async_get_entry(ENTRY_ID).runtime_data.manager

    await home.finish(manager.async_set_enabled("door", enabled=False))
    await home.wait(1)
    home.set_states({DOOR: "off"})
    await home.finish(manager.async_set_enabled("door", enabled=True))
    await home.wait(1)
    await open_door(home, 1)

    assert home.received == [TEXT]


async def test_what_start_up_finds_has_the_last_word_and_no_target_is_blamed(home, frozen, caplog):
    await home.start_watching(notifyResolved=True)
    home.set_phone("hangs")
    await open_door(home, 1)
    home.set_states({DOOR: "off"})
    await home.wait(3)

    home.set_phone("works")
    await home.crash()
    frozen.tick(60)
    await home.start_again()
    await home.wait(5)

    outcomes = [entry["delivery"]["notify.phone"] for entry in home.inbox]
    assert outcomes[1:] == ["failed: it was out of date by its turn", "sent"]
    assert home.received[-1].startswith("door opened at 20:01.")
    assert "could not be reached" not in caplog.text
