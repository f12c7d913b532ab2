"""Reads `compare`, and chooses the earlier windows. It does not look at any data."""

from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta
import math
import re
from typing import Literal

from ...common.calendar_words import add_months
from ...common.clock import DAY
from ...common.errors import RefusedError, quote
from ...common.text import Text
from ...common.times import parse_span
from ..models import Basis, Query
from ..window import Window, on_tick

_SHORTEST_MONTH = timedelta(days=28)
_NAMED_SIZES = {
    "second": (("hour", 3600), ("minute", 60)),
    "day": (("week", 7),),
    "month": (("year", 12),),
}


@dataclass(frozen=True, slots=True)
class Shift:
    """How far back. Days and months keep the time of day across a clock change."""

    amount: int
    unit: Literal["second", "day", "month"]

    def __str__(self) -> str:
        """Return such as `2 weeks`."""
        sizes = (item for item in _NAMED_SIZES[self.unit] if self.amount % item[1] == 0)
        name, size = next(sizes, (self.unit, 1))
        count = self.amount // size
        return f"{count:,} {name}{'' if count == 1 else 's'}"

    def times(self, count: int) -> Shift:
        """Return a shift that goes so many times as far."""
        return replace(self, amount=self.amount * count)

    def apply(self, window: Window) -> Window:
        """Return the earlier window."""
        if self.unit == "second":
            first, last = window.start - self.amount, window.end - self.amount
        else:
            start, end = self._on_the_calendar(*local_ends(window))
            first, last = start.timestamp(), end.timestamp()
        if last <= first:
            # One of the two lies in an hour that a clock change skips or repeats.
            last = first + window.end - window.start
        return Window(on_tick(first), on_tick(last), window.zone)

    def _on_the_calendar(self, start: datetime, end: datetime) -> tuple[datetime, datetime]:
        if self.unit == "day":
            return start - timedelta(days=self.amount), end - timedelta(days=self.amount)
        first, last = add_months(start, -self.amount), add_months(end, -self.amount)
        if start.day != 1 and end - start < _SHORTEST_MONTH:
            # A few days stay as many, even where they reach over the end of a month.
            return first, first + (end - start)
        if last.day != end.day:
            # That month is too short to have the day, so all of it has passed.
            last = last.replace(hour=0, minute=0, second=0, microsecond=0) + timedelta(days=1)
        return first, last


def local_ends(window: Window) -> tuple[datetime, datetime]:
    """Return the start and end as the home's clocks showed them."""
    return _local(window.start, window), _local(window.end, window)


def _local(moment: float, window: Window) -> datetime:
    local = datetime.fromtimestamp(moment, window.zone).replace(fold=0)
    midnight = local.replace(hour=0, minute=0, second=0, microsecond=0)
    # Where clocks skip midnight, the day begins at 01:00. That is still the day's beginning.
    return midnight if midnight.timestamp() == moment else local


TYPICAL_DAYS = 7
TYPICAL_PERIODS = 5
_LOOK_BACK_DAYS = 28
# A window that runs to now ends a tick after it.
_SLACK = timedelta(milliseconds=1)
_PERIODS = {
    "day": Shift(1, "day"),
    "week": Shift(7, "day"),
    "month": Shift(1, "month"),
    "year": Shift(12, "month"),
}
_SPANS = {"day": "1d", "week": "1w", "month": "1mo", "year": "1y"}
_NAMED_PERIOD = re.compile(r"(?:(?:this|last|previous)[ _])?(day|week|month|year)")
_FORMS = Text("compare.forms")


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan:
    """The earlier windows to try, latest first."""

    basis: Basis
    shifts: list[Shift]
    # For a typical day: days of the other sort, if too few of the same sort are recorded.
    spare: list[Shift]


def plan_for(query: Query) -> Plan:
    """Return what a query compares with, or refuse it."""
    assert query.compare
    word = " ".join(query.compare.lower().split())
    if word in ("typical", "usual", "normal"):
        return _typical(query)
    other = None
    if word in ("previous", "prev", "last"):
        shift, other = _previous(query)
    else:
        shift = _span(query.compare, word)
    if not _is_in_range(shift, query.window):
        raise RefusedError(Text("compare.before_1970", compare=quote(query.compare)))
    return Plan(basis=Basis(description=f"{shift} earlier", other=other), shifts=[shift], spare=[])


def _span(text: str, word: str) -> Shift:
    if period := _NAMED_PERIOD.fullmatch("day" if word == "yesterday" else word):
        return _PERIODS[period[1]]
    if re.search(r"\d\s*M\b", text):
        raise RefusedError(Text("compare.minutes_or_months", value=quote(text)))
    amount, seconds, months = parse_span(word) or (0.0, 0, 0)
    if months and amount and (amount * months).is_integer():
        return Shift(int(amount * months), "month")
    if (length := round(amount * seconds)) < 1:
        raise RefusedError(Text("compare.not_understood", value=quote(text), forms=_FORMS))
    is_days = seconds >= DAY and length % DAY == 0
    return Shift(length // DAY, "day") if is_days else Shift(length, "second")


def _is_in_range(shift: Shift, window: Window) -> bool:
    try:
        return shift.apply(window).start >= 0
    except ValueError, OverflowError:
        return False


def _previous(query: Query) -> tuple[Shift, str | None]:
    """Return the shift to the period before, and another span that may have been meant."""
    start, end = local_ends(query.window)
    if start.time() != time():
        return _before_any_time(query.window)
    fitting = [name for name in _periods_from(start) if end - _SLACK <= _after(start, name)]
    said = " ".join((query.start_text or "").lower().split())
    named = _NAMED_PERIOD.fullmatch("day" if said in ("today", "yesterday") else said)
    if named and named[1] in fitting:
        return _PERIODS[named[1]], None
    months = (end.year - start.year) * 12 + end.month - start.month
    if start.day == 1 and months and abs(end - add_months(start, months)) <= _SLACK:
        return Shift(months, "month"), None
    if fitting:
        # On a Monday, today and this week are the same window.
        is_whole = end + _SLACK >= _after(start, fitting[0])
        other = _SPANS[fitting[1]] if len(fitting) > 1 and not is_whole else None
        return _PERIODS[fitting[0]], other
    if start.day == 1:
        return Shift(months + 1, "month"), None
    days = _days_in(start, end)
    return Shift(_whole_weeks(days) if start.weekday() == 0 else days, "day"), None


def _before_any_time(window: Window) -> tuple[Shift, str | None]:
    start, end = local_ends(window)
    seconds, days = round(window.end - window.start), _days_in(start, end)
    is_whole_days = abs(end - start - timedelta(days=days)) <= _SLACK
    if seconds and seconds % DAY == 0 and not is_whole_days:
        # Such as the last 24 hours, across a clock change.
        return Shift(seconds, "second"), None
    is_hours = 0 < seconds < DAY and seconds % 60 == 0 and not is_whole_days
    just_before = f"{seconds // 60}min" if seconds % 3600 else f"{seconds // 3600}h"
    return Shift(days, "day"), just_before if is_hours else None


def _periods_from(midnight: datetime) -> list[str]:
    begins = {
        "day": True,
        "week": midnight.weekday() == 0,
        "month": midnight.day == 1,
        "year": midnight.day == midnight.month == 1,
    }
    return [name for name in begins if begins[name]]


def _after(start: datetime, period: str) -> datetime:
    shift = _PERIODS[period]
    if shift.unit == "month":
        return add_months(start, shift.amount)
    return start + timedelta(days=shift.amount)


def _days_in(start: datetime, end: datetime) -> int:
    return max(1, math.ceil((end - start - _SLACK) / timedelta(days=1)))


def _whole_weeks(days: int) -> int:
    return 7 * math.ceil(days / 7)


def _typical(query: Query) -> Plan:
    step, _ = _previous(query)
    if step.unit == "second":
        step = Shift(step.amount // DAY, "day")
    if step == _PERIODS["day"]:
        return _typical_day(query.window)
    if step.unit == "day":
        step = Shift(_whole_weeks(step.amount), "day")
    shifts = [step.times(count) for count in range(1, TYPICAL_PERIODS + 1)]
    return Plan(
        basis=Basis(description=f"earlier periods, {step} apart", is_typical=True),
        shifts=[shift for shift in shifts if _is_in_range(shift, query.window)],
        spare=[],
    )


def _typical_day(window: Window) -> Plan:
    middle = datetime.fromtimestamp((window.start + window.end) / 2, window.zone)
    is_weekend = middle.weekday() >= 5
    same: list[Shift] = []
    others: list[Shift] = []
    for days in range(1, _LOOK_BACK_DAYS + 1):
        if _is_in_range(shift := Shift(days, "day"), window):
            is_same = ((middle.weekday() - days) % 7 >= 5) == is_weekend
            (same if is_same else others).append(shift)
    sort = "Saturdays and Sundays" if is_weekend else "days from Monday to Friday"
    return Plan(
        basis=Basis(description=f"the same hours on earlier {sort}", is_typical=True),
        shifts=same[:TYPICAL_DAYS],
        spare=others[:TYPICAL_DAYS],
    )
