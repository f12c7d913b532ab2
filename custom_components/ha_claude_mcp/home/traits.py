"""What a selector can know of an entity: its places, labels, device, class, domain and kinds."""

from dataclasses import replace

from .items import Facet
from .things import Thing, thing_of

# Such as `area:kitchen`, with ids as values, and the marks below.
type Traits = frozenset[str]

NO_TRAITS: Traits = frozenset()
# Hidden, diagnostic or configuration. An area, floor or device does not select these by itself.
SECONDARY = "secondary"
# This integration's own, which only an item that names them selects.
OWN = "own"
# Not exposed, where only exposed entities may be watched. Only the watches' home adds it.
HIDDEN = "hidden"
# These are the fields of its `Role`.
STRAY = "stray"
SPARE = "spare"
RELATIVE = "relative"
AREAS_OWN = "area's own"
CAR = "car"
SUPPLY = "supply"
READ_AS = "read as"


def trait(facet: str, value: str) -> str:
    """Return the trait that a term's value asks for."""
    return f"{facet}:{value}"


def values_in(traits: Traits, facet: str) -> list[str]:
    """Return an entity's values of one facet."""
    prefix = trait(facet, "")
    return [item.removeprefix(prefix) for item in traits if item.startswith(prefix)]


def own_label(label_id: str) -> str:
    """Return the trait of a label that is on the entity itself, not on its device or area."""
    return f"own label:{label_id}"


def class_in(traits: Traits) -> str | None:
    """Return an entity's own device class."""
    return next(iter(values_in(traits, Facet.CLASS)), None)


def class_meant(traits: Traits) -> str | None:
    """Return the class by which to read an entity: the one that its name gives, or its own."""
    return next(iter(values_in(traits, READ_AS)), None) or class_in(traits)


def thing_in(entity_id: str, traits: Traits) -> Thing:
    """Return what an entity is to the household. Rain is no alarm, and a car's door no opening."""
    thing = thing_of(entity_id, class_meant(traits))
    return replace(thing, kinds=(), alarm=None, is_danger=False) if STRAY in traits else thing
