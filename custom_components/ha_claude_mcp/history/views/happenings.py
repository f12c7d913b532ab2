"""Tells what really happened from restarts, restored values and brief drop-outs."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum, auto
import heapq
import math
from operator import attrgetter

from homeassistant.const import STATE_UNAVAILABLE, STATE_UNKNOWN

from ...home.conditions import GAP_STATES
from ...home.listing import Listing
from ...home.redact import scrub
from ...home.things import thing_of
from ..automations import Ending, Trace
from ..models import Kind
from ..recorder.events import RunEvent, read_run_events
from ..recorder.executor import Budget
from ..recorder.runs import RESTART_SECONDS, Runs
from ..recorder.states import StatesReader
from ..records import Row, seconds_within
from ..signal import SET_POINTS, Signal
from ..sources.counts import Presses
from ..window import Window

RAN, FAILED, SKIPPED, RANG = "ran", "failed", "skipped", "rang"
# An attribute that an entity does not have at the moment, as a player that is off has no title.
NO_VALUE = "(none)"

# An entity that is away for less has only dropped out.
OUTAGE_SECONDS = RESTART_SECONDS
# A restored value that is wrong is put right this soon.
_CORRECTION_SECONDS = 60
_PRESS_WORDS = {
    "button": "pressed",
    "input_button": "pressed",
    "scene": "activated",
    "tag": "scanned",
}

_RINGS = ("ding", "ring")

_SCRIPT_LEAD_SECONDS = 0.05
_STATES = {
    Ending.ERROR: FAILED,
    Ending.CONDITION: SKIPPED,
    Ending.ALREADY_RUNNING: SKIPPED,
    Ending.STOPPED: RAN,
}

# The time of a row, and the row.
type TimedRow = tuple[float, Row]


class Topic(StrEnum):
    """Only entries of one topic fold together."""

    CHANGES = auto()
    OUTAGES = auto()
    RUNS = auto()
    SKIPS = auto()


class Remark(StrEnum):
    """Why a row may not mark the moment at which something happened."""

    FIRST = auto()
    AFTER_RESTART = auto()
    BACK_CHANGED = auto()
    BACK_UNCHANGED = auto()


@dataclass(slots=True, kw_only=True)
class Happening:
    """One thing that happened."""

    time: float
    entity_id: str
    state: str
    topic: Topic = Topic.CHANGES
    remark: Remark | None = None
    # By attribute: the value before, and after.
    set_points: Mapping[str, tuple[object, object]] | None = None
    # False if only set points changed, or the entity came back as it was.
    is_new_state: bool = True
    # The type of an event that `state` has another word for.
    event_type: str | None = None
    detail: str | None = None
    run: RunEvent | None = None
    trace: Trace | None = None


@dataclass(slots=True)
class _Gap:
    start: float
    state: str


def needs_attributes(entity_id: str) -> bool:
    """Tell whether an entity's states alone would not show what happened."""
    domain = entity_id.partition(".")[0]
    return domain in SET_POINTS or domain == "event"


class ChangeFinder:
    """Goes through one entity's rows. Blocks, so it belongs on a database worker."""

    def __init__(
        self,
        reader: StatesReader,
        window: Window,
        runs: Runs,
        listing: Listing,
        attribute: str | None,
    ) -> None:
        """With an `attribute`, that takes the place of the state."""
        self._reader = reader
        self._window = window
        self._runs = runs
        self._id = reader.entity_id
        self._domain = self._id.partition(".")[0]
        self._set_points = () if attribute else SET_POINTS.get(self._domain, ())
        self._attribute = Signal(Kind.DISCRETE, attribute=attribute) if attribute else None
        self._is_bell = listing.device_class == "doorbell"
        self._is_time = listing.device_class == "timestamp"
        self._is_pressed = thing_of(self._id).is_momentary
        # The last row with a value, and the gap since then.
        self._last = reader.before(window.start)
        self._gap: _Gap | None = None
        if self._last and self._last.state in GAP_STATES:
            since = reader.since(window.start)
            self._gap = _Gap(since.time if since else -math.inf, self._last.state)
            self._last = reader.last_valid_row(window.start)
        self._presses = Presses(self._last)
        self._wants_changes = True

    def happenings(self, *, trusts_restored: bool) -> Iterator[Happening]:
        """Yield what happened, oldest first. `trusts_restored` keeps a value that was put right."""
        window, starts = self._window, self._runs.starts
        attributes = bool(self._attribute) or needs_attributes(self._id)
        rows = self._reader.rows(window.start, window.end, attributes=attributes)
        pending_starts = [at for at in starts if window.start - RESTART_SECONDS < at < window.end]
        if pending_starts and not (trusts_restored or self._is_pressed or self._attribute):
            rows = self._without_corrected(rows)
        for time, row in rows:
            if row.state in GAP_STATES:
                self._enter_gap(time, row.state)
                continue
            if not (self._wants_changes or self._gap):
                self._last = row
                continue
            is_loaded = False
            while pending_starts and pending_starts[0] <= time:
                is_loaded = time - pending_starts.pop(0) < RESTART_SECONDS
            yield from self._take_value(time, row, is_loaded=is_loaded)
        if self._gap and self._gap.start >= window.start and self._outlasts_window(self._gap):
            yield from self._outage(self._gap)

    def outages(self) -> Iterator[Happening]:
        """Yield only when the entity went away and came back, oldest first."""
        self._wants_changes = False
        for entry in self.happenings(trusts_restored=True):
            if entry.topic is Topic.OUTAGES or entry.remark is Remark.BACK_CHANGED:
                yield entry

    def _without_corrected(self, rows: Iterable[TimedRow]) -> Iterator[TimedRow]:
        """Drop an old value that a start restored, if the device at once put it right."""
        suspect: TimedRow | None = None
        known = self._last.state if self._last else None
        loaded_at = None
        for row in rows:
            time, (state, _) = row
            if suspect and (state != known or time - suspect[0] > _CORRECTION_SECONDS):
                known = suspect[1].state
                yield suspect
            suspect = None
            if state not in GAP_STATES:
                restart = self._runs.restart_before(time)
                is_first, loaded_at = restart not in (None, loaded_at), restart
                if is_first and state != known:
                    suspect = row
                    continue
                known = state
            yield row
        if suspect:
            yield suspect

    def _enter_gap(self, time: float, state: str) -> None:
        gap = _Gap(time, state)
        # One that is unknown for want of a value, such as a new button, can still go offline.
        if self._gap is None or not (self._is_outage(self._gap) and self._is_outage(gap)):
            self._gap = gap

    def _is_outage(self, gap: _Gap) -> bool:
        if self._attribute:
            return self._last is not None and self._value(self._last) != NO_VALUE
        return gap.state != STATE_UNKNOWN or self._last is not None

    def _take_value(self, time: float, row: Row, *, is_loaded: bool) -> Iterator[Happening]:
        gap, self._gap = self._gap, None
        was_out = gap is not None and self._is_outage(gap) and self._has_lasted(gap, time)
        if gap and was_out and gap.start >= self._window.start:
            yield from self._outage(gap)
        entry = self._press(time, row) if self._is_pressed else self._change(time, row)
        if entry and not self._is_pressed:
            if self._last is None:
                # What a start writes for an entity with no past is only its state at the time.
                entry.remark = Remark.FIRST
                entry = None if is_loaded else entry
            elif was_out:
                entry.remark = Remark.BACK_CHANGED
            elif is_loaded and self._is_first_since_restart(time):
                entry.remark = Remark.AFTER_RESTART
        elif was_out and not entry:
            entry = Happening(
                time=time,
                entity_id=self._id,
                state="available" if self._is_pressed else self._value(row),
                topic=Topic.OUTAGES,
                remark=Remark.BACK_UNCHANGED,
                is_new_state=False,
            )
        self._last = row
        if entry:
            yield entry

    def _is_first_since_restart(self, time: float) -> bool:
        """Tell whether no value came between a restart and a row, also before the window."""
        restart = self._runs.restart_before(time)
        if restart is None or restart >= self._window.start:
            return restart is not None
        return not self._reader.has_value_within(restart, self._window.start)

    def _value(self, row: Row) -> str:
        if self._attribute:
            return NO_VALUE if self._attribute.is_absent(row) else self._attribute.text(row)
        # Such a state is in UTC, and every other time of a reply is local.
        if self._is_time:
            with suppress(ValueError):
                return self._window.iso(datetime.fromisoformat(row.state).timestamp())
        return row.state

    def _change(self, time: float, row: Row) -> Happening | None:
        last, value = self._last, self._value(row)
        is_new_state = self._value(last) != value if last else value != NO_VALUE
        set_points = {}
        for name in self._set_points if last else ():
            before, after = last and last.attributes.get(name), row.attributes.get(name)
            if before != after and after is not None:
                set_points[name] = (before, after)
        if not (is_new_state or set_points):
            return None
        return Happening(
            time=time,
            entity_id=self._id,
            state=value,
            set_points=set_points or None,
            is_new_state=is_new_state,
        )

    def _press(self, time: float, row: Row) -> Happening | None:
        moment = self._presses.take(time, row.state)
        if moment is None or moment < self._window.start:
            return None
        entry = Happening(time=moment, entity_id=self._id, state=self._value(row))
        if self._attribute:
            return entry
        word = row.attributes.get("event_type") if self._domain == "event" else None
        entry.state = str(word or _PRESS_WORDS.get(self._domain, "used"))
        if self._is_bell or word in _RINGS:
            entry.state, entry.event_type = RANG, entry.state
            entry.detail = scrub(str(word)) if word and word not in _RINGS else None
        return entry

    def _has_lasted(self, gap: _Gap, until: float) -> bool:
        """Tell whether a gap was long, apart from the time in which Home Assistant was off."""
        if until - gap.start < OUTAGE_SECONDS:
            return False
        off = seconds_within(self._runs.outages(gap.start, until), gap.start, until)
        return until - gap.start - off >= OUTAGE_SECONDS

    def _outlasts_window(self, gap: _Gap) -> bool:
        end = self._window.end
        if self._has_lasted(gap, end):
            return True
        return not self._reader.has_value_within(end, end + OUTAGE_SECONDS)

    def _outage(self, gap: _Gap) -> Iterator[Happening]:
        if self._is_outage(gap):
            state = gap.state or STATE_UNAVAILABLE
            yield Happening(time=gap.start, entity_id=self._id, state=state, topic=Topic.OUTAGES)


def run_happenings(
    budget: Budget, entity_ids: Collection[str], traces: list[Trace], window: Window
) -> Iterator[Happening]:
    """Yield each run once, oldest first. Blocks, so use a worker."""
    traced = sorted(map(_traced_run, traces), key=attrgetter("time"))
    return heapq.merge(
        traced, _plain_runs(budget, entity_ids, traced, window), key=attrgetter("time")
    )


def _traced_run(trace: Trace) -> Happening:
    state = _STATES[trace.ending]
    topic = Topic.SKIPS if state == SKIPPED else Topic.RUNS
    return Happening(
        time=trace.time, entity_id=trace.entity_id, state=state, topic=topic, trace=trace
    )


def _plain_runs(
    budget: Budget, entity_ids: Collection[str], traced: list[Happening], window: Window
) -> Iterator[Happening]:
    """Yield the runs that no trace speaks of, and give the others their event."""
    # A script that is called twice in one run has the same context both times.
    waiting: dict[tuple[str, str | None], list[Happening]] = defaultdict(list)
    for entry in traced:
        if entry.trace:
            waiting[entry.entity_id, entry.trace.context_id].append(entry)
    for run in read_run_events(budget, entity_ids, start=window.start, end=window.end):
        same = waiting.get((run.entity_id, run.context_id))
        # A script's event comes just before its trace begins, and an automation's after.
        lead = _SCRIPT_LEAD_SECONDS if run.entity_id.startswith("script.") else 1
        if same and same[0].time <= run.time + lead:
            same.pop(0).run = run
        else:
            yield Happening(
                time=run.time, entity_id=run.entity_id, state=RAN, topic=Topic.RUNS, run=run
            )
