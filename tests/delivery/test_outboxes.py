"""Retries: how long, in what order, and how many may wait."""

import asyncio
from itertools import pairwise
import time

import pytest
from pytest_homeassistant_custom_component.common import async_mock_service

from homeassistant.exceptions import HomeAssistantError
from tests.delivery.test_groups import add_service, add_yaml_groups
from tests.watch import DOOR, notes_of

DOWN = HomeAssistantError("down")
TEXT = "door opened at 12:00."


async def test_push_arrives_after_an_outage_and_the_fallback_comes_early(watch, phone):
    phone.script = [DOWN] * 3
    await watch.subscribe(notify=phone.target)
    await watch.set(DOOR, "off", "on")

    await watch.wait(7, step=1)
    [entry] = await watch.inbox()
    assert (entry["delivery"][phone.target], entry["retrying"]) == ("failed: down", [phone.target])
    assert len(watch.shown) == 1
    await watch.wait(10)

    [entry] = await watch.inbox()
    assert (entry["delivery"][phone.target], entry.get("retrying")) == ("sent", None)
    assert [item["message"] for item in phone.received] == [TEXT]


async def test_retries_last_an_hour_across_a_reload(watch, hass):
    attempts = []

    async def fail(_call):
        attempts.append(time.time())
        raise DOWN

    hass.services.async_register("notify", "broken", fail)
    await watch.subscribe(notify="broken")
    await watch.set(DOOR, "off", "on")

    await watch.wait(1800, step=30)
    await watch.reload()
    await watch.wait(2100, step=30)

    assert 3600 <= attempts[-1] - attempts[0] <= 3660
    assert max(late - early for early, late in pairwise(attempts)) <= 60
    assert (len(watch.shown), "retrying" in (await watch.inbox())[0]) == (1, False)


async def test_waiting_messages_keep_their_order_and_delay_no_other_target(watch, phone, chat):
    phone.script = ["hang", DOWN]
    await watch.subscribe(notify=[phone.target, "notify.chat"])

    await watch.set(DOOR, "off", "on", "off", "on")
    assert len(chat.received) == 3
    await watch.wait(15, step=1)

    assert [item["message"] for item in phone.received] == [text for _, text in chat.received]


async def test_text_that_the_target_refuses_does_not_block_the_next(watch, hass):
    received = []

    async def picky(call):
        if "opened" in call.data["message"]:
            raise DOWN
        received.append(call.data["message"])

    hass.services.async_register("notify", "picky", picky)
    await watch.subscribe(notify="picky")

    await watch.set(DOOR, "off", "on", "off")
    await watch.wait(8, step=1)

    assert received == ["door closed at 12:00."]
    outcomes = [entry["delivery"]["notify.picky"] for entry in await watch.inbox()]
    assert outcomes == ["failed: down", "sent"]


async def test_what_waits_is_bounded(watch, hass, chat):
    await watch.subscribe("sensor.it", notify="notify.chat")
    await watch.set("notify.chat", "unavailable")

    for number in range(120):
        hass.states.async_set("sensor.it", str(number))
        await watch.wait(10)
    await watch.wait(30)

    assert watch.entry.runtime_data.delivery.messages_under_way == 100


@pytest.mark.parametrize("action", ["disable", "delete"])
async def test_switching_off_ends_the_retries(watch, phone, action):
    phone.script = [DOWN] * 3
    await watch.subscribe(notify=phone.target)
    await watch.set(DOOR, "off", "on")
    await watch.wait(8, step=1)

    await watch.mcp.manage(action, name="Watch")
    await watch.wait(60, step=30)

    assert (phone.attempts, watch.entry.runtime_data.delivery.messages_under_way) == (3, 0)


async def test_target_that_replaces_a_failing_one_gets_the_message(watch, phone, chat):
    phone.script = [DOWN] * 3
    await watch.subscribe(notify=phone.target)
    await watch.set(DOOR, "off", "on")
    await watch.wait(8, step=1)

    await watch.mcp.manage("update", name="Watch", notify="notify.chat")
    await watch.wait(60, step=30)

    assert (phone.attempts, chat.received) == (3, [("Watch", TEXT)])


async def test_test_of_a_hung_target_answers_in_half_a_minute(watch, phone):
    phone.script = ["hang"] * 9
    call = asyncio.create_task(watch.mcp.manage("test", notify=phone.target))
    while not phone.attempts:
        await watch.settle()

    await watch.wait(30, step=2)
    reply = await call
    await watch.wait(120, step=30)

    assert (reply["delivered"], phone.attempts) == (False, 3)


@pytest.fixture
async def family(frozen, hass):
    await add_yaml_groups(hass, family=[{"action": "ann"}, {"action": "mobile_app_pixel"}])


@pytest.mark.usefixtures("family")
async def test_group_with_one_failing_phone_reaches_the_other_once(watch, hass, phone):
    healthy = async_mock_service(hass, "notify", "ann")
    phone.script = [DOWN] * 3
    await watch.subscribe(notify="family")

    await watch.set(DOOR, "off", "on")
    await watch.wait(7, step=1)
    assert (await watch.inbox())[0]["delivery"]["notify.family"] == "failed: down"
    await watch.wait(10)

    assert (len(healthy), len(phone.received)) == (1, 1)
    assert (await watch.inbox())[0]["delivery"]["notify.family"] == "sent"


async def test_message_that_is_only_handed_over_is_not_called_delivered(watch, hass):
    await add_service(hass, "rest", lambda _message: asyncio.sleep(0))

    reply = await watch.mcp.manage("test", notify="rest")

    assert (reply["delivered"], reply["delivery"]) == (False, {"notify.rest": "handed over"})
    assert "does not report failures" in notes_of(reply)
    assert watch.shown == []


async def test_a_fault_of_our_own_in_one_attempt_loses_no_message(
    watch, phone, monkeypatch, caplog
):
    await watch.subscribe(notify=phone.target)
    with monkeypatch.context() as patch:
        patch.setattr("custom_components.ha_claude_mcp.delivery.targets.provider_of", None)
        await watch.set(DOOR, "off", "on")

    await watch.wait(3, step=1)

    assert [item["message"] for item in phone.received] == [TEXT]
    assert "Unexpected error in sending" in caplog.text
