"""The one rule for which unit a bound is in, such as the 2000 of `above=2000`.

Each quantity has one unit, and the readings in others are converted. It is the usual unit if any
entity has that, and otherwise the one that most have, unless the bound makes no sense in it.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from homeassistant.const import PERCENTAGE

from ..common.validators import to_number
from .conditions import Threshold
from .units import conversion
from .values import Value, converter

# No household draws this many kilowatts, so a bound from here on is in watts.
_MOST_KILOWATTS = 50
# A bound on a battery's voltage is within this share of its reading.
_VOLTAGE_SPAN = 0.35


def quantity_of(value: Value) -> str | None:
    """Return what a value with a unit measures: its class, or else what its unit says."""
    if value.unit is None:
        return None
    kinds = (("power", "W"), ("temperature", "°C"))
    by_unit = (name for name, unit in kinds if conversion(value.unit, unit))
    return value.device_class or next(by_unit, value.unit)


def usual_unit(quantity: str, temperature_unit: str | None) -> str | None:
    """Return the unit that people mean when they name none."""
    return {"battery": PERCENTAGE, "power": "W", "temperature": temperature_unit}.get(quantity)


def number_in(unit: str | None, value: Value) -> float | None:
    """Return a value's number in a unit. None if it has none, or cannot be converted."""
    number = to_number(value.text)
    if number is None or unit == value.unit:
        return number
    convert = converter(value, Value("", unit, value.device_class))
    return convert(number) if convert else None


def is_comparable(unit: str | None, value: Value) -> bool:
    """Tell whether a value can be put in a unit."""
    return converter(value, Value("", unit, value.device_class)) is not None


def threshold_for(threshold: Threshold, unit: str, value: Value) -> Threshold | None:
    """Return a threshold that is in one unit in that of a value. None if it does not convert."""
    if not (convert := converter(Value("", unit, value.device_class), value)):
        return None
    above, below = (
        None if it is None else convert(it) for it in (threshold.above, threshold.below)
    )
    # More km/kWh are fewer kWh/100km.
    is_inverse = (convert(1) or 0) > (convert(2) or 0)
    return Threshold.of(below, above) if is_inverse else Threshold.of(above, below)


class BoundUnits:
    """Finds the unit of some bounds for each quantity, from the values that they judge."""

    def __init__(
        self,
        bounds: Collection[float],
        temperature_unit: str | None,
        values: Iterable[Value] = (),
        *,
        may_grow: bool,
    ) -> None:
        self._bounds = bounds
        self._temperature_unit = temperature_unit
        # Any entity of a class or place may join. Volts would then leave out those with a level.
        self._may_grow = may_grow
        self._counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        # The units in which a reading shows that the bounds are of its size.
        self._plausible: set[str] = set()
        self.by_quantity: dict[str, str] = {}
        for value in values:
            self.add(value)

    def add(self, value: Value) -> bool:
        """Count an entity's value, and tell whether that changes a unit found before."""
        if value.unit is None or (quantity := quantity_of(value)) is None:
            return False
        self._counts[quantity][value.unit] += 1
        if (number := to_number(value.text)) is not None and self._is_of_size(quantity, number):
            self._plausible.add(value.unit)
        before, self.by_quantity[quantity] = self.by_quantity.get(quantity), self._choose(quantity)
        return before not in (None, self.by_quantity[quantity])

    def unit_for(self, value: Value) -> str | None:
        """Return the unit in which a value that has been added is judged."""
        return self.by_quantity.get(quantity_of(value) or "")

    def has_only_others(self, quantity: str, unit: str) -> bool:
        """Tell whether there are values of a quantity, and none is in a unit."""
        return quantity in self._counts and unit not in self._counts[quantity]

    def is_absurd(self, quantity: str, unit: str) -> bool:
        """Tell whether the bounds cannot have been meant in a unit."""
        if quantity == "battery" and unit != PERCENTAGE and self._bounds:
            return self._may_grow or unit not in self._plausible
        is_huge = any(abs(bound) >= _MOST_KILOWATTS for bound in self._bounds)
        return (quantity, unit) == ("power", "kW") and is_huge and unit not in self._plausible

    def _choose(self, quantity: str) -> str:
        counts, usual = self._counts[quantity], usual_unit(quantity, self._temperature_unit)
        commonest = max(sorted(counts), key=counts.__getitem__)
        if usual and (usual in counts or self.is_absurd(quantity, commonest)):
            return usual
        return commonest

    def _is_of_size(self, quantity: str, number: float) -> bool:
        if quantity == "battery":
            return any(abs(bound - number) <= number * _VOLTAGE_SPAN for bound in self._bounds)
        return quantity == "power" and abs(number) >= _MOST_KILOWATTS
