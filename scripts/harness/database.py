"""Write a recorder database whose states and statistics come from the same signals."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from itertools import chain, groupby
import json
from pathlib import Path
import sqlite3
import subprocess
from typing import Any, NamedTuple

from .environments import guest_command
from .process import HomeAssistant

DATABASE_FILE = "home-assistant_v2.db"
FIVE_MINUTES = 300
HOUR = 3600
UNIT_CLASSES = {
    "°C": "temperature",
    "W": "power",
    "kW": "power",
    "Wh": "energy",
    "kWh": "energy",
    "ppm": "unitless",
    "%": "unitless",
}


class Point(NamedTuple):
    """A state from `time` on. Only numbers count toward statistics."""

    time: float
    state: float | str
    attributes: dict[str, Any] | None = None


@dataclass
class Series:
    """One entity's past, oldest first. A `state_class` attribute gives it statistics."""

    entity_id: str
    attributes: dict[str, Any]
    points: Iterable[Point]


class Statistic(NamedTuple):
    start: float
    mean: float | None = None
    min: float | None = None
    max: float | None = None
    state: float | None = None
    sum: float | None = None


def write_database(
    home: HomeAssistant, all_series: Iterable[Series], *, purged_before: float, end: float
) -> None:
    """Create the database of a home that has not been started yet.

    As after a purge, only hourly statistics remain of the time before `purged_before`.
    """
    path = home.folder / DATABASE_FILE
    subprocess.run([*guest_command(f"ha-{home.release}", "create_schema"), path], check=True)
    compiled_until = end - end % FIVE_MINUTES
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA cache_size = -262144")  # 256 MiB, to build the indexes in memory.
        for series in all_series:
            points = list(series.points)
            _write_states(database, series, points, purged_before)
            if "state_class" in series.attributes:
                _write_statistics(database, series, points, purged_before, compiled_until)
    mark_compiled(path, end)


def mark_compiled(path: Path, until: float) -> None:
    """Tell the recorder where to go on compiling statistics."""
    last_run = datetime.fromtimestamp(until - until % FIVE_MINUTES - FIVE_MINUTES, UTC)
    with closing(sqlite3.connect(path)) as database, database:
        _insert(database, "statistics_runs", start=f"{last_run:%Y-%m-%d %H:%M:%S.%f}")


def _insert(database: sqlite3.Connection, table: str, **row: Any) -> int:
    query = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
    return database.execute(query, tuple(row.values())).lastrowid


def _write_states(
    database: sqlite3.Connection, series: Series, points: list[Point], purged_before: float
) -> None:
    metadata_id = _insert(database, "states_meta", entity_id=series.entity_id)

    @cache
    def attributes_id(text: str) -> int:
        return _insert(database, "state_attributes", shared_attrs=text)

    def rows() -> Iterator[tuple[Any, ...]]:
        plain = json.dumps(series.attributes)
        previous, changed = Point(0, ""), 0.0
        for point in points:
            if point[1:] == previous[1:]:
                continue
            if point.state != previous.state:
                changed = point.time
            previous = point
            if point.time >= purged_before:
                extra = point.attributes
                text = json.dumps(series.attributes | extra) if extra else plain
                # The recorder leaves last_changed empty when it equals last_updated.
                last_changed = None if changed == point.time else changed
                yield metadata_id, str(point.state), point.time, last_changed, attributes_id(text)

    database.executemany(
        "INSERT INTO states (metadata_id, state, last_updated_ts, last_changed_ts, attributes_id,"
        " origin_idx, context_id_bin) VALUES (?, ?, ?, ?, ?, 0, randomblob(16))",
        rows(),
    )


def _write_statistics(
    database: sqlite3.Connection,
    series: Series,
    points: list[Point],
    purged_before: float,
    end: float,
) -> None:
    is_meter = series.attributes["state_class"] != "measurement"
    unit = series.attributes.get("unit_of_measurement")
    metadata_id = _insert(
        database,
        "statistics_meta",
        statistic_id=series.entity_id,
        source="recorder",
        unit_of_measurement=unit,
        unit_class=UNIT_CLASSES.get(unit),
        has_sum=is_meter,
        mean_type=0 if is_meter else 1,
    )
    numbers = [point for point in points if not isinstance(point.state, str)]
    if is_meter:
        resets = series.attributes["state_class"] == "total_increasing"
        short_term = list(_meter_statistics(numbers, end, resets))
    else:
        short_term = list(_measurement_statistics(numbers, end))
    tables = {
        "statistics_short_term": [row for row in short_term if row.start >= purged_before],
        "statistics": [row for row in _hourly(short_term) if row.start + HOUR <= end],
    }
    for table, rows in tables.items():
        database.executemany(
            f"INSERT INTO {table} (metadata_id, created_ts, start_ts, mean, min, max, state, sum)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            ((metadata_id, end, *row) for row in rows),
        )


def _periods(points: list[Point], end: float) -> Iterator[tuple[float, list[Point]]]:
    """Yield each five minutes with its points, led by the value in force at its start."""
    start = points[0].time - points[0].time % FIVE_MINUTES
    inside: list[Point] = []
    for point in chain(points, [Point(end, 0)]):
        while start + FIVE_MINUTES <= min(point.time, end):
            yield start, inside
            start += FIVE_MINUTES
            inside = [Point(start, inside[-1].state)]
        inside.append(point)


def _measurement_statistics(points: list[Point], end: float) -> Iterator[Statistic]:
    for start, inside in _periods(points, end):
        until, area = start + FIVE_MINUTES, 0.0
        for point in reversed(inside):
            area += point.state * (until - point.time)
            until = point.time
        values = [point.state for point in inside]
        yield Statistic(start, area / (start + FIVE_MINUTES - until), min(values), max(values))


def _meter_statistics(points: list[Point], end: float, resets: bool) -> Iterator[Statistic]:
    last, total = points[0].state, 0.0
    for start, inside in _periods(points, end):
        for point in inside:
            # Core takes a drop of more than 10% for a new cycle from zero.
            total += point.state if resets and point.state < 0.9 * last else point.state - last
            last = point.state
        yield Statistic(start, state=last, sum=total)


def _hourly(short_term: list[Statistic]) -> Iterator[Statistic]:
    for start, group in groupby(short_term, lambda row: row.start - row.start % HOUR):
        _, means, minima, maxima, states, sums = zip(*group, strict=True)
        if means[0] is None:
            yield Statistic(start, state=states[-1], sum=sums[-1])
        else:
            yield Statistic(start, sum(means) / len(means), min(minima), max(maxima))
