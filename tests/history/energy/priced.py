"""A home with prices: core's own Energy dashboard, cost sensors and statistics."""

from itertools import accumulate

from homeassistant.components.energy.data import ENERGY_SOURCE_SCHEMA, async_get_manager
from homeassistant.components.recorder import get_instance, statistics
from homeassistant.util import dt as dt_util

from ..past import ENERGY, utc

GRID, PRICE, PLUG = "sensor.grid", "sensor.price", "sensor.plug"
COST = "sensor.grid_cost"


def grid(meter=GRID, **keys):
    return {"type": "grid", "stat_energy_from": meter, "cost_adjustment_day": 0, **keys}


class PricedHome:
    def __init__(self, past, freezer):
        self.past, self.hass, self.freezer = past, past.hass, freezer
        self.now = dt_util.utcnow()

    async def configure(self, *sources, moment=None):
        self.freezer.move_to(utc(moment) if moment else self.now)
        manager = await async_get_manager(self.hass)
        await manager.async_update({"energy_sources": ENERGY_SOURCE_SCHEMA(list(sources))})
        await self.hass.async_block_till_done()
        self.freezer.move_to(self.now)

    async def live(self, *changes, price_unit="EUR/kWh"):
        """Let (moment, entity, state) happen, so that core's cost sensors follow."""
        for moment, entity_id, state in changes:
            self.freezer.move_to(utc(moment))
            attributes = {"unit_of_measurement": price_unit} if entity_id == PRICE else ENERGY
            self.hass.states.async_set(entity_id, str(state), attributes)
            await self.hass.async_block_till_done()
        self.freezer.move_to(self.now)
        await self.past.settle()

    async def imported(self, statistic_id, start, changes, unit="kWh"):
        """Import what a meter or a cost counted in each hour. None is an hour with no row."""
        sums = accumulate(change or 0 for change in changes)
        pairs = zip(changes, sums, strict=True)
        rows = [None if change is None else {"sum": total} for change, total in pairs]
        unit_class = {"kWh": "energy", "Wh": "energy", "m³": "volume"}.get(unit)
        await self.past.hourly(statistic_id, start, rows, unit, unit_class)

    async def dashboard(self, statistic_id, start, end):
        """Return each hour's change, as the dashboard asks core for it."""
        found = await get_instance(self.hass).async_add_executor_job(
            statistics.statistics_during_period,
            *(self.hass, utc(start), utc(end), {statistic_id}, "hour", None, {"change"}),
        )
        return [row["change"] for row in found[statistic_id]]
