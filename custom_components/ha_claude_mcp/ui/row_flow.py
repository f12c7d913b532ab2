"""What a row opens: the subscription's status, and a menu of what can be done with it."""

from collections.abc import Awaitable, Callable
from typing import Any

import voluptuous as vol

from homeassistant.config_entries import SubentryFlowResult
from homeassistant.helpers import selector

from ..common.errors import RefusedError
from ..common.text import Text
from ..common.validators import validate
from ..delivery.buttons import SNOOZE_SECONDS
from ..delivery.target_names import target_name
from ..maintenance.fault_issues import lost_ids
from ..subscriptions.models import Subscription
from ..tools.manage.tool import ARGUMENTS
from ..tools.tool import Call
from ..wording.markup import escape_markdown, one_line
from .form import FormFlow
from .form_reader import FormReader
from .form_values import as_duration, seconds_in
from .replacement import replaced, replacement_selector
from .status_page import async_status_page, status_menu


class SubscriptionFlow(FormFlow):
    """Every step returns to the status, except those that go on to the form or delete."""

    # While lost entities or targets are replaced: the result so far, and those that are left.
    _mended: Subscription | None = None
    _lost: list[str]

    async def async_step_reconfigure(
        self, user_input: dict[str, str] | None = None
    ) -> SubentryFlowResult:
        """Start with a row's status, or with the step that Repairs has asked for."""
        # A row has its subscription's id.
        self._subscription_id = self._reconfigure_subentry_id
        steps: dict[str, Callable[[], Awaitable[SubentryFlowResult]]] = {
            "edit": self.async_step_edit,
            "replace": self.async_step_replace,
            "delete": self.async_step_delete,
        }
        return await (steps[user_input["step"]] if user_input else self.async_step_status)()

    async def async_step_status(
        self, user_input: None = None, *, outcome: str = ""
    ) -> SubentryFlowResult:
        """Show how the subscription is doing, below the outcome of what was just done."""
        call, current = await self._async_look_up()
        return self.async_show_menu(
            step_id="status",
            menu_options=status_menu(call, current),
            description_placeholders={
                # A title is never read as markup.
                "title": one_line(current.name, 200),
                "status": await async_status_page(call, current, outcome),
            },
        )

    async def async_step_done(self, user_input: None = None) -> SubentryFlowResult:
        """End the reminders and the escalation of what is active."""
        return await self._async_act(
            lambda call, it: call.runtime.manager.async_acknowledge(it.id), Text("status.done")
        )

    async def async_step_snooze(
        self, user_input: dict[str, Any] | None = None
    ) -> SubentryFlowResult:
        """Ask for how long, and mute the subscription."""
        if user_input is None:
            field = vol.Required("duration", default=as_duration(SNOOZE_SECONDS))
            schema = vol.Schema({field: selector.DurationSelector()})
            return self.async_show_form(step_id="snooze", data_schema=schema)

        async def async_snooze(call: Call, subscription: Subscription) -> None:
            given = {"action": "snooze", "for_seconds": seconds_in(user_input["duration"])}
            seconds = validate(ARGUMENTS, given)["for_seconds"]
            await call.runtime.manager.async_snooze(subscription.id, seconds)

        return await self._async_act(async_snooze)

    async def async_step_end_snooze(self, user_input: None = None) -> SubentryFlowResult:
        """End a snooze."""
        return await self._async_act(lambda call, it: call.runtime.manager.async_snooze(it.id, 0))

    async def async_step_turn_off(self, user_input: None = None) -> SubentryFlowResult:
        """Disable the subscription."""
        return await self._async_act(
            lambda call, it: call.runtime.manager.async_set_enabled(it.id, enabled=False)
        )

    async def async_step_turn_on(self, user_input: None = None) -> SubentryFlowResult:
        """Enable the subscription."""
        return await self._async_act(
            lambda call, it: call.runtime.manager.async_set_enabled(it.id, enabled=True)
        )

    async def async_step_test(self, user_input: None = None) -> SubentryFlowResult:
        """Send a sample. The status then has it as the last message, with its delivery."""
        return await self._async_act(
            lambda call, it: call.runtime.manager.async_test(call.access, it), Text("status.tested")
        )

    async def async_step_edit(self, user_input: None = None) -> SubentryFlowResult:
        """Go on to the form."""
        self._fill_in((await self._async_look_up())[1])
        return await self.async_step_form()

    async def async_step_replace(
        self, user_input: dict[str, Any] | None = None
    ) -> SubentryFlowResult:
        """Ask what takes the place of each entity or target that is lost, and then review that."""
        call, current = await self._async_look_up()
        if self._mended is None:
            self._mended, self._lost = current, lost_ids(self.hass, current.id)
            self._reviewed = current
            if not self._lost:
                return await self.async_step_edit()
        errors = {}
        if user_input is not None:
            if mended := replaced(self.hass, self._mended, self._lost[0], user_input.get("other")):
                self._mended, self._lost = mended, self._lost[1:]
            else:
                errors["base"] = "cannot_replace" if user_input else "cannot_do_without"
        if not self._lost:
            self._fill_in(self._reviewed, self._mended)
            return await self.async_step_review()
        reader, lost_id = await FormReader.async_load(self.hass), self._lost[0]
        field = replacement_selector(call, self._mended, lost_id)
        return self.async_show_form(
            step_id="replace",
            data_schema=vol.Schema({vol.Optional("other"): field}),
            errors=errors,
            description_placeholders={
                "name": escape_markdown(one_line(current.name, 200)),
                "lost": escape_markdown(reader.render(target_name(self.hass, lost_id))),
            },
            last_step=False,
        )

    async def async_step_delete(
        self, user_input: dict[str, Any] | None = None
    ) -> SubentryFlowResult:
        """Delete the subscription, once that is confirmed."""
        call, current = await self._async_look_up()
        if user_input is None:
            name = escape_markdown(one_line(current.name, 200))
            return self.async_show_form(step_id="delete", description_placeholders={"name": name})
        try:
            await call.runtime.manager.async_delete(current.id)
        except RefusedError as err:
            return await self.async_step_status(outcome=str(err))
        return self._end("removed", current)

    async def _async_act(
        self, act: Callable[[Call, Subscription], Awaitable[object]], outcome: str = ""
    ) -> SubentryFlowResult:
        try:
            await act(*await self._async_look_up())
        except RefusedError as err:
            outcome = str(err)
        return await self.async_step_status(outcome=outcome)
