"""Decides what an episode is for each selected entity, before anything is read."""

from dataclasses import dataclass, field, replace

from ...common.validators import to_number
from ...home.conditions import GAP_STATES, Threshold, state_key
from ...home.power import RUNNING_PAUSE_SECONDS, RUNNING_WATTS
from ...home.states import is_among
from ...home.things import class_of, thing_of
from ...home.units import conversion, unit_in
from ..aggregate.episodes import EpisodeRule
from ..models import Query, Target

_ELECTRIC_UNITS = ("V", "mV", "A", "mA", "Hz", "VA", "var", "dBm", "lqi")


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
        listing = self.target.listing
        device_class = listing.class_meant if listing else class_of(self.target.state)
        return is_among(keys, self.target.id, device_class, state, unit_of(self.target))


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
    powers = [] if query.attribute else list(filter(is_power, targets))
    by_device = _by_device(powers)
    named_powers = [power for power in powers if power.is_named]
    # The selection's notes name those whose unit does not convert.
    for target in (item for item in targets if item.threshold or not query.threshold):
        if _gives_way(target, query, by_device, named_powers):
            plan.beside_power.append(target)
        elif subject := _subject(target, query, rule):
            plan.subjects.append(subject)
        else:
            plan.unsuited.append(target)
    return replace(plan, subjects=_with_energy(plan.subjects, targets, query))


def unit_of(target: Target) -> str | None:
    """Return the unit that an entity has now."""
    return unit_in(target.state.attributes) if target.state else None


def is_power(target: Target) -> bool:
    """Tell whether an entity measures power."""
    return target.id.startswith("sensor.") and bool(conversion(unit_of(target), "kW"))


def _is_meter(target: Target) -> bool:
    state_class = target.state.attributes.get("state_class") if target.state else None
    return state_class in ("total", "total_increasing") and bool(conversion(unit_of(target), "kWh"))


def _device(target: Target) -> frozenset[str]:
    return frozenset(trait for trait in target.traits if trait.startswith("device:"))


def _by_device(targets: list[Target]) -> dict[frozenset[str], list[Target]]:
    found: dict[frozenset[str], list[Target]] = {}
    for target in targets:
        if device := _device(target):
            found.setdefault(device, []).append(target)
    return found


def _gives_way(
    target: Target,
    query: Query,
    powers_by_device: dict[frozenset[str], list[Target]],
    named_powers: list[Target],
) -> bool:
    """Tell whether an entity only came along with a power: a plug is always on, and at 230 V."""
    if query.states or is_power(target):
        return False
    device = _device(target)
    shares_device = device in powers_by_device
    shares_words = target.is_named and any(not (device and _device(p)) for p in named_powers)
    if not (shares_device or shares_words):
        return False
    if _is_meter(target):
        return True
    if target.id in map(str.lower, query.items):
        return False
    if target.id.startswith("switch."):
        return True
    is_ratio = target.state and target.state.attributes.get("device_class") == "power_factor"
    unit = unit_of(target)
    return bool(is_ratio or unit in _ELECTRIC_UNITS or (shares_device and unit))


def _subject(target: Target, query: Query, rule: EpisodeRule) -> Subject | None:
    if query.states or query.threshold:
        attribute = query.attribute or (target.reading if query.threshold else None)
        subject = Subject(target=target, rule=rule, states=query.states, attribute=attribute)
        return subject if _may_apply(subject) else None
    if query.attribute:
        return None
    if states := thing_of(target.id).active:
        return Subject(target=target, rule=rule, states=states)
    if is_power(target) and (from_watts := conversion("W", unit_of(target))):
        return Subject(
            target=replace(target, threshold=Threshold(from_watts(RUNNING_WATTS), None)),
            rule=replace(rule, merge_gap_seconds=rule.merge_gap_seconds or RUNNING_PAUSE_SECONDS),
        )
    return None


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
        return is_number or bool(unit_of(target)) or (is_sensor and live.state in GAP_STATES)
    wants_words = all(
        to_number(state) is None and state.lower() not in GAP_STATES for state in subject.states
    )
    return not (wants_words and is_number and unit_of(target))


def _with_energy(subjects: list[Subject], targets: list[Target], query: Query) -> list[Subject]:
    """Pair each subject with itself, or else the one selected power or meter that belongs to it."""
    pools = [list(filter(test, targets)) for test in (is_power, _is_meter)]
    by_device = list(map(_by_device, pools))

    def source(subject: Subject) -> Target | None:
        target = subject.target
        if GAP_STATES.intersection(map(str.lower, subject.states)):
            return None
        if not query.attribute and (is_power(target) or _is_meter(target)):
            return target
        choices = [found.get(_device(target), []) for found in by_device]
        if len(subjects) == 1:
            choices += [[other for other in pool if other.is_named] for pool in pools]
        return next((choice[0] for choice in choices if len(choice) == 1), None)

    return [replace(subject, energy_from=source(subject)) for subject in subjects]
