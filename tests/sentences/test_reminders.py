"""`at` with `message`, and `at` with a date."""

import pytest

from tests.watch import DOOR, notes_of

PIZZA = {"message": "Take the pizza out", "at": "20m"}


async def test_take_the_pizza_out_in_20_minutes(watch):
    reply = await watch.create(None, **PIZZA)

    await watch.wait(1199)
    before = list(watch.messages)
    await watch.wait(1)
    await watch.wait(2 * 86400, step=86400)

    assert reply["subscription"]["at"] == ["2026-02-17T12:20:00+08:00"]
    assert reply["sample_message"] == "Take the pizza out"
    assert "next reminder is on Tuesday 2026-02-17 12:20" in notes_of(reply)
    assert (before, watch.messages) == ([], ["Take the pizza out"])
    assert (await watch.row(reply["subscription"]["id"]))["enabled"] is False


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("in 20 minutes", "2026-02-17T12:20"),
        ("1h 30m", "2026-02-17T13:30"),
        ("12h", "2026-02-18T00:00"),
        ("tomorrow 7:30", "2026-02-18T07:30"),
        ("Friday 6pm", "2026-02-20T18:00"),
        ("2026-03-01T00:00", "2026-03-01T00:00"),
        ("2026-03-01T00:00:00Z", "2026-03-01T08:00"),
    ],
)
async def test_times_as_people_say_them(watch, typed, stored):
    reply = await watch.create(None, **PIZZA | {"at": typed})

    assert reply["subscription"]["at"] == [f"{stored}:00+08:00"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"at": "tomorrow"}, "no time of day"),
        ({"at": "2026-03-01"}, "no time of day"),
        ({"at": "today 11:00"}, "has passed"),
        ({"at": "25:00"}, "not a local time"),
        ({"at": "1st 09:00"}, "once a month is not possible"),
        ({"at": ["10m", "20m"]}, "only that one time"),
        ({"at": "friday 10:00", "days": "friday"}, "only the time of day"),
        ({"at": "09:00", "repeat_seconds": 3 * 86400}, "Every few days"),
        ({"at": "10:00", "days": "sun", "cooldown_seconds": 13 * 86400}, "past its time"),
        ({"notify_resolved": True}, "no all-clear"),
    ],
)
async def test_refusals(watch, arguments, cause):
    reply = await watch.mcp.manage(
        "create", name="Pizza", event_type="state_changed", **PIZZA | arguments
    )

    assert cause in reply["error"]


async def test_a_weekly_one_comes_on_its_day_only(watch):
    await watch.set("sensor.soil", 18, unit_of_measurement="%")
    await watch.create(None, at="18:00", days="wed", message="Water it: {sensor.soil}")

    await watch.wait(9 * 86400, step=6 * 3600)

    assert watch.messages == ["Water it: 18 %"] * 2


async def test_it_is_sent_though_its_entity_is_away(watch):
    await watch.set("sensor.oven", "unavailable")
    await watch.create("sensor.oven", **PIZZA)

    await watch.wait(1200)

    assert watch.messages[0].startswith("Take the pizza out")


@pytest.mark.parametrize("off_seconds", [1500, 10 * 86400])
async def test_one_that_is_due_while_home_assistant_is_off_comes_late_and_once(
    watch, power, off_seconds
):
    await watch.create(None, **PIZZA)

    await power.crash()
    await watch.wait(off_seconds)
    await power.start()
    await watch.wait(180, step=60)
    await power.crash()
    await power.start()
    await watch.wait(180, step=60)

    [(heading, text)] = [message.splitlines() for message in watch.messages]
    assert (heading.startswith("This was due at 12:20"), text) == (True, "Take the pizza out")


async def test_a_crash_before_the_watch_was_saved_loses_nothing(watch, power):
    await watch.create(None, **PIZZA)
    await power.stop()
    for name in ("pending", "watching"):
        (power.storage / f"ha_claude_mcp.{name}").unlink(missing_ok=True)

    await watch.wait(1500)
    await power.start()
    await watch.wait(180, step=60)

    assert [message.splitlines()[-1] for message in watch.messages] == ["Take the pizza out"]


async def test_it_is_retried_though_it_has_turned_itself_off(watch, phone):
    phone.script = [RuntimeError("down")] * 5
    await watch.create(None, **PIZZA, notify=phone.target)

    await watch.wait(1200)
    await watch.wait(120, step=5)

    assert [item["message"].splitlines()[0] for item in phone.received] == ["Take the pizza out"]


async def test_one_that_is_spent_needs_a_new_time(watch):
    key = await watch.subscribe(None, **PIZZA)
    await watch.wait(1260, step=60)

    refused = await watch.mcp.manage("enable", id=key)
    await watch.mcp.manage("update", id=key, at="5m")
    await watch.wait(300, step=60)

    assert "has passed" in refused["error"]
    assert watch.messages == ["Take the pizza out"] * 2


async def test_put_off_while_it_repeats_it_is_quiet_until_then(watch):
    key = await watch.subscribe(None, **PIZZA, repeat_seconds=300)
    await watch.wait(1260, step=60)

    await watch.mcp.manage("update", id=key, at="1h")
    await watch.wait(3600, step=300)

    assert watch.messages == ["Take the pizza out"] * 2


async def test_moved_to_a_time_of_day_it_repeats(watch):
    key = await watch.subscribe(None, **PIZZA)

    await watch.mcp.manage("update", id=key, at="13:00")
    await watch.wait(26 * 3600, step=3600)

    assert watch.messages == ["Take the pizza out"] * 2


@pytest.mark.parametrize(("state", "told"), [("on", ["Still open"]), ("off", [])])
async def test_a_check_at_one_time(watch, state, told):
    await watch.set(DOOR, state)
    key = await watch.subscribe(to_state="on", at="1h", message="Still open")

    await watch.wait(3660, step=610)

    assert (watch.messages, (await watch.row(key))["enabled"]) == (told, False)


async def test_with_no_message_the_reply_says_that_it_is_a_briefing(watch):
    reply = await watch.create(None, at="20m", description="Take the pizza out")

    assert "For a reminder, give its text in message" in notes_of(reply)
