"""Times and offsets in `only_if`."""

import pytest

from custom_components.ha_claude_mcp.home.conditions import Condition
from tests.watch import DOOR, notes_of

BINS = "calendar.bins"
BACKUP = "sensor.last_backup"
HALL = "climate.hall"
ANNA = "person.anna"
HOUR = 3600
TIMESTAMP = {"device_class": "timestamp", "friendly_name": "Last backup"}


async def collection(watch, day, bin_name, state="off"):
    times = {"start_time": f"2026-02-{day} 00:00:00", "end_time": f"2026-02-{day + 1} 00:00:00"}
    await watch.set(BINS, state, message=bin_name, all_day=True, friendly_name="Bins", **times)


async def heating(watch, reading, target):
    await watch.set(HALL, "heat", current_temperature=reading, temperature=target)


@pytest.mark.parametrize(
    "arguments",
    [
        {"entity_filter": BINS, "at": "19:00", "message": "Put out: {attribute.message}"},
        {"entity_filter": None, "at": "19:00", "message": "Put out: {attribute.message}"},
        {
            "entity_filter": None,
            "between": "19:00-23:00",
            "message": f"Put out: {{{BINS}.message}}",
        },
    ],
)
async def test_the_evening_before_bin_day_and_which_bin(watch, arguments):
    await collection(watch, 19, "Paper")
    await watch.create(**arguments, only_if=f"{BINS}.start_time<now+12h")

    await watch.wait(30 * HOUR, step=HOUR)
    two_days_before = list(watch.messages)
    await watch.wait(6 * HOUR, step=HOUR)
    # On the day itself, its start is in the past, and so before any time to come.
    await collection(watch, 19, "Paper", "on")
    await watch.wait(24 * HOUR, step=HOUR)
    await collection(watch, 21, "Glass")
    await watch.wait(20 * HOUR, step=HOUR)

    assert (two_days_before, watch.messages) == ([], ["Put out: Paper", "Put out: Glass"])


async def test_the_plain_message_names_the_appointment(watch):
    await collection(watch, 18, "Paper")

    await watch.create(None, mode="while", only_if=f"{BINS}.start_time<now+13h")
    await watch.settle()

    assert watch.messages[0].endswith("is 2026-02-18 (Paper).")


@pytest.mark.parametrize("arguments", [{"entity_filter": None}, {"entity_filter": BACKUP}])
async def test_no_backup_for_two_days(watch, arguments):
    await watch.set(BACKUP, "2026-02-16T19:00:00+00:00", **TIMESTAMP)
    reply = await watch.create(
        **arguments,
        only_if="last backup < now - 2 days",
        message="No backup for {duration}.",
        notify_resolved=True,
    )

    await watch.wait(38 * HOUR, step=HOUR)
    await watch.set(BACKUP, "2026-02-18T18:00:00+00:00", **TIMESTAMP)
    await watch.wait(48 * HOUR - 60, step=HOUR - 1.25)
    just_before = list(watch.messages)
    await watch.wait(60)
    await watch.set(BACKUP, "unavailable", "2026-02-18T18:00:00+00:00", **TIMESTAMP)
    await watch.wait(24 * HOUR, step=HOUR)
    await watch.set(BACKUP, "2026-02-21T18:00:00+00:00", **TIMESTAMP)

    record = reply["subscription"]
    assert (record["onlyIf"], record["mode"]) == ([f"{BACKUP}<now-2d"], "while")
    assert reply["sample_message"] == "No backup for 2 d."
    assert (just_before, watch.stages) == ([], ["alert", "resolved"])
    assert watch.messages[0] == "No backup for 2 d."


async def test_the_room_stays_two_degrees_under_its_set_point(watch):
    await heating(watch, 20.5, 21)
    await watch.create(
        HALL,
        only_if=f"{HALL}.current_temperature<{HALL}.temperature-2",
        for_seconds=1800,
        message="{name} is at {state}, not {attribute.temperature}.",
    )

    await heating(watch, 19, 21)
    await watch.wait(HOUR, step=600)
    await heating(watch, 18.5, 21)
    await watch.wait(1200, step=600)
    await heating(watch, 18.5, 17)
    await watch.wait(HOUR, step=600)
    near_misses = list(watch.messages)
    await heating(watch, 18.9, 21)
    await watch.wait(HOUR, step=600)

    assert (near_misses, watch.messages) == ([], ["hall is at 18.9 °C, not 21 °C."])


async def test_an_offset_is_in_the_unit_of_its_side(watch):
    await watch.set("sensor.inside", 70, unit_of_measurement="°F", device_class="temperature")
    await watch.set("sensor.outside", 20, unit_of_measurement="°C", device_class="temperature")
    await watch.subscribe(
        None, only_if="sensor.inside > sensor.outside + 5 °C", message="{name}: {state}"
    )

    for reading in (76.9, 77, 77.1):
        assert watch.messages == []
        await watch.set("sensor.inside", reading, unit_of_measurement="°F")

    assert watch.messages == ["inside: 77.1 °F"]


async def test_the_end_of_a_name_is_no_offset(watch):
    for number in (1, 2):
        await watch.set(f"sensor.p{number}", 5, friendly_name=f"Plug-{number}")

    reply = await watch.create(None, mode="while", only_if="sensor.p1>Plug-2")

    assert reply["subscription"]["onlyIf"] == ["sensor.p1>sensor.p2"]


async def test_a_door_that_opens_though_she_left_five_minutes_ago(watch):
    await watch.set(ANNA, "home")
    await watch.set(DOOR, "off")
    await watch.subscribe(to_state="on", only_if=[f"{ANNA}!=home", f"{ANNA}.last_changed<now-5m"])

    await watch.wait(600)
    await watch.set(ANNA, "not_home")
    await watch.wait(290)
    await watch.set(DOOR, "on", "off")
    await watch.wait(20)
    await watch.set(ANNA, "not_home", gps_accuracy=12)
    await watch.set(DOOR, "on")

    assert len(watch.messages) == 1
    assert watch.messages[0].endswith("anna has been away for at least 5 min.")


@pytest.mark.parametrize("break_by", ["drop-out", "crash"])
async def test_last_changed_counts_on_through(watch, power, break_by):
    await watch.set(DOOR, "on", "off")
    await watch.subscribe(None, only_if=f"{DOOR}.last_changed<now-10h")

    for told in (0, 1, 1):
        await watch.wait(6 * HOUR, step=HOUR)
        assert len(watch.messages) == told
        if break_by == "crash":
            await power.crash()
        await watch.set(DOOR, None if break_by == "crash" else "unavailable", "off")
        if break_by == "crash":
            await power.start()


async def test_a_crash_does_not_forget_that_it_changed_and_changed_back(watch, power):
    await watch.set(DOOR, "off")
    await watch.subscribe(None, only_if=f"{DOOR}.last_changed<now-10h")
    await watch.wait(9 * HOUR, step=HOUR)
    await watch.set(DOOR, "on", "off")

    await power.crash()
    await power.start()
    await watch.wait(9 * HOUR, step=HOUR)

    assert watch.messages == []


@pytest.mark.parametrize("message", [None, "Back after {duration}"])
async def test_home_again_after_more_than_an_hour(watch, message):
    await watch.set(ANNA, "home")
    only_if = f"{ANNA}.last_changed<now-1h"
    await watch.subscribe(ANNA, to_state="home", only_if=only_if, message=message)
    await watch.wait(2 * HOUR)

    for away in (600, 3 * HOUR):
        await watch.set(ANNA, "not_home")
        await watch.wait(away)
        await watch.set(ANNA, "home")
        await watch.wait(600)

    [told] = watch.messages
    assert told.endswith("Back after 3 h" if message else "anna had been away for at least 3 h.")


async def test_a_door_that_opens_when_nobody_has_just_arrived(watch):
    for person in (ANNA, "person.ben"):
        await watch.set(person, "not_home")
    await watch.set(DOOR, "off")
    await watch.subscribe(to_state="on", only_if="domain:person.last_changed<now-5m")
    await watch.wait(HOUR)

    await watch.set(ANNA, "home")
    for told in (0, 0, 1):
        await watch.wait(140)
        await watch.set(DOOR, "on", "off")
        assert len(watch.messages) == told


async def test_the_first_motion_anywhere_after_two_still_hours(watch):
    hall, loft = "binary_sensor.hall", "binary_sensor.loft"
    for sensor in (hall, loft):
        await watch.set(sensor, "off")
    only_if = "binary_sensor.*.last_changed<now-2h"
    await watch.subscribe("binary_sensor.*", to_state="on", only_if=only_if)

    for hours, sensor in ((3, hall), (1, loft), (1.5, hall), (2.5, loft)):
        await watch.wait(hours * HOUR)
        await watch.set(sensor, "on")
        await watch.wait(30)
        await watch.set(sensor, "off")

    assert watch.entity_ids == [hall, loft]


async def test_the_duration_of_a_hold_is_not_that_of_a_condition(watch):
    await watch.set(ANNA, "not_home")
    await watch.wait(6 * HOUR)
    only_if = f"{ANNA}.last_changed<now-5m"
    await watch.subscribe(to_state="on", for_seconds=600, only_if=only_if, message="{duration}")

    await watch.set(DOOR, "off", "on")
    await watch.wait(600, step=60)

    assert watch.messages == ["10 min"]


async def test_each_further_entity_is_told_once(watch, power):
    for name, day in (("nas", 16), ("cloud", 17)):
        await watch.set(f"sensor.backup_{name}", f"2026-02-{day}T04:00:00+00:00")
    await watch.subscribe(None, only_if="sensor.backup_*<now-2d", message="{name}: {duration}")

    await watch.wait(72 * HOUR, step=6 * HOUR)
    await watch.set("sensor.backup_nas", "unavailable", "2026-02-16T04:00:07+00:00")
    await power.crash()
    await power.start()
    await watch.wait(HOUR, step=600)

    assert watch.messages == ["backup nas: 2 d", "backup cloud and backup nas: 2 d and 3 d"]


async def test_the_next_appointment_is_told_though_it_is_soon_already(watch):
    await watch.subscribe(None, only_if=f"{BINS}.start_time<now+1h", message="{attribute.message}")

    for title, start in (("Dentist", "12:30"), ("School", "12:50")):
        await watch.set(BINS, "off", message=title, start_time=f"2026-02-17 {start}:00")
        await watch.wait(120)

    assert watch.messages == ["Dentist", "School"]


@pytest.mark.parametrize(("away", "told"), [(120, ["Paper"]), (HOUR, [])])
async def test_a_check_waits_a_while_for_its_calendar(watch, away, told):
    await collection(watch, 18, "Paper")
    only_if = f"{BINS}.start_time<now+12h"
    await watch.subscribe(None, at="12:01", only_if=only_if, message="{attribute.message}")

    await watch.set(BINS, "unavailable")
    await watch.wait(away, step=60)
    await collection(watch, 18, "Paper")

    assert watch.messages == told


async def test_trouble_waits_for_a_time_to_come(watch):
    await watch.set(ANNA, "not_home")
    await watch.set("binary_sensor.leak", "on", device_class="moisture")
    await watch.subscribe(
        "binary_sensor.leak", to_state="on", only_if=f"{ANNA}.last_changed<now-5m"
    )

    await watch.wait(299)
    before = list(watch.messages)
    await watch.wait(1)

    assert (before, len(watch.messages)) == ([], 1)


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("a.b<NOW()", "a.b<now"),
        ("a.b >= now + 1h 30m", "a.b>=now+90m"),
        ("a.b<now\N{MINUS SIGN}48 hours", "a.b<now-2d"),
        ("a.b<c.d - 0.5", "a.b<c.d-0.5"),
        ("a.b>c.d.e+10%", "a.b>c.d.e+10 %"),
        ("a.b=now", "a.b=now"),
    ],
)
def test_as_people_type_it(typed, stored):
    assert str(Condition.parse(typed)) == stored == str(Condition.parse(stored))


@pytest.mark.parametrize(
    ("condition", "said"),
    [
        (f"{DOOR}.level>{DOOR}.limit+20%", "offset must be in the unit"),
        (["binary_sensor.*=on", "binary_sensor.*.last_changed<now-5m"], "those entities together"),
        ("binary_sensor.*.last_changed<now-5m", "none of them has changed"),
        (f"{BINS}.start_time<now+30m", "one appointment at a time"),
        (f"{DOOR}<now-1h", "use .last_changed"),
        (f"{BACKUP}>172800", f"{BACKUP}<now-2d"),
        (f"{BACKUP}<now+1d", f"add {BACKUP}>now"),
        (f"{BACKUP}.last_updated<now-1d", 'no attribute "last_updated"'),
        (f"{BACKUP}<now-3mo", "not a length of time"),
        (f"{BACKUP}<now-2", "not a length of time"),
        (f"{BACKUP}<2d ago", "now-2d"),
    ],
)
async def test_a_likely_mistake_is_named(watch, condition, said):
    await watch.set(DOOR, "off")
    await watch.set(BACKUP, "2026-02-16T19:00:00+00:00", **TIMESTAMP)

    reply = await watch.mcp.manage(
        "create", name="Watch", event_type="state_changed", mode="while", only_if=condition
    )

    assert said in (reply.get("error") or notes_of(reply))
