"""Notices edits to a file by polling: inotify misses them behind bind and FUSE mounts."""

import asyncio
from collections.abc import Awaitable, Callable

from homeassistant.core import HomeAssistant

from .disk import Signature, StoredFile

POLL_SECONDS = 0.25
DEBOUNCE_SECONDS = 0.5


async def async_watch(
    hass: HomeAssistant,
    file: StoredFile,
    loaded: Callable[[], Signature | None],
    reload: Callable[[], Awaitable[None]],
) -> None:
    """Reload, until cancelled, when the file differs from the loaded one and has settled."""
    seen, quiet = loaded(), 0.0
    while True:
        await asyncio.sleep(POLL_SECONDS)
        current = await hass.async_add_executor_job(file.signature)
        seen, quiet = current, quiet + POLL_SECONDS if current == seen else 0.0
        if current != loaded() and quiet >= DEBOUNCE_SECONDS:
            await reload()
