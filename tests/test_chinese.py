"""In a Chinese home, a person reads in Chinese what went wrong. Claude reads English."""

import json
from pathlib import Path
import re

import pytest

from custom_components.ha_claude_mcp.common.errors import RefusedError
from custom_components.ha_claude_mcp.common.text import in_language
from custom_components.ha_claude_mcp.const import DOMAIN
from custom_components.ha_claude_mcp.delivery.notification import failure_cause
from custom_components.ha_claude_mcp.home.access import Access
from custom_components.ha_claude_mcp.maintenance.issues import items_of
from custom_components.ha_claude_mcp.review.preview import async_preview
from custom_components.ha_claude_mcp.review.report import async_review
from homeassistant.exceptions import HomeAssistantError

from .watch import DOOR

GOOD = {"name": "門 {0}", "eventType": "state_changed"}
TWO_ENGLISH_WORDS = re.compile(r"\b[A-Za-z][a-z]+ [a-z]{2,}\b(?![_=:.])")
INBOX_SAMPLE = (Path(__file__).parent / "delivery/samples/inbox_version_1_2.json").read_text()


@pytest.fixture(autouse=True)
def chinese(request):
    if "recorder_mock" in request.fixturenames:
        request.getfixturevalue("recorder_mock")
    request.getfixturevalue("hass").config.language = "zh-Hant"


def write(path, content):
    Path(path).write_text(content if isinstance(content, str) else json.dumps(content))


async def edit(entry, content):
    store = entry.runtime_data.store
    write(store.path, content)
    await store.async_reload()


def problems(hass, key):
    return items_of(hass, key).replace("\\", "")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "第 1 行：檔案是空的"),
        ('[\n{"name": "a",}]', "第 2 行第 13 個字元：物件結尾有多餘的逗號"),
        ("{}", '檔案中沒有 "subscriptions" 清單'),
    ],
)
async def test_repairs_says_why_the_file_cannot_be_read(hass, entry, content, cause):
    await edit(entry, content)

    assert problems(hass, "unreadable_file") == f"- {cause}"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"above": "{hot}"}, 'above："{hot}" 不是數字（例如 21.5）。'),
        (
            {"mode": "all"},
            "mode=all 需要 toState、above 或 below，也就是每個實體都必須符合的條件。",
        ),
        ({"toState": '["on"'}, "第 1 行第 6 個字元：這裡缺少逗號或結尾的括號"),
        ({"notify": ["light.hall"]}, 'notify："light.hall" 不是人員 ID'),
        ({"cooldown": 5}, '"cooldown" 不是已知的鍵名。您是指 cooldownSeconds 嗎？'),
    ],
)
async def test_repairs_says_why_a_record_cannot_be_read(hass, entry, fields, cause):
    await edit(entry, [GOOD | fields])

    shown = problems(hass, "unreadable_records")
    assert shown.startswith('- 第 1 筆 ("門 {0}")：')
    assert cause in shown


async def test_repairs_follows_a_change_of_language(hass, entry):
    await edit(entry, "")

    await hass.config.async_update(language="en")
    await hass.async_block_till_done()

    assert problems(hass, "unreadable_file") == "- line 1: the file is empty"


async def test_the_switch_refuses_in_chinese_and_the_tool_in_english(hass, entry, mcp):
    await edit(entry, [GOOD | {"id": "door"}])
    await hass.async_block_till_done()
    [switch] = hass.states.async_entity_ids("switch")
    await edit(entry, "")

    with pytest.raises(HomeAssistantError) as caught:
        await hass.services.async_call("switch", "turn_off", {"entity_id": switch}, blocking=True)

    cause = caught.value.translation_placeholders["cause"]
    assert cause.startswith(f"未做任何變更，因為無法讀取 .storage/{DOMAIN}.subscriptions：第 1 行")
    reply = await mcp.manage("disable", id="door")
    assert "cannot be read: line 1: the file is empty. Mend the file" in reply["error"]


@pytest.fixture
def access(hass, hass_admin_user):
    hass.states.async_set(DOOR, "on", {"device_class": "smoke"})
    hass.states.async_set("sensor.washer", "2", {"unit_of_measurement": "W"})
    return Access(hass, hass_admin_user, exposed_only=False)


@pytest.mark.parametrize(
    "fields",
    [
        {"entity_filter": ["dooor", "area:nowhere"]},
        {"only_if": ["nobody=home"]},
        {"camera": "porch"},
        {"repeat_seconds": 600},
    ],
)
async def test_a_draft_is_refused_in_chinese(hass, entry, access, fields):
    with pytest.raises(RefusedError) as caught:
        await entry.runtime_data.manager.async_draft(
            access, {"event_type": "state_changed"} | fields
        )

    assert TWO_ENGLISH_WORDS.search(str(caught.value))
    assert not TWO_ENGLISH_WORDS.search(in_language(hass, caught.value))


@pytest.mark.parametrize(
    "fields",
    [
        {"entity_filter": [DOOR], "to_state": ["on", "open"], "repeat_seconds": 600},
        {"entity_filter": ["sensor.washer"], "below": 5, "only_if": ["sun.son=up"]},
        {"entity_filter": ["binary_sensor.dor"], "at": ["07:00"], "to_state": ["on"]},
        {"entity_filter": [DOOR], "attribute": "nope", "priority": "critical"},
        {"entity_filter": [DOOR], "to_state": ["on"], "mode": "while", "for_seconds": 5},
        {"event_type": "automation_failed", "entity_filter": [DOOR]},
        {"event_type": "entity_silent", "for_seconds": 60},
        {"event_type": "state_change"},
        {},
    ],
)
async def test_warnings_and_replay_remarks_are_chinese(recorder_mock, hass, entry, access, fields):
    runtime = entry.runtime_data
    draft = await runtime.manager.async_draft(access, {"event_type": "state_changed"} | fields)
    review = await async_review(
        access,
        runtime.options,
        draft,
        stored=[],
        typed_filter=draft.entity_filter,
        phones_of=runtime.delivery.phones_of,
    )

    preview = await async_preview(access, draft, review, pushes_to_phone=False)

    assert len(preview.notes) > 2
    for note in preview.notes:
        assert note.isascii()
        assert not TWO_ENGLISH_WORDS.search(shown := in_language(hass, note)), shown


async def test_a_delivery_error_is_still_chinese_after_a_restart(hass, watch, phone):
    await watch.set(DOOR, "off")
    subscription_id = await watch.subscribe(notify=phone.target)
    phone.script = ["hang"] * 9
    await watch.set(DOOR, "on")
    await watch.wait(35, step=5)
    before = await watch.inbox()

    await watch.reload()

    runtime = watch.entry.runtime_data
    [message] = runtime.inbox.after(0)
    cause = failure_cause(message["delivery"][phone.target])
    assert in_language(hass, cause) == "它未在 10 秒內回應"
    health = runtime.manager.status(runtime.manager.get(subscription_id)).health
    assert in_language(hass, health.last_error) == f"無法傳送至 {phone.target}：它未在 10 秒內回應"
    assert await watch.inbox() == before
    assert before[0]["delivery"][phone.target] == "failed: it did not answer within 10 s"


async def test_the_sample_inbox_opens_with_its_causes(hass, entry):
    assert await hass.config_entries.async_unload(entry.entry_id)
    write(hass.config.path(".storage", f"{DOMAIN}.inbox"), INBOX_SAMPLE)
    assert await hass.config_entries.async_setup(entry.entry_id)

    [message] = entry.runtime_data.inbox.after(0)

    causes = [in_language(hass, failure_cause(item)) for item in message["delivery"].values()]
    assert causes == ["它目前無法使用", "Connection refused"]
    assert "translatable" not in message
