"""Picks, among entities that tell of one door, battery or consumer, the one that stands for it."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from ..common.validators import to_number
from .evidence import Entity
from .states import says_low
from .things import WAYS_IN
from .values import Reading
from .words import Word, read_name

# Words that do not tell one of a device's meters, batteries or contacts from another.
_SAME_METER = frozenset(
    ("filler", "sensing", "energy", "power", "metering", "period", "reverse", "grid", "phase")
)
_SAME_THING = frozenset(("filler", "generic", "about"))
# These copy or add up another sensor, and join its device.
_COPYING_PLATFORMS = ("battery_notes", "integration", "powercalc", "template", "utility_meter")
# Below this, a level is low enough to speak for its flag, which would be a second alert.
AMPLE_PERCENT = 20

# By id, the entities that stand for the same thing in its place. Empty for one that does itself.
type Leaders = dict[str, tuple[str, ...]]


def lead_contacts(entities: list[Entity]) -> Leaders:
    """Let a cover or a lock stand for its contact, and a contact for a variant such as its tilt.

    Any other two are two doors, as losing one is far worse than having it twice.
    """
    leaders: Leaders = {}
    for alike in _by_part(entities):
        words = {item.id: {word.text for word in read_name(item.name).words} for item in alike}
        for entity in alike:
            is_a_contact = entity.domain == "binary_sensor"
            leaders[entity.id] = tuple(
                other.id
                for other in (alike if is_a_contact else ())
                if other.domain != entity.domain
                or ("about" in entity.signs and words[other.id] < words[entity.id])
            )
    return leaders


def lead_batteries(entities: list[Entity]) -> Leaders:
    """Let a battery's level stand for its copies, and those for its flags."""
    leaders: Leaders = {}
    for alike in _by_part(entities):
        ahead: tuple[str, ...] = ()
        while rest := [item for item in alike if item.id not in ahead]:
            best = tuple(item.id for item in _best_of(rest))
            leaders |= dict.fromkeys(best, ahead)
            ahead += best
    return leaders


def knows_it_is_low(leader: Reading | None) -> bool:
    """Tell whether the entity that stands for a battery leaves its flag nothing to add.

    Many devices report 100% until they die, or never a level, and warn only with a flag.
    """
    if leader is None:
        return False
    level = to_number(leader.state)
    return says_low("battery", leader.state) if level is None else level < AMPLE_PERCENT


def lead_meters(meters: list[Entity], listed: Collection[str]) -> Leaders:
    """Choose each consumer's energy meter, and its power behind that. The rest are left out."""
    leaders: Leaders = {}
    ahead: list[Entity] = []
    for meter_class in ("energy", "power"):
        parts = _by_part(item for item in meters if item.meter_class == meter_class)
        best = [item for alike in parts for item in _best_of(alike, listed)]
        # A meter that names no part of the device counts all of them.
        whole = [item for item in best if not part_of(item)]
        are_parts_listed = any(item.id in listed and item not in whole for item in best)
        best = [
            it for it in best if it.id in listed or not whole or (it in whole) != are_parts_listed
        ]
        for item in best:
            own = (it.id for it in ahead if not are_channels(part_of(it), part_of(item)))
            leaders[item.id] = tuple(own)
        ahead = best
    return leaders


def are_channels(one: frozenset[str], other: frozenset[str]) -> bool:
    """Tell whether two sets of words differ only in a number that each of them has."""
    return bool(one - other and other - one) and all(word.isdigit() for word in one ^ other)


def part_of(entity: Entity) -> frozenset[str]:
    """Return the words that say which of a device's doors, batteries or channels this is."""
    words: Iterable[Word] = read_name(entity.made_name or entity.given_name).words
    if entity.meter_class:
        same = _SAME_METER | {"generic"} if entity.made_name else _SAME_METER
    elif "battery" in (entity.device_class, *entity.signs):
        same = _SAME_THING | {"battery"}
        if entity.platform == "battery_notes":
            words = ()
        elif entity.key:
            # The key is English in every home, but has no channel's number.
            words = (*read_name(entity.key).words, *(it for it in words if it.text.isdigit()))
    else:
        same = _SAME_THING
        words = (
            it for it in read_name(entity.name).words if not (it.names and it.names <= WAYS_IN)
        )
    return frozenset(word.text for word in words if word.meanings.isdisjoint(same))


def _by_part(entities: Iterable[Entity]) -> Iterable[list[Entity]]:
    parts: defaultdict[frozenset[str], list[Entity]] = defaultdict(list)
    for entity in entities:
        parts[part_of(entity)].append(entity)
    return parts.values()


def _best_of(alike: list[Entity], listed: Collection[str] = ()) -> list[Entity]:
    def rank(entity: Entity) -> tuple[object, ...]:
        return (
            entity.id not in listed,
            # A level says more than a word or a flag.
            entity.domain == "binary_sensor",
            not entity.unit,
            bool(entity.signs & {"about", "period", "phase"}),
            entity.platform in _COPYING_PLATFORMS,
            len(entity.key or entity.made_name),
            entity.key or entity.made_name,
        )

    # Those with the very same key or name are a device's channels.
    best = min(map(rank, alike))
    return [item for item in alike if rank(item) == best or item.id in listed]
