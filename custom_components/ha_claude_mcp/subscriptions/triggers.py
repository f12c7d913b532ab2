"""The kinds of thing that set a subscription off. Each has a watcher of its own in `matching/`."""

from dataclasses import dataclass

from ..home.things import MOMENT_DOMAINS
from .schedule import Schedule

AUTOMATION_FAILED = "automation_failed"
ENTITY_SILENT = "entity_silent"
MODES = ("change", "while", "all")
# The state of these is the time of the last press, so the first one starts from unknown.
PRESSED_DOMAINS = tuple(f"{domain}." for domain in MOMENT_DOMAINS)


@dataclass(frozen=True, slots=True)
class ChangeTrigger:
    """An entity's value changes. `only_if`, `between` and `days` are judged at that moment."""


@dataclass(frozen=True, slots=True)
class CrossingTrigger:
    """A change beyond a threshold that counts only once the value has passed another."""

    reset_at: float


@dataclass(frozen=True, slots=True)
class SituationTrigger:
    """The condition, `only_if`, `between` and `days` come to hold together, in any order."""

    # One situation of all selected entities, rather than one for each.
    of_all: bool
    reset_at: float | None


@dataclass(frozen=True, slots=True)
class EventTrigger:
    """An event is fired."""

    event_type: str


@dataclass(frozen=True, slots=True)
class SilenceTrigger:
    """An entity reports nothing for a time."""

    seconds: int


@dataclass(frozen=True, slots=True)
class CheckTrigger:
    """At set times, the condition is true of some of the selected entities, or of all."""

    schedule: Schedule
    of_all: bool


@dataclass(frozen=True, slots=True)
class BriefingTrigger:
    """A set time has come. There is no condition: it tells what happened since the last."""

    schedule: Schedule


type Trigger = (
    ChangeTrigger
    | CrossingTrigger
    | SituationTrigger
    | EventTrigger
    | SilenceTrigger
    | CheckTrigger
    | BriefingTrigger
)
