"""The preview of situations, crossings, checks, failures and silence."""

import pytest

from homeassistant.components.recorder.db_schema import RecorderRuns
from homeassistant.helpers.recorder import get_instance, session_scope
from homeassistant.setup import async_setup_component
from homeassistant.util import dt as dt_util
from tests.watch import DOOR, notes_of

from .conftest import preview

HOUR = 3600
DAY = 24 * HOUR


async def live_through(watch, *steps):
    for entity_id, state in steps:
        await watch.set(entity_id, state)
        await watch.wait(HOUR)


async def test_a_situation_is_found_in_any_order_and_names_the_window(watch):
    await live_through(watch, ("zone.home", 1), (DOOR, "off"), (DOOR, "on"), ("zone.home", 0))
    arguments = {"to_state": "on", "only_if": "zone.home=0"}

    assert (await preview(watch, **arguments))["matches"] == 0
    [example] = (await preview(watch, mode="while", **arguments))["examples"]
    assert (example["time"], example["entity_id"]) == ("2026-02-17T15:00:00+08:00", DOOR)
    [example] = (await preview(watch, None, mode="while", only_if=[f"{DOOR}=on", "zone.home=0"]))[
        "examples"
    ]
    assert example["only_if"] == {DOOR: "on", "zone.home": "0"}


async def test_only_if_alone_reads_no_other_entity(watch, hass):
    for number in range(201):
        hass.states.async_set(f"light.lamp_{number}", "on")
    await live_through(watch, (DOOR, "off"), (DOOR, "on"))

    for kind in ({"mode": "while"}, {"at": "13:30"}):
        assert (await preview(watch, None, only_if=f"{DOOR}=on", **kind))["matches"] == 1


async def test_what_holds_at_the_start_is_marked(watch):
    await watch.set(DOOR, "on")
    await watch.wait(8 * DAY)
    await live_through(watch, (DOOR, "off"), (DOOR, "on"))

    reply = await preview(watch, to_state="on", mode="while")

    assert [example.get("already_true") for example in reply["examples"]] == [True, None]
    assert reply["examples"][0]["time"] == reply["start_time"]
    assert "1 of the matches already held where the data begins" in notes_of(reply)


async def test_all_is_not_judged_by_the_first_entity_to_be_read(watch):
    await live_through(watch, ("person.al", "not_home"), ("person.bo", "home"))
    await watch.wait(8 * DAY)
    assert (await preview(watch, "person.*", to_state="not_home", mode="all"))["matches"] == 0

    await live_through(watch, ("person.bo", "not_home"))
    [example] = (await preview(watch, "person.*", to_state="not_home", mode="all"))["examples"]

    assert example["listed"] == {"person.al": "not_home", "person.bo": "not_home"}


async def test_all_says_when_it_had_only_some_of_the_entities(watch):
    await live_through(watch, ("person.al", "not_home"), ("person.bo", "home"))

    reply = await preview(watch, "person.*", to_state="not_home", mode="all")

    assert "lacks some of the week for person.bo" in notes_of(reply)


async def test_an_idle_washer_is_not_done(watch):
    await live_through(watch, *[("sensor.washer", watts) for watts in (0, 8, 1, 500, 2, 9, 1)])

    reply = await preview(watch, "sensor.washer", below=5, reset_at=100, for_seconds=180)

    assert [example["time"] for example in reply["examples"]] == ["2026-02-17T16:03:00+08:00"]


@pytest.mark.parametrize("mode", ["change", "while"])
async def test_reminders_and_all_clears_are_among_the_messages(watch, mode):
    await live_through(watch, (DOOR, "off"), (DOOR, "on"), (DOOR, "off"), (DOOR, "on"))
    await watch.wait(DAY)

    reply = await preview(
        watch, to_state="on", mode=mode, repeat_seconds=1500, notify_resolved=True
    )

    assert (reply["matches"], reply["messages"]) == (2, 2 + (2 + 20) + 1)
    assert "Reminders among the messages: 22, assuming that nobody acknowledges" in notes_of(reply)
    assert "All-clears among the messages: 1." in notes_of(reply)


async def test_a_check_lists_what_held_since_before_the_week(watch):
    for number in range(7):
        await watch.set(f"sensor.battery_{number}", 10)
    await watch.set("sensor.battery_full", 90)
    await watch.wait(20 * DAY)

    reply = await preview(watch, "sensor.*", below=20, at="10:00", days="sun", for_seconds=9 * DAY)

    assert reply["examples"] == [
        {
            "time": "2026-03-08T10:00:00+08:00",
            "entity_id": None,
            "listed": {f"sensor.battery_{number}": "10" for number in range(5)},
            "listed_count": 7,
        }
    ]


async def test_a_check_hides_a_password(watch):
    await watch.set("input_text.pin", "1234", mode="password")
    await watch.wait(DAY)

    [example] = (await preview(watch, "input_text.pin", above=0, at="10:00"))["examples"]

    assert example["listed"] == {"input_text.pin": "(hidden)"}


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        ({"at": "10:00", "days": "sunday"}, "too short"),
        ({"at": "14:00", "between": "13-15", "days": "sunday"}, "too short"),
        ({"at": "13:00", "for_seconds": DAY}, "too short"),
        ({"days": "sunday"}, "too short"),
        ({"mode": "while", "for_seconds": 8 * DAY}, "too short"),
        ({"only_if": "sensor.excluded=a"}, "nothing on sensor.excluded in only_if"),
        ({"event_type": "entity_silent", "for_seconds": 60, "to_state": None}, "same value again"),
    ],
)
async def test_what_cannot_be_told_is_not_zero(watch, arguments, why):
    await live_through(watch, ("sensor.excluded", "a"), (DOOR, "off"), (DOOR, "on"))

    reply = await preview(watch, **{"to_state": "on"} | arguments)

    assert (reply["matches"], reply["messages"]) == (None, None)
    assert why in reply["notes"][0]


async def test_drop_outs_may_be_those_of_a_restart(watch):
    await live_through(watch, (DOOR, "off"), (DOOR, "unavailable"), (DOOR, "off"), (DOOR, "on"))

    assert "may be too high" in notes_of(await preview(watch, to_state="unavailable"))
    assert "cannot tell a restart" not in notes_of(await preview(watch, to_state="on"))


async def test_an_outage_is_named_and_its_check_is_made_up_as_it_is_live(watch, hass):
    await live_through(watch, (DOOR, "on"))
    stopped = dt_util.utcnow()
    await watch.wait(2 * HOUR)

    def record_outage():
        with session_scope(hass=hass) as session:
            current = session.query(RecorderRuns).one()
            session.add(RecorderRuns(start=current.start, end=stopped))
            current.start = dt_util.utcnow()

    await get_instance(hass).async_add_executor_job(record_outage)
    await watch.set(DOOR, "on", restarted=True)
    await watch.wait(HOUR)
    reply = await preview(watch, to_state="on", at=["12:30", "13:30", "15:30"])

    assert reply["matches"] == 3
    assert "while it was off: 120 min in all" in notes_of(reply)


async def test_failures_are_counted_as_far_as_traces_go(watch, hass):
    scripts = {"bed": {"sequence": {"action": "light.missing"}}}
    automation = {
        "id": "night",
        "alias": "Night",
        "triggers": {"trigger": "event", "event_type": "go"},
        "actions": {"action": "script.bed"},
    }
    assert await async_setup_component(hass, "script", {"script": scripts})
    assert await async_setup_component(hass, "automation", {"automation": automation})
    key = await watch.subscribe(None, event_type="automation_failed")

    async def fail_and_preview(times):
        for _ in range(times):
            await watch.fire("go")
            await watch.wait(HOUR)
        return await watch.mcp.manage("preview", id=key)

    none = await fail_and_preview(0)
    assert none["matches"] is None
    assert "none shows such a failure" in none["notes"][0]

    two = await fail_and_preview(2)
    assert two["matches"] == len(watch.messages) == 2
    assert two["examples"][0]["entity_id"] == "script.bed"
    assert "light.missing" in two["examples"][0]["error"]

    eight = await fail_and_preview(6)
    assert eight["matches"] == 5
    assert "a minimum. Traces do not cover the week for automation.night" in notes_of(eight)


async def test_a_new_name_without_an_event_type_is_told_what_is_missing(watch):
    refusal = await watch.mcp.manage("preview", name="Morning", at="07:00")
    reply = await watch.mcp.manage(
        "preview", name="Morning", at="07:00", event_type="state_changed"
    )

    assert "add event_type" in refusal["error"]
    assert reply["success"]


async def test_last_changed_counts_from_before_the_week(watch):
    await watch.set(DOOR, "on", "off")
    await watch.wait(8 * 86400)

    reply = await preview(watch, None, only_if=f"{DOOR}.last_changed<now-2d")

    assert [item["time"][:10] for item in reply["examples"]] == ["2026-02-19"]
