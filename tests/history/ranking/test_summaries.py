"""sort and limit in the summary view."""

import pytest

from custom_components.ha_claude_mcp.history.compare import comparer

from ..cases import each
from ..past import CELSIUS, ENERGY, NOW, POWER, at, between, details_of, iso, notes_of, pages_of

pytestmark = pytest.mark.freeze_time(NOW)

MORNING = {"start_time": "2026-02-17T08:00", "end_time": "2026-02-17T10:00"}
FAHRENHEIT = CELSIUS | {"unit_of_measurement": "°F"}


def ranked(reply):
    assert reply["success"], reply
    return [(key.split(".")[1], item["sort_value"]) for key, item in reply["entities"].items()]


@pytest.fixture
async def house(past):
    for name, rows, attributes in (
        ("oven", (1, 2, 5), ENERGY),
        ("kettle", (0, 3000, 3500), ENERGY | {"unit_of_measurement": "Wh"}),
        ("fridge", (7, 7.5, 8.5), ENERGY),
        ("water", (0, 10, 90), {"unit_of_measurement": "L", "state_class": "total_increasing"}),
        ("heater", (0, 1000, 1000), POWER),
        ("attic", (20, 30, 30), CELSIUS),
        ("cellar", (10, 12, 12), CELSIUS),
        ("porch", (50, 68, 68), FAHRENHEIT),
    ):
        times = ("05:00", "07:00", "09:00")
        rows = list(zip(times, rows, strict=True))
        await past.write(f"sensor.{name}", rows, friendly_name=name.title(), **attributes)
    for name, times in (("front", ("08:10", "08:20", "08:30", "08:35")), ("back", ("09:00",))):
        rows = [(time, "off" if index % 2 else "on") for index, time in enumerate(times)]
        await past.write(f"binary_sensor.{name}", [("05:00", "off"), *rows])
    await past.write("binary_sensor.shed", [("05:00", "off")])
    await past.write("sensor.mode", [("05:00", "idle")])


async def test_meters_are_ranked_in_one_unit_and_the_rest_is_named(house, mcp):
    reply = await mcp.history("*", sort="-change", limit=2, **MORNING)

    assert ranked(reply) == [("oven", 3), ("fridge", 1)]
    assert reply["ranking"] == {"sort": "-change", "count": 3, "unit": "kWh"}
    assert "does not convert to kWh: Water (sensor.water, L)" in notes_of(reply)
    assert "they have no change:" in notes_of(reply)
    assert "sort=-energy_kwh" in notes_of(reply)
    reply = await mcp.history("*", sort="-energy_kwh", limit=9, **MORNING)
    assert ranked(reply) == [("oven", 3), ("heater", 2), ("fridge", 1), ("kettle", 0.5)]
    assert reply["entities"]["sensor.kettle"]["summary"]["change"] == 500


@each("sort", ["-mean", "-AVG", "summary.mean desc", "\N{MINUS SIGN}max"])
async def test_temperatures_are_converted(house, mcp, sort):
    reply = await mcp.history("class:temperature", sort=sort, **MORNING)

    assert ranked(reply) == [("attic", 30), ("porch", 20), ("cellar", 12)]
    assert "Units differ" in notes_of(reply)


async def test_a_difference_is_converted_without_the_offset(house, mcp):
    question = {"compare": "2h", **MORNING}
    reply = await mcp.history("class:temperature", sort="-mean", **question)
    assert "sort=-difference.mean" in notes_of(reply)

    for sort in ("-difference.mean", "-difference", "-compared.difference.mean"):
        reply = await mcp.history("class:temperature", sort=sort, **question)
        assert ranked(reply) == [("attic", 5), ("porch", 5), ("cellar", 1)]
        assert [item["rank"] for item in reply["entities"].values()] == [1, 1, 3]
    reply = await mcp.history("class:temperature", sort="-diff", limit=1, **question)
    assert "same figure" in notes_of(reply)
    reply = await mcp.history("class:temperature", sort="compared.mean", limit=1, **question)
    assert ranked(reply) == [("cellar", 11)]


async def test_states_and_their_short_forms(house, mcp):
    for sort in ("-states.on.count", "-on.count", "-on_count", "-count"):
        reply = await mcp.history("*", sort=sort, limit=5, **MORNING)
        assert ranked(reply) == [("front", 2), ("back", 1), ("shed", 0)]
        assert reply["ranking"]["sort"] == "-states.on.count"
    for sort in ("seconds", "on", "on time", "duration"):
        reply = await mcp.history("*", sort=sort, limit=5, **MORNING)
        assert ranked(reply) == [("shed", 0), ("front", 900), ("back", 3600)]
    reply = await mcp.history("binary_sensor.*", sort="-last_at", **MORNING)
    assert ranked(reply) == [("back", iso("09:00")), ("front", iso("08:30"))]
    assert "no value for it in this window: shed" in notes_of(reply)


async def test_time_beyond_a_threshold(house, mcp):
    question = between("06:00", "10:00") | {"above": 11, "sort": "-threshold"}

    reply = await mcp.history("sensor.cellar, sensor.attic", **question)

    assert ranked(reply) == [("attic", 14400), ("cellar", 10800)]


async def test_presses_and_attributes(past, mcp):
    for name, times in (("a", ["08:10"]), ("b", ["08:10", "08:20"])):
        await past.write(f"button.{name}", [("05:00", "unknown"), *((t, iso(t)) for t in times)])
        await past.write(f"climate.{name}", [("05:00", "heat")], current_temperature=len(times))

    assert ranked(await mcp.history("button.*", sort="-count", **MORNING)) == [("b", 2), ("a", 1)]
    for arguments in (
        {"sort": "-current_temperature"},
        {"sort": "-mean", "attribute": "current_temperature"},
    ):
        reply = await mcp.history("climate.*, button.*", **arguments, **MORNING)
        assert ranked(reply) == [("b", 2), ("a", 1)]
        assert reply["ranking"]["unit"] == "°C"
        assert ("button.a" in notes_of(reply)) is ("attribute" in arguments)
    named = await mcp.history("climate.*, button.a", sort="-current_temperature", **MORNING)
    assert "button.a" in notes_of(named)


@each(
    ("items", "sort", "words"),
    [
        ("sensor.oven", "-chnage", "keys are: change, first, last"),
        ("sensor.attic", "-change", "keys are: mean, min"),
        ("binary_sensor.*", "states.onn.count", "states.on.count"),
        ("sensor.oven", "-difference", "needs compare"),
        ("sensor.oven", "-threshold", "needs above or below"),
        ("sensor.oven", "-", "give one key"),
        ("sensor.oven", "min,max", "give one key"),
    ],
)
async def test_a_key_that_cannot_be_used_is_refused(house, mcp, items, sort, words):
    reply = await mcp.history(items, sort=sort, **MORNING)

    assert not reply["success"]
    assert words in reply["error"]


async def test_what_cannot_be_read_is_reported(house, past, mcp):
    await past.write("sensor.excluded", [("05:00", 1)], **ENERGY)
    await past.write("sensor.late", [("11:00", 1)], **ENERGY)

    reply = await mcp.history("class:energy, sensor.typo", sort="change", limit=1, **MORNING)
    assert ranked(reply) == [("kettle", 0.5)]
    assert list(reply["problems"]) == ["sensor.typo"]
    assert "settings leave them out: excluded" in notes_of(reply)
    assert "in this window: late" in notes_of(reply)
    assert "No data" in (await mcp.history("sensor.late", sort="change", **MORNING))["error"]
    assert not (await mcp.history("sensor.typo", sort="change"))["success"]


async def test_a_ranking_has_summaries_alone_unless_a_period_is_asked(house, mcp):
    question = {"sort": "-change", "limit": 1, **MORNING}

    alone = await mcp.history("class:energy", **question)
    hourly = await mcp.history("class:energy", period="hour", **question)
    auto = await mcp.history("class:energy", period="auto", **question)

    assert alone == await mcp.history("class:energy", period="total", **question)
    assert len(details_of([hourly], "sensor.oven")) == 2
    assert details_of([auto], "sensor.oven")


async def test_limit_alone_keeps_the_order_asked(house, mcp):
    reply = await mcp.history("sensor.porch, sensor.attic", limit=1)

    assert list(reply["entities"]) == ["sensor.porch"]
    assert "Add sort" in notes_of(reply)
    assert "not rows" in notes_of(await mcp.history("sensor.porch", limit=1))


async def test_the_whole_house_needs_a_limit_and_pages_in_order(past, mcp):
    for number in range(210):
        past.hass.states.async_set(f"sensor.s{number}", str(number), POWER, timestamp=at("05:00"))
    await past.settle()
    question = {"sort": "-max", **MORNING}
    assert "sort and limit" in (await mcp.history("*", **question))["error"]

    pages = await pages_of(mcp, "*", limit=70, **question)

    assert len(pages) > 1
    assert [value for page in pages for _, value in ranked(page)] == list(range(209, 139, -1))
    again = await mcp.history("*", period="total", cursor=pages[0]["next_cursor"])
    assert ranked(again) == ranked(pages[1])
    await past.write("sensor.s0", [("09:00", 999)], **POWER)
    stale = await mcp.history("*", limit=70, **question, cursor=pages[0]["next_cursor"])
    assert "have changed" in stale["error"]


async def test_rows_of_the_winners_are_paged(past, mcp):
    for name, base in (("low", 0), ("high", 2000), ("middle", 1000)):
        await past.write(f"sensor.{name}", [(at("08:00") + i, base + i) for i in range(300)])

    pages = await pages_of(mcp, "sensor.*", sort="-max", limit=2, period="raw", **MORNING)

    assert len(pages) > 1
    assert list(pages[0]["entities"]) == ["sensor.high", "sensor.middle"]
    counts = [len(details_of(pages, f"sensor.{name}")) for name in ("high", "middle", "low")]
    assert counts == [300, 300, 0]


async def test_a_ranking_of_differences_is_whole_or_says_why_not(house, past, mcp, monkeypatch):
    await past.write("sensor.new", [("08:00", 0), ("09:00", 50)], **ENERGY)
    question = {"sort": "-difference", "compare": "2h", **MORNING}

    reply = await mcp.history("class:energy", **question)

    assert ranked(reply) == [("oven", 2), ("fridge", 0.5), ("kettle", -2.5)]
    assert "lacks data for them: new" in notes_of(reply)
    monkeypatch.setattr(comparer, "RESERVE_SECONDS", 100)
    assert "no time" in (await mcp.history("class:energy", **question))["error"]
