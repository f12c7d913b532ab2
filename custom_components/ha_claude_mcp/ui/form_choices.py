"""What the form's lists offer in this home."""

from collections import defaultdict
from dataclasses import dataclass

from homeassistant.const import STATE_OFF, STATE_ON, STATE_UNAVAILABLE
from homeassistant.core import HomeAssistant

from ..common.text import Reader
from ..delivery.phone import find_phone
from ..delivery.targets import BUILT_IN, usable_targets
from ..home.catalog import Catalog
from ..home.items import Facet
from ..home.resolve import resolve_items
from ..home.selector import Selector
from ..home.traits import trait
from ..review.known_states import possible_states
from ..subscriptions.models import MAX_PATTERNS
from ..tools.tool import Call
from ..wording.names import EntityKind, entity_name
from .form_values import Values, filter_items

_ENTITIES_ASKED_FOR_STATES = 50
_WORDS_FOR_A_STATE = 3


@dataclass(frozen=True, slots=True)
class Choices:
    """Each list's labels, by value."""

    targets: dict[str, str]
    selectors: dict[str, str]
    states: dict[str, str]


async def async_choices(call: Call, values: Values, kept_targets: list[str]) -> Choices:
    """Return the lists for a form that holds these values."""
    hass = call.hass
    catalog = await Catalog.async_snapshot(call.access)
    selectors = await hass.async_add_executor_job(_selectors, catalog)
    possible = await hass.async_add_executor_job(_possible_states, catalog, values)
    words: defaultdict[str, set[str]] = defaultdict(set)
    for entity_id, of_one in possible.items():
        for state in of_one:
            words[state].add(EntityKind.of(hass, entity_id).value_words(state))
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
    if target == BUILT_IN:
        return Reader.of(hass).say("describe.sidebar")
    phone = find_phone(hass, target)
    # A phone has both a service and an entity, so its name alone would not tell them apart.
    name = phone.title if phone else entity_name(hass, target)
    return target if name == target else f"{name} ({target})"


def _selectors(catalog: Catalog) -> dict[str, str]:
    groups = {*catalog.places, *(group for item in catalog.selectable for group in item.groups)}
    classes = {item.device_class for item in catalog.selectable if item.device_class}
    labels = {trait(Facet.CLASS, name): trait(Facet.CLASS, name) for name in classes}
    for group in groups:
        if group.facet is not Facet.DEVICE:
            labels[trait(group.facet, group.id)] = trait(group.facet, group.name)
    return dict(sorted(labels.items()))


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
