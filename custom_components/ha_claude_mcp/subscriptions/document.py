"""Reads the stored file as people save it."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
import hashlib
from typing import Any

from ..common.errors import RefusedError, quote
from ..common.jsontext import MAX_NESTING, check_json, parse_json
from ..common.storage import FileFormat, Version
from ..common.text import Text
from ..common.validators import to_number
from .migration import from_no_version, to_1_2, to_1_3, to_1_4, to_1_5, to_1_6
from .models import Record
from .schema import now_iso, read_record, stored_key

SUBSCRIPTIONS_FORMAT = FileFormat(
    "subscriptions",
    {(1, 2): to_1_2, (1, 3): to_1_3, (1, 4): to_1_4, (1, 5): to_1_5, (1, 6): to_1_6},
)
MAX_SUBSCRIPTIONS = 2000
# People write these, from today's docs or from older ones. Up to here, the values tell which.
_UNNAMED_VERSION = (1, 6)
_ENVELOPE_KEYS = ("version", "minor_version", "key", "data")


@dataclass(frozen=True, slots=True)
class BadRecord:
    """A record that cannot be read. It is saved again just as it was typed."""

    raw: Any
    # Its position and name, which anyone may read.
    label: str
    problem: str
    last_good: Record | None


@dataclass(slots=True)
class Document:
    """The file's contents."""

    entries: list[Record | BadRecord] = field(default_factory=list)
    other_keys: dict[str, Any] = field(default_factory=dict)
    other_envelope_keys: dict[str, Any] = field(default_factory=dict)
    # Whether reading added ids or dates, or migrated the format.
    needs_saving: bool = False

    @property
    def records(self) -> dict[str, Record]:
        """Return the subscriptions in force, by id."""
        usable = (item.last_good if isinstance(item, BadRecord) else item for item in self.entries)
        return {record["id"]: record for record in usable if record}

    @property
    def bad_records(self) -> list[BadRecord]:
        """Return the records that cannot be read."""
        return [item for item in self.entries if isinstance(item, BadRecord)]

    @property
    def data(self) -> dict[str, Any]:
        """Return what is saved."""
        records = [item.raw if isinstance(item, BadRecord) else item for item in self.entries]
        return {"subscriptions": records, **self.other_keys}


def parse_document(content: bytes, previous: Mapping[str, Record]) -> Document:
    """Read the file. `previous` keeps ids stable and stands in for a record that has gone bad."""
    document = Document()
    _check_size(content)
    top = parse_json(content)
    version = None
    if isinstance(top, dict):
        version = _version_of(top)
        if "data" in top and "subscriptions" not in top:
            document.other_envelope_keys = _without(top, *_ENVELOPE_KEYS)
            top = top["data"]
        elif isinstance(top.get("data"), dict) and "subscriptions" in top["data"]:
            raise RefusedError(Text("file.two_lists"))
    if isinstance(top, dict):
        document.other_keys = _without(top, "subscriptions")
        top = top.get("subscriptions")
    if not isinstance(top, list):
        raise RefusedError(Text("file.no_list"))
    if len(top) > MAX_SUBSCRIPTIONS:
        raise RefusedError(Text("file.too_many_records", count=len(top), limit=MAX_SUBSCRIPTIONS))
    data = document.other_keys | {"subscriptions": top}
    # A bare list has to stay within the limit once it is saved in its envelope.
    check_json(data, MAX_NESTING - 1)
    if version is None:
        data = SUBSCRIPTIONS_FORMAT.migrate(*_UNNAMED_VERSION, to_1_4(from_no_version(data)))
        document.needs_saving = data["subscriptions"] != top
    else:
        data = SUBSCRIPTIONS_FORMAT.migrate(*version, data)
        document.needs_saving = version != SUBSCRIPTIONS_FORMAT.version
    document.other_keys = _without(data, "subscriptions")
    document.entries = [
        _read_entry(number, raw, previous) for number, raw in enumerate(data["subscriptions"], 1)
    ]
    _fill_in(document, previous)
    return document


def _without(mapping: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in mapping.items() if key not in keys}


def _check_size(content: bytes) -> None:
    if not content.strip():
        raise RefusedError(Text("file.empty"))
    # Parsed, 16 MiB of tiny values would take hundreds of MiB. A full set stays far below this.
    if content.count(b"{") + content.count(b"[") > 250_000 or content.count(b",") > 2_000_000:
        raise RefusedError(Text("file.too_many_values", limit=MAX_SUBSCRIPTIONS))


def _version_of(envelope: dict[str, Any]) -> Version | None:
    """Return the file's format version, if it names one."""
    if envelope.keys().isdisjoint(("version", "minor_version")):
        return None
    typed = (envelope.get("version", 1), envelope.get("minor_version", 1))
    major, minor = map(to_number, typed)
    if major is None or minor is None or not SUBSCRIPTIONS_FORMAT.can_read(major, minor):
        current = ".".join(map(str, SUBSCRIPTIONS_FORMAT.version))
        raise RefusedError(
            Text("file.newer_version", version=".".join(map(quote, typed)), current=current)
        )
    return int(major), int(minor)


def _read_entry(number: int, raw: Any, previous: Mapping[str, Record]) -> Record | BadRecord:
    known = previous.get(_typed(raw, "id"))
    if known is not None and raw == known:
        return known
    try:
        record = read_record(raw)
    except RefusedError as err:
        name = f" ({quote(name)})" if (name := _typed(raw, "name")) else ""
        label = Text("file.record", number=number, name=name)
        return BadRecord(
            raw, label, Text("file.record_problem", number=number, name=name, cause=err), None
        )
    # The same object, so that nothing is built again for one that was only typed another way.
    return known if record == known else record


def _typed(entry: Any, key: str) -> str:
    """Return an id or a name, also from a record that cannot be read."""
    raw = entry.raw if isinstance(entry, BadRecord) else entry
    for spelling, value in raw.items() if isinstance(raw, dict) else ():
        if stored_key(spelling) == key and isinstance(value, str | int):
            return str(value).strip()
    return ""


def _fill_in(document: Document, previous: Mapping[str, Record]) -> None:
    """Give each record an id of its own and its dates, and each bad one its last good form."""
    ids = _claim_ids(document.entries, previous)
    taken, attempts = set(ids.values()), Counter[str]()
    for index, entry in enumerate(document.entries):
        if isinstance(entry, BadRecord):
            document.entries[index] = replace(entry, last_good=previous.get(ids.get(index, "")))
            continue
        own_id = ids.get(index) or _derive_id(entry["name"], taken, attempts)
        dates = {
            key: previous.get(own_id, {}).get(key) or now_iso()
            for key in ("createdAt", "updatedAt")
            if key not in entry
        }
        if dates or entry.get("id") != own_id:
            # A new object, since an unchanged record is shared with those in force.
            document.entries[index] = {"id": own_id, **_without(entry, "id"), **dates}
            document.needs_saving = True


def _claim_ids(entries: list[Record | BadRecord], previous: Mapping[str, Record]) -> dict[int, str]:
    """Return, by position, the ids that entries already have a right to."""

    def distance(index: int) -> tuple[bool, bool, bool]:
        entry = entries[index]
        known = previous.get(_typed(entry, "id"), {})
        renamed = _typed(entry, "name") != known.get("name")
        return entry != known, renamed, isinstance(entry, BadRecord)

    owners: dict[str, int] = {}
    # Of two records with one id, the one that has changed less is the original.
    for index in sorted(range(len(entries)), key=distance):
        if wanted := _typed(entries[index], "id"):
            owners.setdefault(wanted, index)
    ids = {index: owned for owned, index in owners.items()}

    # An editor's copy may lack ids that were given out since. The name finds them again.
    unclaimed: defaultdict[str, list[str]] = defaultdict(list)
    for record in previous.values():
        if record["id"] not in owners:
            unclaimed[record["name"]].append(record["id"])
    for index, entry in enumerate(entries):
        if index not in ids and (waiting := unclaimed[_typed(entry, "name")]):
            ids[index] = waiting.pop(0)
    return ids


def _derive_id(name: str, taken: set[str], attempts: Counter[str]) -> str:
    """Derive the id from the name, so it is the same after a restart if it could not be saved."""
    while True:
        attempts[name] += 1
        candidate = hashlib.sha256(f"{attempts[name]} {name}".encode()).hexdigest()[:12]
        if candidate not in taken:
            taken.add(candidate)
            return candidate
