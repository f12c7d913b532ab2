"""Tells without reading an entity's history that it lacks a key, or how far it can get."""

from collections.abc import Iterator
from dataclasses import replace
import math
from typing import NamedTuple

from ...common.clock import HOUR
from ...common.validators import to_number
from ...home.conditions import GAP_STATES
from ...home.units import conversion, same_unit, unit_in
from ..aggregate.mask import hours_mask
from ..models import Kind, Query, Target
from ..reader import HistoryReader
from ..recorder.database import unrecorded_among
from ..recorder.executor import Budget
from ..recorder.runs import RESTART_SECONDS, Runs
from ..recorder.screening import Sketch, inner_hours, read_edge, read_gap_seconds, read_sketches
from ..records import Stretch, merged
from ..signal import kind_of_state
from ..window import Window
from .bounds import (
    UNBOUNDED,
    Bounds,
    Frame,
    edge_range,
    measurement_bounds,
    meter_bounds,
    step_bounds,
)
from .keys import SUMMARY, SortKey
from .order import Scale, Unit

_SCREENED_KEYS = ("mean", "min", "max", "change", "energy_kwh")
_NUMERIC_KEYS = (*_SCREENED_KEYS, "cost", "estimated_cost", "min_at", "max_at")
# These depend on how long a sensor had no value, which only a scan of its states tells.
GAP_KEYS = ("mean", "energy_kwh")
_COUNTED_KEYS = ("count", "seconds", "runs.count")
_LEAST_HOURS = 2

_NARROWED_AT_ONCE = 32


def plainly_lacks(target: Target, key: SortKey, query: Query) -> bool:
    """Tell whether what an entity is now rules the key out."""
    state = target.state
    if query.attribute or target.reading or not state or state.state in GAP_STATES:
        return False
    unit, is_declared = unit_in(state.attributes), "state_class" in state.attributes
    if not is_declared:
        return key.name in _NUMERIC_KEYS and not unit and to_number(state.state) is None
    if (kind := _kind(target)) is Kind.DISCRETE:
        return False
    if key.name in _COUNTED_KEYS or key.name.startswith("states."):
        return not query.threshold
    if key.name == "energy_kwh":
        return not conversion(unit, "kWh" if kind.is_meter else "kW")
    if kind.is_meter:
        return key.name in ("mean", "min", "max") and "/" not in (unit or "")
    return key.name == "change"


def screen(
    reader: HistoryReader, targets: list[Target], key: SortKey, *, scans_gaps: bool = False
) -> Iterator[tuple[Target, Unit, Bounds]]:
    """Yield the sensors whose figure statistics can bound. The rest must be read."""
    query, budget = reader.query, reader.budget
    if key.part != SUMMARY or key.name not in _SCREENED_KEYS or query.only_if or query.attribute:
        return
    suited = {target.id: target for target in targets if _is_suited(target, key.name, query)}
    start, end = inner_hours(budget, query.window)
    if not suited or end - start < _LEAST_HOURS * HOUR:
        return
    frame = _frame(budget, query, start, end)
    ids = suited.keys() - unrecorded_among(budget, suited)
    meters: dict[str, Sketch] = {}
    measurements: dict[str, Sketch] = {}
    for entity_id, sketch in read_sketches(budget, ids, start, end, frame.left_out).items():
        target = suited[entity_id]
        if same_unit(sketch.unit, target.unit) and sketch.has_sum == _kind(target).is_meter:
            (meters if sketch.has_sum else measurements)[entity_id] = sketch
    found = _of_meters(budget, meters, frame, query.window)
    gaps = dict.fromkeys(measurements, math.inf)
    if scans_gaps:
        # An earlier gap that lasted into the inner hours would have left this hour with no row.
        gaps = read_gap_seconds(budget, measurements, frame.start - HOUR, frame.end)
    found |= _of_measurements(budget, measurements, frame, query.window, name=key.name, gaps=gaps)
    for entity_id, bounds in found.items():
        if not all(map(math.isfinite, bounds)):
            continue
        target = suited[entity_id]
        unit, factor = target.unit, 1.0
        if key.name == "energy_kwh":
            to_kilo = conversion(unit, "kWh") or conversion(unit, "kW")
            unit, factor = "kWh", (to_kilo and to_kilo(1)) or 1
        yield target, Unit(unit), Bounds(bounds.low * factor, bounds.high * factor).widened()


def _kind(target: Target) -> Kind:
    assert target.state
    return kind_of_state(target.id, target.state.attributes, [], None)


def _is_suited(target: Target, name: str, query: Query) -> bool:
    state = target.state
    if not state or "state_class" not in state.attributes or target.is_secret:
        return False
    kind = _kind(target)
    if name == "energy_kwh" and not conversion(target.unit, "kWh" if kind.is_meter else "kW"):
        return False
    if kind is Kind.MEASUREMENT:
        return name != "change"
    if query.has_hours and kind is not Kind.TOTAL_INCREASING:
        return False
    # The readings alone do not show where `last_reset` began a cycle.
    has_cycles = kind is Kind.TOTAL and "last_reset" in state.attributes
    return kind.is_meter and not has_cycles and name in ("change", "energy_kwh")


def _frame(budget: Budget, query: Query, start: float, end: float) -> Frame:
    runs, window = Runs.of(budget), query.window
    outages = runs.outages(window.start, window.end)
    frame = Frame(
        start=start,
        end=end,
        edge_seconds=(window.end - window.start) - (end - start),
        off_seconds=sum(outage.seconds + RESTART_SECONDS for outage in outages),
    )
    if not query.has_hours:
        return frame
    mask, hours = hours_mask(query), range(int(start), int(end), HOUR)
    left_out = [Stretch(at, at + HOUR) for at in hours if not mask.seconds_in(at, at + HOUR)]
    cut_seconds = end - start - HOUR * len(left_out) - mask.seconds_in(start, end)
    return replace(frame, left_out=merged(left_out), cut_seconds=cut_seconds)


def _of_meters(
    budget: Budget, sketches: dict[str, Sketch], frame: Frame, window: Window
) -> dict[str, Bounds]:
    steps = dict.fromkeys(sketches, Bounds(0, 0))
    for start, end in ((frame.start - HOUR, frame.start), (frame.end, window.end)):
        for entity_id, readings in read_edge(budget, sketches, start, end):
            before = sketches[entity_id].edges.get(start - HOUR)
            if readings is None or before is None or before.reading is None:
                steps[entity_id] = UNBOUNDED
            else:
                steps[entity_id] = steps[entity_id].plus(step_bounds([before.reading, *readings]))
    return {key: meter_bounds(sketch, frame, steps[key]) for key, sketch in sketches.items()}


def _of_measurements(
    budget: Budget,
    sketches: dict[str, Sketch],
    frame: Frame,
    window: Window,
    *,
    name: str,
    gaps: dict[str, float],
) -> dict[str, Bounds]:
    tails = {
        entity_id: Bounds(min(values), max(values)) if values else UNBOUNDED
        for entity_id, values in read_edge(budget, sketches, frame.end, window.end)
        if values != []
    }
    return {
        entity_id: measurement_bounds(
            name,
            sketch,
            frame,
            edge=edge_range(sketch, frame, tails.get(entity_id)),
            gap_seconds=gaps.get(entity_id, 0),
        )
        for entity_id, sketch in sketches.items()
    }


class Contender(NamedTuple):
    """A sensor that has not been read, and the range of its figure in its own unit."""

    target: Target
    unit: Unit
    bounds: Bounds


class Contenders:
    """Narrowing takes a scan of the states, so it is done only for those that reach the front."""

    def __init__(
        self,
        reader: HistoryReader,
        key: SortKey,
        items: list[Contender],
        *,
        sign: int,
        scale: Scale,
    ) -> None:
        self._reader = reader
        self._key = key
        self._sign = sign
        self._scale = scale
        self._items = {item.target.id: item for item in items}
        self._wide = set(self._items) if key.name in GAP_KEYS else set()
        # The front is at the end.
        self._queue = sorted(map(self._place, items), reverse=True)

    def __len__(self) -> int:
        return len(self._queue)

    @property
    def best(self) -> float:
        """Return the best position that any of them can reach."""
        return self._queue[-1][0]

    def pop(self) -> Contender:
        """Take the one at the front."""
        return self._items.pop(self._queue.pop()[1])

    def narrow(self) -> bool:
        """Narrow the bounds of the front one and a few behind it. False if that has been done."""
        if self._queue[-1][1] not in self._wide:
            return False
        ids = [key for _, key in reversed(self._queue) if key in self._wide][:_NARROWED_AT_ONCE]
        self._wide.difference_update(ids)
        targets = [self._items[key].target for key in ids]
        for target, _, bounds in screen(self._reader, targets, self._key, scans_gaps=True):
            self._items[target.id] = self._items[target.id]._replace(bounds=bounds)
        others = [place for place in self._queue if place[1] not in ids]
        self._queue = sorted(others + [self._place(self._items[key]) for key in ids], reverse=True)
        return True

    def _place(self, item: Contender) -> tuple[float, str]:
        ends = (self._sign * self._scale.convert(value, item.unit) for value in item.bounds)
        return min(ends), item.target.id
