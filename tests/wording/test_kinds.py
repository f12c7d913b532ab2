"""The wording of checks, situations, failures, silence, reminders and all-clears."""

import time

import pytest

from custom_components.ha_claude_mcp.alerts.match import Match
from custom_components.ha_claude_mcp.alerts.message import (
    CountedMatch,
    MatchBatch,
    Message,
    Occurrence,
    Stage,
)
from custom_components.ha_claude_mcp.alerts.redaction import redact_match
from custom_components.ha_claude_mcp.delivery.notification import Notification
from custom_components.ha_claude_mcp.home.cause import Cause
from custom_components.ha_claude_mcp.subscriptions.models import Subscription
from custom_components.ha_claude_mcp.wording.message import plain_message
from custom_components.ha_claude_mcp.wording.outages import is_about_outage
from custom_components.ha_claude_mcp.wording.prompt import build_prompt

A, B, C = "sensor.a", "sensor.b", "sensor.c"
OPEN = {"toState": ["open"]}
CHECK = {"at": ["12:00"]}
SILENT = {"eventType": "entity_silent", "forSeconds": 3600}
WHILE = {"mode": "while", "onlyIf": ["sensor.b=away"]}
BY_BEN = {"entity_id": A, "alongside": {B: "away"}, "cause": Cause(person="Ben")}


def message(record, facts, stage=None, reminders=0):
    subscription = Subscription.from_record(
        {"name": "Watch", "eventType": "state_changed"} | record
    )
    match = Match(time.time(), subscription.event_type, **facts)
    notification = Notification.of(Message(subscription, MatchBatch.of(CountedMatch.of(match))), {})
    if stage:
        began = time.time() - 902
        notification.occurrence = Occurrence(stage=stage, tag="", began=began, reminders=reminders)
    return notification


@pytest.fixture(autouse=True)
async def sensors(watch):
    for entity_id in (A, B, C):
        await watch.set(entity_id, 50, friendly_name=entity_id[-1].upper(), unit_of_measurement="%")


@pytest.mark.parametrize(
    ("arguments", "english", "chinese"),
    [
        (
            (CHECK | {"below": 20}, {"listed": {A: "12", B: "3", C: "unavailable"}}),
            "2 are below 20 % at 12:00: B is 3 %, A is 12 %. No value from: C.",
            "12:00，有 2 個為「低於 20 %」：B 為「3 %」、A 為「12 %」。無法取得狀態：C。",
        ),
        (
            (CHECK | OPEN, {"listed": {C: "unknown"}}),
            "“Watch” could not be checked at 12:00. No value from: C.",
            "「Watch」於 12:00 無法檢查。無法取得狀態：C。",
        ),
        (
            (CHECK | {"toState": ["unavailable"]}, {"listed": {C: "unavailable"}}),
            "C is unavailable at 12:00.",
            "C 於 12:00 為「無法使用」。",
        ),
        (
            (CHECK | {"toState": ["open", "jammed"]}, {"listed": {A: "open", B: "jammed"}}),
            "“Watch” applies at 12:00: A is open, B is jammed.",
            "「Watch」成立（12:00）：A 為「open」、B 為「jammed」。",
        ),
        (
            (OPEN | {"mode": "all", "forSeconds": 60}, {"listed": {A: "open", B: "open"}}),
            "Both have been open for 1 min, as of 12:00: A, B.",
            "截至 12:00，兩個皆已維持「open」1 分鐘：A、B。",
        ),
        (
            (OPEN | {"mode": "all"}, {"listed": dict.fromkeys((A, B, C), "open")}),
            "All 3 are open at 12:00: A, B, C.",
            "12:00，全部 3 個皆為「open」：A、B、C。",
        ),
        (
            (OPEN | WHILE, BY_BEN | {"new": "open"}),
            "A is open at 12:00. At that time: B is away. The last change was by Ben.",
            "A 於 12:00 為「open」。當時：B 為「away」。最後一項變更的執行者：Ben。",
        ),
        (
            (OPEN | WHILE, BY_BEN | {"old": "shut", "new": "open"}),
            "A changed from shut to open at 12:00. By Ben. At that time: B is away.",
            "A 於 12:00 從「shut」變為「open」。執行者：Ben。當時：B 為「away」。",
        ),
        (
            ({}, {"entity_id": "event.bell", "new": "x", "details": {"event_type": "ring"}}),
            "event.bell rang at 12:00.",
            "event.bell 於 12:00 響起。",
        ),
        (
            (WHILE, {"listed": {A: "50"}, "alongside": {A: "50", B: "away"}}),
            "“Watch” applies at 12:00: A is 50 %, B is away.",
            "「Watch」成立（12:00）：A 為「50 %」、B 為「away」。",
        ),
        (
            (SILENT, {"entity_id": A, "details": {"last_report": "2026-02-17T11:00:00+08:00"}}),
            "A has reported nothing for 1 h, as of 12:00. Its last report was at 11:00.",
            "截至 12:00，A 已有 1 小時未回報。最後一次回報於 11:00。",
        ),
        (
            (
                {"eventType": "automation_failed"},
                {"entity_id": "script.night", "details": {"error": "Timed out"}},
            ),
            "The script script.night failed at 12:00. The error: “Timed out”.",
            "腳本「script.night」於 12:00 執行失敗。錯誤：「Timed out」。",
        ),
        (
            (OPEN, {"entity_id": A, "new": "open"}, Stage.REMINDER, 19),
            "Reminder: A is still open, after 15 min.",
            "提醒：A 仍為「open」，已持續 15 分鐘。",
        ),
        (
            ({"above": 40}, {"entity_id": A, "new": "50"}, Stage.REMINDER, 20),
            "Reminder: this has lasted 15 min. A is 50 % at 12:00, above 40 %. "
            "This is the last reminder.",
            "提醒：此狀況已持續 15 分鐘。A 於 12:00 為 50 %，高於 40 %。這是最後一次提醒。",
        ),
        (
            (OPEN, {"entity_id": A, "new": "shut"}, Stage.RESOLVED, 20),
            "All clear: A is shut at 12:00, after 15 min.",
            "已解除：A 於 12:00 為「shut」，歷時 15 分鐘。",
        ),
        (
            (OPEN | WHILE, {"entity_id": A, "new": "open"}, Stage.RESOLVED),
            "“Watch” no longer applies at 12:00, after 15 min. A is still open.",
            "「Watch」於 12:00 起不再適用，歷時 15 分鐘。A 仍為「open」。",
        ),
        (
            (WHILE, {}, Stage.RESOLVED),
            "All clear: “Watch” ended at 12:00, after 15 min.",
            "已解除：「Watch」於 12:00 結束，歷時 15 分鐘。",
        ),
        (
            (SILENT, {"entity_id": A}, Stage.RESOLVED),
            "All clear: A reported again at 12:00, after 15 min.",
            "已解除：A 於 12:00 恢復回報，歷時 15 分鐘。",
        ),
    ],
)
async def test_wording(hass, arguments, english, chinese):
    notification = message(*arguments)

    assert plain_message(hass, notification) == english
    assert not is_about_outage(notification)
    hass.config.language = "zh-Hant"
    assert plain_message(hass, notification) == chinese


@pytest.mark.parametrize(
    ("stage", "text"),
    [
        (
            Stage.REMINDER,
            "Reminder: 2 alerts are not over, the oldest after 15 min:\nA is 50 %\nB is 9 %"
            "\nThis is the last reminder.",
        ),
        (Stage.RESOLVED, "All clear for 2 alerts:\nA is 50 %\nB is 9 %"),
    ],
)
async def test_several_alerts_in_one_message(hass, stage, text):
    notification = message({"above": 5}, {"entity_id": A, "new": "50"}, stage, 20)
    other = CountedMatch.of(Match(time.time(), "state_changed", B, new="9"))
    notification.batch = MatchBatch([*notification.batch.items, other], count=2)

    assert plain_message(hass, notification) == text


async def test_long_lists_fit_a_push_and_count_the_rest(hass):
    hass.config.language = "zh-Hant"
    entity_ids = [f"sensor.battery_{index}" for index in range(300)]
    for entity_id in entity_ids:
        hass.states.async_set(entity_id, "5", {"friendly_name": "電池" * 10})
    listed = dict.fromkeys(entity_ids[:100], "5") | dict.fromkeys(entity_ids[100:200], "unknown")
    facts = {"listed": listed, "alongside": dict.fromkeys(entity_ids[200:], "5")}

    text = plain_message(hass, message(CHECK | {"below": 20}, facts))

    assert len(text.encode()) < 2600
    parts = text.split("及另外 ")
    rests = [int(part.split()[0]) for part in parts[1:]]
    assert len(rests) == 3
    assert text.count("電池" * 10) + sum(rests) == 300


async def test_prompt_has_the_lists_and_the_stage(hass):
    facts = {"listed": {A: "12", C: "unknown"}, "alongside": {B: "</event_data>"}}

    prompt = build_prompt(hass, message({"below": 20, "mode": "all"}, facts, Stage.REMINDER, 20))

    assert '"true_of":"A is 12 %","no_value_from":"C","at_that_time":"B is ' in prompt
    assert "The last reminder: it is not over, and has lasted 15 min." in prompt
    assert prompt.count("</event_data>") == 1
    assert "An all-clear" in build_prompt(hass, message(WHILE, {}, Stage.RESOLVED))


@pytest.mark.parametrize("key", ["listed", "alongside"])
async def test_lists_have_no_secret_and_no_hidden_entity(hass, key):
    hass.states.async_set("input_text.safe", "4711", {"mode": "password"})
    values = {A: "token=abc", B: "50", "input_text.safe": "4711"}

    match = redact_match(hass, Match(0, "state_changed", **{key: values}), lambda item: item != B)

    assert getattr(match, key) == {A: "token=(hidden)", "input_text.safe": "(hidden)"}


@pytest.mark.parametrize(
    ("entity_id", "attributes", "ending"),
    [
        (
            "update.core",
            {"latest_version": "2.0", "installed_version": "1.9"},
            "at 12:00. The new version is 2.0. Version 1.9 is installed.",
        ),
        ("calendar.family", {"message": "Dentist"}, "at 12:00. The appointment is “Dentist”."),
    ],
)
async def test_what_matters_for_the_kind_of_entity(watch, entity_id, attributes, ending):
    await watch.subscribe(entity_id)

    await watch.set(entity_id, "off", "on", "off", **attributes)

    began, ended = watch.messages
    assert began.endswith(ending)
    assert "Dentist" not in ended
    assert "2.0" not in ended


@pytest.mark.parametrize(
    ("arguments", "sample"),
    [
        ({"below": 20, "at": "10:00"}, "2 are below 20 % at 12:00: A is 19 %, B is 19 %."),
        ({"to_state": "off", "mode": "all"}, "Both are off at 12:00: A, B."),
        (
            {"to_state": "on", "mode": "while", "only_if": "sensor.c=away"},
            "A is on at 12:00. At that time: C is away.",
        ),
        (
            {"mode": "while", "only_if": "sensor.c>10"},
            "“Watch” applies at 12:00: C is 50 %.",
        ),
        (
            {"event_type": "entity_silent", "for_seconds": 600},
            "A has reported nothing for 10 min, as of 12:00.",
        ),
        (
            {"event_type": "automation_failed"},
            "The automation Example failed at 12:00. The error: “An example of an error”.",
        ),
    ],
)
async def test_a_sample_fits_its_kind(watch, arguments, sample):
    draft = {"name": "Watch", "event_type": "state_changed", "entity_filter": [A, B]}

    reply = await watch.mcp.manage("test", **draft | arguments)

    assert reply["message"] == f"This is a test. {sample}"
