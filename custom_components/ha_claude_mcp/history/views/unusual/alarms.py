"""Finds the alarms that are on at the window's end, or went off in it."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from operator import itemgetter

from ....home.conditions import GAP_STATES
from ....home.things import thing_of
from ...recorder.present import read_since, unconfirmed_since
from .models import Finding, FindingKind, Measure
from .subjects import Subject, Survey

_MOST_ROWS = 2000


def find_alarms(survey: Survey, subjects: list[Subject]) -> Iterator[Finding]:
    """Yield one finding for each. What lasts comes first, and then a danger before a fault."""
    alarms = [(item, thing_of(item.id, item.listing.device_class).alarm) for item in subjects]
    lasting = [item.state for item, alarm in alarms if item.state.state == alarm]
    known = read_since(survey.budget, lasting)
    for subject, alarm in alarms:
        if alarm is None:
            continue
        if subject.state.state == alarm:
            since = known.get(subject.id) or unconfirmed_since(subject.state)
            yield _finding(subject, alarm, since.time, None, may_be_earlier=since.may_be_earlier)
        elif spell := _last_spell(survey, subject, alarm):
            yield _finding(subject, alarm, *spell, may_be_earlier=False)


def _last_spell(survey: Survey, subject: Subject, alarm: str) -> tuple[float, float | None] | None:
    """Return when it last went off, and when that ended. One that fell silent has not ended."""
    if subject.recorded_from is None:
        return None
    window = survey.window
    rows = survey.recent.changes(subject.id, window.start, window.end, most=_MOST_ROWS)
    valid = ((time, state) for time, state, _ in rows if state and state not in GAP_STATES)
    turns = [(state, next(group)[0]) for state, group in groupby(valid, itemgetter(1))]
    spells = [
        (start, end)
        for (state, start), (_, end) in pairwise([*turns, ("", None)])
        if state == alarm and start is not None
    ]
    return spells[-1] if spells else None


def _finding(
    subject: Subject, alarm: str, since: float, until: float | None, *, may_be_earlier: bool
) -> Finding:
    is_danger = thing_of(subject.id, subject.listing.device_class).is_danger
    return subject.finding(
        FindingKind.ALARM,
        Measure.ALARM,
        value=alarm,
        state=subject.state.state,
        since=since,
        until=until,
        may_be_earlier=may_be_earlier,
        weight=2 * (until is None) + is_danger,
    )
