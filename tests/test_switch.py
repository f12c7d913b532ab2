"""One switch for each subscription."""

import asyncio
import json

import pytest
from pytest_homeassistant_custom_component.common import (
    async_capture_events,
    async_fire_time_changed_exact,
)

from custom_components.ha_claude_mcp.switch import SubscriptionSwitch
from homeassistant.core import Context
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import device_registry as dr, entity_registry as er
from tests.watch import DOOR

SWITCH = "switch.claude_mcp_front_door"


@pytest.fixture
async def subscription_id(watch):
    made = await watch.subscribe(name="Front door", expires_at="1h")
    await watch.settle()
    return made


@pytest.fixture
def file(tmp_path):
    return tmp_path / ".storage/ha_claude_mcp.subscriptions"


async def turn(hass, onoff, user=None):
    context = Context(user_id=user.id if user else None)
    await hass.services.async_call("switch", f"turn_{onoff}", {"entity_id": SWITCH}, True, context)


async def test_switches_are_named_after_their_subscriptions_under_one_service_device(
    watch, hass, subscription_id
):
    await watch.subscribe(name="Leak")
    await watch.settle()

    [device] = dr.async_entries_for_config_entry(dr.async_get(hass), watch.entry.entry_id)
    entries = er.async_entries_for_device(er.async_get(hass), device.id)
    assert device.entry_type is dr.DeviceEntryType.SERVICE
    assert [entry.original_name for entry in entries] == ["Front door", "Leak"]
    assert hass.states.get(SWITCH).attributes["subscription_id"] == subscription_id


async def test_switch_and_tool_follow_each_other(
    watch, hass, subscription_id, file, hass_admin_user
):
    await turn(hass, "off", hass_admin_user)
    assert hass.states.get(SWITCH).state == "off"
    assert json.loads(file.read_text())["data"]["subscriptions"][0]["enabled"] is False

    await watch.mcp.manage("enable", id=subscription_id)
    await watch.settle()
    assert hass.states.get(SWITCH).state == "on"


async def test_switch_follows_the_file(watch, hass, subscription_id, file):
    renamed = {"id": subscription_id, "name": "Porch", "eventType": "a", "enabled": False}
    many = [{"name": f"N{number}", "eventType": "a"} for number in range(50)]
    file.write_text(json.dumps([renamed, *many]))
    await watch.wait(3, step=0.25)

    state = hass.states.get(SWITCH)
    assert (state.state, state.name) == ("off", "Claude MCP Porch")
    assert len(hass.states.async_all("switch")) == 51

    file.write_text("[]")
    await watch.wait(3, step=0.25)
    assert (hass.states.async_all("switch"), len(er.async_get(hass).entities)) == ([], 0)


async def test_switch_shows_the_last_match_also_after_a_reload(watch, hass, subscription_id):
    assert hass.states.get(SWITCH).attributes["last_match"] is None

    await watch.set(DOOR, "off", "on")
    assert hass.states.get(SWITCH).attributes["last_match"] == "2026-02-17T12:00:00+08:00"
    await watch.reload()
    assert hass.states.get(SWITCH).attributes["last_match"] == "2026-02-17T12:00:00+08:00"


async def test_switch_goes_with_a_subscription_that_went_while_unloaded(
    watch, hass, subscription_id, file
):
    await hass.config_entries.async_unload(watch.entry.entry_id)
    file.write_text("[]")

    await watch.reload()

    assert (hass.states.get(SWITCH), er.async_get(hass).async_get(SWITCH)) == (None, None)


async def test_switch_refuses_with_the_cause(watch, hass, subscription_id, file):
    await hass.auth.async_create_user("Owner")
    user = await hass.auth.async_create_user("Guest", group_ids=["system-users"])
    with pytest.raises(HomeAssistantError, match="Only an administrator"):
        await turn(hass, "off", user)

    obstacle = file.with_suffix(".subscriptions.new")
    obstacle.mkdir()
    with pytest.raises(HomeAssistantError, match="could not be written"):
        await turn(hass, "off")
    assert hass.states.get(SWITCH).state == "on"
    obstacle.rmdir()

    await watch.wait(3600)
    with pytest.raises(HomeAssistantError, match="expired"):
        await turn(hass, "on")
    assert hass.states.get(SWITCH).state == "off"


async def test_loop_runs_while_switches_are_unloaded(watch, hass, subscription_id):
    await watch.subscribe(name="Back door")
    await watch.settle()
    unload = asyncio.create_task(hass.config_entries.async_unload(watch.entry.entry_id))
    counts = set()
    while not unload.done():
        counts.add(sum(state.state == "on" for state in hass.states.async_all("switch")))
        await asyncio.sleep(0)
    assert counts == {2, 1, 0}


async def test_change_while_switches_are_being_added_is_not_missed(
    watch, hass, subscription_id, monkeypatch
):
    store, release = watch.entry.runtime_data.store, asyncio.Event()

    async def added_slowly(_switch):
        await release.wait()

    monkeypatch.setattr(SubscriptionSwitch, "async_added_to_hass", added_slowly)
    await store.async_create({"name": "Slow", "eventType": "a"})
    async_fire_time_changed_exact(hass)
    await store.async_delete(subscription_id)
    async_fire_time_changed_exact(hass)  # The debouncer drops this call.
    assert hass.states.get(SWITCH) is not None

    release.set()
    await watch.settle()

    assert hass.states.async_entity_ids("switch") == ["switch.claude_mcp_slow"]


def attributes(hass):
    return hass.states.get(SWITCH).attributes


async def test_switch_shows_whether_it_is_active_or_snoozed(watch, hass):
    await watch.set(DOOR, "off")
    key = await watch.subscribe(name="Front door", to_state="on")
    await watch.settle()
    assert (attributes(hass)["active"], attributes(hass)["snoozed_until"]) == (False, None)

    await watch.set(DOOR, "on")
    await watch.mcp.manage("snooze", id=key, for_seconds=600)
    await watch.settle()
    assert attributes(hass)["active"] is True
    assert attributes(hass)["snoozed_until"] == "2026-02-17T12:10:00+08:00"

    await watch.set(DOOR, "off")
    await watch.wait(601)
    assert (attributes(hass)["active"], attributes(hass)["snoozed_until"]) == (False, None)


async def test_health_follows_delivery_and_keeps_the_error_to_itself(watch, hass, phone):
    await watch.set(DOOR, "off")
    await watch.subscribe(name="Front door", notify=phone.target)
    phone.script = [RuntimeError("secret text")] * 1000
    await watch.set(DOOR, "on")
    await watch.wait(20, step=1)
    assert (attributes(hass)["health"], "secret" in str(attributes(hass))) == ("failing", False)

    await watch.reload()
    assert attributes(hass)["health"] == "failing"

    phone.script = []
    await watch.wait(60, step=5)
    assert (attributes(hass)["health"], len(phone.received)) == ("ok", 1)


async def test_health_follows_repairs_and_expiry(watch, hass, subscription_id):
    await watch.wait(180, step=30)
    assert attributes(hass)["health"] == "needs_repair"

    await watch.set(DOOR, "off")
    await watch.wait(120, step=30)
    assert attributes(hass)["health"] == "ok"

    await watch.wait(3600)
    assert attributes(hass)["health"] == "expired"


async def test_flapping_entity_writes_few_states_and_the_last_is_true(watch, hass):
    await watch.set(DOOR, "off")
    await watch.subscribe(name="Front door", to_state="on", cooldown_seconds=3600)
    await watch.settle()
    changes = async_capture_events(hass, "state_changed")

    await watch.set(DOOR, *["on", "off"] * 15, "on")
    await watch.wait(61)

    assert sum(event.data["entity_id"] == SWITCH for event in changes) == 11
    assert attributes(hass)["active"] is True


@pytest.mark.parametrize("attribute", ["active", "last_match"])
async def test_subscription_on_its_own_attribute_does_not_feed_itself(watch, hass, attribute):
    await watch.set(DOOR, "off")
    key = await watch.subscribe(name="Front door", to_state="on")
    await watch.settle()
    await watch.subscribe(SWITCH, name="On the switch", attribute=attribute)

    await watch.set(DOOR, "on", "off")
    await watch.wait(120, step=30)

    assert [event.data["subscription_id"] for event in watch.events] == [key]


async def test_toggle_that_ends_an_alert_is_still_the_users(watch, hass, hass_admin_user):
    await watch.set(DOOR, "off")
    await watch.subscribe(name="Front door", to_state="on")
    await watch.set(DOOR, "on")
    changes = async_capture_events(hass, "state_changed")

    await turn(hass, "off", hass_admin_user)
    await watch.settle()

    first_off = next(event for event in changes if event.data["new_state"].state == "off")
    assert first_off.context.user_id == hass_admin_user.id
