"""Checks a subscription against the home as it is, and says how its messages will go."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from homeassistant.const import STATE_UNAVAILABLE
from homeassistant.core import HomeAssistant

from ..common.errors import clip
from ..common.language import joined, say
from ..common.replies import count_fitting
from ..delivery.audience import all_may_read
from ..delivery.targets import BUILT_IN, named_targets, targets_of, usable_targets
from ..home.access import Access
from ..home.catalog import Catalog
from ..options import Options
from ..subscriptions.models import UNSAVED_ID, Subscription
from .checks import check_subscription
from .event_types import event_type_needs
from .groups import missing_group_notes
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
    findings[:0] = missing_group_notes(access.hass, subscription)
    findings += await async_silence_notes(access.hass, subscription, entity_ids)
    findings += event_type_needs(access.hass, subscription.event_type)
    notes = [clip(note, 500) for note in (*findings, *_duplicates(subscription, stored))]
    fitting = count_fitting(notes, _NOTES_CHARACTERS)
    if len(notes) > fitting:
        notes[fitting:] = [say(t"{len(notes) - fitting} more notes of this kind are left out.")]
    notes += _phone_only(subscription, targets_of(access.hass, subscription, options), phones_of)
    notes.append(_destination(access, options, subscription))
    notes.append(_author(access.hass, options, subscription))
    return Review(entity_ids, catalog, notes)


def _duplicates(subscription: Subscription, stored: Iterable[Subscription]) -> list[str]:
    others = [other for other in stored if other.id != subscription.id]
    notes = []
    twin = next(filter(subscription.has_same_conditions, others), None)
    if twin:
        effect = say("both will send a message") if twin.enabled else say("that one is disabled")
        notes.append(
            say(t"This is a duplicate of {twin.label}, with the same conditions; {effect}.")
        )
    name = subscription.name.casefold()
    namesake = next((other for other in others if other.name.casefold() == name), None)
    if namesake and namesake is not twin and subscription.id != UNSAVED_ID:
        notes.append(say(t"{namesake.label} has the same name, so tell them apart by id."))
    return notes


def _destination(access: Access, options: Options, subscription: Subscription) -> str:
    targets = targets_of(access.hass, subscription, options)
    if targets != [BUILT_IN]:
        return clip(say(t"Messages go to {', '.join(targets)}."), 500)
    note = say("Messages go to Home Assistant's own notifications (the bell in its sidebar).")
    has_only_admins = all_may_read(access.hass, (), is_for_admins=True, exposed_only=False)
    if not has_only_admins and not named_targets(subscription, options):
        note += say(" Every user reads those, so they leave out what not every user may read.")
    if others := [target for target in usable_targets(access, options) if target != BUILT_IN]:
        others.sort(key=lambda target: "mobile_app" not in target)
        note += say(t" To reach a phone or chat, set notify to one of {', '.join(others[:5])}.")
    return clip(note, 500)


def _phone_only(
    subscription: Subscription, targets: list[str], phones_of: Callable[[Subscription], set[str]]
) -> list[str]:
    asked = {
        say("the sound of priority"): subscription.priority != "normal",
        say("the camera's picture"): subscription.camera,
        say("Done and Snooze buttons"): subscription.repeat_seconds,
    }
    if not (lost := [name for name, is_asked in asked.items() if is_asked]):
        return []
    others = [item for item in targets if not phones_of(replace(subscription, notify=(item,)))]
    if not others:
        return []
    note = say(t"Only the companion app gives {joined(say(' and '), lost)}")
    if others != targets:
        return [say(t"{note}; just the text goes to {clip(', '.join(others), 200)}.")]
    note += say(", and no target is one. Set notify to a phone's notify.mobile_app_ service.")
    if subscription.repeat_seconds:
        note += say(" Without buttons, action=acknowledge ends the reminders.")
    return [note]


def _author(hass: HomeAssistant, options: Options, subscription: Subscription) -> str:
    if subscription.priority == "critical":
        return say(
            "Critical messages are plain and do not use description, so that they never wait."
        )
    if not options.ai_task_entity or not options.model_calls_per_hour:
        return say(
            "Messages are plain, and description is not used, until an AI Task entity and its "
            "hourly budget are set in the integration's options."
        )
    state = hass.states.get(options.ai_task_entity)
    if state is None or state.state == STATE_UNAVAILABLE:
        return say(t"Messages are plain for now, because {options.ai_task_entity} is unavailable.")
    return say(
        t"Messages are written by {options.ai_task_entity}, and are plain beyond "
        t"{options.model_calls_per_hour} an hour."
    )
