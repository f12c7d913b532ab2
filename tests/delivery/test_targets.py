"""Sending, retrying and falling back."""

import pytest
from pytest_homeassistant_custom_component.common import (
    MockModule,
    MockPlatform,
    async_mock_service,
    mock_integration,
    mock_platform,
)

from homeassistant.components.notify import BaseNotificationService
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import discovery, entity_registry as er
from tests.watch import DOOR, Phone

TEXT = "door opened at 12:00."
BUILT_IN = "notify.persistent_notification"


async def test_default_is_a_home_assistant_notification_and_an_event(watch):
    subscription_id = await watch.subscribe()

    await watch.set(DOOR, "off", "on")

    assert [(item["title"], item["message"]) for item in watch.shown] == [("Watch", TEXT)]
    assert [event.data for event in watch.events] == [
        {"subscription_id": subscription_id, "name": "Watch", "entity_id": DOOR, "message": TEXT}
    ]


@pytest.mark.parametrize("options", [{"notify": [Phone.target]}])
async def test_own_targets_replace_the_option(watch, phone, chat):
    await watch.subscribe(name="Default")
    await watch.subscribe(name="Own", notify="notify.chat")

    await watch.set(DOOR, "off", "on")

    assert phone.received == [{"title": "Default", "message": TEXT}]
    assert chat.received == [("Own", TEXT)]
    assert watch.shown == []


async def test_target_that_fails_is_retried(watch, phone):
    phone.script = [HomeAssistantError("busy"), "hang"]
    subscription_id = await watch.subscribe(notify=phone.target)

    await watch.set(DOOR, "off", "on")
    await watch.wait(2)
    assert (await watch.inbox())[0]["delivery"] == {phone.target: "sending"}
    await watch.wait(16, step=1)

    assert (phone.attempts, len(phone.received), watch.shown) == (3, 1, [])
    assert (await watch.inbox())[0]["delivery"] == {phone.target: "sent"}
    assert (await watch.health(subscription_id))["last_error"] is None


async def test_target_that_keeps_failing_falls_back_and_shows_in_list(watch, phone, chat):
    phone.script = [ValueError("401 for https://push/?token=S3CRET")] * 3
    subscription_id = await watch.subscribe(notify=[phone.target, "notify.chat"])

    await watch.set(DOOR, "off", "on")
    assert len(chat.received) == 1
    await watch.wait(8, step=1)

    cause = "401 for https://push/(hidden)"
    assert watch.shown[0]["message"] == f"{TEXT}\n\nThis could not be sent."
    assert (await watch.inbox())[0]["delivery"] == {
        phone.target: f"failed: {cause}",
        "notify.chat": "sent",
        BUILT_IN: "sent",
    }
    assert cause in (await watch.health(subscription_id))["last_error"]
    assert (len(watch.events), len(chat.received)) == (1, 1)


@pytest.mark.parametrize(("state", "cause"), [("unavailable", "unavailable"), (None, "not exist")])
async def test_entity_that_cannot_send_is_no_silent_success(watch, chat, state, cause):
    await watch.subscribe(notify="notify.chat")
    await watch.set("notify.chat", state)

    await watch.set(DOOR, "off", "on")
    await watch.wait(8, step=1)

    assert cause in (await watch.inbox())[0]["delivery"]["notify.chat"]
    assert len(watch.shown) == 1


async def test_retry_survives_a_reload_and_repeats_nothing(watch, phone, chat):
    phone.script = ["hang"]
    await watch.subscribe(notify=[phone.target, "notify.chat"])
    await watch.set(DOOR, "off", "on")
    await watch.wait(3)

    await watch.reload()

    assert (len(phone.received), len(chat.received), len(watch.events)) == (1, 1, 1)
    assert set((await watch.inbox())[0]["delivery"].values()) == {"sent"}


@pytest.mark.parametrize(
    ("platform", "message", "data"),
    [
        ("slack", "&lt;!channel&gt; @\u200bhere a_b", None),
        ("telegram", "<!channel> @here a_b", {"parse_mode": "plain_text"}),
        ("group", "<\u200b!channel> @\u200bhere a_b", None),
    ],
)
async def test_chat_service_gets_text_as_text(watch, hass, platform, message, data):
    received = []

    class Service(BaseNotificationService):
        async def async_send_message(self, message, **kwargs):
            received.append((message, kwargs.get("data")))

    async def async_get_service(*_):
        return Service()

    stand_in = MockPlatform()
    stand_in.async_get_service = async_get_service
    mock_integration(hass, MockModule(platform))
    mock_platform(hass, f"{platform}.notify", stand_in)
    await discovery.async_load_platform(hass, "notify", platform, {"name": "family"}, {"a": {}})
    await watch.settle()
    await watch.subscribe(notify="family")

    await watch.set(DOOR, "off", "on", friendly_name="<!channel> @here a_b")

    assert received == [(f"{message} changed from off to on at 12:00.", data)]


async def test_telegram_entity_is_sent_plain_text(watch, hass):
    entity = er.async_get(hass).async_get_or_create("notify", "telegram_bot", "1")
    await watch.set(entity.entity_id, "unknown")
    calls = async_mock_service(hass, "telegram_bot", "send_message")
    await watch.subscribe(notify=entity.entity_id)

    await watch.set(DOOR, "off", "on")

    assert calls[0].data == {
        "entity_id": entity.entity_id,
        "title": "Watch",
        "message": TEXT,
        "parse_mode": "plain_text",
    }
