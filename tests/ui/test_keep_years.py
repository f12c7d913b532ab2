"""Choosing the archive's years at set-up and in the options, and what a lower number deletes."""

import asyncio
from datetime import timedelta
import re

import pytest

from custom_components.ha_claude_mcp.backup import async_post_backup, async_pre_backup
from custom_components.ha_claude_mcp.const import DOMAIN
from custom_components.ha_claude_mcp.history.archive import file, upkeep
from custom_components.ha_claude_mcp.history.archive.archive import Archive
from homeassistant.config_entries import ConfigEntryDisabler, ConfigEntryState
from homeassistant.data_entry_flow import InvalidData
from homeassistant.util import dt as dt_util
from tests.maintenance.archives import (
    FILE,
    YEAR,
    held,
    leave_file,
    path_in,
    restart_with,
    settle,
    spoil,
)
from tests.test_translations import assert_explained, assert_filled

from .configure import TEXTS, configure

pytestmark = pytest.mark.usefixtures("recorder_mock", "enable_custom_integrations")

AGES = [3.5, 1.5, 0.5]


class Dialog:
    """The set-up form or the options form, as far as it has come."""

    def __init__(self, hass, kind, page):
        self.hass, self.kind, self.page = hass, kind, page
        self.flows = hass.config_entries.flow if kind == "config" else hass.config_entries.options

    async def answer(self, **answers):
        self.page = await self.flows.async_configure(self.page["flow_id"], answers)
        if self.page["type"] == "create_entry":
            await settle(self.hass)
        else:
            assert_explained(self.kind, self.page)
            for error in (self.page.get("errors") or {}).values():
                assert_filled(f"{self.kind}.error.{error}", self.page)
        return self.page.get("step_id", "saved")

    def shown(self, name):
        [field] = (key for key in self.page["data_schema"].schema if key == name)
        return field.description["suggested_value"] if field.description else field.default()

    @property
    def text(self):
        text = TEXTS[self.kind]["step"][self.page["step_id"]]["description"]
        return text.format(**self.page["description_placeholders"])

    @property
    def error(self):
        return self.page["errors"]["keep_years"]


async def set_up(hass):
    page = await hass.config_entries.flow.async_init(DOMAIN, context={"source": "user"})
    return Dialog(hass, "config", page)


async def options_of(hass, entry):
    return Dialog(hass, "options", await configure(hass, entry, "options"))


def saved_years(hass):
    """Return the option, which must also be in effect, or None if there is no entry."""
    for entry in hass.config_entries.async_entries(DOMAIN):
        assert entry.runtime_data.options.keep_years == entry.options["keep_years"]
        return entry.options["keep_years"]
    return None


@pytest.fixture(params=["config", "options"])
def open_form(request, hass, entry):
    """Opens either form on a file of five years. Also returns the option as it then is."""

    async def open_it(spoiled=None):
        leave_file(hass, 5, AGES)
        if spoiled:
            spoil(hass, spoiled)
        if request.param == "config":
            await hass.config_entries.async_remove(entry.entry_id)
            return await set_up(hass), None
        await restart_with(hass, entry, {"keep_years": 5})
        return await options_of(hass, entry), 5

    return open_it


@pytest.mark.parametrize(
    ("answers", "years"), [({}, 2), ({"keep_years": 10.0}, 10), ({"keep_years": 0}, 0)]
)
async def test_set_up_proposes_two_years_and_stores_a_whole_number(hass, answers, years):
    dialog = await set_up(hass)
    assert dialog.shown("keep_years") == 2
    assert TEXTS["config"]["step"]["user"]["data"]["keep_years"] == "Years to remember"

    assert await dialog.answer(**answers) == "saved"

    assert repr(saved_years(hass)) == repr(years)
    assert held(hass) == ((years, []) if years else None)


@pytest.mark.parametrize(("years", "proposed"), [(1, 2), (5, 5)])
async def test_set_up_proposes_at_least_what_an_earlier_file_keeps(hass, years, proposed):
    leave_file(hass, years, [0.5])
    dialog = await set_up(hass)

    assert await dialog.answer() == "saved"

    assert (saved_years(hass), held(hass)) == (proposed, (proposed, [0.5]))


async def test_other_numbers_are_refused(hass, open_form):
    dialog, before = await open_form()
    for years in (-1, 11, "many"):
        with pytest.raises(InvalidData):
            await dialog.answer(keep_years=years)
    for years in (0.5, "nan"):
        await dialog.answer(keep_years=years)
        assert dialog.error == "whole_number"

    assert (saved_years(hass), held(hass)) == (before, (5, AGES))


@pytest.mark.parametrize(("years", "left"), [(1, (1, [0.5])), (0, None)])
async def test_lowering_asks_and_only_then_deletes(hass, open_form, years, left):
    dialog, before = await open_form()

    await dialog.answer(keep_years=years)

    cutoff = dt_util.utcnow().replace(hour=0, minute=0) - timedelta(seconds=YEAR)
    goes = f"before **{dt_util.as_local(cutoff).date()}**" if years else f"whole file `{FILE}`"
    assert goes in dialog.text
    assert "cannot be undone" in dialog.text
    assert (saved_years(hass), held(hass)) == (before, (5, AGES))

    assert await dialog.answer(next_step_id="delete") == "saved"
    assert (saved_years(hass), held(hass)) == (years, left)


async def test_the_way_back_keeps_the_file_and_the_other_answers(hass, open_form):
    dialog, before = await open_form()
    await dialog.answer(keep_years=0, ai_task_entity="ai_task.claude")

    await dialog.answer(next_step_id="keep")

    assert (dialog.shown("keep_years"), dialog.shown("ai_task_entity")) == (5, "ai_task.claude")
    assert saved_years(hass) == before
    assert await dialog.answer() == "saved"
    assert (saved_years(hass), held(hass)) == (5, (5, AGES))


async def test_lowering_that_loses_nothing_does_not_ask(hass, open_form):
    dialog, _ = await open_form()

    assert await dialog.answer(keep_years=4) == "saved"

    assert (saved_years(hass), held(hass)) == (4, (4, AGES))


@pytest.mark.parametrize(("saved", "chosen"), [(0, 0), (1, 1), (1, 2)])
async def test_a_file_that_keeps_longer_loses_nothing_unless_lowered(hass, entry, saved, chosen):
    leave_file(hass, 5, AGES)
    await restart_with(hass, entry, {"keep_years": saved})
    dialog = await options_of(hass, entry)

    assert await dialog.answer(keep_years=chosen, exposed_only=True) == "saved"

    assert (saved_years(hass), held(hass)) == (chosen, (5, AGES))


@pytest.mark.parametrize("saved", [{}, {"keep_years": 5}])
async def test_options_without_the_field_keep_what_is_saved(hass, entry, saved):
    await restart_with(hass, entry, saved)

    await (await options_of(hass, entry)).answer(exposed_only=True)

    assert entry.options == saved | {"exposed_only": True, "model_calls_per_hour": 30}


@pytest.mark.parametrize(("years", "left"), [(1, (1, [0.5])), (0, None)])
async def test_a_round_at_the_worst_moment_undoes_nothing(hass, entry, monkeypatch, years, left):
    leave_file(hass, 5, AGES)
    await restart_with(hass, entry, {"keep_years": 5})
    shorten = Archive.async_shorten

    async def shorten_and_run_a_round(archive, years):
        await shorten(archive, years)
        await hass.services.async_call("recorder", "purge_entities", {"entity_id": "light.a"})
        await settle_rounds()

    async def settle_rounds():
        # The flow is itself a task that `async_block_till_done` would wait for.
        with monkeypatch.context() as patch:
            patch.setattr(hass, "async_block_till_done", lambda: asyncio.sleep(0.01))
            await settle(hass)

    monkeypatch.setattr(Archive, "async_shorten", shorten_and_run_a_round)
    dialog = await options_of(hass, entry)
    await dialog.answer(keep_years=years)
    await dialog.answer(next_step_id="delete")

    assert (saved_years(hass), held(hass)) == (years, left)


async def test_closing_the_page_after_confirming_still_saves(hass, entry, monkeypatch):
    leave_file(hass, 5, AGES)
    await restart_with(hass, entry, {"keep_years": 5})
    dialog = await options_of(hass, entry)
    await dialog.answer(keep_years=0)
    shorten = upkeep.shorten

    def close_the_page_and_shorten(*arguments):
        hass.loop.call_soon_threadsafe(request.cancel)
        shorten(*arguments)

    monkeypatch.setattr(upkeep, "shorten", close_the_page_and_shorten)
    request = asyncio.create_task(dialog.answer(next_step_id="delete"))
    with pytest.raises(asyncio.CancelledError):
        await request
    await settle(hass)

    assert (saved_years(hass), held(hass)) == (0, None)


async def test_a_disabled_entry_can_delete_its_archive_and_stays_disabled(hass, entry):
    leave_file(hass, 5, AGES)
    await restart_with(hass, entry, {"keep_years": 5})
    await hass.config_entries.async_set_disabled_by(entry.entry_id, ConfigEntryDisabler.USER)
    dialog = await options_of(hass, entry)

    await dialog.answer(keep_years=0)
    await dialog.answer(next_step_id="delete")

    assert (entry.options["keep_years"], held(hass)) == (0, None)
    assert entry.state is ConfigEntryState.NOT_LOADED


async def test_during_a_backup_nothing_is_saved_or_deleted(hass, open_form):
    dialog, before = await open_form()
    await dialog.answer(keep_years=0)

    await async_pre_backup(hass)
    await dialog.answer(next_step_id="delete")
    await async_post_backup(hass)

    assert dialog.error == "archive_busy"
    assert (saved_years(hass), held(hass)) == (before, (5, AGES))
    assert await dialog.answer(keep_years=0) == "turn_off"
    await dialog.answer(next_step_id="delete")
    assert (saved_years(hass), held(hass)) == (0, None)


async def test_if_deleting_fails_nothing_is_saved_and_all_runs_on(hass, open_form, monkeypatch):
    def read_only(*_arguments):
        with file.as_archive_errors():
            raise OSError(30, "Read-only file system")

    dialog, before = await open_form()
    await dialog.answer(keep_years=0)
    monkeypatch.setattr(upkeep, "shorten", read_only)

    await dialog.answer(next_step_id="delete")
    await settle(hass)

    assert dialog.error == "archive_failing"
    assert "Read-only" in dialog.page["description_placeholders"]["cause"]
    assert (saved_years(hass), held(hass)) == (before, (5, AGES))


async def test_a_file_that_cannot_be_opened_is_not_taken_for_empty(hass, entry):
    path_in(hass).mkdir()
    await restart_with(hass, entry, {"keep_years": 5})
    dialog = await options_of(hass, entry)

    await dialog.answer(keep_years=1)

    assert (dialog.error, saved_years(hass)) == ("archive_failing", 5)


@pytest.mark.parametrize("years", [0, 1])
@pytest.mark.parametrize("how", ["garbage", "newer", "inside"])
async def test_an_unusable_file_is_left_alone_and_the_option_changes(hass, open_form, how, years):
    dialog, before = await open_form(spoiled=how)
    content = path_in(hass).read_bytes()

    step = await dialog.answer(keep_years=years)
    if (how, before) == ("inside", None):
        await dialog.answer(next_step_id="delete")
        assert (dialog.error, saved_years(hass)) == ("archive_left_alone", None)
        step = await dialog.answer(keep_years=years)

    assert (step, saved_years(hass)) == ("saved", years)
    assert path_in(hass).read_bytes() == content


async def status_in(hass, entry):
    return (await options_of(hass, entry)).page["description_placeholders"]["archive"]


@pytest.mark.parametrize(
    ("language", "pattern"),
    [
        ("en", r"The archive takes 0\.1 MB and goes back to {:%Y-%m-%d}\."),
        ("de", r"Das Archiv belegt 0,1 MB und reicht bis zum {:%d.%m.%Y} zurück\."),
    ],
)
@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])
async def test_options_say_the_size_and_the_first_local_date(hass, entry, language, pattern, zone):
    await hass.config.async_update(language=language, time_zone=zone)
    leave_file(hass, 2, [1])
    await restart_with(hass, entry, {"keep_years": 2})

    first = dt_util.as_local(dt_util.utcnow() - timedelta(seconds=YEAR))
    assert re.fullmatch(pattern.format(first), await status_in(hass, entry))


async def test_options_say_when_it_is_off_empty_kept_longer_or_unreadable(hass, entry):
    assert await status_in(hass, entry) == "The archive is off."
    await restart_with(hass, entry, {"keep_years": 2})
    assert await status_in(hass, entry) == "The archive is still empty."
    leave_file(hass, 5, AGES)
    assert "keeps 5 years from an earlier setting" in await status_in(hass, entry)
    await restart_with(hass, entry, {"keep_years": 0})
    assert (await status_in(hass, entry)).startswith("The archive is off. The archive takes")
    spoil(hass, "garbage")
    assert (await status_in(hass, entry)).endswith("cannot be read.")
