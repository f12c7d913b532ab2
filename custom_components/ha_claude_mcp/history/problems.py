"""Why an item cannot be answered. Like an exception, a problem can state its own cause."""

from dataclasses import dataclass, field
from enum import Enum, auto

from ..common.errors import RefusedError, quote
from ..common.text import IsoTime, Text, joined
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
    Reason.SEVERAL: Text("problem.several"),
    Reason.WITHHELD: Text("problem.withheld"),
    Reason.NOT_RECORDED: Text("problem.not_recorded"),
    Reason.NO_STATE: Text("problem.no_state"),
    Reason.ONLY_CHANGES: Text("problem.only_changes"),
    Reason.MIXED_SOURCES: Text("problem.mixed_sources"),
    Reason.NO_STATISTICS: Text("problem.no_statistics"),
    Reason.ASK_FOR_RUNS: Text("problem.ask_for_runs"),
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
                return Text("problem.no_attribute", attribute=quote(self.attribute))
            case Reason.NO_DATA:
                return self._no_data_message()
        return _MESSAGES[self.reason]

    def refusal(self, argument: str) -> RefusedError:
        """Return the error of a question that cannot do without this item of an argument."""
        message = Text(
            "problem.of_argument", argument=argument, item=quote(self.id), cause=self.message
        )
        if self.reason is Reason.WITHHELD:
            return RefusedError(message)
        close = self.suggestions[:_MOST_SUGGESTIONS]
        names = {key: self.names[key] for key in close if key in self.names}
        return RefusedError(message, suggestions=close, **({"names": names} if names else {}))

    def _no_data_message(self) -> str:
        sentences = [Text("problem.no_data")]
        if self.is_removed:
            sentences.append(Text("problem.removed"))
        if self.records_from:
            sentences.append(Text("problem.records_from", time=IsoTime(self.records_from)))
        elif self.keep_days is not None:
            sentences.append(Text("problem.keep_days", days=self.keep_days))
        if self.has_statistics:
            sentences.append(Text("problem.nor_statistics"))
        return joined(" ", [*sentences, Text("problem.try_another_window")])
