"""A home of 2,000 entities in 100 rooms, with a past that is kept in .cache/."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
import json
import math
from pathlib import Path
from random import Random
import shutil
import time
from typing import Any, NamedTuple
import zlib

from ...harness import compiled, database, past
from ...harness.database import DATABASE_FILE, mark_compiled, write_database
from ...harness.environments import NEWEST, ROOT
from ...harness.past import MOMENT, Past, Point, Series
from ...harness.process import HomeAssistant
from .measure import say

DAY = 86400
END = datetime.fromisoformat("2026-06-15T00:00:00+02:00").timestamp()
ROOMS = 100
# The front door is unlocked at noon of each day, for a minute.
LOCK = "lock.room_0_lock"
UNLOCKED_AT = END - DAY / 2
# It reads three times as much on the last day.
FAULTY = "sensor.room_7_plug_power"


class Depth(NamedTuple):
    """How much past there is."""

    days_of_states: int = 3
    days_of_statistics: int = 3
    # Multiplies how often sensors report, in the days of states.
    readings: int = 1

    @property
    def states_from(self) -> float:
        return END - self.days_of_states * DAY


THREE_DAYS = Depth()


class Kind(NamedTuple):
    """One of the things in a room."""

    domain: str
    name: str
    attributes: dict[str, Any]
    # A sensor's usual reading, or the state at rest and the other state.
    values: float | tuple[str, str]
    # Readings, or spells of the other state.
    per_day: float


def _sensor(name: str, device_class: str, unit: str, usual: float, per_day: float) -> Kind:
    attributes = {
        "device_class": device_class,
        "unit_of_measurement": unit,
        "state_class": "total_increasing" if device_class == "energy" else "measurement",
    }
    return Kind("sensor", name, attributes, usual, per_day)


_OFF_ON = ("off", "on")
_IN_EACH_ROOM = (
    _sensor("temperature", "temperature", "°C", 21, 144),
    _sensor("floor_temperature", "temperature", "°C", 24, 48),
    _sensor("humidity", "humidity", "%", 50, 96),
    _sensor("co2", "carbon_dioxide", "ppm", 700, 144),
    _sensor("illuminance", "illuminance", "lx", 200, 96),
    _sensor("plug_power", "power", "W", 60, 288),
    _sensor("lamp_power", "power", "W", 8, 48),
    _sensor("plug_energy", "energy", "kWh", 0.02, 48),
    _sensor("lamp_energy", "energy", "kWh", 0.01, 24),
    _sensor("voltage", "voltage", "V", 230, 96),
    _sensor("current", "current", "A", 2, 96),
    _sensor("motion_battery", "battery", "%", 80, 2),
    _sensor("window_battery", "battery", "%", 60, 2),
    Kind("binary_sensor", "motion", {"device_class": "motion"}, _OFF_ON, 30),
    Kind("binary_sensor", "window", {"device_class": "window"}, _OFF_ON, 0.1),
    Kind("binary_sensor", "leak", {"device_class": "moisture"}, _OFF_ON, 0),
    # Follows the motion sensor in every tenth room.
    Kind("light", "ceiling", {}, _OFF_ON, 4),
    Kind("light", "lamp", {}, _OFF_ON, 2),
    Kind("switch", "plug", {"device_class": "outlet"}, _OFF_ON, 1),
)
_LOCK = Kind("lock", "lock", {}, ("locked", "unlocked"), 0)
_HEATING = Kind("climate", "heating", {"temperature": 21}, ("heat", "off"), 1)
_BLIND = Kind("cover", "blind", {"device_class": "blind"}, ("closed", "open"), 1)


class Entity(NamedTuple):
    """A kind of thing in one room."""

    room: int
    kind: Kind

    @property
    def id(self) -> str:
        return f"{self.kind.domain}.room_{self.room}_{self.kind.name}"

    @property
    def attributes(self) -> dict[str, Any]:
        name = f"Room {self.room} {self.kind.name.replace('_', ' ')}"
        return self.kind.attributes | {"friendly_name": name}

    @property
    def usual_state(self) -> str:
        values = self.kind.values
        return values[0] if isinstance(values, tuple) else str(values)


def entities(rooms: int = ROOMS) -> list[Entity]:
    """Return twenty entities for each room."""
    return [
        Entity(room, kind)
        for room in range(rooms)
        for kind in (*_IN_EACH_ROOM, _LOCK if room == 0 else _BLIND if room % 5 else _HEATING)
    ]


@contextmanager
def wide_home(folder: Path, scale: int = 1, depth: Depth = THREE_DAYS) -> Iterator[HomeAssistant]:
    """Run the home with the integration. `scale` multiplies how often lights and such change."""
    home = HomeAssistant(folder, config={"logbook": {}})
    _put_database(home, scale, depth)
    _put_registries(home)
    with home:
        home.api.add_integration(keep_years=0)
        for entity in entities():
            home.api.set_state(entity.id, entity.usual_state, **entity.attributes)
        yield home
    if problems := home.log_problems():
        raise RuntimeError(problems)


def _put_registries(home: HomeAssistant) -> None:
    """Write the registries in their first format, which core fills in as it migrates them."""
    areas = [{"id": f"room_{room}", "name": f"Room {room}"} for room in range(ROOMS)]
    entries = [
        {"entity_id": item.id, "unique_id": item.id, "platform": "bench"}
        | {"area_id": f"room_{item.room}", "device_class": item.attributes.get("device_class")}
        for item in entities()
    ]
    for name, data in (("area", {"areas": areas}), ("entity", {"entities": entries})):
        key = f"core.{name}_registry"
        (home.storage / key).write_text(json.dumps({"version": 1, "key": key, "data": data}))


def _put_database(home: HomeAssistant, scale: int, depth: Depth) -> None:
    sources = (__file__, compiled.__file__, database.__file__, past.__file__)
    recipe = zlib.crc32(b"".join(Path(source).read_bytes() for source in sources))
    name = "_".join(map(str, ("wide", scale, *depth)))
    cached = ROOT / ".cache" / "bench" / f"{name}-{NEWEST}-{recipe:08x}.db"
    path = home.folder / DATABASE_FILE
    if cached.exists():
        shutil.copyfile(cached, path)
    else:
        say("Generating the past of 2,000 entities (needed once)")
        happened = _happenings(scale, depth)
        series = (
            happened.series(item.id, item.attributes)
            if isinstance(item.kind.values, tuple)
            else Series(item.id, item.attributes, _readings(item, depth))
            for item in entities()
        )
        write_database(
            home, series, purged_before=depth.states_from, end=END, events=happened.events
        )
        cached.parent.mkdir(exist_ok=True)
        for outdated in cached.parent.glob(f"{name}-*"):
            outdated.unlink()
        shutil.copyfile(path, partial := cached.with_suffix(".part"))
        partial.rename(cached)
    mark_compiled(path, time.time())


def _readings(entity: Entity, depth: Depth) -> Iterator[Point]:
    random, usual = Random(entity.id), entity.kind.values
    step, start = DAY / entity.kind.per_day, END - depth.days_of_statistics * DAY
    is_meter, is_faulty = entity.attributes["device_class"] == "energy", entity.id == FAULTY
    for index in range(int((END - start) / step)):
        parts = depth.readings if start + index * step >= depth.states_from else 1
        for part in range(parts):
            steps = index + part / parts
            moment = start + steps * step + random.uniform(1, 60) / parts
            wave = 1 + math.sin(moment / DAY * math.tau) / 10 + random.random() / 50
            if is_faulty and moment >= END - DAY:
                wave *= 3
            # A finer meter, so that each of its readings is a row.
            digits = 3 if is_meter and parts > 1 else 2
            yield Point(moment, round(usual * (steps if is_meter else wave), digits))


def _happenings(scale: int, depth: Depth) -> Past:
    happened, random = Past(), Random(1)
    for entity in entities():
        if not isinstance(entity.kind.values, tuple):
            continue
        rest, other = entity.kind.values
        happened.set_state(depth.states_from + 1, entity.id, rest)
        is_automated = entity.room % 10 == 0
        if is_automated and entity.kind.name == "ceiling":
            continue
        # Each spell lies within a minute of its own.
        minutes = range(int(depth.states_from) + 3600, int(END) - 60, 60)
        spells = int(entity.kind.per_day * depth.days_of_states * scale + random.random())
        for minute in random.sample(minutes, spells):
            began, ended = minute + random.uniform(0, 10), minute + random.uniform(20, 55)
            for moment, state in ((began, other), (ended, rest)):
                context = happened.set_state(moment, entity.id, state)
                if is_automated and entity.kind.name == "motion":
                    _switch_light(happened, entity, Point(moment, state, context=context))
    for day in range(depth.days_of_states):
        happened.set_state(UNLOCKED_AT - day * DAY, LOCK, "unlocked")
        happened.set_state(UNLOCKED_AT - day * DAY + 60, LOCK, "locked")
    return happened


def _switch_light(happened: Past, sensor: Entity, motion: Point) -> None:
    room, light = sensor.room, f"light.room_{sensor.room}_ceiling"
    run = happened.run_automation(
        motion.time + MOMENT,
        f"automation.room_{room}",
        f"Room {room} light",
        motion.context,
        f"state of {sensor.id}",
    )
    happened.call(motion.time + 2 * MOMENT, f"light.turn_{motion.state}", run, entity_id=[light])
    happened.set_state(motion.time + 3 * MOMENT, light, motion.state, run)
