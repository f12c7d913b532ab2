"""A user's own keys, such as `priority: 5`, that look like the fields added after format 1.1.

They stay where they are, and a copy goes under `ownKeys`. While a key has the value of its copy,
it is no field. Editing it, by hand or through the tool, makes it one.
"""

from collections.abc import Mapping
from typing import Any

OWN_KEYS = "ownKeys"
ADDED_IN_1_2 = frozenset(
    {"mode", "resetAt", "at", "days", "repeatSeconds", "notifyResolved", "priority", "camera"}
)
ADDED_IN_1_3 = frozenset({"createdBy"})
LATER_FIELDS = ADDED_IN_1_2 | ADDED_IN_1_3


def own_keys_of(record: Mapping[str, Any]) -> set[str]:
    """Return the keys that are marked as the user's own, and have not been edited since."""
    marked = _marked(record)
    return {key for key in marked if key in record and record[key] == marked[key]}


def with_own_keys(record: Mapping[str, Any], keys: list[str]) -> dict[str, Any]:
    """Return a record in which these keys are marked as the user's own."""
    if not keys:
        return dict(record)
    return {**record, OWN_KEYS: _marked(record) | {key: record[key] for key in keys}}


def with_updates(record: Mapping[str, Any], updates: Mapping[str, Any]) -> dict[str, Any]:
    """Merge updates. A key that is set on purpose is a field, even at the value that it had."""
    marked = _marked(record)
    kept = {key: marked[key] for key in marked if key not in updates or updates[key] != marked[key]}
    unmarked = {} if kept == marked else {OWN_KEYS: kept}
    return {**record, **unmarked, **updates}


def _marked(record: Mapping[str, Any]) -> dict[str, Any]:
    marked = record.get(OWN_KEYS)
    return marked if isinstance(marked, dict) else {}
