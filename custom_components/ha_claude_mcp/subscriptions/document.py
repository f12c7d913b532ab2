"""Reads the stored file as people save it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
import hashlib
import json
from typing import Any

from ..common.errors import RefusedError, quote
from ..common.jsontext import MAX_NESTING, check_json, parse_json
from .record import Record, now_iso, read_record

VERSION = 1
MINOR_VERSION = 1
MAX_SUBSCRIPTIONS = 2000
_ENVELOPE_KEYS = ("version", "minor_version", "key", "data")


@dataclass(frozen=True, slots=True)
class BadRecord:
    """A record that cannot be read. It is saved again just as it was typed."""

    raw: Any
    problem: str
    last_good: Record | None


@dataclass(slots=True)
class Document:
    """The file's contents."""

    entries: list[Record | BadRecord] = field(default_factory=list)
    other_keys: dict[str, Any] = field(default_factory=dict)
    other_envelope_keys: dict[str, Any] = field(default_factory=dict)
    filled_in: bool = False

    @property
    def records(self) -> dict[str, Record]:
        """Return the subscriptions in force, by id."""
        usable = (item.last_good if isinstance(item, BadRecord) else item for item in self.entries)
        return {record["id"]: record for record in usable if record}

    @property
    def problems(self) -> list[str]:
        """Return what is wrong with each record that cannot be read."""
        return [item.problem for item in self.entries if isinstance(item, BadRecord)]

    @property
    def data(self) -> dict[str, Any]:
        """Return what is saved."""
        records = [item.raw if isinstance(item, BadRecord) else item for item in self.entries]
        return {"subscriptions": records, **self.other_keys}


def parse_document(content: bytes, previous: Mapping[str, Record]) -> Document:
    """Read the file. `previous` keeps ids stable and stands in for a record that has gone bad."""
    document = Document()
    top = parse_json(_decode(content))
    if isinstance(top, dict) and "version" in top:
        _check_version(top)
    if isinstance(top, dict) and "data" in top and "subscriptions" not in top:
        document.other_envelope_keys = _without(top, *_ENVELOPE_KEYS)
        top = top["data"]
    if isinstance(top, dict):
        document.other_keys = _without(top, "subscriptions")
        top = top.get("subscriptions")
    if not isinstance(top, list):
        raise RefusedError('it holds no "subscriptions" list')
    if len(top) > MAX_SUBSCRIPTIONS:
        raise RefusedError(
            f"it holds {len(top):,} subscriptions; the limit is {MAX_SUBSCRIPTIONS:,}"
        )
    # A bare list has to stay within the limit once it is saved in its envelope.
    check_json([top, document.other_keys], MAX_NESTING - 1)
    document.entries = [_read_entry(number, raw, previous) for number, raw in enumerate(top, 1)]
    _fill_in(document, previous)
    return document


def _without(mapping: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in mapping.items() if key not in keys}


def _decode(content: bytes) -> str:
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as err:
        line = content.count(b"\n", 0, err.start) + 1
        raise RefusedError(f"line {line}: the text is not UTF-8 or UTF-16") from None
    if not text.strip():
        raise RefusedError("line 1: the file is empty")
    return text


def _check_version(top: dict[str, Any]) -> None:
    version = (str(top["version"]), str(top.get("minor_version", 1)))
    if version != (str(VERSION), str(MINOR_VERSION)):
        raise RefusedError(
            f"its format version is {quote('.'.join(version))}, and this release reads "
            f"{VERSION}.{MINOR_VERSION}. If a newer release wrote it, update the integration"
        )


def _read_entry(number: int, raw: Any, previous: Mapping[str, Record]) -> Record | BadRecord:
    last_good = previous.get(str(raw.get("id"))) if isinstance(raw, dict) else None
    if last_good is not None and raw == last_good:
        return last_good
    try:
        return read_record(raw)
    except RefusedError as err:
        name = f" ({quote(raw['name'])})" if isinstance(raw, dict) and "name" in raw else ""
        return BadRecord(raw, f"record {number}{name}: {err}", last_good)


def _fill_in(document: Document, previous: Mapping[str, Record]) -> None:
    """Give each record an id of its own, and its dates."""
    records = [item for item in document.entries if not isinstance(item, BadRecord)]
    owners: dict[str, Record] = {}
    # Of two records with one id, the one that has kept its name is the original.
    for record in sorted(records, key=lambda item: not _keeps_name(item, previous)):
        if "id" in record:
            owners.setdefault(record["id"], record)
    taken = set(owners)
    for index, item in enumerate(document.entries):
        if isinstance(item, BadRecord) and item.last_good:
            if item.last_good["id"] in taken:
                document.entries[index] = BadRecord(item.raw, item.problem, None)
            taken.add(item.last_good["id"])

    attempts: Counter[str] = Counter()
    for record in records:
        if owners.get(record.get("id", "")) is not record:
            record["id"] = _derive_id(record["name"], taken, attempts)
            document.filled_in = True
        for key in ("createdAt", "updatedAt"):
            if key not in record:
                record[key] = previous.get(record["id"], {}).get(key) or now_iso()
                document.filled_in = True


def _keeps_name(record: Record, previous: Mapping[str, Record]) -> bool:
    return bool(previous.get(record.get("id", ""), {}).get("name") == record["name"])


def _derive_id(name: str, taken: set[str], attempts: Counter[str]) -> str:
    """Derive the id from the name, so it stays when an editor saves its copy without one again."""
    while True:
        attempts[name] += 1
        candidate = hashlib.sha256(f"{attempts[name]} {name}".encode()).hexdigest()[:12]
        if candidate not in taken:
            taken.add(candidate)
            return candidate
