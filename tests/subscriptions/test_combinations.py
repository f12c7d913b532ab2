"""Fields that cannot mean anything together are refused, by the tool and in the file alike."""

import json

import pytest

from custom_components.ha_claude_mcp.subscriptions.document import parse_document
from custom_components.ha_claude_mcp.subscriptions.models import FIELDS
from custom_components.ha_claude_mcp.subscriptions.schema import read_record

ON = {"to_state": ["on"]}
SILENT = {"event_type": "entity_silent", "for_seconds": 60}
REFUSED = [
    ({"at": ["10:00"], "only_if": ["sun.sun=up"], "for_seconds": 60}, "and not onlyIf"),
    ({"reset_at": 5}, "needs either above or below"),
    ({"reset_at": 5, "above": 9, "below": 1}, "not both"),
    ({"reset_at": 1300, "above": 1200}, "cannot be over above (1200)"),
    ({"reset_at": 0, "below": 5}, "cannot be under below (5)"),
    ({"reset_at": 9, "below": 5, "at": ["10:00"]}, "cannot go with at"),
    ({"reset_at": 9, "below": 5, "from_state": ["7"]}, "cannot go with resetAt"),
    (ON | {"mode": "while", "from_state": ["off"]}, "fromState is about one change"),
    (ON | {"mode": "all", "event_data": {"a": 1}}, "eventData is about one change"),
    (ON | {"at": ["10:00"], "from_state": ["off"]}, "cannot go with at"),
    (ON | {"at": ["10:00"], "between": "22-6"}, "no check would be made"),
    ({"mode": "while"}, "needs something to hold"),
    ({"mode": "all", "only_if": ["sun.sun=up"]}, "true of every entity"),
    ({"at": ["10:00"], "for_seconds": 60}, "a reminder, which has no forSeconds"),
    ({"at": ["10:00"], "attribute": "temperature"}, "a reminder, which has no attribute"),
    ({"at": ["10:00"], "mode": "while"}, "a reminder, which has no mode"),
    ({"at": ["10:00"], "repeat_seconds": 60}, "a briefing does not"),
    ({"event_type": "call_service", "mode": "while"}, "only to state_changed"),
    ({"event_type": "entity_silent"}, "needs forSeconds"),
    (SILENT | ON, "only to state_changed"),
    (SILENT | {"event_data": {"a": 1}}, "has no eventData"),
    ({"event_type": "automation_failed", "repeat_seconds": 60}, "an event does not"),
    (ON | {"at": ["10:00"], "notify_resolved": True}, "a check does not"),
    ({"notify_resolved": True}, "any change does not"),
    (ON | {"entity_filter": ["event.bell", "domain:button"], "repeat_seconds": 60}, "a press"),
]
ACCEPTED = [
    {"at": ["10:00"], "days": ["sunday"]},
    {"below": 5, "reset_at": 100, "for_seconds": 180, "notify_resolved": True},
    {"above": 0, "reset_at": 0, "mode": "while"},
    {"below": 20, "mode": "while", "at": ["10:00"], "days": ["sunday"]},
    {"mode": "while", "only_if": ["sensor.a<sensor.b"], "repeat_seconds": 60},
    {"from_state": ["home"], "notify_resolved": True},
    ON | {"entity_filter": ["event.bell", "light.*"], "repeat_seconds": 60},
    SILENT | {"repeat_seconds": 60, "notify_resolved": True},
    {"event_type": "call_service", "mode": "change", "notify_resolved": False, "days": ["sun"]},
]


def stored(arguments):
    given = {"name": "Watch", "event_type": "state_changed"} | arguments
    return {FIELDS[name].key: value for name, value in given.items()}


def problems_in_a_file(arguments):
    document = parse_document(json.dumps([stored(arguments)]).encode(), {})
    return [record.problem for record in document.bad_records]


@pytest.mark.parametrize(("arguments", "cause"), REFUSED)
def test_the_file_refuses(arguments, cause):
    (problem,) = problems_in_a_file(arguments)

    assert cause in problem


async def test_the_tool_refuses(mcp):
    for arguments, cause in [*REFUSED, (SILENT | {"for_seconds": 0}, "needs forSeconds")]:
        given = {"name": "Watch", "event_type": "state_changed"} | arguments
        assert cause in (await mcp.manage("create", **given))["error"]

    assert (await mcp.manage("list"))["subscriptions"] == []


@pytest.mark.parametrize("arguments", ACCEPTED)
def test_what_has_a_meaning_is_read(arguments):
    assert problems_in_a_file(arguments) == []


def test_mode_change_is_no_mode():
    assert read_record(stored(ON | {"mode": "Change"})) == read_record(stored(ON))
