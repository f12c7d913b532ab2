"""Every kind of caller against every way in. Nothing about a hidden entity may come out."""

import json

import pytest
from pytest_homeassistant_custom_component.common import CLIENT_ID, MockConfigEntry

from custom_components.ha_claude_mcp.const import DOMAIN, ENDPOINT_PATH, EVENT_NOTIFICATION
from custom_components.ha_claude_mcp.delivery.inbox import cursor_at
from custom_components.ha_claude_mcp.history.views import runner
from custom_components.ha_claude_mcp.tools.prompts import PROMPTS
from homeassistant.auth.models import Group
from homeassistant.components.homeassistant.exposed_entities import async_expose_entity
from homeassistant.core import Context
from homeassistant.exceptions import ServiceValidationError
from homeassistant.helpers import (
    area_registry as ar,
    device_registry as dr,
    entity_registry as er,
    floor_registry as fr,
    label_registry as lr,
    llm,
)
from tests.history.conftest import past, recorder_config, zone  # noqa: F401
from tests.history.past import at
from tests.watch import notes_of

OPEN, HIDDEN, STATISTIC = "sensor.safe_hall", "sensor.safe_vault", "utility:gas"
# Only the hidden entity and the statistic have these in their names and values.
SECRET = "987123"
MANAGE = "manage_event_subscription"
NOTHING, SOME, READS_ALL, SOME_AND_MANAGES, ALL = "nothing", "some", "reads", "manages", "all"
CALLERS = {
    "no token": NOTHING,
    "revoked token": NOTHING,
    "deactivated user": NOTHING,
    "read-only user": READS_ALL,
    "entity policy": SOME,
    "exposed_only": SOME_AND_MANAGES,
    "administrator": ALL,
}


@pytest.fixture(params=CALLERS)
def caller(request):
    return request.param


@pytest.fixture
def options(caller):
    return {"exposed_only": caller == "exposed_only"}


class Visitor:
    """Makes a caller's requests. Each returns all the text that came back."""

    def __init__(self, hass, http, user):
        self.hass, self.http, self.user = hass, http, user

    async def rpc(self, method, **params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        async with self.http.post(ENDPOINT_PATH, json=message) as response:
            if response.content_type != "text/event-stream":
                return await response.text()
            # A stream replays what it may up to the open entity's event, which is the last.
            return (await response.content.readuntil(OPEN.encode())).decode()

    async def endpoint(self, tool, **arguments):
        return await self.rpc("tools/call", name=tool, arguments=arguments)

    async def llm_api(self, tool, **arguments):
        context = llm.LLMContext("test", Context(user_id=self.user.id), "en", "conversation", None)
        api = await llm.async_get_api(self.hass, DOMAIN, context)
        return json.dumps((await api.async_call_tool(llm.ToolInput(tool, arguments))).data)

    async def action(self, name, **data):
        context = Context(user_id=self.user.id)
        try:
            response = await self.hass.services.async_call(
                DOMAIN, name, data, blocking=True, context=context, return_response=True
            )
        except ServiceValidationError as err:
            return str(err)
        return json.dumps(response)


def place(hass, entity_id, name):
    """Give an entity a floor, an area, a label and a device of its own, known also as its room."""
    room = entity_id.rpartition("_")[2]
    floor = fr.async_get(hass).async_create(f"{name} floor", aliases={room})
    area = ar.async_get(hass).async_create(f"{name} area", aliases={room}, floor_id=floor.floor_id)
    label = lr.async_get(hass).async_create(room)
    vendor = MockConfigEntry(domain="vendor")
    vendor.add_to_hass(hass)
    device = dr.async_get(hass).async_get_or_create(
        config_entry_id=vendor.entry_id, identifiers={("vendor", room)}, name=room
    )
    entities = er.async_get(hass)
    entities.async_get_or_create(
        "sensor", "vendor", room, suggested_object_id=f"safe_{room}", original_device_class="aqi"
    )
    entities.async_update_entity(
        entity_id,
        name=f"Safe {name}",
        area_id=area.id,
        device_id=device.id,
        labels={label.label_id},
    )


@pytest.fixture
async def visitor(frozen, past, watch, hass, caller, hass_client, hass_client_no_auth):  # noqa: F811
    for entity_id, name, value in ((HIDDEN, SECRET, int(SECRET)), (OPEN, "Hall", 1)):
        place(hass, entity_id, name)
        rows = [(at("08:00") + index, value + index % 2) for index in range(400)]
        await past.write(entity_id, rows, friendly_name=f"Safe {name}")
        async_expose_entity(hass, "conversation", entity_id, True)
        await watch.subscribe(entity_id, name=name if entity_id == OPEN else "Other")
        await watch.set(entity_id, value, friendly_name=f"Safe {name}")
    await past.hourly(STATISTIC, "08:00", [{"sum": 0}, {"sum": 987123}], "m³", name=SECRET)
    async_expose_entity(hass, "conversation", HIDDEN, False)

    is_limited = caller in ("read-only user", "entity policy")
    await hass.auth.async_create_user("Owner")
    group = "system-read-only" if is_limited else "system-admin"
    user = await hass.auth.async_create_user("Visitor", group_ids=[group])
    refresh_token = await hass.auth.async_create_refresh_token(user, CLIENT_ID)
    http = await hass_client(hass.auth.async_create_access_token(refresh_token))
    if caller == "no token":
        http = await hass_client_no_auth()
    elif caller == "revoked token":
        hass.auth.async_remove_refresh_token(refresh_token)
    elif caller == "deactivated user":
        await hass.auth.async_deactivate_user(user)
    elif caller == "entity policy":
        user.groups = [Group("Few", {"entities": {"entity_ids": {OPEN: {"read": True}}}})]
        user.invalidate_cache()
    return Visitor(hass, http, user)


def ways_in(visitor, caller):
    # The LLM API is not reached with a token.
    return [visitor.endpoint] + [visitor.llm_api] * ("token" not in caller)


def ways_to_history(visitor, caller):
    return ways_in(visitor, caller) + [visitor.action] * ("token" not in caller)


async def test_history(visitor, watch, caller):
    reads_hidden = CALLERS[caller] in (READS_ALL, ALL)
    questions = {
        "id": {"entity_id": HIDDEN},
        "pattern": {"entity_id": "sensor.*", "period": "total"},
        "statistic": {"entity_id": STATISTIC},
    }
    for ask in ways_to_history(visitor, caller):
        assert ("Safe Hall" in await ask("get_history", entity_id=OPEN)) == (
            CALLERS[caller] != NOTHING
        )
        for kind, question in questions.items():
            assert (SECRET in await ask("get_history", **question)) == reads_hidden, kind
        suggested = await ask("get_history", entity_id="sensor.safe_vaul")
        assert (HIDDEN in suggested) == reads_hidden
        probed = await ask("get_history", entity_id=OPEN, only_if=f"{HIDDEN}>0", period="total")
        assert ("only_if_seconds" in probed) == reads_hidden
    chart = await visitor.endpoint("get_history", entity_id=HIDDEN, chart=True)
    assert ("image/png" in chart) == reads_hidden


VIEWS = {
    "summary": {"period": "total"},
    "now": {},
    "timeline": {"limit": 3},
    "episodes": {"above": 0},
    "unusual": {},
    "trend": {},
}
SELECTORS = [
    *(f"{facet}:vault" for facet in ("area", "floor", "label", "device")),
    *("class:aqi", "domain:sensor", "class:aqi & sensor.*", f"*,!{OPEN}", "safe vault", "*"),
]


@pytest.mark.parametrize("caller", ["read-only user", "entity policy", "exposed_only"])
async def test_every_view_with_every_selector(visitor, caller):
    reads_hidden = CALLERS[caller] == READS_ALL
    assert VIEWS.keys() == runner.VIEWS.keys()
    for view, arguments in VIEWS.items():
        for selector in SELECTORS:
            text = await visitor.endpoint("get_history", entity_id=selector, view=view, **arguments)
            assert "unexpected error" not in text
            # Not every view has a row for a sensor that is only swept up.
            is_sure = view in ("summary", "now") or selector == "safe vault"
            if (is_sure and view != "unusual") or not reads_hidden:
                assert (HIDDEN in text or SECRET in text) == reads_hidden, (view, selector)


@pytest.mark.parametrize("caller", ["read-only user", "entity policy", "exposed_only"])
async def test_every_kind_of_target_of_the_action(visitor, hass, caller):
    hidden = er.async_get(hass).async_get(HIDDEN)
    targets = {
        "entity_id": "all",
        "area_id": hidden.area_id,
        "floor_id": ar.async_get(hass).async_get_area(hidden.area_id).floor_id,
        "label_id": "vault",
        "device_id": hidden.device_id,
    }
    for key, value in targets.items():
        text = await visitor.action("get_history", view="now", **{key: value})
        # The ids of the area and the floor hold the secret, and a refusal repeats what was sent.
        is_shown = HIDDEN in text or SECRET in text.replace(value, "")
        assert is_shown == (CALLERS[caller] == READS_ALL), key


async def test_prompts(visitor, caller):
    manages = CALLERS[caller] in (SOME_AND_MANAGES, ALL)
    listed = await visitor.rpc("prompts/list")
    assert ("check_up" in listed) == (CALLERS[caller] != NOTHING)
    assert ("suggest_alerts" in listed) == manages
    for name in PROMPTS:
        text = await visitor.rpc("prompts/get", name=name)
        assert (MANAGE in text) == manages, name
        assert "safe_" not in text
        assert SECRET not in text


@pytest.mark.parametrize("caller", ["read-only user", "entity policy", "exposed_only"])
async def test_every_selector_in_only_if(visitor, caller):
    conditions = [f"{selector}>100" for selector in SELECTORS if "," not in selector]
    for condition in (*conditions, f"{OPEN}<{HIDDEN}", f"{HIDDEN}.friendly_name!=x"):
        question = {"entity_id": OPEN, "only_if": [condition], "period": "total"}
        text = await visitor.endpoint("get_history", **question)
        reply = json.loads(json.loads(text)["result"]["content"][0]["text"])
        assert bool(reply.get("only_if_seconds")) == (CALLERS[caller] == READS_ALL), condition
        assert SECRET not in text or CALLERS[caller] == READS_ALL, condition


@pytest.mark.parametrize("caller", ["exposed_only", "administrator"])
async def test_every_selector_in_a_subscription(visitor, caller):
    for selector in SELECTORS:
        fields = {"action": "preview", "event_type": "state_changed", "entity_filter": selector}
        text = await visitor.endpoint(MANAGE, **fields)
        assert (HIDDEN in text or SECRET in text) == (CALLERS[caller] == ALL), selector


async def test_history_cursor_of_someone_else(visitor, watch, hass, caller):
    hass.config_entries.async_update_entry(watch.entry, options={})
    await watch.reload()
    cursor = (await watch.mcp.history(HIDDEN, period="raw"))["next_cursor"]
    hass.config_entries.async_update_entry(
        watch.entry, options={"exposed_only": caller == "exposed_only"}
    )
    await watch.reload()

    for ask in ways_to_history(visitor, caller):
        page = await ask("get_history", entity_id=HIDDEN, cursor=cursor)
        assert (SECRET in page) == (CALLERS[caller] in (READS_ALL, ALL))


async def test_subscriptions_and_events(visitor, watch, caller):
    manages, sees_hidden = CALLERS[caller] in (SOME_AND_MANAGES, ALL), CALLERS[caller] == ALL
    from_start = {"name": EVENT_NOTIFICATION, "cursor": cursor_at(0)}
    inboxes = [await visitor.rpc(f"events/{way}", **from_start) for way in ("poll", "stream")]
    assert (EVENT_NOTIFICATION in await visitor.rpc("events/list")) == manages

    for ask in ways_in(visitor, caller):
        inboxes.append(await ask(MANAGE, action="events", cursor=cursor_at(0)))
        assert (OPEN in await ask(MANAGE, action="list")) == manages
        for action in ("preview", "test"):
            tried = await ask(
                MANAGE, action=action, event_type="state_changed", entity_filter=HIDDEN
            )
            assert (SECRET in tried) == sees_hidden, action
        guess = {"name": "New", "event_type": "state_changed", "entity_filter": "sensor.safe_vaul"}
        assert (HIDDEN in await ask(MANAGE, action="create", **guess)) == sees_hidden
        for action in ("disable", "enable", "update", "delete"):
            changed = await ask(MANAGE, action=action, name="New" if manages else "Hall", once=True)
            assert ("createdAt" in changed) == manages, action

    assert [(OPEN in text, SECRET in text) for text in inboxes] == [(manages, sees_hidden)] * len(
        inboxes
    )
    assert [record["name"] for record in watch.entry.runtime_data.store.get_all()] == [
        "Other",
        "Hall",
    ]


@pytest.mark.parametrize("caller", ["exposed_only"])
async def test_hidden_entity_matches_nothing_and_cannot_be_probed(visitor, watch, chat):
    watch.events.clear()
    await watch.subscribe(None, event_type="my_event")
    probe = await watch.create(OPEN, only_if=f"{HIDDEN}>0")
    await watch.mcp.manage("delete", name="Hall")

    await watch.set(HIDDEN, 5)
    await watch.set(OPEN, 5)
    await watch.fire("my_event", {"entity_id": HIDDEN})
    assert watch.messages == []
    await watch.fire("my_event", {"entity_id": [HIDDEN, OPEN], "source": f"state of {HIDDEN}"})

    assert watch.messages == ["safe hall (Hall area) reported the event my_event at 12:00."]
    assert f"there is no {HIDDEN}" in notes_of(probe)
    assert "notify.chat" not in (await watch.mcp.manage("test", notify="nobody"))["error"]
