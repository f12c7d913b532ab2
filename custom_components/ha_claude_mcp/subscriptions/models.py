"""A subscription. Each field is declared here once: its stored key, validator and description."""

from collections.abc import Collection, Mapping
import dataclasses
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from functools import cached_property
import hashlib
import json
from types import MappingProxyType
from typing import Any

import voluptuous as vol

from homeassistant.const import EVENT_STATE_CHANGED, MAX_LENGTH_EVENT_EVENT_TYPE

from ..common.errors import quote
from ..common.hours import BETWEEN, DAYS, Hours, is_awake
from ..common.text import Text
from ..common.times import moment_in
from ..common.validators import (
    Boolean,
    Choice,
    FieldValidator,
    Items,
    JsonObject,
    Number,
    String,
    WholeNumber,
)
from ..home.conditions import (
    GAP_STATES,
    MAX_CONDITIONS,
    THERMOSTATS,
    Condition,
    Operand,
    Threshold,
    state_key,
    thermostat_attribute,
)
from ..home.items import Item, with_battery_flags
from ..home.selector import Selector
from ..home.states import says_low
from . import validators
from .kinds import AUTOMATION_FAILED, ENTITY_SILENT, MODES, TriggerKind
from .measures import IN_UNIT_OF_ENTITY, MEASURES, stored_window
from .recipients import Recipient, stored_recipient
from .schedule import Schedule, ending_hours, stored_time
from .template import Template, stored_message

# A subscription as it is stored: camelCase keys, and any that someone added by hand.
type Record = dict[str, Any]
# New values by a subscription's attribute names. None unsets a field.
type Changes = Mapping[str, Any]

DEFAULT_COOLDOWN_SECONDS = 60
MAX_PATTERNS = 200
ONCE_PER = ("hour", "day", "week")
PRIORITIES = ("low", "normal", "high", "critical")
# The id of a subscription that is only being tried out.
UNSAVED_ID = "unsaved"
# Two weeks, since a clock change can move one week's time out of `between`.
_DAYS_AHEAD = 15
_SECONDS = WholeNumber(0, 31 * 86400)
_STATES = Items(50, split_inside_items=False)
_MOMENT = vol.All(String(64), validators.iso_moment)


@dataclass(frozen=True, slots=True)
class Field:
    """How one field of a subscription is stored, validated and offered."""

    key: str
    validator: FieldValidator
    # What tools/list says. A field with none is set by the store, not by a caller.
    description: str | None = None
    # Whether it decides which events match.
    is_condition: bool = False
    is_for_states_only: bool = False


def _setting(key: str, validator: FieldValidator, text: str | None = None) -> dict[str, Field]:
    return {"field": Field(key, validator, text)}


def _condition(key: str, validator: FieldValidator, text: str) -> dict[str, Field]:
    return {"field": Field(key, validator, text, is_condition=True)}


def _state_condition(key: str, validator: FieldValidator, text: str) -> dict[str, Field]:
    return {"field": Field(key, validator, text, is_condition=True, is_for_states_only=True)}


@dataclass(frozen=True, kw_only=True, eq=False)
class Subscription:
    """One subscription. An attribute has the name of the tool's argument that sets it."""

    record: Record = field(repr=False)

    id: str = field(default="", metadata=_setting("id", String(64)))
    name: str = field(metadata=_setting("name", String(200), "Also the notification's title."))
    event_type: str = field(
        metadata=_condition(
            "eventType",
            vol.All(String(MAX_LENGTH_EVENT_EVENT_TYPE), validators.watchable_event_type),
            "Such as state_changed.",
        )
    )
    entity_filter: tuple[str, ...] = field(
        default=(),
        metadata=_condition(
            "entityFilter",
            Items(MAX_PATTERNS, validators.stored_item),
            "Selectors, as in get_history: names, kinds (doors, kind:leak), area:, class:, ids, "
            "* patterns; & joins, | is either, ! excludes. Absent: all entities.",
        ),
    )
    message: str | None = field(
        default=None,
        metadata=_setting(
            "message",
            vol.All(String(1000), stored_message),
            "The text, in the user's language. Placeholders: {name} {area} {state} (with its "
            "unit) {from} {by} {time} {duration} {attribute.NAME} {data.PATH} {sensor.some_id}.",
        ),
    )
    description: str = field(
        default="",
        metadata=_setting(
            "description",
            String(4000),
            "Instructions for a writer model. Unused unless one is set up: prefer message.",
        ),
    )
    to_state: tuple[str, ...] = field(
        default=(),
        metadata=_state_condition("toState", _STATES, "Only changes to one of these states."),
    )
    from_state: tuple[str, ...] = field(
        default=(),
        metadata=_state_condition("fromState", _STATES, "Only changes from one of these states."),
    )
    above: float | None = field(
        default=None,
        metadata=_state_condition("above", Number(), "Fires when the value crosses above this."),
    )
    below: float | None = field(
        default=None,
        metadata=_state_condition(
            "below",
            Number(),
            "Fires when it crosses below this. If above < below: on entering that range.",
        ),
    )
    attribute: str | None = field(
        default=None,
        metadata=_state_condition(
            "attribute",
            vol.All(String(100), validators.watchable_attribute),
            "Watch this attribute in place of the state.",
        ),
    )
    measure: str | None = field(
        default=None,
        metadata=_state_condition(
            "measure",
            Choice(*MEASURES),
            "above and below judge this figure of get_history, not the state. change: a meter's "
            "use, or a level's rise (a fall is negative). count, seconds: of to_state.",
        ),
    )
    window: str | None = field(
        default=None,
        metadata=_state_condition(
            "window",
            vol.All(String(40), stored_window),
            "With measure: today (default), this week, this month, or sliding, such as 1h.",
        ),
    )
    for_seconds: int = field(
        default=0,
        metadata=_state_condition("forSeconds", _SECONDS, "The condition must hold this long."),
    )
    mode: str | None = field(
        default=None,
        metadata=_state_condition(
            "mode",
            Choice(*MODES),
            "change (default): only_if is judged at the change. while: the condition, only_if, "
            "between and days come to hold in any order. all: the same, of every entity.",
        ),
    )
    reset_at: float | None = field(
        default=None,
        metadata=_state_condition(
            "resetAt", Number(), "With above or below: fires again only after passing this."
        ),
    )
    # For each quantity, such as power, the unit that `above`, `below` and `reset_at` are in.
    bound_units: Mapping[str, str] = field(
        default=MappingProxyType({}),
        metadata=_setting("boundUnits", vol.All(JsonObject(), validators.units)),
    )
    at: tuple[str, ...] = field(
        default=(),
        metadata=_state_condition(
            "at",
            Items(24, stored_time),
            "Local times (22:30), daily; or once: 20m, friday 18:00. Lists what meets the "
            "condition. No condition: sends message, or without one a briefing.",
        ),
    )
    event_data: Mapping[str, Any] = field(
        default=MappingProxyType({}),
        metadata=_condition(
            "eventData",
            JsonObject(),
            'Keys that the event\'s data must equal, such as {"domain":"lock"}.',
        ),
    )
    only_if: tuple[str, ...] = field(
        default=(),
        metadata=_condition(
            "onlyIf",
            Items(MAX_CONDITIONS, validators.stored_condition, split_inside_items=False),
            "All must hold, written as in get_history. Also a<b-2, and times: "
            "person.anna.last_changed<now-5m.",
        ),
    )
    between: str | None = field(
        default=None,
        metadata=_condition(
            "between",
            BETWEEN,
            "Local hours, such as 22:00-06:00. With measure, only they count.",
        ),
    )
    days: tuple[str, ...] = field(
        default=(),
        metadata=_condition("days", DAYS, "Only on these weekdays."),
    )
    repeat_seconds: int | None = field(
        default=None,
        metadata=_setting(
            "repeatSeconds",
            WholeNumber(10, 31 * 86400),
            "Reminds while it lasts, until acknowledged; at most 20 times.",
        ),
    )
    notify_resolved: bool = field(
        default=False,
        metadata=_setting("notifyResolved", Boolean(), "True: an all-clear when it ends."),
    )
    priority: str = field(
        default="normal",
        metadata=_setting(
            "priority",
            Choice(*PRIORITIES),
            "low is silent; critical rings through silent mode (default for smoke, gas, leaks).",
        ),
    )
    camera: str | None = field(
        default=None,
        metadata=_setting(
            "camera",
            vol.All(String(255), validators.camera_id),
            "A camera whose picture goes with the message.",
        ),
    )
    cooldown_seconds: int = field(
        default=DEFAULT_COOLDOWN_SECONDS,
        metadata=_setting(
            "cooldownSeconds",
            _SECONDS,
            "Per entity; default 60. Matches in it become one follow-up.",
        ),
    )
    once_per: str | None = field(
        default=None,
        metadata=_setting("oncePer", Choice(*ONCE_PER), "Only the first match in each is told."),
    )
    quiet_hours: str | None = field(
        default=None,
        metadata=_setting(
            "quietHours",
            vol.All(BETWEEN, ending_hours),
            "Such as 22:00-07:00: messages wait until the end, except critical ones.",
        ),
    )
    once: bool = field(
        default=False,
        metadata=_setting("once", Boolean(), "True: disables itself after the first match."),
    )
    expires_at: str | None = field(
        default=None,
        metadata=_setting(
            "expiresAt",
            _MOMENT,
            "Disables itself then: a local time, or a span from now such as 2h or 7d.",
        ),
    )
    notify: tuple[str, ...] = field(
        default=(),
        metadata=_setting(
            "notify",
            Items(10, stored_recipient),
            "person.anna, home (whoever is), everyone, or notify.*. Default: the user's phones. "
            "person.bob after 10m: told too if nobody has pressed Done by then.",
        ),
    )
    enabled: bool = field(default=True, metadata=_setting("enabled", Boolean()))
    # The id of the user who asked for it.
    created_by: str | None = field(
        default=None, metadata=_setting("createdBy", vol.All(String(64), validators.user_id))
    )
    created_at: str = field(default="", metadata=_setting("createdAt", _MOMENT))
    updated_at: str = field(default="", metadata=_setting("updatedAt", _MOMENT))

    @classmethod
    def from_record(cls, record: Record) -> Subscription:
        """Read a record that has been validated."""
        values: dict[str, Any] = {}
        for name, declared in FIELDS.items():
            value = record.get(declared.key)
            if value is not None:
                values[name] = tuple(value) if isinstance(value, list) else value
        if any(map(moment_in, values.get("at", ()))):
            values["once"] = True
        return cls(record=record, **values)

    @cached_property
    def kind(self) -> TriggerKind:
        """Return what sets this off."""
        if not self.watches_states:
            own = {ENTITY_SILENT: TriggerKind.SILENCE, AUTOMATION_FAILED: TriggerKind.FAILURE}
            return own.get(self.event_type, TriggerKind.EVENT)
        if self.at and (self.names_a_value or self.only_if):
            return TriggerKind.CHECK
        if self.at:
            return TriggerKind.REMINDER if self.message else TriggerKind.BRIEFING
        if self.measure:
            return TriggerKind.MEASURE
        if self.mode in ("while", "all"):
            return TriggerKind.SITUATION
        return TriggerKind.CHANGE if self.reset_at is None else TriggerKind.CROSSING

    @cached_property
    def entities(self) -> Selector:
        """Return `entity_filter`, ready for matching."""
        # A remote's event names its device, which often has no entity but its battery.
        return Selector(self.entity_filter, takes_secondary=self.is_custom_event)

    @cached_property
    def followed_items(self) -> tuple[str, ...]:
        """Return `entity_filter`, with the batteries' flags if this asks for any that is low."""
        is_low = self.above is None and all(says_low("battery", it) for it in self.to_state)
        is_plain = not (self.attribute or self.measure or self.from_state or self.mode == "all")
        asks_for_low = self.names_a_value and is_low and is_plain
        return (
            tuple(map(with_battery_flags, self.entity_filter))
            if asks_for_low
            else self.entity_filter
        )

    @cached_property
    def followed(self) -> Selector:
        """Return `followed_items`, ready for matching."""
        is_same = self.followed_items == self.entity_filter
        return self.entities if is_same else Selector(self.followed_items)

    @cached_property
    def filter_items(self) -> tuple[Item, ...]:
        """Return `entity_filter`, parsed."""
        return tuple(map(Item.parse, self.entity_filter))

    @cached_property
    def to_state_keys(self) -> frozenset[str | float]:
        """Return `to_state` in the form that states are compared in."""
        return frozenset(map(state_key, self.to_state))

    @cached_property
    def from_state_keys(self) -> frozenset[str | float]:
        """Return `from_state` in the form that states are compared in."""
        return frozenset(map(state_key, self.from_state))

    @cached_property
    def state_keys(self) -> frozenset[str | float]:
        """Return `to_state` and `from_state` together."""
        return self.to_state_keys | self.from_state_keys

    @cached_property
    def threshold(self) -> Threshold | None:
        """Return `above` and `below`, if either is set."""
        return Threshold.of(self.above, self.below)

    @property
    def bounds(self) -> list[float]:
        """Return those of `above`, `below` and `reset_at` that are set."""
        return [it for it in (self.above, self.below, self.reset_at) if it is not None]

    @property
    def has_unit(self) -> bool:
        """Tell whether there are bounds on a state. An attribute is taken as it is."""
        is_of_values = self.measure in (None, *IN_UNIT_OF_ENTITY)
        return self.threshold is not None and is_of_values and not self.attribute

    @cached_property
    def thermostat_attribute(self) -> str | None:
        """Return what stands for a thermostat's state, if there are bounds on that."""
        return thermostat_attribute(self.entity_filter) if self.has_unit else None

    def attribute_of(self, entity_id: str) -> str | None:
        """Return the attribute that is watched of an entity, if any."""
        is_thermostat = entity_id.startswith(THERMOSTATS)
        return (self.thermostat_attribute if is_thermostat else None) or self.attribute

    def thermostat_reading(self, entity_id: str) -> str | None:
        """Return what a bound or `only_if` judges of a thermostat in place of its state."""
        tested = (item.thermostat_attribute for item in self.conditions if not item.left.attribute)
        readings = (self.thermostat_attribute, *tested)
        return next(filter(None, readings), None) if entity_id.startswith(THERMOSTATS) else None

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        """Return `only_if`, parsed."""
        return tuple(map(Condition.parse, self.only_if))

    @cached_property
    def operands(self) -> tuple[Operand, ...]:
        """Return the sides of `only_if` that stand for entities."""
        return tuple(operand for condition in self.conditions for operand in condition.operands)

    @property
    def tests_times(self) -> bool:
        """Tell whether `only_if` compares anything with the present time."""
        return any(condition.is_timed for condition in self.conditions)

    @property
    def all_items(self) -> tuple[Item, ...]:
        """Return the items of `entity_filter`, and then those of `only_if`."""
        tested = (item for operand in self.operands for item in operand.parsed_items)
        return (*self.filter_items, *tested)

    @cached_property
    def mentioned_ids(self) -> frozenset[str]:
        """Return the entities and targets that this names exactly, in any role."""
        entities = (key for item in self.all_items for key in item.ids)
        targets = (item.target for item in self.recipients)
        quoted = self.template.entity_ids if self.template else ()
        return frozenset(filter(None, (*entities, *targets, *quoted, self.camera)))

    @cached_property
    def template(self) -> Template | None:
        """Return `message`, parsed."""
        return Template.parse(self.message) if self.message else None

    @cached_property
    def recipients(self) -> tuple[Recipient, ...]:
        """Return `notify`, parsed."""
        return tuple(map(Recipient.parse, self.notify))

    @property
    def escalates(self) -> bool:
        """Tell whether somebody is told only after a time."""
        return any(item.after for item in self.recipients)

    @cached_property
    def quiet(self) -> Hours | None:
        """Return `quiet_hours`, parsed."""
        return Hours.parse(self.quiet_hours) if self.quiet_hours else None

    @cached_property
    def only_time(self) -> float | None:
        """Return `at` as a timestamp, if it is a date and time."""
        return moment_in(self.at[0]) if self.at else None

    @cached_property
    def hours(self) -> Hours | None:
        """Return `between`, parsed."""
        return Hours.parse(self.between) if self.between else None

    @property
    def check_hours(self) -> Hours | None:
        """Return the hours in which `at` must lie. Those of a measure only say what counts."""
        return None if self.measure else self.hours

    @cached_property
    def schedule(self) -> Schedule:
        """Return the times of `at`, including those that `between` leaves out."""
        # With `between`, the day on which its range began is what counts: see `is_in_hours`.
        return Schedule(self.at, () if self.check_hours else self.days)

    @cached_property
    def expiry(self) -> float | None:
        """Return `expires_at` as a timestamp."""
        return datetime.fromisoformat(self.expires_at).timestamp() if self.expires_at else None

    @property
    def label(self) -> str:
        """Return how a note or a log line names this subscription."""
        return Text("manage.label", name=quote(self.name), id=self.id)

    @property
    def cooldown(self) -> int:
        """Return the cooldown in force. One that fires once has none, nor has a briefing."""
        has_none = self.once or self.kind is TriggerKind.BRIEFING
        return 0 if has_none else self.cooldown_seconds

    @property
    def is_critical(self) -> bool:
        """Tell whether its messages ring through silent mode."""
        return self.priority == "critical"

    @property
    def is_gate_alone(self) -> bool:
        """Tell whether only its times and `only_if` decide, and no entity of its filter."""
        if self.names_a_value:
            return False
        if self.kind in (TriggerKind.CHECK, TriggerKind.REMINDER):
            return self.entities.is_open
        return self.kind is TriggerKind.SITUATION

    @property
    def rings_for_hazards(self) -> bool:
        """Tell whether the onset of smoke, gas, carbon monoxide or a leak is critical unasked."""
        has_onsets = self.watches_states and not (self.at or self.is_gate_alone)
        return "priority" not in self.record and has_onsets

    @property
    def has_alert_life(self) -> bool:
        """Tell whether an alert is followed by other messages."""
        return bool(self.repeat_seconds or self.notify_resolved or self.escalates)

    @property
    def watches_states(self) -> bool:
        """Tell whether this is about state changes."""
        return self.event_type == EVENT_STATE_CHANGED

    @property
    def names_a_value(self) -> bool:
        """Tell whether there is a `to_state` or a threshold."""
        return bool(self.to_state or self.threshold)

    @property
    def takes_any_change(self) -> bool:
        """Tell whether there is no `to_state`, `from_state` or threshold."""
        return not (self.names_a_value or self.from_state)

    @property
    def needs_values(self) -> bool:
        """Tell whether a watched entity that is offline goes unnoticed. A check lists those."""
        is_blind = self.watches_states and not (self.at or self.entities.is_open)
        return is_blind and GAP_STATES.isdisjoint(self.to_state_keys)

    @property
    def is_custom_event(self) -> bool:
        """Tell whether this is about an event that may name a device in place of an entity."""
        return self.event_type not in validators.COMMON_EVENT_TYPES

    @property
    def needs_origin(self) -> bool:
        """Tell whether `from_state` adds anything. What is on can only have been off."""
        origins = self.from_state_keys
        is_toggle = len(origins) == 1 and origins ^ self.to_state_keys == {"on", "off"}
        return bool(origins) and not is_toggle

    def takes(self, value: str) -> bool:
        """Tell whether `to_state` takes a value in this one's own words. A gap must be named."""
        return state_key(value) in self.to_state_keys if self.to_state else value not in GAP_STATES

    def is_in_hours(self, moment: float, zone: tzinfo) -> bool:
        """Tell whether `between` and `days` hold."""
        return is_awake(self.hours, self.days, moment, zone)

    def next_time(self, after: float, zone: tzinfo) -> float:
        """Return the next time of `at` on which it acts, or infinity once its date has passed."""
        due = after
        for _ in range(_DAYS_AHEAD * len(self.at)):
            due = self.schedule.next_after(due, zone)
            if not self.check_hours or self.is_in_hours(due, zone):
                break
        return due

    def has_expired(self, now: float) -> bool:
        """Tell whether `expires_at` has come."""
        return self.expiry is not None and now >= self.expiry

    def fingerprint(self, *, without: Collection[str] = ()) -> str:
        """Return a short text that changes only with its conditions, some of them left out."""
        conditions = {}
        for name, declared in FIELDS.items():
            value = getattr(self, name)
            # Unset ones are left out, so that a new kind of condition changes no fingerprint.
            if declared.is_condition and name not in without and value not in (None, (), {}):
                conditions[name] = sorted(value) if isinstance(value, tuple) else value
        text = json.dumps(conditions, sort_keys=True)
        return hashlib.blake2b(text.encode(), digest_size=8).hexdigest()

    def has_same_conditions(self, other: Subscription) -> bool:
        """Tell whether both match the same events."""
        return self._matching_values == other._matching_values

    @cached_property
    def _matching_values(self) -> list[Any]:
        values = (getattr(self, name) for name in FIELDS if FIELDS[name].is_condition)
        return [sorted(set(value)) if isinstance(value, tuple) else value for value in values]


# By attribute name, in the order in which they are stored.
FIELDS: Mapping[str, Field] = {
    item.name: item.metadata["field"] for item in dataclasses.fields(Subscription) if item.metadata
}
SETTABLE_FIELDS = {name: item for name, item in FIELDS.items() if item.description}


def as_stored(changes: Changes) -> Record:
    """Return some changes under their stored keys."""
    return {FIELDS[name].key: value for name, value in changes.items()}
