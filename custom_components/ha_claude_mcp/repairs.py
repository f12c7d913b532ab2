"""The flow behind each Repairs issue. Only an administrator can open one."""

from typing import Any

from homeassistant.components.repairs import RepairsFlow, RepairsFlowResult
from homeassistant.core import HomeAssistant
from homeassistant.helpers import issue_registry as ir

from .common.errors import RefusedError
from .common.text import in_language
from .const import CONF_KEEP_YEARS, DOMAIN, PROPOSED_KEEP_YEARS
from .history.archive.file import ARCHIVE_FILE
from .maintenance.archive_suggestion import ARCHIVE_SUGGESTION
from .maintenance.file_issues import MISSING_FILE
from .maintenance.issues import details_of
from .runtime import ClaudeMcpConfigEntry
from .subscriptions.store import STORAGE_KEY
from .ui.saving import async_save_options
from .wording.markup import escape_markdown

_CHOICES = {MISSING_FILE: ["restore", "clear"], ARCHIVE_SUGGESTION: ["turn_on", "ignore"]}


async def async_create_fix_flow(hass: HomeAssistant, issue_id: str, data: object) -> RepairsFlow:
    """Return the flow of any of our issues."""
    return IssueFlow()


class IssueFlow(RepairsFlow):
    """Shows an issue's details, and what can be done about it here."""

    async def async_step_init(self, user_input: dict[str, Any] | None = None) -> RepairsFlowResult:
        """Show the details."""
        issue = ir.async_get(self.hass).async_get_issue(DOMAIN, self.issue_id)
        public = issue and issue.translation_placeholders
        return self.async_show_menu(
            step_id="init",
            menu_options=_CHOICES.get(self.issue_id, ["ignore"]),
            description_placeholders={
                **(public or {}),
                "items": details_of(self.hass, self.issue_id),
                "file": f".storage/{STORAGE_KEY}",
                "archive_file": ARCHIVE_FILE,
                "years": str(PROPOSED_KEEP_YEARS),
            },
        )

    async def async_step_ignore(self, user_input: None = None) -> RepairsFlowResult:
        """Hide the issue. Core offers that only for one with no flow."""
        if ir.async_get(self.hass).async_get_issue(DOMAIN, self.issue_id):
            ir.async_ignore_issue(self.hass, DOMAIN, self.issue_id, ignore=True)
        return self.async_abort(reason="ignored")

    async def async_step_turn_on(self, user_input: None = None) -> RepairsFlowResult:
        """Turn the archive on, unless its years have been chosen meanwhile."""
        for entry in self.hass.config_entries.async_entries(DOMAIN):
            options = {CONF_KEEP_YEARS: PROPOSED_KEEP_YEARS, **entry.options}
            async_save_options(self.hass, entry, options)
        return self.async_create_entry(data={})

    async def async_step_restore(self, user_input: None = None) -> RepairsFlowResult:
        """Write the last good subscriptions to a new file."""
        return await self._async_replace_file(keep=True)

    async def async_step_clear(self, user_input: dict[str, Any] | None = None) -> RepairsFlowResult:
        """Delete all subscriptions, once that is confirmed."""
        if user_input is None:
            return self.async_show_form(step_id="clear")
        return await self._async_replace_file(keep=False)

    async def _async_replace_file(self, *, keep: bool) -> RepairsFlowResult:
        entries: list[ClaudeMcpConfigEntry] = self.hass.config_entries.async_loaded_entries(DOMAIN)
        if not entries:
            return self.async_abort(reason="not_running")
        try:
            await entries[0].runtime_data.store.async_replace_missing_file(keep=keep)
        except RefusedError as err:
            cause = escape_markdown(in_language(self.hass, err))
            return self.async_abort(reason="not_saved", description_placeholders={"cause": cause})
        return self.async_create_entry(data={})
