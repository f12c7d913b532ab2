"""The review step says what the tool's preview says."""

import re

import pytest
from pytest_homeassistant_custom_component.components.recorder.common import (
    async_wait_recording_done,
)

from custom_components.ha_claude_mcp.history.api import MAX_ENTITIES
from tests.watch import DOOR

from .form_driver import FIVE_MINUTES, Person
from .forms import shown_in
from .test_rows_disabled import set_disabled


@pytest.fixture
async def person(frozen, recorder_mock, flow_routes, watch, hass):
    """Someone whose back door has been open twice for ten minutes, and once for one."""
    for state, minutes in zip(["off", "on"] * 3 + ["off"], (1, 10, 1, 1, 1, 10, 1), strict=True):
        await watch.set(DOOR, state, device_class="door", friendly_name="Back door")
        await watch.wait(minutes * 60)
    await async_wait_recording_done(hass)
    return Person(watch)


async def shown(person, **typed):
    review = await person.review(name="Door", **typed)
    assert review["type"] == "menu", review
    return review["description_placeholders"]


def bullets(markdown):
    return [re.sub(r"\\(.)", r"\1", line) for line in re.findall("(?m)^- (.*)", markdown)]


async def test_own_words_are_shown_filled_in_and_as_text(person):
    typed = {"entities": [DOOR], "to_state": ["on"], "message": "*{name}* is [open](x)"}
    quiet = {"quiet_start": "22:00:00", "quiet_end": "07:00:00", "once_per": "day"}

    review = await shown(person, **typed, **quiet)
    await person.save(name="Door", **typed, **quiet)

    assert review["replay"].startswith("A message would read:\n> \\*Back door\\* is \\[open")
    assert "only the first time each day; quiet from 22:00 to 07:00" in review["sentence"]
    [record] = person.records
    assert (record["quietHours"], record["oncePer"]) == ("22:00-07:00", "day")


@pytest.mark.parametrize(
    ("typed", "sentence"),
    [
        (
            {"at": ["2026-03-01 09:00"], "message": "Go"},
            "Sends a reminder to .* on 2026-03-01 09:00",
        ),
        ({"at": ["7:00"], "message": "Go"}, "Sends a reminder to .* at 07:00 every day"),
        ({"only_if": [f"{DOOR}.last_changed<now-2d"]}, "change of Back door is more than 2 d ago"),
        ({"only_if": [f"{DOOR}.due<now+1h"]}, "the due of Back door is less than 1 h away"),
        ({"only_if": [f"{DOOR}.level<{DOOR}.limit-2"]}, "below the limit of Back door minus 2"),
    ],
)
async def test_the_sentence_of_a_reminder_a_time_and_an_offset(person, typed, sentence):
    assert re.search(sentence, (await shown(person, **typed))["sentence"])


async def test_a_count_is_reviewed_saved_and_shown_again(person):
    typed = {"entities": [DOOR], "to_state": ["on"], "above": 2}
    typed |= {"measure": "count", "window": "This week"}

    review = await shown(person, **typed)
    await person.save(name="Door", **typed)

    [record] = person.records
    assert re.search("Back door.* this week is above 2", review["sentence"])
    assert re.findall(r"\d+", review["replay"].splitlines()[0]) == ["7", "1", "1"]
    assert (record["measure"], record["window"]) == ("count", "this week")
    assert shown_in(await person.open(record["id"])).items() >= typed.items()


async def test_the_replay_and_the_notes_are_the_tools(person, watch):
    review = await shown(person, entities=[DOOR], to_state=["on", "wet"], for_seconds=FIVE_MINUTES)
    preview = await watch.mcp.manage(
        "preview",
        event_type="state_changed",
        entity_filter=DOOR,
        to_state="on,wet",
        for_seconds=300,
    )

    assert (preview["matches"], preview["messages"]) == (2, 2)
    assert "Matches: 2. Messages: 2." in review["replay"]
    assert sorted(line[:28] for line in bullets(review["replay"])) == [
        "2026-02-17 12:06 · Back door",
        "2026-02-17 12:19 · Back door",
    ]
    assert any("never has the state" in note for note in preview["notes"])
    expected = "\n".join(preview["notes"])
    for tools, forms in (
        ("to_state", "“Which state”"),
        (DOOR, "“Back door”"),
        ("T12:00:00+08:00", " 12:00"),
    ):
        assert tools in expected
        expected = expected.replace(tools, forms)
    assert bullets(review["notes"]) == expected.splitlines()


async def test_the_review_and_refusals_are_in_the_homes_language(person, hass):
    await hass.config.async_update(language="zh-Hant")

    review = await shown(person, entities=[DOOR], to_state=["on", "wet"], for_seconds=FIVE_MINUTES)
    refused = await person.review(name="Door", entities=[DOOR], repeat_seconds=FIVE_MINUTES)

    assert "符合 2 次" in review["replay"]
    assert "「哪個狀態」" in review["notes"]
    cause = refused["description_placeholders"]["cause"]
    assert "「提醒間隔」" in cause
    for text in (review["sentence"], cause, *bullets(review["notes"])):
        assert re.search("[一-龥]", re.sub("「(哪個狀態|提醒間隔)」", "", text)), text


async def test_a_check_names_what_it_would_have_listed(person):
    review = await shown(person, selectors=["class:door"], to_state=["on"], at=["12:05"])

    assert bullets(review["replay"]) == ["2026-02-17 12:05 · Back door is open at 12:05."]


async def test_a_check_on_batteries_shows_what_its_message_would_say(person, watch, hass):
    level = {"device_class": "battery", "unit_of_measurement": "%"}
    await watch.set("sensor.remote", 12, friendly_name="Remote battery", **level)
    await watch.set("sensor.cellar", 80, "unavailable", friendly_name="Cellar battery", **level)
    await watch.subscribe("class:battery", below=20, at="12:35")
    await watch.wait(900, step=60)
    await async_wait_recording_done(hass)

    review = await shown(person, selectors=["class:battery"], below=20, at=["12:35"])

    [message] = watch.messages
    assert "12 %" in message
    assert bullets(review["replay"]) == [f"2026-02-17 12:35 · {' '.join(message.split())}"]
    assert "below 20 %" in review["sentence"]


async def test_an_expired_one_is_not_said_to_need_only_turning_on(person, watch):
    key = await watch.subscribe(to_state="on", expires_at="1h")
    await watch.wait(7200, step=1800)

    notes = bullets((await person.review(key))["description_placeholders"]["notes"])

    assert re.fullmatch("It expired at 2026-02-17 13:25. .*“Turn off at”.*", notes[0])
    assert "turned off" not in " ".join(notes)


async def test_a_briefing_shows_todays(person, watch):
    review = await shown(person, at=["07:00"])
    preview = await watch.mcp.manage("preview", event_type="state_changed", at="07:00")

    assert review["replay"].splitlines()[1:] == [
        f"> {line}" for line in preview["message"].splitlines()
    ]


async def test_an_event_that_is_not_recorded_says_why(person):
    review = await shown(person, event_type="doorbell")

    assert review["replay"].startswith("Not known")
    assert "The recorder cannot tell" in review["notes"]


async def test_what_is_too_wide_to_replay_can_be_saved(person, hass):
    for number in range(MAX_ENTITIES + 1):
        hass.states.async_set(f"light.number_{number}", "off")
    await async_wait_recording_done(hass)

    review = await person.review(name="Lights", selectors=["light.*"], to_state=["on"])

    assert "A preview replays at most" in review["description_placeholders"]["notes"]
    assert (await person.choose(review, "save"))["reason"] == "added"


@pytest.mark.parametrize("language", ["en", "zh-Hant"])
@pytest.mark.parametrize(
    "typed",
    [
        {"at": ["07:00"]},
        {"entities": [DOOR], "to_state": ["off"], "repeat_seconds": FIVE_MINUTES},
        {"entities": [DOOR], "to_state": ["on"], "between_start": "22:00:00", "days": ["monday"]},
        {
            "entities": [DOOR],
            "to_state": ["on"],
            "at": ["22:00"],
            "mode": "all",
            "above": 1,
            "measure": "cost",
        },
        {"entities": [DOOR], "mode": "all"},
        {"entities": [DOOR], "event_type": "entity_silent"},
    ],
)
async def test_a_person_is_shown_none_of_the_tools_words(person, hass, language, typed):
    hass.config.language = language

    page = (await person.review(name="Door", **typed))["description_placeholders"]

    # The list of targets shows their ids.
    text = (page.get("cause") or page["notes"]).replace("notify.mobile_app", "")
    assert not re.search(r"=|\w_\w|\b(between|or days|or below|of at)\b", text, re.ASCII)
    assert language == "en" or not re.search(r"\b(at|days|above|below)\b", text, re.ASCII)


async def test_advice_names_the_option_to_pick(person):
    review = await shown(person, entities=[DOOR], to_state=["off"])
    assert "set “When it counts: Once everything holds, in any order”" in review["notes"]

    review = await shown(person, entities=[DOOR], to_state=["off"], mode="while")
    assert "it fires at once" in review["notes"]


@pytest.mark.parametrize("what", ["switch", "service"])
async def test_the_review_says_that_a_disabled_one_sends_nothing(person, watch, what):
    key = await watch.subscribe()
    await set_disabled(watch, what, True)
    notes = (await person.review(key))["description_placeholders"]["notes"]
    assert re.fullmatch(f"It sends nothing while .* {what} is disabled.*", bullets(notes)[0])

    await set_disabled(watch, what, False)
    assert "is disabled" not in (await person.review(key))["description_placeholders"]["notes"]


async def test_a_twin_whose_switch_is_disabled_is_not_said_to_send(person, watch):
    await watch.subscribe(to_state="on")
    await set_disabled(watch, "switch", True)

    review = await shown(person, entities=[DOOR], to_state=["on"])

    assert "the same conditions; that one is disabled" in review["notes"]
