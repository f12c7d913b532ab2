"""The size of a reply, and the cursors that continue one."""

import base64
import binascii
from typing import Any
import zlib

from homeassistant.helpers.json import json_bytes, json_dumps

from .errors import RefusedError
from .jsontext import parse_json
from .text import Text

MAX_REPLY_CHARACTERS = 20_000

type Reply = dict[str, Any]


def failure(error: str, **details: Any) -> Reply:
    """Return the reply to a call that did not work."""
    return {"success": False, "error": error, **details, "notes": []}


def size_of(value: Any) -> int:
    """Return the length of a value as compact JSON."""
    return len(json_dumps(value))


def count_fitting(rows: list[Any], room: int) -> int:
    """Return how many leading rows of a list fit in so many characters."""
    for count, row in enumerate(rows):
        if (room := room - size_of(row) - 1) < 0:
            return count
    return len(rows)


def encode_cursor(*fields: Any) -> str:
    """Pack fields with a checksum, which catches a cursor that was copied wrongly."""
    body = json_bytes(fields)
    return base64.urlsafe_b64encode(zlib.crc32(body).to_bytes(4) + body).decode().rstrip("=")


def decode_cursor(cursor: str, *types: type) -> list[Any]:
    """Unpack a cursor whose fields have these types. It grants nothing: anyone can make one."""
    try:
        packed = base64.urlsafe_b64decode(cursor + "==")
        intact = zlib.crc32(packed[4:]).to_bytes(4) == packed[:4]
        fields = parse_json(packed[4:].decode()) if intact else None
    except binascii.Error, ValueError, RefusedError:
        fields = None
    if not isinstance(fields, list) or tuple(map(type, fields)) != types:
        raise bad_cursor()
    return fields


def bad_cursor() -> RefusedError:
    """Return the error for a cursor that is not ours."""
    return RefusedError(Text("cursor.invalid"))
