"""The error that is meant to be read by a person or a model."""

from collections.abc import Iterable
from difflib import get_close_matches
import json
from typing import Any

from .text import Clipped, Typed

_ENCODER = json.JSONEncoder(ensure_ascii=False, default=str, skipkeys=True)


class RefusedError(Exception):
    """A request that cannot be met. The text names the cause and what to try."""

    def __init__(self, message: str, **details: Any) -> None:
        super().__init__(message)
        self.details = details


def clip(text: str, length: int) -> str:
    """Shorten text, visibly."""
    if len(text) <= length:
        return text
    return Clipped(text, length) if isinstance(text, Typed) else text[: length - 1] + "…"


def encodable(text: str) -> str:
    """Replace half of a surrogate pair, which no JSON encoder or file would take."""
    return text.encode(errors="replace").decode()


def quote(value: object) -> str:
    """Show what someone sent, short and on one line."""
    shown = ""
    # Piece by piece, so that a huge or deep value costs no more than a small one.
    for piece in _ENCODER.iterencode(value):
        if len(shown := shown + piece) > 80:
            break
    return encodable(clip(shown, 80))


def nearest(word: str, known: Iterable[str], cutoff: float = 0.0) -> str | None:
    """Return the known word most like this one."""
    return next(iter(get_close_matches(word[:80].lower(), list(known), 1, cutoff)), None)
