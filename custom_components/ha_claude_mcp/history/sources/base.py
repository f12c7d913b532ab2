"""What a source is, and the one loop that adds a source up."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
import math
from typing import Any, NamedTuple, override

from ..aggregate.series import SeriesBuilder
from ..caveats import Caveats
from ..models import Coverage, Origin
from ..records import Batch, StatisticsSpan, Stretch
from ..signal import Readings, Signal


class Span(NamedTuple):
    """The part [start, end) of a row of statistics."""

    row: StatisticsSpan
    start: float
    end: float
    # The states of this time exist, and are only too many to read.
    is_stand_in: bool = False


class InForce(NamedTuple):
    """A signal's value where states begin. None is a gap."""

    value: Any
    # The value before such a gap, so that its return is not taken for an event.
    last_valid: Any
    # The entity is there without the attribute, which is no outage.
    is_absent: bool


class Opening(NamedTuple):
    """States begin, or go on after statistics."""

    time: float
    values: Mapping[Signal, InForce]


class Changes(NamedTuple):
    """Consecutive rows, and what each signal reads from them."""

    batch: Batch
    readings: Mapping[Signal, Readings]
    # What the dashboard counts for a meter's false readings among them, each with its moment.
    miscounts: Sequence[tuple[float, float]] = ()


class Correction(NamedTuple):
    """An amount to add to what a meter counted at a moment that has been passed."""

    time: float
    amount: float
    # And one to add to what the dashboard counts on top of that.
    miscount: float = 0


class End(NamedTuple):
    """The last value lasts to the end of the window. Only corrections may follow."""


type Piece = Span | Opening | Changes | Correction | End


class Source(ABC):
    """The values of one signal over a window. It is read once, on a database worker."""

    def __init__(
        self, signal: Signal, caveats: Caveats, *, start: float | None, end: float
    ) -> None:
        self.signal = signal
        self.caveats = caveats
        # Where data begins. None if there is none.
        self.start = start
        self.end = end
        # Some of the window is known only by the hour.
        self.is_hourly = False

    @abstractmethod
    def pieces(self, signals: Sequence[Signal], start: float, end: float) -> Iterator[Piece]:
        """Yield the data of [start, end) in order, for its own signal and others of the entity."""

    @property
    def unrecorded(self) -> Sequence[Stretch]:
        """Return when no value holds, though an older one seems to."""
        return ()

    def is_restart(self, moment: float) -> bool:
        """Tell whether Home Assistant was loading its entities again at a moment."""
        return False

    @property
    def settled_until(self) -> float:
        """Return the moment before which no correction is still to come."""
        return math.inf


class Wrapper(Source):
    """A source that changes what another one yields."""

    def __init__(self, inner: Source) -> None:
        super().__init__(inner.signal, inner.caveats, start=inner.start, end=inner.end)
        self._inner = inner
        self.is_hourly = inner.is_hourly

    @property
    @override
    def unrecorded(self) -> Sequence[Stretch]:
        return self._inner.unrecorded

    @override
    def is_restart(self, moment: float) -> bool:
        return self._inner.is_restart(moment)


class Joined(Wrapper):
    """An older source, and then a newer one from where that stops. Nothing counts twice."""

    def __init__(self, older: Source, newer: Source) -> None:
        super().__init__(newer)
        self._older = older
        self.start = newer.start if older.start is None else older.start
        self.is_hourly |= older.is_hourly

    @override
    def pieces(self, signals: Sequence[Signal], start: float, end: float) -> Iterator[Piece]:
        if self._older.start is not None:
            yield from self._older.pieces(signals, start, end)
            start = self._older.end
        if self._inner.start is not None:
            yield from self._inner.pieces(signals, max(start, self._inner.start), end)


def add_up(
    source: Source,
    builders: Sequence[SeriesBuilder],
    *,
    stops_when_full: bool = False,
    watch: Callable[[Piece], None] | None = None,
) -> Coverage:
    """Run through a source once. It may stop when the first builder keeps no more buckets."""
    assert source.start is not None
    for builder in builders:
        builder.bucketer.expect(source.unrecorded, source.is_restart)
    signals = list(dict.fromkeys(builder.signal for builder in builders))
    has_states = has_statistics = False
    hourly_until = None
    for piece in chain(source.pieces(signals, source.start, source.end), [End()]):
        for builder in builders:
            _feed(builder, piece)
        if watch:
            watch(piece)
        match piece:
            case Opening():
                has_states = True
            case Span() | Correction():
                has_statistics = True
                if isinstance(piece, Span) and not piece.is_stand_in:
                    hourly_until = piece.end
        full_at = builders[0].bucketer.overflow_from if stops_when_full else None
        if full_at and isinstance(piece, Span | Changes) and source.settled_until >= full_at:
            break
    origin = Origin.STATES
    if has_statistics:
        origin = Origin.MIXED if has_states else Origin.STATISTICS
    return Coverage(start=source.start, origin=origin, hourly_until=hourly_until)


def _feed(builder: SeriesBuilder, piece: Piece) -> None:
    bucketer = builder.bucketer
    match piece:
        case Changes():
            builder.add(piece.batch, piece.readings[builder.signal])
            for moment, miscount in piece.miscounts:
                builder.correct(moment, 0, miscount)
        case Span():
            bucketer.add_span(piece.row, piece.start, piece.end)
        case Opening():
            value, last_valid, is_absent = piece.values[builder.signal]
            bucketer.begin(piece.time, value, last_valid)
            if is_absent:
                bucketer.mark_absent()
        case Correction():
            builder.correct(*piece)
        case End():
            bucketer.finish()
