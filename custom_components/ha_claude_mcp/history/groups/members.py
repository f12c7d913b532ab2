"""Sorts a selection into groups, and leaves out what would count twice."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from homeassistant.const import ATTR_ENTITY_ID

from ...common.errors import RefusedError
from ...common.text import Text, listed
from ...home.evidence import signs_in
from ...home.meters import Supply
from ...home.things import Kind
from ...home.traits import leaders_in
from ..energy.settings import GRID, HOME, METERS, UNMETERED, EnergySettings, nested_devices
from ..models import Group, Query, Selection, Target
from ..problems import Problem
from .quantities import Electricity, one_for_each_flow, quantity_of

_ALL = "all"
_MOST_NAMED = 4
_AIR = frozenset((Kind.TEMPERATURE, Kind.HUMIDITY))
_OUTDOORS = frozenset(("garden", "outdoors", "outside"))


def grouped(selection: Selection, query: Query, energy: EnergySettings) -> Selection:
    """Return the selection with groups in place of its entities, if the query asks for that."""
    if not (facet := query.group_by):
        return selection
    if query.threshold or query.period == "raw":
        raise RefusedError(Text("history.group_has_no_rows"))
    selected = [item for item in selection.items if isinstance(item, Target)]
    given = set(map(str.lower, query.items))
    # An attribute is each entity's own, whatever stands for its state.
    targets = selected if query.attribute else one_for_each_flow(selected, energy, given=given)
    places: defaultdict[tuple[str, str], list[Target]] = defaultdict(list)
    for target in targets:
        for place in _places_of(target, facet):
            places[place].append(target)
    groups = []
    for (key, name), members in places.items():
        # Labels overlap by their nature, so none gives up a part to another.
        group = _group(name, members, members if facet == "label" else targets, energy)
        groups.append(Target(key, None, group=group))
    kept = {member.id for group in groups for member in group.members}
    notes = list(selection.notes)
    if doubles := [target.id for target in selected if target.id not in kept]:
        notes.append(f"Left out, so as not to count twice: {listed(doubles, limit=_MOST_NAMED)}.")
    if outdoors := [key for group in groups for key in _outdoors_among(group.members)]:
        named = listed(dict.fromkeys(outdoors), limit=_MOST_NAMED)
        notes.append(f"Outdoor air is averaged in too: {named}. A ! leaves it out.")
    problems = [item for item in selection.items if isinstance(item, Problem)]
    return replace(selection, items=[*groups, *problems], nested={}, notes=notes)


def _places_of(target: Target, facet: str) -> list[tuple[str, str]]:
    """Return the key and the name of each group that an entity is in."""
    if facet == _ALL:
        return [(_ALL, "All")]
    groups = target.listing.groups if target.listing else ()
    found = [(f"{facet}:{group.id}", group.name) for group in groups if group.facet == facet]
    return found or [(f"{facet}:(none)", f"No {facet}")]


def _group(
    name: str, selected: list[Target], everyone: list[Target], energy: EnergySettings
) -> Group:
    """Return a group of those that are no part of another."""
    # The dashboard knows a plug by its energy meter, and that may stand behind its power.
    by_meter = {next(iter(leaders_in(it.traits)), it.id): it for it in everyone}
    ids = {target.id for target in selected}
    within: defaultdict[str, list[Target]] = defaultdict(list)
    elsewhere: defaultdict[str, list[Target]] = defaultdict(list)
    for child, parent in nested_devices(energy, by_meter).items():
        if (whole := by_meter[parent].id) in ids:
            (within if by_meter[child].id in ids else elsewhere)[whole].append(by_meter[child])
    covered = {part.id for parts in within.values() for part in parts}
    # The widest sum comes first, and takes the narrower ones in.
    for target in sorted(selected, key=lambda it: (it.id != HOME, it.id not in METERS)):
        if target.id not in covered:
            parts = [it for it in _parts_of(target, selected, energy) if it is not target]
            within[target.id] += (part for part in parts if part.id not in covered)
            covered.update(part.id for part in parts)
    members = tuple(target for target in selected if target.id not in covered)
    return Group(
        name=name,
        members=members,
        within=dict(within),
        elsewhere=dict(elsewhere),
        is_alike=len({quantity_of(member, energy) for member in members} - {None}) <= 1,
    )


def _parts_of(whole: Target, others: list[Target], energy: EnergySettings) -> Iterable[Target]:
    """Return those that a sum holds."""
    supply = whole.listing.supply if whole.listing else None
    held = whole.state.attributes.get(ATTR_ENTITY_ID) if whole.state else None
    if whole.id.startswith("sensor.") and isinstance(held, list | tuple):
        return (other for other in others if other.id in held)
    if whole.id == UNMETERED:
        metered = {device.statistic_id for device in energy.devices}
        unlisted = (it for it in others if metered.isdisjoint((it.id, *leaders_in(it.traits))))
        return (it for it in unlisted if it.is_appliance)
    if whole.id == HOME:
        return (other for other in others if isinstance(quantity_of(other, energy), Electricity))
    sources = (
        [flow.statistic_id for flow in METERS[whole.id].flows(energy)] if whole.id in METERS else []
    )
    if whole.id == GRID or supply in (Supply.HOME, Supply.GRID):
        held = (UNMETERED, *sources, *(device.statistic_id for device in energy.devices))
        return (other for other in others if other.is_appliance or other.id in held)
    return (other for other in others if other.id in sources) if sources else ()


def _outdoors_among(members: Iterable[Target]) -> list[str]:
    """Return the sensors that are outside, if they are averaged with some that are not."""
    air = [it.listing for it in members if it.listing and _AIR.intersection(it.listing.kinds)]
    found = [it.id for it in air if signs_in(f"{it.name} {it.area_name or ''}") & _OUTDOORS]
    return found if len(found) < len(air) else []
