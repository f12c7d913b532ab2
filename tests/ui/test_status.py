"""A row says how its subscription stands, and opens on its status with a menu."""

import asyncio
from itertools import groupby

import pytest

from homeassistant.exceptions import HomeAssistantError
from tests.test_translations import UI, assert_filled
from tests.watch import DOOR, MODEL, WITH_MODEL

from .form_driver import Person
from .forms import FLOWS
from .test_rows import rename
from .test_rows_disabled import set_disabled

STEPS = "config_subentries.subscription.step"
OPEN = {"device_class": "door", "friendly_name": "Back door"}


@pytest.fixture
async def person(flow_routes, watch):
    await watch.set(DOOR, "off", **OPEN)
    return Person(watch)


def text_of(page):
    assert page["step_id"] == "status", page
    assert_filled(f"{STEPS}.status", page)
    assert all(f"{STEPS}.status.menu_options.{it}" in UI["en"] for it in page["menu_options"])
    return page["description_placeholders"]["status"].replace("\\", "")


async def title(watch, key):
    await watch.wait(10, step=5)
    return watch.entry.subentries[key].title


async def snooze(person, key, **duration):
    form = await person.choose(await person.open_menu(key), "snooze")
    return await person.post(f"{FLOWS}/{form['flow_id']}", {"duration": duration})


async def test_a_quiet_one_says_what_it_watches_and_where_it_sends(person, watch, chat):
    key = await watch.subscribe(name="Door", to_state="on", notify="notify.chat")

    page = await person.open_menu(key)

    assert page["menu_options"] == ["snooze", "turn_off", "edit", "test"]
    headline, sentence, last = text_of(page).split("\n\n")
    assert (headline, last) == ("**✅ On**", "Nothing has been sent yet.")
    assert "Back door" in sentence
    assert "chat" in sentence
    assert await title(watch, key) == "Door"


async def test_done_ends_the_reminders_and_the_all_clear_still_comes(person, watch):
    key = await watch.subscribe(name="Door", to_state="on", repeat_seconds=60, notify_resolved=True)
    await watch.set(DOOR, "on", **OPEN)
    await watch.wait(60)
    assert await title(watch, key) == "🔔 Alerting · Door"

    page = await person.open_menu(key)
    assert "**🔔 Alerting**\n\n- “Back door”, since 12:00. Reminders so far: 1." in text_of(page)
    assert "**Last sent**" in text_of(page)
    assert watch.messages[-1] in text_of(page)
    page = await person.choose(page, "done")
    assert "Marked as done" in text_of(page)
    assert "done" not in page["menu_options"]
    await watch.wait(600, step=60)
    await watch.set(DOOR, "off", **OPEN)

    assert watch.stages == ["alert", "reminder", "resolved"]
    assert await title(watch, key) == "Door"


async def test_done_does_not_cover_what_began_after_the_page_was_shown(person, watch):
    key = await watch.subscribe("binary_sensor.*", to_state="on", repeat_seconds=60)
    await watch.set(DOOR, "on", **OPEN)
    page = await person.open_menu(key)
    await watch.set("binary_sensor.gate", "off", "on")

    page = await person.choose(page, "done")

    assert text_of(page).startswith("> Something new has begun")
    assert not any(alert.get("acknowledged") for alert in (await watch.row(key))["active"])
    assert text_of(await person.choose(page, "done")).count("Marked as done") == 2


async def test_it_says_who_is_still_to_be_told_and_what_waits(person, watch, phone):
    escalating = await watch.subscribe(to_state="on", notify=f"{phone.target} after 10m")
    quiet = await watch.subscribe(to_state="on", quiet_hours="11:00-13:00")
    await watch.set(DOOR, "on", **OPEN)

    assert "The next person is told at 12:10." in text_of(await person.open_menu(escalating))
    assert "Messages are waiting until 13:00." in text_of(await person.open_menu(quiet))


async def test_a_flapping_alert_stays_marked_and_rewrites_little(person, watch):
    key = await watch.subscribe(name="Door", to_state="on", notify_resolved=True)
    titles = ["Door"]

    for state in ["on", "off"] * 15:
        await watch.set(DOOR, state, **OPEN)
        await watch.wait(20)
        titles.append(watch.entry.subentries[key].title)

    assert len(list(groupby(titles))) - 1 == 5
    assert titles[-1] == "🔔 Alerting · Door"
    await watch.wait(3600, step=600)
    assert await title(watch, key) == "Door"


async def test_a_snooze_mutes_it_until_it_is_ended(person, watch):
    key = await watch.subscribe(name="Door", to_state="on")

    page = await snooze(person, key, hours=2)
    await watch.set(DOOR, "on", **OPEN)

    assert "Snoozed until 14:00." in text_of(page)
    assert (await title(watch, key), watch.messages) == ("💤 Snoozed · Door", [])
    await person.choose(page, "end_snooze")
    assert await title(watch, key) == "Door"
    assert len(watch.messages) == 1


async def test_a_snooze_that_is_too_long_is_refused(person, watch):
    key = await watch.subscribe()

    page = await snooze(person, key, hours=9999)

    assert text_of(page).startswith("> “For how long”: ")
    assert "snoozed_until" not in await watch.row(key)


async def test_it_is_turned_off_and_on(person, watch):
    key = await watch.subscribe(name="Door")

    page = await person.choose(await person.open_menu(key), "turn_off")

    assert text_of(page).startswith("**🔕 Off**")
    assert page["menu_options"] == ["turn_on", "edit", "test"]
    assert await title(watch, key) == "🔕 Off · Door"
    await person.choose(page, "turn_on")
    assert (await title(watch, key), person.records[0]["enabled"]) == ("Door", True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [({"expires_at": "1h"}, "It expired at"), ({"at": "20m", "message": "Go"}, "has passed")],
)
async def test_one_whose_time_is_over_cannot_be_turned_on(person, watch, arguments, cause):
    key = await watch.subscribe(name="Door", **arguments)
    await watch.wait(7200, step=600)

    page = await person.open_menu(key)

    assert cause in text_of(page)
    assert page["menu_options"] == ["edit", "test"]
    assert await title(watch, key) == "🏁 Ended · Door"


async def test_a_reminder_that_has_turned_itself_off_can_still_be_stopped(person, watch):
    key = await watch.subscribe(None, name="Pizza", at="1m", message="Go", repeat_seconds=60)
    await watch.wait(120, step=60)
    assert await title(watch, key) == "🔔 Alerting · Pizza"

    await person.choose(await person.open_menu(key), "done")
    await watch.wait(300, step=60)

    assert watch.stages == ["alert", "reminder"]
    assert await title(watch, key) == "🏁 Ended · Pizza"


async def test_a_disabled_switch_is_named_as_the_cause(person, watch):
    key = await watch.subscribe()
    await set_disabled(watch, "switch", True)

    assert "while its switch is disabled" in text_of(await person.open_menu(key))
    assert await title(watch, key) == "🔕 Off · Watch"


async def test_a_test_shows_whether_it_arrived(person, watch, phone):
    key = await watch.subscribe(name="Door", to_state="on", notify=phone.target)
    phone.script = [HomeAssistantError("no signal")] * 3

    click = asyncio.create_task(person.choose(await person.open_menu(key), "test"))
    while not click.done():
        await watch.wait(1)
    failed = click.result()
    assert "**failed** (no signal)" in text_of(failed)
    assert "**⚠️ Broken**" in text_of(failed)
    assert await title(watch, key) == "⚠️ Broken · Door"

    assert "Broken" not in text_of(await person.choose(failed, "test"))
    assert len(phone.received) == 1


async def test_what_is_gone_goes_by_its_name(person, watch):
    key = await watch.subscribe(name="Door", to_state="on")
    await watch.set(DOOR, None)
    await watch.wait(180, step=60)

    page = await person.open_menu(key)

    assert DOOR not in text_of(page)
    assert "Back door" in text_of(page)
    assert page["menu_options"][0] == "replace"
    assert await title(watch, key) == "⚠️ Broken · Door"


@pytest.mark.parametrize(
    ("arguments", "attributes", "is_marked"),
    [
        ({}, OPEN, False),
        ({"for_seconds": 1}, OPEN, True),
        ({}, {"device_class": "moisture"}, True),
    ],
)
async def test_news_does_not_mark_a_row(person, watch, arguments, attributes, is_marked):
    await watch.set(DOOR, "off", **attributes)
    key = await watch.subscribe(to_state="on", **arguments)

    await watch.set(DOOR, "on", **attributes)
    await watch.wait(1)

    assert len(watch.messages) == 1
    assert (await title(watch, key) != "Watch") == is_marked


@pytest.mark.parametrize("typed", ["🔕 Off · Garden", "🔔 警示中 ·Garden", "Garden"])
async def test_a_rename_takes_no_mark_into_the_name(person, watch, typed):
    key = await watch.subscribe(name="Door")
    await watch.mcp.manage("disable", id=key)
    await watch.settle()

    rename(watch, key, typed)

    assert await title(watch, key) == "🔕 Off · Garden"
    assert person.records[0]["name"] == "Garden"


async def test_a_mark_survives_no_reload_as_part_of_the_name(person, watch, hass):
    key = await watch.subscribe(name="Up · down")
    await watch.mcp.manage("disable", id=key)
    await watch.settle()

    await watch.reload()
    await hass.config.async_update(language="de")

    assert await title(watch, key) == "🔕 Aus · Up · down"
    assert person.records[0]["name"] == "Up · down"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (WITH_MODEL, "out of credit"),
        (WITH_MODEL | {"model_calls_per_hour": 0}, "its messages per hour are set to 0"),
        ({"ai_task_entity": f"{MODEL}_2"}, "it does not exist"),
    ],
)
async def test_why_the_writer_wrote_nothing_shows(person, watch, model, cause):
    model.script = [HomeAssistantError("out of credit")]
    key = await watch.subscribe(to_state="on")
    await watch.set(DOOR, "on", **OPEN)
    await watch.reload()

    assert f"as the writer gave none ({cause})" in text_of(await person.open_menu(key))
    assert (await watch.inbox())[0]["writer_error"] == cause


async def test_text_stays_text(person, watch):
    markup = "![x](y) <b>"
    await watch.set(DOOR, "off", friendly_name=markup)
    key = await watch.subscribe(to_state="on", message=markup)
    await watch.set(DOOR, "on", friendly_name=markup)

    status = (await person.open_menu(key))["description_placeholders"]["status"]

    assert status.count(r"!\[x\](y) \<b\>") == 3
    assert markup not in status
