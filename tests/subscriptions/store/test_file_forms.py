"""The file as people save it."""

from datetime import datetime
import json
import stat

import pytest

from custom_components.ha_claude_mcp.subscriptions.schema import KNOWN_KEYS, LATER_FIELDS

from .files import SAMPLE, envelope, names, record

TEXT = SAMPLE.read_text(encoding="utf-8")
WHOLE = json.loads(TEXT)
RECORDS = WHOLE["data"]["subscriptions"]


def with_keys(rename):
    return [
        {rename(key) if key in KNOWN_KEYS else key: value for key, value in item.items()}
        for item in RECORDS
    ]


FORMS = {
    "UTF-8 with BOM": TEXT.encode("utf-8-sig"),
    "UTF-16": TEXT.encode("utf-16"),
    "UTF-16 big-endian": f"\ufeff{TEXT}".encode("utf-16-be"),
    "UTF-16 without BOM": TEXT.encode("utf-16-le"),
    "CRLF": TEXT.replace("\n", "\r\n"),
    "CR": TEXT.replace("\n", "\r"),
    "tabs": json.dumps(WHOLE, indent="\t"),
    "one line": json.dumps(WHOLE, separators=(",", ":")),
    "blank lines around": f"\n\n{TEXT}\n\n",
    "other key order": json.dumps(WHOLE, sort_keys=True),
    "bare list": RECORDS,
    "no envelope": {"subscriptions": RECORDS},
    "list as data": WHOLE | {"data": RECORDS},
    "version as text": WHOLE | {"version": "1"},
    "version with a point": WHOLE | {"version": 1.0, "minor_version": 1.0},
    "snake_case": with_keys(
        lambda key: "".join(f"_{c}" if c.isupper() else c for c in key).lower()
    ),
    "upper-case keys": with_keys(str.upper),
    "spaces around keys": with_keys(" {} ".format),
    "booleans as text": TEXT.replace("true", '"True"').replace("false", '"false"'),
    "booleans as numbers": TEXT.replace("true", "1").replace("false", "0"),
    "numbers as text": TEXT.replace("300", '"300"').replace("17.5", '" 17.5"'),
    "filter as one string": TEXT.replace('["climate.office"]', '"climate.office"'),
    "filter with commas": TEXT.replace('_door", "!', "_door, !"),
    "upper-case ids": TEXT.replace("climate.office", "Climate.Office "),
    "short hours": TEXT.replace("22:00-06:00", "22 to 6"),
    "notify without its domain": TEXT.replace("notify.mobile", "mobile"),
}


async def test_version_1_sample_has_every_field_and_opens_whole(file, open_store):
    file.write(TEXT)
    store = await open_store()
    assert {key for item in RECORDS for key in item} > KNOWN_KEYS - LATER_FIELDS
    assert store.get_all() == RECORDS

    await store.async_delete((await store.async_create(record("Passing")))["id"])
    assert file.json == WHOLE | {"minor_version": 6}


@pytest.mark.parametrize("form", FORMS)
async def test_form_gives_the_same_result_as_a_clean_file(file, open_store, form):
    file.write(FORMS[form])
    store = await open_store()
    assert (store.file_problem, store.record_problems) == (None, [])
    assert store.get_all() == RECORDS


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-02-16T07:30:00.000Z",
        "2026-02-16 08:30",
        "2026/2/16 8:30:00",
        "16.02.2026 08:30",
        "2/16/2026 8:30 AM",
        "Mon, 16 Feb 2026 07:30:00 GMT",
        1771227000,
        1771227000.0,
        "1771227000000",
    ],
)
async def test_other_date_spellings(hass, file, open_store, spelling):
    await hass.config.async_set_time_zone("Europe/Berlin")
    file.write([record("Door", createdAt=spelling, expiresAt=spelling)])
    [loaded] = (await open_store()).get_all()
    assert loaded["createdAt"] == loaded["expiresAt"]
    assert datetime.fromisoformat(loaded["expiresAt"]).timestamp() == 1771227000


BAD_FIELDS = [
    ({"enabled": "maybe"}, 'enabled: "maybe" is not true or false'),
    ({"eventType": None}, "eventType is missing"),
    ({"event_type": "call_service"}, "eventType is given twice"),
    ({"eventType": "*"}, "cannot be watched"),
    ({"eventType": "call_service", "toState": "on"}, "toState applies only to state_changed"),
    ({"expiresAt": "01/02/2027"}, 'expiresAt: "01/02/2027" is not a time with one meaning'),
    ({"expiresAt": 202602160830}, "is not a time with one meaning"),
    ({"expiresAt": "9999-12-31T23:59"}, "is not a time with one meaning"),
    ({"above": "1,500"}, 'above: "1,500" is not a number'),
    ({"between": "22:00"}, "between: "),
    ({"notify": "light.hall"}, "or a notify entity or service"),
    ({"attribute": "access_token"}, "may hold a code or a token"),
    ({"enabled": True, "disabled": True}, "Did you mean enabled?"),
    ({"cooldown": 5}, "Did you mean cooldownSeconds?"),
    # None of these may become "every entity".
    ({"entityFilter": {"include": "light.*"}}, "entityFilter: "),
    ({"entityFilter": False}, "entityFilter: "),
    ({"entityFilter": [""]}, "holds no item"),
    ({"entityFilter": [None]}, "entityFilter: "),
    ({"entityFilter": ","}, "holds no item"),
    ({"entityFilter": "!"}, "is not an entity id or a pattern"),
    ({"entityFilter": '["light.*"'}, "is not a list"),
    ({"entityFilter": "light.a; light.b"}, "is not an entity id or a pattern"),
    ({"entityFiltre": ["light.*"]}, "Did you mean entityFilter?"),
    ({"entity_id": "light.a", "entityFilter": None}, "Did you mean entityFilter?"),
    ({"entity_id": "light.a", "entityFilter": []}, "Did you mean entityFilter?"),
]


@pytest.mark.parametrize(("fields", "cause"), BAD_FIELDS, ids=str)
async def test_one_bad_record_among_good_ones(file, open_store, fields, cause):
    bad = record("Bad", **fields)
    file.write([record("Before"), bad, record("After")])
    store = await open_store()
    await store.async_create(record("Later"))

    [problem] = store.record_problems
    assert problem.startswith('record 2 ("Bad"): ')
    assert cause in problem
    assert names(store.get_all()) == ["Before", "After", "Later"]
    assert file.records[1] == bad


async def test_entry_that_is_not_an_object_is_named_by_its_position(file, open_store):
    file.write([record("Good"), "light.*", None])
    assert (await open_store()).record_problems == [
        'record 2: "light.*" is not an object.',
        "record 3: null is not an object.",
    ]


async def test_unknown_keys_survive_a_save_at_every_level(store, file):
    data = {"subscriptions": [record("Door", id="a", note={"by": ["Alex", 1]})], "mine": 1}
    file.write(envelope([], data=data, comment="Do not delete"))
    await store.async_disable("a")
    assert file.records[0]["note"] == {"by": ["Alex", 1]}
    assert (file.json["data"]["mine"], file.json["comment"]) == (1, "Do not delete")


async def test_saved_file_is_private_and_keeps_its_characters(store, file):
    await store.async_create(record("前門通知"))
    assert "前門通知".encode() in file.content
    saved = {path.suffix: path for path in file.path.parent.glob("ha_claude_mcp.*")}
    assert saved.keys() == {".subscriptions", ".last_good"}
    assert {stat.S_IMODE(path.stat().st_mode) for path in saved.values()} == {0o600}
