"""Five questions about months of a real process's past, each in one call and a short reply."""

from datetime import datetime, timedelta
from itertools import accumulate
import json
import math
from random import Random
import time

import pytest

from scripts.benchmarks.support.year_home import midnight
from scripts.harness.simulated.days import HOUR, ZONE
from scripts.harness.simulated.years.server import Recorded, serving

DAYS = 300
PRICE, STANDING_CHARGE = 0.3, 0.5


def wobble(back):
    return Random(back).gauss()


def outdoors(back, _=None):
    return 10 - 10 * math.cos(back / 365 * math.tau) + 3 * wobble(-back - 0.5)


def home_use(back, hour):
    standby = (0.08 if back > 40 else 0.12) * (1 + wobble(back) / 50)
    return standby + (hour >= 7) * 0.4 * (1 + wobble(back + 0.5) / 10)


SENSORS = {
    "grid": ("energy", "kWh", home_use),
    "bill": ("monetary", "EUR", lambda *it: PRICE * home_use(*it) + STANDING_CHARGE / 24),
    "freezer": (
        "energy",
        "kWh",
        lambda back, _: (0.04 if back > 25 else 0.05) + wobble(back) / 900,
    ),
    "gas": ("gas", "m³", lambda back, _: (0.8 + 0.5 * max(0, 15 - outdoors(back))) / 24),
    "car": ("energy", "kWh", lambda back, hour: 7 * (back % 3 == 0 and hour in (2, 3, 4))),
    "outdoors": ("temperature", "°C", outdoors),
    "lock_battery": ("battery", "%", lambda back, _: 100 - (100 - back) % 180 // 2),
    "price": (None, "EUR/kWh", lambda _, hour: 0.1 if hour < 6 else 0.3),
}


def recorded(name):
    device_class, unit, value_at = SENSORS[name]
    end, today = int(time.time()) // HOUR * HOUR, midnight().toordinal()
    starts = range(end - DAYS * 24 * HOUR, end, HOUR)
    times = (datetime.fromtimestamp(start, ZONE) for start in starts)
    values = [value_at(today - it.toordinal(), it.hour) for it in times]
    is_meter = device_class in ("energy", "gas", "monetary")
    attributes = {
        "unit_of_measurement": unit,
        "state_class": "total" if is_meter else "measurement",
    }
    attributes |= {"device_class": device_class} if device_class else {}
    hours = dict(zip(starts, accumulate(values) if is_meter else values, strict=True))
    return Recorded(f"sensor.{name}", attributes, hours)


def test_five_questions(tmp_path):
    with serving(tmp_path, map(recorded, SENSORS)) as home:
        grid = {"type": "grid", "stat_energy_from": "sensor.grid", "stat_cost": "sensor.bill"}
        gas = {"type": "gas", "stat_energy_from": "sensor.gas"}
        home.api.ws("energy/save_prefs", energy_sources=[grid | {"cost_adjustment_day": 0}, gas])

        def ask(entity_id, **arguments):
            reply = home.api.call_tool("get_history", entity_id=entity_id, **arguments)
            assert reply["success"], reply
            assert len(json.dumps(reply, ensure_ascii=False)) < 2500
            print(json.dumps(reply, ensure_ascii=False))
            if "rows" not in reply:
                return reply["entities"][entity_id]
            [row] = reply["rows"]
            return dict(zip(reply["columns"], row, strict=True))

        first = midnight().replace(day=1)
        month = ((first + timedelta(32)).replace(day=1) - first).days
        standby = ask("energy:home", view="trend", between="02:00-05:00")
        freezer = ask("freezer", view="trend")
        battery = ask("batteries", view="trend")
        bill = ask("energy:home", start_time="this month", end_time="next month", period="total")
        heating = ask("energy:gas", against="sensor.outdoors", start_time=f"{DAYS}d")["relation"]
        car = ask("sensor.car", against="sensor.price")["relation"]

    def days_to(text):
        return datetime.fromisoformat(text).toordinal() - midnight().toordinal()

    assert (standby["shape"], days_to(standby["since"])) == ("step", -40)
    assert (standby["before_watts"], standby["now_watts"]) == pytest.approx((80, 120), rel=0.02)
    assert (freezer["shape"], freezer["percent"]) == ("step", pytest.approx(25, abs=2))
    assert days_to(battery["reaches_at"]) == pytest.approx(100, abs=4)
    low, high = bill["summary"]["projected"]["cost_range"]
    usual = month * (PRICE * (24 * 0.12 + 17 * 0.4) + STANDING_CHARGE)
    assert low < high < low + 0.25 * usual
    assert bill["summary"]["projected"]["cost"] == pytest.approx(usual, rel=0.06)
    assert heating["slope"] == pytest.approx(-0.5, rel=0.02)
    assert float(heating["holds"].split()[1]) == pytest.approx(15, abs=0.5)
    assert (car["weighted_mean"], car["mean"]) == pytest.approx((0.1, 0.25), rel=0.01)
