"""Words that follow the calendar: `monday`, `last month`, `3mo`."""

from calendar import monthrange
from datetime import date, timedelta

from .text import Text

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
STEPS = {"last": -1, "this": 0, "next": 1}


def date_text(day: date) -> str:
    """Return a date in the order that its reader's language has."""
    return Text("time.date", year=f"{day:%Y}", month=f"{day:%m}", day=f"{day:%d}")


def add_months[T: date](moment: T, months: int) -> T:
    """Return the same day and local time in another month, or on that month's last day."""
    year, month_index = divmod(moment.year * 12 + moment.month - 1 + months, 12)
    _, last_day = monthrange(year, month_index + 1)
    return moment.replace(year=year, month=month_index + 1, day=min(moment.day, last_day))


def period_start(today: date, period: str, step: int) -> date:
    """Return the first day of the week, month or year that is `step` from today's."""
    if period == "week":
        return today + timedelta(weeks=step, days=-today.weekday())
    if period == "month":
        return add_months(today.replace(day=1), step)
    return date(today.year + step, 1, 1)


def weekday_dates(today: date, name: str, which: str | None, *, ahead: bool) -> list[date]:
    """Return the dates that a weekday may mean, the nearest first. Raises ValueError."""
    [weekday] = (index for index, full in enumerate(WEEKDAYS) if full.startswith(name))
    if which == "this":
        return [period_start(today, "week", 0) + timedelta(days=weekday)]
    direction = STEPS[which] if which else 1 if ahead else -1
    days = (today + timedelta(days=direction * count) for count in range(1 if which else 0, 8))
    return [day for day in days if day.weekday() == weekday]
