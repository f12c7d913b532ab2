"""A message has what the device said: who changed it, what is open, and what is wrong."""

import pytest
from pytest_homeassistant_custom_component.common import MockConfigEntry, MockUser

from homeassistant.components.homeassistant.exposed_entities import async_expose_entity
from homeassistant.core import Context
from homeassistant.helpers import device_registry as dr, entity_registry as er

LOCK, ALARM, ROBOT = "lock.front", "alarm_control_panel.house", "vacuum.robbie"
HALL, VAULT = "binary_sensor.hall", "binary_sensor.vault"
OPEN_SENSORS = {HALL: "open", VAULT: "open"}


async def test_changed_by_counts_only_for_the_change_that_set_it(watch):
    await watch.set(LOCK, "locked", changed_by="Anna")
    await watch.subscribe(LOCK)

    await watch.set(LOCK, "unlocked", "locked", changed_by="Keypad Cleaner")
    await watch.set(LOCK, "unavailable")
    await watch.set(LOCK, "unlocked", changed_by="Keypad Cleaner")

    assert watch.messages[:2] == [
        "front was unlocked at 12:00. By Keypad Cleaner.",
        "front was locked at 12:00.",
    ]
    assert [entry.get("by") for entry in await watch.inbox()] == ["Keypad Cleaner", None, None]


async def test_changed_by_outlasts_a_hold_and_stands_beside_the_user(watch, hass, hass_admin_user):
    await watch.set("person.anna", "home", friendly_name="Anna", user_id=hass_admin_user.id)
    await watch.set(LOCK, "locked")
    await watch.subscribe(LOCK, to_state="unlocked", for_seconds=60)

    context = Context(user_id=hass_admin_user.id)
    hass.states.async_set(LOCK, "unlocked", {"changed_by": "Bridge"}, context=context)
    await watch.settle()
    await watch.reload()
    await watch.wait(61)

    assert watch.messages[0].endswith(" By Anna (the device names Bridge).")
    assert watch.events[0].data["by"] == 'Anna; the device names "Bridge"'


@pytest.mark.parametrize(
    ("said", "told"),
    [
        ("Keypad 482913", "Keypad (hidden)"),
        ("app token=abc", "app token=(hidden)"),
        ("{who}\n{0}", "{who} {0}"),
        ("unknown", None),
    ],
)
async def test_changed_by_stays_text_and_holds_no_secret(watch, said, told):
    await watch.set(LOCK, "locked")
    await watch.subscribe(LOCK)

    await watch.set(LOCK, "unlocked", changed_by=said)

    assert watch.events[0].data.get("by") == told
    assert watch.messages[0].endswith(f"By {told}." if told else "12:00.")


@pytest.fixture
async def armed(watch, hass):
    await watch.set(HALL, "on", friendly_name="Hall door")
    await watch.set(VAULT, "on", friendly_name="Vault door")
    await watch.set(ALARM, "armed_away")
    for entity_id in (ALARM, HALL, VAULT):
        async_expose_entity(hass, "conversation", entity_id, entity_id != VAULT)
    await watch.subscribe(ALARM, to_state="triggered")


@pytest.mark.parametrize(
    ("options", "ending"),
    [
        ({}, f" Open: Hall door, Vault door. By {VAULT}."),
        ({"exposed_only": True}, " Open: Hall door. By (hidden)."),
    ],
)
async def test_an_alarm_names_the_open_sensors_that_may_be_named(watch, armed, ending):
    await watch.set(ALARM, "triggered", open_sensors=OPEN_SENSORS, changed_by=VAULT)

    assert watch.messages[0].endswith(ending)


async def test_the_sidebar_leaves_out_sensors_that_a_user_may_not_read(watch, hass, armed):
    user = MockUser().add_to_hass(hass)
    user.mock_policy({"entities": {"entity_ids": {ALARM: True, HALL: True}}})

    await watch.set(ALARM, "triggered", open_sensors=OPEN_SENSORS, changed_by=VAULT)

    [shown] = watch.shown
    assert "Vault door" in watch.messages[0]
    assert "triggered at 12:00" in shown["message"]
    assert "vault" not in shown["message"].lower()


@pytest.mark.parametrize("entity_id", [ROBOT, "lawn_mower.lars"])
async def test_a_robots_error_is_told_while_it_is_in_error(watch, entity_id):
    await watch.set(entity_id, "docked")
    await watch.subscribe(entity_id)

    await watch.set(entity_id, "error", "docked", error="Brush stuck, pin=1234")

    assert watch.messages[0].endswith(" The error: “Brush stuck, pin=(hidden)”.")
    assert "Brush" not in watch.messages[1]


async def test_a_robots_error_may_be_a_sensor_of_its_own(watch, hass):
    source = MockConfigEntry()
    source.add_to_hass(hass)
    device = dr.async_get(hass).async_get_or_create(
        config_entry_id=source.entry_id, identifiers={("roborock", "1")}
    )
    for domain, key in (("vacuum", None), ("sensor", "vacuum_error")):
        er.async_get(hass).async_get_or_create(
            domain,
            "roborock",
            "1",
            suggested_object_id="robbie",
            device_id=device.id,
            translation_key=key,
        )
    await watch.set(ROBOT, "cleaning")
    await watch.subscribe(ROBOT, to_state="error")

    await watch.set(
        "sensor.robbie", "main_brush_jammed", friendly_name="Error", device_class="enum"
    )
    await watch.set(ROBOT, "error")

    assert watch.messages[0].endswith(" At that time: Error is main brush jammed.")
