"""A week in the untidy home in which nothing is worth an alert, though much looks like it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from .things import IDS, PARTS

HOUR, DAY = 3600, 86400
# What a person would have seen to before the week began.
SEEN_TO = {
    "Kitchen window Battery": "100",
    "Kitchen window Battery+": "100",
    "Kitchen window Battery+ low": "off",
    "Bedroom heating Battery": "off",
    "Freezer sensor Battery state": "high",
}
# Each day: at which hour a thing takes a state, and for how many minutes.
_EACH_DAY = (
    (2, "Rain sensor Water leak", "on", 200),
    (3, "Front door Cloud connection", "off", 12),
    (3.5, "Under the sink Moisture", "unavailable", 4),
    (4, "Smoke alarm Test mode", "on", 1),
    (5, "Basil Watered", "off", 300),
    (6, "Robbie Water box attached", "off", 60),
    (7, "Mum's kitchen Occupancy", "on", 3),
    (7.2, "Kitchen window Door", "on", 20),
    (7.3, "Radiator Window open", "on", 600),
    (8, "Front door", "unlocked", 15),
    (8.1, "Front door contact Door", "on", 1),
    (8.2, "Porch camera Motion", "on", 12),
    (8.3, "Anna", "not_home", 540),
    (8.4, "Blue Lightning Charge port door", "closed", 500),
    (9, "Blue Lightning Windows", "open", 400),
    (9.5, "Mum's hall Motion", "on", 2),
    (10, "Pixel 9 Battery level", "100", 400),
    (10.5, "Robbie Battery", "100", 700),
    (11, "BYD Box State of charge", "90", 600),
    (11.5, "Blue Lightning Battery level", "80", 300),
    (12, "Mailbox Door", "on", 240),
    (13, "Office Temperature", "55", 120),
    (14, "Blue Lightning Outside temperature", "2", 120),
    (15, "Spülmaschine Power", "1900", 80),
    (18, "Fridge door Door", "on", 6),
    (19, "Porch camera Floodlight", "on", 30),
    (20, "Washing machine Power", "3", 60),
)


class Change(NamedTuple):
    # Seconds after the week's first midnight.
    at: float
    entity_id: str
    state: str
    attributes: dict[str, Any] | None = None


def quiet_week() -> list[Change]:
    """Return the changes of seven days, in order."""
    return sorted((it for day in range(7) for it in _day(day * DAY)), key=lambda item: item.at)


def _day(midnight: float) -> Iterator[Change]:
    for hour, label, state, minutes in _EACH_DAY:
        entity_id, _, part = PARTS[label]
        yield Change(midnight + hour * HOUR, entity_id, state)
        yield Change(midnight + hour * HOUR + minutes * 60, entity_id, part.state)
    # The heating runs while only the car's windows are open.
    for hour, action in ((10, "heating"), (12, "idle")):
        yield Change(midnight + hour * HOUR, IDS["Radiator"], "heat", {"hvac_action": action})
    for number in range(32):
        reading = str(-19 + number % 2)
        yield Change(midnight + number * 2700 + 60, IDS["Freezer sensor Temperature"], reading)
