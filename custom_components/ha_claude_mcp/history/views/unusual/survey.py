"""What the checks share: the entities as they were at the window's end, and what can be found."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from functools import partial
import math
from operator import attrgetter
from typing import Any

from homeassistant.core import State

from ....common.clock import DAY
from ....home.conditions import GAP_STATES
from ....home.listing import Group, Listing
from ....home.units import unit_in
from ...archive.kept import keeps_changes
from ...recorder.executor import Budget
from ...recorder.present import Change, RecentStates
from ...records import Stretch, seconds_within
from ...window import Window

# Of states, which the recorder keeps for only a week or ten days.
LEAST_DAYS = 5

PAST_DAYS = 28
# Most suspects are cleared by their last few changes.
MOST_CHANGES = 10_000
_ROW_LIMITS = (40, 400, MOST_CHANGES)


class FindingKind(StrEnum):
    """What is wrong or odd. The most important comes first."""

    ALARM = "alarm"
    UNUSUAL_TIME = "unusual_time"
    UNUSUALLY_LONG = "unusually_long"
    HIGH = "high"
    LOW = "low"
    FAILED = "failed"
    OFFLINE = "offline"
    SILENT = "silent"
    LOW_BATTERY = "low_battery"


class Measure(Enum):
    """What a finding's `value` and `usual` are."""

    # alarm: the state that it is or was in. `state` is the one at the window's end.
    ALARM = auto()
    # offline, low_battery: the state at the window's end.
    STATE = auto()
    # failed: how many runs ended in an error.
    RUNS = auto()
    # silent: the seconds with no report, or with one value, and the longest before.
    NO_REPORT = auto()
    NO_CHANGE = auto()
    # high, low: from `since` to `until`, and the median of the same hours on earlier days.
    MEAN = auto()
    CHANGE = auto()
    # unusual_time: how often it entered `state` that night, and 0.
    TIMES = auto()
    # unusually_long: the seconds in `state`, and the longest before.
    DURATION = auto()


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    """One thing that stands out."""

    entity_id: str
    # The device's, if all of it is offline.
    name: str
    kind: FindingKind
    measure: Measure
    value: float | str
    usual: float | None = None
    # `s` for seconds.
    unit: str | None = None
    since: float
    # It began before the records do, or out of sight.
    may_be_earlier: bool = False
    # None if it lasts at the window's end, or is a moment.
    until: float | None = None
    # It still lasted at `until`, and no later hour is known.
    may_go_on: bool = False
    # How often the same alarm went off earlier in the window.
    earlier_times: int = 0
    # The state that it entered, stayed in or is stuck at.
    state: str | None = None
    device_class: str | None = None
    # Of the latest failed run.
    error: str | None = None
    # How many earlier days `usual` rests on.
    days: int | None = None
    # The device's other entities of which the same is true.
    others: tuple[str, ...] = ()
    # Orders the findings of one kind, highest first.
    weight: float = 0

    def overlaps(self, other: Finding) -> bool:
        """Tell whether both hold at some time."""
        return self.since < (other.until or math.inf) and other.since < (self.until or math.inf)


class Limit(Enum):
    """Why an entity was not judged in full."""

    TOO_LITTLE_PAST = auto()
    NOT_RECORDED = auto()
    # The archive has the window, but not this entity.
    PURGED = auto()
    UNARCHIVED = auto()
    # The window has too few hours of statistics.
    NO_STATISTICS = auto()
    TOO_MANY_ROWS = auto()
    FOLLOWS_WEATHER = auto()
    # A price, a signal or a counter, which has no usual level.
    WANDERS = auto()
    OFTEN_OFFLINE = auto()
    TRACES_WITHHELD = auto()
    TRACES_MISSING = auto()
    TRACES_UNREADABLE = auto()


@dataclass(frozen=True, slots=True)
class Subject:
    """An entity, and its state at the window's end."""

    listing: Listing
    state: State
    # None if it is not recorded.
    recorded_from: float | None
    # Set if its rows begin later than that: it did not change, and older rows are purged.
    still_until: float | None = None
    # Asked for by id, name or words.
    is_named: bool = False

    @property
    def id(self) -> str:
        """Return the entity's id."""
        return self.listing.id

    @property
    def unit(self) -> str | None:
        """Return its present unit."""
        return unit_in(self.state.attributes)

    @property
    def device(self) -> Group | None:
        """Return its device."""
        return self.listing.device

    def has_past(self, days: float, *, before: float) -> bool:
        """Tell whether its states go back so far."""
        return self.recorded_from is not None and self.recorded_from <= before - days * DAY

    def finding(self, kind: FindingKind, measure: Measure, **fields: Any) -> Finding:
        """Return a finding about this entity."""
        make = partial(Finding, entity_id=self.id, name=self.listing.name)
        return make(kind=kind, measure=measure, device_class=self.listing.device_class, **fields)


@dataclass(slots=True, kw_only=True)
class Survey:
    """What each check reads from, and where it says how far it got."""

    budget: Budget
    # It ends with the last of `times`.
    window: Window
    # The parts of it that `between` and `days` let count, in order.
    times: list[Stretch]
    asked_at: float
    # From when states are kept: by the recorder, and by it or the archive.
    recorded_from: float
    states_from: float
    recent: RecentStates
    # When Home Assistant was off, in the window and the weeks before.
    outages: list[Stretch]
    # Set if there was too much to judge the time before it as high or low.
    levels_from: float | None = None
    # When alarms last went off before the window, and their names.
    earlier_alarms: list[tuple[float, str]] = field(default_factory=list)
    compared: set[str] = field(default_factory=set)
    limits: dict[Limit, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))

    def limit(self, limit: Limit, subject: Subject) -> None:
        """Record why an entity is not judged in full."""
        self.limits[limit][subject.id] = subject.listing.name

    def counts(self, start: float, end: float | None = None) -> bool:
        """Tell whether a moment, or some of the time from it to an end, is to be judged."""
        index = bisect_right(self.times, start, key=attrgetter("end"))
        if index == len(self.times):
            return False
        return self.times[index].start <= start or self.times[index].start < (end or start)

    @property
    def habits_from(self) -> float:
        """Return from when the kept states give an entity that is not new enough of a past."""
        return self._judged_from(self.states_from)

    def _judged_from(self, states_from: float) -> float:
        earliest = states_from + (LEAST_DAYS + 1) * DAY
        return max(self.window.start, min(earliest, self.window.end - DAY))

    def kept_from(self, subject: Subject) -> float:
        """Return from when an entity would have states, if it were not new."""
        is_archived = keeps_changes(subject.id, subject.state.attributes)
        return self.states_from if is_archived else self.recorded_from

    def can_compare(self, subject: Subject) -> bool:
        """Tell whether an entity's states go back far enough for the last day, and keep count."""
        window = self.window
        if subject.id in self.limits[Limit.NOT_RECORDED]:
            return False
        if not subject.has_past(LEAST_DAYS, before=self._judged_from(self.kept_from(subject))):
            self.limit(Limit.TOO_LITTLE_PAST, subject)
        if has_past := subject.has_past(LEAST_DAYS, before=max(window.start, window.end - DAY)):
            self.compared.add(subject.id)
        return has_past

    def running_seconds(self, start: float, end: float) -> float:
        """Return for how much of [start, end) Home Assistant ran."""
        return end - start - seconds_within(self.outages, start, end)


@dataclass(slots=True)
class Spell:
    """A stretch with one value."""

    state: str
    start: float
    # The change into it was seen as it happened.
    was_seen: bool
    end: float = 0
    # Without the time in which the entity, or Home Assistant, was away.
    seconds: float = 0
    # From its last report to the next row.
    unreported: float = 0


def spells_of(
    survey: Survey, changes: Iterable[Change], same_as: Callable[[str], object] = str
) -> list[Spell]:
    """Join changes into spells, up to the window's end. States that map to the same are one."""
    spells: list[Spell] = []
    current: Spell | None = None
    key: object = None
    began = reported = 0.0
    running = survey.running_seconds
    for time, state, last_reported in (*changes, (survey.window.end, None, None)):
        if current:
            current.end = time
            current.seconds += running(began, time)
            if state and state not in GAP_STATES and same_as(state) != key:
                current.unreported = running(reported, time)
        if not state or state in GAP_STATES:
            current = None
            continue
        if not spells or same_as(state) != key:
            was_seen = current is not None and running(time - 600, time) > 599
            spells.append(Spell(state, time, was_seen))
            key = same_as(state)
        current, began, reported = spells[-1], time, last_reported or time
    return spells


def spells_by_depth(
    survey: Survey, subject: Subject, same_as: Callable[[str], object] = str
) -> Iterator[tuple[list[Spell], bool]]:
    """Yield an entity's latest spells, reaching further back each time, and whether that is all."""
    window = survey.window
    for most in _ROW_LIMITS:
        rows = survey.recent.changes(
            subject.id, window.start - PAST_DAYS * DAY, window.end, most=most
        )
        is_last = len(rows) < most or most == _ROW_LIMITS[-1]
        yield spells_of(survey, rows, same_as), is_last
        if is_last:
            return
