"""Counts entities by floor, area, label, class and domain."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

from homeassistant.core import HomeAssistant
from homeassistant.helpers import area_registry as ar, floor_registry as fr, label_registry as lr

from ...home.items import Facet
from ...home.listing import Listing


@dataclass(frozen=True, slots=True, kw_only=True)
class Outline:
    """How many entities have each trait, by the name that selects them."""

    counts: dict[Facet, Counter[str]]
    # The names of each floor's areas.
    areas_by_floor: dict[str, list[str]]


def count_traits(listings: Iterable[Listing]) -> Counter[str]:
    """Return how many of the entities have each trait."""
    return Counter(chain.from_iterable(listing.traits for listing in listings))


def async_outline(hass: HomeAssistant, traits: Counter[str]) -> Outline:
    """Name the counted traits. A place with none of these entities does not appear."""
    areas = ar.async_get(hass).async_list_areas()
    floors = {floor.floor_id: floor.name for floor in fr.async_get(hass).async_list_floors()}
    labels = {label.label_id: label.name for label in lr.async_get(hass).async_list_labels()}
    names: dict[Facet, dict[str, str]] = {
        Facet.FLOOR: floors,
        Facet.AREA: {area.id: area.name for area in areas},
        Facet.LABEL: labels,
        Facet.CLASS: {},
        Facet.DOMAIN: {},
    }
    counts: dict[Facet, Counter[str]] = {facet: Counter() for facet in names}
    for trait, count in sorted(traits.items()):
        prefix, _, value = trait.partition(":")
        if prefix in names:
            facet = Facet(prefix)
            counts[facet][names[facet].get(value, value)] += count
    areas_by_floor: dict[str, list[str]] = {}
    for area in areas:
        if area.floor_id in floors and area.name in counts[Facet.AREA]:
            areas_by_floor.setdefault(floors[area.floor_id], []).append(area.name)
    return Outline(counts=counts, areas_by_floor=areas_by_floor)
