"""Messages on what a subscription could not see."""

import time

import pytest

from custom_components.ha_claude_mcp.alerts.match import Match, Notice
from tests.defaults.phones import App
from tests.watch import DOOR, WITH_MODEL

OFFLINE = {"notice": Notice.OFFLINE, "listed": {DOOR: "unavailable"}}


async def report(watch, subscription_id, **facts):
    runtime = watch.entry.runtime_data
    match = Match(time.time(), "state_changed", **facts)
    runtime.supervisor.notify(runtime.manager.get(subscription_id), match)
    await watch.settle()


@pytest.mark.parametrize("options", [WITH_MODEL])
@pytest.mark.parametrize(
    ("language", "words"),
    [
        ("en", ["No value since 12:00 from: door.", "due at 11:00 was missed", "due at 11:00 and"]),
        ("zh-Hant", ["自 12:00 起無法取得狀態：door。", "原定 11:00 的檢查", "原定於 11:00 進行"]),
    ],
)
async def test_they_are_plain(watch, hass, model, language, words):
    hass.config.language = language
    await watch.set(DOOR, "on")
    key = await watch.subscribe(to_state="on", at="11:00")

    await report(watch, key, **OFFLINE)
    await report(watch, key, notice=Notice.MISSED, due_at=time.time() - 3600)
    await report(watch, key, listed={DOOR: "on"}, due_at=time.time() - 3600)

    assert all(word in text for word, text in zip(words, watch.messages, strict=True))
    assert model.prompts == []


async def test_notice_is_no_alert_and_holds_no_match_back(watch, hass, hass_admin_user):
    app = App(hass, hass_admin_user).load()
    await watch.set(DOOR, "off")
    life = {"priority": "critical", "repeat_seconds": 60, "cooldown_seconds": 600}
    key = await watch.subscribe(to_state="on", mode="all", **life)

    await report(watch, key, **OFFLINE)
    await watch.wait(120, step=60)
    assert "active" not in await watch.row(key)
    await watch.set(DOOR, "on")

    notice, alert = (push["data"] for push in app.pushes)
    assert (notice["channel"], "actions" in notice) == ("Urgent alerts", False)
    assert (alert["channel"], alert["tag"] == notice["tag"]) == ("alarm_stream", False)


async def test_notice_waits_for_a_snooze(watch):
    key = await watch.subscribe(to_state="on")
    await watch.mcp.manage("snooze", id=key, for_seconds=600)
    await report(watch, key, **OFFLINE)
    await watch.reload()
    assert not watch.events

    await watch.wait(600)

    assert [event.data["notice"] for event in watch.events] == ["offline"]
