"""The events action: the inbox, as one caller may see it."""

from ...common.replies import (
    MAX_REPLY_CHARACTERS,
    Reply,
    count_fitting,
)
from ...delivery.inbox import MAX_EVENTS, cursor_at, position_of
from ..arguments import Arguments
from ..tool import Call
from .lookup import find

MAX_WAIT_SECONDS = 50
_FRAME_CHARACTERS = 2000
_LATEST = 20


async def async_events(call: Call, arguments: Arguments) -> Reply:
    """Return the entries after a cursor, waiting a while if there are none."""
    inbox, loop = call.runtime.inbox, call.hass.loop
    subscription_id, notes = _subscription_meant(call, arguments)
    position = position_of(arguments["cursor"]) if "cursor" in arguments else 0
    if (seconds := arguments.get("wait_seconds", 0)) > MAX_WAIT_SECONDS:
        notes.append(f"wait_seconds was reduced to its limit of {MAX_WAIT_SECONDS}.")
    deadline = loop.time() + min(seconds, MAX_WAIT_SECONDS)
    while not (entries := list(inbox.visible_entries(call.access, position, subscription_id))):
        if not await inbox.async_wait(deadline - loop.time()):
            break
    call.access.require_admin()  # Rights may have gone during the wait.
    truncated = "cursor" in arguments and position < inbox.dropped_through
    if truncated:
        notes.append(f"Some events since the cursor are gone: the newest {MAX_EVENTS:,} are kept.")
    page = entries[: max(1, count_fitting(entries, MAX_REPLY_CHARACTERS - _FRAME_CHARACTERS))]
    if has_more := len(page) < len(entries):
        before_latest = entries[-min(_LATEST, len(entries) - 1) - 1]["id"]
        notes.append(
            f"{len(entries) - len(page)} newer events follow from next_cursor. "
            f"For only the latest, use the cursor {cursor_at(before_latest)}"
        )
    return {
        "events": page,
        "next_cursor": cursor_at(page[-1]["id"] if has_more else inbox.newest_id),
        "has_more": has_more,
        "truncated": truncated,
        "notes": notes,
    }


def _subscription_meant(call: Call, arguments: Arguments) -> tuple[str | None, list[str]]:
    if not arguments.keys() & {"id", "name"}:
        return None, []
    # A deleted subscription's events are still here.
    if "id" in arguments and any(
        call.runtime.inbox.visible_entries(call.access, 0, arguments["id"])
    ):
        return arguments["id"], []
    subscription, notes = find(call, arguments)
    return subscription.id, notes
