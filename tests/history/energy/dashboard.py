"""Sets up the Energy dashboard, and asks core's statistics as its page does."""

from itertools import accumulate

from homeassistant.components.energy.data import async_get_manager
from homeassistant.components.recorder import get_instance, statistics
from scripts.harness import energy_home

from ..past import utc


async def set_up(hass, sources=(), devices=()):
    manager = await async_get_manager(hass)
    await manager.async_update(
        {"energy_sources": list(sources), "device_consumption": list(devices)}
    )
    await hass.async_block_till_done()


def grid(imported, exported=None, **more):
    return {"type": "grid", "stat_energy_from": imported, "stat_energy_to": exported, **more}


def source(kind, statistic_id):
    return {"type": kind, "stat_energy_from": statistic_id}


async def write_hours(past, statistic_id, start, changes, unit="kWh"):
    """Import a meter's hours. A change of None is an hour with no row."""
    sums = accumulate(change or 0 for change in changes)
    rows = [
        None if change is None else {"sum": total, "state": 100 + total}
        for change, total in zip(changes, sums, strict=True)
    ]
    await past.hourly(
        statistic_id, start, rows, unit, "volume" if unit in ("L", "m³") else "energy"
    )


async def write_home(past, sources, start, hours):
    await set_up(past.hass, sources)
    for metadata, sums in energy_home.hourly_sums(hours):
        statistic_id, unit, unit_class = metadata.values()
        if statistic_id in energy_home.statistic_ids(sources):
            await past.hourly(statistic_id, start, [{"sum": n} for n in sums], unit, unit_class)


async def changes(hass, sources, start, end, period):
    """Return the rows that the dashboard gets from the recorder."""
    rows = {}
    for ids, units in energy_home.requests(sources):
        rows |= await get_instance(hass).async_add_executor_job(
            statistics.statistics_during_period,
            *(hass, utc(start), utc(end - 0.001), ids, period, units, {"change"}),
        )
    return rows


async def shown(hass, sources, start, end, period):
    """Return the buckets of each meter on the dashboard."""
    return energy_home.dashboard(sources, await changes(hass, sources, start, end, period))
