"""`against`: how one daily figure goes with another, and use with a price."""

from functools import cache
import json
import math
from random import Random

import pytest

from homeassistant.util import dt as dt_util

from ..energy.dashboard import set_up, source
from ..past import CELSIUS, DAY, ENERGY, HOUR, NOW, POWER, at, notes_of
from .homes import MONEY, noise, record

pytestmark = pytest.mark.freeze_time(NOW)

GAS = ENERGY | {"unit_of_measurement": "m³", "device_class": "gas"}
PRICE = {"unit_of_measurement": "EUR/kWh", "state_class": "measurement"}
weather, wobble = noise(1, 3), noise(2, 1)


def outdoors(back, _=None):
    return 11 - 11 * math.cos((back - 30) / 365 * math.tau) + weather(back)


async def relation_of(mcp, entity_id, against, **arguments):
    reply = await mcp.history(entity_id, against=against, **arguments)
    assert reply["success"], reply
    assert len(json.dumps(reply)) < 2500
    return reply["entities"][entity_id]["relation"], notes_of(reply)


async def test_gas_for_each_degree_of_cold_with_a_summer_and_a_holiday(energy, past, hass, mcp):
    def gas(back, _):
        is_away = 50 < back < 60
        return (0.3 if is_away else 1 + 0.6 * max(0, 15 - outdoors(back)) + wobble(back) / 5) / 24

    await record(past, "sensor.outdoors", CELSIUS, 250, outdoors)
    await record(past, "utility:gas", GAS, 250, gas)
    await record(
        past,
        "utility:bill",
        MONEY,
        250,
        lambda back, time: 1.5 * gas(back, time) + 0.4 * (time.hour == 0),
    )
    await set_up(hass, [source("gas", "utility:gas") | {"stat_cost": "utility:bill"}])

    relation, notes = await relation_of(mcp, "energy:gas", "sensor.outdoors", start_time="250d")

    assert (relation["slope"], relation["cost_slope"]) == pytest.approx((-0.6, -0.9), rel=0.03)
    assert (relation["unit"], relation["cost_unit"]) == ("m³/d per °C", "EUR/d per °C")
    side, bend, unit = relation["holds"].split()
    assert (side, float(bend), unit) == ("below", pytest.approx(15, abs=1), "°C")
    assert relation["slope_otherwise"] == 0
    assert relation["correlation"] < -0.95
    assert "relation" not in notes
    winter, _ = await relation_of(mcp, "energy:gas", "sensor.outdoors")
    assert winter["slope"] == pytest.approx(-0.6, rel=0.03)
    assert "holds" not in winter


async def test_a_heat_pump_that_also_cools_has_two_slopes(past, mcp):
    def watts(back, _):
        return 100 + max(20 * (14 - outdoors(back)), 50 * (outdoors(back) - 14)) + wobble(back) * 5

    await record(past, "sensor.outdoors", CELSIUS, 220, outdoors)
    await record(past, "sensor.pump", POWER, 220, watts)

    relation, _ = await relation_of(mcp, "sensor.pump", "sensor.outdoors", start_time="220d")

    assert relation["holds"].startswith("above 1")
    assert (relation["slope"], relation["slope_otherwise"]) == pytest.approx((50, -20), rel=0.05)


@pytest.mark.parametrize("seed", range(4))
async def test_a_line_agrees_with_least_squares(past, mcp, seed):
    random = Random(seed)
    slope, days = random.choice([-1, 1]) * random.uniform(1, 5), random.randint(12, 30)
    xs = [[random.uniform(0, 20) + day % 9 for _ in range(24)] for day in range(days + 1)]
    ys = [[200 + slope * x + (-1) ** day / 2 for x in xs[day]] for day in range(days + 1)]
    await record(past, "a:x", CELSIUS, days, lambda back, time: xs[back][time.hour])
    await record(past, "a:y", ENERGY, days, lambda back, time: ys[back][time.hour])
    first = random.randint(0, 8)

    relation, _ = await relation_of(mcp, "a:y", "a:x", between=f"{first}:00-20:00")

    pairs = [(sum(xs[d][first:20]) / (20 - first), sum(ys[d][first:20])) for d in range(1, days)]
    mean_x, mean_y = (sum(column) / len(pairs) for column in zip(*pairs, strict=True))
    xx = sum((x - mean_x) ** 2 for x, _ in pairs)
    yy = sum((y - mean_y) ** 2 for _, y in pairs)
    xy = sum((x - mean_x) * (y - mean_y) for x, y in pairs)
    assert relation["days"] == len(pairs)
    assert relation["slope"] == pytest.approx(xy / xx, rel=1e-3)
    assert relation["correlation"] == pytest.approx(xy / math.sqrt(xx * yy), abs=0.006)


async def test_what_cannot_be_told_is_no_number(past, mcp):
    await record(past, "sensor.outdoors", CELSIUS, 60, outdoors)
    await record(past, "sensor.same", POWER, 60, lambda *_: 5)
    await record(past, "sensor.other", POWER, 60, lambda back, _: 50 + wobble(back))
    await past.write("sensor.mode", [(at(NOW) - 20 * DAY, "eco")])

    for entity_id, against, start, note in (
        ("sensor.other", "sensor.outdoors", "5d", "takes 7 whole days"),
        ("sensor.same", "sensor.outdoors", "50d", "the same on every day"),
        ("sensor.outdoors", "sensor.same", "50d", "the same on every day"),
    ):
        relation, notes = await relation_of(mcp, entity_id, against, start_time=start)
        assert (relation["slope"], relation["correlation"]) == (None, None)
        assert note in notes
    relation, notes = await relation_of(mcp, "sensor.other", "sensor.outdoors")
    assert relation["unclear"] is True
    assert "unclear" in notes
    relation, notes = await relation_of(mcp, "sensor.mode", "sensor.outdoors")
    assert relation is None
    assert "no daily figure" in notes
    assert "no daily figure" in (await mcp.history("sensor.same", against="sensor.mode"))["error"]


async def test_the_weather_stands_for_its_temperature(past, mcp):
    midnights = [(back, at("00:00") - back * DAY) for back in range(15, -1, -1)]
    rows = [(moment, "cloudy", {"temperature": back % 7}) for back, moment in midnights]
    await past.write("weather.home", rows, temperature_unit="°C")
    rows = [
        (moment, "heat", {"current_temperature": 18 + back % 7 / 4}) for back, moment in midnights
    ]
    await past.write("climate.hall", rows)

    relation, _ = await relation_of(mcp, "climate.hall", "weather.home")

    assert (relation["slope"], relation["of"]) == (0.25, "current_temperature")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["power", "meter", "switch"])
async def test_the_weighted_mean_follows_every_quarter_hour(past, mcp, seed, kind):
    random, start = Random(seed), at(NOW) - 30 * HOUR
    quarters = [start + 900 * index for index in range(120)]
    prices = [round(random.uniform(5, 40), 2) for _ in quarters]
    uses = [int(random.random() * 30 > price) for price in prices]
    uses = uses if kind == "switch" else [use * random.randint(1, 9) for use in uses]
    await past.write(
        "sensor.price", zip(quarters, prices, strict=True), unit_of_measurement="ct/kWh"
    )
    entity_id = "switch.car" if kind == "switch" else "sensor.car"
    if kind == "meter":
        rows = [(moment + 800, 50 + sum(uses[: n + 1])) for n, moment in enumerate(quarters)]
        await past.write(entity_id, [(start - DAY, 50), *rows], **ENERGY)
    else:
        states = [("off", "on")[use] for use in uses] if kind == "switch" else uses
        await past.write(
            entity_id, zip(quarters, states, strict=True), **POWER if kind == "power" else {}
        )
    between = [None, "22:15-06:45", "08:00-20:00"][seed]

    def counts(moment):
        clock = dt_util.as_local(dt_util.utc_from_timestamp(moment)).strftime("%H:%M")
        return [True, not "06:45" <= clock < "22:15", "08:00" <= clock < "20:00"][seed]

    relation, _ = await relation_of(
        mcp, entity_id, "sensor.price", start_time="30h", **{"between": between} if between else {}
    )

    cells = [
        (use, price) for it, use, price in zip(quarters, uses, prices, strict=True) if counts(it)
    ]
    weighted = sum(use * price for use, price in cells) / sum(use for use, _ in cells)
    mean = sum(price for _, price in cells) / len(cells)
    assert (relation["weighted_mean"], relation["mean"]) == pytest.approx(
        (weighted, mean), rel=1e-3
    )
    assert (relation["unit"], relation["percent"]) == ("ct/kWh", round(100 * (weighted / mean - 1)))


async def test_the_weighted_mean_of_hourly_statistics_says_what_it_leaves_out(past, mcp):
    def price(back, time):
        return None if back > 30 else 0.1 if time.hour < 6 else 0.3

    await record(past, "sensor.price", PRICE, 40, price)
    await record(past, "a:car", ENERGY, 40, lambda _, time: 7 * (time.hour in (3, 4, 5, 6)))
    await record(past, "a:idle", ENERGY, 40, lambda *_: 0)
    await record(past, "a:store", POWER, 40, lambda _, time: 500 if time.hour < 6 else -100)

    car, notes = await relation_of(mcp, "a:car", "sensor.price")

    assert (car["weighted_mean"], car["mean"]) == pytest.approx((0.15, 0.25), rel=0.01)
    assert "leaves out 22% of the use" in notes
    idle, notes = await relation_of(mcp, "a:idle", "sensor.price")
    assert idle["weighted_mean"] is None
    assert "nothing was used" in notes
    store, notes = await relation_of(mcp, "a:store", "sensor.price")
    assert store["weighted_mean"] == 0.1
    assert "ran backwards" in notes


async def test_against_withholds_a_password(past, mcp):
    await record(past, "sensor.outdoors", CELSIUS, 10, outdoors)
    rows = [(at(NOW) - back * DAY, 4321 + back) for back in range(10, 0, -1)]
    await past.write("text.pin", rows, mode="password")

    reply = await mcp.history("sensor.outdoors", against="text.pin")

    assert "Withheld" in reply["error"]
    assert "432" not in json.dumps(reply)


async def test_a_shared_season_is_no_relation(past, mcp):
    def sun(back, _):
        return (15 - 12 * math.cos((back - 58) / 365 * math.tau) + 2 * wobble(back)) / 24

    await record(past, "sensor.outdoors", CELSIUS, 365, outdoors)
    await record(past, "sensor.sun", ENERGY, 365, sun)

    relation, notes = await relation_of(mcp, "sensor.sun", "sensor.outdoors", start_time="1y")

    assert relation["correlation"] > 0.7
    assert relation["unclear"] is True
    assert "share a season" in notes


async def test_a_heavy_house_follows_the_weather_days_later(past, mcp):
    @cache
    def heat(back):
        felt = sum(0.2 * 0.8**ago * outdoors(back + ago) for ago in range(30))
        return (3 + 2 * max(0, 16 - felt)) / 24

    await record(past, "sensor.outdoors", CELSIUS, 365, outdoors)
    await record(past, "sensor.heat", ENERGY, 365, lambda back, _: heat(back))

    relation, _ = await relation_of(mcp, "sensor.heat", "sensor.outdoors", start_time="1y")

    assert "unclear" not in relation
