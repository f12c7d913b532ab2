"""How an entity's daily figure goes with that of the query's `against`, or its use with a price."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property
import math
from statistics import StatisticsError, correlation, fmean, linear_regression, median
from typing import NamedTuple

from homeassistant.util import dt as dt_util
from homeassistant.util.hass_dict import HassKey

from ...common.clock import DAY, HOUR
from ...common.errors import RefusedError, quote
from ...common.replies import Reply
from ...common.text import Text
from ...const import DOMAIN
from ...home.units import conversion, is_known_unit
from ..aggregate.hours import HourValues
from ..aggregate.mask import seconds_counted
from ..aggregate.periods import CALENDAR_SECONDS
from ..caveats import Caveat
from ..energy.amounts import hour_of
from ..figures import significant
from ..models import EntityHistory, Target
from ..problems import Problem
from ..reader import HistoryReader
from ..recorder.database import keep_days
from .figure import Daily, DailyReader, Measure
from .robust import WEEK, Numbers, autocorrelation, detrended, running_means, spread, theil_sen

_RELATER: HassKey[_Relater] = HassKey(f"{DOMAIN}.relater")
_FINE = "5minute"
# Use that is left out is worth a note from this share on.
_CLEAR_SHARE = 0.05
_SLOW = "the two share a season or a drift, but do not go together from week to week"
_NO_FIGURE = "relation is null: it has no daily figure. Give an attribute that is a number."

_LEAST_PAIRS = 7
_BENDS = 60
# A bend must take away this share of what one line leaves unexplained, and so many variances.
_BEND_SHARE = 0.15
_BEND_GAIN = 15
_FLATTER, _FLAT = 0.6, 0.25
_OUTLIER_SPREADS = 3.5
_MOST_OUTLIERS = 0.25
_LEAST_CORRELATION = 0.3
_LEAST_STANDARD_ERRORS = 2.5


def relation_of(reader: HistoryReader, target: Target, history: EntityHistory) -> Reply | None:
    """Return what stands under `relation`. Its caveats are added to the history's. Blocks."""
    shared = reader.budget.shared
    relater = shared.get(_RELATER) or shared.setdefault(_RELATER, _Relater(reader))
    relation, notes = relater.relate(target, history)
    history.caveats.add(Caveat.RELATION, *notes)
    return relation


class _Relater:
    """Reads the other entity once, for all those of a question."""

    def __init__(self, reader: HistoryReader) -> None:
        self._reader = reader
        self._own = DailyReader(reader)
        # The query's attribute is not the other entity's.
        self._others = DailyReader(reader.asking(reader.query.plain(attribute=None)))
        other = self._others.read(reader.against, is_exact=True)
        if isinstance(other, Problem):
            raise other.refusal("against")
        if other is None:
            raise RefusedError(Text("problem.against_no_figure", item=quote(reader.against.id)))
        self._other = other
        self._is_price = _is_price(other, reader)

    def relate(self, target: Target, history: EntityHistory) -> tuple[Reply | None, list[str]]:
        cost = history.cost if history.cost and history.cost.amount is not None else None
        own = self._own.read(target, is_exact=bool(cost) or self._is_price)
        if not isinstance(own, Daily):
            return None, [_NO_FIGURE]
        if self._is_price and own.is_use:
            return self._by_price(target, own)
        return self._by_day(own, cost.currency if cost else None)

    def _by_day(self, own: Daily, currency: str | None) -> tuple[Reply, list[str]]:
        other = self._other
        days = [day for day in own.by_day if day in other.by_day]
        xs, ys = [other.by_day[day] for day in days], [own.by_day[day] for day in days]
        each = other.daily_unit or "1"
        unit = f"{own.daily_unit or 1} per {each}"
        relation: Reply = {"slope": None, "unit": unit, "correlation": None, "days": len(days)}
        if own.of:
            relation["of"] = own.of
        if len(days) < _LEAST_PAIRS:
            return relation, [f"relation takes {_LEAST_PAIRS} whole days that both have."]
        if any(math.isclose(min(it), max(it), rel_tol=1e-6, abs_tol=1e-9) for it in (xs, ys)):
            return relation, ["relation has no slope: one of the two is the same on every day."]
        line, bend, is_below, rest = fit(xs, ys)
        relation["slope"] = significant(line.slope, 4)
        relation |= {"correlation": round(line.correlation, 2), "days": line.days}
        if line.is_slow or not line.is_clear:
            why = _SLOW if line.is_slow else "it is weak, or may be chance"
            note = f"The relation is unclear: {why}. Do not rely on slope."
            return relation | {"unclear": True}, [note]
        if bend is not None and rest:
            side = "below" if is_below else "above"
            relation["holds"] = f"{side} {significant(bend, 3)} {other.daily_unit or ''}".strip()
            is_flat = not rest.is_clear or abs(rest.slope) < _CLEAR_SHARE * abs(line.slope)
            relation["slope_otherwise"] = 0 if is_flat else significant(rest.slope, 4)
        priced = [day for day in days if day in own.cost_by_day]
        uses = [own.by_day[day] for day in priced]
        if currency and len(priced) >= _LEAST_PAIRS and len(set(uses)) > 1:
            # What one unit more costs, which leaves a standing charge out.
            price = theil_sen(uses, [own.cost_by_day[day] for day in priced])
            relation["cost_slope"] = significant(line.slope * price, 3)
            relation["cost_unit"] = f"{currency}/d per {each}"
        return relation, []

    def _by_price(self, target: Target, own: Daily) -> tuple[Reply, list[str]]:
        used = paid = unpriced = returned = seconds = area = 0.0
        for length, rate, price in self._cells(target, own):
            amount = rate * length
            if amount < 0:
                returned -= amount
                amount = 0
            if price is None:
                unpriced += amount
                continue
            used, paid = used + amount, paid + amount * price
            seconds, area = seconds + length, area + length * price
        relation: Reply = {
            "weighted_mean": significant(paid / used, 4) if used else None,
            "mean": significant(area / seconds, 4) if seconds else None,
            "unit": self._other.daily_unit,
            "days": significant(round(seconds / DAY, 2), 3),
        }
        if not used:
            return relation, ["weighted_mean is null: nothing was used while the price is known."]
        if area > 0:
            relation["percent"] = round(100 * (paid / used / (area / seconds) - 1))
        notes = []
        if (share := unpriced / (used + unpriced)) > _CLEAR_SHARE:
            notes.append(f"weighted_mean leaves out {share:.0%} of the use, which has no price.")
        if returned > _CLEAR_SHARE * used:
            notes.append("It also ran backwards; weighted_mean goes only by its forward use.")
        return relation, notes

    def _cells(self, target: Target, own: Daily) -> Iterator[tuple[float, float, float | None]]:
        """Yield the counted seconds, the use and the price of the finest cells that are kept."""
        window, mask = self._reader.query.window, self._reader.mask
        start, fine_from, step = self._own.start, self._fine_from, CALENDAR_SECONDS[_FINE]
        fine = _values(self._own.read_cells(target, _FINE, fine_from, is_masked=True))
        hourly_prices, fine_prices = self._other.hours.values, self._fine_prices

        def cell(
            moment: float, length: int, rate: float, price: float | None
        ) -> tuple[float, float, float | None]:
            first, end = max(moment, window.start), min(moment + length, window.end)
            return seconds_counted(mask, first, end), rate, price

        scale = 1 if own.measure is Measure.MEAN else HOUR / step
        for at, rate in enumerate(own.hours.values):
            moment = start + at * HOUR
            if moment < fine_from or not fine or not fine_prices:
                if rate is not None:
                    yield cell(moment, HOUR, rate, hourly_prices[at])
            elif rate is not None or moment + HOUR >= window.end:
                first = round((moment - fine_from) / step)
                for part, value in enumerate(fine[first : first + HOUR // step], first):
                    if value is not None:
                        yield cell(fine_from + part * step, step, value * scale, fine_prices[part])

    @cached_property
    def _fine_from(self) -> float:
        """Return from when states and five-minute statistics may be kept."""
        window = self._reader.query.window
        kept_from = dt_util.utcnow().timestamp() - (keep_days(self._reader.budget.hass) + 1) * DAY
        return max(self._own.start + HOUR, hour_of(min(kept_from, window.end - 1), window.zone))

    @cached_property
    def _fine_prices(self) -> HourValues:
        price = self._reader.against
        return _values(self._others.read_cells(price, _FINE, self._fine_from, is_masked=True))


def _values(daily: Daily | Problem | None) -> HourValues:
    return daily.hours.values if isinstance(daily, Daily) else []


def _is_price(other: Daily, reader: HistoryReader) -> bool:
    """Tell whether a figure is money, or the like, for each unit of energy or volume."""
    target, unit = reader.against, other.unit or ""
    if other.measure is not Measure.MEAN:
        return False
    amount, _, per = (part.strip() for part in unit.partition("/"))
    # Grams of CO2 for each kWh are a price too, and grams in a cubic metre are not.
    is_for_volume = conversion(per, "m³") and not (is_known_unit(amount) or is_known_unit(unit))
    is_for_energy = conversion(per, "kWh") and not is_known_unit(unit)
    is_tariff = any(flow.price_entity_id == target.id for flow in reader.energy.flows)
    return bool(per and (is_for_volume or is_for_energy)) or is_tariff


class Line(NamedTuple):
    """How y goes with x on some days."""

    slope: float
    correlation: float
    days: int
    # It is strong enough, for so many days, not to be chance.
    is_clear: bool
    # It shows over months, and clearly not from one week to the next.
    is_slow: bool = False


class Fit(NamedTuple):
    """One line, or the steeper of two and the other."""

    line: Line
    bend: float | None = None
    is_below: bool = False
    other: Line | None = None


def fit(xs: Numbers, ys: Numbers) -> Fit:
    """Fit days that are in order of time. Both figures must vary."""
    usual = _usual_days(xs, ys)
    # Days of summer can look like outliers of one line, and a holiday can look like a bend.
    for bend in (_bend(xs, ys), _bend([xs[at] for at in usual], [ys[at] for at in usual])):
        if bend is None:
            continue
        below, above = (
            [at for at, x in enumerate(xs) if (x < bend) is is_below] for is_below in (True, False)
        )
        low, high = (_line([xs[at] for at in it], [ys[at] for at in it]) for it in (below, above))
        is_below = abs(low.slope) >= abs(high.slope)
        steep, other = (low, high) if is_below else (high, low)
        # A few steeper days must not stand for all the others, unless those are flat.
        most = _FLATTER if 3 * steep.days > len(xs) else _FLAT
        if steep.is_clear and other.slope / steep.slope < most:
            return Fit(steep, bend, is_below, other)
    return Fit(_line(xs, ys))


def _line(xs: Numbers, ys: Numbers) -> Line:
    """Fit by least squares, without the days that lie far from the Theil-Sen line."""
    usual = _usual_days(xs, ys)
    try:
        slope, intercept = linear_regression([xs[at] for at in usual], [ys[at] for at in usual])
        # Odd days still weaken the correlation, but no more than the oddest of the others.
        residuals = [y - intercept - slope * x for x, y in zip(xs, ys, strict=True)]
        most = max(abs(residuals[at]) for at in usual)
        tamed = [y - it + max(-most, min(most, it)) for y, it in zip(ys, residuals, strict=True)]
        strength = correlation(xs, tamed)
    except StatisticsError:
        return Line(0, 0, len(xs), is_clear=False)
    # Two figures that both move slowly often go together by chance.
    shared = autocorrelation(xs) * autocorrelation(residuals)
    freedom = max(0, len(xs) * (1 - shared) / (1 + shared) - 2)
    is_sure = strength**2 * freedom > _LEAST_STANDARD_ERRORS**2 * max(1e-3, 1 - strength**2)
    is_clear = is_sure and abs(strength) >= _LEAST_CORRELATION
    return Line(slope, strength, len(xs), is_clear, is_clear and _is_slow(xs, tamed, slope))


def _is_slow(xs: Numbers, ys: Numbers, slope: float) -> bool:
    """Tell whether the changes from week to week clearly have under half of a slope."""
    if len(xs) < 4 * WEEK or not slope:
        return False
    by_day, error = _slope_of_changes(xs, ys)
    # A heavy house follows the weather days later, which shows only in a week's mean.
    by_week, _ = _slope_of_changes(running_means(xs, WEEK), running_means(ys, WEEK))
    return max(by_day / slope + _LEAST_STANDARD_ERRORS * error / abs(slope), by_week / slope) < 0.5


def _slope_of_changes(xs: Numbers, ys: Numbers) -> tuple[float, float]:
    """Return how y's change over a week goes with x's, and the standard error of that."""
    dx, dy = ([b - a for a, b in zip(it, it[WEEK:], strict=False)] for it in (xs, ys))
    if not (squares := math.sumprod(dx, dx)):
        return 0, math.inf
    slope = math.sumprod(dx, dy) / squares
    variance = fmean((y - slope * x) ** 2 for x, y in zip(dx, dy, strict=True))
    return slope, math.sqrt(variance / squares)


def _usual_days(xs: Numbers, ys: Numbers) -> list[int]:
    """Return the indexes of the days that are no outliers."""
    slope = theil_sen(xs, ys)
    residuals = [y - slope * x for x, y in zip(xs, ys, strict=True)]
    centre = median(residuals)
    residuals = [residual - centre for residual in residuals]
    limit = _OUTLIER_SPREADS * spread(residuals)
    usual = [at for at, residual in enumerate(residuals) if abs(residual) <= limit]
    # The days on which a washing machine runs are no outliers of those on which it does not.
    are_few = len(usual) >= (1 - _MOST_OUTLIERS) * len(xs)
    varies = len({xs[at] for at in usual}) > 1 and len({ys[at] for at in usual}) > 1
    return usual if are_few and varies else list(range(len(xs)))


def _bend(xs: Numbers, ys: Numbers) -> float | None:
    """Return where a line with one bend fits best, if that is clearly better than none."""
    ordered, count = sorted(xs), len(xs)
    if count < 3 * WEEK or ordered[0] == ordered[-1]:
        return None
    residuals = detrended(xs, ys)
    total, best, best_gain = math.sumprod(residuals, residuals), None, 0.0
    first, last = ordered[WEEK], ordered[-WEEK - 1]
    for bend in (first + (last - first) * step / _BENDS for step in range(_BENDS + 1)):
        if min(bisect_left(ordered, bend), count - bisect_right(ordered, bend)) < WEEK:
            continue
        hinge = detrended(xs, [max(0, x - bend) for x in xs])
        if (squares := math.sumprod(hinge, hinge)) > 1e-9 * (last - first) ** 2:
            gain = math.sumprod(hinge, residuals) ** 2 / squares
            best, best_gain = (bend, gain) if gain > best_gain else (best, best_gain)
    is_clear = best_gain > max(_BEND_SHARE * total, _BEND_GAIN * (total - best_gain) / (count - 4))
    return best if is_clear and total > 1e-12 * fmean(y * y for y in ys) else None
