"""What every ranking needs: the direction that `sort` names, and one unit for all figures."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
import re
from typing import NamedTuple
import unicodedata

from ...common.errors import RefusedError
from ...common.text import Text
from ...home.units import conversion
from ..recorder.statistics import unit_classes

_DIRECTION = re.compile(r"[\s:,]+(asc|desc)(?:ending)?$")

# Core converts these too, but ppm is no share in %, and a mean does not survive an inversion.
_UNCONVERTED_CLASSES = ("unitless", "energy_distance")
_UNCONVERTED_UNITS = ("Beaufort", "ppm", "ppb")


@dataclass(frozen=True, slots=True)
class Order:
    """What to rank by, in lower case, and which end comes first."""

    name: str
    is_descending: bool

    @classmethod
    def parse(cls, text: str) -> Order:
        """Read `-change`, `+min` or `change desc`."""
        text = text.strip().lower()
        is_descending = text.startswith(("-", "\N{MINUS SIGN}", "\N{EN DASH}"))
        name = text.lstrip("+-\N{MINUS SIGN}\N{EN DASH} ")
        if direction := _DIRECTION.search(name):
            name = name[: direction.start()]
            is_descending |= direction[1] == "desc"
        if not name or "," in name:
            raise RefusedError(Text("sort.needs_one_key"))
        return cls(name, is_descending)

    @property
    def sign(self) -> int:
        """Return the factor that makes the first value the lowest."""
        return -1 if self.is_descending else 1

    def spelled(self, name: str) -> str:
        """Return the `sort` that ranks by a name in this direction."""
        return f"-{name}" if self.is_descending else name


class Unit(NamedTuple):
    """A figure's unit. The device class tells a temperature from a difference of two."""

    symbol: str | None = None
    device_class: str | None = None


@lru_cache(maxsize=256)
def _family(unit: Unit) -> str:
    """Return what all units that convert into this one share."""
    classes = [name for name in unit_classes(unit.symbol) if name not in _UNCONVERTED_CLASSES]
    if not classes or not unit.symbol or unit.symbol in _UNCONVERTED_UNITS:
        return f"only {unicodedata.normalize('NFKC', unit.symbol or '')}"
    return unit.device_class if unit.device_class in classes else classes[0]


@dataclass(frozen=True, slots=True)
class Scale:
    """The unit of a ranking."""

    family: str
    symbol: str | None

    @classmethod
    def of(cls, units: Iterable[Unit], *, temperature_unit: str) -> Scale:
        """Choose the kind of unit that most figures have; of equals, the first."""
        counts = Counter(units) or Counter([Unit()])
        families: Counter[str] = Counter()
        for unit, count in counts.items():
            families[_family(unit)] += count
        family = families.most_common(1)[0][0]
        symbols = [unit.symbol for unit, _ in counts.most_common() if _family(unit) == family]
        preferred = [symbol for symbol in symbols if symbol in (temperature_unit, "kWh", "W")]
        return cls(family, (preferred or symbols)[0])

    def takes(self, unit: Unit) -> bool:
        """Tell whether figures in a unit can be compared on this scale."""
        return _family(unit) == self.family

    def convert(self, value: float, unit: Unit, *, is_difference: bool = False) -> float:
        """Return a value in the scale's unit. A difference of 1 °C is 1.8 °F, not 33.8."""
        if unit.symbol == self.symbol:
            return value
        if (convert := conversion(unit.symbol, self.symbol, self.family)) is None:
            # Two spellings of one unit.
            return value
        return (convert(value) or 0) - ((convert(0) or 0) if is_difference else 0)
