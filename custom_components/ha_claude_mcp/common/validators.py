"""voluptuous validators that take values as models send them and people type them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
import math
import re
from typing import Any, override

import voluptuous as vol

from .errors import RefusedError, nearest, quote
from .jsontext import check_json, parse_json
from .text import Argument, Text

_TRUE_WORDS = ("true", "yes", "on", "1")
_FALSE_WORDS = ("false", "no", "off", "0")
# A name such as "[Hall] Lamp" is not a list, but a list that was cut short is a broken one.
_LIST_AS_TEXT = re.compile(r"""\s*+\[(?:\s*+(?:["']|$)|.*\]\s*+$)""", re.DOTALL)
# JSON inside a string is parsed on the event loop. No usable value comes near this.
_MAX_JSON_CHARACTERS = 64_000
_MAX_OBJECT_CHARACTERS = 2000
_PAIR = re.compile(r"\s*+([\w-]++)\s*+[:=\N{FULLWIDTH COLON}]\s*+(\S.*)")
# A comma is missing, or the value needs quotes.
_NEXT_KEY = re.compile(r"\s[a-z_]\w*+[:=]|:\s")
# A comma parts two pairs, unless it is in quotes or brackets.
_PAIR_TEXT = re.compile(r"""(?:"(?:\\.|[^"\\])*+"|\[[^][]*+]|[^,;\n\N{FULLWIDTH COMMA}])++""")

# One of ours, alone or first in a chain.
type FieldValidator = Validator | vol.All[Any]


def validate(schema: vol.Schema, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the values that are present, validated. A refusal names the first bad one."""
    present = {
        name: value for name, value in given.items() if not _is_absent(value, schema.schema[name])
    }
    try:
        return dict(schema(present))
    except vol.MultipleInvalid as err:
        is_missing = isinstance(err.errors[0], vol.RequiredFieldInvalid)
        raise RefusedError(
            err.msg
            if is_missing
            else Text("join.labelled", label=Argument(err.path[0]), text=err.msg)
        ) from None


def json_schema_of(validator: FieldValidator) -> dict[str, Any]:
    """Return the JSON schema of what a validator, or the first of a chain, takes."""
    if isinstance(validator, vol.All):
        return json_schema_of(validator.validators[0])
    return validator.json_schema


class Validator(ABC):
    """A validator that can also be described in tools/list."""

    json_schema: dict[str, Any]

    @abstractmethod
    def __call__(self, value: Any) -> Any:
        """Return the value in its own type, or raise vol.Invalid."""


class String(Validator):
    """Text of at most `limit` characters."""

    def __init__(self, limit: int) -> None:
        self.json_schema = {"type": "string"}
        self._limit = limit

    @override
    def __call__(self, value: Any) -> str:
        value = _only_item(value)
        if isinstance(value, bool) or not isinstance(value, str | int | float):
            raise vol.Invalid(Text("value.not_text", value=quote(value)))
        text = str(value).strip()
        if len(text) > self._limit:
            raise vol.Invalid(Text("value.too_long", limit=self._limit, length=len(text)))
        try:
            check_json(text)
        except RefusedError as err:
            raise vol.Invalid(str(err)) from None
        return text


class Choice(Validator):
    """One of some fixed words."""

    def __init__(self, *options: str) -> None:
        self.json_schema = {"type": "string", "enum": list(options)}
        self._options = options

    @override
    def __call__(self, value: Any) -> str:
        word = String(100)(value).lower()
        if word not in self._options:
            meant = nearest(word, self._options, 0.65)
            hint = Text("suggest.one", meant=meant) if meant else ""
            raise vol.Invalid(
                Text(
                    "value.not_an_option",
                    value=quote(value),
                    options=", ".join(self._options),
                    hint=hint,
                )
            )
        return word


class Boolean(Validator):
    """True or false, also as yes, on or 1."""

    def __init__(self) -> None:
        self.json_schema = {"type": "boolean"}

    @override
    def __call__(self, value: Any) -> bool:
        item = _only_item(value)
        word = str(item).strip().lower() if isinstance(item, str | int) else ""
        if word not in (*_TRUE_WORDS, *_FALSE_WORDS):
            raise vol.Invalid(Text("value.not_boolean", value=quote(value)))
        return word in _TRUE_WORDS


class Number(Validator):
    """A finite number. A whole one stays whole."""

    def __init__(self) -> None:
        self.json_schema = {"type": "number"}

    @override
    def __call__(self, value: Any) -> float:
        number = to_number(_only_item(value))
        if number is None:
            raise vol.Invalid(Text("value.not_number", value=quote(value)))
        return int(number) if number.is_integer() and abs(number) < 2**53 else number


class WholeNumber(Validator):
    """A whole number within bounds."""

    def __init__(self, low: int, high: int) -> None:
        self.json_schema = {"type": "integer"}
        self._low = low
        self._high = high

    @override
    def __call__(self, value: Any) -> int:
        number = to_number(_only_item(value))
        if number is None or not number.is_integer() or not self._low <= number <= self._high:
            raise vol.Invalid(
                Text("value.not_whole_number", value=quote(value), low=self._low, high=self._high)
            )
        return int(number)


class Items(Validator):
    """A list of short texts, given as a list, as JSON in a string, or with commas."""

    def __init__(
        self,
        limit: int,
        each: Callable[[str], str] = str,
        *,
        split_inside_items: bool = True,
        unique: bool = True,
        json_type: str = "array",
    ) -> None:
        self.json_schema = {"type": json_type}
        if json_type == "array":
            self.json_schema["items"] = {"type": "string"}
        self._limit = limit
        self._each = each
        self._split_inside_items = split_inside_items
        self._unique = unique

    @override
    def __call__(self, value: Any) -> list[str]:
        inner = _only_item(value)
        if isinstance(inner, str) and _LIST_AS_TEXT.match(inner):
            value = parse_embedded(inner, Text("value.a_list"))
        words = self._words(value)
        if nested := next(filter(_LIST_AS_TEXT.match, words), None):
            raise vol.Invalid(Text("value.nested_list", value=quote(nested)))
        items = map(self._each, words)
        return list(dict.fromkeys(items) if self._unique else items)

    def _words(self, value: Any) -> list[str]:
        given = value if isinstance(value, list) else [value]
        splits = self._split_inside_items or not isinstance(value, list)
        most_parts = self._limit + 1  # Room for a trailing comma.
        parts: list[Any] = []
        for item in given[:most_parts]:
            parts += item.split(",", most_parts) if splits and isinstance(item, str) else [item]
        words = list(filter(None, map(String(255), parts[:most_parts])))
        if max(len(words), len(given)) > self._limit or len(parts) > most_parts:
            raise vol.Invalid(Text("value.too_many_items", limit=self._limit))
        if given and not words:
            raise vol.Invalid(Text("value.no_items", value=quote(value)))
        return words


class JsonObject(Validator):
    """A small JSON object, perhaps inside a string, or typed as `key: value, other: value`."""

    def __init__(self) -> None:
        self.json_schema = {"type": "object"}

    @override
    def __call__(self, value: Any) -> dict[str, Any]:
        expected = Text("value.an_object")
        value = _only_item(value)
        if isinstance(value, str):
            is_json = value.lstrip().startswith(("{", "[", '"')) or not _PAIR.match(value)
            value = parse_embedded(value, expected) if is_json else _pairs_in(value)
        if not isinstance(value, dict):
            raise vol.Invalid(Text("value.not_of_type", value=quote(value), expected=expected))
        if len(value) > _MAX_OBJECT_CHARACTERS or len(str(value)) > _MAX_OBJECT_CHARACTERS:
            raise vol.Invalid(Text("value.object_too_long"))
        try:
            check_json(value, 8)
        except RefusedError:
            raise vol.Invalid(Text("value.object_too_deep")) from None
        return value


def _pairs_in(text: str) -> dict[str, Any]:
    """Read pairs. Values stay text, unless they are in quotes or brackets: YAML would turn `on`."""
    if len(text) > _MAX_OBJECT_CHARACTERS:
        raise vol.Invalid(Text("value.object_too_long"))
    pairs: dict[str, Any] = {}
    for part in filter(str.strip, _PAIR_TEXT.findall(text)):
        if not (pair := _PAIR.fullmatch(part.strip())) or pair[1] in pairs:
            raise vol.Invalid(Text("value.not_a_pair", value=quote(part.strip())))
        key, value = pair.groups()
        if value.startswith(("{", "[", '"', "'")):
            value = parse_embedded(value, Text("value.a_list"))
        elif _NEXT_KEY.search(value):
            raise vol.Invalid(Text("value.not_a_pair", value=quote(part.strip())))
        pairs[key] = value
    return pairs


def parse_embedded(value: str, expected: str) -> Any:
    """Parse JSON that came inside a string, perhaps with Python's quotes."""
    if len(value) > _MAX_JSON_CHARACTERS:
        raise vol.Invalid(Text("value.embedded_too_long", limit=_MAX_JSON_CHARACTERS))
    try:
        return parse_json(value.strip() if '"' in value else value.strip().replace("'", '"'))
    except RefusedError as err:
        raise vol.Invalid(
            Text("value.not_of_type_because", value=quote(value), expected=expected, cause=err)
        ) from None


def to_number(value: Any) -> float | None:
    """Return the finite number that a value stands for, if any."""
    if value is True or value is False:
        return None
    try:
        number = float(value)
    except TypeError, ValueError, OverflowError:
        return None
    return number if math.isfinite(number) else None


def _is_absent(value: Any, validator: FieldValidator) -> bool:
    if json_schema_of(validator)["type"] != "array":
        value = _only_item(value)
    return value is None or (isinstance(value, str) and value.strip() in ("", "null"))


def _only_item(value: Any) -> Any:
    return value[0] if isinstance(value, list) and len(value) == 1 else value
