"""The action get_history, called as scripts and automations call it; and both actions' forms."""

from datetime import date, datetime, time, timedelta
import json
from pathlib import Path

import pytest
from pytest_homeassistant_custom_component.common import async_capture_events

from custom_components.ha_claude_mcp.const import DOMAIN, EVENT_NOTIFICATION
from custom_components.ha_claude_mcp.tools.table import TOOLS
from homeassistant.components.homeassistant.exposed_entities import async_expose_entity
from homeassistant.core import Context
from homeassistant.exceptions import ServiceValidationError
from homeassistant.helpers import (
    area_registry as ar,
    config_validation as cv,
    device_registry as dr,
    entity_registry as er,
    floor_registry as fr,
    label_registry as lr,
)
from homeassistant.helpers.script import Script
from homeassistant.helpers.service import async_get_all_descriptions
from homeassistant.setup import async_setup_component
from homeassistant.util.yaml import parse_yaml
from tests.history.conftest import past, recorder_config, zone  # noqa: F401
from tests.history.past import CELSIUS, at, iso

SOURCE = Path(__file__).parents[1] / "custom_components" / DOMAIN
ACTION = f"{DOMAIN}.get_history"
DOOR, WARMTH = "binary_sensor.door", "sensor.warmth"


@pytest.fixture
def persistent_database():
    """A database in memory has one connection, which recording a message would hold."""
    return True


@pytest.fixture
async def home(frozen, past, watch, hass):  # noqa: F811
    floor = fr.async_get(hass).async_create("Upstairs")
    area = ar.async_get(hass).async_create("Study", floor_id=floor.floor_id)
    label = lr.async_get(hass).async_create("Climate")
    device = dr.async_get(hass).async_get_or_create(
        config_entry_id=watch.entry.entry_id, identifiers={("vendor", "1")}, name="Thermometer"
    )
    entities = er.async_get(hass)
    entities.async_get_or_create("sensor", "vendor", "1", suggested_object_id="warmth")
    entities.async_update_entity(
        WARMTH, name="Warmth", area_id=area.id, labels={label.label_id}, device_id=device.id
    )
    await past.write(WARMTH, [(at("06:00"), 18), (at("09:00"), 22)], **CELSIUS)
    openings = [("06:00", "off"), ("08:00", "on"), ("08:02", "off"), ("08:04", "on")]
    await past.write(DOOR, [(at(time), state) for time, state in openings], is_ajar=True)
    return watch


async def ask(hass, context=None, **data):
    return await hass.services.async_call(
        DOMAIN, "get_history", data, blocking=True, context=context, return_response=True
    )


async def run_step(hass, text):
    """Run one step of a script that is written in YAML, and return the response."""
    step = parse_yaml(text) | {"action": ACTION, "response_variable": "answer"}
    script = Script(hass, cv.SCRIPT_SCHEMA([step]), "Test", "script")
    return (await script.async_run(context=Context())).variables["answer"]


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"period": "hour", "above": 20},
        {"view": "now"},
        {"view": "timeline"},
        {"view": "episodes", "state": "on"},
        {"view": "unusual"},
    ],
    ids=str,
)
async def test_the_response_is_the_tools_reply(home, hass, hass_admin_user, arguments):
    items = f"{DOOR},{WARMTH},sensor.missing"
    reply = await home.mcp.history(items, **arguments)

    assert reply["success"]
    assert "sensor.missing" in reply["problems"]
    for context in (Context(user_id=hass_admin_user.id), Context()):
        assert await ask(hass, context, entity_id=items, **arguments) == reply


async def test_a_script_can_follow_the_cursor(home, hass, past):  # noqa: F811
    await past.write("sensor.busy", [(at("08:00") + index, index) for index in range(700)])
    states, cursor, pages = [], None, 0
    while cursor or not pages:
        page = await ask(hass, entity_id={"sensor.busy"}, period="raw", cursor=cursor)
        states += [row["state"] for row in page["entities"]["sensor.busy"]["states"]]
        cursor, pages = page.get("next_cursor"), pages + 1

    assert pages > 1
    assert states == [str(index) for index in range(700)]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("2026-02-17", "00:00"),
        ("2026-02-17 08:30:00", "08:30"),
        ("2026-02-17T00:30:00Z", "08:30"),
        ("20260217", "00:00"),
        ("'08:30:00'", "08:30"),
        ("'8:30'", "08:30"),
        ("{hours: 2, minutes: 30}", "09:30"),
        ("'{{ now() - timedelta(hours=2, microseconds=-5) }}'", "10:00"),
        ("'{{ today_at(\"07:15\") }}'", "07:15"),
        ("'{{ now().date() }}'", "00:00"),
        ("'{{ as_timestamp(now()) - 3600 }}'", "11:00"),
        ("'{{ {\"hours\": 3} }}'", "09:00"),
        ("'{{ none }}'", "2026-02-16T12:00"),
    ],
)
async def test_times_from_yaml_and_templates(home, hass, written, meant):
    answer = await run_step(hass, f"data: {{entity_id: {WARMTH}, start_time: {written}}}")
    assert answer["start_time"] == iso(meant)


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        (datetime.fromisoformat("2026-02-17T08:30"), "08:30"),
        (date(2026, 2, 17), "00:00"),
        (time(8, 30), "08:30"),
        (timedelta(hours=2), "10:00"),
    ],
)
async def test_times_from_python(home, hass, given, meant):
    assert (await ask(hass, entity_id=WARMTH, start_time=given))["start_time"] == iso(meant)


@pytest.mark.parametrize(
    "written", ["22:00", "'{{ timedelta(hours=2) }}'", "1771286400000", "{hour: 2}", "true"]
)
async def test_what_only_looks_like_a_time_is_refused(home, hass, written):
    with pytest.raises(ServiceValidationError, match="start_time: "):
        await run_step(hass, f"data: {{entity_id: {WARMTH}, start_time: {written}}}")


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (f"data: {{entity_id: [{WARMTH}, {DOOR}]}}", {WARMTH, DOOR}),
        (f"data: {{entity_id: \"{{{{ ['{WARMTH}', '{DOOR}'] }}}}\"}}", {WARMTH, DOOR}),
        (f"data: {{entity_id: \"{{{{ ('{WARMTH}', '{DOOR}') }}}}\"}}", {WARMTH, DOOR}),
        (f"data: {{entity_id: \"{{{{ set(['{WARMTH}', '{DOOR}']) }}}}\"}}", {WARMTH, DOOR}),
        ("data: {entity_id: \"{{ area_entities('Study') }}\"}", {WARMTH}),
        ("data: {entity_id: 'class:temperature & floor:Upstairs'}", {WARMTH}),
        (f"entity_id: {DOOR}", {DOOR}),
        (f"target: {{entity_id: {DOOR}}}", {DOOR}),
        ("target: {entity_id: all}", {WARMTH, DOOR}),
        ("target: {entity_id: none, area_id: study, device_id: none}", {WARMTH}),
        (f"target: {{entity_id: {DOOR}, floor_id: upstairs}}", {WARMTH, DOOR}),
        ("target: {label_id: [climate]}", {WARMTH}),
        (f"target: {{device_id: \"{{{{ device_id('{WARMTH}') }}}}\"}}", {WARMTH}),
    ],
)
async def test_entities_from_yaml_templates_and_targets(home, hass, step, expected):
    answer = await run_step(hass, step)
    assert answer["entities"].keys() == expected
    assert "problems" not in answer


@pytest.mark.parametrize(
    ("written", "count"),
    [
        ("state: on", 2),
        ("state: [on, open]", 2),
        ("state: off, min_seconds: 600.0", 1),
        ("state: on, merge_gap_seconds: {minutes: 5}", 1),
        ("state: on, merge_gap_seconds: '00:01:00'", 2),
        ("state: on, merge_gap_seconds: '{{ timedelta(minutes=5) }}'", 1),
        ("state: true, attribute: is_ajar", 1),
        (f"state: on, only_if: \"{{{{ ['{WARMTH}>20'] }}}}\", chart: false", 1),
    ],
)
async def test_states_and_durations_from_yaml(home, hass, written, count):
    answer = await run_step(hass, f"data: {{entity_id: {DOOR}, view: episodes, {written}}}")
    assert answer["count"] == count


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({}, "entity_id is required"),
        ({"entity_id": []}, "entity_id is required"),
        ({"entity_id": "none"}, "entity_id is required"),
        ({"entity_id": "sensor.warmt"}, f"sensor.warmt.* Closest: {WARMTH}"),
        ({"entity_id": DOOR, "since": "2h"}, "Did you mean start_time"),
        ({"entity_id": DOOR, "above": "unavailable"}, '"unavailable" is not a number'),
        ({"entity_id": DOOR, "min_seconds": True}, "min_seconds: true is not a whole number"),
        ({"entity_id": DOOR, "view": "{0} {cause}"}, r'"\{0\} \{cause\}" is not one of'),
        ({"entity_id": DOOR, "chart": True}, "cannot return a picture"),
    ],
)
async def test_a_refusal_is_raised_with_its_cause(home, hass, data, cause):
    with pytest.raises(ServiceValidationError, match=cause):
        await ask(hass, **data)


async def test_a_script_can_go_on_after_a_refusal(home, hass):
    done = async_capture_events(hass, "done")
    step = {"action": ACTION, "data": {1: 2}, "response_variable": "a", "continue_on_error": True}
    script = Script(hass, cv.SCRIPT_SCHEMA([step, {"event": "done"}]), "Test", "script")
    await script.async_run(context=Context())
    await hass.async_block_till_done()
    assert len(done) == 1


async def test_the_cause_is_in_the_homes_language(home, hass):
    hass.config.language = "zh-Hant"
    with pytest.raises(ServiceValidationError) as raised:
        await ask(hass, entity_id=DOOR, above="warm")
    assert "數字" in raised.value.translation_placeholders["cause"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"start_time": "soon"}, 'start_time："soon" 不是'),
        ({"start_time": "1h", "end_time": "2h"}, "必須早於 end_time"),
        ({"compare": "before"}, '無法解讀 "before"。請使用 previous'),
        ({"view": "now", "compare": "1d"}, "不能使用 compare"),
        ({"attribute": "zzz"}, '屬性 "zzz" 在這段期間沒有記錄'),
        ({"start_time": "2020-01-01", "end_time": "2020-01-02"}, "這段期間沒有資料。"),
        ({"view": "episodes", "above": 1}, "需要數值"),
        ({"zzz": 1}, '沒有 "zzz" 這個參數。可用的參數有'),
    ],
)
async def test_a_refused_query_is_in_the_homes_language(home, hass, arguments, cause):
    hass.config.language = "zh-Hant"
    with pytest.raises(ServiceValidationError) as raised:
        await ask(hass, entity_id=DOOR, **arguments)
    assert cause in raised.value.translation_placeholders["cause"]


async def test_it_says_when_the_integration_is_not_running(home, hass):
    assert await hass.config_entries.async_unload(home.entry.entry_id)
    with pytest.raises(ServiceValidationError, match="Claude MCP is not running"):
        await ask(hass, entity_id=DOOR)

    assert await hass.config_entries.async_setup(home.entry.entry_id)
    assert (await ask(hass, entity_id=DOOR))["success"]


async def test_a_user_who_is_gone_is_not_taken_for_no_user(home, hass):
    with pytest.raises(ServiceValidationError, match="deleted or deactivated"):
        await ask(hass, Context(user_id="deleted"), entity_id=DOOR)


@pytest.mark.parametrize("options", [{"exposed_only": False}, {"exposed_only": True}], ids=str)
async def test_an_automation_reads_all_but_what_exposed_only_hides(home, hass, options):
    async_expose_entity(hass, "conversation", DOOR, True)
    async_expose_entity(hass, "conversation", WARMTH, False)
    answers = async_capture_events(hass, "answer")
    steps = [
        {"action": ACTION, "data": {"entity_id": f"{DOOR},{WARMTH}"}, "response_variable": "a"},
        {"event": "answer", "event_data": {"ids": "{{ a.entities | list }}"}},
    ]
    automation = {"triggers": {"trigger": "event", "event_type": "go"}, "actions": steps}
    assert await async_setup_component(hass, "automation", {"automation": automation})

    await home.fire("go")

    assert answers[0].data["ids"] == ([DOOR] if options["exposed_only"] else [DOOR, WARMTH])


async def test_only_administrators_and_automations_learn_why_a_run_failed(
    home, hass, hass_admin_user, hass_read_only_user
):
    failing = {"id": "a", "alias": "A", "actions": {"stop": "Broken", "error": True}}
    failing["triggers"] = {"trigger": "event", "event_type": "go"}
    assert await async_setup_component(hass, "automation", {"automation": failing})
    await home.fire("go")
    await home.wait(1)

    for user_id, count in ((None, 1), (hass_admin_user.id, 1), (hass_read_only_user.id, 0)):
        question = {"entity_id": "automation.a", "view": "timeline", "state": "failed"}
        assert (await ask(hass, Context(user_id=user_id), **question))["count"] == count


async def test_asking_about_an_entity_is_no_service_call_to_it(home, hass):
    await home.subscribe(DOOR, name="Door", event_type="call_service")
    await home.subscribe(
        None, name="Ours", event_type="call_service", event_data={"domain": DOMAIN}
    )

    await ask(hass, entity_id=(DOOR, "class:door"), start_time=date(2026, 2, 17), above=None)
    await home.settle()

    (message,) = home.messages
    assert ACTION in message
    assert home.entity_ids == [None]


async def test_an_automation_that_asks_after_each_message_makes_no_loop(home, hass):
    step = {"action": ACTION, "data": {"entity_id": DOOR}, "response_variable": "a"}
    trigger = {"trigger": "event", "event_type": EVENT_NOTIFICATION}
    automation = {"triggers": trigger, "actions": [step, {"event": "asked"}], "mode": "queued"}
    assert await async_setup_component(hass, "automation", {"automation": automation})
    await home.subscribe(None, event_type="call_service")
    asked = async_capture_events(hass, "asked")

    await ask(hass, entity_id=DOOR)
    await home.wait(120, step=30)

    assert (len(home.messages), len(asked)) == (1, 1)


async def fields_in_the_ui(hass, tool):
    fields = {}
    described = (await async_get_all_descriptions(hass))[DOMAIN][tool.name]
    for name, field in described["fields"].items():
        fields |= field.get("fields", {name: field})
    return fields


@pytest.mark.parametrize("tool", TOOLS.values(), ids=TOOLS)
async def test_services_yaml_is_in_step_with_the_tool(entry, hass, tool):
    fields, schema = await fields_in_the_ui(hass, tool), tool.listing["inputSchema"]
    selectors = {"string": "text", "array": "text", "object": "text", "integer": "number"}

    assert fields.keys() == schema["properties"].keys() - {"chart"}
    assert [name for name in fields if fields[name].get("required")] == schema["required"]
    for name, field in fields.items():
        wanted, read = schema["properties"][name], tool.arguments.schema[name]
        ((kind, selector),) = field["selector"].items()
        if "enum" in wanted:
            assert (kind, selector["options"]) == ("select", wanted["enum"])
        elif kind == "select":
            assert read(selector["options"]) == selector["options"]
        else:
            assert kind == selectors.get(wanted["type"], wanted["type"]), name
        assert selector.get("multiple", False) == (wanted["type"] == "array"), name
        if "example" in field:
            read(field["example"])
        if wanted["type"] == "integer":
            for bound, beyond in ((selector["min"], -1), (selector["max"], 1)):
                assert read(bound) == bound
                with pytest.raises(Exception, match="whole number"):
                    read(bound + beyond)


@pytest.mark.parametrize("tool", TOOLS.values(), ids=TOOLS)
async def test_every_field_and_option_has_a_text(entry, hass, tool):
    fields = await fields_in_the_ui(hass, tool)
    texts = json.loads((SOURCE / "translations" / "en.json").read_text(encoding="utf-8"))

    assert texts["services"][tool.name]["fields"].keys() == fields.keys()
    for field in fields.values():
        if select := field["selector"].get("select"):
            assert (
                list(texts["selector"][select["translation_key"]]["options"]) == select["options"]
            )
