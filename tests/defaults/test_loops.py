"""What an automation does in answer to a message is told. Only a real loop is stopped."""

import pytest

from homeassistant.setup import async_setup_component

from ..watch import DOOR

ON_MESSAGE = {"trigger": "event", "event_type": "ha_claude_mcp_notification"}
LOCK = "input_boolean.lock"


async def automate(hass, action, trigger=ON_MESSAGE):
    assert await async_setup_component(hass, "input_boolean", {"input_boolean": {"lock": {}}})
    assert await async_setup_component(hass, "counter", {"counter": {"messages": {}}})
    automation = {"alias": "Answer", "mode": "queued", "triggers": trigger, "actions": action}
    assert await async_setup_component(hass, "automation", {"automation": automation})


def names(watch):
    return [event.data["name"] for event in watch.events]


@pytest.mark.parametrize("arguments", [{}, {"mode": "while"}, {"for_seconds": 5}])
async def test_an_automation_unlocks_a_watched_door(hass, watch, arguments):
    await automate(hass, {"action": "input_boolean.turn_on", "entity_id": LOCK})
    await watch.set(DOOR, "off")
    await watch.subscribe(name="Bell")
    await watch.subscribe(LOCK, name="Unlocked", to_state="on", **arguments)

    await watch.set(DOOR, "on")
    await watch.wait(30, step=5)

    assert names(watch) == ["Bell", "Unlocked"]


@pytest.mark.parametrize(
    "trigger", [ON_MESSAGE, {"trigger": "persistent_notification", "update_type": ["added"]}]
)
async def test_an_automation_that_fails_at_each_message_is_told_of_once_for_each(
    hass, watch, trigger
):
    await automate(hass, {"stop": "No speaker", "error": True}, trigger)
    await watch.set(DOOR, "off")
    await watch.subscribe(name="Bell")
    await watch.subscribe(None, name="Failed", event_type="automation_failed")

    for state in ("on", "off"):
        await watch.set(DOOR, state)
        await watch.wait(120, step=60)

    assert names(watch) == ["Bell", "Failed", "Bell", "Failed"]


@pytest.mark.parametrize("cooldown", [0, 60])
@pytest.mark.parametrize(
    ("action", "entity_id", "messages"),
    [("input_boolean.toggle", LOCK, 2), ("counter.increment", "counter.messages", 2)],
)
async def test_a_loop_ends(hass, watch, action, entity_id, messages, cooldown):
    await automate(hass, {"action": action, "entity_id": entity_id})
    await watch.subscribe(entity_id, cooldown_seconds=cooldown)

    await hass.services.async_call(*action.split("."), {"entity_id": entity_id}, blocking=True)
    await watch.wait(600, step=30)

    assert len(watch.messages) == messages
