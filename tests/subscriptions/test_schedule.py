"""The times in `at` and the weekdays in `days`."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
import voluptuous as vol

from custom_components.ha_claude_mcp.common.calendar_words import WEEKDAYS
from custom_components.ha_claude_mcp.common.hours import weekdays
from custom_components.ha_claude_mcp.subscriptions.schedule import Schedule, stored_time


@pytest.mark.parametrize(
    ("text", "stored"),
    [
        ("7", "07:00"),
        ("22:30:00", "22:30"),
        ("10:30 PM", "22:30"),
        ("12am", "00:00"),
        ("12pm", "12:00"),
    ],
)
def test_spellings_of_a_time(text, stored):
    assert stored_time(text) == stored


@pytest.mark.parametrize("text", ["24:00", "7:60", "13pm", "0am", "sunset", "7:00:30", ""])
def test_what_is_not_a_time_is_refused(text):
    with pytest.raises(vol.Invalid, match="07:00"):
        stored_time(text)


@pytest.mark.parametrize(
    ("words", "days"),
    [
        (["Sundays", "tues", "sun"], ["tuesday", "sunday"]),
        (["sat-mon"], ["monday", "saturday", "sunday"]),
        (["weekdays"], list(WEEKDAYS[:5])),
        (["weekend", "thurs"], ["thursday", "saturday", "sunday"]),
        (["daily"], list(WEEKDAYS)),
    ],
)
def test_spellings_of_days(words, days):
    assert weekdays(words) == days


@pytest.mark.parametrize("word", ["t", "s", "mon-", "holiday", "1"])
def test_what_is_not_a_day_is_refused(word):
    with pytest.raises(vol.Invalid, match="mon-fri"):
        weekdays([word])


@pytest.mark.parametrize(
    ("times", "days", "start", "expected"),
    [
        (["22:30", "07:00"], [], "02-17T07:00", ["02-17T22:30+01:00", "02-18T07:00+01:00"]),
        (["10:00"], ["sunday"], "03-22T10:00", ["03-29T10:00+02:00", "04-05T10:00+02:00"]),
        # The clock skips 02:30, and later shows it twice.
        (["02:30"], [], "03-28T12:00", ["03-29T03:30+02:00", "03-30T02:30+02:00"]),
        (["02:30", "03:30"], [], "03-28T12:00", ["03-29T03:30+02:00", "03-30T02:30+02:00"]),
        (["02:30"], [], "10-24T12:00", ["10-25T02:30+02:00", "10-26T02:30+01:00"]),
    ],
)
def test_the_next_times(times, days, start, expected):
    zone = ZoneInfo("Europe/Berlin")
    moment = datetime.fromisoformat(f"2026-{start}").replace(tzinfo=zone).timestamp()
    for text in expected:
        moment = Schedule(tuple(times), tuple(days)).next_after(moment, zone)
        assert moment == datetime.fromisoformat(f"2026-{text}").timestamp()
