"""The kinds of thing that set a subscription off. Each has a machine in `watching/triggers/`."""

from enum import Enum, auto

from ..home.conditions import GAP_STATES
from ..home.things import MOMENT_DOMAINS

AUTOMATION_FAILED = "automation_failed"
ENTITY_SILENT = "entity_silent"
MODES = ("change", "while", "all")
# The state of these is the time of the last press, so the first one starts from unknown.
PRESSED_DOMAINS = tuple(f"{domain}." for domain in MOMENT_DOMAINS)


class TriggerKind(Enum):
    """What a subscription's fields add up to."""

    # An entity's value changes. `only_if`, `between` and `days` are judged at that moment.
    CHANGE = auto()
    # A change beyond a threshold that counts only once the value has passed `reset_at`.
    CROSSING = auto()
    # The condition, `only_if`, `between` and `days` come to hold together, in any order.
    SITUATION = auto()
    # A figure of history over a window comes to be beyond the bounds.
    MEASURE = auto()
    # At set times, the condition is true of some of the selected entities, or of all.
    CHECK = auto()
    # At set times, with no condition: it tells what happened since the last.
    BRIEFING = auto()
    # At set times, with no condition and a `message`: it sends that.
    REMINDER = auto()
    # An entity reports nothing for a time.
    SILENCE = auto()
    # An automation or a script ends in an error.
    FAILURE = auto()
    # Any other event is fired.
    EVENT = auto()

    @property
    def is_change(self) -> bool:
        """Tell whether one change of a value sets it off, and `only_if` is judged then."""
        return self in (TriggerKind.CHANGE, TriggerKind.CROSSING)

    @property
    def is_event(self) -> bool:
        """Tell whether an event other than a state change sets it off."""
        return self in (TriggerKind.EVENT, TriggerKind.FAILURE)


def is_press(entity_id: str, value: str | None) -> bool:
    """Tell whether a value is the time of a press. A button's drop-out is a state as any other."""
    return entity_id.startswith(PRESSED_DOMAINS) and value not in GAP_STATES
