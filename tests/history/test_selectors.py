"""Selecting by facets and words in a home whose ids say nothing."""

import pytest
from pytest_homeassistant_custom_component.common import MockConfigEntry

from custom_components.ha_claude_mcp.const import DOMAIN
from custom_components.ha_claude_mcp.home.access import Access
from custom_components.ha_claude_mcp.home.catalog import Catalog
from custom_components.ha_claude_mcp.home.resolve import Fault, resolve_items
from custom_components.ha_claude_mcp.home.selector import Selector
from homeassistant.components.homeassistant.exposed_entities import async_expose_entity
from homeassistant.const import EntityCategory

from .past import NOW, notes_of

pytestmark = pytest.mark.freeze_time(NOW)

FRONT, BACK, SHED = "binary_sensor.0x01", "binary_sensor.0x02", "binary_sensor.shed_door"
WINDOW, LEAK = "binary_sensor.0x03", "binary_sensor.0x04"
BATTERY, WARMTH, BATH, POWER = "sensor.0x01", "sensor.0x05", "sensor.0x06", "sensor.0x07"
PLUG, LAMP, ODD, OWN = "switch.0x07", "light.0x08", "light.0x09", "switch.own"


@pytest.fixture
async def home(
    hass, past, area_registry, device_registry, entity_registry, floor_registry, label_registry
):
    up = floor_registry.async_create("Upstairs", aliases={"二樓"}).floor_id
    hall = area_registry.async_create("Hall").id
    bed = area_registry.async_create("主臥室", aliases={"Bedroom"}, floor_id=up).id
    bath = area_registry.async_create("主臥浴室", floor_id=up).id
    guest = area_registry.async_create("B&B, east|west").id
    label_registry.async_create("Unused")
    safety = label_registry.async_create("Safety").label_id
    source = MockConfigEntry()
    source.add_to_hass(hass)
    washer = device_registry.async_get_or_create(
        config_entry_id=source.entry_id, identifiers={("test", "w")}, name="Washing machine"
    ).id
    diagnostic = EntityCategory.DIAGNOSTIC
    for entity_id, name, device_class, changes in (
        (FRONT, "Front Door", "door", {"area_id": hall, "labels": {safety}}),
        (BACK, "Back door", "opening", {}),
        (SHED, "Shed", "door", {}),
        (WINDOW, "Skylight", "window", {"area_id": bed}),
        (LEAK, "Hall leak", None, {}),
        (BATTERY, "Front Door cell", "battery", {"area_id": hall, "entity_category": diagnostic}),
        (WARMTH, "Aqara", "temperature", {"area_id": bed}),
        (BATH, "浴室溫度", "temperature", {"area_id": bath}),
        (POWER, "Draw", "power", {"device_id": washer}),
        (PLUG, "Plug", None, {"device_id": washer}),
        (LAMP, "吸頂燈", None, {"area_id": bed}),
        (ODD, "Class: R&D | lab", None, {"area_id": guest}),
        (OWN, "Washing machine done", None, {"area_id": hall}),
    ):
        domain, key = entity_id.split(".")
        platform = DOMAIN if entity_id == OWN else "test"
        entity_registry.async_get_or_create(domain, platform, key, suggested_object_id=key)
        entity_registry.async_update_entity(entity_id, **changes)
        attributes = {"device_class": device_class} if device_class else {}
        await past.write(entity_id, [("08:00", 1)], friendly_name=name, **attributes)


@pytest.fixture
def snapshot(hass, hass_admin_user):
    return lambda: Catalog.async_snapshot(Access(hass, hass_admin_user, False))


FOUND = {
    "FLOOR:二樓 & Class:Temperature": [WARMTH, BATH],
    "label:safety": [FRONT],
    "device:washing MACHINE": [POWER, PLUG],
    "area：bedroom & domain:lights": [LAMP],
    "area:Hall": [FRONT],
    "area:Hall & class:battery": [BATTERY],
    "class:door|window|garage": [FRONT, WINDOW, SHED],
    "class:window|domain:light": [WINDOW, LAMP, ODD],
    "class:door, !area:Hall": [SHED],
    "class:door & !area:Hall, Front Door": [SHED, FRONT],
    "domain:sensor & !washing & !class:battery": [WARMTH, BATH],
    "!binary_sensor.*, !domain:sensor|light": [PLUG],
    "washing machine": [POWER, PLUG],
    "the washing machine, !Plug": [POWER],
    "Front Door & class:battery": [BATTERY],
    "batteries": [BATTERY],
    "upstairs lights": [LAMP],
    "bedroom temperature": [WARMTH],
    "主臥室": [WINDOW, LAMP, WARMTH],
    "主臥室的溫度": [WARMTH],
    "二樓燈": [LAMP],
    "class: r&d | LAB": [ODD],
    "domain:light & area:B&B, east|west": [ODD],
    "area:Hall|B&B, east|west, Plug": [FRONT, ODD, PLUG],
    "switch.*": [PLUG],
    "Washing machine done": [OWN],
    f"{OWN}|{LAMP}": [OWN, LAMP],
}


async def test_items_find_their_entities(home, mcp):
    for asked, found in FOUND.items():
        reply = await mcp.history(asked, period="total")
        assert (list(reply["entities"]), reply.get("problems")) == (found, None), asked


async def test_the_stored_form_selects_the_same(home, snapshot):
    catalog = await snapshot()
    for asked, found in FOUND.items():
        stored = resolve_items(catalog, [part.strip() for part in asked.split(",")]).stored
        assert Selector(stored).select(catalog.listings, catalog.traits) == sorted(found), asked


async def test_what_may_come_to_match_is_stored(home, snapshot):
    items = ["class:smoke", "label:Unused", "light.later", "fan.*"]
    found = resolve_items(await snapshot(), [*items, "area:Mars", "trombone"])
    assert found.stored == [item.lower() for item in items]
    assert [miss.fault for miss in found.misses if not miss.is_stored] == [
        Fault.UNKNOWN_VALUE,
        Fault.UNKNOWN_WORDS,
    ]


async def test_names_and_words_count_as_naming(home, snapshot):
    found = resolve_items(
        await snapshot(),
        ["class:window", "light.*", "batteries", "Plug", "machine & class:power", BATH],
    )
    assert found.named_ids == {BATTERY, POWER, PLUG, BATH}


async def test_what_matches_nothing_is_reported(home, mcp):
    for asked, part, cause, suggested in (
        ("floor:Upstars", "floor:Upstars", "no floor", "floor:Upstairs"),
        ("device:washing", "device:washing", "no device", "device:Washing machine"),
        ("class:door|windw", "class:windw", "no class", "class:window"),
        ("class:door, !area:Hll", "!area:Hll", "leaves nothing out", "area:Hall"),
        ("class:door, !Frnt Door", "!Frnt Door", "leaves nothing out", FRONT),
        ("class:door & area:Hall|Bedroom", "area:Bedroom", "this alternative", None),
        ("class:power & area:Hall", "class:power & area:Hall", "all of this", None),
        ("class:door|!window", "class:door|!window", "Not understood", None),
        ("class:door & !area:Hll", "area:Hll", "no area", "area:Hall"),
        ("class:door &", "class:door &", "both sides", None),
    ):
        problem = (await mcp.history(asked))["problems"][part]
        assert cause in problem["error"], asked
        assert suggested is None or suggested in problem["suggestions"], asked
    assert (await mcp.history("Plug, !domain:switch"))["success"] is False
    problem = (await mcp.history("Frnt Door"))["problems"]["Frnt Door"]
    assert problem["names"][FRONT] == "Front Door"


async def covered_by_advice(mcp, asked):
    """Return the note on an item, and what its advice adds."""
    first = await mcp.history(asked, period="total")
    (note,) = (note for note in first["notes"] if "incomplete" in note)
    second = await mcp.history(note.partition("replace it with: ")[2], period="total")
    assert "incomplete" not in notes_of(second)
    return note, set(second["entities"]) - set(first["entities"])


async def test_an_incomplete_selection_says_how_to_cover_the_rest(home, mcp):
    for asked, name, missed in (
        ("class:door", "Back door", {BACK}),
        ("class:moisture", "Hall leak", {LEAK}),
    ):
        note, added = await covered_by_advice(mcp, asked)
        assert (name in note, added) == (True, missed), asked


async def test_many_missed_entities_are_covered_without_their_ids(home, past, mcp):
    more = {f"binary_sensor.0x1{number}" for number in range(6)}
    for key in more:
        await past.write(key, [("08:00", "on")], friendly_name="Door", device_class="opening")
    note, added = await covered_by_advice(mcp, "class:door")
    assert more <= added
    assert "0x1" not in note


async def test_a_complete_selection_has_no_note(home, mcp):
    for asked in (
        "class:door|opening|garage",
        "class:door, !Back door",
        "class:window",
        "*",
        "*door*",
        "area:Hall",
    ):
        assert "incomplete" not in notes_of(await mcp.history(asked, period="total")), asked


async def test_a_snapshot_follows_the_home(
    hass, home, snapshot, area_registry, device_registry, entity_registry
):
    async def found(item):
        return resolve_items(await snapshot(), [item]).ids

    assert await found("area:Hall") == [FRONT]
    area_registry.async_update("hall", name="Lobby")
    assert await found("area:Lobby") == [FRONT]
    device_registry.async_update_device(entity_registry.async_get(PLUG).device_id, area_id="hall")
    assert await found("area:Lobby") == [FRONT, POWER, PLUG]
    entity_registry.async_update_entity(FRONT, area_id=None)
    assert await found("area:Lobby") == [POWER, PLUG]
    hass.states.async_set(LEAK, "on", {"device_class": "moisture"})
    assert await found("class:moisture") == [LEAK]
    hass.states.async_set(LEAK, "off", {"device_class": "moisture"})
    assert (await snapshot()).listings[LEAK].state.state == "off"


@pytest.mark.parametrize("options", [{"exposed_only": True}])
async def test_nothing_tells_of_what_is_not_exposed(hass, home, mcp, snapshot):
    await snapshot()
    for entity_id in hass.states.async_entity_ids():
        async_expose_entity(hass, "conversation", entity_id, entity_id == SHED)
    for hidden, absent in (
        ("floor:Upstairs", "floor:Upstairx"),
        ("label:Safety", "label:Safetx"),
        ("label:Unused", "label:Unusex"),
        ("device:Washing machine", "device:Washing machinx"),
        ("class:window", "class:smoke"),
        ("washing", "washinx"),
    ):
        reply = await mcp.history(hidden)
        assert str(reply).replace(hidden, absent) == str(await mcp.history(absent))
    assert "incomplete" not in notes_of(await mcp.history("*door*, class:door"))
