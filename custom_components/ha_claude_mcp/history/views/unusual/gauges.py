"""Decides which sensors can be high or low, and reads their hours from statistics or states."""

from collections.abc import Iterator, Sequence
import re
from typing import NamedTuple

from homeassistant.const import UnitOfTemperature

from ....common.clock import DAY, HOUR
from ....common.validators import to_number
from ....home.conditions import GAP_STATES
from ....home.evidence import signs_in
from ....home.listing import Listing
from ....home.meters import Supply
from ....home.things import is_total
from ....home.units import conversion
from ...aggregate.hours import HourValues
from ...aggregate.periods import StretchLayout
from ...aggregate.series import SeriesBuilder
from ...models import Query, Target
from ...recorder.statistics import Statistic, find_statistics, read_hours
from ...records import Stretch
from ...sources.base import add_up
from ...sources.entity import RecordedEntity
from ...sources.recorded import source_of
from ...window import on_tick
from .survey import Limit, Subject, Survey

# Less would not hold every weekday.
WEEK = 7
# By class: the least difference in an hour's value that matters.
_USE_FLOORS = {
    "power": (10, "W"),
    "apparent_power": (10, "VA"),
    "current": (0.05, "A"),
    "energy": (0.01, "kWh"),
    "water": (2, "L"),
    "gas": (0.02, "m³"),
    "volume_flow_rate": (0.03, "L/min"),
}
_CLIMATE_FLOORS = {"temperature": (3, "°C"), "humidity": (15, "%"), "carbon_dioxide": (500, "ppm")}
_FLOORS = _USE_FLOORS | _CLIMATE_FLOORS
_WATER = ("water", "volume_flow_rate")
_AMOUNTS = ("energy", "gas", "water")
_OUTDOORS = ("derived", "garden", "outdoors", "outside", "production", "rain")
# These rightly go far from their past: the weather, prices, signals, traffic and charge.
_WANDERING_CLASSES = frozenset(
    (
        *("atmospheric_pressure", "illuminance", "irradiance", "precipitation"),
        *("precipitation_intensity", "wind_direction", "wind_speed"),
        *("monetary", "signal_strength", "data_rate", "data_size", "distance", "duration", "speed"),
        *("battery", "energy_distance", "energy_storage", "power_factor", "reactive_power"),
    )
)
_WANDERING_UNITS = re.compile(
    r".*[€$£¥¢].*|[A-Z]{3}/.+|USD|EUR|GBP|.+/[kM]?Wh|dBm|lqi|LQI|[kKMGT]?i?(B|bit)(/s)?"
    r"|lx|°|UV index|W/m²|mm(/h)?|km(/h)?|m/s|mi|mph|m?s|min|h|d"
)
# What one question may read of sensors that have no statistics, and of one of them.
_MOST_ROWS, _MOST_ROWS_OF_ONE = 2_000_000, 300_000


class Gauge(NamedTuple):
    """A sensor that can be high or low."""

    subject: Subject
    # Its class, or the one that its unit implies.
    quantity: str | None
    # None if only its states tell.
    statistic: Statistic | None
    # Of its hours.
    unit: str | None
    # None where only its own past can tell what a small difference is.
    floor: float | None

    @property
    def is_use(self) -> bool:
        """Tell whether it measures what is used, which comes and goes."""
        return self.quantity in _USE_FLOORS and self.floor is not None

    @property
    def is_water(self) -> bool:
        """Tell whether it measures the use of water."""
        return self.quantity in _WATER

    @property
    def is_meter(self) -> bool:
        """Tell whether its hours are amounts."""
        return bool(self.statistic and self.statistic.is_meter)

    def in_own_unit(self, value: float | None, unit: str | None) -> float | None:
        """Return a value in the unit of its hours."""
        if value is None or unit == self.unit:
            return value
        convert = conversion(unit, self.unit, self.quantity)
        return convert(value) if convert else None


def find_gauges(survey: Survey, subjects: list[Subject]) -> Iterator[Gauge]:
    """Yield the sensors to judge, and tell the survey of the measurements that are not."""
    stations = {item.device for item in subjects if item.listing.domain == "weather"} - {None}
    wanted = list(filter(_is_measurement, subjects))
    statistics = find_statistics(survey.budget, [item.id for item in wanted])
    currency, window = survey.budget.hass.config.currency, survey.window
    for subject in wanted:
        quantity, statistic = _quantity(subject), statistics.get(subject.id)
        unit = statistic.unit if statistic else subject.unit
        gauge = Gauge(subject, quantity, statistic, unit, _floor(quantity, unit))
        is_meter = gauge.is_meter or is_total(subject.state)
        if _follows_the_weather(subject.listing, quantity) or subject.device in stations:
            survey.limit(Limit.FOLLOWS_WEATHER, subject)
        elif gauge.floor is None and (is_meter or unit == currency or _wanders(subject.listing)):
            survey.limit(Limit.WANDERS, subject)
        elif not statistic and (is_meter or quantity in _AMOUNTS):
            survey.limit(Limit.NO_STATISTICS, subject)
        elif statistic:
            yield gauge
        elif subject.id not in survey.limits[Limit.NOT_RECORDED]:
            if not subject.has_past(WEEK, before=min(window.start + DAY, window.end)):
                survey.limit(Limit.TOO_LITTLE_PAST, subject)
            if subject.has_past(WEEK, before=window.end):
                yield gauge


def _is_measurement(subject: Subject) -> bool:
    listing, state = subject.listing, subject.state
    if listing.domain != "sensor" or not (listing.is_primary or subject.is_named):
        return False
    if to_number(state.state) is None and state.state not in GAP_STATES:
        return False
    # A bare number is more often a count or a code than a measurement.
    is_declared = "state_class" in state.attributes and (listing.device_class or subject.is_named)
    return bool(subject.unit or is_declared)


def _quantity(subject: Subject) -> str | None:
    implied = (
        key
        for key in ("power", "energy", "temperature")
        if conversion(subject.unit, _FLOORS[key][1])
    )
    return subject.listing.class_meant or next(implied, None)


def _follows_the_weather(listing: Listing, quantity: str | None) -> bool:
    signs = signs_in(f"{listing.name} {listing.area_name or ''}")
    if quantity not in _USE_FLOORS:
        return not signs.isdisjoint(_OUTDOORS)
    return listing.supply is Supply.PRODUCTION or (bool(listing.supply) and "export" in signs)


def _wanders(listing: Listing) -> bool:
    if listing.class_meant:
        return listing.class_meant in _WANDERING_CLASSES
    return bool(_WANDERING_UNITS.fullmatch(listing.unit or "")) or "period" in signs_in(
        listing.name
    )


def _floor(quantity: str | None, unit: str | None) -> float | None:
    if quantity is None or quantity not in _FLOORS:
        return None
    floor, own_unit = _FLOORS[quantity]
    if quantity == "temperature":
        return floor * 1.8 if unit == UnitOfTemperature.FAHRENHEIT else floor
    if unit == own_unit:
        return floor
    convert = conversion(own_unit, unit, quantity)
    return convert(floor) if convert else None


def read_gauges(
    survey: Survey, gauges: Sequence[Gauge], first: int, count: int, *, is_rough: bool
) -> list[HourValues]:
    """Return each gauge's hours. `is_rough` takes one state for an hour that has no statistics."""
    statistics = [gauge.statistic for gauge in gauges if gauge.statistic]
    compiled = iter(read_hours(survey.budget, statistics, first, count))
    hours = [Stretch(hour * HOUR, (hour + 1) * HOUR) for hour in range(first, first + count)]
    ids = [gauge.subject.id for gauge in gauges if not gauge.statistic]
    samples = [survey.recent.states_at(ids, end - HOUR / 2) for _, end in hours if is_rough and ids]

    def from_states(gauge: Gauge) -> HourValues:
        if is_rough:
            return [to_number(states.get(gauge.subject.id)) for states in samples]
        return read_from_states(survey, gauge, hours)

    return [next(compiled) if gauge.statistic else from_states(gauge) for gauge in gauges]


def read_from_states(survey: Survey, gauge: Gauge, hours: list[Stretch]) -> HourValues:
    """Return a gauge's mean, or what it counted, in each of some hours that follow each other."""
    subject, budget, end = gauge.subject, survey.budget, min(hours[-1].end, survey.asked_at)
    target = Target(subject.id, subject.listing.state, listing=subject.listing)
    entity = RecordedEntity(budget, target, start=on_tick(hours[0].start), end=on_tick(end))
    if (start := entity.states_from) is None:
        return [None] * len(hours)
    is_busy = entity.reader.first_changes(start, entity.end)[1] < entity.end
    if is_busy and (
        budget.rows > _MOST_ROWS
        or entity.reader.estimate_changes(start, entity.end) > _MOST_ROWS_OF_ONE
    ):
        survey.limit(Limit.TOO_MANY_ROWS, subject)
        return [None] * len(hours)
    query = Query(items=[], window=survey.window)
    source = source_of(entity, entity.state_signal(), query, with_hourly=False)
    builder = SeriesBuilder(source.signal, StretchLayout(hours), end=source.end, mask=None)
    add_up(source, [builder])

    def value(index: int) -> float | None:
        if gauge.is_meter:
            return builder.used(index)
        values = builder.measured(index)
        return values.mean if values else None

    return [gauge.in_own_unit(value(index), source.signal.unit) for index in range(len(hours))]
