"""The stored file, seen through the tool, the listeners and Repairs."""

import pytest
from pytest_homeassistant_custom_component.common import async_capture_events

from custom_components.ha_claude_mcp.const import DOMAIN, EVENT_NOTIFICATION
from custom_components.ha_claude_mcp.maintenance.issues import items_of
from homeassistant.helpers import issue_registry as ir

from .files import SAMPLE, envelope, names, record, until

DOOR = "binary_sensor.door"


def issues(hass):
    return [
        items_of(hass, issue.issue_id)
        for issue in ir.async_get(hass).issues.values()
        if issue.domain == DOMAIN
    ]


async def name_fired_by_the_door(hass):
    events = async_capture_events(hass, EVENT_NOTIFICATION)
    hass.states.async_set(DOOR, "off")
    hass.states.async_set(DOOR, "on")
    await until(lambda: events)
    return events[0].data["name"]


async def test_edit_then_create_within_500_ms_then_reload(hass, entry, mcp, file):
    file.write([record("By hand")])
    assert (await mcp.manage("create", name="By tool", event_type="doorbell"))["success"]
    assert await hass.config_entries.async_reload(entry.entry_id)
    assert names((await mcp.manage("list"))["subscriptions"]) == ["By hand", "By tool"]


async def test_sample_is_listed(mcp, file):
    file.write(SAMPLE.read_bytes())
    listed = (await mcp.manage("list"))["subscriptions"]
    for shown, stored in zip(listed, file.records, strict=True):
        assert shown.items() >= stored.items()


@pytest.mark.parametrize("reload", [False, True], ids=["running", "reloaded"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [("[\n{},\n]", "line 2"), ("", "the file is empty"), (envelope([], version=2), "version is 2")],
    ids=["trailing comma", "empty", "newer version"],
)
async def test_unreadable_file_raises_an_issue_while_the_last_good_set_fires(
    hass, entry, mcp, file, content, cause, reload
):
    await mcp.manage("create", name="Good", event_type="state_changed", entity_filter=DOOR)
    good = file.content
    file.write(content)
    typed = file.content
    if reload:
        assert await hass.config_entries.async_reload(entry.entry_id)

    await until(lambda: issues(hass))
    assert cause in issues(hass)[0]
    assert cause in (await mcp.manage("delete", name="Good"))["error"]
    assert cause in " ".join((await mcp.manage("list"))["notes"])
    assert await name_fired_by_the_door(hass) == "Good"
    assert file.content == typed

    file.write(good)
    await until(lambda: not issues(hass))


async def test_bad_record_raises_an_issue_while_the_others_fire(hass, entry, file):
    file.write([record("Bad", entityFilter={}), record("Good", entityFilter=DOOR)])
    await until(lambda: issues(hass))
    assert "record 1" in issues(hass)[0]
    assert await name_fired_by_the_door(hass) == "Good"
