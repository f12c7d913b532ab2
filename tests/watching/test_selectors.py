"""A filter by class, area, floor, label or device follows the house."""

import pytest
from pytest_homeassistant_custom_component.common import MockConfigEntry

from custom_components.ha_claude_mcp.const import DOMAIN
from homeassistant.const import EntityCategory
from homeassistant.helpers import (
    area_registry as ar,
    device_registry as dr,
    entity_registry as er,
    floor_registry as fr,
    issue_registry as ir,
    label_registry as lr,
)
from tests.watch import notes_of

CONTACT = "binary_sensor.0x01_contact"
LEAK = "binary_sensor.0x02_water"


class House:
    def __init__(self, hass):
        self.areas, self.devices = ar.async_get(hass), dr.async_get(hass)
        self.entities, self.labels = er.async_get(hass), lr.async_get(hass)
        fr.async_get(hass).async_create("Up stairs")
        self.labels.async_create("Safe ty")
        self.areas.async_create("Hall")
        self.areas.async_create("Shed")
        entry = MockConfigEntry(domain="zigbee")
        entry.add_to_hass(hass)
        self.device_id = self.devices.async_get_or_create(
            config_entry_id=entry.entry_id, identifiers={("zigbee", "1")}, name="Aqara contact"
        ).id
        self.entities.async_get_or_create(
            "binary_sensor",
            "zigbee",
            "1",
            suggested_object_id="0x01_contact",
            original_name="Contact",
            device_id=self.device_id,
        )
        self.move("shed")

    def move(self, area_id):
        self.devices.async_update_device(self.device_id, area_id=area_id)


@pytest.fixture
async def house(watch, hass):
    house = House(hass)
    await watch.set(CONTACT, "off", friendly_name="Front Door")
    return house


async def test_a_class_covers_a_later_sensor_and_one_that_gets_the_class(watch):
    await watch.set("binary_sensor.old", "off")
    await watch.subscribe("class:moisture", to_state="on")

    await watch.set("binary_sensor.old", "on", "off")
    await watch.set(LEAK, "off", "on", device_class="moisture")
    await watch.set("binary_sensor.old", "on", device_class="moisture")

    assert watch.entity_ids == [LEAK, "binary_sensor.old"]


@pytest.mark.parametrize(
    ("item", "change"),
    [
        ("area:Hall", lambda house: house.move("hall")),
        ("area:Hall", lambda house: house.entities.async_update_entity(CONTACT, area_id="hall")),
        ("floor:Up stairs", lambda house: house.areas.async_update("shed", floor_id="up_stairs")),
        ("label:Safe ty", lambda house: house.areas.async_update("shed", labels={"safe_ty"})),
        ("*contact, !area:Shed", lambda house: house.move("hall")),
    ],
)
async def test_a_change_right_after_a_move_is_told(watch, hass, house, item, change):
    await watch.subscribe(item, to_state="on")
    await watch.set(CONTACT, "on", "off")
    assert watch.entity_ids == []

    change(house)
    await watch.set(CONTACT, "on")

    assert watch.entity_ids == [CONTACT]


async def test_holds_start_and_end_with_a_move(watch, house):
    await watch.subscribe("area:Shed", name="Shed", to_state="on", for_seconds=60)
    await watch.subscribe("area:Hall", name="Hall", to_state="on", for_seconds=60)
    await watch.set(CONTACT, "on")
    await watch.wait(40)

    house.move("hall")
    await watch.wait(40)
    assert watch.events == []
    await watch.wait(25)
    house.areas.async_update("hall", labels={"safe_ty"})
    await watch.wait(100, step=50)

    assert [event.data["name"] for event in watch.events] == ["Hall"]


@pytest.mark.parametrize(("area_id", "told"), [("shed", ["Shed"]), ("hall", ["Hall"])])
async def test_a_rename_keeps_a_hold_unless_it_is_also_a_move(watch, house, area_id, told):
    for name in ("Shed", "Hall"):
        await watch.subscribe(f"area:{name}", name=name, to_state="on", for_seconds=60)
    await watch.set(CONTACT, "on")
    await watch.wait(40)

    house.entities.async_update_entity(CONTACT, new_entity_id="binary_sensor.new", area_id=area_id)
    await watch.set(CONTACT, None)
    await watch.set("binary_sensor.new", "on")
    await watch.wait(25)
    assert len(watch.events) == (area_id == "shed")
    await watch.wait(40)

    assert [event.data["name"] for event in watch.events] == told


async def test_a_value_from_before_moving_out_invents_no_change(watch, house, power):
    await watch.subscribe("area:Shed", to_state="on")
    await watch.set(CONTACT, "unavailable")
    house.move("hall")
    await watch.set(CONTACT, "on", "unavailable")
    house.move("shed")

    await power.crash()
    await power.start()
    await watch.set(CONTACT, "on")

    assert watch.events == []


@pytest.mark.parametrize("at_start", [None, "unavailable"])
@pytest.mark.parametrize("end", ["stop", "crash"])
async def test_no_alert_is_lost_in_a_restart(watch, house, power, at_start, end):
    await watch.subscribe("class:moisture, area:Hall", to_state="on")
    await watch.set(LEAK, "off", device_class="moisture")
    house.move("hall")

    await getattr(power, end)()
    await watch.set(LEAK, at_start)
    await watch.set(CONTACT, at_start, restored=True)
    await power.start()
    await power.crash()
    await power.start()
    await watch.set(LEAK, "on", device_class="moisture")
    await watch.set(CONTACT, "on")

    assert watch.entity_ids == [LEAK, CONTACT]


async def test_a_binary_battery_counts_as_below(watch):
    battery = {"device_class": "battery", "friendly_name": "Lock battery"}
    await watch.set("binary_sensor.low", "off", **battery)
    reply = await watch.create("class:battery|door", below=20)
    assert "need a number" not in notes_of(reply)

    await watch.set("binary_sensor.door", "off", "on", device_class="door")
    await watch.set("binary_sensor.low", "on", "unavailable", "on", **battery)
    await watch.set("sensor.level", 21, 19, device_class="battery")

    assert watch.entity_ids == ["binary_sensor.low", "sensor.level"]
    assert ["below 20" in message for message in watch.messages] == [False, True]


async def test_other_events_use_selectors(watch, house):
    house.entities.async_update_entity(CONTACT, entity_category=EntityCategory.DIAGNOSTIC)
    await watch.subscribe("area:Hall", event_type="zha_event")

    await watch.fire("zha_event", {"device_id": house.device_id})
    house.move("hall")
    await watch.fire("zha_event", {"device_id": house.device_id})

    assert watch.entity_ids == [CONTACT]


async def test_names_are_saved_as_ids_and_listed_with_names(watch, house):
    reply = await watch.create("front door, device:Aqara contact, !area:Hall")
    device = f"device:{house.device_id}"
    house.areas.async_update("hall", name="Lobby")

    assert reply["subscription"]["entityFilter"] == [CONTACT, device, "!area:hall"]
    assert reply["matching_entities"]["names"] == {CONTACT: "Front Door"}
    assert (await watch.row(reply["subscription"]["id"]))["names"] == {
        device: "Aqara contact",
        "area:hall": "Lobby",
        CONTACT: "Front Door",
    }


@pytest.mark.parametrize("action", ["create", "update", "preview", "test"])
async def test_what_is_not_understood_is_refused(watch, house, action):
    await watch.subscribe(CONTACT)

    reply = await watch.mcp.manage(
        action, name="Watch", event_type="state_changed", entity_filter="frnt door, area:Shedd"
    )

    assert not reply["success"]
    assert {CONTACT, "area:Shed"} <= set(reply["suggestions"])
    assert reply["names"][CONTACT] == "Front Door"
    listed = (await watch.mcp.manage("list"))["subscriptions"]
    assert [row["entityFilter"] for row in listed] == [[CONTACT]]


async def test_the_note_on_an_incomplete_filter_gives_one_that_covers_it(watch, house):
    await watch.set("binary_sensor.back_door", "off", device_class="door")
    reply = await watch.create("class:door")
    assert 'misses "Front Door"' in reply["notes"][0]

    advice = reply["notes"][0].rpartition("with: ")[2]
    reply = await watch.mcp.manage("update", name="Watch", entity_filter=advice)

    assert reply["matching_entities"]["count"] == 2
    assert "incomplete" not in notes_of(reply)


async def test_an_entity_renamed_out_of_a_joined_pattern_is_named(watch, house):
    subscription_id = await watch.subscribe("*contact & area:Shed")

    house.entities.async_update_entity(CONTACT, new_entity_id="binary_sensor.new")
    await watch.settle()

    row = await watch.row(subscription_id)
    assert row["entityFilter"] == ["*contact & area:shed", "binary_sensor.new"]


async def test_a_deleted_area_raises_an_issue_until_the_filter_is_mended(watch, hass, house):
    def issues():
        found = ir.async_get(hass).issues.items()
        return [issue.translation_key for (domain, _), issue in found if domain == DOMAIN]

    subscription_id = await watch.subscribe("area:Shed")
    await watch.wait(122, step=61)
    assert issues() == []

    house.areas.async_delete("shed")
    await watch.wait(122, step=61)
    assert issues() == ["group_missing"]
    assert "area:shed" in " ".join((await watch.health(subscription_id))["warnings"])

    await watch.mcp.manage("update", id=subscription_id, entity_filter="device:Aqara contact")
    await watch.wait(61)
    assert issues() == []
