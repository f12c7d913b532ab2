"""Tells an entity's real changes from restarts, restored values and brief drop-outs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
import math

from homeassistant.const import STATE_UNAVAILABLE, STATE_UNKNOWN

from ...home.conditions import GAP_STATES
from ..models import Counted
from ..moments import stamp_in
from ..recorder.executor import Budget
from ..recorder.many_states import Recording, TimedRow, has_value_within, last_valid_row
from ..recorder.runs import RESTART_SECONDS, Runs
from ..recorder.since import StateFinder
from ..records import Row
from ..signal import counted_for
from ..window import Window
from .timeline_entries import SET_POINTS, Entry, Remark, Topic

# An entity that is away for less has only dropped out.
OUTAGE_SECONDS = RESTART_SECONDS
# A restored value that is wrong is put right this soon.
_CORRECTION_SECONDS = 60
# A row this close to the time in its state was written by the press itself.
_FRESH_SECONDS = 2
_PRESS_WORDS = {
    "button": "pressed",
    "input_button": "pressed",
    "scene": "activated",
    "tag": "scanned",
}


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

    def __init__(self, budget: Budget, recording: Recording, window: Window, runs: Runs) -> None:
        self._budget = budget
        self._recording = recording
        self._window = window
        self._runs = runs
        self._id = recording.entity_id
        self._domain = self._id.partition(".")[0]
        self._set_points = SET_POINTS.get(self._domain, ())
        self._is_pressed = counted_for(self._id, {}) is Counted.MOMENTS
        # The last row with a value, and the gap since then.
        self._last = recording.opening
        self._gap: _Gap | None = None
        if self._last and self._last.state in GAP_STATES:
            since = StateFinder(budget, self._id).since(window.start)
            self._gap = _Gap(since.time if since else -math.inf, self._last.state)
            self._last = last_valid_row(budget, self._id, before=window.start)
        self._latest_press = (self._last and stamp_in(self._last.state)) or -math.inf

    def entries(self, *, trusts_restored: bool) -> Iterator[Entry]:
        """Yield what happened, oldest first. `trusts_restored` keeps a value that was put right."""
        rows = self._recording.rows
        starts = self._runs.starts
        window = self._window
        pending_starts = [at for at in starts if window.start - RESTART_SECONDS < at < window.end]
        if pending_starts and not trusts_restored and not self._is_pressed:
            rows = self._without_corrected(rows)
        for time, state, attributes in rows:
            if state in GAP_STATES:
                self._enter_gap(time, state)
                continue
            is_loaded = False
            while pending_starts and pending_starts[0] <= time:
                is_loaded = time - pending_starts.pop(0) < RESTART_SECONDS
            yield from self._take_value(time, Row(state, attributes), is_loaded=is_loaded)
        if self._gap and self._gap.start >= window.start and self._outlasts_window(self._gap):
            yield from self._outage(self._gap)

    def _without_corrected(self, rows: Iterable[TimedRow]) -> Iterator[TimedRow]:
        """Drop an old value that a start restored, if the device at once put it right."""
        suspect: TimedRow | None = None
        known = self._last.state if self._last else None
        loaded_at = None
        for row in rows:
            time, state, _ = row
            if suspect and (state != known or time - suspect[0] > _CORRECTION_SECONDS):
                known = suspect[1]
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
        return gap.state != STATE_UNKNOWN or self._last is not None

    def _take_value(self, time: float, row: Row, *, is_loaded: bool) -> Iterator[Entry]:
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
            entry = Entry(
                time=time,
                entity_id=self._id,
                state="available" if self._is_pressed else row.state,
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
        return not has_value_within(self._budget, self._id, restart, self._window.start)

    def _change(self, time: float, row: Row) -> Entry | None:
        last = self._last
        is_new_state = last is None or last.state != row.state
        set_points = {}
        for name in self._set_points if last else ():
            before, after = last and last.attributes.get(name), row.attributes.get(name)
            if before != after and after is not None:
                set_points[name] = (before, after)
        if not (is_new_state or set_points):
            return None
        return Entry(
            time=time,
            entity_id=self._id,
            state=row.state,
            set_points=set_points or None,
            is_new_state=is_new_state,
        )

    def _press(self, time: float, row: Row) -> Entry | None:
        stamp = stamp_in(row.state)
        if stamp is None or (self._last and self._last.state == row.state):
            return None
        is_fresh = abs(time - stamp) < _FRESH_SECONDS
        # After a power cut, a start restores an older time than the last that was recorded.
        is_new = is_fresh or stamp > self._latest_press
        self._latest_press = max(self._latest_press, min(stamp, time))
        moment = time if is_fresh else min(stamp, time)
        if not is_new or moment < self._window.start:
            return None
        word = row.attributes.get("event_type") if self._domain == "event" else None
        state = str(word or _PRESS_WORDS.get(self._domain, "used"))
        return Entry(time=moment, entity_id=self._id, state=state)

    def _has_lasted(self, gap: _Gap, until: float) -> bool:
        """Tell whether a gap was long, apart from the time in which Home Assistant was off."""
        if until - gap.start < OUTAGE_SECONDS:
            return False
        off = sum(stretch.seconds for stretch in self._runs.outages(gap.start, until))
        return until - gap.start - off >= OUTAGE_SECONDS

    def _outlasts_window(self, gap: _Gap) -> bool:
        end = self._window.end
        if self._has_lasted(gap, end):
            return True
        return not has_value_within(self._budget, self._id, end, end + OUTAGE_SECONDS)

    def _outage(self, gap: _Gap) -> Iterator[Entry]:
        if self._is_outage(gap):
            state = gap.state or STATE_UNAVAILABLE
            yield Entry(time=gap.start, entity_id=self._id, state=state, topic=Topic.OUTAGES)
