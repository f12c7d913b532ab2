"""A change in core's internals stops only the feature that needs them, and Repairs says which."""

import pytest

from custom_components.ha_claude_mcp.common.internals import BROKEN
from custom_components.ha_claude_mcp.const import DOMAIN
from custom_components.ha_claude_mcp.maintenance.issues import items_of
from homeassistant.components import script
from homeassistant.core import Context
from homeassistant.helpers import issue_registry as ir, trace
from homeassistant.setup import async_setup_component
from tests.defaults.phones import App
from tests.watch import DOOR

FAILING = {"triggers": {"trigger": "event", "event_type": "go"}, "actions": {"action": "no.thing"}}


@pytest.fixture(autouse=True)
def forget_what_broke():
    BROKEN.clear()
    yield
    BROKEN.clear()


async def stopped_features(watch):
    await watch.wait(60)
    issue = ir.async_get(watch.hass).async_get_issue(DOMAIN, "core_changed")
    return issue and issue.translation_placeholders["features"]


async def test_nothing_is_reported_while_core_is_as_expected(watch, hass):
    assert await async_setup_component(hass, "automation", {"automation": FAILING})
    await watch.subscribe("*", event_type="automation_failed")
    await watch.fire("go")

    assert (len(watch.messages), await stopped_features(watch)) == (1, None)


@pytest.mark.parametrize("name", ["trace_script", "script_execution_get"])
async def test_other_alerts_go_on_if_runs_cannot_be_observed(watch, hass, monkeypatch, name):
    done = FAILING | {"actions": {"stop": "Nothing to do"}}
    assert await async_setup_component(hass, "automation", {"automation": done})
    monkeypatch.delattr(script if name == "trace_script" else trace, name)
    await watch.set(DOOR, "off")
    await watch.subscribe()
    await watch.subscribe("*", event_type="automation_failed")

    await watch.fire("go")
    await watch.set(DOOR, "on")

    assert watch.entity_ids == [DOOR]
    assert await stopped_features(watch) == "alerts on failed automations"
    assert name in items_of(hass, "core_changed").replace("\\", "")


async def test_a_push_goes_through_the_public_service(watch, hass, hass_admin_user):
    app = App(hass, hass_admin_user).load()
    hass.data["mobile_app"] = {}
    await watch.set(DOOR, "off")
    await watch.subscribe(notify=app.target)

    await watch.set(DOOR, "on")

    assert len(app.pushes) == 1
    assert await stopped_features(watch) == "confirmation of pushes to phones"


async def test_a_target_is_still_called_if_its_provider_is_not_known(watch, hass, phone):
    hass.data["notify_services"] = ["no longer a mapping"]
    await watch.set(DOOR, "off")
    await watch.subscribe(notify=phone.target)

    await watch.set(DOOR, "on")

    assert len(phone.received) == 1
    assert await stopped_features(watch) == "groups of notify targets"


async def test_a_change_is_told_without_its_cause(watch, hass):
    await watch.set(DOOR, "off")
    await watch.subscribe()
    context = Context()
    context.origin_event = "no longer an event"

    hass.states.async_set(DOOR, "on", context=context)
    await watch.settle()

    assert watch.entity_ids == [DOOR]
    assert await stopped_features(watch) == "who or what caused a change"
