"""MCP's Events extension (SEP-3415): the inbox, by poll or as a stream."""

from collections.abc import AsyncGenerator, Iterator
from dataclasses import dataclass
from datetime import datetime
from http import HTTPStatus
from itertools import islice
import time

import voluptuous as vol

from ..common.errors import RefusedError, quote
from ..common.validators import String, WholeNumber, validate
from ..const import EVENT_NOTIFICATION
from ..delivery.inbox import Entry, cursor_at, position_of
from ..tools.arguments import input_schema, optional, read_arguments
from ..tools.tool import Call
from .jsonrpc import INVALID_PARAMS, Message, Request, RpcError
from .revisions import META_PREFIX

EXTENSION = f"{META_PREFIX}events"
NOT_FOUND = -32023
FORBIDDEN = -32024
RESOURCE_EXHAUSTED = -32025
MAX_STREAMS = 32
HEARTBEAT_SECONDS = 30
_POLL_SECONDS = 10
_MAX_BATCH = 100

_ARGUMENTS = vol.Schema(
    {optional("subscription_id", "Only this subscription's messages."): String(64)}
)
_CURSOR = vol.Schema({vol.Optional("cursor"): String(300)})
_TEXT, _OPTIONAL_TEXT = {"type": "string"}, {"type": ["string", "null"]}
_LISTING = {
    "name": EVENT_NOTIFICATION,
    "description": "A subscription made with manage_event_subscription has sent a message.",
    "delivery": ["poll", "push"],
    "inputSchema": input_schema(_ARGUMENTS),
    "payloadSchema": {
        "type": "object",
        "properties": {
            **dict.fromkeys(("subscription_id", "name", "time", "event_type", "message"), _TEXT),
            **dict.fromkeys(("entity_id", "from", "to", "by"), _OPTIONAL_TEXT),
            "id": {"type": "integer"},
            "matches": {"type": "integer"},
            "delivery": {"type": "object", "additionalProperties": _TEXT},
        },
    },
}


@dataclass(slots=True)
class _InboxReader:
    """A place in the inbox. It holds no events, so a slow client costs no memory."""

    call: Call
    subscription_id: str | None
    position: int
    skipped: bool = False

    @classmethod
    def of(cls, request: Request, call: Call) -> _InboxReader:
        """Read the parameters that events/poll and events/stream share."""
        _require_admin(call)
        params = request.params
        inbox = call.runtime.inbox
        if (name := params.get("name")) != EVENT_NOTIFICATION:
            raise RpcError(
                NOT_FOUND if isinstance(name, str) else INVALID_PARAMS,
                f"There is no event {quote(name)}. The only one is {EVENT_NOTIFICATION}.",
                HTTPStatus.OK,
                {"kind": "event"},
            )
        try:
            arguments = read_arguments(_ARGUMENTS, params.get("arguments"))
            cursor = validate(_CURSOR, {"cursor": params.get("cursor")}).get("cursor")
            position = inbox.newest_id if cursor is None else position_of(cursor)
        except RefusedError as err:
            raise RpcError(INVALID_PARAMS, str(err), HTTPStatus.OK) from None
        reader = cls(call, arguments.get("subscription_id"), position)
        if (max_age := _number(request, "maxAgeMs", 0)) is not None:
            reader._skip_before(time.time() - max_age / 1000)
        return reader

    def take_gap(self) -> bool:
        """Tell whether events were missed since this was last asked, and move past them."""
        inbox = self.call.runtime.inbox
        missed = self.skipped
        self.skipped = False
        if self.position < inbox.dropped_through:
            self.position = inbox.dropped_through
            return True
        return missed

    def take(self, limit: int) -> tuple[list[Entry], bool]:
        """Return the next entries, and whether there are more."""
        entries = list(islice(self._unread(), limit + 1))
        if has_more := len(entries) > limit:
            self.position = entries[limit - 1]["id"]
        else:
            self.position = self.call.runtime.inbox.newest_id
        return entries[:limit], has_more

    def _unread(self) -> Iterator[Entry]:
        inbox = self.call.runtime.inbox
        return inbox.visible_entries(self.call.access, self.position, self.subscription_id)

    def _skip_before(self, moment: float) -> None:
        for entry in self._unread():
            if datetime.fromisoformat(entry["time"]).timestamp() + 1 > moment:
                break
            self.position, self.skipped = entry["id"], True


def list_events(call: Call) -> Message:
    """Answer events/list. Only administrators have events."""
    return {"events": [_LISTING] if call.access.is_admin else []}


def poll_events(request: Request, call: Call) -> Message:
    """Answer events/poll."""
    reader = _InboxReader.of(request, call)
    truncated = reader.take_gap()
    entries, has_more = reader.take(min(_MAX_BATCH, _number(request, "maxEvents", 1) or _MAX_BATCH))
    return {
        "events": list(map(_occurrence, entries)),
        "cursor": cursor_at(reader.position),
        "truncated": truncated,
        "hasMore": has_more,
        "nextPollMs": _POLL_SECONDS * 1000,
    }


class EventStream:
    """The answer to events/stream: notifications, and at the end the response."""

    def __init__(self, request: Request, call: Call, closing_result: Message) -> None:
        self._request = request
        self._call = call
        self._closing_result = closing_result
        self._reader = _InboxReader.of(request, call)
        self._inbox = call.runtime.inbox
        self._is_revoked = False
        wanted = (_number(request, "heartbeatMs", 1) or HEARTBEAT_SECONDS * 1000) / 1000
        self._heartbeat = min(max(wanted, 1), HEARTBEAT_SECONDS)
        if self._inbox.open_streams >= MAX_STREAMS:
            raise RpcError(
                RESOURCE_EXHAUSTED,
                f"The limit is {MAX_STREAMS} open streams. Close one, or use events/poll.",
                HTTPStatus.OK,
                {"limit": "streams", "max": MAX_STREAMS},
            )

    def revoke(self) -> None:
        """End the stream, because its token is no longer good."""
        self._is_revoked = True
        self._inbox.wake_readers()

    async def messages(self) -> AsyncGenerator[Message]:
        """Yield the messages. Rights are checked again before each."""
        self._inbox.open_streams += 1
        try:
            yield self._active(self._reader.take_gap())
            beat_at = time.monotonic() + self._heartbeat
            while not self._inbox.is_closed:
                if self._is_revoked or not self._call.access.is_admin:
                    error = {"code": FORBIDDEN, "message": "Forbidden"}
                    reason = {"data": {"reason": "Access was revoked."}}
                    yield self._notification("terminated", {"error": error | reason})
                    break
                if message := self._next_message():
                    yield message
                elif not await self._inbox.async_wait(beat_at - time.monotonic()):
                    beat_at = time.monotonic() + self._heartbeat
                    yield self._notification("heartbeat", self._cursor)
            meta = self._closing_result.get("_meta", {}) | self._meta
            yield self._request.response(self._closing_result | {"_meta": meta})
        finally:
            self._inbox.open_streams -= 1

    def _next_message(self) -> Message | None:
        if self._reader.take_gap():
            return self._active(truncated=True)
        entries, _ = self._reader.take(1)
        if not entries:
            return None
        return self._notification("event", _occurrence(entries[0]) | self._cursor)

    @property
    def _cursor(self) -> Message:
        return {"cursor": cursor_at(self._reader.position)}

    @property
    def _meta(self) -> Message:
        return {f"{META_PREFIX}subscriptionId": self._request.id}

    def _active(self, truncated: bool) -> Message:
        params = {"truncated": truncated, "heartbeatMs": int(self._heartbeat * 1000)}
        return self._notification("active", self._cursor | params)

    def _notification(self, kind: str, params: Message) -> Message:
        meta = {"_meta": self._meta}
        return {"jsonrpc": "2.0", "method": f"notifications/events/{kind}", "params": params | meta}


def _occurrence(entry: Entry) -> Message:
    return {
        "eventId": str(entry["id"]),
        "name": EVENT_NOTIFICATION,
        "timestamp": entry["time"],
        "data": entry,
    }


def _number(request: Request, name: str, lowest: int) -> int | None:
    schema = vol.Schema({vol.Optional(name): WholeNumber(lowest, 2**53)})
    try:
        number: int | None = validate(schema, {name: request.params.get(name)}).get(name)
    except RefusedError as err:
        raise RpcError(INVALID_PARAMS, str(err), HTTPStatus.OK) from None
    return number


def _require_admin(call: Call) -> None:
    try:
        call.access.require_admin()
    except RefusedError as err:
        raise RpcError(FORBIDDEN, str(err), HTTPStatus.OK) from None
