"""The sidebar, the switches and the inbox hold only what their readers may read."""

import json

import pytest
from pytest_homeassistant_custom_component.common import MockUser

from homeassistant.components import persistent_notification
from homeassistant.components.homeassistant.exposed_entities import async_expose_entity
from homeassistant.core import Context
from tests.watch import DOOR, WITH_MODEL
from tests.watching.conftest import Power

from .phones import App

ANNA = "person.anna"
SIDEBAR = "notify.persistent_notification"
POINTER = "Recent messages"
EXPOSED_ONLY = {"exposed_only": True}


@pytest.fixture
def guest(hass):
    """A user who may read doors and switches, but no person."""
    user = MockUser().add_to_hass(hass)
    user.mock_policy({"entities": {"domains": {"binary_sensor": True, "switch": True}}})
    return user


def sidebar(watch):
    return " ".join(item["message"] for item in watch.shown)


async def text_arrives(watch, **arguments):
    await watch.create(None, event_type="telegram_text", **arguments)
    await watch.fire("telegram_text", {"text": "hush"})


async def restart(watch, tmp_path, edit=lambda _data: None, file="pending"):
    power = Power(watch, tmp_path / ".storage")
    await power.stop()
    persistent_notification._async_get_or_create_notifications(watch.hass).clear()
    watch.hass.data["ha_claude_mcp.sidebar"].clear()
    path = tmp_path / ".storage" / f"ha_claude_mcp.{file}"
    stored = json.loads(path.read_text())
    edit(stored)
    path.write_text(json.dumps(stored))
    await power.start()


async def test_event_text_is_for_administrators(watch, hass_read_only_user, tmp_path):
    await text_arrives(watch)
    before = sidebar(watch)
    await restart(watch, tmp_path)

    for text in (before, sidebar(watch)):
        assert ("hush" in text, "telegram" in text, POINTER in text) == (False, False, True)
    assert "hush" in (await watch.inbox())[0]["message"]


async def test_sidebar_that_is_named_gets_it_whole(watch, hass_read_only_user):
    await text_arrives(watch, notify=SIDEBAR)

    assert "hush" in sidebar(watch)


async def test_sidebar_follows_the_users(watch, hass):
    await hass.auth.async_create_system_user("Content", group_ids=["system-read-only"])
    await text_arrives(watch)
    assert "hush" in sidebar(watch)

    user = await hass.auth.async_create_user("Lodger", group_ids=["system-users"])
    await watch.settle()
    assert "hush" not in sidebar(watch)
    await hass.auth.async_remove_user(user)
    await watch.settle()

    assert "hush" in sidebar(watch)


async def test_fallback_names_nothing_private_and_goes_on_delivery(
    watch, hass, hass_admin_user, hass_read_only_user
):
    app = App(hass, hass_admin_user).load()
    app.is_down = True
    await text_arrives(watch, notify=app.target)
    await watch.wait(10, step=1)
    assert "could not be sent" in sidebar(watch)
    assert not any(word in sidebar(watch) for word in ("hush", "pixel", "down"))

    await watch.reload()
    app.is_down = False
    await watch.wait(60, step=10)

    assert ("hush" in app.messages[0], watch.shown) == (True, [])


async def test_only_what_every_user_may_read_is_shown(watch, guest):
    await watch.create([DOOR, ANNA])

    await watch.set(DOOR, "off", "on")
    await watch.set(ANNA, "home", "Clinic")

    door, anna = (item["message"] for item in watch.shown)
    assert door == watch.messages[0]
    assert ("Clinic" in anna, "anna" in anna, POINTER in anna) == (False, False, True)


async def test_cause_that_one_user_may_not_know_is_left_out(watch, hass, guest, hass_admin_user):
    await watch.set(ANNA, "home", user_id=hass_admin_user.id)
    await watch.set(DOOR, "off")
    await watch.create()

    hass.states.async_set(DOOR, "on", context=Context(user_id=hass_admin_user.id))
    await watch.settle()

    assert "anna" in watch.messages[0]
    assert sidebar(watch).startswith("door opened at 12:00.\n")


@pytest.mark.parametrize("options", [WITH_MODEL])
@pytest.mark.parametrize(("answer", "bound"), [(OSError(), {"above": 1200}), ("hush", {})])
async def test_bound_and_description_stay_private(watch, hass_read_only_user, model, answer, bound):
    model.script = [answer]
    await watch.create("sensor.co2", description="hush", **bound)

    await watch.set("sensor.co2", 800, 1350)

    assert sidebar(watch).startswith("co2 changed from 800 to 1350 at 12:00.\n")


async def test_unread_text_of_the_last_release_is_withheld(watch, hass_read_only_user, tmp_path):
    def as_before(stored):
        stored["minor_version"] = 2
        for key, unread in stored["data"]["unread"].items():
            stored["data"]["unread"][key] = {"title": "T", "text": "hush", "time": unread["time"]}

    await text_arrives(watch)
    await watch.create(None, event_type="telegram_text", notify=SIDEBAR)
    await watch.fire("telegram_text")

    await restart(watch, tmp_path, as_before)

    assert ["hush" in item["message"] for item in watch.shown] == [False, True]


async def test_switch_tells_no_condition_or_target(watch, hass):
    await watch.create(ANNA, to_state="Clinic", notify=SIDEBAR)
    await watch.settle()

    [switch] = hass.states.async_all("switch")
    assert switch.attributes.keys() == {
        *("friendly_name", "subscription_id", "health", "active", "snoozed_until", "last_match")
    }


@pytest.mark.parametrize("options", [EXPOSED_ONLY])
@pytest.mark.parametrize("is_old", [False, True])
@pytest.mark.parametrize("role", ["only_if", "listed", "cause", "details"])
async def test_message_that_names_a_hidden_entity_is_left_out(
    watch, hass, hass_admin_user, tmp_path, role, is_old
):
    def as_before(stored):
        stored["minor_version"] = 2
        for entry in stored["data"]["events"]:
            del entry["about"]

    await watch.set(ANNA, "home", user_id=hass_admin_user.id, friendly_name="Anna")
    await watch.set(DOOR, "off", friendly_name="Anna door")
    for entity_id in (ANNA, DOOR):
        async_expose_entity(hass, "conversation", entity_id, True)
    await watch.create(name="Other", to_state="open")
    await watch.set(DOOR, "open", friendly_name="Anna door")
    arguments = {
        "only_if": {"to_state": "on", "only_if": "domain:person=home"},
        "listed": {"entity_filter": ANNA, "to_state": "home", "at": "12:01"},
        "cause": {"to_state": "on"},
        "details": {"entity_filter": None, "event_type": "note"},
    }
    await watch.create(**arguments[role])
    context = Context(user_id=hass_admin_user.id if role == "cause" else None)
    hass.states.async_set(DOOR, "on", {"friendly_name": "Anna door"}, context=context)
    await watch.fire("note", {"text": f"Ask {ANNA}"})
    await watch.wait(60)
    if is_old:
        await restart(watch, tmp_path, as_before, "inbox")
    assert len(await watch.inbox()) == 2

    async_expose_entity(hass, "conversation", ANNA, False)
    await watch.settle()

    assert [entry["name"] for entry in await watch.inbox()] == ["Other"]
    assert [POINTER in item["message"] for item in watch.shown] == [False, True]


@pytest.mark.parametrize("options", [EXPOSED_ONLY | WITH_MODEL])
async def test_what_a_model_repeats_of_only_if_is_hidden_with_its_entity(watch, hass, model):
    await watch.set(ANNA, "Clinic", friendly_name="Anna")
    await watch.set(DOOR, "off")
    for entity_id in (ANNA, DOOR):
        async_expose_entity(hass, "conversation", entity_id, True)
    model.script = ["The door opened while Anna is at the Clinic."]
    await watch.create(to_state="on", only_if=f"{ANNA}=Clinic")
    await watch.set(DOOR, "on")
    assert "Clinic" in sidebar(watch)

    async_expose_entity(hass, "conversation", ANNA, False)
    await watch.settle()

    assert "Clinic" not in json.dumps(await watch.inbox()) + sidebar(watch)
