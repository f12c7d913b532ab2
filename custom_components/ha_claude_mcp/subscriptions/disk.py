"""Reads and replaces one file in .storage, and reports success only for what is on disk."""

from contextlib import suppress
from errno import ENOENT
import json
import os
from pathlib import Path
import shutil
from stat import S_ISREG
from typing import Any

from homeassistant.core import CoreState, HomeAssistant
from homeassistant.helpers.json import save_json
from homeassistant.helpers.storage import STORAGE_DIR, Store
from homeassistant.util.file import WriteError

from ..common.errors import RefusedError
from ..common.storage import aside
from ..common.text import Term, Text
from .document import SUBSCRIPTIONS_FORMAT, Document

MAX_FILE_BYTES = 16 * 1024 * 1024

# Inode, size, mtime and ctime: together they show every kind of edit. Empty: there is no file.
type Signature = tuple[int, ...]


class EditedMeanwhileError(Exception):
    """Someone else changed the file after it was read."""


class CannotOpenError(RefusedError):
    """The system would not hand the file over. That may pass with no edit."""


class _StagingStore(Store[dict[str, Any]]):
    """Store does not say when a write has failed, so it writes beside the real file."""

    def __init__(self, hass: HomeAssistant, key: str, target: Path) -> None:
        # First, because 2026.12 reads the path while it builds the store.
        self.path = f"{target}.new"
        version, minor_version = SUBSCRIPTIONS_FORMAT.version
        super().__init__(
            hass,
            version,
            key,
            private=True,
            atomic_writes=True,
            minor_version=minor_version,
            serialize_in_event_loop=False,
        )


class StoredFile:
    """One file. Methods without `async_` block, and belong in the executor."""

    def __init__(self, hass: HomeAssistant, key: str) -> None:
        self._hass = hass
        self.path = Path(hass.config.path(STORAGE_DIR, key))

    def signature(self) -> Signature:
        """Return what identifies the file's present contents."""
        try:
            return _signature(self.path.stat())
        except FileNotFoundError:
            return (-1, ENOENT) if self._is_behind_broken_link() else ()
        except OSError as err:
            return (-1, err.errno or 0)

    def read(self) -> bytes | None:
        """Return the file's bytes, or None when there is no file."""
        try:
            if not S_ISREG(self.path.stat().st_mode):  # Opening a pipe would wait for ever.
                raise RefusedError(Text("file.not_regular"))
            with self.path.open("rb") as file:
                content = file.read(MAX_FILE_BYTES + 1)
        except FileNotFoundError as err:
            # A share that is not mounted yet must not read as "all were deleted".
            if self._is_behind_broken_link():
                raise CannotOpenError(Text("file.broken_link", path=self.path.resolve())) from err
            return None
        except OSError as err:
            raise CannotOpenError(
                Term("python", err.strerror) if err.strerror else Text("file.cannot_open")
            ) from err
        if len(content) > MAX_FILE_BYTES:
            raise RefusedError(Text("file.too_large"))
        return content

    def copy_aside(self) -> Signature:
        """Keep a copy of the file as it is, and return what identifies that state."""
        signature = self.signature()
        if not self.path.is_file():
            raise RefusedError(Text("file.not_copied"))
        try:
            shutil.copy(self.path, aside(self.path))
        except OSError as err:
            raise RefusedError(Text("file.not_copied")) from err
        return signature

    async def async_write(self, document: Document, expected: Signature | None = None) -> Signature:
        """Replace the file, unless it is no longer the `expected` one."""
        # If the file is a link, people edit what it points to.
        target = await self._hass.async_add_executor_job(self.path.resolve)
        if self._hass.state is CoreState.stopping:
            raise RefusedError(Text("file.stopping"))
        store = _StagingStore(self._hass, self.path.name, target)
        try:
            await store.async_save(document.data)
            return await self._hass.async_add_executor_job(
                self._commit, document, Path(store.path), target, expected
            )
        except (OSError, ValueError, WriteError) as err:
            raise RefusedError(Text("file.not_written", name=self.path.name)) from err

    def _is_behind_broken_link(self) -> bool:
        return any(
            path.is_symlink() and not path.exists() for path in (self.path, self.path.parent)
        )

    def _commit(
        self, document: Document, staged: Path, target: Path, expected: Signature | None
    ) -> Signature:
        try:
            # Without a hook written in Python, the parser would keep the GIL to the end.
            written = json.loads(staged.read_bytes(), object_hook=lambda item: item)
            if not isinstance(written, dict) or written.get("data") != document.data:
                raise ValueError("What was read back is not what was saved")
            if extra := document.other_envelope_keys:
                save_json(str(staged), written | extra, private=True, atomic_writes=True)
            with staged.open("rb") as file:
                before = os.fstat(file.fileno())
                if before.st_size > MAX_FILE_BYTES:
                    raise RefusedError(Text("file.would_be_too_large"))
                if expected is not None and self.signature() != expected:
                    raise EditedMeanwhileError
                staged.replace(target)
                after = _signature(os.fstat(file.fileno()))
        finally:
            with suppress(OSError):
                staged.unlink()
        _sync_folder(target.parent)
        # The rename moves ctime. Any other difference is an edit, which must not pass as ours.
        return (*_signature(before)[:-1], after[-1])


def _signature(stat: os.stat_result) -> Signature:
    return (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)


def _sync_folder(folder: Path) -> None:
    """Make a rename survive a power cut, on file systems that can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
