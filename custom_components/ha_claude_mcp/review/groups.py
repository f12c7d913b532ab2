"""The areas, floors, labels and devices that a subscription keeps by their ids."""

from homeassistant.core import HomeAssistant

from ..common.errors import clip
from ..common.text import EntityId, Text, joined
from ..home.group_names import group_name
from ..home.items import GROUP_FACETS
from ..home.traits import trait
from ..subscriptions.models import Subscription


def group_names(hass: HomeAssistant, subscription: Subscription) -> dict[str, str | None]:
    """Return the present name of each, by an item such as `area:hall`. None: it does not exist."""
    return {
        trait(term.facet, value): group_name(hass, term.facet, value)
        for item in subscription.all_items
        for term in item.terms
        if term.facet and term.facet in GROUP_FACETS
        for value in term.values
    }


def missing_groups(hass: HomeAssistant, subscription: Subscription) -> list[str]:
    """Return those that do not exist."""
    return [item for item, name in group_names(hass, subscription).items() if name is None]


def missing_group_notes(hass: HomeAssistant, subscription: Subscription) -> list[str]:
    """Return a note if any does not exist."""
    missing = clip(joined(", ", map(EntityId, missing_groups(hass, subscription))), 200)
    return [Text("filter.deleted", missing=missing)] if missing else []
