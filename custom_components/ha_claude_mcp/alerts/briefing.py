"""The facts of a briefing. They are part of its match, and are stored while its message waits."""

from dataclasses import dataclass, field
from enum import StrEnum, auto

from ..common.clock import DAY

# What the first briefing covers.
FIRST_SECONDS = DAY


class Part(StrEnum):
    """The parts of a briefing that need the recorder."""

    UNUSUAL = auto()
    EVENTS = auto()
    ENERGY = auto()


@dataclass(frozen=True, slots=True, kw_only=True)
class Fact:
    """One thing to say of an entity. `kind` picks the sentence."""

    kind: str
    entity_id: str
    # A device's name, where the fact is about all of that device.
    name: str | None = None
    value: str | float | None = None
    usual: str | float | None = None
    unit: str | None = None
    # The state that it entered or stayed in.
    state: str | None = None
    time: float | None = None
    until: float | None = None
    count: int = 1


@dataclass(frozen=True, slots=True, kw_only=True)
class Section:
    """The most important facts of one line, and how many more there are."""

    facts: list[Fact] = field(default_factory=list)
    more: int = 0

    @classmethod
    def of(cls, facts: list[Fact], most: int) -> Section:
        """Keep the first facts."""
        return cls(facts=facts[:most], more=len(facts[most:]))


@dataclass(frozen=True, slots=True, kw_only=True)
class Use:
    """What a meter counted, and what it usually does in the same hours."""

    meter_id: str
    # None if the recorder holds nothing of it.
    amount: float | None
    unit: str | None = None
    usual: float | None = None
    cost: float | None = None
    usual_cost: float | None = None
    currency: str | None = None
    is_cost_estimated: bool = False
    # Some of the time has no data, so the amount may be too low.
    is_partial: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Blind:
    """What a briefing could not see. While any of it is set, "all quiet" would mislead."""

    unanswered: list[str] = field(default_factory=list)
    selects_nothing: bool = False
    # The recorder holds nothing before this.
    recorded_from: float | None = None
    off_seconds: float = 0
    is_recorder_behind: bool = False
    # Entities that the recorder leaves out.
    unrecorded: list[str] = field(default_factory=list)
    more_unrecorded: int = 0
    # Most entities have too little past to say what is unusual.
    lacks_past: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Briefing:
    """All that was computed."""

    start: float
    end: float
    attention: Section = field(default_factory=Section)
    unusual: Section = field(default_factory=Section)
    events: Section = field(default_factory=Section)
    energy: list[Use] = field(default_factory=list)
    blind: Blind = field(default_factory=Blind)
    # Every id that it tells of. Whoever may not read one of them may not read the message.
    about: list[str] = field(default_factory=list)
