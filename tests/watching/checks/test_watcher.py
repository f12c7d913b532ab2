"""Checks at set times, in a real hass. The clock starts on a Tuesday at 12:00."""

from datetime import timedelta
import logging

import pytest

from custom_components.ha_claude_mcp.alerts.policy import AlertPolicy
from homeassistant.components.homeassistant.exposed_entities import async_expose_entity
from homeassistant.config_entries import ConfigEntryDisabler
from homeassistant.helpers import area_registry as ar, entity_registry as er

HOUR = 3600
FRONT, BACK = "lock.front", "lock.back"
HALL, KITCHEN = "binary_sensor.hall", "binary_sensor.kitchen"


@pytest.fixture(autouse=True)
def found(monkeypatch):
    """The matches that reach the policy."""
    matches = []
    fire = AlertPolicy.fire

    def record(policy, match, *more, **named):
        matches.append(match)
        return fire(policy, match, *more, **named)

    monkeypatch.setattr(AlertPolicy, "fire", record)
    return matches


def listed(found):
    return [match.listed for match in found]


async def check_locks(watch, **arguments):
    await watch.set(FRONT, "unlocked")
    await watch.set(BACK, "locked")
    defaults = {"entity_filter": "lock.*", "to_state": ["unlocked"], "at": ["13:00"]}
    return await watch.subscribe(**defaults | arguments)


async def motion(watch, entity_id, *states):
    await watch.set(entity_id, *states, device_class="motion")


async def check_motion(watch, entity_filter="class:motion"):
    """No motion anywhere in the four hours before 16:00, asked for at 13:00."""
    await motion(watch, HALL, "off")
    await motion(watch, KITCHEN, "off")
    await watch.wait(HOUR)
    return await watch.subscribe(
        entity_filter, to_state=["off"], mode="all", at=["16:00"], for_seconds=4 * HOUR
    )


async def restart(watch, power, how, seconds):
    """Every entity comes up as it was, with a new last_changed."""
    states = [watch.hass.states.get(item) for item in (FRONT, BACK, HALL, KITCHEN)]
    await getattr(power, how)()
    for state in filter(None, states):
        await watch.set(state.entity_id, None)
    await watch.wait(seconds)
    await power.start()
    await watch.wait(30)
    for state in filter(None, states):
        await watch.set(state.entity_id, "unavailable")
        await watch.set(state.entity_id, state.state, **state.attributes)
    await watch.wait(100, step=50)
    await watch.wait(5)


async def test_each_time_lists_what_is_true_then(watch, found):
    await check_locks(watch, at=["13:00", "14:00", "15:00"])
    await watch.wait(HOUR - 1)
    assert not found
    await watch.wait(1)
    await watch.set(BACK, "unlocked")
    await watch.wait(HOUR)
    await watch.set(FRONT, "locked")
    await watch.set(BACK, "locked")
    await watch.wait(HOUR)
    assert listed(found) == [{FRONT: "unlocked"}, {BACK: "unlocked", FRONT: "unlocked"}]
    assert watch.entity_ids == [None, None]
    assert not any(match.began_unseen for match in found)


async def test_a_weekly_list(watch, found):
    await watch.set("sensor.remote", 9, device_class="battery")
    await watch.set("sensor.phone", 80, device_class="battery")
    await watch.set("binary_sensor.smoke_battery", "on", device_class="battery")
    await watch.subscribe("class:battery", below=20, at=["12:00"], days=["sunday"])
    await watch.wait(4 * 24 * HOUR, step=24 * HOUR)
    assert not found
    await watch.wait(3 * 24 * HOUR, step=24 * HOUR)
    assert listed(found) == [{"binary_sensor.smoke_battery": "on", "sensor.remote": "9"}]


async def test_days_limit_changes_too(watch):
    await watch.set(FRONT, "locked")
    await watch.subscribe(FRONT, to_state=["unlocked"], days=["wed"])
    await watch.set(FRONT, "unlocked", "locked")
    assert not watch.messages
    await watch.wait(12 * HOUR)
    await watch.set(FRONT, "unlocked")
    assert watch.entity_ids == [FRONT]


@pytest.mark.parametrize("gap", ["unavailable", "unknown", None])
async def test_a_dead_lock_is_not_a_locked_one(watch, found, gap):
    await check_locks(watch, entity_filter=[FRONT, BACK])
    await watch.set(FRONT, gap)
    await watch.wait(HOUR)
    assert listed(found) == [{FRONT: gap or "unavailable"}]


async def test_only_if_is_judged_at_the_time(watch, found, caplog):
    caplog.set_level(logging.DEBUG, "custom_components.ha_claude_mcp")
    await watch.set("input_boolean.away", "off")
    await check_locks(watch, at=["13:00", "14:00"], only_if=["input_boolean.away=on"])
    await watch.wait(HOUR)
    await watch.set("input_boolean.away", "on")
    assert not found
    assert "no match at the check: only_if is false" in caplog.text
    await watch.wait(HOUR)
    assert [match.alongside for match in found] == [{"input_boolean.away": "on"}]


async def test_once(watch, found):
    await check_locks(watch, at=["13:00", "14:00"], once=True)
    await watch.wait(2 * HOUR, step=HOUR)
    assert len(found) == 1


async def test_a_secret_is_not_listed(watch, found):
    await watch.set("input_text.code", "1234", mode="password")
    await watch.subscribe("input_text.*", above=0, at=["13:00"])
    await watch.wait(HOUR)
    assert list(found[0].listed) == ["input_text.code"]
    assert "1234" not in str(found[0].listed)


async def test_many_at_one_time_are_all_made(watch, found):
    for number in range(12):
        await check_locks(watch, name=f"Locks {number}", to_state=["unlocked", f"x{number}"])
    await watch.wait(HOUR)
    assert len(found) == 12


@pytest.mark.parametrize("how", ["stop", "crash"])
async def test_a_missed_check_is_made_up_once_entities_are_up(watch, power, found, how):
    await check_locks(watch, entity_filter=[FRONT, BACK], at=["13:00", "13:05"])
    await watch.wait(HOUR - 60)
    await restart(watch, power, how, 600)
    await restart(watch, power, how, 60)
    await watch.reload()
    assert listed(found) == [{FRONT: "unlocked"}]
    assert found[0].due_at
    assert len(watch.messages) == 1


async def test_a_long_outage_is_made_up_once(watch, power, found):
    await check_locks(watch)
    await restart(watch, power, "crash", 3 * HOUR)
    assert len(found) == 1
    await watch.wait(22 * HOUR - 120)
    await watch.wait(120, step=30)
    assert [bool(match.due_at) for match in found] == [True, False]


async def test_what_passes_while_disabled_is_not_made_up(watch, found):
    await check_locks(watch, for_seconds=60)
    entries, entry_id = watch.hass.config_entries, watch.entry.entry_id
    await entries.async_set_disabled_by(entry_id, ConfigEntryDisabler.USER)
    await watch.wait(HOUR + 60)
    await entries.async_set_disabled_by(entry_id, None)
    await watch.wait(60)
    assert not found


async def test_a_time_that_has_just_passed_is_not_made_up_by_an_update(watch, found):
    subscription_id = await check_locks(watch)
    await watch.wait(HOUR / 2)
    assert (await watch.mcp.manage("update", id=subscription_id, at=["12:15"]))["success"]
    await watch.wait(HOUR)
    assert not found


async def test_a_changed_time_zone_is_followed(watch, found):
    await check_locks(watch, at=["14:00"])
    await watch.hass.config.async_update(time_zone="Asia/Tokyo")
    await watch.wait(HOUR)
    assert len(found) == 1
    await watch.wait(HOUR)
    assert len(found) == 1


async def set_clock_back(watch, **span):
    watch.freezer.tick(-timedelta(**span))
    # A frozen clock takes the loop's timers back with it, so something else has to wake them.
    await watch.hass.config.async_update(elevation=1)
    await watch.settle()


async def test_a_clock_that_is_set_back_repeats_nothing(watch, found):
    await check_locks(watch)
    await watch.wait(HOUR)
    await set_clock_back(watch, minutes=10)
    await watch.wait(1200, step=300)
    assert len(found) == 1


async def test_a_clock_that_was_far_ahead_silences_nothing(watch, found):
    await check_locks(watch)
    await watch.wait(400 * 24 * HOUR)
    found.clear()
    await set_clock_back(watch, days=400)
    await watch.wait(HOUR)
    assert len(found) == 1


@pytest.mark.parametrize("how", ["stop", "crash"])
@pytest.mark.parametrize("moved", [False, True])
async def test_a_restart_neither_hides_nor_invents_stillness(watch, power, found, how, moved):
    await check_motion(watch)
    if moved:
        await motion(watch, KITCHEN, "on", "off")
    await restart(watch, power, how, 2 * HOUR)
    await watch.wait(HOUR)
    assert listed(found) == ([] if moved else [{HALL: "off", KITCHEN: "off"}])


async def test_a_late_check_counts_the_time_held_until_when_it_was_due(watch, power, found):
    await watch.wait(60)
    await check_motion(watch)
    await restart(watch, power, "stop", 3 * HOUR + 600)
    assert not found


@pytest.mark.parametrize("moved", [False, True])
async def test_a_dead_sensor_is_named_unless_it_saw_motion(watch, found, moved):
    await check_motion(watch)
    await motion(watch, KITCHEN, *(["on", "off"] if moved else []), "unavailable")
    await watch.wait(3 * HOUR)
    assert listed(found) == ([] if moved else [{HALL: "off", KITCHEN: "unavailable"}])


async def test_the_time_held_outlasts_an_update_and_a_rename(watch, found):
    registry = er.async_get(watch.hass)
    registry.async_get_or_create("binary_sensor", "test", "1", suggested_object_id="hall")
    subscription_id = await check_motion(watch, [HALL, KITCHEN])
    await motion(watch, KITCHEN, "unavailable", "off")
    await watch.mcp.manage("update", id=subscription_id, name="Mum")
    registry.async_update_entity(HALL, new_entity_id="binary_sensor.porch")
    await watch.set(HALL, None)
    await motion(watch, "binary_sensor.porch", "off")
    await watch.wait(3 * HOUR, step=HOUR)
    assert listed(found) == [{KITCHEN: "off", "binary_sensor.porch": "off"}]


async def test_motion_while_a_sensor_was_in_another_area_counts(watch, found):
    registry = er.async_get(watch.hass)
    area = ar.async_get(watch.hass).async_create("Flat")
    registry.async_get_or_create("binary_sensor", "test", "1", suggested_object_id="hall")
    registry.async_update_entity(HALL, area_id=area.id)
    await check_motion(watch, "area:Flat")
    registry.async_update_entity(HALL, area_id=None)
    await motion(watch, HALL, "on", "off")
    registry.async_update_entity(HALL, area_id=area.id)
    await watch.wait(3 * HOUR)
    assert not found
    await watch.wait(24 * HOUR)
    assert listed(found) == [{HALL: "off"}]


async def test_only_if_alone_does_not_list_the_whole_home(watch, found):
    await watch.set(FRONT, "unlocked")
    await watch.set(BACK, "locked")
    await watch.subscribe([], at=["13:00"], only_if=["lock.*=unlocked"])
    await watch.wait(HOUR)
    assert [(match.listed, match.alongside) for match in found] == [({}, {FRONT: "unlocked"})]
    assert "front" in watch.messages[0]


@pytest.mark.parametrize("options", [{"exposed_only": True}])
async def test_a_hidden_entity_is_not_checked(watch, found):
    async_expose_entity(watch.hass, "conversation", BACK, True)
    async_expose_entity(watch.hass, "conversation", FRONT, False)
    await check_locks(watch, at=["13:00", "14:00"])
    await watch.wait(HOUR)
    await watch.set(BACK, "unlocked")
    await watch.wait(HOUR)
    assert listed(found) == [{BACK: "unlocked"}]


@pytest.mark.parametrize(("values", "count"), [([14, 13], 1), ([17, 13], 0)])
async def test_readings_that_stay_beyond_a_bound_keep_the_time_held(watch, found, values, count):
    await watch.set("sensor.loft", 15)
    await watch.subscribe("sensor.loft", below=16, at=["14:00"], for_seconds=2 * HOUR)
    await watch.wait(HOUR)
    await watch.set("sensor.loft", *values)
    await watch.wait(HOUR)
    assert len(found) == count


async def test_days_follow_a_between_that_crosses_midnight(watch, found):
    await check_locks(watch, at=["01:00"], between="22:00-06:00", days=["tuesday"])
    await watch.wait(13 * HOUR)
    assert len(found) == 1
    await watch.wait(24 * HOUR)
    assert len(found) == 1
