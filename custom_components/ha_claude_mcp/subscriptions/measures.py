"""`measure` and `window`: a figure of history that the bounds judge in place of the state."""

from dataclasses import dataclass
from datetime import datetime, time, timedelta, tzinfo
from functools import lru_cache
from math import inf

import voluptuous as vol

from ..common.clock import DAY
from ..common.errors import quote
from ..common.hours import Hours, is_awake, next_turn
from ..common.text import Text
from ..common.times import parse_time, seconds_in, span_text
from ..home.conditions import THERMOSTATS

MEASURES = ("change", "energy_kwh", "cost", "mean", "min", "max", "count", "seconds")
# The others have a unit of their own.
IN_UNIT_OF_ENTITY = ("change", "mean", "min", "max")
OF_STATES = ("count", "seconds")
# These add up from 0, so missing data makes them too small.
AMOUNTS = ("change", "energy_kwh", "cost", *OF_STATES)
# The detail of a match whose figure has use of other times.
CAUGHT_UP = "caught_up"
_CALENDAR_DAYS = {"today": 1, "this week": 7, "this month": 31}
CALENDAR_WINDOWS = tuple(_CALENDAR_DAYS)
_OTHER_WORDS = {"day": "today", "this day": "today", "week": "this week", "month": "this month"}
_SHORTEST_SECONDS = 60
_LONGEST_SECONDS = 31 * DAY
# At midnight, all entities ask about the same moment.
_time_of = lru_cache(maxsize=16)(parse_time)


@dataclass(frozen=True, slots=True)
class Measure:
    """All of a subscription that decides an entity's figure."""

    key: str
    window: str
    # In seconds. None for a calendar window.
    span: int | None
    # `between`: only these hours count.
    hours: Hours | None
    states: frozenset[str | float]
    attribute: str | None
    thermostat_attribute: str | None
    # For each quantity, the unit of the bounds.
    units: tuple[tuple[str, str], ...]

    @property
    def most_days(self) -> float:
        """Return how long the window can be."""
        return most_days(self.window)

    @property
    def full_seconds(self) -> float:
        """Return about how much time counts in a whole window."""
        daily = self.hours.seconds if self.hours else DAY
        return min(self.span, daily) if self.span and self.span < DAY else daily * self.most_days

    @property
    def night(self) -> Hours | None:
        """Return the hours of `today` if they cross midnight. Its day then begins with them."""
        hours = self.hours
        return hours if hours and self.window == "today" and 0 < hours.end < hours.start else None

    def counts(self, moment: float, zone: tzinfo) -> bool:
        """Tell whether what happens at a moment counts."""
        return is_awake(self.hours, (), moment, zone)

    def next_turn(self, moment: float, zone: tzinfo) -> float:
        """Return when the hours that count next begin or end."""
        return next_turn(self.hours, (), moment, zone) or inf

    def start(self, moment: float, zone: tzinfo) -> float:
        """Return where the window begins that reaches up to a moment."""
        if self.night:
            return max(it for it in _starts_around(self.night, moment, zone) if it <= moment)
        return moment - self.span if self.span else _time_of(self.window, moment, zone)

    def next_start(self, moment: float, zone: tzinfo) -> float | None:
        """Return when the next day, week or month begins. A sliding window has no next."""
        if self.night:
            return min(it for it in _starts_around(self.night, moment, zone) if it > moment)
        following = self.window.replace("today", "tomorrow").replace("this", "next")
        return None if self.span else _time_of(following, moment, zone)

    def attribute_of(self, entity_id: str) -> str | None:
        """Return the attribute that is measured of an entity, if any."""
        if entity_id.startswith("event.") and self.states:
            return self.attribute or "event_type"
        is_thermostat = entity_id.startswith(THERMOSTATS)
        return self.attribute or (self.thermostat_attribute if is_thermostat else None)


def most_days(window: str | None) -> float:
    """Return how long a window can be."""
    return _CALENDAR_DAYS.get(window or "today") or (seconds_in(str(window)) or 0) / DAY


def _starts_around(hours: Hours, moment: float, zone: tzinfo) -> list[float]:
    midnight = datetime.combine(datetime.fromtimestamp(moment, zone), time.min, zone)
    return [(midnight + timedelta(days=day, minutes=hours.start)).timestamp() for day in (-1, 0, 1)]


def stored_window(text: str) -> str:
    """Validate `window`."""
    words = " ".join(text.lower().replace("_", " ").split())
    words = _OTHER_WORDS.get(words, words)
    if words in CALENDAR_WINDOWS:
        return words
    span = words.removeprefix("the ").removeprefix("past ").removeprefix("-")
    # `last week` is the one before this.
    span = span.removeprefix("last ") if span[5:6].isdigit() or span == "last hour" else span
    if not (seconds := seconds_in("1h" if span in ("hour", "an hour") else span)):
        raise vol.Invalid(Text("field.not_window", value=quote(text)))
    if not _SHORTEST_SECONDS <= seconds <= _LONGEST_SECONDS:
        raise vol.Invalid(Text("field.window_length", value=quote(text)))
    return span_text(seconds)
