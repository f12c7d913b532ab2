"""The flow behind each Repairs issue. Only an administrator can open one.

A subscription and the options are mended in their own flows, to which this hands over.
"""

from collections.abc import Awaitable, Callable
from functools import partial, partialmethod
from typing import Any

from homeassistant.components.homeassistant.exposed_entities import async_expose_entity
from homeassistant.components.repairs import FlowType, RepairsFlow, RepairsFlowResult
from homeassistant.config_entries import SOURCE_RECONFIGURE
from homeassistant.core import HomeAssistant
from homeassistant.data_entry_flow import AbortFlow, FlowResultType
from homeassistant.helpers import issue_registry as ir

from .common.errors import RefusedError
from .common.text import in_language
from .const import CONF_KEEP_YEARS, DOMAIN, PROPOSED_KEEP_YEARS, SUBENTRY_TYPE
from .history.archive.file import ARCHIVE_FILE, ArchiveError, Fault as ArchiveFault
from .home.access import ASSIST
from .maintenance.archive_suggestion import ARCHIVE_SUGGESTION
from .maintenance.fault_issues import fault_behind
from .maintenance.faults import Fault, FaultKind
from .maintenance.file_issues import (
    MISSING_FILE,
    UNREADABLE_FILE,
    UNREADABLE_RECORDS,
    async_set_archive_aside,
)
from .maintenance.issues import SHOWN_ITEMS, items_of
from .maintenance.writer_issue import WEB_ACCESS, WRITER_MISSING
from .runtime import ClaudeMcpConfigEntry
from .subscriptions.store import STORAGE_KEY
from .ui.saving import async_save_options
from .wording.markup import escape_markdown

_OF_A_SUBSCRIPTION = ("replace", "edit", "delete", "ignore")
# What each issue offers. Nothing in a flow can mend the others, such as a full disk.
CHOICES: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(FaultKind, _OF_A_SUBSCRIPTION),
    **dict.fromkeys((FaultKind.GROUP_MISSING, FaultKind.FIGURE_UNREADABLE), _OF_A_SUBSCRIPTION[1:]),
    FaultKind.ENTITY_HIDDEN: ("expose", *_OF_A_SUBSCRIPTION),
    FaultKind.TARGET_MISSING: ("options", *_OF_A_SUBSCRIPTION),
    **dict.fromkeys((WRITER_MISSING, WEB_ACCESS), ("options", "ignore")),
    **dict.fromkeys((UNREADABLE_FILE, UNREADABLE_RECORDS), ("restore", "ignore")),
    MISSING_FILE: ("restore", "clear"),
    ARCHIVE_SUGGESTION: ("turn_on", "ignore"),
    ArchiveFault.DAMAGED: ("reload", "set_aside", "ignore"),
}


async def async_create_fix_flow(hass: HomeAssistant, issue_id: str, data: object) -> RepairsFlow:
    """Return the flow of any of our issues."""
    return IssueFlow()


class IssueFlow(RepairsFlow):
    """Shows an issue's details, and what can be done about it."""

    # As it was shown. Whatever has become of it since, nobody has seen.
    _fault: Fault | None = None

    async def async_step_init(self, user_input: dict[str, Any] | None = None) -> RepairsFlowResult:
        """Show the details."""
        self._fault = fault_behind(self.hass, self.issue_id)
        issue = ir.async_get(self.hass).async_get_issue(DOMAIN, self.issue_id)
        public = issue and issue.translation_placeholders
        choices = CHOICES.get((issue and issue.translation_key) or "", ("ignore",))
        return self.async_show_menu(
            step_id="init",
            menu_options=list(filter(self._applies, choices)),
            description_placeholders={
                **(public or {}),
                "items": items_of(self.hass, self.issue_id),
                "file": f".storage/{STORAGE_KEY}",
                "archive_file": ARCHIVE_FILE,
                "years": str(PROPOSED_KEEP_YEARS),
            },
        )

    def _applies(self, choice: str) -> bool:
        if (fault := self._fault) is None:
            return True
        if choice == "options":
            # A target that the subscription does not name is one of the options'.
            return fault.items != fault.lost_ids
        return choice not in ("replace", "expose") or bool(fault.lost_ids)

    async def async_step_ignore(self, user_input: None = None) -> RepairsFlowResult:
        """Hide the issue. Core offers that only for one with no flow."""
        if ir.async_get(self.hass).async_get_issue(DOMAIN, self.issue_id):
            ir.async_ignore_issue(self.hass, DOMAIN, self.issue_id, ignore=True)
        return self.async_abort(reason="ignored")

    async def _async_open_row(self, step: str, user_input: None = None) -> RepairsFlowResult:
        """Go on at a step of the subscription's own flow."""
        opened = await self.hass.config_entries.subentries.async_init(
            (self._entry.entry_id, SUBENTRY_TYPE),
            context={
                "source": SOURCE_RECONFIGURE,
                "subentry_id": self._fault.subscription.id if self._fault else "",
            },
            data={"step": step},
        )
        if opened["type"] is FlowResultType.ABORT:
            return self.async_create_entry(data={})  # It has been deleted meanwhile.
        next_flow = FlowType.CONFIG_SUBENTRIES_FLOW, opened["flow_id"]
        return self.async_abort(reason="handed_over", next_flow=next_flow)

    async_step_replace = partialmethod(_async_open_row, "replace")
    async_step_edit = partialmethod(_async_open_row, "edit")
    async_step_delete = partialmethod(_async_open_row, "delete")

    async def async_step_options(self, user_input: None = None) -> RepairsFlowResult:
        """Go on at Configure. The frontend begins an options flow at its first step."""
        opened = await self.hass.config_entries.options.async_init(self._entry.entry_id)
        flow_id = opened["flow_id"]
        return self.async_abort(reason="handed_over", next_flow=(FlowType.OPTIONS_FLOW, flow_id))

    async def async_step_expose(self, user_input: None = None) -> RepairsFlowResult:
        """Expose the entities that were listed to Assist."""
        for entity_id in self._fault.lost_ids[:SHOWN_ITEMS] if self._fault else ():
            async_expose_entity(self.hass, ASSIST, entity_id, should_expose=True)
        return self.async_create_entry(data={})

    async def async_step_turn_on(self, user_input: None = None) -> RepairsFlowResult:
        """Turn the archive on, unless its years have been chosen meanwhile."""
        for entry in self.hass.config_entries.async_entries(DOMAIN):
            options = {CONF_KEEP_YEARS: PROPOSED_KEEP_YEARS, **entry.options}
            async_save_options(self.hass, entry, options)
        return self.async_create_entry(data={})

    async def async_step_restore(
        self, user_input: dict[str, Any] | None = None
    ) -> RepairsFlowResult:
        """Write the subscriptions that are in force to the file. Ask first if there are none."""
        store = self._entry.runtime_data.store
        if self.issue_id == UNREADABLE_FILE and not store.subscriptions and user_input is None:
            return self.async_show_form(step_id="restore")
        return await self._async_try(store.async_restore)

    async def async_step_clear(self, user_input: dict[str, Any] | None = None) -> RepairsFlowResult:
        """Delete all subscriptions, once that is confirmed."""
        if user_input is None:
            return self.async_show_form(step_id="clear")
        return await self._async_try(self._entry.runtime_data.store.async_clear_missing_file)

    async def async_step_set_aside(self, user_input: None = None) -> RepairsFlowResult:
        """Give the damaged archive another name, and begin a new one."""
        result = await self._async_try(partial(async_set_archive_aside, self.hass))
        return result if result["type"] is FlowResultType.ABORT else await self.async_step_reload()

    async def async_step_reload(self, user_input: None = None) -> RepairsFlowResult:
        """Open the archive again. If it is still damaged, the issue comes back."""
        self.hass.config_entries.async_schedule_reload(self._entry.entry_id)
        return self.async_create_entry(data={})

    async def _async_try(self, mend: Callable[[], Awaitable[None]]) -> RepairsFlowResult:
        try:
            await mend()
        except (RefusedError, ArchiveError) as err:
            cause = escape_markdown(in_language(self.hass, err))
            return self.async_abort(reason="not_saved", description_placeholders={"cause": cause})
        return self.async_create_entry(data={})

    @property
    def _entry(self) -> ClaudeMcpConfigEntry:
        if not (entries := self.hass.config_entries.async_loaded_entries(DOMAIN)):
            raise AbortFlow("not_running")
        return entries[0]
