"""What a row opens: the subscription's status, and a menu of what can be done with it."""

from collections.abc import Awaitable, Callable
from typing import Any

import voluptuous as vol

from homeassistant.config_entries import SubentryFlowResult
from homeassistant.helpers import selector

from ..common.errors import RefusedError
from ..common.text import Text, in_language
from ..common.validators import validate
from ..delivery.buttons import SNOOZE_SECONDS
from ..delivery.target_names import target_name
from ..maintenance.fault_issues import lost_by
from ..maintenance.faults import Lost
from ..subscriptions.models import Subscription
from ..tools.manage.tool import ARGUMENTS
from ..tools.tool import Call
from ..wording.markup import escape_markdown, one_line
from .form import FormFlow
from .form_values import as_duration, seconds_in
from .replacement import replaced, replacement_selector
from .status_page import async_status_page, status_menu


class SubscriptionFlow(FormFlow):
    """Every step returns to the status, except those that go on to the form or delete."""

    def __init__(self) -> None:
        super().__init__()
        # The alerts that the status has shown.
        self._alerts: set[tuple[str | None, float]] = set()
        # What is lost, the one that the page asks about, and the answers so far.
        self._lost: list[Lost] = []
        self._asked: Lost | None = None
        self._others: dict[Lost, str | None] = {}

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
        self._alerts = _alerts_of(call, current)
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

        async def async_acknowledge(call: Call, subscription: Subscription) -> None:
            if not _alerts_of(call, subscription) <= self._alerts:
                raise RefusedError(Text("status.new_alert"))
            await call.runtime.manager.async_acknowledge(subscription.id)

        return await self._async_act(async_acknowledge, Text("status.done"))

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
        # Before any wait, so that a second click cannot answer the next question.
        answer = (
            {self._asked: user_input.get("other")} if self._asked and user_input is not None else {}
        )
        call, current = await self._async_look_up()
        self._lost = self._lost or lost_by(self.hass, current.id)
        if not self._lost:
            return await self.async_step_edit()
        mended, errors = current, {}
        for lost, other_id in (self._others | answer).items():
            if (result := replaced(self.hass, mended, lost, other_id)) is None:
                errors["base"] = "cannot_replace" if other_id else "cannot_do_without"
                self._others.pop(lost, None)
                break
            mended, self._others[lost] = result, other_id
        self._asked = next((lost for lost in self._lost if lost not in self._others), None)
        if self._asked is None:
            self._fill_in(current, mended)
            return await self.async_step_review()
        lost_id, field = self._asked.id, replacement_selector(call, self._asked)
        return self.async_show_form(
            step_id="replace",
            data_schema=vol.Schema({vol.Optional("other"): field}),
            errors=errors,
            description_placeholders={
                "name": escape_markdown(one_line(current.name, 200)),
                "lost": escape_markdown(in_language(self.hass, target_name(self.hass, lost_id))),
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


def _alerts_of(call: Call, subscription: Subscription) -> set[tuple[str | None, float]]:
    return {(it.entity_id, it.since) for it in call.runtime.manager.status(subscription).active}
