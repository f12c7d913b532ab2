"""The states of a group: each holds while any member is in it."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
import heapq
from itertools import repeat
from operator import itemgetter
import sys

from homeassistant.const import STATE_OFF, STATE_ON

from ...common.errors import RefusedError
from ...common.text import Text
from ...home.conditions import GAP_STATES
from ...home.things import thing_of
from ..aggregate.mask import Mask, seconds_counted
from ..aggregate.series import SeriesBuilder
from ..figures import MAX_SHOWN_STATES
from ..models import OTHER_STATES, Series, StatesSummary, StatesValues
from ..records import Stretch, merged
from ..signal import Signal
from ..sources.entity import RecordedEntity

# Each takes 16 bytes until the group has been added up.
MAX_CHANGES = 1_000_000
_IN, _OUT = "in", "out"


class Trail:
    """One member's changes. None is a gap. Blocks, so it belongs on a database worker."""

    def __init__(self, entity: RecordedEntity, signal: Signal, *, room: int) -> None:
        self.id = entity.id
        self.attribute = signal.attribute
        self.outages = entity.outages
        self.unarchived = entity.downtime.unarchived
        self.is_assumed = entity.is_assumed
        self.is_archived = entity.is_archived
        self.times = array("d")
        self.states: list[str | None] = []
        changes = entity.state_changes()
        if signal.attribute:
            changes = entity.with_gaps(((at, signal.text(row)) for at, row in entity.rows()), "")
        for moment, text in changes:
            state = None if text in GAP_STATES else sys.intern(text)
            if not self.states or state != self.states[-1]:
                self.times.append(moment)
                self.states.append(state)
            if len(self.states) > room:
                raise RefusedError(Text("history.group_too_busy"))
        # What it was in before the window, so that this is not taken for a change.
        self.before: str | None = None
        if entity.has_states_before(entity.start):
            opening = signal.value(entity.reader.before(entity.start))
            self.before = opening or entity.last_valid(signal, entity.start)

    def gap_seconds(self, end: float, mask: Mask | None) -> float:
        """Return for how much of the time that counts it had no value."""
        gaps = self.stretches(end, has_value=False)
        return sum(seconds_counted(mask, *gap) for gap in gaps)

    def unseen_seconds(self, mask: Mask | None) -> float:
        """Return for how much of that time Home Assistant was off, or the archive missed it."""
        return sum(seconds_counted(mask, *gap) for gap in merged(self.outages + self.unarchived))

    def stretches(self, end: float, *, has_value: bool) -> Iterator[Stretch]:
        """Yield the times in which it had a value, or had none."""
        for start, stop, state in zip(self.times, [*self.times[1:], end], self.states, strict=True):
            if (state is not None) is has_value:
                yield Stretch(start, stop)

    def as_on_and_off(self) -> None:
        """Name its states as a binary sensor would."""
        active = thing_of(self.id).active

        def renamed(state: str | None) -> str | None:
            return state and (STATE_ON if state in active else STATE_OFF)

        self.states, self.before = list(map(renamed, self.states)), renamed(self.before)


def any_member(trails: list[Trail], start: float, new: Callable[[], SeriesBuilder]) -> Series:
    """Return the series of some members together, from the moment at which the first begins."""
    domains = {trail.id.partition(".")[0] for trail in trails}
    if len(domains) > 1 and all(thing_of(it.id).active and not it.attribute for it in trails):
        # An open garage door is among the doors that are on.
        for trail in trails:
            trail.as_on_and_off()
    counts = Counter(state for trail in trails for state in trail.states if state)
    names = {state: state for state, _ in counts.most_common(MAX_SHOWN_STATES)}
    turns: defaultdict[str, tuple[list[float], list[str | None]]] = defaultdict(lambda: ([], []))
    for moment, state, verdict in _turns(trails, names):
        turns[state][0].append(moment)
        turns[state][1].append(verdict)
    parts = {}
    for state, (times, verdicts) in (turns or {OTHER_STATES: ([], [])}).items():
        bucketer = (builder := new()).bucketer
        bucketer.expect(trails[0].outages, lambda _: False)
        was_in = any(names.get(it.before, OTHER_STATES) == state for it in trails if it.before)
        bucketer.begin(start, None if was_in else _OUT, _IN if was_in else _OUT)
        bucketer.add(times, verdicts)
        bucketer.finish()
        parts[state] = builder.result()
    return _side_by_side(parts)


def _turns(trails: list[Trail], names: dict[str, str]) -> Iterator[tuple[float, str, str | None]]:
    """Yield when each state begins or ceases to hold. None is a gap in its last member."""
    held: list[str | None] = [None] * len(trails)
    last = [trail.before and names.get(trail.before, OTHER_STATES) for trail in trails]
    holders: Counter[str] = Counter()
    streams = (zip(it.times, repeat(at), it.states, strict=False) for at, it in enumerate(trails))
    # When a state last ended, so that one member can hand it to another at the same moment.
    ending: dict[str, float] = {}
    for moment, index, value in heapq.merge(*streams, key=itemgetter(0)):
        for ended in [key for key, at in ending.items() if at < moment]:
            yield ending.pop(ended), ended, _OUT
        old, state = held[index], value and names.get(value, OTHER_STATES)
        if old == state:
            continue
        held[index] = state
        if old:
            holders[old] -= 1
            if not holders[old] and state:
                ending[old] = moment
            elif not holders[old]:
                yield moment, old, None
        if state:
            holders[state] += 1
            if holders[state] == 1 and ending.pop(state, None) is None:
                if last[index] != state:
                    # A gap in another member does not make this the same run.
                    yield moment, state, _OUT
                yield moment, state, _IN
            last[index] = state
    yield from ((at, state, _OUT) for state, at in ending.items())


def _side_by_side(parts: dict[str, Series]) -> Series:
    """Return one series, from one for each state that tells whether that held."""
    first = next(iter(parts.values()))
    totals = {
        state: series.summary.states[_IN]
        for state, series in parts.items()
        if isinstance(series.summary, StatesSummary) and _IN in series.summary.states
    }
    buckets = {}
    for period, items in first.buckets.items():
        merged = []
        for index, bucket in enumerate(items):
            found = ((state, it.buckets[period][index].values) for state, it in parts.items())
            values = {state: item for state, item in found if isinstance(item, StatesValues)}
            seconds = {state: item.seconds.get(_IN, 0) for state, item in values.items()}
            counts = {state: item.counts.get(_IN, 0) for state, item in values.items()}
            together = StatesValues(seconds=seconds, counts=counts)
            merged.append(replace(bucket, values=together, missing_seconds=0))
        buckets[period] = merged
    return replace(first, summary=StatesSummary(totals) if totals else None, buckets=buckets)
