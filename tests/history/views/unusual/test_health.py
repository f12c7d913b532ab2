"""What is offline, low on battery or failing."""

from datetime import UTC

import pytest

from custom_components.ha_claude_mcp.history.api import Limit, Portion, Query, Window, async_unusual
from custom_components.ha_claude_mcp.home.access import Access
from homeassistant.components.homeassistant.exposed_entities import async_expose_entity
from homeassistant.const import EntityCategory
from homeassistant.helpers import area_registry as ar, device_registry as dr, entity_registry as er
from homeassistant.setup import async_setup_component

from ...past import DAY, HOUR, NOW, at, between, iso, notes_of, pages_of
from .asking import add_device, ask, found, rows_of

pytestmark = pytest.mark.freeze_time(NOW)

BATTERY = {"device_class": "battery", "unit_of_measurement": "%"}


async def test_a_device_that_is_offline_has_one_row(past, hass, entry, mcp):
    add_device(hass, entry, "Shed plug", "switch.shed", "sensor.shed")
    for entity_id, state in (("switch.shed", "on"), ("sensor.shed", 3)):
        await past.write(entity_id, [("01:00", state), ("08:00", "unavailable")])
    await past.write("light.blip", [("01:00", "on"), ("11:55", "unavailable")])
    await past.write("light.back", [("01:00", "unavailable"), ("09:00", "off")])

    [row] = rows_of(await ask(mcp))

    assert (row["name"], row["finding"], row["since"]) == ("Shed plug", "offline", iso("08:00"))
    assert "1 more" in row["detail"]
    assert await found(mcp, **between("02:00", "07:00")) == [("light.back", "offline")]


@pytest.mark.parametrize(("hours", "is_found"), [(9, False), (40, True)])
async def test_what_is_offline_every_night_stands_out_only_after_longer(past, mcp, hours, is_found):
    gone = at(NOW) - hours * HOUR
    nights = [gone - day * DAY for day in (4, 3, 2, 1)]
    rows = [row for t in nights for row in ((t, "unavailable"), (t + 10 * HOUR, "off"))]
    await past.write("media_player.tv", [*rows, (gone, "unavailable")])

    reply = await ask(mcp)

    assert reply["count"] == is_found
    assert ("often are for as long: tv" in notes_of(reply)) is not is_found


async def test_low_batteries_come_lowest_first_without_those_that_get_charged(past, mcp):
    await past.write("sensor.lock", [("01:00", 16), ("02:00", 15), ("03:00", 9)], **BATTERY)
    await past.write("sensor.fine", [("01:00", 16)], **BATTERY)
    levels = enumerate((20, 60, 100, 40, 5))
    await past.write("sensor.phone", [(f"0{hour}:00", level) for hour, level in levels], **BATTERY)
    await past.write("binary_sensor.smoke", [("01:00", "on")], device_class="battery")
    cycle = enumerate((*range(10, 90), *range(90, 9, -1)))
    await past.write("sensor.byd", [(at("01:00") + 60 * n, level) for n, level in cycle], **BATTERY)
    # It was replaced, and is soon flat again.
    levels = enumerate((12, 100, 99, 100, 50, 3))
    await past.write("sensor.cold", [(f"0{hour}:00", level) for hour, level in levels], **BATTERY)

    rows = rows_of(await ask(mcp))

    assert [(row["entity_id"], row["value"], row["since"], row["detail"]) for row in rows] == [
        ("sensor.cold", 3, iso("05:00"), None),
        ("sensor.lock", 9, iso("02:00"), None),
        ("binary_sensor.smoke", "low", iso("01:00"), "may have begun earlier"),
    ]


async def test_failed_runs_are_counted(past, hass, freezer, mcp):
    trigger = {"trigger": "event", "event_type": "dusk"}
    actions = {"bad": {"stop": "No luck", "error": True}, "good": {"stop": "Done"}}
    config = [
        {"id": name, "alias": name, "triggers": trigger, "actions": [action]}
        for name, action in actions.items()
    ]
    assert await async_setup_component(hass, "automation", {"automation": config})
    for _ in range(2):
        hass.bus.async_fire("dusk")
        await hass.async_block_till_done()
        freezer.tick(60)

    [row] = rows_of(await ask(mcp))

    assert (row["entity_id"], row["finding"], row["value"]) == ("automation.bad", "failed", 2)
    assert "No luck" in row["detail"]


async def test_an_empty_table_says_how_much_was_checked(past, mcp):
    await past.write("sensor.a", [("01:00", "fine")])
    await past.write("sensor.excluded", [("01:00", "fine")])

    reply = await ask(mcp, "sensor.a,sensor.excluded,sensor.gone")

    assert "Nothing found. Checked 2," in notes_of(reply)
    assert "Not recorded, so not compared with their past: excluded." in notes_of(reply)
    assert list(reply["problems"]) == ["sensor.gone"]


async def test_many_findings_come_in_pages(past, hass, mcp):
    for number in range(250):
        hass.states.async_set(f"light.l{number}", "unavailable", timestamp=at("01:00") + number)
    await past.settle()

    pages = await pages_of(mcp, "*", view="unusual")

    assert len(pages) > 1
    ids = [row[0] for page in pages for row in page["rows"]]
    assert ids == [f"light.l{number}" for number in reversed(range(250))]


async def test_what_is_not_exposed_is_neither_found_nor_counted(past, hass, entry):
    assert await async_setup_component(hass, "homeassistant", {})
    add_device(hass, entry, "Plug", "switch.shown", "switch.hidden")
    for entity_id in ("switch.shown", "switch.hidden", "automation.shown"):
        await past.write(entity_id, [("01:00", "unavailable")])
        async_expose_entity(hass, "conversation", entity_id, "shown" in entity_id)
    query = Query(items=["*"], window=Window(at("00:00"), at(NOW), UTC))

    unusual = await async_unusual(Access(hass, None, True), query, Portion())

    assert {(item.entity_id, item.others) for item in unusual.findings} == {
        ("switch.shown", ()),
        ("automation.shown", ()),
    }
    assert unusual.checked == 2
    assert list(unusual.limits[Limit.TRACES_WITHHELD]) == ["automation.shown"]


async def test_an_area_is_checked_with_its_diagnostic_batteries(past, hass, entry, mcp):
    add_device(hass, entry, "Alarm", "binary_sensor.smoke", "sensor.cell")
    area, registry = ar.async_get(hass).async_create("Attic"), er.async_get(hass)
    cell = registry.async_update_entity("sensor.cell", entity_category=EntityCategory.DIAGNOSTIC)
    dr.async_get(hass).async_update_device(cell.device_id, area_id=area.id)
    await past.write("binary_sensor.smoke", [("01:00", "off")])
    await past.write("sensor.cell", [("01:00", 4)], **BATTERY)
    await past.write("light.hall", [("01:00", "off")])

    assert await found(mcp, "area:Attic") == [("sensor.cell", "low_battery")]
    assert await found(mcp, "*,!area:Attic") == []
