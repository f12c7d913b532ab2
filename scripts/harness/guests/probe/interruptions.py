"""Keeps the recorder in a backup or a migration for as long as a test needs."""

import threading
from typing import Any

from sqlalchemy import event

from homeassistant.components.recorder.backup import async_post_backup, async_pre_backup
from homeassistant.core import HomeAssistant, ServiceCall
from homeassistant.helpers.recorder import get_instance

_LONGEST_HOLD_SECONDS = 120
_resumed = threading.Event()


async def begin_backup(call: ServiceCall) -> dict[str, Any]:
    """Do what the backup integration does before it copies the files."""
    await async_pre_backup(call.hass)
    return {}


async def end_backup(call: ServiceCall) -> dict[str, Any]:
    await async_post_backup(call.hass)
    return {}


def hold_migration(hass: HomeAssistant) -> None:
    """Stop a migration at the end of its first step, as a large database would draw it out."""

    def hold(_connection: object, _cursor: object, statement: str, *_rest: object) -> None:
        if statement.startswith("INSERT INTO schema_changes"):
            _resumed.wait(_LONGEST_HOLD_SECONDS)

    event.listen(get_instance(hass).engine, "before_cursor_execute", hold)


async def resume_migration(call: ServiceCall) -> dict[str, Any]:
    _resumed.set()
    return {}
