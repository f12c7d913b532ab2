"""`entity_silent`, through restarts, drop-outs and changes to the house."""

import pytest

from homeassistant.helpers import area_registry as ar, entity_registry as er

FREEZER = "sensor.freezer"
HOUR = 3600


async def subscribe(watch, entity_filter=FREEZER, **arguments):
    await watch.subscribe(entity_filter, event_type="entity_silent", for_seconds=HOUR, **arguments)
    await watch.settle()


@pytest.fixture(autouse=True)
async def freezer_sensor(watch):
    await watch.set(FREEZER, -18)


async def test_same_value_is_a_report_and_each_silence_is_told_once(watch):
    await subscribe(watch)
    for count in (0, 1):
        for _ in range(2):
            await watch.set(FREEZER, -18)
            await watch.wait(HOUR - 1)
        assert len(watch.messages) == count
        await watch.wait(1)
        assert len(watch.messages) == count + 1
        await watch.wait(3 * HOUR, step=HOUR)
    assert watch.entity_ids == [FREEZER] * 2


async def test_drop_out_is_no_report_and_hides_none(watch):
    await subscribe(watch)
    await watch.wait(10)
    await watch.set(FREEZER, -18)
    await watch.wait(10)
    await watch.set(FREEZER, "unavailable")
    await watch.wait(HOUR - 11)
    assert watch.messages == []
    await watch.wait(1)
    assert watch.entity_ids == [FREEZER]


async def test_reload_of_its_integration_is_no_report(watch):
    await subscribe(watch)
    await watch.wait(HOUR - 10)
    await watch.set(FREEZER, "unavailable", restored=True)
    await watch.set(FREEZER, -18)
    await watch.wait(10)
    assert watch.entity_ids == [FREEZER]


async def restart(watch, power, how, value):
    await getattr(power, how)()
    await watch.wait(5 * HOUR)
    await watch.set(FREEZER, None)
    await power.start()
    await watch.set(FREEZER, "unavailable", value, value)
    await watch.wait(120)


@pytest.mark.parametrize("how", ["stop", "crash"])
async def test_restart_pauses_a_silence_and_repeats_nothing(watch, power, how):
    await subscribe(watch)
    await watch.wait(2)
    await watch.wait(3000, step=1000)
    await restart(watch, power, how, -18)
    await watch.wait(500)
    assert watch.messages == []
    await watch.wait(1200)
    assert watch.entity_ids == [FREEZER]
    await restart(watch, power, how, -18)
    await watch.reload()
    await watch.wait(2 * HOUR)
    assert watch.entity_ids == [FREEZER]


async def test_new_value_at_start_up_is_a_report(watch, power):
    await subscribe(watch)
    await watch.wait(3000)
    await restart(watch, power, "stop", -17)
    await watch.wait(HOUR - 1)
    assert watch.messages == []
    await watch.wait(1)
    assert watch.entity_ids == [FREEZER]


async def test_silence_waits_for_only_if(watch):
    await watch.set("input_boolean.away", "on")
    await subscribe(watch, only_if=["input_boolean.away=off"])
    await watch.wait(HOUR)
    assert watch.messages == []
    await watch.set("input_boolean.away", "off")
    await watch.wait(60)
    assert watch.entity_ids == [FREEZER]


async def test_selector_follows_the_house_and_a_rename_repeats_nothing(watch):
    registry = er.async_get(watch.hass)
    cellar = ar.async_get(watch.hass).async_create("Cellar")
    probe = registry.async_get_or_create("sensor", "test", "probe").entity_id
    await watch.set(probe, 4)
    await subscribe(watch, "area:Cellar")
    await watch.wait(HOUR)
    assert watch.messages == []
    registry.async_update_entity(probe, area_id=cellar.id)
    await watch.wait(60)
    assert watch.entity_ids == [probe]
    registry.async_update_entity(probe, new_entity_id="sensor.wine")
    await watch.set(probe, None)
    await watch.set("sensor.wine", 4)
    await watch.wait(2 * HOUR, step=HOUR)
    assert watch.entity_ids == [probe]


async def test_all_clear_when_it_reports_the_same_value_again(watch):
    await subscribe(watch, notify_resolved=True)
    await watch.wait(HOUR)
    await watch.reload()
    await watch.set(FREEZER, -18, -18)
    assert watch.entity_ids == [FREEZER] * 2
    assert "again" in watch.messages[1]
