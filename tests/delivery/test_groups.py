"""Core's real notify groups, and services that hide a failure."""

import asyncio
import logging

import pytest
from pytest_homeassistant_custom_component.common import (
    MockConfigEntry,
    MockModule,
    MockPlatform,
    async_mock_service,
    mock_integration,
    mock_platform,
)

from custom_components.ha_claude_mcp.alerts.loop_guard import LoopGuard
from custom_components.ha_claude_mcp.delivery.calls import CallFailedError
from custom_components.ha_claude_mcp.delivery.payload import PushDetails
from custom_components.ha_claude_mcp.delivery.targets import BUILT_IN, Targets
from homeassistant.components.notify import BaseNotificationService
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import discovery
from homeassistant.setup import async_setup_component
from tests.watch import DOOR

# Only a phone gets these.
DETAILS = PushDetails(priority="critical", tag="tag", camera="camera.door")


@pytest.fixture
def targets(hass):
    return Targets(hass, LoopGuard())


async def add_yaml_groups(hass, **groups):
    config = [{"platform": "group", "name": name, "services": groups[name]} for name in groups]
    assert await async_setup_component(hass, "notify", {"notify": config})
    await hass.async_block_till_done()


async def add_service(hass, platform, send):
    class Service(BaseNotificationService):
        async def async_send_message(self, message, **_kwargs):
            await send(message)

    async def async_get_service(*_):
        return Service()

    stand_in = MockPlatform()
    stand_in.async_get_service = async_get_service
    mock_integration(hass, MockModule(platform))
    mock_platform(hass, f"{platform}.notify", stand_in)
    await discovery.async_load_platform(hass, "notify", platform, {"name": platform}, {"a": {}})
    await hass.async_block_till_done()


async def test_nested_and_circular_groups_give_each_member_once(hass, targets):
    await add_yaml_groups(
        hass,
        family=[{"action": "ann"}, {"action": "parents"}, {"action": "persistent_notification"}],
        parents=[{"action": "ann"}, {"action": "bo"}, {"action": "family", "data": {"target": 1}}],
    )

    assert targets.expand("notify.ann") == ["notify.ann"]
    members = targets.expand("notify.family")
    assert members[:2] == ["notify.ann", "notify.bo"]
    assert [member for member in members if "persistent" in member] == [BUILT_IN]
    assert not {member.split()[0] for member in members} & {"notify.family", "notify.parents"}


async def test_members_get_what_the_group_itself_would_send(hass, targets):
    calls = async_mock_service(hass, "notify", "sms")
    await add_yaml_groups(
        hass,
        family=[{"action": "parents", "data": {"title": "Unused", "data": {"a": 1, "b": 1}}}],
        parents=[
            {"action": "sms", "data": {"target": ["1"], "data": {"b": 2, "c": 2}}},
            {"action": "sms", "data": {"target": ["2"]}},
        ],
    )
    await hass.services.async_call("notify", "family", {"title": "T", "message": "M"}, True)

    for member in targets.expand("notify.family"):
        assert await targets.async_send(member, "T", "M", DETAILS)

    assert len(calls) == 4
    assert [call.data for call in calls[2:]] == [call.data for call in calls[:2]]


async def test_group_entity_with_a_failing_member_reaches_the_other_once(watch, hass, chat):
    broken = type(chat)()
    broken.entity_id = "notify.broken"
    await broken.async_add_to(hass)

    def fail():
        raise HomeAssistantError("down")

    broken.while_sending = fail
    options = {"group_type": "notify", "entities": ["notify.chat", "notify.broken"]}
    group = MockConfigEntry(domain="group", title="All", options=options)
    group.add_to_hass(hass)
    assert await hass.config_entries.async_setup(group.entry_id)
    await watch.subscribe(notify="notify.all")

    await watch.set(DOOR, "off", "on")
    await watch.wait(10, step=1)
    broken.while_sending = lambda: None
    await watch.wait(60, step=5)

    assert (len(chat.received), len(broken.received)) == (1, 1)


async def test_error_that_slack_only_logs_fails_that_message_alone(hass, targets):
    async def send(message):
        await asyncio.sleep(0)
        if message == "bad":
            logger = logging.getLogger("homeassistant.components.slack.notify")
            logger.error("Error while sending message to %s: %r", "#home", OSError())

    await add_service(hass, "slack", send)

    sends = [targets.async_send("notify.slack", "T", text, DETAILS) for text in ("bad", "good")]
    bad, good = await asyncio.gather(*sends, return_exceptions=True)

    assert isinstance(bad, CallFailedError)
    assert "#home" in str(bad)
    assert good is False


@pytest.mark.parametrize(("platform", "confirmed"), [("rest", False), ("pushover", True)])
async def test_only_a_service_that_raises_can_confirm(hass, targets, platform, confirmed):
    await add_service(hass, platform, lambda _message: asyncio.sleep(0))

    assert await targets.async_send(f"notify.{platform}", "T", "M", DETAILS) is confirmed
