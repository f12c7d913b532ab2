"""Recognises the events that our own messages cause, so that they match nothing."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from homeassistant.core import Context

_MAX_CONTEXTS = 10_000


class LoopGuard:
    """Knows our contexts and their descendants."""

    def __init__(self) -> None:
        self._context_ids: dict[str, None] = {}
        self._called: Counter[str] = Counter()

    def new_context(self) -> Context:
        """Return a context whose effects will not match."""
        context = Context()
        self._remember(context)
        return context

    @contextmanager
    def calling(self, entity_id: str) -> Iterator[Context]:
        """Give the context for a call to an entity, which forgets it if the call is slow."""
        self._called[entity_id] += 1
        try:
            yield self.new_context()
        finally:
            self._called -= Counter([entity_id])

    def owns(self, context: Context, entity_id: str | None = None) -> bool:
        """Tell whether we caused an event. Its context's children then count as ours too."""
        if context.parent_id in self._context_ids:
            self._remember(context)
        return context.id in self._context_ids or entity_id in self._called

    def _remember(self, context: Context) -> None:
        self._context_ids[context.id] = None
        if len(self._context_ids) > _MAX_CONTEXTS:
            del self._context_ids[next(iter(self._context_ids))]
