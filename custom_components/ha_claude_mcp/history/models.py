"""A query and its results. Times are seconds since 1970, and no number is rounded."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, StrEnum, auto
from typing import Any, NamedTuple

from homeassistant.core import State, valid_entity_id

from ..common.clock import DAY
from ..common.hours import Hours
from ..home.conditions import THERMOSTATS, Condition, Threshold, thermostat_attribute
from ..home.evidence import own_class
from ..home.items import Facet
from ..home.listing import Listing
from ..home.power import measures_power
from ..home.redact import holds_a_secret
from ..home.resolution import Hint
from ..home.things import Kind as ThingKind
from ..home.traits import NO_TRAITS, Traits
from ..home.units import unit_in
from .caveats import Caveats
from .problems import Problem
from .records import Gaps, SourceCoverage, Stretch
from .window import Window

# Stands for the states beyond those that are counted one by one.
OTHER_STATES = "(other)"
# The key of a curve's buckets when they are equal steps of time.
STEPS = "steps"
_EXTRAS = ("compare", "sort", "against", "future_end", "curves", "most_buckets")


@dataclass(frozen=True, slots=True, kw_only=True)
class Resolution:
    """Asks for curves: the same data in enough buckets to draw."""

    steps: int
    max_entities: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Query:
    """A question about the past."""

    # Ids, patterns, names and areas.
    items: list[str]
    window: Window
    period: str = "total"
    attribute: str | None = None
    threshold: Threshold | None = None
    only_if: tuple[Condition, ...] = ()
    # `between` and `days`.
    hours: Hours | None = None
    days: tuple[str, ...] = ()
    # `area`, `floor`, `label` or `all`.
    group_by: str | None = None
    # The one other entity that a relation is with.
    against: str | None = None
    # The end that was asked for, if that lies in the future. The window itself ends now.
    future_end: float | None = None
    # Only the first row has its attributes.
    minimal: bool = True
    # Rows in which only attributes changed are left out.
    significant_only: bool = False
    curves: Resolution | None = None
    # The states that a view is about.
    states: tuple[str, ...] = ()
    merge_gap_seconds: int = 0
    min_seconds: int = 0
    # `previous`, `typical` or a span.
    compare: str | None = None
    # The start as it was asked for. On a Monday, only this tells `today` from `this week`.
    start_text: str | None = None
    # A summary key or a column. With a leading minus, the highest comes first.
    sort: str | None = None
    # A view may select the whole house.
    is_any_size: bool = False
    # The `energy:` meters have no states, so only summaries take them.
    with_meters: bool = True
    # A place also selects its diagnostic battery and fault sensors.
    with_health: bool = False
    # Look for what the items seem to miss. That is slow, and worth saying only once.
    with_hints: bool = True
    # So many buckets are kept at once, in place of about as many as a reply can show.
    most_buckets: int | None = None

    @property
    def has_hours(self) -> bool:
        """Tell whether only some hours or weekdays count."""
        return bool(self.hours or self.days)

    @property
    def counted_seconds(self) -> float:
        """Return about how much of the window counts. With `only_if`, it may be none."""
        share = (self.hours.seconds / DAY if self.hours else 1) * (len(self.days) or 7) / 7
        return 0 if self.only_if else share * (self.window.end - self.window.start)

    def plain(self, **changes: Any) -> Query:
        """Return the query for figures alone, with no comparison, ranking, forecast or chart."""
        extras: dict[str, Any] = dict.fromkeys(_EXTRAS)
        return replace(self, **(extras | changes))

    def attribute_judged(self, target: Target) -> str | None:
        """Return what is judged in place of a state: the query's attribute, or a thermostat's."""
        if self.attribute or not (self.threshold and target.id.startswith(THERMOSTATS)):
            return self.attribute
        return target.reading or thermostat_attribute(self.items)


@dataclass(frozen=True, slots=True)
class Target:
    """An entity or statistic to read. One with no state may still have a past."""

    id: str
    state: State | None
    # Asked for by id, name or words, rather than swept up by a pattern or facet.
    is_named: bool = True
    listing: Listing | None = None
    # The attribute in which a thermostat has the temperature or humidity that was asked for.
    reading: str | None = None
    # The query's, in this entity's unit.
    threshold: Threshold | None = None
    # Only for a group of `group_by`, which has no state and no listing.
    group: Group | None = None
    # Only the runs of this power are wanted, so the archive's thinned readings will do.
    is_for_runs: bool = False
    # The states that this takes are read as one, `on`, and all others as `off`.
    is_on: Callable[[str], bool] | None = None

    @property
    def traits(self) -> Traits:
        """Return what it is selected by."""
        return self.listing.traits if self.listing else NO_TRAITS

    @property
    def unit(self) -> str | None:
        """Return the unit that it has now."""
        return unit_in(self.state.attributes) if self.state else None

    @property
    def class_meant(self) -> str | None:
        """Return the class by which to read it."""
        return self.listing.class_meant if self.listing else own_class(None, self.state)

    @property
    def is_power(self) -> bool:
        """Tell whether it is a sensor of power."""
        return measures_power(self.id, self.unit)

    @property
    def members(self) -> tuple[Target, ...]:
        """Return the entities that it stands for."""
        return self.group.members if self.group else (self,)

    @property
    def is_appliance(self) -> bool:
        """Tell whether it stands for a consumer of electricity."""
        return self.listing is not None and ThingKind.APPLIANCE in self.listing.kinds

    @property
    def is_secret(self) -> bool:
        """Tell whether the state is a password. If the entity is gone, only its id tells."""
        return valid_entity_id(self.id) and holds_a_secret(self.state or State(self.id, ""))


@dataclass(frozen=True, slots=True, kw_only=True)
class Group:
    """Entities that are read as one."""

    name: str
    members: tuple[Target, ...]
    # By id, the selected entities whose use is part of another's: in this group, and in others.
    within: Mapping[str, list[Target]]
    elsewhere: Mapping[str, list[Target]]
    # As far as is known, all members measure the same quantity.
    is_alike: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class Selection:
    """What a query's items stand for: each entity once, in the order asked, then the problems."""

    items: list[Target | Problem]
    # The facets that left out hidden, diagnostic or configuration entities.
    trimmed: set[Facet]
    hints: list[Hint]
    # The Energy dashboard's devices that are part of another selected one, each with that one.
    nested: Mapping[str, str] = field(default_factory=dict)
    # On units, and on what groups leave out.
    notes: list[str] = field(default_factory=list)


class Kind(Enum):
    """How a signal is added up."""

    DISCRETE = auto()
    MEASUREMENT = auto()
    DIRECTION = auto()
    TOTAL = auto()
    TOTAL_INCREASING = auto()

    @property
    def is_meter(self) -> bool:
        """Tell whether the signal is a running total."""
        return self in (Kind.TOTAL, Kind.TOTAL_INCREASING)


@dataclass(frozen=True, slots=True, kw_only=True)
class MeasurementSummary:
    """A measurement or a direction over the window. The mean is weighted by time."""

    mean: float
    min: float
    min_at: float
    max: float
    max_at: float
    first: float
    last: float
    # `first` is the mean of a row of statistics, not a reading.
    first_is_mean: bool
    # Only for power.
    energy_kwh: float | None


@dataclass(frozen=True, slots=True, kw_only=True)
class UndeclaredResets:
    """A total that otherwise only rises fell back, and `last_reset` did not move."""

    count: int
    first_at: float
    # What the change would gain if they counted as resets.
    lost: float


@dataclass(frozen=True, slots=True, kw_only=True)
class MeterSummary:
    """What a meter counted over the window."""

    change: float
    first: float | None
    last: float | None
    # What the Energy dashboard counts on top, because of false readings, and the first of those.
    miscount: float = 0
    glitch_at: float | None = None
    # The part of the change that statistics hold and the states do not.
    correction: float = 0
    undeclared_resets: UndeclaredResets | None = None


@dataclass(slots=True, kw_only=True)
class StateTotals:
    """How long one state lasted, and how often it was entered."""

    seconds: float = 0
    count: int = 0
    longest_seconds: float = 0
    longest_at: float | None = None
    last_at: float | None = None


@dataclass(frozen=True, slots=True)
class StatesSummary:
    """The totals of each state that occurred."""

    states: Mapping[str, StateTotals]


@dataclass(frozen=True, slots=True, kw_only=True)
class ThresholdSummary:
    """The time spent beyond the query's threshold."""

    totals: StateTotals
    # Statistics cannot tell on which side the value was, so this time is not counted.
    uncertain_seconds: float


@dataclass(frozen=True, slots=True, kw_only=True)
class MeasurementValues:
    """A measurement or a direction in one bucket."""

    mean: float
    min: float
    max: float
    # Only for power.
    energy_kwh: float | None = None


@dataclass(frozen=True, slots=True)
class MeterValues:
    """What a meter counted in one bucket."""

    change: float
    miscount: float = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class StatesValues:
    """The time in each state, and how often it was entered, in one bucket."""

    seconds: Mapping[str, float]
    counts: Mapping[str, int]


class Counted(Enum):
    """What is counted beside a signal's values."""

    # The state is the time of the latest press, ring or scan.
    MOMENTS = auto()
    RUNS = auto()
    # The state is some other time or date.
    CHANGES = auto()


@dataclass(frozen=True, slots=True, kw_only=True)
class Occurrences:
    """How often something happened in the window."""

    counted: Counted
    count: int
    last_at: float | None


@dataclass(frozen=True, slots=True, kw_only=True)
class ValueEnds:
    """The first and the last value of a signal that is no number."""

    first: str | None = None
    last: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class RunCoverage:
    """What the recorder held of an automation's or a script's runs."""

    known_from: float
    are_all_purged: bool
    # The type of the runs' events, if the recorder's settings leave it out at present.
    excluded_event: str | None
    # The entity's latest run, if it lies in the window and no event tells of it.
    missing_run_at: float | None


type Summary = MeasurementSummary | MeterSummary | StatesSummary
type BucketValues = MeasurementValues | MeterValues | StatesValues


@dataclass(frozen=True, slots=True, kw_only=True)
class Bucket:
    """A stretch of time. For a habit, `start` is the number of the hour or the weekday."""

    start: float
    end: float
    # None if the bucket holds no value.
    values: BucketValues | None
    threshold_seconds: float | None
    # Of the series' occurrences. None if they are not known for this time.
    count: int | None = None
    price: MeasurementValues | None = None
    threshold_count: int | None = None
    # Of the time that counts, how much has no value.
    missing_seconds: float = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Series:
    """An entity's state, or one of its attributes, added up."""

    kind: Kind
    attribute: str | None
    unit: str | None
    # None if the window holds no value.
    summary: Summary | None
    threshold: ThresholdSummary | None
    # By period, finest first.
    buckets: Mapping[str, list[Bucket]]
    # Where the buckets stop, if the window has more than are kept.
    buckets_cut_at: float | None
    unavailable_seconds: float
    no_data_seconds: float

    occurrences: Occurrences | None = None
    # Only where changes are counted.
    ends: ValueEnds | None = None
    # A total that is a price, or another rate, is also added up as a measurement.
    is_price: bool = False
    price: MeasurementSummary | None = None
    # The counts follow `merge_gap_seconds` and `min_seconds`.
    counts_episodes: bool = False

    @property
    def counts_use(self) -> bool:
        """Tell whether it is a meter whose change is an amount, as that of a price is not."""
        return self.kind.is_meter and not self.is_price

    @property
    def has_values(self) -> bool:
        """Tell whether there is more than gaps, or a state that lasted a mere instant."""
        if isinstance(self.summary, StatesSummary):
            return any(item.count or item.seconds > 0.5 for item in self.summary.states.values())
        return self.summary is not None


class Origin(StrEnum):
    """Where an entity's numbers came from."""

    STATES = "states"
    STATISTICS = "statistics"
    MIXED = "mixed"


@dataclass(frozen=True, slots=True, kw_only=True)
class Coverage:
    """What the recorder held of the window."""

    # Where data begins.
    start: float
    origin: Origin = Origin.STATES
    # Up to here only hourly statistics remain.
    hourly_until: float | None = None
    # Some of the states came from the archive.
    is_archived: bool = False
    # About how much of a meter's change was used at other times, and only arrived after a gap.
    caught_up: float = 0

    @property
    def source(self) -> str:
        """Return what a reply calls the origin."""
        return "archive" if self.is_archived else self.origin.value


@dataclass(frozen=True, slots=True, kw_only=True)
class StateRow:
    """One recorded value. Its attributes hold no codes or tokens."""

    time: float
    state: str
    attributes: dict[str, Any] | None
    # The value was already in force when data begins.
    is_initial: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Cost:
    """What a meter's or a power's use cost in the window. Money received is negative."""

    # None if none of the use has a known price.
    amount: float | None
    currency: str
    # Use times the grid's price, and not a figure of the Energy dashboard.
    is_estimated: bool
    # By period, then by the start of the bucket. A bucket with no known cost is missing.
    buckets: Mapping[str, Mapping[float, float]] = field(default_factory=dict)
    # Some of the use has no known price, and the amount leaves it out.
    is_partial: bool = False
    # What the Energy dashboard shows on top of the amount, by mistake.
    miscount: float = 0


class OwnUse(NamedTuple):
    """How much of a meter's change never passed the grid. `kwh` is None if that is not known."""

    kwh: float | None
    is_solar: bool


class Estimate(NamedTuple):
    """A forecast, and the range in which the outcome will probably lie."""

    value: float
    low: float
    high: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Projection:
    """What a meter will have counted, and cost, when a window that is under way has ended."""

    # None for a power, and for a group of unlike things.
    change: Estimate | None
    cost: Estimate | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class MeterBasis:
    """The statistics that an `energy:` meter was summed from, or a group's members."""

    sources: list[SourceCoverage]
    # In words, where some of them lack a part of the window.
    lacks: list[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class OnlyIfResult:
    """How much of the window `only_if`, `between` and `days` let count."""

    seconds: float
    known_from: float
    # When each entity that the conditions test was not recorded.
    unrecorded: Mapping[str, list[Stretch]]
    caveats: Caveats


@dataclass(frozen=True, slots=True, kw_only=True)
class EntityHistory:
    """All that a query found about one entity or statistic."""

    id: str
    name: str
    unit: str | None
    coverage: Coverage
    caveats: Caveats
    # The attribute that stands for the entity, though the query names none.
    reading: str | None = None
    # The query's, in `unit`.
    threshold: Threshold | None = None
    gaps: Gaps = field(default_factory=Gaps)
    runs: RunCoverage | None = None
    # None if only rows were read.
    series: Series | None = None
    # The attributes that say more than the state, such as a thermostat's temperatures.
    attribute_series: list[Series] = field(default_factory=list)
    # `series` and `attribute_series` again, at the resolution of `Query.curves`.
    curves: list[Series] = field(default_factory=list)
    compared: Comparison | None = None
    # Only for an `energy:` meter or a group.
    basis: MeterBasis | None = None
    # A group's entities, and where they are few and of unlike units, their own histories.
    members: list[str] = field(default_factory=list)
    parts: list[EntityHistory] = field(default_factory=list)
    # Only for `energy:solar` and `energy:home`.
    own_use: OwnUse | None = None
    # The mean load of electricity. Only where some time is left out, and for a group.
    mean_watts: float | None = None
    # Only with `between` or `days`.
    counted_days: float | None = None
    cost: Cost | None = None
    projected: Projection | None = None
    # Where a gap across the window's start or end moves what a meter's change covers.
    counted_from: float | None = None
    counted_until: float | None = None

    # Read from the recorder while they are iterated: once, and on the database worker.
    rows: Iterable[StateRow] | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Basis:
    """What a window is compared with."""

    description: str
    is_typical: bool = False
    # Another span that `previous` may have meant.
    other: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Sample:
    """An entity in one of the windows of a comparison, and how much of that is known."""

    window: Window
    history: EntityHistory
    only_if: OnlyIfResult | None
    known_from: float
    # The share of the window with no value, and the share that its figures miss for that.
    gap_share: float
    lost_share: float


class Lack(Enum):
    """Why there is nothing to compare with."""

    NO_DATA = auto()
    NO_CONDITIONS = auto()
    OTHER_QUANTITY = auto()
    TOO_FEW = auto()
    NO_TIME = auto()


@dataclass(frozen=True, slots=True, kw_only=True)
class Comparison:
    """The same entity at an earlier time."""

    # For `typical`, from the first comparable day to the last.
    window: Window
    # For `typical`, its figures are medians. None if the recorder holds nothing of that time.
    history: EntityHistory | None
    basis: Basis
    present: Sample
    # The earlier windows that were used, latest first.
    samples: list[Sample] = field(default_factory=list)
    # Both sides are known about equally well. If not, their difference would mislead.
    is_alike: bool = False
    lack: Lack | None = None
    # What was compared, and where the two sides are not like for like.
    notes: list[str] = field(default_factory=list)
    # To draw: each earlier window, latest first, and the entity's curves in it.
    curves: list[tuple[Window, list[Series]]] = field(default_factory=list)


@dataclass(frozen=True, slots=True, kw_only=True)
class QueryResult:
    """The whole answer to a query."""

    entities: list[EntityHistory]
    problems: list[Problem]
    selection: Selection
    only_if: OnlyIfResult | None
    # The latest changes may be missing.
    is_recorder_behind: bool
