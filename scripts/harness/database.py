"""Write a recorder database that holds only what core would have recorded of a past.

One difference remains: state ids count entity by entity, where core's follow the clock.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing
from datetime import UTC, datetime
from functools import cache
import json
from operator import attrgetter
from pathlib import Path
import sqlite3
import subprocess
from typing import Any

from .compiled import FIVE_MINUTES, HOUR, hourly, measurement_statistics, meter_statistics
from .environments import OLDEST, guest_command
from .past import MOMENT, Event, Outage, Point, Series, ulid_at
from .process import HomeAssistant

DATABASE_FILE = "home-assistant_v2.db"
COMPILE_DELAY_SECONDS = 10
UNIT_CLASSES = {
    "°C": "temperature",
    "W": "power",
    "kW": "power",
    "Wh": "energy",
    "kWh": "energy",
    "ppm": "unitless",
    "%": "unitless",
}


def write_database(
    home: HomeAssistant,
    all_series: Iterable[Series],
    *,
    purged_before: float,
    end: float,
    events: Iterable[Event] = (),
    outages: Sequence[Outage] = (),
    spared: Collection[str] = (),
) -> None:
    """Create the database of a home that has not been started yet.

    Home Assistant ran from the first point to a clean stop at `end`, except in the `outages`
    (oldest first). As after a purge, only hourly statistics remain from before `purged_before`.
    If some entities are `spared`, so do all their states, and all events and runs.
    """
    path = home.folder / DATABASE_FILE
    all_series = list(all_series)
    domains = {series.entity_id.split(".")[0] for series in all_series}
    command = [*guest_command(f"ha-{home.release}", "create_schema"), path, *domains]
    unrecorded = json.loads(subprocess.check_output(command))
    if home.release == OLDEST:
        events = map(_without_trace_ids, events)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA cache_size = -262144")  # 256 MiB, to build the indexes in memory.
        writer = _Writer(database, purged_before, end, outages, spared)
        first = end
        for series in all_series:
            if not (runs := _points_by_run(list(series.points), outages)):
                continue
            first = min(first, runs[0][0].time)
            for points in runs:
                writer.states(series, points, unrecorded[series.entity_id.split(".")[0]])
            if "state_class" in series.attributes:
                writer.statistics(series, [point for points in runs for point in points])
        writer.events([*events, *writer.recorder_runs(first - MOMENT)])
        writer.statistics_runs(first)
    mark_compiled(path, end)


def mark_compiled(path: Path, until: float) -> None:
    """Tell the recorder where to go on compiling statistics."""
    last_run = until - until % FIVE_MINUTES - FIVE_MINUTES
    with closing(sqlite3.connect(path)) as database, database:
        _insert(database, "statistics_runs", start=_datetime(last_run))


def _without_trace_ids(event: Event) -> Event:
    """2026.10 does not name a run's trace in its event."""
    if event.event_type not in ("automation_triggered", "script_started"):
        return event
    kept = {key: value for key, value in event.data.items() if key not in ("item_id", "run_id")}
    return event._replace(data=kept)


def _points_by_run(points: list[Point], outages: Sequence[Outage]) -> list[list[Point]]:
    """Drop what happened during outages. Each start records the state that it finds."""
    time = attrgetter("time")
    runs, found, index = [], [], 0
    for outage in outages:
        runs.append(found + points[index : bisect_left(points, outage.start, key=time)])
        index = bisect_right(points, outage.end, key=time)
        if index:
            found = [points[index - 1]._replace(time=outage.end + MOMENT, context=None)]
    runs.append(found + points[index:])
    return [run for run in runs if run]


def _insert(database: sqlite3.Connection, table: str, **row: Any) -> int:
    query = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
    return database.execute(query, tuple(row.values())).lastrowid


def _datetime(time: float) -> str:
    return f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M:%S.%f}"


def _json(data: dict[str, Any]) -> str:
    return json.dumps(data, separators=(",", ":"), ensure_ascii=False)


def _fnv1a(text: str) -> int:
    """Return the hash by which the recorder finds attributes and event data again."""
    value = 0x811C9DC5
    for byte in text.encode():
        value = (value ^ byte) * 0x01000193 & 0xFFFFFFFF
    return value


class _Writer:
    def __init__(
        self,
        database: sqlite3.Connection,
        purged_before: float,
        end: float,
        outages: Sequence[Outage],
        spared: Collection[str],
    ) -> None:
        self.database = database
        self.purged_before = purged_before
        self.spared = spared
        self.events_from = 0 if spared else purged_before
        self.end = end
        self.compiled_until = end - end % FIVE_MINUTES
        self.outages = outages
        self.last_state_id = 0
        self.shared_id = cache(self._insert_shared)

    def states(self, series: Series, points: list[Point], unrecorded: list[str]) -> None:
        """Write one entity's rows of one run, each linked to the one before."""
        self.database.executemany(
            "INSERT INTO states (last_reported_ts, state_id, old_state_id, metadata_id, state,"
            " last_updated_ts, last_changed_ts, attributes_id, context_id_bin, context_user_id_bin,"
            " context_parent_id_bin, origin_idx) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0)",
            self._state_rows(series, points, unrecorded),
        )

    def statistics(self, series: Series, points: list[Point]) -> None:
        state_class = series.attributes["state_class"]
        is_meter = state_class != "measurement"
        unit = series.attributes.get("unit_of_measurement")
        metadata_id = _insert(
            self.database,
            "statistics_meta",
            statistic_id=series.entity_id,
            source="recorder",
            unit_of_measurement=unit,
            unit_class=UNIT_CLASSES.get(unit),
            has_sum=is_meter,
            mean_type=0 if is_meter else 1,
        )
        until = self.compiled_until
        last_reset = series.attributes.get("last_reset")
        reset_at = datetime.fromisoformat(last_reset).timestamp() if last_reset else None
        if is_meter:
            short_term = list(meter_statistics(points, until, state_class == "total_increasing"))
        else:
            short_term = list(measurement_statistics(points, until))
        kept = [row for row in short_term if row.start >= self.purged_before]
        hours = [row for row in hourly(short_term) if row.start + HOUR <= until]
        for table, seconds, rows in (
            ("statistics_short_term", FIVE_MINUTES, kept),
            ("statistics", HOUR, hours),
        ):
            self.database.executemany(
                f"INSERT INTO {table} (metadata_id, last_reset_ts, created_ts, start_ts, mean, min,"
                " max, state, sum) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (
                    (metadata_id, reset_at, self._compiled_at(row.start + seconds), *row)
                    for row in rows
                ),
            )

    def statistics_runs(self, first: float) -> None:
        """Write all but the last, which is `mark_compiled`'s."""
        since = int(max(first - first % FIVE_MINUTES, self.purged_before))
        since += -since % FIVE_MINUTES
        for start in range(since, int(self.compiled_until) - FIVE_MINUTES, FIVE_MINUTES):
            _insert(self.database, "statistics_runs", start=_datetime(start))

    def recorder_runs(self, start: float) -> list[Event]:
        """Write the runs, and return the events of their starts and stops."""
        events = []
        for outage in (*self.outages, Outage(self.end, self.end)):
            # Core closes a run that was cut short when it starts the next one.
            end = outage.end if outage.power_cut else outage.start
            if end >= self.events_from:
                _insert(
                    self.database,
                    "recorder_runs",
                    start=_datetime(start),
                    created=_datetime(start),
                    end=_datetime(end),
                    closed_incorrect=outage.power_cut,
                )
            events.append(Event(start + 2 * MOMENT, "homeassistant_start"))
            events.append(Event(start + 3 * MOMENT, "homeassistant_started"))
            if not outage.power_cut:
                events.append(Event(end - MOMENT, "homeassistant_stop"))
            start = outage.end
        return events

    def events(self, events: list[Event]) -> None:
        for time, event_type, data, context in sorted(events, key=attrgetter("time")):
            if time < self.events_from or self._outage_at(time):
                continue
            context_id, user_id, parent_id = context or (ulid_at(time), None, None)
            _insert(
                self.database,
                "events",
                time_fired_ts=time,
                event_type_id=self.shared_id("event_types", "event_type", event_type),
                data_id=self.shared_id("event_data", "shared_data", _json(data)) if data else None,
                origin_idx=0,
                context_id_bin=context_id,
                context_user_id_bin=user_id,
                context_parent_id_bin=parent_id,
            )

    def _state_rows(
        self, series: Series, points: list[Point], unrecorded: list[str]
    ) -> Iterator[tuple[Any, ...]]:
        def recorded(extra: dict[str, Any]) -> str:
            attributes = series.attributes | extra
            return _json({key: attributes[key] for key in attributes if key not in unrecorded})

        plain = recorded({})
        kept_from = 0 if series.entity_id in self.spared else self.purged_before
        last_state = last_extra = row = None
        changed = reported = 0.0
        for time, value, extra, context in points:
            state = str(value)
            if state == last_state and extra == last_extra:
                reported = time
                continue
            if row:
                # A row gets its last_reported when the next one replaces it.
                yield reported, *row
            if state != last_state:
                changed = time
            last_state, last_extra, reported = state, extra, time
            if time < kept_from:
                continue
            self.last_state_id += 1
            text = recorded(extra) if extra else plain
            row = (
                self.last_state_id,
                row[0] if row else None,
                self.shared_id("states_meta", "entity_id", series.entity_id),
                state,
                time,
                # The recorder leaves last_changed empty when it equals last_updated.
                None if changed == time else changed,
                self.shared_id("state_attributes", "shared_attrs", text),
                *(context or (ulid_at(time), None, None)),
            )
        if row:
            yield None, *row

    def _insert_shared(self, table: str, column: str, text: str) -> int:
        hashed = {"hash": _fnv1a(text)} if column.startswith("shared_") else {}
        return _insert(self.database, table, **{column: text}, **hashed)

    def _outage_at(self, time: float) -> Outage | None:
        return next((outage for outage in self.outages if outage.start <= time < outage.end), None)

    def _compiled_at(self, period_end: float) -> float:
        """Core compiles the periods that it missed when it starts again."""
        due = period_end + COMPILE_DELAY_SECONDS
        outage = self._outage_at(due)
        return outage.end + 3 * MOMENT if outage else min(due, self.end)
