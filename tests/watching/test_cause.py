"""Messages tell who or what caused their match."""

import asyncio

import pytest

from tests.causes import HALL, MOTION, PORCH, SOFA, call, furnish
from tests.watch import WITH_MODEL, Watch


@pytest.fixture
async def alice(watch, hass, hass_admin_user):
    await furnish(hass, hass_admin_user)

    async def act(action="input_boolean.turn_on", entity_id=MOTION):
        await call(hass, hass_admin_user, action, entity_id)
        await watch.settle()

    return act


async def test_automation_is_named_and_not_who_set_it_off(hass, entry, mcp, hass_admin_user):
    # On a running clock, since the order of the steps tells what the script did.
    watch = Watch(hass, entry, mcp, freezer=None)
    await furnish(hass, hass_admin_user)
    await watch.subscribe("input_boolean.*")

    await call(hass, hass_admin_user, "input_boolean.turn_on", MOTION)
    async with asyncio.timeout(10):
        while len(watch.events) < 4:
            await mcp.manage("events")

    causes = {entry["entity_id"]: entry["by"] for entry in await watch.inbox()}
    assert causes == {event.data["entity_id"]: event.data["by"] for event in watch.events}
    assert causes == {
        MOTION: "Alice",
        PORCH: 'automation "Welcome" with script "Glow", set off by Motion',
        SOFA: 'automation "Welcome" with scene "Cosy", set off by Motion',
        HALL: 'automation "Welcome", set off by Motion',
    }


@pytest.mark.parametrize(
    ("language", "words"),
    [
        ("en", " By the script Glow, started by Alice."),
        ("zh-Hant", "腳本「Glow」，由 Alice 啟動。"),
    ],
)
async def test_cause_outlasts_a_hold_and_a_reload(watch, hass, alice, language, words):
    hass.config.language = language
    await watch.subscribe(PORCH, to_state="on", for_seconds=60)
    await alice("script.turn_on", "script.glow")

    await watch.reload()
    await watch.wait(61)

    [message] = watch.messages
    assert message.endswith(words)


async def test_held_back_match_keeps_its_cause_across_a_reload(watch, alice):
    await watch.subscribe(HALL, cooldown_seconds=60)
    await watch.set(HALL, "on")
    await alice("input_boolean.turn_off", HALL)

    await watch.reload()
    await watch.wait(61)

    assert [event.data.get("by") for event in watch.events] == [None, "Alice"]


@pytest.mark.parametrize("options", [WITH_MODEL])
async def test_writer_is_told_the_cause(watch, model, alice):
    await watch.subscribe(MOTION)

    await alice()

    assert '"caused_by":"Alice"' in model.prompts[0]
