"""One simulated home: its life, its faults, and the unreliability of its devices."""

from bisect import bisect_left
from operator import attrgetter
from random import Random

from ..past import Point, Series
from .days import DAY, HOUR, Calendar, Spell, street_of
from .faults import BOILER, DEAD, DOOR, FRIDGE, HEATER, STUCK, WATER, Fault, draw_faults
from .life import COOLERS, Life, compressor
from .sensors import Sensors

_TIME = attrgetter("time")


class SimulatedHome:
    """The same seed gives the same home."""

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.calendar = Calendar(street_of(seed))
        self.faults = draw_faults(seed, self.calendar)
        self._random = Random(f"home {seed}")
        self.devices = Sensors(seed, self.calendar, self._life()).devices
        self._break_sensors()
        self._drain_boiler()
        self._drop_out()

    @property
    def series(self) -> list[Series]:
        return [series for device in self.devices.values() for series in device]

    def showing(self, fault: Fault) -> list[Series]:
        """Return the entities that have the fault itself."""
        return [
            series
            for series in self.devices[fault.device]
            if not fault.classes or series.attributes.get("device_class") in fault.classes
        ]

    def _life(self) -> Life:
        life = Life(self.seed, self.calendar)
        fridge, heater = self.faults[FRIDGE], self.faults[HEATER]
        for name in COOLERS:
            strain = fridge.spell if name == fridge.device else None
            life.spells[name] = compressor(self._random, self.calendar, strain)
        watts = life.heater_watts[heater.device.removesuffix("_heater")]
        life.spells[heater.device].append(heater.spell._replace(level=watts))
        life.spells["water"].append(self.faults[WATER].spell)
        life.spells[self.faults[DOOR].device].append(self.faults[DOOR].spell)
        return life

    def _break_sensors(self) -> None:
        dead, stuck = self.faults[DEAD], self.faults[STUCK]
        for series in self.showing(dead):
            del series.points[bisect_left(series.points, dead.spell.start, key=_TIME) :]
            if dead.size == "unavailable":
                series.points.append(Point(dead.spell.start, "unavailable"))
        for series in self.showing(stuck):
            points = series.points
            first = bisect_left(points, stuck.spell.start, key=_TIME)
            points[first:] = [
                Point(point.time, points[first - 1].state) for point in points[first:]
            ]

    def _drain_boiler(self) -> None:
        loss = self.faults[BOILER].spell
        (series,) = self.devices["boiler"]
        for index, (moment, bars, *_) in enumerate(series.points):
            # It takes two hours.
            share = min(max((moment - loss.start) / (2 * HOUR), 0), 1)
            series.points[index] = Point(moment, round(bars * (1 - share * (1 - loss.level)), 2))

    def _drop_out(self) -> None:
        """Lose each device for moments, one of them often, and most for a while at the restart."""
        random, calendar, dead = self._random, self.calendar, self.faults[DEAD]
        flaky = random.choice(list(self.devices))
        for name, device in self.devices.items():
            gaps = []
            if random.random() < 0.7:
                gaps.append(
                    Spell(calendar.restart.start, calendar.restart.end + random.uniform(3, 90))
                )
            moment = calendar.start + 3600
            while (moment := moment + random.expovariate(2 if name == flaky else 0.12) * DAY) < (
                calendar.end - 900
            ):
                gaps.append(Spell(moment, moment + min(random.lognormvariate(4.3, 1), 840)))
            for gap in gaps:
                if name != dead.device or gap.end < dead.spell.start:
                    for series in device:
                        _hide(series.points, gap)


def _hide(points: list[Point], gap: Spell) -> None:
    first, after = (bisect_left(points, edge, key=_TIME) for edge in (gap.start, gap.end))
    points[first:after] = [Point(gap.start, "unavailable"), Point(gap.end, points[after - 1].state)]
