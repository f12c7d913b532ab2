"""Writes a message without a model."""

from dataclasses import replace
from functools import partial
import re
import time

from homeassistant.const import EVENT_CALL_SERVICE, EVENT_STATE_CHANGED
from homeassistant.core import HomeAssistant
from homeassistant.util import dt as dt_util

from ...alerts.match import Match, Notice
from ...alerts.message import CountedMatch, Stage
from ...common.errors import clip
from ...common.validators import to_number
from ...subscriptions.criteria import Criteria
from ...subscriptions.triggers import AUTOMATION_FAILED, ENTITY_SILENT, PRESSED_DOMAINS
from ..notification import LATE_SECONDS, Notification
from .amounts import bounds_words, clock_time, duration_words, elapsed_words
from .briefing import BriefingText
from .causes import cause_sentence
from .labels import EntityKind, core_text
from .life import is_last_reminder, seconds_lasted
from .lists import EntityLists
from .naming import Names, attribute_words, entity_name, one_line, with_area
from .phrases import past_phrase, phrase
from .terms import DETAILS, EVENTS, PRESSES, VALUES, term, trigger_words

_ENTITY_ID = re.compile(r"\b\w+\.\w+\b")
_PARTICULARS = ("version", "installed", "appointment")
_LINE_CHARACTERS = 600
_DIGEST_LINE_CHARACTERS = 220
# A push to a phone holds 4 kB in all.
_MESSAGE_BYTES = 3000


class PlainMessage:
    """The facts of a notification, as sentences in the home's language."""

    def __init__(
        self, hass: HomeAssistant, notification: Notification, *, is_past: bool = False
    ) -> None:
        self._hass = hass
        self._notification = notification
        self._subscription = notification.subscription
        self._language = hass.config.language
        self._is_past = is_past
        self._say = partial(past_phrase if is_past else phrase, self._language)
        self._stage = notification.stage
        self._lasted = elapsed_words(self._language, seconds_lasted(notification))

    def __str__(self) -> str:
        match = self._notification.batch.first_match
        if match.notice is Notice.OFFLINE:
            who = EntityLists(self._hass, self._subscription, match).names
            name, since = self._subscription.name, clock_time(match.time)
            return self._say("notice_offline", who=who, name=name, time=since)
        if match.notice is Notice.MISSED:
            return self._say("notice_missed", time=clock_time(match.due_at or match.time))
        if match.due_at is None:
            return self._body()
        return f"{self._say('made_late', time=clock_time(match.due_at))}\n{self._body()}"

    def _body(self) -> str:
        batch = self._notification.batch
        if briefing := batch.first_match.briefing:
            return _within_a_push(str(BriefingText(self._hass, briefing, skipped=batch.count - 1)))
        if not batch.is_digest:
            match = batch.first_match
            length = _MESSAGE_BYTES if match.listed or match.alongside else _LINE_CHARACTERS
            return _within_a_push(one_line(self._item(batch.items[0]), length)) + self._if_last
        heading = "digest" if self._stage is Stage.ALERT else f"digest_{self._stage}"
        lines = [self._say(heading, count=batch.count, duration=self._lasted)]
        lines += (one_line(self._line(item), _DIGEST_LINE_CHARACTERS) for item in batch.items)
        if rest := batch.count - sum(item.count for item in batch.items):
            names = [entity_name(self._hass, entity_id) for entity_id in batch.others]
            listed = self._say("details", details=self._say("comma").join(names)) if names else ""
            lines.append(self._say("digest_rest", count=rest) + listed)
        text = _within_a_push("\n".join(lines))
        return f"{text}\n{self._if_last.strip()}" if self._if_last else text

    @property
    def _if_last(self) -> str:
        return self._say("last_reminder") if is_last_reminder(self._notification) else ""

    def _line(self, item: CountedMatch) -> str:
        """Return one line of a digest. How long each alert has lasted is not known here."""
        if self._stage is Stage.ALERT:
            return self._item(item)
        names = self._names(replace(item.match, new=item.current or item.match.new))
        who = str(self._who(item.match, names))
        return self._say("entry", who=who, value=names.new) if names.new else who

    def _item(self, item: CountedMatch) -> str:
        if self._stage is Stage.RESOLVED:
            return self._all_clear(item.match)
        if self._stage is Stage.REMINDER:
            return self._reminder(item)
        if (item.has_ended or item.current) and not self._is_past:
            return PlainMessage(self._hass, self._notification, is_past=True)._item(item)
        match = item.match
        sentence = self._with_cause(match)
        if match.began_unseen:
            sentence += self._say("unseen")
        if item.count > 1:
            sentence += self._say("repeated", count=item.count, time=clock_time(item.since))
        return sentence + (self._current(item) or (self._say("over") if item.has_ended else ""))

    def _with_cause(self, match: Match) -> str:
        """Put the cause next to what it caused, so that nobody is blamed for another part."""
        if match.cause is None:
            return self._what_happened(match)
        has_changed = match.old is not None and match.old != match.new
        has_parts = self._subscription.mode != "change" and bool(match.alongside or match.listed)
        if has_parts and not has_changed:
            cause = cause_sentence(self._language, match.cause, of_last_change=True)
            return self._what_happened(match) + cause
        return self._what_happened(match, cause_sentence(self._language, match.cause))

    def _reminder(self, item: CountedMatch) -> str:
        match = item.match
        has_one_state = self._subscription.to_state and match.entity_id and match.new
        if not has_one_state or item.current:
            opening = self._say("reminder", duration=self._lasted)
            return opening + self._what_happened(match) + self._current(item)
        names = self._names(match)
        who = self._who(match, names)
        sentence = self._say("reminder_still", who=who, new=names.new, duration=self._lasted)
        return sentence + EntityLists(self._hass, self._subscription, match).asides()

    def _all_clear(self, match: Match) -> str:
        names = self._names(match)
        if match.entity_id is None:
            key = "clear"
        elif match.event_type == ENTITY_SILENT:
            key = "clear_silent"
        elif not match.new or self._is_still_met(match.entity_id, match.new):
            key = "clear_for"
        else:
            key = "clear_value"
        sentence = self._say(
            key,
            name=self._subscription.name,
            who=self._who(match, names),
            new=names.new,
            time=clock_time(match.time),
            duration=self._lasted,
        )
        return sentence + (self._say("unseen_end") if match.began_unseen else "")

    def _is_still_met(self, entity_id: str, value: str) -> bool:
        """Tell whether `only_if` or the hours ended it, so that the value is no good news."""
        criteria = Criteria.of(self._subscription, entity_id, self._hass.states.get(entity_id))
        return not self._subscription.from_state and criteria.wants(value)

    def _what_happened(self, match: Match, cause: str = "") -> str:
        names = self._names(match)
        who = self._who(match, names)
        lists = EntityLists(self._hass, self._subscription, match, is_past=self._is_past)
        if match.event_type == ENTITY_SILENT and self._subscription.for_seconds:
            sentence = self._silence(match, who)
        elif match.event_type != EVENT_STATE_CHANGED:
            sentence = self._event(match, who)
        elif match.entity_id is None:
            return lists.headline() + cause
        else:
            sentence = self._state_change(match, names, who) + self._particulars(match)
        return sentence + cause + lists.asides()

    def _names(self, match: Match) -> Names:
        return Names.of(self._hass, match, self._subscription.attribute)

    def _who(self, match: Match, names: Names) -> str | None:
        who = names.entity and with_area(self._hass, names.entity, names.area)
        if attribute := self._subscription.attribute:
            name = attribute_words(self._hass, self._kind(match), attribute)
            return self._say("attribute", who=who, attribute=name)
        return who

    def _kind(self, match: Match) -> EntityKind:
        return EntityKind.of(self._hass, match.entity_id or "")

    def _current(self, item: CountedMatch) -> str:
        if not item.current:
            return ""
        return self._say("current", value=self._names(replace(item.match, new=item.current)).new)

    def _state_change(self, match: Match, names: Names, who: str | None) -> str:
        subscription = self._subscription
        say = partial(self._say, who=who, old=names.old, new=names.new, time=clock_time(match.time))
        duration = duration_words(self._language, subscription.for_seconds)
        # A battery that only says low has no number to compare.
        if (threshold := subscription.threshold) and to_number(match.new or "") is not None:
            key = "stayed_beyond" if duration else "crossed"
            return say(key, bounds=bounds_words(self._language, threshold), duration=duration)
        if duration:
            return say("held", duration=duration)
        if str(match.entity_id).startswith(PRESSED_DOMAINS) and not subscription.attribute:
            if match.details == {"event_type": "ring"}:
                return say("rang")
            return say("pressed") + self._details(match, match.details)
        return say("changed" if names.old and names.old != names.new else "became")

    def _particulars(self, match: Match) -> str:
        details = match.details
        return "".join(self._say(key, value=details[key]) for key in _PARTICULARS if key in details)

    def _silence(self, match: Match, who: str | None) -> str:
        duration = duration_words(self._language, self._subscription.for_seconds)
        sentence = self._say("silent", who=who, duration=duration, time=clock_time(match.time))
        if last_report := dt_util.parse_datetime(match.details.get("last_report", "")):
            sentence += self._say("last_report", time=clock_time(last_report.timestamp()))
        return sentence

    def _event(self, match: Match, who: str | None) -> str:
        details = dict(match.details)
        if others := details.pop("other_entities", None):
            who = self._say("and_others", who=who, count=others)
        say = partial(self._say, who=who or details.get("name", ""), time=clock_time(match.time))
        if match.event_type == "automation_triggered":
            source = self._trigger(details.get("source", ""))
            return say("automation_by" if source else "automation", source=source)
        if match.event_type == AUTOMATION_FAILED:
            sentence = say(
                "script_failed" if str(match.entity_id).startswith("script.") else "failed"
            )
            return sentence + (say("error", error=details["error"]) if "error" in details else "")
        if match.event_type == "script_started":
            return say("script")
        if match.event_type == EVENT_CALL_SERVICE:
            service = self._action(details.pop("domain", ""), details.pop("service", ""))
            sentence = say("service_on" if who else "service", service=service)
        else:
            event = term(self._hass, EVENTS, match.event_type)
            sentence = say("event_on" if who else "event", event=event)
        return sentence + self._details(match, details)

    def _trigger(self, source: str) -> str:
        named = _ENTITY_ID.sub(lambda found: entity_name(self._hass, found[0]), source)
        return trigger_words(self._language, named)

    def _action(self, domain: str, service: str) -> str:
        """Return an action's id, and its name unless that would only repeat it."""
        name = core_text(self._hass, domain, "services", f"{service}.name")
        if name is None or self._language.startswith("en"):
            return f"{domain}.{service}"
        return self._say("named_service", name=name, service=f"{domain}.{service}")

    def _details(self, match: Match, details: dict[str, str]) -> str:
        kind = self._kind(match)
        listed = self._say("comma").join(self._detail(kind, *item) for item in details.items())
        return self._say("details", details=listed) if listed else ""

    def _detail(self, kind: EntityKind, key: str, value: str) -> str:
        # A thermostat's mode is its state.
        label = kind.value_label(self._hass, value, None if key == "hvac_mode" else key)
        words = label or term(self._hass, PRESSES if key == "event_type" else VALUES, value)
        return self._say("detail", key=term(self._hass, DETAILS, key), value=words)


def _within_a_push(text: str) -> str:
    return clip(text, len(text.encode()[:_MESSAGE_BYTES].decode(errors="ignore")))


def with_age(hass: HomeAssistant, text: str, moment: float) -> str:
    """Add to a message when it happened, unless that was just now."""
    if time.time() - moment < LATE_SECONDS:
        return text
    line = phrase(hass.config.language, "late", time=clock_time(moment, with_date=True))
    return text if line in text else f"{text}\n{line}"
