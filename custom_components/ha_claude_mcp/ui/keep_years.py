"""The field for the archive's years, and the question before a lower number deletes anything."""

from abc import ABC, abstractmethod
import asyncio
from typing import Any

from homeassistant.config_entries import ConfigEntryBaseFlow, ConfigFlowResult
from homeassistant.helpers import selector
from homeassistant.util import dt as dt_util

from ..common.text import in_language
from ..const import CONF_KEEP_YEARS, MAX_KEEP_YEARS
from ..history.archive.archive import Archive
from ..history.archive.file import ARCHIVE_FILE, ArchiveError, Fault
from ..history.archive.upkeep import cutoff_for
from .archive_status import local_date

YEARS_SELECTOR = selector.NumberSelector(
    selector.NumberSelectorConfig(
        min=0, max=MAX_KEEP_YEARS, step=1, mode=selector.NumberSelectorMode.BOX
    )
)


class KeepYearsFlow(ConfigEntryBaseFlow, ABC):
    """Takes a form that has the field from its submit to its end."""

    _answers: dict[str, Any]
    # The file has turned out to be damaged, and the form has said so.
    _leaves_file_alone = False

    @property
    @abstractmethod
    def _years_before(self) -> int:
        """Return the number that the form began with."""

    @abstractmethod
    async def _async_show_answers(
        self, answers: dict[str, Any], errors: dict[str, str], **placeholders: str
    ) -> ConfigFlowResult:
        """Show the form, filled in."""

    @abstractmethod
    def _save(self, answers: dict[str, Any]) -> ConfigFlowResult:
        """Save the answers, and end the flow."""

    async def _async_submit(self, answers: dict[str, Any]) -> ConfigFlowResult:
        """Save the answers, but ask first if they would delete something."""
        self._answers = answers
        if (years := answers.get(CONF_KEEP_YEARS)) is None:
            return self._save(answers)
        if not years.is_integer():
            return await self._async_refuse("whole_number")
        years = answers[CONF_KEEP_YEARS] = int(years)
        if years >= self._years_before or self._leaves_file_alone:
            return self._save(answers)
        try:
            extent = await Archive.of(self.hass).async_extent()
        except ArchiveError as err:
            if err.fault is Fault.FAILING:
                return await self._async_refuse("archive_failing", cause=str(err))
            return self._save(answers)
        if extent and extent.loses_at(years):
            return await self.async_step_shorten()
        # An archive that is on may be making its file right now.
        keeps_longer = years < extent.years if extent else Archive.of(self.hass).is_on
        return await self.async_step_delete() if keeps_longer else self._save(answers)

    async def async_step_shorten(self, user_input: None = None) -> ConfigFlowResult:
        """Say what would be deleted."""
        years = self._answers[CONF_KEEP_YEARS]
        date = local_date(cutoff_for(years, dt_util.utcnow().timestamp()))
        return self.async_show_menu(
            step_id="shorten" if years else "turn_off",
            menu_options=["keep", "delete"],
            description_placeholders={"date": in_language(self.hass, date), "file": ARCHIVE_FILE},
        )

    async_step_turn_off = async_step_shorten

    async def async_step_keep(self, user_input: None = None) -> ConfigFlowResult:
        """Go back to the form, with the other answers as they were given."""
        answers = self._answers | {CONF_KEEP_YEARS: self._years_before}
        return await self._async_show_answers(answers, {})

    async def async_step_delete(self, user_input: None = None) -> ConfigFlowResult:
        """Shorten the archive, and save."""
        try:
            # Closing the page must not stop it between deleting and saving.
            return await asyncio.shield(self.hass.async_create_task(self._async_shorten_and_save()))
        except TimeoutError:
            return await self._async_refuse("archive_busy")
        except ArchiveError as err:
            self._leaves_file_alone = err.fault is not Fault.FAILING
            error = "archive_left_alone" if self._leaves_file_alone else "archive_failing"
            return await self._async_refuse(error, cause=str(err))

    async def _async_shorten_and_save(self) -> ConfigFlowResult:
        await Archive.of(self.hass).async_shorten(self._answers[CONF_KEEP_YEARS])
        return self._save(self._answers)

    async def _async_refuse(self, error: str, **placeholders: str) -> ConfigFlowResult:
        errors = {CONF_KEEP_YEARS: error}
        return await self._async_show_answers(self._answers, errors, **placeholders)
