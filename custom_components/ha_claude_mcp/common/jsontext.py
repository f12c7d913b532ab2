"""JSON from outside, checked so that it can always be written again."""

from collections.abc import Iterable
import json
import math
from typing import Any

from .errors import RefusedError, quote

MAX_NESTING = 64
_TOO_DEEP = f"JSON nesting is limited to {MAX_NESTING} levels"


def parse_json(text: str) -> Any:
    """Parse JSON, refusing what is ambiguous or could not be stored."""
    try:
        value = json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as err:
        raise RefusedError(f"line {err.lineno}, column {err.colno}: {err.msg}") from None
    except RecursionError:
        raise RefusedError(_TOO_DEEP) from None
    except ValueError:
        raise RefusedError("a number has too many digits") from None
    check_json(value)
    return value


def check_json(value: Any, nesting: int = MAX_NESTING) -> None:
    """Refuse deep nesting, and scalars that Home Assistant's encoder cannot write."""
    if isinstance(value, dict | list):
        if nesting == 0:
            raise RefusedError(_TOO_DEEP)
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            check_json(item, nesting - 1)
    elif isinstance(value, str):
        try:
            value.encode()
        except UnicodeEncodeError:
            raise RefusedError("a string holds half of a surrogate pair") from None
    elif (isinstance(value, float) and not math.isfinite(value)) or (
        isinstance(value, int) and abs(value) >= 2**63
    ):
        raise RefusedError("a number is out of range")


def _without_repeats(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for key, value in pairs:
        if result.setdefault(key, value) != value:
            check_json(key)
            raise RefusedError(f"the key {quote(key)} appears twice in one object")
    return result
