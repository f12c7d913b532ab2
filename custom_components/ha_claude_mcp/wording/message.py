"""Writes a message without a model."""

from dataclasses import replace
from functools import partial
import time

from homeassistant.core import HomeAssistant

from ..alerts.match import Match, Notice
from ..alerts.message import MAX_REMINDERS, CountedMatch, MatchBatch, Message, Stage
from ..common.errors import clip
from ..common.text import Reader, listed
from ..home.conditions import GAP_STATES
from ..subscriptions.criteria import Criteria
from ..subscriptions.kinds import ENTITY_SILENT, TriggerKind, is_press
from .amounts import clock_time, rounded_duration
from .briefing import BriefingText
from .entity_lists import EntityLists
from .markup import one_line
from .match import MatchText
from .names import brief_name
from .outages import names_a_gap
from .own_words import OwnWords

# A message that is sent this long after it was made says when it is from.
LATE_SECONDS = 60
_LINE_CHARACTERS = 600
_DIGEST_LINE_CHARACTERS = 220
# A push to a phone holds 4 kB in all.
_MESSAGE_BYTES = 3000
_DIGEST_HEADINGS = {
    Stage.ALERT: "message.digest",
    Stage.REMINDER: "message.digest_reminder",
    Stage.RESOLVED: "message.digest_resolved",
}


def plain_message(hass: HomeAssistant, message: Message) -> str:
    """Return the facts of a message, as sentences in the home's language."""
    say, match = Reader.of(hass).say, message.batch.first_match
    if message.stage is Stage.ESCALATION:
        # Its recipients have not had the alert, so it is worded as that was.
        return say("message.escalation") + plain_message(hass, replace(message, occurrence=None))
    if match.notice is Notice.OFFLINE:
        who = EntityLists(hass, message.subscription, match).names
        name, since = message.subscription.name, clock_time(match.time)
        return say("message.notice_offline", who=who, name=name, time=since)
    if match.notice is Notice.MISSED:
        return say("message.notice_missed", time=clock_time(match.due_at or match.time))
    body = _Body(hass, message).text()
    if match.due_at is None:
        return body
    key = (
        "message.due" if message.subscription.kind is TriggerKind.REMINDER else "message.made_late"
    )
    return f"{say(key, time=clock_time(match.due_at))}\n{body}"


def with_age(hass: HomeAssistant, text: str, moment: float) -> str:
    """Add to a message when it happened, unless that was just now."""
    if time.time() - moment < LATE_SECONDS:
        return text
    line = Reader.of(hass).say("message.late", time=clock_time(moment, with_date=True))
    return text if line in text else f"{text}\n{line}"


def time_lasted(message: Message) -> str:
    """Return for how long an alert's cause has lasted, or did last."""
    if (occurrence := message.occurrence) is None:
        return ""
    is_over = occurrence.stage is Stage.RESOLVED
    until = message.batch.first_match.time if is_over else message.created_at
    return rounded_duration(until - occurrence.began)


def is_last_reminder(message: Message) -> bool:
    """Tell whether no reminder follows this one."""
    occurrence = message.occurrence
    if occurrence is None or occurrence.stage is not Stage.REMINDER:
        return False
    return occurrence.reminders >= MAX_REMINDERS


class _Body:
    """An alert, a reminder or an all-clear, about one match or a digest of many."""

    def __init__(self, hass: HomeAssistant, message: Message) -> None:
        self._hass = hass
        self._message = message
        self._subscription = message.subscription
        self._say = Reader.of(hass).say
        self._lasted = time_lasted(message)

    def text(self) -> str:
        """Return the sentences, cut to fit a push."""
        batch = self._message.batch
        match = batch.first_match
        if match.briefing:
            briefing = BriefingText(self._hass, match.briefing, skipped=batch.count - 1)
            return _within_a_push(str(briefing))
        last = self._say("message.last_reminder") if is_last_reminder(self._message) else ""
        if batch.is_digest:
            return _within_a_push(self._digest(batch)) + (f"\n{last.strip()}" if last else "")
        if self._message.stage is not Stage.RESOLVED and (own := self._own_words(batch.items[0])):
            is_reminder = self._message.stage is Stage.REMINDER
            opening = self._say("message.reminder_again") if is_reminder else ""
            return _within_a_push(opening + own) + last
        word = {
            Stage.ALERT: self._alert,
            Stage.REMINDER: self._reminder,
            Stage.RESOLVED: self._all_clear,
        }[self._message.stage]
        length = _MESSAGE_BYTES if match.listed or match.alongside else _LINE_CHARACTERS
        return _within_a_push(one_line(word(batch.items[0]), length)) + last

    def _digest(self, batch: MatchBatch) -> str:
        stage = self._message.stage
        word = self._alert if stage is Stage.ALERT else self._present_value
        lines = [self._say(_DIGEST_HEADINGS[stage], count=batch.count, duration=self._lasted)]
        own = ["" if stage is Stage.RESOLVED else self._own_words(item) for item in batch.items]
        # A text that names no entity would say the same of each, and not which.
        is_alike = len(set(own)) < len(own)
        for item, text in zip(batch.items, own, strict=True):
            plain = [one_line(word(item), _DIGEST_LINE_CHARACTERS)] if is_alike or not text else []
            rows = [clip(row, _DIGEST_LINE_CHARACTERS) for row in text.splitlines()]
            lines += [row for row in rows if not (is_alike and row in lines)] + plain
        if rest := batch.count - sum(item.count for item in batch.items):
            lines.append(self._say("message.digest_rest", count=rest))
            if names := listed(map(partial(brief_name, self._hass), batch.others)):
                lines[-1] += self._say("message.details", details=names)
        return "\n".join(lines)

    def _alert(self, item: CountedMatch) -> str:
        is_past = item.has_ended or bool(item.current)
        sentence = MatchText(
            self._hass, self._subscription, item.match, is_past=is_past
        ).with_cause()
        if item.match.began_unseen:
            sentence += self._say("message.unseen")
        # Such as an earlier check, which found another lock unlocked. The end may be cut off.
        earlier = [
            MatchText(self._hass, self._subscription, match, is_past=True).with_cause()
            for match in reversed(item.unlike)
            if match.listed.keys() != item.match.listed.keys()
        ]
        if item.count > 1 + len(earlier):
            sentence += self._repeats(item)
        if item.current:
            sentence += self._value_now(item)
        elif item.has_ended:
            sentence += self._say("message.over")
        return " ".join((sentence, *earlier))

    def _own_words(self, item: CountedMatch) -> str:
        """Return `message` filled in, if there is one. What it cannot know follows on a line."""
        is_reminder = self._message.stage is Stage.REMINDER
        lasted = self._lasted if is_reminder and self._subscription.for_seconds else ""
        match = item.match
        if is_reminder and item.current:
            match = replace(match, new=item.current)
        own = OwnWords(self._hass, self._subscription, match, lasted)
        if not own.applies:
            return ""
        earlier = (OwnWords(self._hass, self._subscription, other) for other in item.unlike)
        lines = list(dict.fromkeys(map(str, (*earlier, own))))
        if not own.is_known:
            return "\n".join((*lines, one_line(self._alert(item), _LINE_CHARACTERS)))
        aside = self._repeats(item) if item.count > len(lines) else ""
        if no_value := self._text(match).lists.no_value:
            aside += self._say("situation.no_value", who=no_value)
        is_old = self._message.created_at - match.time >= LATE_SECONDS
        if is_old and not (is_reminder or aside or match.due_at):
            aside += self._say("message.was_at", time=clock_time(match.time))
        if item.has_ended:
            aside += self._say("message.over")
        return "\n".join(filter(None, (*lines, aside.strip())))

    def _repeats(self, item: CountedMatch) -> str:
        """Say how often it happened. What an earlier message told is not in the count."""
        match = item.match
        is_any_change = self._subscription.takes_any_change and match.new is not None
        if is_any_change and not is_press(match.key, match.new):
            key = "message.repeated_changes"
        elif self._message.batch.is_digest or not self._follows_another(item):
            key = "message.repeated"
        else:
            key = "message.repeated_again"
        return self._say(key, count=item.count, time=clock_time(item.since))

    def _follows_another(self, item: CountedMatch) -> bool:
        # All but the latest of its own are among the earlier ones.
        return len(self._message.earlier) >= item.count

    def _reminder(self, item: CountedMatch) -> str:
        match, text = item.match, self._text(item.match)
        has_one_state = self._subscription.to_state and match.entity_id and match.new
        if not has_one_state or item.current or self._subscription.measure:
            opening = self._say("message.reminder", duration=self._lasted)
            then = MatchText(self._hass, self._subscription, match, is_past=bool(item.current))
            return opening + then.what_happened() + self._value_now(item)
        sentence = self._say(
            "message.reminder_still", who=text.who, new=text.state, duration=self._lasted
        )
        return sentence + text.lists.asides()

    def _all_clear(self, item: CountedMatch) -> str:
        match, text = item.match, self._text(item.match)
        if match.entity_id is None:
            key = "message.clear"
        elif match.event_type == ENTITY_SILENT:
            key = "message.clear_silent"
        elif self._is_back(match):
            key = "message.clear_back"
        elif not match.new:
            key = "message.clear_for"
        elif self._subscription.measure:
            key = "measure.clear"
        elif self._is_still_met(match.entity_id, match.new):
            key = "message.no_longer_applies"
        else:
            key = "message.clear_value"
        sentence = self._say(
            key,
            name=self._subscription.name,
            who=text.who,
            new=text.state,
            time=clock_time(match.time),
            duration=self._lasted,
        )
        return sentence + (self._say("message.unseen_end") if match.began_unseen else "")

    def _is_back(self, match: Match) -> bool:
        """Tell whether the alert was of a drop-out, so that the good news is not its value."""
        has_value = match.new is not None and match.new not in GAP_STATES
        return has_value and match.old in GAP_STATES and names_a_gap(self._subscription)

    def _is_still_met(self, entity_id: str, value: str) -> bool:
        """Tell whether `only_if` or the hours ended it, so that the value is no good news."""
        criteria = Criteria.now(self._subscription, self._hass, entity_id)
        return not self._subscription.from_state and criteria.wants(value)

    def _present_value(self, item: CountedMatch) -> str:
        """Return a line of a digest of reminders or all-clears."""
        text = self._text(replace(item.match, new=item.current or item.match.new))
        if not text.state:
            return str(text.who)
        is_back = self._message.stage is Stage.RESOLVED and self._is_back(item.match)
        key = "message.entry_back" if is_back else "situation.entry"
        return self._say(key, who=text.who, value=text.state)

    def _value_now(self, item: CountedMatch) -> str:
        if not item.current:
            return ""
        text = self._text(replace(item.match, new=item.current))
        return self._say("message.current", value=text.state)

    def _text(self, match: Match) -> MatchText:
        return MatchText(self._hass, self._subscription, match)


def _within_a_push(text: str) -> str:
    return clip(text, len(text.encode()[:_MESSAGE_BYTES].decode(errors="ignore")))
