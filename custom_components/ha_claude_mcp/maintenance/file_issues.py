"""Repairs issues that say what is wrong with the stored files, for as long as it is."""

from homeassistant.const import EVENT_CORE_CONFIG_UPDATE
from homeassistant.core import CALLBACK_TYPE, Event, HomeAssistant, callback

from ..common.checkpoint import Checkpoint
from ..common.errors import clip
from ..common.text import in_language, joined
from ..history.archive.archive import Archive
from ..history.archive.file import Fault
from ..subscriptions.store import EventSubscriptionStore
from .issues import async_clear_issue, async_raise_issue

MISSING_FILE = "missing_file"
_ISSUES = (MISSING_FILE, "unreadable_file", "unreadable_records", "not_saving", *map(str, Fault))


@callback
def async_report_file_problems(
    hass: HomeAssistant, store: EventSubscriptionStore, checkpoint: Checkpoint
) -> CALLBACK_TYPE:
    """Keep the issues true. Returns what stops that and clears them."""
    archive = Archive.of(hass)

    @callback
    def update(_event: Event | None = None) -> None:
        problems: dict[str, list[str]] = {}
        if store.file_problem:
            problems[MISSING_FILE if store.is_missing else "unreadable_file"] = [store.file_problem]
        if store.record_problems:
            problems["unreadable_records"] = store.record_problems
        if checkpoint.write_error:
            problems["not_saving"] = [checkpoint.write_error]
        if archive.error:
            problems[archive.error.fault] = [str(archive.error)]
        records = clip(in_language(hass, joined(", ", store.unreadable_records[:10])), 200)
        for key in _ISSUES:
            if key not in problems:
                async_clear_issue(hass, key)
                continue
            public = {"records": records} if key == "unreadable_records" else None
            async_raise_issue(hass, key, public=public, private=problems[key])

    @callback
    def stop() -> None:
        remove_listener()
        stop_following_language()
        checkpoint.on_write_error = archive.on_error = lambda: None
        for key in _ISSUES:
            async_clear_issue(hass, key)

    remove_listener = store.async_add_listener(update)
    stop_following_language = hass.bus.async_listen(EVENT_CORE_CONFIG_UPDATE, update)
    checkpoint.on_write_error = archive.on_error = update
    update()
    return stop
