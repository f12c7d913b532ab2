"""for_seconds."""

import pytest

from tests.watch import DOOR


async def play(watch, script):
    """Numbers are seconds that pass; words are states. Returns when each message went out."""
    for step in script.split():
        if step.startswith("+"):
            await watch.wait(int(step), step=10)
        else:
            await watch.set("sensor.it", step)
    return [(entry["time"][14:19], entry["to"]) for entry in await watch.inbox()]


@pytest.mark.parametrize(
    ("conditions", "script", "sent"),
    [
        ({"to_state": "on"}, "off on +50", []),
        ({"to_state": "on"}, "off on +200", [("01:00", "on")]),
        ({"to_state": "on"}, "off on +50 off +10 on +70", [("02:00", "on")]),
        ({"to_state": "a,b"}, "c a +30 b +40", [("01:00", "b")]),
        ({"above": 10}, "5 11 +30 12 +40 13 +90", [("01:00", "12")]),
        ({"above": 10}, "5 11 +30 9 +90", []),
        ({"from_state": "home"}, "home away +30 work +40", [("01:00", "work")]),
        ({"from_state": "home"}, "home away +30 home +90", []),
        ({"from_state": "b", "to_state": "b,c"}, "a b +30 c +70", [("01:30", "c")]),
        ({}, "a +30 b +70", [("01:30", "b")]),
        # A drop-out neither ends a hold nor completes one.
        ({"to_state": "on"}, "off on +30 unavailable +10 on +30", [("01:00", "on")]),
        ({"to_state": "on"}, "off on +30 unavailable +60 on +10", [("01:30", "on")]),
        ({"to_state": "on"}, "off on +30 unavailable +60 off +90", []),
        ({"to_state": "on"}, "off on +70 unavailable on +90", [("01:00", "on")]),
        ({"to_state": "unavailable"}, "on unavailable +70", [("01:00", "unavailable")]),
        ({"to_state": "unavailable"}, "on unavailable +30 on +90", []),
        ({"to_state": "unavailable"}, "on unavailable +30 unknown +90", []),
        # An entity that starts up in the state.
        ({"to_state": "on"}, "unknown +20 on +70", [("01:20", "on")]),
    ],
)
async def test_hold(watch, conditions, script, sent):
    await watch.subscribe("sensor.it", for_seconds=60, **conditions)

    assert await play(watch, script) == sent


async def test_hold_under_way_counts_from_creation_and_goes_on_through_a_reload(watch):
    await play(watch, "on +100")
    await watch.subscribe("sensor.it", to_state="on", for_seconds=60)
    assert await play(watch, "+70") == [("02:40", "on")]

    await play(watch, "off on +30")
    await watch.reload()

    assert (await play(watch, "+70"))[1:] == [("03:50", "on")]


async def test_new_description_does_not_restart_a_hold_but_disabling_ends_it(watch):
    await watch.subscribe("sensor.it", to_state="on", for_seconds=60)
    await play(watch, "off on +30")
    await watch.mcp.manage("update", name="Watch", description="New")
    assert await play(watch, "+40 off on +30") == [("01:00", "on")]

    await watch.mcp.manage("disable", name="Watch")

    assert len(await play(watch, "+90")) == 1


async def test_each_entity_has_its_own_hold_and_only_if_is_judged_at_its_end(watch):
    await watch.subscribe("binary_sensor.*", to_state="on", for_seconds=60, only_if="sun.sun=up")
    await watch.set(DOOR, "off", "on")
    await watch.wait(30)
    await watch.set("binary_sensor.window", "off", "on")

    await watch.wait(30)
    await watch.set("sun.sun", "up")
    await watch.wait(30)

    assert watch.messages == ["window has been open for 1 min, as of 12:01."]
