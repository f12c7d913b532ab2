"""Says in one sentence what a subscription watches and where it sends. It shows no code."""

import re

from homeassistant.const import EVENT_CALL_SERVICE
from homeassistant.core import HomeAssistant

from ...home.conditions import Condition, Operand
from ...home.items import Facet
from ...options import Options
from ...subscriptions.models import DEFAULT_COOLDOWN_SECONDS, Subscription
from ...subscriptions.schedule import WEEKDAYS
from ...subscriptions.triggers import (
    AUTOMATION_FAILED,
    PRESSED_DOMAINS,
    BriefingTrigger,
    CheckTrigger,
    EventTrigger,
    SilenceTrigger,
    SituationTrigger,
)
from ..phone import find_phone
from ..targets import BUILT_IN, targets_of
from .amounts import clock_time, duration_words
from .selection import Selection, Wording, short
from .terms import DETAILS, EVENTS, term

# Longer than this, lists name fewer entries and count the rest.
_COMFORTABLE_CHARACTERS = 400
_ENTRIES_SHOWN = (4, 2, 1)
_RUNS = (AUTOMATION_FAILED, "automation_triggered", "script_started")
_COMPARISONS = {">": "above", "<": "below", ">=": "at_least", "<=": "at_most"}
_DAY_GROUPS = {WEEKDAYS[:5]: "workdays", WEEKDAYS[5:]: "weekend"}
_ACTION_KEYS = ("domain", "service")
# Any other event data may be a code, a tag or a message, whatever its key says.
_OPEN_KEYS = (*_ACTION_KEYS, "type", "subtype", "event", "command", "button")
_OPEN_VALUE = re.compile(r"[A-Za-z_ ]*\d?[A-Za-z_ ]*")


def describe(hass: HomeAssistant, subscription: Subscription, options: Options) -> str:
    """Return plain text in the home's language. What it does not name, it counts."""
    for shown in _ENTRIES_SHOWN:
        sentence = str(_Sentence(Wording(hass, shown), subscription, options))
        if len(sentence) <= _COMFORTABLE_CHARACTERS:
            break
    return sentence


def _action_of(subscription: Subscription) -> str | None:
    """Return the id of the one action whose calls are watched."""
    parts = [subscription.event_data.get(key) for key in _ACTION_KEYS]
    is_one = subscription.event_type == EVENT_CALL_SERVICE and all(parts)
    return short(".".join(map(str, parts))) if is_one else None


class _Sentence:
    def __init__(self, wording: Wording, subscription: Subscription, options: Options) -> None:
        self._wording = wording
        self._hass = wording.hass
        self._say = wording.say
        self._subscription = subscription
        self._options = options
        self._selection = Selection(wording, subscription.filter_items, subscription.attribute)
        self._action = _action_of(subscription)

    def __str__(self) -> str:
        subscription, say = self._subscription, self._say
        trigger = subscription.trigger
        targets = targets_of(self._hass, subscription, self._options)
        parts = {
            "targets": self._wording.listed(targets, self._target, "and"),
            "hours": self._hours(),
            "extras": self._extras(),
        }
        if isinstance(trigger, BriefingTrigger):
            who = self._selection.who("every", if_open=say("whole_home"))
            return say("briefing", who=who, schedule=self._schedule(), **parts)
        conditions = self._conditions()
        if isinstance(trigger, CheckTrigger):
            what, also = conditions, ""
            if subscription.names_a_value:
                what = self._lasting(self._holding())
                also = conditions and say("check_too", conditions=conditions)
            return say("check", what=what, only_if=also, schedule=self._schedule(), **parts)
        only_if = conditions and say("only_if", conditions=conditions)
        if isinstance(trigger, SituationTrigger):
            what, only_if = self._situation(conditions), ""
        elif isinstance(trigger, SilenceTrigger):
            what = say("silent", who=self._selection.who(), duration=self._duration)
        elif isinstance(trigger, EventTrigger):
            what = self._with_data(self._event())
        else:
            what = self._with_data(self._change())
        return say("alert", what=what, only_if=only_if, **parts)

    @property
    def _duration(self) -> str:
        return duration_words(self._hass.config.language, self._subscription.for_seconds)

    def _change(self) -> str:
        subscription, selection = self._subscription, self._selection
        old = selection.values(subscription.from_state) if subscription.from_state else ""
        if old:
            key = "changes_from_to" if subscription.names_a_value else "changes_from"
        elif subscription.names_a_value:
            key = "changes_to" if subscription.to_state else "goes"
        else:
            are_presses = all(f"{kind.domain}." in PRESSED_DOMAINS for kind in selection.kinds)
            key = "pressed" if are_presses and not subscription.attribute else "changes"
        what = self._say(key, who=selection.who(), old=old, new=self._wanted())
        return self._say("stays", what=what, duration=self._duration) if self._duration else what

    def _wanted(self) -> str:
        """Return `to_state`, `above` and `below`."""
        subscription, selection, say = self._subscription, self._selection, self._say
        parts = [selection.values(subscription.to_state)] if subscription.to_state else []
        if threshold := subscription.threshold:
            bounds = (("above", threshold.above), ("below", threshold.below))
            words = (
                say(key, bound=selection.amount(bound))
                for key, bound in bounds
                if bound is not None
            )
            parts.append(self._wording.join("and" if threshold.is_range else "or", words))
        return self._wording.join("and", parts)

    def _holding(self) -> str:
        wanted = self._wanted()
        if self._subscription.to_state:
            wanted = self._say("being", values=wanted)
        selection = self._selection
        if self._subscription.mode != "all" or selection.is_one_entity:
            return self._say("is", who=selection.who(), new=wanted)
        key = "all_are" if len(selection.included) > 1 else "each_is"
        return self._say(key, who=selection.who("every"), new=wanted)

    def _lasting(self, what: str, key: str = "lasts") -> str:
        return self._say(key, what=what, duration=self._duration) if self._duration else what

    def _situation(self, conditions: str) -> str:
        if not self._subscription.names_a_value:
            return self._lasting(conditions or self._say("time_comes"))
        if not conditions:
            return self._lasting(self._holding())
        what = self._say("together", what=self._holding(), conditions=conditions)
        return self._lasting(what, "together_for")

    def _event(self) -> str:
        subscription, say = self._subscription, self._say
        event_type = subscription.event_type
        if event_type in _RUNS:
            return say(event_type, who=self._selection.who(if_open=say(f"any_{event_type}")))
        key = event_type if event_type == EVENT_CALL_SERVICE else "event"
        key += "_on" if subscription.entity_filter else ""
        action = say("the_action", name=self._action) if self._action else say("an_action")
        return say(
            key,
            who=self._selection.who(),
            action=action,
            event=term(self._hass, EVENTS, short(event_type)),
        )

    def _with_data(self, what: str) -> str:
        told = _ACTION_KEYS if self._action else ()
        if not (keys := [key for key in self._subscription.event_data if key not in told]):
            return what
        return self._say(
            "with_data", what=what, data=self._wording.listed(keys, self._data, "also")
        )

    def _data(self, key: str) -> str:
        value = self._subscription.event_data[key]
        name = term(self._hass, DETAILS, short(key))
        if not isinstance(value, str):
            return self._say("data_hidden", key=name)
        if key == "device_id":
            return self._say("data_device", name=self._wording.registered(Facet.DEVICE, value))
        if key == "entity_id":
            return self._say("data_entity", name=self._wording.entity(value))
        if key in _OPEN_KEYS and _OPEN_VALUE.fullmatch(short(value)):
            return self._say("data_value", key=name, value=self._say("value", value=short(value)))
        return self._say("data_hidden", key=name)

    def _conditions(self) -> str:
        conditions = self._subscription.conditions
        words = [self._condition(condition) for condition in conditions[: self._wording.shown]]
        if rest := len(conditions) - len(words):
            key = "more_conditions" if rest > 1 else "one_more_condition"
            words.append(self._say(key, count=rest))
        return self._wording.join("conditions_and", words)

    def _condition(self, condition: Condition) -> str:
        left, right = self._operand(condition.left), condition.right
        if isinstance(right, Operand):
            wanted = self._say(_COMPARISONS[condition.operator], bound=self._operand(right).who())
        elif condition.is_numeric:
            wanted = self._say(_COMPARISONS[condition.operator], bound=left.amount(right))
        elif condition.operator == "=":
            wanted = self._say("being", values=left.values([right]))
        else:
            return self._is_not(left, left.values([right]))
        return self._say("is", who=left.who(), new=wanted)

    def _is_not(self, selection: Selection, value: str) -> str:
        if len(selection.included) > 1:
            return self._say("none_of", who=selection.who("every"), new=value)
        key = "is_not" if selection.is_one_entity else "none_is"
        return self._say(key, who=selection.who("no"), new=value)

    def _operand(self, operand: Operand) -> Selection:
        return Selection(self._wording, operand.parsed_items, operand.attribute)

    def _schedule(self) -> str:
        times = self._wording.listed(self._subscription.at, str, "and")
        return self._say("schedule", times=times, days=self._days() or self._say("daily"))

    def _days(self) -> str:
        days = self._subscription.days
        if len(days) in (0, len(WEEKDAYS)):
            return ""
        if group := _DAY_GROUPS.get(days):
            return self._say("on_days", days=self._say(group))
        names = dict(zip(WEEKDAYS, self._say("day_names").split(), strict=True))
        in_full = Wording(self._hass, len(WEEKDAYS))
        return self._say("on_days", days=in_full.listed(days, names.__getitem__, "and"))

    def _hours(self) -> str:
        parts = [] if self._subscription.at else [self._days()]
        if hours := self._subscription.hours:
            start, end = str(hours).split("-")
            parts.append(self._say("between", start=start, end=end))
        words = " ".join(filter(None, parts))
        return self._say("hours", hours=words) if words else ""

    def _target(self, target: str) -> str:
        if target == BUILT_IN:
            return self._say("sidebar")
        if self._hass.states.get(target):
            return self._wording.entity(target)
        phone = find_phone(self._hass, target)
        return self._wording.name(phone.title if phone else target)

    def _extras(self) -> str:
        subscription, say, language = self._subscription, self._say, self._hass.config.language
        extras = []
        is_check = isinstance(subscription.trigger, CheckTrigger)
        if is_check and not subscription.names_a_value and self._selection.included:
            extras.append(say("lists", who=self._selection.who("every")))
        if (reset_at := subscription.reset_at) is not None:
            key = "rearms_above" if subscription.above is None else "rearms_below"
            extras.append(say(key, bound=self._selection.amount(reset_at)))
        if subscription.cooldown > DEFAULT_COOLDOWN_SECONDS:
            extras.append(say("cooldown", duration=duration_words(language, subscription.cooldown)))
        if seconds := subscription.repeat_seconds:
            extras.append(say("reminds", duration=duration_words(language, seconds)))
        if subscription.notify_resolved:
            extras.append(say("all_clear"))
        if subscription.priority != "normal":
            extras.append(say(f"priority_{subscription.priority}"))
        if subscription.camera:
            extras.append(say("camera", name=self._wording.entity(subscription.camera)))
        if self._options.exposed_only:
            extras.append(say("exposed_only"))
        if subscription.once:
            extras.append(say("once"))
        if subscription.expiry is not None:
            extras.append(say("until", time=clock_time(subscription.expiry, with_date=True)))
        return say("extras", extras=say("extras_separator").join(extras)) if extras else ""
