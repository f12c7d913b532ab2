"""What Repairs, diagnostics and the removal notice say about the archive."""

from datetime import timedelta
import json
import re

import pytest
from pytest_homeassistant_custom_component.common import async_fire_time_changed, flush_store

from custom_components.ha_claude_mcp.diagnostics import async_get_config_entry_diagnostics
from homeassistant.config_entries import ConfigEntryDisabler
from homeassistant.helpers import issue_registry as ir
from homeassistant.util import dt as dt_util
from tests.repairs import choose, details, issues, open_issue
from tests.test_translations import assert_explained
from tests.ui.configure import configure
from tests.ui.test_removal import notice

from .archives import FILE, held, leave_file, path_in, restart_with, settle, spoil

SUGGESTION = "archive_suggested"


@pytest.fixture
async def old_entry(recorder_mock, hass, entry):
    """An install from before there was an archive."""
    await restart_with(hass, entry, {"exposed_only": True})
    return entry


async def explained(hass, issue_id):
    page = await open_issue(hass, issue_id)
    assert_explained(f"issues.{issue_id}.fix_flow", page)
    return page


async def test_the_suggestion_turns_it_on(hass, old_entry):
    assert {key: it.severity for key, it in issues(hass).items()} == {SUGGESTION: "warning"}
    assert held(hass) is None

    await choose(hass, await explained(hass, SUGGESTION), "turn_on")
    await settle(hass)

    assert old_entry.options == {"exposed_only": True, "keep_years": 2}
    assert (held(hass), issues(hass)) == ((2, []), {})


async def test_the_suggestion_overrides_no_choice_made_meanwhile(hass, old_entry):
    page = await open_issue(hass, SUGGESTION)
    await restart_with(hass, old_entry, {"keep_years": 7})

    await choose(hass, page, "turn_on")

    assert old_entry.options == {"keep_years": 7}


async def test_an_ignored_suggestion_stays_so_over_a_reload_and_a_restart(hass, old_entry):
    await choose(hass, await open_issue(hass, SUGGESTION), "ignore")
    await hass.config_entries.async_unload(old_entry.entry_id)
    await flush_store(ir.async_get(hass)._store)
    await ir.async_get(hass)._async_load()
    assert issues(hass) == {}

    await restart_with(hass, old_entry, {})

    assert issues(hass)[SUGGESTION].dismissed_version
    assert held(hass) is None


@pytest.mark.parametrize("disabled_by", [None, ConfigEntryDisabler.USER])
async def test_the_suggestion_goes_once_the_option_has_any_value(hass, old_entry, disabled_by):
    await hass.config_entries.async_set_disabled_by(old_entry.entry_id, disabled_by)
    form = await configure(hass, old_entry, "options")

    await hass.config_entries.options.async_configure(form["flow_id"], {"keep_years": 0})
    await settle(hass)

    assert issues(hass) == {}


async def test_the_suggestion_goes_on_removal(hass, old_entry):
    await hass.config_entries.async_remove(old_entry.entry_id)

    assert issues(hass) == {}


async def test_without_a_recorder_nothing_is_suggested(hass, entry):
    await restart_with(hass, entry, {})

    assert issues(hass) == {}


@pytest.mark.parametrize(
    ("how", "issue_id", "cause"),
    [
        ("garbage", "archive_damaged", "not a database"),
        ("inside", "archive_damaged", "(?i)page|malformed"),
        ("newer", "archive_newer", "format 99"),
    ],
)
async def test_an_unusable_file_is_an_issue_until_it_is_moved_away(
    recorder_mock, hass, entry, how, issue_id, cause
):
    leave_file(hass, 2, [1])
    content = spoil(hass, how)
    await restart_with(hass, entry, {"keep_years": 2})

    assert {key: it.translation_placeholders for key, it in issues(hass).items()} == {issue_id: {}}
    assert (await explained(hass, issue_id))["description_placeholders"]["archive_file"] == FILE
    assert re.search(cause, await details(hass, issue_id))
    diagnostics = await async_get_config_entry_diagnostics(hass, entry)
    assert diagnostics["archive"] == {"size": len(content), "is_readable": False, "fault": issue_id}

    await hass.config_entries.async_unload(entry.entry_id)
    assert (list(issues(hass)), path_in(hass).read_bytes()) == ([issue_id], content)
    path_in(hass).unlink()
    await restart_with(hass, entry, {"keep_years": 2})
    assert (issues(hass), held(hass)) == ({}, (2, []))


async def test_a_failing_file_is_an_issue_until_a_retry_works(recorder_mock, hass, entry):
    path_in(hass).mkdir()
    await restart_with(hass, entry, {"keep_years": 2})
    page = await explained(hass, "archive_failing")
    assert "unable to open" in page["description_placeholders"]["items"]

    path_in(hass).rmdir()
    async_fire_time_changed(hass, dt_util.utcnow() + timedelta(minutes=5, seconds=1))
    await settle(hass)

    assert (issues(hass), held(hass)) == ({}, (2, []))


async def test_diagnostics_say_nothing_of_what_it_holds(recorder_mock, hass, entry):
    diagnostics = await async_get_config_entry_diagnostics(hass, entry)
    assert diagnostics["archive"] == {"size": None, "is_readable": False, "fault": None}
    leave_file(hass, 3, [1])
    await restart_with(hass, entry, {"keep_years": 3})

    diagnostics = await async_get_config_entry_diagnostics(hass, entry)

    size = path_in(hass).stat().st_size
    assert diagnostics["archive"] == {"size": size, "is_readable": True, "fault": None}
    assert diagnostics["options"]["keep_years"] == 3
    assert "private" not in json.dumps(diagnostics)


@pytest.mark.parametrize("language", ["en", "de", "zh-Hant"])
async def test_removal_keeps_the_file_and_says_where(recorder_mock, hass, entry, language):
    hass.config.language = language
    leave_file(hass, 2, [1])
    await restart_with(hass, entry, {"keep_years": 2})

    await hass.config_entries.async_remove(entry.entry_id)

    assert re.findall("`(.+?)`", notice(hass)) == [FILE]
    assert held(hass) == (2, [1])
