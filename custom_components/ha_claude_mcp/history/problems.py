"""Why an item cannot be answered. Like an exception, a problem can state its own cause."""

from dataclasses import dataclass, field
from enum import Enum, auto

from ..common.errors import RefusedError, quote
from ..home.resolution import UNKNOWN_MESSAGE, Fault, Miss


class Reason(Enum):
    """The cause of a problem."""

    # Also what the caller may not read, so that the two cannot be told apart.
    UNKNOWN = auto()
    # A pattern, a facet or a combination that stands for nothing.
    NO_MATCH = auto()
    AMBIGUOUS = auto()
    SEVERAL = auto()
    WITHHELD = auto()
    NOT_RECORDED = auto()
    NO_DATA = auto()
    NO_STATE = auto()
    NO_ATTRIBUTE = auto()
    ASK_FOR_RUNS = auto()
    # Of an `energy:` meter. The suggestions are its sources.
    ONLY_CHANGES = auto()
    MIXED_SOURCES = auto()
    NO_STATISTICS = auto()


_MOST_SUGGESTIONS = 10
_REASONS = {
    Fault.UNKNOWN_ID: Reason.UNKNOWN,
    Fault.UNKNOWN_WORDS: Reason.UNKNOWN,
    Fault.NOT_THE_THING: Reason.AMBIGUOUS,
    Fault.AMBIGUOUS: Reason.AMBIGUOUS,
}
_MESSAGES = {
    Reason.UNKNOWN: UNKNOWN_MESSAGE,
    Reason.SEVERAL: "It stands for several entities, which are the suggestions. Give one id.",
    Reason.WITHHELD: "Withheld: its state is a password or a code.",
    Reason.NOT_RECORDED: "Not recorded: the recorder's include and exclude settings leave it out.",
    Reason.NO_STATE: (
        "No present state: no entity that you can read has this id. For a statistic or a removed "
        "entity, use view=summary."
    ),
    Reason.ONLY_CHANGES: (
        "This sum of statistics has no rows, attributes or readings. Ask without period=raw, "
        "attribute, above and below (period=5minute is the finest), or ask about its sources, "
        "which are the suggestions."
    ),
    Reason.MIXED_SOURCES: (
        "Its sources cannot be added up: they are not all meters in units that convert. "
        "Ask about each; they are the suggestions."
    ),
    Reason.NO_STATISTICS: (
        "No data in this window: its sources, which are the suggestions, have no statistics "
        "there. Statistics lag by up to five minutes, and imported ones often by days."
    ),
    Reason.ASK_FOR_RUNS: (
        "Home Assistant does not record last_triggered. Ask without attribute: summary.runs has "
        "the count and the last time, and buckets have a runs column."
    ),
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Problem:
    """An item that cannot be answered."""

    id: str
    reason: Reason
    # The ids, areas or attributes that may have been meant.
    suggestions: list[str] = field(default_factory=list)
    # Of the suggestions that are ids.
    names: dict[str, str] = field(default_factory=dict)
    # For an item that selects nothing.
    miss: Miss | None = None
    # For NO_ATTRIBUTE.
    attribute: str | None = None
    # For NO_DATA. A statistic has no states, and so no `keep_days`.
    keep_days: int | None = None
    has_statistics: bool = False
    is_removed: bool = False
    records_from: str | None = None

    @classmethod
    def of_miss(cls, miss: Miss) -> Problem:
        """Return the problem of an item that selects nothing."""
        return cls(
            id=miss.text,
            reason=_REASONS.get(miss.fault, Reason.NO_MATCH),
            suggestions=miss.suggestions,
            names=miss.names,
            miss=miss,
        )

    @property
    def message(self) -> str:
        """Return the cause in words."""
        if self.miss:
            return self.miss.message
        match self.reason:
            case Reason.NO_ATTRIBUTE:
                return (
                    f"The attribute {quote(self.attribute)} has no recorded value in this window. "
                    "Home Assistant does not record every attribute; the suggestions are ones "
                    "it did."
                )
            case Reason.NO_DATA:
                return self._no_data_message()
        return _MESSAGES[self.reason]

    def refusal(self, argument: str) -> RefusedError:
        """Return the error of a question that cannot do without this item of an argument."""
        message = f"{argument}: {quote(self.id)}. {self.message}"
        if self.reason is Reason.WITHHELD:
            return RefusedError(message)
        close = self.suggestions[:_MOST_SUGGESTIONS]
        names = {key: self.names[key] for key in close if key in self.names}
        return RefusedError(message, suggestions=close, **({"names": names} if names else {}))

    def _no_data_message(self) -> str:
        sentences = ["No data in this window."]
        if self.is_removed:
            sentences.append("This entity no longer exists.")
        if self.records_from:
            sentences.append(f"Its records begin at {self.records_from}.")
        elif self.keep_days is not None:
            sentences.append(f"The recorder keeps states for {self.keep_days} days.")
        if self.has_statistics:
            sentences.append("Its statistics do not reach this window either.")
        return " ".join([*sentences, "Try another window."])
