"""Figures are told by a real process, and `kill -9` neither loses nor repeats an alert."""

from datetime import UTC, datetime, timedelta
from itertools import pairwise
import time
from zoneinfo import ZoneInfo

import pytest

from scripts.harness.environments import NEWEST, OLDEST
from scripts.harness.probe import PHONE, install_probe, phone_log
from scripts.harness.process import TIME_ZONE, HomeAssistant, wait_for

TOOL = "manage_event_subscription"
GRID, PUMP = "utility:grid", "switch.pump"


def import_hours(api, sums):
    """Import the grid meter's sums of the last whole hours, as a utility's integration does."""
    first = time.time() // 3600 * 3600 - 3600 * (len(sums) + 1)
    starts = (datetime.fromtimestamp(first + 3600 * n, UTC).isoformat() for n in range(len(sums)))
    metadata = {"statistic_id": GRID, "source": "utility", "name": None, "has_sum": True}
    metadata |= {"mean_type": 0, "unit_class": "energy", "unit_of_measurement": "kWh"}
    rows = [{"start": start, "sum": total} for start, total in zip(starts, sums, strict=True)]
    api.ws("recorder/import_statistics", metadata=metadata, stats=rows)


def figure(api, entity_id, window):
    reply = api.call_tool("get_history", entity_id=entity_id, start_time=window, period="total")
    return reply.get("entities", {}).get(entity_id, {}).get("summary", {})


def create(api, name, **arguments):
    reply = api.call_tool(TOOL, action="create", name=name, event_type="state_changed", **arguments)
    assert reply["success"], reply
    return reply


def start_pump(api, times):
    for state in ["on", "off"] * times:
        api.set_state(PUMP, state, friendly_name="Pump")


@pytest.mark.parametrize("release", [OLDEST, NEWEST], ids=["oldest", "newest"])
def test_a_kill_neither_loses_nor_repeats_an_alert(tmp_path, release):
    with install_probe(HomeAssistant(tmp_path, release, config={"energy": {}})) as home:
        api = home.api
        api.add_integration()
        api.set_options(notify=[PHONE])
        import_hours(api, [0, 4, 10])
        grid = {"type": "grid", "stat_energy_from": GRID, "cost_adjustment_day": 0}
        api.ws("energy/save_prefs", energy_sources=[grid])
        wait_for(lambda: figure(api, "energy:home", "24h").get("change") == 10, "the import")
        api.set_state(PUMP, "off", friendly_name="Pump")
        energy = {"entity_filter": "energy:home", "measure": "change", "window": "24h"}
        reply = create(api, "Over 8", above=8, **energy)
        assert "is 10 kWh, which is above 8 kWh" in reply["notes"][0]
        create(api, "Over 15", above=15, **energy)
        create(api, "Starts", entity_filter=PUMP, measure="count", window="1h", above=5)
        start_pump(api, 5)

        def told():
            return [
                (entry["title"], entry["message"].split(" at ")[0]) for entry in phone_log(home)
            ]

        wait_for(told, "the first alert", 60)
        start_pump(api, 1)
        wait_for(lambda: len(told()) == 2, "the sixth start", 60)
        # Core saves its energy settings with a delay.
        wait_for((home.storage / "energy").exists, "the settings", 90)
        time.sleep(2)
        # The database has what tips it, and the next five minutes' read has yet to come.
        import_hours(api, [0, 4, 16])
        wait_for(lambda: figure(api, "energy:home", "24h").get("change") == 16, "the import")
        home.kill()
        home.start()
        api.set_state(PUMP, "off", friendly_name="Pump")
        wait_for(lambda: len(told()) >= 3, "the alert that the kill cut off", 60)
        time.sleep(17)

        assert told() == [
            ("Over 8", "The total of Home consumption in the last 24 hours is 10 kWh"),
            ("Starts", "The number of runs of Pump in the last hour is 6"),
            ("Over 15", "The total of Home consumption in the last 24 hours is 16 kWh"),
        ]
        rows = api.call_tool(TOOL, action="list")["subscriptions"]
        assert [len(row["active"]) for row in rows] == [1, 1, 1]
        assert api.call_tool(TOOL, action="preview", name="Starts")["matches"] == 1
    assert home.log_problems() == []


@pytest.mark.parametrize(
    ("entity_filter", "measure"),
    [
        ("energy:home", "change"),
        ("energy:home", "cost"),
        ("washing machine", "energy_kwh"),
        ("washing machine", "cost"),
    ],
)
def test_a_preview_finds_the_days_that_get_history_has_beyond_the_bound(
    home, entity_filter, measure
):
    api, asked = home.api, {"entity_filter": entity_filter, "measure": measure}
    [entity_id] = create(api, "Draft", above=1e6, **asked)["matching_entities"]["ids"]
    first_day = (datetime.now(ZoneInfo(TIME_ZONE)) - timedelta(days=7)).date().isoformat()
    reply = api.call_tool("get_history", entity_id=entity_id, start_time=first_day, period="day")
    buckets = reply["entities"][entity_id]["buckets"]
    names = ("cost", "estimated_cost") if measure == "cost" else ("change",)
    column = next(buckets["columns"].index(name) for name in names if name in buckets["columns"])
    days = [row[column] or 0 for row in buckets["rows"]]
    # In the widest gap between two days, so that the last minutes of none decide.
    low, high = max(pairwise(sorted(days[:-1])), key=lambda pair: pair[1] - pair[0])
    bound = (low + high) / 2

    previewed = api.call_tool(TOOL, action="preview", name="Draft", above=bound)

    assert previewed["matches"] == sum(day > bound for day in days) > 0
