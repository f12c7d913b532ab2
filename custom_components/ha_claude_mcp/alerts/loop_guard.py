"""Stops the loops that our own messages could start, and nothing else.

What a message does itself, such as a call to notify, is our own and matches nothing. What an
automation does in answer is real, and is told unless it repeats the chain of messages behind it.
"""

from collections import Counter, deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
import re
import time
from typing import Any

from homeassistant.const import EVENT_CALL_SERVICE, EVENT_STATE_CHANGED
from homeassistant.core import Context, Event
from homeassistant.util.limited_size_dict import LimitedSizeDict

from ..const import DOMAIN
from .match import Chain, Match

_MAX_CONTEXTS = 10_000
# These end a loop that never repeats itself, such as a counter that each message raises.
_MOST_ROUNDS = 2
_LONGEST_CHAIN = 4
_ECHO_SECONDS = 2
_SIDEBAR_ID = re.compile(rf"{DOMAIN}_(.+)_\d+")
_TELEGRAM_SENT = "telegram_sent"


class LoopGuard:
    """Tracks our contexts, their descendants, and side effects that carry no context."""

    def __init__(self) -> None:
        # By context id: whether it is our own, and the messages that led to it.
        self._contexts: LimitedSizeDict[str, tuple[bool, Chain]] = LimitedSizeDict(
            size_limit=_MAX_CONTEXTS
        )
        # By subscription id: the chain that ends with its latest match.
        self._latest: LimitedSizeDict[str, Chain] = LimitedSizeDict(size_limit=_MAX_CONTEXTS)
        self._called: Counter[str] = Counter()
        self._texts: deque[str] = deque(maxlen=100)
        self._echoes_until = 0.0

    def new_context(self, subscription_id: str) -> Context:
        """Return the context for something that is done for a subscription."""
        context = Context()
        self._contexts[context.id] = True, self.chain_after(subscription_id)
        return context

    @contextmanager
    def calling(
        self, subscription_id: str, entity_id: str, text: str | None = None
    ) -> Iterator[Context]:
        """Give the context for a call to the model, or for sending a text to a target."""
        self._called[entity_id] += 1
        if text:
            self._texts.append(text)
        try:
            yield self.new_context(subscription_id)
        finally:
            self._called -= Counter([entity_id])
            self._echoes_until = time.time() + _ECHO_SECONDS

    def owns(self, event: Event[Any]) -> bool:
        """Tell whether an event is our own doing. Seeing it also follows its chain."""
        self.chain_of(event.context)
        return self._contexts.get(event.context.id, (False,))[0] or self._is_echo(event)

    def chain_of(self, context: Context) -> Chain:
        """Return the messages that led to a context. Its children inherit them."""
        parent = self._contexts.get(context.parent_id or "")
        if parent and context.id not in self._contexts:
            self._contexts[context.id] = False, parent[1]
        return self._contexts.get(context.id, (False, ()))[1]

    def chain_of_run(self, context: Context, notification_id: str | None) -> Chain:
        """Return the messages that led to a run, which one in the sidebar may have set off."""
        ours = _SIDEBAR_ID.fullmatch(notification_id or "")
        return self.chain_after(ours[1]) if ours else self.chain_of(context)

    def chain_after(self, subscription_id: str) -> Chain:
        """Return the chain of whatever answers a subscription's message."""
        return self._latest.get(subscription_id, ((subscription_id,),))

    def admits(self, subscription_id: str, match: Match) -> bool:
        """Tell whether a match is no loop. If so, its message continues its chain."""
        link = (subscription_id, str(match.entity_id), str(match.new))
        rounds = sum(earlier[0] == subscription_id for earlier in match.chain)
        if link in match.chain or rounds >= _MOST_ROUNDS or len(match.chain) >= _LONGEST_CHAIN:
            return False
        self._latest[subscription_id] = (*match.chain, link)
        return True

    def _is_echo(self, event: Event[Any]) -> bool:
        """Tell whether an event without our context is a side effect of a recent call."""
        # A slow entity forgets the context. Groups, phones and Telegram never pass it on.
        if not self._called and event.time_fired_timestamp > self._echoes_until:
            return False
        if event.event_type == EVENT_CALL_SERVICE:
            data = event.data.get("service_data")
            return isinstance(data, Mapping) and data.get("message") in self._texts
        if event.event_type == EVENT_STATE_CHANGED and (state := event.data["new_state"]):
            return (
                state.domain == "notify"
                or state.entity_id in self._called
                or state.attributes.get("event_type") == _TELEGRAM_SENT
            )
        return bool(event.event_type == _TELEGRAM_SENT)
