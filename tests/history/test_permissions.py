"""Nothing in a reply tells of an entity that the caller may not read."""

import pytest

from custom_components.ha_claude_mcp.common.replies import decode_cursor, encode_cursor
from custom_components.ha_claude_mcp.history.rank.lineup import checksum
from homeassistant.components.homeassistant.exposed_entities import async_expose_entity

from ..mcp import Mcp
from .past import NOW, at, entity_of, pages_of

pytestmark = pytest.mark.freeze_time(NOW)

OPEN, SECRET = "sensor.safe_hall", "sensor.safe_vault"


@pytest.fixture(params=["policy", "exposed_only"])
def options(request):
    return {"exposed_only": request.param == "exposed_only"}


@pytest.fixture
async def limited(
    hass,
    past,
    entry,
    options,
    hass_client,
    hass_read_only_user,
    hass_read_only_access_token,
    area_registry,
    entity_registry,
):
    """A caller who may read OPEN and not SECRET."""
    for entity_id, name, area in ((OPEN, "Hall", "Ground"), (SECRET, "Vault", "Bunker")):
        entity_registry.async_get_or_create(
            "sensor", "test", name, suggested_object_id=entity_id[7:]
        )
        area_id = area_registry.async_create(area).id
        entity_registry.async_update_entity(entity_id, area_id=area_id, aliases=["Safe"])
        rows = [(at("08:00") + index, index) for index in range(400)]
        await past.write(entity_id, rows, friendly_name=name)
        async_expose_entity(hass, "conversation", entity_id, entity_id == OPEN)
    await past.hourly("utility:vault", "08:00", [{"sum": 1}], "m³")
    await past.hourly("sensor.vault_gone", "08:00", [{"mean": 1}], "W")
    if options["exposed_only"]:
        return Mcp(await hass_client())
    hass_read_only_user.mock_policy({"entities": {"entity_ids": {OPEN: {"read": True}}}})
    return Mcp(await hass_client(hass_read_only_access_token))


async def test_patterns_and_names_find_only_what_may_be_read(limited):
    for asked in ("*", "sensor.safe_*", "Safe", "area:Ground", OPEN):
        reply = await limited.history(asked, period="total")
        assert list(reply["entities"]) == [OPEN]
        assert "vault" not in str(reply).lower()


async def test_a_group_holds_only_what_may_be_read(limited):
    for facet in ("all", "area"):
        reply = await limited.history("*", group_by=facet)
        assert [group["members"] for group in reply["entities"].values()] == [[OPEN]]
        assert "vault" not in str(reply).lower()
        assert "bunker" not in str(reply).lower()


async def test_what_is_hidden_looks_like_what_does_not_exist(limited):
    for hidden, absent in (
        (SECRET, "sensor.safe_vaulx"),
        ("Vault", "Vaulx"),
        ("*vault*", "*vaulx*"),
        ("area:Bunker", "area:Bunkex"),
        ("utility:vault", "utility:vaulx"),
        ("sensor.vault_gone", "sensor.vaulx_gone"),
    ):
        reply = await limited.history(hidden)
        assert reply["success"] is False
        assert str(reply).replace(hidden, absent) == str(await limited.history(absent))


async def test_suggestions_name_only_what_may_be_read(limited):
    reply = await limited.history("sensor.safe_valt, area:Bunkr, utility:valt, utility:*")
    suggested = {item for problem in reply["problems"].values() for item in problem["suggestions"]}
    assert suggested == {OPEN, "area:Ground"}


async def test_only_if_cannot_probe_a_hidden_entity(limited):
    hidden = await limited.history(OPEN, only_if=[f"{SECRET}>5"])
    absent = await limited.history(OPEN, only_if=["sensor.safe_vaulx>5"])
    assert hidden["success"] is False
    assert str(hidden).replace("vault", "vaulx") == str(absent)
    assert (await limited.history(OPEN, only_if=[f"{OPEN}>5"]))["success"]


async def test_a_cursor_grants_nothing(limited):
    cursor = (await limited.history("sensor.*", period="raw"))["next_cursor"]
    fields = decode_cursor(cursor, int, dict, float, float, int, float, int, int)
    elsewhere = encode_cursor(*fields[:4], checksum(SECRET), *fields[5:])
    assert "cursor" in (await limited.history("sensor.*", cursor=elsewhere))["error"]

    by_id = encode_cursor(checksum(SECRET), *fields[1:4], checksum(SECRET), *fields[5:])
    assert not (await limited.history(SECRET, cursor=by_id)).get("entities")

    probing = encode_cursor(fields[0], {"only_if": [f"{SECRET}>5"]}, *fields[2:])
    assert "Unknown" in (await limited.history("sensor.*", cursor=probing))["error"]


async def test_rights_are_checked_again_for_each_page(hass, limited, hass_read_only_user):
    first, _ = await pages_of(limited, OPEN, period="raw")
    hass_read_only_user.mock_policy({})
    async_expose_entity(hass, "conversation", OPEN, False)
    reply = await limited.history(OPEN, cursor=first["next_cursor"])
    assert reply["success"] is False
    assert not reply.get("entities")


@pytest.mark.parametrize("options", [{}])
async def test_history_needs_no_administrator(
    past, entry, hass_client, hass_read_only_access_token
):
    await past.write(OPEN, [("08:00", 7)])
    await past.hourly("utility:gas", "08:00", [{"sum": 1}], "m³")
    reply = await Mcp(await hass_client(hass_read_only_access_token)).history(f"{OPEN},utility:gas")
    assert list(reply["entities"]) == [OPEN, "utility:gas"]


@pytest.mark.parametrize("options", [{}])
async def test_codes_and_tokens_in_attributes_stay_at_home(past, mcp):
    attributes = {
        "access_token": "hush1",
        "stream": "rtsp://admin:hush2@camera/live",
        "snapshot": "/api/camera_proxy/camera.door?token=hush3&size=2",
        "users": [{"name": "Alex", "passphrase": "hush4"}],
    }
    await past.write("camera.door", [("08:00", "idle"), ("09:00", "streaming")], **attributes)
    for arguments in ({}, {"minimal_response": False}, *({"attribute": key} for key in attributes)):
        assert "hush" not in str(await mcp.history("camera.door", **arguments))
    shown = (await entity_of(mcp, "camera.door"))["states"][0]["attributes"]
    assert shown["users"] == [{"name": "Alex"}]
    assert shown["snapshot"].endswith("&size=2")
    missing = await mcp.history("camera.door", attribute="colour")
    assert missing["problems"]["camera.door"]["suggestions"] == ["stream", "snapshot", "users"]


@pytest.mark.parametrize("options", [{}])
@pytest.mark.parametrize(
    ("entity_id", "attributes"),
    [("text.wifi", {"mode": "password"}), ("input_text.alarm_code", {})],
)
async def test_a_typed_in_password_stays_at_home(past, mcp, entity_id, attributes):
    await past.write(entity_id, [("08:00", "hush1"), ("09:00", "hush2")], max=9, **attributes)
    await past.write("text.motto", [("08:00", "hello")], mode="text")

    reply = await mcp.history(f"{entity_id},text.motto", period="raw")
    assert "password" in reply["problems"][entity_id]["error"]
    assert list(reply["entities"]) == ["text.motto"]
    guessing = await mcp.history("text.motto", only_if=[f"{entity_id}=guess"])
    assert "password" in guessing["error"]
    other = await mcp.history(entity_id, attribute="max", minimal_response=False)
    assert other["success"]
    assert "hush" not in str([reply, guessing, other])


async def test_a_ranking_counts_and_names_only_what_may_be_read(limited):
    reply = await limited.history("*", sort="-max", limit=5, period="total")

    assert list(reply["entities"]) == [OPEN]
    assert reply["ranking"]["count"] == 1
    assert "vault" not in str(reply).lower()
    assert "vault" not in str(await limited.history("*", sort="-change", limit=5)).lower()
