"""Finding entities by id, pattern, name, alias, area and statistic id."""

import asyncio

import pytest
from pytest_homeassistant_custom_component.common import MockConfigEntry

from custom_components.ha_claude_mcp.home import catalog
from custom_components.ha_claude_mcp.home.access import Access
from custom_components.ha_claude_mcp.home.catalog import Catalog
from homeassistant.const import EntityCategory

from .cases import each
from .past import NOW, at, entity_of, notes_of, pages_of

pytestmark = pytest.mark.freeze_time(NOW)


@pytest.fixture
async def home(hass, past, area_registry, device_registry, entity_registry):
    kitchen = area_registry.async_create("Kitchen", aliases={"廚房"})
    hall = area_registry.async_create("Hall")
    source = MockConfigEntry()
    source.add_to_hass(hass)
    device = device_registry.async_get_or_create(
        config_entry_id=source.entry_id, identifiers={("test", "oven")}
    )
    device_registry.async_update_device(device.id, area_id=kitchen.id)
    on_device = {"device_id": device.id}
    for entity_id, name, changes in (
        ("sensor.oven_temperature", "Oven temperature", on_device),
        (
            "sensor.oven_signal",
            "Signal",
            on_device | {"entity_category": EntityCategory.DIAGNOSTIC},
        ),
        ("sensor.hall_temperature", "Hall temperature", on_device | {"area_id": hall.id}),
        ("light.kitchen", "Ceiling", {"area_id": kitchen.id}),
        ("light.hall", "Ceiling", {}),
        ("binary_sensor.qian_men", "前門", {"aliases": ["Front door"]}),
    ):
        domain, object_id = entity_id.split(".")
        entity_registry.async_get_or_create(
            domain, "test", object_id, suggested_object_id=object_id, original_name=name
        )
        entity_registry.async_update_entity(entity_id, **changes)
        await past.write(entity_id, [("08:00", 1)], friendly_name=name)
    sums = [{"sum": 1, "state": 51}, {"sum": 3, "state": 53}]
    await past.hourly("utility:gas", "08:00", sums, "m³", "volume", "Gas bill")


@each(
    ("asked", "found"),
    [
        ("light.*", "light.hall light.kitchen"),
        ("SENSOR.*TEMP*", "sensor.hall_temperature sensor.oven_temperature"),
        ("light.kitchen, light.*, *.kitchen", "light.kitchen light.hall"),
        ("oven  TEMPERATURE", "sensor.oven_temperature"),
        ("前門", "binary_sensor.qian_men"),
        ("Ｆront door", "binary_sensor.qian_men"),
        ("area:kitchen", "light.kitchen sensor.oven_temperature"),
        ("Area: 廚房", "light.kitchen sensor.oven_temperature"),
        ("area:Hall", "sensor.hall_temperature"),
        ("utility:gas", "utility:gas"),
        ("utility:*", "utility:gas"),
        ("Gas bill", "utility:gas"),
    ],
)
async def test_an_item_finds_its_entities(home, mcp, asked, found):
    reply = await mcp.history(asked)
    assert list(reply["entities"]) == found.split()
    assert "diagnostic" not in notes_of(reply)


async def test_what_a_place_leaves_out_is_said_where_a_value_is_looked_for(home, mcp):
    assert "diagnostic" in notes_of(await mcp.history("area:kitchen", view="now", below=20))


@each(
    ("asked", "cause", "suggested"),
    [
        ("Ceiling", "Ambiguous", "light.hall"),
        ("sensor.oven_temprature", "Unknown", "sensor.oven_temperature"),
        ("sensor.kitchen", "Unknown", "light.kitchen"),
        ("binary_sensor.front_door", "Unknown", "binary_sensor.qian_men"),
        ("binary_sensor.前門", "Unknown", "binary_sensor.qian_men"),
        ("lights.*", "Unknown", "light.*"),
        ("switch.*oven*", "Unknown", "sensor.oven_temperature"),
        ("area:Kichen", "Unknown", "area:Kitchen"),
        ("utility:gaz", "Unknown", "utility:gas"),
    ],
)
async def test_a_miss_names_its_cause_and_suggests(home, mcp, asked, cause, suggested):
    reply = await mcp.history(asked)
    assert reply["success"] is False
    assert reply["problems"][asked]["error"].startswith(cause)
    assert suggested in reply["problems"][asked]["suggestions"]


async def test_an_external_statistic_has_its_name_unit_and_coverage(home, mcp):
    entity = await entity_of(mcp, "utility:gas")
    assert [entity[key] for key in ("name", "unit", "source")] == ["Gas bill", "m³", "statistics"]
    assert entity["covered_from"] == "2026-02-17T08:00:00+08:00"
    assert entity["summary"] == {"change": 3, "first": 51, "last": 53, "no_data_seconds": 7200}
    assert [row[1] for row in entity["buckets"]["rows"]] == [1, 2, None, None]
    assert "No data" in (await mcp.history("utility:gas", end_time="yesterday"))["error"]


async def test_200_entities_are_paged_and_one_more_is_refused(hass, past, mcp):
    for number in range(200):
        hass.states.async_set(f"switch.s{number:03}", "on")
    pages = await pages_of(mcp, "switch.*", period="total")
    assert len(pages) > 1
    assert [key for page in pages for key in page["entities"]] == hass.states.async_entity_ids(
        "switch"
    )

    hass.states.async_set("switch.one_more", "on")
    assert "limit is 200" in (await mcp.history("switch.*"))["error"]
    assert "limit is 200" in (await mcp.history([f"a.b{n}" for n in range(201)]))["error"]


async def test_success_is_false_only_if_no_page_has_an_answer(past, mcp):
    await past.write("light.hall", [("08:00", "on")])
    mistakes = [f"sensor.mistake_{number}" for number in range(190)]
    pages = await pages_of(mcp, [*mistakes, "light.hall"])
    assert (pages[0]["entities"], list(pages[-1]["entities"])) == ({}, ["light.hall"])
    assert (await mcp.history(mistakes))["success"] is False


@pytest.mark.parametrize(
    ("asked", "found"),
    [
        ("Lamp, left", "light.left"),
        ("lamp,LEFT , light.hall, Lamp, right, top", "light.left light.hall light.right"),
        (["Lamp, left", "Lamp"], "light.left light.lamp"),
        ("Lamp, 前門", "light.lamp binary_sensor.qian_men"),
        ("area:Hall, upstairs, area:Hall", "light.hall sensor.hall_temperature"),
    ],
)
async def test_a_name_may_hold_commas(
    home, past, mcp, area_registry, entity_registry, asked, found
):
    for key, name in (("lamp", "Lamp"), ("left", "Lamp, left"), ("right", "Lamp,right,top")):
        await past.write(f"light.{key}", [("08:00", "on")], friendly_name=name)
    upstairs = area_registry.async_create("Hall, upstairs")
    entity_registry.async_update_entity("light.hall", area_id=upstairs.id)

    reply = await mcp.history(asked)
    assert list(reply["entities"]) == found.split()
    assert "problems" not in reply


async def test_a_child_device_is_in_its_parents_area(
    home, past, mcp, device_registry, entity_registry
):
    oven = device_registry.async_get(entity_registry.async_get("sensor.oven_signal").device_id)
    grill = device_registry.async_get_or_create_child(
        config_entry_id=oven.config_entry_id,
        identifiers={("test", "grill")},
        parent_device_id=oven.id,
    )
    entry = entity_registry.async_get_or_create("switch", "test", "grill", device_id=grill.id)
    await past.write(entry.entity_id, [("08:00", "on")])
    assert entry.entity_id in (await mcp.history("area:Kitchen"))["entities"]


async def test_listing_a_large_home_lets_other_work_run(hass, hass_admin_user, monkeypatch):
    # Every turn is over at once, however fast the machine.
    monkeypatch.setattr(catalog, "_SECONDS_A_TURN", -1)
    for number in range(1000):
        hass.states.async_set(f"switch.s{number}", "on")
    listing = asyncio.create_task(Catalog.async_snapshot(Access(hass, hass_admin_user, False)))
    turns = 0
    while not listing.done():
        turns += 1
        await asyncio.sleep(0)
    assert len(listing.result().listings) == 1000
    assert turns >= 100


async def test_what_a_selection_seems_to_miss_is_said_on_the_first_page(past, mcp):
    await past.write(
        "sensor.porch_light", [(at("08:00") + n, n) for n in range(400)], device_class="temperature"
    )
    await past.write(
        "sensor.a1b2", [("08:00", 1)], friendly_name="Porch heat", unit_of_measurement="°C"
    )

    first, *later = await pages_of(mcp, "class:temperature", period="raw")

    assert "Porch heat" in notes_of(first)
    assert later
    assert all("Porch heat" not in notes_of(page) for page in later)
