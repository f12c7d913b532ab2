"""Finds the figure that `sort` names among an entity's."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
import re

from ...common.errors import RefusedError, quote
from ...common.text import Text
from ...home.energy_items import DEVICES
from ...home.units import conversion
from ..compare.difference import compared_figures
from ..figures import Quantity, Result, active_state, figures_of, main_paths
from ..models import OTHER_STATES, EntityHistory, Query
from ..window import whole_second
from .order import Order, Unit

SUMMARY = "summary"
DIFFERENCE = "compared.difference"
_PERCENT = "percent"
_EARLIER = "compared.summary"
_PART = re.compile(
    r"(?:(?P<difference>(?:compared?[._ ])?(?:difference|diff|delta))"
    r"|(?P<earlier>compared(?:\.summary)?(?=\.))|summary(?=\.))(?:[._ ]|$)"
)
_SYNONYMS = {
    **dict.fromkeys(("avg", "average"), "mean"),
    **dict.fromkeys(("minimum", "lowest"), "min"),
    **dict.fromkeys(("maximum", "highest", "peak"), "max"),
    **dict.fromkeys(("energy", "kwh"), "energy_kwh"),
    **dict.fromkeys(("use", "used", "usage", "consumption", "total", "sum"), "change"),
    **dict.fromkeys(("duration", "time"), "seconds"),
    **dict.fromkeys(("runs", "run_count", "runs_count"), "runs.count"),
    **dict.fromkeys(
        ("threshold", "threshold_time", "threshold_seconds", "time_above", "time_below"),
        "threshold.seconds",
    ),
    "threshold_count": "threshold.count",
    "unavailable": "unavailable_seconds",
}
_TOTALS = ("longest_seconds", "seconds", "count", "longest_at", "last_at")
_STATE_TOTAL = re.compile(rf"(?:states?\.)?(.+?)(?:[._]({'|'.join(_TOTALS)}|time))?")
_IN_OWN_UNIT = ("mean", "min", "max", "first", "last", "change")


@dataclass(frozen=True, slots=True, kw_only=True)
class Score:
    """What one entity is ranked by."""

    path: str
    # None if the window holds no value. A time is in seconds since 1970.
    value: float | None
    unit: Unit
    is_time: bool = False
    # A zero for a state that the entity was never in, and that may not be one of its states.
    is_assumed: bool = False


@dataclass(frozen=True, slots=True)
class SortKey:
    """A key of the summary, of the earlier summary or of their difference."""

    part: str
    # Empty for each entity's main figure.
    name: str

    @classmethod
    def of(cls, order: Order, query: Query) -> SortKey:
        """Read a key leniently, and refuse one that needs an argument which is missing."""
        part, name = SUMMARY, order.name
        if found := _PART.match(name):
            part = DIFFERENCE if found["difference"] else _EARLIER if found["earlier"] else SUMMARY
            name = name[found.end() :]
        name = name.replace(" ", "_")
        name = _SYNONYMS.get(name, name)
        if name == "change" and DEVICES in query.items:
            # Some appliances have only a power sensor.
            name = "energy_kwh"
        if name == _PERCENT:
            part = DIFFERENCE
        if part != SUMMARY and not query.compare:
            raise RefusedError(Text("sort.needs_compare", name=quote(order.name)))
        if name.startswith("threshold.") and not query.threshold:
            raise RefusedError(Text("sort.needs_threshold", name=quote(order.name)))
        return cls(part, name)

    def spelled(self, path: str) -> str:
        """Return the full name of a path in this key's part."""
        if path == _PERCENT:
            return f"compared.{path}"
        return path if self.part == SUMMARY else f"{self.part.removeprefix('compared.')}.{path}"

    def figures_in(self, history: EntityHistory) -> dict[str, Result]:
        """Return the numbers and times in this key's part, by dotted path in lower case."""
        if self.part == SUMMARY:
            results = figures_of(history)
        else:
            compared = compared_figures(history)
            results = compared.difference if self.part == DIFFERENCE else compared.earlier
            if self.name == _PERCENT and results:
                results = {(_PERCENT,): Result(compared.percent, Quantity.PERCENT, "%", True)}
        return {
            ".".join(path).lower().replace(" ", "_"): result
            for path, result in results.items()
            if result.quantity is not Quantity.TEXT
        }

    def find(self, history: EntityHistory, figures: Mapping[str, Result]) -> Score | None:
        """Return an entity's score among its figures, or None if it has no such key."""
        paths = list(self._paths(history))
        if (path := next((path for path in paths if path in figures), None)) is None:
            return self._never_in_state(paths[-1], figures)
        value, quantity, unit, _ = figures[path]
        if quantity is Quantity.TIME:
            return Score(path=path, value=value and whole_second(value), unit=Unit(), is_time=True)
        if self.name == "energy_kwh":
            to_kwh = conversion(unit, "kWh")
            value, unit = to_kwh(value) if value and to_kwh else value, "kWh"
        return Score(path=path, value=value, unit=Unit(unit))

    def _paths(self, history: EntityHistory) -> Iterator[str]:
        """Yield what the name may stand for in an entity's summary, the likeliest first."""
        name = self.name
        if not name:
            yield from map(".".join, main_paths(history))
            return
        yield name
        if name in _TOTALS:
            yield from (
                f"runs.{name}",
                f"threshold.{name}",
                f"states.{active_state(history)}.{name}",
            )
        elif name == "cost":
            yield "estimated_cost"
        elif name == "mean":
            yield "mean_watts"
        elif name == "energy_kwh":
            if history.unit and conversion(history.unit, "kWh"):
                yield "change"
        elif name not in _IN_OWN_UNIT and (found := _STATE_TOTAL.fullmatch(name)):
            yield from (f"attributes.{name}", f"attributes.{name}.mean")
            total = "seconds" if found[2] in (None, "time") else found[2]
            yield f"states.{found[1]}.{total}"

    def _never_in_state(self, path: str, figures: Mapping[str, Result]) -> Score | None:
        states = {key.split(".")[1] for key in figures if key.startswith("states.")}
        if not path.startswith("states.") or not states or OTHER_STATES in states:
            return None
        is_known = states | {path.split(".")[1]} == {"on", "off"}
        value = None if path.endswith("_at") else 0
        unit = Unit("s" if path.endswith("seconds") else None)
        return Score(path=path, value=value, unit=unit, is_assumed=not is_known)
