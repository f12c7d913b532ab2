"""States and names may be said as people say them. What cannot work says so."""

import pytest

from homeassistant.util import dt as dt_util

from ..history.views.unusual.asking import add_device
from ..watch import DOOR, notes_of

ANNA = "person.anna"
GARAGE = "cover.garage"
UPS = "sensor.ups_status"
WORDS = [
    ("binary_sensor.it", "moisture", "wet", "off", "on"),
    ("binary_sensor.it", "door", "Open", "off", "on"),
    ("binary_sensor.it", "window", "closed", "on", "off"),
    ("binary_sensor.it", "battery", "low", "off", "on"),
    (GARAGE, "garage", "on", "closed", "open"),
    (GARAGE, "garage", "off", "open", "closed"),
    ("lock.front", None, "on", "locked", "unlocked"),
    ("lock.front", None, "unlocked", "locked", "open"),
    ("media_player.tv", "tv", "on", "off", "playing"),
    (ANNA, None, "not_home", "home", "Work"),
    (ANNA, None, "away", "home", "not_home"),
    (UPS, None, "OB", "OL CHRG", "OB DISCHRG"),
    (UPS, None, "LB", "OB DISCHRG", "OB DISCHRG LB"),
    (UPS, None, "OB*", "OL", "OB DISCHRG"),
]


@pytest.mark.parametrize(("entity_id", "device_class", "word", "other", "meant"), WORDS)
async def test_a_word_means_the_same_everywhere(
    recorder_mock, watch, entity_id, device_class, word, other, meant
):
    attributes = {"device_class": device_class} if device_class else {}
    await watch.set(entity_id, other, **attributes)
    await watch.set("input_boolean.bell", "off")
    uses = {
        "to": {"to_state": word},
        "held": {"to_state": word, "for_seconds": 5},
        "while": {"to_state": word, "mode": "while"},
        "check": {"to_state": word, "at": "12:01"},
        "from": {"from_state": word},
        "gate": {"only_if": f"{entity_id}={word}", "mode": "while"},
    }
    for name, arguments in uses.items():
        reply = await watch.create(entity_id, name=name, cooldown_seconds=0, **arguments)
        assert "never" not in notes_of(reply)
    await watch.subscribe("input_boolean.bell", name="if", only_if=f"{entity_id}={word}")
    await watch.set("input_boolean.bell", "on")
    await watch.wait(10)
    assert watch.messages == []

    await watch.set(entity_id, meant, **attributes)
    await watch.set("input_boolean.bell", "off")
    await watch.wait(60, step=30)
    now = await watch.mcp.history(entity_id, view="now", state=word)
    await watch.set(entity_id, other, **attributes)
    await watch.wait(10)
    preview = await watch.mcp.manage("preview", name="to")
    episodes = await watch.mcp.history(entity_id, view="episodes", state=word)
    timeline = await watch.mcp.history(entity_id, view="timeline", state=word)
    history = await watch.mcp.history("input_boolean.bell", only_if=f"{entity_id}={word}")

    assert sorted(event.data["name"] for event in watch.events) == sorted([*uses, "if"])
    assert [now["count"], episodes["count"], timeline["count"], preview["matches"]] == [1] * 4
    assert history["only_if_seconds"] == 60


async def test_a_word_is_only_for_the_things_that_it_is_said_of(watch):
    things = {DOOR: "door", "binary_sensor.hall": "motion", "light.hall": None}
    for entity_id, device_class in things.items():
        await watch.set(entity_id, "off", device_class=device_class)
    await watch.set(UPS, "OFF")
    await watch.subscribe([*things, UPS], to_state=["open", "charging"])

    for entity_id, device_class in things.items():
        await watch.set(entity_id, "on", device_class=device_class)
    await watch.set(UPS, "NOT CHARGING")

    assert watch.entity_ids == [DOOR]


@pytest.mark.parametrize(
    ("arguments", "changes"),
    [
        ({"to_state": "not_home"}, [("home", "Work")]),
        ({"from_state": "not_home"}, [("Gym", "home")]),
        ({"from_state": "Work", "to_state": "not_home"}, [("Work", "not_home")]),
        ({"to_state": ["not_home", "Gym"]}, [("home", "Work"), ("not_home", "Gym")]),
    ],
)
async def test_going_from_zone_to_zone_is_one_absence(watch, arguments, changes):
    await watch.set(ANNA, "home")
    await watch.subscribe(ANNA, **arguments)

    for state in ("Work", "not_home", "Gym", "home"):
        await watch.set(ANNA, state)
        await watch.wait(300)

    assert await watch.changes() == changes


async def test_a_binary_battery_picked_by_name_counts_as_below(watch):
    low = {"device_class": "battery", "friendly_name": "Smoke alarm battery"}
    await watch.set("binary_sensor.x1", "off", **low)
    await watch.set(DOOR, "off", device_class="door")
    await watch.subscribe(["Smoke alarm battery", DOOR], name="change", below=20)
    await watch.subscribe("Smoke alarm battery", name="check", below=20, at="12:01")
    await watch.subscribe(DOOR, name="if", only_if="Smoke alarm battery<20")

    await watch.set("binary_sensor.x1", "on", **low)
    await watch.set(DOOR, "on", device_class="door")
    await watch.wait(60)

    assert [event.data["name"] for event in watch.events] == ["change", "if", "check"]


async def test_a_kind_of_press_is_a_word_for_an_event_entity(recorder_mock, watch):
    kinds = {"event_types": ["single", "double"]}
    await watch.set("event.remote", "unknown", **kinds)
    reply = await watch.create("event.remote", to_state="double", cooldown_seconds=0)

    for kind in ("double", "single", "double", "double"):
        await watch.wait(5)
        await watch.set("event.remote", dt_util.utcnow().isoformat(), event_type=kind, **kinds)
    await watch.wait(5)

    assert "never" not in notes_of(reply)
    assert len(watch.messages) == (await watch.mcp.manage("preview", name="Watch"))["matches"] == 3


async def test_a_tags_first_scan_is_a_match(watch):
    await watch.set("tag.bin", "unknown")
    await watch.subscribe("tag.bin")

    await watch.set("tag.bin", dt_util.utcnow().isoformat(timespec="milliseconds"))

    assert watch.entity_ids == ["tag.bin"]


@pytest.mark.parametrize(
    ("arguments", "note"),
    [
        ({"only_if": "calendar.bins.start_time=tomorrow"}, '"tomorrow" will never match'),
        ({"entity_filter": "sensor.next_bin", "to_state": "today"}, '"today" will never match'),
        ({"entity_filter": ["*", "!sensor.nxt_bin"]}, "There is no sensor.nxt_bin to leave out"),
        (
            {
                "entity_filter": None,
                "event_type": "call_service",
                "event_data": {"domain": "persistent_notification", "service": "create"},
            },
            "will not fire for Home Assistant's own notifications",
        ),
    ],
)
async def test_the_reply_says_what_will_not_work(watch, arguments, note):
    await watch.set(DOOR, "off")
    await watch.set("calendar.bins", "off", start_time="2026-02-18 00:00:00")
    await watch.set("sensor.next_bin", "2026-02-18", device_class="date")

    assert note in notes_of(await watch.create(**arguments))


async def test_a_device_named_like_an_id_is_left_out(recorder_mock, hass, watch):
    add_device(hass, watch.entry, "ID.3", "binary_sensor.car_door")
    doors = [DOOR, "binary_sensor.car_door"]
    for entity_id in doors:
        await watch.set(entity_id, "off", device_class="door")
    await watch.subscribe(["class:door", "!ID.3"], to_state="open")

    for entity_id in doors:
        await watch.set(entity_id, "on", device_class="door")
    now = await watch.mcp.history("class:door, !ID.3", view="now")

    assert watch.entity_ids == [DOOR]
    assert [row[0] for row in now["rows"]] == [DOOR]
