"""Reading and writing moments in the home's time zone."""

from datetime import date, datetime, timedelta, tzinfo
from functools import lru_cache
import re

from homeassistant.util import dt as dt_util

from .calendar_words import STEPS, add_months, period_start, weekday_dates
from .errors import RefusedError, quote
from .text import Text

DAY_MINUTES = 24 * 60
_UNIT_SECONDS = {
    name: seconds
    for names, seconds in (
        ("s sec secs second seconds", 1),
        ("m min mins minute minutes", 60),
        ("h hr hrs hour hours", 3600),
        ("d day days", 86400),
        ("w week weeks", 604800),
    )
    for name in names.split()
}
_UNIT_MONTHS = {
    **dict.fromkeys(("mo", "mos", "month", "months"), 1),
    **dict.fromkeys(("y", "yr", "yrs", "year", "years"), 12),
}
_DAY_WORDS = {"yesterday": -1, "today": 0, "tomorrow": 1}
_SPAN = re.compile(r"(?:[-+]|in )?(\d{1,9}(?:\.\d+)?) ?([a-z]+)(?: ago)?")
_SPAN_PART = re.compile(r"(\d{1,9}(?:\.\d+)?) ?([a-z]+) ?")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_NAMED_PERIOD = re.compile(r"(last|this|next)[ _](week|month|year)")
_NAMED_DAY = re.compile(r"(?:(last|this|next)[ _])?((?:mon|tue|wed|thu|fri|sat|sun)[a-z]*)(.*)")
_WHOLE_MONTHS = (
    re.compile(r"(?P<year>\d{4})[-/年](?P<month>\d\d?)月?"),
    re.compile(r"(?P<name>[a-z]{3,9})\.?,? (?P<year>\d{4})"),
)
_DATES = [
    re.compile(pattern + r"(?!\d)")
    for pattern in (
        r"(?P<year>\d{4})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)日?",
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
        r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4})",
        r"(?P<one>\d\d?)[-/](?P<other>\d\d?)[-/](?P<year>\d{4})",
        _WEEKDAY + r"(?P<day>\d\d?)[ -](?P<name>[a-z]{3,9})\.?,?[ -](?P<year>\d{4})",
        _WEEKDAY + r"(?P<name>[a-z]{3,9})\.? (?P<day>\d\d?),? (?P<year>\d{4})",
    )
]
_TIME_OF_DAY = re.compile(r"(?P<hour>\d\d?)(?::(?P<minute>[0-5]\d)(?::00)?)? ?(?P<half>[ap]m)?")
# After a date, a time may also have seconds and an offset, or no colon.
# Python alone takes any character between date and time, and reads 2026-02-16+08:00 as 8 o'clock.
_CLOCK = re.compile(
    r"(?:t|,? | at )(?P<hour>\d\d?)(?::?(?P<minute>\d\d)(?::?(?P<second>\d\d(?:[.,]\d+)?))?)?"
    r" ?(?P<half>[ap]m)? ?(?P<utc>z|utc|gmt)?(?P<offset>[-+]\d\d(?::?\d\d){0,2})?"
)


def parse_time(text: str, now: float, zone: tzinfo, *, ahead: bool = False) -> float:
    """Read a moment. A span such as `2h` or a weekday lies back from now, or `ahead` of it."""
    if re.search(r"\d\s*M\b", text):
        raise RefusedError(Text("time.minutes_or_months", value=quote(text)))
    try:
        moment = _parse_relative(_tidy(text), now, zone, ahead)
        if moment is None:
            moment = parse_absolute(text, zone).timestamp()
    except ValueError, OverflowError:
        words = Text("time.examples_ahead") if ahead else Text("time.examples_back")
        raise RefusedError(Text("time.not_understood", value=quote(text), words=words)) from None
    if not -86400 <= moment < 2**33:
        raise RefusedError(Text("time.out_of_range", value=quote(text)))
    return moment


def parse_absolute(text: str, zone: tzinfo) -> datetime:
    """Read a date or time that has one meaning; with no offset it is in `zone`.

    Raises ValueError.
    """
    text = _tidy(text)
    for pattern in _DATES:
        if match := pattern.match(text):
            iso = _iso_date(match.groupdict()) + _iso_clock(text[match.end() :])
            moment = datetime.fromisoformat(iso)
            return moment if moment.tzinfo else moment.replace(tzinfo=zone)
    raise ValueError("Not a date")


def is_time_of_day(text: str) -> bool:
    """Tell whether a text has the form of a time with no date."""
    return _TIME_OF_DAY.fullmatch(text.lower()) is not None


def minute_of_day(text: str) -> int | None:
    """Read a time with no date, such as `22:30` or `7am`. The end of the day is `24:00`."""
    clock = _TIME_OF_DAY.fullmatch(text.lower())
    if not clock or (hour := _hour_in(clock)) is None:
        return None
    minute = hour * 60 + int(clock["minute"] or 0)
    return minute if minute <= DAY_MINUTES else None


def time_of_day_text(minute: int) -> str:
    """Write a minute of the day as it is stored, such as `07:00`."""
    return f"{minute // 60:02}:{minute % 60:02}"


def parse_span(text: str) -> tuple[float, int, int] | None:
    """Read a span back, such as `2w`: its number, and its unit in seconds or else in months."""
    word = _tidy(text)
    span = _SPAN.fullmatch(word)
    if not span or span[2] not in _UNIT_SECONDS | _UNIT_MONTHS or word.startswith(("+", "in")):
        return None
    return float(span[1]), _UNIT_SECONDS.get(span[2], 0), _UNIT_MONTHS.get(span[2], 0)


def seconds_in(text: str) -> int | None:
    """Read a fixed length of time, such as `10m` or `1h 30m`. A month has none."""
    word = _tidy(text)
    parts = _SPAN_PART.findall(word)
    if not parts or _SPAN_PART.sub("", word) or any(unit not in _UNIT_SECONDS for _, unit in parts):
        return None
    return round(sum(float(number) * _UNIT_SECONDS[unit] for number, unit in parts))


def span_text(seconds: int) -> str:
    """Write a length of time as `seconds_in` reads it, in the largest unit that divides it."""
    unit = next(unit for unit in "dhms" if seconds % _UNIT_SECONDS[unit] == 0)
    return f"{seconds // _UNIT_SECONDS[unit]}{unit}"


def moment_in(value: str) -> float | None:
    """Return the moment in a state or an attribute. With no offset, it is in local time."""
    try:
        moment = datetime.fromisoformat(value) if _ISO_DATE.match(value) else None
        return dt_util.as_local(moment).timestamp() if moment else None
    except ValueError, OverflowError:
        return None


# The buckets of many entities begin at the same moments.
@lru_cache(maxsize=512)
def local_iso(moment: float, zone: tzinfo) -> str:
    """Write a moment as local time with its offset, to the second."""
    return datetime.fromtimestamp(moment, zone).isoformat(timespec="seconds")


def _tidy(text: str) -> str:
    return " ".join(text.lower().split())


def _iso_date(parts: dict[str, str]) -> str:
    if "name" in parts:
        [month] = (at for at, name in enumerate(_MONTHS, 1) if name.startswith(parts["name"]))
        day = int(parts["day"])
    elif "one" in parts:
        month, day = sorted((int(parts["one"]), int(parts["other"])))
        if month != day <= 12:
            raise ValueError("Either number could be the month")
    else:
        month, day = int(parts["month"]), int(parts["day"])
    return f"{parts['year']}-{month:02}-{day:02}"


def _iso_clock(text: str) -> str:
    if not text:
        return ""
    if not (clock := _CLOCK.fullmatch(text)):
        raise ValueError("Not a time of day")
    if (hour := _hour_in(clock)) is None:
        raise ValueError("Not an hour of the 12-hour clock")
    offset = clock["offset"] or ("Z" if clock["utc"] else "")
    return f"T{hour:02}:{clock['minute'] or '00'}:{clock['second'] or '00'}{offset}"


def _hour_in(clock: re.Match[str]) -> int | None:
    """Return the hour on the 24-hour clock. There is none for `0am` or `13pm`."""
    hour = int(clock["hour"])
    if not clock["half"]:
        return hour
    if not 1 <= hour <= 12:
        return None
    return hour % 12 + (12 if clock["half"] == "pm" else 0)


def _parse_relative(word: str, now: float, zone: tzinfo, ahead: bool) -> float | None:
    if word == "now":
        return now
    if (seconds := seconds_in(word.removeprefix("in "))) is not None and ahead:
        return now + seconds
    if (span := _SPAN.fullmatch(word)) and span[2] in _UNIT_SECONDS | _UNIT_MONTHS:
        back = word.startswith("-") or word.endswith("ago")
        forward = not back and (ahead or word.startswith(("+", "in")))
        return _shifted(now, zone, amount=float(span[1]) * (1 if forward else -1), unit=span[2])
    today = datetime.fromtimestamp(now, zone).date()
    for day_word, days in _DAY_WORDS.items():
        if word.startswith(day_word):
            return _on_day(today + timedelta(days=days), word.removeprefix(day_word), zone)
    if period := _NAMED_PERIOD.fullmatch(word):
        return _on_day(period_start(today, period[2], STEPS[period[1]]), "", zone)
    for pattern in _WHOLE_MONTHS:
        if month := pattern.fullmatch(word):
            return parse_absolute(_iso_date(month.groupdict() | {"day": "1"}), zone).timestamp()
    is_dated = any(pattern.match(word) for pattern in _DATES)
    if not is_dated and (named := _NAMED_DAY.fullmatch(word)):
        which, name, clock = named.groups()
        dates = weekday_dates(today, name, which, ahead=ahead)
        moments = [_on_day(day, clock, zone) for day in dates]
        # Today counts only if that time of day is on the wanted side of now.
        return next((moment for moment in moments if (moment > now) == ahead), moments[0])
    return None


def _shifted(now: float, zone: tzinfo, *, amount: float, unit: str) -> float:
    if unit in _UNIT_SECONDS:
        return now + amount * _UNIT_SECONDS[unit]
    months = amount * _UNIT_MONTHS[unit]
    if not months.is_integer():
        raise ValueError("Part of a month has no one length")
    return add_months(datetime.fromtimestamp(now, zone), int(months)).timestamp()


def _on_day(day: date, clock: str, zone: tzinfo) -> float:
    return parse_absolute(f"{day}{clock}", zone).timestamp()
