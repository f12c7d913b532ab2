"""Kinds follow the home, serve every feature, and are never guessed among several things."""

import pytest

from custom_components.ha_claude_mcp.home.access import Access
from custom_components.ha_claude_mcp.home.catalog import Catalog
from custom_components.ha_claude_mcp.home.resolve import resolve_items
from custom_components.ha_claude_mcp.home.selector import Selector
from custom_components.ha_claude_mcp.home.words import read_name
from homeassistant.components.energy.data import async_get_manager
from homeassistant.helpers import area_registry as ar, device_registry as dr, entity_registry as er
from homeassistant.helpers.translation import async_load_integrations
from scripts.harness.untidy.things import ENERGY, IDS, LABELS, of_kind
from tests.untidy import QUESTIONS, labels_in
from tests.watch import notes_of

HIDDEN = er.RegistryEntryHider.USER


@pytest.fixture
def pick(hass, hass_admin_user, untidy):
    async def pick(*items):
        catalog = await Catalog.async_snapshot(Access(hass, hass_admin_user, False))
        found = resolve_items(catalog, list(items))
        assert Selector(found.stored).select(catalog.listings, catalog.traits) == sorted(found.ids)
        return {LABELS.get(key, key) for key in found.ids}

    return pick


def edit(hass, label, **changes):
    er.async_get(hass).async_update_entity(IDS[label], **changes)


def edit_device(hass, label, **changes):
    device_id = er.async_get(hass).async_get(IDS[label]).device_id
    dr.async_get(hass).async_update_device(device_id, **changes)


@pytest.mark.parametrize(
    ("name", "meanings"),
    [
        ("Kühlschranktür", {"fridge", "door"}),
        ("Kuehlschranktuer", {"fridge", "door"}),
        ("Außentemperatur", {"outside", "temperature"}),
        ("Fenstertür", {"door"}),
        ("TEMPÉRATURE bureau", {"temperature", "office"}),
        ("lave-vaisselle", {"dishwasher"}),
        ("客廳溫度", {"living_room", "temperature"}),
        ("Motor Monitor", set()),
    ],
)
def test_a_name_is_read_in_any_language(name, meanings):
    assert {meaning for word in read_name(name).words for meaning in word.names} == meanings


async def test_what_is_stored_selects_what_was_found(pick):
    for english, _, arguments, expected in QUESTIONS:
        assert arguments or await pick(*english.split(", ")) == expected


async def test_other_languages_and_no_accents(pick):
    assert (
        await pick("température bureau") == await pick("temperature BUREAU") == {"Desk Temperature"}
    )
    assert await pick("thermometre") == of_kind("temperature")
    assert await pick("kind:Fenster") == of_kind("window")
    assert await pick("area:Keller|cellar & kind:leak") == {
        "Washing machine leak Moisture",
        "Boiler leak",
    }


async def test_cores_words_serve_a_language_that_the_vocabulary_lacks(hass, pick):
    hass.config.language = "ru"
    hass.config.top_level_components.add("binary_sensor")
    await async_load_integrations(hass, {"binary_sensor"})

    assert await pick("дверь") == of_kind("door")


async def test_a_term_can_be_negated(pick):
    powers = await pick("class:power")
    assert await pick("class:power & !Pulse") == powers - {"Pulse Power"}
    assert await pick("lights & !area:Garage|Bedroom & !Sofa") == {
        "Shelf LED strip",
        "Porch camera Floodlight",
    }


async def test_an_appliances_power_is_taken_by_its_class(pick):
    assert await pick("kind:appliance & class:power") == {
        *("Washing machine Power", "Spülmaschine Power", "go-eCharger Power", "Office Power"),
        *("Rack relay Switch 0 power", "Rack relay Switch 1 power"),
    }


async def test_show_as_and_hiding_win(hass, untidy, pick):
    for label, shown in (
        ("Kitchen window Door", "garage_door"),
        ("Bathroom contact Opening", "window"),
    ):
        edit(hass, label, device_class=shown)
        untidy(label, "off", {"device_class": shown})
    edit(hass, "Patio door Opening", hidden_by=HIDDEN)
    edit(hass, "Kitchen window Battery", hidden_by=HIDDEN)

    assert await pick("windows") == of_kind("window", "door|window") - {"Kitchen window Door"}
    assert "Patio door Opening" not in await pick("doors")
    assert await pick("kitchen batteries") & {
        "Kitchen window Battery",
        "Kitchen window Battery+",
        "Kitchen window Battery+ low",
    } == {"Kitchen window Battery+"}


async def test_a_group_stands_for_members_that_are_hidden(hass, pick):
    for label in ("Sofa LED strip", "Shelf LED strip"):
        edit(hass, label, hidden_by=er.RegistryEntryHider.INTEGRATION)
    edit(hass, "Living room", hidden_by=HIDDEN)

    assert await pick("living room lights") == {"Strips"}


async def test_an_areas_own_sensor_counts_whatever_else_is_known(hass, pick):
    ar.async_get(hass).async_update("office", temperature_entity_id=IDS["Office Temperature"])

    assert await pick("area:Office & kind:temperature") == {
        "Office Temperature",
        "Desk Temperature",
    }


async def test_an_areas_own_sensor_is_the_one_to_compare_with(watch, hass, untidy):
    ar.async_get(hass).async_update("office", temperature_entity_id=IDS["Office Temperature"])

    reply = await watch.create(
        "outside temperature", mode="while", only_if="outside temperature<temperature in the office"
    )

    assert reply["subscription"]["onlyIf"][0].endswith(f"<{IDS['Office Temperature']}")


@pytest.mark.parametrize(
    ("words", "cause", "candidates"),
    [
        (
            "pump",
            None,
            {
                "Heat pump",
                "Heat pump Supply temperature",
                "Heat pump DHW storage temperature",
                "Heat pump Electricity consumption",
            },
        ),
        ("mum", "Ambiguous", {"Mum's hall Motion", "Mum's kitchen Occupancy"}),
        ("done", "only", {"Washing machine done"}),
        (
            "garage temperature",
            "only",
            {
                "Garage door ESP32 temperature",
                "BYD Box Temperature",
                "Blue Lightning Inside temperature",
                "Blue Lightning Outside temperature",
            },
        ),
    ],
)
async def test_a_name_is_one_thing_or_an_error_with_the_candidates(
    untidy, mcp, words, cause, candidates
):
    reply = await mcp.history(words, view="now")

    if cause:
        assert cause in reply["error"]
        assert set(map(LABELS.get, reply["problems"][words]["suggestions"])) == candidates
    else:
        assert set(labels_in(reply)) == candidates


async def test_automations_are_selected_when_asked_for(watch, untidy):
    done = [IDS["Washing machine done"]]
    for words in ("washing machine automations", "Washing machine done"):
        assert labels_in(await watch.mcp.history(words, view="now")) == ["Washing machine done"]

    reply = await watch.create("washing machine", event_type="automation_failed")

    assert reply["subscription"]["entityFilter"] == done


async def test_a_subscription_saves_kinds_as_kinds_and_things_as_ids(watch, untidy):
    for words, stored in (
        ("Fenster", ["kind:window"]),
        ("doors and windows", ["kind:door|window"]),
        ("kitchen windows", ["kind:window & area:kitchen"]),
        ("doors & !garage door", [f"kind:door & !{IDS['Garage door']}"]),
        ("front door", [IDS["Front door contact Door"]]),
    ):
        reply = await watch.create(words, to_state="on")
        assert reply["subscription"]["entityFilter"] == stored


async def test_a_contact_of_unknown_use_is_named_where_it_is_left_out(untidy, mcp):
    assert "Bathroom contact Opening" in notes_of(await mcp.history("windows", view="now"))
    for words in (
        "doors, windows",
        "kitchen windows",
        "bathroom window",
        "class:battery",
        "*door*",
    ):
        assert "Bathroom contact" not in notes_of(await mcp.history(words, view="now")), words


async def test_a_subscription_follows_what_things_turn_out_to_be(watch, hass, untidy):
    await watch.subscribe("windows", to_state="open")

    edit_device(hass, "Bathroom contact Opening", name_by_user="Badfenster")
    edit_device(hass, "Kitchen window Door", name_by_user="Freezer")
    device_id = er.async_get(hass).async_get(IDS["Skylight"]).device_id
    er.async_get(hass).async_get_or_create(
        "sensor", "car", "1", device_id=device_id, translation_key="odometer"
    )
    for label, state in (
        ("Bathroom contact Opening", "on"),
        ("Kitchen window Door", "on"),
        ("Skylight", "open"),
    ):
        untidy(label, state)
    await watch.settle()

    assert watch.entity_ids == [IDS["Bathroom contact Opening"]]


async def test_a_thermostat_takes_over_from_a_rooms_last_sensor(watch, hass, untidy):
    await watch.subscribe("living room temperature", below=16)
    untidy("Radiator", "heat", {"current_temperature": 15})
    untidy("Radiator", "heat", {"current_temperature": 20})
    await watch.settle()
    assert watch.events == []

    edit_device(hass, "Lounge climate Temperature", area_id="hall")
    await watch.settle()
    untidy("Radiator", "heat", {"current_temperature": 15})
    await watch.settle()

    assert watch.entity_ids == [IDS["Radiator"]]


async def test_a_change_of_the_energy_dashboard_is_followed(watch, hass, untidy, pick):
    await watch.subscribe("appliances", above=1000)
    solar = {"type": "solar", "stat_energy_from": IDS["go-eCharger Total energy"]}

    await (await async_get_manager(hass)).async_update(
        {"energy_sources": [*ENERGY["energy_sources"], solar]}
    )
    await watch.wait(120, step=60)
    untidy("go-eCharger Power", 4000)
    untidy("Spülmaschine Power", 2000)
    await watch.settle()

    assert watch.entity_ids == [IDS["Spülmaschine Power"]]
    assert await pick("appliances") == of_kind("appliance") - {"go-eCharger Total energy"}


async def test_each_low_battery_is_told_once(watch, untidy):
    await watch.subscribe("batteries", below=20)
    await watch.wait(120, step=60)

    assert set(map(LABELS.get, watch.entity_ids)) == {
        "Kitchen window Battery",
        "Bedroom heating Battery",
        "Freezer sensor Battery state",
    }
    assert len(watch.events) == 3
