"""Keeps codes and tokens out of everything that leaves the home."""

import re

HIDDEN = "(hidden)"

_SECRET_KEY = re.compile(
    r"token|secret|passw|passcode|passphrase|credential|api_?key|authorization|entity_picture"
    r"|^(?:(?:user|lock|alarm|access|pin|door|keypad|entry|arm|master)_?)?(?:code|pin)$",
    re.IGNORECASE,
)
_SECRET_TEXT = re.compile(
    r"(?:(?:token|secret|password|api_?key|authsig|\bcode|\bpin)[\"']? ?[=:] ?[\"']?|\bbearer )"
    r"(?P<value>[^\s&\"',]+)"
    r"|://[^\s/:@]+:(?P<login>[^\s/@]+)@"
    r"|\b(?P<jwt>eyJ[\w-]{8,}\.[\w.-]+)",
    re.IGNORECASE,
)


def is_secret(key: str) -> bool:
    """Tell whether an attribute or data key may hold a code or a token."""
    return _SECRET_KEY.search(key) is not None


def scrub(text: str) -> str:
    """Hide what looks like a token, password or code inside text."""
    return _SECRET_TEXT.sub(lambda hit: hit[0].replace(hit[hit.lastgroup or 0], HIDDEN), text)
