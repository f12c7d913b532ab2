"""Asks the recorder how entities were before they dropped out, where that was not seen."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
import logging
import time

from homeassistant.core import HomeAssistant

from ..common.errors import RefusedError
from ..const import DOMAIN
from ..home.values import Reading
from .state import StateMatcher

_LOGGER = logging.getLogger(__name__)

_ENTITIES_A_READ = 200
# The recorder may be starting, or busy with a backup.
_RETRY_SECONDS = (5, 60, 600)

# Gives each entity's last value before a time, if one is recorded. Raises RefusedError.
type ReadLastValues = Callable[[Mapping[str, float]], Awaitable[Mapping[str, Reading]]]


class LastValues:
    """Reads in the background, so that no alert waits for the database."""

    def __init__(
        self,
        hass: HomeAssistant,
        read: ReadLastValues,
        on_found: Callable[[str, Reading, set[StateMatcher]], None],
    ) -> None:
        self._hass = hass
        self._read = read
        self._on_found = on_found
        # By entity id: when it was asked about, and the matchers that it has matched since.
        self._asked: dict[str, tuple[float, set[StateMatcher]]] = {}
        self._task: asyncio.Task[None] | None = None

    def ask(self, entity_id: str) -> None:
        """Have an entity that is away looked up."""
        if "recorder" not in self._hass.config.components and self._hass.is_running:
            return
        self._asked.setdefault(entity_id, (time.time(), set()))
        if self._task is None or self._task.done():
            self._task = self._hass.async_create_background_task(
                self._async_read_all(), f"{DOMAIN} last values", eager_start=False
            )

    def note_match(self, entity_id: str, matcher: StateMatcher) -> None:
        """Take note of a match that a late answer must not repeat."""
        if entity_id in self._asked:
            self._asked[entity_id][1].add(matcher)

    def stop(self) -> None:
        """Stop reading."""
        if self._task:
            self._task.cancel()

    async def _async_read_all(self) -> None:
        pauses = iter(_RETRY_SECONDS)
        while self._asked:
            batch = list(self._asked.items())[:_ENTITIES_A_READ]
            try:
                found = await self._read({entity_id: asked for entity_id, (asked, _) in batch})
            except RefusedError as err:
                if (pause := next(pauses, None)) is None:
                    _LOGGER.debug("The last values of entities that are away are unknown: %s", err)
                    self._asked.clear()
                    return
                await asyncio.sleep(pause)
                continue
            for entity_id, (_, matched) in batch:
                del self._asked[entity_id]
                if entity_id in found:
                    self._on_found(entity_id, found[entity_id], matched)
