"""The one unit converter."""

from collections.abc import Callable, Collection, Mapping
from functools import lru_cache
import unicodedata

from homeassistant.const import ATTR_UNIT_OF_MEASUREMENT
from homeassistant.util.unit_conversion import BaseUnitConverter

# By name, so that `temperature` is tried before `temperature_delta`, which has the same units.
_CONVERTERS = sorted(BaseUnitConverter.__subclasses__(), key=lambda item: item.UNIT_CLASS)


def unit_in(attributes: object) -> str | None:
    """Return the unit that a state's attributes name."""
    unit = attributes.get(ATTR_UNIT_OF_MEASUREMENT) if isinstance(attributes, Mapping) else None
    return unit if isinstance(unit, str) and unit else None


def same_unit(one: str | None, other: str | None) -> bool:
    """Compare units. Older rows spell the micro sign with another character."""
    return unicodedata.normalize("NFKC", one or "") == unicodedata.normalize("NFKC", other or "")


def names_other_unit(attributes: object, unit: str | None) -> bool:
    """Tell whether a state's attributes name a unit that is not this one.

    Adding a missing unit, or correcting `kwh` or `C`, does not change what the numbers mean.
    """
    named = unit_in(attributes)
    if not (named and unit) or named == unit or same_unit(named, unit):
        return False
    return _letters(named) != _letters(unit) or conversion(named, unit) is not None


def _letters(unit: str) -> str:
    return unicodedata.normalize("NFKC", unit).casefold().strip("° ")


def is_known_unit(unit: str) -> bool:
    """Tell whether a unit converts to any other."""
    return conversion(unit, unit) is not None


def readings_at(bounds: Collection[float], unit: str | None) -> set[float]:
    """Return every reading in a unit that can equal one of some bounds, whatever theirs is."""
    found = set(bounds)
    # Core counts no unit as one of ratios, but such a reading is never converted here.
    for converter in (item for item in _CONVERTERS if unit and unit in item.VALID_UNITS):
        for other in converter.VALID_UNITS:
            numbers = map(converter.converter_factory_allow_none(other, unit), bounds)
            found.update(rounded(number) for number in numbers if number is not None)
    return found


def rounded(number: float) -> float:
    """Round a converted number, so that 68 °F equals 20 °C."""
    return float(f"{number:.12g}")


@lru_cache(maxsize=512)
def conversion(
    source: str | None, target: str | None, device_class: str | None = None
) -> Callable[[float], float | None] | None:
    """Return what converts between two units, if anything does.

    It gives None for a zero in units that are each other's inverse, as km/kWh and kWh/100km are.
    """
    # Classes can share units: a difference of 1 °C is 1.8 °F, not 33.8.
    for converter in sorted(_CONVERTERS, key=lambda item: device_class != item.UNIT_CLASS):
        if {source, target} <= converter.VALID_UNITS:
            return converter.converter_factory_allow_none(source, target)
    return None
