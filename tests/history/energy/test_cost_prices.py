"""The price of each hour, from what the grid's meters and costs counted."""

from datetime import UTC

import pytest

from custom_components.ha_claude_mcp.history.energy.prices import Tariff, grid_prices


def hours(values):
    return {index * 3600: value for index, value in enumerate(values) if value is not None}


def tariff(kwh, cost, *, listed=None, fixed=None):
    return Tariff(kwh=hours(kwh), cost=hours(cost), listed=listed and hours(listed), fixed=fixed)


CASES = {
    "two tariffs in one hour": ([tariff([1], [0.4]), tariff([3], [0.6])], [0.25]),
    "import on a tariff with no price": (
        [tariff([1, 1], [0.4, 0.4]), tariff([0, 1], [])],
        [0.4, None],
    ),
    "core catches up after the price was unavailable": (
        [tariff([1, 1, 1, 1], [0.1, 0, 0.4, 0.3], listed=[None, None, 0.2])],
        [0.1, None, 0.2, 0.3],
    ),
    "a restart loses part of an hour's cost": (
        [tariff([1, 5, 1], [0.2, 0.1, 0.2], fixed=0.2)],
        [0.2, 0.2, 0.2],
    ),
    "a false reading was corrected in the meter but not in its cost": (
        [tariff([1, 1, 1], [0.2, 1140, 0.2], fixed=0.2)],
        [0.2, 0.2, 0.2],
    ),
    "a fixed price with no import yet": ([tariff([0, 0], [None, 0], fixed=0.2)], [None, 0.2]),
    "a standing charge is no price": ([tariff([1, 0.001], [0.2, 0.05])], [0.2, 0.2]),
    "a free hour": ([tariff([1, 1, 1], [0.2, 0, 0.2])], [0.2, 0, 0.2]),
    "a cost that is booked in lumps": (
        [tariff([1] * 6, [0, 0, 0, 0, 1.5, 0])],
        [0.3] * 5 + [None],
    ),
    "no import takes the day before": (
        [tariff([1] * 25 + [0], [0.1, 0.4] + [0.1] * 23 + [0])],
        [0.1, 0.4] + [0.1] * 23 + [0.4],
    ),
    "a price is borrowed for a week at most": (
        [tariff([1] + [0] * 170, [0.2] + [0] * 170)],
        [0.2] * 169 + [None] * 2,
    ),
}


@pytest.mark.parametrize(("tariffs", "expected"), CASES.values(), ids=CASES)
def test_the_price_of_each_hour(tariffs, expected):
    assert grid_prices(tariffs, "EUR", UTC).by_hour == pytest.approx(hours(expected))
