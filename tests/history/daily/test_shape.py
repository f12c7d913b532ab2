"""Shapes and change points of plain series, and of a few simulated homes."""

from datetime import UTC, datetime
import math
from random import Random
from statistics import linear_regression

import pytest

from custom_components.ha_claude_mcp.history.daily.change_point import Baseline
from custom_components.ha_claude_mcp.history.daily.depletion import depletion_of, is_refilled
from custom_components.ha_claude_mcp.history.daily.projection import forecast_days
from custom_components.ha_claude_mcp.history.daily.relation import fit
from custom_components.ha_claude_mcp.history.daily.shape import Shape, trend_of
from scripts.harness.simulated.years.home import SENSORS, Home

CHANGING = (Shape.STEP, Shape.RISING, Shape.FALLING)


def series(days, level_on, noise=1, seed=1):
    random = Random(seed)
    return {1000 + day: level_on(day) + random.gauss(0, noise) for day in range(days)}


@pytest.mark.parametrize("seed", range(10))
def test_the_change_point_is_the_one_that_trying_each_finds(seed):
    random = Random(seed)
    days = sorted(random.sample(range(90), 60))
    values = [random.gauss() + (day > 40) * (3 if seed % 2 else (day - 40) / 9) for day in days]
    shapes = {(at, True): [day >= days[at] for day in days] for at in range(10, 56)}
    shapes |= {(at, False): [max(0, day - days[at]) for day in days] for at in range(50)}

    def error(key):
        slope, intercept = linear_regression(shapes[key], values)
        return sum(
            (y - intercept - slope * x) ** 2 for x, y in zip(shapes[key], values, strict=True)
        )

    change = Baseline(days, values, with_season=False).best_change()

    best = min(shapes, key=error)
    assert (change.at, change.is_step) == best
    assert change.size == pytest.approx(linear_regression(shapes[best], values).slope)


def test_the_later_of_two_steps_is_told():
    trend = trend_of(
        series(200, lambda day: 50 + 40 * (day >= 60) + 10 * (day >= 170)), is_use=True
    )

    assert (trend.shape, trend.since) == (Shape.STEP, 1170)
    assert (trend.before, trend.now) == pytest.approx((90, 100), abs=1)


@pytest.mark.parametrize("ago", [7, 14, 27, 40, 100])
@pytest.mark.parametrize("noise", [0, 1, 4])
@pytest.mark.parametrize(
    ("earlier", "now"),
    [
        (lambda day: 100 + 50 * (day > 125), 200),
        (lambda day: 150 - 50 * (day > 225), 150),
        (lambda day: 100 + 50 * (day > 175), 100),
        (lambda day: 100 + day / 2, 100),
        (lambda day: 100 + day / 4, 400),
    ],
)
def test_the_latest_step_is_told_whatever_came_before(earlier, now, noise, ago):
    at = 426 - ago

    trend = trend_of(series(426, lambda day: earlier(day) if day < at else now, noise), is_use=True)

    assert (trend.shape, trend.since, trend.has_season) == (Shape.STEP, 1000 + at, False)
    assert trend.now == pytest.approx(now, abs=4)
    assert (trend.now - trend.before) * (now - earlier(at)) > 0


@pytest.mark.parametrize("days", [120, 426])
@pytest.mark.parametrize("ago", [14, 30])
def test_a_rise_that_has_turned_is_falling(days, ago):
    trend = trend_of(series(days, lambda day: 500 - abs(days - ago - day)), is_use=True)

    assert (trend.shape, trend.has_season) == (Shape.FALLING, False)
    assert (trend.since, trend.now) == pytest.approx((1000 + days - ago, 501 - ago), abs=2)
    assert trend.rates[1] < -1 < trend.rates[0] < 0


@pytest.mark.parametrize("midwinter", range(0, 360, 40))
def test_heating_that_comes_on_each_year_is_a_season(midwinter):
    def heating(day):
        return 20 + max(0, 150 * math.cos((day - midwinter) / 365.25 * math.tau))

    assert trend_of(series(426, heating, 3), is_use=True).shape is Shape.SEASONAL


def test_a_rise_that_has_stopped_is_not_followed_further():
    trend = trend_of(series(200, lambda day: 50 + min(day, 140) / 2), is_use=True)

    assert (trend.shape, trend.per_day) == (Shape.STEP, None)
    assert trend.now == pytest.approx(120, abs=1)


def test_spikes_a_weekly_rhythm_and_a_slight_step_are_steady():
    def level(day):
        return 100 + 40 * (day % 7 > 4) + 900 * (day in (3, 97, 118)) + 2 * (day > 60)

    trend = trend_of(series(120, level, noise=0.5), is_use=True)

    assert trend.shape is Shape.STEADY
    assert trend.now == pytest.approx(113.4, abs=1)


def test_noise_that_could_hide_a_change_is_unclear():
    assert trend_of(series(20, lambda _: 10, noise=5), is_use=True).shape is Shape.UNCLEAR


def test_untidy_homes_show_few_false_changes_and_their_real_ones():
    false, found = [], []
    for seed in range(1, 13):
        home = Home(seed, datetime(2026, 1, 1, tzinfo=UTC), 0)
        for sensor in (sensor for sensor in SENSORS if not sensor.has_season):
            days = {d: it for d, it in home.daily(sensor).items() if d >= -home.past_days}
            false.append(trend_of(days, is_use=sensor.is_meter).shape in CHANGING)
            if sensor.noise < 0.1:
                stepped = {day: it * (1.8 if day >= -10 else 1) for day, it in days.items()}
                found.append(trend_of(stepped, is_use=sensor.is_meter).shape in CHANGING)

    assert sum(false) < len(false) / 20
    assert sum(found) >= 0.9 * len(found)


def test_rare_use_is_no_spike():
    days = series(360, lambda day: 0.1 + 60 * (day % 30 == 7), noise=0.01)

    trend = trend_of(days, is_use=True)
    forecast = forecast_days(days, range(1360, 1390), follows_weather=False)

    assert trend.shape not in CHANGING
    assert trend.before == pytest.approx(2.1, rel=0.1)
    assert forecast.amount == pytest.approx(63, rel=0.15)


def odd_values(random, count):
    scale = random.choice([1e-12, 1, 1, -1, 1e40])
    edge, period = random.randrange(count + 1), random.randint(1, 40)
    value_on = random.choice(
        [
            *(lambda _: 0, lambda _: 3, lambda day: day, lambda day: day > edge),
            *(lambda day: day == edge, lambda day: -(day % period), lambda day: day // period),
            *(lambda _: random.random() < 0.1, lambda _: random.gauss() ** 9),
            lambda day: math.sin(day / 58) + (day > edge) * random.random(),
        ]
    )
    return [scale * value_on(day) for day in range(count)]


@pytest.mark.parametrize("seed", range(4))
def test_odd_series_give_finite_figures(seed):
    random = Random(seed)
    for _ in range(150):
        count = random.choice([1, 3, 7, 14, 15, 21, 28, 45, 110, 420])
        days = sorted(random.sample(range(count * random.choice([1, 1, 2, 9])), count))
        values, others = odd_values(random, count), odd_values(random, count)
        by_day = {day + 9000: value for day, value in zip(days, values, strict=True)}
        ahead = range(max(by_day) + 1, max(by_day) + random.choice([2, 30, 400]))

        trends = [trend_of(by_day, is_use=random.random() < 0.5)]
        if is_refilled(by_day, 1) or random.random() < 0.5:
            trends.append(depletion_of(list(by_day), values, max(values) - min(values)))
        figures = [it for trend in trends for it in (trend.before, trend.now, trend.per_day)]
        figures += forecast_days(by_day, ahead, follows_weather=False) or ()
        if count >= 7 and len(set(values)) > 1 and len(set(others)) > 1:
            figures += fit(others, values).line

        assert all(math.isfinite(figure or 0) for figure in figures)


@pytest.mark.parametrize(("days", "shape"), [(360, Shape.SEASONAL), (280, Shape.FALLING)])
def test_the_weather_is_never_steady(days, shape):
    outdoors = series(days, lambda day: 10 + 9 * math.cos((day - days / 2) / 365 * math.tau), 2)

    assert trend_of(outdoors, is_use=False).shape is shape
