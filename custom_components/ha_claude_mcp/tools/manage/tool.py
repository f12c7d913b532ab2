"""The tool's description and arguments, and which action takes which."""

from collections.abc import Awaitable, Callable
import re
import time

import voluptuous as vol

from homeassistant.util import dt as dt_util

from ...common.errors import RefusedError, nearest, quote
from ...common.replies import Reply
from ...common.text import IsoTime, Text
from ...common.times import is_time_of_day, local_iso, parse_time
from ...common.validators import Choice, Items, String, WholeNumber
from ...home.conditions import CONDITIONS
from ...subscriptions.models import MAX_PATTERNS, SETTABLE_FIELDS
from ...subscriptions.schedule import Schedule, stored_time
from ..arguments import Arguments, optional, required
from ..tool import Call, Outcome, Tool
from . import changes
from .alerts import async_acknowledge, async_snooze
from .events import MAX_WAIT_SECONDS, async_events
from .listing import async_list
from .preview import async_preview
from .trial import async_test

DESCRIPTION = """\
Turns "tell me when..." and "remind me" into a notification that arrives with no chat open. \
Follow the notes in each reply. Write a message where the plain "Front door opened at 22:14" \
would not do; description needs a writer to be set up.
Actions: create (needs name, event_type), list, enable, disable, delete, update (by id or name); \
preview (replays 7 days, stores nothing); test (sends a sample); events (what went out); \
acknowledge (ends reminders); snooze (for for_seconds; 0 ends it).
Event types: state_changed, automation_failed, entity_silent (no report for for_seconds), \
automation_triggered, script_started, call_service, or any other.
Do not guess ids: entity_filter takes names and kinds. Examples with state_changed:
- Door left open, remind, say when shut: entity_filter=["front door"], to_state=["open"], \
for_seconds=300, repeat_seconds=600, notify_resolved=true
- Any leak, smoke or gas (rings by itself): ["kind:hazard"], to_state=["on"]
- Low battery: ["batteries"], below=20. As a weekly list: at=["10:00"], days=["sunday"]
- Washing done: ["washing machine"], below=5, reset_at=100, for_seconds=180
- Window open, nobody home: ["windows"], to_state=["open"], mode=while, \
only_if=["domain:person!=home"]
- No motion anywhere by 10: ["motion"], to_state=["off"], mode=all, at=["10:00"], \
for_seconds=14400
- Reminder: at=["20m"], message="Pizza!"
- Morning briefing: at=["07:00"] alone
- Over 15 kWh today: ["energy:home"], measure=change, above=15
- Over 5 starts an hour: ["pump"], to_state=["on"], measure=count, window=1h, above=5
- No backup for 2 days: mode=while, only_if=["sensor.last_backup<now-2d"]
- Evening before bin day: ["calendar.bins"], at=["19:00"], \
only_if=["calendar.bins.start_time<now+12h"], message="Put out: {attribute.message}"
event_type=shopping_list_updated, event_data={"action":"add"}: message="Added {data.item.name}"
States may be words: open, wet, low; not_home covers zones. Templates are never evaluated."""

_CLEARABLE = [name for name in SETTABLE_FIELDS if name not in ("name", "event_type")]
_NAMES_BY_SPELLING = {
    spelling: name for name in _CLEARABLE for spelling in (name, SETTABLE_FIELDS[name].key.lower())
}
_CLOCK_OR_SPAN = re.compile(r"\d:\d|\d ?[A-Za-z]+$")
_FINDING = {"id", "name"}

_ACTIONS: dict[str, tuple[Callable[[Call, Arguments], Awaitable[Reply]], set[str]]] = {
    "create": (changes.async_create, {*SETTABLE_FIELDS}),
    "list": (async_list, {*_FINDING, "cursor"}),
    "enable": (changes.async_enable, _FINDING),
    "disable": (changes.async_disable, _FINDING),
    "delete": (changes.async_delete, _FINDING),
    "update": (changes.async_update, {*SETTABLE_FIELDS, "id", "clear"}),
    "preview": (async_preview, {*SETTABLE_FIELDS, "id", "clear"}),
    "test": (async_test, {*SETTABLE_FIELDS, "id", "clear"}),
    "events": (async_events, {*_FINDING, "cursor", "wait_seconds"}),
    "acknowledge": (async_acknowledge, _FINDING),
    "snooze": (async_snooze, {*_FINDING, "for_seconds"}),
}


def _moment_ahead(value: str, hint: str = "") -> str:
    now, zone = time.time(), dt_util.get_default_time_zone()
    if is_time_of_day(value) and not value.isdecimal():
        return local_iso(Schedule((stored_time(value),), days=()).next_after(now, zone), zone)
    try:
        moment = parse_time(value, now, zone, ahead=True)
    except RefusedError as err:
        raise vol.Invalid(str(err) + hint) from None
    if moment <= now:
        raise vol.Invalid(
            Text("field.time_has_passed", value=quote(value), now=IsoTime(local_iso(now, zone)))
        )
    return local_iso(moment, zone)


def _time_or_moment(value: str) -> str:
    if is_time_of_day(value):
        return stored_time(value)
    moment = _moment_ahead(value, Text("field.schedules"))
    # A day with no time would be midnight, which nobody means.
    if "T00:00:00" in moment and not _CLOCK_OR_SPAN.search(value):
        raise vol.Invalid(Text("field.needs_time_of_day", value=quote(value)))
    return moment


def _clearable(word: str) -> str:
    if (name := _NAMES_BY_SPELLING.get(word.lower())) is None:
        hint = Text("suggest.one", meant=nearest(word, _CLEARABLE))
        raise vol.Invalid(Text("manage.cannot_unset", value=quote(word)) + hint)
    return name


# A call may give a span from now, or names and words. A time and ids are stored.
_VALIDATORS = {name: field.validator for name, field in SETTABLE_FIELDS.items()} | {
    "expires_at": vol.All(String(64), _moment_ahead),
    "at": Items(24, _time_or_moment),
    "entity_filter": Items(MAX_PATTERNS),
    "only_if": CONDITIONS,
    "camera": String(255),
}
ARGUMENTS = vol.Schema(
    {
        required("action", f"One of {', '.join(_ACTIONS)}."): Choice(*_ACTIONS),
        optional("id", "Which subscription. With id, update's name renames it."): String(64),
        **{
            optional(name, field.description): _VALIDATORS[name]
            for name, field in SETTABLE_FIELDS.items()
        },
        optional("clear", "With update: the arguments to unset."): Items(
            len(SETTABLE_FIELDS), _clearable
        ),
        optional("cursor", "With list or events: the previous next_cursor."): String(300),
        optional(
            "wait_seconds", f"With events: how long to wait for one, at most {MAX_WAIT_SECONDS}."
        ): WholeNumber(0, 86400),
    }
)


async def _async_run(call: Call, arguments: Arguments) -> Outcome:
    call.access.require_admin()
    name = arguments.pop("action")
    action, takes = _ACTIONS[name]
    # So that the answer is true of a hand edit that the watcher has yet to see.
    await call.runtime.store.async_reload()
    reply = await action(call, {key: arguments[key] for key in arguments if key in takes})
    if ignored := sorted(arguments.keys() - takes):
        reply["notes"].append(f"{name} does not use {', '.join(ignored)}.")
    return Outcome(reply)


MANAGE_EVENT_SUBSCRIPTION = Tool(
    "manage_event_subscription", "Event subscriptions", DESCRIPTION, ARGUMENTS, _async_run, False
)
