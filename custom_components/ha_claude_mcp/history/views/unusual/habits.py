"""Finds a door that opened in the night, and what stayed on or open far longer than it does."""

from collections.abc import Iterator
from datetime import datetime
from itertools import islice
import math

from ....common.clock import DAY, HOUR
from ....home.conditions import GAP_STATES
from ....home.things import Kind, thing_of
from ...recorder.together import read_together
from .survey import (
    LEAST_DAYS,
    MOST_CHANGES,
    Finding,
    FindingKind,
    Measure,
    Spell,
    Subject,
    Survey,
    spells_by_depth,
    spells_of,
)

_RUNNING_DOMAINS = (
    *("switch", "light", "fan", "climate", "humidifier"),
    *("water_heater", "valve", "media_player"),
)
_AT_REST = frozenset(("off", "closed", "closing", "locked", "locking", "idle", "standby", "paused"))
_NIGHT = (1 * HOUR, 5 * HOUR)
_NIGHT_SECONDS = 6 * HOUR
_LEAST_SPELLS = 5
# A spell must outlast the longest before it by so much, and by so many times.
_DOOR_MARGIN, _DOOR_FACTOR = HOUR / 2, 4
_MARGIN, _FACTOR = 4 * HOUR, 2


def find_broken_habits(survey: Survey, subjects: list[Subject]) -> Iterator[Finding]:
    """Screen the window's changes, and read the past of those with a long or nightly spell."""
    window = survey.window
    watched = {item.id: item for item in subjects if _is_watched(item) and survey.can_compare(item)}
    # Motion sensors change too often to read them all, so only one that is still on counts.
    quiet = [key for key, item in watched.items() if Kind.MOTION not in item.listing.thing.kinds]
    suspects = {
        key
        for key, item in watched.items()
        if _is_active(item.state.state)
        and item.state.state not in GAP_STATES
        and window.end - item.state.last_changed_timestamp >= _margin(item)
    }
    for reader in read_together(survey.budget, quiet, window.start, window.end):
        subject, opening = watched[reader.entity_id], reader.before(window.start)
        rows = islice(reader.rows(window.start, window.end, attributes=False), MOST_CHANGES)
        before = [(window.start, opening.state, None)] if opening else []
        changes = [*before, *((time, row.state, None) for time, row in rows)]
        if any(
            spell.seconds >= _margin(subject)
            or spell.start == window.start
            or _is_at_night(survey, subject, spell)
            for spell in spells_of(survey, changes, _is_active)
            if _is_active(spell.state)
        ):
            suspects.add(subject.id)
    for entity_id in sorted(suspects):
        yield from _check(survey, watched[entity_id])


def _is_watched(subject: Subject) -> bool:
    listing = subject.listing
    if listing.domain in ("binary_sensor", "cover"):
        # A fridge's door is no way in, but one that stays open is worth telling.
        is_opening = thing_of(subject.id, listing.class_meant).is_opening
        return is_opening or Kind.MOTION in listing.kinds or listing.device_class == "running"
    if listing.domain in ("light", "lock"):
        return bool(listing.kinds)
    return listing.is_primary and listing.domain in _RUNNING_DOMAINS


def _is_active(state: str) -> bool:
    return state not in _AT_REST


def _is_way_in(subject: Subject) -> bool:
    return not {Kind.DOOR, Kind.LOCK}.isdisjoint(subject.listing.kinds)


def _is_a_door(subject: Subject) -> bool:
    """Tell whether it is soon shut again, as a fridge's door is too."""
    is_stray = subject.listing.device_class == "door" and not subject.listing.kinds
    return is_stray or _is_way_in(subject)


def _margin(subject: Subject) -> float:
    return _DOOR_MARGIN if _is_a_door(subject) else _MARGIN


def _time_of_day(survey: Survey, moment: float) -> int:
    local = datetime.fromtimestamp(moment, survey.window.zone)
    return local.hour * HOUR + local.minute * 60


def _is_at_night(survey: Survey, subject: Subject, spell: Spell) -> bool:
    was_seen = spell.was_seen or spell.start == subject.still_until
    if not (was_seen and _is_way_in(subject) and survey.counts(spell.start)):
        return False
    return _NIGHT[0] <= _time_of_day(survey, spell.start) < _NIGHT[1]


def _check(survey: Survey, subject: Subject) -> list[Finding]:
    findings: list[Finding] = []
    for spells, is_all in spells_by_depth(survey, subject, _is_active):
        if not is_all and (not spells or spells[0].start > survey.window.start - DAY):
            continue
        active = [spell for spell in spells if _is_active(spell.state)]
        oldest = spells[0].start if spells else survey.window.end
        if oldest == subject.still_until:
            oldest = subject.recorded_from or oldest
        findings = [
            *_at_odd_times(survey, subject, active, oldest if is_all else None),
            *_too_long(survey, subject, active, oldest if is_all else None),
        ]
        if not findings:
            break
    return findings


def _days_before(survey: Survey, spell: Spell, oldest: float | None) -> int:
    """Return how many days of past a spell has. While more can be read, assume enough."""
    if oldest is None:
        return LEAST_DAYS
    return round((max(spell.start, survey.window.start) - oldest) / DAY)


def _at_odd_times(
    survey: Survey, subject: Subject, active: list[Spell], oldest: float | None
) -> Iterator[Finding]:
    nightly = [spell for spell in active if _is_at_night(survey, subject, spell)]
    times = [(one.start, _time_of_day(survey, one.start)) for one in active] if nightly else []
    told = -math.inf
    for spell in nightly:
        time, days = _time_of_day(survey, spell.start), _days_before(survey, spell, oldest)
        is_known = any(
            abs(other - time) <= HOUR for at, other in times if at < spell.start - _NIGHT_SECONDS
        )
        if days >= LEAST_DAYS and not is_known and spell.start - told >= _NIGHT_SECONDS:
            told = spell.start
            yield subject.finding(
                FindingKind.UNUSUAL_TIME,
                Measure.TIMES,
                value=sum(0 <= one.start - spell.start < _NIGHT_SECONDS for one in nightly),
                usual=0,
                since=spell.start,
                state=spell.state,
                days=days,
                weight=-spell.start,
            )


def _too_long(
    survey: Survey, subject: Subject, active: list[Spell], oldest: float | None
) -> Iterator[Finding]:
    window, usual = survey.window, 0.0
    factor = _DOOR_FACTOR if _is_a_door(subject) else _FACTOR
    for count, spell in enumerate(active):
        is_long = spell.seconds > max(factor * usual, usual + _margin(subject))
        days = _days_before(survey, spell, oldest)
        # A way in that is seldom open has no usual length, but hours are too long all the same.
        is_left_open = _is_way_in(subject) and spell.seconds > usual + _MARGIN
        has_past = oldest is None or (
            days >= LEAST_DAYS
            if count >= _LEAST_SPELLS
            else is_left_open and spell.start - oldest >= LEAST_DAYS * DAY
        )
        if is_long and has_past and survey.counts(spell.start, spell.end):
            yield subject.finding(
                FindingKind.UNUSUALLY_LONG,
                Measure.DURATION,
                value=spell.seconds,
                usual=usual,
                unit="s",
                since=spell.start,
                until=spell.end if spell.end < window.end else None,
                state=spell.state,
                days=days,
                weight=spell.seconds / max(usual, 1),
            )
        usual = max(usual, spell.seconds)
