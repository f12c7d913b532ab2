"""Shows each subscription as a row, which is a subentry, on the integration's page."""

import asyncio
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable
import logging
from types import MappingProxyType

from homeassistant.components import persistent_notification
from homeassistant.config_entries import ConfigSubentry
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers.debounce import Debouncer
from homeassistant.helpers.translation import async_get_translations

from ..common.clock import HOUR
from ..common.errors import RefusedError
from ..common.text import Reader, Text, in_language
from ..const import DOMAIN, SUBENTRY_TYPE, TITLE
from ..manager import UnknownSubscriptionError
from ..runtime import ClaudeMcpConfigEntry
from ..subscriptions.models import Subscription
from ..wording.markup import escape_markdown
from .pace import Pace
from .standing import Standing, name_in, row_title, standings_of

_LOGGER = logging.getLogger(__name__)

# Each new title rewrites the file of all config entries, which wears an SD card.
_MARKS_AN_HOUR = 5


class Rows:
    """Keeps the rows the same as the store, and saves what a person does to one.

    A row's subentry id is its subscription's id, and its title is the name with a mark. Core
    tells of a rename or a deletion only afterwards, and not who made it. So whatever differs from
    `_titles` was done by a person.
    """

    def __init__(
        self,
        hass: HomeAssistant,
        entry: ClaudeMcpConfigEntry,
        after_sync: Callable[[], Awaitable[None]],
    ) -> None:
        self._hass = hass
        self._entry = entry
        self._runtime = entry.runtime_data
        self._pace = Pace(entry)
        # Each row as we last left it. What happened before the start is thus nobody's doing.
        self._titles = {key: row.title for key, row in entry.subentries.items()}
        self._standings: dict[str, Standing] = {}
        self._marked_at: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=_MARKS_AN_HOUR))
        self._after_sync = after_sync
        self._is_stale = False
        self._debouncer = Debouncer(
            hass, _LOGGER, cooldown=0, immediate=True, function=self._async_sync
        )

    @callback
    def start(self) -> None:
        """Follow the store and the rows until the entry unloads."""
        entry = self._entry
        entry.async_on_unload(self._debouncer.async_shutdown)
        entry.async_on_unload(self._runtime.store.async_add_listener(self.schedule))
        entry.async_on_unload(entry.add_update_listener(self._async_on_entry_update))
        self.schedule()

    async def _async_on_entry_update(
        self, _hass: HomeAssistant, _entry: ClaudeMcpConfigEntry
    ) -> None:
        self.schedule()

    @callback
    def schedule(self) -> None:
        """Bring the rows up to date soon."""
        if not self._is_stale:
            self._is_stale = True
            self._debouncer.async_schedule_call()

    @callback
    def follow(self, subscription: Subscription) -> None:
        """Take up a change in how one subscription is doing."""
        if self._standing_of(subscription) is not self._standings.get(subscription.id):
            self.schedule()

    async def _async_sync(self) -> None:
        # Core removes a deleted row's switch after it has told us.
        await asyncio.sleep(0)
        # The debouncer drops a call that comes while this runs, so look again after each pass.
        while self._is_stale and self._pace.is_running:
            self._is_stale = False
            await self._async_save_edits()
            await self._async_mirror()
            await self._after_sync()

    async def _async_save_edits(self) -> None:
        for key in [key for key in self._titles if self._is_edited(key)]:
            if not self._pace.is_running:
                return
            before = self._titles[key]
            try:
                if row := self._entry.subentries.get(key):
                    self._titles[key] = row.title
                    await self._runtime.manager.async_rename(key, name_in(row.title))
                else:
                    del self._titles[key]
                    await self._runtime.manager.async_delete(key)
            except UnknownSubscriptionError:
                _LOGGER.debug("The subscription of the row %r had already gone", before)
            except RefusedError as err:
                if self._pace.is_running:
                    self._show(key, before)
                await self._async_tell(key, "not_renamed" if row else "not_deleted", before, err)
            else:
                persistent_notification.async_dismiss(self._hass, _notice_id(key))

    async def _async_mirror(self) -> None:
        store = self._runtime.store
        subscriptions = dict(store.subscriptions)
        # While the file cannot be read, it is not known what was deleted.
        deleted = [] if store.file_problem else list(self._titles.keys() - subscriptions.keys())
        async for key in self._pace.async_each(deleted):
            self._remove(key)
        async for key in self._pace.async_each(subscriptions):
            standing = self._standing_of(subscriptions[key])
            if standing is not self._standings.get(key, standing):
                self._marked_at[key].append(self._hass.loop.time())
            self._standings[key] = standing
            title = row_title(self._hass, subscriptions[key].name, standing)
            if title != self._titles.get(key):
                self._show(key, title)

    def _standing_of(self, subscription: Subscription) -> Standing:
        """Return what a row is to show. What comes and goes all the time stays marked."""
        standing = standings_of(self._hass, self._runtime, subscription)[0]
        shown, times = (
            self._standings.get(subscription.id),
            self._marked_at.get(subscription.id, ()),
        )
        is_flapping = len(times) == _MARKS_AN_HOUR and self._hass.loop.time() - min(times) < HOUR
        is_passing = {standing, shown} <= {Standing.ON, Standing.ALERTING, Standing.BROKEN}
        if shown and is_flapping and is_passing and shown is not Standing.ON:
            return shown
        return standing

    def _is_edited(self, key: str) -> bool:
        row = self._entry.subentries.get(key)
        return (row.title if row else None) != self._titles.get(key)

    def _show(self, key: str, title: str) -> None:
        if self._is_edited(key):
            return  # The next pass saves that.
        self._titles[key] = title
        if row := self._entry.subentries.get(key):
            self._hass.config_entries.async_update_subentry(self._entry, row, title=title)
            return
        row = ConfigSubentry(
            data=MappingProxyType({}),
            subentry_id=key,
            subentry_type=SUBENTRY_TYPE,
            title=title,
            unique_id=key,
        )
        self._hass.config_entries.async_add_subentry(self._entry, row)

    def _remove(self, key: str) -> None:
        del self._titles[key]
        self._standings.pop(key, None)
        self._marked_at.pop(key, None)
        if key in self._entry.subentries:
            self._hass.config_entries.async_remove_subentry(self._entry, key)

    async def _async_tell(self, key: str, notice: str, title: str, error: RefusedError) -> None:
        hass = self._hass
        texts = await async_get_translations(hass, Reader.of(hass).language, "exceptions", [DOMAIN])
        # Every user reads the sidebar, and a fault in the file may be quoted.
        is_private = self._runtime.store.has_problems
        cause = Text("page.file_unreadable") if is_private else error
        message = texts[f"component.{DOMAIN}.exceptions.{notice}.message"].format(
            name=escape_markdown(name_in(title)), cause=escape_markdown(in_language(hass, cause))
        )
        persistent_notification.async_create(hass, message, TITLE, _notice_id(key))


def _notice_id(subscription_id: str) -> str:
    return f"{DOMAIN}_row_{subscription_id}"
