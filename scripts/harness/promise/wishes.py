"""The entities and subscriptions of the stories."""

from dataclasses import dataclass
from datetime import datetime
from random import Random
from typing import Any
from zoneinfo import ZoneInfo

from ..environments import TIME_ZONE

GAPS = ("unavailable", "unknown")
WINDOWS = ("binary_sensor.window_cellar", "binary_sensor.window_kitchen")
METERS = ("sensor.air_bedroom", "sensor.air_office")
# What `only_if` asks for. It is no person, whose short absences may be overlooked.
AWAY = "input_boolean.away"
# The one that is hidden from Assist at times.
SKYLIGHT = "binary_sensor.skylight"
# The only trouble, except in a critical subscription.
LEAK = "binary_sensor.leak_bath"
NORMAL = dict.fromkeys((*WINDOWS, SKYLIGHT, LEAK, AWAY), "off") | dict.fromkeys(METERS, "600")
# Each has one phone. The phone of no person is "".
PEOPLE = ANNA, BOB = ("person.anna", "person.bob")
# How a `message` begins.
OWN_WORDS = "Listen:"


def random_state(random: Random, entity_id: str) -> str:
    if random.random() < 0.2:
        return random.choice(GAPS)
    return str(random.randint(500, 1500)) if entity_id in METERS else random.choice(("on", "off"))


def attributes_of(entity_id: str) -> dict[str, str]:
    return {"device_class": "moisture"} if entity_id.endswith("leak_bath") else {}


@dataclass(frozen=True)
class Wish:
    """One subscription. With no `above`, it waits for `on`."""

    name: str
    entity_ids: tuple[str, ...]
    above: int | None = None
    reset_at: int | None = None
    # `above` is judged on the last hour's highest value, which needs a recorder.
    is_measured: bool = False
    mode: str | None = None
    only_if_away: bool = False
    hold: int = 0
    # The hold is said as a time in `only_if`.
    holds_by_time: bool = False
    # The timestamp of a reminder, which has no entities.
    at: int | None = None
    cooldown: int = 0
    once: bool = False
    repeat: int = 0
    all_clear: bool = False
    is_critical: bool = False
    has_own_words: bool = False
    once_per_hour: bool = False
    # The timestamps of the start and the end of the quiet hours, in whole minutes.
    quiet: tuple[int, int] | None = None
    # `home`, `everyone` or a person. With `after`, Bob is told so many seconds later.
    people: str | None = None
    after: int = 0
    description: str = ""
    enabled: bool = True

    @property
    def phones(self) -> tuple[str, ...]:
        return PEOPLE if self.people else ("",)

    @property
    def keys(self) -> tuple[str, ...]:
        """Return what its alerts go by: each entity, or nothing if it has only one alert."""
        return ("",) if self.mode == "all" or self.at else self.entity_ids

    def as_arguments(self) -> dict[str, Any]:
        only_if = [f"{AWAY}=on"] if self.only_if_away else []
        if self.holds_by_time:
            only_if.append(f"{self.entity_ids[0]}.last_changed<now-{self.hold}s")
        words = "it is time." if self.at else "{name} is {state}."
        notify = [self.people] if self.people else []
        optional = {
            "entity_filter": list(self.entity_ids),
            "to_state": None if self.above or self.at else ["on"],
            "at": self.at and [_local(self.at).isoformat()],
            "message": self.has_own_words and f"{OWN_WORDS} {words}",
            "once_per": self.once_per_hour and "hour",
            "quiet_hours": self.quiet and "-".join(f"{_local(it):%H:%M}" for it in self.quiet),
            "notify": [*notify, f"{BOB} after {self.after}s"] if self.after else notify,
            "above": self.above,
            "reset_at": self.reset_at,
            "measure": self.is_measured and "max",
            "window": self.is_measured and "1h",
            "mode": self.mode,
            "only_if": only_if,
            "repeat_seconds": self.repeat,
            "notify_resolved": self.all_clear,
            "priority": "critical" if self.is_critical else None,
            "description": self.description,
        }
        return {key: value for key, value in optional.items() if value} | {
            "name": self.name,
            "event_type": "state_changed",
            "for_seconds": 0 if self.holds_by_time else self.hold,
            "cooldown_seconds": self.cooldown,
            "once": self.once,
        }

    def as_record(self, target: str) -> dict[str, Any]:
        record = {"notify": [target]}
        for key, value in self.as_arguments().items():
            first, *rest = key.split("_")
            record[first + "".join(map(str.title, rest))] = value
        return record

    def call_to_become(self, new: Wish) -> dict[str, Any]:
        """Return the tool's arguments for an edit that sets something, or turns it off or on."""
        if new.enabled != self.enabled:
            return {"action": "enable" if new.enabled else "disable", "name": self.name}
        old = self.as_arguments()
        changed = {key: value for key, value in new.as_arguments().items() if old.get(key) != value}
        return {"action": "update", "name": self.name} | changed

    def is_met_by(self, state: str, *, is_active: bool) -> bool:
        if self.above is None:
            return state == "on"
        return int(state) > (self.reset_at if is_active and self.reset_at else self.above)

    def is_trouble(self, entity_id: str) -> bool:
        return self.is_critical or entity_id == LEAK

    def is_quiet(self, entity_id: str, start: float, end: float) -> bool:
        """Tell whether an entity's messages have to wait at any time of a span."""
        rings = self.is_critical or entity_id == LEAK
        return bool(self.quiet) and not rings and start < self.quiet[1] and end >= self.quiet[0]


def _local(moment: float) -> datetime:
    return datetime.fromtimestamp(moment, ZoneInfo(TIME_ZONE))


def wishes(*, hold: int, cooldown: int, repeat: int, quiet: tuple[int, int]) -> list[Wish]:
    life = {"repeat": repeat, "all_clear": True}
    return [
        Wish("Open", (*WINDOWS, SKYLIGHT)),
        Wish("Open for long", WINDOWS, hold=hold),
        Wish("Open with cooldown", WINDOWS, cooldown=cooldown),
        Wish("Open once", WINDOWS[:1], once=True),
        Wish("Open for long once", WINDOWS[1:], hold=hold, once=True),
        Wish("Stuffy", METERS, above=1000),
        Wish("Stuffy for long", METERS, above=800, hold=hold),
        Wish("Stuffy with cooldown", METERS, above=1000, cooldown=cooldown),
        Wish("Stuffy once", METERS[:1], above=1300, once=True),
        Wish("Open until shut", (*WINDOWS, SKYLIGHT), **life),
        Wish("Opened when out", WINDOWS, only_if_away=True),
        Wish("Open while out", WINDOWS, mode="while", only_if_away=True, **life),
        Wish("Stuffy everywhere", METERS, above=800, mode="all", all_clear=True),
        Wish("Stuffy until aired", METERS, above=1100, reset_at=700, **life),
        Wish("Long until aired", METERS[1:], above=900, reset_at=700, hold=hold, all_clear=True),
        Wish("Stuffy until not", METERS[1:], above=1000, cooldown=cooldown, all_clear=True),
        Wish("Wet", (LEAK,), cooldown=cooldown, **life),
        Wish("Open in my words", WINDOWS, cooldown=cooldown, has_own_words=True),
        Wish("Stuffy in my words", METERS, above=1000, has_own_words=True, **life),
        Wish("Open since long", WINDOWS[:1], mode="while", hold=hold, holds_by_time=True),
        Wish("Open first", WINDOWS[:1], once_per_hour=True),
        Wish("Stuffy first", METERS[:1], above=1000, once_per_hour=True, **life),
        Wish("Open by day", (*WINDOWS, LEAK), quiet=quiet),
        Wish("Open by day until shut", (*WINDOWS, LEAK), quiet=quiet, **life),
        Wish("Open by day once", WINDOWS[1:], once=True, quiet=quiet),
        Wish("Out by day", WINDOWS, mode="while", only_if_away=True, quiet=quiet),
        Wish("Reminder at night", (), at=quiet[0] + 20, has_own_words=True, quiet=quiet),
        Wish("Reminder by day", (), at=quiet[1] + 20, has_own_words=True),
    ]


def household_wishes(*, after: int, repeat: int, quiet: tuple[int, int]) -> list[Wish]:
    """Return those for people. They are few, so that no phone's daily pushes slow them."""
    return [
        Wish("Open for all", WINDOWS[:1], people="everyone"),
        Wish("Open for who is in", WINDOWS[1:], people="home", all_clear=True),
        Wish("Open unanswered", WINDOWS[:1], people=ANNA, after=after, all_clear=True),
        Wish("Wet unanswered", (LEAK,), people=ANNA, after=after, repeat=repeat, quiet=quiet),
        Wish("Stuffy unanswered", METERS, above=1000, people=ANNA, after=after, quiet=quiet),
    ]
