"""Follows the archive's copies and the recorder's purges from outside, as neither reports."""

from contextlib import closing
from pathlib import Path
import sqlite3
import time
from typing import Any

from .client import DOMAIN
from .database import DATABASE_FILE
from .process import HomeAssistant, wait_for

ARCHIVE_FILE = f"{DOMAIN}_archive.db"
DAY = 86400


def query(path: Path, statement: str, *values: object) -> list[Any]:
    """Read a database without changing it."""
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=30)) as database:
        return database.execute(statement, values).fetchall()


def copied_until(home: HomeAssistant) -> dict[str, float]:
    """Return how far each entity in the archive has been copied."""
    try:
        return dict(query(home.folder / ARCHIVE_FILE, "SELECT entity_id, until FROM entities"))
    except sqlite3.OperationalError:
        return {}


def is_copied(home: HomeAssistant, moment: float) -> bool:
    """Tell whether all from before a moment is copied. A copy goes by id, so zones come last."""
    copied = copied_until(home)
    return "zone.home" in copied and min(copied.values()) >= moment


def wait_for_copy(home: HomeAssistant, moment: float) -> None:
    wait_for(lambda: is_copied(home, moment), "the archive's copy", 120)


def purge(home: HomeAssistant, keep_days: int = 10) -> None:
    """Call `recorder.purge`, and wait for its end."""
    cutoff = time.time() - keep_days * DAY
    home.api.call_service("recorder.purge", keep_days=keep_days)
    left = (
        "SELECT 1 FROM states WHERE last_updated_ts < ?1"
        " UNION ALL SELECT 1 FROM statistics_short_term WHERE start_ts < ?1"
        " UNION ALL SELECT 1 FROM events WHERE time_fired_ts < ?1 LIMIT 1"
    )
    wait_for(lambda: not query(home.folder / DATABASE_FILE, left, cutoff), "the purge", 120)
    # Its last round is still to come. This does nothing, but waits its turn in the same queue.
    for _ in range(2):
        home.api.ws("recorder/clear_statistics", statistic_ids=[])
