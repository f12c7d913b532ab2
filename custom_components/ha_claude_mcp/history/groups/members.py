"""Sorts a selection into groups, and leaves out what would count twice."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace

from homeassistant.const import ATTR_ENTITY_ID

from ...common.errors import RefusedError
from ...common.text import Text, listed
from ...home.evidence import signs_in
from ...home.meters import Supply
from ...home.things import Kind
from ...home.traits import leaders_in
from ...home.units import conversion
from ..energy.settings import GRID, HOME, METERS, UNMETERED, EnergySettings, Role, nested_devices
from ..models import Group, Query, Selection, Target
from ..problems import Problem

_ALL = "all"
_MOST_NAMED = 4


def grouped(selection: Selection, query: Query, energy: EnergySettings) -> Selection:
    """Return the selection with groups in place of its entities, if the query asks for that."""
    if not (facet := query.group_by):
        return selection
    if query.threshold or query.period == "raw":
        raise RefusedError(Text("history.group_has_no_rows"))
    selected = [item for item in selection.items if isinstance(item, Target)]
    targets = _one_for_each_flow(selected, given=set(map(str.lower, query.items)))
    places: defaultdict[tuple[str, str], list[Target]] = defaultdict(list)
    for target in targets:
        for place in _places_of(target, facet):
            places[place].append(target)
    groups = []
    for (key, name), members in places.items():
        # Labels overlap by their nature, so none gives up a part to another.
        inside, deducted = _without_parts(members, members if facet == "label" else targets, energy)
        group = Group(name=name, members=tuple(inside), deducted=tuple(deducted))
        groups.append(Target(key, None, group=group))
    kept = {member.id for group in groups for member in group.members}
    notes = list(selection.notes)
    if doubles := [target.id for target in selected if target.id not in kept]:
        notes.append(f"Left out, so as not to count twice: {listed(doubles, limit=_MOST_NAMED)}.")
    problems = [item for item in selection.items if isinstance(item, Problem)]
    return replace(selection, items=[*groups, *problems], nested={}, notes=notes)


def _places_of(target: Target, facet: str) -> list[tuple[str, str]]:
    """Return the key and the name of each group that an entity is in."""
    if facet == _ALL:
        return [(_ALL, "All")]
    groups = target.listing.groups if target.listing else ()
    found = [(f"{facet}:{group.id}", group.name) for group in groups if group.facet == facet]
    return found or [(f"{facet}:(none)", f"No {facet}")]


def _unit(target: Target) -> str | None:
    return target.listing.unit if target.listing else None


def _supply(target: Target) -> Supply | None:
    return target.listing.supply if target.listing else None


def _is_appliance(target: Target) -> bool:
    return target.listing is not None and Kind.APPLIANCE in target.listing.kinds


def _is_a_consumer(target: Target) -> bool:
    """Tell an appliance, or a room's own meter whose name says no more than "Energy"."""
    listing = target.listing
    if listing is None or _is_appliance(target):
        return listing is not None
    is_plain = not (listing.device or listing.supply or "period" in signs_in(listing.name))
    return is_plain and listing.area_name is not None


def _is_power(target: Target) -> bool:
    return conversion(_unit(target), "kW") is not None


def _is_electric(target: Target) -> bool:
    if meter := METERS.get(target.id):
        return meter.added not in ((Role.GAS,), (Role.WATER,))
    has_unit = _is_power(target) or conversion(_unit(target), "kWh") is not None
    is_known = has_unit or _is_appliance(target) or _supply(target) is not None
    return is_known and _supply(target) is not Supply.OTHER_FUEL


def _one_for_each_flow(targets: list[Target], *, given: Collection[str]) -> list[Target]:
    """Keep one of the entities that measure the same, such as a plug's power and its energy."""
    ids = {target.id for target in targets}
    targets = [target for target in targets if ids.isdisjoint(leaders_in(target.traits))]
    if any(map(_is_appliance, targets)):
        # The house's own meters, and copies, have only been swept up with the appliances.
        targets = [
            target
            for target in targets
            if target.id in given or _is_a_consumer(target) or not _is_electric(target)
        ]
    best: dict[object, tuple[bool, ...]] = {}
    for target in targets:
        best[_flow(target)] = min(_rank(target), best.get(_flow(target), _rank(target)))
    return [it for it in targets if _is_appliance(it) or _rank(it) == best[_flow(it)]]


def _flow(target: Target) -> object:
    """Return what is the same for the meters of one device that may count the same thing."""
    listing = target.listing
    if not (listing and listing.device and listing.state):
        return target.id
    if _is_electric(target):
        return listing.device.id, listing.supply, "export" in signs_in(listing.name)
    is_meter = str(listing.state.attributes.get("state_class")).startswith("total")
    return (listing.device.id, listing.device_class) if is_meter else target.id


def _rank(target: Target) -> tuple[bool, ...]:
    """Put a whole, lasting meter before that of a phase or a day, and before a power."""
    signs = signs_in(target.listing.name if target.listing else "")
    return _is_power(target), "phase" in signs, "period" in signs


def _without_parts(
    members: list[Target], everyone: list[Target], energy: EnergySettings
) -> tuple[list[Target], list[Target]]:
    """Return the members that are no part of another, and their parts in other groups."""
    # The dashboard knows a plug by its energy meter, and that may stand behind its power.
    by_meter = {next(iter(leaders_in(it.traits)), it.id): it for it in everyone}
    ids = {member.id for member in members}
    nested = nested_devices(energy, by_meter).items()
    parts = [by_meter[child] for child, parent in nested if by_meter[parent].id in ids]
    covered = {part.id for part in parts}
    for member in sorted(members, key=lambda member: member.id != HOME):
        if member.id not in covered:
            covered.update(key for key in _parts_of(member, members, energy) if key != member.id)
    inside = [member for member in members if member.id not in covered]
    return inside, [part for part in parts if part.id not in ids]


def _parts_of(whole: Target, members: list[Target], energy: EnergySettings) -> Iterator[str]:
    """Yield the ids of what a sum holds."""
    if whole.state and whole.state.domain == "sensor" and ATTR_ENTITY_ID in whole.state.attributes:
        held = whole.state.attributes[ATTR_ENTITY_ID]
        yield from map(str, held) if isinstance(held, list | tuple) else ()
    elif whole.id == HOME:
        yield from (member.id for member in members if _is_electric(member))
    elif whole.id == UNMETERED:
        metered = {device.statistic_id for device in energy.devices}
        for member in filter(_is_appliance, members):
            if metered.isdisjoint((member.id, *leaders_in(member.traits))):
                yield member.id
    elif meter := METERS.get(whole.id):
        yield from (flow.statistic_id for flow in meter.flows(energy))
        yield from (member.id for member in members if whole.id == GRID and _is_appliance(member))
    elif _supply(whole) in (Supply.HOME, Supply.GRID):
        yield from (member.id for member in members if _is_appliance(member))
