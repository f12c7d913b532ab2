"""A follow-up says where the value is by then."""

import pytest

from homeassistant.components.homeassistant.exposed_entities import async_expose_entity
from tests.watch import WITH_MODEL


async def test_follow_up_says_where_the_value_is_now(watch):
    await watch.create("sensor.co2", above=1200)
    await watch.set("sensor.co2", 800, 1210, 1195, 1205, 700, unit_of_measurement="ppm")

    await watch.wait(60)

    assert watch.messages[1:] == ["co2 was 1205 ppm at 12:00, above 1200 ppm. It is now 700 ppm."]


@pytest.mark.parametrize("options", [WITH_MODEL])
async def test_model_is_told_the_value_without_its_secret(watch, model):
    await watch.create("sensor.it", to_state="error")
    await watch.set("sensor.it", "ok", "error", "ok", "error", "ok token=S3CRET")

    await watch.wait(60)

    assert '"value_now":"ok token=(hidden)"' in model.prompts[1]


@pytest.mark.parametrize("options", [{"exposed_only": True}])
async def test_value_of_an_entity_that_has_been_hidden_is_not_told(watch, hass):
    await watch.set("sensor.co2", 800)
    async_expose_entity(hass, "conversation", "sensor.co2", True)
    await watch.create("sensor.co2", above=1200)
    await watch.set("sensor.co2", 1210, 1195, 1205)

    async_expose_entity(hass, "conversation", "sensor.co2", False)
    await watch.set("sensor.co2", 700)
    await watch.wait(60)

    assert watch.messages[1:] == []
