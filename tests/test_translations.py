"""Every text is in every language, and keeps to hassfest's rules."""

import json
from pathlib import Path
import re
from string import Formatter

import pytest

from custom_components.ha_claude_mcp.common.text import CATALOGUES
from custom_components.ha_claude_mcp.const import DOMAIN, SUBENTRY_TYPE
from homeassistant.data_entry_flow import FlowResultType, section
from homeassistant.helpers import config_validation as cv

from .languages import may_be_the_same

SOURCE = Path(__file__).parents[1] / "custom_components" / DOMAIN


def flatten(tree, prefix=""):
    texts = {}
    for key, value in tree.items():
        is_branch = isinstance(value, dict)
        texts |= flatten(value, f"{prefix}{key}.") if is_branch else {prefix + key: value}
    return texts


def placeholders(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name is not None}


def words_in(text):
    return " ".join(literal for literal, *_ in Formatter().parse(text))


UI = {
    path.stem: flatten(json.loads(path.read_text(encoding="utf-8")))
    for path in (SOURCE / "translations").glob("*.json")
}


def test_the_ui_and_the_messages_have_the_same_languages():
    assert UI.keys() == CATALOGUES.keys() >= {"en", "zh-Hant"}


@pytest.mark.parametrize("language", sorted(UI.keys() - {"en"}))
def test_keys_and_placeholders_match_english(language):
    def outline(language):
        return {key: placeholders(text) for key, text in UI[language].items()}

    assert outline(language) == outline("en")
    same = {key: words_in(text) for key, text in UI["en"].items() if text == UI[language][key]}
    assert [key for key, words in same.items() if not may_be_the_same(language, words)] == []


@pytest.mark.parametrize("language", sorted(UI))
def test_hassfest_would_accept_the_texts(language):
    for key, text in UI[language].items():
        assert re.fullmatch(r"[a-z0-9]+([._-][a-z0-9]+)*", key)
        assert cv.string_with_no_html(text) == text.strip() != "", key
        assert not re.search(r"://|www\.|\[%", text), key
        # To the frontend's formatter, a quote before a brace starts literal text.
        assert "'{" not in text, key
        assert all(name.isidentifier() for name in placeholders(text)), key


def test_every_key_that_the_code_names_has_a_text():
    code = "".join(path.read_text(encoding="utf-8") for path in SOURCE.rglob("*.py"))
    named = set(re.findall(r'(?:translation_key ?= ?|_set_issue\(hass, )"(\w+)"', code))
    assert named
    assert named <= {part for key in UI["en"] for part in key.split(".")}


def assert_filled(prefix, result):
    needed = [
        placeholders(text) for key, text in UI["en"].items() if f"{key}.".startswith(f"{prefix}.")
    ]
    assert needed, prefix
    assert set().union(*needed) <= (result["description_placeholders"] or {}).keys(), prefix


def label_keys(prefix, schema):
    for field, selector in schema.schema.items() if schema else ():
        if isinstance(selector, section):
            yield f"{prefix}.sections.{field}.name"
            yield from label_keys(f"{prefix}.sections.{field}", selector.schema)
        else:
            yield f"{prefix}.data.{field}"


def assert_explained(flow, page):
    prefix = f"{flow}.step.{page['step_id']}"
    assert_filled(prefix, page)
    if page["type"] is FlowResultType.MENU:
        labels = {f"{prefix}.menu_options.{option}" for option in page["menu_options"]}
    else:
        labels = set(label_keys(prefix, page["data_schema"]))
    assert labels - UI["en"].keys() == set()


async def test_setting_up_names_each_field_and_fills_each_placeholder(
    hass, enable_custom_integrations
):
    form = await hass.config_entries.flow.async_init(DOMAIN, context={"source": "user"})
    assert_explained("config", form)

    done = await hass.config_entries.flow.async_configure(form["flow_id"], {})
    assert_filled(f"config.create_entry.{done['description'] or 'default'}", done)


async def test_configure_names_each_field_and_fills_each_placeholder(hass, entry):
    options = hass.config_entries.options
    first = await options.async_init(entry.entry_id)
    assert_explained("options", first)

    for step in first.get("menu_options", ()):
        menu = await options.async_init(entry.entry_id)
        page = await options.async_configure(menu["flow_id"], {"next_step_id": step})
        if page["type"] is FlowResultType.ABORT:
            assert_filled(f"options.abort.{page['reason']}", page)
        else:
            assert_explained("options", page)


async def test_the_subscription_form_names_each_field_and_fills_each_placeholder(hass, entry):
    form = await hass.config_entries.subentries.async_init(
        (entry.entry_id, SUBENTRY_TYPE), context={"source": "user"}
    )

    assert_explained(f"config_subentries.{SUBENTRY_TYPE}", form)
