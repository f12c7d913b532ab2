"""Finds out what the recorder and the archive hold for one entity, and what kind of thing it is."""

from bisect import bisect_left
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain
import math
from typing import Any, NamedTuple

from homeassistant.const import (
    ATTR_DEVICE_CLASS,
    ATTR_UNIT_OF_MEASUREMENT,
    STATE_OFF,
    STATE_ON,
    STATE_UNKNOWN,
)
from homeassistant.core import State, valid_entity_id
from homeassistant.util import dt as dt_util

from ...home.conditions import GAP_STATES
from ...home.units import unit_in
from ...home.values import ValueReader
from ..archive.kept import RUNS
from ..caveats import Caveat, Caveats, is_telling
from ..models import Counted, Kind, Target
from ..recorder.database import keep_days, unrecorded_among
from ..recorder.executor import Budget
from ..recorder.present import still_since
from ..recorder.runs import RESTART_SECONDS, Runs
from ..recorder.states import StatesReader
from ..recorder.statistics import Metadata, StatisticsReader, kind_of_statistics, read_metadata
from ..recorder.together import ReadAhead
from ..records import Attributes, Batch, Row, Stretch, merged
from ..signal import KEY_ATTRIBUTES, Signal, counted_for, kind_of_attribute, kind_of_state
from ..window import on_tick

ASSUMED = "Its state before its oldest kept change is assumed; it may have been unavailable."


class RecordedEntity:
    """An entity or statistic over [start, end). Blocks, so it belongs on a database worker."""

    def __init__(
        self,
        budget: Budget,
        target: Target,
        *,
        start: float,
        end: float,
        attribute: str | None = None,
        slice_rows: int = 0,
        ahead: ReadAhead | None = None,
    ) -> None:
        self.budget = budget
        self._ahead = ahead
        self.target = target
        self.id = target.id
        self.live = target.state
        self.start = start
        self.end = end
        head = ahead.head(target.id, start, end) if ahead else None
        attribute = RUNS if target.is_for_runs else attribute
        self._new_reader = partial(StatesReader, budget, target.id, attribute=attribute)
        self.reader = self._new_reader(slice_rows=slice_rows, head=head)
        self.is_entity = valid_entity_id(target.id)
        self.is_recorded = self.is_entity and not unrecorded_among(budget, [target.id])
        self.states_from = self._find_states() if self.is_entity else None
        # A telling part of the window has a state that no row shows.
        self.is_assumed = False
        if resting := _resting_state(target):
            self._assume_rest(resting)
        # The earlier units, of those met, that could not be put in the present one.
        self.left_out_units: set[str] = set()

    def _find_states(self) -> float | None:
        known_from = self.reader.known_from(self.start, self.end)
        opening = self.reader.before(known_from) if known_from else None
        if not self.is_recorded or (opening and not opening.state):
            # A row from before the entity was excluded or removed says nothing of the time since.
            has_changes = known_from and self.reader.first_changes(known_from, self.end)[0].times
            return known_from if has_changes else None
        if known_from is None and self.live and self.live.last_changed_timestamp < self.end:
            # A state that has not changed for longer than rows are kept has no row left.
            known_from = max(self.start, on_tick(self.live.last_changed_timestamp))
            self.reader.assume(known_from, Row(self.live.state, _lasting_attributes(self.live)))
        return known_from

    @cached_property
    def lull(self) -> Lull | None:
        """Return the time after the purge in which it did not change, if the window has some."""
        if not self.is_recorded or self.states_from == self.start:
            return None
        if self.reader.before(self.start) or not (first := self.reader.first(self.start, math.inf)):
            return None
        since = still_since(self.budget, self.reader, first.time)
        if since is None or since >= self.end:
            return None
        return Lull(
            max(self.start, on_tick(since)),
            min(first.time, self.end),
            first.state,
            self.reader.is_change(first.time),
        )

    def _assume_rest(self, resting: str) -> None:
        """Take it to have been at rest until it was seen to leave that state.

        The converse does not hold: a door that becomes closed may have been offline for weeks.
        """
        left = STATE_OFF if resting == STATE_ON else STATE_ON
        if (lull := self.lull) and lull.next_state == (left if lull.is_change else resting):
            self.assume_in_lull(resting)

    def assume_in_lull(self, state: str) -> None:
        """Take a state as the one that it had in its lull."""
        assert self.lull
        start, end, next_state, is_change = self.lull
        self.states_from = start
        self.reader.assume(start, Row(state, _description(self.live)))
        # The purge leaves no sign of whether a change came from a value or from a gap.
        may_be_gap = is_change and next_state not in GAP_STATES
        self.is_assumed = may_be_gap and is_telling(end - start, self.end - self.start)

    @cached_property
    def downtime(self) -> Downtime:
        """Return when in the window nothing was recorded of it."""
        return _find_downtime(self)

    @property
    def outages(self) -> list[Stretch]:
        """Return when in the window Home Assistant was off for more than ten minutes."""
        return self.downtime.outages

    @property
    def unrecorded(self) -> list[Stretch]:
        """Return all the time in which no state holds, in order."""
        return self.downtime.unrecorded

    def is_restart(self, moment: float) -> bool:
        """Tell whether Home Assistant was loading its entities again at a moment."""
        return Runs.of(self.budget).restart_before(moment) is not None

    @cached_property
    def first_row(self) -> Row | None:
        """Return the first row that the window knows."""
        if (moment := self.states_from) is None:
            return None
        return self.reader.before(moment) or self.reader.at(moment)

    @cached_property
    def attributes(self) -> Attributes:
        """Return the attributes that describe the entity: the newest that are known."""
        live = self.live
        if live and (live.state not in GAP_STATES or unit_in(live.attributes)):
            return live.attributes
        # An entity that is gone or unavailable may have lost its attributes.
        recorded = next((row.attributes for row in self._late_rows() if row and _is_valid(row)), {})
        return {**recorded, **(live.attributes if live else {})}

    def _late_rows(self) -> Iterator[Row | None]:
        """Yield a few rows of the window that may describe the entity, newest first."""
        if self.states_from is None:
            return
        yield self.reader.before(self.end)
        changes = self.reader.first_changes(self.states_from, self.end)[0]
        for moment, state in zip(changes.times[::-1], changes.states[::-1], strict=True):
            if state not in GAP_STATES:
                yield self.reader.at(moment)
        yield self.first_row

    @property
    def is_archived(self) -> bool:
        """Tell whether some of the window's states come from the archive."""
        return self.states_from is not None and self.reader.is_only_archived(self.states_from)

    @property
    def is_removed(self) -> bool:
        """Tell whether this is an entity that no longer exists."""
        return self.is_entity and self.live is None

    @property
    def is_excluded(self) -> bool:
        """Tell whether this is an entity that the recorder's settings leave out."""
        return self.is_entity and not self.is_recorded

    @property
    def keep_days(self) -> int | None:
        """Return for how long states are kept. A statistic has none."""
        return keep_days(self.budget.hass) if self.is_entity else None

    def has_states_before(self, moment: float) -> bool:
        """Tell whether the recorder holds a state from before a moment, in the window or not."""
        return self.is_entity and self.reader.before(moment) is not None

    @cached_property
    def metadata(self) -> Metadata | None:
        """Return the description of the statistics, if there are any."""
        if self._ahead:
            return self._ahead.metadata(self.id)
        return read_metadata(self.budget, {self.id}).get(self.id)

    @property
    def name(self) -> str:
        """Return the name that people see."""
        name = self.live.name if self.live else self.attributes.get("friendly_name")
        return str(name or (self.metadata and self.metadata["name"]) or self.id)

    def usable_statistics(self, signal: Signal, caveats: Caveats) -> StatisticsReader | None:
        """Return the reader of the statistics that describe a signal, if any do."""
        if signal.attribute or signal.kind is Kind.DISCRETE or not self.metadata:
            return None
        reader = StatisticsReader(self.budget, self.metadata, signal.unit)
        if not (reader.has_sum if signal.kind.is_meter else reader.has_mean):
            return None
        if not reader.in_unit:
            text = "Its statistics are in a unit that cannot be converted, so they were not used."
            caveats.add(Caveat.UNUSABLE_STATISTICS, text)
            return None
        return reader

    def state_signal(self) -> Signal:
        """Return how to read the entity's state."""
        rows = [row for row in (self.first_row, self.live) if row]
        samples = [row.state for row in rows]
        if self.states_from is not None:
            samples += self.reader.first_changes(self.states_from, self.end)[0].states[:50]
        has_values = self.states_from is not None and not GAP_STATES.issuperset(samples)
        metadata = None if has_values else self.metadata
        statistics_kind = kind_of_statistics(metadata) if metadata else None
        kind = kind_of_state(self.id, self.attributes, samples, statistics_kind)
        if (
            statistics_kind
            and kind is not Kind.DISCRETE
            and kind.is_meter != statistics_kind.is_meter
        ):
            # With no values of its own, the entity is what was imported for it.
            kind = statistics_kind
        unit = unit_in(self.attributes) or (metadata["unit_of_measurement"] if metadata else None)
        # An unavailable meter has no `last_reset`, so only its rows can tell.
        may_have_cycles = any("last_reset" in row.attributes for row in rows) or (
            bool(rows) and rows[-1].state in GAP_STATES
        )
        return Signal(
            kind,
            unit=unit,
            device_class=str(self.attributes.get("device_class")),
            counted=counted_for(self.id, self.attributes) if kind is Kind.DISCRETE else None,
            has_cycles=kind is Kind.TOTAL and may_have_cycles,
        )

    def attribute_signal(self, name: str) -> Signal | None:
        """Return how to read an attribute, or None if the window holds no value of it."""
        signal = Signal(Kind.DISCRETE, attribute=name, unit=self._attribute_unit(name))
        if counted_for(self.id, {}) is Counted.MOMENTS:
            signal.counted = Counted.MOMENTS
        if name == "event_type" and self.id.startswith("event."):
            # Types are names even if they are digits, and having none yet is a count of 0.
            return signal
        samples = [signal.text(self.first_row)] if self.first_row else []
        updates = self.updates()
        while GAP_STATES.issuperset(samples):
            if (batch := next(updates, None)) is None:
                return None
            samples = signal.texts(batch)
        signal.kind = kind_of_attribute(name, samples)
        return signal

    def key_attribute_signals(self) -> list[Signal]:
        """Return the attributes that say more about this entity than its state does."""
        signals = []
        for name in KEY_ATTRIBUTES.get(self.id.split(".")[0], ()):
            if name in self.attributes or (self.first_row and name in self.first_row.attributes):
                kind = Kind.DISCRETE if name.endswith(("action", "version")) else Kind.MEASUREMENT
                signals.append(Signal(kind, attribute=name, unit=self._attribute_unit(name)))
        return signals

    def updates(self) -> Iterator[Batch]:
        """Yield every row of the window, with attributes."""
        if self.states_from is not None:
            yield from self.reader.updates(self.states_from, self.end)

    def batches(
        self, signal: Signal, start: float, end: float, *, attributes: bool = False
    ) -> Iterator[Batch]:
        """Yield the rows of [start, end), with attributes if asked or where a signal needs them."""
        unit = None if signal.kind is Kind.DISCRETE else signal.unit
        attributes |= signal.needs_attributes
        return self.reader.convertible(unit, start, end, attributes=attributes)

    def rows(self) -> Iterator[tuple[float, Row]]:
        """Yield the row in force when data begins, and then each later one, with its time."""
        if self.states_from is None:
            return
        if opening := self.reader.before(self.states_from):
            yield self.states_from, opening
        yield from self.reader.rows(self.states_from, self.end, attributes=True)

    def first_valid_row_after_end(self) -> Iterator[tuple[float, Row]]:
        """Yield the first row with a value after the window, if there is one, with its time."""
        reader = self._new_reader()
        for batch in reader.changes(self.end, max(self.end, dt_util.utcnow().timestamp())):
            for moment, state in zip(batch.times, batch.states, strict=True):
                if state not in GAP_STATES and (row := reader.at(moment)):
                    yield moment, row
                    return

    def state_changes(self) -> Iterator[tuple[float, str]]:
        """Yield the state in force when data begins, then each change, in the present unit.

        Unrecorded time is "".
        """
        return self.with_gaps(self._recorded_changes(), "")

    def readings(self, *, is_whole: bool) -> Iterator[tuple[float, Row | None]]:
        """Yield its readings in the present unit: whole, or cheaply with only class and unit."""
        if is_whole:
            whole = ((moment, self.in_present_unit(row)) for moment, row in self.rows())
            rows = self.with_gaps(whole, Row("", {}))
        else:
            known = dict(self.live.attributes) if self.live else {}
            attributes = {
                key: known.get(key) for key in (ATTR_DEVICE_CLASS, ATTR_UNIT_OF_MEASUREMENT)
            }
            rows = ((moment, Row(state, attributes)) for moment, state in self.state_changes())
        # An empty state is how the recorder notes that an entity was removed.
        return ((moment, row if row.state else None) for moment, row in rows)

    def with_gaps[T](
        self, values: Iterator[tuple[float, T]], blank: T
    ) -> Iterator[tuple[float, T]]:
        """Yield values with their times, and `blank` for the time that was not recorded."""
        edges = deque(edge for gap in self.unrecorded for edge in gap)
        held = blank
        for moment, state in chain(values, [(self.end, None)]):
            # Edges come in pairs, so an odd number is left during a gap.
            while edges and edges[0] <= moment:
                edge = edges.popleft()
                if edge < moment and edge >= (self.states_from or math.inf):
                    yield edge, blank if len(edges) % 2 else held
            if state is not None:
                held = state
                yield moment, blank if len(edges) % 2 else state

    def _recorded_changes(self) -> Iterator[tuple[float, str]]:
        if self.states_from is None:
            return
        if opening := self.reader.before(self.states_from):
            yield self.states_from, self._state.text(opening)
        for batch in self.reader.convertible(self._state.unit, self.states_from, self.end):
            yield from zip(batch.times, self._state.texts(batch), strict=True)

    def in_present_unit(self, row: Row) -> Row:
        """Return a row as it would be if the unit had never changed."""
        if self._state.kind is Kind.DISCRETE or not (unit := self._state.unit):
            return row
        return Row(self._state.text(row), {**row.attributes, ATTR_UNIT_OF_MEASUREMENT: unit})

    @cached_property
    def _state(self) -> Signal:
        return replace(self.state_signal(), left_out_units=self.left_out_units)

    def _attribute_unit(self, name: str) -> str | None:
        reader = ValueReader(name, self.budget.hass.config.units.temperature_unit)
        return reader.of_row(self.id, STATE_UNKNOWN, self.attributes).unit

    def last_valid(self, signal: Signal, moment: float) -> Any:
        """Return a signal's last value before a gap, so that its return is no event."""
        seconds, value = 30.0, None
        while value is None:
            seconds *= 2
            start = on_tick(max(moment - seconds, 0))
            if (row := self.reader.before(start)) is None:
                break
            value = signal.value(row)
        for batch in self.batches(signal, start, moment):
            values = signal.read(batch).values
            value = next((item for item in reversed(values) if item is not None), value)
        return value

    def has_values(self, start: float, end: float) -> bool:
        """Tell whether any state of [start, end) may be more than a gap."""
        if start >= end:
            return False
        changes, rest_from = self.reader.first_changes(start, end)
        if rest_from < end or not GAP_STATES.issuperset(changes.states):
            return True
        opening = self.reader.before(start)
        return opening is not None and _is_valid(opening)


class Lull(NamedTuple):
    """The time before an entity's oldest kept row, in which it had one state."""

    start: float
    end: float
    # Of that row, and whether it differs from the state before.
    next_state: str
    is_change: bool


def _resting_state(target: Target) -> str | None:
    """Return the state in which a binary sensor may stay for weeks: connected, closed or dry."""
    if not (listing := target.listing) or listing.domain != "binary_sensor":
        return None
    if listing.device_class == "connectivity":
        return STATE_ON
    return STATE_OFF if listing.thing.kinds or listing.thing.alarm else None


class Downtime(NamedTuple):
    """The time of an entity's window in which an older row only seems to hold."""

    # Home Assistant was off for more than ten minutes.
    outages: list[Stretch]
    # Home Assistant ran, but did not record the entity.
    omissions: list[Stretch]
    # The recorder has purged what the archive did not get.
    unarchived: list[Stretch]
    # All together, in order and without overlap.
    unrecorded: list[Stretch]


def _find_downtime(entity: RecordedEntity) -> Downtime:
    runs = Runs.of(entity.budget)
    outages = runs.outages(entity.start, entity.end) if entity.is_entity else []
    omissions = _find_omissions(entity, runs)
    unarchived = entity.reader.unarchived(entity.start, entity.end)
    unloaded = (_until_first_row(entity, gap) for gap in merged(outages + omissions))
    return Downtime(outages, omissions, unarchived, merged([*unloaded, *unarchived]))


def _find_omissions(entity: RecordedEntity, runs: Runs) -> list[Stretch]:
    if (start := entity.states_from) is None:
        return []
    is_recorded_now = entity.is_recorded and not entity.is_removed
    found = [
        run
        for run in runs.between_starts(start, entity.end)
        if (run.end < math.inf or not is_recorded_now) and _has_no_row_in(entity, run, start)
    ]
    if entity.is_excluded and (last := entity.reader.last()):
        is_followed_by_a_run = runs.starts and runs.starts[0] <= last.time < runs.starts[-1]
        # Only a later run tells how long the last row held.
        if not is_followed_by_a_run:
            found.append(Stretch(last.time, math.inf))
    parts = (stretch.within(start, entity.end) for stretch in merged(found))
    return [part for part in parts if part.seconds >= 1]


def _has_no_row_in(entity: RecordedEntity, run: Stretch, states_from: float) -> bool:
    """Tell whether a run left an entity out. Each start writes a row for all that it records."""
    if run.seconds <= RESTART_SECONDS:
        return False
    known = entity.reader.first_changes(states_from, entity.end)[0].times
    has_known_row = bisect_left(known, run.start) < bisect_left(known, run.end)
    return not has_known_row and entity.reader.first(run.start, run.end) is None


def _until_first_row(entity: RecordedEntity, gap: Stretch) -> Stretch:
    """Lengthen a gap by the time that the entity took to load after the start that ended it."""
    end = min(gap.end + RESTART_SECONDS, entity.end)
    first = entity.reader.first(gap.end, end) if gap.end < entity.end else None
    return Stretch(gap.start, first.time) if first else gap


def _is_valid(row: Row) -> bool:
    return row.state not in GAP_STATES


def _description(state: State | None) -> Attributes:
    """Return the attributes that do not change with the state."""
    wanted = ("friendly_name", "unit_of_measurement", "device_class", "state_class")
    return {key: state.attributes[key] for key in wanted if state and key in state.attributes}


def _lasting_attributes(state: State) -> Attributes:
    """Return what the recorder would have kept, if it held since the state last changed."""
    unrecorded = state.state_info["unrecorded_attributes"] if state.state_info else ()
    if state.last_updated != state.last_changed or "*" in unrecorded:
        return _description(state)
    return {
        key: value
        for key, value in state.attributes.items()
        if key not in unrecorded and isinstance(value, str | int | float | None)
    }
