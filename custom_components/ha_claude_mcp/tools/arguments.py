"""A tool's voluptuous schema gives both its JSON schema and its validation."""

from typing import Any

import voluptuous as vol

from ..common.errors import RefusedError, nearest, quote
from ..common.text import Text
from ..common.validators import json_schema_of, parse_embedded, validate

type Arguments = dict[str, Any]

# Other words for an argument. Spelling alone would suggest a wrong one.
_SYNONYMS = {
    "description": "prompt instructions",
    "message": "text body",
    "quiet_hours": "quiet",
    "name": "title",
    "entity_filter": "entity entities entity_id entity_ids",
    "entity_id": "entity entities entity_filter area device",
    "to_state": "to state new_state",
    "from_state": "from old_state",
    "for_seconds": "for duration delay",
    "only_if": "if condition conditions",
    "notify": "target targets recipient service",
    "expires_at": "until end_time",
    "start_time": "from since",
    "end_time": "to until",
    "period": "interval resolution",
}


def required(name: str, description: str) -> vol.Required:
    """Return the key of an argument that must be given."""
    refusal = Text("arguments.required", name=name, description=description)
    return vol.Required(name, msg=refusal, description=description)


def optional(name: str, description: str | None) -> vol.Optional:
    """Return the key of an argument that may be left out."""
    return vol.Optional(name, description=description)


def input_schema(schema: vol.Schema) -> dict[str, Any]:
    """Return the flat JSON schema of a tool's input."""
    return {
        "type": "object",
        "properties": {
            key.schema: json_schema_of(validator) | {"description": key.description}
            for key, validator in schema.schema.items()
        },
        "required": [key.schema for key in schema.schema if isinstance(key, vol.Required)],
    }


def read_arguments(schema: vol.Schema, given: Any) -> Arguments:
    """Return the arguments that are present, each read into its type."""
    if isinstance(given, str):
        try:
            given = parse_embedded(given.strip() or "{}", "an object of arguments")
        except vol.Invalid as err:
            raise RefusedError(err.msg) from None
    if given is None:
        given = {}
    if not isinstance(given, dict):
        raise RefusedError(Text("arguments.not_an_object", value=quote(given)))
    for name in given:
        if name not in schema.schema:
            hint = _hint(name, known=list(map(str, schema.schema)))
            raise RefusedError(Text("arguments.unknown", name=quote(name), hint=hint))
    arguments = validate(schema, given)
    for key in schema.schema:
        if isinstance(key, vol.Required) and not arguments[key.schema]:  # An empty list.
            raise RefusedError(str(key.msg))
    return arguments


def _hint(wrong: str, known: list[str]) -> str:
    word = wrong.lower()
    synonyms = (name for name in known if word in _SYNONYMS.get(name, "").split())
    longer = (name for name in known if name.startswith(f"{word}_"))
    meant = next(synonyms, None) or next(longer, None) or nearest(word, known, 0.8)
    return (
        Text("suggest.one", meant=meant)
        if meant
        else Text("arguments.known", known=", ".join(known))
    )
