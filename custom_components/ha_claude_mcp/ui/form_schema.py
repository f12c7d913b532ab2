"""The form's fields, and what their lists offer in this home."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, override

import voluptuous as vol

from homeassistant.const import STATE_OFF, STATE_ON, STATE_UNAVAILABLE
from homeassistant.core import HomeAssistant, valid_entity_id
from homeassistant.data_entry_flow import section
from homeassistant.helpers import selector

from ..common.calendar_words import WEEKDAYS
from ..common.text import Reader, Text, in_language
from ..delivery.routing import usable_targets
from ..delivery.target_names import target_name
from ..home.catalog import Catalog
from ..home.items import Facet
from ..home.resolve import resolve_items
from ..home.selector import Selector
from ..home.things import Kind
from ..home.traits import trait
from ..review.known_states import possible_states
from ..subscriptions.kinds import MODES
from ..subscriptions.measures import MEASURES
from ..subscriptions.models import MAX_PATTERNS, ONCE_PER, PRIORITIES
from ..tools.tool import Call
from ..wording.names import EntityKind
from .form_layout import Layout
from .form_reader import FormReader
from .form_values import Values, filter_items, is_set

# Where one value may also be typed, the frontend shows the value and not its label. So the labels
# of these lists are their values.
_OPEN_LISTS = ("event_type", "window")
_REQUIRED = ("name", "event_type", "mode", "priority")

_TEXT = selector.TextSelector()
_TEXTS = selector.TextSelector({"multiple": True})
_NUMBER = selector.NumberSelector({"mode": selector.NumberSelectorMode.BOX, "step": "any"})
_DURATION = selector.DurationSelector()
_DROPDOWN = selector.SelectSelectorMode.DROPDOWN

_ENTITIES_ASKED_FOR_STATES = 50
_WORDS_FOR_A_STATE = 3


class _StatesOfPickedEntities(selector.StateSelector):
    """Follows the entity picker as it changes, and words states as the UI does: Open, not on."""

    @override
    def serialize(self) -> dict[str, Any]:
        return {**super().serialize(), "context": {"filter_entity": "entities"}}


@dataclass(frozen=True, slots=True)
class Choices:
    """Each list's labels, by value."""

    targets: dict[str, str]
    selectors: dict[str, str]
    states: dict[str, str]
    open_lists: dict[str, dict[str, str]]


def follows_entities(values: Values, layout: Layout) -> bool:
    """Tell whether states are picked from those of the entities. Until one is picked, none is."""
    # A field sees only its neighbours, and none across the edge of a section.
    is_beside = {"entities", "to_state"} <= set(layout.leading)
    needs_a_list = values.get("selectors") or values.get("attribute") or not is_beside
    return not needs_a_list and bool(values.get("entities") or not values.get("to_state"))


def form_schema(layout: Layout, values: Values, choices: Choices) -> vol.Schema:
    """Return the form, filled in with these values. A section that holds any is open."""
    selectors = _selectors(layout, values, choices)
    shown = values | {
        name: labels[values[name]]
        for name, labels in choices.open_lists.items()
        if values.get(name) in labels
    }

    def fields(names: Iterable[str]) -> dict[vol.Marker, Any]:
        # No defaults: the frontend leaves a cleared field out, and a default would fill it again.
        return {
            (vol.Required if name in _REQUIRED else vol.Optional)(
                name, description={"suggested_value": shown[name]} if name in shown else None
            ): selectors[name]
            for name in names
        }

    sections = {
        vol.Optional(key): section(
            vol.Schema(fields(names)), {"collapsed": not any(is_set(it, values) for it in names)}
        )
        for key, names in layout.sections.items()
    }
    return vol.Schema({**fields(layout.leading), **sections})


def without_labels(values: Values, reader: FormReader) -> Values:
    """Return a submitted form's values, with what was picked from an open list as its value."""
    return values | {
        name: value
        for name in _OPEN_LISTS
        for value, label in reader.options(name).items()
        if values.get(name) == label
    }


def _selectors(
    layout: Layout, values: Values, choices: Choices
) -> dict[str, selector.Selector[Any]]:
    states = _several_of(choices.states)
    picked_states = _StatesOfPickedEntities({"multiple": True})
    return {
        "name": _TEXT,
        "entities": selector.EntitySelector({"multiple": True}),
        "to_state": picked_states if follows_entities(values, layout) else states,
        "above": _NUMBER,
        "below": _NUMBER,
        "for_seconds": _DURATION,
        "notify": _several_of(choices.targets),
        "message": selector.TextSelector({"multiline": True}),
        "description": selector.TextSelector({"multiline": True}),
        "selectors": _several_of(choices.selectors),
        "attribute": _TEXT,
        "from_state": states,
        "event_type": _open_list(choices.open_lists["event_type"]),
        # Text, because an object's editor sends its last valid state while there is a typo.
        "event_data": _TEXT,
        "measure": _worded("measure", MEASURES),
        "window": _open_list(choices.open_lists["window"]),
        "only_if": _TEXTS,
        "between_start": selector.TimeSelector(),
        "between_end": selector.TimeSelector(),
        "days": _worded("days", WEEKDAYS, multiple=True),
        "at": _TEXTS,
        "mode": _worded("mode", MODES),
        "reset_at": _NUMBER,
        "priority": _worded("priority", PRIORITIES),
        "repeat_seconds": _DURATION,
        "notify_resolved": selector.BooleanSelector(),
        "camera": camera_selector(values.get("camera")),
        "quiet_start": selector.TimeSelector(),
        "quiet_end": selector.TimeSelector(),
        "once_per": _worded("once_per", ONCE_PER),
        "cooldown_seconds": _DURATION,
        "once": selector.BooleanSelector(),
        # Text, because the frontend's date and time cannot be emptied again.
        "expires_at": _TEXT,
    }


def camera_selector(stored: str | None) -> selector.Selector[Any]:
    """Return the picker of a camera."""
    # The file takes ids such as camera.a__b, which the entity selector would refuse.
    if stored and not valid_entity_id(stored):
        return _TEXT
    return selector.EntitySelector({"domain": ["camera", "image"]})


def one_of(labels: Mapping[str, str]) -> selector.SelectSelector:
    """Return a list to pick one value from."""
    return selector.SelectSelector({"options": _options(labels), "mode": _DROPDOWN})


def _several_of(labels: Mapping[str, str]) -> selector.SelectSelector:
    return selector.SelectSelector(
        {"options": _options(labels), "multiple": True, "custom_value": True, "mode": _DROPDOWN}
    )


def _options(labels: Mapping[str, str]) -> list[selector.SelectOptionDict]:
    return [selector.SelectOptionDict(value=value, label=labels[value]) for value in labels]


def _open_list(labels: Mapping[str, str]) -> selector.SelectSelector:
    return selector.SelectSelector(
        {"options": list(labels.values()), "custom_value": True, "mode": _DROPDOWN}
    )


def _worded(key: str, options: Iterable[str], *, multiple: bool = False) -> selector.SelectSelector:
    return selector.SelectSelector(
        {"options": list(options), "translation_key": key, "multiple": multiple, "mode": _DROPDOWN}
    )


async def async_choices(
    call: Call, reader: FormReader, values: Values, kept_targets: list[str]
) -> Choices:
    """Return the lists for a form that holds these values."""
    hass = call.hass
    catalog = await Catalog.async_snapshot(call.access)
    selectors = await hass.async_add_executor_job(_offered_selectors, catalog, reader)
    possible = await hass.async_add_executor_job(_possible_states, catalog, values)
    words: defaultdict[str, set[str]] = defaultdict(set)
    for entity_id, of_one in possible.items():
        for state in of_one:
            words[state].add(EntityKind.meant(hass, entity_id).value_words(state))
    states = {state: state for state in (STATE_ON, STATE_OFF)} if not words else {}
    for state in sorted(words):
        states[state] = " / ".join(sorted(words[state])[:_WORDS_FOR_A_STATE])
    # A target that is away for now must not block other changes.
    targets = {*usable_targets(call.access, call.runtime.options), *kept_targets}
    return Choices(
        targets=target_labels(hass, targets),
        selectors=selectors,
        states=states,
        open_lists={name: reader.options(name) for name in _OPEN_LISTS},
    )


def target_labels(hass: HomeAssistant, targets: Iterable[str]) -> dict[str, str]:
    """Return each target's name. Its id is added where two have one, as a phone's two do."""
    names = {target: in_language(hass, target_name(hass, target)) for target in sorted(targets)}
    counts = Counter(names.values())
    return {key: name if counts[name] == 1 else f"{name} ({key})" for key, name in names.items()}


def _offered_selectors(catalog: Catalog, reader: Reader) -> dict[str, str]:
    groups = {*catalog.places, *(group for item in catalog.selectable for group in item.groups)}
    classes = {item.device_class for item in catalog.selectable if item.device_class}
    labels = {trait(Facet.CLASS, name): trait(Facet.CLASS, name) for name in classes}
    for group in groups:
        if group.facet is not Facet.DEVICE:
            labels[trait(group.facet, group.id)] = trait(group.facet, group.name)
    # The selector stays in sight, because it is also what people type.
    kinds = {
        item: reader.say("form.kind_choice", kinds=Text(f"kinds.{kind}"), selector=item)
        for kind in Kind
        for item in [trait(Facet.KIND, kind)]
    }
    return kinds | dict(sorted(labels.items()))


def _possible_states(catalog: Catalog, values: Values) -> dict[str, set[str]]:
    """Return the states that the first few watched entities can have, where that is known."""
    items = resolve_items(catalog, filter_items(values)[:MAX_PATTERNS]).stored
    if not items or values.get("attribute"):
        return {}
    watched = Selector(items).select(catalog.listings, catalog.traits)
    return {
        entity_id: {*(possible_states(state, catalog) or ()), STATE_UNAVAILABLE}
        for entity_id in watched[:_ENTITIES_ASKED_FOR_STATES]
        if (state := catalog.listings[entity_id].state)
    }
