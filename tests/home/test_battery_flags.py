"""A battery whose level is stuck or missing is still known to be low, and only once."""

import pytest

from scripts.harness.untidy.things import IDS, LABELS
from tests.untidy import LOW, labels_in

LEVEL, FLAG, OTHER_FLAG = (
    f"Cellar door {name}" for name in ("Battery level", "Low battery level", "Replace battery soon")
)


@pytest.fixture
async def told(watch, untidy):
    """Returns what waits, and then gives the new messages of the manual's recipe."""
    await watch.create("batteries", below=20, notify_resolved=True)

    async def told():
        await watch.settle()
        await watch.wait(180, step=60)
        found = list(zip(map(LABELS.get, watch.entity_ids), watch.stages, strict=True))
        watch.events.clear()
        return found

    await told()
    return told


async def low_now(mcp):
    return set(labels_in(await mcp.history("batteries", view="now", below=20))) - LOW


@pytest.mark.parametrize("level", ["100", "20", "unknown"])
async def test_a_flag_is_told_where_the_level_would_not_be(watch, untidy, told, level):
    untidy(LEVEL, level)
    assert await low_now(watch.mcp) == set()

    untidy(FLAG, "on")
    untidy(OTHER_FLAG, "on")

    assert await told() == [(FLAG, "alert")]
    assert await low_now(watch.mcp) == {FLAG}

    for label, state in ((LEVEL, 100), (FLAG, "off"), (OTHER_FLAG, "off")):
        untidy(label, state)
    assert await told() == [(FLAG, "resolved")]
    assert IDS[FLAG] not in str(await watch.mcp.history("batteries", view="now"))


async def test_a_level_and_its_flag_are_one_alert_in_either_order(watch, untidy, told):
    for label, state in ((FLAG, "on"), (LEVEL, 9)):
        untidy(label, state)
        await watch.settle()
    assert await told() == [(LEVEL, "alert")]
    assert await low_now(watch.mcp) == {LEVEL}

    for label, state in ((LEVEL, 100), (FLAG, "off")):
        untidy(label, state)
        await watch.settle()
    assert await told() == [(LEVEL, "resolved")]


async def test_a_drop_out_or_a_reload_does_not_tell_it_again(watch, untidy, told):
    untidy(FLAG, "on")
    assert await told() == [(FLAG, "alert")]

    for level, flag in (("unavailable", "unavailable"), (55, "on")):
        untidy(LEVEL, level)
        untidy(FLAG, flag)
        assert await told() == []
    await watch.reload()
    assert await told() == []
