"""A subscription's camera is found by name, follows a rename, and is missed when it is gone."""

import pytest

from homeassistant.components.homeassistant.exposed_entities import async_expose_entity
from homeassistant.helpers import entity_registry as er
from tests.watch import DOOR

from .test_fault_issues import issues_after
from .test_renames import rename

PORCH = "camera.porch"


@pytest.fixture(autouse=True)
async def cameras(watch, hass):
    er.async_get(hass).async_get_or_create("camera", "test", "1", suggested_object_id="porch")
    await watch.set(DOOR, "off", friendly_name="Front door")
    await watch.set(PORCH, "idle", friendly_name="Front door")
    await watch.set("camera.yard", "idle", friendly_name="Back door view")


async def refusal(watch, camera):
    reply = await watch.mcp.manage("create", name="Bell", event_type="state_changed", camera=camera)
    return reply["error"]


async def test_a_camera_by_id_name_or_words(watch):
    for typed in ("Camera.Porch", "front door", "front"):
        assert (await watch.create(camera=typed))["subscription"]["camera"] == PORCH

    assert "fits more than one" in await refusal(watch, "door")
    assert f"Choose from {PORCH}" in await refusal(watch, "camera.porhc")
    assert "is no camera" in await refusal(watch, DOOR)


@pytest.mark.parametrize("options", [{"exposed_only": True}])
async def test_a_hidden_camera_is_refused_and_not_offered(watch, hass):
    assert "There is none" in await refusal(watch, PORCH)

    async_expose_entity(hass, "conversation", PORCH, True)
    assert (await watch.create(camera=PORCH))["subscription"]["camera"] == PORCH


async def test_a_renamed_camera_is_followed(watch):
    subscription_id = await watch.subscribe(camera=PORCH)

    await rename(watch, PORCH, "camera.entrance")

    assert (await watch.row(subscription_id))["camera"] == "camera.entrance"


async def test_a_camera_that_is_gone_is_a_fault(watch):
    subscription_id = await watch.subscribe(camera=PORCH)

    await watch.set(PORCH, None)
    assert await issues_after(watch, 2) == [("camera_missing", "- “Front door”")]
    assert PORCH in (await watch.health(subscription_id))["warnings"][0]

    await watch.set(PORCH, "idle")
    assert await issues_after(watch, 1) == []
