"""The integration's files in .storage: their format versions, and reading them safely."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
import logging
from pathlib import Path
from typing import Any, override

from homeassistant.core import HomeAssistant
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers.storage import Store
from homeassistant.util import dt as dt_util
from homeassistant.util.file import WriteError

from ..const import DOMAIN
from .codec import DAMAGE

_LOGGER = logging.getLogger(__name__)

FIRST_VERSION = (1, 1)

type StoredData = dict[str, Any]
type Version = tuple[int, int]
type Migration = Callable[[StoredData], StoredData]


class UnknownVersionError(HomeAssistantError):
    """A file has a format version that this release cannot read."""


@dataclass(frozen=True, slots=True)
class FileFormat:
    """A file's name, and the steps that bring its older versions up to date.

    To change a format, add a step under the version that it produces: `{(1, 2): add_colour}`.
    """

    name: str
    migrations: Mapping[Version, Migration] = field(default_factory=dict)

    @property
    def key(self) -> str:
        """Return the file's name in .storage."""
        return f"{DOMAIN}.{self.name}"

    @property
    def version(self) -> Version:
        """Return the major and minor version that this release writes."""
        return max(self.migrations, default=FIRST_VERSION)

    def can_read(self, version: object, minor_version: object) -> bool:
        """Tell whether a version is the current one or an earlier one."""
        return (version, minor_version) in (FIRST_VERSION, *self.migrations)

    def migrate(self, version: int, minor_version: int, data: StoredData) -> StoredData:
        """Return a file's data in the current format. Raises UnknownVersionError."""
        if not self.can_read(version, minor_version):
            major, minor = self.version
            raise UnknownVersionError(
                f"its format version is {version}.{minor_version}, and this release reads "
                f"{major}.{minor}. If a newer release wrote it, update the integration"
            )
        for step_version in sorted(self.migrations):
            if step_version > (version, minor_version):
                data = self.migrations[step_version](data)
        return data


class MigratingStore(Store[StoredData]):
    """A store that migrates an older file when it loads it, and refuses a newer one."""

    def __init__(self, hass: HomeAssistant, file_format: FileFormat) -> None:
        version, minor_version = file_format.version
        super().__init__(
            hass,
            version=version,
            minor_version=minor_version,
            key=file_format.key,
            private=True,
            atomic_writes=True,
        )
        self._format = file_format
        # Why the latest write failed, if it did. Core only logs that.
        self.write_error: str | None = None

    async def async_write(self, data: StoredData) -> bool:
        """Save, and tell whether that worked."""
        await self.async_save(data)
        return self.write_error is None

    @override
    async def _async_write_data(self, data: dict[str, Any]) -> None:
        try:
            await super()._async_write_data(data)
        except (OSError, WriteError) as err:
            self.write_error = str(err)
            raise WriteError(err) from err
        self.write_error = None

    @override
    async def _async_migrate_func(
        self, old_major_version: int, old_minor_version: int, old_data: StoredData
    ) -> StoredData:
        return self._format.migrate(old_major_version, old_minor_version, old_data)


class GuardedFile:
    """A file that is never overwritten if it could not be read."""

    def __init__(self, hass: HomeAssistant, file_format: FileFormat) -> None:
        self._store = MigratingStore(hass, file_format)
        self._may_write = True

    @property
    def write_error(self) -> str | None:
        """Return why the latest write failed, if it did."""
        return self._store.write_error

    async def async_load(self, read: Callable[[StoredData], None]) -> None:
        """Pass the stored data to `read`. A bad file is logged, so that alerts still go out."""
        try:
            stored = await self._store.async_load()
        except (HomeAssistantError, OSError) as err:
            self._may_write = False
            _LOGGER.warning("%s cannot be read, and is left as it is: %s", self._store.key, err)
        except DAMAGE as err:
            self._log_damage(err)
        else:
            if stored:
                self.restore(read, stored)

    def restore(self, read: Callable[[StoredData], None], stored: StoredData) -> None:
        """Pass data from this file to `read`. Damage is logged."""
        try:
            read(stored)
        except DAMAGE as err:
            self._log_damage(err)

    async def async_write(self, data: StoredData) -> bool:
        """Write at once. Returns False if that failed, and is worth another try."""
        return not self._may_write or await self._store.async_write(data)

    def close(self) -> None:
        """Stop writing."""
        self._may_write = False

    def _log_damage(self, error: Exception) -> None:
        _LOGGER.warning("%s is damaged, and starts afresh: %r", self._store.key, error)


def aside(path: Path) -> Path:
    """Return the name under which a damaged file is kept."""
    return path.with_name(f"{path.name}.damaged-{dt_util.now():%Y%m%d-%H%M%S}")
