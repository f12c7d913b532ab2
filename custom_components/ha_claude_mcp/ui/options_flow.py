"""What Configure shows."""

import math
from typing import Any, override

import voluptuous as vol

from homeassistant.config_entries import ConfigEntryState, ConfigFlowResult, OptionsFlow
from homeassistant.helpers import selector

from ..const import (
    CONF_AI_TASK_ENTITY,
    CONF_EXPOSED_ONLY,
    CONF_KEEP_YEARS,
    CONF_MODEL_CALLS_PER_HOUR,
    CONF_NOTIFY,
)
from ..delivery.routing import notify_services
from ..delivery.writer import has_web_access
from ..options import Options
from ..runtime import Runtime
from .archive_status import async_archive_status
from .form_schema import target_labels
from .guide import connector_needs, guide_placeholders, needs_token
from .keep_years import YEARS_SELECTOR, KeepYearsFlow
from .messages import MESSAGES_PER_PAGE, messages_page
from .saving import async_save_options

MAX_MODEL_CALLS_PER_HOUR = 100_000

AI_TASK_SELECTOR = selector.EntitySelector(selector.EntitySelectorConfig(domain="ai_task"))
_CALLS = selector.NumberSelector(
    selector.NumberSelectorConfig(
        min=0, max=MAX_MODEL_CALLS_PER_HOUR, step=1, mode=selector.NumberSelectorMode.BOX
    )
)


class ClaudeMcpOptionsFlow(KeepYearsFlow, OptionsFlow):
    """A menu of how to connect, the options and the recent messages. For administrators only."""

    # The writer whose web access the form has warned of.
    _warned_of: str | None = None
    # The id of the oldest message on the page.
    _oldest_shown = 0

    async def async_step_init(self, user_input: None = None) -> ConfigFlowResult:
        """Show the menu and, while there is no subscription, what to ask Claude."""
        store = self._runtime.store if self._runtime else None
        is_new = store and not (store.subscriptions or store.has_problems)
        return self.async_show_menu(
            step_id="welcome" if is_new else "init", menu_options=["connect", "options", "messages"]
        )

    async def async_step_connect(self, user_input: None = None) -> ConfigFlowResult:
        """Ask which client."""
        return self.async_show_menu(
            step_id="connect", menu_options=["claude_code", "connector", "init"]
        )

    async def async_step_claude_code(self, user_input: None = None) -> ConfigFlowResult:
        """Show the commands that work at this address."""
        return self._show_guide("claude_code_token" if needs_token(self.hass) else "claude_code")

    async def async_step_connector(self, user_input: None = None) -> ConfigFlowResult:
        """Show the address for claude.ai, or what it still lacks."""
        return self._show_guide("_".join(["connector", *connector_needs(self.hass)]))

    # A step's id picks its text, and core wants a method for each id.
    async_step_welcome = async_step_init
    async_step_claude_code_token = async_step_claude_code
    async_step_connector_address = async_step_connector
    async_step_connector_https = async_step_connector
    async_step_connector_port = async_step_connector
    async_step_connector_https_port = async_step_connector

    async def async_step_messages(self, user_input: None = None) -> ConfigFlowResult:
        """Show the newest messages."""
        return self._show_messages(before=math.inf)

    async def async_step_older(self, user_input: None = None) -> ConfigFlowResult:
        """Show the messages before those on the page."""
        return self._show_messages(before=self._oldest_shown)

    async def async_step_options(
        self, user_input: dict[str, Any] | None = None
    ) -> ConfigFlowResult:
        """Show all the options on one form."""
        saved = dict(self.config_entry.options)
        placeholders, errors = {}, {}
        shown = saved if user_input is None else user_input
        writer = shown.get(CONF_AI_TASK_ENTITY)
        # A form has no warnings, so this is an error that is shown only once.
        if writer != self._warned_of and has_web_access(self.hass, writer):
            self._warned_of = writer
            errors[CONF_AI_TASK_ENTITY] = "writer_has_web_access"
        if user_input is not None:
            targets = self._targets()
            if unknown := [name for name in user_input.get(CONF_NOTIFY, ()) if name not in targets]:
                errors[CONF_NOTIFY] = "unknown_target"
                placeholders["unknown"] = ", ".join(unknown)
            if (calls := user_input[CONF_MODEL_CALLS_PER_HOUR]) % 1:
                errors[CONF_MODEL_CALLS_PER_HOUR] = "whole_number"
            if not errors:
                answers = user_input | {CONF_MODEL_CALLS_PER_HOUR: int(calls)}
                if CONF_KEEP_YEARS in saved:
                    answers.setdefault(CONF_KEEP_YEARS, saved[CONF_KEEP_YEARS])
                return await self._async_submit(answers)
        return await self._async_show_answers(shown, errors, **placeholders)

    @property
    def _saved(self) -> Options:
        return Options.of(self.config_entry.options)

    @property
    @override
    def _years_before(self) -> int:
        return self._saved.keep_years

    def _targets(self) -> dict[str, str]:
        # A saved target that is away for now must not block other changes.
        entities = self.hass.states.async_entity_ids("notify")
        return target_labels(
            self.hass, {*self._saved.notify, *notify_services(self.hass), *entities}
        )

    @override
    async def _async_show_answers(
        self, answers: dict[str, Any], errors: dict[str, str], **placeholders: str
    ) -> ConfigFlowResult:
        schema, years = _options_schema(self._saved, self._targets()), self._years_before
        status = await async_archive_status(self.hass, years)
        return self.async_show_form(
            step_id="options",
            data_schema=self.add_suggested_values_to_schema(
                schema, {CONF_KEEP_YEARS: years} | answers
            ),
            description_placeholders=placeholders | {"archive": status},
            errors=errors,
        )

    @override
    def _save(self, answers: dict[str, Any]) -> ConfigFlowResult:
        async_save_options(self.hass, self.config_entry, answers)
        return self.async_create_entry(data=answers)

    @property
    def _runtime(self) -> Runtime | None:
        entry = self.config_entry
        return entry.runtime_data if entry.state is ConfigEntryState.LOADED else None

    def _show_guide(self, step_id: str) -> ConfigFlowResult:
        return self.async_show_menu(
            step_id=step_id,
            menu_options=["connect"],
            description_placeholders=guide_placeholders(self.hass),
        )

    def _show_messages(self, before: float) -> ConfigFlowResult:
        if (runtime := self._runtime) is None:
            return self.async_abort(reason="not_running")
        entries = [entry for entry in runtime.inbox.after(0) if entry["id"] < before]
        page = entries[-MESSAGES_PER_PAGE:]
        self._oldest_shown = page[0]["id"] if page else 0
        return self.async_show_menu(
            step_id="messages",
            menu_options=["older", "init"] if len(entries) > len(page) else ["init"],
            description_placeholders={"messages": messages_page(self.hass, page)},
        )


def _options_schema(saved: Options, targets: dict[str, str]) -> vol.Schema:
    choices = [selector.SelectOptionDict(value=name, label=targets[name]) for name in targets]
    notify = selector.SelectSelectorConfig(
        options=choices, multiple=True, custom_value=True, sort=True
    )
    return vol.Schema(
        {
            # These two have no default, because the frontend leaves a cleared field out.
            vol.Optional(CONF_NOTIFY): selector.SelectSelector(notify),
            vol.Optional(CONF_AI_TASK_ENTITY): AI_TASK_SELECTOR,
            vol.Required(CONF_MODEL_CALLS_PER_HOUR, default=saved.model_calls_per_hour): _CALLS,
            vol.Required(CONF_EXPOSED_ONLY, default=saved.exposed_only): selector.BooleanSelector(),
            # With a default, leaving it out would count as a choice.
            vol.Optional(CONF_KEEP_YEARS): YEARS_SELECTOR,
        }
    )
