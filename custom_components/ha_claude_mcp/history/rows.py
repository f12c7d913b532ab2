"""The rows of a reply: as many as one page could hold."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice, repeat
from typing import Any

from ..common.replies import MAX_REPLY_CHARACTERS, size_of
from ..common.secrets import is_secret
from .query import Query
from .signal import Signal
from .states import Attributes
from .subject import Subject
from .window import tick_at_or_before

MAX_ATTRIBUTE_CHARACTERS = 4000


@dataclass(slots=True)
class Rows:
    """Rows, and the place where a later page would pick up at each."""

    rows: list[Any] = field(default_factory=list)
    places: list[tuple[float, int]] = field(default_factory=list)
    # Where the rows that were not read begin.
    rest: tuple[float, int] | None = None
    notes: list[str] = field(default_factory=list)


def read_rows(subject: Subject, signal: Signal, query: Query, skip: int | None) -> Rows:
    """Read rows from the subject's start. `skip` is given when a page continues another."""
    result, room = Rows(), MAX_REPLY_CHARACTERS
    place = (subject.start, skip - 1) if skip is not None else (0.0, 0)
    for moment, text, attributes in islice(_rows(subject, signal, query, skip is None), skip, None):
        row: dict[str, Any] = {
            "state": text,
            "last_changed": query.window.iso(moment or subject.states_from or 0),
        }
        if moment is None:
            row["initial"] = True
        else:
            # Rows can share a timestamp, so a place also counts those already given.
            tick = tick_at_or_before(moment)
            place = (tick, place[1] + 1 if tick == place[0] else 0)
        if room < 0:
            result.rest = place
            break
        is_first = skip is None and not result.rows
        if is_first and attributes is None and subject.first_row:
            attributes = subject.first_row.attributes
        if attributes is not None and (is_first or not query.minimal):
            row["attributes"] = _shown(attributes, signal, result.notes)
        result.rows.append(row)
        result.places.append((0.0, 0) if is_first else place)
        room -= size_of(row) + 1
    return result


def _rows(
    subject: Subject, signal: Signal, query: Query, with_initial: bool
) -> Iterator[tuple[float | None, str, Attributes | None]]:
    if subject.states_from is None:
        return
    opening = subject.reader.before(subject.states_from)
    previous = signal.text(opening) if opening else None
    if opening and previous is not None and with_initial:
        yield None, previous, opening.attributes
    keeps_repeats = not query.minimal and not query.significant_only
    if query.minimal and not signal.needs_attributes:
        batches = subject.reader.changes(subject.states_from, subject.end)
    else:
        batches = subject.updates()
    for batch in batches:
        columns = (batch.times, signal.texts(batch), batch.attributes or repeat(None))
        for moment, text, attributes in zip(*columns, strict=False):
            if keeps_repeats or text != previous:
                yield moment, text, attributes
            previous = text


def _shown(attributes: Attributes, signal: Signal, notes: list[str]) -> dict[str, Any]:
    shown = {key: value for key, value in attributes.items() if not is_secret(key)}
    if signal.converts:
        shown["unit_of_measurement"] = signal.unit
    if (excess := size_of(shown) - MAX_ATTRIBUTE_CHARACTERS) > 0:
        sizes = {key: size_of({key: value}) - 1 for key, value in shown.items()}
        for key in sorted(sizes, key=sizes.__getitem__, reverse=True):
            if excess > 0:
                excess -= sizes[key]
                del shown[key]
        notes[:] = ["The largest attributes were left out of rows that were too long."]
    return shown
