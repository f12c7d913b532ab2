"""Counts what happens at a moment and does not last: presses, and runs of automations."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from functools import partial
import math

from homeassistant.const import STATE_UNAVAILABLE
from homeassistant.util import dt as dt_util

from ...home.conditions import GAP_STATES
from ..aggregate.periods import HABIT_LABELS
from ..aggregate.series import SeriesBuilder
from ..caveats import Caveat, Caveats
from ..models import Bucket, Counted, Query, RunCoverage, Series
from ..recorder.database import events_kept_from, is_event_type_excluded
from ..recorder.events import RUN_EVENT_TYPES, read_run_events
from ..records import Row
from ..signal import Signal
from ..window import Window
from .entity import RecordedEntity

# A row this close to the time in its state was written by the occurrence itself.
_FRESH_SECONDS = 2

# `last_triggered` and the run's event are at most so far apart.
_SAME_RUN_SECONDS = 2


class Presses:
    """Follows an entity whose state is the time of its latest press, ring or scan."""

    def __init__(self, opening: Row | None) -> None:
        self._previous = _stamp_in(opening.state) if opening else None
        self._latest = self._previous or -math.inf

    def take(self, written: float, state: str) -> float | None:
        """Take the next row, and return the time of the new press that it tells of, if any."""
        if (stamp := _stamp_in(state)) is None or stamp == self._previous:
            return None
        is_fresh = abs(written - stamp) < _FRESH_SECONDS
        # After a power cut, a start restores an older time than the last that was recorded.
        is_new = is_fresh or stamp > self._latest
        self._previous, self._latest = stamp, max(self._latest, min(stamp, written))
        if not is_new:
            return None
        # Row times are what windows and `only_if` go by, and some stamps are cut to milliseconds.
        return written if is_fresh else min(stamp, written)


def _stamp_in(state: str) -> float | None:
    """Return the time that a state holds, if it is one."""
    try:
        parsed = dt_util.parse_datetime(state)
    except ValueError:
        return None
    return parsed.replace(tzinfo=parsed.tzinfo or dt_util.UTC).timestamp() if parsed else None


def count_occurrences(
    entity: RecordedEntity, builders: list[SeriesBuilder], query: Query, caveats: Caveats
) -> tuple[Series, RunCoverage | None]:
    """Give the builders their signal's presses or runs, and return the first one's series."""
    main, runs = builders[0], None
    note = partial(caveats.add, Caveat.COUNTS)
    match main.signal.counted:
        case Counted.RUNS:
            runs = _count_runs(entity, builders)
            note(*_run_notes(entity, runs, query.window))
            is_habit = query.period in HABIT_LABELS
            return _without_unknown_runs(main.result(), runs, is_habit=is_habit), runs
        case Counted.MOMENTS:
            _count_presses(entity, builders)
            if main.signal.attribute:
                note("count is how often it happened. Seconds are only the time until the next.")
    return main.result(), None


def _count_presses(entity: RecordedEntity, builders: list[SeriesBuilder]) -> None:
    if (start := entity.states_from) is None:
        return
    signal, opening = builders[0].signal, entity.reader.before(start)
    presses = Presses(opening)
    for written, row in _rows(entity, signal, start, opening):
        moment = presses.take(written, row.state)
        if moment is not None and start <= moment < entity.end:
            text = signal.text(row)
            for builder in builders:
                builder.count(moment, None if text in GAP_STATES else text)


def _rows(
    entity: RecordedEntity, signal: Signal, start: float, opening: Row | None
) -> Iterator[tuple[float, Row]]:
    row = opening
    for written, row in entity.reader.rows(start, entity.end, attributes=signal.needs_attributes):
        yield written, row
    if row and row.state == STATE_UNAVAILABLE:
        # What happens to an unavailable entity shows only when it is back.
        yield from entity.first_valid_row_after_end()


def _count_runs(entity: RecordedEntity, builders: list[SeriesBuilder]) -> RunCoverage:
    """Give each run to the builders, and return how complete the runs are."""
    budget = entity.budget
    last_run = entity.live.attributes.get("last_triggered") if entity.live else None
    missing = last_run.timestamp() if isinstance(last_run, datetime) else None
    for run in read_run_events(budget, [entity.id], start=entity.start, end=entity.end):
        if missing and run.time > missing - _SAME_RUN_SECONDS:
            missing = None
        for builder in builders:
            builder.count(run.time)
    event_type = RUN_EVENT_TYPES[entity.id.partition(".")[0]]
    known_from = min(max(entity.start, events_kept_from(budget) or entity.end), entity.end)
    # The event of a run at the very edge may lie outside the window.
    is_inside = missing and known_from + _SAME_RUN_SECONDS <= missing < entity.end
    return RunCoverage(
        known_from=known_from,
        are_all_purged=known_from >= entity.end,
        excluded_event=event_type if is_event_type_excluded(budget.hass, event_type) else None,
        missing_run_at=missing if is_inside else None,
    )


def _without_unknown_runs(series: Series, runs: RunCoverage, *, is_habit: bool) -> Series:
    """Give no count, rather than 0, to the buckets whose runs are not recorded."""

    def checked(bucket: Bucket) -> Bucket:
        is_purged = not is_habit and bucket.end <= runs.known_from
        is_unknown = not bucket.count and (is_purged or runs.excluded_event)
        return replace(bucket, count=None) if is_unknown else bucket

    buckets = {period: list(map(checked, items)) for period, items in series.buckets.items()}
    return replace(series, buckets=buckets)


def _run_notes(entity: RecordedEntity, runs: RunCoverage, window: Window) -> Iterator[str]:
    if entity.id.startswith("automation."):
        yield "on means enabled, not running."
    if runs.excluded_event:
        yield (
            f"The recorder is set to exclude {runs.excluded_event} events, so runs since "
            "then are missing: runs is unknown or too low."
        )
    elif runs.missing_run_at:
        yield (
            f"It ran at {window.iso(runs.missing_run_at)}, but that run is not recorded under "
            "this id, so runs is too low."
        )
    if runs.known_from > window.start:
        yield (
            f"Runs before {window.iso(runs.known_from)} are purged or were never recorded, "
            "and are not counted."
        )
    if entity.downtime.omissions or entity.is_excluded:
        yield "Runs are missing too for the time in which it was not recorded."
