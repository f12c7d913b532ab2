"""Says how often a subscription would have fired in the last week, and what is not known."""

from collections.abc import Iterator
from dataclasses import dataclass, field
import math
import time

from homeassistant.util import dt as dt_util

from ..alerts.match import Match
from ..alerts.message import Stage
from ..alerts.redaction import redact_match
from ..common.clock import DAY
from ..common.errors import RefusedError, clip
from ..common.text import EntityId, IsoTime, Text, listed
from ..history.api import (
    MAX_ENTITIES,
    Budget,
    HistoryReader,
    Target,
    Window,
    async_commit,
    async_read,
    async_stream,
    on_tick,
)
from ..home.access import Access
from ..home.conditions import GAP_STATES
from ..home.energy_items import METERS
from ..measures.past import PastFigures
from ..measures.reading import query_for
from ..subscriptions.kinds import AUTOMATION_FAILED, TriggerKind
from ..subscriptions.models import Subscription
from .obstacles import obstacle_to
from .past_conditions import past_conditions
from .past_failures import async_kept_failures
from .recorded import Coverage, RecordedPast
from .replay import RecordedHome, Replay, Tally
from .report import Review

_DAYS = 7
# Data that begins this much after the window does is worth no note.
_SLACK_SECONDS = 60

# The counts, how far the data goes, and whether it could have matched in that time.
type _Outcome = tuple[Tally, Coverage, bool]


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
    if (subscription.only_time or 0) > time.time():
        return Preview(notes=review.notes)
    if obstacle := obstacle_to(access, subscription, review):
        note = Text("preview.cannot_tell", obstacle=obstacle)
        return Preview(notes=[note, *review.notes])
    watched = _watched(subscription, review)
    conditions = past_conditions(subscription, review.catalog)
    end = on_tick(time.time() + 0.001)
    window = Window(on_tick(end - _DAYS * DAY), end, dt_util.get_default_time_zone())
    notes = review.notes + await async_commit(hass)
    failures = None
    if subscription.event_type == AUTOMATION_FAILED:
        failures = await async_kept_failures(access, subscription, review.entity_ids, window)
        notes.insert(0, failures.note)
        if not failures.events:
            return Preview(notes=notes)
    # A check asks what had held before it, and so does `last_changed`.
    lead = max(
        subscription.for_seconds if subscription.kind is TriggerKind.CHECK else 0,
        max((-it.offset for it in subscription.conditions if it.times_last_change), default=0),
    )

    def replay_past(budget: Budget, figures: PastFigures | None = None) -> _Outcome:
        past = RecordedPast(budget, subscription, watched, conditions, window.start - lead, end)
        coverage = past.coverage()
        start = min(max(window.start, coverage.watched_from), end)
        home = RecordedHome(
            zone=window.zone,
            temperature_unit=hass.config.units.temperature_unit,
            traits_of=review.catalog.traits,
            outages=coverage.outages,
            counts_from=start,
        )
        replay = Replay(
            subscription,
            home,
            window.start - lead,
            has_phone=pushes_to_phone,
            answer=figures.answer if figures else None,
        )
        replay.run(past.events(failures.events if failures else ()), end)
        if left_out := past.partly_left_out():
            names = clip(listed(map(EntityId, left_out)), 300)
            notes.insert(0, Text("preview.earlier_unit", entities=names))
        chance = replay.watch.trigger.first_chance(start) if replay.watch.trigger else None
        return home.tally, coverage, chance is not None and chance < end

    def replay_figures(reader: HistoryReader) -> _Outcome | None:
        figures = PastFigures(reader, window, subscription)
        outcome = replay_past(reader.budget, figures)
        return outcome if figures.has_found_any else None

    if not subscription.measure:
        outcome: _Outcome | None = await async_read(hass, replay_past, with_archive=False)
    elif review.entity_ids:
        outcome = await async_stream(access, query_for(review.entity_ids), replay_figures)
    else:
        outcome = None
    if outcome is None:
        return Preview(
            notes=[Text("preview.cannot_tell", obstacle=Text("preview.no_figure")), *notes]
        )
    count, coverage, had_a_chance = outcome
    preview = Preview(notes=notes, window=(window.start, end))
    doubts = list(_coverage_notes(subscription, coverage, window))
    if coverage.empty:
        notes[:0] = doubts
        return preview
    if (known_from := coverage.known_from + lead) > window.start + _SLACK_SECONDS:
        preview.covered_from = min(known_from, end)
        began = window.iso(preview.covered_from)
        doubts.insert(0, Text("preview.data_begins", time=IsoTime(began)))
    if not count.matches and (not had_a_chance or known_from >= end):
        note = Text("preview.week_too_short")
        notes[:0] = [note, *doubts]
        return preview
    notes[:0] = [*doubts, *_count_notes(subscription, count)]
    preview.matches = count.matches
    preview.messages = count.messages.total()
    preview.examples = [redact_match(hass, match, access.may_read) for match in count.examples]
    return preview


def _watched(subscription: Subscription, review: Review) -> list[Target]:
    """Return the selected entities whose past decides anything."""
    if subscription.kind is TriggerKind.FAILURE or subscription.is_gate_alone:
        return []
    if len(review.entity_ids) > MAX_ENTITIES:
        raise RefusedError(
            Text("preview.too_many_entities", limit=MAX_ENTITIES, count=len(review.entity_ids))
        )
    catalog, entity_ids = review.catalog, review.entity_ids
    if subscription.followed is not subscription.entities:
        entity_ids = subscription.followed.select(catalog.listings, catalog.traits)
    return [Target(item, catalog.listings[item].state) for item in entity_ids if item not in METERS]


def _coverage_notes(
    subscription: Subscription, coverage: Coverage, window: Window
) -> Iterator[str]:
    if coverage.empty:
        yield Text("preview.holds_nothing", what=clip(coverage.empty[0], 300))
    if coverage.unrecorded:
        names = clip(listed(map(EntityId, coverage.unrecorded)), 500)
        yield Text("preview.excluded", names=names)
    if coverage.outages:
        minutes = math.ceil(sum(end - start for start, end in coverage.outages) / 60)
        yield Text("preview.recorder_was_off", minutes=minutes)
    if subscription.mode == "all" and not coverage.empty:
        begins = max(window.start, coverage.watched_from) + _SLACK_SECONDS
        if late := [item for item, first in coverage.first_data.items() if first > begins]:
            yield Text("preview.partly_recorded", entities=clip(listed(map(EntityId, late)), 300))


def _count_notes(subscription: Subscription, count: Tally) -> Iterator[str]:
    if count.already_true:
        yield Text("preview.already_true", already_true=count.already_true)
    if count.matches and not GAP_STATES.isdisjoint(subscription.to_state_keys):
        yield Text("preview.restart_dropouts")
    if subscription.repeat_seconds:
        yield Text("preview.reminders", reminders=count.messages[Stage.REMINDER])
    if subscription.escalates:
        yield Text("preview.escalations", escalations=count.messages[Stage.ESCALATION])
    if subscription.notify_resolved:
        yield Text("preview.all_clears", all_clears=count.messages[Stage.RESOLVED])
    if subscription.once and count.matches > 1:
        yield Text("preview.once")
