"""What a device says beside its state: who changed it, what is open, and what is wrong."""

from collections.abc import Callable, Mapping
from itertools import islice
import re

from homeassistant.const import STATE_OFF, STATE_ON

from ..common.errors import clip, encodable
from .conditions import GAP_STATES
from .redact import ENTITY_ID, HIDDEN, scrub
from .things import KNOWN_DOMAINS
from .values import Reading

# The attributes that matter, by domain and state. None is any state. Of several, the first that
# has a value counts. A calendar that is off shows its next entry, and an error outlasts its state.
_ERROR: dict[str, tuple[str, ...]] = {
    "error": ("error", "last_error_message", "error_description", "error_code", "status")
}
_PARTICULARS: dict[str, dict[str | None, dict[str, tuple[str, ...]]]] = {
    "alarm_control_panel": {None: {"open_sensors": ("open_sensors",)}},
    "calendar": {STATE_ON: {"appointment": ("message",)}},
    "lawn_mower": {"error": _ERROR},
    "update": {
        STATE_ON: {"version": ("latest_version",), "installed": ("installed_version",)},
        STATE_OFF: {"installed": ("installed_version",)},
    },
    "vacuum": {"error": _ERROR},
}
DOMAINS_WITH_PARTICULARS = tuple(_PARTICULARS)
DOMAINS_WITH_CHANGED_BY = ("alarm_control_panel", "lock")

_NOTHING = frozenset(("", "0", "none", "unknown", "error", "no error", "no_error"))
# Some keypads give the code that was typed in place of its owner.
_LIKE_A_CODE = re.compile(r"\d{4,}")
# In a sentence, `v1.2` and `example.com` are no entities.
_ID_PREFIXES = (*(f"{domain}." for domain in KNOWN_DOMAINS), "input_", "group.", "tag.")
_CHARACTERS = 200
_MOST_ITEMS = 10
_ITEMS_READ = 200

type MayRead = Callable[[str], bool]


def particulars_of(entity_id: str, reading: Reading, may_read: MayRead) -> dict[str, str]:
    """Return an update's versions, an appointment, an alarm's open sensors or a robot's error."""
    by_state = _PARTICULARS.get(entity_id.partition(".")[0], {})
    found = {}
    for key, names in by_state.get(reading.state, by_state.get(None, {})).items():
        texts = (_text(reading.attributes.get(name), may_read) for name in names)
        if text := next(filter(None, texts), None):
            found[key] = text
    return found


def particulars_text(entity_id: str, reading: Reading, may_read: MayRead) -> str:
    """Return the same for a table's `detail`."""
    found = particulars_of(entity_id, reading, may_read)
    return "; ".join(f"{key}: {text}" for key, text in found.items())


def attributes_of_devices(domain: str) -> set[str]:
    """Return the attributes that are read here, other than what people wrote themselves."""
    if domain == "calendar":
        return set()
    lists = (names for keys in _PARTICULARS.get(domain, {}).values() for names in keys.values())
    found = {name for names in lists for name in names}
    return found | {"changed_by"} if domain in DOMAINS_WITH_CHANGED_BY else found


def without_codes(attributes: Mapping[str, object]) -> Mapping[str, object]:
    """Return attributes with no code in `changed_by`."""
    if (name := attributes.get("changed_by")) is None:
        return attributes
    return {**attributes, "changed_by": _without_code(name, lambda _id: True)}


def last_changed_by(entity_id: str, reading: Reading, may_read: MayRead) -> str | None:
    """Return whom a lock or an alarm names. That may be left over from an earlier change."""
    if entity_id.partition(".")[0] not in DOMAINS_WITH_CHANGED_BY:
        return None
    return _without_code(reading.attributes.get("changed_by"), may_read) or None


def _without_code(name: object, may_read: MayRead) -> str:
    return _LIKE_A_CODE.sub(HIDDEN, _text(name, may_read))


def changed_by(
    entity_id: str, old: Reading | None, new: Reading | None, may_read: MayRead
) -> str | None:
    """Return whom a lock or an alarm named with this very change."""
    if old is None or new is None or not GAP_STATES.isdisjoint((old.state, new.state)):
        return None
    is_fresh = old.attributes.get("changed_by") != new.attributes.get("changed_by")
    return last_changed_by(entity_id, new, may_read) if is_fresh else None


def says_nothing(text: str) -> bool:
    """Tell whether a device's text only fills the place of one."""
    return text.casefold() in _NOTHING or text in GAP_STATES


def _text(value: object, may_read: MayRead) -> str:
    """Return a value on one line, with no secret and no hidden entity. Of a mapping, its keys."""
    if isinstance(value, Mapping | list | tuple | set | frozenset):
        items = (_scalar_text(item, may_read) for item in islice(value, _ITEMS_READ))
        return ", ".join(islice((item for item in items if item not in ("", HIDDEN)), _MOST_ITEMS))
    return _scalar_text(value, lambda item: not item.startswith(_ID_PREFIXES) or may_read(item))


def _scalar_text(value: object, may_read: MayRead) -> str:
    if not isinstance(value, str | int | float):
        return ""
    text = scrub(" ".join(encodable(str(value)[:1000]).split()))
    text = ENTITY_ID.sub(lambda found: found[0] if may_read(found[0]) else HIDDEN, text)
    return "" if says_nothing(text) else clip(text, _CHARACTERS)
