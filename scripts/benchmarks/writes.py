"""What ten ordinary subscriptions write to disk in a busy home, over one round of every timer."""

from collections.abc import Iterator
from pathlib import Path
from random import Random
import time

from ..harness.client import Json
from ..harness.probe import PHONE, install_probe, phone_log, probe
from ..harness.process import HomeAssistant
from .support.measure import Result, StorageWrites, say

# The slowest timer that writes in this home rings every 15 minutes.
SECONDS = 900
CHANGES_AN_HOUR = 850
DOORS = [f"binary_sensor.door_{number}" for number in range(8)]
MOTION = [f"binary_sensor.motion_{number}" for number in range(12)]
SENSORS = [f"sensor.reading_{number}" for number in range(300)]
LEAK, AWAY = "binary_sensor.leak", "input_boolean.away"
AT_REST = dict.fromkeys([*DOORS, *MOTION, LEAK, AWAY], "off") | {"lock.front": "locked"}
ALL_DOORS, ALL_MOTION = {"entity_filter": "*.door_*"}, {"entity_filter": "*.motion_*"}
WHILE_AWAY = {"to_state": "on", "only_if": f"{AWAY}=on"}
SUBSCRIPTIONS: dict[str, Json] = {
    "Leak": {"entity_filter": LEAK, "to_state": "on", "priority": "critical"},
    "Left open": ALL_DOORS | {"to_state": "on", "for_seconds": 300, "repeat_seconds": 600},
    "Door while away": ALL_DOORS | WHILE_AWAY,
    "Motion while away": ALL_MOTION | WHILE_AWAY,
    "Open when all have left": ALL_DOORS | WHILE_AWAY | {"mode": "while"},
    "No motion": ALL_MOTION | {"to_state": "off", "mode": "all", "for_seconds": 14400},
    "Up by ten": ALL_MOTION | {"to_state": "off", "at": "10:00", "for_seconds": 14400},
    "Unlocked": {"entity_filter": "lock.*", "to_state": "unlocked", "at": "22:30"},
    "Too high": {"entity_filter": "sensor.reading_*", "above": 1000},
    "Silent": {"entity_filter": "sensor.reading_*", "event_type": "entity_silent"}
    | {"for_seconds": 3600},
}


def run(folder: Path) -> Iterator[Result]:
    with install_probe(HomeAssistant(folder)) as home:
        home.api.add_integration(keep_years=0)
        home.api.set_options(notify=[PHONE])
        probe(home, "write_states", states=AT_REST | dict.fromkeys(SENSORS, "20"), batch=500)
        for name, arguments in SUBSCRIPTIONS.items():
            fields = {"action": "create", "name": name, "event_type": "state_changed"} | arguments
            reply = home.api.call_tool("manage_event_subscription", **fields)
            assert reply["success"], reply
        time.sleep(5)
        say(f"Living in the home for {SECONDS // 60} minutes")
        writes = StorageWrites(home)
        _live(home, writes)
        pushes = len(phone_log(home)) * 3600 / SECONDS
        yield writes.result(
            f"An hour of {CHANGES_AN_HOUR} changes and {pushes:.0f} pushes", SECONDS
        )


def _changes() -> list[tuple[float, dict[str, str]]]:
    """Return doors that open and shut, motion that comes and goes, readings, and one leak."""
    random = Random(1)
    changes = [(SECONDS / 2, {LEAK: "on"}), (SECONDS / 2 + 60, {LEAK: "off"})]
    for _ in range(CHANGES_AN_HOUR * SECONDS // 3600 // 2):
        entity_id, start = random.choice(DOORS + MOTION), random.uniform(0, SECONDS)
        seconds = random.expovariate(1 / 10) if entity_id in DOORS else random.uniform(30, 90)
        changes += [(start, {entity_id: "on"}), (start + seconds, {entity_id: "off"})]
    for start in range(0, SECONDS, 30):
        changes.append((start, {key: str(random.randrange(100)) for key in SENSORS}))
    return sorted(changes, key=lambda change: change[0])


def _live(home: HomeAssistant, writes: StorageWrites) -> None:
    """Make the changes in real time."""
    changes, start = _changes(), time.monotonic()
    while (now := time.monotonic() - start) < SECONDS:
        while changes and changes[0][0] <= now:
            probe(home, "write_states", states=changes.pop(0)[1], batch=500)
        time.sleep(0.05)
        writes.look()
