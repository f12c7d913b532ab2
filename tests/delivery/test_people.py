"""`notify` with a person, `home` and `everyone`."""

import json

import pytest
from pytest_homeassistant_custom_component.common import async_mock_service

from homeassistant.components.homeassistant.exposed_entities import async_expose_entity
from homeassistant.core import CoreState
from tests.maintenance.test_fault_issues import issues_after
from tests.watch import DOOR, notes_of

from .household import Member

BOB = "person.bob_muller"
OPENED = "door opened at 12:00."
REQUEST = {"name": "Door", "event_type": "state_changed", "entity_filter": DOOR}


async def opened(watch, **arguments):
    await watch.set(DOOR, "off")
    subscription_id = await watch.subscribe(to_state="on", **arguments)
    await watch.set(DOOR, "on")
    return subscription_id


def phones(*members):
    return sorted(push["phone"] for member in members for push in member.pushes)


async def test_tell_whoever_is_home(watch, anna, bob):
    anna.go("Work")
    await opened(watch, notify="home")
    assert phones(anna, bob) == ["galaxy", "tablet"]

    anna.go("home")
    bob.go("not_home")
    await watch.set(DOOR, "off", "on")
    assert (len(anna.pushes), len(bob.pushes)) == (1, 2)


async def test_everyone_is_told_if_only_a_child_is_home(watch, anna, bob):
    anna.go("not_home")
    bob.go("unknown")
    await opened(watch, notify="home")

    assert phones(anna, bob) == ["galaxy", "pixel", "tablet"]


async def test_a_restored_state_does_not_decide_who_is_home(watch, hass, anna, bob):
    bob.go("not_home")
    await watch.set(DOOR, "off")
    await watch.subscribe(to_state="on", notify="home")
    hass.set_state(CoreState.not_running)
    await watch.set(DOOR, "on")
    hass.set_state(CoreState.running)

    assert phones(anna, bob) == ["galaxy", "pixel", "tablet"]


async def test_no_phone_gets_a_message_twice(watch, anna, bob):
    await opened(watch, notify=["everyone", "home", "person.anna", "mobile_app_galaxy"])

    assert phones(anna, bob) == ["galaxy", "pixel", "tablet"]


async def test_phones_are_looked_up_when_a_message_goes(watch, anna, bob):
    await opened(watch, notify="person.anna")
    await anna.lose_phones()
    anna.add_phone("new")
    await watch.set(DOOR, "off", "on")

    assert phones(anna, bob) == ["new", "pixel"]


async def test_who_has_left_is_reminded_and_cleared(watch, power, anna, bob):
    bob.go("not_home")
    await opened(watch, notify="home", repeat_seconds=60, notify_resolved=True)
    anna.go("not_home")
    bob.go("home")
    await power.crash()
    await power.start()
    await watch.wait(60)
    bob.go("not_home")
    await watch.set(DOOR, "off")

    assert [text.split(":")[0] for text in anna.messages[1:]] == ["Reminder", "All clear"]
    assert [text.split(":")[0] for text in bob.messages[::2]] == ["Reminder", "All clear"]


@pytest.mark.parametrize("is_deleted", [False, True])
async def test_the_end_is_only_for_those_who_were_told(watch, anna, bob, is_deleted):
    bob.go("not_home")
    subscription_id = await opened(watch, notify="home", notify_resolved=True)
    anna.go("not_home")
    bob.go("home")
    if is_deleted:
        await watch.mcp.manage("delete", id=subscription_id)
    await watch.set(DOOR, "off")

    assert anna.messages[1].startswith("clear_notification" if is_deleted else "All clear")
    assert bob.pushes == []


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("Anna", "person.anna"),
        ("person.Anna", "person.anna"),
        ("me", "person.anna"),
        ("Bob Müller", BOB),
        ("person.bob", BOB),
        (" bob  AFTER 10 minutes", f"{BOB} after 10m"),
        ("Home", "home"),
    ],
)
async def test_a_name_is_taken_as_it_is_typed(watch, people, typed, stored):
    reply = await watch.create(notify=typed)

    assert reply["subscription"]["notify"] == [stored]


async def test_a_notify_service_of_that_name_comes_first(watch, hass, people):
    hass.services.async_register("notify", "anna", lambda _call: None)

    assert (await watch.create(notify="Anna"))["subscription"]["notify"] == ["notify.anna"]


async def test_a_first_name_that_two_have_is_not_guessed(watch, bob):
    Member(watch, "Bob Smith", bob.user, [])
    reply = await watch.mcp.manage("create", **REQUEST, notify="Bob")

    assert not reply["success"]
    assert f"{BOB}, person.bob_smith" in reply["error"]


@pytest.mark.parametrize(
    ("item", "cause"),
    [
        ("Kim", "no user is linked"),
        ("person.kim after 5m", "no user is linked"),
        (BOB, "no phone that takes notifications"),
        ("person.carl", "There is no person person.carl"),
    ],
)
async def test_someone_with_no_phone_is_refused(watch, bob, item, cause):
    await bob.lose_phones()
    subscription_id = await watch.subscribe()

    for reply in (
        await watch.mcp.manage("create", **REQUEST, notify=item),
        await watch.mcp.manage("update", id=subscription_id, notify=item),
    ):
        assert not reply["success"]
        assert cause in reply["error"]
        assert "These can be told: person.anna." in reply["error"]


@pytest.mark.parametrize(
    ("item", "cause"),
    [("Anna after 9999999d", "31 days"), ("Anna after lunch", "lunch"), ("Anna 10m", "after 10m")],
)
async def test_a_delay_that_cannot_be_read_is_refused(watch, people, item, cause):
    assert cause in (await watch.mcp.manage("create", **REQUEST, notify=item))["error"]


async def test_home_is_refused_where_nobody_has_a_phone(watch):
    reply = await watch.mcp.manage("create", **REQUEST, notify="home")

    assert "No person has a phone" in reply["error"]


async def test_the_reply_says_who_is_told_and_when(watch, bob):
    bob.go("unknown")
    notes = notes_of(await watch.create(to_state="on", notify=["home", f"{BOB} after 10m"]))

    assert f"Messages go to whoever is home (person.anna, {BOB})." in notes
    assert f"Done 10 min after its message, it goes to {BOB} (notify.mobile_app_galaxy," in notes
    assert f"do not count as at home: {BOB}." in notes
    assert "are not told: person.kim." in notes


async def test_a_lost_phone_is_reported_and_its_message_is_not_dropped(watch, anna, bob):
    await watch.set(DOOR, "off")
    subscription_id = await watch.subscribe(to_state="on", notify=BOB)
    await bob.lose_phones()
    [(kind, details)] = await issues_after(watch, 2)
    [warning] = (await watch.health(subscription_id))["warnings"]
    assert kind == "person_unreachable"
    assert "“Bob Müller” has no phone" in details
    assert f"{BOB} has no phone" in warning
    assert (await watch.mcp.manage("update", id=subscription_id, notify=[BOB, "home"]))["success"]
    assert (await watch.mcp.manage("update", id=subscription_id, notify=BOB))["success"]

    await watch.set(DOOR, "on")
    await watch.wait(30, step=1)
    [shown] = watch.shown
    assert "could not be sent" in shown["message"]

    bob.add_phone("new")
    assert await issues_after(watch, 1) == []
    assert (phones(anna, bob), watch.shown) == (["new"], [])


async def test_a_person_who_is_not_up_yet_is_told_when_they_are(watch, hass, bob):
    await watch.set(DOOR, "off")
    await watch.subscribe(to_state="on", notify=BOB)
    hass.states.async_remove(BOB)
    await watch.set(DOOR, "on")
    bob.go("home")
    await watch.wait(20, step=1)

    assert (phones(bob), watch.shown) == (["galaxy", "tablet"], [])


@pytest.mark.parametrize(("failing", "shown"), [({"tablet"}, 0), ({"tablet", "galaxy"}, 1)])
async def test_one_phone_of_each_person_is_enough(watch, bob, failing, shown):
    bob.failing = failing
    await opened(watch, notify="everyone")
    await watch.wait(30, step=1)

    assert len(watch.shown) == shown


async def test_the_daily_pushes_of_people_are_counted(watch, anna):
    subscription_id = await opened(watch, notify="home")
    for _ in range(52):
        await watch.wait(7)
        await watch.set(DOOR, "off", "on")

    assert len(anna.pushes) == 50
    assert "daily pushes" in (await watch.health(subscription_id))["warnings"][0]


@pytest.mark.parametrize("options", [{"exposed_only": True}])
async def test_a_hidden_person_is_told_but_not_revealed(watch, hass, anna, bob):
    await watch.set(DOOR, "off")
    for entity_id in (DOOR, anna.entity_id):
        async_expose_entity(hass, "conversation", entity_id, True)
    refusals = [await watch.mcp.manage("create", **REQUEST, notify=it) for it in (BOB, "person.x")]
    assert json.dumps(refusals[0]).replace(BOB, "person.x") == json.dumps(refusals[1])
    by_name = await watch.mcp.manage("create", **REQUEST, notify="Bob Müller")
    assert "person.bob" not in json.dumps(by_name)

    created = await watch.create(to_state="on", notify="home")
    anna.go("not_home")
    bob.failing = {"tablet"}
    await watch.set(DOOR, "on")
    await watch.wait(30, step=1)
    bob.failing = set()
    subscription_id = created["subscription"]["id"]
    [entry] = await watch.inbox()
    replies = [created, entry, await watch.row(subscription_id)]
    replies.append(await watch.mcp.manage("test", id=subscription_id))

    assert bob.messages[0] == OPENED
    assert (list(entry["delivery"]), entry["retrying"]) == (["people"], ["people"])
    for word in ("bob", "kim", "galaxy", "tablet"):
        assert word not in json.dumps(replies).lower()


async def test_an_all_clear_does_not_overtake_what_waited_for_a_person(watch, hass, anna):
    await watch.set(DOOR, "off")
    await watch.subscribe(to_state="on", notify="Anna", notify_resolved=True)
    hass.states.async_remove(anna.entity_id)
    await watch.set(DOOR, "on")
    anna.go("home")
    await watch.set(DOOR, "off")
    await watch.wait(30, step=1)

    assert [text[:9] for text in anna.messages] == ["door open", "All clear"]
    assert [list(entry["delivery"]) for entry in await watch.inbox()] == [
        ["notify.mobile_app_pixel"]
    ] * 2


async def test_a_phone_that_is_down_is_not_given_up_while_its_person_reloads(watch, hass, anna):
    anna.failing = {"pixel"}
    await opened(watch, notify="Anna")
    await watch.wait(30, step=1)
    hass.states.async_remove(anna.entity_id)
    await watch.wait(60, step=10)
    anna.go("home")
    anna.failing = set()
    await watch.wait(60, step=10)

    assert len(anna.pushes) == 1


@pytest.mark.parametrize("typed", ["notify.all", "Everybody", "at home", "notify.home"])
async def test_a_missing_service_is_not_taken_for_people(watch, people, typed):
    reply = await watch.mcp.manage("create", **REQUEST, notify=typed)

    assert not reply["success"]
    assert "For all people, write everyone" in reply["error"]
    assert "These can be told: person.anna" in reply["error"]


@pytest.mark.parametrize("word", ["everyone", "home"])
async def test_the_reply_says_that_a_service_of_that_name_is_not_meant(watch, hass, people, word):
    note = f"For that, write notify.{word}."
    assert note not in notes_of(await watch.create(notify=word))

    hass.services.async_register("notify", word, lambda _call: None)
    assert note in notes_of(await watch.create(notify=word))
    service = await watch.create(notify=f"notify.{word}")
    assert service["subscription"]["notify"] == [f"notify.{word}"]
    assert note not in notes_of(service)


@pytest.mark.parametrize("change", ["new phone", "edit"])
async def test_someone_with_no_phone_keeps_no_retry_from_following(watch, anna, bob, change):
    other = async_mock_service(watch.hass, "notify", "other")
    anna.failing = {"pixel"}
    subscription_id = await opened(watch, notify=["Anna", "Bob"])
    await bob.lose_phones()
    await watch.wait(30, step=5)
    if change == "edit":
        await watch.mcp.manage("update", id=subscription_id, notify=[BOB, "notify.other"])
    else:
        await anna.lose_phones()
        anna.add_phone("new")
    await watch.wait(60, step=10)
    anna.failing = set()
    await watch.wait(60, step=10)

    assert (phones(anna), len(other)) == (([], 1) if change == "edit" else (["new"], 0))
    [entry] = await watch.inbox()
    assert not entry.get("retrying")


@pytest.mark.parametrize(
    ("word", "bob_is", "told"),
    [
        ("everyone", "home", ["galaxy", "pixel", "tablet"]),
        ("home", "home", ["galaxy", "tablet"]),
        ("home", "not_home", ["galaxy", "pixel", "tablet"]),
        ("everyone", None, ["pixel"]),
    ],
)
async def test_whoever_asked_is_one_of_everyone_with_no_person(
    watch, anna, bob, word, bob_is, told
):
    watch.hass.states.async_remove(anna.entity_id)
    if bob_is:
        bob.go(bob_is)
    else:
        await bob.lose_phones()
    await watch.set(DOOR, "off")
    reply = await watch.create(to_state="on", notify=word, notify_resolved=True)
    await watch.set(DOOR, "on", "off")

    assert "counts for everyone: notify.mobile_app_pixel" in notes_of(reply)
    assert phones(anna, bob) == sorted(told * 2)
    assert await issues_after(watch, 2) == []
