"""Set-up in the UI."""

from contextlib import suppress
from typing import Any, override

import voluptuous as vol

from homeassistant.config_entries import (
    ConfigEntry,
    ConfigFlow,
    ConfigFlowResult,
    ConfigSubentryFlow,
)
from homeassistant.core import callback

from .const import (
    CONF_AI_TASK_ENTITY,
    CONF_KEEP_YEARS,
    DOMAIN,
    MAX_KEEP_YEARS,
    PROPOSED_KEEP_YEARS,
    SUBENTRY_TYPE,
    TITLE,
)
from .history.archive.archive import Archive
from .history.archive.file import ArchiveError
from .ui.guide import closing_text, guide_placeholders
from .ui.keep_years import YEARS_SELECTOR, KeepYearsFlow
from .ui.options_flow import AI_TASK_SELECTOR, ClaudeMcpOptionsFlow
from .ui.row_flow import SubscriptionFlow


class ClaudeMcpConfigFlow(KeepYearsFlow, ConfigFlow, domain=DOMAIN):
    """Adds the one entry."""

    _proposed_years = PROPOSED_KEEP_YEARS

    @staticmethod
    @callback
    @override
    def async_get_options_flow(config_entry: ConfigEntry) -> ClaudeMcpOptionsFlow:
        """Return the options flow."""
        return ClaudeMcpOptionsFlow()

    @classmethod
    @callback
    @override
    def async_get_supported_subentry_types(
        cls, config_entry: ConfigEntry
    ) -> dict[str, type[ConfigSubentryFlow]]:
        """Return the flow that adds a subscription, and that its row opens."""
        return {SUBENTRY_TYPE: SubscriptionFlow}

    @override
    async def async_step_user(self, user_input: dict[str, Any] | None = None) -> ConfigFlowResult:
        """Offer a writer and the archive; the closing screen says how to connect."""
        if user_input is not None:
            return await self._async_submit(user_input)
        # A file from an earlier install must not lose anything to a plain submit.
        with suppress(ArchiveError):
            if extent := await Archive.of(self.hass).async_extent():
                self._proposed_years = min(max(PROPOSED_KEEP_YEARS, extent.years), MAX_KEEP_YEARS)
        return await self._async_show_answers({}, {})

    @property
    @override
    def _years_before(self) -> int:
        return self._proposed_years

    @override
    async def _async_show_answers(
        self, answers: dict[str, Any], errors: dict[str, str], **placeholders: str
    ) -> ConfigFlowResult:
        fields = {
            # Nothing is preselected: a writer sends event details to its model.
            vol.Optional(CONF_AI_TASK_ENTITY): AI_TASK_SELECTOR,
            vol.Required(CONF_KEEP_YEARS, default=self._proposed_years): YEARS_SELECTOR,
        }
        return self.async_show_form(
            step_id="user",
            data_schema=self.add_suggested_values_to_schema(vol.Schema(fields), answers),
            description_placeholders=guide_placeholders(self.hass) | placeholders,
            errors=errors,
        )

    @override
    def _save(self, answers: dict[str, Any]) -> ConfigFlowResult:
        return self.async_create_entry(
            title=TITLE,
            data={},
            options=answers,
            description=closing_text(self.hass),
            description_placeholders=guide_placeholders(self.hass),
        )
