"""Brings the records of an older file up to date, so that each behaves as it did."""

from typing import Any

from ..common.storage import StoredData
from .own_keys import ADDED_IN_1_2, ADDED_IN_1_3, with_own_keys
from .schema import slip_for, stored_key
from .triggers import ENTITY_SILENT


def keep_meaning_of_1_1(data: StoredData) -> StoredData:
    """Keep what format 1.2 gives a meaning from taking it on."""
    records = map(_with_own_silence_event, data["subscriptions"])
    return data | {"subscriptions": [_keeping(record, ADDED_IN_1_2) for record in records]}


def keep_meaning_of_1_2(data: StoredData) -> StoredData:
    """Do the same for format 1.3."""
    records = data["subscriptions"]
    return data | {"subscriptions": [_keeping(record, ADDED_IN_1_3) for record in records]}


def _with_own_silence_event(record: Any) -> Any:
    if not isinstance(record, dict):
        return record
    fields = {stored_key(key): value for key, value in record.items()}
    if fields.get("eventType") == ENTITY_SILENT and fields.get("forSeconds") is None:
        return record | {"forSeconds": 0}  # Somebody's own event of that name.
    return record


def _keeping(record: Any, added: frozenset[str]) -> Any:
    if not isinstance(record, dict):
        return record
    own = [
        key
        for key, value in record.items()
        if stored_key(key) in added or slip_for(key, value) in added
    ]
    return with_own_keys(record, own)
