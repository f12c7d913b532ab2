"""Finds the alarms, what is offline, and the batteries that are low, at the window's end."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby, pairwise
from operator import itemgetter, sub

from homeassistant.const import STATE_UNAVAILABLE

from ....common.clock import DAY
from ....common.validators import to_number
from ....home.conditions import GAP_STATES
from ....home.states import LOW_PERCENT, is_low
from ....home.things import Kind
from ...recorder.present import Change, read_since, unconfirmed_since
from .survey import Finding, FindingKind, Limit, Measure, Subject, Survey

# Less is a drop-out or a restart.
OFFLINE_SECONDS = 900
# So many earlier times, each at least a third as long, make being offline a habit.
_HABIT_TIMES = 3
_CHARGE_PERCENT = 15
_PAST_SECONDS = 14 * DAY
_MOST_ROWS = 2000


def find_alarms(survey: Survey, subjects: list[Subject]) -> Iterator[Finding]:
    """Yield each alarm. Those that last come first, and a danger comes before a fault."""
    alarms = [(item, item.listing.thing.alarm) for item in subjects]
    lasting = [item.state for item, alarm in alarms if item.state.state == alarm]
    known, window = read_since(survey.budget, lasting), survey.window
    for subject, alarm in alarms:
        if alarm is None:
            continue
        every = _spells(survey, subject, alarm)
        spells = [(start, end) for start, end in every if survey.counts(start, end or window.end)]
        if subject.state.state == alarm:
            since = known.get(subject.id) or unconfirmed_since(subject.state)
            found = _alarm(subject, alarm, since.time, None, may_be_earlier=since.may_be_earlier)
        elif spells:
            found = _alarm(subject, alarm, *spells[-1], may_be_earlier=False)
        else:
            before = [start for start, _ in every if start < window.start]
            survey.earlier_alarms += [(start, subject.listing.name) for start in before[-1:]]
            continue
        earlier = sum(end is not None and end <= found.since for _, end in spells)
        yield replace(found, earlier_times=earlier)


def _spells(survey: Survey, subject: Subject, alarm: str) -> list[tuple[float, float | None]]:
    """Return when it went off, and when that ended. One that fell silent has not ended."""
    if subject.recorded_from is None:
        return []
    window = survey.window
    # It may have gone off before the window, and ended in it.
    rows = survey.recent.changes(
        subject.id, window.start - _PAST_SECONDS, window.end, most=_MOST_ROWS
    )
    valid = ((time, state) for time, state, _ in rows if state and state not in GAP_STATES)
    turns = [(state, next(group)[0]) for state, group in groupby(valid, itemgetter(1))]
    return [
        (start, end)
        for (state, start), (_, end) in pairwise([*turns, ("", None)])
        if state == alarm and start is not None
    ]


def _alarm(
    subject: Subject, alarm: str, since: float, until: float | None, *, may_be_earlier: bool
) -> Finding:
    return subject.finding(
        FindingKind.ALARM,
        Measure.ALARM,
        value=alarm,
        state=subject.state.state,
        since=since,
        until=until,
        may_be_earlier=may_be_earlier,
        weight=2 * (until is None) + subject.listing.thing.is_danger,
    )


def find_offline(survey: Survey, subjects: list[Subject]) -> Iterator[Finding]:
    """Yield one finding for each device, or entity without one, that is unavailable."""
    devices: dict[str, list[Subject]] = defaultdict(list)
    for subject in subjects:
        devices[device.id if (device := subject.device) else subject.id].append(subject)
    gone = [subject.state for subject in subjects if _is_gone(subject)]
    known = read_since(survey.budget, gone)
    for members in devices.values():
        if not (offline := list(filter(_is_gone, members))):
            continue
        is_whole = len(offline) == len(members)
        lead = min(offline, key=lambda item: (not item.listing.is_primary, item.id))
        since = known.get(lead.id) or unconfirmed_since(lead.state)
        seconds = survey.running_seconds(since.time, survey.window.end)
        if seconds < OFFLINE_SECONDS or not (is_whole or lead.listing.is_primary):
            continue
        if _is_often_offline(survey, lead, since.time, seconds):
            survey.limit(Limit.OFTEN_OFFLINE, lead)
            continue
        finding = lead.finding(
            FindingKind.OFFLINE,
            Measure.STATE,
            value=STATE_UNAVAILABLE,
            since=since.time,
            may_be_earlier=since.may_be_earlier,
            others=tuple(item.id for item in offline if item is not lead),
            weight=since.time,
        )
        is_device = is_whole and finding.others
        yield replace(finding, name=lead.device.name) if lead.device and is_device else finding


def _is_gone(subject: Subject) -> bool:
    return subject.state.state == STATE_UNAVAILABLE


def _is_often_offline(survey: Survey, subject: Subject, since: float, seconds: float) -> bool:
    """Tell whether it is often away for as long, as a television or a switched-off bulb is."""
    rows = _changes(survey, subject, before=since)
    turns = [(gone, next(group)[0]) for gone, group in groupby(rows, _is_unavailable)]
    lengths = (
        survey.running_seconds(start, end) for (gone, start), (_, end) in pairwise(turns) if gone
    )
    return sum(length > seconds / 3 for length in lengths) >= _HABIT_TIMES


def _is_unavailable(change: Change) -> bool:
    return change[1] == STATE_UNAVAILABLE


def find_low_batteries(survey: Survey, subjects: list[Subject]) -> Iterator[Finding]:
    """Yield the batteries that are low. Its past may show that one gets charged after all."""
    for subject in subjects:
        if Kind.BATTERY not in subject.listing.kinds or not _is_low(subject, subject.state.state):
            continue
        rows = _changes(survey, subject, before=survey.window.end)
        valid = [(time, state) for time, state, _ in rows if state and state not in GAP_STATES]
        if _gets_charged([state for _, state in valid]):
            continue
        since, was_seen = subject.state.last_changed_timestamp, False
        for time, state in reversed(valid):
            if was_seen := not _is_low(subject, state):
                break
            since = time
        level = to_number(subject.state.state)
        yield subject.finding(
            FindingKind.LOW_BATTERY,
            Measure.STATE,
            value="low" if level is None else level,
            unit=subject.unit,
            since=since,
            may_be_earlier=not was_seen,
            weight=-(LOW_PERCENT if level is None else level),
        )


def _is_low(subject: Subject, state: str) -> bool:
    return is_low(subject.listing.class_meant, state, subject.unit)


def _gets_charged(states: list[str]) -> bool:
    """Tell whether it rose by much and in several steps, as a phone's or a car's battery does."""
    levels = [level for level in map(to_number, states) if level is not None]
    climb = max(map(sub, levels, accumulate(levels, min), strict=True), default=0)
    # A new battery is one step.
    step = max((after - before for before, after in pairwise(levels)), default=0)
    return climb - max(step, 0) >= _CHARGE_PERCENT and max(levels) > 50


def _changes(survey: Survey, subject: Subject, *, before: float) -> Sequence[Change]:
    if subject.recorded_from is None:
        return ()
    return survey.recent.changes(subject.id, before - _PAST_SECONDS, before, most=_MOST_ROWS)
