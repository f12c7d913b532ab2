"""A battery whose level is stuck or missing is still known to be low, and only once."""

import pytest

from homeassistant.components.homeassistant.exposed_entities import async_expose_entity
from homeassistant.helpers import entity_registry as er
from scripts.harness.untidy.things import IDS, LABELS
from tests.untidy import LOW, labels_in

LEVEL, FLAG, OTHER_FLAG = (
    f"Cellar door {name}" for name in ("Battery level", "Low battery level", "Replace battery soon")
)
AWAY = dict.fromkeys((LEVEL, FLAG), "unavailable")
REPLACED = {LEVEL: 100, FLAG: "off"}
RELOAD = "reload"


@pytest.fixture
def below():
    return 20


@pytest.fixture
async def told(watch, untidy, below):
    """Returns what makes some changes, waits, and gives the new messages of the manual's recipe."""
    await watch.create("batteries", below=below, notify_resolved=True)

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
    ("below", "first", "label", "later"),
    [
        (20, {FLAG: "on"}, FLAG, [AWAY, {LEVEL: 55, FLAG: "on"}, RELOAD]),
        (20, {FLAG: "on"}, FLAG, [AWAY, RELOAD, {LEVEL: 55, FLAG: "on"}]),
        (20, {FLAG: "on"}, FLAG, [AWAY, RELOAD]),
        (20, {FLAG: "on"}, FLAG, [{LEVEL: "unavailable"}, {LEVEL: 55}]),
        (10, {FLAG: "on"}, FLAG, [{LEVEL: 15}]),
        (20, {LEVEL: 9, FLAG: "on"}, LEVEL, [{LEVEL: "unknown"}, RELOAD, {LEVEL: 9}]),
        (30, {LEVEL: 25}, LEVEL, [{FLAG: "on"}]),
    ],
)
async def test_a_battery_has_one_alert_and_one_all_clear(told, first, label, later):
    assert await told(first) == [(label, "alert")]
    for step in later:
        assert await told(step) == []
    assert await told(REPLACED) == [(label, "resolved")]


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
