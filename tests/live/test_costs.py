"""Costs in a real process, from the sensor that core makes for a price."""

from datetime import UTC, datetime

import pytest

from scripts.harness.environments import NEWEST, OLDEST
from scripts.harness.process import HomeAssistant, wait_for

GRID, PRICE, PLUG, BILL = "sensor.grid", "sensor.price", "sensor.plug", "sensor.electricity_bill"
ENERGY = {"unit_of_measurement": "kWh", "device_class": "energy", "state_class": "total_increasing"}


@pytest.mark.parametrize("release", [NEWEST, OLDEST])
def test_a_renamed_cost_sensor_and_a_changing_price(tmp_path, release):
    meter = {"name": "Grid", "unique_id": "grid", "state": "{{ states('input_number.grid') }}"}
    config = {
        "energy": {},
        "input_number": {"grid": {"min": 0, "max": 1000, "initial": 100}},
        # Core registers a cost sensor only for a meter that is registered.
        "template": [{"sensor": [meter | ENERGY]}],
    }
    with HomeAssistant(tmp_path, release, config=config) as home:
        api = home.api
        api.add_integration()

        def state_of(entity_id):
            reply = api.request(f"/api/states/{entity_id}")
            return reply.json()["state"] if reply.ok else None

        def buy(reading, price, bill, unit="EUR/kWh"):
            api.set_state(PRICE, price, unit_of_measurement=unit)
            api.call_service("input_number.set_value", entity_id="input_number.grid", value=reading)
            wait_for(lambda: state_of(BILL) == bill, f"a bill of {bill}")

        api.set_state(PRICE, "0.25", unit_of_measurement="EUR/kWh")
        api.set_state(PLUG, "0", **ENERGY)
        source = {"type": "grid", "stat_energy_from": GRID, "entity_energy_price": PRICE}
        api.ws("energy/save_prefs", energy_sources=[source | {"cost_adjustment_day": 0}])
        api.ws("config/entity_registry/update", entity_id=f"{GRID}_cost", new_entity_id=BILL)
        wait_for(lambda: state_of(BILL) == "0.0", "the renamed cost sensor")
        assert api.ws("energy/info")["cost_sensors"] == {GRID: BILL}
        start = datetime.now(UTC).isoformat()
        buy(104, "0.25", "1.0")
        api.set_state(PLUG, "2", **ENERGY)
        plug = api.call_tool("get_history", entity_id=PLUG, start_time=start)["entities"][PLUG]
        buy(106, "0.75", "2.5")

        reply = api.call_tool("get_history", entity_id=GRID, start_time=start)

        summary = reply["entities"][GRID]["summary"]
        assert (summary["change"], summary["cost"], summary["currency"]) == (6, 2.5, "EUR")
        assert plug["summary"]["estimated_cost"] == 0.5
        assert "only part" not in " ".join(reply["notes"])

        # Core takes cents for euros, and a false reading for a reset.
        start = datetime.now(UTC).isoformat()
        buy(107, "30", "32.5", unit="ct/kWh")
        buy(0, "30", "0.0", unit="ct/kWh")
        buy(108, "30", "3240.0", unit="ct/kWh")
        reply = api.call_tool("get_history", entity_id=GRID, start_time=start)

        summary = reply["entities"][GRID]["summary"]
        assert (summary["change"], summary["dashboard_change"]) == (2, 109)
        assert (summary["cost"], summary["dashboard_cost"]) == (0.6, 3270)
    assert home.log_problems() == []
