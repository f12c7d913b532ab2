"""Refuses fields that are each valid, and together cannot mean anything."""

from collections.abc import Iterator
from datetime import UTC, datetime

from ..common.errors import RefusedError
from ..common.language import say
from ..home.items import Facet, Item, Term
from .models import FIELDS, Subscription
from .triggers import (
    ENTITY_SILENT,
    PRESSED_DOMAINS,
    BriefingTrigger,
    CheckTrigger,
    EventTrigger,
    SituationTrigger,
)

SILENCE_NEEDS_SECONDS = say(
    "entity_silent needs forSeconds: how long an entity may go with no report."
)


def check_combination(subscription: Subscription) -> None:
    """Raise RefusedError with the first contradiction."""
    for find in (_event_faults, _reset_faults, _holding_faults, _check_faults, _reminder_faults):
        if fault := next(find(subscription), None):
            raise RefusedError(fault)


def _event_faults(subscription: Subscription) -> Iterator[str]:
    if subscription.watches_states:
        return
    is_silence = subscription.event_type == ENTITY_SILENT
    hint = "" if is_silence else say(" For other events use eventData.")
    for field in FIELDS.values():
        is_set = subscription.record.get(field.key) not in (None, [])
        if field.is_for_states_only and is_set and not (is_silence and field.key == "forSeconds"):
            yield say(t"{field.key} applies only to state_changed.{hint}")
    # With 0, it is an ordinary event of that name.
    if is_silence and "forSeconds" not in subscription.record:
        yield SILENCE_NEEDS_SECONDS
    if is_silence and subscription.for_seconds and subscription.event_data:
        yield say("entity_silent has no eventData. To pick entities, use entityFilter.")


def _reset_faults(subscription: Subscription) -> Iterator[str]:
    reset_at, above, below = subscription.reset_at, subscription.above, subscription.below
    if reset_at is None:
        return
    if (above is None) == (below is None):
        yield say("resetAt needs either above or below, and not both.")
    if above is not None and reset_at > above:
        yield say(
            t"resetAt is what the value must fall back to, so it cannot be over above ({above})."
        )
    if below is not None and reset_at < below:
        yield say(t"resetAt is what the value must rise to, so it cannot be under below ({below}).")
    if subscription.at:
        yield say("resetAt cannot go with at, which looks only at those times. Leave one out.")


def _holding_faults(subscription: Subscription) -> Iterator[str]:
    """Yield what is wrong with one that looks at how things are, and not at one change."""
    if subscription.at:
        setting = "at"
    elif subscription.mode:
        setting = f"mode={subscription.mode}"
    elif subscription.reset_at is not None:
        setting = "resetAt"
    else:
        return
    for key, value in (
        ("fromState", subscription.from_state),
        ("eventData", subscription.event_data),
    ):
        if value:
            yield (
                say(
                    t"{key} is about one change, so it cannot go with {setting}, which is about "
                    t"how things are. Leave one out."
                )
            )
    if subscription.names_a_value:
        return
    if subscription.mode == "all":
        yield say("mode=all needs toState, above or below: what must be true of every entity.")
    if isinstance(subscription.trigger, BriefingTrigger):
        yield from _briefing_faults(subscription)
        return
    if subscription.at and subscription.for_seconds:
        yield say("With at, forSeconds times toState, above or below, and not onlyIf. Give one.")
    if not (subscription.only_if or subscription.between or subscription.days):
        yield say(
            "mode=while needs something to hold: toState, above, below, onlyIf, between or days."
        )


def _briefing_faults(subscription: Subscription) -> Iterator[str]:
    for key, is_set in (
        ("forSeconds", subscription.for_seconds),
        ("attribute", subscription.attribute),
        ("mode", subscription.mode == "while"),
    ):
        if is_set:
            yield (
                say(
                    t"at with no condition is a briefing, which has no {key}. Leave it out, or "
                    t"for a check add toState, above or below."
                )
            )


def _check_faults(subscription: Subscription) -> Iterator[str]:
    if not (subscription.at and (hours := subscription.hours)):
        return
    moments = (datetime.fromisoformat(f"2000-01-01T{clock}Z") for clock in subscription.at)
    if not any(hours.includes(moment.timestamp(), UTC) for moment in moments):
        yield say(t"no time of at is in between ({hours}), so no check would be made.")


def _reminder_faults(subscription: Subscription) -> Iterator[str]:
    if not (subscription.repeat_seconds or subscription.notify_resolved):
        return
    key = "repeatSeconds" if subscription.repeat_seconds else "notifyResolved"
    trigger = subscription.trigger
    needs = say(t"{key} needs something that lasts")
    if isinstance(trigger, EventTrigger):
        yield say(t"{needs}, and an event does not. Leave it out, or watch a state.")
    if isinstance(trigger, BriefingTrigger):
        yield say(t"{needs}, and a briefing does not. Leave it out.")
    if isinstance(trigger, CheckTrigger):
        yield say(t"{needs}, and a check does not. Leave it out, or use mode=while in place of at.")
    if not subscription.watches_states:
        return
    if isinstance(trigger, SituationTrigger) and not subscription.names_a_value:
        return
    included = [item for item in subscription.filter_items if not item.excludes]
    if included and all(map(_takes_only_presses, included)):
        yield say(t"{needs}, and a press does not. Leave it out.")
    if subscription.takes_any_change:
        yield say(t"{needs}, and just any change does not. Add toState, above or below.")


def _takes_only_presses(item: Item) -> bool:
    return any(map(_is_about_presses, item.terms))


def _is_about_presses(term: Term) -> bool:
    if term.facet is Facet.DOMAIN:
        return all(f"{value}." in PRESSED_DOMAINS for value in term.values)
    return not term.facet and all(value.startswith(PRESSED_DOMAINS) for value in term.values)
