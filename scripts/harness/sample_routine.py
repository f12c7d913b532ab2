"""The past of the sample home's people and vendor devices."""

from datetime import UTC, datetime
import math
from random import Random

from . import sample_story as story, sample_things as things
from .past import MOMENT, Past, by_user
from .sample_things import ANNA, BEN, RESIDENTS, Resident

MINUTE, DAY = 60, 86400
PORCH_LIGHT_SECONDS = 120
COMMUTE_SECONDS = 30 * MINUTE
ZONES = {"home": "zone.home", things.OFFICE: things.OFFICE_ZONE}
# Nothing begins this close to the end, so that nothing is cut short by it.
QUIET_SECONDS = 10 * MINUTE


class Routine:
    """Adds to a past what the household and its devices did."""

    def __init__(self, past: Past, calendar: story.Calendar) -> None:
        self.past = past
        self.calendar = calendar
        self.at = calendar.at
        self.start = self.at(story.DEVICE_DAYS, "00:00")
        self.end = calendar.end - QUIET_SECONDS
        self.random = Random(2)
        self.places: dict[Resident, str] = {}

    def live(self) -> None:
        days = story.YEAR_DAYS if self.calendar.whole_year else story.DEVICE_DAYS
        first = self.at(days, "00:00")
        for entity_id, (_, part) in things.PARTS.items():
            if part.resting is not None:
                since = self.start if "state_class" in part.attributes else first
                self.past.set_state(since, entity_id, part.resting)
        self.past.set_state(first, things.PORCH_AUTOMATIC, "on")
        if self.calendar.whole_year:
            self._count(first, things.OFFICE)
        for resident in RESIDENTS:
            self._move(first, resident, "home")
        for days_ago in range(days, -1, -1):
            self._come_and_go(days_ago)
            if days_ago <= story.DEVICE_DAYS:
                self._day(days_ago)
        self._incidents()
        self._washing()
        self._fridge()
        self._room_sensors()

    def _come_and_go(self, days_ago: int) -> None:
        leaving, back = self.calendar.out(days_ago)
        if not self.calendar.sleeps_away(days_ago + 1):
            self._leave(leaving - 25 * MINUTE, BEN)
            self._leave(leaving, ANNA)
        if self.calendar.is_office_day(days_ago):
            trips = {leaving + COMMUTE_SECONDS: things.OFFICE, back - COMMUTE_SECONDS: "not_home"}
            for time, place in trips.items():
                if time < self.end:
                    self._move(time, ANNA, place)
        if not self.calendar.sleeps_away(days_ago):
            self._come_back(back, ANNA)
            self._come_back(back + 20 * MINUTE, BEN)

    def _day(self, days_ago: int) -> None:
        for first in (self.at(days_ago, "07:00"), self.at(days_ago, "19:30")):
            for index in range(20):
                seen = first + index * 150 + self.random.uniform(0, 60)
                self._pulse(seen, things.HALL_MOTION, seconds=self.random.uniform(30, 80))
        self._pulse(self.at(days_ago, "07:25"), things.BATHROOM_WINDOW, seconds=9 * MINUTE)
        if days_ago % 2:
            self._ring(self.at(days_ago, story.RINGS_AT))
        else:
            self._pulse(self.at(days_ago, "18:40"), things.PATIO_DOOR, seconds=4 * MINUTE)
        percent = 7 + days_ago // 2
        if (reported := self.at(days_ago, "00:00")) < self.calendar.end:
            self.past.set_state(reported, things.LOW_BATTERY, percent)

    def _leave(self, time: float, resident: Resident) -> None:
        if time < self.end:
            self._pass_front_door(time - 2 * MINUTE, resident)
            self._move(time, resident, "not_home")

    def _come_back(self, time: float, resident: Resident) -> None:
        if time < self.end:
            self._move(time, resident, "home")
            self._cross_porch(time + 10)
            self._pass_front_door(time + 30, resident)

    def _pass_front_door(self, time: float, resident: Resident) -> None:
        self._operate(time, resident, "lock.unlock", things.FRONT_LOCK, "unlocked")
        opened = time + self.random.uniform(4, 9)
        run = self.past.run_automation(
            opened + MOMENT,
            "automation.welcome_light",
            name="Welcome light",
            trigger=self.past.set_state(opened, things.FRONT_DOOR, "on"),
            source=f"state of {things.FRONT_DOOR}",
        )
        self.past.call(opened + 2 * MOMENT, "light.turn_on", run, entity_id=[things.HALL_LIGHT])
        self.past.set_state(opened + 3 * MOMENT, things.HALL_LIGHT, "on", run)
        self.past.set_state(opened + self.random.uniform(5, 40), things.FRONT_DOOR, "off")
        self._operate(time + MINUTE, resident, "lock.lock", things.FRONT_LOCK, "locked")

    def _move(self, time: float, resident: Resident, place: str) -> None:
        """The phone enters or leaves a zone; the person and the zone follow."""
        zones = [ZONES[place]] if place in ZONES else []
        left = self.places.pop(resident, None)
        self.places[resident] = place
        self.past.set_state(time, resident.phone, place, in_zones=zones)
        self.past.set_state(time + MOMENT, resident.person, place, in_zones=zones)
        self._count(time + 2 * MOMENT, place if zones else left)

    def _count(self, time: float, place: str) -> None:
        present = [resident for resident in self.places if self.places[resident] == place]
        self.past.set_state(
            time,
            ZONES[place],
            len(present),
            persons=[each.person for each in present],
            device_trackers=[each.phone for each in present],
        )

    def _cross_porch(self, time: float) -> None:
        motion, light = things.PORCH_MOTION, things.PORCH_LIGHT
        seen = self.past.set_state(time, motion, "on")
        self.past.set_state(time + 45, motion, "off")
        # A run whose condition fails leaves nothing in the database.
        if time > self.at(*story.PORCH_AUTOMATIC_TURNED_OFF):
            return
        run = self.past.run_automation(
            time + MOMENT,
            "automation.porch_light_on_motion",
            name="Porch light on motion",
            trigger=seen,
            source=f"state of {motion}",
            seconds=PORCH_LIGHT_SECONDS + 10 * MOMENT,
        )
        for when, state in ((time, "on"), (time + PORCH_LIGHT_SECONDS, "off")):
            self.past.call(when + 2 * MOMENT, f"light.turn_{state}", run, entity_id=[light])
            self.past.set_state(when + 3 * MOMENT, light, state, run)

    def _ring(self, time: float) -> None:
        self._cross_porch(time - 8)
        state = datetime.fromtimestamp(time, UTC).isoformat(timespec="milliseconds")
        self.past.set_state(time, things.DOORBELL, state, event_type="ring")

    def _incidents(self) -> None:
        self._pulse(self.at(*story.BACK_DOOR_OPENED_WHILE_OUT), things.BACK_DOOR, seconds=190)
        self._pulse(self.at(*story.LEAK_FOUND), things.LEAK, seconds=26 * MINUTE)
        self._pulse(self.at(*self.calendar.burnt_toast), things.KITCHEN_SMOKE, seconds=95)
        self.past.set_state(self.at(*story.SMOKE_BATTERY_LOW), things.LOW_BINARY_BATTERY, "on")
        self.past.set_state(self.end, things.BACK_DOOR, "on")
        for clock, action in (("18:15", "unlock"), ("18:50", "lock")):
            time = self.at(6, clock)
            self._operate(time, ANNA, f"lock.{action}", things.GARAGE_LOCK, f"{action}ed")
        unlocked = self.at(*story.GARAGE_UNLOCKED)
        self._operate(unlocked, BEN, "lock.unlock", things.GARAGE_LOCK, "unlocked")
        turned_off = self.at(*story.PORCH_AUTOMATIC_TURNED_OFF)
        self._operate(turned_off, ANNA, "input_boolean.turn_off", things.PORCH_AUTOMATIC, "off")

    def _washing(self) -> None:
        energy = self.past.points[things.WASHER_ENERGY][-1].state
        minutes = story.WASH_PROGRAMME[-1][0]
        for days_ago in reversed(story.WASH_DAYS):
            for minute in range(minutes + 1):
                time = self.at(days_ago, story.WASHES_AT) + minute * MINUTE
                watts = round(story.wash_watts(minute) * self.random.uniform(0.97, 1.03), 1)
                self.past.set_state(time, things.WASHER_POWER, watts)
                self.past.set_state(time, things.WASHER_ENERGY, round(energy, 3))
                energy += watts / 60_000

    def _fridge(self) -> None:
        """The compressor runs for a third of each hour."""
        energy = 388.0
        for index, time in enumerate(range(int(self.start), int(self.end), 20 * MINUTE)):
            watts = 1.0 if index % 3 else round(self.random.uniform(76, 84), 1)
            self.past.set_state(time, things.FRIDGE_POWER, watts)
            self.past.set_state(time, things.FRIDGE_ENERGY, round(energy, 3))
            energy += watts / 3000

    def _room_sensors(self) -> None:
        lost = self.at(*story.CELLAR_LOST)
        for time in range(int(self.start), int(self.end), 30 * MINUTE):
            local = datetime.fromtimestamp(time, story.ZONE)
            afternoon = math.cos((local.hour - 15) / 24 * math.tau)
            readings = {
                things.BATHROOM_TEMPERATURE: 21.5 + 0.6 * afternoon,
                things.BATHROOM_HUMIDITY: 84 if local.hour == 7 else 54,
                things.OFFICE_TEMPERATURE: 19.2 + 1.1 * afternoon,
            }
            if time < lost:
                readings |= {things.CELLAR_TEMPERATURE: 12.4, things.CELLAR_HUMIDITY: 68}
            for entity_id, value in readings.items():
                self.past.set_state(time, entity_id, round(self.random.gauss(value, 0.15), 1))
        self.past.set_state(lost - 2 * DAY, things.CELLAR_BATTERY, 40)
        for entity_id in (things.CELLAR_TEMPERATURE, things.CELLAR_HUMIDITY, things.CELLAR_BATTERY):
            self.past.set_state(lost, entity_id, "unavailable")

    def _pulse(self, time: float, entity_id: str, *, seconds: float) -> None:
        if time < self.end:
            self.past.set_state(time, entity_id, "on")
            self.past.set_state(time + seconds, entity_id, "off")

    def _operate(
        self, time: float, resident: Resident, service: str, entity_id: str, state: str
    ) -> None:
        """Somebody taps a control in the app."""
        call = self.past.call(time, service, by_user(time, resident.user_id), entity_id=entity_id)
        self.past.set_state(time + MOMENT, entity_id, state, call)
