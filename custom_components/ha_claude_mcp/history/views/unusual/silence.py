"""Finds the sensors that have stopped reporting, or are stuck at one value."""

from collections.abc import Iterator

from homeassistant.const import PERCENTAGE, STATE_OFF

from ....common.clock import DAY, HOUR
from ....common.validators import to_number
from ....home.things import Kind, is_total
from ...recorder.runs import Runs
from ...recorder.states import StatesReader
from .level_rules import is_counter
from .survey import Finding, FindingKind, Measure, Spell, Subject, Survey, spells_by_depth

LEAST_SECONDS = 3 * HOUR
_LEAST_SPELLS = 30
# With so many, the longest is a good guide.
_MANY_SPELLS = 150
_MOST_SPELLS = 5000
_LEAST_SPAN = 3 * DAY
# What rests for longer than this is merely not in use.
_BUSY_SECONDS = 2 * HOUR
# These stand still for good reasons.
_STILL_CLASSES = ("battery", "monetary", "precipitation", "precipitation_intensity", "distance")


def find_silent(survey: Survey, subjects: list[Subject]) -> Iterator[Finding]:
    """Yield the sensors that have been still for far longer than ever, at the window's end."""
    end, runs = survey.window.end, Runs.of(survey.budget)
    movers = [item for item in subjects if _senses_motion(item)]
    for subject in (*filter(_is_gauge, subjects), *movers):
        if not survey.can_compare(subject):
            continue
        changed = subject.state.last_changed_timestamp
        is_motion = subject.listing.domain == "binary_sensor"
        # A restart makes every state look new.
        is_still = end - changed >= (DAY if is_motion else LEAST_SECONDS)
        if not is_still and not runs.restart_before(changed):
            continue
        if is_motion and not _is_the_only_still_one(subject, movers, end):
            continue
        if finding := _check(survey, subject):
            yield finding


def _is_gauge(subject: Subject) -> bool:
    listing, state = subject.listing, subject.state
    return (
        listing.domain == "sensor"
        and listing.is_primary
        and listing.device_class not in _STILL_CLASSES
        and ("unit_of_measurement" in state.attributes or "state_class" in state.attributes)
        and to_number(state.state) is not None
    )


def _is_the_only_still_one(subject: Subject, movers: list[Subject], end: float) -> bool:
    """Tell whether other motion sensors saw someone meanwhile, so the house was not empty."""
    lately = max(end - DAY / 2, subject.state.last_changed_timestamp + 600)
    is_seen = any(item.state.last_changed_timestamp > lately for item in movers)
    return is_seen and subject.state.state == STATE_OFF


def _check(survey: Survey, subject: Subject) -> Finding | None:
    finding = None
    for spells, is_all in spells_by_depth(survey, subject):
        if not spells or spells[-1].state != subject.state.state:
            return None
        *past, last = spells
        if last.seconds < LEAST_SECONDS and past:
            return None
        finding = _no_report(survey, subject, past, last) or _no_change(subject, past, last, is_all)
        if past and not finding:
            return None
        span = last.start - spells[0].start
        is_dense = len(past) > _MOST_SPELLS and not _is_resting_value(subject, last.state)
        if is_all and (len(past) < _LEAST_SPELLS or (span < _LEAST_SPAN and not is_dense)):
            return None
    return finding


def _no_report(survey: Survey, subject: Subject, past: list[Spell], last: Spell) -> Finding | None:
    reported = max(subject.state.last_reported_timestamp, last.start)
    seconds = survey.running_seconds(reported, survey.window.end)
    usual = max((spell.unreported for spell in past), default=0)
    if seconds < max(LEAST_SECONDS, 3 * usual):
        return None
    if _is_resting_value(subject, last.state) and usual > _BUSY_SECONDS:
        return None
    if _has_lost_reports(survey, subject):
        return None
    return _finding(subject, Measure.NO_REPORT, since=reported, seconds=seconds, usual=usual)


def _has_lost_reports(survey: Survey, subject: Subject) -> bool:
    """Tell whether a restart lost its last report, which is recorded only with the next row."""
    end = survey.window.end
    restart = next((start for start in Runs.of(survey.budget).starts if start > end), None)
    return restart is not None and not StatesReader(survey.budget, subject.id).first(end, restart)


def _no_change(subject: Subject, past: list[Spell], last: Spell, is_all: bool) -> Finding | None:
    counts = not subject.listing.device_class and is_counter([to_number(it.state) for it in past])
    rests = counts or _is_resting_value(subject, last.state) or _is_on_standby(subject, past, last)
    # A light sensor's long nights say nothing of how long it stays at 300 lx.
    alike = (
        past if rests else [spell for spell in past if not _is_resting_value(subject, spell.state)]
    )
    usual = max((spell.seconds for spell in alike), default=0)
    factor = 3 if rests or (is_all and len(alike) < _MANY_SPELLS) else 2
    if last.seconds < factor * usual or (rests and usual > _BUSY_SECONDS):
        return None
    if is_all and len(alike) < _LEAST_SPELLS:
        return None
    return _finding(subject, Measure.NO_CHANGE, since=last.start, seconds=last.seconds, usual=usual)


def _is_resting_value(subject: Subject, state: str) -> bool:
    """Tell whether a value is one at which a working sensor may stay."""
    if is_total(subject.state):
        return True
    value = to_number(state)
    return value == 0 or (value == 100 and subject.unit == PERCENTAGE)


def _is_on_standby(subject: Subject, past: list[Spell], last: Spell) -> bool:
    """Tell whether it is a power sensor that has rested at this very value before."""
    is_power = subject.listing.device_class in ("power", "current")
    return is_power and any(
        spell.state == last.state and spell.seconds > _BUSY_SECONDS for spell in past
    )


def _finding(
    subject: Subject, measure: Measure, *, since: float, seconds: float, usual: float
) -> Finding:
    return subject.finding(
        FindingKind.SILENT,
        measure,
        value=seconds,
        usual=usual,
        unit="s",
        since=since,
        state=subject.state.state,
        weight=since,
    )


def _senses_motion(subject: Subject) -> bool:
    return Kind.MOTION in subject.listing.kinds and subject.listing.device_class != "presence"
