"""A subscription that cannot fire or arrive raises a Repairs issue, which clears itself."""

import pytest

from custom_components.ha_claude_mcp.const import DOMAIN
from custom_components.ha_claude_mcp.maintenance.issues import items_of
from homeassistant.components.homeassistant.exposed_entities import async_expose_entity
from homeassistant.config_entries import ConfigEntryDisabler
from homeassistant.helpers import issue_registry as ir
from tests.watch import DOOR, Phone

from .waiting import finish_background_jobs

WINDOW = "binary_sensor.window"


def issues(watch):
    return [
        (issue.translation_key, items_of(watch.hass, issue.issue_id).replace("\\", ""))
        for (domain, _), issue in ir.async_get(watch.hass).issues.items()
        if domain == DOMAIN
    ]


async def issues_after(watch, minutes):
    for _ in range(minutes):
        await watch.wait(61)
        await finish_background_jobs(watch.hass)
    return issues(watch)


@pytest.mark.parametrize(
    ("arguments", "item"),
    [
        ({"entity_filter": [DOOR]}, "“door”"),
        ({"entity_filter": [DOOR, WINDOW]}, "“door”"),
        ({"entity_filter": ["*door*"]}, "*door*"),
        ({"entity_filter": [WINDOW], "only_if": [f"{DOOR}=off"]}, "“door”"),
    ],
)
async def test_a_removed_entity(watch, arguments, item):
    await watch.set(DOOR, "off")
    await watch.set(WINDOW, "off")
    subscription_id = await watch.subscribe(**arguments)
    assert await issues_after(watch, 2) == []

    await watch.set(DOOR, None)
    assert await issues_after(watch, 3) == [("entity_missing", f"- {item}")]
    assert (await watch.health(subscription_id))["warnings"]

    await watch.set(DOOR, "unavailable")
    assert await issues_after(watch, 1) == []


async def test_an_entity_that_is_away_for_a_moment_is_no_fault(watch):
    await watch.subscribe()

    assert await issues_after(watch, 1) == []
    await watch.set(DOOR, "off")
    assert await issues_after(watch, 1) == []


async def test_a_placeholder_is_missing_and_a_disabled_subscription_has_no_fault(watch):
    await watch.set(DOOR, "unavailable", restored=True)
    subscription_id = await watch.subscribe()
    assert await issues_after(watch, 2) == [("entity_missing", "- “door”")]

    await watch.mcp.manage("disable", id=subscription_id)

    assert await issues_after(watch, 1) == []


@pytest.mark.parametrize("options", [{"exposed_only": True}])
@pytest.mark.parametrize(("item", "shown"), [(DOOR, "“door”"), ("*door*", "*door*")])
async def test_an_entity_that_is_no_longer_exposed(watch, hass, item, shown):
    await watch.set(DOOR, "off")
    async_expose_entity(hass, "conversation", DOOR, True)
    await watch.subscribe(item)

    async_expose_entity(hass, "conversation", DOOR, False)
    assert await issues_after(watch, 2) == [("entity_hidden", f"- {shown}")]

    async_expose_entity(hass, "conversation", DOOR, True)
    assert await issues_after(watch, 1) == []


async def test_a_removed_target(watch, hass, phone):
    await watch.set(DOOR, "off")
    await watch.subscribe(notify=phone.target)

    hass.services.async_remove(*phone.target.split("."))
    assert await issues_after(watch, 2) == [("target_missing", f"- {phone.target}")]

    Phone(hass)
    assert await issues_after(watch, 1) == []


async def test_disabling_clears_the_issues(watch, hass):
    await watch.subscribe()
    assert await issues_after(watch, 2)

    await hass.config_entries.async_set_disabled_by(watch.entry.entry_id, ConfigEntryDisabler.USER)

    assert issues(watch) == []


async def test_a_subscriptions_own_switch_does_not_hide_that_it_matches_nothing(watch):
    await watch.subscribe("*doorbell*", name="Doorbell")

    assert await issues_after(watch, 2) == [("entity_missing", "- *doorbell*")]
