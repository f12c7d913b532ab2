"""Checks a subscription against the home as it is, and says how its messages will go."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from homeassistant.const import STATE_UNAVAILABLE
from homeassistant.core import HomeAssistant

from ..common.errors import clip
from ..common.replies import count_fitting
from ..common.text import EntityId, Text, joined
from ..delivery.disclosure import all_may_read
from ..delivery.routing import named_targets, targets_of, usable_targets
from ..delivery.targets import BUILT_IN
from ..home.access import Access
from ..home.catalog import Catalog
from ..options import Options
from ..subscriptions.models import UNSAVED_ID, Subscription
from .checks import check_subscription, ringing_entities
from .event_types import event_type_needs
from .groups import missing_group_notes
from .own_words import message_notes
from .silence import async_silence_notes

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
    phones_of: Callable[[Subscription], set[str]],
) -> Review:
    """Look for every sign that a subscription will not do what was meant."""
    catalog = await Catalog.async_snapshot(access)
    entity_ids, findings = await access.hass.async_add_executor_job(
        check_subscription, subscription, catalog, typed_filter
    )
    findings += await access.hass.async_add_executor_job(list, message_notes(subscription, catalog))
    findings[:0] = missing_group_notes(access.hass, subscription)
    findings += await async_silence_notes(access.hass, subscription, entity_ids)
    findings += event_type_needs(access.hass, subscription.event_type)
    notes = [clip(note, 500) for note in (*findings, *_duplicates(subscription, stored))]
    fitting = count_fitting(notes, _NOTES_CHARACTERS)
    if len(notes) > fitting:
        notes[fitting:] = [Text("review.more_notes", count=len(notes) - fitting)]
    rings = await access.hass.async_add_executor_job(ringing_entities, subscription, catalog)
    as_sent = replace(subscription, priority="critical") if rings else subscription
    notes += _phone_only(as_sent, targets_of(access.hass, subscription, options), phones_of)
    notes.append(_destination(access, options, subscription))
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


def _destination(access: Access, options: Options, subscription: Subscription) -> str:
    targets = targets_of(access.hass, subscription, options)
    if targets != [BUILT_IN]:
        return clip(Text("review.targets", targets=", ".join(targets)), 500)
    note: str = Text("review.sidebar")
    has_only_admins = all_may_read(access.hass, (), is_for_admins=True, exposed_only=False)
    if not has_only_admins and not named_targets(subscription, options):
        note += Text("review.sidebar_is_shared")
    if others := [target for target in usable_targets(access, options) if target != BUILT_IN]:
        others.sort(key=lambda target: "mobile_app" not in target)
        note += Text("review.set_notify", targets=", ".join(others[:5]))
    return clip(note, 500)


def _phone_only(
    subscription: Subscription, targets: list[str], phones_of: Callable[[Subscription], set[str]]
) -> list[str]:
    asked = {
        Text("review.app_sound"): subscription.priority != "normal",
        Text("review.app_picture"): subscription.camera,
        Text("review.app_buttons"): subscription.repeat_seconds,
    }
    if not (lost := [name for name, is_asked in asked.items() if is_asked]):
        return []
    others = [item for item in targets if not phones_of(replace(subscription, notify=(item,)))]
    if not others:
        return []
    note: str = Text("review.app_only", features=joined(Text("review.app_separator"), lost))
    if others != targets:
        return [Text("review.text_only", note=note, targets=clip(", ".join(others), 200))]
    note += Text("review.no_app")
    if subscription.repeat_seconds:
        note += Text("review.acknowledge_instead")
    return [note]


def _author(hass: HomeAssistant, options: Options, subscription: Subscription) -> str:
    if subscription.is_critical:
        return Text("review.critical_is_plain")
    if not options.ai_task_entity or not options.model_calls_per_hour:
        return Text("review.no_writer")
    state = hass.states.get(options.ai_task_entity)
    if state is None or state.state == STATE_UNAVAILABLE:
        return Text("review.writer_unavailable", writer=EntityId(options.ai_task_entity))
    return Text(
        "review.writer", writer=EntityId(options.ai_task_entity), limit=options.model_calls_per_hour
    )
