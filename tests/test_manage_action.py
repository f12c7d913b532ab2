"""The action manage_event_subscription, called by administrators and automations."""

import re

import pytest

from custom_components.ha_claude_mcp.const import DOMAIN, EVENT_NOTIFICATION
from homeassistant.components.homeassistant.exposed_entities import async_expose_entity
from homeassistant.core import Context
from homeassistant.exceptions import ServiceValidationError
from homeassistant.helpers import area_registry as ar, config_validation as cv
from homeassistant.helpers.script import Script
from homeassistant.setup import async_setup_component
from homeassistant.util.yaml import parse_yaml

from .maintenance.waiting import finish_background_jobs
from .watch import DOOR

NAME = "manage_event_subscription"


@pytest.fixture
async def home(watch):
    await watch.set(DOOR, "off", device_class="door", friendly_name="Back door")
    return watch


async def manage(hass, context=None, **data):
    return await hass.services.async_call(
        DOMAIN, NAME, data, blocking=True, context=context, return_response=True
    )


async def run_step(hass, text):
    step = parse_yaml(text) | {"action": f"{DOMAIN}.{NAME}", "response_variable": "answer"}
    script = Script(hass, cv.SCRIPT_SCHEMA([step]), "Test", "script")
    return (await script.async_run(context=Context())).variables["answer"]


async def test_an_administrator_gets_the_tools_reply_and_is_the_creator(
    home, hass, hass_admin_user
):
    admin = Context(user_id=hass_admin_user.id)

    await manage(hass, admin, action="create", name="Door", event_type="state_changed")

    listed = await manage(hass, admin, action="list")
    assert listed == await home.mcp.manage("list")
    assert listed["subscriptions"][0]["createdBy"] == hass_admin_user.id


@pytest.mark.parametrize("action", ["list", "events", "disable", "acknowledge", "test"])
async def test_another_user_is_refused(home, hass, hass_read_only_user, action):
    key = await home.subscribe()

    with pytest.raises(ServiceValidationError, match="administrator"):
        await manage(hass, Context(user_id=hass_read_only_user.id), action=action, id=key)

    assert ((await home.row(key))["enabled"], home.messages) == (True, [])


async def test_an_automation_ends_the_reminders_with_no_response(home, hass):
    step = {"action": f"{DOMAIN}.{NAME}", "data": {"action": "acknowledge", "name": "door open"}}
    automation = {"triggers": {"trigger": "event", "event_type": "button"}, "actions": step}
    assert await async_setup_component(hass, "automation", {"automation": automation})
    await home.subscribe(name="Door open", to_state="on", repeat_seconds=60)
    await home.set(DOOR, "on")
    await home.wait(60)

    await home.fire("button")
    await home.wait(300, step=60)

    assert home.stages == ["alert", "reminder"]


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        ("to_state: on", {"toState": ["on"]}),
        ("to_state: [off, unavailable]", {"toState": ["off", "unavailable"]}),
        ("attribute: ajar, from_state: on", {"fromState": ["on", "true"]}),
        ("to_state: open, for_seconds: '00:05:00'", {"forSeconds": 300}),
        ("to_state: on, repeat_seconds: {minutes: 10}", {"repeatSeconds": 600}),
        ("at: '7:30'", {"at": ["07:30"]}),
        ("at: 7", {"at": ["07:00"]}),
        ("at: {minutes: 20}", {"at": ["2026-02-17T12:20:00+08:00"]}),
        ("at: '{{ now() + timedelta(hours=1) }}'", {"at": ["2026-02-17T13:00:00+08:00"]}),
        ("expires_at: '06:00'", {"expiresAt": "2026-02-18T06:00:00+08:00"}),
        ("expires_at: 2026-03-01 08:00:00", {"expiresAt": "2026-03-01T08:00:00+08:00"}),
        ("expires_at: '{{ now().timestamp() + 60 }}'", {"expiresAt": "2026-02-17T12:01:00+08:00"}),
        ("message: '{name} is {{ 1 + 1 }}'", {"message": "{name} is 2"}),
    ],
)
async def test_yaml_and_templates_are_read_as_they_were_meant(home, hass, written, stored):
    data = (
        f"action: create, name: W, event_type: state_changed, entity_filter: back door, {written}"
    )

    reply = await run_step(hass, f"data: {{{data}}}")

    assert reply["subscription"].items() >= ({"entityFilter": [DOOR]} | stored).items()


async def test_a_target_is_what_is_watched(home, hass):
    area = ar.async_get(hass).async_create("Hall")

    reply = await run_step(
        hass,
        f"target: {{entity_id: {DOOR}, area_id: {area.id}}}\n"
        "data: {action: create, name: W, event_type: state_changed}",
    )

    assert set(reply["subscription"]["entityFilter"]) == {DOOR, "area:hall"}


@pytest.mark.parametrize(
    "selection",
    ["target: {area_id: '{{ [] }}'}", "target: {entity_id: none}", "target: {label_id: []}"],
)
async def test_an_empty_target_is_not_the_whole_home(home, hass, selection):
    with pytest.raises(ServiceValidationError, match="is empty"):
        await run_step(hass, f"{selection}\ndata: {{action: create, name: W, event_type: a}}")


async def test_a_script_does_not_delete_what_only_contains_the_name(home, hass):
    await home.subscribe(name="Washer")
    other = await home.subscribe(name="Dishwasher leak")
    await manage(hass, action="delete", name="washer")

    with pytest.raises(ServiceValidationError, match='Did you mean "Dishwasher leak"'):
        await manage(hass, action="delete", name="washer")

    assert list(home.entry.runtime_data.store.subscriptions) == [other]


async def test_a_time_that_yaml_has_made_a_number_is_refused(home, hass):
    with pytest.raises(ServiceValidationError, match="Put a time in quotes"):
        await run_step(hass, "data:\n  action: create\n  event_type: state_changed\n  at: 22:30")


@pytest.mark.parametrize("options", [{"exposed_only": True}])
async def test_an_automation_does_not_see_what_is_not_exposed(home, hass):
    async_expose_entity(hass, "conversation", DOOR, False)

    with pytest.raises(ServiceValidationError) as refusal:
        await manage(hass, action="preview", event_type="state_changed", entity_filter="back door")

    assert DOOR not in str(refusal.value)


async def test_an_automation_that_tests_after_each_message_is_stopped(home, hass):
    step = {"action": f"{DOMAIN}.{NAME}", "data": {"action": "test"}}
    trigger = {"trigger": "event", "event_type": EVENT_NOTIFICATION}
    automation = {"triggers": trigger, "actions": step, "mode": "queued"}
    assert await async_setup_component(hass, "automation", {"automation": automation})

    await home.settle()

    await manage(hass, action="test")
    for _ in range(15):
        await finish_background_jobs(hass)
        await home.settle()

    assert len(home.messages) == 10


@pytest.mark.parametrize(
    "data",
    [
        {},
        {"action": "create"},
        {"action": "snooze", "name": "Door"},
        {"action": "snooze", "name": "Dor", "for_seconds": 1},
        {"action": "snooze", "name": "Cellar", "for_seconds": 1},
        {"action": "enable"},
        {"action": "preview"},
        {"action": "preview", "name": "Cellar", "above": 1},
        {"action": "update", "name": "Door"},
        {"action": "update", "name": "Door", "clear": "name"},
        {"action": "update", "name": "Door", "clear": "once", "once": True},
        {"action": "update", "name": "Door", "at": 1350},
        {"action": "update", "name": "Door", "notify": "notify.nobody"},
        {"action": "events", "cursor": "x"},
    ],
    ids=str,
)
async def test_a_refusal_is_in_the_homes_language(home, hass, data):
    await home.subscribe(name="Door")
    hass.config.language = "zh-Hant"

    with pytest.raises(ServiceValidationError) as refusal:
        await manage(hass, **data)

    cause = refusal.value.translation_placeholders["cause"]
    assert re.search("[一-龥]", cause)
    assert not re.search("[a-z]+ [a-z]+ [a-z]+", cause), cause
