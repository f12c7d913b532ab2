"""Adds to held-back matches where their entities are by now."""

from dataclasses import replace

from homeassistant.core import HomeAssistant

from ..entities.access import is_exposed
from ..entities.conditions import state_key
from ..matching.criteria import watched_value
from ..matching.event import redact_match
from ..subscriptions.models import Subscription
from ..subscriptions.triggers import PRESSED_DOMAINS
from .batch import CountedMatch, MatchBatch


def with_current_values(
    hass: HomeAssistant, subscription: Subscription, batch: MatchBatch, *, exposed_only: bool
) -> MatchBatch:
    """Return a batch whose items have `current` where the value has moved on and may be told."""

    def may_read(entity_id: str) -> bool:
        return not exposed_only or is_exposed(hass, entity_id)

    def updated(item: CountedMatch) -> CountedMatch:
        match = item.match
        entity_id = match.entity_id
        if match.new is None or entity_id is None or entity_id.startswith(PRESSED_DOMAINS):
            return item
        if not may_read(entity_id) or (state := hass.states.get(entity_id)) is None:
            return item
        latest = replace(match, new=watched_value(subscription, state))
        value = str(redact_match(hass, latest, may_read).new)
        return item if state_key(value) == state_key(match.new) else replace(item, current=value)

    return replace(batch, items=[updated(item) for item in batch.items])
