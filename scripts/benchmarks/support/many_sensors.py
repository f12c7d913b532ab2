"""A home of 500 power sensors and 500 meters with statistics, and a week of their states."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
import math
from pathlib import Path
from random import Random
import shutil
import time
import zlib

from ...harness import compiled, database, past
from ...harness.database import DATABASE_FILE, mark_compiled, write_database
from ...harness.environments import NEWEST, ROOT
from ...harness.past import Point, Series
from ...harness.process import HomeAssistant
from .measure import say

HOUR = 3600
# Both edges cut an hour, as those of "the last 7 days" do.
END = datetime.fromisoformat("2026-06-15T09:25:00+02:00").timestamp()
START = END - 7 * 24 * HOUR
SENSORS = 500
PAUSE_SECONDS = 300
ATTRIBUTES = {
    "power": {"unit_of_measurement": "W", "device_class": "power", "state_class": "measurement"},
    "energy": {
        "unit_of_measurement": "kWh",
        "device_class": "energy",
        "state_class": "total_increasing",
    },
}


def ids_of(kind: str) -> list[str]:
    return [f"sensor.{kind}_{number}" for number in range(SENSORS)]


def readings(entity_id: str, scale: int) -> Iterator[Point]:
    """Yield a daily wave with noise and rare spikes. Each tenth sensor drops out now and then."""
    random, pause = Random(entity_id), PAUSE_SECONDS / scale
    usual, total = random.lognormvariate(4, 1), 0.0
    drops_out = entity_id.endswith("0")
    for index in range(int((END - START + 3 * HOUR) / pause)):
        moment = START - 3 * HOUR + (index + random.random() * 0.9) * pause
        watts = usual * (1 + math.sin(moment / 86400 * math.tau) / 2 + random.random() / 5)
        watts *= 4 if random.random() < 0.002 / scale else 1
        total += watts * pause / HOUR / 1000
        if drops_out and index and random.random() < 0.001:
            yield Point(moment, "unavailable")
        else:
            yield Point(moment, round(total, 4) if "energy" in entity_id else round(watts, 1))


@contextmanager
def many_sensors(folder: Path, kinds: list[str], scale: int) -> Iterator[HomeAssistant]:
    """Run the home with the integration. `scale` multiplies how often the sensors report."""
    home = HomeAssistant(folder, config={})
    _put_database(home, kinds, scale)
    with home:
        home.api.add_integration(keep_years=0)
        for kind in kinds:
            for entity_id in ids_of(kind):
                home.api.set_state(entity_id, "1", **ATTRIBUTES[kind])
        yield home
    if problems := home.log_problems():
        raise RuntimeError(problems)


def _put_database(home: HomeAssistant, kinds: list[str], scale: int) -> None:
    sources = (__file__, compiled.__file__, database.__file__, past.__file__)
    recipe = zlib.crc32(b"".join(Path(source).read_bytes() for source in sources))
    cached = ROOT / ".cache" / "bench" / f"many{scale}-{NEWEST}-{recipe:08x}.db"
    path = home.folder / DATABASE_FILE
    if cached.exists():
        shutil.copyfile(cached, path)
    else:
        say(f"Generating a week of {SENSORS * len(kinds):,} sensors (needed once)")
        series = (
            Series(entity_id, ATTRIBUTES[kind], readings(entity_id, scale))
            for kind in kinds
            for entity_id in ids_of(kind)
        )
        write_database(home, series, purged_before=START - 3 * HOUR, end=END)
        cached.parent.mkdir(exist_ok=True)
        for outdated in cached.parent.glob(f"many{scale}-*"):
            outdated.unlink()
        shutil.copyfile(path, partial := cached.with_suffix(".part"))
        partial.rename(cached)
    mark_compiled(path, time.time())
