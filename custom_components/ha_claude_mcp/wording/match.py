"""Says what happened in one match, and who or what caused it."""

from collections.abc import Callable
from functools import partial
import re

from homeassistant.const import EVENT_CALL_SERVICE, EVENT_STATE_CHANGED
from homeassistant.core import HomeAssistant
from homeassistant.util import dt as dt_util

from ..alerts.match import Match
from ..common.text import CLAUDE, ENGLISH, Reader, Term, Text, core_text, joined, listed
from ..common.validators import to_number
from ..home.cause import Cause
from ..home.redact import ENTITY_ID
from ..subscriptions.criteria import Criteria
from ..subscriptions.kinds import AUTOMATION_FAILED, ENTITY_SILENT, TriggerKind, is_press
from ..subscriptions.measures import CAUGHT_UP
from ..subscriptions.models import Subscription
from .amounts import bounds, clock_time, exact_duration
from .entity_lists import EntityLists
from .measure import (
    as_shown,
    bound_words,
    figure_name,
    figure_words,
    figures_in,
    is_of_past_window,
)
from .names import EntityKind, Names, entity_name, placed_name, spelt_out, with_area
from .phrases import being, happened

_PARTICULARS = {
    "version": "message.version",
    "installed": "message.installed",
    "appointment": "message.appointment",
    "error": "message.error",
}
_USES = {
    "button": "message.button_pressed",
    "input_button": "message.button_pressed",
    "scene": "message.scene_activated",
    "tag": "message.tag_scanned",
}
# Where a remote's event says what was done to it.
_SIGNAL_KEYS = ("command", "action", "event", "type")
# Core describes an automation's trigger only in English. Our English entries repeat its words.
_TRIGGERS = {
    key: re.compile(re.sub(r"\\{(\w+)\\}", r"(?P<\1>.+)", re.escape(entry)))
    # One that begins with a value fits the most, and so comes last.
    for key, entry in sorted(CLAUDE.catalogue.items(), key=lambda item: item[1].startswith("{"))
    if key.startswith("trigger.")
}


class MatchText:
    """The sentences about one match, in the home's language."""

    def __init__(
        self,
        hass: HomeAssistant,
        subscription: Subscription,
        match: Match,
        *,
        is_past: bool = False,
    ) -> None:
        self._hass = hass
        self._subscription = subscription
        self._match = match
        self._is_over = bool(subscription.measure) and is_of_past_window(subscription, match)
        self._is_past = is_past or self._is_over
        self._kind = EntityKind.meant(hass, match.key, subscription)
        self._reader = Reader.of(hass, "past" if self._is_past else None)
        self._names = Names.of(hass, match, subscription)
        self.lists = EntityLists(hass, subscription, match, self._reader)

    @property
    def who(self) -> str | None:
        """Return the entity or device, with its area and the attribute that is watched."""
        match, names = self._match, self._names
        if self._subscription.measure and match.entity_id and match.new:
            figure = figure_name(self._hass, self._subscription, match.key, is_over=self._is_over)
            return Text("measure.subject", figure=figure)
        if match.entity_id and not match.device_id:
            return placed_name(self._hass, match.entity_id, self._subscription.attribute)
        return names.entity and with_area(self._hass, names.entity, names.area)

    @property
    def state(self) -> str:
        """Return the new value as it follows "is", or nothing if there is none."""
        if self._subscription.measure:
            return figure_words(self._hass, self._match)
        new = self._match.new
        return being(self._kind, new, self._subscription.attribute) if new else ""

    def with_cause(self) -> str:
        """Put the cause next to what it caused, so that nobody is blamed for another part."""
        match, say = self._match, self._reader.say
        if match.cause is None:
            return self.what_happened()
        has_changed = match.old is not None and match.old != match.new
        is_situation = self._subscription.kind is TriggerKind.SITUATION
        if is_situation and (match.alongside or match.listed) and not has_changed:
            return self.what_happened() + say("cause.last_change_by", who=doers_of(match.cause))
        return self.what_happened(say("cause.by", who=doers_of(match.cause)))

    def what_happened(self, cause: str = "") -> str:
        """Return the main sentence, then the cause, and then how other entities stood."""
        match = self._match
        if match.event_type == ENTITY_SILENT:
            sentence = self._silence()
        elif match.event_type != EVENT_STATE_CHANGED:
            sentence = self._event()
        elif self._subscription.measure and (figures := figures_in(match)):
            texts = (
                MatchText(self._hass, self._subscription, it, is_past=self._is_past)
                for it in figures
            )
            sentence = self._reader.render(joined(" ", (text._figure() for text in texts)))
        elif match.entity_id is None:
            return self.lists.headline() + cause
        else:
            sentence = self._state_change() + self._particulars()
        return sentence + cause + self.lists.asides()

    def _sentence(self, key: str, /, **values: object) -> str:
        """Fill in an entry, which may name the match's entity, values and time."""
        known = {
            "who": self.who,
            "new": self.state,
            "time": clock_time(self._match.time),
            "duration": exact_duration(self._subscription.for_seconds),
        }
        return self._reader.say(key, **known | values)

    def _figure(self) -> str:
        hass, subscription, unit = self._hass, self._subscription, self._match.unit
        shown = as_shown(hass, float(self._match.new or 0), unit)
        if subscription.for_seconds:
            key = "measure.stayed_beyond"
        elif subscription.threshold and not subscription.threshold.holds(shown):
            key = "measure.just_beyond"
        else:
            key = "measure.beyond"
        aside = self._reader.say("measure.caught_up") if CAUGHT_UP in self._match.details else ""
        return self._sentence(key, bounds=bound_words(hass, subscription, unit)) + aside

    def _state_change(self) -> str:
        subscription, match, names = self._subscription, self._match, self._names
        # A battery that only says low has no number to compare.
        if (threshold := subscription.threshold) and to_number(match.new or "") is not None:
            key = "message.stayed_beyond" if subscription.for_seconds else "message.crossed"
            unit = Criteria.now(subscription, self._hass, match.key).bound_unit
            amount = partial(self._kind.bound, unit=unit, attribute=subscription.attribute)
            return self._sentence(key, bounds=bounds(threshold, amount))
        if subscription.for_seconds:
            return self._sentence("message.held")
        if is_press(match.key, match.new) and not subscription.attribute:
            return self._press()
        if not (match.old and match.new) or names.old == names.new:
            return self._sentence("message.became")
        if not subscription.attribute and (
            sentence := happened(self._kind, match.old, match.new, self.who, clock_time(match.time))
        ):
            return self._reader.render(sentence)
        return self._sentence("message.changed", old=names.old, new=names.new)

    def _press(self) -> str:
        press = self._match.details.get("event_type")
        if press == "ring":
            return self._sentence("message.rang")
        if press:
            what = self._reader.in_sentence(self._kind.value_words(press, "event_type"))
            return self._sentence("message.signalled", what=what)
        return self._sentence(_USES.get(self._kind.domain, "message.pressed"))

    def _particulars(self) -> str:
        details, say = self._match.details, self._reader.say
        sentences = "".join(
            say(key, value=details[name]) for name, key in _PARTICULARS.items() if name in details
        )
        if sensors := details.get("open_sensors"):
            sentences += say("message.open_sensors", who=self._with_names(sensors, placed_name))
        return sentences

    def _with_names(self, text: str, name_of: Callable[[HomeAssistant, str], str]) -> str:
        return ENTITY_ID.sub(lambda found: name_of(self._hass, found[0]), text)

    def _silence(self) -> str:
        sentence = self._sentence("message.silent")
        if last := dt_util.parse_datetime(self._match.details.get("last_report", "")):
            sentence += self._reader.say("message.last_report", time=clock_time(last.timestamp()))
        return sentence

    def _event(self) -> str:
        match, who = self._match, self.who
        details = dict(match.details)
        if others := details.pop("other_entities", None):
            who = Text("list.and_more", items=who, count=others)
        word = partial(self._sentence, who=who or details.get("name", ""))
        if match.event_type == "automation_triggered":
            source = self._with_names(details.get("source", ""), entity_name)
            key = "message.automation_by" if source else "message.automation"
            return word(key, source=trigger_text(source))
        if match.event_type == AUTOMATION_FAILED:
            is_script = str(match.entity_id).startswith("script.")
            error = word("message.error", value=details["error"]) if "error" in details else ""
            return word("message.script_failed" if is_script else "message.failed") + error
        if match.event_type == "script_started":
            return word("message.script")
        if match.event_type == EVENT_CALL_SERVICE:
            service = self._action(details.pop("domain", ""), details.pop("service", ""))
            sentence = word("message.service_on" if who else "message.service", service=service)
        elif match.device_id and (signal := next(filter(details.get, _SIGNAL_KEYS), None)):
            # The type of a remote's event only names its integration.
            what = spelt_out(self._reader.render(Term("term.press", details.pop(signal))))
            sentence = word("message.signalled", what=what)
        elif match.device_id and match.event_type.endswith("_event"):
            sentence = word("message.pressed")
        elif match.event_type == "timer.finished" and who:
            sentence = word("message.timer_finished")
        else:
            event = Term("term.event", match.event_type)
            sentence = word("message.event_on" if who else "message.event", event=event)
        return sentence + self._details(details)

    def _action(self, domain: str, service: str) -> str:
        """Return an action's id, and its name unless that would only repeat it."""
        name = core_text(self._hass, domain, "services", f"{service}.name")
        if name is None or self._reader.language == ENGLISH:
            return f"{domain}.{service}"
        return Text("message.named_service", name=name, service=f"{domain}.{service}")

    def _details(self, details: dict[str, str]) -> str:
        entries = listed(self._detail(key, value) for key, value in details.items())
        return self._reader.say("message.details", details=entries) if entries else ""

    def _detail(self, key: str, value: str) -> str:
        # A thermostat's mode is its state.
        label = self._kind.value_label(value, None if key == "hvac_mode" else key)
        words = label or Term("term.press" if key == "event_type" else "term.value", value)
        return Text("message.detail", key=Term("term.detail", key), value=words)


def trigger_text(description: str) -> str:
    """Return core's description of a trigger as a text, or as it is if we do not know it."""
    for key, pattern in _TRIGGERS.items():
        if found := pattern.fullmatch(description):
            return Text(key, **found.groupdict())
    return description


def doers_of(cause: Cause) -> str:
    """Return who acted through Home Assistant, and whom the device names."""
    doers = _own_doers(cause)
    if doers and cause.changed_by:
        return Text("cause.device_names", who=doers, name=cause.changed_by)
    return doers or cause.changed_by or ""


def _own_doers(cause: Cause) -> str:
    """Return the automation, script and scene, and the trigger or person behind them."""
    names = {"automation": cause.automation, "script": cause.script, "scene": cause.scene}
    doers = joined(
        Text("cause.with"),
        (
            Text(f"cause.named_{kind}", name=name) if name else Text(f"cause.unnamed_{kind}")
            for kind, name in names.items()
            if name is not None
        ),
    )
    if cause.person is not None:
        person = cause.person or Text("cause.unnamed_person")
        return Text("cause.started_by", who=doers, person=person) if doers else person
    if cause.trigger:
        return Text("cause.set_off_by", who=doers, trigger=trigger_text(cause.trigger))
    return doers
