"""Settles an entity's past: what came before a drop-out, a restart or a rename."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from homeassistant.const import ATTR_UNIT_OF_MEASUREMENT
from homeassistant.core import State

from ..common.clock import Moment
from ..common.renaming import rename_key
from ..home.bounds import number_in
from ..home.conditions import GAP_STATES, attribute_as_state
from ..home.redact import contains_a_secret
from ..home.units import unit_in
from ..home.values import Reading, SavedReading, ValueReader, is_gap, is_secret_in, value_of
from .observation import Home, Observation

# Some entities never return.
_MAX_REMOVED = 500


@dataclass(frozen=True, slots=True)
class SavedEntity(SavedReading):
    """What the next run needs to know of an entity. A removed one has an empty state."""

    # Only for a gap: when it began, and what came before it.
    since: float = 0
    before_gap: SavedReading | None = None
    # An entity with no registry entry has no class until it is up, and so would not be selected.
    device_class: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class _LastSeen:
    """How an entity was when it went out of sight."""

    reading: Reading | None = None
    since: float = 0
    before_gap: Reading | None = None
    # Whether these two are from the last run.
    is_saved: bool = False
    is_before_gap_saved: bool = False
    # It has yet to come up after a start or a rename, and is then compared with `reading`.
    is_awaited: bool = False


class Memory:
    """Knows the entities that are in a gap or awaited. The home itself knows all others."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._out_of_sight: dict[str, _LastSeen] = {}
        self._removed: dict[str, None] = {}

    @property
    def entity_ids(self) -> Collection[str]:
        """Return the entities of which something is remembered."""
        return self._out_of_sight

    def is_awaited(self, entity_id: str) -> bool:
        """Tell whether an entity has yet to come up."""
        return entity_id in self._out_of_sight and self._out_of_sight[entity_id].is_awaited

    def lacks_a_value(self, entity_id: str) -> bool:
        """Tell whether an entity is away, with nothing to compare it with when it returns."""
        last = self._out_of_sight.get(entity_id)
        return last is not None and is_gap(last.reading) and last.before_gap is None

    def change(
        self, observation: Observation, attributes: Collection[str]
    ) -> tuple[Observation, str | None]:
        """Return a change with its past settled, and an entity to forget if there are too many."""
        entity_id, new, now = observation.entity_id, observation.new, observation.now
        last = self._out_of_sight.pop(entity_id, None) or _seen(observation.old, now)
        if not last.is_awaited:
            last = replace(last, reading=observation.old)
        if is_gap(new) and self._home.start_up_ends is not None:
            # Entities come up and go down with Home Assistant itself: that is no drop-out.
            self._out_of_sight[entity_id] = replace(last, is_awaited=True)
            return Observation(entity_id=entity_id, now=now, new=None, is_awaited=True), None
        if is_gap(new):
            self._out_of_sight[entity_id] = _after_gap(last, new, now, attributes)
        observation.old, observation.old_since = _in_unit_of(new, last.reading), last.since
        observation.before_gap = _in_unit_of(new, last.before_gap)
        observation.is_before_gap_saved = last.is_before_gap_saved
        if last.is_saved:
            observation.origin = replace(observation.origin, is_unseen=True)
        return observation, self._note_presence(entity_id, new)

    def look(self, entity_id: str, now: Moment) -> Observation:
        """Return how an entity is that is not awaited, as a first value."""
        new = self._home.reading(entity_id)
        if is_gap(new):
            self._out_of_sight.setdefault(entity_id, _seen(new, now))
        return Observation(
            entity_id=entity_id,
            now=now,
            new=new,
            before_gap=self._out_of_sight.get(entity_id, _LastSeen()).before_gap,
            is_snapshot=True,
        )

    def expect(self, entity_id: str, reading: Reading | None, now: Moment) -> None:
        """Await an entity, and compare it then with a reading."""
        last = self._out_of_sight.get(entity_id) or _seen(reading, now)
        self._out_of_sight[entity_id] = replace(last, is_awaited=True)

    def recall(self, entity_id: str, before_gap: Reading) -> None:
        """Take from the recorder the value before a drop-out, unless a later one is known."""
        if self.lacks_a_value(entity_id):
            last = self._out_of_sight[entity_id]
            self._out_of_sight[entity_id] = replace(last, before_gap=before_gap)

    def rename(self, old_id: str, new_id: str) -> None:
        """Move what is remembered of an entity to its new id."""
        self.forget(new_id)
        rename_key(self._out_of_sight, old_id, new_id)

    def forget(self, entity_id: str) -> None:
        """Drop an entity that nothing follows, as what is known of it would grow old."""
        self._out_of_sight.pop(entity_id, None)
        self._removed.pop(entity_id, None)

    def restore(self, entity_id: str, saved: SavedEntity) -> None:
        """Await an entity that the last run knew."""
        self._out_of_sight[entity_id] = _LastSeen(
            reading=saved if saved.state else None,
            since=saved.since,
            before_gap=saved.before_gap,
            is_saved=True,
            is_before_gap_saved=True,
            is_awaited=True,
        )

    def to_save(self, entity_id: str, attributes: Collection[str]) -> SavedEntity | None:
        """Return an entity as it is to be saved, with some attributes. A secret never is."""
        last = self._out_of_sight.get(entity_id)
        reading = last.reading if last else self._home.reading(entity_id)
        before_gap = last.before_gap if last else None
        if (latest := before_gap or reading) is None or _has_a_secret(latest, attributes):
            return None
        if is_secret_in(entity_id, reading, before_gap):
            return None
        earlier = None
        if before_gap:
            earlier = SavedReading(before_gap.state, _some_attributes(before_gap, attributes))
        return SavedEntity(
            reading.state if reading else "",
            _some_attributes(reading, attributes),
            since=last.since if last and is_gap(reading) else 0,
            before_gap=earlier,
        )

    def _note_presence(self, entity_id: str, reading: Reading | None) -> str | None:
        self._removed.pop(entity_id, None)
        if reading is None:
            self._removed[entity_id] = None
        return next(iter(self._removed)) if len(self._removed) > _MAX_REMOVED else None


def _seen(reading: Reading | None, now: Moment) -> _LastSeen:
    since = reading.last_changed_timestamp if isinstance(reading, State) else now.wall
    return _LastSeen(reading=reading, since=since)


def _in_unit_of(new: Reading | None, old: Reading | None) -> Reading | None:
    """Return an earlier reading in the present unit. From 3500 W to 3.5 kW, nothing is crossed."""
    if new is None or old is None or new.attributes is old.attributes:
        return old
    unit, earlier = unit_in(new.attributes), unit_in(old.attributes)
    if not (unit and earlier) or unit == earlier:
        return old
    number = number_in(unit, ValueReader(None, None).of_reading("", old))
    attributes = {**old.attributes, ATTR_UNIT_OF_MEASUREMENT: unit}
    return old if number is None else SavedReading(f"{number:.12g}", attributes)


def _after_gap(
    last: _LastSeen, gap: Reading | None, now: Moment, attributes: Collection[str]
) -> _LastSeen:
    """Return what there is to remember of an entity that goes into a gap, or stays in one."""
    old, before_gap, is_saved = last.reading, last.before_gap, last.is_before_gap_saved
    if old and not is_gap(old):
        before_gap, is_saved = old, last.is_saved
    elif old and any(value_of(old, name) not in GAP_STATES for name in attributes):
        # An entity whose state is unknown can still have attributes.
        before_gap = SavedReading((before_gap or old).state, old.attributes)
        is_saved = last.is_saved
    goes_on = old is not None and gap is not None and old.state == gap.state and not last.is_saved
    since = last.since if goes_on else _seen(gap, now).since
    return _LastSeen(reading=gap, since=since, before_gap=before_gap, is_before_gap_saved=is_saved)


def _some_attributes(reading: Reading | None, names: Collection[str]) -> dict[str, str]:
    values = {name: reading.attributes.get(name) for name in names} if reading else {}
    return {name: attribute_as_state(value) for name, value in values.items() if value is not None}


def _has_a_secret(reading: Reading, attributes: Collection[str]) -> bool:
    values = (reading.state, *_some_attributes(reading, attributes).values())
    return any(map(contains_a_secret, values))
