"""Dismissing an alert in the sidebar is its Done."""

import pytest

from homeassistant.core import Context
from homeassistant.exceptions import HomeAssistantError
from homeassistant.setup import async_setup_component
from tests.watch import DOOR


async def dismiss(watch, user, service="dismiss"):
    [shown] = watch.shown
    data = {"notification_id": shown["notification_id"]} if service == "dismiss" else {}
    context = Context(user_id=user and user.id)
    await watch.hass.services.async_call(
        "persistent_notification", service, data, blocking=True, context=context
    )


async def open_door(watch, **arguments):
    await watch.set(DOOR, "off")
    await watch.subscribe(to_state="on", **{"repeat_seconds": 60} | arguments)
    await watch.set(DOOR, "on")


@pytest.mark.parametrize("service", ["dismiss", "dismiss_all"])
@pytest.mark.parametrize("reloads", [False, True])
async def test_any_reader_ends_the_reminders_of_this_alert_only(
    watch, hass_read_only_user, service, reloads
):
    await open_door(watch)
    if reloads:
        await watch.reload()
    assert "Dismissing this counts as Done" in watch.shown[0]["message"]

    await dismiss(watch, hass_read_only_user, service)
    await watch.wait(300, step=60)
    assert (watch.stages, watch.shown) == (["alert"], [])

    await watch.set(DOOR, "off")
    await watch.wait(120)
    await watch.set(DOOR, "on")
    await watch.wait(60)
    assert watch.stages == ["alert", "alert", "reminder"]


async def test_it_ends_an_escalation(watch, hass_admin_user, phone):
    await open_door(watch, repeat_seconds=None, notify=f"{phone.target} after 1m")

    await dismiss(watch, hass_admin_user)
    await watch.wait(300, step=60)

    assert phone.received == []


async def test_an_automation_that_tidies_up_ends_nothing(watch):
    await open_door(watch)

    await dismiss(watch, None, "dismiss_all")
    await watch.wait(60)

    assert watch.stages == ["alert", "reminder"]


async def test_nor_does_a_script_that_a_person_has_started(watch, hass, hass_admin_user):
    steps = {"sequence": [{"action": "persistent_notification.dismiss_all"}]}
    assert await async_setup_component(hass, "script", {"script": {"good_night": steps}})
    await open_door(watch)

    context = Context(user_id=hass_admin_user.id)
    await hass.services.async_call("script", "good_night", blocking=True, context=context)
    assert watch.shown == []
    await watch.wait(60)

    assert watch.stages == ["alert", "reminder"]


@pytest.mark.parametrize("is_admin", [False, True])
async def test_only_an_administrator_answers_for_a_phone_that_was_not_reached(
    watch, hass_admin_user, hass_read_only_user, phone, is_admin
):
    phone.script = [HomeAssistantError("no signal")] * 50
    await open_door(watch, notify=phone.target)
    await watch.wait(30, step=5)
    assert "An administrator's dismissing" in watch.shown[0]["message"]

    await dismiss(watch, hass_admin_user if is_admin else hass_read_only_user)
    await watch.wait(60, step=5)

    assert ("reminder" in watch.stages) != is_admin


async def test_whoever_may_not_read_it_cannot_end_it(watch, hass_read_only_user):
    hass_read_only_user.mock_policy({"entities": {"domains": {"light": True}}})
    await open_door(watch)

    await dismiss(watch, hass_read_only_user)
    await watch.wait(60)

    assert watch.stages == ["alert", "reminder"]


async def test_a_message_that_nothing_follows_says_nothing_of_it(watch):
    await open_door(watch, repeat_seconds=None)

    assert [item["message"] for item in watch.shown] == watch.messages
