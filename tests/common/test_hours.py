"""The hours in `between`."""

from datetime import datetime
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest
import voluptuous as vol

from custom_components.ha_claude_mcp.common.hours import Hours, is_awake, next_turn


@pytest.mark.parametrize("text", ["22:00-06:00", "22-6", "22:00:00 – 6:00", "22 to 6", "22~06"])
def test_spellings(text):
    assert str(Hours.parse(text)) == "22:00-06:00"


@pytest.mark.parametrize(
    ("text", "stored"),
    [
        ("10pm-6am", "22:00-06:00"),
        ("10:30 PM to 6:15 AM", "22:30-06:15"),
        ("12am-12pm", "00:00-12:00"),
        ("6pm-12am", "18:00-00:00"),
    ],
)
def test_the_12_hour_clock(text, stored):
    assert str(Hours.parse(text)) == stored


@pytest.mark.parametrize("text", ["1-5pm", "10pm-6", "10:00-6am", "13pm-6am", "0am-6am"])
def test_a_range_whose_half_of_the_day_is_in_doubt_is_refused(text):
    with pytest.raises(vol.Invalid, match="22:00-06:00"):
        Hours.parse(text)


@pytest.mark.parametrize(
    "text", ["22:00", "8-8", "24-6", "8-25", "8-24:01", "8:60-9", "8-9-10", "8-", "night"]
)
def test_what_is_not_a_range_is_refused(text):
    with pytest.raises(vol.Invalid, match="22:00-06:00"):
        Hours.parse(text)


@pytest.mark.parametrize(
    ("text", "hours"), [("22-2", [0, 1, 22, 23]), ("8-10", [8, 9]), ("22:30-24:00", [23])]
)
def test_start_is_included_and_end_is_not(text, hours):
    zone = ZoneInfo("Asia/Taipei")
    day = [datetime(2026, 2, 16, hour, tzinfo=zone) for hour in range(24)]
    assert [at.hour for at in day if Hours.parse(text).includes(at.timestamp(), zone)] == hours


def test_a_night_belongs_to_the_day_on_which_it_began():
    zone = ZoneInfo("Asia/Taipei")
    hours = [datetime(2026, 2, day, hour, tzinfo=zone) for day in range(16, 23) for hour in (1, 23)]
    awake = [at for at in hours if is_awake(Hours.parse("22-6"), ("sunday",), at.timestamp(), zone)]
    assert [f"{at:%a %H}" for at in awake] == ["Mon 01", "Sun 23"]


@pytest.mark.parametrize(
    ("zone", "day"),
    [
        ("Europe/Berlin", "2026-03-27"),
        ("Europe/Berlin", "2026-10-23"),
        ("America/Santiago", "2026-04-03"),
        ("America/Santiago", "2026-09-04"),
        ("Australia/Lord_Howe", "2026-04-03"),
    ],
)
@pytest.mark.parametrize("text", [None, "22-2:30", "2:15-2:45", "1:45-24", "23:30-0:30"])
@pytest.mark.parametrize("days", [(), ("sunday",), ("saturday",)])
def test_the_turns_are_those_that_a_scan_finds_across_a_clock_change(zone, day, text, days):
    zone, hours = ZoneInfo(zone), text and Hours.parse(text)
    start = int(datetime.fromisoformat(day).replace(tzinfo=zone).timestamp())
    moments = range(start, start + 4 * 86400, 900)
    scanned = [
        later
        for earlier, later in pairwise(moments)
        if is_awake(hours, days, earlier, zone) != is_awake(hours, days, later, zone)
    ]
    turns, moment = [], start
    while (moment := next_turn(hours, days, moment, zone)) and moment <= moments[-1]:
        turns.append(moment)
    assert turns == scanned
