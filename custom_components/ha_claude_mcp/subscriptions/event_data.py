"""Compares an event's data with `event_data`."""

from collections.abc import Mapping
import re
from typing import Any

from ..home.conditions import same_state
from .models import Subscription

_WHOLE_NUMBER = re.compile(r"^(-?\d+)\.0+$")


def has_event_data(subscription: Subscription, data: Mapping[str, Any]) -> bool:
    """Tell whether an event's data has what `event_data` asks for."""
    return _includes(data, subscription.event_data)


def _includes(actual: Any, wanted: Any) -> bool:
    """Compare leniently: a model cannot know whether an event holds 5, "5" or ["5"]."""
    if isinstance(wanted, Mapping):
        if hasattr(actual, "attributes"):
            actual = {"state": actual.state, "attributes": actual.attributes}
        return isinstance(actual, Mapping) and all(
            _includes(actual.get(key, actual.get(key.strip())), value)
            for key, value in wanted.items()
        )
    if isinstance(wanted, list):
        if isinstance(actual, list | tuple):
            return len(actual) == len(wanted) and all(map(_includes, actual, wanted, strict=True))
        return any(_includes(actual, choice) for choice in wanted)
    if isinstance(actual, list | tuple | set | frozenset):
        return any(_equals(item, wanted) for item in actual)
    return _equals(actual, wanted)


def _equals(actual: Any, wanted: Any) -> bool:
    if actual is None or wanted is None:
        return actual is wanted
    if not isinstance(actual, str | int | float):
        return False
    one, other = str(actual).strip(), str(wanted).strip()
    if isinstance(actual, str) and isinstance(wanted, str):
        # Text that looks like a number may be a version or a code: 1.10 is not 1.1.
        one, other = (_WHOLE_NUMBER.sub(r"\1", text) for text in (one, other))
        return one.casefold() == other.casefold()
    return same_state(one, other)
