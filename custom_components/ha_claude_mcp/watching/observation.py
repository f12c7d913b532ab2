"""What a watch is given: observations and events, and a home that it can ask."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import Any, NamedTuple, Protocol

from ..alerts.match import Chain, Match
from ..alerts.redaction import redact_value
from ..common.clock import Moment
from ..home.cause import Cause
from ..home.selector import Selector
from ..home.traits import Traits
from ..home.values import Reading, is_gap, is_secret_in
from ..subscriptions.models import Subscription
from ..subscriptions.reasons import Reason

# How long an entity may take to come up after Home Assistant has started.
START_UP_SECONDS = 120


@dataclass(frozen=True, slots=True, kw_only=True)
class Origin:
    """How a change or an event came about."""

    # Most changes match nothing, so the cause is looked for only when it is needed.
    find_cause: Callable[[], Cause | None] = lambda: None
    # Our own messages that led to it.
    chain: Chain = ()
    # It is one of our own calls, or the echo of one.
    is_own: bool = False
    # It happened while Home Assistant was not looking.
    is_unseen: bool = False


UNKNOWN_ORIGIN = Origin()
UNSEEN = Origin(is_unseen=True)


@dataclass(slots=True, kw_only=True)
class Observation:
    """An entity's value, with its past settled.

    A gap is a time in which an entity is unavailable, unknown or removed.
    """

    entity_id: str
    now: Moment
    new: Reading | None
    # None for a first value. After a restart, it is what the last run saved.
    old: Reading | None = None
    # For a gap in `old`: when it began, and the reading before it.
    old_since: float = 0
    before_gap: Reading | None = None
    is_before_gap_saved: bool = False
    origin: Origin = UNKNOWN_ORIGIN
    # It has yet to come up, so its having no value means nothing.
    is_awaited: bool = False
    # Nothing has happened to it: this is how it is.
    is_snapshot: bool = False
    # The recorder has only now told `before_gap`, and the entity is back already.
    is_recalled: bool = False

    @property
    def is_secret(self) -> bool:
        """Tell whether the value is a password or a code."""
        return is_secret_in(self.entity_id, self.new, self.old, self.before_gap)

    @property
    def has_dropped_out_unseen(self) -> bool:
        """Tell whether it had a value in the last run, and is still there but has none."""
        is_away = self.new is not None and is_gap(self.new)
        return self.origin.is_unseen and is_away and not is_gap(self.old)

    def redacted(self, value: str) -> str:
        """Return one of its values with no secret in it, so that it may be stored."""
        return redact_value(self.entity_id, value, self.new, self.old, self.before_gap)


@dataclass(frozen=True, slots=True, kw_only=True)
class FiredEvent:
    """An event other than a state change."""

    now: Moment
    data: Mapping[str, Any]
    # The entities that it names, less the hidden ones.
    entities: Mapping[str, Traits] = field(default_factory=dict)
    names_hidden_entities: bool = False
    origin: Origin = UNKNOWN_ORIGIN


class Interest(NamedTuple):
    """Which entities an observer follows, and which of their changes can matter to it."""

    items: tuple[str, ...]
    selector: Selector
    attribute: str | None = None
    # A change matters if it is to or from one of these states. None: every change does.
    states: Collection[str | float] | None = None
    # Or if it crosses one of these, in any unit.
    bounds: Collection[float] = ()
    # Of a thermostat, this attribute is followed in place of the state.
    thermostat_attribute: str | None = None
    # It has a use for how entities were before a restart.
    needs_past: bool = True
    # And for how they were before it began, if they were away then.
    needs_recall: bool = False


class Observer(Protocol):
    """A trigger, or one side of a condition in `only_if`."""

    @property
    def interest(self) -> Interest | None:
        """Return what it follows."""

    @property
    def entity_ids(self) -> Collection[str]:
        """Return the entities of which it remembers something."""

    def observe(self, observation: Observation) -> None:
        """Take an observation. What follows from it is decided afterwards."""

    def forget(self, entity_id: str) -> None:
        """Leave out an entity that is no longer selected."""


class LastReport(Protocol):
    """When an entity last reported, if only the same value again."""

    @property
    def at(self) -> float:
        """Return the timestamp."""

    @property
    def silent_from(self) -> float:
        """Return the same, moved on by the time in which no report could be heard."""


class Home(Protocol):
    """The home as of the observation at hand: the live one, or a recorded week."""

    @property
    def zone(self) -> tzinfo:
        """Return the time zone."""

    @property
    def temperature_unit(self) -> str:
        """Return the unit of the thermostats."""

    @property
    def is_running(self) -> bool:
        """Tell whether Home Assistant has started, and is not stopping."""

    @property
    def start_up_ends(self) -> float | None:
        """Return the steady time until which entities are still coming up, if they are."""

    def reading(self, entity_id: str) -> Reading | None:
        """Return an entity's reading."""

    def traits(self, entity_id: str) -> Traits:
        """Return what an entity is selected by, and whether it is hidden."""

    def select(self, selector: Selector) -> list[str]:
        """Return the entities that a selector takes, with those that are named but gone."""

    def last_report(self, entity_id: str, *, is_awaited: bool = False) -> LastReport | None:
        """Return an entity's last report. The next one that `is_awaited` is an observation."""

    def look_up(self, entity_id: str) -> None:
        """Ask the recorder how an entity was before it dropped out."""

    def settle_unit(self, subscription: Subscription, quantity: str) -> None:
        """Have the unit stored in which a subscription's bounds judge a quantity."""

    def admit(self, subscription: Subscription, match: Match) -> Reason | None:
        """Return why a match may not be told after all, if there is a reason."""

    def redact(self, match: Match) -> Match:
        """Return a match with no secret and no hidden entity in it."""
