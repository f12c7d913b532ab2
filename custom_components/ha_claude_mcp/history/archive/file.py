"""The archive's SQLite file: its format, and the way into it. Everything here blocks.

It has a rollback journal and no write-ahead log. So between writes it is one whole file for a
backup, and it can be read on a full disk.
"""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from enum import StrEnum
from pathlib import Path
import sqlite3

from ...const import DOMAIN

ARCHIVE_FILE = f"{DOMAIN}_archive.db"
_APPLICATION_ID = 0x434D4350
_BUSY_SECONDS = 10
_DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
_STEPS_BETWEEN_LOOKS = 100_000

# A file's version is the number of these that it has had. Never change one: add the next.
# Times are seconds since 1970, as the recorder has them.
MIGRATIONS: tuple[str, ...] = (
    """
    CREATE TABLE settings (name TEXT PRIMARY KEY, value) WITHOUT ROWID;
    CREATE TABLE entities (
        entity INTEGER PRIMARY KEY AUTOINCREMENT,
        entity_id TEXT NOT NULL,
        registry_id TEXT,
        description TEXT NOT NULL,
        since REAL NOT NULL,
        until REAL NOT NULL,
        recorded_from REAL NOT NULL
    );
    CREATE TABLE changes (
        entity INTEGER NOT NULL,
        time REAL NOT NULL,
        place INTEGER NOT NULL,
        state TEXT NOT NULL,
        is_change INTEGER NOT NULL,
        attributes INTEGER,
        cause INTEGER,
        PRIMARY KEY (entity, time, place)
    ) WITHOUT ROWID;
    CREATE TABLE texts (
        text_id INTEGER PRIMARY KEY,
        entity INTEGER NOT NULL,
        json TEXT NOT NULL,
        last_used REAL NOT NULL,
        UNIQUE (entity, json)
    );
    CREATE TABLE failures (
        entity INTEGER NOT NULL,
        time REAL NOT NULL,
        context_id TEXT NOT NULL,
        details INTEGER NOT NULL,
        PRIMARY KEY (entity, time, context_id)
    ) WITHOUT ROWID;
    CREATE TABLE gaps (
        entity INTEGER NOT NULL,
        start REAL NOT NULL,
        end REAL NOT NULL,
        PRIMARY KEY (entity, end)
    ) WITHOUT ROWID;
    CREATE TABLE runs (start REAL PRIMARY KEY, stop REAL) WITHOUT ROWID;
    """,
)


class Fault(StrEnum):
    """What is wrong with the file. The values are the ids of Repairs issues."""

    DAMAGED = "archive_damaged"
    NEWER = "archive_newer"
    # It cannot be reached for now: the disk is full, or the file is locked or missing.
    FAILING = "archive_failing"


class ArchiveError(Exception):
    """The file could not be read or written."""

    def __init__(self, fault: Fault, cause: object) -> None:
        super().__init__(str(cause))
        self.fault = fault


@contextmanager
def as_archive_errors() -> Iterator[None]:
    """Raise ArchiveError for all that can go wrong with the file."""
    try:
        yield
    except (sqlite3.Error, OSError) as err:
        # Without a code, the driver itself could not read a value.
        code = getattr(err, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
        is_damage = isinstance(err, sqlite3.DatabaseError) and code in _DAMAGE_CODES
        raise ArchiveError(Fault.DAMAGED if is_damage else Fault.FAILING, err) from err


def connect(path: Path) -> sqlite3.Connection:
    """Open a file that exists. Even a reader may have to undo a write that was cut short."""
    uri = f"{path.absolute().as_uri()}?mode=rw"
    return sqlite3.connect(uri, uri=True, timeout=_BUSY_SECONDS, autocommit=True)


@contextmanager
def opened(path: Path) -> Iterator[sqlite3.Connection]:
    """Open the file for a block, and undo what that leaves uncommitted."""
    with as_archive_errors(), closing(connect(path)) as database:
        # What is erased must not stay in free pages.
        database.execute("PRAGMA secure_delete = ON")
        yield database


@contextmanager
def transaction(database: sqlite3.Connection) -> Iterator[None]:
    """Commit a block's writes together. Use it inside `opened`."""
    database.execute("BEGIN IMMEDIATE")
    yield
    database.execute("COMMIT")


def version_of(database: sqlite3.Connection) -> int:
    """Return the format's version, which is 0 for an empty file. Refuses any other file."""
    [(owner,)] = database.execute("PRAGMA application_id")
    [(version,)] = database.execute("PRAGMA user_version")
    [(tables,)] = database.execute("SELECT count(*) FROM sqlite_schema")
    if (tables or version) and owner != _APPLICATION_ID:
        raise ArchiveError(Fault.DAMAGED, "It is the database of another program")
    if version > len(MIGRATIONS):
        raise ArchiveError(Fault.NEWER, f"It has format {version}, not {len(MIGRATIONS)}")
    return int(version)


def is_current(path: Path) -> bool:
    """Tell whether the file is there, in the present format."""
    if not path.exists():
        return False
    with opened(path) as database:
        return version_of(database) == len(MIGRATIONS)


def verify(path: Path, gives_up: Callable[[], bool]) -> None:
    """Read every page, so that nothing is written to a damaged file."""
    if not path.exists():
        return
    with opened(path) as database:
        version_of(database)
        database.set_progress_handler(gives_up, _STEPS_BETWEEN_LOOKS)
        [(verdict,)] = database.execute("PRAGMA quick_check(1)")
    if verdict != "ok":
        raise ArchiveError(Fault.DAMAGED, verdict.splitlines()[-1])


def migrate(path: Path) -> None:
    """Create the file, or bring it to the present format. A step is made wholly or not at all."""
    with as_archive_errors():
        if not path.exists():
            path.touch(mode=0o600)
    with opened(path) as database:
        if not (version := version_of(database)):
            # So that the file shrinks when something is erased.
            database.execute("PRAGMA auto_vacuum = FULL")
        for number, script in enumerate(MIGRATIONS[version:], version + 1):
            with transaction(database):
                database.executescript(script)
                database.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                database.execute(f"PRAGMA user_version = {number}")
