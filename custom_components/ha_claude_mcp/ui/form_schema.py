"""The form's fields, the sections that they stand in, and what their lists offer in this home."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, override

import voluptuous as vol

from homeassistant.const import STATE_OFF, STATE_ON, STATE_UNAVAILABLE
from homeassistant.core import HomeAssistant, valid_entity_id
from homeassistant.data_entry_flow import section
from homeassistant.helpers import selector

from ..common.calendar_words import WEEKDAYS
from ..common.text import Reader, Text
from ..delivery.routing import usable_targets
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
from ..subscriptions.validators import COMMON_EVENT_TYPES
from ..tools.tool import Call
from ..wording.names import EntityKind
from .form_values import BLANK, Values, filter_items, is_empty, values_of
from .target_names import target_name

LEADING = (*("name", "entities", "to_state", "above", "below", "for_seconds", "notify", "message"),)
SECTIONS = {
    "watching": ("selectors", "attribute", "from_state", "event_type", "event_data"),
    "figures": ("measure", "window"),
    "conditions": ("only_if", "between_start", "between_end", "days", "at", "mode", "reset_at"),
    "messages": (
        *("priority", "repeat_seconds", "notify_resolved", "camera", "description"),
        *("quiet_start", "quiet_end", "once_per", "cooldown_seconds"),
    ),
    "ending": ("once", "expires_at"),
}
# An option's value is part of a translation's key, which has no spaces.
_WINDOWS = ("today", "this_week", "this_month", "1h", "24h")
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


def follows_entities(values: Values) -> bool:
    """Tell whether states are picked from those of the entities. Until one is picked, none is."""
    needs_a_list = values.get("selectors") or values.get("attribute")
    return not needs_a_list and bool(values.get("entities") or not values.get("to_state"))


def form_schema(values: Values, choices: Choices) -> vol.Schema:
    """Return the form, filled in with these values. A section that holds any is open."""
    selectors, blank = _selectors(values, choices), values_of(BLANK)

    def fields(names: Iterable[str]) -> dict[vol.Marker, Any]:
        # No defaults: the frontend leaves a cleared field out, and a default would fill it again.
        return {
            (vol.Required if name in _REQUIRED else vol.Optional)(
                name, description={"suggested_value": values[name]} if name in values else None
            ): selectors[name]
            for name in names
        }

    def is_unused(names: Iterable[str]) -> bool:
        return all(
            values.get(name) == blank.get(name) or is_empty(values.get(name)) for name in names
        )

    sections = {
        vol.Optional(key): section(vol.Schema(fields(names)), {"collapsed": is_unused(names)})
        for key, names in SECTIONS.items()
    }
    return vol.Schema({**fields(LEADING), **sections})


def submitted(user_input: Mapping[str, Any], shown: Values) -> Values:
    """Return a submitted form's values. A section that was not sent stays as it was shown."""
    values = {name: user_input[name] for name in LEADING if name in user_input}
    for key, names in SECTIONS.items():
        given = user_input.get(key, shown)
        values |= {name: given[name] for name in names if name in given}
    return values


def _selectors(values: Values, choices: Choices) -> dict[str, selector.Selector[Any]]:
    states = _several_of(choices.states, custom_value=True)
    picked_states = _StatesOfPickedEntities({"multiple": True})
    return {
        "name": _TEXT,
        "entities": selector.EntitySelector({"multiple": True}),
        "to_state": picked_states if follows_entities(values) else states,
        "above": _NUMBER,
        "below": _NUMBER,
        "for_seconds": _DURATION,
        "notify": _several_of(choices.targets, custom_value=True),
        "message": selector.TextSelector({"multiline": True}),
        "description": selector.TextSelector({"multiline": True}),
        "selectors": _several_of(choices.selectors, custom_value=True),
        "attribute": _TEXT,
        "from_state": states,
        "event_type": _worded("event_type", map(str, COMMON_EVENT_TYPES), custom_value=True),
        "event_data": selector.ObjectSelector(),
        "measure": _worded("measure", MEASURES),
        "window": _worded("window", _WINDOWS, custom_value=True),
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
        "camera": _camera(values.get("camera")),
        "quiet_start": selector.TimeSelector(),
        "quiet_end": selector.TimeSelector(),
        "once_per": _worded("once_per", ONCE_PER),
        "cooldown_seconds": _DURATION,
        "once": selector.BooleanSelector(),
        # Text, because the frontend's date and time cannot be emptied again.
        "expires_at": _TEXT,
    }


def _camera(stored: str | None) -> selector.Selector[Any]:
    # The file takes ids such as camera.a__b, which the entity selector would refuse.
    if stored and not valid_entity_id(stored):
        return _TEXT
    return selector.EntitySelector({"domain": ["camera", "image"]})


def _several_of(labels: Mapping[str, str], *, custom_value: bool) -> selector.SelectSelector:
    options = [selector.SelectOptionDict(value=value, label=labels[value]) for value in labels]
    return selector.SelectSelector(
        {"options": options, "multiple": True, "custom_value": custom_value, "mode": _DROPDOWN}
    )


def _worded(
    key: str, options: Iterable[str], *, multiple: bool = False, custom_value: bool = False
) -> selector.SelectSelector:
    return selector.SelectSelector(
        {
            "options": list(options),
            "translation_key": key,
            "multiple": multiple,
            "custom_value": custom_value,
            "mode": _DROPDOWN,
        }
    )


async def async_choices(call: Call, values: Values, kept_targets: list[str]) -> Choices:
    """Return the lists for a form that holds these values."""
    hass = call.hass
    catalog = await Catalog.async_snapshot(call.access)
    selectors = await hass.async_add_executor_job(_offered_selectors, catalog, Reader.of(hass))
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
        targets={target: _target_label(hass, target) for target in sorted(targets)},
        selectors=selectors,
        states=states,
    )


def _target_label(hass: HomeAssistant, target: str) -> str:
    if isinstance(name := target_name(hass, target), Text):
        return Reader.of(hass).render(name)
    # A phone has both a service and an entity, so its name alone would not tell them apart.
    return target if name == target else f"{name} ({target})"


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
