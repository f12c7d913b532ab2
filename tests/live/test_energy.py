"""The `energy:` meters against the statistics that each release gives its dashboard."""

from datetime import datetime, timedelta
from random import Random
from zoneinfo import ZoneInfo

import pytest

from scripts.harness import energy_home
from scripts.harness.environments import NEWEST, OLDEST
from scripts.harness.process import TIME_ZONE, HomeAssistant, wait_for

HOURS = 72
METERS = len(energy_home.METERS)


@pytest.mark.parametrize("release", [OLDEST, NEWEST], ids=["oldest", "newest"])
def test_meters_equal_the_dashboard(tmp_path, release):
    today = datetime.now(ZoneInfo(TIME_ZONE)).replace(hour=0, minute=0, second=0, microsecond=0)
    window = {"start_time": (today - timedelta(days=2)).isoformat(), "end_time": today.isoformat()}
    setups = [energy_home.SOURCES, [energy_home.SOURCES[1], energy_home.GAS_IN_THERMS]]
    if release == NEWEST:
        # The battery is charged from solar panels, which the first of these does not have.
        setups.append([energy_home.SOURCES[1], energy_home.BATTERY_BY_DIRECTION])
        setups.append([*energy_home.SOURCES, energy_home.BATTERY_BY_DIRECTION])
        setups.append([*setups[-1], energy_home.HOME_METER])
        setups += [energy_home.random_sources(Random(seed)) for seed in range(8)]

    with HomeAssistant(tmp_path, release, config={"energy": {}}) as home:
        api = home.api
        api.add_integration()
        assert "not set up" in api.call_tool("get_history", entity_id="energy:home")["error"]
        import_statistics(api, today.timestamp() - HOURS * 3600)
        wait_for(lambda: len(api.ws("recorder/list_statistic_ids")) >= METERS, "the import")

        for sources in setups:
            api.ws("energy/save_prefs", energy_sources=sources)
            expected_meters = energy_home.dashboard(sources, changes(api, sources, window))
            for meter, buckets in expected_meters.items():
                reply = api.call_tool("get_history", entity_id=meter, period="hour", **window)
                entity = reply["entities"][meter]
                found = [
                    entity["summary"]["change"],
                    *(row[1] for row in entity["buckets"]["rows"]),
                ]
                expected = [sum(buckets.values()), *buckets.values()]
                assert found == pytest.approx(expected, rel=1e-4, abs=1e-3)
                if meter == "energy:gas":
                    gas = next(item for item in sources if item["type"] == "gas")
                    units = energy_home.shown_units(sources)
                    assert entity["unit"] == units[gas["stat_energy_from"]]
    assert home.log_problems() == []


def import_statistics(api, start):
    common = {"source": "recorder", "name": None, "has_sum": True, "mean_type": 0}
    for metadata, sums in energy_home.hourly_sums(HOURS):
        starts = (datetime.fromtimestamp(start + 3600 * n, ZoneInfo("UTC")) for n in range(HOURS))
        rows = [{"start": at.isoformat(), "sum": n} for at, n in zip(starts, sums, strict=True)]
        api.ws("recorder/import_statistics", metadata=metadata | common, stats=rows)


def changes(api, sources, window):
    rows = {}
    for ids, units in energy_home.requests(sources):
        rows |= api.ws(
            "recorder/statistics_during_period",
            statistic_ids=sorted(ids),
            period="hour",
            units=units,
            types=["change"],
            **window,
        )
    return rows
