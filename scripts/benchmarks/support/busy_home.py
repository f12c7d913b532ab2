"""A home with a week of very many states. Its database is generated once and kept in .cache/."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
import math
from pathlib import Path
from random import Random
import shutil
import sqlite3
import time
import zlib

from ...harness import compiled, database, past
from ...harness.database import DATABASE_FILE, mark_compiled, write_database
from ...harness.environments import NEWEST, ROOT
from ...harness.past import Point, Series
from ...harness.process import HomeAssistant
from .measure import say

DAY = 86400
END = datetime.fromisoformat("2026-06-15T00:00:00+02:00").timestamp()
START = END - 7 * DAY
SPIKE_AT = START + 3 * DAY + 47_777
SPIKE_WATTS = 9000

POWER = "sensor.power"
BUSY = "sensor.busy"
DOOR = "binary_sensor.door"
THERMOSTAT = "climate.hall"
FORECAST = "sensor.forecast"
ROOMS = [f"sensor.room_{number}" for number in range(24)]

_WATTS = {"device_class": "power", "unit_of_measurement": "W"}
ATTRIBUTES = {
    POWER: _WATTS | {"state_class": "measurement"},
    BUSY: _WATTS,
    DOOR: {"device_class": "door"},
    THERMOSTAT: {"temperature": 21, "current_temperature": 20, "hvac_action": "idle"},
    FORECAST: {},
} | {room: {"unit_of_measurement": "°C", "state_class": "measurement"} for room in ROOMS}


@contextmanager
def busy_home(folder: Path, scale: int = 1) -> Iterator[HomeAssistant]:
    """Run the home with the integration. `scale` multiplies how often everything reports."""
    home = HomeAssistant(folder)
    _put_database(home, scale)
    with home:
        home.api.add_integration(keep_years=0)
        for entity_id, attributes in ATTRIBUTES.items():
            state = {DOOR: "off", THERMOSTAT: "heat", FORECAST: "sunny"}.get(entity_id, "20")
            home.api.set_state(entity_id, state, **attributes)
        yield home
    if problems := home.log_problems():
        raise RuntimeError(problems)


def count_states(home: HomeAssistant) -> int:
    with closing(sqlite3.connect(home.folder / DATABASE_FILE)) as connection:
        return connection.execute("SELECT max(state_id) FROM states").fetchone()[0]


def _put_database(home: HomeAssistant, scale: int) -> None:
    sources = (__file__, compiled.__file__, database.__file__, past.__file__)
    recipe = zlib.crc32(b"".join(Path(source).read_bytes() for source in sources))
    cached = ROOT / ".cache" / "bench" / f"x{scale}-{NEWEST}-{recipe:08x}.db"
    path = home.folder / DATABASE_FILE
    if cached.exists():
        shutil.copyfile(cached, path)
    else:
        say(f"Generating about {1.6 * scale:.1f} million states (needed once)")
        write_database(home, _series(scale), purged_before=START - 3600, end=END)
        cached.parent.mkdir(exist_ok=True)
        for outdated in cached.parent.glob(f"x{scale}-*"):
            outdated.unlink()
        shutil.copyfile(path, partial := cached.with_suffix(".part"))
        partial.rename(cached)
    mark_compiled(path, time.time())


def _series(scale: int) -> Iterator[Series]:
    random = Random(1)

    def moments(step: float, start: float = START - 3600) -> Iterator[float]:
        count = int((END - start) / step * scale)
        # Real readings never fall on the edge of a statistics period.
        return (start + index * step / scale + 0.012345 for index in range(count))

    def wave(moment: float) -> float:
        return math.sin(moment / DAY * math.tau)

    def watts() -> Iterator[Point]:
        for index, moment in enumerate(moments(1)):
            # The last digit differs from the one before, so every reading makes a row.
            value = 600 + int(300 * wave(moment)) + random.randrange(80) + index % 2 / 2
            yield Point(moment, SPIKE_WATTS if 0 <= moment - SPIKE_AT < 1 else value)

    def door() -> Iterator[Point]:
        for moment in moments(DAY / 20):
            yield Point(moment, "on")
            yield Point(moment + random.uniform(5, 90), "off")

    def thermostat() -> Iterator[Point]:
        for moment in moments(10):
            measured = round(21 + wave(moment) + random.random() / 2, 2)
            action = "heating" if measured < 21 else "idle"
            yield Point(moment, "heat", {"current_temperature": measured, "hvac_action": action})

    def forecast() -> Iterator[Point]:
        # About 10 kB in each row, in one burst after quiet days.
        yield Point(START - 3600, "sunny")
        for moment in moments(10, END - 7200):
            hours = [{"hour": hour, "rain": random.random()} for hour in range(240)]
            yield Point(moment, "sunny", {"rain": hours[0]["rain"], "hours": hours})

    def room() -> Iterator[Point]:
        for moment in moments(45):
            yield Point(moment, round(20 + 2 * wave(moment) + random.random(), 2))

    signals = {POWER: watts, BUSY: watts, DOOR: door, THERMOSTAT: thermostat, FORECAST: forecast}
    for entity_id, attributes in ATTRIBUTES.items():
        yield Series(entity_id, attributes, signals.get(entity_id, room)())
