"""The recent messages under Configure."""

import re

import pytest

from homeassistant.exceptions import HomeAssistantError
from homeassistant.setup import async_setup_component
from tests.watch import DOOR, MODEL, WITH_MODEL

from .configure import choose, configure, text_of


async def read(hass, entry):
    return text_of(await configure(hass, entry, "messages"))


def add(entry, **fields):
    usual = {"name": "Door", "message": "Open.", "time": "2026-03-01T08:05:00+08:00"}
    entry.runtime_data.inbox.add(usual | {"delivery": {"notify.a": "sent"}} | fields)


async def test_an_empty_inbox_says_so(hass, entry):
    assert "Nothing has been sent yet." in await read(hass, entry)


async def test_a_message_shows_when_what_and_where(hass, entry, watch):
    await watch.subscribe(name="Front door")
    await watch.set(DOOR, "off", "on")
    newest = (await watch.inbox())[-1]

    text = await read(hass, entry)

    assert f"**Front door**\n{newest['time'][:10]} 12:00 · plain message\n" in text
    assert "- Home Assistant's notifications: sent" in text
    assert newest["message"] in text


@pytest.mark.parametrize("options", [WITH_MODEL])
async def test_the_writer_is_named(hass, entry, watch, model):
    await watch.subscribe()
    await watch.set(DOOR, "off", "on")
    assert f"written by {hass.states.get(MODEL).name}\n" in await read(hass, entry)


async def test_a_failing_target_waits_with_its_cause_and_is_then_sent(hass, entry, watch, phone):
    phone.script = [HomeAssistantError("no signal")] * 4
    await watch.subscribe(notify=[phone.target], to_state="on")
    await watch.set(DOOR, "off", "on")

    await watch.wait(25, step=1)
    assert re.search(r"pixel: waiting to try again \(.*no signal", await read(hass, entry))
    await watch.wait(60, step=1)
    assert re.search("pixel: (sent|handed over)", await read(hass, entry))


async def test_a_failure_is_explained_in_the_language_of_the_home(hass, entry, watch, phone):
    hass.config.language = "zh-Hant"
    await watch.subscribe(notify=[phone.target], to_state="on")
    await watch.set(DOOR, "off")
    phone.script = ["hang"] * 200
    await watch.set(DOOR, "on", "off")
    await watch.wait(3800, step=100)

    (cause,) = re.findall(r"pixel：\*\*傳送失敗\*\*（(.+)）", await read(hass, entry))

    assert not re.search("[a-z]{3}", cause)


async def test_every_outcome_has_words_and_a_failure_is_never_cut_off(hass, entry):
    delivery = {"notify.slow": "sending", "notify.mute": "handed over"}
    delivery |= {f"notify.n{number}": "sent" for number in range(30)}
    add(entry, delivery=delivery | {"notify.last": "failed: gone"})

    lines = re.findall("^- (.+)", await read(hass, entry), re.MULTILINE)

    assert lines[:3] == [
        "notify.last: **failed** (gone)",
        "notify.slow: waiting",
        "notify.mute: handed over, with no confirmation",
    ]
    assert lines[20:] == ["and 13 more"]


async def test_pages_go_back_in_time_and_a_new_message_shifts_none(hass, entry):
    for number in range(25):
        add(entry, message=f"Number {number}.")
    pages = [await configure(hass, entry, "messages")]
    while "older" in pages[-1]["menu_options"]:
        add(entry)
        pages.append(await choose(hass, pages[-1], "older"))

    numbers = [re.findall(r"Number (\d+)", text_of(page)) for page in pages]

    assert list(map(len, numbers)) == [10, 10, 5]
    assert [int(number) for page in numbers for number in page] == list(range(24, -1, -1))


async def test_text_stays_text_and_is_bounded(hass, entry):
    odd = "![a](http://a.example/b) <img src=x> www.a.example me@a.example"
    add(entry, name=odd, message=f"{odd}\n---\n{'x' * 9000}", delivery={odd: f"failed: {odd}"})

    text = await read(hass, entry)

    assert text.count(r"!\[a\](http\://a.example/b) \<img src=x\> www\.a.example me\@a.") == 4
    assert "\n---" not in text
    assert len(text) < 5000


async def test_only_administrators_can_open_it(
    hass, entry, hass_client, hass_read_only_access_token
):
    assert await async_setup_component(hass, "config", {})
    page = await configure(hass, entry, "messages")
    client = await hass_client(hass_read_only_access_token)
    flows = "/api/config/config_entries/options/flow"

    assert (await client.post(flows, json={"handler": entry.entry_id})).status == 401
    assert (await client.get(f"{flows}/{page['flow_id']}")).status == 401


async def test_an_entry_that_is_not_running_says_so(hass, entry):
    await hass.config_entries.async_unload(entry.entry_id)
    assert (await configure(hass, entry, "messages"))["reason"] == "not_running"
