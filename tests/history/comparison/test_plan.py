"""Which earlier window goes with a question."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from custom_components.ha_claude_mcp.common.errors import RefusedError
from custom_components.ha_claude_mcp.history.compare.plan import plan_for
from custom_components.ha_claude_mcp.history.models import Query
from custom_components.ha_claude_mcp.history.window import read_window

# Clocks go forward on Sunday 30 March, and back on Sunday 26 October.
BERLIN = ZoneInfo("Europe/Berlin")


def planned(now, start, end, compare, *, zone=BERLIN, says_start=False):
    moment = datetime.fromisoformat(now).replace(tzinfo=zone).timestamp()
    window, _ = read_window(start, end, moment, zone)
    query = Query(
        items=[], window=window, compare=compare, start_text=start if says_start else None
    )
    plan = plan_for(query)
    earlier = [shift.apply(window) for shift in plan.shifts]
    return plan.basis, [
        " ".join(window.iso(edge)[:16].removesuffix("T00:00") for edge in (item.start, item.end))
        for item in earlier
    ]


@pytest.mark.parametrize(
    ("now", "start", "end", "expected"),
    [
        ("2025-05-14T15:00", "today", None, "2025-05-13 2025-05-13T15:00"),
        ("2025-05-14T15:00", "yesterday", "today", "2025-05-12 2025-05-13"),
        ("2025-05-14T15:00", "this week", None, "2025-05-05 2025-05-07T15:00"),
        ("2025-05-14T15:00", "last week", "this week", "2025-04-28 2025-05-05"),
        ("2025-05-14T15:00", "last week", None, "2025-04-21 2025-04-30T15:00"),
        ("2025-05-14T15:00", "this month", None, "2025-04-01 2025-04-14T15:00"),
        ("2025-05-14T15:00", "last month", None, "2025-02-01 2025-03-14T15:00"),
        ("2025-05-14T15:00", "this year", None, "2024-01-01 2024-05-14T15:00"),
        ("2025-05-14T15:00", "2025-03", "2025-04", "2025-02-01 2025-03-01"),
        ("2025-05-14T15:00", "2025-02", "2025-03", "2025-01-01 2025-02-01"),
        ("2025-05-14T15:00", "2025-01", "2025-04", "2024-10-01 2025-01-01"),
        ("2025-05-14T15:00", "last year", "this year", "2023-01-01 2024-01-01"),
        ("2025-05-14T15:00", "2025-05-07", "2025-05-10", "2025-05-04 2025-05-07"),
        ("2025-05-14T15:00", "7d", None, "2025-04-30T15:00 2025-05-07T15:00"),
        ("2025-05-14T15:00", "2h", None, "2025-05-13T13:00 2025-05-13T15:00"),
        ("2025-03-30T15:00", "this month", None, "2025-02-01 2025-03-01"),
        ("2025-03-30T15:00", "today", None, "2025-03-29 2025-03-29T15:00"),
        ("2025-03-30T15:00", "24h", None, "2025-03-28T14:00 2025-03-29T14:00"),
        ("2025-04-02T15:00", "this week", None, "2025-03-24 2025-03-26T15:00"),
        ("2025-10-27T09:00", "yesterday", "today", "2025-10-25 2025-10-26"),
        ("2025-03-31T09:00", "today 02:15", "today 03:00", "2025-03-30T03:15 2025-03-30T04:00"),
    ],
)
def test_previous_is_like_for_like(now, start, end, expected):
    assert planned(now, start, end, "previous")[1] == [expected]


@pytest.mark.parametrize(
    ("start", "end", "compare", "expected"),
    [
        ("2025-04-01", "2025-04-02", "1w", "2025-03-25 2025-03-26"),
        ("2025-04-01", "2025-04-02", " Last  Week", "2025-03-25 2025-03-26"),
        ("2025-04-01", "2025-04-02", "yesterday", "2025-03-31 2025-04-01"),
        ("2025-04-01", "2025-04-02", "168h", "2025-03-24T23:00 2025-03-25T23:00"),
        ("2025-03-31", "2025-04-01", "1mo", "2025-02-28 2025-03-01"),
        ("2025-02-28", "2025-03-01", "1 month ago", "2025-01-28 2025-01-29"),
        ("2024-02-29", "2024-03-01", "-1y", "2023-02-28 2023-03-01"),
        ("2025-02", "2025-03", "1y", "2024-02-01 2024-03-01"),
        ("2025-02-15", "2025-03-15", "1mo", "2025-01-15 2025-02-15"),
    ],
)
def test_a_span_follows_the_calendar(start, end, compare, expected):
    assert planned("2025-05-14T15:00", start, end, compare)[1] == [expected]


def test_a_day_that_begins_at_one_is_still_a_whole_day():
    zone = ZoneInfo("America/Santiago")

    _, windows = planned("2025-09-08T12:00", "yesterday", "today", "previous", zone=zone)

    assert windows == ["2025-09-06 2025-09-07T01:00"]


@pytest.mark.parametrize(
    ("now", "start", "other", "expected"),
    [
        ("2025-05-12T15:00", "this week", "1w", "2025-05-05 2025-05-05T15:00"),
        ("2025-09-03T15:00", "this month", "1mo", "2025-08-01 2025-08-03T15:00"),
        ("2025-01-20T15:00", "this year", "1y", "2024-01-01 2024-01-20T15:00"),
    ],
)
def test_the_words_of_the_start_settle_which_period_is_meant(now, start, other, expected):
    guessed, _ = planned(now, start, None, "previous")
    told, windows = planned(now, start, None, "previous", says_start=True)

    assert (guessed.other, told.other) == (other, None)
    assert windows == planned(now, start, None, other)[1] == [expected]


@pytest.mark.parametrize(
    ("now", "start", "count", "second"),
    [
        ("2025-05-13T15:00", "today", 7, "2025-05-09 2025-05-09T15:00"),
        ("2025-05-11T15:00", "today", 7, "2025-05-04 2025-05-04T15:00"),
        ("2025-05-14T15:00", "this week", 5, "2025-04-28 2025-04-30T15:00"),
        ("2025-05-14T15:00", "3d", 5, "2025-04-27T15:00 2025-04-30T15:00"),
        ("2025-05-14T15:00", "this month", 5, "2025-03-01 2025-03-14T15:00"),
        ("2025-03-30T15:00", "24h", 7, "2025-03-22T14:00 2025-03-23T15:00"),
    ],
)
def test_typical_keeps_to_the_same_sort_of_day(now, start, count, second):
    _, windows = planned(now, start, None, "typical")

    assert (len(windows), windows[1]) == (count, second)


@pytest.mark.parametrize(
    ("compare", "cause"),
    [
        *((text, "Use previous, typical") for text in ("soon", "0d", "0mo", "1.5mo", "+1d", "7")),
        ("1M", "minutes or months"),
        *((text, "before 1970") for text in ("60y", "999999999y", "999999999w", "999999999h")),
    ],
)
def test_what_is_no_span_back_is_refused(compare, cause):
    with pytest.raises(RefusedError, match=f"compare: .*{cause}"):
        planned("2025-05-14T15:00", "today", None, compare)
