"""What some items stand for in a home, and what is wrong or doubtful about them."""

from dataclasses import dataclass, field
from enum import Enum, auto

from ..common.errors import clip, quote
from ..common.language import say
from .items import Facet

_NAMES_IN_A_NOTE = 4
_LONGEST_SELECTOR = 800


class Fault(Enum):
    """Why an item, or a part of it, stands for nothing."""

    # Also what the caller may not read, so that the two cannot be told apart.
    UNKNOWN_ID = auto()
    UNKNOWN_PATTERN = auto()
    # All of it was understood, and no entity is like that now.
    EMPTY = auto()
    # Likewise for one side of a `|`.
    IDLE_ALTERNATIVE = auto()
    UNKNOWN_WORDS = auto()
    UNKNOWN_VALUE = auto()
    AMBIGUOUS = auto()
    MALFORMED = auto()
    NO_ENERGY_DASHBOARD = auto()
    # Also one that the caller may not read.
    NO_ENERGY_SOURCE = auto()
    ENERGY_ELSEWHERE = auto()


UNKNOWN_MESSAGE = say("Unknown: no entity or statistic that you can read has this id or name.")
_MESSAGES = {
    Fault.UNKNOWN_ID: UNKNOWN_MESSAGE,
    Fault.UNKNOWN_WORDS: UNKNOWN_MESSAGE,
    Fault.UNKNOWN_PATTERN: say("Unknown: nothing matches this pattern."),
    Fault.EMPTY: say("Unknown: no entity that you can read matches all of this."),
    Fault.IDLE_ALTERNATIVE: say(
        "Unknown: no entity that you can read matches with this alternative."
    ),
    Fault.NO_ENERGY_DASHBOARD: (
        say(
            "The Energy dashboard is not set up (Settings > Dashboards > Energy). "
            "class:energy|gas|water selects the home's meters without it."
        )
    ),
    Fault.NO_ENERGY_SOURCE: (
        say(
            "The Energy dashboard has no such source, or you may not read every statistic behind "
            "it. class:energy|gas|water selects the meters that you can read."
        )
    ),
    Fault.ENERGY_ELSEWHERE: (
        say(
            "Not usable here: the Energy dashboard's meters work only as entity_id of get_history "
            "with view=summary, and energy:devices only in get_history. Name a sensor instead; "
            "class:energy|power with view=now lists them."
        )
    ),
    Fault.MALFORMED: (
        say(
            "Not understood: & and | need a value on both sides, ! goes only at the start of an "
            "item (class:door, !area:Garage), and an item may mix only a few kinds with |."
        )
    ),
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Miss:
    """An item, or one of its values, that stands for nothing."""

    text: str
    fault: Fault
    # Ids, patterns, or items such as `area:Kitchen`.
    suggestions: list[str] = field(default_factory=list)
    # Of the suggestions that are ids.
    names: dict[str, str] = field(default_factory=dict)
    facet: Facet | None = None
    excludes: bool = False
    # It is in the stored items, since it may come to match.
    is_stored: bool = False

    @property
    def message(self) -> str:
        """Return the cause in words."""
        if self.fault is Fault.AMBIGUOUS:
            cause = say(t"Ambiguous: {len(self.suggestions)} entities have this name. Use an id.")
        elif self.fault is Fault.UNKNOWN_VALUE:
            cause = say(t"Unknown: no {self.facet} of this name holds an entity that you can read.")
        else:
            cause = _MESSAGES[self.fault]
        return say(t"{cause} So it leaves nothing out.") if self.excludes else cause


@dataclass(frozen=True, slots=True, kw_only=True)
class Hint:
    """Entities that an item was probably meant to select, and does not."""

    item: str
    # By id.
    names: dict[str, str]
    # To take the item's place.
    selector: str

    @property
    def message(self) -> str:
        """Return the note."""
        names = [quote(clip(name, 40)) for name in list(self.names.values())[:_NAMES_IN_A_NOTE]]
        more = (
            say(t" and {len(self.names) - len(names):,} more")
            if len(self.names) > len(names)
            else ""
        )
        advice = say(t"To cover them, replace it with: {self.selector}")
        if len(self.selector) > _LONGEST_SELECTOR:
            advice = say("Ask for its alternatives one at a time to see how to cover them.")
        return say(
            t"May be incomplete: {quote(self.item)} misses {', '.join(names)}{more}. {advice}"
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class Resolution:
    """What some items stand for."""

    # Each once, in the order asked.
    ids: list[str]
    # Those asked for by id, name or words, rather than swept up by a pattern or facet.
    named_ids: set[str]
    # For `Selector`. Do not keep them if a miss is not `is_stored`: they would mean something else.
    stored: list[str]
    misses: list[Miss]
    hints: list[Hint]
    # Neighbouring items were read as one name with commas.
    has_joined_names: bool
    # The facets that left out hidden, diagnostic or configuration entities.
    trimmed: set[Facet]
