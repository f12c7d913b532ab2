"""Finds the few observers that a state change concerns, however many subscriptions there are."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, field
from math import inf, isfinite
from typing import NamedTuple

from homeassistant.const import ATTR_UNIT_OF_MEASUREMENT

from ..home.conditions import GAP_STATES, THERMOSTATS, state_key
from ..home.items import Item
from ..home.selector import Selector
from ..home.states import flags_in
from ..home.traits import HIDDEN, Traits, trait
from ..home.units import readings_at
from ..home.values import Reading, value_of
from ..subscriptions.kinds import PRESSED_DOMAINS
from .observation import Interest, Observer
from .watch import Watch

_FRAGMENT_LENGTH = 4


class Entry(NamedTuple):
    """One observer of one watch."""

    watch: Watch
    observer: Observer
    interest: Interest


class _Sieve:
    """Lets through the changes of a state, or of one attribute, that matter to any observer."""

    def __init__(self, attribute: str | None, interests: list[Interest]) -> None:
        self._attribute = attribute
        self._takes_all = any(item.states is None for item in interests)
        self._states = {state for item in interests for state in item.states or ()}
        self._bounds = {bound for item in interests for bound in item.bounds}
        # For each unit, the readings at which a bound may be crossed, in order.
        self._crossings: dict[str | None, list[float]] = {}
        has_numbers = not all(isinstance(state, str) for state in self._states)
        self._key = state_key if has_numbers else str.casefold

    def passes(self, entity_id: str, old: Reading, new: Reading) -> bool:
        """Judge a change with no gap in it. This runs for every one."""
        if self._attribute is None:
            before, after = old.state, new.state
        elif entity_id.startswith(PRESSED_DOMAINS):
            return True
        elif old.attributes is new.attributes:
            return False
        else:
            before, after = value_of(old, self._attribute), value_of(new, self._attribute)
            if before in GAP_STATES or after in GAP_STATES:
                return before != after
        if before == after:
            return False
        if self._takes_all:
            return True
        if states := self._states:
            if self._key(after) in states or self._key(before) in states:
                return True
            if " " in after or " " in before:
                if not states.isdisjoint((*flags_in(before), *flags_in(after))):
                    return True
            # An event entity's kind of press stands for its state.
            elif entity_id[:6] == "event.":
                return True
        return bool(self._bounds) and self._crosses_a_bound(before, after, new)

    def _crosses_a_bound(self, before: str, after: str, new: Reading) -> bool:
        try:
            low, high = float(before), float(after)
        except ValueError:
            return True
        if low > high:
            low, high = high, low
        unit = new.attributes.get(ATTR_UNIT_OF_MEASUREMENT)
        if not isinstance(unit, str) or self._attribute:
            unit = None
        if (crossings := self._crossings.get(unit)) is None:
            crossings = self._crossings[unit] = [*sorted(readings_at(self._bounds, unit)), inf]
        return crossings[bisect_left(crossings, low)] <= high or not isfinite(low + high)


class Route:
    """All that observe an entity. Entities with the same observers share one."""

    def __init__(self, entries: list[Entry], *, is_hidden: bool) -> None:
        # A hidden entity is shown to nobody. Its values are followed, since it may be exposed.
        self.entries = () if is_hidden else tuple(entries)
        self.is_followed = bool(entries)
        by_attribute: dict[str | None, list[Interest]] = {}
        for entry in entries:
            by_attribute.setdefault(entry.interest.attribute, []).append(entry.interest)
        self.sieves = [_Sieve(*item) for item in by_attribute.items()]
        self.attributes = list(filter(None, by_attribute))
        self.needs_past = any(entry.interest.needs_past for entry in entries)
        self.needs_reports = not all(entry.interest.needs_past for entry in entries)
        self.needs_traits = any(entry.interest.selector.needs_traits for entry in entries)


@dataclass(slots=True, eq=False)
class _Group:
    """The observers that have the same filter."""

    selector: Selector
    # Where it is filed: under entity ids, traits, or fragments of a pattern.
    keys: set[str]
    entries: dict[Watch, list[Entry]] = field(default_factory=dict)


class Index:
    """Files each filter under something that all its entities have, and remembers each route."""

    def __init__(self) -> None:
        self._groups: dict[tuple[str, ...], _Group] = {}
        self._filed: dict[str, dict[_Group, None]] = {}
        self._filters: dict[Watch, set[tuple[str, ...]]] = {}
        self._routes: dict[tuple[tuple[_Group, ...], bool, bool], Route] = {}
        # By entity id. Whoever sees an entity's traits change takes it out.
        self.known: dict[str, Route] = {}

    def __bool__(self) -> bool:
        return bool(self._groups)

    def put(self, watch: Watch, observers: Iterable[Observer]) -> None:
        """Make these the observers of a watch."""
        before = self._filters.pop(watch, set())
        for items in before:
            del self._groups[items].entries[watch]
        for observer in observers:
            if interest := observer.interest:
                group = self._groups.get(interest.items) or self._file(interest)
                group.entries.setdefault(watch, []).append(Entry(watch, observer, interest))
                self._filters.setdefault(watch, set()).add(interest.items)
        for items in before:
            if not self._groups[items].entries:
                self._unfile(self._groups.pop(items))
        if before or watch in self._filters:
            self._routes.clear()
            self.known.clear()

    def find(self, entity_id: str, traits: Traits) -> Route:
        """Return the route of an entity with some traits."""
        keys = ("", entity_id, *sorted(traits & self._filed.keys()), *_fragments(entity_id))
        nearby = {group: None for key in keys for group in self._filed.get(key, ())}
        groups = tuple(item for item in nearby if item.selector.matches(entity_id, traits))
        is_thermostat = entity_id.startswith(THERMOSTATS)
        if (key := (groups, HIDDEN in traits, is_thermostat)) not in self._routes:
            entries = [it for group in groups for own in group.entries.values() for it in own]
            if is_thermostat:
                entries = list(map(_for_a_thermostat, entries))
            self._routes[key] = Route(entries, is_hidden=HIDDEN in traits)
        return self._routes[key]

    def _file(self, interest: Interest) -> _Group:
        group = self._groups[interest.items] = _Group(interest.selector, set())
        for text in [item for item in interest.items if not item.startswith("!")] or ["*"]:
            for key in self._keys_for(text):
                group.keys.add(key)
                self._filed.setdefault(key, {})[group] = None
        return group

    def _unfile(self, group: _Group) -> None:
        for key in group.keys:
            del self._filed[key][group]
            if not self._filed[key]:
                del self._filed[key]

    def _keys_for(self, text: str) -> list[str]:
        """Return keys, one of which each entity of an item has, where the fewest others are."""
        item = Item.parse(text)
        choices = [
            [trait(it.facet, value) for value in it.values] for it in item.required if it.facet
        ]
        if not choices and item.is_plain:
            fragments = [part for piece in text.split("*") for part in _fragments(piece)]
            choices = [[part] for part in reversed(fragments)] if "*" in text else [[text]]
        return min(
            choices,
            key=lambda keys: sum(len(self._filed.get(key, ())) for key in keys),
            default=[""],
        )


def _for_a_thermostat(entry: Entry) -> Entry:
    """Follow every change of its reading, whose unit no state names."""
    if (attribute := entry.interest.thermostat_attribute) is None:
        return entry
    return entry._replace(interest=entry.interest._replace(attribute=attribute, states=None))


def _fragments(text: str) -> list[str]:
    starts = range(len(text) - _FRAGMENT_LENGTH + 1)
    return [text[start : start + _FRAGMENT_LENGTH] for start in starts]
