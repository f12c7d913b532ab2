"""What some items stand for in a home, and what is wrong or doubtful about them."""

from dataclasses import dataclass, field
from enum import Enum, auto

from ..common.errors import clip, quote
from ..common.text import Text, listed
from .items import Facet

_NAMES_IN_A_NOTE = 4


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
    # Only automations, settings and the like have the words.
    NOT_THE_THING = auto()
    UNKNOWN_VALUE = auto()
    AMBIGUOUS = auto()
    MALFORMED = auto()
    NO_ENERGY_DASHBOARD = auto()
    # Also one that the caller may not read.
    NO_ENERGY_SOURCE = auto()
    ENERGY_ELSEWHERE = auto()


UNKNOWN_MESSAGE = Text("selector.unknown_name")
_MESSAGES = {
    Fault.UNKNOWN_ID: UNKNOWN_MESSAGE,
    Fault.UNKNOWN_WORDS: UNKNOWN_MESSAGE,
    Fault.NOT_THE_THING: Text("selector.not_the_thing"),
    Fault.UNKNOWN_PATTERN: Text("selector.unknown_pattern"),
    Fault.EMPTY: Text("selector.unknown_combination"),
    Fault.IDLE_ALTERNATIVE: Text("selector.unknown_alternative"),
    Fault.NO_ENERGY_DASHBOARD: Text("selector.no_energy_dashboard"),
    Fault.NO_ENERGY_SOURCE: Text("selector.no_energy_source"),
    Fault.ENERGY_ELSEWHERE: Text("selector.energy_elsewhere"),
    Fault.MALFORMED: Text("selector.malformed"),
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
            cause = Text("selector.ambiguous", count=len(self.suggestions))
        elif self.fault is Fault.UNKNOWN_VALUE:
            cause = Text("selector.unknown_value", facet=self.facet)
        else:
            cause = _MESSAGES[self.fault]
        return Text("selector.excludes_nothing", cause=cause) if self.excludes else cause


@dataclass(frozen=True, slots=True, kw_only=True)
class Hint:
    """Entities that an item was probably meant to select, and does not."""

    item: str
    # By id.
    names: dict[str, str]
    # To take the item's place. None: they are contacts that may be on a door or a window.
    selector: str | None = None

    @property
    def message(self) -> str:
        """Return the note."""
        names = listed(
            (quote(clip(name, 40)) for name in self.names.values()), limit=_NAMES_IN_A_NOTE
        )
        item = quote(self.item)
        if self.selector is None:
            return Text("selector.unsure_contacts", item=item, names=names)
        return Text("selector.incomplete", item=item, names=names, selector=self.selector)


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
    # The facets that left out hidden, diagnostic or configuration entities.
    trimmed: set[Facet]
    # By id, the attribute in which a thermostat has the temperature or humidity that was asked for.
    readings: dict[str, str]
