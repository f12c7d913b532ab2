"""A battery whose level is stuck or missing is still known to be low, and only once."""

from random import Random

import pytest

from homeassistant.components.homeassistant.exposed_entities import async_expose_entity
from homeassistant.helpers import entity_registry as er
from scripts.harness.untidy.things import IDS, LABELS
from tests.review.preview.conftest import preview
from tests.untidy import LOW, labels_in
from tests.watching.conftest import Power

LEVEL, FLAG, OTHER_FLAG = (
    f"Cellar door {name}" for name in ("Battery level", "Low battery level", "Replace battery soon")
)
AWAY = dict.fromkeys((LEVEL, FLAG), "unavailable")
REPLACED = {LEVEL: 100, FLAG: "off"}
RELOAD = "reload"
ONE = "batteries & device:Cellar door"
MACHINES = [{}, {"mode": "while"}, {"reset_at": 50}]


@pytest.fixture
def asked():
    return {"below": 20}


@pytest.fixture
async def told(watch, untidy, asked):
    """Returns what makes some changes, waits, and gives the new messages of the manual's recipe."""
    await watch.create(**{"entity_filter": "batteries", "notify_resolved": True} | asked)

    async def told(changes):
        if changes == RELOAD:
            await watch.reload()
        else:
            for label, state in changes.items():
                untidy(label, state)
                await watch.settle()
        await watch.wait(180, step=60)
        labels = (LABELS.get(item, item) for item in watch.entity_ids)
        found = list(zip(labels, watch.stages, strict=True))
        watch.events.clear()
        return found

    await told({})
    return told


async def low_now(mcp):
    return set(labels_in(await mcp.history("batteries", view="now", below=20))) - LOW


@pytest.mark.parametrize("level", ["100", "20", "unknown", "unavailable"])
async def test_a_flag_is_told_where_the_level_would_not_be(watch, told, level):
    assert await told({LEVEL: level}) == []
    assert await low_now(watch.mcp) == set()

    assert await told({FLAG: "on", OTHER_FLAG: "on"}) == [(FLAG, "alert")]
    assert await low_now(watch.mcp) == {FLAG}

    assert await told({OTHER_FLAG: "off", **REPLACED}) == [(FLAG, "resolved")]
    assert IDS[FLAG] not in str(await watch.mcp.history("batteries", view="now"))

    # The next time, the level knows it too, if a moment later.
    assert await told({FLAG: "on", LEVEL: 9}) == [(LEVEL, "alert")]
    assert await low_now(watch.mcp) == {LEVEL}


@pytest.mark.parametrize(
    ("asked", "first", "label", "later"),
    [
        ({"below": 20}, {FLAG: "on"}, FLAG, [AWAY, {LEVEL: 55, FLAG: "on"}, RELOAD]),
        ({"below": 20}, {FLAG: "on"}, FLAG, [AWAY, RELOAD, {LEVEL: 55, FLAG: "on"}]),
        ({"below": 20}, {FLAG: "on"}, FLAG, [AWAY, RELOAD]),
        ({"below": 20}, {FLAG: "on"}, FLAG, [{LEVEL: "unavailable"}, {LEVEL: 55}]),
        ({"below": 10}, {FLAG: "on"}, FLAG, [{LEVEL: 15}]),
        ({"below": 20}, {LEVEL: 9, FLAG: "on"}, LEVEL, [{LEVEL: "unknown"}, RELOAD, {LEVEL: 9}]),
        ({"below": 30}, {LEVEL: 25}, LEVEL, [{FLAG: "on"}]),
        ({"to_state": "low"}, {FLAG: "on"}, FLAG, [AWAY, {LEVEL: 55, FLAG: "on"}]),
        ({"below": 20, "mode": "while"}, {FLAG: "on"}, FLAG, [AWAY, {LEVEL: 55, FLAG: "on"}]),
        ({"below": 20, "reset_at": 50}, {FLAG: "on"}, FLAG, [AWAY, {LEVEL: 55, FLAG: "on"}]),
    ],
)
async def test_a_battery_has_one_alert_and_one_all_clear(told, first, label, later):
    assert await told(first) == [(label, "alert")]
    for step in later:
        assert await told(step) == []
    assert await told(REPLACED) == [(label, "resolved")]


async def test_a_flag_that_clears_after_its_level_is_no_new_alert(told):
    assert await told({LEVEL: 9, FLAG: "on"}) == [(LEVEL, "alert")]
    assert await told({LEVEL: 100}) == [(LEVEL, "resolved")]
    assert await told({FLAG: "off"}) == []


async def test_a_flag_that_is_stuck_does_not_silence_its_level(told):
    assert await told({FLAG: "on"}) == [(FLAG, "alert")]
    assert await told({LEVEL: 9}) == [(LEVEL, "alert")]


@pytest.mark.parametrize("asked", [{"entity_filter": ONE, "below": 20, "for_seconds": 450}])
async def test_a_drop_out_does_not_restart_a_flags_hold(told):
    assert await told({FLAG: "on"}) == []
    assert await told(AWAY) == []
    assert await told({LEVEL: 55, FLAG: "on"}) == [(FLAG, "alert")]


@pytest.mark.parametrize(
    ("asked", "level", "later"),
    [
        ({"below": 10}, 15, {LEVEL: 25}),
        ({"below": 10}, 15, {LEVEL: "unknown"}),
        ({"below": 10}, 15, AWAY),
        ({"below": 10, "mode": "while"}, 15, {LEVEL: 25}),
        ({"entity_filter": ONE, "below": 20, "between": "12:08-21:00"}, 18, {LEVEL: 22}),
    ],
)
async def test_a_flag_is_told_once_its_level_turns_out_not_to_be(told, level, later):
    assert await told({LEVEL: level, FLAG: "on"}) == []
    assert await told(later) == [(FLAG, "alert")]


@pytest.mark.parametrize("asked", [{"entity_filter": ONE, "below": 20, "between": "12:08-21:00"}])
async def test_a_level_that_has_waited_for_its_hours_is_told_in_place_of_its_flag(told):
    assert await told({FLAG: "on", LEVEL: 9}) == []
    assert await told({}) == [(LEVEL, "alert")]
    assert await told({LEVEL: 100}) == [(LEVEL, "resolved")]


async def test_the_alert_of_the_last_battery_does_not_silence_the_next(told):
    assert await told({LEVEL: 9, FLAG: "on"}) == [(LEVEL, "alert")]
    assert await told({LEVEL: "unknown", FLAG: "off"}) == []
    assert await told({FLAG: "on"}) == [(FLAG, "alert")]


@pytest.mark.parametrize("asked", [{"below": 20} | machine for machine in MACHINES])
@pytest.mark.parametrize("stop", [None, Power.stop, Power.crash])
async def test_a_device_that_dies_just_after_its_warning_is_told(
    watch, untidy, told, tmp_path, stop
):
    power = Power(watch, tmp_path / ".storage")
    untidy(FLAG, "on")
    await watch.wait(10)
    if stop:
        await stop(power)
    for label in (FLAG, LEVEL):
        untidy(label, "unavailable")
    if stop:
        await power.start()

    assert await told({}) + await told({}) == [(FLAG, "alert")]


@pytest.mark.parametrize("asked", [{"to_state": "on"}])
async def test_a_level_that_cannot_match_does_not_speak_for_its_flag(told):
    assert await told({LEVEL: 5, FLAG: "on"}) == [(FLAG, "alert")]


@pytest.mark.parametrize("level", ["unavailable", 25])
async def test_a_copy_of_the_level_does_not_speak_for_a_flag(watch, told, level):
    own, copy, flag = (f"Kitchen window Battery{ending}" for ending in ("", "+", "+ low"))
    await told({own: 100, copy: 100, flag: "off"})

    assert await told({own: level, copy: 8, flag: "on"}) == [(flag, "alert")]
    shown = labels_in(await watch.mcp.history("batteries", view="now", below=20))
    assert {own, copy, flag} & set(shown) == {flag}


async def test_a_flag_leaves_and_joins_the_filter_with_its_level(watch, told):
    (record,) = (await watch.mcp.manage("list"))["subscriptions"]

    async def follow(items):
        assert (await watch.mcp.manage("update", id=record["id"], entity_filter=items))["success"]
        return await told({})

    assert await told({FLAG: "on"}) == [(FLAG, "alert")]
    assert await follow(f"batteries, !{IDS[LEVEL]}") == []
    assert IDS[FLAG] not in str(await watch.mcp.manage("list"))
    assert await follow("batteries") == [(FLAG, "alert")]


async def test_a_level_that_dips_does_not_take_its_flag_off_a_check(watch, untidy):
    await watch.create(ONE, below=20, at="12:30", for_seconds=600)
    untidy(LEVEL, 18)
    untidy(FLAG, "on")
    await watch.wait(1200, step=300)
    untidy(LEVEL, 25)

    await watch.wait(900, step=300)

    (message,) = watch.messages
    assert FLAG in message


@pytest.mark.parametrize("asked", [{"entity_filter": ONE, "below": 10} | it for it in MACHINES])
@pytest.mark.parametrize("seed", range(4))
async def test_no_warning_goes_untold_or_is_told_twice(told, seed):
    random, level, flag = Random(seed), 55, "off"
    is_level_told, is_covered, flag_alerts = False, False, 0
    steps = [{LEVEL: it} for it in (5, 15, 25, 100, "unknown", "unavailable")]
    steps += [{FLAG: "on"}, {FLAG: "on"}, {FLAG: "off"}, {FLAG: "on", LEVEL: 15}, REPLACED, RELOAD]
    for step in random.choices(steps, k=25):
        found = await told(step)
        if step != RELOAD:
            level, flag = step.get(LEVEL, level), step.get(FLAG, flag)
        is_level_told = (LEVEL, "alert") in found or (
            is_level_told and (LEVEL, "resolved") not in found
        )
        flag_alerts = 0 if flag == "off" else flag_alerts + found.count((FLAG, "alert"))
        is_covered = flag == "on" and (is_covered or (is_level_told and isinstance(level, int)))

        assert flag_alerts <= 1
        assert flag == "off" or flag_alerts or is_covered or level == 15


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ({"to_state": "unavailable"}, [(LEVEL, "alert")]),
        ({"above": 99}, []),
        ({"below": 20, "entity_filter": f"batteries, !{IDS[LEVEL]}"}, []),
    ],
)
async def test_a_flag_is_not_told_to_whoever_did_not_ask(told, expected):
    assert await told({FLAG: "on"}) == []
    assert await told(AWAY) == expected


@pytest.mark.parametrize(("level", "label"), [(100, FLAG), (9, LEVEL)])
async def test_a_check_lists_a_battery_once(watch, untidy, level, label):
    await watch.create(ONE, below=20, at="12:10")
    for key, state in {LEVEL: level, FLAG: "on", OTHER_FLAG: "on"}.items():
        untidy(key, state)

    await watch.wait(660, step=60)

    (message,) = watch.messages
    assert [it for it in (LEVEL, FLAG, OTHER_FLAG) if it in message] == [label]


@pytest.mark.parametrize("asked", [{"entity_filter": ONE, "below": 20}])
@pytest.mark.usefixtures("frozen", "recorder_mock")
async def test_a_preview_counts_what_was_told(watch, told):
    steps = ({FLAG: "on"}, REPLACED, {FLAG: "on", LEVEL: 9}, REPLACED, {FLAG: "on"})
    alerts = [label for step in steps for label, stage in await told(step) if stage == "alert"]

    reply = await preview(watch, ONE, below=20)

    assert [LABELS[it["entity_id"]] for it in reply["examples"]] == alerts == [FLAG, LEVEL, FLAG]


async def test_a_flag_keeps_its_alert_through_a_rename(hass, told):
    assert await told({FLAG: "on"}) == [(FLAG, "alert")]

    state, new_id = hass.states.get(IDS[FLAG]), "binary_sensor.cellar_door_low"
    er.async_get(hass).async_update_entity(state.entity_id, new_entity_id=new_id)
    hass.states.async_remove(state.entity_id)
    hass.states.async_set(new_id, state.state, state.attributes)

    assert await told({}) == []
    assert await told({new_id: "off"}) == [(new_id, "resolved")]


@pytest.mark.parametrize("options", [{"exposed_only": True}])
@pytest.mark.parametrize("level", [12, 50])
async def test_a_hidden_level_makes_no_difference(hass, watch, untidy, level):
    for label in (LEVEL, FLAG, OTHER_FLAG):
        async_expose_entity(hass, "conversation", IDS[label], label != LEVEL)
    untidy(LEVEL, level)
    await watch.create("batteries", below=20)

    untidy(OTHER_FLAG, "on")
    await watch.wait(180, step=60)

    assert watch.entity_ids == [IDS[OTHER_FLAG]]
    assert await low_now(watch.mcp) == {OTHER_FLAG}
