"""`automation_failed`, with core's real automations and scripts."""

import logging

import pytest

from custom_components.ha_claude_mcp.const import EVENT_NOTIFICATION
from custom_components.ha_claude_mcp.watching.watch import Watch
from homeassistant.exceptions import HomeAssistantError
from homeassistant.setup import async_setup_component

JAM = {"action": "test.jam"}
NEVER = {"condition": "template", "value_template": "{{ false }}"}
ERROR = "Jammed at http://hub.local/(hidden)"
SCRIPTS = {"inner": {"sequence": [JAM]}, "outer": {"sequence": [{"action": "script.inner"}]}}


@pytest.fixture
def automate(watch):
    async def jam(_call):
        raise HomeAssistantError("Jammed at http://hub.local/api/s3cret")

    async def set_up(*actions, **config):
        watch.hass.services.async_register("test", "jam", jam)
        triggers = {"trigger": "event", "event_type": "go"}
        automation = {"alias": "Blinds", "triggers": triggers, "actions": list(actions)} | config
        assert await async_setup_component(watch.hass, "script", {"script": SCRIPTS})
        assert await async_setup_component(watch.hass, "automation", {"automation": automation})

    return set_up


@pytest.fixture
def matches(watch, monkeypatch):
    seen = []
    report = Watch.fire

    def record(self, match, *args, **kwargs):
        seen.append((self.subscription.name, match.entity_id, match.details))
        report(self, match, *args, **kwargs)

    monkeypatch.setattr(Watch, "fire", record)
    return seen


async def subscribe(watch, entity_filter="*", **arguments):
    await watch.subscribe(entity_filter, event_type="automation_failed", **arguments)


@pytest.mark.parametrize("identity", [{}, {"id": "blinds"}])
@pytest.mark.parametrize(
    ("action", "config", "error"),
    [
        (JAM, {}, ERROR),
        ({"action": "test.missing"}, {}, "test.missing"),
        ({"if": "{{ true }}", "then": {"stop": "No water", "error": True}}, {}, "No water"),
        ({"delay": 0}, {"variables": {"x": "{{ 1 / 0 }}"}}, "division by zero"),
    ],
)
async def test_error_is_told(watch, automate, matches, caplog, identity, action, config, error):
    caplog.set_level(logging.CRITICAL, "homeassistant.components.automation")
    await watch.reload()
    await automate(action, **identity, **config)
    await subscribe(watch)
    await watch.fire("go")
    await watch.fire("go")
    assert watch.entity_ids == ["automation.blinds"] * 2
    assert error in matches[0][2]["error"]
    assert "s3cret" not in str(watch.events[0].data)


@pytest.mark.parametrize(
    ("actions", "config"),
    [
        ([JAM], {"conditions": NEVER}),
        ([NEVER, JAM], {}),
        ([JAM | {"continue_on_error": True}], {}),
        ([JAM | {"continue_on_error": True}, NEVER], {}),
        ([{"stop": "Done"}], {}),
        ([{"wait_template": "{{ false }}", "timeout": 0, "continue_on_timeout": False}], {}),
        ([{"event": "go"}, {"delay": 0}], {}),  # Already running.
    ],
)
async def test_other_endings_are_not_failures(watch, automate, actions, config):
    await automate(*actions, **config)
    await subscribe(watch)
    await watch.fire("go")
    assert watch.messages == []


async def test_one_failure_is_one_match_for_each_subscription(watch, automate, matches):
    await watch.reload()
    await automate({"action": "script.outer"})
    await subscribe(watch, name="Any")
    await subscribe(watch, "automation.blinds", name="Named")
    await subscribe(watch, name="Automations", event_data={"domain": "automation"})
    await subscribe(watch, "automation.other*", name="Other")
    await watch.fire("go")
    assert matches == [
        ("Any", "script.inner", {"error": ERROR}),
        ("Named", "automation.blinds", {"error": ERROR}),
        ("Automations", "automation.blinds", {"error": ERROR}),
    ]


@pytest.mark.parametrize(
    "trigger",
    [
        {"trigger": "event", "event_type": EVENT_NOTIFICATION},
        {"trigger": "persistent_notification"},
    ],
)
async def test_failure_caused_by_our_message_does_not_loop(watch, automate, trigger):
    await automate(JAM, triggers=[trigger, {"trigger": "event", "event_type": "go"}], mode="queued")
    await subscribe(watch)
    await watch.fire("go")
    await watch.wait(300, step=60)
    assert watch.entity_ids == ["automation.blinds"]


async def test_failure_during_a_reload_is_told_once(watch, automate):
    await automate(JAM)
    await subscribe(watch)
    await watch.hass.config_entries.async_unload(watch.entry.entry_id)
    await watch.fire("go")
    await watch.reload()
    await watch.reload()
    assert watch.entity_ids == ["automation.blinds"]
