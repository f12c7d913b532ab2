"""Says what the filters of the `now` view left out or assumed."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from ...common.replies import count_fitting
from ...home.conditions import GAP_STATES
from ...home.redact import is_secret
from ..models import Query
from ..views.now_filter import Doubt, Filtered, Reading
from .texts import shortened

_NAMES_ROOM = 500
_MOST_WORDS = 12
# In order of importance: why they were left out, and how to see the rest.
_DOUBTS = {
    Doubt.NOTABLE_STATE: ("Not in rows, but in a state that may matter", "Add those to state."),
    Doubt.NO_VALUE: (
        "Not in rows, because their value is not known",
        "state=unavailable,unknown lists them.",
    ),
    Doubt.NEVER_IN_STATE: (
        "Not in rows, because they never have such a state",
        "Ask without state.",
    ),
    Doubt.OTHER_UNIT: ("Not compared, because of their unit", "Ask without above and below."),
    Doubt.NO_NUMBER: (
        "Not compared, because their value is no number (attribute may name one)",
        "Ask without above and below.",
    ),
    Doubt.NO_ATTRIBUTE: ("Not in rows, because they lack this attribute now", ""),
}


def filter_notes(filtered: Filtered, query: Query) -> Iterator[str]:
    """Name the entities that a filter may be hiding, and say how it was read."""
    for doubt, (reason, advice) in _DOUBTS.items():
        if readings := filtered.doubts.get(doubt):
            yield f"{reason}: {_listed(readings, advice)}"
    if not filtered.kept and (lacking := filtered.doubts.get(Doubt.NO_ATTRIBUTE)):
        names = Counter(str(key) for reading in lacking for key in reading.state.attributes)
        yield f"Their attributes include: {_commonest(names, without_secrets=True)}."
    if not filtered.kept and filtered.other_values:
        yield f"None is in such a state. Present values: {_commonest(filtered.other_values)}."
    elif not filtered.kept and filtered.rejected_count:
        yield f"{filtered.rejected_count:,} checked, and none of those passes the filter."
    if query.states and query.threshold:
        yield "Rows are in one of the states, or beyond the bounds."
    units = _commonest(Counter(sorted(filtered.bound_units)))
    if len(filtered.bound_units) > 1:
        yield f"Units differ: {query.threshold} was applied in each of {units}. Narrow by class:."
    elif filtered.has_converted:
        yield f"Units differ: values were compared in {units}, and rows show their own."


def _listed(readings: list[Reading], advice: str) -> str:
    readings = sorted(readings, key=lambda item: (not item.listing.is_primary, item.listing.id))
    texts = list(map(_described, readings[:_MOST_WORDS]))
    texts = texts[: max(1, count_fitting(texts, _NAMES_ROOM))]
    if len(texts) == len(readings):
        return f"{', '.join(texts)}."
    rest = readings[len(texts) :]
    kinds = _commonest(Counter(reading.state.domain for reading in rest))
    return f"{', '.join(texts)} and {len(rest):,} more ({kinds}). {advice}".rstrip()


def _described(reading: Reading) -> str:
    name = shortened(reading.listing.name, 60)
    unit = None if reading.value in GAP_STATES else reading.unit
    value = shortened(" ".join(filter(None, (reading.value, unit))), 40)
    return f"{name} ({reading.listing.id}{': ' if value else ''}{value})"


def _commonest(counts: Counter[str], *, without_secrets: bool = False) -> str:
    words = (word for word, _ in counts.most_common() if not (without_secrets and is_secret(word)))
    shown = [shortened(word, 30) for word in islice(words, _MOST_WORDS)]
    return ", ".join(shown) + (", ..." if len(counts) > _MOST_WORDS else "")
