"""The classes of unit that the recorder's statistics know."""

from functools import lru_cache

from homeassistant.components.recorder.statistics import UNIT_CLASS_TO_UNIT_CONVERTER


@lru_cache(maxsize=64)
def unit_classes(*units: str | None) -> tuple[str, ...]:
    """Return the classes of unit that hold all of these."""
    return tuple(
        converter.UNIT_CLASS
        for converter in UNIT_CLASS_TO_UNIT_CONVERTER.values()
        if converter.VALID_UNITS.issuperset(units)
    )
