"""What a view declares, and what all views share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass, replace
from enum import Enum, auto
from operator import itemgetter
from typing import Any, ClassVar, Self

from ...common.clock import DAY
from ...common.replies import Reply
from ...common.text import listed
from ...home.access import Access
from ...home.resolution import Fault
from ..caveats import shortened
from ..models import Query, Selection
from ..problems import Problem, Reason
from ..rank.order import Unit
from ..reader import HistoryReader, async_stream
from ..window import Window

# Rows are in ascending order of this, and no two have the same.
type Key = tuple[float, str]
# What a row is ranked by.
type Cell = float | str | None


# More than a reply can hold.
MOST_ROWS = 400

MORE = "There is more: repeat the call with cursor=next_cursor."
WINDOW_ARGUMENTS = ("start_time", "end_time", "between", "days")
STRETCH_ARGUMENTS = ("merge_gap_seconds", "min_seconds")

_MOST_HINTS = 3
_MOST_NESTED = 4


class View:
    """One way to answer. Every view also takes `sort` and `limit`."""

    name: ClassVar[str]
    arguments: ClassVar[tuple[str, ...]]
    # The length of a window with no `start_time`.
    default_seconds: ClassVar[float] = DAY


class CellType(Enum):
    """How a column is written and ranked."""

    TEXT = auto()
    NUMBER = auto()
    # In seconds since 1970.
    TIME = auto()
    # A number in the row's unit, or a state.
    READING = auto()


@dataclass(frozen=True, slots=True)
class Column[R]:
    """One column of a table whose rows are of the type R."""

    name: str
    get: Callable[[R], Any]
    type: CellType = CellType.TEXT
    _: KW_ONLY
    # The most characters of a text.
    size: int | None = None
    # It stays even if it is empty in every row.
    is_kept: bool = False
    # Gives what is known as soon as a row is found, so that any number of rows can be ranked.
    early: Callable[[R], Cell] | None = None

    def cell(self, row: R, window: Window) -> Any:
        """Return a row's cell as the reply shows it."""
        if (value := self.get(row)) is None:
            return None
        if self.type is CellType.TIME:
            return window.iso(value)
        return shortened(value, self.size) if self.size and isinstance(value, str) else value


class TableView[R](View, ABC):
    """A view that answers with one table. An instance holds a portion of one answer's rows."""

    columns: ClassVar[tuple[Column[Any], ...]]
    # Its rows are present states, one for each entity. They may change from page to page.
    is_live: ClassVar[bool] = False
    # For a reply in which `limit` cuts the view's own order.
    limit_note: ClassVar[str | None] = None

    def __init__(self, query: Query, selection: Selection) -> None:
        self.query = query
        self.selection = selection
        # Items that were selected and could not be read.
        self.problems: list[Problem] = []
        self.rows: Rows[R] = Rows(items=[], count=0, has_more=False)

    @classmethod
    @abstractmethod
    async def async_read(cls, access: Access, query: Query, portion: Portion) -> Self:
        """Find the rows, and keep a portion of them."""

    @abstractmethod
    def notes(self, page: list[R]) -> Iterator[str]:
        """Say what a reader should know beside these rows."""

    def head(self, page: list[R]) -> Reply:
        """Return the keys that come before the table."""
        return window_head(self.query.window)

    def most_rows(self, page: list[R]) -> int:
        """Return how many of these rows the head has room to describe."""
        return len(page)

    def unit_of(self, row: R) -> Unit:
        """Return the unit of a row's readings."""
        return Unit()


async def async_select[T](access: Access, query: Query, read: Callable[[HistoryReader], T]) -> T:
    """Run a table's reader on a database worker, with any number of entities that have states."""
    return await async_stream(access, replace(query, is_any_size=True, with_meters=False), read)


@dataclass(frozen=True, slots=True, kw_only=True)
class Portion:
    """Which of a view's rows are wanted."""

    after: Key | None = None
    most: int = MOST_ROWS
    # Gives a row, with the view's own key, the key of another order.
    rank: Callable[[Key, Any], Key] | None = None
    # The rows are to be ranked, so they need not fit a page.
    is_whole: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Rows[T]:
    """The rows of a portion, in order."""

    items: list[tuple[Key, T]]
    # Of the whole view.
    count: int
    # Rows follow the last of these.
    has_more: bool

    @property
    def values(self) -> list[T]:
        """Return the rows without their keys."""
        return [row for _, row in self.items]


class Shortlist[T]:
    """Takes every row of a view in any order, and keeps those of a portion."""

    def __init__(self, portion: Portion) -> None:
        self._portion = portion
        self._kept: list[tuple[Key, T]] = []
        self._count = 0
        self._has_more = False

    def add(self, key: Key, row: T) -> None:
        """Take a row."""
        self._count += 1
        if self._portion.rank:
            key = self._portion.rank(key, row)
        if self._portion.after is None or key > self._portion.after:
            self._kept.append((key, row))
            if len(self._kept) > 2 * self._portion.most:
                self._trim()

    def absorb(self, other: Shortlist[T]) -> None:
        """Take all the rows that were given to another shortlist of the same portion."""
        self._count += other._count
        self._has_more |= other._has_more
        self._kept += other._kept
        if len(self._kept) > 2 * self._portion.most:
            self._trim()

    def rows(self) -> Rows[T]:
        """Return the portion, once all rows have been added."""
        self._trim()
        return Rows(items=self._kept, count=self._count, has_more=self._has_more)

    def _trim(self) -> None:
        self._kept.sort(key=itemgetter(0))
        self._has_more |= len(self._kept) > self._portion.most
        del self._kept[self._portion.most :]


def window_head(window: Window) -> Reply:
    """Return the keys that say which time a reply is about."""
    return {
        "start_time": window.iso(window.start),
        "end_time": window.iso(window.end),
        "time_zone": str(window.zone),
    }


def selection_notes(selection: Selection) -> Iterator[str]:
    """Say what was assumed of the items."""
    if selection.trimmed:
        facets = " or ".join(sorted(selection.trimmed))
        article = "An" if facets.startswith("area") else "A"
        yield f"{article} {facets} leaves out its hidden, diagnostic and configuration entities."
    yield from selection.notes
    if pairs := [f"{child} is part of {parent}" for child, parent in selection.nested.items()]:
        named = listed(pairs, limit=_MOST_NESTED, style="list_of_clauses")
        yield f"Do not add these devices up, as some would count twice: {named}."
    misses = (item.miss for item in selection.items if isinstance(item, Problem))
    if any(miss and miss.fault is Fault.UNKNOWN_WORDS for miss in misses):
        yield (
            "Every word must match. Before saying that there is none, try fewer words, the home's "
            "own language, kind: or class:, or entity_id=* with view=now."
        )
    for hint in selection.hints[:_MOST_HINTS]:
        yield hint.message
    if unsaid := selection.hints[_MOST_HINTS:]:
        yield f"{len(unsaid)} more items may be incomplete. Ask for fewer at a time to see which."


def format_problem(problem: Problem) -> Reply:
    """Return an item's entry under `problems`."""
    suggestions = problem.suggestions
    match problem.reason:
        case Reason.AMBIGUOUS:
            suggestions = suggestions[:10]
        case Reason.NO_MATCH:
            suggestions = [shortened(item, 255) for item in suggestions]
        case Reason.NO_ATTRIBUTE:
            suggestions = [shortened(name, 60) for name in suggestions[:20]]
    entry: Reply = {"error": problem.message, "suggestions": suggestions}
    names = {key: shortened(problem.names[key], 60) for key in suggestions if key in problem.names}
    return entry | {"names": names} if names else entry
