"""Says in one sentence what a subscription watches and where it sends. It shows no code."""

from collections.abc import Sequence
import re

from homeassistant.const import EVENT_CALL_SERVICE
from homeassistant.core import HomeAssistant

from ..common.calendar_words import WEEKDAYS
from ..common.text import Term, Text, joined
from ..home.conditions import Condition, Operand
from ..home.items import Facet
from ..subscriptions.kinds import AUTOMATION_FAILED, PRESSED_DOMAINS, TriggerKind
from ..subscriptions.models import DEFAULT_COOLDOWN_SECONDS, Subscription
from .amounts import bounds, clock_time, exact_duration
from .measure import measure_phrase
from .selection import Phrasing, Selection, short

# Longer than this, lists name fewer entries and count the rest.
_COMFORTABLE_CHARACTERS = 400
_ENTRIES_SHOWN = (4, 2, 1)
# For each: what it does, and what stands for any of them.
_RUNS = {
    AUTOMATION_FAILED: ("describe.automation_failed", "describe.any_automation_failed"),
    "automation_triggered": ("describe.automation_triggered", "describe.any_automation_triggered"),
    "script_started": ("describe.script_started", "describe.any_script_started"),
}
_COMPARISONS = {
    ">": "bound.above",
    "<": "bound.below",
    ">=": "bound.at_least",
    "<=": "bound.at_most",
}
# For a time before now, for now, and for one after it.
_TIMES = {
    "<": ("describe.earlier_past", "describe.earlier_now", "describe.earlier_ahead"),
    ">": ("describe.later_past", "describe.later_now", "describe.later_ahead"),
}
_DAY_GROUPS = {WEEKDAYS[:5]: "describe.workdays", WEEKDAYS[5:]: "describe.weekend"}
_ACTION_KEYS = ("domain", "service")
# Any other event data may be a code, a tag or a message, whatever its key says.
_OPEN_KEYS = (*_ACTION_KEYS, "type", "subtype", "event", "command", "button")
_OPEN_VALUE = re.compile(r"[A-Za-z_ ]*\d?[A-Za-z_ ]*")


def describe(
    hass: HomeAssistant,
    subscription: Subscription,
    targets: Sequence[tuple[str, int]],
    *,
    exposed_only: bool,
) -> str:
    """Return plain text in the home's language. What it does not name, it counts.

    `targets` are the names of where it sends, each with the seconds after which it does.
    """
    for shown in _ENTRIES_SHOWN:
        sentence = _Sentence(Phrasing(hass, shown), subscription).text(targets, exposed_only)
        if len(sentence) <= _COMFORTABLE_CHARACTERS:
            break
    return sentence


def _action_of(subscription: Subscription) -> str | None:
    """Return the id of the one action whose calls are watched."""
    parts = [subscription.event_data.get(key) for key in _ACTION_KEYS]
    is_one = subscription.event_type == EVENT_CALL_SERVICE and all(parts)
    return short(".".join(map(str, parts))) if is_one else None


class _Sentence:
    def __init__(self, phrasing: Phrasing, subscription: Subscription) -> None:
        self._phrasing = phrasing
        self._hass = phrasing.hass
        self._say = phrasing.say
        self._subscription = subscription
        self._selection = Selection(phrasing, subscription.filter_items, subscription.attribute)
        self._action = _action_of(subscription)
        self._duration = exact_duration(subscription.for_seconds)

    def text(self, targets: Sequence[tuple[str, int]], exposed_only: bool) -> str:
        subscription, say = self._subscription, self._say
        first = [name for name, after in targets if not after]
        later = [
            say("describe.after", who=self._target(name), duration=exact_duration(after))
            for name, after in targets
            if after
        ]
        parts = {
            "targets": self._phrasing.listed(first, self._target, "list_and"),
            "hours": self._hours(),
            "extras": self._extras(later, exposed_only),
        }
        if subscription.kind is TriggerKind.BRIEFING:
            who = self._selection.who("every", if_open=say("describe.whole_home"))
            return say("describe.briefing", who=who, schedule=self._schedule(), **parts)
        if subscription.kind is TriggerKind.REMINDER:
            return say("describe.reminder", schedule=self._schedule(), **parts)
        conditions = self._conditions()
        if subscription.kind is TriggerKind.CHECK:
            what, also = conditions, ""
            if subscription.names_a_value:
                what = self._lasting(self._measured() if subscription.measure else self._holding())
                also = conditions and say("describe.check_too", conditions=conditions)
            return say(
                "describe.check", what=what, only_if=also, schedule=self._schedule(), **parts
            )
        only_if = conditions and say("describe.only_if", conditions=conditions)
        if subscription.kind is TriggerKind.MEASURE:
            what = self._lasting(self._measured())
        elif subscription.kind is TriggerKind.SITUATION:
            what, only_if = self._situation(conditions), ""
        elif subscription.kind is TriggerKind.SILENCE:
            what = say("describe.silent", who=self._selection.who(), duration=self._duration)
        elif subscription.kind.is_event:
            what = self._with_data(self._event())
        else:
            what = self._with_data(self._change())
        return say("describe.alert", what=what, only_if=only_if, **parts)

    def _change(self) -> str:
        subscription, selection = self._subscription, self._selection
        old = selection.values(subscription.from_state) if subscription.from_state else ""
        if old:
            key = (
                "describe.changes_from_to"
                if subscription.names_a_value
                else "describe.changes_from"
            )
        elif subscription.names_a_value:
            key = "describe.changes_to" if subscription.to_state else "describe.goes"
        else:
            are_presses = all(f"{kind.domain}." in PRESSED_DOMAINS for kind in selection.kinds)
            key = (
                "describe.pressed"
                if are_presses and not subscription.attribute
                else "describe.changes"
            )
        what = self._say(key, who=selection.who(), old=old, new=self._wanted())
        return (
            self._say("describe.stays", what=what, duration=self._duration)
            if self._duration
            else what
        )

    def _measured(self) -> str:
        subscription, selection = self._subscription, self._selection
        states = selection.values(subscription.to_state) if subscription.to_state else ""
        return measure_phrase(self._phrasing.hass, subscription, selection.who(), states)

    def _wanted(self) -> str:
        """Return `to_state`, `above` and `below`."""
        subscription, selection = self._subscription, self._selection
        parts = [selection.values(subscription.to_state)] if subscription.to_state else []
        if threshold := subscription.threshold:
            parts.append(bounds(threshold, self._bound))
        return joined(Text("bound.and"), parts)

    def _bound(self, number: float) -> str:
        units = set(self._subscription.bound_units.values())
        return self._selection.amount(number, units.pop() if len(units) == 1 else None)

    def _holding(self) -> str:
        wanted = self._wanted()
        if self._subscription.to_state:
            wanted = self._say("describe.being", values=wanted)
        selection = self._selection
        if self._subscription.mode != "all" or selection.is_one_entity:
            return self._say("describe.is", who=selection.who(), new=wanted)
        key = "describe.all_are" if len(selection.included) > 1 else "describe.each_is"
        return self._say(key, who=selection.who("every"), new=wanted)

    def _lasting(self, what: str, key: str = "describe.lasts") -> str:
        return self._say(key, what=what, duration=self._duration) if self._duration else what

    def _situation(self, conditions: str) -> str:
        if not self._subscription.names_a_value:
            return self._lasting(conditions or self._say("describe.time_comes"))
        if not conditions:
            return self._lasting(self._holding())
        what = self._say("describe.together", what=self._holding(), conditions=conditions)
        return self._lasting(what, "describe.together_for")

    def _event(self) -> str:
        subscription, say = self._subscription, self._say
        event_type = subscription.event_type
        if event_type in _RUNS:
            key, any_of_them = _RUNS[event_type]
            return say(key, who=self._selection.who(if_open=say(any_of_them)))
        if event_type == EVENT_CALL_SERVICE:
            key = (
                "describe.call_service_on"
                if subscription.entity_filter
                else "describe.call_service"
            )
        else:
            key = "describe.event_on" if subscription.entity_filter else "describe.event"
        action = (
            say("describe.the_action", name=self._action)
            if self._action
            else say("describe.an_action")
        )
        return say(
            key,
            who=self._selection.who(),
            action=action,
            event=Term("term.event", short(event_type)),
        )

    def _with_data(self, what: str) -> str:
        told = _ACTION_KEYS if self._action else ()
        if not (keys := [key for key in self._subscription.event_data if key not in told]):
            return what
        return self._say(
            "describe.with_data",
            what=what,
            data=self._phrasing.listed(keys, self._data, "list_also"),
        )

    def _data(self, key: str) -> str:
        value = self._subscription.event_data[key]
        name = Term("term.detail", short(key))
        if not isinstance(value, str):
            return self._say("describe.data_hidden", key=name)
        if key == "device_id":
            return self._say(
                "describe.data_device", name=self._phrasing.registered(Facet.DEVICE, value)
            )
        if key == "entity_id":
            return self._say("describe.data_entity", name=self._phrasing.entity(value))
        if key in _OPEN_KEYS and _OPEN_VALUE.fullmatch(short(value)):
            return self._say(
                "describe.data_value",
                key=name,
                value=self._say("selection.value", value=short(value)),
            )
        return self._say("describe.data_hidden", key=name)

    def _conditions(self) -> str:
        conditions = self._subscription.conditions
        words = [self._condition(condition) for condition in conditions[: self._phrasing.shown]]
        if rest := len(conditions) - len(words):
            key = "describe.more_conditions" if rest > 1 else "describe.one_more_condition"
            words.append(self._say(key, count=rest))
        return joined(Text("describe.conditions_and"), words)

    def _condition(self, condition: Condition) -> str:
        if condition.is_timed:
            return self._timed(condition)
        left, right = self._operand(condition.left), condition.right
        if isinstance(right, Operand):
            other = self._operand(right)
            bound = other.who()
            if offset := condition.offset:
                key = "describe.plus" if offset > 0 else "describe.minus"
                bound = self._say(
                    key, who=bound, amount=other.amount(f"{abs(offset):g}", condition.unit)
                )
            wanted = self._say(_COMPARISONS[condition.operator], bound=bound)
        elif condition.is_numeric:
            wanted = self._say(
                _COMPARISONS[condition.operator], bound=left.amount(right, condition.unit)
            )
        elif condition.operator == "=":
            wanted = self._say("describe.being", values=left.values([right]))
        else:
            return self._is_not(left, left.values([right]))
        return self._say("describe.is", who=left.who(), new=wanted)

    def _timed(self, condition: Condition) -> str:
        who, offset = self._operand(condition.left).who(), condition.offset
        if condition.times_last_change:
            of_states = self._operand(Operand(condition.left.items))
            who = self._say("describe.last_change", who=of_states.who())
        key = _TIMES[condition.operator[0]][(offset >= 0) + (offset > 0)]
        when = self._say(key, duration=exact_duration(round(abs(offset))))
        return self._say("describe.is", who=who, new=when)

    def _is_not(self, selection: Selection, value: str) -> str:
        if len(selection.included) > 1:
            return self._say("describe.none_of", who=selection.who("every"), new=value)
        key = "describe.is_not" if selection.is_one_entity else "describe.none_is"
        return self._say(key, who=selection.who("no"), new=value)

    def _operand(self, operand: Operand) -> Selection:
        return Selection(self._phrasing, operand.parsed_items, operand.attribute)

    def _schedule(self) -> str:
        if only_time := self._subscription.only_time:
            return self._say("describe.on_date", time=clock_time(only_time, with_date=True))
        times = self._phrasing.listed(self._subscription.at, str, "list_and")
        return self._say(
            "describe.schedule", times=times, days=self._days() or self._say("describe.daily")
        )

    def _days(self) -> str:
        days = self._subscription.days
        if len(days) in (0, len(WEEKDAYS)):
            return ""
        if group := _DAY_GROUPS.get(days):
            return self._say("describe.on_days", days=self._say(group))
        names = dict(zip(WEEKDAYS, self._say("describe.day_names").split(), strict=True))
        in_full = Phrasing(self._hass, len(WEEKDAYS))
        return self._say(
            "describe.on_days", days=in_full.listed(days, names.__getitem__, "list_and")
        )

    def _hours(self) -> str:
        parts = [] if self._subscription.at else [self._days()]
        if hours := self._subscription.hours:
            start, end = str(hours).split("-")
            parts.append(self._say("describe.between", start=start, end=end))
        words = " ".join(filter(None, parts))
        return self._say("describe.hours", hours=words) if words else ""

    def _target(self, name: str) -> str:
        return self._say(name.key) if isinstance(name, Text) else self._phrasing.name(name)

    def _extras(self, extras: list[str], exposed_only: bool) -> str:
        subscription, say = self._subscription, self._say
        is_check = subscription.kind is TriggerKind.CHECK
        if is_check and not subscription.names_a_value and self._selection.included:
            extras.append(say("describe.lists", who=self._selection.who("every")))
        if (reset_at := subscription.reset_at) is not None:
            key = "describe.rearms_above" if subscription.above is None else "describe.rearms_below"
            extras.append(say(key, bound=self._bound(reset_at)))
        if subscription.cooldown > DEFAULT_COOLDOWN_SECONDS:
            extras.append(say("describe.cooldown", duration=exact_duration(subscription.cooldown)))
        if subscription.once_per:
            extras.append(say(f"describe.once_per_{subscription.once_per}"))
        if subscription.quiet_hours:
            start, end = subscription.quiet_hours.split("-")
            extras.append(say("describe.quiet", start=start, end=end))
        if seconds := subscription.repeat_seconds:
            extras.append(say("describe.reminds", duration=exact_duration(seconds)))
        if subscription.notify_resolved:
            extras.append(say("describe.all_clear"))
        if subscription.priority != "normal":
            extras.append(say(f"describe.priority_{subscription.priority}"))
        if subscription.camera:
            extras.append(say("describe.camera", name=self._phrasing.entity(subscription.camera)))
        if exposed_only:
            extras.append(say("describe.exposed_only"))
        if subscription.once and not subscription.only_time:
            extras.append(say("describe.once"))
        if subscription.expiry is not None:
            extras.append(
                say("describe.until", time=clock_time(subscription.expiry, with_date=True))
            )
        return (
            say("describe.extras", extras=say("describe.extras_separator").join(extras))
            if extras
            else ""
        )
