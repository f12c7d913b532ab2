"""Reading and writing moments in the home's time zone."""

from datetime import datetime, time, timedelta, tzinfo
import re

from .errors import RefusedError, quote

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
_DAY_WORDS = {"yesterday": -1, "today": 0, "tomorrow": 1}
_SPAN = re.compile(r"-?(\d{1,9}(?:\.\d+)?) ?([a-z]+)(?: ago)?")
_DAY_WORD = re.compile(r"([a-z]+)(?:[ t](\d\d?):(\d\d))?")
_YEAR_FIRST = re.compile(r"^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[ T](\d)(?=:))?")


def parse_time(text: str, now: float, zone: tzinfo, *, ahead: bool = False) -> float:
    """Read a moment. A span such as `2h` counts back from now, or forward with `ahead`."""
    try:
        moment = _parse_relative(text.lower(), now, zone, ahead)
        if moment is None:
            moment = parse_absolute(text, zone).timestamp()
    except ValueError, OverflowError:
        raise RefusedError(
            f"{quote(text)} is not a time. Use ISO 8601 (2026-02-16T08:30), a date, now, today, "
            "yesterday, or a span such as 20m, 24h, 7d or 2w."
        ) from None
    if not -86400 <= moment < 2**33:
        raise RefusedError(f"{quote(text)} is outside the years 1970 to 2241.")
    return moment


def parse_absolute(text: str, zone: tzinfo) -> datetime:
    """Read a year-first date or time; one with no offset is in `zone`. Raises ValueError."""
    text = _YEAR_FIRST.sub(_pad_date, text.upper().replace(" UTC", "Z"))
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)


def local_iso(moment: float, zone: tzinfo) -> str:
    """Write a moment as local time with its offset, to the second."""
    return datetime.fromtimestamp(moment, zone).isoformat(timespec="seconds")


def _pad_date(match: re.Match[str]) -> str:
    year, month, day, hour = match.groups()
    return f"{year}-{month:0>2}-{day:0>2}" + (f"T0{hour}" if hour else "")


def _parse_relative(word: str, now: float, zone: tzinfo, ahead: bool) -> float | None:
    if word == "now":
        return now
    if (span := _SPAN.fullmatch(word)) and span[2] in _UNIT_SECONDS:
        seconds = float(span[1]) * _UNIT_SECONDS[span[2]]
        forward = ahead and not word.startswith("-") and not word.endswith("ago")
        return now + seconds if forward else now - seconds
    if (day := _DAY_WORD.fullmatch(word)) and day[1] in _DAY_WORDS:
        date = datetime.fromtimestamp(now, zone).date() + timedelta(days=_DAY_WORDS[day[1]])
        return datetime.combine(date, time(int(day[2] or 0), int(day[3] or 0)), zone).timestamp()
    return None
