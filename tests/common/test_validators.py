"""Values as models send them and people type them."""

import pytest
import voluptuous as vol

from custom_components.ha_claude_mcp.common.errors import RefusedError
from custom_components.ha_claude_mcp.common.validators import (
    Boolean,
    Choice,
    Items,
    JsonObject,
    Number,
    String,
    WholeNumber,
    validate,
)

VALIDATORS = {
    "boolean": Boolean(),
    "number": Number(),
    "whole": WholeNumber(0, 50),
    "text": String(5),
    "choice": Choice("hour", "day"),
    "list": Items(3),
    "states": Items(3, split_inside_items=False),
    "mapping": JsonObject(),
}


def read(kind, value):
    return validate(vol.Schema({vol.Optional("x"): VALIDATORS[kind]}), {"x": value}).get("x")


@pytest.mark.parametrize(
    ("kind", "spellings", "expected"),
    [
        ("boolean", [False, "false", " FALSE ", "no", "off", 0, "0", [False]], False),
        ("boolean", [True, "True", "yes", "on", 1], True),
        ("number", [-21.5, " -21.5", ["-21.5"], "-2.15e1"], -21.5),
        ("number", [5, 5.0, "5"], 5),
        ("whole", [50, 50.0, "50", "50.0"], 50),
        ("text", ["12345", " 12345 ", 12345, ["12345"]], "12345"),
        ("choice", ["day", " DAY", ["Day"]], "day"),
        ("list", [["a.*"], '["a.*"]', "a.*", "['a.*']", ['["a.*"]'], " a.* ,"], ["a.*"]),
        ("list", ["a, b, c", "a,b,c,", ["a,b", "c"], ' ["a", "b", "c"] '], ["a", "b", "c"]),
        ("list", [["a", "a"], ["a", ""]], ["a"]),
        ("list", [[], "[]", "[ ]"], []),
        ("list", ["[Hall] Lamp", ["[Hall] Lamp"]], ["[Hall] Lamp"]),
        ("states", [["on", 5], "on, 5"], ["on", "5"]),
        ("states", [["a, b, c, d, e"], '["a, b, c, d, e"]'], ["a, b, c, d, e"]),
        ("mapping", [{"a": "b"}, '{"a": "b"}', "{'a': 'b'}", [{"a": "b"}]], {"a": "b"}),
    ],
)
def test_spellings_of_one_value(kind, spellings, expected):
    for spelling in spellings:
        value = read(kind, spelling)
        assert (value, type(value)) == (expected, type(expected)), spelling


@pytest.mark.parametrize("kind", VALIDATORS)
def test_absent(kind):
    assert [read(kind, value) for value in (None, "", " ", "null")] == [None] * 4


def test_absent_inside_a_list_is_absent_where_one_value_is_due():
    assert read("text", ["null"]) is None


@pytest.mark.parametrize(
    ("kind", "values", "cause"),
    [
        ("boolean", ["maybe", 2, [], {}, [True, False]], "is not true or false"),
        ("number", ["warm", "1,5", "nan", "1e999", True, [1, 2], 10**400], "is not a number"),
        ("whole", [-1, 51, 1.5], "is not a whole number from 0 to 50"),
        ("text", [True, {}, [], ["a", "b"]], "is not text"),
        ("text", ["123456"], "the limit is 5 characters; this has 6"),
        ("text", ["\ud800"], "half of a surrogate pair"),
        ("choice", ["hourly"], "is not one of hour, day. Did you mean hour?"),
        ("list", ['["a"', "[a, b]", "["], "is not a list"),
        ("list", [[["a", "b"]], [None], {"a": 1}], "is not text"),
        ("list", [",", [""]], "holds no item"),
        ("list", ["a,b,c,d", [*"abcd"], ",,,,,,a", ["a,b", "c,d"]], "the limit is 3 items"),
        ("list", [f"[{'0,' * 100_000}0]"], "64,000 characters"),
        ("states", [["on", '["off"]']], "is a list inside a list"),
        ("mapping", ["ab", 5, "[1]"], "is not an object"),
        ("mapping", ["a: b, c", "a: b c: d", "a=b c=d", "a: 1, a: 2"], "is not a key and a value"),
        ("mapping", [{"a": "x" * 2000}], "the limit is 2,000 characters"),
        ("mapping", [{"a": [[[[[[[[1]]]]]]]]}, {"a": {1}}, {1: 2}], "plain JSON"),
    ],
)
def test_what_cannot_be_read_is_an_error_that_names_the_argument(kind, values, cause):
    for value in values:
        with pytest.raises(RefusedError, match=r"^x: ") as refusal:
            read(kind, value)
        assert cause in str(refusal.value)
        assert len(str(refusal.value)) < 250
