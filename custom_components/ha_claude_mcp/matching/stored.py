"""The stored form of the matchers' memory, and its migration."""

from dataclasses import dataclass, field
import hashlib
import json
import time
from typing import Any

from homeassistant.const import EVENT_STATE_CHANGED, STATE_UNAVAILABLE
from homeassistant.core import HomeAssistant

from ..alerts.match import Match
from ..alerts.redaction import without_secrets
from ..common.storage import FileFormat, StoredData
from ..home.cause import Cause
from ..home.values import SavedReading
from ..subscriptions.models import FIELDS, Subscription
from .change import Sighting
from .holds import Hold, Holds
from .memory import LastSeen


def _share_last_values(stored: StoredData) -> StoredData:
    """Version 1.1 kept drop-outs for each subscription. They are shared once that is known."""
    return {"subscriptions": {}, "entities": {}, "version_1_1": stored}


def _mark_untold_trouble(stored: StoredData) -> StoredData:
    """Up to version 1.2, a last value may be trouble that was never told."""
    return stored | {"untold_trouble": True}


WATCHING_FILE = FileFormat("watching", {(1, 2): _share_last_values, (1, 3): _mark_untold_trouble})


@dataclass(frozen=True, slots=True)
class SavedMatcher:
    """What the last run knew for one subscription."""

    generation: int
    holds: list[Hold] = field(default_factory=list)


def fingerprint(subscription: Subscription) -> str:
    """Return a short text that changes only with a subscription's conditions."""
    conditions = {}
    for name, declared in FIELDS.items():
        value = getattr(subscription, name)
        # Unset ones are left out, so that a new kind of condition changes no fingerprint.
        if declared.is_condition and value not in (None, (), {}):
            conditions[name] = sorted(value) if isinstance(value, tuple) else value
    text = json.dumps(conditions, sort_keys=True)
    return hashlib.blake2b(text.encode(), digest_size=8).hexdigest()


def holds_as_stored(hass: HomeAssistant, holds: Holds, tick: float) -> list[tuple[object, ...]]:
    """Return holds as short rows, since a home that drops out can have thousands."""
    rows: list[tuple[object, ...]] = []
    for hold in holds:
        match = without_secrets(hass, hold.match)
        row = (match.entity_id, tick - hold.began, match.old, match.new, match.began_unseen)
        rows.append((*row, match.cause.as_stored()) if match.cause else row)
    return rows


def hold_from_stored(row: list[Any], saved_at: float) -> Hold:
    """Read a hold. It is paused until its entity has been looked at."""
    entity_id, seconds, old, new, began_unseen, *cause = row
    # A clock with no battery may start earlier than it stopped.
    seconds = float(seconds) + max(0, time.time() - saved_at)
    match = Match(
        time=time.time() - seconds,
        event_type=str(EVENT_STATE_CHANGED),
        entity_id=str(entity_id),
        old=None if old is None else str(old),
        new=None if new is None else str(new),
        began_unseen=bool(began_unseen),
        cause=Cause.from_stored(cause[0]) if cause else None,
    )
    return Hold(match, began=time.monotonic() - seconds, is_paused=True)


def upgrade_matcher(
    stored: StoredData, subscription: Subscription, entities: dict[str, LastSeen | None]
) -> SavedMatcher:
    """Read a matcher of version 1.1, which had no times, and add its drop-outs to `entities`."""
    gap = Sighting(SavedReading(STATE_UNAVAILABLE, {}), generation=0, is_from_last_run=True)
    for entity_id, value in stored["before_gap"].items():
        earlier = entities.get(entity_id)
        known = earlier.before_gap if earlier else None
        reading = SavedReading(value, {})
        if known:
            state = known.reading.state if subscription.attribute else value
            reading = SavedReading(state, known.reading.attributes)
        if subscription.attribute:
            reading = reading._replace(
                attributes={**reading.attributes, subscription.attribute: value}
            )
        entities[entity_id] = LastSeen(gap, time.time(), gap._replace(reading=reading))
    rows = [[item, 0, None, None, False] for item in stored["holding"]]
    return SavedMatcher(0, [hold_from_stored(row, time.time()) for row in rows])
