"""The entities and subscriptions of the stories."""

from dataclasses import dataclass
from random import Random
from typing import Any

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
    mode: str | None = None
    only_if_away: bool = False
    hold: int = 0
    cooldown: int = 0
    once: bool = False
    repeat: int = 0
    all_clear: bool = False
    is_critical: bool = False
    description: str = ""
    enabled: bool = True

    def as_arguments(self) -> dict[str, Any]:
        optional = {
            "to_state": None if self.above else ["on"],
            "above": self.above,
            "reset_at": self.reset_at,
            "mode": self.mode,
            "only_if": [f"{AWAY}=on"] if self.only_if_away else None,
            "repeat_seconds": self.repeat,
            "notify_resolved": self.all_clear,
            "priority": "critical" if self.is_critical else None,
            "description": self.description,
        }
        return {key: value for key, value in optional.items() if value} | {
            "name": self.name,
            "event_type": "state_changed",
            "entity_filter": list(self.entity_ids),
            "for_seconds": self.hold,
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


def wishes(*, hold: int, cooldown: int, repeat: int) -> list[Wish]:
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
    ]
