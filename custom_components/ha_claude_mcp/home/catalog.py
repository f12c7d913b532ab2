"""A snapshot of the entities that a caller may read, for lookups off the event loop."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import cached_property, partial
import heapq
from operator import attrgetter
import time
from typing import NamedTuple

from homeassistant.core import HomeAssistant, State
from homeassistant.helpers import area_registry as ar, entity_registry as er

from ..common.text import core_text
from .access import Access
from .energy_items import ENERGY_ITEMS, energy_text
from .items import KNOWN_VALUES, Facet, Term
from .listing import Group, Lister, Listing
from .stand_ins import knows_it_is_low
from .states import says_low
from .things import CLASSES_BY_DOMAIN, KNOWN_DOMAINS, thing_of
from .traits import (
    A_BATTERY_FLAG,
    NICKNAME,
    NO_TRAITS,
    OWN,
    Traits,
    speaks_for_a_battery,
    values_in,
)
from .words import Name, Word, fold_name, read_name, singular

__all__ = ["Catalog", "Listing", "area_of", "fold_name"]

_SUGGESTIONS = 5
_SECONDS_A_TURN = 0.005
_NO_NAME = read_name("")


def area_of(hass: HomeAssistant, entity_id: str) -> ar.AreaEntry | None:
    """Return an entity's own area, or else the one that it inherits from its device."""
    if not (entry := er.async_get(hass).async_get(entity_id)):
        return None
    area_id = er.async_get_effective_area_id(hass, entry)
    return ar.async_get(hass).async_get_area(area_id) if area_id else None


class Names(NamedTuple):
    """What words can find an entity by."""

    # Its kinds, class and domain.
    sort: Name
    # Those, its names and its device's.
    own: Name
    # Those, its area's and its floor's.
    all: Name


class Catalog:
    """Finds listings by name, and suggests some for a wrong one."""

    def __init__(
        self,
        listings: Iterable[Listing],
        places: Iterable[Group] = (),
        temperature_unit: str | None = None,
        translations: Mapping[tuple[str, str | None], str] | None = None,
    ) -> None:
        # The home's, in which thermostats give their temperatures.
        self.temperature_unit = temperature_unit
        self.listings = {listing.id: listing for listing in listings}
        # Areas, floors and labels that the caller may know of even if they hold nothing.
        self.places = tuple(places)
        # What the home's language calls each domain, and each class in one.
        self.translations = translations or {}
        self._names: dict[str, Names] = {}

    @classmethod
    async def async_snapshot(cls, access: Access, states: list[State] | None = None) -> Catalog:
        """List every readable entity, or just some, letting other work run in between."""
        lister = Lister.current(access.hass)
        reads_everything = access.reads_everything
        if states is None:
            states = access.hass.states.async_all()
        listings: list[Listing] = []
        turn_ends = time.thread_time() + _SECONDS_A_TURN
        for count, state in enumerate(states):
            if reads_everything or access.may_read(state.entity_id):
                listing = lister.listing(state)
                if A_BATTERY_FLAG in listing.traits and says_low(listing.class_meant, state.state):
                    listing = listing.seen_by(partial(_shows_low_battery, access, lister))
                listings.append(listing if reads_everything else listing.seen_by(access.may_read))
            if not count % 8 and time.thread_time() > turn_ends:
                await asyncio.sleep(0)
                turn_ends = time.thread_time() + _SECONDS_A_TURN
        places = lister.places.values() if reads_everything else ()
        unit = access.hass.config.units.temperature_unit
        return cls(listings, places, unit, _translations(access.hass))

    def with_more(self, listings: Iterable[Listing]) -> Catalog:
        """Return a catalog that also has these."""
        both = [*self.listings.values(), *listings]
        return Catalog(both, self.places, self.temperature_unit, self.translations)

    @cached_property
    def selectable(self) -> list[Listing]:
        """Return what patterns, facets and words can select, in the order of ids."""
        others = (listing for listing in self.listings.values() if OWN not in listing.traits)
        return sorted(others, key=attrgetter("id"))

    @cached_property
    def _ids_by_name(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for listing in self.listings.values():
            for name in set(map(fold_name, listing.names)) - {""}:
                index.setdefault(name, []).append(listing.id)
        return index

    @cached_property
    def _groups(self) -> set[Group]:
        return {*self.places, *(group for item in self.selectable for group in item.groups)}

    @cached_property
    def _groups_by_name(self) -> dict[tuple[Facet, str], list[Group]]:
        index: dict[tuple[Facet, str], list[Group]] = {}
        for group in sorted(self._groups, key=attrgetter("id")):
            for name in set(map(fold_name, (group.id, group.name, *group.aliases))):
                index.setdefault((group.facet, name), []).append(group)
        return index

    @cached_property
    def _sorts(self) -> dict[Facet, set[str]]:
        return {
            Facet.CLASS: {item.device_class for item in self.selectable if item.device_class},
            Facet.DOMAIN: {item.domain for item in self.selectable if item.state},
            Facet.KIND: {*KNOWN_VALUES[Facet.KIND]},
        }

    @cached_property
    def _kinds_by_word(self) -> dict[str, frozenset[str]]:
        """Return the kinds that core's words name, for a language that the vocabulary lacks."""
        found: dict[str, frozenset[str]] = {}
        for (domain, device_class), text in self.translations.items():
            kinds, words = thing_of(f"{domain}.", device_class).kinds, read_name(text).words
            if kinds and kinds[0] == (device_class or domain) and len(words) == 1:
                found[words[0].text] = frozenset(kinds[:1])
        return found

    @cached_property
    def _labels(self) -> list[tuple[str, str, set[str]]]:
        return [
            (label, listing.id, _pairs(label))
            for listing in self.listings.values()
            for label in {fold_name(name) for name in (_object_id(listing.id), *listing.names)}
        ]

    def named(self, name: str) -> list[str]:
        """Return the ids whose name or alias is exactly this."""
        return sorted(self._ids_by_name.get(fold_name(name), ()))

    def words_of(self, text: str) -> list[Word]:
        """Return the words that count in what somebody typed."""
        return [
            word
            if word.meanings
            else word._replace(meanings=self._kinds_by_word.get(word.text, word.meanings))
            for word in read_name(text).words
            if "filler" not in word.meanings
        ]

    def names(self, listing: Listing) -> Names:
        """Return what words can find an entity by."""
        if listing.id not in self._names:
            domain, device_class = listing.domain if listing.state else "", listing.device_class
            translated = (self.translations.get((domain, key)) for key in (None, device_class))
            electricity = "electricity" if device_class in ("energy", "power") else None
            sort = _joined(
                (
                    *listing.kinds,
                    electricity,
                    device_class,
                    listing.class_meant,
                    domain,
                    *translated,
                )
            )

            def texts(*facets: Facet) -> list[str]:
                groups = (group for group in listing.groups if group.facet in facets)
                return [text for group in groups for text in (group.name, *group.aliases)]

            own = _joined(
                (*listing.names, *texts(Facet.DEVICE), *values_in(listing.traits, NICKNAME)), sort
            )
            self._names[listing.id] = Names(sort, own, _joined(texts(Facet.AREA, Facet.FLOOR), own))
        return self._names[listing.id]

    def holding(self, words: Sequence[Word]) -> list[Listing]:
        """Return those whose names, device, area, floor, kind, class and domain hold all words."""
        listings = self.selectable if words else []
        return [item for item in listings if all(map(self.names(item).all.holds, words))]

    def place_called(self, words: Sequence[Word]) -> Term | None:
        """Return the areas, or else the floors, whose name is these words and no more."""
        for facet in (Facet.AREA, Facet.FLOOR):
            if groups := self._groups_meant(facet, words):
                return Term(facet, tuple(group.id for group in groups))
        return None

    def _groups_meant(self, facet: Facet, words: Sequence[Word]) -> list[Group]:
        """Return the groups that have a name of the same meaning, in any language."""
        typed = Name.of_words(words)

        def is_it(text: str) -> bool:
            name = read_name(text)
            return all(map(name.holds, words)) and all(
                typed.holds(word) or "room" in word.meanings for word in self.words_of(text)
            )

        groups = (group for group in self._groups if group.facet is facet and words)
        found = [group for group in groups if any(map(is_it, (group.name, *group.aliases)))]
        return sorted(found, key=attrgetter("id"))

    def spelling(self, text: str) -> list[str]:
        """Return the ids whose name, or whose device's or area's, has this very text as a word."""
        if "*" in text or text.lower().partition(".")[0] in KNOWN_VALUES[Facet.DOMAIN]:
            return []
        wanted = f" {fold_name(text)} "

        def has_it(listing: Listing) -> bool:
            names = (*listing.names, *(group.name for group in listing.groups))
            return any(wanted in f" {fold_name(name)} " for name in names)

        return [item.id for item in self.holding(self.words_of(text)) if has_it(item)]

    def traits(self, item_id: str) -> Traits:
        """Return a listing's traits, or none for an id that is not listed."""
        listing = self.listings.get(item_id)
        return listing.traits if listing else NO_TRAITS

    def names_of(self, ids: Iterable[str]) -> dict[str, str]:
        """Return the names of those that are listed."""
        return {key: self.listings[key].name for key in ids if key in self.listings}

    def groups_called(self, facet: Facet, name: str) -> list[Group]:
        """Return the areas, floors, labels or devices whose id, name or alias is exactly this."""
        if facet in KNOWN_VALUES:
            return []
        return self._groups_by_name.get((facet, fold_name(name)), [])

    def values_called(self, facet: Facet, name: str) -> list[str]:
        """Return the registry ids, the class or the domain that a facet's value stands for."""
        if facet not in KNOWN_VALUES:
            groups = self.groups_called(facet, name) or self._groups_meant(
                facet, self.words_of(name)
            )
            return [group.id for group in groups]
        known = {fold_name(value): value for value in KNOWN_VALUES[facet] | self._sorts[facet]}
        found = known.get(fold_name(name)) or known.get(singular(fold_name(name)))
        if not found and len(words := self.words_of(name)) == 1:
            found = (
                next(iter(words[0].names & {*known.values()}), None)
                if len(words[0].names) == 1
                else None
            )
        return [found] if found else []

    def suggest_values(self, facet: Facet, name: str) -> list[str]:
        """Return a few of a facet's values that a wrong one may have meant."""
        names = self._sorts.get(facet) or {g.name for g in self._groups if g.facet is facet}
        folded = {fold_name(known): known for known in sorted(names)}
        wanted = fold_name(name)[:60]
        close = [key for key in folded if wanted in key]
        close += get_close_matches(wanted, folded, _SUGGESTIONS, 0)
        return [folded[key] for key in dict.fromkeys(close)][:_SUGGESTIONS]

    def suggest(self, item: str) -> list[str]:
        """Return a few ids that a wrong id, pattern or name may have meant."""
        if energy_text(item):
            return list(ENERGY_ITEMS)
        domain = item.lower().partition(".")[0] + "."
        wanted = fold_name(_object_id(item).replace("*", " "))[:60]
        if not wanted:
            wanted_domain = domain.strip("*.")
            domains = {listing_id.partition(".")[0] for listing_id in self.listings}
            return [f"{name}.*" for name in get_close_matches(wanted_domain, sorted(domains), 2)]
        # Shared letter pairs pick a short list, because difflib is too slow for a whole home.
        pairs = _pairs(wanted)
        short_list = heapq.nlargest(
            40, self._labels, key=lambda row: len(pairs & row[2]) / len(pairs | row[2])
        )
        labels = list(dict.fromkeys(row[0] for row in short_list))
        close = get_close_matches(wanted, labels, _SUGGESTIONS * 2)
        close += [label for label in labels if wanted in label]
        found = [row[1] for label in close for row in short_list if row[0] == label]
        found.sort(key=lambda listing_id: not listing_id.startswith(domain))
        return list(dict.fromkeys(found))[:_SUGGESTIONS]


def _shows_low_battery(access: Access, lister: Lister, entity_id: str) -> bool:
    state = access.hass.states.get(entity_id)
    if not (state and access.may_read(entity_id) and knows_it_is_low(state)):
        return False
    return speaks_for_a_battery(lister.listing(state).seen_by(access.may_read).traits)


def _translations(hass: HomeAssistant) -> dict[tuple[str, str | None], str]:
    if hass.config.language.startswith("en"):
        return {}
    found = {
        (domain, device_class): core_text(
            hass, domain, "entity_component", f"{device_class or '_'}.name", hass.config.language
        )
        for domain in KNOWN_DOMAINS
        for device_class in (None, *CLASSES_BY_DOMAIN.get(domain, ()))
    }
    return {key: text for key, text in found.items() if text}


def _joined(texts: Iterable[str | None], start: Name = _NO_NAME) -> Name:
    return sum(map(read_name, filter(None, texts)), start)


def _object_id(item: str) -> str:
    return item.replace(":", ".").partition(".")[2] or item


def _pairs(label: str) -> set[str]:
    padded = f" {label} "
    return {padded[index : index + 2] for index in range(len(padded) - 1)}
