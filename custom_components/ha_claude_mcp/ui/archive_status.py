"""Says in the home's language what the archive's file holds."""

from homeassistant.core import HomeAssistant
from homeassistant.util import dt as dt_util

from ..common.calendar_words import date_text
from ..common.text import Text, in_language, joined
from ..history.archive.archive import Archive
from ..history.archive.file import ArchiveError

_MEGABYTE = 1_000_000


def local_date(moment: float) -> str:
    """Return the home's date at a moment."""
    return date_text(dt_util.as_local(dt_util.utc_from_timestamp(moment)).date())


async def async_archive_status(hass: HomeAssistant, years: int) -> str:
    """Return a few sentences on an archive whose option is so many years."""
    parts = [] if years else [Text("archive.off")]
    try:
        extent = await Archive.of(hass).async_extent()
    except ArchiveError:
        parts.append(Text("archive.unreadable"))
    else:
        if extent and extent.first is not None:
            size = max(extent.size / _MEGABYTE, 0.1)
            parts.append(Text("archive.holds", size=size, date=local_date(extent.first)))
        elif years:
            parts.append(Text("archive.empty"))
        if extent and 0 < years < extent.years:
            parts.append(Text("archive.keeps_longer", years=extent.years))
    return in_language(hass, joined(" ", parts))
