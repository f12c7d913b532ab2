"""Finding entities by id, pattern, name, alias, area and statistic id."""

import pytest
from pytest_homeassistant_custom_component.common import MockConfigEntry

from homeassistant.const import EntityCategory

from .past import NOW, entity_of, notes_of, pages_of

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


@pytest.mark.parametrize(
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
    assert ("diagnostic" in notes_of(reply)) is (len(reply["entities"]) > 1 and ":" in asked)


@pytest.mark.parametrize(
    ("asked", "cause", "suggested"),
    [
        ("Ceiling", "Ambiguous", "light.hall"),
        ("sensor.oven_temprature", "Unknown", "sensor.oven_temperature"),
        ("sensor.kitchen", "Unknown", "light.kitchen"),
        ("binary_sensor.front_door", "Unknown", "binary_sensor.qian_men"),
        ("binary_sensor.前門", "Unknown", "binary_sensor.qian_men"),
        ("door", "Unknown", "binary_sensor.qian_men"),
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
