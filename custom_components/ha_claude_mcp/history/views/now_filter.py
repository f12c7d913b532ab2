"""Applies `state`, `above` and `below` to present values, and says what they may be hiding."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import islice

from homeassistant.const import STATE_UNKNOWN
from homeassistant.core import State

from ...common.replies import count_fitting
from ...common.text import listed
from ...common.validators import to_number
from ...home.bounds import BoundUnits, number_in
from ...home.conditions import GAP_STATES, Threshold, state_key
from ...home.listing import Listing
from ...home.redact import is_secret
from ...home.states import all_words, says_low, word_meant
from ...home.things import fixed_states, thing_of
from ...home.units import unit_in
from ...home.values import Value
from ..caveats import shortened
from ..models import Query
from ..records import Since

_NAMES_ROOM = 500
_MOST_WORDS = 12


@dataclass(slots=True)
class Reading:
    """An entity's present state, or the attribute that was asked for."""

    listing: Listing
    state: State
    # None for an attribute that has no value at the moment.
    value: str | None
    is_attribute: bool = False
    # A thermostat's temperature or humidity, which is shown and judged in place of its mode.
    measured: Value | None = None
    # These are filled in only for the rows of a page.
    since: Since | None = None
    detail: str | None = None

    @property
    def unit(self) -> str | None:
        """Return the value's unit. That of an attribute is not known."""
        return None if self.is_attribute else unit_in(self.state.attributes)

    @property
    def device_class(self) -> str | None:
        """Return the entity's device class, for which its kind may stand in."""
        return self.listing.class_meant

    @property
    def typed(self) -> Value:
        """Return what a row shows, and a bound judges."""
        return self.measured or Value(self.value or "", self.unit, self.device_class)


class Doubt(Enum):
    """Why an entity that was left out may still be one that the caller is looking for."""

    NOTABLE_STATE = auto()
    NO_VALUE = auto()
    NEVER_IN_STATE = auto()
    NO_NUMBER = auto()
    OTHER_UNIT = auto()
    NO_ATTRIBUTE = auto()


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
_UNSUITED = (Doubt.NEVER_IN_STATE, Doubt.NO_NUMBER, Doubt.NO_ATTRIBUTE)


@dataclass(slots=True)
class Filtered:
    """What passes a query's filters, and what else is to be said."""

    kept: list[Reading] = field(default_factory=list)
    doubts: defaultdict[Doubt, list[Reading]] = field(default_factory=lambda: defaultdict(list))
    # The units that the bounds were taken to be in.
    bound_units: set[str] = field(default_factory=set)
    has_converted: bool = False
    # Those that plainly do not pass.
    rejected_count: int = 0
    # If nothing passed: the values of entities whose states are an open set.
    other_values: Counter[str] = field(default_factory=Counter)


def apply_filters(readings: list[Reading], query: Query, *, temperature_unit: str) -> Filtered:
    """Keep the readings that are in one of the query's states or beyond its bounds."""
    if not query.states and not query.threshold:
        return Filtered(kept=readings)
    bounds = query.threshold.bounds if query.threshold else []
    values = (reading.typed for reading in readings) if bounds else ()
    return _Filter(query, BoundUnits(bounds, temperature_unit, values, may_grow=False)).run(
        readings
    )


class _Filter:
    def __init__(self, query: Query, units: BoundUnits) -> None:
        self._wanted = _WantedStates(query.states) if query.states else None
        self._threshold = query.threshold
        self._reads_state = not query.attribute
        self._units = units
        self._result = Filtered()

    def run(self, readings: list[Reading]) -> Filtered:
        for reading in readings:
            verdict = False if reading.value is None else self._judge(reading, reading.value)
            if isinstance(verdict, Doubt):
                self._result.doubts[verdict].append(reading)
            elif verdict:
                self._result.kept.append(reading)
            else:
                self._result.rejected_count += 1
        return self._result

    def _judge(self, reading: Reading, value: str) -> bool | Doubt:
        wanted, state = self._wanted, reading.state
        if wanted and wanted.has(value):
            return True
        if value in GAP_STATES:
            # These are unknown until their first use, which is no fault.
            is_momentary = thing_of(state.entity_id).is_momentary or state.domain == "image"
            is_unused = value == STATE_UNKNOWN and is_momentary
            return False if is_unused else Doubt.NO_VALUE
        by_state = self._judge_state(wanted, reading, value) if wanted else None
        if by_state is True or not self._threshold:
            return by_state or False
        by_bounds = self._judge_bounds(self._threshold, reading, value)
        return by_state if by_bounds is Doubt.NO_NUMBER and by_state is not None else by_bounds

    def _judge_state(self, wanted: _WantedStates, reading: Reading, value: str) -> bool | Doubt:
        if self._reads_state:
            if wanted.means(reading):
                return True
            if wanted.nearly_means(reading.state):
                return Doubt.NOTABLE_STATE
            if (can_match := wanted.can_match(reading)) is not None:
                return False if can_match else Doubt.NEVER_IN_STATE
        self._result.other_values[value] += 1
        return False

    def _judge_bounds(self, threshold: Threshold, reading: Reading, value: str) -> bool | Doubt:
        device_class = reading.device_class
        is_low = says_low(device_class, value)
        is_low_flag = device_class == "battery" and reading.state.domain == "binary_sensor"
        if (is_low or is_low_flag) and self._reads_state and threshold.below is not None:
            return is_low
        if to_number((typed := reading.typed).text) is None:
            return Doubt.NO_NUMBER
        unit = self._units.unit_for(typed)
        if (number := number_in(unit, typed)) is None:
            return Doubt.OTHER_UNIT
        if unit:
            self._result.has_converted |= unit != typed.unit
            self._result.bound_units.add(unit)
        return threshold.holds(number)


class _WantedStates:
    """The words of `state`."""

    def __init__(self, words: Sequence[str]) -> None:
        self._keys = set(map(state_key, words))
        self._wants_only_gaps = self._keys <= GAP_STATES

    def has(self, value: str) -> bool:
        """Tell whether a value is one of the words."""
        return state_key(value) in self._keys

    def means(self, reading: Reading) -> bool:
        """Tell whether a word is another way to say this state, as `open` is for `on`."""
        state, device_class = reading.state, reading.device_class
        return bool(
            word_meant(self._keys, state.entity_id, device_class, state.state, reading.unit)
        )

    def nearly_means(self, state: State) -> bool:
        """Tell whether someone who asked for these words would want to hear of this state."""
        is_undone = (state.domain, state.state) == ("lock", "unlocked") and "open" in self._keys
        return is_undone or state.state in thing_of(state.entity_id).unsettled

    def can_match(self, reading: Reading) -> bool | None:
        """Tell whether an entity can ever be in a wanted state; None if its states are open."""
        if self._wants_only_gaps:
            return True
        if (possible := fixed_states(reading.state)) is None:
            return None
        return any(map(self.has, all_words(reading.listing.id, reading.device_class, possible)))


def filter_notes(filtered: Filtered, query: Query) -> Iterator[str]:
    """Name the entities that a filter may be hiding, and say how it was read."""
    for doubt, (reason, advice) in _DOUBTS.items():
        readings = filtered.doubts.get(doubt, [])
        # If the question suits only a few of those selected, the others were just swept up.
        are_swept_up = (
            filtered.kept and len(readings) > len(filtered.kept) + filtered.rejected_count
        )
        if readings and not (are_swept_up and doubt in _UNSUITED):
            yield f"{reason}: {_listed(readings, advice)}"
    if not filtered.kept and (lacking := filtered.doubts.get(Doubt.NO_ATTRIBUTE)):
        names = Counter(str(key) for reading in lacking for key in reading.state.attributes)
        yield f"Their attributes include: {_commonest(names, without_secrets=True)}."
    if not filtered.kept and filtered.other_values:
        yield f"None is in such a state. Present values: {_commonest(filtered.other_values)}."
    elif not filtered.kept and filtered.rejected_count:
        yield f"{filtered.rejected_count:,} checked, and none of those passes the filter."
    if query.states and query.threshold and filtered.kept:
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
    return f"{listed(texts, total=len(readings))} ({kinds}). {advice}".rstrip()


def _described(reading: Reading) -> str:
    name = shortened(reading.listing.name, 60)
    unit = None if reading.value in GAP_STATES else reading.unit
    value = shortened(" ".join(filter(None, (reading.value, unit))), 40)
    return f"{name} ({reading.listing.id}{': ' if value else ''}{value})"


def _commonest(counts: Counter[str], *, without_secrets: bool = False) -> str:
    words = (word for word, _ in counts.most_common() if not (without_secrets and is_secret(word)))
    shown = [shortened(word, 30) for word in islice(words, _MOST_WORDS)]
    return ", ".join(shown) + (", ..." if len(counts) > _MOST_WORDS else "")
