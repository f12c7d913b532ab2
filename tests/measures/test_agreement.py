"""On a random evening across midnight, live matching agrees with get_history and with preview."""

from collections import defaultdict
import os
import random
import time

import pytest

from custom_components.ha_claude_mcp.home.conditions import Threshold
from tests.history.past import ENERGY, POWER, at

from .conftest import LITRES, TOMORROW, jump, run

SEEDS = range(int(os.environ.get("HISTORY_SEEDS", "2")))
STEPS = 160
# A step is one tick, and a figure is told within a minute.
STEPS_A_MINUTE = 4
# Each with its `between`, for even and for odd seeds.
WINDOWS = [(("today", None), ("5m", None), ("20m", hours)) for hours in (None, "23:42-00:05")]
ATTRIBUTES = {
    "sensor.meter": ENERGY,
    "sensor.net": ENERGY | {"state_class": "total"},
    "sensor.power": POWER,
    "sensor.oil": LITRES,
    "switch.pump": {},
}
# For each entity and measure: bounds that a random walk passes, and the figure in a summary.
FIGURES = {
    ("sensor.meter", "change"): ((1, 3, 8), lambda it: it["change"]),
    ("sensor.net", "energy_kwh"): ((-2, 1, 2), lambda it: it["change"]),
    ("sensor.power", "energy_kwh"): ((0.04, 0.1, 0.2), lambda it: it["energy_kwh"]),
    ("sensor.power", "mean"): ((400, 600), lambda it: it["mean"]),
    ("sensor.power", "count"): ((1, 2, 4), lambda it: it["threshold"]["count"]),
    ("sensor.oil", "change"): ((-15, 10), lambda it: it["last"] - it["first"]),
    ("sensor.oil", "min"): ((485, 500), lambda it: it["min"]),
    ("sensor.oil", "max"): ((500, 515), lambda it: it["max"]),
    ("switch.pump", "count"): ((1, 2, 5), lambda it: it["states"].get("on", {}).get("count", 0)),
    ("switch.pump", "seconds"): (
        (100, 500),
        lambda it: it["states"].get("on", {}).get("seconds", 0),
    ),
}


class Evening:
    """Five things that move at random, and drop out now and then."""

    def __init__(self, watch, rng):
        self.watch, self.rng = watch, rng
        self.values = dict.fromkeys(ATTRIBUTES, 500) | {"switch.pump": "off"}

    async def begin(self):
        await jump(self.watch, "23:34:59")
        for entity_id, value in self.values.items():
            await self.watch.set(entity_id, value, **ATTRIBUTES[entity_id])

    async def step(self):
        rng, old = self.rng, self.values
        moves = {
            "sensor.meter": rng.choice([0.25] + [old["sensor.meter"] + 0.5] * 30),
            "sensor.net": old["sensor.net"] + rng.choice([-1, 1]),
            "sensor.power": rng.choice([0, 2, 800, 1500]),
            "sensor.oil": old["sensor.oil"] + rng.randint(-12, 12),
            "switch.pump": rng.choice(["on", "off"]),
        }
        self.watch.freezer.tick(seconds := rng.randint(1, 14))
        for entity_id in rng.sample(sorted(moves), rng.choice([0, 1, 2, 3])):
            state = old[entity_id] = moves[entity_id]
            state = "unavailable" if rng.random() < 0.03 else str(state)
            self.watch.hass.states.async_set(entity_id, state, ATTRIBUTES[entity_id])
        await run(self.watch, 15 - seconds, step=15 - seconds)


def random_draft(rng, seed):
    entity_id, measure = key = rng.choice(sorted(FIGURES))
    bound, (window, between) = rng.choice(FIGURES[key][0]), rng.choice(WINDOWS[seed % 2])
    is_amount = measure not in ("mean", "min", "max")
    side = "below" if bound < 0 or (not is_amount and rng.random() < 0.5) else "above"
    draft = {"entity_filter": entity_id, "measure": measure, "window": window, side: bound}
    return draft | {"between": between} if between else draft


def must_wait(draft, now):
    """Tell whether it is outside its hours, or too early for its mean."""
    is_mean = draft["measure"] == "mean"
    if "between" in draft:
        return not at("23:47" if is_mean else "23:42") <= now < at(TOMORROW + "00:05")
    return is_mean and draft["window"] == "today" and now >= at(TOMORROW + "00:00")


async def summaries_of(watch, window, between):
    pause = {"today": 300, "5m": 2, "20m": 10}[window]
    asked = {"start_time": window, "period": "total", "between": between}
    found = (await watch.mcp.history(sorted(ATTRIBUTES), **asked)).get("entities", {})
    runs = await watch.mcp.history("sensor.power", **asked, above=5, merge_gap_seconds=pause)
    return {key: item["summary"] for key, item in (found | runs.get("entities", {})).items()}


@pytest.mark.parametrize("seed", SEEDS)
async def test_an_alert_is_active_while_get_history_gives_a_figure_beyond_the_bound(
    hass, watch, seed
):
    hass.loop.set_debug(False)
    evening = Evening(watch, rng := random.Random(seed))
    await evening.begin()
    drafts = [random_draft(rng, seed) for _ in range(40)]
    drafts = {await watch.subscribe(**draft): draft for draft in drafts}
    await run(watch, 1, step=1)
    watches = watch.entry.runtime_data.supervisor.watches
    verdicts, told, wrong = defaultdict(list), 0, []

    for _ in range(STEPS):
        before = {key: watches[key].health.matches for key in drafts}
        await evening.step()
        # At midnight itself, today is no window.
        summaries = {window: await summaries_of(watch, *window) for window in WINDOWS[seed % 2]}
        for key, draft in drafts.items():
            entity_id, threshold = (
                draft["entity_filter"],
                Threshold(draft.get("above"), draft.get("below")),
            )
            summary = summaries[draft["window"], draft.get("between")].get(entity_id)
            try:
                figure = FIGURES[entity_id, draft["measure"]][1](summary)
            except TypeError, KeyError:
                figure = None
            active, now = watches[key].policy.active, time.time()
            holds = None if figure is None else threshold.holds(figure)
            verdicts[key].append(None if holds and not active and must_wait(draft, now) else holds)
            if watches[key].health.matches > before[key] and figure is not None:
                told += 1
                assert float(active[0].match.new) == pytest.approx(figure), draft
            lately = set(verdicts[key][-STEPS_A_MINUTE:])
            if len(verdicts[key]) > STEPS_A_MINUTE and lately == {not active}:
                wrong.append((watch.freezer(), draft, figure))

    assert wrong == []
    assert told > 40


@pytest.mark.parametrize("seed", SEEDS)
async def test_preview_counts_what_live_matching_did(hass, watch, seed):
    hass.loop.set_debug(False)
    evening = Evening(watch, rng := random.Random(f"preview {seed}"))
    await evening.begin()
    options = {
        "for_seconds": 50,
        "only_if": "switch.pump=off",
        "between": "23:50-00:10",
        "notify_resolved": True,
        "repeat_seconds": 120,
    }
    drafts = [
        random_draft(rng, seed) | {name: it for name, it in options.items() if rng.random() < 0.2}
        for _ in range(16)
    ]
    drafts += [random_draft(rng, seed) | {"at": ["23:50", "00:00", "00:10"]} for _ in range(3)]
    drafts = {await watch.subscribe(**draft): draft for draft in drafts}
    await run(watch, 1, step=1)
    for _ in range(STEPS):
        await evening.step()
    await run(watch, 5, step=5)

    differences, matched = [], 0
    for key, draft in drafts.items():
        reply, health = await watch.mcp.manage("preview", id=key), await watch.health(key)
        replayed, live = ((item["matches"] or 0, item["messages"] or 0) for item in (reply, health))
        matched += bool(health["matches"])
        if replayed != live:
            differences.append((draft, replayed, live, reply["examples"]))
    assert not differences, "\n".join(map(str, differences))
    assert matched >= 10
