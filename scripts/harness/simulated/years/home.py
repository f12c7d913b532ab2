"""An untidy home, day by day: weather, seasons, weekends, holidays, spikes and outages."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
import math
from random import Random

from ...compiled import HOUR

# Days are numbered from today, which is 0.
FIRST_DAY, LAST_DAY = -440, 370
PASTS = (30, 60, 120, 250, 430, 430)
_EVENINGS = [0.4] * 6 + [1.2] * 3 + [0.8] * 8 + [2.0] * 5 + [0.8] * 2
_DAYLIGHT = [max(0, math.sin((hour - 5.5) / 13 * math.pi)) for hour in range(24)]


@dataclass(frozen=True, kw_only=True)
class Sensor:
    """Shares are of the level."""

    name: str
    device_class: str
    unit: str
    level: float
    noise: float = 0
    # How far a day's noise follows the day before.
    memory: float = 0.4
    weekend: float = 1
    holiday: float = 1
    # How much more it is in midwinter.
    season: float = 0
    # The share of days on which it runs at all.
    runs: float = 1
    rhythm: tuple[float, ...] = (1,) * 24

    @property
    def is_meter(self) -> bool:
        return self.device_class in ("energy", "gas", "water")

    @property
    def has_season(self) -> bool:
        return bool(self.season) or self.name in ("gas", "outdoors")

    @property
    def attributes(self) -> dict[str, str]:
        state_class = "total_increasing" if self.is_meter else "measurement"
        kind = {"device_class": self.device_class, "state_class": state_class}
        return kind | {"unit_of_measurement": self.unit}


def _meter(name: str, level: float, **more: object) -> Sensor:
    return Sensor(name=name, device_class="energy", unit="kWh", level=level, **more)


def _gauge(name: str, device_class: str, unit: str, level: float, **more: object) -> Sensor:
    return Sensor(name=name, device_class=device_class, unit=unit, level=level, **more)


_LIVED_IN = {"weekend": 1.25, "rhythm": tuple(_EVENINGS)}
SENSORS = (
    _meter("freezer", 0.8, noise=0.05, memory=0.6, holiday=0.93),
    _meter("garage_fridge", 0.6, noise=0.06, memory=0.7, season=-0.2),
    _meter("house", 10, noise=0.2, memory=0.3, holiday=0.4, season=0.12, **_LIVED_IN),
    _meter("kitchen", 2, noise=0.3, memory=0.2, holiday=0.1, **_LIVED_IN),
    _meter("office", 1.2, noise=0.15, weekend=0.15, holiday=0.15),
    _meter("washer", 1.1, noise=0.3, memory=0, runs=0.4, holiday=0, **_LIVED_IN),
    _meter("solar", 12, noise=0.4, memory=0.35, season=-0.8, rhythm=tuple(_DAYLIGHT)),
    _gauge("gas", "gas", "m³", 0.6, noise=0.1, holiday=0.4, rhythm=tuple(_EVENINGS)),
    _gauge("water", "water", "L", 280, noise=0.25, memory=0.15, holiday=0.02, **_LIVED_IN),
    _gauge("standby", "power", "W", 90, noise=0.04, memory=0.5, holiday=0.9),
    _gauge("router", "power", "W", 12, noise=0.01, memory=0.3),
    _gauge("bedroom_co2", "carbon_dioxide", "ppm", 800, noise=0.08, memory=0.5, holiday=0.55),
    _gauge("cellar", "humidity", "%", 55, noise=0.04, memory=0.85),
    _gauge("outdoors", "temperature", "°C", 0),
)


class Home:
    """The same seed gives the same home. Each is at another time of the year."""

    def __init__(self, seed: int, today: datetime, last_day: int = LAST_DAY) -> None:
        self.seed = seed
        self.past_days = PASTS[seed % len(PASTS)]
        self.days = range(FIRST_DAY, last_day)
        self._today = today
        random = Random(f"years {seed}")
        midwinter = random.uniform(0, 365)
        self._winter = {day: math.cos((day - midwinter) / 365.25 * math.tau) for day in self.days}
        weather = _lasting(random, 0.75)
        self._outdoors = {day: 10 - 9 * self._winter[day] + 3 * next(weather) for day in self.days}
        self._away = set()
        for day in self.days:
            if random.random() < 3 / 365:
                self._away.update(range(day, day + random.choice((3, 4, 7, 9, 14))))
        # By the hours from today's midnight. Core fills some in, and leaves holes for others.
        self._outages = {}
        for day in range(FIRST_DAY, -3):
            if random.random() < 6 / 365:
                start, is_filled = 24 * day + random.randrange(24), random.random() < 0.5
                hours = range(start, start + random.choice((1, 3, 8, 20, 60)))
                self._outages |= dict.fromkeys(hours, is_filled)

    def daily(self, sensor: Sensor, copy: str = "") -> dict[int, float]:
        """Return a sensor's true figure for each day. Each copy has its own noise."""
        random = Random(f"years {self.seed} {sensor.name} {copy}")
        noise, figures = _lasting(random, sensor.memory), {}
        for day in self.days:
            value = sensor.level * (1 + sensor.season * self._winter[day])
            if sensor.name == "gas":
                value += 0.5 * max(0, 15 - self._outdoors[day])
            value *= math.exp(sensor.noise * next(noise)) * (random.random() < sensor.runs)
            value *= sensor.weekend if (self._today.weekday() + day) % 7 > 4 else 1
            value *= sensor.holiday if day in self._away else 1
            if random.random() < 0.01 and sensor.name != "solar":
                value *= random.uniform(1.5, 3) if sensor.is_meter else 1.3
            figures[day] = self._outdoors[day] if sensor.name == "outdoors" else value
        return figures

    def hourly(self, sensor: Sensor, daily: dict[int, float], end: float) -> dict[int, float]:
        """Return the true use, or the mean, of each hour of the past and up to an end."""
        random, hours = Random(f"hours {self.seed} {sensor.name}"), {}
        whole = sum(sensor.rhythm)
        first = int(self._today.timestamp()) - self.past_days * 24 * HOUR
        for start in range(first, int(end), HOUR):
            local = datetime.fromtimestamp(start, self._today.tzinfo)
            value = daily[local.toordinal() - self._today.toordinal()]
            if sensor.is_meter:
                value *= (
                    sensor.rhythm[local.hour] / whole * (1 + sensor.noise * random.uniform(-2, 2))
                )
            hours[start] = value
        return hours

    def recorded(self, sensor: Sensor, hours: dict[int, float], end: float) -> dict[int, float]:
        """Return the sums or means that statistics hold of some hours, up to an end."""
        midnight, rows, total, last = int(self._today.timestamp()), {}, 0.0, None
        for start, value in hours.items():
            if start + HOUR > end:
                break
            total += value
            is_filled = self._outages.get((start - midnight) // HOUR)
            if is_filled is None:
                last = total if sensor.is_meter else value
            if is_filled is not False and last is not None:
                rows[start] = last
        return rows


def _lasting(random: Random, memory: float) -> Iterator[float]:
    """Yield noise with a standard deviation of 1, in which each value follows the one before."""
    value = random.gauss()
    while True:
        yield value
        value = memory * value + math.sqrt(1 - memory**2) * random.gauss()
