"""Takes secrets out of recorded attributes."""

from typing import Any

from ..home.redact import is_secret, scrub


def without_secrets(value: Any) -> Any:
    """Return an attribute's value with no codes or tokens, at any depth."""
    if isinstance(value, str):
        return scrub(value)
    if isinstance(value, dict):
        return {key: without_secrets(item) for key, item in value.items() if not is_secret(key)}
    if isinstance(value, list):
        return list(map(without_secrets, value))
    return value
