"""The notable events of a briefing, and how much of its time the recorder saw."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ..alerts.briefing import Fact
from ..history.api import (
    EntityHistory,
    HistoryReader,
    Query,
    Runs,
    StatesSummary,
    Window,
    async_stream,
    events_kept_from,
    unrecorded_among,
)
from ..home.access import Access
from ..home.catalog import Listing
from .guards import Weight, telling_states

# A restart is shorter, and is no reason to doubt a briefing.
_SLACK_SECONDS = 600


@dataclass(frozen=True, slots=True, kw_only=True)
class Events:
    """What happened, most important first, and what may have been missed."""

    facts: list[Fact]
    recorded_from: float | None
    off_seconds: float
    is_recorder_behind: bool
    unrecorded: list[str]


async def async_events(
    access: Access, listings: list[Listing], window: Window, *, is_whole_house: bool
) -> Events:
    """Read alarms, faults and rings. Doors, locks and arrivals count only if they were selected."""
    least = Weight.FAULT if is_whole_house else Weight.PASSING
    wanted = {
        listing.id: states
        for listing in listings
        if (states := {key: w for key, w in telling_states(listing).items() if w <= least})
        or (
            listing.domain == "event" and (listing.device_class == "doorbell" or not is_whole_house)
        )
    }
    # Most homes leave some entities out of the recorder on purpose.
    expected = list(wanted) if is_whole_house else [listing.id for listing in listings]
    bells = {listing.id for listing in listings if listing.device_class == "doorbell"}
    query = Query(items=list(wanted), window=window, is_any_size=True)
    read = partial(_read, wanted=wanted, expected=expected, bells=bells)
    return await async_stream(access, query, read)


def _read(
    reader: HistoryReader,
    *,
    wanted: dict[str, dict[str, Weight]],
    expected: list[str],
    bells: set[str],
) -> Events:
    budget, window = reader.budget, reader.query.window
    found: list[tuple[float, Fact]] = []
    # A query with no items selects everything.
    for result in reader if wanted else ():
        if isinstance(result, EntityHistory):
            found += _facts_of(result, wanted[result.id], is_bell=result.id in bells)
    found.sort(key=lambda pair: (pair[0], -(pair[1].time or 0)))
    kept_from = min(events_kept_from(budget) or window.end, window.end)
    off = sum(item.seconds for item in Runs.of(budget).outages(window.start, window.end))
    return Events(
        facts=[fact for _, fact in found],
        recorded_from=kept_from if kept_from > window.start + _SLACK_SECONDS else None,
        off_seconds=off if off > _SLACK_SECONDS else 0,
        is_recorder_behind=reader.is_recorder_behind,
        unrecorded=unrecorded_among(budget, expected),
    )


def _facts_of(
    history: EntityHistory, states: dict[str, Weight], *, is_bell: bool
) -> Iterator[tuple[float, Fact]]:
    fact = partial(Fact, entity_id=history.id)
    series = history.series
    if series and (presses := series.occurrences) and presses.count:
        kind = "rang" if is_bell else "pressed"
        yield Weight.UNLOCKED, fact(kind=kind, count=presses.count, time=presses.last_at)
    if series and isinstance(series.summary, StatesSummary):
        for state, weight in states.items():
            if (totals := series.summary.states.get(state)) and totals.count:
                kind = "arrived" if weight is Weight.PASSING else "entered"
                yield weight, fact(kind=kind, state=state, count=totals.count, time=totals.last_at)
