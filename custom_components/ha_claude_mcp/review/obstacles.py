"""Why a subscription cannot be replayed at all."""

from ..common.errors import quote
from ..common.text import EntityId, Text
from ..history.api import RUN_EVENT_TYPES, is_attribute_recorded, is_event_type_excluded
from ..home.access import Access
from ..subscriptions.kinds import AUTOMATION_FAILED, TriggerKind
from ..subscriptions.models import Subscription
from .past_conditions import unrecorded_attribute
from .report import Review

_RUN_KEYS = {"entity_id", "name", "source"}


def obstacle_to(access: Access, subscription: Subscription, review: Review) -> str | None:
    """Return what the recorder lacks, as the end of a sentence, or None."""
    if subscription.kind is TriggerKind.SILENCE:
        return Text("preview.reports_unrecorded")
    if obstacle := unrecorded_attribute(subscription, review.catalog):
        return obstacle
    if subscription.watches_states:
        return _unrecorded_attribute(subscription, review)
    if subscription.event_type == AUTOMATION_FAILED:
        is_hidden = "error" in subscription.event_data and not access.reads_everything
        return Text("preview.errors_hidden") if is_hidden else None
    return _unread_events(access, subscription, review)


def _unread_events(access: Access, subscription: Subscription, review: Review) -> str | None:
    event_type = subscription.event_type
    if event_type not in RUN_EVENT_TYPES.values():
        return Text("preview.event_unreadable", event_type=event_type)
    if is_event_type_excluded(access.hass, event_type):
        return Text("preview.event_excluded", event_type=event_type)
    if not review.entity_ids:
        return Text("preview.watches_no_runs")
    if unread := sorted(subscription.event_data.keys() - _RUN_KEYS):
        return Text("preview.data_unread", key=quote(unread[0]))
    return None


def _unrecorded_attribute(subscription: Subscription, review: Review) -> str | None:
    attributes = [subscription.attribute] if subscription.attribute else []
    for wanted in subscription.event_data.values():
        if isinstance(wanted, dict) and isinstance(wanted.get("attributes"), dict):
            attributes += wanted["attributes"]
    for entity_id in filter(review.catalog.listings.__contains__, review.entity_ids):
        state = review.catalog.listings[entity_id].state
        for attribute in attributes:
            if state and not is_attribute_recorded(state, attribute):
                return Text(
                    "preview.attribute_unrecorded",
                    attribute=quote(attribute),
                    entity=EntityId(entity_id),
                )
    return None
