"""The stretch of time that a question is about."""

from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
import math

from ..common.clock import DAY
from ..common.errors import RefusedError
from ..common.text import Text
from ..common.times import local_iso, parse_time

TICK = 1e-6
FIVE_MINUTES = 300


def to_datetime(moment: float) -> datetime:
    """Return a moment as the recorder takes it."""
    return datetime.fromtimestamp(moment, UTC)


def on_tick(moment: float) -> float:
    """Round to a moment that the recorder can be asked about: a whole microsecond."""
    return to_datetime(moment).timestamp()


def tick_at_or_before(moment: float) -> float:
    """Round down to a whole microsecond."""
    return nearest if (nearest := on_tick(moment)) <= moment else on_tick(nearest - TICK)


def tick_after(moment: float) -> float:
    """Return the first whole microsecond after a moment."""
    return on_tick(tick_at_or_before(moment) + TICK)


def whole_second(moment: float) -> int:
    """Cut a moment to the second that a reply shows."""
    return math.floor(on_tick(moment))


@dataclass(frozen=True, slots=True)
class Window:
    """[start, end), in seconds since 1970."""

    start: float
    end: float
    zone: tzinfo

    def is_off_the_hour(self, moment: float) -> bool:
        """Tell whether local hours begin inside those of UTC, which statistics follow."""
        return datetime.fromtimestamp(moment - moment % 3600, self.zone).minute != 0

    def iso(self, moment: float) -> str:
        """Write a moment in the home's time."""
        return local_iso(moment, self.zone)


def read_window(
    start_text: str | None, end_text: str | None, now: float, zone: tzinfo, seconds: float = DAY
) -> tuple[Window, float | None]:
    """Return the window, `seconds` long by default, and its end if that was brought back to now."""

    def read(name: str, text: str) -> float:
        try:
            return parse_time(text, now, zone)
        except RefusedError as err:
            raise RefusedError(Text("join.labelled", label=name, text=err)) from None

    end = read("end_time", end_text) if end_text else now
    start = read("start_time", start_text) if start_text else end - seconds
    if start > now:
        raise RefusedError(
            Text(
                "history.starts_in_future",
                start=local_iso(start, zone),
                now=local_iso(now, zone),
                zone=zone,
            )
        )
    if start >= end:
        raise RefusedError(
            Text("history.start_after_end", start=local_iso(start, zone), end=local_iso(end, zone))
        )
    # A window that runs to now includes this very moment.
    last = tick_after(now) if end >= now else on_tick(end)
    return Window(on_tick(start), last, zone), end if end > now else None
