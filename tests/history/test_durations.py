"""Runs that are added up by state give what they give one by one."""

from random import Random

import pytest

from custom_components.ha_claude_mcp.history.aggregate import durations

from .past import NOW, at, entity_of

pytestmark = pytest.mark.freeze_time(NOW)


@pytest.mark.parametrize("states", [["heat", "off"], ["heat"] * 30 + ["off"]])
async def test_many_runs_add_up_as_few_do(past, mcp, monkeypatch, states):
    random, moment, rows = Random(1), at("00:00"), []
    for step in range(600):
        moment += random.choice([0, 1, 20, 90.5])
        state = "unavailable" if random.random() < 0.01 else random.choice(states)
        rows.append((moment, state, {"step": step}))
    await past.write("climate.busy", rows, temperature=20)

    quick = await entity_of(mcp, "climate.busy", period="hour")
    monkeypatch.setattr(durations, "_MANY_ROWS", 9999)

    assert quick == await entity_of(mcp, "climate.busy", period="hour")
    assert sum(it["count"] for it in quick["summary"]["states"].values()) > 10
