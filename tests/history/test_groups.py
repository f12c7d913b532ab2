"""`group_by`: amounts add up, measurements are averaged, and nothing counts twice."""

from itertools import groupby
from random import Random
from statistics import fmean

import pytest

from custom_components.ha_claude_mcp.history.groups import group
from homeassistant.helpers import area_registry as ar, device_registry as dr, entity_registry as er
from homeassistant.setup import async_setup_component

from .columns import column
from .energy.dashboard import set_up, source, write_hours
from .energy.priced import PricedHome, grid
from .oracle import STEP, close, minutes
from .past import (
    CELSIUS,
    DAY,
    ENERGY,
    HOUR,
    NOW,
    POWER,
    at,
    between,
    details_of,
    iso,
    notes_of,
    pages_of,
)
from .test_properties import SEEDS, random_rows, shrink_slices
from .views.unusual.asking import add_device

pytestmark = pytest.mark.freeze_time(NOW)

MORNING = between("2026-02-17T06:00+08:00", "2026-02-17T10:00+08:00")


@pytest.fixture
async def energy(hass, past):
    assert await async_setup_component(hass, "energy", {})


def place(hass, area, *entity_ids):
    entities = er.async_get(hass)
    for entity_id in entity_ids:
        domain, name = entity_id.split(".")
        if not entities.async_get(entity_id):
            entities.async_get_or_create(domain, "test", name, suggested_object_id=name)
        entities.async_update_entity(
            entity_id, area_id=ar.async_get(hass).async_get_or_create(area).id
        )


async def groups(mcp, items, by="all", **arguments):
    reply = await mcp.history(items, group_by=by, **MORNING | arguments)
    assert reply["success"], reply
    return reply["entities"]


async def meter(past, entity_id, kwh, **attributes):
    rows = [("05:00", 100), ("07:30", 100 + kwh)]
    await past.write(entity_id, rows, **ENERGY | attributes)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", ["meter", "measurement", "discrete"])
async def test_a_group_agrees_with_the_oracle(past, mcp, monkeypatch, kind, seed):
    random = Random(f"{kind} {seed}")
    first = int(at("2026-02-12"))
    gaps = 0 if kind == "discrete" else 0.12
    history = {
        f"sensor.x{n}": random_rows(random, kind, first, first + 3 * DAY, gaps=gaps)
        for n in range(3)
    }
    for entity_id, rows in history.items():
        await past.write(entity_id, rows, **{"meter": ENERGY, "measurement": CELSIUS}.get(kind, {}))

    def expected(windows, before):
        valid = [[minute for minute in window if minute.is_valid] for window in windows]
        if kind == "meter":
            steps = [(float(m.before or m.state), float(m.state)) for item in valid for m in item]
            change = sum(new if new < 0.9 * old else new - old for old, new in steps)
            return {"change": close(change) if any(valid) else None}
        if kind == "measurement":
            values = [[float(minute.state) for minute in item] for item in valid if item]
            if not values:
                return {"mean": None}
            low, high = min(map(min, values)), max(map(max, values))
            return {"mean": close(fmean(map(fmean, values))), "min": low, "max": high}
        held = [{minute.state for minute in moment} for moment in zip(*windows, strict=True)]
        runs = [is_on for is_on, _ in groupby("on" in states for states in [before, *held])]
        return {"on_seconds": STEP * sum("on" in it for it in held), "on_count": sum(runs[1:])}

    for period in ("hour", "day", "5minute"):
        shrink_slices(random, monkeypatch)
        start = first + DAY // 2 + HOUR * random.randrange(12)
        end = start + DAY + STEP * random.randrange(1000)
        pages = await pages_of(
            mcp, "sensor.x*", **between(start, end), group_by="all", period=period
        )

        entity, rows = pages[0]["entities"]["all"], details_of(pages, "all")
        windows = [minutes(item, start, end) for item in history.values()]
        summary = entity["summary"]
        summary |= {f"on_{key}": it for key, it in summary.get("states", {}).get("on", {}).items()}
        wanted = expected(windows, {window[0].before for window in windows})
        assert {key: summary[key] for key in wanted} == wanted
        assert entity["members"] == list(history)
        edges = [max(start, at(row[0])) for row in rows] + [end]
        assert edges[0] == start
        for row, low, high in zip(rows, edges, edges[1:], strict=False):
            parts = [it[int(low - start) // STEP : int(high - start) // STEP] for it in windows]
            wanted = expected(parts, {part[0].before for part in parts})
            cells = dict(zip(entity["buckets"]["columns"], row, strict=True))
            assert {key: cells[key] for key in wanted} == wanted, row


async def test_which_room_uses_most(hass, entry, past, mcp):
    add_device(
        hass, entry, "Oven", "sensor.oven_energy", "sensor.oven_power", "sensor.oven_energy_today"
    )
    place(hass, "Kitchen", "sensor.kettle_power")
    oven = er.async_get(hass).async_get("sensor.oven_energy").device_id
    dr.async_get(hass).async_update_device(oven, area_id="kitchen")
    place(hass, "Office", "sensor.desk_energy", "sensor.house_energy")
    await meter(past, "sensor.oven_energy", 2, friendly_name="Oven Energy")
    await meter(past, "sensor.oven_energy_today", 2, friendly_name="Oven Energy today")
    await past.write("sensor.oven_power", [("05:00", 500)], **POWER, friendly_name="Oven Power")
    await past.write("sensor.kettle_power", [("05:00", 250)], **POWER, friendly_name="Kettle Power")
    await meter(past, "sensor.desk_energy", 2500, unit_of_measurement="Wh", friendly_name="Desk")
    await meter(past, "sensor.house_energy", 9, friendly_name="Whole house energy")
    await meter(past, "sensor.dryer_energy", 1, friendly_name="Dryer")

    for items in ("appliances", "*", "class:energy|power"):
        rooms = await groups(mcp, items, "area", sort="-energy_kwh")

        assert {key: room["sort_value"] for key, room in rooms.items()} == {
            "area:kitchen": 3,
            "area:office": 2.5,
            "area:(none)": 1,
        }
        assert rooms["area:kitchen"]["name"] == "Kitchen"
        assert set(rooms["area:kitchen"]["members"]) == {
            "sensor.oven_energy",
            "sensor.kettle_power",
        }
        assert rooms["area:kitchen"]["summary"]["mean_watts"] == 750
    named = await mcp.history("sensor.house_energy, sensor.dryer_energy", group_by="all", **MORNING)
    assert named["entities"]["all"]["summary"]["change"] == 9
    assert "twice: sensor.dryer_energy" in notes_of(named)


async def test_a_device_within_another_counts_once(hass, energy, past, mcp):
    place(hass, "Kitchen", "sensor.circuit", "sensor.oven")
    place(hass, "Cellar", "sensor.freezer")
    for name, kwh in (("circuit", 10), ("oven", 4), ("freezer", 1)):
        await meter(past, f"sensor.{name}", kwh)
    parts = [
        {"stat_consumption": f"sensor.{name}", "included_in_stat": "sensor.circuit"}
        for name in ("oven", "freezer")
    ]
    await set_up(hass, devices=[{"stat_consumption": "sensor.circuit"}, *parts])

    rooms = await groups(mcp, "energy:devices", "area")

    assert {key: room["summary"]["change"] for key, room in rooms.items()} == {
        "area:kitchen": 9,
        "area:cellar": 1,
    }
    assert (await groups(mcp, "energy:devices"))["all"]["summary"]["change"] == 10


async def test_a_sum_with_no_data_holds_none_of_its_parts(hass, energy, past, mcp):
    place(hass, "Garage", "sensor.circuit", "sensor.freezer")
    place(hass, "Kitchen", "sensor.oven")
    await past.write("sensor.circuit", [("11:00", 100)], **ENERGY)
    await meter(past, "sensor.freezer", 1)
    await meter(past, "sensor.oven", 5)
    oven = {"stat_consumption": "sensor.oven", "included_in_stat": "sensor.circuit"}
    others = ({"stat_consumption": f"sensor.{name}"} for name in ("circuit", "freezer"))
    await set_up(hass, devices=[*others, oven])

    assert (await groups(mcp, "energy:devices", "area"))["area:garage"]["summary"]["change"] == 1
    assert (await groups(mcp, "energy:devices"))["all"]["summary"]["change"] == 6


WATER = {"unit_of_measurement": "m³", "device_class": "water"}


@pytest.mark.parametrize(
    ("device", "meters", "attributes", "change"),
    [
        (
            "P1 meter",
            {"Energy import": 5, "Energy import tariff 1": 3, "Energy import tariff 2": 2},
            {},
            5,
        ),
        ("P1 meter", {"Energy import tariff 1": 3, "Energy import tariff 2": 2}, {}, 5),
        ("P1 meter", {"Energy import": 5, "Energy export": 1}, {}, None),
        ("Water meter", {"Today": 2, "This month": 2}, WATER, 2),
        ("Water meter", {"Hot": 2, "Cold": 3}, WATER, 5),
        ("Inverter", {"Total yield": 2, "Daily production": 2}, {}, 2),
        ("Water meter", {"Hot today": 2, "Cold today": 3, "Hot week": 2, "Cold week": 3}, WATER, 5),
        ("Water meter", {"Cold total": 3, "Hot today": 2}, WATER, 5),
        ("Water meter", {"Last month": 0, "This month": 2}, WATER, 2),
        ("Water meter", {"Reading": 2, "Used today": 2}, WATER, 2),
        ("", {"Water": 2, "Water daily": 2}, WATER, 2),
        ("", {"Dryer energy": 2, "Dryer energy daily": 2}, {}, 2),
        ("", {"Whole house energy": 9, "Grid import": 6, "Solar production": 3}, {}, None),
        ("", {"Grid clamp energy": 9, "Dryer energy": 2}, {}, 2),
        ("", {"Gas meter energy": 50, "Dryer energy": 2}, {}, 2),
    ],
)
async def test_each_flow_counts_once_and_only_with_its_like(
    hass, entry, past, mcp, device, meters, attributes, change
):
    ids = [f"sensor.m{number}" for number in range(len(meters))]
    if device:
        add_device(hass, entry, device, *ids)
    for entity_id, (name, amount) in zip(ids, meters.items(), strict=True):
        await meter(past, entity_id, amount, **attributes, friendly_name=f"{device} {name}".strip())

    assert (await groups(mcp, "sensor.m*"))["all"]["summary"].get("change") == change


@pytest.mark.parametrize(("power", "change"), [("1", 5), ("2", 5.4)])
async def test_a_channel_with_only_a_power_is_no_copy_of_another(
    hass, entry, past, mcp, power, change
):
    add_device(hass, entry, "Clamp", "sensor.m0", "sensor.m1")
    await meter(past, "sensor.m0", 5, friendly_name="Clamp Channel 1 energy")
    await past.write(
        "sensor.m1",
        [(at("00:00") - 9 * DAY, 100)],
        **POWER,
        friendly_name=f"Clamp Channel {power} power",
    )

    for items in ("sensor.m0, sensor.m1", "kind:appliance"):
        assert (await groups(mcp, items))["all"]["summary"]["change"] == pytest.approx(change)


async def test_a_member_that_has_stopped_is_named_and_spoils_no_comparison_or_ranking(past, mcp):
    await write_hours(past, "utility:a", "2026-01-05", [1] * 24 * 7)
    await write_hours(past, "utility:b", "2026-01-05", [2] * 24 * 5)
    week, days = between("2026-01-05", "2026-01-12"), between("2026-01-09", "2026-01-12")

    least = await mcp.history(
        "utility:*", group_by="all", **week, period="day", sort="change", limit=1
    )
    compared = (await groups(mcp, "utility:*", **days, compare="3d"))["all"]["compared"]

    assert column(least["entities"]["all"], "change") == [72]
    assert f"utility:b has no data after {iso('2026-01-10')}" in notes_of(least)
    assert compared["difference"] is None


@pytest.mark.parametrize(("back", "watts"), [("08:00", 2000), ("09:30", None)])
async def test_a_gap_in_a_power_is_no_lower_load_and_a_long_one_no_load(past, mcp, back, watts):
    await past.write("sensor.oven", [("05:00", 1000)], **POWER)
    rows = [("05:00", 1000), ("06:30", "unavailable"), (back, 1000)]
    await past.write("sensor.dryer", rows, **POWER)

    reply = await mcp.history("sensor.*", group_by="all", **MORNING)

    assert reply["entities"]["all"]["summary"].get("mean_watts") == watts
    assert "sensor.dryer had no value" in notes_of(reply)


async def test_outdoor_air_in_a_mean_is_told(past, mcp):
    for name in ("Bedroom", "Outside"):
        await past.write(
            f"sensor.{name.lower()}",
            [("05:00", 20)],
            **CELSIUS,
            friendly_name=f"{name} temperature",
        )

    assert "too: sensor.outside." in notes_of(await mcp.history("temperatures", group_by="all"))


async def test_a_sum_of_sensors_holds_them(past, mcp):
    await past.write("sensor.a", [("05:00", 100)], **POWER)
    await past.write("sensor.b", [("05:00", 150)], **POWER)
    rows = [("05:00", 250, {"entity_id": ["sensor.a", "sensor.b"]})]
    await past.write("sensor.both", rows, **POWER)

    found = await groups(mcp, "sensor.a, sensor.b, sensor.both")

    assert found["all"]["summary"]["energy_kwh"] == 1


async def test_of_power_gas_and_water_only_the_costs_add_up(hass, energy, past, mcp, freezer):
    home = PricedHome(past, freezer)
    for name, unit, use, cost in (("power", "kWh", 2, 0.5), ("gas", "m³", 1, 1.25)):
        await home.imported(f"utility:{name}", "06:00", [use] * 4, unit)
        await home.imported(f"utility:{name}_cost", "06:00", [cost] * 4, "EUR")
    await write_hours(past, "utility:water", "06:00", [10] * 4, "L")
    await home.configure(
        grid("utility:power", stat_cost="utility:power_cost"),
        source("gas", "utility:gas") | {"stat_cost": "utility:gas_cost"},
        source("water", "utility:water"),
    )

    reply = await mcp.history(
        "energy:home, energy:grid, utility:gas, energy:gas, energy:water",
        group_by="all",
        period="hour",
        **MORNING,
    )

    found = reply["entities"]["all"]
    assert found["members"] == ["energy:home", "energy:gas", "energy:water"]
    assert found["summary"] == {"cost": 7, "currency": "EUR"}
    assert found["parts"]["energy:gas"] == {"unit": "m³", "change": 4, "cost": 5}
    assert column(found, "cost") == [1.75] * 4
    assert "leaves out energy:water" in notes_of(reply)
    assert "change" not in (await groups(mcp, "energy:gas, energy:water"))["all"]["summary"]
    dearest = await groups(mcp, "energy:grid, energy:gas", period="hour", sort="-cost", limit=1)
    assert column(dearest["all"], "cost") == [1.75]


async def test_unlike_things_are_not_added_up(past, mcp):
    await past.write("sensor.room", [("05:00", 20)], **CELSIUS)
    for name, value in (("humidity", 40), ("battery", 100)):
        attributes = CELSIUS | {"unit_of_measurement": "%", "device_class": name}
        await past.write(f"sensor.{name}", [("05:00", value)], **attributes)
    await past.write("light.room", [("05:00", "on")])

    room = await mcp.history("*.room", group_by="all", **MORNING)
    reply = await mcp.history("sensor.humidity, sensor.battery", group_by="all", **MORNING)

    assert room["entities"]["all"]["summary"]["mean"] == 20
    assert "no numbers: light.room" in notes_of(room)
    assert reply["entities"]["all"]["summary"] == {"unavailable_seconds": 0}
    assert "unlike things" in notes_of(reply)


async def test_temperatures_are_averaged_in_one_unit_by_floor_and_label(
    hass, past, mcp, floor_registry, label_registry, area_registry, entity_registry
):
    place(hass, "Hall", "sensor.a", "sensor.b")
    area_registry.async_update("hall", floor_id=floor_registry.async_create("Ground").floor_id)
    labels = {label_registry.async_create(name).label_id for name in ("North", "Old")}
    entity_registry.async_update_entity("sensor.a", labels=labels)
    await past.write("sensor.a", [("05:00", 20)], **CELSIUS)
    await past.write("sensor.b", [("05:00", 50)], **CELSIUS | {"unit_of_measurement": "°F"})

    floor = (await groups(mcp, "sensor.*", "floor"))["floor:ground"]
    labelled = await groups(mcp, "sensor.*", "label")

    assert (floor["unit"], floor["summary"]["mean"], floor["summary"]["min"]) == ("°C", 15, 10)
    assert {key: it["members"] for key, it in labelled.items()} == {
        "label:north": ["sensor.a"],
        "label:old": ["sensor.a"],
        "label:(none)": ["sensor.b"],
    }


async def test_an_open_garage_is_among_the_doors_and_a_drop_out_is_no_opening(past, mcp):
    door = [
        ("05:00", "off"),
        ("07:00", "on"),
        ("07:10", "unavailable"),
        ("07:20", "on"),
        ("07:30", "off"),
    ]
    await past.write("binary_sensor.door", door, device_class="door")
    await past.write("cover.garage", [("05:00", "closed"), ("07:25", "open"), ("08:00", "closed")])

    reply = await mcp.history("binary_sensor.door, cover.garage", group_by="all", **MORNING)

    summary = reply["entities"]["all"]["summary"]
    assert (summary["states"]["on"]["count"], summary["states"]["on"]["seconds"]) == (1, 3000)
    assert summary["unavailable_seconds"] == 600
    assert "binary_sensor.door had no value" in notes_of(reply)


async def test_a_member_that_stays_away_hides_no_opening_of_another(past, mcp):
    await past.write("switch.a", [("05:00", "on"), ("06:30", "unavailable")])
    await past.write(
        "switch.b", [("05:00", "off"), ("07:00", "on"), ("08:00", "off"), ("09:00", "on")]
    )

    assert (await groups(mcp, "switch.*"))["all"]["summary"]["states"]["on"]["count"] == 2


async def test_an_attribute_holds_while_any_member_has_it(hass, past, mcp):
    place(hass, "Hall", "climate.a", "sensor.hall")
    await past.write("sensor.hall", [("05:00", 20)], **CELSIUS)
    for name, start, end in (("a", "07:00", "08:00"), ("b", "07:30", "09:00")):
        rows = [("05:00", "idle"), (start, "heating"), (end, "idle")]
        await past.write(
            f"climate.{name}",
            [(t, "heat", {"hvac_action": it}) for t, it in rows],
            current_temperature=20,
        )

    found = await groups(mcp, "*", attribute="hvac_action")

    assert found["all"]["summary"]["states"]["heating"]["seconds"] == 2 * HOUR


async def test_presses_add_up(past, mcp):
    for name, times in (("a", ["07:00", "08:00"]), ("b", ["09:00"])):
        await past.write(f"button.{name}", [("05:00", "unknown"), *((t, iso(t)) for t in times)])

    found = (await groups(mcp, "button.*", period="hour"))["all"]

    assert (found["summary"]["count"], found["summary"]["last_at"]) == (3, iso("09:00"))
    assert column(found, "count") == [0, 1, 1, 1]


async def test_a_group_is_compared_unless_a_member_is_new(past, mcp):
    yesterday = at("05:00") - DAY
    for name in "ab":
        rows = [(yesterday, 0), (yesterday + 2 * HOUR, 1), ("07:00", 2.5)]
        await past.write(f"sensor.{name}", rows, **ENERGY)
    await meter(past, "sensor.c", 5)

    old = (await groups(mcp, "sensor.a, sensor.b", compare="1d"))["all"]["compared"]
    mixed = await mcp.history("sensor.*", group_by="all", compare="1d", **MORNING)

    assert (old["difference"]["change"], old["percent"]) == (1, 50)
    assert mixed["entities"]["all"]["compared"]["difference"] is None
    assert "sensor.c" in notes_of(mixed)


async def test_a_member_with_no_data_is_named(past, mcp):
    await meter(past, "sensor.oven", 1)
    await past.write("sensor.late", [("09:00", 1), ("09:30", 2)], **ENERGY)
    await past.write("sensor.new", [("11:00", 1)], **ENERGY)

    some = await mcp.history("sensor.*", group_by="all", **MORNING)
    none = await mcp.history("sensor.new", group_by="all", **MORNING)

    assert some["entities"]["all"]["summary"]["change"] == 2
    assert "sensor.new has no data" in notes_of(some)
    assert f"sensor.late has no data before {iso('09:00')}" in notes_of(some)
    assert not none["success"]


@pytest.mark.parametrize("items", ["sensor.a", "sensor.room", "light.a", "button.a"])
@pytest.mark.parametrize("period", ["total", "hour_of_day"])
async def test_a_group_can_be_drawn(past, mcp, items, period):
    await meter(past, "sensor.a", 1)
    await past.write("sensor.room", [("05:00", 20), ("07:00", 21)], **CELSIUS)
    await past.write("light.a", [("05:00", "off"), ("07:00", "on")])
    await past.write("button.a", [("05:00", "unknown"), ("07:00", iso("07:00"))])
    arguments = {"entity_id": items, "group_by": "all", "chart": True, "period": period}

    blocks = await mcp.content("get_history", **arguments, **MORNING)

    assert [block["type"] for block in blocks] == ["text", "image"]


async def test_what_a_group_cannot_give_is_refused(past, mcp, monkeypatch):
    await past.write("light.a", [("05:00", "off"), ("07:00", "on"), ("08:00", "off")])
    monkeypatch.setattr(group, "MAX_CHANGES", 2)

    for arguments, cause in (
        ({"above": 1}, "only_if"),
        ({"period": "raw"}, "no rows"),
        ({}, "too often"),
    ):
        assert cause in (await mcp.history("light.a", group_by="all", **arguments))["error"]
