"""Inputs that broke similar products, each with its relatives."""

from itertools import product

import pytest

from custom_components.ha_claude_mcp.common.replies import size_of
from homeassistant.components.recorder import statistics

from .past import (
    CELSIUS,
    DAY,
    ENERGY,
    HOUR,
    NOW,
    POWER,
    at,
    between,
    entity_of,
    iso,
    notes_of,
    states_of,
    summary_of,
    utc,
)

pytestmark = pytest.mark.freeze_time(NOW)


async def test_many_readings_are_reduced_and_keep_their_spike_and_dip(past, mcp):
    start = at(NOW) - DAY
    odd = {5000: 9000, 7777: -40}
    rows = [(start + 10 * index, odd.get(index, 100 + index % 7)) for index in range(8640)]
    await past.write("sensor.power", rows, **POWER)

    reply = await mcp.history("sensor.power")
    entity = reply["entities"]["sensor.power"]
    assert "states" not in entity
    summary = entity["summary"]
    assert (summary["max"], summary["max_at"]) == (9000, iso(start + 50_000))
    assert (summary["min"], summary["min_at"]) == (-40, iso(start + 77_770))
    assert summary["energy_kwh"] == pytest.approx(sum(row[1] for row in rows) / 360_000, 1e-5)
    buckets = entity["buckets"]
    assert (buckets["period"], len(buckets["rows"])) == ("hour", 24)
    assert buckets["columns"] == ["start", "mean", "min", "max"]
    assert [row[0] for row in buckets["rows"] if row[3] == 9000] == [iso(start + 13 * HOUR)]
    assert [row[0] for row in buckets["rows"] if row[2] == -40] == [iso(start + 21 * HOUR)]


async def test_thermostat_with_one_mode_tells_measured_and_target_temperature(past, mcp):
    rows = [
        (
            at(NOW) - 80_000 + 40 * index,
            "heat",
            {
                "current_temperature": 19 + index % 2 * 2,
                "temperature": 21 if index < 1000 else 17,
                "hvac_action": "heating" if index < 500 else "idle",
            },
        )
        for index in range(2000)
    ]
    await past.write("climate.hall", rows, hvac_modes=["off", "heat"], min_temp=7)

    reply = await mcp.history("climate.hall")
    assert size_of(reply) < 2000
    assert str(reply).count("hvac_modes") == 1
    told = reply["entities"]["climate.hall"]["summary"]["attributes"]
    assert [told["current_temperature"][key] for key in ("mean", "min", "max")] == [20, 19, 21]
    assert (told["temperature"]["first"], told["temperature"]["last"]) == (21, 17)
    assert told["hvac_action"]["states"]["heating"]["seconds"] == 20_000


@pytest.mark.parametrize(
    ("entity_id", "attribute"),
    [
        ("humidifier.cellar", "current_humidity"),
        ("water_heater.tank", "current_temperature"),
        ("weather.home", "temperature"),
    ],
)
async def test_other_devices_with_one_mode_tell_their_readings(past, mcp, entity_id, attribute):
    await past.write(
        entity_id, [("10:00", "on", {attribute: 40}), ("11:00", "on", {attribute: 60})]
    )
    entity = await entity_of(mcp, entity_id)
    assert states_of(entity) == ["on"]
    assert entity["summary"]["attributes"][attribute]["mean"] == 50


@pytest.mark.parametrize("start", ["5d", "120h", "2026-02-12T12:00", "2026-02-12T04:00:00Z"])
async def test_start_without_an_end_runs_to_now(past, mcp, start):
    await past.write("switch.pump", [("2026-02-12T13:00", "on"), ("11:00", "off")])
    reply = await mcp.history("switch.pump", start_time=start)
    assert (reply["start_time"], reply["end_time"]) == ("2026-02-12T12:00:00+08:00", NOW)
    assert states_of(reply["entities"]["switch.pump"]) == ["on", "off"]


async def test_end_without_a_start_covers_the_day_before_it(past, mcp):
    await past.write("switch.pump", [("2026-02-10T13:00", "on")])
    reply = await mcp.history("switch.pump", end_time="yesterday")
    assert (reply["start_time"], reply["end_time"]) == (iso("2026-02-15"), iso("2026-02-16"))


@pytest.mark.parametrize("entity_id", ["light.desk", "climate.desk"])
async def test_attribute_changes_follow_the_two_flags(past, mcp, entity_id):
    levels = {"08:00": 50, "09:00": 120, "10:00": 255}
    await past.write(entity_id, [(time, "on", {"brightness": x}) for time, x in levels.items()])
    summaries = []
    for minimal, significant in product((True, False), repeat=2):
        entity = await entity_of(
            mcp, entity_id, minimal_response=minimal, significant_changes_only=significant
        )
        expected = list(levels.items())[: 1 if minimal or significant else 3]
        assert [
            (row["last_changed"], row["attributes"]["brightness"]) for row in entity["states"]
        ] == [(iso(time), level) for time, level in expected]
        summaries.append(entity["summary"])
    assert summaries == [summaries[0]] * 4


@pytest.mark.parametrize(
    ("zone", "offset"),
    [
        ("Asia/Taipei", "+08:00"),
        ("Asia/Kathmandu", "+05:45"),
        ("America/St_Johns", "-03:30"),
        ("UTC", "+00:00"),
    ],
)
async def test_times_without_an_offset_are_the_homes(past, mcp, offset):
    await past.write("switch.pump", [(f"2026-02-16T00:30{offset}", "on")])
    for start in ("2026-02-16T00:00:00", "2026-02-16", "2026-02-16 00:00"):
        reply = await mcp.history("switch.pump", start_time=start)
        assert reply["start_time"] == f"2026-02-16T00:00:00{offset}"
        (row,) = reply["entities"]["switch.pump"]["states"]
        assert row["last_changed"] == f"2026-02-16T00:30:00{offset}"


async def test_local_time_sent_with_z_gives_an_error_with_the_local_time(past, mcp):
    await past.write("switch.pump", [("08:00", "on")])
    reply = await mcp.history("switch.pump", start_time="2026-02-17T09:00:00Z")
    assert reply["success"] is False
    assert "future" in reply["error"]
    assert NOW in reply["error"]


@pytest.mark.parametrize(
    ("window", "cause"),
    [
        ({"start_time": "today", "end_time": "yesterday"}, "must be before"),
        ({"start_time": "2026-02-16", "end_time": "2026-02-16"}, "end on the next date"),
        ({"end_time": "2026-03-01"}, "future"),
        ({"start_time": "some tuesday"}, "start_time: "),
        ({"end_time": "2026-02-30"}, "end_time: "),
    ],
)
async def test_an_impossible_window_is_an_error(past, mcp, window, cause):
    await past.write("switch.pump", [("08:00", "on")])
    assert cause in (await mcp.history("switch.pump", **window))["error"]


async def test_an_end_in_the_future_is_not_filled_in(past, mcp):
    await past.write("switch.pump", [("08:00", "on")])
    reply = await mcp.history("switch.pump", start_time="today", end_time="2026-02-18")
    assert reply["end_time"] == NOW
    assert reply["entities"]["switch.pump"]["summary"]["states"]["on"]["seconds"] == 4 * HOUR


@pytest.mark.freeze_time("2026-03-08T12:00:00-04:00")
@pytest.mark.parametrize("zone", ["America/New_York"])
async def test_the_default_window_is_24_hours_across_a_clock_change(past, mcp):
    await past.write("switch.pump", [("2026-03-01", "on")])
    reply = await mcp.history("switch.pump")
    assert reply["start_time"] == "2026-03-07T11:00:00-05:00"
    assert reply["entities"]["switch.pump"]["summary"]["states"]["on"]["seconds"] == DAY


@pytest.mark.freeze_time("2026-12-01T12:00:00Z")
@pytest.mark.parametrize(
    ("zone", "day", "hours"),
    [
        ("America/New_York", "2026-03-08", 23),
        ("America/New_York", "2026-11-01", 25),
        ("Australia/Lord_Howe", "2026-04-05", 24.5),
        ("Australia/Lord_Howe", "2026-10-04", 23.5),
        ("America/Havana", "2026-03-08", 23),
        ("America/Santiago", "2026-04-04", 25),
    ],
)
async def test_the_day_of_a_clock_change_has_its_true_length(past, mcp, day, hours):
    await past.write("switch.pump", [("2026-01-01", "on")])
    window = between(day, at(day) + hours * HOUR + DAY)
    days = (await entity_of(mcp, "switch.pump", **window, period="day"))["buckets"]["rows"]
    assert [row[1] for row in days] == [hours * HOUR, DAY]
    assert days[0][0].startswith(day)
    by_hour = (await entity_of(mcp, "switch.pump", **window, period="hour"))["buckets"]["rows"]
    assert sum(row[1] for row in by_hour) == hours * HOUR + DAY
    assert max(row[1] for row in by_hour) == HOUR


async def test_a_purged_past_is_not_made_up(past, mcp):
    start = at(NOW) - 30 * DAY
    rows = [(start + HOUR + index * DAY / 2, ("on", "off")[index % 2]) for index in range(60)]
    await past.write("switch.pump", rows)
    await past.purge(at(NOW) - 10 * DAY)

    reply = await mcp.history("switch.pump", start_time="30d", period="day")
    entity = reply["entities"]["switch.pump"]
    assert entity["covered_from"] == iso(start + 20 * DAY + HOUR)
    assert "covered_from" in notes_of(reply)
    assert sum(item["seconds"] for item in entity["summary"]["states"].values()) == 10 * DAY - HOUR
    assert entity["buckets"]["rows"][0][0] == iso("2026-02-07")
    assert "No data" in (await mcp.history("switch.pump", end_time="15d"))["error"]


async def test_a_long_mean_is_not_taken_from_the_days_still_kept(past, mcp):
    await past.hourly("sensor.room", at(NOW) - 90 * DAY, [{"mean": 10}] * 80 * 24, "°C")
    await past.write("sensor.room", [(at(NOW) - 10 * DAY, 19)], **CELSIUS)
    entity = await entity_of(mcp, "sensor.room", start_time="90d")
    assert (entity["source"], entity["summary"]["mean"]) == ("mixed", 11)
    assert "covered_from" not in entity


async def test_idle_excluded_and_mistyped_get_three_different_answers(past, mcp):
    await past.write("light.idle", [("2026-02-10", "off")])
    await past.write("sensor.excluded", [("08:00", 1)])
    await past.write("sensor.typo", [("08:00", 1)])
    reply = await mcp.history("light.idle, sensor.excluded, sensor.tpyo")
    assert reply["success"]
    assert states_of(reply["entities"]["light.idle"]) == ["off"]
    assert "light.idle: No changes" in notes_of(reply)
    assert reply["problems"]["sensor.excluded"]["error"].startswith("Not recorded")
    assert reply["problems"]["sensor.tpyo"]["error"].startswith("Unknown")
    assert reply["problems"]["sensor.tpyo"]["suggestions"][0] == "sensor.typo"

    reply = await mcp.history("sensor.excluded, sensor.tpyo")
    assert (reply["success"], len(reply["problems"])) == (False, 2)


async def test_an_idle_entity_whose_last_row_was_purged_still_has_its_state(past, mcp):
    await past.write("light.idle", [("2026-01-10", "off")], friendly_name="Idle")
    await past.purge("2026-02-07")
    entity = await entity_of(mcp, "light.idle")
    assert entity["summary"]["states"]["off"]["seconds"] == DAY
    assert entity["states"][0]["attributes"] == {"friendly_name": "Idle"}


async def test_a_state_from_before_the_window_is_initial_and_not_counted(past, mcp):
    await past.write("binary_sensor.door", [("06:00", "off"), ("07:00", "on")])
    entity = await entity_of(mcp, "binary_sensor.door", start_time=iso("09:00"))
    assert entity["states"] == [
        {"state": "on", "last_changed": iso("09:00"), "initial": True, "attributes": {}}
    ]
    assert entity["summary"]["states"] == {
        "on": {
            "seconds": 3 * HOUR,
            "count": 0,
            "longest_seconds": 3 * HOUR,
            "longest_at": iso("09:00"),
            "last_at": None,
        }
    }


@pytest.mark.parametrize("minimal", [True, False])
async def test_a_change_at_the_start_is_inside_and_one_at_the_end_is_not(past, mcp, minimal):
    await past.write("binary_sensor.door", [("06:00", "off"), ("09:00", "on"), ("10:00", "off")])
    window = between("09:00", "10:00")
    entity = await entity_of(mcp, "binary_sensor.door", **window, minimal_response=minimal)
    assert entity["states"] == [{"state": "on", "last_changed": iso("09:00"), "attributes": {}}]
    assert list(entity["summary"]["states"]) == ["on"]
    assert entity["summary"]["states"]["on"]["count"] == 1


@pytest.mark.parametrize("microseconds", [1, 2, 3, 10, 1000])
async def test_a_change_just_before_the_start_is_the_initial_row(past, mcp, microseconds):
    await past.write(
        "binary_sensor.door", [("06:00", "off"), (at("09:00") - microseconds / 1e6, "on")]
    )
    (row,) = (await entity_of(mcp, "binary_sensor.door", start_time=iso("09:00")))["states"]
    assert (row["state"], row["initial"]) == ("on", True)


@pytest.mark.parametrize("gap", ["unavailable", "unknown"])
async def test_a_drop_out_is_a_gap_and_no_new_event(past, mcp, gap):
    rows = [("01:00", "locked"), ("08:00", "unlocked"), ("11:00", gap), ("11:01", "unlocked")]
    await past.write("lock.front", rows)
    entity = await entity_of(mcp, "lock.front", start_time=iso("07:00"))
    assert states_of(entity) == ["locked", "unlocked", gap, "unlocked"]
    assert entity["summary"]["unavailable_seconds"] == 60
    assert entity["summary"]["states"]["unlocked"] == {
        "seconds": 4 * HOUR - 60,
        "count": 1,
        "longest_seconds": 4 * HOUR - 60,
        "longest_at": iso("08:00"),
        "last_at": iso("08:00"),
    }
    from_inside = await summary_of(mcp, "lock.front", start_time=iso("11:00:30"))
    assert from_inside["states"]["unlocked"]["count"] == 0


async def test_a_drop_out_is_never_zero(past, mcp):
    rows = [("08:00", 20), ("09:00", "unavailable"), ("11:00", 22)]
    await past.write("sensor.room", rows, **CELSIUS)
    await past.write("sensor.energy", rows, **ENERGY)
    room = await summary_of(mcp, "sensor.room", above=15)
    assert (room["mean"], room["min"], room["unavailable_seconds"]) == (21, 20, 2 * HOUR)
    assert (room["threshold"]["count"], room["threshold"]["seconds"]) == (1, 2 * HOUR)
    assert (await summary_of(mcp, "sensor.energy"))["change"] == 2


@pytest.mark.parametrize(
    ("state_class", "readings", "change", "is_false"),
    [
        ("total_increasing", [10, 12, 0, 3], 5, False),
        ("total_increasing", [10, 12, 1, 3], 5, False),
        ("total_increasing", [10, 12, 11.5, 13], 3, False),
        ("total_increasing", [10, 12, -1, 13], 3, False),
        ("total_increasing", [10, 12, "unavailable", 3], 5, False),
        ("total_increasing", [397.1, 0, 413.5], 16.4, True),
        ("total", [10, 12, 0, 3], -7, False),
    ],
)
async def test_a_meter_agrees_with_the_energy_dashboard_across_resets(
    hass, past, mcp, recorder_mock, state_class, readings, change, is_false
):
    rows = [(at("09:01") + 600 * index, value) for index, value in enumerate(readings)]
    await past.write("sensor.energy", rows, **ENERGY | {"state_class": state_class})
    await past.compile("09:00", "10:00")

    reply = await mcp.history("sensor.energy")
    summary = reply["entities"]["sensor.energy"]["summary"]
    assert [summary[key] for key in ("change", "first", "last")] == [
        change,
        *readings[:: len(readings) - 1],
    ]
    assert ("false reading" in notes_of(reply)) is ("dashboard_change" in summary) is is_false
    dashboard = await recorder_mock.async_add_executor_job(
        statistics.statistics_during_period,
        *(hass, utc("00:00"), None, {"sensor.energy"}, "day", None, {"change"}),
    )
    assert dashboard["sensor.energy"][0]["change"] == pytest.approx(
        summary.get("dashboard_change", change)
    )


async def test_an_entity_that_is_gone_gives_its_rows_and_a_note(past, mcp, freezer):
    rows = [("2026-02-15T08:00", 20), ("08:00", 22)]
    await past.write("sensor.old", rows, **CELSIUS, friendly_name="Old one")
    await past.remove("sensor.old", "10:00", freezer)
    reply = await mcp.history("sensor.old")
    entity = reply["entities"]["sensor.old"]
    assert (entity["name"], entity["unit"]) == ("Old one", "°C")
    assert states_of(entity) == ["20", "22", "unavailable"]
    assert entity["summary"]["unavailable_seconds"] == 2 * HOUR
    assert "no longer exists" in notes_of(reply)


@pytest.mark.parametrize("window", [{}, {"end_time": "2026-02-10"}])
async def test_an_entity_that_is_gone_is_not_unknown_outside_its_life(past, mcp, freezer, window):
    await past.write("sensor.old", [("2026-02-12", 20)], **CELSIUS)
    await past.remove("sensor.old", "2026-02-13", freezer)
    error = (await mcp.history("sensor.old", **window))["error"]
    assert "No data in this window" in error
    assert "no longer exists" in error


async def test_an_entity_that_is_gone_keeps_its_statistics(past, mcp, freezer):
    sums = [{"sum": index, "state": 100 + index} for index in range(25)]
    await past.hourly("sensor.old", "2026-02-01", sums, "kWh", "energy")
    await past.write("sensor.old", [("2026-02-02", 124)], **ENERGY)
    await past.remove("sensor.old", "2026-02-10", freezer)
    await past.purge("2026-02-07")
    entity = await entity_of(mcp, "sensor.old", start_time="30d")
    assert (entity["unit"], entity["summary"]["change"]) == ("kWh", 24)


@pytest.mark.parametrize("period", ["auto", "raw"])
async def test_a_change_made_a_moment_ago_is_in_the_reply(hass, past, mcp, freezer, period):
    for count in range(1, 11):
        freezer.tick(0.25)
        hass.states.async_set("sensor.count", str(count))
        entity = await entity_of(mcp, "sensor.count", period=period)
        assert states_of(entity) == [str(number + 1) for number in range(count)]
        assert entity["summary"]["last"] == count


async def test_flags_are_read_as_models_send_them(past, mcp):
    await past.write("light.desk", [("08:00", "on", {"level": 1}), ("09:00", "on", {"level": 2})])
    for given, rows in (("false", 2), (" FALSE ", 2), (0, 2), ("true", 1), ("null", 1), ("", 1)):
        assert len((await entity_of(mcp, "light.desk", minimal_response=given))["states"]) == rows
    for name in ("minimal_response", "significant_changes_only", "above", "period", "only_if"):
        reply = await mcp.history("light.desk", **{name: "maybe"})
        assert reply["error"].startswith(f'{name}: "maybe"')
    for given in (" LIGHT.DESK ", ["light.desk"], '["light.desk"]', "light.desk,,light.desk"):
        assert list((await mcp.history(given))["entities"]) == ["light.desk"]
