"""The causes of changes that core's own automations, scripts and scenes made."""

from datetime import timedelta
import time

import pytest

from custom_components.ha_claude_mcp.history.causes import CauseFinder, async_known_names
from custom_components.ha_claude_mcp.history.recorder.events import read_run_events
from custom_components.ha_claude_mcp.history.recorder.executor import async_commit, async_read
from custom_components.ha_claude_mcp.home.access import Access
from homeassistant.components.homeassistant.exposed_entities import async_expose_entity
from homeassistant.components.logbook.processor import EventProcessor
from homeassistant.core import Context
from homeassistant.setup import async_setup_component
from homeassistant.util import dt as dt_util
from tests.causes import HALL, MOTION, PORCH, SOFA, call, furnish


@pytest.fixture
async def admin(past, hass, hass_admin_user):
    await furnish(hass, hass_admin_user)
    await call(hass, hass_admin_user, "input_boolean.turn_on", MOTION)
    return Access(hass, hass_admin_user, exposed_only=False)


async def ask(access, question):
    prepared = await async_known_names(access)
    await access.hass.async_block_till_done()
    await async_commit(access.hass)

    def job(budget):
        finder = CauseFinder(budget, prepared)
        return [cause and cause.text for cause in question(finder, budget)], finder.notes

    return await async_read(access.hass, job)


async def of_latest(access, *entity_ids):
    rows = [(item, access.hass.states.get(item).last_updated_timestamp) for item in entity_ids]
    return await ask(access, lambda finder, _budget: finder.of_changes(rows))


async def test_causes_agree_with_the_logbook(admin, hass):
    hass.config.components.add("frontend")
    assert await async_setup_component(hass, "logbook", {})
    await hass.async_block_till_done()
    ids = [MOTION, PORCH, SOFA, HALL]

    texts, notes = await of_latest(admin, *ids)

    now, hour = dt_util.utcnow(), timedelta(hours=1)
    logbook = EventProcessor(hass, ["automation_triggered", "call_service"], ids)
    entries = await async_read(hass, lambda _budget: logbook.get_events(now - hour, now + hour))
    logged = {entry["entity_id"]: entry for entry in entries}
    assert logged[MOTION]["context_user_id"] == admin.user.id
    assert "context_name" not in logged[MOTION]
    for item in ids[1:]:
        assert logged[item]["context_name"] == "Welcome"
        assert logged[item]["context_source"] == f"state of {MOTION}"
    assert notes == []
    assert texts == [
        "Alice",
        'automation "Welcome" with script "Glow", set off by Motion',
        'automation "Welcome" with scene "Cosy", set off by Motion',
        'automation "Welcome", set off by Motion',
    ]


async def test_set_point_script_and_unknown(admin, hass):
    hass.states.async_set("climate.den", "heat", {"temperature": 19})
    context = Context(user_id=admin.user.id)
    hass.states.async_set("climate.den", "heat", {"temperature": 23}, context=context)
    hass.states.async_set("lock.door", "unlocked")
    await call(hass, admin.user, "input_boolean.turn_off", PORCH)
    await call(hass, admin.user, "script.turn_on", "script.glow")

    texts, _ = await of_latest(admin, "climate.den", PORCH, "lock.door")

    assert texts == ["Alice", 'script "Glow", started by Alice', None]


async def test_runs_name_their_trigger_or_caller(admin, hass):
    await call(hass, admin.user, "automation.trigger", "automation.welcome")

    def question(finder, budget):
        ids = ["automation.welcome", "script.glow"]
        return finder.of_runs(list(read_run_events(budget, ids, start=0, end=time.time())))

    texts, _ = await ask(admin, question)

    assert texts == [
        "Motion",
        'automation "Welcome", set off by Motion',
        "Alice",
        'automation "Welcome"',
    ]


async def test_hidden_things_are_not_named(admin, hass, hass_read_only_user):
    policy = {"entities": {"entity_ids": {HALL: True, "automation.welcome": True}}}
    hass_read_only_user.mock_policy(policy)
    for entity_id in ("person.alice", "automation.welcome", "script.glow"):
        async_expose_entity(hass, "conversation", entity_id, False)

    limited, _ = await of_latest(Access(hass, hass_read_only_user, False), MOTION, HALL)
    exposed, _ = await of_latest(Access(hass, admin.user, True), MOTION, PORCH)

    assert limited == ["a user", 'automation "Welcome"']
    assert exposed == ["a user", "an automation with a script"]


@pytest.mark.parametrize(
    "recorder_config",
    [
        {"exclude": {"event_types": ["automation_triggered"]}},
        {"exclude": {"domains": ["automation"]}},
    ],
)
async def test_unrecorded_automation_blames_nobody(admin):
    texts, [note] = await of_latest(admin, MOTION, HALL)

    assert texts == ["Alice", None]
    assert "automation_triggered" in note
