"""Keeps codes and tokens out of everything that leaves the home."""

from collections.abc import Mapping
from functools import lru_cache
import re

from homeassistant.core import State

HIDDEN = "(hidden)"
# Finds entity ids in a text, also next to Chinese. What it finds need not exist.
ENTITY_ID = re.compile(r"\b[a-z_][a-z\d_]*\.[a-z\d_]+\b", re.ASCII)

# A code is taken for a secret unless it is of one of these kinds.
_OPEN_KINDS = (
    *("error", "fault", "failure", "warning", "diagnostic", "trouble", "reason", "result"),
    *("status", "state", "response", "return", "exit", "http"),
    *("weather", "condition", "forecast", "wmo", "icon", "symbol", "drought", "moisture"),
    *("country", "region", "language", "currency", "postal", "post", "zip"),
    *("airport", "airline", "iata", "icao", "station", "color", "colour"),
    *("product", "model", "version", "tariff"),
)
# Only a whole word counts: a lock's default_code is no fault code.
_NOT_AFTER_OPEN_KIND = "".join(f"(?<!(?<![a-z]){kind}[ _])" for kind in _OPEN_KINDS)
# An amount of tokens, such as a language model uses. `token_used` may say which one was used.
_AMOUNT_OF_TOKENS = re.compile(
    r"(?<![a-z])(?<!access_)(?<!refresh_)(?<!auth_)(?<!bearer_)(?:"
    r"tokens?_?(?:count|budget|limit|quota|usage|total|cost|price|rate|balance)"
    r"|tokens_?(?:used|spent|left|remaining|today|per|in|out)"
    r"|(?:max|min|num|total|input|output|prompt|completion|reasoning|thinking|remaining)_?tokens"
    r")(?![a-z])",
    re.IGNORECASE,
)
_SECRET_KEY = re.compile(
    r"token|secret|passw|passcode|passphrase|credential|api_?key|authorization|entity_picture"
    r"|webhook|(?:^|_|user|lock|alarm|access|pin|door)"
    rf"(?:{_NOT_AFTER_OPEN_KIND}code|pin|otp)_?\d*$",
    re.IGNORECASE,
)
_SECRET_TEXT = re.compile(
    r"(?:(?:token|secret|password|api_?key|[?&]key|authsig"
    rf"|(?<![a-z])(?:pin|(?=code){_NOT_AFTER_OPEN_KIND}code))"
    r"[\"']? ?[=:] ?[\"']?|\bbearer |/webhook/)(?P<value>[^\s&\"',]+)"
    r"|://[^\s/:@]+:(?P<login>[^\s/@]+)@"
    r"|\b(?P<jwt>eyJ[\w-]{8,}\.[\w.-]+)",
    re.IGNORECASE,
)
_PATH_OR_LONG_ID = re.compile(
    r"://[^\s/]+/(?P<path>[^\s\"']+)|(?P<id>(?=[a-z-]*\d)[a-z\d-]{20,})", re.IGNORECASE
)


def is_secret(key: str) -> bool:
    """Tell whether an attribute or data key may hold a code or a token."""
    return _SECRET_KEY.search(_AMOUNT_OF_TOKENS.sub("amount", key)) is not None


def holds_a_secret(state: State) -> bool:
    """Tell whether an entity's state is a password or a code that someone typed in."""
    return is_secret_entity(state.entity_id, state.attributes)


def is_secret_entity(entity_id: str, attributes: Mapping[str, object]) -> bool:
    """Tell the same by an entity's id and attributes, which may be recorded ones."""
    domain, _, object_id = entity_id.partition(".")
    is_typed_in = domain in ("text", "input_text", "number", "input_number")
    return is_typed_in and (attributes.get("mode") == "password" or is_secret(object_id))


@lru_cache(maxsize=1024)
def contains_a_secret(text: str) -> bool:
    """Tell whether `scrub` would hide part of a text."""
    return _SECRET_TEXT.search(text) is not None


def scrub(text: str) -> str:
    """Hide what looks like a token, password or code inside text."""
    return _SECRET_TEXT.sub(_hide, text)


def scrub_error(text: str) -> str:
    """Hide more in another integration's error, where a URL or an id is often the credential."""
    return scrub(_PATH_OR_LONG_ID.sub(_hide, text))


def _hide(hit: re.Match[str]) -> str:
    start, end = hit.span(hit.lastgroup or 0)
    return hit.string[hit.start() : start] + HIDDEN + hit.string[end : hit.end()]
