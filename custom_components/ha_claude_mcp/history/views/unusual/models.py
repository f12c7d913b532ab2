"""What the `unusual` view finds. Times are seconds since 1970, and no number is rounded."""

from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto

from ...models import Selection
from ...problems import Problem
from ..portion import Rows


class FindingKind(StrEnum):
    """What is wrong or odd. The most important comes first."""

    ALARM = "alarm"
    UNUSUAL_TIME = "unusual_time"
    UNUSUALLY_LONG = "unusually_long"
    HIGH = "high"
    LOW = "low"
    FAILED = "failed"
    OFFLINE = "offline"
    SILENT = "silent"
    LOW_BATTERY = "low_battery"


class Measure(Enum):
    """What a finding's `value` and `usual` are."""

    # alarm: the state that it is or was in. `state` is the one at the window's end.
    ALARM = auto()
    # offline, low_battery: the state at the window's end.
    STATE = auto()
    # failed: how many runs ended in an error.
    RUNS = auto()
    # silent: the seconds with no report, or with one value, and the longest before.
    NO_REPORT = auto()
    NO_CHANGE = auto()
    # high, low: from `since` to `until`, and the median of the same hours on earlier days.
    MEAN = auto()
    CHANGE = auto()
    # unusual_time: how often it entered `state` that night, and 0.
    TIMES = auto()
    # unusually_long: the seconds in `state`, and the longest before.
    DURATION = auto()


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    """One thing that stands out."""

    entity_id: str
    # The device's, if all of it is offline.
    name: str
    kind: FindingKind
    measure: Measure
    value: float | str
    usual: float | None = None
    # `s` for seconds.
    unit: str | None = None
    since: float
    # It began before the records do, or out of sight.
    may_be_earlier: bool = False
    # None if it lasts at the window's end, or is a moment.
    until: float | None = None
    # The state that it entered, stayed in or is stuck at.
    state: str | None = None
    device_class: str | None = None
    # Of the latest failed run.
    error: str | None = None
    # How many earlier days `usual` rests on.
    days: int | None = None
    # The device's other entities of which the same is true.
    others: tuple[str, ...] = ()
    # Orders the findings of one kind, highest first.
    weight: float = 0


class Limit(Enum):
    """Why an entity was not judged in full."""

    TOO_LITTLE_PAST = auto()
    NOT_RECORDED = auto()
    # The window has too few hours of statistics.
    NO_STATISTICS = auto()
    FOLLOWS_WEATHER = auto()
    OFTEN_OFFLINE = auto()
    TRACES_WITHHELD = auto()
    TRACES_MISSING = auto()


@dataclass(frozen=True, slots=True, kw_only=True)
class Unusual:
    """A portion of the findings, most important first, and how much was looked at."""

    rows: Rows[Finding]
    selection: Selection
    problems: list[Problem] = field(default_factory=list)
    # How many entities were checked at all, and how many of those against their own past.
    checked: int = 0
    compared: int = 0
    # The names of entities, by their ids.
    limits: dict[Limit, dict[str, str]] = field(default_factory=dict)
    # Set if the window is too long, and only its end was compared with the past.
    compared_from: float | None = None
    outage_seconds: float = 0
    is_recorder_behind: bool = False

    @property
    def findings(self) -> list[Finding]:
        """Return the portion's findings."""
        return [finding for _, finding in self.rows.items]
