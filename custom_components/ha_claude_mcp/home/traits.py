"""What a selector can know of an entity: its places, labels, device, class, domain and kinds."""

from collections.abc import Callable, Collection
from dataclasses import replace

from .items import BATTERY_FLAG, Facet
from .things import Kind, Thing, thing_of

# Such as `area:kitchen`, with ids as values, and the marks below.
type Traits = frozenset[str]

NO_TRAITS: Traits = frozenset()
# Hidden, diagnostic or configuration. An area, floor or device does not select these by itself.
SECONDARY = "secondary"
# This integration's own, which only an item that names them selects.
OWN = "own"
# Not exposed, where only exposed entities may be watched. Only the watches' home adds it.
HIDDEN = "hidden"
# Its class suggests a kind that it is not.
STRAY = "stray"
# A contact that may be on a door or on a window. It takes both kinds to select it.
UNSURE = "unsure"
# An appliance's power, where it also has an energy meter. It takes a class to select it.
SPARE = "spare"
# Its kinds also depend on entities of other devices.
RELATIVE = "relative"
# A person has chosen it as the temperature or humidity of an area.
AREAS_OWN = "area's own"
# These have a value, as facets do.
NICKNAME = "nickname"
_BEHIND = "behind"
SUPPLY = "supply"
READ_AS = "read as"


def trait(facet: str, value: str) -> str:
    """Return the trait that a term's value asks for."""
    return f"{facet}:{value}"


A_BATTERY = trait(Facet.KIND, Kind.BATTERY)
A_BATTERY_FLAG = trait(Facet.KIND, BATTERY_FLAG)


def values_in(traits: Traits, facet: str) -> list[str]:
    """Return an entity's values of one facet."""
    prefix = trait(facet, "")
    return [item.removeprefix(prefix) for item in traits if item.startswith(prefix)]


def own_label(label_id: str) -> str:
    """Return the trait of a label that is on the entity itself, not on its device or area."""
    return f"own label:{label_id}"


def kind_traits(kind: Kind, leaders: Collection[str]) -> set[str]:
    """Return the traits of a kind, for which other entities may stand in this one's place."""
    behind = {trait(_BEHIND, f"{kind} {entity_id}") for entity_id in leaders}
    if behind and kind is not Kind.APPLIANCE:
        return behind
    return {trait(Facet.KIND, kind), *behind, *([SPARE] if behind else [])}


def leaders_in(traits: Traits) -> list[str]:
    """Return the entities that stand for an entity's thing."""
    return [value.partition(" ")[2] for value in values_in(traits, _BEHIND)]


def speaks_for_a_battery(traits: Traits) -> bool:
    """Tell whether a battery's entity is ever shown or told. A copy of its level is not."""
    return A_BATTERY in traits or A_BATTERY_FLAG in traits


def as_seen(traits: Traits, may_read: Callable[[str], bool]) -> Traits:
    """Give an entity the kinds for which a reader may read none of those that stand for it."""
    pairs = [value.split(" ", 1) for value in values_in(traits, _BEHIND)]
    kinds = {kind for kind, _ in pairs} - {kind for kind, key in pairs if may_read(key)}
    return (traits - {SPARE}) | {trait(Facet.KIND, kind) for kind in kinds} if kinds else traits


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
