"""A measure is a situation: through days, restarts, edits, gaps and a failing recorder."""

import pytest

from custom_components.ha_claude_mcp.history.recorder import executor
from custom_components.ha_claude_mcp.measures import reading
from custom_components.ha_claude_mcp.watching import gauge
from homeassistant.components.homeassistant.exposed_entities import async_expose_entity
from homeassistant.components.recorder import get_instance
from homeassistant.helpers import entity_registry as er
from tests.history.past import CELSIUS, ENERGY, POWER
from tests.repairs import details, issues
from tests.watch import DOOR, WITH_MODEL, notes_of

from .conftest import METER, PUMP, TOMORROW, jump, run

YESTERDAY = "2026-02-16T20:00"
OVER_15 = {"measure": "change", "above": 15}


@pytest.fixture
async def meter(past, watch):
    """A meter that has counted 10 kWh today, and what makes it count more."""
    await past.write(METER, [(YESTERDAY, 5700), ("08:00", 5710)], **ENERGY)

    async def count_to(value, entity_id=METER):
        await watch.set(entity_id, value, **ENERGY)
        await run(watch)

    return count_to


async def test_a_new_day_ends_it_and_can_be_told_again(watch, meter):
    key = await watch.subscribe(METER, **OVER_15, notify_resolved=True)
    await meter(5716)
    assert len((await watch.row(key))["active"]) == 1

    await jump(watch, TOMORROW + "00:00")
    await run(watch)
    assert watch.messages[1].startswith("All clear: “Watch” ended for dryer energy at 00:00")
    await meter(5730)
    assert watch.stages == ["alert", "resolved"]

    await meter(5732)
    assert watch.stages == ["alert", "resolved", "alert"]


async def test_what_tips_the_day_in_its_last_minute_is_told(watch, meter):
    await watch.subscribe(METER, **OVER_15)
    await jump(watch, "23:59:30")
    await watch.set(METER, 5716, **ENERGY)
    await run(watch)

    assert await watch.changes() == [(None, "16")]


@pytest.mark.parametrize(("window", "later"), [("this week", "02-23"), ("this month", "03-01")])
async def test_a_week_and_a_month_last_until_the_next(watch, meter, window, later):
    await watch.subscribe(METER, **OVER_15, window=window, notify_resolved=True)
    await meter(5716)
    await jump(watch, "2026-02-22T23:58")
    assert watch.stages == ["alert"]

    await jump(watch, f"2026-{later}T00:00")
    await run(watch)
    assert watch.stages == ["alert", "resolved"]


async def test_a_day_that_begins_while_it_is_off_is_told_anew(watch, past, power):
    await past.write("sensor.loft", [(YESTERDAY, 31)], **CELSIUS)
    await watch.subscribe("sensor.loft", measure="max", above=30)
    await run(watch)
    await power.stop()
    await jump(watch, TOMORROW + "06:00")
    await power.start()
    await run(watch)

    assert watch.stages == ["alert", "alert"]


@pytest.mark.parametrize("how", ["stop", "crash"])
async def test_a_restart_neither_repeats_nor_loses_it(watch, meter, power, how):
    await watch.subscribe(METER, **OVER_15)
    await watch.subscribe(METER, measure="change", above=20)
    await meter(5716)
    await getattr(power, how)()
    await watch.set(METER, 5721, **ENERGY)
    await power.start()
    await run(watch, 180)

    assert [message.split(" is ")[1][:6] for message in watch.messages] == ["16 kWh", "21 kWh"]


async def test_an_edit_keeps_an_alert_that_still_holds_and_closes_the_other(watch, meter):
    key = await watch.subscribe(METER, **OVER_15, repeat_seconds=3600)
    await meter(5720)
    await watch.mcp.manage("update", id=key, above=18)
    await run(watch)
    assert (len(watch.messages), len((await watch.row(key))["active"])) == (1, 1)

    await watch.mcp.manage("update", id=key, above=25)
    await run(watch)
    assert not (await watch.row(key)).get("active")
    assert watch.shown == []

    await meter(5726)
    assert watch.stages == ["alert", "alert"]


EDITS_THAT_END_IT = pytest.mark.parametrize(
    "bounds", [{"above": 25}, {"above": 25, "reset_at": 10}], ids=["clear", "short of reset_at"]
)


@EDITS_THAT_END_IT
async def test_the_all_clear_of_an_edit_gives_no_figure_as_if_that_had_fallen(watch, meter, bounds):
    key = await watch.subscribe(METER, **OVER_15, notify_resolved=True)
    await meter(5720)
    await watch.mcp.manage("update", id=key, **bounds)
    await run(watch)

    assert watch.stages == ["alert", "resolved"]
    assert watch.messages[1].startswith("All clear: “Watch” ended for dryer energy at")
    await meter(5726)
    assert watch.stages == ["alert", "resolved", "alert"]


@EDITS_THAT_END_IT
async def test_an_edit_takes_back_the_message_of_an_alert_with_no_all_clear(watch, meter, bounds):
    key = await watch.subscribe(METER, **OVER_15, repeat_seconds=3600)
    await meter(5720)
    assert len(watch.shown) == 1
    await watch.mcp.manage("update", id=key, **bounds)
    await run(watch)

    assert (watch.stages, watch.shown) == (["alert"], [])


async def test_a_rename_keeps_the_alert_and_the_figure(hass, watch, past):
    registry = er.async_get(hass)
    registry.async_get_or_create("sensor", "shelly", "1", suggested_object_id="dryer_energy")
    await past.write(METER, [(YESTERDAY, 5700), ("08:00", 5716)], **ENERGY)
    first = await watch.subscribe(METER, **OVER_15)
    await watch.subscribe(METER, measure="change", above=20)
    await run(watch)

    registry.async_update_entity(METER, new_entity_id="sensor.laundry")
    await watch.set(METER, None)
    await watch.set("sensor.laundry", 5716, **ENERGY)
    await run(watch)
    await watch.set("sensor.laundry", 5721, **ENERGY)
    await run(watch)

    assert watch.entity_ids == [METER, "sensor.laundry"]
    assert [it["entity_id"] for it in (await watch.row(first))["active"]] == ["sensor.laundry"]


async def test_the_gate_begins_it_with_the_figure_of_that_time(watch, meter):
    await watch.set("person.anna", "not_home")
    await watch.subscribe(METER, **OVER_15, only_if="person.anna=home")
    await meter(5716)
    await meter(5719)
    await run(watch, 300, step=60)
    assert watch.messages == []

    await watch.set("person.anna", "home")
    await run(watch, 15)
    assert await watch.changes() == [(None, "19")]


async def test_below_waits_until_its_hours_fill_a_sliding_window(watch, meter):
    key = await watch.subscribe(METER, measure="change", below=1, window="1h", between="18-22")
    for moment in ("17:59", "18:00", "18:53"):
        await jump(watch, moment)
    assert (watch.messages, (await watch.health(key))["last_error"]) == ([], None)

    await run(watch, 120)
    assert await watch.changes() == [(None, "0")]


async def test_a_hold_a_reset_and_reminders(watch, past):
    await past.write("sensor.loft", [(YESTERDAY, 20)], **CELSIUS)
    await watch.subscribe(
        "sensor.loft",
        measure="mean",
        window="2m",
        above=30,
        reset_at=25,
        for_seconds=120,
        repeat_seconds=1200,
    )

    async def stay(value, seconds):
        await watch.set("sensor.loft", value, **CELSIUS)
        await run(watch, seconds)

    await stay(40, 90)
    await stay(20, 300)
    assert watch.messages == []

    await stay(40, 300)
    await stay(27, 300)
    await stay(40, 300)
    assert watch.stages == ["alert"]
    assert "and has been above 30 °C for 2 min" in watch.messages[0]

    await stay(27, 600)
    await stay(20, 300)
    await stay(40, 300)
    assert watch.stages == ["alert", "reminder", "alert"]


async def test_a_meter_that_reads_zero_once_is_no_alert(watch, meter):
    await watch.subscribe(METER, **OVER_15)
    for value in (5711, 0, 5711.5, "unavailable", 5712):
        await meter(value)

    assert watch.messages == []


async def test_missing_data_is_not_zero(watch, past):
    await past.write(PUMP, [(YESTERDAY, "on"), ("11:00", "unavailable"), ("11:50", "off")])
    key = await watch.subscribe(PUMP, measure="seconds", window="1h", below=300)
    await run(watch, 2400, step=60)
    assert watch.messages == []
    assert "too much of this time has no data" in (await watch.health(key))["last_error"]

    await run(watch, 540, step=60)
    assert await watch.changes() == [(None, "0")]


async def test_the_advice_for_any_amount_tells_zero_too(watch, past):
    await past.write(PUMP, [(YESTERDAY, "off")])
    asked = {"measure": "count", "at": "12:01", "message": "{state} starts"}
    reply = await watch.mcp.manage("preview", event_type="state_changed", name="Any", **asked)
    assert "above=-1" in reply["error"]

    await watch.subscribe(PUMP, **asked, above=-1)
    await run(watch, 120)

    assert watch.messages == ["0 starts"]


async def test_a_count_is_told_once_and_the_reply_says_so(watch, past):
    await past.write(PUMP, [(YESTERDAY, "off")])
    reply = await watch.create(PUMP, measure="count", above=1, message="Again")

    for state in ("on", "off") * 3:
        await watch.set(PUMP, state)
        await run(watch)

    assert "not again at each further one" in notes_of(reply)
    assert watch.messages == ["Again"]


async def test_a_check_says_what_it_cannot_tell_and_lists_the_rest(watch, past):
    await past.write("switch.a", [(YESTERDAY, "off"), ("08:00", "on"), ("08:10", "off")])
    await past.write("switch.b", [(YESTERDAY, "off")])
    await past.write("switch.c", [(YESTERDAY, "unavailable")])
    await past.write("switch.d", [(YESTERDAY, "on")])
    key = await watch.subscribe("switch.*", measure="seconds", below=3600, at="10m")
    await run(watch, 720, step=60)

    assert watch.messages == [
        "The active time of a today is 10 min at 12:10, below 1 h. "
        "The active time of b today is 0 s at 12:10, below 1 h. No value from: c."
    ]
    assert not (await watch.row(key))["enabled"]


async def test_a_check_at_midnight_is_of_the_day_that_ends_even_if_it_is_made_late(
    watch, meter, power
):
    await watch.subscribe(METER, measure="change", above=5, at="00:00")
    await jump(watch, "23:00")
    await power.stop()
    await jump(watch, TOMORROW + "07:00")
    await watch.set(METER, 5800, **ENERGY)
    await power.start()
    await run(watch, 180)

    [message] = watch.messages
    assert message.startswith("The total of dryer energy for the day was 10 kWh at 00:00, above")


async def test_a_recorder_that_is_down_stops_no_other_alert(hass, watch, meter, monkeypatch):
    key = await watch.subscribe(METER, **OVER_15)
    await watch.set(DOOR, "off")
    await watch.subscribe(DOOR, to_state="on")
    await run(watch)
    with monkeypatch.context() as patch:
        patch.setattr(get_instance(hass), "migration_in_progress", True)
        await meter(5716)
        await watch.set(DOOR, "on")
        assert watch.entity_ids == [DOOR]
        assert (await watch.health(key))["last_error"].startswith("A figure cannot be read: ")
        reply = await watch.create(METER, measure="change", above=100)
        assert reply["notes"][0].startswith("The figure cannot be read now")
        await run(watch, 180, step=15)
        assert "“dryer energy”" in await details(hass, f"figure_unreadable_{key}")

    await run(watch, 180, step=15)
    assert watch.entity_ids == [DOOR, METER]
    assert f"figure_unreadable_{key}" not in issues(hass)


async def test_a_recorder_that_is_behind_is_not_believed(hass, watch, past, monkeypatch):
    await past.write(PUMP, [(YESTERDAY, "off"), ("11:55", "on")])
    await watch.subscribe(PUMP, measure="seconds", above=330)
    monkeypatch.setattr(executor, "COMMIT_SECONDS", 0)
    with executor.holding(hass) as is_held:
        await is_held
        await watch.set(PUMP, "off")
        await run(watch, 120)
    monkeypatch.setattr(executor, "COMMIT_SECONDS", 2)
    await run(watch)

    assert watch.messages == []


async def test_changes_far_from_the_bound_read_nothing_and_equal_figures_are_read_once(
    watch, meter, reads
):
    for bound in (15, 16, 17):
        await watch.subscribe(METER, measure="change", above=bound)
    await run(watch)
    assert len(reads) == 1

    for step in range(100):
        await watch.set(METER, 5710 + step / 25, **ENERGY)
        await run(watch, 15)
    assert len(reads) == 1


@pytest.mark.parametrize("options", [{"exposed_only": True}])
async def test_a_hidden_entity_is_not_measured(hass, watch, meter, reads):
    async_expose_entity(hass, "conversation", METER, False)
    key = await watch.subscribe(METER, **OVER_15, repeat_seconds=600)
    await meter(5716)
    assert (watch.messages, reads) == ([], [])

    async_expose_entity(hass, "conversation", METER, True)
    await run(watch)
    assert len(watch.messages) == 1

    async_expose_entity(hass, "conversation", METER, False)
    await run(watch, 900, step=300)
    assert len(watch.messages) == 1
    assert not (await watch.row(key)).get("active")


@pytest.mark.parametrize("options", [WITH_MODEL])
async def test_a_writer_is_given_the_figure(watch, meter, model):
    await watch.subscribe(METER, **OVER_15)
    await meter(5716)

    [prompt] = model.prompts
    assert '"figure":"The total of dryer energy today is 16 kWh' in prompt
    assert '"measure":"change"' in prompt


async def test_a_window_with_more_values_than_are_kept_is_read_again(watch, past, monkeypatch):
    monkeypatch.setattr(gauge, "_LEAST_ROOM", 4)
    monkeypatch.setitem(reading.read_figure.__kwdefaults__, "most_points", 3)
    rows = [(f"11:{minute}", 40 if minute == 56 else 20 + minute / 100) for minute in range(50, 60)]
    await past.write("sensor.loft", rows, **CELSIUS)
    await watch.subscribe(
        "sensor.loft", measure="max", window="10m", above=30, notify_resolved=True
    )
    for step in range(26):
        await watch.set("sensor.loft", 21 + step / 100, **CELSIUS)
        await run(watch, 15)
    assert watch.stages == ["alert"]

    await run(watch, 90)
    assert watch.stages == ["alert", "resolved"]


@pytest.mark.parametrize(("down_for", "told"), [(300, "is 10 kWh"), (900, "could not be checked")])
async def test_a_check_waits_a_while_for_the_recorder(
    hass, watch, meter, monkeypatch, down_for, told
):
    await watch.subscribe(METER, measure="change", below=12, at="12:01")
    with monkeypatch.context() as patch:
        patch.setattr(get_instance(hass), "migration_in_progress", True)
        await run(watch, down_for, step=60)
    await run(watch, 120)

    [message] = watch.messages
    assert told in message


async def test_a_check_keeps_to_its_condition(watch, meter):
    await watch.set("person.anna", "not_home")
    await watch.subscribe(
        METER, measure="change", below=12, at=["12:01", "12:05"], only_if="person.anna=home"
    )
    await run(watch, 120)
    await watch.set("person.anna", "home")
    await run(watch, 120)
    assert watch.messages == []

    await run(watch, 120)
    assert len(watch.messages) == 1


@pytest.mark.parametrize(("back_at", "notices"), [("20:30", []), ("23:00", ["missed"])])
async def test_a_check_says_that_it_was_missed_if_its_condition_is_judged_too_late(
    watch, meter, power, back_at, notices
):
    await watch.set("person.anna", "home")
    await watch.subscribe(METER, measure="change", above=5, at="20:00", only_if="person.anna=home")
    await jump(watch, "19:00")
    await power.stop()
    await jump(watch, back_at)
    await watch.set("person.anna", "not_home")
    await power.start()
    await run(watch, 180)

    assert [event.get("notice") for event in await watch.inbox()] == notices


async def test_a_fault_in_one_figure_stops_no_other(watch, meter, past, monkeypatch, caplog):
    await past.write(PUMP, [(YESTERDAY, "on")])
    broken = await watch.subscribe(PUMP, measure="seconds", above=60)
    await watch.subscribe(METER, measure="change", above=5)
    monkeypatch.setattr(reading._Answer, "_of_states", lambda *_: 1 / 0)
    await run(watch, 15)

    assert watch.entity_ids == [METER]
    assert caplog.text.count("Unexpected error in reading a figure") == 1
    assert watch.entry.runtime_data.supervisor.watches[broken].health.last_error


async def test_an_entity_that_is_gone_for_a_while_is_not_told_again(watch, past):
    await past.write("sensor.pump", [(YESTERDAY, 0), ("08:00", 900)], **POWER)
    await watch.subscribe("sensor.pump", measure="seconds", above=3600)
    for state in (900, None, 900):
        await watch.set("sensor.pump", state, **POWER)
        await run(watch)

    assert len(watch.messages) == 1


async def test_the_gate_neither_ends_it_nor_has_it_told_again(watch, meter):
    await watch.set("person.anna", "home")
    await watch.subscribe(METER, **OVER_15, only_if="person.anna=home", notify_resolved=True)
    await watch.subscribe(
        METER, **OVER_15, window="this month", between="08:00-22:00", notify_resolved=True
    )
    await meter(5716)
    for state in ("not_home", "home"):
        await watch.set("person.anna", state)
        await run(watch, 300, step=150)
    await jump(watch, "23:00")
    assert watch.stages == ["alert", "alert"]

    await jump(watch, TOMORROW + "08:00")
    await run(watch)
    assert watch.stages == ["alert", "alert", "resolved"]


async def test_a_hold_that_ends_behind_a_closed_gate_waits_for_it(watch, meter):
    await watch.set("person.anna", "home")
    await watch.subscribe(METER, **OVER_15, only_if="person.anna=home", for_seconds=120)
    await meter(5716)
    await watch.set("person.anna", "not_home")
    await run(watch, 300, step=60)
    assert watch.messages == []

    await watch.set("person.anna", "home")
    await run(watch, 15)
    assert watch.stages == ["alert"]


async def test_a_mean_waits_for_a_quarter_of_its_day(watch, past):
    await past.write("sensor.loft", [(YESTERDAY, 22)], **CELSIUS)
    reply = await watch.create("sensor.loft", measure="mean", below=18)
    assert "This is the mean so far" in notes_of(reply)
    await jump(watch, "23:00")
    await watch.set("sensor.loft", 16, **CELSIUS)
    await jump(watch, TOMORROW + "00:00")
    await run(watch)
    await jump(watch, TOMORROW + "05:58")
    await run(watch)
    assert watch.messages == []

    await run(watch, 105)
    assert await watch.changes() == [(None, "16")]


async def test_a_reminder_has_the_present_figure(watch, meter, reads):
    await watch.subscribe(METER, **OVER_15, repeat_seconds=600, message="Used {state} today")
    await meter(5720)
    await watch.set(METER, *range(5721, 5741), **ENERGY)
    await run(watch, 600, step=30)

    assert watch.messages == ["Used 20 kWh today", "Reminder: Used 40 kWh today"]
    assert len(reads) <= 3


@pytest.mark.parametrize("hours", [{}, {"between": "11:00-13:00"}])
async def test_what_a_meter_catches_up_is_not_of_this_window(watch, past, hours):
    rows = [("2026-02-15T08:00", 5700), ("2026-02-15T09:00", "unavailable")]
    await past.write(METER, rows, **ENERGY)
    await watch.subscribe(METER, **OVER_15, **hours or {"window": "1h"})
    await watch.set(METER, 5730, **ENERGY)
    await run(watch)
    await watch.set(METER, 5731, **ENERGY)
    await run(watch)
    assert watch.messages == []

    await watch.set(METER, 5746, **ENERGY)
    await run(watch, 300, step=60)
    [message] = watch.messages
    assert "is 46 kWh" in message
    assert message.endswith("from an earlier time, when the meter gave no readings.")


async def test_a_leap_waits_for_the_next_reading_but_not_for_a_minute(watch, meter):
    await watch.subscribe(METER, **OVER_15)
    await run(watch)
    await watch.set(METER, 99999, **ENERGY)
    await run(watch, 30)
    await meter(5711)
    assert watch.messages == []

    await meter(6711)
    assert await watch.changes() == [(None, "1011")]
