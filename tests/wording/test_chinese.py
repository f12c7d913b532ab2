"""Whole messages in Traditional Chinese."""

import pytest

from custom_components.ha_claude_mcp.common.text import Reader
from custom_components.ha_claude_mcp.wording.match import trigger_text
from homeassistant.helpers import entity_registry as er, translation
from homeassistant.setup import async_setup_component
from tests.watch import DOOR

DOMAINS = {"binary_sensor", "sensor", "climate", "event", "lock", "light", "demo"}
THERMOSTAT = "climate.living_room"
FRONT_DOOR = {"friendly_name": "前門", "device_class": "door"}


@pytest.fixture(autouse=True)
async def chinese(watch, hass):
    hass.config.language = "zh-Hant"
    await translation.async_load_integrations(hass, DOMAINS)
    for domain in DOMAINS:
        hass.config.components.add(domain)


async def test_attribute_and_its_values(watch):
    await watch.subscribe(THERMOSTAT, attribute="hvac_action")

    for action in ("idle", "heating"):
        await watch.set(THERMOSTAT, "heat", friendly_name="客廳冷氣", hvac_action=action)

    assert watch.messages == ["客廳冷氣於 12:00 從「待命」變為「暖氣」。"]


async def test_check_of_an_attribute(watch):
    await watch.set(THERMOSTAT, "cool", friendly_name="客廳冷氣", current_temperature=31)
    await watch.subscribe(THERMOSTAT, attribute="current_temperature", above=28, at="12:01")

    await watch.wait(60)

    assert watch.messages == ["客廳冷氣的「目前溫度」於 12:01 為 31 °C，高於 28 °C。"]


async def test_check_of_a_state(watch):
    await watch.set("lock.front", "unlocked", friendly_name="大門")
    await watch.set("lock.back", "unlocked", friendly_name="後門")
    await watch.set("lock.shed", "unavailable", friendly_name="Yale 2")
    await watch.subscribe("lock.*", to_state="unlocked", at="12:01")

    await watch.wait(60)

    assert watch.messages == ["12:01，有 2 個為「已解鎖」：後門、大門。無法取得狀態：Yale 2。"]


async def test_units_that_are_words(watch):
    await watch.subscribe("sensor.washer", below=5)

    await watch.set(
        "sensor.washer", 9, 4, friendly_name="洗衣機剩餘時間", unit_of_measurement="min"
    )

    assert watch.messages == ["洗衣機剩餘時間於 12:00 為 4 分鐘，低於 5 分鐘。"]


async def test_an_integration_s_own_labels_come_first(watch, hass):
    entity_id = (
        er.async_get(hass)
        .async_get_or_create("climate", "demo", "1", translation_key="ubercool")
        .entity_id
    )
    await watch.subscribe(entity_id, attribute="fan_mode")

    for mode in ("low", "auto_high"):
        await watch.set(entity_id, "cool", friendly_name="冷氣", fan_mode=mode)

    assert watch.messages == ["冷氣的「風速模式」於 12:00 從「低」變為「自動強」。"]


async def test_alert_reminder_and_all_clear(watch):
    await watch.subscribe(to_state="on", for_seconds=300, repeat_seconds=600, notify_resolved=True)

    await watch.set(DOOR, "off", "on", **FRONT_DOOR)
    await watch.wait(900, step=300)
    await watch.set(DOOR, "off", **FRONT_DOOR)
    await watch.wait(60, step=10)

    assert watch.messages == [
        "截至 12:05，前門已維持「開啟」5 分鐘。",
        "提醒：前門仍為「開啟」，已持續 15 分鐘。",
        "已解除：前門於 12:15 為「關閉」，歷時 15 分鐘。",
    ]


async def test_digest(watch):
    await watch.subscribe("light.*", to_state="on")

    for number in range(12):
        await watch.set(f"light.lamp_{number}", "off", "on", friendly_name=f"{number} 號燈")
    await watch.wait(61)

    assert watch.messages[-1:] == [
        "先前暫緩的 2 則通知：\n10 號燈於 12:00 開啟。\n11 號燈於 12:00 開啟。"
    ]


async def test_silence(watch):
    await watch.set("sensor.fridge", 4, friendly_name="冰箱溫度")
    await watch.subscribe("sensor.fridge", event_type="entity_silent", for_seconds=7200)

    await watch.wait(7800, step=600)

    assert watch.messages == ["截至 14:00，冰箱溫度已有 2 小時未回報。最後一次回報於 12:00。"]


async def test_press(watch):
    await watch.subscribe("event.remote")

    times = ("2026-02-17T03:00:00+00:00", "2026-02-17T04:00:00+00:00")
    await watch.set("event.remote", *times, friendly_name="床頭按鈕", event_type="double")

    assert watch.messages == ["床頭按鈕於 12:00 回報「按兩下」。"]


async def test_action_and_its_data(watch):
    await watch.set(THERMOSTAT, "heat", friendly_name="客廳冷氣")
    await watch.subscribe(THERMOSTAT, event_type="call_service")

    data = {"entity_id": THERMOSTAT, "temperature": 26, "hvac_mode": "cool"}
    call = {"domain": "climate", "service": "set_temperature", "service_data": data}
    await watch.fire("call_service", call)

    assert watch.messages == [
        "動作「設定溫控器目標溫度」（climate.set_temperature）於 12:00 執行，對象為客廳冷氣。"
        "（溫度：26、空調模式：冷氣）"
    ]


async def test_standard_event(watch):
    await watch.set("timer.tea", "idle", friendly_name="泡茶")
    await watch.subscribe("timer.tea", event_type="timer.finished")

    await watch.fire("timer.finished", {"entity_id": "timer.tea"})

    assert watch.messages == ["泡茶於 12:00 計時結束。"]


async def test_secret_value(watch):
    await watch.subscribe("input_text.keypad")

    await watch.set("input_text.keypad", "1234", "5678", friendly_name="密碼", mode="password")

    assert watch.messages == ["密碼於 12:00 為「已隱藏」。"]


async def test_automation_s_run_and_its_effect(watch, hass):
    automation = {
        "id": "guest",
        "alias": "迎賓",
        "triggers": [
            {"trigger": "state", "entity_id": DOOR, "to": "on"},
            {"trigger": "time", "at": "12:01"},
        ],
        "actions": [{"action": "input_boolean.toggle", "entity_id": "input_boolean.guest"}],
    }
    config = {"input_boolean": {"guest": {"name": "訪客模式"}}, "automation": automation}
    for domain in config:
        assert await async_setup_component(hass, domain, config)
    await watch.subscribe("automation.*", event_type="automation_triggered")
    await watch.subscribe("input_boolean.guest", to_state="off")

    await watch.set(DOOR, "off", "on", **FRONT_DOOR)
    await watch.wait(61)
    await hass.services.async_call("automation", "turn_off", {"entity_id": "all"}, blocking=True)

    assert watch.messages == [
        "自動化「迎賓」於 12:00 執行，觸發來源：前門的狀態。",
        "自動化「迎賓」於 12:01 執行，觸發來源：指定時間。",
        "訪客模式於 12:01 關閉。執行者：自動化「迎賓」，觸發來源：指定時間。",
    ]


@pytest.mark.parametrize(
    ("description", "words"),
    [
        ("sunset", "日落"),
        ("event 'doorbell'", "事件 doorbell"),
        ("小明 entering 公司", "小明進入公司"),
        ("numeric state of CO2", "CO2 的數值"),
        ("走廊感測器", "走廊感測器"),
    ],
)
async def test_triggers(description, words):
    assert Reader("zh-Hant").render(trigger_text(description)) == words
    assert trigger_text(description) == description


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("門鈴", "門鈴於 12:00 響起。"),
        ("Ring", "Ring 於 12:00 響起。"),
        ("一樓 門鈴（玄關）", "一樓 門鈴（玄關）於 12:00 響起。"),
        ("{time}", "{time} 於 12:00 響起。"),
    ],
)
async def test_a_name_stays_as_it_is_and_has_a_space_only_if_latin(name, expected):
    assert Reader("zh-Hant").say("message.rang", who=name, time="12:00") == expected
