"""Seeded fuzzing of our own parsers. FUZZ_SEED picks other inputs."""

import base64
from collections import Counter
from datetime import UTC, date, datetime, time, timedelta
import json
import logging
import os
from pathlib import Path
from random import Random
from zoneinfo import ZoneInfo

import pytest
from pytest_homeassistant_custom_component.components.recorder.common import (
    async_wait_recording_done,
)

from custom_components.ha_claude_mcp.common.errors import RefusedError
from custom_components.ha_claude_mcp.common.replies import encode_cursor
from custom_components.ha_claude_mcp.common.times import local_iso, parse_time
from custom_components.ha_claude_mcp.const import DOMAIN, ENDPOINT_PATH
from custom_components.ha_claude_mcp.subscriptions.document import parse_document
from custom_components.ha_claude_mcp.subscriptions.schema import KNOWN_KEYS
from homeassistant.exceptions import ServiceValidationError
from homeassistant.helpers.json import json_bytes

SAMPLE = (Path(__file__).parent / "subscriptions" / "samples" / "version_1.json").read_bytes()
TIMES = [
    *("now", "yesterday 22:00", "20m", "-1.5 hours ago", "2026-03-08T02:30:00.5-05:00"),
    *("0001-01-01", "9999-12-31T23:59Z", "1970-01-01", "Mon, 16 Feb 2026 8:30 PM GMT+0100"),
    *("16/02/2026", "20260216T0830", "2026年2月16日", "1771227000"),
]
ODD_VALUES = [
    *(None, True, False, 0, -1, 1, 5, 0.5, -1e308, 1e308, 5e-324, 2**53 + 1, 2**63 - 1),
    *("", " ", "null", "nan", "false", "*", "!", "!*", ",", ".", ":", "[", "[]", "{}", "area:"),
    *(
        "\0",
        "a\nb",
        "İ",
        "ß",
        "²",
        "٣",
        "前門",
        "😀",
        "%s",
        "{0}",
        "{{ 1 }}",
        "x" * 300,
        "é" * 5000,
    ),
    *("sensor.a", "SENSOR.*", "sensor.a=1", "sensor.a>1e999", "a:b", "22-6", "notify.a"),
    *("state_changed", "call_service", "raw", "month", "hour_of_day", "[[1]]", "['null']"),
    *([], [[]], [None], [""], ["null"], ["a", 1], ["[a", "b]"], {}, {"": {}}, {"a": [None]}),
    *TIMES,
]
# What only a script or another integration can send.
NOT_JSON = [
    *(date.min, date(2026, 2, 16), datetime.max.replace(tzinfo=UTC), time(8, 30)),
    *(timedelta(hours=2), timedelta.max, timedelta(-1), {"days": 1e300}, {"hours": "nan"}),
    *({"minutes": 5}, {"days": None}, {1: 2}, "1:2:inf", "9" * 30 + ":00", "24:00", "all", "none"),
    *((), ("sensor.a", True), {"sensor.a", 1}, [("a",)], [[True]], [date.max], b"a", "\ud800"),
    *(float("nan"), float("inf"), 10**400, 1771227000.5, object()),
]
SPLINTERS = [*'"\\{}[],:-+.0 9eTZ\0\n', "\\ud800", "1e999", "null", "NaN", "9" * 30, "٣", "\ufeff"]


@pytest.fixture
def random():
    return Random(os.environ.get("FUZZ_SEED", "0"))


@pytest.fixture(autouse=True)
def no_traceback(caplog):
    yield
    assert [entry.getMessage() for entry in caplog.get_records("call") if entry.exc_info] == []


def scramble(random, content):
    """Damage bytes."""
    for _ in range(random.randint(1, 3)):
        at = random.randrange(len(content) + 1)
        new = random.choice([b"", random.randbytes(1), *[random.choice(SPLINTERS).encode()] * 4])
        content = content[:at] + new + content[at + random.choice([0, 1, 1, 4]) :]
    return content


def reshape(random, value, keys=()):
    """Return a JSON value with one part replaced, dropped, repeated or added."""
    if not value or not isinstance(value, dict | list) or random.random() < 0.05:
        return random.choice(ODD_VALUES)
    value = value.copy()
    at = random.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if (dice := random.random()) < 0.1:
        del value[at]
    elif dice < 0.3 and isinstance(value, list):
        value.insert(0, value[at])
    elif dice < 0.3 and keys:
        value[random.choice(keys)] = random.choice(ODD_VALUES)
    else:
        value[at] = reshape(random, value[at], keys)
    return value


def forge(random, cursor):
    """Damage a cursor's text, or one of its fields: anyone can give it a right checksum."""
    if random.random() < 0.3:
        return scramble(random, cursor.encode()).decode(errors="replace")
    fields = json.loads(base64.urlsafe_b64decode(cursor + "==")[4:])
    at = random.randrange(len(fields))
    alike = [value for value in ODD_VALUES if type(value) is type(fields[at])]
    fields[at] = random.choice([*alike, reshape(random, fields[at])])
    return encode_cursor(*fields)


def odd_arguments(random, names):
    return {name: random.choice(ODD_VALUES) for name in random.sample(names, random.randint(1, 2))}


async def argument_names(mcp, tool):
    tools = (await mcp.rpc("tools/list"))["result"]["tools"]
    return next(list(item["inputSchema"]["properties"]) for item in tools if item["name"] == tool)


def test_times(random):
    zone, read = ZoneInfo("America/New_York"), 0
    now = datetime(2026, 3, 8, 12, tzinfo=zone).timestamp()
    for _ in range(20_000):
        text = scramble(random, random.choice(TIMES).encode()).decode(errors="replace")
        try:
            moment = parse_time(text, now, zone, ahead=random.random() < 0.5)
        except RefusedError:
            continue
        read += 1
        assert parse_time(local_iso(moment, zone), now, zone) == pytest.approx(moment, abs=1), text
    assert read > 100


def test_file_is_refused_or_reads_back_the_same_once_saved(random):
    previous, read = parse_document(SAMPLE, {}).records, 0
    for _ in range(3000):
        if random.random() < 0.4:
            content = scramble(random, SAMPLE)
        else:
            records = json.loads(SAMPLE)["data"]["subscriptions"]
            for _ in range(random.randint(1, 4)):
                records = reshape(random, records, sorted(KNOWN_KEYS))
            content = json.dumps(records).encode()
        try:
            document = parse_document(content, random.choice([previous, {}]))
        except RefusedError:
            continue
        read += 1
        assert len(document.records) + len(document.bad_records) >= len(document.entries), content
        again = parse_document(json_bytes({"data": document.data}), document.records)
        assert (again.records, again.bad_records) == (document.records, document.bad_records), (
            content
        )
        # The last good copy is read with nothing to fall back on.
        last_good = parse_document(json_bytes(list(document.records.values())), {})
        assert last_good.records == document.records, content
    assert read > 500
    assert previous == parse_document(SAMPLE, {}).records


async def test_json_rpc(mcp, random):
    meta = {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    methods = ["initialize", "server/discover", "ping", "tools/list", "tools/call"]
    methods += ["prompts/list", "prompts/get"]
    statuses = Counter()
    for _ in range(800):
        method = random.choice(methods)
        name = "what_did_i_miss" if method == "prompts/get" else "get_history"
        params, headers = {"name": name, "arguments": {}, "protocolVersion": "1"}, {}
        if random.random() < 0.5:
            params["_meta"] = meta
            headers = {"MCP-Protocol-Version": "2026-07-28", "Mcp-Method": method}
            headers["Mcp-Name"] = random.choice([name, "=?base64?/w==?=", "é"])
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        body = json.dumps(reshape(random, message, ["result", "_meta"])).encode()
        if random.random() < 0.3:
            body = scramble(random, json.dumps(message).encode())
        response = await mcp.http.post(ENDPOINT_PATH, data=body, headers=headers)
        statuses[response.status] += 1
        assert response.status in (200, 202, 400, 404), body
        if response.status != 202:
            assert len((await response.json()).keys() & {"result", "error"}) == 1, body
    assert min(statuses[200], statuses[400]) > 100


async def test_history_arguments(recorder_mock, hass, mcp, random):
    hass.states.async_set("sensor.a", "1", {"unit_of_measurement": "W"})
    names, outcomes = await argument_names(mcp, "get_history"), Counter()
    for _ in range(400):
        odd = odd_arguments(random, names)
        outcomes[(await mcp.call("get_history", **{"entity_id": "sensor.a"} | odd))["success"]] += 1
    assert min(outcomes[True], outcomes[False]) > 10


async def test_action_data(recorder_mock, hass, mcp, random, caplog):
    # Core logs each call's data, and xdist cannot pass on a log with half a surrogate pair.
    caplog.set_level(logging.ERROR, "homeassistant")
    hass.states.async_set("sensor.a", "1", {"unit_of_measurement": "W"})
    names, outcomes = [*await argument_names(mcp, "get_history"), "area_id", 5], Counter()
    pairs = [{name: value} for name in names for value in NOT_JSON]
    for odd in (*pairs, *(odd_arguments(random, names) for _ in range(300))):
        data = {"entity_id": "sensor.a"} | odd
        try:
            response = await hass.services.async_call(
                DOMAIN, "get_history", data, blocking=True, return_response=True
            )
        except ServiceValidationError as err:
            json_bytes([str(err), err.translation_placeholders])
            outcomes[False] += 1
        else:
            outcomes[response["success"]] += 1
    await async_wait_recording_done(hass)
    assert min(outcomes[True], outcomes[False]) > 10


async def test_prompt_arguments(mcp, random):
    damaged = (scramble(random, text.encode()).decode(errors="replace") for text in TIMES * 10)
    outcomes = Counter()
    for since in (*ODD_VALUES, *damaged):
        params = {"name": "what_did_i_miss", "arguments": {"since": since}}
        answer = await mcp.rpc("prompts/get", params)
        outcomes["result" in answer] += 1
        if "result" in answer:
            # The words add no line of their own.
            assert answer["result"]["messages"][0]["content"]["text"].count("\n") in (7, 8), since
    assert min(outcomes[True], outcomes[False]) > 5


async def test_subscription_arguments(recorder_mock, hass, mcp, random, tmp_path):
    hass.states.async_set("sensor.a", "1")
    tool = "manage_event_subscription"
    names = [name for name in await argument_names(mcp, tool) if name != "wait_seconds"]
    usual = {"name": "A", "event_type": "state_changed"}
    calls = {
        "create": usual,
        "preview": usual,
        "list": {},
        "events": {},
        **{action: {"name": "A"} for action in ("update", "test", "enable", "disable", "delete")},
    }
    outcomes = Counter()
    for number in range(300):
        action = random.choice([*calls, "create", "create", "update"])
        arguments = {"action": action} | calls[action] | odd_arguments(random, names)
        outcomes[(await mcp.call(tool, **arguments))["success"]] += 1
        hass.states.async_set("sensor.a", str(number % 3))
    assert min(outcomes[True], outcomes[False]) > 10
    # Whatever was accepted has to load again.
    saved = (tmp_path / ".storage" / "ha_claude_mcp.subscriptions").read_bytes()
    document = parse_document(saved, {})
    assert document.bad_records == []
    assert document.data == json.loads(saved)["data"]


async def test_event_cursors(mcp, random):
    cursor = (await mcp.manage("events"))["next_cursor"]
    outcomes = Counter()
    for _ in range(200):
        outcomes[(await mcp.manage("events", cursor=forge(random, cursor)))["success"]] += 1
    assert min(outcomes[True], outcomes[False]) > 0


async def test_history_cursors(recorder_mock, hass, mcp, random):
    for number in range(100):
        hass.states.async_set("sensor.a", f"{number % 2} {'x' * 250}")
    await async_wait_recording_done(hass)
    cursor = (await mcp.history("sensor.a", period="raw"))["next_cursor"]
    outcomes = Counter()
    for _ in range(200):
        reply = await mcp.history("sensor.a", period="raw", cursor=forge(random, cursor))
        outcomes[reply["success"]] += 1
    assert min(outcomes[True], outcomes[False]) > 10
