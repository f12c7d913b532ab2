"""A tool's arguments as a whole. tests/common/test_validators.py has the single values."""

import pytest
import voluptuous as vol

from custom_components.ha_claude_mcp.common.errors import RefusedError
from custom_components.ha_claude_mcp.common.validators import Boolean, String
from custom_components.ha_claude_mcp.tools.arguments import (
    input_schema,
    optional,
    read_arguments,
    required,
)
from custom_components.ha_claude_mcp.tools.table import TOOLS

ARGUMENTS = vol.Schema(
    {
        required("entity_id", "Which entity."): String(20),
        optional("minimal_response", "Less."): Boolean(),
    }
)


def test_schema_comes_from_the_same_definition():
    assert input_schema(ARGUMENTS) == {
        "type": "object",
        "properties": {
            "entity_id": {"type": "string", "description": "Which entity."},
            "minimal_response": {"type": "boolean", "description": "Less."},
        },
        "required": ["entity_id"],
    }


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"entity_id": " a ", "minimal_response": "false"}, {"minimal_response": False}),
        ({"entity_id": ["a"], "minimal_response": "null"}, {}),
        ('{"entity_id": "a", "minimal_response": null}', {}),
    ],
)
def test_read(given, expected):
    assert read_arguments(ARGUMENTS, given) == {"entity_id": "a"} | expected


@pytest.mark.parametrize(
    ("given", "error"),
    [
        *((none, "entity_id is required. Which") for none in (None, " ", {}, {"entity_id": ""})),
        ({"entityId": "a"}, 'There is no argument "entityId". Did you mean entity_id?'),
        ({"entity_id": "a", "minimal": None}, "Did you mean minimal_response?"),
        ({"entity_id": "a", "minimal_response": "maybe"}, 'minimal_response: "maybe" is not'),
        (["a"], 'must be an object, not ["a"]'),
        ("sensor.a", '"sensor.a" is not an object of arguments'),
    ],
)
def test_refused(given, error):
    with pytest.raises(RefusedError) as refusal:
        read_arguments(ARGUMENTS, given)
    assert error in str(refusal.value)


@pytest.mark.parametrize(
    ("tool", "wrong", "hint"),
    [
        ("manage_event_subscription", "text", "Did you mean message?"),
        ("manage_event_subscription", "entity_id", "Did you mean entity_filter?"),
        ("manage_event_subscription", "cooldown", "Did you mean cooldown_seconds?"),
        ("manage_event_subscription", "colour", "The arguments are action, id, name,"),
        ("get_history", "to", "Did you mean end_time?"),
    ],
)
def test_a_suggestion_goes_by_meaning_and_is_no_wild_guess(tool, wrong, hint):
    with pytest.raises(RefusedError) as refusal:
        read_arguments(TOOLS[tool].arguments, {wrong: "x"})
    assert hint in str(refusal.value)
