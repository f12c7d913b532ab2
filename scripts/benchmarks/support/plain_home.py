"""A home of rooms with five sensors each, and no statistics."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
import math
from pathlib import Path
from random import Random
import time
from typing import Any

from ...harness.database import DATABASE_FILE, mark_compiled, write_database
from ...harness.past import Point, Series
from ...harness.process import HomeAssistant
from .busy_home import DAY, END

START = END - DAY
# In each room: a device class, its unit, its usual reading, and its rows in a day.
_SENSORS = (
    ("temperature", "°C", 21, 288),
    ("humidity", "%", 50, 144),
    ("illuminance", "lx", 200, 144),
    ("power", "W", 60, 720),
    ("motion", None, None, 60),
)


@dataclass(frozen=True)
class PlainHome:
    rooms: int = 30
    days: int = 1
    # Multiplies how often everything reports.
    scale: int = 1

    @property
    def first(self) -> float:
        return END - self.days * DAY - 3600

    @property
    def entity_ids(self) -> list[str]:
        return [series.entity_id for series in self._all_series()]

    @contextmanager
    def running(self, folder: Path) -> Iterator[HomeAssistant]:
        """Run the home with the integration."""
        home = HomeAssistant(folder)
        write_database(home, self._all_series(), purged_before=self.first, end=END)
        mark_compiled(home.folder / DATABASE_FILE, time.time())
        with home:
            home.api.add_integration(keep_years=0)
            for series in self._all_series():
                state = "20" if series.entity_id.startswith("sensor.") else "off"
                home.api.set_state(series.entity_id, state, **series.attributes)
            yield home
        if problems := home.log_problems():
            raise RuntimeError(problems)

    def _all_series(self) -> Iterator[Series]:
        for room in range(self.rooms):
            for name, unit, usual, per_day in _SENSORS:
                entity_id = f"{'sensor' if unit else 'binary_sensor'}.room_{room}_{name}"
                attributes: dict[str, Any] = {"device_class": name}
                attributes["friendly_name"] = f"Room {room} {name}"
                if unit:
                    attributes["unit_of_measurement"] = unit
                points = _points(entity_id, usual, per_day * self.scale, self.first)
                yield Series(entity_id, attributes, points)


def _points(entity_id: str, usual: float | None, per_day: int, first: float) -> Iterator[Point]:
    random, step = Random(entity_id), DAY / per_day
    for index in range(int((END - first) / step)):
        moment = first + (index + random.random()) * step
        if usual is None:
            yield Point(moment, "on" if index % 2 else "off")
        else:
            wave = 1 + math.sin(moment / DAY * math.tau) / 10 + random.random() / 20
            yield Point(moment, round(usual * wave, 2))
