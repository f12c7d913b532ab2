"""The snapshot of the Energy dashboard's settings."""

from custom_components.ha_claude_mcp.history.energy.settings import Flow, Role, async_read_settings
from custom_components.ha_claude_mcp.home.access import Access

from .dashboard import grid, set_up


async def test_costs_are_the_users_statistic_or_cores_sensor_under_its_new_id(
    energy, hass, entity_registry, hass_admin_user
):
    entity_registry.async_get_or_create("sensor", "test", "1", suggested_object_id="bought")
    prices = {"number_energy_price": 0.3, "entity_energy_price_export": "sensor.rate"}
    await set_up(hass, [grid("sensor.bought", "sensor.sold", stat_compensation="bill:a", **prices)])
    entity_registry.async_update_entity("sensor.bought_cost", new_entity_id="sensor.bill")
    await hass.async_block_till_done()

    settings = await async_read_settings(Access(hass, hass_admin_user, exposed_only=False))

    assert settings.flows == (
        Flow(
            role=Role.GRID,
            statistic_id="sensor.bought",
            cost_id="sensor.bill",
            fixed_price=0.3,
            is_priced_by_core=True,
        ),
        Flow(
            role=Role.EXPORT,
            statistic_id="sensor.sold",
            cost_id="bill:a",
            price_entity_id="sensor.rate",
        ),
    )
    assert settings.may_read("bill:a")
