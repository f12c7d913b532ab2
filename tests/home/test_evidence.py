"""Small homes in which one word, or one neighbour, could mislead."""

import pytest
from pytest_homeassistant_custom_component.common import MockConfigEntry

from homeassistant.components.homeassistant.exposed_entities import async_expose_entity
from homeassistant.helpers import entity_registry as er
from scripts.harness.guests.untidy_devices import install
from scripts.harness.untidy.things import (
    DIAGNOSTIC,
    Part,
    air,
    battery,
    binary,
    degrees,
    device,
    energy,
    lamp,
    plan,
    power,
    sensor,
    thermostat,
)


@pytest.fixture
def build(hass):
    """Returns what installs some devices, and gives their entities' ids by name."""

    def build(*devices):
        source = MockConfigEntry()
        source.add_to_hass(hass)
        entities = plan("en", devices=devices)
        install(hass, source, entities)
        return {item["attributes"]["friendly_name"]: item["entity_id"] for item in entities}

    return build


async def names(mcp, words, **arguments):
    reply = await mcp.history(words, view="now", **arguments)
    return {row[1] for row in reply["rows"]}


def one(name, *parts, area=None):
    return device(name, area, "esphome", *parts)


def report(hass, entity_id, state):
    hass.states.async_set(entity_id, state, hass.states.get(entity_id).attributes)


async def test_each_contact_of_a_panel_is_a_door_of_its_own(build, mcp):
    zones = (
        "Front door",
        "Back door",
        "Door",
        "Haustür",
        "Gate",
        "Bike shed door",
        "Skylight",
        "Window",
    )
    heap = sensor("Free heap", "data_size", 9000, "B", category=DIAGNOSTIC)
    build(
        one(
            "Panel",
            *(binary(name, "door", key="zone") for name in zones),
            binary("Freezer", "door"),
            heap,
        )
    )

    assert await names(mcp, "doors and windows") == {f"Panel {name}" for name in zones}


async def test_a_word_in_a_name_does_not_take_a_door_from_the_house(build, mcp):
    doors = (
        "Two Car Garage",
        "Drive Gate",
        "Zone Four",
        "Porta nas traseiras",
        "Coffee Nook Window",
        "Window above dishwasher",
        "Door by the fridge",
        "Boiler room door",
    )
    others = ("Fridge", "Mailbox Aqara", "Kühlschrank Keller", "Freezer drawer door")
    build(
        *(one(name, binary(None, "door")) for name in (*doors, *others)),
        one("Volet garage", Part("cover", None, "closed", "garage")),
        one("Ecobee", thermostat(20), binary("Patio contact", "door")),
        one("Gun safe", binary(None, "opening", shown_as="door")),
    )

    assert await names(mcp, "doors and windows") == {
        *doors,
        "Volet garage",
        "Ecobee Patio contact",
        "Gun safe",
    }


async def test_a_leak_sensor_may_be_named_after_whatever_could_leak(build, mcp):
    leaks = (
        "Under Rain Shower",
        "Regendusche",
        "Regenwasserpumpe Keller",
        "Sprinkler Riser",
        "Plant Room",
        "Rain barrel",
    )
    others = ("Rain", "Rain sensor roof", "Regensensor Garten", "Soil moisture", "Weather station")
    build(*(one(name, binary(None, "moisture")) for name in (*leaks, *others)))

    assert await names(mcp, "leak") == {*leaks}


async def test_a_sensor_with_no_class_is_a_hazard_only_if_its_name_plainly_says_so(build, mcp):
    hazards = (
        "Cellar leak",
        "Leak under the sink",
        "Wassermelder Spüle",
        "Smoke alarm",
        "Fire alarm hall",
    )
    others = (
        "Fire TV playing",
        "Gas fire",
        "Feuerwehr Einsatz",
        "Garden flood active",
        "Leak valve closed",
        "Leak protection",
        "Co working day",
    )
    build(
        one(None, *(binary(name, None) for name in (*hazards, *others))),
        one(
            "Nest",
            binary("Smoke", "smoke"),
            binary("Smoke chamber dirty", "problem"),
            binary("Smoke status", None),
        ),
    )

    assert await names(mcp, "kind:hazard") == {*hazards, "Nest Smoke"}


async def test_a_hazards_class_on_something_harmless_is_no_hazard(build, mcp):
    harmless = {
        "Leaf wetness": "moisture",
        "Mop attached": "moisture",
        "Smoke alarm muted": "smoke",
        "Smoke detector fault": "smoke",
        "Boiler flame": "gas",
    }
    real = {"Water heater": "moisture", "Test room smoke": "smoke", "Boiler": "gas"}
    build(one(None, *(binary(*pair) for pair in (harmless | real).items())))

    assert await names(mcp, "hazards") == {*real}


async def test_a_hazards_word_takes_all_though_one_has_that_name(build, watch):
    build(one("Leak", binary(None, "moisture")), one("Sink", binary(None, "moisture")))

    assert (await watch.create("leak", to_state="wet"))["subscription"]["entityFilter"] == [
        "kind:leak"
    ]


async def test_an_area_named_after_a_door_is_not_the_door(build, watch):
    ids = build(one("Porch", lamp(), area="Front Door"))

    reply = await watch.mcp.manage(
        "create", name="Door", event_type="state_changed", entity_filter="front door", to_state="on"
    )

    assert (reply["success"], reply["suggestions"]) == (False, [ids["Porch"]])


async def test_phrases_as_people_say_them(build, mcp):
    build(
        one("Aqara", *air(20, 50), area="Dining Room"),
        one("Nuki", Part("lock", None, "locked")),
        one("Nest", binary("CO", "carbon_monoxide")),
        one("Robbie", Part("vacuum", None, "docked"), sensor("Mop pad", None, "installed", None)),
        one("Side", binary("Garage door", "door")),
        one("Opener", Part("cover", None, "closed", "garage")),
        device("Pixel", None, "mobile_app", battery(50)),
        device(
            "Sky", None, "met", Part("weather", None, "sunny"), degrees(9), degrees(5, "Dew point")
        ),
    )

    for words, found in (
        ("dining room temperature", "Aqara Temperature"),
        ("room temperature", "Aqara Temperature"),
        ("door locks", "Nuki"),
        ("CO detectors", "Nest CO"),
        ("Staubsauger", "Robbie"),
        ("Robbie's", "Robbie"),
        ("garage door", "Opener"),
        ("phone battery", "Pixel Battery"),
        ("température extérieure", "Sky Temperature"),
    ):
        assert await names(mcp, words) == {found}, words


async def test_a_thermostat_is_read_as_a_temperature_only_where_the_kind_selects_it(build, mcp):
    ids = build(one("Hall temperature", thermostat(21), area="Hall"))

    for words, state in (
        ("temperatures", "21"),
        ("Hall temperature", "heat"),
        (ids["Hall temperature"], "heat"),
    ):
        reply = await mcp.history(words, view="now")
        assert reply["rows"][0][reply["columns"].index("state")] == state, words


async def test_electricity_is_the_grids_too(build, mcp):
    build(one("Grid", energy()), one("Plug", energy(), energy("Energy today")))

    assert await names(mcp, "electricity") == {"Grid Energy", "Plug Energy"}


async def test_a_devices_name_is_that_device_and_not_its_area(build, mcp):
    build(
        one("Cellar sensor", *air(12, 70), area="Cellar"),
        one("Pump", binary(None, "moisture"), area="Cellar"),
    )

    assert await names(mcp, "cellar sensor") == {
        "Cellar sensor Temperature",
        "Cellar sensor Humidity",
    }


def with_stand_ins(build):
    return build(
        one(
            "Garage",
            Part("cover", "Door", "open", "garage"),
            binary("Contact", "garage_door", "on"),
        ),
        one("Remote", battery(5), binary("Battery low", "battery", "on")),
        one("Aqara", *air(20, 50), area="Hall"),
        one("Heating", thermostat(21), area="Hall"),
        one("Bulb", lamp()),
        device(None, None, "group", lamp(name="Chandelier", members=("Bulb",))),
        one("Plug", power(), energy()),
    )


@pytest.mark.parametrize("options", [{"exposed_only": True}])
async def test_what_is_not_exposed_stands_for_nothing(hass, build, watch):
    ids = with_stand_ins(build)
    exposed = {"Garage Contact", "Remote Battery low", "Heating", "Chandelier", "Plug Power"}
    for name, entity_id in ids.items():
        async_expose_entity(hass, "conversation", entity_id, name in exposed)

    assert await names(watch.mcp, "kind:door|battery|temperature|light|appliance") == exposed
    await watch.subscribe("batteries", below=20)
    await watch.subscribe("lights", name="Lit", to_state="on", only_if="doors=open")
    report(hass, ids["Chandelier"], "on")
    await watch.settle()
    assert watch.entity_ids == [ids["Remote Battery low"], ids["Chandelier"]]


async def test_a_group_of_hazards_stands_for_a_hidden_member_also_after_a_reload(
    hass, build, watch
):
    ids = build(
        one("Hall", binary(None, "smoke", hidden_by="integration")),
        one("Attic", binary(None, "smoke")),
        device(None, None, "group", binary("Upstairs", "smoke", members=("Hall", "Attic"))),
    )
    await watch.subscribe("smoke", to_state="on")
    attributes = hass.states.get(ids["Upstairs"]).attributes
    # An entity that is away has none of its extra attributes.
    await watch.set(ids["Upstairs"], "unavailable", device_class="smoke")
    await watch.reload()

    hass.states.async_set(ids["Upstairs"], "on", attributes)
    await watch.settle()

    assert watch.entity_ids == [ids["Upstairs"]]


async def test_a_registered_class_counts_in_any_case_while_the_state_has_none(hass, mcp):
    entry = er.async_get(hass).async_get_or_create(
        "binary_sensor", "test", "a1", original_device_class="Smoke"
    )
    hass.states.async_set(entry.entity_id, "unavailable", {"friendly_name": "A1"})

    assert await names(mcp, "class:smoke") == await names(mcp, "kind:smoke") == {"A1"}
