"""What is refused, what the reply says, and the samples."""

import pytest

from custom_components.ha_claude_mcp.subscriptions.models import Subscription
from custom_components.ha_claude_mcp.wording.description import describe
from tests.history.past import CELSIUS, ENERGY, POWER
from tests.watch import notes_of

from .conftest import METER, PUMP, preview, refusal, run

YESTERDAY = "2026-02-16T20:00"


@pytest.fixture
async def home(past, watch):
    await past.write(METER, [(YESTERDAY, 5700), ("08:00", 5710)], **ENERGY)
    await past.write("sensor.power", [(YESTERDAY, 100)], **POWER)
    await past.write("sensor.loft", [(YESTERDAY, 20)], **CELSIUS)
    await past.write("sensor.program", [(YESTERDAY, "spin")])
    await past.write("sensor.excluded", [(YESTERDAY, 5)], **ENERGY)
    await past.write(PUMP, [(YESTERDAY, "off")])


@pytest.mark.parametrize(
    ("entity_filter", "arguments", "cause"),
    [
        ("sensor.power", {"measure": "change"}, "its use is measure=energy_kwh"),
        ("sensor.loft", {"measure": "energy_kwh"}, "no energy_kwh, but change, mean, min, max"),
        ("sensor.loft", {"measure": "count"}, "no count, but change"),
        (METER, {"measure": "mean"}, "no mean, but change, energy_kwh"),
        (METER, {"measure": "cost"}, "no price is known"),
        (PUMP, {"measure": "max"}, "no max, but count, seconds"),
        ("sensor.program", {"measure": "seconds"}, "to_state must say which"),
        ("sensor.excluded", {"measure": "change"}, "the recorder's settings leave it out"),
        ([], {"measure": "change"}, "needs entityFilter"),
        ("energy:home", {}, "in a subscription with measure"),
        ("energy:home", {"measure": "change"}, "Energy dashboard is not set up"),
        (METER, {"measure": "change", "to_state": "on"}, "only with measure=count"),
        (PUMP, {"measure": "count", "from_state": "on"}, "does not go with measure"),
        (PUMP, {"measure": "count", "mode": "all"}, "mode=all does not go with measure"),
        (PUMP, {"measure": "count", "to_state": "unavailable"}, "missing data"),
        (PUMP, {"measure": "count", "at": "20:00", "for_seconds": 60}, "takes no forSeconds"),
        (PUMP, {"measure": "count", "above": None, "below": 0}, "never negative"),
        (PUMP, {"measure": "seconds", "above": None, "below": 3600}, "Add at, such as 20:00"),
        (
            METER,
            {"measure": "change", "above": None, "below": 2, "between": "22:00-06:00"},
            "at the start of each",
        ),
        (METER, {"measure": "change", "window": "last week"}, "is not today, this week"),
        (METER, {"measure": "change", "window": "10s"}, "from 1 minute to 31 days"),
        (METER, {"window": "today"}, "window needs measure"),
    ],
)
async def test_what_cannot_work_is_refused(watch, home, entity_filter, arguments, cause):
    for action in ("create", "preview"):
        assert cause in await refusal(watch, entity_filter, action, **{"above": 15} | arguments)


async def test_too_many_entities_are_refused(hass, watch):
    for number in range(201):
        hass.states.async_set(f"switch.s{number}", "off")

    assert "at most 200 entities" in await refusal(watch, "switch.*", measure="count", above=3)


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("Today", "today"),
        ("this_week", "this week"),
        ("month", "this month"),
        ("60 min", "1h"),
        ("last 24 hours", "1d"),
        ("the last hour", "1h"),
    ],
)
async def test_a_window_as_people_type_it(watch, home, typed, stored):
    reply = await watch.create(METER, measure="change", above=15, window=typed)

    assert reply["subscription"]["window"] == stored


async def test_the_reply_names_those_of_a_selection_that_have_no_figure(watch, home):
    reply = await watch.create("sensor.*", measure="energy_kwh", above=5)
    await run(watch)

    notes = notes_of(reply)
    assert f"{METER} today is 10 kWh, which is above 5 kWh, so it fires at once." in notes
    assert "sensor.power today is 1.2 kWh; it must be above 5 kWh." in notes
    assert "The figure of sensor.loft cannot be read: it has no energy_kwh" in notes
    assert watch.entity_ids == [METER]
    assert (await watch.health(reply["subscription"]["id"]))["last_error"] is None


@pytest.mark.parametrize(("options", "is_cut"), [({}, True), ({"keep_years": 1}, False)])
async def test_the_reply_says_if_the_purge_cuts_a_window(watch, home, is_cut):
    notes = notes_of(await watch.create(PUMP, measure="count", above=50, window="this month"))

    assert (f"Only the last 10 days of {PUMP} are kept" in notes) is is_cut
    assert ("the figure may be too low" in notes) is not is_cut


@pytest.mark.parametrize("action", ["create", "preview"])
async def test_a_bound_on_a_lifetime_meter_is_refused(watch, home, action):
    assert await refusal(watch, METER, action, above=15) == (
        f"{METER} is a lifetime total that reads 5710 kWh, so it is always above 15. "
        "For more than that in one day, add measure=change with window=today."
    )


@pytest.mark.parametrize(
    ("rows", "attributes", "above"),
    [
        ([(YESTERDAY, 14_000)], {"unit_of_measurement": "km", "device_class": "distance"}, 15_000),
        ([(YESTERDAY, 30), ("00:00", 0), ("08:00", 40)], {}, 15),
        ([("08:00", 40)], {"friendly_name": "Energie heute"}, 15),
        ([("08:00", 40)], {"state_class": "total", "last_reset": "2026-02-16T16:00:00+00:00"}, 15),
        ([("08:00", 900)], {"state_class": "total", "device_class": "monetary"}, 15),
    ],
)
async def test_a_meter_that_can_cross_the_bound_is_not(watch, past, rows, attributes, above):
    await past.write("sensor.meter", rows, **ENERGY | attributes)

    assert (await watch.create("sensor.meter", above=above))["success"]


async def test_a_stored_bound_on_a_lifetime_meter_can_still_be_edited(watch, past):
    await past.write(METER, [(YESTERDAY, 3)], **ENERGY)
    key = await watch.subscribe(METER, above=15)
    await watch.set(METER, 500, **ENERGY)

    assert (await watch.mcp.manage("update", id=key, above=15, priority="high"))["success"]
    assert not (await watch.mcp.manage("update", id=key, above=20))["success"]
    assert (await watch.mcp.manage("update", id=key, measure="change"))["success"]


@pytest.mark.parametrize(
    ("entity_id", "arguments", "text"),
    [
        (METER, {"measure": "change", "above": 15}, "The total of dryer energy today is 16 kWh"),
        (
            PUMP,
            {"measure": "count", "above": 5, "window": "1h"},
            "of pump in the last hour is 6 at",
        ),
        (PUMP, {"measure": "count", "below": 1, "at": "20:00"}, "of pump today is 0 at"),
        (PUMP, {"measure": "seconds", "above": 7200, "message": "On for {state}"}, "On for 2 h"),
    ],
)
async def test_a_sample_has_a_figure_beyond_the_bound(watch, home, entity_id, arguments, text):
    reply = await watch.mcp.manage(
        "test", event_type="state_changed", entity_filter=entity_id, **arguments
    )

    assert text in reply["message"]


@pytest.mark.parametrize(
    ("language", "message"),
    [
        ("de", "Die Zeit, die pump heute an war, liegt um 12:01 bei 1 min 15 s, also über 1 min."),
        ("zh-Hant", "Pump 今天處於開啟的時間"),
    ],
)
async def test_a_message_is_in_the_language_of_the_home(hass, watch, home, language, message):
    await hass.config.async_update(language=language)
    await watch.subscribe(PUMP, measure="seconds", to_state="on", above=60)
    await watch.set(PUMP, "on")
    await run(watch, 120)

    assert message in watch.messages[0]


async def test_the_sentence_of_the_form(hass, watch, home):
    record = (await watch.create(PUMP, measure="seconds", to_state="on", above=7200))[
        "subscription"
    ]

    sentence = describe(hass, Subscription.from_record(record), [], exposed_only=False)

    assert "when the time that pump was “On” today is above 2 h" in sentence


async def test_a_preview_with_no_data_gives_no_count(watch, past):
    await past.write("sensor.loft", [(YESTERDAY, "unavailable")], **CELSIUS)

    reply = await preview(watch, "sensor.loft", measure="mean", above=3)

    assert reply["matches"] is None
    assert "no such figure" in reply["notes"][0]


async def test_a_bound_is_exact_and_a_figure_is_rounded(watch, home, past):
    await past.write("sensor.hall", [(YESTERDAY, 20.12345)], **CELSIUS)
    mean = await watch.create(["sensor.hall", "sensor.loft"], measure="mean", above=25.125)
    sample = await watch.mcp.manage(
        "test",
        entity_filter=PUMP,
        event_type="state_changed",
        measure="seconds",
        below=500,
        window="1h",
    )

    assert "is 20.1 °C; it must be above 25.125 °C" in notes_of(mean)
    assert "Each of the 2 entities is judged by itself" in notes_of(mean)
    assert "is 7 min at 12:00, below 8 min 20 s" in sample["message"]


@pytest.mark.parametrize(
    "arguments", [{"at": "20m", "message": "Pizza"}, {"at": "20m", "only_if": f"{PUMP}=on"}]
)
async def test_one_time_with_no_filter_has_no_entities_and_no_past(watch, home, arguments):
    reply = await preview(watch, [], **arguments)

    assert (reply["matching_entities"]["count"], reply["matches"]) == (0, None)
    assert "12:20" in notes_of(reply)
    assert "too short" not in notes_of(reply)
