"""What a home's sensors report of its life and its weather."""

from collections.abc import Iterable
from itertools import accumulate
import math
from random import Random

from ..past import Point, Series
from .days import DAY, DAYS, HOUR, Calendar, Spell
from .life import COOLERS, DOORS, HEATED_ROOMS, ROOMS, WINDOWS, Life

STEP = 300
UNITS = {
    "temperature": "°C",
    "humidity": "%",
    "carbon_dioxide": "ppm",
    "illuminance": "lx",
    "atmospheric_pressure": "hPa",
    "battery": "%",
    "power": "W",
    "energy": "kWh",
    "water": "L",
}
STANDBY_WATTS = {"fridge": 1.2, "freezer": 0.8, "tv": 0.5}


def entity_id(seed: int, domain: str, name: str) -> str:
    return f"{domain}.h{seed}_{name}"


def _merged(spells: Iterable[Spell]) -> list[Spell]:
    merged: list[Spell] = []
    for spell in sorted(spells):
        if merged and spell.start <= merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(spell.end, merged[-1].end))
        else:
            merged.append(spell)
    return merged


class Sensors:
    """The series of one home, grouped by the device that reports them."""

    def __init__(self, seed: int, calendar: Calendar, life: Life) -> None:
        self.devices: dict[str, list[Series]] = {}
        self._seed, self._calendar, self._spells = seed, calendar, life.spells
        self._random = Random(f"sensors {seed}")
        self._steps = range(int(calendar.start), int(calendar.end), STEP)
        outside, sun = self._weather()
        for room in ROOMS:
            self._room(room, outside, sun)
        self._plugs()
        self._contacts()
        self._other_measurements()

    def _add(self, device: str, domain: str, name: str, points: list[Point], **attributes) -> None:
        attributes["friendly_name"] = name.replace("_", " ").capitalize()
        points = [point for point in points if point.time < self._calendar.end]
        series = Series(entity_id(self._seed, domain, name), attributes, points)
        self.devices.setdefault(device, []).append(series)

    def _sensor(self, device: str, device_class: str, points: list[Point]) -> None:
        is_meter = device_class in ("energy", "water")
        self._add(
            device,
            "sensor",
            f"{device}_{device_class}",
            points,
            device_class=device_class,
            unit_of_measurement=UNITS[device_class],
            state_class="total_increasing" if is_meter else "measurement",
        )

    def _levels(self, *names: str) -> list[float]:
        """Return the mean level of the spells in each step."""
        levels, origin = [0.0] * len(self._steps), self._steps.start
        for name in names:
            for start, end, level in self._spells[name]:
                first, last = int((start - origin) // STEP), int((end - origin) // STEP)
                for index in range(first, min(last + 1, len(levels))):
                    edge = origin + index * STEP
                    levels[index] += level * (min(end, edge + STEP) - max(start, edge)) / STEP
        return levels

    def _report(
        self, values: list[float], noise: float, digits: int | None, change: float = 0
    ) -> list[Point]:
        """Report as a battery device does: after a large enough `change`, or else hourly."""
        random, points, last, due = self._random, [], math.inf, 0.0
        for moment, exact in zip(self._steps, values, strict=True):
            value = exact + random.gauss(0, noise) if exact else 0.0
            if abs(value - last) > change or moment >= due:
                points.append(Point(moment + random.uniform(1, STEP - 1), round(value, digits)))
                last, due = value, moment + 0.9 * HOUR
        return points

    def _meter(self, amounts: list[float], digits: int | None) -> list[Point]:
        total, points = self._random.uniform(100, 5000), []
        delay = self._random.uniform(1, 20)
        for moment, amount in zip(self._steps, amounts, strict=True):
            reading = round(total, digits)
            if not points or reading != points[-1].state:
                points.append(Point(moment + delay, reading))
            total += amount
        return points

    def _weather(self) -> tuple[list[float], list[float]]:
        random = self._random
        day_of_year = self._calendar.date(0).timetuple().tm_yday
        climate = random.uniform(8, 12)
        clearness = [random.uniform(0.15, 1) for _ in range(DAYS + 2)]
        front, low = random.gauss(0, 3), random.gauss(0, 8)
        outside, sun, damp, pressure = [], [], [], []
        for moment in self._steps:
            days = (moment - self._steps.start) / DAY
            winter = math.cos((day_of_year + days - 20) / 365 * math.tau)
            today, part = int(days), days % 1
            clear = clearness[today]
            swing = clear * min(1, 4 * part) + clearness[today - 1] * max(0, 1 - 4 * part)
            # Fronts take about three days to pass, and move the temperature by some 3.5 °C.
            front = 0.9988 * front + random.gauss(0, 0.17)
            low = 0.9988 * low + random.gauss(0, 0.35)
            warmth = (1.5 + 4.5 * swing) * math.cos((part - 15 / 24) * math.tau)
            outside.append(climate - 9 * winter + warmth + front)
            height = math.cos((part - 12.5 / 24) * math.tau) - 0.4 * winter
            sun.append(max(0, height) * clear * random.uniform(0.7, 1.1))
            damp.append(min(98, 76 - 3.5 * warmth - 0.6 * low + 6 * winter))
            pressure.append(1014 + low)
        self._sensor("outside", "temperature", self._report(outside, 0.05, 1))
        self._sensor("outside", "humidity", self._report(damp, 0.6, None, 1))
        self._sensor("outside", "atmospheric_pressure", self._report(pressure, 0.05, None, 0.7))
        return outside, sun

    def _room(self, room: str, outside: list[float], sun: list[float]) -> None:
        random = self._random
        target, south = random.uniform(18.5, 21.5), random.uniform(0.01, 0.06)
        heat = self._levels(f"{room}_heater", "cooking" if room == "kitchen" else "")
        steam = self._levels("steam" if room == "bathroom" else "")
        people, window = self._levels(f"in {room}"), self._levels(f"window {room}")
        warm, damp, air = [target], [48.0], [450.0]
        for index in range(1, len(self._steps)):
            is_night = not 6 <= index * STEP % DAY / HOUR < 22
            out, is_open, now = outside[index], min(window[index], 1), warm[-1]
            radiator = max(0, target - 2 * is_night - now) * 0.08
            gains = heat[index] / 15000 + people[index] * 0.008 + sun[index] * south
            warm.append(now + (out + 5 - now) * 0.004 + (out - now) * 0.03 * is_open)
            warm[-1] += radiator + gains - max(0, now - 24) * 0.015
            settled = 42 + 0.7 * out - 1.5 * (now - target) + 3 * people[index]
            damp.append(damp[-1] + (settled - damp[-1]) * (0.04 + 0.2 * is_open) + 9 * steam[index])
            air.append(air[-1] + (420 - air[-1]) * (0.035 + 0.4 * is_open) + 14 * people[index])
        change = random.choice((0.05, 0.1, 0.2, 0.3))
        self._sensor(room, "temperature", self._report(warm, 0.03, 1, change))
        if room in WINDOWS:
            damp = [min(value, 97) for value in damp]
            self._sensor(room, "humidity", self._report(damp, 0.25, None, random.choice((1, 2))))
            self._battery(room)
        if room in ("living_room", "bedroom"):
            self._sensor(f"{room}_air", "carbon_dioxide", self._report(air, 6, None, 10))
        if room == "living_room":
            lamp = self._levels(f"light {room}")
            lux = [900 * day + 80 * lit for day, lit in zip(sun, lamp, strict=True)]
            self._sensor(f"{room}_motion", "illuminance", self._report(lux, 0, None, 15))
        if room != "bedroom":
            self._switched("binary_sensor", f"{room}_motion", f"motion {room}", "motion")
        self._switched("light", f"{room}_light", f"light {room}")

    def _battery(self, device: str) -> None:
        level, drain = self._random.uniform(55, 100), self._random.uniform(0, 0.3)
        points = [
            Point(moment + 30, round(level - drain * index / 2 + self._random.gauss(0, 0.4)))
            for index, moment in enumerate(self._steps[:: DAY // STEP // 2])
        ]
        self._sensor(device, "battery", points)

    def _plugs(self) -> None:
        random, heaters = self._random, [f"{room}_heater" for room in HEATED_ROOMS]
        appliances = (*COOLERS, *heaters, "washer", "dishwasher", "tv")
        for name in heaters:
            self._spells[name] = _merged(self._spells[name])
            self._switched("switch", name, name, "outlet")
        # Some plugs measure only power, and some only energy.
        for name in appliances:
            idle, sort = STANDBY_WATTS.get(name, 0.0), random.random()
            if sort < 0.8:
                self._sensor(name, "power", self._power(self._spells[name], idle))
            if sort > 0.3:
                used = [(watts + idle) * STEP / 3.6e6 for watts in self._levels(name)]
                self._sensor(name, "energy", self._meter(used, 2))
        base = random.uniform(60, 160)
        lights = self._levels(*(f"light {room}" for room in ROOMS))
        total = [
            watts + 15 * lit + base * random.uniform(0.85, 1.25)
            for watts, lit in zip(self._levels(*appliances, "cooking"), lights, strict=True)
        ]
        self._sensor("house", "power", self._report(total, 0, None))
        self._sensor("house", "energy", self._meter([watts * STEP / 3.6e6 for watts in total], 2))
        litres = [flow * STEP / 60 for flow in self._levels("water")]
        self._sensor("mains", "water", self._meter(litres, None))

    def _power(self, spells: list[Spell], idle: float) -> list[Point]:
        points = [Point(self._calendar.start + 1, idle)]
        for start, end, watts in sorted(spells):
            moment = max(start, points[-1].time) + 1
            while moment < end:
                points.append(Point(moment, round(watts * self._random.gauss(1, 0.025), 1)))
                moment += self._random.uniform(180, 420)
            if end > points[-1].time:
                points.append(Point(end, idle))
        return points

    def _contacts(self) -> None:
        for door in DOORS:
            kind = "garage_door" if door == "garage_door" else "door"
            self._switched("binary_sensor", door, door, kind)
        for room in WINDOWS:
            self._switched("binary_sensor", f"{room}_window", f"window {room}", "window")
        self._switched("lock", "front_lock", "unlocked", states=("locked", "unlocked"))
        self._switched("device_tracker", "phone", "away", states=("home", "not_home"))
        # These have nothing to say for weeks.
        self._switched("binary_sensor", "sink_leak", "", "moisture")
        self._switched("binary_sensor", "hall_smoke", "", "smoke")
        self._switched("binary_sensor", "attic_window", "", "window")
        self._battery("hall_smoke")

    def _other_measurements(self) -> None:
        """Add quantities that have a usual level, and others that rightly wander."""
        random = self._random

        def drift(start: float, memory: float, step: float) -> list[float]:
            values = [0.0]
            for _ in self._steps[1:]:
                values.append(memory * values[-1] + random.gauss(0, step))
            return [start + value for value in values]

        def add(device: str, name: str, unit: str, points: list[Point], **attributes) -> None:
            self._add(device, "sensor", name, points, unit_of_measurement=unit, **attributes)

        measured = {"state_class": "measurement"}
        # Half of the boilers declare no state class, and so have no statistics.
        declared = measured if random.random() < 0.5 else {}
        cold, warmth = random.uniform(1.2, 1.8), random.uniform(0.05, 0.3)
        bars = [
            cold + warmth * (6 <= index * STEP % DAY / HOUR < 22) + wobble
            for index, wobble in enumerate(drift(0, 0.99, 0.004))
        ]
        pressure = self._report(bars, 0.005, 2, 0.02)
        add("boiler", "boiler_pressure", "bar", pressure, device_class="pressure", **declared)
        fumes, dust = 0.0, []
        for watts, haze in zip(self._levels("cooking"), drift(1.8, 0.998, 0.025), strict=True):
            fumes = 0.9 * fumes + watts / 300 * random.random()
            dust.append(fumes + math.exp(haze))
        pm25 = self._report(dust, 0.3, None, 2)
        add("purifier", "purifier_pm25", "μg/m³", pm25, device_class="pm25", **measured)
        add("nas", "nas_memory", "%", self._report(drift(45, 0.9995, 0.15), 0, 1, 0.5))
        prices = [math.exp(value) for value in drift(-1.5, 0.997, 0.05)]
        add("tariff", "tariff", "EUR/kWh", self._report(prices, 0, 3, 0.03), **measured)
        signal = self._report(drift(-65, 0.9995, 0.3), 0.7, None, 2)
        add("router", "router_rssi", "dBm", signal, device_class="signal_strength", **measured)
        starts = accumulate(random.random() < 0.1 for _ in self._steps)
        add("pump", "pump_starts", "starts", self._report([*map(float, starts)], 0, None))

    def _switched(
        self,
        domain: str,
        name: str,
        spells: str,
        device_class: str | None = None,
        states: tuple[str, str] = ("off", "on"),
    ) -> None:
        points = [Point(self._calendar.start + 1, states[0])]
        for start, end, _ in _merged(self._spells[spells]):
            points += [Point(start, states[1]), Point(end, states[0])]
        attributes = {"device_class": device_class} if device_class else {}
        self._add(name, domain, name, points, **attributes)
