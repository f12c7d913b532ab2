"""Lenient readers for values as models send them and people type them."""

from collections.abc import Callable
from dataclasses import dataclass
import math
import re
from typing import Any

from .errors import RefusedError, nearest, quote
from .jsontext import check_json, parse_json

_BOOLEANS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "0"), False
)
_SINGLE_QUOTED_LIST = re.compile(r"\[[^\"]*\]")


@dataclass(frozen=True, slots=True)
class Reader:
    """One kind of value: its JSON schema, and how to read it."""

    schema: dict[str, Any]
    read: Callable[[Any], Any]

    def then(self, refine: Callable[[Any], Any]) -> Reader:
        """Return a reader that also passes the value through `refine`."""
        return Reader(self.schema, lambda value: refine(self.read(value)))

    def named(self, name: str, value: Any) -> Any:
        """Read a value, saying in any error what it was for. Absent reads as None."""
        if value is None or (isinstance(value, str) and value.strip() in ("", "null")):
            return None
        try:
            return self.read(value)
        except RefusedError as err:
            raise RefusedError(f"{name}: {err}") from None


def text(limit: int) -> Reader:
    """Read text of at most `limit` characters."""
    return Reader({"type": "string"}, lambda value: _read_text(value, limit))


def choice(*options: str) -> Reader:
    """Read one of some fixed words."""

    def read(value: Any) -> str:
        if (word := _read_text(value, 100).lower()) not in options:
            raise RefusedError(
                f"{quote(value)} is not one of {', '.join(options)}. "
                f"Did you mean {nearest(word, options)}?"
            )
        return word

    return Reader({"type": "string", "enum": list(options)}, read)


def whole(low: int, high: int) -> Reader:
    """Read a whole number within bounds."""

    def read(value: Any) -> int:
        number = _read_number(value)
        if number != int(number) or not low <= number <= high:
            raise RefusedError(f"{quote(value)} is not a whole number from {low:,} to {high:,}.")
        return int(number)

    return Reader({"type": "integer"}, read)


def items(limit: int, refine: Callable[[str], str] = str, *, split: bool = True) -> Reader:
    """Read a list of short texts. Without `split`, a comma inside a list's item is text."""

    def read(value: Any) -> list[str]:
        if isinstance(value, str) and value.lstrip().startswith("["):
            value = _parse_list(value.strip())
        given = value if isinstance(value, list) else [value]
        parts: list[Any] = []
        for item in given[: limit + 1]:
            commas = isinstance(item, str) and (split or given is not value)
            parts += item.split(",", limit + 1) if commas else [item]
        words = [word for part in parts[: limit + 2] if (word := _read_item(part, limit))]
        if len(words) > limit or len(given) > limit or len(parts) > limit + 1:
            raise RefusedError(f"the limit is {limit} items.")
        if given and not words:
            raise RefusedError(f"{quote(value)} holds no item.")
        return list(dict.fromkeys(map(refine, words)))

    return Reader({"type": "array", "items": {"type": "string"}}, read)


def _read_item(part: Any, limit: int) -> str:
    if isinstance(part, str) and part.count(",") > limit:
        raise RefusedError(f"the limit is {limit} items.")
    return _read_text(part, 255)


def _parse_list(value: str) -> Any:
    if _SINGLE_QUOTED_LIST.fullmatch(value):
        value = value.replace("'", '"')
    try:
        return parse_json(value)
    except RefusedError as err:
        raise RefusedError(f'{quote(value)} is not a list such as ["a", "b"] ({err}).') from None


def _only_item(value: Any) -> Any:
    return value[0] if isinstance(value, list) and len(value) == 1 else value


def _read_text(value: Any, limit: int) -> str:
    value = _only_item(value)
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise RefusedError(f"{quote(value)} is not text.")
    if len(word := str(value).strip()) > limit:
        raise RefusedError(f"the limit is {limit:,} characters; this has {len(word):,}.")
    return word


def _read_boolean(value: Any) -> bool:
    if (flag := _BOOLEANS.get(str(_only_item(value)).strip().lower())) is None:
        raise RefusedError(f"{quote(value)} is not true or false.")
    return flag


def _read_number(value: Any) -> float:
    number = to_number(_only_item(value))
    if number is None:
        raise RefusedError(f"{quote(value)} is not a number such as 21.5.")
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _read_mapping(value: Any) -> dict[str, Any]:
    if isinstance(value, str):
        value = parse_json(value)
    if not isinstance(value, dict):
        raise RefusedError(f'{quote(value)} is not an object such as {{"domain": "lock"}}.')
    if len(str(value)) > 2000:
        raise RefusedError("the limit is 2,000 characters.")
    try:
        check_json(value, 8)
    except RefusedError:
        raise RefusedError("it must be plain JSON, nested at most 8 levels.") from None
    return value


def to_number(value: Any) -> float | None:
    """Return the finite number that a value stands for, if any."""
    if value is True or value is False:
        return None
    try:
        number = float(value)
    except TypeError, ValueError, OverflowError:
        return None
    return number if math.isfinite(number) else None


BOOLEAN = Reader({"type": "boolean"}, _read_boolean)
NUMBER = Reader({"type": "number"}, _read_number)
MAPPING = Reader({"type": "object"}, _read_mapping)
