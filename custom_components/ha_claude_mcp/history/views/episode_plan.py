"""Decides what an episode is for each selected entity, before anything is read."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from ...common.validators import to_number
from ...home.catalog import Catalog
from ...home.conditions import GAP_STATES, Threshold, state_key
from ...home.power import RUNNING_PAUSE_SECONDS, running_threshold
from ...home.states import is_among
from ...home.things import is_total, thing_of
from ...home.units import conversion
from ..aggregate.episodes import EpisodeRule
from ..models import Query, Target

_ELECTRIC_UNITS = ("V", "mV", "A", "mA", "Hz", "VA", "var", "dBm", "lqi")

type _ByDevice = dict[frozenset[str], list[Target]]


@dataclass(frozen=True, slots=True, kw_only=True)
class Subject:
    """An entity, and what an episode of it is: `states` or `threshold`."""

    target: Target
    rule: EpisodeRule
    states: tuple[str, ...] = ()
    # What is read in place of the state.
    attribute: str | None = None
    # The power or energy sensor that tells what an episode used.
    energy_from: Target | None = None
    # The energy meter whose hours stand in for a power that has no statistics. It may be `target`.
    meter: Target | None = None

    @property
    def is_meter(self) -> bool:
        """Tell whether its episodes are the runs that an energy meter's hours show."""
        return self.meter is self.target

    @property
    def threshold(self) -> Threshold | None:
        """Return the bounds, in the entity's unit."""
        return self.target.threshold

    def is_wanted(self, state: str) -> bool:
        """Tell whether a state makes an episode."""
        number = to_number(state)
        if self.threshold:
            return number is not None and self.threshold.holds(number)
        keys = set(map(state_key, self.states))
        target = self.target
        return is_among(keys, target.id, target.class_meant, state, target.unit)


@dataclass(frozen=True, slots=True)
class Plan:
    """What becomes of each selected entity."""

    subjects: list[Subject] = field(default_factory=list)
    # The question does not apply to these.
    unsuited: list[Target] = field(default_factory=list)
    # A plug's other entities, whose power tells better when the appliance ran.
    beside_power: list[Target] = field(default_factory=list)


def plan_episodes(targets: list[Target], query: Query, rule: EpisodeRule) -> Plan:
    """Return what to read for a query."""
    plan = Plan()
    powers = [] if query.attribute else _powers(targets)
    meters = _lone_meters(targets, powers, query)
    gives_way = _giving_way([*powers, *meters.values()], query)
    # The selection's notes name those whose unit does not convert.
    for target in (item for item in targets if item.threshold or not query.threshold):
        if target.id in meters:
            plan.subjects.append(_runs_of(target, "W", rule))
        elif gives_way(target):
            plan.beside_power.append(target)
        elif subject := _subject(target, query, rule):
            plan.subjects.append(subject)
        else:
            plan.unsuited.append(target)
    return replace(plan, subjects=_with_energy(plan.subjects, targets, query))


def with_powers(targets: list[Target], query: Query, catalog: Catalog) -> list[Target]:
    """Add the power of each appliance that only its energy meter stands for, as it has times."""
    meters = _lone_meters(targets, _powers(targets), query)
    lone = _by_device([item for item in meters.values() if item.id not in query.items])
    listings = catalog.listings.values() if lone else ()
    others = (Target(item.id, item.state, listing=item) for item in listings if item.is_primary)
    powers = _by_device(_powers(others))
    return targets + [
        replace(powers[device][0], is_named=own[0].is_named)
        for device, own in lone.items()
        if len(own) == len(powers.get(device, ())) == 1
    ]


def _powers(targets: Iterable[Target]) -> list[Target]:
    return [target for target in targets if target.is_power]


def _is_meter(target: Target) -> bool:
    return is_total(target.state) and bool(conversion(target.unit, "kWh"))


def _device(target: Target) -> frozenset[str]:
    return frozenset(trait for trait in target.traits if trait.startswith("device:"))


def _by_device(targets: list[Target]) -> _ByDevice:
    found: _ByDevice = {}
    for target in targets:
        if device := _device(target):
            found.setdefault(device, []).append(target)
    return found


def _lone_meters(targets: list[Target], powers: list[Target], query: Query) -> dict[str, Target]:
    """Return the appliances' energy meters, where nothing else that is selected tells of runs."""
    given = set(map(str.lower, query.items))
    has_states = any(
        thing_of(item.id).active and (item.id in given or not item.id.startswith("switch."))
        for item in targets
    )
    if has_states or query.states or query.threshold or query.attribute:
        return {}
    gives_way = _giving_way(powers, query)
    return {
        item.id: item
        for item in targets
        if _is_meter(item) and item.listing and not item.listing.supply and not gives_way(item)
        if item.is_named or item.is_appliance
    }


def _giving_way(powers: list[Target], query: Query) -> Callable[[Target], bool]:
    """Return a test for what only came along with a power: a plug is always on, and at 230 V."""
    devices, named = _by_device(powers), [power for power in powers if power.is_named]
    given = set(map(str.lower, query.items))

    def gives_way(target: Target) -> bool:
        if query.states or target.is_power:
            return False
        device = _device(target)
        shares_device = device in devices
        shares_words = target.is_named and any(not (device and _device(p)) for p in named)
        if not (shares_device or shares_words):
            return False
        if _is_meter(target):
            return True
        if target.id in given:
            return False
        if target.id.startswith("switch."):
            return True
        is_ratio = target.state and target.state.attributes.get("device_class") == "power_factor"
        unit = target.unit
        return bool(is_ratio or unit in _ELECTRIC_UNITS or (shares_device and unit))

    return gives_way


def _subject(target: Target, query: Query, rule: EpisodeRule) -> Subject | None:
    if query.states or query.threshold:
        attribute = query.attribute or (target.reading if query.threshold else None)
        subject = Subject(target=target, rule=rule, states=query.states, attribute=attribute)
        return subject if _may_apply(subject) else None
    if query.attribute:
        return None
    if states := thing_of(target.id).active:
        return Subject(target=target, rule=rule, states=states)
    return _runs_of(target, target.unit, rule) if target.is_power else None


def _runs_of(target: Target, unit: str | None, rule: EpisodeRule) -> Subject:
    """Return the subject whose episodes are an appliance's runs, for a power in some unit."""
    return Subject(
        target=replace(target, threshold=running_threshold(unit)),
        rule=replace(rule, merge_gap_seconds=rule.merge_gap_seconds or RUNNING_PAUSE_SECONDS),
    )


def _may_apply(subject: Subject) -> bool:
    """Tell from the present state whether an entity is worth reading. Sensors have most rows."""
    target = subject.target
    if (live := target.state) is None:
        return True
    is_sensor = live.domain == "sensor"
    if attribute := subject.attribute:
        return target.is_named or not is_sensor or attribute in live.attributes
    is_number = to_number(live.state) is not None
    if subject.threshold:
        return is_number or bool(target.unit) or (is_sensor and live.state in GAP_STATES)
    wants_words = all(
        to_number(state) is None and state.lower() not in GAP_STATES for state in subject.states
    )
    return not (wants_words and is_number and target.unit)


def _with_energy(subjects: list[Subject], targets: list[Target], query: Query) -> list[Subject]:
    """Pair each subject with itself, or else the one selected power or meter that belongs to it."""
    powers, meters = _powers(targets), list(filter(_is_meter, targets))
    powers_by_device, meters_by_device = _by_device(powers), _by_device(meters)

    def only(target: Target, *pools: tuple[list[Target], _ByDevice]) -> Target | None:
        choices = [by_device.get(_device(target), []) for _, by_device in pools]
        if len(subjects) == 1:
            choices += [[other for other in pool if other.is_named] for pool, _ in pools]
        return next((choice[0] for choice in choices if len(choice) == 1), None)

    def paired(subject: Subject) -> Subject:
        target = subject.target
        if GAP_STATES.intersection(map(str.lower, subject.states)):
            return subject
        if not query.attribute and target.is_power:
            is_for_runs = target.threshold == running_threshold(target.unit)
            target = replace(target, is_for_runs=is_for_runs)
            return replace(
                subject,
                target=target,
                energy_from=target,
                meter=only(target, (meters, meters_by_device)),
            )
        if not query.attribute and _is_meter(target):
            asks_for_runs = not (query.states or query.threshold)
            return replace(subject, energy_from=target, meter=target if asks_for_runs else None)
        source = only(target, (powers, powers_by_device), (meters, meters_by_device))
        return replace(subject, energy_from=source)

    return list(map(paired, subjects))
