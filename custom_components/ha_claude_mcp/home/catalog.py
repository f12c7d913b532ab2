"""A snapshot of the entities that a caller may read, for lookups off the event loop."""

import asyncio
from collections.abc import Iterable
from difflib import get_close_matches
from functools import cached_property
import heapq
from itertools import batched
from operator import attrgetter

from homeassistant.core import HomeAssistant, State
from homeassistant.helpers import area_registry as ar, entity_registry as er

from ..const import DOMAIN
from .access import Access
from .energy_items import ENERGY_ITEMS, energy_text
from .items import KNOWN_VALUES, Facet
from .listing import Group, Lister, Listing
from .traits import NO_TRAITS, OWN, Traits
from .words import Phrase, fold_name, searched_text, singular, text_of

__all__ = ["Catalog", "Listing", "area_of", "fold_name", "is_own_entity"]

_SUGGESTIONS = 5
# Listing this many entities for the first time holds the event loop for a few milliseconds.
_ENTITIES_PER_TURN = 250


def is_own_entity(hass: HomeAssistant, entity_id: str) -> bool:
    """Tell whether an entity is this integration's. A subscription has to name those."""
    entry = er.async_get(hass).async_get(entity_id)
    return entry is not None and entry.platform == DOMAIN


def area_of(hass: HomeAssistant, entity_id: str) -> ar.AreaEntry | None:
    """Return an entity's own area, or else the one that it inherits from its device."""
    if not (entry := er.async_get(hass).async_get(entity_id)):
        return None
    area_id = er.async_get_effective_area_id(hass, entry)
    return ar.async_get(hass).async_get_area(area_id) if area_id else None


class Catalog:
    """Finds listings by name, and suggests some for a wrong one."""

    def __init__(
        self,
        listings: Iterable[Listing],
        places: Iterable[Group] = (),
        temperature_unit: str | None = None,
    ) -> None:
        # The home's, in which thermostats give their temperatures.
        self.temperature_unit = temperature_unit
        self.listings = {listing.id: listing for listing in listings}
        # Areas, floors and labels that the caller may know of even if they hold nothing.
        self.places = tuple(places)

    @classmethod
    async def async_snapshot(cls, access: Access, states: list[State] | None = None) -> Catalog:
        """List every readable entity, or just some, letting other work run in between."""
        lister = Lister.current(access.hass)
        reads_everything = access.reads_everything
        if states is None:
            states = access.hass.states.async_all()
        listings: list[Listing] = []
        for batch in batched(states, _ENTITIES_PER_TURN, strict=False):
            readable = (s for s in batch if reads_everything or access.may_read(s.entity_id))
            listings += map(lister.listing, readable)
            await asyncio.sleep(0)
        places = lister.places.values() if reads_everything else ()
        return cls(listings, places, access.hass.config.units.temperature_unit)

    @cached_property
    def selectable(self) -> list[Listing]:
        """Return what patterns, facets and words can select, in the order of ids."""
        others = (listing for listing in self.listings.values() if OWN not in listing.traits)
        return sorted(others, key=attrgetter("id"))

    @cached_property
    def _ids_by_name(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for listing in self.listings.values():
            for name in set(map(fold_name, listing.names)):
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
    def _kinds(self) -> dict[Facet, set[str]]:
        return {
            Facet.CLASS: {item.device_class for item in self.selectable if item.device_class},
            Facet.DOMAIN: {item.domain for item in self.selectable if item.state},
        }

    @cached_property
    def _texts(self) -> list[tuple[str, str]]:
        return [(listing.id, searched_text(listing)) for listing in self.selectable]

    @cached_property
    def _area_text(self) -> str:
        areas = (group for group in self._groups if group.facet is Facet.AREA)
        return text_of(name for area in areas for name in (area.name, *area.aliases))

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

    def holding(self, words: str) -> list[str]:
        """Return the ids whose names, device, area, floor, class and domain hold all the words."""
        phrase = Phrase.parse(words)
        # 主臥室 is one room, and not the 主臥 and 室 of 主臥浴室.
        may_split = not phrase.is_in(self._area_text, may_split=False)
        return [key for key, text in self._texts if phrase.is_in(text, may_split=may_split)]

    def spelling(self, text: str) -> list[str]:
        """Return the ids whose name, or whose device's or area's, has this very text as a word."""
        if "*" in text or text.lower().partition(".")[0] in KNOWN_VALUES[Facet.DOMAIN]:
            return []
        wanted = f" {fold_name(text)} "

        def has_it(listing: Listing) -> bool:
            names = (*listing.names, *(group.name for group in listing.groups))
            return any(wanted in f" {fold_name(name)} " for name in names)

        return [key for key in self.holding(text) if has_it(self.listings[key])]

    def completions(self, start: str) -> list[str]:
        """Return the words that begin so, unless it is a whole word itself."""
        texts = (text for _, text in self._texts if f" {start}" in text)
        found = {word for text in texts for word in text.split() if word.startswith(start)}
        return [] if start in found else sorted(found, key=lambda word: (len(word), word))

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
            return [group.id for group in self.groups_called(facet, name)]
        known = {fold_name(value): value for value in KNOWN_VALUES[facet] | self._kinds[facet]}
        found = known.get(fold_name(name)) or known.get(singular(fold_name(name)))
        return [found] if found else []

    def suggest_values(self, facet: Facet, name: str) -> list[str]:
        """Return a few of a facet's values that a wrong one may have meant."""
        names = self._kinds.get(facet) or {g.name for g in self._groups if g.facet is facet}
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


def _object_id(item: str) -> str:
    return item.replace(":", ".").partition(".")[2] or item


def _pairs(label: str) -> set[str]:
    padded = f" {label} "
    return {padded[index : index + 2] for index in range(len(padded) - 1)}
