"""Brings the records of an older file up to date, so that each behaves as it did.

A person may add keys of their own to a record. When a later format gives such a key a meaning,
it moves under `custom`, which is kept and never read.
"""

from collections.abc import Callable, Collection
import re
from typing import Any

from ..common.storage import Migration, StoredData
from .kinds import ENTITY_SILENT
from .models import Record
from .recipients import EVERYONE, HOME
from .schema import CUSTOM, KNOWN_KEYS, LATER_FIELDS, is_valid, slip_for, stored_key

_ADDED_IN_1_2 = frozenset(
    {"mode", "resetAt", "at", "days", "repeatSeconds", "notifyResolved", "priority", "camera"}
)
_ADDED_IN_1_3 = frozenset({"createdBy"})
_ADDED_IN_1_5 = frozenset({"boundUnits"})
_ADDED_IN_1_6 = frozenset({"message", "measure", "window", "oncePer", "quietHours"})
# Formats 1.2 and 1.3 left such a key in place, and it was no field while it equalled a copy here.
_COPIES = "ownKeys"
_BARE_TARGET = re.compile(rf"(?<![\w.])({HOME}|{EVERYONE})(?![\w.])", re.IGNORECASE)


def _for_each_record(step: Callable[[Record], Record]) -> Migration:
    def migrate(data: StoredData) -> StoredData:
        records = [step(item) if isinstance(item, dict) else item for item in data["subscriptions"]]
        return data | {"subscriptions": records}

    return migrate


@_for_each_record
def to_1_2(record: Record) -> Record:
    """Move the keys that 1.2 gives a meaning, and mark an own event named `entity_silent`."""
    fields = {stored_key(key): value for key, value in record.items()}
    if fields.get("eventType") == ENTITY_SILENT and fields.get("forSeconds") is None:
        # Such a record is refused, with advice that fits an event of one's own.
        record = record | {"forSeconds": 0}
    return _moved(record, _keys_like(record, _ADDED_IN_1_2))


@_for_each_record
def to_1_3(record: Record) -> Record:
    """Move the keys that 1.3 gives a meaning."""
    return _moved(record, _keys_like(record, _ADDED_IN_1_3))


@_for_each_record
def to_1_4(record: Record) -> Record:
    """Move the keys that `ownKeys` marked. The copy of one that was edited since is kept too."""
    copies = record.get(_COPIES)
    if not isinstance(copies, dict):
        return record
    first_fields = KNOWN_KEYS - LATER_FIELDS
    own = {key: copies[key] for key in copies if stored_key(key) not in first_fields}
    kept = {
        key: value
        for key, value in record.items()
        if key != _COPIES and not (key in own and own[key] == value)
    }
    return _with_custom(kept, copies)


@_for_each_record
def to_1_5(record: Record) -> Record:
    """Move the keys that 1.5 gives a meaning. The units are added once the entities are up."""
    return _moved(record, _keys_like(record, _ADDED_IN_1_5))


@_for_each_record
def to_1_6(record: Record) -> Record:
    """Move the keys that 1.6 gives a meaning. A target `home` or `everyone` was a notify action."""
    targets = {key: _as_actions(record[key]) for key in record if stored_key(key) == "notify"}
    return _moved(record | targets, _keys_like(record, _ADDED_IN_1_6))


@_for_each_record
def from_no_version(record: Record) -> Record:
    """Move a later key whose value it cannot take. The file may be from any release's docs."""
    copies = record.get(_COPIES)
    unfit = [
        key
        for key, value in record.items()
        if stored_key(key) in LATER_FIELDS
        and not is_valid(stored_key(key), value)
        and not (isinstance(copies, dict) and copies.get(key) == value)
    ]
    if "measure" not in map(stored_key, record.keys() - unfit):
        unfit += (key for key in record if stored_key(key) == "window")
    return _moved(record, unfit)


def _as_actions(targets: Any) -> Any:
    if isinstance(targets, list):
        return list(map(_as_actions, targets))
    return _BARE_TARGET.sub(r"notify.\1", targets) if isinstance(targets, str) else targets


def _keys_like(record: Record, fields: Collection[str]) -> list[str]:
    return [
        key
        for key, value in record.items()
        if stored_key(key) in fields or slip_for(key, value) in fields
    ]


def _moved(record: Record, keys: list[str]) -> Record:
    kept = {key: value for key, value in record.items() if key not in keys}
    return _with_custom(kept, {key: record[key] for key in keys})


def _with_custom(record: Record, own: dict[str, Any]) -> Record:
    if not own:
        return record
    present = record.get(CUSTOM, {})
    if not (isinstance(present, dict) and present.keys().isdisjoint(own)):
        # The person had a key of that name already, so it goes inside too.
        present = {CUSTOM: present}
    return record | {CUSTOM: present | own}
