"""The wording of plain messages, and that text stays text in them."""

import time

import pytest

from custom_components.ha_claude_mcp.alerts.match import Match
from custom_components.ha_claude_mcp.alerts.message import CountedMatch, MatchBatch, Message
from homeassistant.helpers import translation
from homeassistant.setup import async_setup_component
from tests.watch import DOOR, WITH_MODEL


@pytest.mark.parametrize(
    ("conditions", "states", "english", "chinese"),
    [
        (
            {"above": 1000},
            [900, 1204.3333333],
            "CO2 is 1204.33 ppm at 12:00, above 1000 ppm.",
            "CO2 於 12:00 為 1204.33 ppm，高於 1000 ppm。",
        ),
        (
            {"above": 1, "below": 5, "for_seconds": 90061},
            [0, 3],
            "CO2 is 3 ppm at 13:01, and has been above 1 ppm and below 5 ppm "
            "for 1 d 1 h 1 min 1 s.",
            "CO2 於 13:01 為 3 ppm，已持續高於 1 ppm 且低於 5 ppm 達 1 天 1 小時 1 分鐘 1 秒。",
        ),
        (
            {"to_state": "unavailable"},
            [1, "unavailable"],
            "CO2 went offline at 12:00. It was 1 ppm before.",
            "CO2 於 12:00 離線，先前為「1 ppm」。",
        ),
    ],
)
@pytest.mark.parametrize("language", ["en", "zh-Hant", "fr"])
async def test_wording(watch, hass, language, conditions, states, english, chinese):
    hass.config.language = language
    await watch.subscribe("sensor.co2", **conditions)

    await watch.set("sensor.co2", *states, friendly_name="CO2", unit_of_measurement="ppm")
    await watch.wait(conditions.get("for_seconds", 1))

    assert watch.messages == [chinese if language == "zh-Hant" else english]


async def test_states_are_named_as_in_the_ui(watch, hass):
    assert await async_setup_component(hass, "binary_sensor", {})
    hass.config.language = "zh-Hant"
    await translation.async_load_integrations(hass, {"binary_sensor"})
    await watch.subscribe()

    await watch.set(DOOR, "off", "on", friendly_name="插頭", device_class="plug")

    assert watch.messages == ["插頭於 12:00 從「未插入」變為「已插入」。"]


async def test_time_of_another_day_has_its_date(watch):
    await watch.subscribe(cooldown_seconds=86400)
    await watch.set(DOOR, "off", "on", "off")

    await watch.wait(86400)

    assert watch.messages[1] == "door closed at 12:00 on 2026-02-17."


@pytest.mark.parametrize(
    ("name", "escaped"),
    [
        ("![x](http://a/b.png)", r"!\[x\](http://a/b.png)"),
        ("<img src=x> &amp; A&B", r"\<img src=x\> \&amp; A&B"),
        ("**a** _b_ c_d `e` ~f~ \\", r"\*\*a\*\* \_b\_ c_d \`e\` \~f\~ \\"),
        ("# Title\n\n    code", r"\# Title code"),
        ("1. First", r"1\. First"),
        ("{{ 7 + 7 }} {% if x %} {who}", "{{ 7 + 7 }} {% if x %} {who}"),
    ],
)
async def test_markup_in_a_name_or_in_event_data_stays_text(watch, phone, name, escaped):
    targets = [phone.target, "persistent_notification"]
    await watch.subscribe(notify=targets)
    await watch.subscribe(None, event_type="mail", notify=targets)

    await watch.set(DOOR, "off", "on", friendly_name=name)
    await watch.fire("mail", {"message": name})

    assert watch.shown[0]["message"] == f"{escaped} changed from off to on at 12:00."
    inline = escaped.replace(r"\#", "#").replace(r"\.", ".")
    assert watch.shown[1]["message"].endswith(f"(message: {inline})")
    assert all(" ".join(name.split()) in data["message"] for data in phone.received)
    assert len(phone.received) == 2


@pytest.mark.parametrize(
    ("language", "words"), [("en", "was not looking"), ("zh-Hant", "未監看時就已開始")]
)
@pytest.mark.parametrize("options", [WITH_MODEL])
async def test_match_that_began_unseen_says_so(watch, hass, model, language, words):
    hass.config.language = language
    model.script = [OSError("down")]
    runtime = watch.entry.runtime_data
    subscription = runtime.manager.get(await watch.subscribe(to_state="on"))
    match = Match(time.time(), "state_changed", DOOR, old="off", new="on", began_unseen=True)

    runtime.delivery.send(Message(subscription, MatchBatch.of(CountedMatch.of(match))))
    await watch.settle()

    assert '"began":"while Home Assistant was not looking' in model.prompts[0]
    assert words in watch.messages[0]
