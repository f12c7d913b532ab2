"""Events other than state changes, and the guard against loops."""

from datetime import UTC, datetime

import pytest
from pytest_homeassistant_custom_component.common import async_mock_service

from homeassistant.core import State
from homeassistant.helpers import area_registry as ar, device_registry as dr, entity_registry as er
from homeassistant.setup import async_setup_component
from tests.watch import DOOR, WITH_MODEL


async def set_up_automations(hass, *automations):
    assert await async_setup_component(hass, "automation", {"automation": list(automations)})


def on_event(alias, event_type, *actions):
    trigger = {"trigger": "event", "event_type": event_type}
    return {"alias": alias, "triggers": trigger, "actions": list(actions) or [{"event": "x"}]}


async def test_automation_triggered(watch, hass):
    await set_up_automations(hass, on_event("Welcome", "go"), on_event("Other", "go"))
    await watch.subscribe("automation.wel*", event_type="automation_triggered")

    await watch.fire("go")

    assert watch.messages == ["The automation Welcome ran at 12:00, set off by event 'go'."]


async def test_script_started_and_the_call_that_starts_it(watch, hass):
    scripts = {name: {"alias": name.title(), "sequence": [{"event": "x"}]} for name in ("bed", "b")}
    assert await async_setup_component(hass, "script", {"script": scripts})
    await watch.subscribe("script.bed", event_type="script_started")
    await watch.subscribe("script.bed", event_type="call_service")

    for name in scripts:
        await hass.services.async_call("script", name, blocking=True)
    await watch.settle()

    assert watch.messages == [
        "script.bed was called for Bed at 12:00.",
        "The script Bed started at 12:00.",
    ]


@pytest.mark.parametrize(
    ("target", "matches"),
    [
        ({"entity_id": "lock.front"}, True),
        ({"entity_id": "lock.back, LOCK.Front"}, True),
        ({"entity_id": ["lock.back", "lock.front"]}, True),
        ({"entity_id": "all"}, True),
        ({"area_id": "hall"}, True),
        ({"device_id": ["DEVICE"]}, True),
        ({"entity_id": "lock.back"}, False),
        ({"area_id": "attic"}, False),
        ({"entity_id": [{"a": 1}, 5], "area_id": {"b": []}}, False),
        ({}, False),
    ],
)
async def test_call_service_finds_the_entity_however_it_is_named(watch, hass, target, matches):
    device = dr.async_get(hass).async_get_or_create(
        config_entry_id=watch.entry.entry_id, identifiers={("test", "lock")}
    )
    dr.async_get(hass).async_update_device(
        device.id, area_id=ar.async_get(hass).async_create("Hall").id
    )
    for domain in ("lock", "light"):
        er.async_get(hass).async_get_or_create(
            domain, "test", "1", suggested_object_id="front", device_id=device.id
        )
    await watch.set("lock.front", "locked")
    await watch.subscribe("lock.front", event_type="call_service")
    await watch.subscribe("light.front", event_type="call_service")
    async_mock_service(hass, "lock", "unlock")

    data = {"device_id": [device.id]} if "device_id" in target else target
    await hass.services.async_call("lock", "unlock", data, blocking=True)
    await watch.settle()

    assert watch.entity_ids == ["lock.front"] * matches


@pytest.mark.parametrize(
    ("wanted", "data", "matches"),
    [
        ({"command": "on"}, {"command": "on", "more": 1}, True),
        ({"command": "on"}, {"command": "off"}, False),
        ({"command": "on"}, None, False),
        ({"button": "5"}, {"button": 5}, True),
        ({"held": True}, {"held": True}, True),
        ({"held": True}, {"held": False}, False),
        ({"a": {"b": 1}}, {"a": {"b": 1, "c": 2}}, True),
        ({"a": {"b": 1}}, {"a": "b"}, False),
        ({"a": "x"}, {"a": ["y", "x"]}, True),
        ({"a": ["x", "y"]}, {"a": "y"}, True),
        ({"a": [1, 2]}, {"a": [1, 2]}, True),
        ({"a": [1, 2]}, {"a": [2, 1]}, False),
        ({"a": None}, {"a": 0}, False),
        ({"a": "{{ 1 }}"}, {"a": 1}, False),
        ({"id": "1234567890123456789"}, {"id": 1234567890123456789}, True),
        ({"id": "1234567890123456789"}, {"id": 1234567890123456788}, False),
        ({"id": 1234567890123456789}, {"id": "1234567890123456788"}, False),
        ({"version": "2026.1"}, {"version": "2026.10"}, False),
        ({"version": 2026.1}, {"version": "2026.10"}, False),
        ({"version": "1.1"}, {"version": "1.10"}, False),
        ({"level": "21.50"}, {"level": 21.5}, True),
        ({"level": "5"}, {"level": "5.0"}, True),
        ({"domain": " lock "}, {"domain": "lock"}, True),
        ({" domain ": "lock"}, {"domain": "lock "}, True),
        (None, None, True),
    ],
)
async def test_event_data(watch, wanted, data, matches):
    await watch.subscribe(None, event_type="my_event", event_data=wanted)

    await watch.fire("my_event", data)

    assert len(watch.messages) == matches


async def test_custom_event_with_an_entity_filter(watch):
    await watch.subscribe("light.*", event_type="my_event", name="Lights")
    await watch.subscribe("!light.a", event_type="my_event", name="Not A")

    for data in (None, {"entity_id": "light.a"}, {"entity_id": ["light.b", "light.c"]}):
        await watch.fire("my_event", data)

    assert [(event.data["name"], event.data["entity_id"]) for event in watch.events] == [
        ("Not A", None),
        ("Lights", "light.a"),
        ("Lights", "light.b"),
        ("Not A", "light.b"),
    ]
    assert watch.messages[-1] == "light.b and 1 more reported the event my_event at 12:00."


async def test_event_data_holding_a_state_a_datetime_and_a_set(watch):
    await watch.subscribe(None, event_type="my_event")
    data = {"state": State("light.a", "on"), "status": datetime(2026, 1, 1, tzinfo=UTC)}

    await watch.fire("my_event", data | {"label": {"x"}, "text": "half \ud800", 5: object()})
    await watch.fire("my_event")

    assert watch.messages == [
        "The event my_event happened at 12:00. "
        "(label: x, status: 2026-01-01T00:00:00+00:00, text: half ?)",
        "The event my_event happened at 12:00.",
    ]
    assert len(await watch.inbox()) == 2


@pytest.mark.parametrize("options", [WITH_MODEL])
async def test_unfiltered_call_service_sends_one_message_and_does_not_loop(
    watch, hass, phone, model
):
    await watch.subscribe(None, event_type="call_service", notify=phone.target)
    async_mock_service(hass, "light", "turn_on")

    await hass.services.async_call("light", "turn_on", {"brightness": 5})
    await watch.wait(120, step=20)

    assert (len(phone.received), len(model.prompts)) == (1, 1)


@pytest.mark.parametrize("options", [WITH_MODEL])
async def test_states_of_the_model_a_slow_target_and_the_switch_do_not_loop(watch, chat, model):
    chat.while_sending = lambda: watch.freezer.tick(8)  # Longer than an entity remembers a context.
    await watch.set(DOOR, "off")
    await watch.subscribe(None, notify="notify.chat")
    await watch.subscribe("switch.*", attribute="last_match")

    for state in ("on", "off"):
        await watch.set(DOOR, state)
        await watch.wait(30, step=2)

    assert watch.entity_ids == [DOOR, DOOR]
    assert len(chat.received) == 2


async def test_chain_of_automations_set_off_by_our_message_does_not_loop(watch, hass):
    await set_up_automations(
        hass,
        on_event("First", "ha_claude_mcp_notification", {"event": "second"}),
        on_event("Second", "second", {"event": "third"}),
        on_event("Third", "third", {"event": "ping"}),
    )
    for event_type in ("ping", "automation_triggered", "ha_claude_mcp_notification"):
        await watch.subscribe(None, event_type=event_type)

    await watch.fire("ping")
    await watch.wait(120, step=20)

    told = len(watch.messages)
    await watch.wait(600, step=60)

    assert len(watch.messages) == told < 10
    assert hass.states.get("automation.third").attributes["last_triggered"]


async def test_loop_that_hides_its_context_is_still_capped(watch, hass):
    await watch.subscribe(None, event_type="ping")

    async def echo(_event):
        hass.bus.async_fire("ping")

    hass.bus.async_listen("ha_claude_mcp_notification", echo)
    await watch.fire("ping")
    for _ in range(20):
        await watch.settle()

    assert len(watch.messages) == 10


async def test_device_events_are_told_apart_and_named_by_their_device(watch, hass):
    devices = {}
    for name in ("Remote", "Panic button"):
        devices[name] = device = dr.async_get(hass).async_get_or_create(
            config_entry_id=watch.entry.entry_id, identifiers={("test", name)}, name=name
        )
        er.async_get(hass).async_get_or_create(
            *("sensor", "test", name),
            suggested_object_id=f"{name} battery",
            device_id=device.id,
            entity_category=er.EntityCategory.DIAGNOSTIC,
        )
    await watch.create(None, event_type="zha_event", name="All")
    await watch.create("sensor.panic*", event_type="zha_event", name="Panic")

    for name, command in (("Remote", "off"), ("Panic button", "emergency")):
        await watch.fire("zha_event", {"device_id": devices[name].id, "command": command})

    emergency = "Panic button reported “emergency” at 12:00."
    assert [event.data["name"] for event in watch.events] == ["All", "All", "Panic"]
    assert watch.messages[1:] == [emergency] * 2


async def test_echoes_that_lose_our_context_do_not_loop(watch, hass):
    async def like_a_group(call):
        await hass.services.async_call("notify", "member", dict(call.data), blocking=True)
        hass.states.async_set("notify.member", str(len(watch.messages)))
        hass.states.async_set(
            "event.bot", str(len(watch.messages)), {"event_type": "telegram_sent"}
        )
        hass.bus.async_fire("telegram_sent")

    hass.services.async_register("notify", "family", like_a_group)
    received = async_mock_service(hass, "notify", "member")
    for entity_id in ("notify.member", "event.bot"):
        await watch.set(entity_id, "before")
    for event_type in ("state_changed", "call_service", "telegram_sent"):
        await watch.subscribe(None, event_type=event_type, notify="family")

    await hass.services.async_call("notify", "member", {"message": "Someone else's"})
    await watch.wait(120, step=20)

    assert (len(watch.messages), len(received)) == (1, 2)
