"""Signs that a subscription will never fire, or fire too often. Runs off the event loop."""

from collections.abc import Iterator, Sequence
from itertools import islice

from homeassistant.const import EVENT_CALL_SERVICE, STATE_ON, STATE_UNAVAILABLE
from homeassistant.core import State, valid_entity_id

from ..alerts.limits import MESSAGES_PER_MINUTE
from ..common.errors import clip, quote
from ..common.text import Argument, EntityId, EventType, Text, joined
from ..common.validators import to_number
from ..home.catalog import Catalog
from ..home.condition_checks import never_a_time
from ..home.conditions import GAP_STATES, state_key
from ..home.energy_items import METERS
from ..home.items import Item
from ..home.redact import is_secret
from ..home.selector import Selector
from ..home.states import all_words, pattern_met
from ..home.traits import class_meant, thing_in
from ..home.units import conversion
from ..home.values import value_of
from ..subscriptions.criteria import Criteria, meters_in
from ..subscriptions.kinds import AUTOMATION_FAILED, TriggerKind
from ..subscriptions.models import Subscription
from .event_types import STANDARD_EVENT_TYPES, event_type_mistakes
from .filters import selection_notes, with_name
from .known_states import hint_for, possible_states
from .only_if import condition_mistakes, operand_notes, states_of, time_notes
from .onset import criteria_of, onset_notes, some
from .steering import steering_notes

_DOMAINS_BY_EVENT = {
    "automation_triggered": ("automation.",),
    "script_started": ("script.",),
    AUTOMATION_FAILED: ("automation.", "script."),
}
_SUGGESTED_PATTERNS = 5
_MANY_ENTITIES = 30


def watched_entities(subscription: Subscription, catalog: Catalog) -> list[str]:
    """Return those that pass the filter and can have the subscription's event."""
    if subscription.is_gate_alone and not subscription.entity_filter:
        return []
    prefix = _DOMAINS_BY_EVENT.get(subscription.event_type, "")
    selected = subscription.entities.select(catalog.listings, catalog.traits)
    return [item for item in selected if item.startswith(prefix)] + meters_in(subscription)


def ringing_entities(subscription: Subscription, catalog: Catalog) -> list[str]:
    """Return the hazards whose onset is critical, because the subscription has no priority."""
    states = _watched(subscription, catalog)[1] if subscription.rings_for_hazards else []
    hazards = [
        it for it in states if thing_in(it.entity_id, catalog.traits(it.entity_id)).is_hazard
    ]
    return [it.entity_id for it in criteria_of(subscription, hazards, catalog) if it.may_ring]


def check_subscription(
    subscription: Subscription, catalog: Catalog, typed_filter: Sequence[str]
) -> tuple[list[str], list[str]]:
    """Return the entities that a subscription watches, and a note for each likely mistake."""
    entity_ids, states = _watched(subscription, catalog)
    notes = [
        *_filter(subscription, catalog, entity_ids),
        *_dead_ends(subscription, catalog, states),
    ]
    if subscription.event_type not in STANDARD_EVENT_TYPES and not notes:
        notes.append(Text("review.custom_event", event_type=quote(subscription.event_type)))
    notes += _offline(subscription, states)
    # The notes on a figure need history.
    watched = [] if subscription.measure else criteria_of(subscription, states, catalog)
    notes += _conversions(watched)
    if ringing := [it.entity_id for it in watched if it.may_ring]:
        notes.append(Text("review.hazards_ring", entities=some(ringing)))
    notes += onset_notes(subscription, watched, catalog)
    notes += steering_notes(subscription, watched)
    notes[:0] = selection_notes(catalog, typed_filter, subscription)
    for operand in dict.fromkeys(subscription.operands):
        notes += operand_notes(operand, catalog)
    notes += time_notes(subscription.conditions)
    return entity_ids, notes + list(_noise(subscription, states))


def warnings_about(subscription: Subscription, catalog: Catalog) -> list[str]:
    """Return the few notes that list repeats: those on what keeps a subscription from firing."""
    entity_ids, states = _watched(subscription, catalog)
    named = (item for item in subscription.entity_filter if item in subscription.entities.named_ids)
    missing = [item for item in named if item not in catalog.listings and item not in METERS]
    idle: list[str] = []
    if subscription.entity_filter and not entity_ids:
        idle.append(Text("review.filter_empty"))
    elif missing:
        idle.append(Text("review.missing", entities=clip(some(missing), 200)))
    idle += _offline(subscription, states)
    if subscription.camera and subscription.camera not in catalog.listings:
        idle.append(Text("review.camera_missing", entity=EntityId(subscription.camera)))
    return idle + [clip(note, 300) for note in islice(_dead_ends(subscription, catalog, states), 2)]


def _watched(subscription: Subscription, catalog: Catalog) -> tuple[list[str], list[State]]:
    entity_ids = watched_entities(subscription, catalog)
    listings = (catalog.listings[item] for item in entity_ids if item not in METERS)
    return entity_ids, [listing.state for listing in listings if listing.state]


def _dead_ends(subscription: Subscription, catalog: Catalog, states: list[State]) -> Iterator[str]:
    yield from event_type_mistakes(subscription)
    if subscription.watches_states and states:
        yield from _values(subscription, states, catalog)
    yield from _only_if(subscription, catalog)


def _offline(subscription: Subscription, states: list[State]) -> Iterator[str]:
    away = [state.entity_id for state in states if state.state == STATE_UNAVAILABLE]
    if away and subscription.needs_values:
        yield Text("review.offline", entities=some(away))


def _filter(subscription: Subscription, catalog: Catalog, entity_ids: list[str]) -> Iterator[str]:
    patterns = [item for item in subscription.entity_filter if not item.startswith("!")]
    idle = [item for item in patterns if not _matches_any(item, subscription, catalog)]
    for pattern in idle[:_SUGGESTED_PATTERNS]:
        close = _suggestions(pattern, catalog) if Item.parse(pattern).is_plain else ""
        yield Text("review.pattern_idle", pattern=quote(pattern), hint=close)
    if rest := idle[_SUGGESTED_PATTERNS:]:
        yield Text("review.more_patterns_idle", count=len(rest), patterns=", ".join(rest))
    excluded = (item[1:] for item in subscription.entity_filter if item.startswith("!"))
    if unknown := [
        item for item in excluded if valid_entity_id(item) and item not in catalog.listings
    ]:
        close = _suggestions(unknown[0], catalog)
        yield Text("review.nothing_to_exclude", entities=some(unknown), hint=close)
    if not entity_ids and not idle and subscription.entity_filter:
        prefixes = _DOMAINS_BY_EVENT.get(subscription.event_type)
        why = (
            Text(
                "review.only_about",
                event_type=subscription.event_type,
                prefixes=joined(Text("review.prefix_separator"), prefixes),
            )
            if prefixes
            else Text("review.all_excluded")
        )
        yield Text("review.filter_empty_because", reason=why)


def _matches_any(item: str, subscription: Subscription, catalog: Catalog) -> bool:
    if item in subscription.entities.named_ids:
        return item in catalog.listings or item in METERS
    selector = Selector([item], takes_secondary=subscription.is_custom_event)
    return any(selector.matches(listing.id, listing.traits) for listing in catalog.selectable)


def _suggestions(item: str, catalog: Catalog) -> str:
    found = [with_name(entity_id, catalog) for entity_id in catalog.suggest(item)[:3]]
    return Text("suggest.one", meant=joined(Text("join.or"), found)) if found else ""


def _only_if(subscription: Subscription, catalog: Catalog) -> Iterator[str]:
    for condition in subscription.conditions:
        yield from condition_mistakes(condition, catalog)
        tests_state = not (condition.is_numeric or condition.left.attribute)
        if tests_state and (states := states_of(condition.left, catalog)):
            yield from _never_has("only_if", [str(condition.right)], states, catalog)


def _values(subscription: Subscription, states: list[State], catalog: Catalog) -> Iterator[str]:
    if subscription.attribute:
        if not any(subscription.attribute in state.attributes for state in states):
            names = {str(key) for state in states[:20] for key in state.attributes}
            known = ", ".join(sorted(name for name in names if not is_secret(name)))
            wanted = quote(subscription.attribute)
            yield Text("review.no_attribute", wanted=wanted, known=known)
    else:
        yield from _never_has("to_state", subscription.to_state, states, catalog)
        yield from _never_has("from_state", subscription.from_state, states, catalog)
    if subscription.measure:
        return
    criteria = criteria_of(subscription, states, catalog)
    values = {it.value for it in criteria} - GAP_STATES
    if apart := [it for it in criteria if not it.is_comparable]:
        entities, units = some([it.entity_id for it in apart]), apart[0]
        yield Text("review.other_unit", entities=entities, own=units.unit, unit=units.bound_unit)
    has_numbers = any(to_number(value) is not None for value in values)
    if subscription.threshold and values and not (has_numbers or any(map(_takes_low, criteria))):
        numeric = [
            key for key, value in states[0].attributes.items() if type(value) in (int, float)
        ]
        hint = Text("review.set_attribute", attributes=", ".join(numeric)) if numeric else ""
        yield Text("review.needs_number", hint=hint)
    are_events = all(state.domain == "event" for state in states)
    if not are_events and (note := never_a_time(subscription.to_state, values)):
        yield note
    words = [
        word
        for word in subscription.to_state_keys - GAP_STATES
        if isinstance(word, str) and "*" not in word
        if not (word == "low" and any(it.device_class == "battery" for it in criteria))
    ]
    if words and values and all(to_number(value) is not None for value in values):
        yield Text("review.state_not_number", value=quote(words[0]))


def _conversions(watched: list[Criteria]) -> Iterator[str]:
    """Say which unit the bounds are in, where that may come as a surprise."""
    if others := [
        it for it in watched if it.bound_unit not in (None, it.unit) and it.is_comparable
    ]:
        entities, first = some([it.entity_id for it in others]), others[0]
        yield Text("review.converted", entities=entities, own=first.unit, unit=first.bound_unit)
    elif units := {it.bound_unit for it in watched if conversion(it.bound_unit, "W")} - {"W"}:
        yield Text("review.not_watts", unit=units.pop())


def _takes_low(criteria: Criteria) -> bool:
    return criteria.wants(STATE_ON)


def _never_has(
    argument: str, wanted: Sequence[str], states: list[State], catalog: Catalog
) -> Iterator[str]:
    possible: set[str] = set()
    said: set[str] = set()
    for state in states if wanted else ():
        if (of_one := possible_states(state, catalog)) is None:
            return
        possible |= of_one
        said |= all_words(state.entity_id, class_meant(catalog.traits(state.entity_id)), of_one)
    keys = set(map(state_key, said | GAP_STATES))
    who = (
        Text("review.entity_never_has", entity=EntityId(states[0].entity_id))
        if len(states) == 1
        else Text("review.none_ever_has")
    )
    for word in wanted:
        if state_key(word) not in keys and not any(
            pattern_met([word.casefold()], one) for one in possible
        ):
            yield Text(
                "review.impossible_state",
                argument=Argument(argument),
                who=who,
                state=quote(word),
                hint=hint_for(word, possible, states[0]),
                possible=", ".join(sorted(possible)[:20]),
            )


def _noise(subscription: Subscription, states: list[State]) -> Iterator[str]:
    if subscription.kind is TriggerKind.SILENCE and subscription.entities.is_open:
        yield Text("review.noisy_silence")
    if not (subscription.kind is TriggerKind.CHANGE or subscription.kind.is_event):
        return
    if (
        subscription.once
        or subscription.event_data
        or subscription.to_state
        or subscription.from_state
        or subscription.threshold
    ):
        return
    if subscription.entities.is_open and (
        subscription.watches_states or subscription.event_type == EVENT_CALL_SERVICE
    ):
        why = Text("review.noisy_every_event", event_type=EventType(subscription.event_type))
    elif subscription.watches_states and len(states) > _MANY_ENTITIES:
        why = Text("review.noisy_every_change", count=len(states))
    elif (
        subscription.watches_states
        and not subscription.for_seconds
        and _has_readings(subscription, states)
    ):
        why = Text("review.noisy_every_reading")
    else:
        return
    yield Text("review.noisy", reason=why, limit=MESSAGES_PER_MINUTE)


def _has_readings(subscription: Subscription, states: list[State]) -> bool:
    return any(
        state.domain == "sensor" and to_number(value_of(state, subscription.attribute)) is not None
        for state in states
    )
