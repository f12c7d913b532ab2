"""Sets an entity's figures against the earlier ones."""

from collections.abc import Sequence
from dataclasses import dataclass, field
import math
from typing import cast

from homeassistant.const import UnitOfTemperature

from ..figures import Path, Quantity, Results, figures_of, main_paths, shown_change, significant
from ..models import OTHER_STATES, EntityHistory


@dataclass(frozen=True, slots=True)
class ComparedFigures:
    """The figures under `compared`. Each part is empty where there is nothing to say."""

    earlier: Results = field(default_factory=dict)
    difference: Results = field(default_factory=dict)
    # Only for `typical`. Each value is the lowest and the highest.
    usual_range: Results = field(default_factory=dict)
    # The main figure's difference.
    percent: float | None = None


def compared_figures(history: EntityHistory) -> ComparedFigures:
    """Return the earlier figures of an entity, and this window's minus those."""
    comparison = history.compared
    if comparison is None or comparison.history is None:
        return ComparedFigures()
    earlier = figures_of(comparison.history)
    usual_range = {}
    if comparison.basis.is_typical:
        days = [_comparable(figures_of(sample.history)) for sample in comparison.samples]
        earlier = _usual(_comparable(earlier), days)
        usual_range = _usual_range(earlier, days)
    if not comparison.is_alike:
        return ComparedFigures(earlier, {}, usual_range)
    own = figures_of(history)
    difference = _difference(_comparable(own), _comparable(earlier))
    percent = _percent(history, own, earlier, difference)
    return ComparedFigures(earlier, difference, usual_range, percent)


def _percent(
    history: EntityHistory, own: Results, earlier: Results, difference: Results
) -> float | None:
    """Return the main figure's difference in per cent, if that means anything."""
    paths = [("threshold", "seconds")] if history.threshold else main_paths(history)
    # A state that never held has no figure of its own, and is the last resort.
    if (path := next((path for path in paths if path in own), paths[-1])) not in difference:
        return None
    result = difference[path]
    # The zero of a temperature or a direction is a mere convention.
    is_scale = result.quantity is Quantity.ANGLE or result.unit in UnitOfTemperature
    if is_scale or not (base := _value(earlier, path)):
        return None
    return significant(round(100 * result.value / abs(base), 1))


def around(degrees: Sequence[float]) -> list[float]:
    """Return directions as numbers that lie together: 350 and 10 become -10 and 10."""
    angles = [math.radians(value) for value in degrees]
    centre = math.degrees(math.atan2(sum(map(math.sin, angles)), sum(map(math.cos, angles))))
    return [value - 360 * round((value - centre) / 360) for value in degrees]


def _comparable(results: Results) -> Results:
    return {path: result for path, result in results.items() if result.is_comparable}


def _usual(medians: Results, days: list[Results]) -> Results:
    """Return the medians, without those that one of the days cannot vouch for."""
    return {
        path: result._replace(value=significant(result.value, 10))
        for path, result in medians.items()
        # A sum of medians is no median.
        if OTHER_STATES not in path and all(_is_state(path) or path in day for day in days)
    }


def _difference(present: Results, earlier: Results) -> Results:
    results = {}
    for path, result in (present | earlier).items():
        one, other = _value(present, path), _value(earlier, path)
        if one is not None and other is not None:
            is_angle = result.quantity is Quantity.ANGLE
            change = (one - other + 180) % 360 - 180 if is_angle else one - other
            results[path] = result._replace(value=shown_change(change))
    return results


def _usual_range(usual: Results, days: list[Results]) -> Results:
    """Return the lowest and the highest of each figure. Directions run clockwise."""
    results = {}
    for path, result in usual.items():
        values = [value for day in days if (value := _value(day, path)) is not None]
        if len(values) < len(days):
            continue
        ends = [min(values), max(values)]
        if result.quantity is Quantity.ANGLE:
            ends = [significant(end(around(values)) % 360) for end in (min, max)]
        results[path] = result._replace(value=ends)
    return results


def _is_state(path: Path) -> bool:
    return path[-3:-2] == ("states",)


def _value(results: Results, path: Path) -> float | None:
    """Return a figure. A state that did not occur has 0, unless it may be among the others."""
    if _is_state(path) and path[-2] == OTHER_STATES:
        # What is summed as the others differs from window to window.
        return None
    if path in results:
        return cast(float, results[path].value)
    if not _is_state(path):
        return None
    names = {other[-2] for other in results if len(other) > 1 and other[:-2] == path[:-2]}
    return 0 if names and OTHER_STATES not in names else None
