"""The sentence that says what a subscription watches and where it sends."""

import re

import pytest
from pytest_homeassistant_custom_component.common import MockConfigEntry

from custom_components.ha_claude_mcp.options import Options
from custom_components.ha_claude_mcp.subscriptions.models import FIELDS, Subscription
from custom_components.ha_claude_mcp.ui.form_review import sentence_for
from homeassistant.helpers import (
    area_registry as ar,
    device_registry as dr,
    entity_registry as er,
    floor_registry as fr,
    label_registry as lr,
    translation,
)

DOOR = "binary_sensor.0x00158d_contact"
CO2 = "sensor.0x54ef44_co2"
DOMAINS = {"binary_sensor", "sensor", "cover", "climate", "light", "person", "lock", "event"}


@pytest.fixture
async def sentence(hass):
    await hass.config.async_set_time_zone("Asia/Taipei")
    for domain in DOMAINS:
        hass.config.components.add(domain)
    for language in ("en", "zh-Hant", "de", "fr"):
        await translation.async_get_translations(hass, language, "entity_component", DOMAINS)
    for entity_id, name, attributes in (
        (DOOR, "Front door", {"device_class": "door"}),
        (CO2, "CO2", {"unit_of_measurement": "ppm"}),
        ("sensor.outside", "Outside", {}),
        ("climate.hall", "Thermostat", {}),
        ("person.anna", "Anna", {}),
        ("event.bell", "Doorbell", {}),
        ("camera.porch", "Porch", {}),
        ("notify.pixel", "Pixel", {}),
        ("input_text.keypad", "Keypad", {"mode": "password"}),
    ):
        hass.states.async_set(entity_id, "unknown", {"friendly_name": name} | attributes)
    ar.async_get(hass).async_update(ar.async_get(hass).async_create("a1").id, name="Garage")
    fr.async_get(hass).async_create("Upstairs")
    lr.async_get(hass).async_create("Security")

    def sentence(fields, language="en", default=("notify.pixel",)):
        hass.config.language = language
        fields = {"name": "Name", "event_type": "state_changed"} | fields
        record = {FIELDS[name].key: value for name, value in fields.items()}
        return sentence_for(hass, Subscription.from_record(record), Options.of({"notify": default}))

    return sentence


@pytest.mark.parametrize(
    ("fields", "english", "chinese"),
    [
        (
            {"entity_filter": [DOOR], "to_state": ["on"]},
            "Notifies Pixel when Front door becomes “Open”.",
            "當「Front door」變為「開啟」時，通知「Pixel」。",
        ),
        (
            {},
            "Notifies Pixel when any entity changes.",
            "當任一實體有變化時，通知「Pixel」。",
        ),
        (
            {"entity_filter": ["event.bell"], "camera": "camera.porch", "priority": "high"},
            "Notifies Pixel when Doorbell is triggered (high priority; with a picture from Porch).",
            "當「Doorbell」被觸發時，通知「Pixel」（高優先順序；附上「Porch」的畫面）。",
        ),
        (
            {
                "entity_filter": [DOOR],
                "to_state": ["on"],
                "for_seconds": 300,
                "repeat_seconds": 600,
                "notify_resolved": True,
            },
            "Notifies Pixel when Front door becomes “Open” and stays so for 5 min (reminds every "
            "10 min; sends an all-clear).",
            "當「Front door」變為「開啟」並持續 5 分鐘時，通知「Pixel」（每 10 "
            "分鐘提醒一次；解除時也通知）。",
        ),
        (
            {
                "entity_filter": ["person.anna"],
                "from_state": ["home"],
                "once": True,
                "expires_at": "2027-01-01T08:00+08:00",
            },
            "Notifies Pixel when Anna stops being “Home” (only once; until 2027-01-01 08:00).",
            "當「Anna」不再是「在家」時，通知「Pixel」（僅通知一次；至 2027-01-01 08:00 為止）。",
        ),
        (
            {"entity_filter": [CO2], "above": 1200, "reset_at": 900, "cooldown_seconds": 3600},
            "Notifies Pixel when CO2 goes above 1200 ppm (each time only after it has been below "
            "900 ppm; at most every 1 h for each entity).",
            "當「CO2」高於 1200 ppm 時，通知「Pixel」（每次都須先低於 900 ppm；每個實體每 1 "
            "小時最多一則）。",
        ),
        (
            {"entity_filter": [CO2], "above": 400, "below": 600.5},
            "Notifies Pixel when CO2 goes above 400 ppm and below 600.5 ppm.",
            "當「CO2」高於 400 ppm 且低於 600.5 ppm 時，通知「Pixel」。",
        ),
        (
            {
                "entity_filter": ["climate.hall"],
                "attribute": "hvac_action",
                "from_state": ["idle"],
                "to_state": ["heating", "cooling"],
            },
            "Notifies Pixel when the current action of Thermostat changes from “Idle” to "
            "“Heating” or “Cooling”.",
            "當「Thermostat」的「目前操作」從「待命」變為「暖氣」或「冷氣」時，通知「Pixel」。",
        ),
        (
            {
                "entity_filter": ["class:door|window & floor:upstairs", "!area:a1"],
                "to_state": ["on"],
                "only_if": ["domain:person!=home"],
                "between": "22:00-06:00",
                "days": ["saturday", "sunday"],
                "priority": "critical",
            },
            "Notifies Pixel when any door or window on Upstairs (except any entity in Garage) "
            "becomes “Open”, provided that no person is “Home”, on weekends between 22:00 and "
            "06:00 (rings through silent mode).",
            "每週六和週日 22:00 至 06:00 之間，"
            "當位於「Upstairs」的任一門或窗戶（「Garage」的任一實體除外）變為「開啟」時，"
            "若所有人員都不是「在家」，通知「Pixel」（靜音模式下也會響）。",
        ),
        (
            {
                "entity_filter": ["class:window"],
                "to_state": ["on"],
                "mode": "while",
                "only_if": ["climate.hall.hvac_action=heating", f"sensor.outside<{CO2}"],
                "for_seconds": 120,
            },
            "Notifies Pixel when any window is “Open” while the current action of Thermostat is "
            "“Heating” and Outside is below CO2, together for 2 min.",
            "當任一窗戶為「開啟」，同時「Thermostat」的「目前操作」為「暖氣」，"
            "且「Outside」低於「CO2」，並一起持續 2 分鐘時，通知「Pixel」。",
        ),
        (
            {"entity_filter": ["person.*"], "to_state": ["not_home"], "mode": "all"},
            "Notifies Pixel when every person is “Away”.",
            "當所有人員都為「離家」時，通知「Pixel」。",
        ),
        (
            {"mode": "while", "only_if": [f"{CO2}>=1000"], "days": ["monday", "friday"]},
            "Notifies Pixel when CO2 is at least 1000 ppm, on Mondays and Fridays.",
            "每週一和週五，當「CO2」不低於 1000 ppm 時，通知「Pixel」。",
        ),
        (
            {
                "entity_filter": ["class:battery"],
                "below": 20,
                "at": ["09:00"],
                "days": ["sunday"],
                "priority": "low",
            },
            "Checks at 09:00 on Sundays whether any battery is below 20, and if so notifies "
            "Pixel (without a sound).",
            "每週日 09:00 檢查，若任一電池低於 20，則通知「Pixel」（不發出聲音）。",
        ),
        (
            {
                "entity_filter": ["lock.*", "label:security"],
                "to_state": ["unlocked"],
                "at": ["07:00", "22:30"],
                "only_if": ["person.anna=home"],
            },
            "Checks at 07:00 and 22:30 every day whether any lock or any entity labelled "
            "Security is “Unlocked” while Anna is “Home”, and if so notifies Pixel.",
            "每天 07:00 和 22:30 檢查，若任一門鎖或標籤為「Security」的任一實體為「已解鎖」，"
            "且「Anna」為「在家」，則通知「Pixel」。",
        ),
        (
            {"at": ["22:30"], "only_if": [f"{DOOR}=on"]},
            "Checks at 22:30 every day whether Front door is “Open”, and if so notifies Pixel.",
            "每天 22:30 檢查，若「Front door」為「開啟」，則通知「Pixel」。",
        ),
        (
            {"at": ["07:00"], "days": ["monday", "tuesday", "wednesday", "thursday", "friday"]},
            "Sends a briefing on the whole home to Pixel at 07:00 on weekdays.",
            "每週一至週五 07:00 將全家的簡報傳送至「Pixel」。",
        ),
        (
            {
                "event_type": "entity_silent",
                "entity_filter": ["class:temperature", "sensor.*_co2"],
                "for_seconds": 7200,
            },
            "Notifies Pixel when any temperature sensor or any entity matching sensor.*_co2 "
            "reports nothing for 2 h.",
            "當任一溫度感測器或 ID 符合「sensor.*_co2」的任一實體已有 2 小時未回報時，"
            "通知「Pixel」。",
        ),
        (
            {"event_type": "automation_failed"},
            "Notifies Pixel when any automation or script fails.",
            "當任一自動化或腳本執行失敗時，通知「Pixel」。",
        ),
        (
            {"event_type": "call_service", "event_data": {"domain": "lock", "service": "unlock"}},
            "Notifies Pixel when the action lock.unlock is called.",
            "當執行動作 lock.unlock 時，通知「Pixel」。",
        ),
        (
            {
                "event_type": "zha_event",
                "entity_filter": ["area:a1"],
                "event_data": {"entity_id": DOOR, "args": [1]},
            },
            "Notifies Pixel when the event zha_event happens for any entity in Garage with the "
            "entity Front door and a set value of args.",
            "當「Garage」的任一實體發生 zha_event 事件（實體為「Front door」且 args "
            "為特定值）時，通知「Pixel」。",
        ),
    ],
)
async def test_each_kind(sentence, fields, english, chinese):
    assert sentence(fields) == english
    assert sentence(fields, "zh-Hant") == chinese


async def test_a_language_that_we_lack_gets_english_throughout(sentence):
    fields = {"entity_filter": [DOOR], "to_state": ["on"]}

    assert sentence(fields, "fr") == "Notifies Pixel when Front door becomes “Open”."


async def test_targets(sentence, hass):
    phone = MockConfigEntry(domain="mobile_app", title="Ben's phone")
    phone.add_to_hass(hass)
    entity = er.async_get(hass).async_get_or_create("notify", "mobile_app", "1", config_entry=phone)
    own = {"notify": [entity.entity_id, "notify.family"]}

    assert sentence(own).startswith("Notifies Ben's phone and notify.family when")
    assert sentence({}, default=()).startswith("Notifies Home Assistant's sidebar when")


async def test_devices_go_by_their_names(sentence, hass):
    entry = MockConfigEntry(domain="zha")
    entry.add_to_hass(hass)
    remote = dr.async_get(hass).async_get_or_create(
        config_entry_id=entry.entry_id, identifiers={("zha", "1")}, name="Remote"
    )

    assert "any entity of Remote changes" in sentence({"entity_filter": [f"device:{remote.id}"]})
    pressed = {"event_type": "zha_event", "event_data": {"device_id": remote.id, "command": "on"}}
    assert sentence(pressed).endswith("happens with the device Remote and command “on”.")


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"entity_filter": ["class:door|motion"], "to_state": ["on"]}, "“Detected/Open”"),
        ({"entity_filter": ["class:moisture"], "to_state": ["on"]}, "sensor becomes “Wet”."),
        ({"entity_filter": ["class:motion"], "to_state": ["off"]}, "any motion sensor becomes"),
        ({"entity_filter": ["area:gone", "light.gone"]}, "any entity in gone or light.gone"),
        ({"entity_filter": ["class:door & domain:cover"]}, "any door of the type cover"),
        ({"entity_filter": [CO2], "to_state": ["1000"]}, "becomes 1000 ppm"),
        ({"entity_filter": ["input_text.keypad"], "to_state": ["unavailable"]}, "“Unavailable”"),
        ({"only_if": ["person.anna!=home"]}, "Anna is not “Home”"),
        ({"only_if": [f"{DOOR},class:window!=on"]}, "none of Front door and every window is"),
        ({"at": ["08:00"], "only_if": [f"{DOOR}=on"], "entity_filter": [CO2]}, "(lists CO2)"),
        ({"mode": "while", "between": "22:00-06:00"}, "the time comes, between 22:00 and 06:00"),
    ],
)
async def test_details(sentence, fields, words):
    assert words in sentence(fields)


async def test_says_that_only_exposed_entities_are_watched(hass):
    subscription = Subscription.from_record({"name": "All", "eventType": "state_changed"})

    text = sentence_for(hass, subscription, Options.of({"exposed_only": True}))

    assert text.endswith("when any entity changes (exposed entities only).")


@pytest.mark.parametrize(
    "fields",
    [
        {"description": "Say s3cret"},
        {"event_type": "keypad", "event_data": {"code": "s3cret", "text": "s3cret", "n": 4711}},
        {"event_type": "keypad", "event_data": {"command": "4711", "type": "pin=s3cret"}},
        {"event_type": "call_service", "event_data": {"service_data": {"code": "4711"}}},
        {"entity_filter": ["input_text.keypad"], "from_state": ["s3cret"], "to_state": ["4711"]},
        {"entity_filter": ["input_text.*"], "to_state": ["s3cret"]},
        {"entity_filter": ["number.door_pin"], "above": 4711},
        {"entity_filter": ["area:a1"], "to_state": ["4711", "token=s3cret"]},
        {"only_if": ["input_text.keypad=s3cret"]},
    ],
)
@pytest.mark.parametrize("language", ["en", "zh-Hant"])
async def test_no_code_and_no_description(sentence, fields, language):
    assert not re.search("s3cret|4711", sentence(fields, language))


async def test_what_is_not_named_is_counted(sentence):
    fields = {
        "entity_filter": [f"light.lamp_{number}" for number in range(200)],
        "only_if": [f"switch.s{number}=on" for number in range(20)],
    }

    text = sentence(fields)

    assert "light.lamp_3 or 196 more changes" in text
    assert text.endswith("switch.s3 is “on” and 16 more conditions.")


@pytest.mark.parametrize("language", ["en", "zh-Hant"])
async def test_the_longest_is_bounded_and_keeps_every_part(sentence, language):
    long = "x" * 200
    item = " & ".join(f"area:{long}{number}|{long}" for number in range(9))
    fields = {
        "entity_filter": [item, f"!{item}"] * 100,
        "attribute": long,
        "to_state": [long] * 50,
        "from_state": [long] * 50,
        "only_if": [f"{item},!{item}={long}"] * 20,
        "notify": [f"notify.{long}"] * 10,
        "between": "22:00-06:00",
        "expires_at": "2027-01-01T08:00+08:00",
    }

    text = sentence(fields, language)

    assert len(text) < 2000
    assert re.search("22:00.*2027-01-01", text)
