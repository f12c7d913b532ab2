"""Adds and edits a subscription: what it is for, a form for that, and then a review."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from functools import partialmethod
from typing import Any

from homeassistant.components.http.const import KEY_HASS_USER
from homeassistant.config_entries import ConfigEntryState, ConfigSubentryFlow, SubentryFlowResult
from homeassistant.const import EVENT_STATE_CHANGED
from homeassistant.data_entry_flow import AbortFlow
from homeassistant.helpers.http import current_request

from ..common.errors import RefusedError
from ..common.text import Argument, Text, in_language, listed
from ..home.access import AdminAccess
from ..manager import UnknownSubscriptionError
from ..runtime import Runtime
from ..subscriptions.models import Changes, Subscription
from ..subscriptions.template import PLACEHOLDERS
from ..tools.manage.alerts import ended_notes
from ..tools.tool import Call
from ..wording.markup import escape_markdown, one_line
from .form_layout import Layout
from .form_reader import FormReader
from .form_review import async_review_placeholders
from .form_schema import async_choices, follows_entities, form_schema, without_labels
from .form_values import BLANK, Values, changes_between, is_empty, is_set, values_of
from .goals import BRIEFING, CHECK, GOALS, HAPPENS, LASTS, LIMIT, REMINDER, Goal, goal_of


class FormFlow(ConfigSubentryFlow):
    """Saves through the manager. The row follows from the store, so this never makes one."""

    def __init__(self) -> None:
        self._subscription_id: str | None = None
        # The form as it was first shown, and as it was last submitted.
        self._shown = self._typed = values_of(BLANK)
        self._layout = Layout.of(HAPPENS, self._typed)
        # What a goal that was picked from the menu cannot do without.
        self._needs: tuple[tuple[str, ...], ...] = ()
        # The subscription as it was stored when the review was made.
        self._reviewed = BLANK
        self._saving = asyncio.Lock()
        self._outcome: SubentryFlowResult | None = None

    async def async_step_user(self, user_input: None = None) -> SubentryFlowResult:
        """Ask what the subscription is for."""
        await self._async_look_up()
        return self.async_show_menu(step_id="user", menu_options=list(GOALS))

    async def _async_pick(self, goal: Goal, user_input: None = None) -> SubentryFlowResult:
        """Show a goal's form. What was typed for another goal stays, if this has the field."""
        if goal is not self._layout.goal:
            fields = Layout.of(goal, {}).fields
            kept = {name: value for name, value in self._typed.items() if name in fields}
            self._typed = values_of(BLANK) | kept
            self._layout, self._needs = Layout.of(goal, self._typed), goal.needs
        return await self._async_show_form()

    async_step_happens = partialmethod(_async_pick, HAPPENS)
    async_step_lasts = partialmethod(_async_pick, LASTS)
    async_step_limit = partialmethod(_async_pick, LIMIT)
    async_step_check = partialmethod(_async_pick, CHECK)
    async_step_reminder = partialmethod(_async_pick, REMINDER)
    async_step_briefing = partialmethod(_async_pick, BRIEFING)

    def _fill_in(self, stored: Subscription, changed: Subscription | None = None) -> None:
        """Start from a stored subscription, perhaps as if some changes had been typed."""
        self._shown, self._typed = values_of(stored), values_of(changed or stored)
        self._layout = Layout.of(goal_of(stored), self._typed)

    async def async_step_form(self, user_input: dict[str, Any] | None = None) -> SubentryFlowResult:
        """Show the form, or take it."""
        if user_input is None:
            return await self._async_show_form()
        layout, before = self._layout, self._typed
        reader = await FormReader.async_load(self.hass)
        self._typed = without_labels(layout.submitted(user_input, before), reader)
        if follows_entities(before, layout) and _lacks_a_state(self._typed):
            return await self._async_show_form("choose_state")
        for names in self._needs:
            if not any(is_set(name, self._typed) for name in names):
                fields = listed(map(Argument, names), style="list_or")
                return await self._async_show_form("refused", Text("form.needs", fields=fields))
        return await self.async_step_review()

    async def async_step_review(
        self, user_input: None = None, *, was_changed_meanwhile: bool = False
    ) -> SubentryFlowResult:
        """Say what would be saved and how it would have done, and offer to save or go back."""
        call, current = await self._async_look_up()
        manager = call.runtime.manager
        try:
            changes = self._changes(current)
            added = (item for item in changes.get("notify") or () if item not in current.notify)
            manager.require_targets(call.access, added)
            base = None if current is BLANK else current
            draft = await manager.async_draft(call.access, changes, base)
        except RefusedError as err:
            return await self._async_show_form("refused", err)
        # Both would have to hold, which nobody means. One that is stored so stays editable.
        if _has_state_and_value(draft) and not _has_state_and_value(current):
            return await self._async_show_form("state_and_value")
        self._reviewed = current
        return self.async_show_menu(
            step_id="review",
            menu_options=["save", "form", "user"],
            description_placeholders=await async_review_placeholders(
                call, draft, changes, was_changed_meanwhile=was_changed_meanwhile
            ),
        )

    async def async_step_save(self, user_input: None = None) -> SubentryFlowResult:
        """Save what was reviewed, and only once if it is clicked twice."""
        async with self._saving:
            return self._outcome or await self._async_save()

    async def _async_save(self) -> SubentryFlowResult:
        call, current = await self._async_look_up()
        if current.record != self._reviewed.record:
            return await self.async_step_review(was_changed_meanwhile=True)
        manager = call.runtime.manager
        try:
            changes = self._changes(current)
            if current is BLANK:
                return self._end("added", await manager.async_create(call.access, changes))
            if not changes:
                return self._end("unchanged", current)
            active = manager.status(current).active
            saved = await manager.async_update(call.access, current.id, changes)
        except RefusedError as err:
            return await self._async_show_form("refused", err)
        notes = ended_notes(call, saved, active) if current.has_alert_life else ()
        return self._end("saved", saved, notes)

    def _end(
        self, reason: str, subscription: Subscription, notes: Iterable[str] = ()
    ) -> SubentryFlowResult:
        placeholders = {
            "name": escape_markdown(one_line(subscription.name, 200)),
            "notes": " ".join(escape_markdown(in_language(self.hass, note)) for note in notes),
        }
        self._outcome = self.async_abort(reason=reason, description_placeholders=placeholders)
        return self._outcome

    def _changes(self, current: Subscription) -> Changes:
        changes = changes_between(self._shown, self._typed, current)
        if current is BLANK:
            return {"name": None, "event_type": BLANK.event_type, **changes}
        return changes

    async def _async_show_form(
        self, error: str | None = None, cause: RefusedError | str = ""
    ) -> SubentryFlowResult:
        call, _ = await self._async_look_up()
        kept_targets = [*self._shown.get("notify", ()), *self._typed.get("notify", ())]
        reader = await FormReader.async_load(self.hass)
        choices = await async_choices(call, reader, self._typed, kept_targets)
        placeholders = {
            "goal": reader.goal(self._layout.goal),
            # The frontend shows an error as plain text, and none on a field inside a section.
            "cause": reader.render(cause),
            # Nor does it scroll up to one. Only the title is always in sight.
            "flag": reader.say("form.see_the_top") if error else "",
            # A translation cannot hold braces of its own.
            "placeholders": PLACEHOLDERS,
        }
        return self.async_show_form(
            step_id="form",
            data_schema=form_schema(self._layout, self._typed, choices),
            errors={"base": error} if error else None,
            description_placeholders=placeholders,
            last_step=False,
        )

    async def _async_look_up(self) -> tuple[Call, Subscription]:
        """Return the runtime and the subscription as they are now, or end the flow."""
        entry = self.hass.config_entries.async_get_entry(self._entry_id)
        if entry is None or entry.state is not ConfigEntryState.LOADED:
            raise AbortFlow("not_loaded")
        runtime: Runtime = entry.runtime_data
        # Only administrators reach a flow, and only its request tells which one.
        request = current_request.get()
        user = request.get(KEY_HASS_USER) if request else None
        access = AdminAccess(self.hass, user, runtime.options.exposed_only)
        call = Call(self.hass, runtime, access)
        if self._subscription_id is None:
            return call, BLANK
        # For a hand edit that the watcher has yet to see. Saving reports a disk that is stuck.
        with suppress(RefusedError):
            await runtime.store.async_reload()
        try:
            return call, runtime.manager.get(self._subscription_id)
        except UnknownSubscriptionError:
            raise AbortFlow("deleted") from None


def _has_state_and_value(subscription: Subscription) -> bool:
    return bool(subscription.to_state and subscription.threshold and not subscription.measure)


def _lacks_a_state(values: Values) -> bool:
    """Tell whether only selectors were given, for which the form could offer no state."""
    given = {name for name, value in values.items() if not is_empty(value)}
    return (
        values["event_type"] == EVENT_STATE_CHANGED
        and "selectors" in given
        and given.isdisjoint({"entities", "to_state", "above", "below", "only_if"})
    )
