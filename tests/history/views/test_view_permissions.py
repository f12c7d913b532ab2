"""A sensor that a view finds by itself is one that the caller may read."""

import pytest

from homeassistant.components.homeassistant.exposed_entities import async_expose_entity

from ...mcp import Mcp
from ..cases import each
from ..past import NOW, iso
from ..test_episode_estimates import (
    FIRST,
    JANUARY,
    METER,
    STARTS,
    WATTS,
    record_meter,
    record_power,
    washes,
)
from .unusual.asking import add_device

pytestmark = pytest.mark.freeze_time(NOW)


@pytest.fixture(params=["policy", "exposed_only"])
def options(request):
    return {"exposed_only": request.param == "exposed_only"}


@pytest.fixture(params=[WATTS, METER])
def readable(request):
    return request.param


@pytest.fixture
async def limited(
    hass,
    past,
    entry,
    options,
    readable,
    hass_client,
    hass_read_only_user,
    hass_read_only_access_token,
):
    """A caller who may read only one of a plug's two sensors. Only its meter has statistics."""
    add_device(hass, entry, "Dishwasher", WATTS, METER)
    await record_meter(past, washes(STARTS))
    await record_power(past, washes(STARTS), has_statistics=False)
    for entity_id in (WATTS, METER):
        async_expose_entity(hass, "conversation", entity_id, entity_id == readable)
    if options["exposed_only"]:
        return Mcp(await hass_client())
    hass_read_only_user.mock_policy({"entities": {"entity_ids": {readable: {"read": True}}}})
    return Mcp(await hass_client(hass_read_only_access_token))


@each("view", ["episodes", "timeline", "unusual"])
async def test_nothing_is_told_of_a_plugs_hidden_sensor(limited, readable, view):
    hidden = METER if readable == WATTS else WATTS

    reply = await limited.history("dishwasher", view=view, start_time=iso(FIRST), days=["mon-sun"])

    assert reply["success"]
    assert hidden not in str(reply)
    if view != "unusual":
        # The meter knows every run, and the power only those whose states are kept.
        assert reply["count"] == (23 if readable == METER else 4)
        assert "2280" not in str(reply) or readable == WATTS


async def test_a_hidden_meter_gives_no_estimate(limited, readable):
    reply = await limited.history("dishwasher", view="episodes", **JANUARY)

    assert reply["success"] == (readable == METER)
