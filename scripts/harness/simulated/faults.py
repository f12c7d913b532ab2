"""The seven faults of a simulated home, and which findings fit each."""

from random import Random
from typing import NamedTuple

from .days import DAY, HOUR, JUDGED_DAYS, Calendar, Spell
from .life import COOLERS, DOORS, HEATED_ROOMS, ROOMS

DEAD, STUCK = "A dead sensor", "A stuck sensor"
FRIDGE, WATER = "A fridge that uses double", "Water running at night"
DOOR, HEATER = "A door at 03:00", "A heater on all day"
BOILER = "A boiler that loses pressure"
FITTING = {
    DEAD: ("offline", "silent"),
    STUCK: ("silent",),
    FRIDGE: ("high", "unusually_long"),
    WATER: ("high", "unusual_time", "unusually_long"),
    DOOR: ("unusual_time",),
    HEATER: ("high", "unusually_long"),
    BOILER: ("low",),
}


class Fault(NamedTuple):
    kind: str
    device: str
    spell: Spell
    size: str
    # The device classes that show it, if not all of the device's do.
    classes: tuple[str, ...] = ()
    # Other devices whose readings it really changes.
    disturbs: tuple[str, ...] = ()


def draw_faults(seed: int, calendar: Calendar) -> dict[str, Fault]:
    """Return one fault of each kind, at a random device, day and size."""
    random = Random(f"faults {seed}")

    def spell(earliest: float, latest: float, seconds: float, level: float = 1) -> Spell:
        start = calendar.at(random.choice(JUDGED_DAYS), random.uniform(earliest, latest))
        return Spell(start, start + seconds, level)

    def to_the_end() -> Spell:
        # The last day sees at least twelve hours of it.
        start = random.uniform(calendar.at(JUDGED_DAYS[0]), calendar.at(JUDGED_DAYS[-1], 12))
        return Spell(start, calendar.end)

    heated = random.choice(HEATED_ROOMS)
    sensors = [*ROOMS, "outside", "living_room_air", "bedroom_air"]
    dead, stuck = random.sample(sensors, 2)
    how = random.choice(("unavailable", "no more reports"))
    frozen = "carbon_dioxide" if stuck.endswith("_air") else "temperature"
    strain = spell(-4, 4, random.uniform(1, 2.5) * DAY, random.uniform(1.8, 2.4))
    leak = spell(0.5, 2.5, random.uniform(1.5, 4) * HOUR, random.uniform(0.5, 5))
    opening = spell(2.5, 3.5, random.uniform(10, 240))
    hours = random.uniform(11, 17)
    faults = (
        Fault(DEAD, dead, to_the_end(), how),
        Fault(STUCK, stuck, to_the_end(), frozen, classes=(frozen,)),
        Fault(FRIDGE, random.choice(COOLERS), strain, f"{strain.level:.1f} times", (), ("house",)),
        Fault(WATER, "mains", leak, f"{leak.level * (leak.end - leak.start) / 60:.0f} L"),
        Fault(DOOR, random.choice(DOORS), opening, f"{opening.end - opening.start:.0f} s"),
        Fault(
            HEATER,
            f"{heated}_heater",
            spell(5, 8, hours * HOUR),
            f"{hours:.0f} h",
            disturbs=("house", heated),
        ),
    )
    loss = to_the_end()._replace(level=random.uniform(0.1, 0.5))
    boiler = Fault(BOILER, "boiler", loss, f"to {loss.level:.0%}")
    return {fault.kind: fault for fault in (*faults, boiler)}
