"""The `now` view: its filters, and the outline of a large selection."""

import json

import pytest

from homeassistant.helpers import (
    area_registry as ar,
    entity_registry as er,
    floor_registry as fr,
    label_registry as lr,
)

from .past import CELSIUS, NOW, POWER, iso, notes_of, pages_of

pytestmark = pytest.mark.freeze_time(NOW)

BATTERY = {"device_class": "battery", "unit_of_measurement": "%"}


@pytest.fixture
def put(past, hass):
    def put(entity_id, state, **attributes):
        hass.states.async_set(entity_id, str(state), attributes)

    return put


async def now(mcp, entity_id, **arguments):
    reply = await mcp.history(entity_id, view="now", **arguments)
    assert reply["success"], reply
    return reply


def ids_of(reply):
    return [row[0] for row in reply["rows"]]


def place(hass, entity_id, area, labels=()):
    domain, name = entity_id.split(".")
    registry = er.async_get(hass)
    registry.async_get_or_create(domain, "test", name, suggested_object_id=name)
    registry.async_update_entity(entity_id, area_id=area.id, labels=set(labels))


async def test_a_row_says_what_where_and_since_when(past, mcp, hass):
    place(hass, "sensor.x1", ar.async_get(hass).async_create("Bedroom"))
    await past.write("sensor.x1", [("07:00", 19), ("08:00", 20)], friendly_name="Air", **CELSIUS)
    reply = await now(mcp, "sensor.x1")
    assert reply["columns"] == [
        "entity_id",
        "name",
        "area",
        "class",
        "state",
        "unit",
        "since",
        "kind",
    ]
    assert reply["rows"] == [
        ["sensor.x1", "Air", "Bedroom", "temperature", "20", "°C", iso("08:00"), "temperature"]
    ]
    assert (reply["time"], reply["count"], reply["notes"]) == (iso("12:00"), 1, [])


async def test_a_state_filter_names_what_may_also_be_open(put, mcp):
    put("binary_sensor.front", "on", device_class="door")
    put("binary_sensor.back", "unavailable", device_class="door", friendly_name="Back door")
    put("binary_sensor.side", "off", device_class="door")
    put("cover.garage", "opening", device_class="garage")
    put("lock.shed", "jammed")
    put("lock.gate", "locked")
    items = "class:door|garage,domain:lock"
    reply = await now(mcp, items, state="on,open,unlocked")
    assert ids_of(reply) == ["binary_sensor.front"]
    for text in ("Back door (binary_sensor.back: unavailable)", "shed: jammed", "garage: opening"):
        assert text in notes_of(reply)
    assert "side" not in notes_of(reply)
    assert "gate" not in notes_of(reply)
    assert len(json.dumps(reply)) < 2000
    wider = await now(mcp, items, state="on,open,unlocked,jammed,opening,unavailable")
    assert wider["count"] == 4
    assert "Not in rows" not in notes_of(wider)


async def test_a_word_from_the_ui_is_read_as_meant_or_reported(put, mcp):
    put("binary_sensor.front", "on", device_class="door")
    put("binary_sensor.side", "off", device_class="door")
    put("binary_sensor.bare", "on")
    reply = await now(mcp, "binary_sensor.*", state="Open")
    assert ids_of(reply) == ["binary_sensor.front"]
    assert "never have such a state: bare (binary_sensor.bare: on)." in notes_of(reply)


@pytest.mark.parametrize(
    ("entity_id", "state", "word"),
    [
        ("lock.front", "unlocked", "open"),
        ("cover.garage", "opening", "on"),
        ("sensor.washer", "spinning", "running"),
    ],
)
async def test_a_near_miss_is_never_silent(put, mcp, entity_id, state, word):
    put(entity_id, state)
    reply = await now(mcp, entity_id, state=word)
    assert reply["rows"] == []
    assert state in notes_of(reply)


async def test_many_unavailable_entities_are_counted_and_can_be_listed(put, mcp):
    for number in range(40):
        put(f"light.lamp_{number}", "unavailable")
    put("button.never_pressed", "unknown")
    notes = notes_of(await now(mcp, "light.*,button.*", state="on"))
    assert "more (light). state=unavailable,unknown lists them." in notes
    assert len(notes) < 700
    assert (await now(mcp, "light.*", state="unavailable,unknown"))["count"] == 40


async def test_low_batteries(put, mcp):
    put("sensor.low", 7, **BATTERY)
    put("sensor.exact", 20, **BATTERY)
    put("sensor.dead", "unavailable", **BATTERY)
    put("sensor.cell", 3.1, device_class="battery", unit_of_measurement="V")
    put("sensor.said", "critical", device_class="battery")
    put("sensor.worded", "medium", device_class="battery")
    put("binary_sensor.low", "on", device_class="battery")
    put("binary_sensor.fine", "off", device_class="battery")
    reply = await now(mcp, "class:battery", below=20)
    assert ids_of(reply) == ["binary_sensor.low", "sensor.low", "sensor.said"]
    for text in ("sensor.dead: unavailable", "sensor.cell: 3.1 V", "sensor.worded: medium"):
        assert text in notes_of(reply)
    either = await now(mcp, "class:battery", below=20, state="unavailable,medium")
    assert ids_of(either) == [
        "binary_sensor.low",
        "sensor.dead",
        "sensor.low",
        "sensor.said",
        "sensor.worded",
    ]


async def test_bounds_are_applied_in_one_unit(put, mcp):
    put("sensor.kettle", 2, **POWER | {"unit_of_measurement": "kW"})
    put("sensor.lamp", 9, **POWER)
    put("sensor.air", 150, device_class="aqi", unit_of_measurement="AQI")
    reply = await now(mcp, "class:power", above=100)
    assert ids_of(reply) == ["sensor.kettle"]
    assert "compared in W" in notes_of(reply)
    assert "in each of AQI, W" in notes_of(await now(mcp, "class:power|aqi", above=100))


async def test_an_attribute_stands_in_for_the_state(put, mcp):
    put("climate.hall", "heat", current_temperature=17, hvac_action="heating")
    put("climate.loft", "heat", current_temperature=22, hvac_action="idle")
    put("climate.shed", "off", access_token="abc")
    put("climate.barn", "unavailable")
    reply = await now(mcp, "climate.*", attribute="current_temperature", below=18)
    assert reply["rows"] == [["climate.hall", "hall", "17", "temperature"]]
    assert "lack this attribute now: shed" in notes_of(reply)
    assert "climate.barn: unavailable" in notes_of(reply)
    heating = await now(mcp, "climate.*", attribute="hvac_action", state="heating")
    assert ids_of(heating) == ["climate.hall"]
    wrong = await now(mcp, "climate.hall,climate.shed", attribute="action")
    assert "include: current_temperature, hvac_action." in notes_of(wrong)


async def test_secrets_are_withheld_also_from_filters(put, mcp):
    put("input_text.alarm_code", "4711")
    put("sensor.feed", "ok", url="http://cam/?token=4711")
    for arguments in ({}, {"state": "1"}, {"above": 1}, {"attribute": "url"}):
        reply = await now(mcp, "input_text.*,sensor.feed", **arguments)
        assert "4711" not in json.dumps(reply)
    reply = await mcp.history("input_text.alarm_code", view="now", state="4711")
    assert "Withheld" in reply["error"]


async def test_what_has_no_present_state_is_a_problem(put, mcp):
    put("light.hall", "on")
    reply = await mcp.history("light.hal", view="now")
    assert "No present state" in reply["error"]
    assert reply["problems"]["light.hal"]["suggestions"] == ["light.hall"]


async def test_a_large_selection_leads_with_an_outline_and_pages_through_all(put, mcp, hass):
    floor = fr.async_get(hass).async_create("Upstairs")
    area = ar.async_get(hass).async_create("主臥室", floor_id=floor.floor_id)
    ar.async_get(hass).async_create("Empty")
    label = lr.async_get(hass).async_create("Cosy")
    ids = sorted(f"sensor.t{number}" for number in range(300))
    for entity_id in ids[:3]:
        place(hass, entity_id, area, [label.label_id])
    for entity_id in ids:
        put(entity_id, 20, **CELSIUS)
    pages = await pages_of(mcp, "sensor.*", view="now")
    assert pages[0]["outline"] == {
        "floors": {"Upstairs": 3},
        "areas": {"主臥室": 3},
        "labels": {"Cosy": 3},
        "kinds": {"temperature": 300},
        "classes": {"temperature": 300},
        "domains": {"sensor": 300},
        "areas_by_floor": {"Upstairs": ["主臥室"]},
    }
    assert [entity_id for page in pages for entity_id in ids_of(page)] == ids
    assert not any("outline" in page for page in pages[1:])
    narrowed = await now(mcp, "floor:Upstairs & area:主臥室 & label:Cosy", limit=2)
    assert (ids_of(narrowed), narrowed["count"]) == (ids[:2], 3)
    assert "outline" not in narrowed


async def test_the_outline_is_bounded(put, mcp):
    for number in range(300):
        put(f"sensor.s{number}", "\x01" * 255, device_class=f"{number}{'x' * 200}")
    reply = await now(mcp, "*")
    assert len(json.dumps(reply["outline"])) < 2000
    assert "smallest classes" in notes_of(reply)


async def test_the_outline_counts_only_what_the_caller_may_read(put, mcp, hass, hass_admin_user):
    place(hass, "lock.safe", ar.async_get(hass).async_create("Vault"))
    put("lock.safe", "jammed")
    for number in range(300):
        put(f"light.lamp_{number}", "on")
    hass_admin_user.groups = []
    hass_admin_user.mock_policy({"entities": {"domains": {"light": True}}})
    reply = await now(mcp, "*", state="on")
    assert (reply["outline"]["domains"], reply["outline"]["areas"]) == ({"light": 300}, {})
    assert "safe" not in json.dumps(reply)


async def test_the_heating_says_what_it_is_set_to(put, mcp):
    put("automation.heating_schedule", "on")
    put("climate.x1", "heat", temperature=21, current_temperature=19.5, hvac_action="idle")
    reply = await now(mcp, "heating")
    assert ids_of(reply) == ["climate.x1"]
    assert [row[reply["columns"].index("detail")] for row in reply["rows"]] == [
        "hvac_action: idle; current_temperature: 19.5; temperature (set to): 21",
    ]
    put("climate.x1", "unavailable", temperature=21)
    assert "detail" not in (await now(mcp, "heating"))["columns"]


async def test_electricity_finds_meters_and_power(put, mcp):
    put("sensor.x1", 5, **POWER)
    put("sensor.x2", 5, device_class="energy")
    put("sensor.x3", 5, **CELSIUS)
    assert ids_of(await now(mcp, "electricity")) == ["sensor.x1", "sensor.x2"]


async def test_no_rows_says_how_many_were_checked(put, mcp):
    put("light.a", "off")
    put("light.b", "off")
    put("light.c", "unavailable")
    assert "2 checked, and none" in notes_of(await now(mcp, "domain:light", state="on"))


async def test_unknown_words_say_how_to_go_on(put, mcp):
    put("media_player.bravia", "off")
    assert "kind: or class:" in notes_of(await mcp.history("tv", view="now"))
    assert ids_of(await now(mcp, "domain:media_player")) == ["media_player.bravia"]


async def test_what_was_only_swept_up_is_not_named(hass, past, mcp):
    hass.states.async_set("sensor.attic", "31", {"unit_of_measurement": "°C"})
    hass.states.async_set("sensor.cellar", "cool")
    few = await mcp.history("*", view="now", above=25)
    for number in range(3):
        hass.states.async_set(f"sensor.mode_{number}", "idle")

    many = await mcp.history("*", view="now", above=25)

    assert "sensor.cellar" in notes_of(few)
    assert (many["count"], many["notes"]) == (1, [])
