"""Says what removing the integration has kept, and what it has changed elsewhere."""

from pathlib import Path

from homeassistant.components import persistent_notification
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers.storage import STORAGE_DIR

from ..common.text import Text, in_language, joined
from ..const import DOMAIN
from ..history.archive.file import ARCHIVE_FILE
from ..subscriptions.store import STORAGE_KEY
from ..wording.markup import escape_markdown, one_line

_NOTICE = f"{DOMAIN}_removed"


async def async_show_removal_notice(hass: HomeAssistant, unticked: list[str]) -> None:
    """Post a notification: core's dialog takes no text of ours, and Repairs needs our files."""
    path = f"{STORAGE_DIR}/{STORAGE_KEY}"
    parts: list[str] = []
    if await _async_exists(hass, path):
        parts.append(Text("removal.kept"))
        parts.append(Text("removal.how_to_delete", path=path))
    if await _async_exists(hass, ARCHIVE_FILE):
        parts.append(Text("removal.archive_kept", path=ARCHIVE_FILE))
    if unticked:
        agents = "\n".join(f"- {escape_markdown(one_line(title))}" for title in unticked)
        parts += [Text("removal.unticked"), agents]
    if parts:
        title = in_language(hass, Text("removal.title"))
        message = in_language(hass, joined("\n\n", parts))
        persistent_notification.async_create(hass, message, title, _NOTICE)


async def _async_exists(hass: HomeAssistant, path: str) -> bool:
    return await hass.async_add_executor_job(Path(hass.config.path(path)).exists)


@callback
def async_dismiss_removal_notice(hass: HomeAssistant) -> None:
    """Take the notification back, once the integration has been added again."""
    persistent_notification.async_dismiss(hass, _NOTICE)
