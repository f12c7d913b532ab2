"""Each kind of finding becomes a sentence, in both languages."""

from dataclasses import replace
import json

import pytest

from custom_components.ha_claude_mcp.alerts.briefing import Blind, Briefing, Fact, Section, Use
from custom_components.ha_claude_mcp.alerts.match import Match
from custom_components.ha_claude_mcp.briefing.findings import fact_of
from custom_components.ha_claude_mcp.common.codec import decode, encode
from custom_components.ha_claude_mcp.history.api import Finding, FindingKind, Measure, Window
from custom_components.ha_claude_mcp.wording.briefing import BriefingText
from homeassistant.util import dt as dt_util
from tests.history.past import DAY, HOUR, at

END = at("2026-02-17T12:00+08:00")
NIGHT = END - 9 * HOUR
USE = {"value": 2.4, "usual": 1.2, "unit": "kWh"}
CASES = [
    ("high", Measure.CHANGE, USE | {"since": END - DAY}, "X was high at 2.4 kWh (usually 1.2 kWh)"),
    (
        "low",
        Measure.MEAN,
        {"value": 3.0, "usual": 1250.4, "unit": "W", "until": NIGHT + HOUR},
        "X was low at 3 W from 03:00 to 04:00 (usually 1,250 W)",
    ),
    ("unusual_time", Measure.TIMES, {"state": "on"}, "X was on at 03:00, an odd hour for it"),
    (
        "unusually_long",
        Measure.DURATION,
        {"state": "on", "value": 9 * HOUR, "usual": 1800, "unit": "s"},
        "X was on for 9 h (before, at most 30 min)",
    ),
    ("failed", Measure.RUNS, {"error": "Not for the phone"}, "X failed at 03:00"),
    ("failed", Measure.RUNS, {"value": 3}, "X failed 3 times"),
    ("low_battery", Measure.STATE, {"value": "low"}, "X is low"),
    ("offline", Measure.STATE, {"others": ("a.b",), "may_be_earlier": True}, "Hub is offline"),
    ("offline", Measure.STATE, {"until": END - 1}, "X was offline from 03:00"),
    (
        "silent",
        Measure.NO_REPORT,
        {"since": END - 3 * DAY},
        "X has had no new value since 12:00 on Saturday",
    ),
    (
        "silent",
        Measure.NO_CHANGE,
        {"since": END - 7 * DAY},
        "X has had no new value since 12:00 on 2026-02-10",
    ),
]


@pytest.fixture(autouse=True)
async def home(hass):
    await hass.config.async_set_time_zone("Asia/Taipei")
    hass.states.async_set("sensor.x", "1", {"friendly_name": "X"})


async def test_the_sentences(hass):
    window = Window(END - DAY, END, dt_util.get_default_time_zone())
    assert {kind for kind, *_ in CASES} == set(FindingKind) - {FindingKind.ALARM}
    for kind, measure, fields, sentence in CASES:
        given = {"entity_id": "sensor.x", "name": "Hub", "value": 1, "since": NIGHT} | fields
        fact = fact_of(Finding(kind=FindingKind(kind), measure=measure, **given), window)
        briefing = Briefing(start=END - DAY, end=END, unusual=Section(facts=[fact]))
        assert BriefingText(hass, briefing).parts == {"unusual": sentence}


async def test_the_longest_fits_a_push_with_its_doubts_and_is_stored_whole(hass):
    hass.config.language = "zh-Hant"
    hass.states.async_set("sensor.x", "1", {"friendly_name": "溫" * 200})
    section = Section(facts=[Fact(kind="offline", entity_id="sensor.x", time=NIGHT)] * 5, more=9)
    use = Use(meter_id="sensor.x", amount=1, usual=2, cost=3, usual_cost=4, is_partial=True)
    briefing = Briefing(
        start=END - DAY,
        end=END,
        attention=section,
        unusual=section,
        events=section,
        energy=[use, replace(use, amount=None)],
        blind=Blind(
            is_recorder_behind=True, unrecorded=["sensor.x"] * 3, more_unrecorded=2, lacks_past=True
        ),
    )
    text = str(BriefingText(hass, briefing, skipped=1))
    match = Match(END, "state_changed", briefing=briefing)

    assert len(text.encode()) < 3000
    assert "另有 12 項" in text
    assert text.endswith("另有 1 份較早的簡報暫緩傳送，未包含在內。")
    assert decode(Match, json.loads(json.dumps(encode(match)))) == match
