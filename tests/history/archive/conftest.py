"""A home whose clock the test moves, with the archive on."""

import asyncio
from contextlib import closing
from datetime import timedelta
import sqlite3

import pytest

from custom_components.ha_claude_mcp.history.archive.archive import Archive
from homeassistant.components.recorder import get_instance
from homeassistant.components.recorder.tasks import CommitTask
from homeassistant.core import Context
from homeassistant.helpers import entity_registry as er
from homeassistant.util import dt as dt_util

from ...mcp import Mcp
from ..past import DAY, Restart, at, utc

BEGINNING = "2026-01-05T00:00:00+08:00"


class Home:
    def __init__(self, hass, entry, past, freezer, mcp):
        self.hass, self.entry, self.past, self.freezer, self.mcp = hass, entry, past, freezer, mcp
        self.archive = Archive.of(hass)
        self.began = self.now
        self._rows = 0

    @property
    def now(self):
        return dt_util.utcnow().timestamp()

    def day(self, days):
        """Return the moment so many days after the beginning."""
        return self.began + days * DAY

    def move_to(self, moment):
        self.freezer.move_to(utc(moment))

    def register(self, entity_id):
        domain, object_id = entity_id.split(".")
        entry = er.async_get(self.hass).async_get_or_create(
            domain, "test", object_id, suggested_object_id=object_id
        )
        assert entry.entity_id == entity_id

    def set(self, entity_id, state, context=None, **attributes):
        self.hass.states.async_set(entity_id, str(state), attributes, context=context)
        self._rows += 1
        if self._rows % 50 == 0:
            get_instance(self.hass).queue_task(CommitTask())

    def live(self, entity_id, rows, **attributes):
        """Go through (day, state) or (day, state, more attributes)."""
        for day, state, *more in rows:
            self.move_to(self.day(day))
            self.set(entity_id, state, **attributes | (more[0] if more else {}))

    def rename(self, old, new):
        """Do what core does for an entity whose id a person changes."""
        state = self.hass.states.get(old)
        er.async_get(self.hass).async_update_entity(old, new_entity_id=new)
        self.hass.states.async_remove(old)
        self.set(new, state.state, **state.attributes)

    async def restart(self, stop, start, *, is_crash=False):
        """Have Home Assistant be off for a while. A start writes a row for every entity."""
        await self.settle()
        task = Restart(utc(self.began), None if is_crash else utc(stop), utc(start))
        get_instance(self.hass).queue_task(task)
        self.move_to(start + 1)
        for state in self.hass.states.async_all():
            self.hass.states.async_set(
                state.entity_id, state.state, state.attributes, force_update=True
            )
        await self.settle()

    async def settle(self):
        """Wait until the recorder and the archive have nothing more to do."""
        await self.hass.async_block_till_done()
        while tasks := [it for it in asyncio.all_tasks() if it.get_name() == "archiver"]:
            await asyncio.wait(tasks)
        await self.past.settle()

    async def reload(self, **options):
        await self.settle()
        self.hass.config_entries.async_update_entry(
            self.entry, options={**self.entry.options, **options}
        )
        await self.hass.config_entries.async_reload(self.entry.entry_id)
        await self.settle()

    async def unload(self):
        await self.hass.config_entries.async_unload(self.entry.entry_id)

    async def forget(self, today, before=None):
        """Let the archive catch up on a day, and then purge all but the last ten days."""
        self.move_to(self.day(today))
        self.set("sensor.uptime", today)
        await self.reload()
        await self.past.purge(self.day(today - 10 if before is None else before))

    async def call(self, service, user=None, **data):
        context = Context(user_id=user.id if user else None)
        await self.hass.services.async_call("recorder", service, data, True, context)
        await self.settle()

    def select(self, statement, *values):
        with closing(sqlite3.connect(self.archive.path)) as database:
            return database.execute(statement, values).fetchall()

    def states(self, entity_id):
        """Return the states that the file holds of an entity."""
        statement = "SELECT state FROM changes JOIN entities USING (entity) WHERE entity_id = ?"
        return [state for (state,) in self.select(f"{statement} ORDER BY time, place", entity_id)]

    async def ask(self, entity_id, start=0, end=None, **arguments):
        window = {"start_time": utc(self.day(start)).isoformat()}
        if end is not None:
            window["end_time"] = utc(self.day(end)).isoformat()
        return await self.mcp.history(entity_id, **window, **arguments)

    async def entity(self, entity_id, *window, **arguments):
        reply = await self.ask(entity_id, *window, **{"period": "total"} | arguments)
        assert reply["success"], reply
        return reply["entities"][entity_id]

    async def rows(self, entity_id, *window, view="timeline", **arguments):
        reply = await self.ask(entity_id, *window, view=view, **arguments)
        assert reply["success"], reply
        return [dict(zip(reply["columns"], row, strict=True)) for row in reply["rows"]]

    async def client_of(self, user, hass_client):
        token = await self.hass.auth.async_create_refresh_token(
            user, "https://example.com/", access_token_expiration=timedelta(days=9000)
        )
        return Mcp(await hass_client(self.hass.auth.async_create_access_token(token)))


@pytest.fixture
def options():
    return {"keep_years": 2}


@pytest.fixture
def mock_recorder_before_hass(recorder_db_url, freezer):
    freezer.move_to(utc(at(BEGINNING)))


@pytest.fixture
async def home(past, hass, entry, freezer, hass_admin_user, hass_client):
    home = Home(hass, entry, past, freezer, None)
    home.mcp = await home.client_of(hass_admin_user, hass_client)
    await home.settle()
    yield home
    await home.settle()


@pytest.fixture
def persistent_database():
    """A database in memory has one connection, so nothing could be read between two commits."""
    return True
