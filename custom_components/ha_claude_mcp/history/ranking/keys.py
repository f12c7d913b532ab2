"""Finds the figure that `sort` names in an entity's entry, as the reply shows it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
import re
from typing import Any

from ...common.errors import RefusedError, quote
from ...common.text import Text
from ...home.units import conversion
from ..models import OTHER_STATES, EntityHistory, Query
from .order import Order
from .scale import Unit

type Body = Mapping[str, Any]

SUMMARY = "summary"
DIFFERENCE = "compared.difference"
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
# What a bare `count` or `seconds` is about.
_ACTIVE_STATES = {
    "cover": "open",
    "valve": "open",
    "lock": "unlocked",
    "person": "home",
    "device_tracker": "home",
    "media_player": "playing",
    "vacuum": "cleaning",
}
_IN_OWN_UNIT = ("mean", "min", "max", "first", "last", "change")
_MAIN_FIGURES = ("change", "mean", "count", "runs.count")


@dataclass(frozen=True, slots=True, kw_only=True)
class Figure:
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
        if part != SUMMARY and not query.compare:
            raise RefusedError(Text("sort.needs_compare", name=quote(order.name)))
        if name.startswith("threshold.") and not query.threshold:
            raise RefusedError(Text("sort.needs_threshold", name=quote(order.name)))
        return cls(part, name)

    def spelled(self, path: str) -> str:
        """Return the full name of a path in this key's part."""
        return path if self.part == SUMMARY else f"{self.part.removeprefix('compared.')}.{path}"

    def figures_in(self, body: Body) -> dict[str, Any]:
        """Return the numbers and times of this key's part of an entry, by dotted path."""
        for step in self.part.split("."):
            body = body.get(step) or {}
        return dict(_flatten(body))

    def find(self, history: EntityHistory, body: Body) -> Figure | None:
        """Return an entity's figure, or None if its entry has no such key."""
        figures = self.figures_in(body)
        paths = list(self._paths(history))
        if path := next((path for path in paths if path in figures), None):
            value = figures[path]
            if isinstance(value, datetime):
                return Figure(path=path, value=value.timestamp(), unit=Unit(), is_time=True)
            unit = _unit_of(path, history, body)
            if self.name == "energy_kwh" and value and (to_kwh := conversion(unit.symbol, "kWh")):
                value = to_kwh(value)
            return Figure(
                path=path, value=value, unit=Unit("kWh") if self.name == "energy_kwh" else unit
            )
        return self._never_in_state(paths[-1], figures)

    def _paths(self, history: EntityHistory) -> Iterator[str]:
        """Yield what the name may stand for in an entity's summary, the likeliest first."""
        name = self.name
        active = _ACTIVE_STATES.get(history.id.partition(".")[0], "on")
        if not name:
            yield from (*_MAIN_FIGURES, f"states.{active}.seconds")
            return
        yield name
        if name in _TOTALS:
            yield from (f"runs.{name}", f"threshold.{name}", f"states.{active}.{name}")
        elif name == "cost":
            yield "estimated_cost"
        elif name == "energy_kwh":
            if history.unit and conversion(history.unit, "kWh"):
                yield "change"
        elif name not in _IN_OWN_UNIT and (found := _STATE_TOTAL.fullmatch(name)):
            yield from (f"attributes.{name}", f"attributes.{name}.mean")
            total = "seconds" if found[2] in (None, "time") else found[2]
            yield f"states.{found[1]}.{total}"

    def _never_in_state(self, path: str, figures: Mapping[str, Any]) -> Figure | None:
        states = {key.split(".")[1] for key in figures if key.startswith("states.")}
        if not path.startswith("states.") or not states or OTHER_STATES in states:
            return None
        is_known = states | {path.split(".")[1]} == {"on", "off"}
        value = None if path.endswith("_at") else 0
        unit = Unit("s" if path.endswith("seconds") else None)
        return Figure(path=path, value=value, unit=unit, is_assumed=not is_known)


def _flatten(body: Body, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in body.items():
        path = prefix + key.lower().replace(" ", "_")
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{path}.")
        elif isinstance(value, int | float | None):
            yield path, value
        elif path.endswith(("_at", "_since")):
            yield path, datetime.fromisoformat(value)


def _unit_of(path: str, history: EntityHistory, body: Body) -> Unit:
    *parents, leaf = path.split(".")
    if leaf.endswith("seconds"):
        return Unit("s")
    if leaf.endswith("cost"):
        return Unit(body[SUMMARY].get("currency"))
    if leaf == "energy_kwh":
        return Unit("kWh")
    if leaf not in _IN_OWN_UNIT:
        return Unit()
    units = {series.attribute: series.unit for series in history.attribute_series}
    return Unit(units.get(parents[-1]) if parents else history.unit)
