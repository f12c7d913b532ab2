"""`mode` while and all."""

from itertools import permutations

import pytest

from custom_components.ha_claude_mcp.home.cause import UNNAMED
from homeassistant.core import Context
from homeassistant.helpers import area_registry as ar, entity_registry as er

WINDOW, OTHER = "binary_sensor.window", "binary_sensor.window_2"
ALEX, SAM = "person.alex", "person.sam"
WHILE_OPEN = {"to_state": ["on"], "mode": "while"}
ALL_OFF = {"to_state": ["off"], "mode": "all"}


async def put(watch, states):
    for entity_id, state in states.items():
        attributes = {"device_class": "window"} if "window" in entity_id else {}
        await watch.set(entity_id, state, **attributes)


@pytest.mark.parametrize("order", permutations([WINDOW, ALEX, "create"]))
async def test_conditions_come_true_in_any_order(watch, told, order):
    await put(watch, {WINDOW: "off", OTHER: "off", ALEX: "home", SAM: "not_home"})
    for step in order:
        assert told.matches == []
        if step == "create":
            await watch.subscribe("class:window", only_if=["domain:person!=home"], **WHILE_OPEN)
            await watch.settle()
        else:
            await put(watch, {step: "on" if step == WINDOW else "not_home"})

    assert watch.entity_ids == [WINDOW]
    assert told.matches[0].alongside == {ALEX: "not_home", SAM: "not_home"}
    await put(watch, {SAM: "home"})
    assert [end.entity_id for end in told.ends] == [WINDOW]


async def test_for_seconds_times_the_whole_situation_through_a_crash(watch, told, power):
    await put(watch, {WINDOW: "on", ALEX: "home"})
    await watch.subscribe(WINDOW, only_if=[f"{ALEX}!=home"], for_seconds=600, **WHILE_OPEN)
    await watch.wait(1000)
    await put(watch, {ALEX: "not_home"})
    await watch.wait(300)
    await power.crash()
    await power.start()
    await watch.wait(290)
    assert told.matches == []

    await watch.wait(10)
    await power.crash()
    await power.start()
    await watch.wait(1000)

    assert (told.ids, told.ends) == ([WINDOW], [])


async def test_a_drop_out_neither_begins_nor_ends(watch, told):
    await put(watch, {WINDOW: "on", ALEX: "home", SAM: "not_home"})
    await watch.subscribe(WINDOW, only_if=["domain:person!=home"], **WHILE_OPEN)
    await put(watch, {ALEX: "unavailable"})
    assert told.matches == []

    await watch.set(ALEX, "not_home", "unknown", "not_home")
    await watch.set(WINDOW, "unavailable", None, "on")

    assert (told.ids, told.ends) == ([WINDOW], [])


async def test_all_is_one_situation_of_those_with_a_value(watch, told):
    await put(watch, {"light.a": "on", "light.b": "on", "light.dead": "unavailable"})
    await watch.subscribe("light.*", **ALL_OFF)
    await watch.set("light.a", "off")
    await watch.set("light.b", "unavailable")
    assert told.matches == []

    await watch.set("light.b", "off", "unavailable", "off")
    assert [(m.entity_id, m.listed) for m in told.matches] == [
        (None, {"light.a": "off", "light.b": "off"})
    ]
    assert told.ends == []
    await watch.set("light.a", "on")
    assert len(told.ends) == 1


async def test_entities_that_are_starting_decide_nothing(watch, told, power):
    await put(watch, {"light.a": "off", "light.b": "on", WINDOW: "on", ALEX: "home", SAM: "away"})
    await watch.subscribe("light.*", **ALL_OFF)
    await watch.subscribe(WINDOW, only_if=["domain:person!=home"], **WHILE_OPEN)
    await watch.subscribe(WINDOW, to_state=["unavailable"], mode="while")
    await power.crash()
    await put(watch, {"light.b": None, ALEX: None, WINDOW: "unavailable"})
    await power.start()
    await put(watch, {WINDOW: "on", ALEX: "home"})
    await watch.wait(60)
    assert told.matches == []

    await watch.wait(61)

    assert [match.listed for match in told.matches] == [{"light.a": "off"}]


async def test_what_began_or_ended_while_stopped_is_found(watch, told, power):
    await put(watch, {WINDOW: "on", OTHER: "off"})
    await watch.subscribe("class:window", **WHILE_OPEN)
    await power.stop()
    await put(watch, {WINDOW: "off", OTHER: "on"})
    await power.start()

    assert [(m.entity_id, m.began_unseen) for m in told.matches] == [(WINDOW, False), (OTHER, True)]
    assert [(end.entity_id, end.new) for end in told.ends] == [(WINDOW, "off")]


async def test_hours_begin_and_end_it_across_a_clock_change(hass, watch, told):
    await hass.config.async_set_time_zone("America/New_York")
    await watch.wait(18 * 86400 + 22 * 3600)  # Saturday 7 March, 21:00.
    await put(watch, {WINDOW: "on"})
    await watch.subscribe(WINDOW, between="22:00-06:00", days=["saturday"], **WHILE_OPEN)
    for seconds, counts in [(3599, (0, 0)), (1, (1, 0)), (7 * 3600 - 1, (1, 0)), (1, (1, 1))]:
        await watch.wait(seconds)
        assert (len(told.matches), len(told.ends)) == counts
    await watch.wait(17 * 3600)
    assert len(told.matches) == 1


async def test_hours_that_ended_while_stopped_end_it(watch, told, power):
    await put(watch, {WINDOW: "on"})
    await watch.subscribe(WINDOW, between="11:00-13:00", **WHILE_OPEN)
    await power.stop()
    await watch.wait(86400)
    await power.start()

    assert (len(told.matches), len(told.ends)) == (2, 1)


async def test_with_no_condition_of_its_own_there_is_one_situation(watch, told):
    await put(watch, {"sensor.outside": 25, "sensor.bedroom": 24})
    await watch.subscribe("sensor.*", mode="while", only_if=["sensor.outside<sensor.bedroom"])
    await watch.set("sensor.bedroom", 24.5, 26, "unavailable", 27)
    both_sides = {"sensor.outside": "25", "sensor.bedroom": "26"}
    assert [(m.entity_id, m.alongside) for m in told.matches] == [(None, both_sides)]
    assert told.ends == []

    await watch.set("sensor.outside", 28)
    assert len(told.ends) == 1


async def test_numbers_and_attributes_in_only_if(watch, told):
    await put(watch, {WINDOW: "on", "sensor.outside": 12})
    await watch.set("climate.hall", "heat", hvac_action="idle")
    only_if = ["sensor.outside<=10", "climate.hall.hvac_action=heating"]
    await watch.subscribe(WINDOW, only_if=only_if, **WHILE_OPEN)
    await watch.set("climate.hall", "heat", hvac_action="heating")
    await watch.set("sensor.outside", 11)
    assert told.matches == []

    await watch.set("sensor.outside", 10)
    assert told.matches[0].alongside == {"sensor.outside": "10", "climate.hall": "heating"}


async def test_selectors_follow_the_house(hass, watch, told):
    area, registry = ar.async_get(hass).async_create("Hall"), er.async_get(hass)
    registry.async_get_or_create("binary_sensor", "test", "1", suggested_object_id="window")
    await put(watch, {WINDOW: "on"})
    made = await watch.subscribe("area:Hall", **WHILE_OPEN)

    async def told_and_active():
        return len(told.matches), len((await watch.row(made)).get("active", ()))

    for area_id, counts in [(area.id, (1, 1)), (None, (1, 0)), (area.id, (2, 1))]:
        registry.async_update_entity(WINDOW, area_id=area_id)
        await watch.settle()
        assert await told_and_active() == counts

    registry.async_remove(WINDOW)
    await watch.set(WINDOW, None)
    assert await told_and_active() == (2, 0)
    assert told.ends == []  # The window is still open, so an all-clear would be untrue.


async def test_a_rename_repeats_nothing(hass, watch, told):
    registry = er.async_get(hass)
    registry.async_get_or_create("binary_sensor", "test", "1", suggested_object_id="window")
    await put(watch, {WINDOW: "on"})
    await watch.subscribe(WINDOW, **WHILE_OPEN)
    await watch.subscribe(WINDOW, to_state=["on"], mode="all")
    registry.async_update_entity(WINDOW, new_entity_id=OTHER)
    await put(watch, {WINDOW: None, OTHER: "on"})
    assert (told.ids, told.ends) == ([WINDOW, None], [])

    await put(watch, {OTHER: "off"})
    assert {end.entity_id for end in told.ends} == {OTHER, None}


async def test_once_and_the_cause(hass, watch, told):
    await put(watch, {WINDOW: "off"})
    await watch.subscribe(WINDOW, once=True, **WHILE_OPEN)
    hass.states.async_set(WINDOW, "on", context=Context(user_id="someone"))
    await watch.set(WINDOW, "off", "on")

    assert [(m.old, m.new, m.cause.person) for m in told.matches] == [("off", "on", UNNAMED)]


async def test_what_our_own_message_causes_is_not_told(hass, watch, told):
    await put(watch, {WINDOW: "off"})
    await watch.subscribe(WINDOW, **WHILE_OPEN)
    hass.states.async_set(WINDOW, "on", context=watch.entry.runtime_data.guard.new_context(""))
    await watch.settle()
    await watch.reload()
    assert told.matches == []

    await watch.set(WINDOW, "off", "on")
    assert (told.ids, told.ends) == ([WINDOW], [])


async def test_a_change_names_what_made_only_if_true(watch, told):
    await put(watch, {WINDOW: "on", OTHER: "off", ALEX: "home"})
    await watch.subscribe(ALEX, from_state=["home"], only_if=["class:window=on"])
    await watch.set(ALEX, "not_home")

    assert [match.alongside for match in told.matches] == [{WINDOW: "on"}]
