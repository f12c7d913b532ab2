"""Ten days of a home whose 300 things change about 5,000 times a day, and three fast powers."""

from collections.abc import Iterator
from datetime import UTC, datetime
import math
from random import Random

from ...harness.past import MOMENT, Context, Past, Point, Series, by_user

DAY = 86400
DAYS = 10
DOOR = "binary_sensor.door_0"
POWERS = [f"sensor.plug_{number}_power" for number in range(3)]
POWER_SECONDS = 2
USERS = ("5d1c7e0a9b3f4c62a8e47f10c2b96d35", "b07a42e6d8154f9c93c1e5a07d6f28b4")
POWER = {"state_class": "measurement", "device_class": "power", "unit_of_measurement": "W"}
# The start of the ids; how many; the device class; the two states; the busiest one's daily spells.
PULSED = (
    ("binary_sensor.door", 20, "door", ("off", "on"), 13),
    ("binary_sensor.window", 30, "window", ("off", "on"), 4),
    ("binary_sensor.motion", 30, "motion", ("off", "on"), 131),
    ("binary_sensor.leak", 22, "moisture", ("off", "on"), 0),
    ("light.lamp", 50, None, ("off", "on"), 12),
    ("switch.plug", 40, "outlet", ("off", "on"), 8),
    ("cover.blind", 20, "blind", ("closed", "open"), 3),
    ("lock.lock", 4, None, ("locked", "unlocked"), 5),
    ("person.resident", 4, None, ("home", "not_home"), 3),
)
# So many of the motion sensors switch a light, each through an automation.
AUTOMATED = 20
BUTTONS, BUSIEST_BUTTON = 30, 14
THERMOSTATS, THERMOSTAT_READINGS = 10, 60


class LivelyHome:
    """The past, which ends at `end`."""

    def __init__(self, end: float) -> None:
        self.start, self.end = end - DAYS * DAY, end
        self.past = Past()
        self.attributes: dict[str, dict[str, object]] = {}
        self._random = Random(1)
        for stem, count, device_class, states, busiest in PULSED:
            for number in range(count):
                self._pulse(stem, number, device_class, states, _rate(busiest, number))
        for number in range(BUTTONS):
            self._press(f"event.button_{number}", _rate(BUSIEST_BUTTON, number))
        for number in range(THERMOSTATS):
            self._heat(f"climate.thermostat_{number}")
        self.things = len(self.attributes)
        for entity_id in POWERS:
            self._add(entity_id, **POWER)

    def all_series(self) -> Iterator[Series]:
        for entity_id, attributes in self.attributes.items():
            if entity_id in POWERS:
                yield Series(entity_id, attributes, self._watts())
            else:
                yield self.past.series(entity_id, attributes)

    def last_states(self) -> Iterator[tuple[str, str, dict[str, object]]]:
        for entity_id, attributes in self.attributes.items():
            last = max(self.past.points[entity_id], default=Point(0, 0.5))
            yield entity_id, str(last.state), attributes | (last.attributes or {})

    def _add(self, entity_id: str, **attributes: object) -> None:
        name = entity_id.split(".")[1].replace("_", " ").capitalize()
        given = {key: value for key, value in attributes.items() if value}
        self.attributes[entity_id] = given | {"friendly_name": name}

    def _times(self, per_day: float) -> list[float]:
        """Return moments that are at least a minute apart."""
        minutes = range(int(self.start) + 600, int(self.end) - 600, 120)
        chosen = self._random.sample(minutes, round(per_day * DAYS))
        return [minute + self._random.uniform(0, 60) for minute in sorted(chosen)]

    def _pulse(
        self, stem: str, number: int, device_class: str | None, states: tuple[str, str], rate: float
    ) -> None:
        entity_id, (rest, other) = f"{stem}_{number}", states
        self._add(entity_id, device_class=device_class)
        self.past.set_state(self.start + 1, entity_id, rest)
        is_automated = device_class == "motion" and number < AUTOMATED
        if is_automated:
            self._add(f"light.ceiling_{number}")
            self._add(f"automation.ceiling_{number}", id=f"ceiling_{number}")
            self.past.set_state(self.start + 1, f"light.ceiling_{number}", "off")
            self.past.set_state(self.start + 1, f"automation.ceiling_{number}", "on", current=0)
        for time in self._times(rate):
            # By day the lights stay off.
            is_dark = time % DAY > 0.55 * DAY
            for moment, state in ((time, other), (time + self._random.uniform(5, 55), rest)):
                context = self._by_hand(moment, entity_id, state)
                context = self.past.set_state(moment + MOMENT, entity_id, state, context)
                if is_automated and is_dark:
                    self._follow(Point(moment + MOMENT, state, context=context), entity_id, number)

    def _by_hand(self, time: float, entity_id: str, state: str) -> Context | None:
        """Half of the lamps' and plugs' changes are made in the app."""
        domain = entity_id.split(".", maxsplit=1)[0]
        if domain not in ("light", "switch") or self._random.random() < 0.5:
            return None
        user = by_user(time, self._random.choice(USERS))
        return self.past.call(time, f"{domain}.turn_{state}", user, entity_id=entity_id)

    def _follow(self, motion: Point, sensor: str, number: int) -> None:
        time, state, light = motion.time, motion.state, f"light.ceiling_{number}"
        automation = f"automation.ceiling_{number}", f"Ceiling {number}"
        run = self.past.run_automation(
            time + MOMENT, *automation, motion.context, f"state of {sensor}"
        )
        self.past.call(time + 2 * MOMENT, f"light.turn_{state}", run, entity_id=[light])
        self.past.set_state(time + 3 * MOMENT, light, state, run)

    def _press(self, entity_id: str, rate: float) -> None:
        self._add(entity_id, device_class="button")
        for time in self._times(rate):
            state = datetime.fromtimestamp(time, UTC).isoformat(timespec="milliseconds")
            kind = self._random.choice(("single", "single", "double", "hold"))
            self.past.set_state(time, entity_id, state, event_type=kind)

    def _heat(self, entity_id: str) -> None:
        self._add(entity_id)
        for time in (self.start + 1, *self._times(THERMOSTAT_READINGS)):
            target = 21 if 0.25 < time % DAY / DAY < 0.9 else 18
            current = round(self._random.gauss(target, 0.8), 1)
            action = "heating" if current < target else "idle"
            readings = {"current_temperature": current, "temperature": target}
            self.past.set_state(time, entity_id, "heat", **readings, hvac_action=action)

    def _watts(self) -> Iterator[Point]:
        """An appliance that runs for a third of each hour."""
        for time in range(int(self.start) + 1, int(self.end), POWER_SECONDS):
            usual = 80 if time % 3600 < 1200 else 1
            yield Point(time, round(usual * self._random.uniform(0.8, 1.2), 2))


def _rate(busiest: float, rank: int) -> float:
    """A few of each kind make most of its changes."""
    return busiest / math.sqrt(rank + 1)
