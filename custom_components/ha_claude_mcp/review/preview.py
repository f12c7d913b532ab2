"""Replays the last week through the code that decides and limits messages live."""

from collections.abc import Iterator
from dataclasses import dataclass, field
import math
import time

from homeassistant.util import dt as dt_util

from ..alerts.budget import Allowance
from ..alerts.match import Match
from ..alerts.redaction import redact_match
from ..common.errors import RefusedError, clip
from ..common.language import say
from ..history.api import MAX_ENTITIES, Budget, Target, Window, async_commit, async_read, on_tick
from ..home.access import Access
from ..home.conditions import GAP_STATES
from ..subscriptions.models import Subscription
from ..subscriptions.triggers import (
    AUTOMATION_FAILED,
    ChangeTrigger,
    CheckTrigger,
    CrossingTrigger,
    EventTrigger,
    SituationTrigger,
)
from .past_conditions import past_conditions
from .recorded import Coverage, RecordedPast
from .replays.base import Replay, Setting
from .replays.changes import ChangeReplay
from .replays.checks import CheckReplay
from .replays.events import EventReplay
from .replays.failures import async_kept_failures
from .replays.messages import MessageCount
from .replays.obstacles import obstacle_to
from .replays.situations import SituationReplay
from .report import Review

_DAYS = 7
# Data that begins this much after the window does is worth no note.
_SLACK_SECONDS = 60
_REPLAYS: dict[type, type[Replay]] = {
    ChangeTrigger: ChangeReplay,
    CrossingTrigger: SituationReplay,
    SituationTrigger: SituationReplay,
    CheckTrigger: CheckReplay,
    EventTrigger: EventReplay,
}


@dataclass(slots=True)
class Preview:
    """How often a subscription would have fired. The counts are None if that is not known."""

    notes: list[str]
    matches: int | None = None
    messages: int | None = None
    examples: list[Match] = field(default_factory=list)
    window: tuple[float, float] | None = None
    # Set when the recorder's data begins inside the window.
    covered_from: float | None = None


async def async_preview(
    access: Access, subscription: Subscription, review: Review, *, pushes_to_phone: bool
) -> Preview:
    """Count the matches and messages of the last week. Its notes include the review's."""
    hass = access.hass
    if obstacle := obstacle_to(access, subscription, review):
        note = say(t"The recorder cannot tell how often this would have fired: {obstacle}.")
        return Preview(notes=[note, *review.notes])
    watched = _watched(subscription, review)
    conditions = past_conditions(subscription, review.catalog)
    end = on_tick(time.time() + 0.001)
    window = Window(on_tick(end - _DAYS * 86400), end, dt_util.get_default_time_zone())
    notes = review.notes + await async_commit(hass)
    failures = None
    if subscription.event_type == AUTOMATION_FAILED:
        failures = await async_kept_failures(access, subscription, review.entity_ids, window)
        notes.insert(0, failures.note)
        if not failures.events:
            return Preview(notes=notes)
    # A check asks what had held before it.
    lead = subscription.for_seconds if isinstance(subscription.trigger, CheckTrigger) else 0

    def replay_past(budget: Budget) -> tuple[MessageCount, Coverage, bool]:
        past = RecordedPast(budget, subscription, watched, conditions, window.start - lead, end)
        coverage = past.coverage()
        count = MessageCount(
            subscription, Allowance.of_an_unused_phone() if pushes_to_phone else None
        )
        setting = Setting(
            subscription=subscription,
            traits_of=review.catalog.traits,
            zone=window.zone,
            count=count,
            start=min(max(window.start, coverage.watched_from), end),
            end=end,
            outages=coverage.outages,
        )
        replay = _REPLAYS[type(subscription.trigger)](setting)
        replay.run(past.events(failures.events if failures else ()))
        return count, coverage, replay.had_a_chance

    count, coverage, had_a_chance = await async_read(hass, replay_past)
    preview = Preview(notes=notes, window=(window.start, end))
    doubts = list(_coverage_notes(subscription, coverage, window))
    if coverage.empty:
        notes[:0] = doubts
        return preview
    if (known_from := coverage.known_from + lead) > window.start + _SLACK_SECONDS:
        preview.covered_from = min(known_from, end)
        began = window.iso(preview.covered_from)
        doubts.insert(0, say(t"The recorder cannot tell what happened before {began}."))
    if not count.matches and (not had_a_chance or known_from >= end):
        note = say(
            "The recorder cannot tell how often this would have fired: what it holds of the "
            "week is too short for its times, days or for_seconds."
        )
        notes[:0] = [note, *doubts]
        return preview
    notes[:0] = [*doubts, *_count_notes(subscription, count)]
    preview.matches = count.matches
    preview.messages = count.messages
    preview.examples = [redact_match(hass, match, access.may_read) for match in count.examples]
    return preview


def _watched(subscription: Subscription, review: Review) -> list[Target]:
    """Return the selected entities whose past decides anything."""
    match subscription.trigger:
        case EventTrigger(event_type) if event_type == AUTOMATION_FAILED:
            return []
        case SituationTrigger() if not subscription.names_a_value:
            return []
        case CheckTrigger() if not subscription.names_a_value and subscription.entities.is_open:
            return []
    if len(review.entity_ids) > MAX_ENTITIES:
        raise RefusedError(
            say(
                t"A preview replays at most {MAX_ENTITIES} entities, and this watches "
                t"{len(review.entity_ids):,}. Narrow entity_filter."
            )
        )
    return [Target(item, review.catalog.listings[item].state) for item in review.entity_ids]


def _coverage_notes(
    subscription: Subscription, coverage: Coverage, window: Window
) -> Iterator[str]:
    if coverage.empty:
        yield say(t"The recorder cannot tell: it holds nothing on {clip(coverage.empty[0], 300)}.")
    if coverage.unrecorded:
        names = clip(", ".join(coverage.unrecorded), 500)
        yield say(t"The recorder cannot tell about {names}: it is set not to record that.")
    if coverage.outages:
        minutes = math.ceil(sum(end - start for start, end in coverage.outages) / 60)
        yield (
            say(
                t"The recorder cannot tell what happened while it was off: {minutes:,} min in all. "
                t"Live, what is still true after a restart is told."
            )
        )
    if subscription.mode == "all" and not coverage.empty:
        begins = max(window.start, coverage.watched_from) + _SLACK_SECONDS
        if late := [item for item, first in coverage.first_data.items() if first > begins]:
            yield (
                say(
                    t"The recorder lacks some of the week for {clip(', '.join(late), 300)}. "
                    t"For that time, the other entities were judged alone."
                )
            )


def _count_notes(subscription: Subscription, count: MessageCount) -> Iterator[str]:
    if count.already_true:
        yield (
            say(
                t"{count.already_true} of the matches already held where the data begins, so when "
                t"they began is not known. A new subscription also tells what holds when it is "
                t"created."
            )
        )
    if count.matches and not GAP_STATES.isdisjoint(subscription.to_state_keys):
        yield (
            say(
                "The recorder cannot tell a restart's drop-outs from real ones, so these counts "
                "may be too high. Live, they are left out."
            )
        )
    if subscription.repeat_seconds:
        yield (
            say(
                t"Reminders among the messages: {count.reminders}, assuming that nobody "
                t"acknowledges or snoozes."
            )
        )
    if subscription.notify_resolved:
        yield say(t"All-clears among the messages: {count.all_clears}.")
    if subscription.once and count.matches > 1:
        yield say("With once, only the first of these matches sends a message.")
