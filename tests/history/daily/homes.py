"""Gives sensors months of hourly statistics, and asks about them."""

from datetime import datetime
from itertools import accumulate
from random import Random

from homeassistant.util import dt as dt_util

from ..energy.dashboard import write_hours
from ..past import DAY, HOUR
from ..views.unusual.asking import rows_of

BATTERY = {"unit_of_measurement": "%", "device_class": "battery", "state_class": "measurement"}
MONEY = {"unit_of_measurement": "EUR", "state_class": "total"}
_CLASSES = {"W": "power", "kW": "power", "°C": "temperature"}


def hours_of(days, value_at):
    """Return the start, and the hours up to now. `value_at` takes the days back and the time."""
    now, zone = dt_util.now(), dt_util.get_default_time_zone()
    end = int(now.timestamp()) // HOUR * HOUR
    times = [datetime.fromtimestamp(it, zone) for it in range(end - days * DAY, end, HOUR)]
    return end - days * DAY, [value_at((now.date() - it.date()).days, it) for it in times]


def noise(seed, size):
    """Return a function that gives each day its own error, always the same."""
    return lambda back: Random(f"{seed} {back}").gauss(0, size)


async def record(past, entity_id, attributes, days, value_at, **shown):
    """Give an entity statistics, and a present state. An hour of None has no row."""
    start, values = hours_of(days, value_at)
    unit = attributes["unit_of_measurement"]
    if attributes["state_class"] == "measurement":
        rows = [None if it is None else dict.fromkeys(("mean", "min", "max"), it) for it in values]
        await past.hourly(entity_id, start, rows, unit, _CLASSES.get(unit))
        state = next(value for value in reversed(values) if value is not None)
    elif unit == "EUR":
        await past.hourly(entity_id, start, [{"sum": it} for it in accumulate(values)], unit)
    else:
        await write_hours(past, entity_id, start, values, unit)
        state = 100 + sum(filter(None, values))
    if ":" not in entity_id:
        await past.write(entity_id, [(start + days * DAY - 1, state)], **attributes | shown)


async def trends(mcp, entity_id, **arguments):
    reply = await mcp.history(entity_id, view="trend", **arguments)
    assert reply["success"], reply
    return reply


async def trend_of(mcp, entity_id, **arguments):
    """Return the one row, with the reply's notes."""
    reply = await trends(mcp, entity_id, **arguments)
    [row] = rows_of(reply)
    return row | {"notes": " ".join(reply["notes"])}


def days_from_now(text):
    return (datetime.fromisoformat(text).date() - dt_util.now().date()).days
