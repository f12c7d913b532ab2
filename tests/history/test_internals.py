"""When a release of core changes what history uses, only the feature concerned stops."""

import json
from pathlib import Path
import subprocess
import sys

import pytest

from custom_components.ha_claude_mcp.common.internals import BROKEN, Feature
from custom_components.ha_claude_mcp.history import automations
from custom_components.ha_claude_mcp.history.recorder import database, events
from homeassistant.components.energy.data import async_get_manager
from homeassistant.components.trace.const import DATA_TRACE
from homeassistant.setup import async_setup_component

from ..causes import HALL, MOTION, call, furnish
from .energy.dashboard import grid, set_up, write_hours
from .past import NOW, notes_of, summary_of

pytestmark = pytest.mark.freeze_time(NOW)

DOOR = "binary_sensor.door"
CHANGED = "This release of Home Assistant has changed"

# Loads the integration while core's components have none of the names that history imports.
LOAD_WITHOUT_CORES_NAMES = """
import builtins, json
import homeassistant

def refusing(name, globals=None, locals=None, fromlist=(), level=0, real=builtins.__import__):
    is_history = ".ha_claude_mcp.history." in (globals or {}).get("__name__", "")
    if is_history and name.startswith(("homeassistant.components", "homeassistant.helpers.rec")):
        raise ImportError(name)
    return real(name, globals, locals, fromlist, level)

builtins.__import__ = refusing
import custom_components.ha_claude_mcp.tools.table
from custom_components.ha_claude_mcp.common.internals import BROKEN
print(json.dumps(sorted(BROKEN)))
"""


@pytest.fixture
async def home(past, hass, hass_admin_user, freezer):
    """A door, a grid meter and an automation that has run."""
    assert await async_setup_component(hass, "energy", {})
    await set_up(hass, [grid("utility:grid")])
    await write_hours(past, "utility:grid", "06:00", [0, 1, 2])
    await past.write(DOOR, [("06:00", "off"), ("08:00", "on")])
    await furnish(hass, hass_admin_user)
    freezer.tick(60)
    await call(hass, hass_admin_user, "input_boolean.turn_on", MOTION)
    freezer.tick(60)
    await past.settle()
    yield
    BROKEN.clear()


class _OtherTraces:
    """A store of traces that keeps its runs under another name."""

    def all_traces(self):
        return []


async def door_openings(mcp):
    return (await summary_of(mcp, DOOR))["states"]["on"]["count"]


def test_the_integration_loads_without_any_of_cores_names():
    command = [sys.executable, "-c", LOAD_WITHOUT_CORES_NAMES]
    result = subprocess.run(command, capture_output=True, check=True, cwd=Path(__file__).parents[2])

    assert json.loads(result.stdout) == ["causes", "energy", "history", "traces"]


@pytest.mark.parametrize("reshaped", [None, ["sensor.cost"], {"utility:grid": {"id": "sensor.a"}}])
async def test_without_cost_sensors_only_costs_are_missing(home, hass, mcp, monkeypatch, reshaped):
    monkeypatch.setitem(hass.data["energy"], "cost_sensors", reshaped)

    meter, door = await mcp.history("energy:grid"), await mcp.history(DOOR)

    assert meter["entities"]["energy:grid"]["summary"]["change"] == 3
    assert f"A cost may be missing. {CHANGED}" in notes_of(meter)
    assert door["success"]
    assert CHANGED not in notes_of(door)
    assert BROKEN.keys() == {Feature.ENERGY}


async def test_without_the_dashboards_settings_only_its_meters_stop(home, hass, mcp, monkeypatch):
    monkeypatch.delitem((await async_get_manager(hass)).data, "energy_sources")

    assert CHANGED in (await mcp.history("energy:grid"))["error"]
    assert (await summary_of(mcp, "utility:grid"))["change"] == 3
    assert await door_openings(mcp) == 1
    assert BROKEN.keys() == {Feature.ENERGY}


@pytest.mark.parametrize("change", ["store", "function"])
async def test_without_traces_the_views_say_what_is_missing(home, hass, mcp, monkeypatch, change):
    if change == "store":
        monkeypatch.setitem(
            hass.data, DATA_TRACE, dict.fromkeys(hass.data[DATA_TRACE], _OtherTraces())
        )
    else:
        monkeypatch.delattr(automations, "async_list_traces")

    timeline = await mcp.history(HALL, view="timeline")
    unusual = await mcp.history("*", view="unusual")

    assert 'automation "Welcome"' in timeline["rows"][-1][timeline["columns"].index("by")]
    assert f"a failed run shows as ran. {CHANGED}" in notes_of(timeline)
    assert "Failed runs not checked" in notes_of(unusual)
    assert BROKEN.keys() == {Feature.TRACES}


async def test_without_contexts_only_causes_are_missing(home, mcp, monkeypatch):
    monkeypatch.delattr(events, "States")

    for view in ("timeline", "episodes"):
        reply = await mcp.history(HALL, view=view)

        assert reply["rows"]
        assert "by" not in reply["columns"]
        assert f"by is not known. {CHANGED}" in notes_of(reply)
    assert BROKEN.keys() == {Feature.CAUSES}


async def test_without_the_database_the_present_and_subscriptions_remain(home, mcp, monkeypatch):
    monkeypatch.delattr(database, "session_scope")

    past, present = await mcp.history(DOOR), await mcp.history("door", view="now")

    assert CHANGED in past["error"]
    assert present["rows"][0][present["columns"].index("state")] == "on"
    assert "The recorder could not be read" in notes_of(present)
    created = await mcp.manage(
        "create", name="Door", event_type="state_changed", entity_filter=[DOOR]
    )
    assert created["success"], created
    assert BROKEN.keys() == {Feature.HISTORY}
