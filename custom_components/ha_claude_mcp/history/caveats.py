"""What a reader should know beside the numbers.

The code that meets a caveat words it and adds it. Other code can ask for it by its kind.
"""

from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum, auto

from ..common.errors import clip
from ..common.replies import size_of
from ..common.text import listed
from .records import SourceCoverage, Stretch
from .window import Window

# Less of a window hardly changes a figure.
TELLING_SHARE = 0.02


class Caveat(IntEnum):
    """The kinds of caveat, in the order in which a reply gives them."""

    MANY_STATES = auto()
    GLITCH = auto()
    THRESHOLD = auto()
    UNUSABLE_NUMBERS = auto()

    # Of an `energy:` meter.
    METER_MEANING = auto()
    MISSING_STATISTICS = auto()
    SHARED_OUT = auto()

    COUNTS = auto()
    PRICE = auto()
    # A meter's change is not what its readings suggest.
    READINGS_DIFFER = auto()
    COST = auto()
    PROJECTION = auto()
    RELATION = auto()
    GROUP = auto()

    UNUSABLE_STATISTICS = auto()
    HOURLY = auto()
    SPLIT_HOURS = auto()
    GAP = auto()
    # A gap across the window's edge moves a meter's use into another window.
    LAPSE = auto()
    STUCK = auto()
    LATE_START = auto()
    NO_LONGER_RECORDED = auto()
    NO_CHANGES = auto()
    CONVERTED = auto()
    # The question may not mean what it seems to.
    QUESTION = auto()

    # Of `only_if`.
    CONDITION = auto()
    HOURLY_CONDITION = auto()
    UNMET_CONDITION = auto()
    LATE_CONDITION = auto()


class Caveats:
    """The caveats of one result. Iterating gives each text once, in the order of the kinds."""

    def __init__(self) -> None:
        self._texts: dict[Caveat, dict[str, None]] = {}

    def add(self, kind: Caveat, *texts: str) -> None:
        """Take any number of texts of one kind."""
        if texts:
            self._texts.setdefault(kind, {}).update(dict.fromkeys(texts))

    def of_kind(self, kind: Caveat) -> list[str]:
        """Return the texts of one kind."""
        return list(self._texts.get(kind, ()))

    def __contains__(self, kind: Caveat) -> bool:
        return kind in self._texts

    def __iter__(self) -> Iterator[str]:
        return (text for kind in sorted(self._texts) for text in self._texts[kind])


class SharedNotes:
    """The notes on several entities. Those that have the same note share its text."""

    def __init__(self) -> None:
        self.ids_by_note: dict[str, list[str]] = {}

    def add(self, item_id: str, notes: Iterable[str]) -> None:
        """Take an entity's notes."""
        for note in notes:
            self.ids_by_note.setdefault(note, []).append(item_id)

    def written(self, *, among: int, most_named: int | None = None) -> list[str]:
        """Return each note after the ids that it is about, or alone if that is all of so many."""
        return [
            note if len(ids) == among else f"{listed(ids, limit=most_named)}: {note}"
            for note, ids in self.ids_by_note.items()
        ]


def is_telling(seconds: float, counted_seconds: float) -> bool:
    """Tell whether so much missing or doubtful time could change an answer about so long a time."""
    return seconds > max(TELLING_SHARE * counted_seconds, 1)


def when_in(stretches: Sequence[Stretch], window: Window) -> str:
    """Say when the longest of some stretches was, and how many there are."""
    longest = max(stretches, key=lambda stretch: stretch.seconds)
    start = window.iso(longest.start) if longest.start > window.start else "the window's start"
    end = window.iso(longest.end) if longest.end < window.end else "the window's end"
    times = f"{len(stretches)} times, the longest " if len(stretches) > 1 else ""
    return f"{times}from {start} to {end}"


def lacks_of(
    sources: Iterable[SourceCoverage], whole: Stretch, window: Window, *, leeway: float
) -> Iterator[str]:
    """Say which sources of a sum cover less of it than others do."""
    for source in sources:
        if source.start is None or source.end is None:
            yield f"{source.id} has no data"
            continue
        if source.start > whole.start + leeway:
            yield f"{source.id} has no data before {window.iso(source.start)}"
        if source.end < whole.end - leeway:
            yield f"{source.id} has no data after {window.iso(source.end)}"


def shortened(text: str, size: int) -> str:
    """Clip text to a size as JSON, in which one character can take six."""
    text = clip(text, size)
    while (actual := size_of(text) - 2) > size:
        text = clip(text, len(text) * size // actual)
    return text


def shown_name(name: str) -> str:
    """Clip an entity's name."""
    return shortened(name, 200)
