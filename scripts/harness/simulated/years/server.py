"""Runs a Home Assistant whose recorder holds given hourly statistics, and no states."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
import sqlite3
import time
from typing import NamedTuple

from ...compiled import HOUR
from ...database import DATABASE_FILE, UNIT_CLASSES, write_database
from ...process import HomeAssistant


class Recorded(NamedTuple):
    """A sensor, with a meter's sum or a measurement's mean by the start of each hour."""

    entity_id: str
    attributes: dict[str, str]
    hours: Mapping[int, float]


@contextmanager
def serving(folder: Path, sensors: Iterable[Recorded], copies: int = 1) -> Iterator[HomeAssistant]:
    """Run the home with the integration. Further copies of a sensor have a number after its id."""
    home, now = HomeAssistant(folder, config={"energy": {}}), time.time()
    write_database(home, [], purged_before=now, end=now)
    with closing(sqlite3.connect(folder / DATABASE_FILE)) as database, database:
        states = _write(database, sensors, copies)
    with home:
        home.api.add_integration(keep_years=0)
        for entity_id, (state, attributes) in states.items():
            home.api.set_state(entity_id, str(state), **attributes)
        yield home
    if problems := home.log_problems():
        raise RuntimeError(problems)


def _write(
    database: sqlite3.Connection, sensors: Iterable[Recorded], copies: int
) -> dict[str, tuple[float, dict[str, str]]]:
    """Write the rows hour by hour, as core does, since their order on disk affects the speed."""
    database.execute("PRAGMA cache_size = -262144")
    database.execute("PRAGMA journal_mode = OFF")
    database.execute("CREATE TEMP TABLE given (start, first_id, mean, sum)")
    states = {}
    for entity_id, attributes, hours in sensors:
        unit, is_meter = attributes["unit_of_measurement"], "total" in attributes["state_class"]
        first_id = len(states) + 1
        for copy in range(copies):
            key = f"{entity_id}_{copy}" if copy else entity_id
            states[key] = (next(reversed(hours.values())), attributes)
            database.execute(
                "INSERT INTO statistics_meta (id, statistic_id, source, unit_of_measurement,"
                " unit_class, has_sum, mean_type) VALUES (?, ?, 'recorder', ?, ?, ?, ?)",
                (len(states), key, unit, UNIT_CLASSES.get(unit), is_meter, not is_meter),
            )
        column = "sum" if is_meter else "mean"
        statement = f"INSERT INTO given (first_id, start, {column}) VALUES ({first_id}, ?, ?)"
        database.executemany(statement, hours.items())
    database.execute("CREATE INDEX temp.by_start ON given (start)")
    database.execute(
        "INSERT INTO statistics (metadata_id, created_ts, start_ts, mean, min, max, state, sum)"
        f" SELECT first_id + copy.value, start + {HOUR}, start, mean, mean, mean, sum, sum"
        " FROM given INDEXED BY by_start CROSS JOIN json_each(?) AS copy ORDER BY start",
        (str(list(range(copies))),),
    )
    # Core goes on from the last five-minute row, and would begin each sum again without one.
    database.execute(
        "INSERT INTO statistics_short_term (metadata_id, created_ts, start_ts, state, sum)"
        f" SELECT metadata_id, created_ts, max(start_ts) + {HOUR - 300}, state, sum"
        " FROM statistics WHERE sum IS NOT NULL GROUP BY metadata_id"
    )
    return states
