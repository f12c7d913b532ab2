"""Loading, unloading, removing, diagnostics and Repairs."""

import asyncio
import json

import pytest

from custom_components.ha_claude_mcp.const import DOMAIN, ENDPOINT_PATH
from custom_components.ha_claude_mcp.diagnostics import async_get_config_entry_diagnostics
from homeassistant.config_entries import ConfigEntryDisabler
from homeassistant.helpers import issue_registry as ir, llm
from homeassistant.helpers.dispatcher import DATA_DISPATCHER
from tests.repairs import details
from tests.watch import DOOR


async def test_disabled_entry_is_refused_and_silent_and_then_sends_exactly_one_message(watch, hass):
    await watch.set(DOOR, "off")
    await watch.subscribe()

    await hass.config_entries.async_set_disabled_by(watch.entry.entry_id, ConfigEntryDisabler.USER)
    response = await watch.mcp.http.post(ENDPOINT_PATH, json={})
    await watch.set(DOOR, "on")
    assert (response.status, watch.messages) == (404, [])

    await hass.config_entries.async_set_disabled_by(watch.entry.entry_id, None)
    await watch.set(DOOR, "off")
    await watch.wait(120)
    assert await watch.changes() == [("on", "off")]


def traces(hass):
    """Return everything that could keep an unloaded entry alive."""
    timers = [repr(timer) for timer in hass.loop._scheduled if not timer.cancelled()]
    return {
        "listeners": hass.bus.async_listeners(),
        "signals": sum(map(len, hass.data[DATA_DISPATCHER].values())),
        "tasks": len(asyncio.all_tasks()),
        "timers": len(timers),
        "apis": len(llm.async_get_apis(hass)),
    }


async def test_fifty_reloads_leave_no_listener_task_or_timer(watch, hass, phone):
    phone.script = ["hang"] * 100
    await watch.subscribe(notify=phone.target, cooldown_seconds=9000, expires_at="1d")
    await watch.subscribe(for_seconds=9000)
    await watch.subscribe(None, event_type="my_event")
    await watch.set(DOOR, "off", "on", "off")

    async def traces_when_unloaded():
        await hass.config_entries.async_unload(watch.entry.entry_id)
        await watch.wait(300)  # Core's own registries save late.
        return traces(hass)

    before = await traces_when_unloaded()
    for _ in range(50):
        await watch.reload()

    assert await traces_when_unloaded() == before
    assert "my_event" not in before["listeners"]
    assert not [task for task in asyncio.all_tasks() if DOMAIN in task.get_name()]
    assert phone.attempts == 51


async def test_removal_deletes_the_messages_and_keeps_the_subscriptions(watch, hass, tmp_path):
    await watch.subscribe()
    await watch.set(DOOR, "off", "on")

    await hass.config_entries.async_remove(watch.entry.entry_id)

    assert sorted(path.name for path in (tmp_path / ".storage").glob(f"{DOMAIN}.*")) == [
        "ha_claude_mcp.subscriptions",
        "ha_claude_mcp.subscriptions.last_good",
    ]


async def test_diagnostics_hold_no_event_contents(watch, hass):
    await watch.subscribe("sensor.private", name="Private", description="private")
    await watch.subscribe(None, event_type="private_event")
    await watch.set("sensor.private", "private_1", "private_2")

    diagnostics = await async_get_config_entry_diagnostics(hass, watch.entry)

    assert "private" not in json.dumps(diagnostics).lower()
    assert (diagnostics["inbox_entries"], diagnostics["subscriptions"][0]["matches"]) == (1, 1)


@pytest.mark.parametrize(
    ("content", "key", "cause"),
    [
        ('[{"name": "A",}]', "unreadable_file", "line 1"),
        ("", "unreadable_file", "empty"),
        ('[{"name": "<b>"}]', "unreadable_records", r"\<b\>"),
    ],
)
async def test_repairs_issue_names_the_cause_and_clears_itself(
    watch, hass, tmp_path, content, key, cause
):
    await watch.subscribe()
    file = tmp_path / ".storage/ha_claude_mcp.subscriptions"
    good = file.read_text()

    file.write_text(content)
    await watch.wait(3, step=0.25)
    assert cause in await details(hass, key)
    assert "cannot be read" in (await watch.mcp.manage("list"))["notes"][0]

    file.write_text(good)
    await watch.wait(3, step=0.25)
    assert not ir.async_get(hass).issues
