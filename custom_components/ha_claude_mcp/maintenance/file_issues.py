"""Repairs issues that say what is wrong with the stored files, for as long as it is."""

from contextlib import suppress
from pathlib import Path

from homeassistant.const import EVENT_CORE_CONFIG_UPDATE
from homeassistant.core import CALLBACK_TYPE, Event, HomeAssistant, callback

from ..common.checkpoint import Checkpoint
from ..common.errors import clip
from ..common.storage import aside
from ..common.text import in_language, joined
from ..history.archive.archive import Archive
from ..history.archive.file import Fault, as_archive_errors
from ..subscriptions.store import EventSubscriptionStore
from .issues import async_clear_issue, async_raise_issue

MISSING_FILE = "missing_file"
UNREADABLE_FILE = "unreadable_file"
UNREADABLE_RECORDS = "unreadable_records"
_ISSUES = (MISSING_FILE, UNREADABLE_FILE, UNREADABLE_RECORDS, "not_saving", *map(str, Fault))


@callback
def async_report_file_problems(
    hass: HomeAssistant, store: EventSubscriptionStore, checkpoint: Checkpoint
) -> CALLBACK_TYPE:
    """Keep the issues true. Returns what stops that."""
    archive = Archive.of(hass)

    @callback
    def update(_event: Event | None = None) -> None:
        problems: dict[str, list[str]] = {}
        if store.file_problem:
            problems[MISSING_FILE if store.is_missing else UNREADABLE_FILE] = [store.file_problem]
        if store.record_problems:
            problems[UNREADABLE_RECORDS] = store.record_problems
        if checkpoint.write_error:
            problems["not_saving"] = [checkpoint.write_error]
        if archive.error:
            problems[archive.error.fault] = [str(archive.error)]
        records = clip(in_language(hass, joined(", ", store.unreadable_records[:10])), 200)
        for key in _ISSUES:
            if key not in problems:
                async_clear_issue(hass, key)
                continue
            public = {"records": records} if key == UNREADABLE_RECORDS else None
            async_raise_issue(hass, key, public=public, private=problems[key])

    @callback
    def stop() -> None:
        remove_listener()
        stop_following_language()
        checkpoint.on_write_error = archive.on_error = lambda: None

    remove_listener = store.async_add_listener(update)
    stop_following_language = hass.bus.async_listen(EVENT_CORE_CONFIG_UPDATE, update)
    checkpoint.on_write_error = archive.on_error = update
    update()
    return stop


async def async_set_archive_aside(hass: HomeAssistant) -> None:
    """Rename a damaged archive, to which nothing writes. Raises ArchiveError."""
    archive = Archive.of(hass)

    def rename() -> None:
        kept = aside(archive.path)
        # A journal that stayed would be played back into the new file.
        for suffix in ("-journal", ""):
            with as_archive_errors(), suppress(FileNotFoundError):
                Path(f"{archive.path}{suffix}").rename(f"{kept}{suffix}")

    if archive.error and archive.error.fault is Fault.DAMAGED:
        await hass.async_add_executor_job(rename)
