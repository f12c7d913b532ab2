"""Gives a real recorder a past, through Home Assistant's own state machine."""

from dataclasses import dataclass
from datetime import UTC, datetime

from pytest_homeassistant_custom_component.components.recorder.common import (
    async_wait_purge_done,
    async_wait_recording_done,
    do_adhoc_statistics,
)

from homeassistant.components.recorder import get_instance, statistics
from homeassistant.components.recorder.db_schema import RecorderRuns, Statistics
from homeassistant.components.recorder.models import StatisticMeanType
from homeassistant.components.recorder.tasks import CommitTask, PurgeTask, RecorderTask
from homeassistant.helpers.recorder import session_scope
from homeassistant.setup import async_setup_component
from homeassistant.util import dt as dt_util

NOW = "2026-02-17T12:00:00+08:00"
HOUR = 3600
DAY = 86400

POWER = {"unit_of_measurement": "W", "device_class": "power", "state_class": "measurement"}
CELSIUS = {"unit_of_measurement": "°C", "device_class": "temperature", "state_class": "measurement"}
ENERGY = {"unit_of_measurement": "kWh", "device_class": "energy", "state_class": "total_increasing"}


def at(moment):
    """Return a timestamp. `08:00` is today, and a time with no offset is the home's."""
    if not isinstance(moment, str):
        return moment
    if moment[2] == ":":
        moment = f"{dt_util.now().date()}T{moment}"
    parsed = datetime.fromisoformat(moment)
    return parsed.replace(tzinfo=parsed.tzinfo or dt_util.get_default_time_zone()).timestamp()


def iso(moment):
    """Return a moment as replies write it."""
    local = datetime.fromtimestamp(at(moment), dt_util.get_default_time_zone())
    return local.isoformat(timespec="seconds")


def utc(moment):
    return datetime.fromtimestamp(at(moment), UTC)


def between(start, end):
    """Return the arguments for a window."""
    return {"start_time": utc(start).isoformat(), "end_time": utc(end).isoformat()}


def states_of(entity):
    return [row["state"] for row in entity["states"]]


def notes_of(reply):
    return " ".join(reply["notes"])


async def entity_of(mcp, entity_id, **arguments):
    """Ask about one entity, and return its entry."""
    reply = await mcp.history(entity_id, **arguments)
    assert reply["success"], reply
    return reply["entities"][entity_id]


async def summary_of(mcp, entity_id, **arguments):
    return (await entity_of(mcp, entity_id, **arguments))["summary"]


async def pages_of(mcp, entity_id, **arguments):
    """Follow next_cursor to the end."""
    pages = [await mcp.history(entity_id, **arguments)]
    while cursor := pages[-1].get("next_cursor"):
        assert len(pages) < 200, "The pages do not end"
        pages.append(await mcp.history(entity_id, **arguments, cursor=cursor))
    assert all(page["success"] for page in pages), pages
    return pages


def details_of(pages, entity_id):
    """Return an entity's rows or buckets from all pages."""
    entries = [page["entities"].get(entity_id, {}) for page in pages]
    return [
        row
        for entry in entries
        for row in entry.get("states") or entry.get("buckets", {}).get("rows", ())
    ]


@dataclass(slots=True)
class FindOldest(RecorderTask):
    """What a restart does. The recorder otherwise takes the first row it wrote for the oldest."""

    def run(self, instance):
        with session_scope(session=instance.get_session(), read_only=True) as session:
            instance.states_manager.load_from_db(session)


@dataclass(slots=True)
class Restart(RecorderTask):
    """Ends the latest run and begins another, as a stop or a crash and the next start do."""

    first_start: datetime
    stop: datetime | None
    start: datetime

    def run(self, instance):
        with session_scope(session=instance.get_session()) as session:
            current = session.query(RecorderRuns).filter_by(end=None).one()
            began = self.first_start if session.query(RecorderRuns).count() == 1 else current.start
            end, crashed = self.stop or self.start, self.stop is None
            session.add(RecorderRuns(start=began, end=end, closed_incorrect=crashed))
            current.start = self.start
        instance.recorder_runs_manager._recording_start = self.start


@dataclass(slots=True)
class AddHours(RecorderTask):
    """What an import does, without its query for each row. The statistic must exist."""

    statistic_id: str
    hours: list

    def run(self, instance):
        with session_scope(session=instance.get_session()) as session:
            number, _ = instance.statistics_meta_manager.get(session, self.statistic_id)
            rows = [Statistics.from_stats(number, hour) for hour in self.hours]
            starts = {row.start_ts for row in rows}
            for old in session.query(Statistics).filter_by(metadata_id=number).all():
                if old.start_ts in starts:
                    session.delete(old)
            session.flush()
            session.bulk_save_objects(rows)


class Past:
    def __init__(self, hass):
        self.hass = hass

    async def write(self, entity_id, rows, **attributes):
        """Record (moment, state) or (moment, state, more attributes), oldest first."""
        for count, (moment, state, *more) in enumerate(rows, 1):
            merged = attributes | (more[0] if more else {})
            self.hass.states.async_set(entity_id, str(state), merged, timestamp=at(moment))
            if count % 50 == 0:
                # The time that a commit takes grows with the square of its rows.
                get_instance(self.hass).queue_task(CommitTask())
        await self.settle()

    async def settle(self):
        get_instance(self.hass).queue_task(FindOldest())
        await async_wait_recording_done(self.hass)

    async def remove(self, entity_id, moment, freezer):
        now = dt_util.utcnow()
        freezer.move_to(utc(moment))
        assert self.hass.states.async_remove(entity_id)
        freezer.move_to(now)
        await self.settle()

    async def restart(self, stop, start):
        """Record that Home Assistant was off, oldest first. A `stop` of None is a power cut."""
        task = Restart(utc(at(start) - 100 * DAY), stop and utc(stop), utc(start))
        get_instance(self.hass).queue_task(task)
        await self.settle()

    async def load(self, entity_id, moment, state, **attributes):
        """Record the row that a start writes for an entity, even if its state is the same."""
        self.hass.states.async_set(
            entity_id, str(state), attributes, force_update=True, timestamp=at(moment)
        )
        await self.settle()

    async def compile(self, start, end):
        """Have the recorder compile its own statistics for [start, end)."""
        assert await async_setup_component(self.hass, "sensor", {})
        await self.settle()
        for moment in range(int(at(start)), int(at(end)), 300):
            do_adhoc_statistics(self.hass, start=utc(moment))
        await self.settle()

    async def purge(self, before):
        get_instance(self.hass).queue_task(PurgeTask(utc(before), False, False))
        await async_wait_purge_done(self.hass)
        await self.settle()

    async def hourly(self, statistic_id, start, rows, unit, unit_class=None, name=None):
        """Import hourly statistics. A row of None is an hour that has none."""
        has_sum = any(row and "sum" in row for row in rows)
        source, is_external, _ = statistic_id.partition(":")
        metadata = {
            "statistic_id": statistic_id,
            "source": source if is_external else "recorder",
            "name": name,
            "unit_of_measurement": unit,
            "unit_class": unit_class,
            "has_sum": has_sum,
            "mean_type": StatisticMeanType.NONE if has_sum else StatisticMeanType.ARITHMETIC,
        }
        hours = [
            {"start": utc(at(start) + index * HOUR), **row} for index, row in enumerate(rows) if row
        ]
        if is_external:
            statistics.async_add_external_statistics(self.hass, metadata, hours[:1])
        else:
            statistics.async_import_statistics(self.hass, metadata, hours[:1])
        get_instance(self.hass).queue_task(AddHours(statistic_id, hours[1:]))
        await self.settle()
