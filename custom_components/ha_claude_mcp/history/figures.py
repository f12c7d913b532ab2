"""The one table of figures. Summaries, comparisons and rankings all take theirs from it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass
from enum import StrEnum, auto
from functools import partial
from itertools import groupby
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple, cast

from homeassistant.const import STATE_HOME, STATE_OFF, STATE_ON

from ..common.replies import Reply
from ..home.things import thing_of
from .caveats import shortened
from .models import (
    OTHER_STATES,
    Cost,
    Counted,
    EntityHistory,
    Estimate,
    Kind,
    MeasurementSummary,
    MeterSummary,
    Occurrences,
    Origin,
    Series,
    StatesSummary,
    StatesValues,
    StateTotals,
)
from .records import Since
from .window import FIVE_MINUTES, Window

MAX_SHOWN_STATES = 16

# The keys that lead to a figure in a summary, such as ("states", "on", "seconds").
type Path = tuple[str, ...]


def significant(value: float, digits: int = 6) -> float:
    """Keep so many significant digits, and drop a needless `.0`."""
    short = float(f"{value:.{digits}g}")
    return int(short) if short.is_integer() and abs(short) < 2**53 else short


def as_recorded(value: float) -> float:
    """Keep a recorded value as it is. One with an endless tail was computed, so shorten it."""
    exact = significant(value, 10)
    return exact if abs(exact - value) <= 1e-13 * abs(value) else significant(value)


def shown_mean(mean: float, kind: Kind) -> float:
    """Round a mean."""
    return _shown_angle(mean) if kind is Kind.DIRECTION else significant(mean)


def _shown_angle(degrees: float) -> float:
    return significant(round(degrees, 3) % 360)


def shown_change(change: float, digits: int = 6) -> float:
    """Round an amount. Differences of large readings leave noise in the last digits."""
    return significant(round(change, 9), digits)


def shown_cost(amount: float | None) -> float | None:
    """Round money to hundredths, or to three digits if it is less than 1."""
    if amount is None:
        return None
    return round(amount, 2) if abs(amount) >= 1 else significant(round(amount, 6), 3)


def cost_key(cost: Cost) -> str:
    """Return the name of the summary's key, and of the buckets' column."""
    return "estimated_cost" if cost.is_estimated else "cost"


@dataclass(frozen=True, slots=True)
class StateGroup:
    """The states that are shown under one name."""

    members: Mapping[str, StateTotals]

    @property
    def totals(self) -> StateTotals:
        """Return the totals of all the states together."""
        members = self.members.values()
        if len(members) == 1:
            return next(iter(members))
        longest = max(members, key=lambda item: item.longest_seconds)
        last_times = [item.last_at for item in members if item.last_at is not None]
        return StateTotals(
            seconds=sum(item.seconds for item in members),
            count=sum(item.count for item in members),
            longest_seconds=longest.longest_seconds,
            longest_at=longest.longest_at,
            last_at=max(last_times, default=None),
        )

    def in_bucket(self, values: object) -> tuple[int, int]:
        """Return the whole seconds and the count in a bucket with these values."""
        if not isinstance(values, StatesValues):
            return 0, 0
        seconds, count = 0.0, 0
        for state in self.members:
            seconds += values.seconds.get(state, 0)
            count += values.counts.get(state, 0)
        return round(seconds), count


def state_groups(series: Series) -> dict[str, StateGroup]:
    """Return a series' states by the name shown. The briefest of very many share one name."""
    states = series.summary.states if isinstance(series.summary, StatesSummary) else {}
    ranked = sorted(states, key=lambda state: -states[state].seconds)
    # A few of very many times say nothing, and each would take two columns.
    are_times = series.occurrences is not None and series.attribute is None
    shown = 0 if are_times and len(ranked) > MAX_SHOWN_STATES else MAX_SHOWN_STATES
    members: dict[str, dict[str, StateTotals]] = {}
    for rank, state in enumerate(ranked):
        name = shortened(state, 100) if rank < shown else OTHER_STATES
        members.setdefault(name, {})[state] = states[state]
    return {name: StateGroup(members[name]) for name in sorted(members)}


class Quantity(StrEnum):
    """What a figure measures, which gives its unit."""

    # In the unit of its series. An angle's differences go the short way round.
    VALUE = auto()
    ANGLE = auto()
    SECONDS = auto()
    KWH = auto()
    WATTS = auto()
    MONEY = auto()
    # Money for each unit of its series.
    PRICE = auto()
    PERCENT = auto()
    COUNT = auto()
    # In seconds since 1970.
    TIME = auto()
    TEXT = auto()


class Part[T](NamedTuple):
    """A record that some figures are taken from. If it is None, they are all null."""

    record: T | None
    path: Path = ()
    # It is whole enough to be set against another window's.
    is_comparable: bool = True


type Parts[T] = Iterator[Part[T]]


@dataclass(frozen=True, slots=True)
class Figure[T]:
    """One key of a summary."""

    key: str
    applies_to: Callable[[EntityHistory, Series], Parts[T]]
    get: Callable[[T], Any]
    quantity: Quantity
    rounding: Callable[[float], float | None] | None = None
    _: KW_ONLY
    is_compared: bool = True
    # The key is left out where it would be null.
    is_optional: bool = False


class Result(NamedTuple):
    """A figure of one entity, rounded as it is shown."""

    value: Any
    quantity: Quantity
    unit: str | None
    # It is a number that means something beside another window's.
    is_comparable: bool


type Results = dict[Path, Result]


def _time_values(_: EntityHistory, series: Series) -> Parts[Series]:
    if series.ends:
        yield Part(series)


def _presses(_: EntityHistory, series: Series) -> Parts[Occurrences]:
    if series.occurrences and series.occurrences.counted is Counted.MOMENTS:
        yield Part(series.occurrences)


def _runs(history: EntityHistory, series: Series) -> Parts[tuple[int | None, float | None]]:
    if (found := series.occurrences) and (runs := history.runs):
        are_missing = bool(runs.excluded_event or runs.missing_run_at)
        is_unknown = not found.count and (are_missing or runs.are_all_purged)
        yield Part((None if is_unknown else found.count, found.last_at), ("runs",), not are_missing)


def _measurements(_: EntityHistory, series: Series) -> Parts[MeasurementSummary]:
    if series.kind is Kind.MEASUREMENT:
        yield Part(cast(MeasurementSummary | None, series.summary))


def _directions(_: EntityHistory, series: Series) -> Parts[MeasurementSummary]:
    if series.kind is Kind.DIRECTION:
        yield Part(cast(MeasurementSummary | None, series.summary))


def _meters(_: EntityHistory, series: Series) -> Parts[MeterSummary]:
    if series.kind.is_meter:
        yield Part(cast(MeterSummary | None, series.summary), is_comparable=not series.is_price)


def _lapses(history: EntityHistory, _: Series) -> Parts[EntityHistory]:
    if history.counted_from or history.counted_until:
        yield Part(history)


def _states(history: EntityHistory, series: Series) -> Parts[StateTotals]:
    are_times = series.occurrences and not series.attribute and not history.runs
    for name, group in state_groups(series).items():
        yield Part(group.totals, ("states", name), is_comparable=not are_times)


def _no_states(history: EntityHistory, series: Series) -> Parts[Series]:
    has_states = isinstance(series.summary, StatesSummary) and series.summary.states
    if series.kind is Kind.DISCRETE and not has_states and not history.members:
        yield Part(series)


def _prices(_: EntityHistory, series: Series) -> Parts[MeasurementSummary]:
    if series.is_price:
        yield Part(series.price)


def _dashboard_costs(history: EntityHistory, _: Series) -> Parts[Cost]:
    if (cost := history.cost) and not cost.is_estimated:
        yield Part(cost, is_comparable=not cost.is_partial)


def _estimated_costs(history: EntityHistory, _: Series) -> Parts[Cost]:
    if (cost := history.cost) and cost.is_estimated:
        yield Part(cost, is_comparable=not cost.is_partial)


def _prices_paid(history: EntityHistory, series: Series) -> Parts[float]:
    cost, summary = history.cost, series.summary
    used = (
        summary.change if isinstance(summary, MeterSummary) else getattr(summary, "energy_kwh", 0)
    )
    if cost and cost.amount is not None and not cost.is_partial and used and used > 0:
        # A quotient of medians is no median, so it and the shares are not compared.
        yield Part(cost.amount / used, is_comparable=False)


def _loads(history: EntityHistory, _: Series) -> Parts[float]:
    if history.mean_watts is not None:
        yield Part(history.mean_watts)


def _daily_changes(history: EntityHistory, series: Series) -> Parts[float]:
    days = history.counted_days or 0
    if days > 1 and isinstance(series.summary, MeterSummary) and not series.is_price:
        yield Part(series.summary.change / days)


def _group_energy(history: EntityHistory, series: Series) -> Parts[MeterSummary]:
    if history.members and series.unit == "kWh" and isinstance(series.summary, MeterSummary):
        yield Part(series.summary)


def _own_use(
    history: EntityHistory, series: Series, *, is_solar: bool
) -> Parts[tuple[float, float]]:
    own, summary = history.own_use, series.summary
    if own and own.is_solar is is_solar and isinstance(summary, MeterSummary):
        yield Part(None if own.kwh is None else (own.kwh, summary.change), is_comparable=False)


_own_solar = partial(_own_use, is_solar=True)
_own_supply = partial(_own_use, is_solar=False)


def _percent(share: tuple[float, float]) -> float | None:
    return significant(round(100 * share[0] / share[1], 1)) if share[1] > 0 else None


def _projected_changes(history: EntityHistory, _: Series) -> Parts[Estimate]:
    if history.projected and history.projected.change:
        yield Part(history.projected.change, ("projected",), is_comparable=False)


def _projected_costs(history: EntityHistory, _: Series) -> Parts[Estimate]:
    if history.projected and history.projected.cost:
        yield Part(history.projected.cost, ("projected",), is_comparable=False)


def _thresholds(_: EntityHistory, series: Series) -> Parts[StateTotals]:
    if found := series.threshold:
        yield Part(found.totals, ("threshold",), not round(found.uncertain_seconds))


def _recorded_states(history: EntityHistory, series: Series) -> Parts[Series]:
    if history.coverage.origin is not Origin.STATISTICS:
        yield Part(series, is_comparable=False)


def _drop_outs(history: EntityHistory, _: Series) -> Parts[Since]:
    if since := history.gaps.unavailable:
        yield Part(since)


def _missing_time(history: EntityHistory, series: Series) -> Parts[Series]:
    # The statistics behind an `energy:` meter are always a few minutes behind.
    if round(series.no_data_seconds) > (2 * FIVE_MINUTES if history.basis else 0):
        yield Part(series, is_comparable=False)


def _first_value(summary: MeasurementSummary) -> float:
    return significant(summary.first) if summary.first_is_mean else summary.first


def _reading(value: float) -> float:
    return significant(value, 10)


type _AppliesTo[T] = Callable[[EntityHistory, Series], Parts[T]]


def _extremes(
    of: _AppliesTo[MeasurementSummary], *, are_compared: bool = True
) -> list[Figure[MeasurementSummary]]:
    return [
        Figure("min", of, lambda item: item.min, _VALUE, as_recorded, is_compared=are_compared),
        Figure("min_at", of, lambda item: item.min_at, _TIME),
        Figure("max", of, lambda item: item.max, _VALUE, as_recorded, is_compared=are_compared),
        Figure("max_at", of, lambda item: item.max_at, _TIME),
    ]


def _ends(of: _AppliesTo[MeasurementSummary]) -> list[Figure[MeasurementSummary]]:
    return [
        Figure("first", of, _first_value, _VALUE, as_recorded, is_compared=False),
        Figure("last", of, lambda item: item.last, _VALUE, as_recorded, is_compared=False),
    ]


def _forecast(
    key: str, of: _AppliesTo[Estimate], quantity: Quantity, shown: Callable[[float], float | None]
) -> list[Figure[Estimate]]:
    return [
        Figure(key, of, attrgetter("value"), quantity, shown),
        Figure(f"{key}_range", of, lambda item: [shown(item.low), shown(item.high)], _TEXT),
    ]


def _totals(of: _AppliesTo[StateTotals]) -> list[Figure[StateTotals]]:
    return [
        Figure("seconds", of, lambda item: item.seconds, _SECONDS, round),
        Figure("count", of, lambda item: item.count, _COUNT),
        Figure("longest_seconds", of, lambda item: item.longest_seconds, _SECONDS, round),
        Figure("longest_at", of, lambda item: item.longest_at, _TIME),
        Figure("last_at", of, lambda item: item.last_at, _TIME),
    ]


_VALUE, _SECONDS, _COUNT = Quantity.VALUE, Quantity.SECONDS, Quantity.COUNT
_TIME, _TEXT, _MONEY = Quantity.TIME, Quantity.TEXT, Quantity.MONEY

# In the order of a summary's keys.
FIGURES: tuple[Figure[Any], ...] = (
    Figure("first", _time_values, lambda item: item.ends.first, _TEXT),
    Figure("last", _time_values, lambda item: item.ends.last, _TEXT),
    Figure("changes", _time_values, lambda item: item.occurrences.count, _COUNT),
    Figure("last_changed_at", _time_values, lambda item: item.occurrences.last_at, _TIME),
    Figure("count", _presses, lambda item: item.count, _COUNT),
    Figure("last_at", _presses, lambda item: item.last_at, _TIME),
    Figure("count", _runs, itemgetter(0), _COUNT),
    Figure("last_at", _runs, itemgetter(1), _TIME),
    Figure("mean", _measurements, lambda item: item.mean, _VALUE, significant),
    *_extremes(_measurements),
    *_ends(_measurements),
    Figure(
        "energy_kwh",
        _measurements,
        lambda item: item.energy_kwh,
        Quantity.KWH,
        significant,
        is_optional=True,
    ),
    Figure("mean", _directions, lambda item: item.mean, Quantity.ANGLE, _shown_angle),
    *_extremes(_directions, are_compared=False),
    *_ends(_directions),
    Figure("change", _meters, lambda item: item.change, _VALUE, shown_change),
    Figure(
        "dashboard_change",
        _meters,
        lambda item: item.change + item.miscount if item.miscount else None,
        _VALUE,
        shown_change,
        is_compared=False,
        is_optional=True,
    ),
    Figure("change_per_day", _daily_changes, float, _VALUE, partial(significant, digits=4)),
    Figure("energy_kwh", _group_energy, attrgetter("change"), Quantity.KWH, shown_change),
    Figure(
        "mean_watts",
        _loads,
        float,
        Quantity.WATTS,
        partial(significant, digits=4),
    ),
    Figure("counted_from", _lapses, attrgetter("counted_from"), _TIME, is_optional=True),
    Figure("counted_until", _lapses, attrgetter("counted_until"), _TIME, is_optional=True),
    Figure("first", _meters, lambda item: item.first, _VALUE, _reading, is_compared=False),
    Figure("last", _meters, lambda item: item.last, _VALUE, _reading, is_compared=False),
    *_totals(_states),
    Figure("states", _no_states, lambda _: {}, _TEXT),
    Figure("mean", _prices, lambda item: item.mean, _VALUE, significant),
    *_extremes(_prices),
    Figure("cost", _dashboard_costs, lambda item: item.amount, _MONEY, shown_cost),
    Figure(
        "dashboard_cost",
        _dashboard_costs,
        lambda item: item.amount + item.miscount if item.miscount else None,
        _MONEY,
        shown_cost,
        is_compared=False,
        is_optional=True,
    ),
    Figure("currency", _dashboard_costs, lambda item: item.currency, _TEXT),
    Figure("estimated_cost", _estimated_costs, lambda item: item.amount, _MONEY, shown_cost),
    Figure("currency", _estimated_costs, lambda item: item.currency, _TEXT),
    Figure("price_paid", _prices_paid, float, Quantity.PRICE, partial(significant, digits=4)),
    Figure("self_used", _own_solar, itemgetter(0), _VALUE, shown_change),
    Figure("self_used_percent", _own_solar, _percent, Quantity.PERCENT),
    Figure("self_sufficiency_percent", _own_supply, _percent, Quantity.PERCENT),
    *_forecast("change", _projected_changes, _VALUE, lambda value: significant(value, 4)),
    *_forecast("cost", _projected_costs, _MONEY, shown_cost),
    *_totals(_thresholds),
    Figure(
        "unavailable_seconds",
        _recorded_states,
        lambda item: item.unavailable_seconds,
        _SECONDS,
        round,
    ),
    Figure("unavailable_since", _drop_outs, lambda item: item.time, _TIME),
    Figure("no_data_seconds", _missing_time, lambda item: item.no_data_seconds, _SECONDS, round),
)
_GROUPS = [(of, tuple(figures)) for of, figures in groupby(FIGURES, attrgetter("applies_to"))]
# Of an attribute that comes with the state, such as a thermostat's temperature.
_ATTRIBUTE_GROUPS = [group for group in _GROUPS if group[0] in (_measurements, _states)]
_READINGS = (("first",), ("last",))
_BINARY = {STATE_ON, STATE_OFF}
_UNITS: dict[Quantity, str | None] = {
    Quantity.SECONDS: "s",
    Quantity.KWH: "kWh",
    Quantity.WATTS: "W",
    Quantity.PERCENT: "%",
}


def figures_of(history: EntityHistory) -> Results:
    """Return every figure that applies to an entity."""
    assert history.series
    results = dict(_results(history, history.series, _GROUPS, ()))
    for series in history.attribute_series:
        if series.summary and series.attribute:
            above = ("attributes", series.attribute)
            results.update(_results(history, series, _ATTRIBUTE_GROUPS, above))
    if history.members:
        # A group has no reading of its own.
        return {path: result for path, result in results.items() if path not in _READINGS}
    return results


def active_states(entity_id: str) -> tuple[str, ...]:
    """Return the states whose time is an entity's main figure."""
    thing = thing_of(entity_id)
    return (STATE_HOME,) if thing.is_tracked else thing.active


def active_state(history: EntityHistory) -> str:
    """Return the state that a bare count or time is about."""
    entity_id = next(iter(history.members), history.id)
    summary = history.series and history.series.summary
    if history.members and isinstance(summary, StatesSummary) and summary.states.keys() <= _BINARY:
        return STATE_ON
    return next(iter(active_states(entity_id)), STATE_ON)


def main_paths(history: EntityHistory) -> list[Path]:
    """Return where an entity's main figure may be, the likeliest first."""
    time_in_state = ("states", active_state(history), "seconds")
    costs: list[Path] = [("cost",), ("estimated_cost",)]
    return [("change",), ("mean",), ("count",), ("runs", "count"), *costs, time_in_state]


def _results(
    history: EntityHistory,
    series: Series,
    groups: list[tuple[_AppliesTo[Any], tuple[Figure[Any], ...]]],
    above: Path,
) -> Iterator[tuple[Path, Result]]:
    units = _UNITS | {_VALUE: series.unit, Quantity.ANGLE: series.unit}
    units[_MONEY] = history.cost.currency if history.cost else None
    units[Quantity.PRICE] = f"{units[_MONEY]}/{series.unit if series.kind.is_meter else 'kWh'}"
    for applies_to, figures in groups:
        for record, path, is_comparable in applies_to(history, series):
            for figure in figures:
                value, quantity = None if record is None else figure.get(record), figure.quantity
                if value is None and figure.is_optional:
                    continue
                if value is not None and figure.rounding:
                    value = figure.rounding(value)
                is_number = value is not None and quantity not in (_TIME, _TEXT)
                is_compared = is_number and is_comparable and figure.is_compared
                result = Result(value, quantity, units.get(quantity), is_compared)
                yield (*above, *path, figure.key), result


def written(results: Results, window: Window) -> Reply:
    """Return figures as a reply shows them: nested by their paths, with times in the home's."""
    reply: Reply = {}
    for path, (value, quantity, _, _) in results.items():
        place = reply
        for parent in path[:-1]:
            place = place.setdefault(parent, {})
        place[path[-1]] = window.iso(value) if value and quantity is _TIME else value
    return reply
