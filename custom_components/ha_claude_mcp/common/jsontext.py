"""JSON from outside, checked so that it can always be written again."""

import json
import math
import re
from typing import Any

from .errors import RefusedError, quote

MAX_NESTING = 64
_TOO_DEEP = f"JSON nesting is limited to {MAX_NESTING} levels"
_TOKEN = re.compile(r'("(?:[^"\\]++|\\.)*+")(\s*+:)?|[\[\]{}]|[-\w][-+.\w]*+')


def parse_json(text: str) -> Any:
    """Parse JSON, refusing what is ambiguous or could not be stored. An error gives its line."""
    try:
        value = json.loads(text, object_pairs_hook=_without_repeats)
        check_json(value)
    except json.JSONDecodeError as err:
        raise RefusedError(f"line {err.lineno}, column {err.colno}: {err.msg}") from None
    except RefusedError, RecursionError, ValueError:
        raise RefusedError(_first_fault(text)) from None
    return value


def check_json(value: Any, nesting: int = MAX_NESTING) -> None:
    """Refuse deep nesting, and whatever would not read back the same once written."""
    if isinstance(value, str):
        if not value.isascii():
            try:
                value.encode()
            except UnicodeEncodeError:
                raise RefusedError("a string holds half of a surrogate pair") from None
    elif isinstance(value, dict | list):
        if nesting == 0:
            raise RefusedError(_TOO_DEEP)
        if isinstance(value, dict) and not all(isinstance(key, str) for key in value):
            raise RefusedError("a key is not text")
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            check_json(item, nesting - 1)
    elif isinstance(value, int | float):
        if not (abs(value) < 2**63 if isinstance(value, int) else math.isfinite(value)):
            raise RefusedError("a number is out of range")
    elif value is not None:
        raise RefusedError(f"{quote(value)} is not plain JSON")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(result := dict(pairs)) < len(pairs):
        raise RefusedError("a key appears twice")
    return result


def _first_fault(text: str) -> str:
    """Find the line and cause of a refusal that Python's parser gives no position for."""
    open_keys: list[set[str]] = []
    for token in _TOKEN.finditer(text):
        try:
            _check_token(token, open_keys)
        except RefusedError as err:
            return f"line {text.count('\n', 0, token.start()) + 1}: {err}"
    return _TOO_DEEP


def _check_token(token: re.Match[str], open_keys: list[set[str]]) -> None:
    if token[0] in ("[", "{"):
        open_keys.append(set())
        if len(open_keys) > MAX_NESTING:
            raise RefusedError(_TOO_DEEP)
    elif token[0] in ("]", "}"):
        open_keys.pop()
    else:
        try:
            check_json(value := json.loads(token[1] or token[0]))
        except ValueError:
            raise RefusedError("a number is out of range") from None
        if token[2]:
            if value in open_keys[-1]:
                raise RefusedError(f"the key {quote(value)} appears twice in one object")
            open_keys[-1].add(value)
