"""The events action: the inbox, as one caller may see it."""

from collections.abc import Iterator

from ...common.replies import (
    MAX_REPLY_CHARACTERS,
    Reply,
    bad_cursor,
    count_fitting,
    decode_cursor,
    encode_cursor,
)
from ...delivery.inbox import MAX_EVENTS, Entry
from ..arguments import Arguments
from ..tool import Call
from .records import find

MAX_WAIT_SECONDS = 50
_FRAME_CHARACTERS = 2000
_LATEST = 20


def cursor_at(position: int) -> str:
    """Return the cursor of a place in the inbox."""
    return encode_cursor(position)


def position_of(cursor: str) -> int:
    """Return the place in the inbox that a cursor stands for."""
    position: int = decode_cursor(cursor, int)[0]
    if position < 0:
        raise bad_cursor()
    return position


def visible_entries(call: Call, position: int, subscription_id: str | None) -> Iterator[Entry]:
    """Return the entries after a position that are about nothing hidden from the caller."""
    return (
        entry
        for entry in call.runtime.inbox.after(position)
        if subscription_id in (None, entry["subscription_id"])
        and all(map(call.access.may_read, filter(None, _entities_in(entry))))
    )


async def async_events(call: Call, arguments: Arguments) -> Reply:
    """Return the entries after a cursor, waiting a while if there are none."""
    inbox, loop = call.runtime.inbox, call.hass.loop
    subscription_id, notes = _subscription_meant(call, arguments)
    position = position_of(arguments["cursor"]) if "cursor" in arguments else 0
    if (seconds := arguments.get("wait_seconds", 0)) > MAX_WAIT_SECONDS:
        notes.append(f"wait_seconds was reduced to its limit of {MAX_WAIT_SECONDS}.")
    deadline = loop.time() + min(seconds, MAX_WAIT_SECONDS)
    while not (entries := list(visible_entries(call, position, subscription_id))):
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
    if "id" in arguments and any(visible_entries(call, 0, arguments["id"])):
        return arguments["id"], []
    record, notes = find(call.runtime.store, arguments)
    return record["id"], notes


def _entities_in(entry: Entry) -> list[str | None]:
    return [entry["entity_id"], *entry.get("entity_ids", ())]
