"""The sample home's timetable. Days count back from today, so yesterday always has a story."""

from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from .process import TIME_ZONE

ZONE = ZoneInfo(TIME_ZONE)
DEVICE_DAYS = 35
DAY_TARGET, NIGHT_TARGET, TURNED_UP_TARGET = 21.0, 18.0, 23.0
WAKING, BEDTIME = "06:30", "23:00"
# Days ago, and the local time.
HEATING_TURNED_UP = (1, "19:10")
GARAGE_UNLOCKED = (1, "18:05")
BACK_DOOR_OPENED_WHILE_OUT = (1, "13:40")
PORCH_AUTOMATIC_TURNED_OFF = (3, "21:47")
SMOKE_BATTERY_LOW = (2, "03:14")
CELLAR_LOST = (4, "02:17")
LEAK_FOUND = (7, "12:31")
BURNT_TOAST = (5, "07:22")
RINGS_AT, WASHES_AT = "13:12", "11:20"
WASH_DAYS = range(1, DEVICE_DAYS, 3)
# The minute at which each phase ends, and its watts. The third is a soak.
WASH_PROGRAMME = ((20, 2000), (38, 150), (40, 3), (80, 150), (90, 500))
# Only the story of a whole year has these. There the toast burns months ago.
YEAR_DAYS = 365
TOAST_LONG_AGO = (157, "07:22")
# The days on which the household left, and came back.
HOLIDAYS = ((230, 216), (103, 99))
OFFICE_WEEKDAYS = (0, 1, 3)


def hours_out(day: date) -> tuple[float, float]:
    """Return the hours of the day between which nobody is at home."""
    return (8.5, 17.5) if day.weekday() < 5 else (11, 15)


def wash_watts(minute: float) -> int:
    """Return what the washing machine draws, this long after its start."""
    return next((watts for until, watts in WASH_PROGRAMME if 0 <= minute < until), 0)


class Calendar:
    """Turns the timetable into timestamps, for a past that ends at `end`."""

    def __init__(self, end: float, *, whole_year: bool = False) -> None:
        self.end = end
        self.whole_year = whole_year
        self.holidays = HOLIDAYS if whole_year else ()
        self.burnt_toast = TOAST_LONG_AGO if whole_year else BURNT_TOAST
        self.today = datetime.fromtimestamp(end, ZONE).date()

    def day(self, days_ago: int) -> date:
        return self.today - timedelta(days=days_ago)

    def at(self, days_ago: int, clock: str) -> float:
        return datetime.combine(self.day(days_ago), time.fromisoformat(clock), ZONE).timestamp()

    def out(self, days_ago: int) -> tuple[float, float]:
        """Return when the house is left, and when the first one is back."""
        noon = self.at(days_ago, "12:00")
        leaving, back = hours_out(self.day(days_ago))
        return noon + (leaving - 12) * 3600, noon + (back - 12) * 3600

    def sleeps_away(self, days_ago: int) -> bool:
        """Tell whether the night after a day is part of a holiday."""
        return any(back < days_ago <= left for left, back in self.holidays)

    def is_office_day(self, days_ago: int) -> bool:
        """Tell whether Anna goes to the office."""
        is_off = self.sleeps_away(days_ago) or self.sleeps_away(days_ago + 1)
        return self.whole_year and self.day(days_ago).weekday() in OFFICE_WEEKDAYS and not is_off

    def holiday_times(self) -> list[tuple[float, float]]:
        """Return from when to when the house is empty for each holiday."""
        return [(self.out(left)[0], self.out(back)[1]) for left, back in self.holidays]
