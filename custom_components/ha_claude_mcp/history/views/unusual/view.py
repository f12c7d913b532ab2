"""`view=unusual`: runs every check on the selected entities, and puts the findings in order."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple, Self, override

from homeassistant.core import State
from homeassistant.helpers import entity_registry as er
from homeassistant.util import dt as dt_util

from ....common.clock import DAY
from ....common.internals import FeatureError
from ....common.text import listed
from ....common.validators import to_number
from ....home.access import Access
from ....home.conditions import GAP_STATES
from ....home.listing import Listing
from ...automations import Ending, Trace, Traces, async_read_traces
from ...caveats import shortened
from ...figures import significant
from ...models import Query
from ...problems import Problem, Reason
from ...rank.order import Unit
from ...reader import HistoryReader
from ...recorder.database import oldest_state_time, unrecorded_among
from ...recorder.events import RUN_EVENT_TYPES
from ...recorder.executor import RECORDER_BEHIND
from ...recorder.present import Ends, RecentStates
from ...recorder.runs import Runs
from ...records import seconds_within
from ...window import Window, to_datetime
from ..base import (
    WINDOW_ARGUMENTS,
    CellType,
    Column,
    Key,
    Portion,
    Shortlist,
    TableView,
    async_select,
)
from .habits import find_broken_habits
from .health import find_alarms, find_low_batteries, find_offline
from .levels import find_levels
from .silence import find_silent
from .survey import Finding, FindingKind, Limit, Measure, Subject, Survey

# A window that ends so recently is judged by the present states.
_PRESENT_SECONDS = 60
_MOST_DAYS = 7
_PAST_DAYS = 30
_RANKS = {kind: rank for rank, kind in enumerate(FindingKind)}
_MOST_NAMES = 5
_DETAILS = {
    Measure.STATE: "",
    Measure.RUNS: "runs that ended in an error",
    Measure.NO_REPORT: "no report, last value {state}; usual is the longest before",
    Measure.NO_CHANGE: "stuck at {state}; usual is the longest unchanged before",
    Measure.MEAN: "mean until {until}; usual is the median of those hours on {days} earlier days",
    Measure.CHANGE: "used until {until}; usual is the median of those hours on {days} earlier days",
    Measure.TIMES: "times {state} that night; never within an hour of then on {days} earlier days",
    Measure.DURATION: "{state} until {until}; usual is the longest in {days} earlier days",
}
_LIMITS = {
    Limit.TOO_LITTLE_PAST: "Too little past to judge (it takes 5 days, and 7 for high or low)",
    Limit.NOT_RECORDED: "Not recorded, so not compared with their past",
    Limit.NO_STATISTICS: "Not judged high or low, with under 3 hours of statistics in the window",
    Limit.FOLLOWS_WEATHER: "Not judged high or low, as they seem to follow the weather",
    Limit.OFTEN_OFFLINE: "Unavailable, but not in rows, because they often are for as long",
    Limit.TRACES_WITHHELD: "Only an administrator can see failed runs, so not checked",
    Limit.TRACES_MISSING: "Failed runs may be missing, as few or no traces are kept",
    Limit.TRACES_UNREADABLE: "Failed runs not checked, as Home Assistant has changed its traces",
}


class _Row(NamedTuple):
    finding: Finding
    window: Window


def _figure(value: float | str | None, row: _Row) -> float | str | None:
    if value is None or isinstance(value, str):
        return value
    return round(value) if row.finding.unit == "s" else significant(value, 4)


class UnusualView(TableView[_Row]):
    """The constructor runs the checks that need the recorder, so it belongs on a worker."""

    name = "unusual"
    arguments = WINDOW_ARGUMENTS
    columns = (
        Column("entity_id", lambda row: row.finding.entity_id),
        Column("name", lambda row: row.finding.name, size=200),
        Column("finding", lambda row: row.finding.kind.value),
        Column("value", lambda row: _figure(row.finding.value, row), CellType.READING),
        Column(
            "usual", lambda row: _figure(row.finding.usual, row), CellType.READING, is_kept=True
        ),
        Column("since", lambda row: row.finding.since, CellType.TIME),
        Column("unit", lambda row: row.finding.unit, size=40),
        Column("detail", lambda row: "; ".join(filter(None, _details(*row))) or None),
    )

    @classmethod
    @override
    async def async_read(cls, access: Access, query: Query, portion: Portion) -> Self:
        read = partial(cls, asked_at=dt_util.utcnow().timestamp())
        view = await async_select(access, replace(query, with_health=True), read)
        failures = await _async_find_failures(access, view._survey, view._subjects, query.window)
        shortlist = Shortlist[_Row](portion)
        for finding in _one_for_a_device(view._subjects, [*view._found, *failures]):
            shortlist.add(_key(finding), _Row(finding, query.window))
        view.rows = shortlist.rows()
        return view

    def __init__(self, reader: HistoryReader, *, asked_at: float) -> None:
        super().__init__(reader.query, reader.selection)
        self._is_recorder_behind = reader.is_recorder_behind
        budget, window = reader.budget, reader.query.window
        start = max(window.start, window.end - _MOST_DAYS * DAY - 7200)
        self._survey = survey = Survey(
            budget=budget,
            window=replace(window, start=start),
            recent=RecentStates(budget),
            outages=Runs.of(budget).outages(start - _PAST_DAYS * DAY, window.end),
        )
        is_present = window.end > asked_at - _PRESENT_SECONDS
        subjects, self.problems = _subjects(reader, survey, is_present=is_present)
        self._subjects = subjects
        self._found = [
            *find_alarms(survey, subjects),
            *find_offline(survey, subjects),
            *find_low_batteries(survey, subjects),
            *find_broken_habits(survey, subjects),
            *_silent_or_level([*find_silent(survey, subjects)], [*find_levels(survey, subjects)]),
        ]

    @property
    def findings(self) -> list[Finding]:
        """Return the portion's findings, most important first."""
        return [row.finding for row in self.rows.values]

    @property
    def checked(self) -> int:
        """Return how many entities were checked at all."""
        return len(self._subjects)

    @property
    def compared(self) -> int:
        """Return how many entities were checked against their own past."""
        return len(self._survey.compared)

    @property
    def limits(self) -> dict[Limit, dict[str, str]]:
        """Return the names of the entities that were not judged in full, by their ids."""
        return {limit: names for limit, names in self._survey.limits.items() if names}

    @override
    def unit_of(self, row: _Row) -> Unit:
        return Unit(row.finding.unit)

    @override
    def notes(self, page: list[_Row]) -> Iterator[str]:
        window, judged, limits = self.query.window, self._survey.window, self.limits
        if self.checked:
            yield (
                f"{'' if self.rows.count else 'Nothing found. '}Checked {self.checked:,} for "
                "alarms, failing, and being offline or low on battery at the window's end, and "
                f"{self.compared:,} of them against their own past. high and low cover only "
                "power, energy, water, gas, temperature, humidity and CO2, in whole hours."
            )
        for limit, reason in _LIMITS.items():
            if names := limits.get(limit):
                shown = (shortened(name, 60) for name in names.values())
                yield f"{reason}: {listed(shown, limit=_MOST_NAMES, total=len(names))}."
        if Limit.TOO_LITTLE_PAST in limits and window.end - window.start > 2 * DAY:
            yield "Each day is judged by the days before it, so a shorter window has more past."
        if judged.start > window.start:
            yield f"Only the time from {window.iso(judged.start)} was compared with the past."
        if (off := seconds_within(self._survey.outages, judged.start, judged.end)) > 1:
            yield f"Home Assistant was off for {off:,.0f} s, which is not judged."
        if self._is_recorder_behind:
            yield RECORDER_BEHIND


def _details(finding: Finding, window: Window) -> Iterator[str]:
    until = window.iso(finding.until) if finding.until else "the window's end"
    state = shortened(finding.state or "", 40)
    if finding.measure is Measure.ALARM:
        yield shortened(finding.device_class or "", 40)
        has_no_value = finding.state in GAP_STATES
        lasting = f"then {state}, so it may still last" if has_no_value else "still so"
        yield f"ended {until}" if finding.until else lasting
    else:
        yield _DETAILS[finding.measure].format(state=state, until=until, days=finding.days)
    if finding.error:
        yield f"latest: {shortened(finding.error, 200)}"
    if finding.others:
        yield f"also {len(finding.others):,} more of this device's entities"
    if finding.may_be_earlier:
        yield "may have begun earlier"


async def _async_find_failures(
    access: Access, survey: Survey, subjects: list[Subject], window: Window
) -> list[Finding]:
    """Find the automations and scripts that ended in an error. Only their traces tell."""
    runners = {item.id: item for item in subjects if item.listing.domain in RUN_EVENT_TYPES}
    traces, limit = Traces(), Limit.TRACES_WITHHELD
    unknown: Iterable[str] = runners
    if access.is_admin:
        try:
            traces = await async_read_traces(access, runners, window)
            limit, unknown = Limit.TRACES_MISSING, (*traces.kept_from, *traces.untraced)
        except FeatureError:
            limit = Limit.TRACES_UNREADABLE
    for entity_id in unknown:
        survey.limit(limit, runners[entity_id])
    failed: dict[str, list[Trace]] = defaultdict(list)
    for trace in sorted(traces.found, key=lambda trace: trace.time):
        if trace.ending is Ending.ERROR:
            failed[trace.entity_id].append(trace)
    return [
        runners[entity_id].finding(
            FindingKind.FAILED,
            Measure.RUNS,
            value=len(runs),
            since=runs[0].time,
            may_be_earlier=entity_id in traces.kept_from,
            error=runs[-1].error,
            weight=len(runs),
        )
        for entity_id, runs in failed.items()
    ]


def _subjects(
    reader: HistoryReader, survey: Survey, *, is_present: bool
) -> tuple[list[Subject], list[Problem]]:
    living: list[tuple[Listing, State]] = []
    problems: list[Problem] = []
    for item in reader.targets:
        if item.state and item.listing and not item.is_secret:
            living.append((item.listing, item.state))
        elif item.is_named:
            reason = Reason.WITHHELD if item.state else Reason.NO_STATE
            problems.append(Problem(id=item.id, reason=reason))
    ids = {listing.id for listing, _ in living}
    ids -= set(unrecorded_among(survey.budget, ids))
    ends = survey.recent.ends(ids, before=None if is_present else survey.window.end)
    known_from = _StillEntities(survey).known_from
    subjects = []
    for listing, state in living:
        found = ends.get(listing.id)
        subject = Subject(listing, state, found.first_time if found else None)
        if (began := known_from(subject)) is not None:
            subject = Subject(listing, state, began, still_until=subject.recorded_from)
        if listing.id not in ids:
            survey.limit(Limit.NOT_RECORDED, subject)
        if is_present:
            subjects.append(subject)
        elif found and (then := _state_then(state, found)):
            subjects.append(replace(subject, state=then))
        elif listing.id in ids:
            survey.limit(Limit.TOO_LITTLE_PAST, subject)
    return subjects, problems


class _StillEntities:
    """Tells an entity that has not changed for days from one that is new."""

    def __init__(self, survey: Survey) -> None:
        self._entries = er.async_get(survey.budget.hass).entities
        self._runs = Runs.of(survey.budget)
        self._oldest = oldest_state_time(survey.budget.hass)

    def known_from(self, subject: Subject) -> float | None:
        """Return since when it was recorded, if that is well before its first row."""
        first = subject.recorded_from
        if first is None or self._oldest is None or first < self._oldest + DAY:
            return None
        entry = self._entries.get(subject.id)
        # Every start writes a row, so the silence cannot reach back past one.
        starts = [start for start in self._runs.starts if start <= first]
        began = max(self._oldest, *starts[-1:], entry.modified_at.timestamp() if entry else first)
        return began if began < first - DAY else None


def _state_then(present: State, ends: Ends) -> State | None:
    if not ends.state or ends.updated is None:
        return None
    # A row learns of its last report only when the next row is written.
    is_current = present.last_updated_timestamp <= ends.updated
    reported = present.last_reported_timestamp if is_current else ends.reported or ends.updated
    return State(
        present.entity_id,
        ends.state,
        present.attributes,
        last_changed=to_datetime(ends.changed or ends.updated),
        last_updated=to_datetime(ends.updated),
        last_reported=to_datetime(reported),
        context=present.context,
        validate_entity_id=False,
    )


def _silent_or_level(silent: list[Finding], levels: list[Finding]) -> list[Finding]:
    """A dead sensor's level means nothing, but a fridge that reports 0 W has stopped."""
    low = {item.entity_id for item in levels if item.kind is FindingKind.LOW}
    silent = [
        item
        for item in silent
        if not (item.entity_id in low and item.measure is Measure.NO_CHANGE and _is_zero(item))
    ]
    dead = {item.entity_id for item in silent}
    return [*silent, *(item for item in levels if item.entity_id not in dead)]


def _is_zero(finding: Finding) -> bool:
    return to_number(finding.state) == 0


def _key(finding: Finding) -> Key:
    """Return a place in the order that holds from page to page, whatever else comes or goes."""
    return _RANKS[finding.kind], f"{max(0, 1e12 - finding.weight):017.3f}{finding.entity_id}"


def _one_for_a_device(subjects: list[Subject], findings: list[Finding]) -> list[Finding]:
    """Put findings in order, and keep the first of those that say the same of one device."""
    wanted = {finding.entity_id for finding in findings}
    devices = {item.id: item.device.id for item in subjects if item.id in wanted and item.device}
    kept: dict[tuple[str, FindingKind], Finding] = {}
    for finding in sorted(findings, key=_key):
        is_use = finding.device_class in ("power", "energy")
        is_shared = is_use or finding.kind in (FindingKind.SILENT, FindingKind.LOW_BATTERY)
        owner = devices.get(finding.entity_id) if is_shared else None
        key = (owner or finding.entity_id, finding.kind)
        first = kept.setdefault(key, finding)
        if finding.entity_id not in (first.entity_id, *first.others):
            kept[key] = replace(first, others=(*first.others, finding.entity_id))
    return list(kept.values())
