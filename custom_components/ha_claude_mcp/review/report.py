"""Checks a subscription against the home as it is, and says how its messages will go."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from homeassistant.core import HomeAssistant

from ..common.errors import clip
from ..common.replies import count_fitting
from ..common.text import EntityId, Text
from ..delivery.calls import why_unavailable
from ..delivery.routing import targets_of
from ..home.access import Access
from ..home.catalog import Catalog
from ..options import Options
from ..subscriptions.models import UNSAVED_ID, Subscription
from .checks import check_subscription, ringing_entities
from .event_types import event_type_needs
from .groups import missing_group_notes
from .measure import async_measure_notes
from .own_words import message_notes
from .recipients import PhonesOf, app_only_notes, destination_notes
from .silence import async_silence_notes
from .timing import timing_notes

# What a reply has left beside the largest record.
_NOTES_CHARACTERS = 3000


@dataclass(frozen=True, slots=True)
class Review:
    """The entities that a subscription watches, and notes for the caller."""

    entity_ids: list[str]
    catalog: Catalog
    notes: list[str]


async def async_review(
    access: Access,
    options: Options,
    subscription: Subscription,
    *,
    stored: Iterable[Subscription],
    typed_filter: Sequence[str],
    phones_of: PhonesOf,
) -> Review:
    """Look for every sign that a subscription will not do what was meant."""
    catalog = await Catalog.async_snapshot(access)
    entity_ids, findings = await access.hass.async_add_executor_job(
        check_subscription, subscription, catalog, typed_filter
    )
    findings += await access.hass.async_add_executor_job(list, message_notes(subscription, catalog))
    findings += await access.hass.async_add_executor_job(
        timing_notes, subscription, catalog, entity_ids
    )
    findings[:0] = missing_group_notes(access.hass, subscription)
    findings[:0] = await async_measure_notes(access, subscription, catalog, entity_ids)
    findings += await async_silence_notes(access.hass, subscription, entity_ids)
    findings += event_type_needs(access.hass, subscription.event_type)
    notes = [clip(note, 500) for note in (*findings, *_duplicates(subscription, stored))]
    fitting = count_fitting(notes, _NOTES_CHARACTERS)
    if len(notes) > fitting:
        notes[fitting:] = [Text("review.more_notes", count=len(notes) - fitting)]
    rings = await access.hass.async_add_executor_job(ringing_entities, subscription, catalog)
    as_sent = replace(subscription, priority="critical") if rings else subscription
    notes += app_only_notes(as_sent, targets_of(access.hass, subscription, options), phones_of)
    notes += destination_notes(access, options, subscription)
    if not subscription.message:
        notes.append(_author(access.hass, options, subscription))
    return Review(entity_ids, catalog, notes)


def _duplicates(subscription: Subscription, stored: Iterable[Subscription]) -> list[str]:
    others = [other for other in stored if other.id != subscription.id]
    notes: list[str] = []
    twin = next(filter(subscription.has_same_conditions, others), None)
    if twin:
        effect = Text("review.twin_sends") if twin.enabled else Text("review.twin_disabled")
        notes.append(Text("review.duplicate", label=twin.label, effect=effect))
    name = subscription.name.casefold()
    namesake = next((other for other in others if other.name.casefold() == name), None)
    if namesake and namesake is not twin and subscription.id != UNSAVED_ID:
        notes.append(Text("review.namesake", label=namesake.label))
    return notes


def _author(hass: HomeAssistant, options: Options, subscription: Subscription) -> str:
    if subscription.is_critical:
        return Text("review.critical_is_plain")
    if not options.ai_task_entity:
        return Text("review.no_writer" if subscription.description else "review.plain")
    writer, limit = EntityId(options.ai_task_entity), options.model_calls_per_hour
    if cause := why_unavailable(hass, writer) if limit else Text("writer.paused"):
        return Text("review.writer_unavailable", writer=writer, cause=cause)
    return Text("review.writer", writer=writer, limit=limit)
