"""Runs every check on the selected entities, and puts the findings in order."""

from dataclasses import dataclass, replace

from homeassistant.core import State
from homeassistant.helpers import entity_registry as er

from ....common.validators import to_number
from ....home.access import Access
from ....home.listing import Listing
from ...models import Target
from ...problems import Problem, Reason
from ...reader import HistoryReader
from ...recorder.many_states import unrecorded_among
from ...recorder.recent import Ends, RecentStates
from ...recorder.runs import Runs
from ...window import to_datetime
from ..portion import Key, Portion, Shortlist
from .alarms import find_alarms
from .failures import async_find_failures
from .habits import find_broken_habits
from .health import find_low_batteries, find_offline
from .levels import find_levels
from .models import Finding, FindingKind, Limit, Measure, Unusual
from .silence import find_silent
from .subjects import DAY, Subject, Survey

# A window that ends so recently is judged by the present states.
_PRESENT_SECONDS = 60
_MOST_DAYS = 7
_PAST_DAYS = 30
_RANKS = {kind: rank for rank, kind in enumerate(FindingKind)}


@dataclass(frozen=True, slots=True, kw_only=True)
class Recorded:
    """All that the recorder tells, before the traces are added."""

    reader: HistoryReader
    subjects: list[Subject]
    findings: list[Finding]
    problems: list[Problem]
    survey: Survey


def read_recorded(reader: HistoryReader, *, asked_at: float) -> Recorded:
    """Run the checks that need the recorder. Blocks, so it belongs on a database worker."""
    budget, window = reader.budget, reader.query.window
    start = max(window.start, window.end - _MOST_DAYS * DAY - 7200)
    outages = Runs.of(budget).outages(start - _PAST_DAYS * DAY, window.end)
    recent = RecentStates(budget)
    survey = Survey(
        budget=budget, window=replace(window, start=start), recent=recent, outages=outages
    )
    is_present = window.end > asked_at - _PRESENT_SECONDS
    subjects, problems = _subjects(reader, survey, is_present=is_present)
    findings = [
        *find_alarms(survey, subjects),
        *find_offline(survey, subjects),
        *find_low_batteries(survey, subjects),
        *find_broken_habits(survey, subjects),
        *_silent_or_level([*find_silent(survey, subjects)], [*find_levels(survey, subjects)]),
    ]
    return Recorded(
        reader=reader, subjects=subjects, findings=findings, problems=problems, survey=survey
    )


async def async_complete(access: Access, recorded: Recorded, portion: Portion) -> Unusual:
    """Add the failed runs, and return a portion of all findings."""
    reader, survey = recorded.reader, recorded.survey
    window, start = reader.query.window, survey.window.start
    failures, limits = await async_find_failures(access, recorded.subjects, window)
    findings = _one_for_a_device(recorded.subjects, [*recorded.findings, *failures])
    shortlist: Shortlist[Finding] = Shortlist(portion)
    for finding in findings:
        shortlist.add(_key(finding), finding)
    return Unusual(
        rows=shortlist.rows(),
        selection=reader.selection,
        problems=recorded.problems,
        checked=len(recorded.subjects),
        compared=len(survey.compared),
        limits={limit: names for limit, names in (survey.limits | limits).items() if names},
        compared_from=start if start > window.start else None,
        outage_seconds=window.end - start - survey.running_seconds(start, window.end),
        is_recorder_behind=reader.is_recorder_behind,
    )


def _subjects(
    reader: HistoryReader, survey: Survey, *, is_present: bool
) -> tuple[list[Subject], list[Problem]]:
    living: list[tuple[Listing, State]] = []
    problems: list[Problem] = []
    for item in reader.selection.items:
        if not isinstance(item, Target):
            continue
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
        self._oldest = survey.recent.oldest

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
