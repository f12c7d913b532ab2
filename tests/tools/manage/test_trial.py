"""The test action."""

import asyncio

import pytest

from tests.watch import DOOR, MODEL, WITH_MODEL, notes_of


@pytest.mark.parametrize("options", [WITH_MODEL])
async def test_sample_goes_through_the_model_to_each_target(watch, model, phone, chat):
    await watch.set(DOOR, "off")
    targets = [phone.target, "notify.chat"]
    subscription_id = await watch.subscribe(to_state="on", once=True, notify=targets)

    reply = await watch.mcp.manage("test", id=subscription_id)

    assert reply["message"] == "This is a test. Written by the model."
    assert (reply["written_by"], reply["delivered"]) == (MODEL, True)
    assert reply["delivery"] == dict.fromkeys(targets, "sent")
    assert phone.received[0]["message"] == chat.received[0][1] == reply["message"]
    assert (await watch.inbox())[0]["test"] is watch.events[0].data["test"] is True
    row = await watch.row(subscription_id)
    assert (row["enabled"], row["health"]["matches"]) == (True, 0)


async def test_failing_target_is_reported(watch, phone):
    phone.script = [OSError("no route")] * 3

    call = asyncio.create_task(watch.mcp.manage("test", notify=phone.target))
    while not call.done():
        await watch.wait(1)

    reply = call.result()
    assert reply["delivered"] is False
    assert reply["delivery"][phone.target] == "failed: no route"
    assert "could not be reached" in notes_of(reply)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "The event test happened at 12:00."),
        ({"entity_filter": DOOR}, "door is closed at 12:00."),
        ({"entity_filter": DOOR, "above": 9}, "door is 10 at 12:00, above 9."),
        ({"entity_filter": DOOR, "below": 9}, "door is 8 at 12:00, below 9."),
        ({"entity_filter": DOOR, "from_state": "on"}, "door closed at 12:00."),
        (
            {"event_type": "call_service", "entity_filter": DOOR},
            "binary_sensor.example was called for door at 12:00.",
        ),
    ],
)
async def test_unsaved_subscription_can_be_tried(watch, arguments, message):
    await watch.set(DOOR, "off")

    reply = await watch.mcp.manage("test", **arguments)

    assert reply["message"] == f"This is a test. {message}"
    assert (await watch.mcp.manage("list"))["count"] == 0


async def test_tests_cannot_flood(watch):
    replies = [await watch.mcp.manage("test") for _ in range(11)]

    assert "10 tests a minute" in replies[-1]["error"]
    assert len(watch.messages) == 10
