"""A text stays English for Claude, and every catalogue has each one."""

import ast
import copy
import errno
from functools import cache
import json
import os
from pathlib import Path
import re

import pytest

from custom_components.ha_claude_mcp.common.errors import RefusedError, clip
from custom_components.ha_claude_mcp.common.text import (
    CATALOGUES,
    ENGLISH,
    Reader,
    Text,
    in_language,
    joined,
    listed,
    pack_values,
    unpack_values,
)
from custom_components.ha_claude_mcp.subscriptions.models import SETTABLE_FIELDS
from homeassistant.helpers.json import json_dumps
from tests.languages import may_be_the_same

SOURCE = Path(__file__).parents[2] / "custom_components" / "ha_claude_mcp"
ENTRIES = CATALOGUES[ENGLISH]
VARIANTS = (".form", ".past")
# Settings, and words that people must type in English.
UNTRANSLATED = ("language.", "time.examples_ahead")
BROKEN_JSON = (
    *("[", "[1 2]", '{"a" 1}', "{a}", "1 2", '"a', '"\n"', r'"\x"', r'"\uxxxx"'),
    *('{"a": 1,}', "[1,]"),
)
FILE_ERRORS = (errno.EACCES, errno.EPERM, errno.EIO, errno.ENOTDIR, errno.EMFILE)


def parser_message(text):
    with pytest.raises(json.JSONDecodeError) as caught:
        json.loads(text)
    return caught.value.msg


def calls_in(tree, names):
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    return [call for call in calls if re.fullmatch(names, ast.unparse(call.func))]


@cache
def source():
    paths = SOURCE.rglob("*.py")
    return ast.Module([ast.parse(path.read_text(encoding="utf-8")) for path in paths], [])


def literals():
    nodes = (node for node in ast.walk(source()) if isinstance(node, ast.Constant))
    return {node.value for node in nodes if isinstance(node.value, str)}


def placeholders(entry):
    return set(re.findall(r"(?<!\{)\{([@#]?\w+)", entry))


@pytest.mark.parametrize("language", sorted(CATALOGUES.keys() - {ENGLISH}))
def test_every_catalogue_has_the_same_keys_and_placeholders(language):
    catalogue = CATALOGUES[language]

    assert catalogue.keys() == ENTRIES.keys()
    for key, entry in catalogue.items():
        assert placeholders(entry) == placeholders(ENTRIES[key]), key
        if entry == ENTRIES[key] and not key.startswith(UNTRANSLATED):
            assert may_be_the_same(language, re.sub(r"\{.*?\}", "", entry)), key


@pytest.mark.parametrize("language", CATALOGUES)
def test_every_catalogue_has_valid_settings(language):
    catalogue = CATALOGUES[language]

    assert catalogue["language.script"] in ("latin", "han")
    assert catalogue["language.label_case"] in ("lower", "kept")
    assert re.fullmatch(r"1\D234[.,]5", catalogue["language.number"])
    assert Reader(language).number("1,234.5") == catalogue["language.number"]
    for key in ("briefing.weekdays", "describe.day_names"):
        assert len(set(catalogue[key].split())) == 7


@pytest.mark.parametrize("language", CATALOGUES)
def test_a_regional_variant_reads_its_base_catalogue(language):
    assert Reader(f"{language}-CH").catalogue is CATALOGUES[language]


def test_every_key_in_the_source_exists_and_gets_its_values():
    calls = calls_in(source(), r"Text|(.*[._])?say")
    assert len(calls) > 300
    for call in calls:
        given = {keyword.arg for keyword in call.keywords}
        choice = call.args[0]
        for key in (choice.body, choice.orelse) if isinstance(choice, ast.IfExp) else (choice,):
            if isinstance(key, ast.Constant):
                needed = {name for name in placeholders(ENTRIES[key.value]) if name.isidentifier()}
                assert None in given or needed <= given, key.value


def test_what_looks_like_a_key_is_one():
    groups = {key.partition(".")[0] for key in ENTRIES} - {"term"}
    keys = {text for text in literals() if re.fullmatch(r"\w+\.\w*[a-z]", text)}

    assert {key for key in keys if key.partition(".")[0] in groups} - ENTRIES.keys() == set()


def test_every_key_is_used():
    """A key is written out, or its group is, or an f-string begins with the group."""
    written = literals()
    beginnings = tuple(text for text in written if re.fullmatch(r"\w+\.[\w.]*", text))
    beginnings = tuple(text for text in beginnings if text.endswith((".", "_")))
    groups = {
        call.args[0].value for call in calls_in(source(), "Term") if hasattr(call.args[0], "value")
    }
    groups |= {text for text in written if text.startswith(("term.", "list"))} | {"language"}

    def is_used(key):
        if key.endswith(VARIANTS):
            return key.rpartition(".")[0] in ENTRIES
        return key in written or key.startswith((*beginnings, *(f"{name}." for name in groups)))

    assert [key for key in ENTRIES if not is_used(key)] == []


def test_a_variant_needs_no_other_values_than_its_entry():
    for key in (key for key in ENTRIES if key.endswith(VARIANTS)):
        assert placeholders(ENTRIES[key]) <= placeholders(ENTRIES[key.rpartition(".")[0]]), key


def test_every_argument_in_an_entry_is_one_of_the_tools():
    named = {name for entry in ENTRIES.values() for name in re.findall(r"\{@(\w+)", entry)}

    assert named <= {*SETTABLE_FIELDS, *(field.key for field in SETTABLE_FIELDS.values())}


def test_the_entries_for_pythons_messages_are_its_own_words():
    messages = {*map(parser_message, BROKEN_JSON), *map(os.strerror, FILE_ERRORS)}

    assert {key for key in ENTRIES if key.startswith("python.")} == {
        f"python.{message}" for message in messages
    }


def test_no_sentence_of_a_refusal_or_a_warning_bypasses_the_catalogues():
    # Descriptions for tools/list, reasons for the log, lists of words, and a sample event.
    exempt = {"models.py", "reasons.py", "known_states.py", "sample.py"}
    paths = [*(SOURCE / "subscriptions").rglob("*.py"), *(SOURCE / "review").rglob("*.py")]
    plain = []
    for path in (path for path in paths if path.name not in exempt):
        tree = ast.parse(path.read_text(encoding="utf-8"))
        calls = calls_in(tree, r"ValueError|_LOGGER\.\w+")
        covered = {node for call in calls for node in ast.walk(call)}
        covered |= {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        texts = (node for node in set(ast.walk(tree)) - covered if isinstance(node, ast.Constant))
        plain += (node.value for node in texts if re.search(r"\w+ \w+ \w+", str(node.value)))

    assert plain == []


@pytest.fixture
def chinese(hass):
    hass.config.language = "zh-Hant"
    return hass


def missing(key):
    return Text("record.key_missing", argument=key)


@pytest.mark.parametrize(
    ("language", "expected"),
    [("en", "name is missing."), ("fr", "name is missing."), ("zh-Hant", "缺少 name。")],
)
async def test_an_error_is_english_until_a_person_reads_it(hass, language, expected):
    hass.config.language = language
    error = RefusedError(missing("name"))

    assert json_dumps(str(error)) == '"name is missing."'
    assert in_language(hass, error) == expected


@pytest.mark.parametrize("value", ["{0} {name} {", "it does not exist"])
async def test_a_value_stays_as_it_was_typed(chinese, value):
    assert in_language(chinese, value) == value
    assert in_language(chinese, value + missing(value) + value) == f"{value} 缺少 {value}。{value}"


async def test_texts_nest_and_join(chinese):
    text = Text(
        "file.record_problem",
        number=1000,
        name="",
        cause=joined(Text("join.or"), map(missing, "ab")),
    )

    assert text == "record 1000: a is missing. or b is missing."
    assert in_language(chinese, text) == "第 1000 筆：缺少 a。或缺少 b。"


async def test_a_clipped_text_is_short_in_both_languages(chinese):
    text = clip(missing("x" * 100), 10)

    assert text == "xxxxxxxxx…"
    assert in_language(chinese, text) == "缺少 xxxxxx…"


async def test_a_text_survives_storage(chinese):
    packed = pack_values({"ours": "! " + missing("{a}"), "other": "plain", "none": None})

    [(key, text)] = unpack_values(json.loads(json_dumps(packed))).items()

    assert (key, text) == ("ours", "! {a} is missing.")
    assert in_language(chinese, text) == "! 缺少 {a}。"


def test_a_stored_list_of_one_gains_no_quotes():
    [text] = unpack_values(pack_values({"key": joined(", ", ["a"])})).values()

    assert Reader("zh-Hant").render(text) == "a"


def test_a_damaged_stored_text_is_a_value_error():
    with pytest.raises(ValueError, match="lacks a value"):
        unpack_values({"key": ["{0} is missing."]})


@pytest.mark.parametrize(
    ("options", "english", "chinese"),
    [
        ({}, "a, bb, c", "a、bb、c"),
        ({"limit": 2}, "a, bb and 1 more", "a、bb 及另外 1 個"),
        ({"room": 6}, "a and 2 more", "a 及另外 2 個"),
        ({"room": 0, "total": 1201}, "a and 1,200 more", "a 及另外 1,200 個"),
    ],
)
def test_a_list_counts_what_it_does_not_name(options, english, chinese):
    text = listed(iter(["a", "bb", "c"]), **options)

    assert (text, Reader("zh-Hant").render(text)) == (english, chinese)


def test_an_argument_is_the_tools_word_and_survives_a_copy():
    text = copy.deepcopy(Text("advice.reset_example", watts=100))

    assert text == ", such as reset_at=100"
    assert Reader("zh-Hant").render(text) == "，例如 reset_at=100"


def test_a_stored_text_whose_entry_has_gone_keeps_its_english():
    [text] = unpack_values({"key": ["{0} went wrong: {1}", "It", ["it is unavailable"]]}).values()

    assert text == "It went wrong: it is unavailable"
    assert Reader("zh-Hant").render(text) == "It went wrong: 它目前無法使用"
