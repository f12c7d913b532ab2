"""A disabled switch, service or integration sends nothing."""

import pytest

from custom_components.ha_claude_mcp.const import DOMAIN
from homeassistant.config_entries import ConfigEntryDisabler
from homeassistant.helpers import device_registry as dr, entity_registry as er
from tests.watch import DOOR, WITH_MODEL, notes_of

SWITCH = "switch.claude_mcp_watch"


async def set_disabled(watch, what, is_disabled):
    hass, entry_id = watch.hass, watch.entry.entry_id
    await watch.settle()
    if what == "switch":
        by = er.RegistryEntryDisabler.USER if is_disabled else None
        er.async_get(hass).async_update_entity(SWITCH, disabled_by=by)
    elif what == "service":
        [device] = dr.async_entries_for_config_entry(dr.async_get(hass), entry_id)
        by = dr.DeviceEntryDisabler.USER if is_disabled else None
        dr.async_get(hass).async_update_device(device.id, disabled_by=by)
    else:
        by = ConfigEntryDisabler.USER if is_disabled else None
        await hass.config_entries.async_set_disabled_by(entry_id, by)
    await watch.settle()


@pytest.fixture(params=["switch", "service", "integration"])
def what(request):
    return request.param


async def off_and_on_again(watch, what, seconds=3600):
    await set_disabled(watch, what, True)
    await watch.wait(seconds, step=seconds / 4)
    await set_disabled(watch, what, False)
    await watch.wait(120, step=30)


async def test_what_happens_meanwhile_is_never_sent_and_what_comes_later_is(watch, what):
    await watch.set(DOOR, "off")
    await watch.subscribe()

    await set_disabled(watch, what, True)
    await watch.set(DOOR, "on", "off", "on")
    await set_disabled(watch, what, False)
    await watch.wait(120, step=30)
    assert watch.messages == []

    await watch.set(DOOR, "off")
    assert (await watch.changes(), watch.hass.states.get(SWITCH).state) == ([("on", "off")], "on")


@pytest.mark.parametrize("more", [{}, {"once": True}, {"mode": "while", "once": True}])
async def test_reminders_and_the_all_clear_end(watch, what, more):
    await watch.set(DOOR, "off")
    await watch.subscribe(to_state="on", repeat_seconds=600, notify_resolved=True, **more)
    await watch.set(DOOR, "on")

    await off_and_on_again(watch, what)
    await watch.set(DOOR, "off")
    await watch.wait(1200, step=600)

    assert len(watch.messages) == 1


@pytest.mark.parametrize("more", [{"cooldown_seconds": 600}, {"for_seconds": 600}])
async def test_digests_and_holds_are_dropped(watch, what, more):
    await watch.set(DOOR, "off")
    await watch.subscribe(to_state="on", **more)
    await watch.set(DOOR, "on", "off", "on")
    before = watch.messages

    await off_and_on_again(watch, what)

    assert watch.messages == before


@pytest.mark.parametrize("more", [{"to_state": "on"}, {}], ids=["check", "briefing"])
async def test_checks_and_briefings_are_skipped(watch, what, more):
    await watch.set(DOOR, "on")
    await watch.create(at="12:50", **more)

    await off_and_on_again(watch, what)

    assert watch.messages == []
    await watch.wait(24 * 3600 - 600, step=(24 * 3600 - 600) / 2)
    await watch.wait(60, step=10)
    assert len(watch.messages) == 1


@pytest.mark.parametrize("failure", [RuntimeError("down"), "hang"])
@pytest.mark.parametrize("once", [False, True])
async def test_retries_end(watch, what, phone, failure, once):
    phone.script = [failure] * 2
    await watch.set(DOOR, "off")
    await watch.subscribe(notify=phone.target, once=once)
    await watch.set(DOOR, "on", "off")
    attempts = phone.attempts
    assert attempts

    await off_and_on_again(watch, what, seconds=120)

    assert (phone.attempts, phone.received, watch.shown) == (attempts, [], [])
    assert not any("retrying" in entry for entry in await watch.inbox())


@pytest.mark.parametrize("options", [WITH_MODEL])
async def test_message_that_is_being_written_is_dropped(watch, what, model):
    model.script = ["hang"]
    await watch.set(DOOR, "off")
    await watch.subscribe()
    await watch.set(DOOR, "on")

    await off_and_on_again(watch, what, seconds=120)

    assert (len(model.prompts), watch.messages, watch.shown) == (1, [], [])


@pytest.mark.parametrize("what", ["switch", "service"])
async def test_nothing_is_sent_at_start(watch, hass, what, phone):
    phone.script = ["hang"]
    await watch.set(DOOR, "off")
    await watch.subscribe(notify=phone.target, to_state="on", repeat_seconds=60)
    await watch.set(DOOR, "on")
    await hass.config_entries.async_unload(watch.entry.entry_id)
    await set_disabled(watch, what, True)
    await watch.set(DOOR, "off", "on")

    await watch.reload()
    await watch.wait(300, step=60)

    assert (phone.attempts, watch.messages, watch.shown) == (1, [], [])


async def test_other_subscriptions_go_on(watch):
    await watch.set(DOOR, "off")
    await watch.subscribe()
    await watch.subscribe(name="Other")

    await set_disabled(watch, "switch", True)
    await watch.set(DOOR, "on")

    assert [event.data["name"] for event in watch.events] == ["Other"]


@pytest.mark.parametrize(("what", "named"), [("switch", SWITCH), ("service", "Claude MCP service")])
async def test_tool_tells_why_and_its_advice_works(watch, what, named):
    await watch.set(DOOR, "off")
    key = await watch.subscribe()
    await set_disabled(watch, what, True)
    cause = f"{named} is disabled in Home Assistant"

    assert cause in (await watch.health(key))["warnings"][0]
    assert cause in notes_of(await watch.mcp.manage("update", id=key, name="New"))
    enabled = await watch.mcp.manage("enable", id=key)
    assert ("still sends nothing" in enabled["message"], cause in notes_of(enabled)) == (True, True)
    await watch.set(DOOR, "on")
    assert watch.messages == []
    tested = await watch.mcp.manage("test", id=key)
    assert (tested["delivered"], cause in notes_of(tested)) == (True, True)

    await set_disabled(watch, what, False)
    await watch.set(DOOR, "off")
    assert (len(watch.messages), "warnings" in await watch.health(key)) == (2, False)


async def test_subscription_made_while_the_service_is_disabled_says_so(watch):
    await watch.set(DOOR, "off")
    await watch.subscribe()
    await set_disabled(watch, "service", True)

    created = await watch.create(name="New")
    await watch.set(DOOR, "on")

    assert ("service is disabled" in notes_of(created), watch.messages) == (True, [])


async def test_option_to_add_no_entities_silences_nothing(watch, hass):
    hass.config_entries.async_update_entry(watch.entry, pref_disable_new_entities=True)
    await watch.set(DOOR, "off")
    await watch.subscribe()
    await watch.settle()

    await watch.set(DOOR, "on")

    assert (er.async_get(hass).async_get(SWITCH).disabled, len(watch.messages)) == (True, 1)


async def test_switches_come_back_when_a_disabled_service_is_removed_and_added(watch, hass):
    await watch.subscribe()
    await set_disabled(watch, "service", True)
    await hass.config_entries.async_remove(watch.entry.entry_id)

    form = await hass.config_entries.flow.async_init(DOMAIN, context={"source": "user"})
    watch.entry = (await hass.config_entries.flow.async_configure(form["flow_id"], {}))["result"]
    await watch.wait(60, step=10)

    assert hass.states.get(SWITCH).state == "on"
