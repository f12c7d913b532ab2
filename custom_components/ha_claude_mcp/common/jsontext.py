"""JSON from outside, checked so that it can always be written again."""

import json
import math
from typing import Any

from .errors import RefusedError, quote
from .text import Term, Text

MAX_NESTING = 64
_TOO_DEEP = Text("json.too_deep", limit=MAX_NESTING)
_OUT_OF_RANGE = Text("json.number_out_of_range")


def parse_json(text: str | bytes) -> Any:
    """Parse JSON, refusing what is ambiguous or could not be stored."""
    try:
        value = json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as err:
        raise RefusedError(
            Text("json.syntax", line=err.lineno, column=err.colno, cause=Term("python", err.msg))
        ) from None
    except UnicodeDecodeError as err:
        line = err.object.count(b"\n", 0, err.start) + 1
        raise RefusedError(Text("json.encoding", line=line)) from None
    except RecursionError:
        raise RefusedError(_TOO_DEEP) from None
    except ValueError:
        raise RefusedError(_OUT_OF_RANGE) from None
    check_json(value)
    return value


def check_json(value: Any, nesting: int = MAX_NESTING) -> None:
    """Refuse deep nesting, and whatever would not read back the same once written."""
    if isinstance(value, str):
        if not value.isascii():
            try:
                value.encode()
            except UnicodeEncodeError:
                raise RefusedError(Text("json.surrogate")) from None
    elif isinstance(value, dict | list):
        if nesting == 0:
            raise RefusedError(_TOO_DEEP)
        if isinstance(value, dict) and not all(isinstance(key, str) for key in value):
            raise RefusedError(Text("json.key_not_text"))
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            check_json(item, nesting - 1)
    elif isinstance(value, int | float):
        if not (abs(value) < 2**63 if isinstance(value, int) else math.isfinite(value)):
            raise RefusedError(_OUT_OF_RANGE)
    elif value is not None:
        raise RefusedError(Text("json.not_plain", value=quote(value)))


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for key, value in pairs:
        if key in result:
            raise RefusedError(Text("json.repeated_key", key=quote(key)))
        result[key] = value
    return result
