"""Refuses fields that are each valid, and together cannot mean anything."""

from collections.abc import Iterator
from datetime import time

from ..common.clock import DAY
from ..common.errors import RefusedError, quote
from ..common.text import Argument, Text
from ..common.times import moment_in
from ..home.conditions import GAP_STATES
from ..home.items import Facet, Item, Term
from .criteria import measure_of, meters_in
from .kinds import ENTITY_SILENT, PRESSED_DOMAINS, TriggerKind
from .measures import AMOUNTS, OF_STATES
from .models import DEFAULT_COOLDOWN_SECONDS, FIELDS, Subscription
from .template import ATTRIBUTE, DATA


def check_combination(subscription: Subscription) -> None:
    """Raise RefusedError with the first contradiction."""
    for find in (
        *(_event_faults, _measure_faults, _reset_faults, _holding_faults),
        *(_check_faults, _time_faults, _reminder_faults, _message_faults),
    ):
        if fault := next(find(subscription), None):
            raise RefusedError(fault)


def _event_faults(subscription: Subscription) -> Iterator[str]:
    if subscription.watches_states:
        return
    is_silence = subscription.event_type == ENTITY_SILENT
    hint = "" if is_silence else Text("combination.use_event_data")
    for field in FIELDS.values():
        is_set = subscription.record.get(field.key) not in (None, [])
        if field.is_for_states_only and is_set and not (is_silence and field.key == "forSeconds"):
            yield Text("combination.only_for_states", argument=Argument(field.key), hint=hint)
    if is_silence and not subscription.for_seconds:
        needs = Text("combination.silence_needs_seconds")
        # Older releases stored 0 for somebody's own event of that name.
        is_zero = "forSeconds" in subscription.record
        yield Text("combination.silence_is_not_yours", needs=needs) if is_zero else needs
    if is_silence and subscription.event_data:
        yield Text("combination.silence_has_no_data")


def _measure_faults(subscription: Subscription) -> Iterator[str]:
    """Yield what is wrong with `measure` and `window` beside the other fields."""
    if not (key := subscription.measure):
        if subscription.window:
            yield Text("combination.window_needs_measure")
        for meter in meters_in(subscription):
            yield Text("combination.meter_needs_measure", meter=meter)
        return
    if not (threshold := subscription.threshold):
        yield Text("combination.measure_needs_bound")
        return
    if subscription.entities.is_open:
        yield Text("combination.measure_needs_filter")
    for argument in _about_one_change(subscription):
        yield Text("combination.measure_has_no", argument=argument)
    if subscription.mode == "all":
        yield Text("combination.measure_has_no", argument=Argument("mode=all"))
    if subscription.to_state and key not in OF_STATES:
        yield Text("combination.measure_has_no_state")
    if not GAP_STATES.isdisjoint(subscription.to_state_keys):
        yield Text("combination.measure_of_gaps")
    if subscription.at and subscription.for_seconds:
        yield Text("combination.measure_check_has_no_hold")
    if key in OF_STATES and (below := threshold.below) is not None and below <= 0:
        setting = Argument(f"measure={key}")
        yield Text("combination.measure_never_negative", setting=setting, below=below)
    is_judged_from_its_start = not (subscription.at or measure_of(subscription).span)
    if key in AMOUNTS and threshold.holds(0) and is_judged_from_its_start:
        yield Text("combination.measure_starts_met")


def _reset_faults(subscription: Subscription) -> Iterator[str]:
    reset_at, above, below = subscription.reset_at, subscription.above, subscription.below
    if reset_at is None:
        return
    if (above is None) == (below is None):
        yield Text("combination.reset_needs_one_bound")
    if above is not None and reset_at > above:
        yield Text("combination.reset_over_above", above=above)
    if below is not None and reset_at < below:
        yield Text("combination.reset_under_below", below=below)
    if subscription.at:
        yield Text("combination.reset_with_at")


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
    for argument in _about_one_change(subscription):
        yield Text("combination.about_one_change", argument=argument, setting=Argument(setting))
    if subscription.names_a_value:
        return
    if subscription.mode == "all":
        yield Text("combination.all_needs_value")
    if subscription.kind in (TriggerKind.BRIEFING, TriggerKind.REMINDER):
        yield from _briefing_faults(subscription)
        return
    if subscription.at and subscription.for_seconds:
        yield Text("combination.at_times_value")
    if not (subscription.only_if or subscription.between or subscription.days):
        yield Text("combination.while_needs_condition")


def _briefing_faults(subscription: Subscription) -> Iterator[str]:
    for key, is_set in (
        ("forSeconds", subscription.for_seconds),
        ("attribute", subscription.attribute),
        ("mode", subscription.mode == "while"),
    ):
        if is_set:
            yield Text("combination.briefing_has_no", argument=Argument(key))


def _check_faults(subscription: Subscription) -> Iterator[str]:
    if len(subscription.at) > 1 and any(map(moment_in, subscription.at)):
        yield Text("combination.one_date")
    if subscription.only_time and (subscription.check_hours or subscription.days):
        yield Text("combination.date_with_hours")
    if not (subscription.at and (hours := subscription.check_hours)):
        return
    if not any(hours.includes_time_of_day(time.fromisoformat(it)) for it in subscription.at):
        yield Text("combination.at_outside_hours", hours=hours)


def _time_faults(subscription: Subscription) -> Iterator[str]:
    """Yield the times in `only_if` that read as if they were about one and the same entity."""
    conditions, is_valued = subscription.conditions, not subscription.takes_any_change
    is_change = subscription.kind.is_change
    for timed in (item for item in conditions if item.is_timed):
        text, items = quote(str(timed)), timed.left.items
        is_watched = items == subscription.entity_filter and (is_valued or is_change)
        alike = [other for other in conditions if other.left.items == items]
        # What is true of none or of all is true of each.
        is_repeated = len(alike) > 1 and not all(other.is_about_none for other in alike)
        is_of_one = is_watched and not (is_change and timed.is_about_none)
        if not timed.left.entity_id and (is_of_one or is_repeated):
            yield Text("combination.time_of_any", condition=text)
        if timed.times_last_change and is_watched and is_change and subscription.for_seconds:
            yield Text("combination.last_change_with_hold", condition=text)


def _reminder_faults(subscription: Subscription) -> Iterator[str]:
    if (
        subscription.kind is TriggerKind.REMINDER
        and subscription.cooldown > DEFAULT_COOLDOWN_SECONDS
    ):
        yield Text("combination.cooldown_is_no_schedule")
    if not (subscription.repeat_seconds or subscription.notify_resolved):
        return
    key = "repeatSeconds" if subscription.repeat_seconds else "notifyResolved"
    needs = Text("combination.needs_lasting", argument=Argument(key))
    if subscription.kind.is_event:
        yield Text("combination.event_does_not_last", needs=needs)
    if subscription.kind is TriggerKind.BRIEFING:
        yield Text("combination.briefing_does_not_last", needs=needs)
    if subscription.kind is TriggerKind.REMINDER:
        yield from _repeat_faults(subscription)
        return
    if subscription.kind is TriggerKind.CHECK:
        yield Text("combination.check_does_not_last", needs=needs)
    if subscription.measure or not subscription.watches_states:
        return
    if subscription.kind is TriggerKind.SITUATION and not subscription.names_a_value:
        return
    included = [item for item in subscription.filter_items if not item.excludes]
    if included and all(map(_takes_only_presses, included)):
        yield Text("combination.press_does_not_last", needs=needs)
    if subscription.takes_any_change:
        yield Text("combination.change_does_not_last", needs=needs)


def _repeat_faults(reminder: Subscription) -> Iterator[str]:
    """A reminder is repeated until somebody presses Done, or its next time comes."""
    if reminder.notify_resolved:
        yield Text("combination.reminder_has_no_end")
    longest_gap = 7 * DAY if reminder.days else DAY
    if not reminder.once and (reminder.repeat_seconds or 0) >= longest_gap:
        yield Text("combination.repeat_is_no_schedule")


def _message_faults(subscription: Subscription) -> Iterator[str]:
    """Yield the placeholders for which this kind of subscription never has a value."""
    kind, template = subscription.kind, subscription.template
    has_onset = kind.is_change or kind is TriggerKind.SITUATION
    is_of_nothing = kind is TriggerKind.REMINDER and not subscription.entity_filter
    is_timed = subscription.tests_times or subscription.measure == "seconds"
    is_known = {
        DATA: kind.is_event,
        "from": has_onset and subscription.mode is None,
        "by": has_onset or kind.is_event,
        "duration": subscription.for_seconds or is_timed,
    }
    for placeholder in template.placeholders if template else ():
        source = placeholder.source
        if not is_known.get(source, True):
            yield Text(f"placeholder.no_{source}", placeholder=placeholder)
        if is_of_nothing and source in ("name", "area", "state", ATTRIBUTE):
            yield Text("placeholder.no_entity", placeholder=placeholder)


def _about_one_change(subscription: Subscription) -> Iterator[Argument]:
    """Yield those of its fields that only a single change can meet."""
    if subscription.from_state:
        yield Argument("fromState")
    if subscription.event_data:
        yield Argument("eventData")


def _takes_only_presses(item: Item) -> bool:
    return any(map(_is_about_presses, item.required))


def _is_about_presses(term: Term) -> bool:
    if term.facet is Facet.DOMAIN:
        return all(f"{value}." in PRESSED_DOMAINS for value in term.values)
    return not term.facet and all(value.startswith(PRESSED_DOMAINS) for value in term.values)
