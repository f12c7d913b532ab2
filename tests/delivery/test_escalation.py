"""`after` in `notify`, and what else goes on until somebody presses Done."""

import pytest

from homeassistant.helpers import device_registry as dr, entity_registry as er
from homeassistant.util import dt as dt_util
from tests.watch import DOOR, notes_of

from .household import DONE, SNOOZE

LATER = "person.bob_muller after 10m"
BUTTON = "input_button.panic"
WINDOW = "binary_sensor.window"
NOT_NEW = "Nobody has pressed Done yet: "


@pytest.fixture
async def bob(bob):
    await bob.lose_phones()
    bob.add_phone("galaxy")
    return bob


async def opened(watch, **arguments):
    await watch.set(DOOR, "off")
    subscription_id = await watch.subscribe(**{"to_state": "on", "notify": LATER} | arguments)
    await watch.set(DOOR, "on")
    return subscription_id


async def press_panic(watch):
    await watch.set(BUTTON, dt_util.utcnow().isoformat())


async def pressed(watch, **arguments):
    await watch.set(BUTTON, "2026-01-01T00:00:00+00:00")
    subscription_id = await watch.subscribe(BUTTON, **{"notify": LATER} | arguments)
    await press_panic(watch)
    return subscription_id


async def test_tell_me_and_my_partner_if_i_do_not_press_done_in_ten_minutes(watch, anna, bob):
    subscription_id = await opened(watch)
    [active] = (await watch.row(subscription_id))["active"]
    assert active["escalates_at"] == "2026-02-17T12:10:00+08:00"
    await watch.wait(599)
    assert (len(anna.pushes), bob.pushes) == (1, [])

    await watch.wait(1)
    await watch.wait(3600)
    assert bob.messages == [NOT_NEW + anna.messages[0]]
    assert (len(anna.pushes), watch.stages) == (1, ["alert", "escalation"])


@pytest.mark.parametrize("answer", ["done", "shut", "acknowledge"])
async def test_the_partner_is_left_in_peace(watch, anna, bob, answer):
    subscription_id = await opened(watch, notify_resolved=True)
    await watch.wait(590)
    if answer == "done":
        await anna.press(DONE)
    elif answer == "acknowledge":
        await watch.mcp.manage("acknowledge", id=subscription_id)
    else:
        await watch.set(DOOR, "off")
    await watch.wait(3600)
    await watch.set(DOOR, "off")

    assert (len(anna.pushes), bob.pushes) == (2, [])


async def test_whoever_has_been_told_is_reminded_and_their_done_is_for_all(watch, anna, bob):
    await opened(watch, repeat_seconds=300, notify_resolved=True)
    await watch.wait(900, step=300)
    await bob.press(DONE)
    await watch.wait(900, step=300)
    await watch.set(DOOR, "off")

    assert [text[:8] for text in anna.messages[1:]] == ["Reminder"] * 3 + ["All clea"]
    assert [text[:8] for text in bob.messages] == ["Nobody h", "Reminder", "All clea"]


async def test_each_step_has_its_own_time(watch, anna, bob):
    await opened(watch, notify=[LATER, "persistent_notification after 1h", "Anna"])
    await watch.wait(3000, step=600)
    assert (len(bob.pushes), watch.shown) == (1, [])

    await watch.wait(600)
    assert (len(anna.pushes), len(bob.pushes), len(watch.shown)) == (1, 1, 1)


async def test_snooze_on_a_phone_puts_it_off(watch, anna, bob):
    await opened(watch)
    await anna.press(SNOOZE)
    await watch.wait(3599)
    assert bob.pushes == []

    await watch.wait(1)
    assert len(bob.pushes) == 1


async def test_it_counts_from_the_message_and_not_from_the_match(watch, anna, bob):
    await opened(watch, quiet_hours="11:00-13:00")
    await watch.wait(3600)
    await watch.wait(599)
    assert (len(anna.pushes), bob.pushes) == (1, [])

    await watch.wait(1)
    assert len(bob.pushes) == 1


@pytest.mark.parametrize("begin", [opened, pressed])
@pytest.mark.parametrize("once", [False, True])
async def test_it_outlasts_a_crash_and_an_edit(watch, power, anna, bob, begin, once):
    subscription_id = await begin(watch, once=once)
    await watch.mcp.manage("update", id=subscription_id, between="06:00-23:00")
    await power.crash()
    await watch.wait(700)
    await power.start()
    await power.crash()
    await power.start()
    await watch.wait(3600)

    assert (len(anna.pushes), len(bob.pushes)) == (1, 1)


async def test_an_edit_can_add_it_to_an_alert_that_is_active(watch, anna, bob):
    subscription_id = await opened(watch, notify="Anna", repeat_seconds=3600)
    await watch.wait(300)
    await watch.mcp.manage("update", id=subscription_id, notify=["Anna", LATER])
    await watch.wait(300)

    assert len(bob.pushes) == 1


async def test_a_second_press_does_not_put_help_off(watch, anna, bob):
    subscription_id = await pressed(watch)
    await watch.wait(500)
    await press_panic(watch)
    assert len((await watch.row(subscription_id))["active"]) == 1
    await watch.wait(100)
    assert (len(anna.pushes), len(bob.pushes)) == (2, 1)
    assert "active" not in await watch.row(subscription_id)

    await watch.wait(900)
    await press_panic(watch)
    await watch.wait(599)
    assert (len(anna.pushes), len(bob.pushes)) == (3, 1)
    await watch.wait(1)
    assert len(bob.pushes) == 2


@pytest.mark.parametrize("is_done", [False, True])
@pytest.mark.parametrize(
    "arguments",
    [
        {"event_type": "fall_detected", "entity_filter": None},
        {"at": "12:01", "to_state": "on"},
        {"at": "1m", "message": "Take the pills.", "entity_filter": None},
    ],
    ids=["event", "check", "reminder"],
)
async def test_what_does_not_last_is_active_until_done(watch, anna, bob, arguments, is_done):
    await watch.set(DOOR, "on")
    await watch.subscribe(notify=LATER, **arguments)
    await watch.wait(60)
    await watch.fire("fall_detected")
    if is_done:
        await anna.press(DONE)
    await watch.wait(1200, step=600)

    assert (len(anna.pushes), len(bob.pushes)) == (1, 0 if is_done else 1)
    assert all(text.startswith(NOT_NEW + anna.messages[0]) for text in bob.messages)


@pytest.mark.parametrize("is_done", [False, True])
async def test_the_last_escalation_of_a_press_is_retried_until_done(watch, anna, bob, is_done):
    await pressed(watch)
    bob.failing = {"galaxy"}
    await watch.wait(600)
    await watch.wait(120, step=10)
    if is_done:
        await anna.press(DONE)
    bob.failing = set()
    await watch.wait(60, step=10)

    assert len(bob.pushes) == (not is_done)


async def test_remind_me_until_i_press_done(watch, power, anna):
    await watch.subscribe(None, at="1m", message="Take the pills.", repeat_seconds=300)
    await watch.wait(60)
    await power.crash()
    await power.start()
    await watch.wait(600, step=300)
    await anna.press(DONE)
    await watch.wait(900, step=300)

    assert watch.stages == ["alert", "reminder", "reminder"]
    assert all("Take the pills." in text for text in anna.messages)


async def test_alerts_that_escalate_together_share_a_message_and_its_done(watch, anna, bob):
    await watch.set(WINDOW, "off")
    await opened(watch, entity_filter=[DOOR, WINDOW], notify=[LATER, "Anna after 20m"])
    await watch.set(WINDOW, "on")
    await watch.wait(600)
    await bob.press(DONE)
    await watch.wait(600)

    [text] = bob.messages
    assert ("door" in text, "window" in text, len(anna.pushes)) == (True, True, 2)


async def test_a_drop_out_has_a_done_button_too(watch, anna, bob):
    await watch.set(WINDOW, "off")
    await opened(watch, entity_filter=[DOOR, WINDOW], to_state="unavailable")
    for entity_id in (DOOR, WINDOW):
        watch.hass.states.async_set(entity_id, "unavailable")
    await watch.settle()
    await anna.press(DONE, push=0)
    await anna.press(DONE, push=1)
    await watch.wait(600)

    assert bob.pushes == []


async def test_a_test_says_that_it_left_the_later_ones_out(watch, anna, bob):
    reply = await watch.mcp.manage("test", notify=["Anna", "Bob after 10m"])

    assert (len(anna.pushes), bob.pushes) == (1, [])
    assert f"Nothing went to {LATER}" in notes_of(reply)


async def test_after_an_outage_it_tells_what_is_left(watch, bob):
    await watch.set(WINDOW, "off")
    await opened(watch, entity_filter=[DOOR, WINDOW])
    await watch.set(WINDOW, "on")
    bob.failing = {"galaxy"}
    await watch.wait(600)
    await watch.set(DOOR, "off")
    await watch.wait(120, step=10)
    bob.failing = set()
    await watch.wait(60, step=10)

    assert bob.messages == [f"{NOT_NEW}window opened at 12:00."]


async def test_an_all_clear_is_not_dropped_for_an_alert_that_others_got(watch, bob):
    await opened(watch, notify_resolved=True)
    await watch.wait(600)
    bob.failing = {"galaxy"}
    await watch.set(DOOR, "off", "on")
    await watch.wait(120, step=10)
    bob.failing = set()
    await watch.wait(60, step=10)

    assert [text[:9] for text in bob.messages] == ["Nobody ha", "All clear"]


def tags(person):
    return [push["data"]["tag"] for push in person.pushes]


@pytest.mark.parametrize("is_done", [False, True])
@pytest.mark.parametrize("told_apart_by", ["device_id", "name"])
async def test_each_pendant_has_its_own_alert(watch, hass, anna, bob, told_apart_by, is_done):
    await watch.subscribe(None, event_type="zha_event", notify=LATER, priority="critical")
    for name in ("Mum", "Dad"):
        device = dr.async_get(hass).async_get_or_create(
            config_entry_id=watch.entry.entry_id, identifiers={("zha", name)}, name=name
        )
        data = {"device_id": device.id, "name": name}
        await watch.fire("zha_event", {told_apart_by: data[told_apart_by]})
        await watch.wait(120)
    if is_done:
        await anna.press(DONE)
    await watch.wait(900, step=60)

    assert len(set(tags(anna))) == 2
    assert bob.messages == [NOT_NEW + text for text in anna.messages[: 1 if is_done else 2]]


async def add_items(watch, *names, apart):
    for name in names:
        await watch.fire("item_added", {"item": {"name": name}})
        await watch.wait(apart, step=5)


async def shopping(watch, **arguments):
    own = {"event_type": "item_added", "message": "Added {data.item.name}"}
    await watch.subscribe(None, notify=LATER, **own, **arguments)


async def test_no_item_overtakes_another_on_a_phone_that_was_down(watch, power, anna, bob):
    await shopping(watch)
    anna.failing = {"pixel"}
    await add_items(watch, "milk", "eggs", "bread", apart=90)
    await power.crash()
    await power.start()
    anna.failing = set()
    await watch.wait(900, step=30)

    for person in (anna, bob):
        items = [text.splitlines()[0].split()[-1] for text in person.messages]
        assert (items, len(set(tags(person)))) == (["milk", "eggs", "bread"], 3)


@pytest.mark.parametrize("is_done", [False, True])
async def test_items_that_share_a_message_share_its_done_and_no_other(watch, anna, bob, is_done):
    await shopping(watch, cooldown_seconds=60)
    await add_items(watch, "milk", "eggs", "bread", "tea", "jam", apart=25)
    await watch.wait(5)
    assert len(set(tags(anna))) == len(anna.pushes) == 3
    if is_done:
        await anna.press(DONE, push=1)
    await watch.wait(900, step=30)

    told = [it for it in ("milk", "eggs", "bread", "tea", "jam") if it in str(bob.messages)]
    assert told == ["milk", *([] if is_done else ["eggs", "bread"]), "tea", "jam"]


async def test_a_second_press_keeps_an_escalation_that_has_not_arrived(watch, bob):
    await pressed(watch, priority="critical")
    bob.failing = {"galaxy"}
    await watch.wait(620, step=10)
    await press_panic(watch)
    await watch.wait(40, step=10)
    bob.failing = set()
    await watch.wait(30, step=10)

    assert len(bob.pushes) == 1


@pytest.mark.parametrize("is_done", [False, True])
async def test_a_press_soon_after_an_escalation_goes_to_all_until_done(watch, anna, bob, is_done):
    await pressed(watch)
    await watch.wait(660, step=60)
    if is_done:
        await bob.press(DONE)
    await press_panic(watch)
    assert (len(anna.pushes), len(bob.pushes)) == (2, 1 if is_done else 2)

    await watch.wait(3600, step=600)
    assert [text.startswith(NOT_NEW) for text in bob.messages] == [True, is_done]


@pytest.mark.parametrize("button", [DONE, SNOOZE])
async def test_a_button_does_not_act_on_an_alert_that_nobody_has_seen(watch, anna, bob, button):
    await opened(watch, quiet_hours="12:05-12:30", repeat_seconds=600)
    await watch.set(DOOR, "off")
    await watch.wait(660)
    await watch.set(DOOR, "on")
    await anna.press(button)
    await watch.wait(1800, step=60)

    assert watch.stages == ["alert", "alert", "reminder", "escalation"]


async def test_done_ends_the_escalation_that_a_waiting_press_took_over(watch, anna, bob):
    await pressed(watch, cooldown_seconds=1800)
    await watch.wait(60)
    await press_panic(watch)
    await anna.press(DONE)
    await watch.wait(2280, step=60)
    assert (len(anna.pushes), bob.pushes) == (2, [])

    await watch.wait(60)
    assert len(bob.pushes) == 1


async def test_done_on_a_reminder_counts_while_the_alert_itself_is_held_back(watch, anna):
    life = {"repeat_seconds": 300, "notify_resolved": True, "quiet_hours": "12:01-12:10"}
    await opened(watch, **life, notify="Anna", cooldown_seconds=3600)
    await watch.wait(120)
    await watch.set(DOOR, "off", "on")
    await watch.wait(480, step=60)
    await anna.press(DONE)
    await watch.wait(1200, step=300)

    assert watch.stages == ["alert", "reminder"]


async def test_the_daily_pushes_of_one_phone_do_not_slow_another(watch, anna, bob):
    await watch.set(WINDOW, "off")
    await watch.set(DOOR, "off")
    for _ in range(5):
        await watch.subscribe(to_state="on", notify="Bob after 2m")
    for _ in range(30):
        await watch.set(DOOR, "on", "off")
        await watch.wait(30)
    await watch.subscribe(WINDOW, to_state="on", notify="Bob")
    for _ in range(20):
        await watch.set(WINDOW, "on", "off")
        await watch.wait(30)

    assert (len(anna.pushes), len(bob.pushes)) == (150, 20)


async def test_it_is_not_late_for_the_first_phones_last_push_of_the_day(watch, anna, bob):
    await opened(watch, notify="Bob after 2m")
    for _ in range(49):
        await watch.wait(7)
        await watch.set(DOOR, "off", "on")
    await watch.wait(120)

    assert (len(anna.pushes), len(bob.pushes)) == (50, 1)


@pytest.mark.parametrize(
    ("before", "after", "openings"),
    [
        (LATER, "Bob after 30m", ["Nobody h", "Reminder", "Reminder", "All clea"]),
        ("Bob", "Bob after 2h", ["door ope", "All clea"]),
    ],
)
async def test_an_edit_of_the_delay_drops_nobody_who_was_told(watch, bob, before, after, openings):
    life = {"notify_resolved": True, "repeat_seconds": 900}
    subscription_id = await opened(watch, notify=["Anna", before], **life)
    await watch.wait(600)
    await watch.mcp.manage("update", id=subscription_id, notify=["Anna", after])
    await watch.wait(1500, step=300)
    await watch.set(DOOR, "off")

    assert [text[:8] for text in bob.messages] == openings


async def test_one_person_may_have_two_steps(watch, bob):
    await opened(watch, notify=["Bob after 20m", LATER])
    await watch.wait(600)
    assert len(bob.pushes) == 1

    await watch.wait(3600, step=600)
    assert len(bob.pushes) == 2


async def test_a_person_with_a_new_id_is_still_one_who_was_told(watch, hass, bob):
    registry = er.async_get(hass)
    hass.states.async_remove(bob.entity_id)
    registry.async_get_or_create("person", "person", "bob", suggested_object_id="bob_muller")
    bob.go("home")
    await opened(watch, notify_resolved=True)
    await watch.wait(600)
    registry.async_update_entity(bob.entity_id, new_entity_id="person.robert")
    hass.states.async_remove(bob.entity_id)
    bob.entity_id = "person.robert"
    bob.go("home")
    await watch.wait(60)
    await watch.set(DOOR, "off")

    assert [text[:8] for text in bob.messages] == ["Nobody h", "All clea"]


async def test_it_ends_with_the_subscription(watch, anna, bob):
    await opened(watch, quiet_hours="12:05-14:00", expires_at="1h")
    await watch.wait(3 * 3600, step=600)

    assert (len(anna.pushes), bob.pushes) == (1, [])
