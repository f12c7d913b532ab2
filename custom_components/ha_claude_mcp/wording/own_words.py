"""Fills in a subscription's `message`."""

from dataclasses import replace
import re

from homeassistant.core import HomeAssistant

from ..alerts.match import Match
from ..common.text import Reader, listed
from ..common.times import moment_in
from ..common.validators import to_number
from ..home.catalog import area_of
from ..home.conditions import GAP_STATES
from ..subscriptions.kinds import TriggerKind
from ..subscriptions.models import Subscription
from ..subscriptions.template import ATTRIBUTE, DATA, Placeholder, Template
from .amounts import clock_time, exact_duration, rounded_duration
from .markup import one_line
from .match import doers_of
from .measure import figure_words
from .names import EntityKind, Names, brief_name

# The companion app runs a message such as clear_notification or TTS as a command.
APP_COMMAND = re.compile(r"[a-z]+(?:_[a-z]+)+|TTS")
_LIST_BYTES = 800
_VALUE_CHARACTERS = 200


class OwnWords:
    """One match in the asker's own words."""

    def __init__(
        self, hass: HomeAssistant, subscription: Subscription, match: Match, lasted: str = ""
    ) -> None:
        self._hass = hass
        self._subscription = subscription
        self._match = match
        self._lasted = lasted
        self._reader = Reader.of(hass)
        self._subjects = _subjects(subscription, match)
        self._parts = (subscription.template or Template(())).parts

    @property
    def applies(self) -> bool:
        """Tell whether there is a text, and anything is known to be as it says."""
        return bool(self._parts and (self._subjects or not self._match.listed))

    @property
    def is_known(self) -> bool:
        """Tell whether the match has all that the text takes from it."""
        sources = (part for part in self._parts if isinstance(part, Placeholder))
        return all(self._value(item) for item in sources if not item.entity_id)

    def __str__(self) -> str:
        text = ""
        for part, following in zip(self._parts, (*self._parts[1:], ""), strict=True):
            if isinstance(part, Placeholder):
                value = self._value(part) or self._reader.say("own_words.unknown")
                text += _without_unit(value, str(following))
            else:
                text += part
        return f"{text}." if APP_COMMAND.fullmatch(text.strip()) else text

    def _value(self, placeholder: Placeholder) -> str:
        source, path = placeholder
        if placeholder.entity_id:
            return self._looked_up(source, path)
        if source == DATA:
            return one_line(self._match.values.get("", {}).get(path, ""), _VALUE_CHARACTERS)
        if source == ATTRIBUTE:
            return self._of_each([self._looked_up(item, path) for item in self._subjects])
        return self._reader.render(self._word(source))

    def _word(self, word: str) -> str:
        hass, match = self._hass, self._match
        device = Names.of(hass, match, self._subscription) if match.device_id else None
        match word:
            case "name" if device:
                return device.entity or ""
            case "name":
                return self._of_each([brief_name(hass, item) for item in self._subjects])
            case "area" if device:
                return device.area or ""
            case "area":
                areas = filter(None, (area_of(hass, item) for item in self._subjects))
                return self._of_each([one_line(area.name) for area in areas])
            case "state":
                return self._state()
            case "from":
                return self._words(match.key, match.old, self._subscription.attribute)
            case "by":
                return doers_of(match.cause) if match.cause else ""
            case "time":
                return clock_time(match.time)
        return self._duration()

    def _state(self) -> str:
        match, subscription = self._match, self._subscription
        if subscription.measure:
            # Whoever asks only for a fall writes "fell by".
            is_fall = subscription.measure == "change" and subscription.above is None
            new = match.new.removeprefix("-") if match.new and is_fall else match.new
            return figure_words(self._hass, replace(match, new=new))
        if press := match.new and match.details.get("event_type"):
            return self._words(match.key, press, "event_type")
        if values := {match.key: match.new} if match.new else match.listed:
            words = [self._words(it, values[it], subscription.attribute) for it in self._subjects]
        else:
            words = [self._compared(it) or self._looked_up(it, "") for it in self._subjects]
        return self._of_each(words)

    def _compared(self, entity_id: str) -> str:
        """Return the number of an entity by which `only_if` holds, if it is there for that."""
        value = None if self._match.entity_id else self._match.alongside.get(entity_id)
        numeric = (item for item in self._subscription.conditions if item.is_numeric)
        condition = next((it for it in numeric if it.left.entity_id in (None, entity_id)), None)
        if condition is None or to_number(value) is None:
            return ""
        return self._words(entity_id, value, condition.attribute_of(condition.left, entity_id))

    def _duration(self) -> str:
        """Return the figure, how long it has held, or the distance of a time in `only_if`."""
        subscription, match = self._subscription, self._match
        if subscription.measure == "seconds":
            return self._state()
        if subscription.for_seconds:
            return self._lasted or exact_duration(subscription.for_seconds)
        own = [match.alongside[item] for item in self._subjects if item in match.alongside]
        moments = [*filter(None, map(moment_in, own))] or map(moment_in, match.alongside.values())
        spans = (rounded_duration(abs(match.time - moment)) for moment in moments if moment)
        return self._of_each(list(map(self._reader.render, spans)))

    def _looked_up(self, entity_id: str, attribute: str) -> str:
        value = self._match.values.get(entity_id, {}).get(attribute)
        return "" if attribute and value in GAP_STATES else self._words(entity_id, value, attribute)

    def _words(self, entity_id: str, value: str | None, attribute: str | None) -> str:
        if not value:
            return ""
        kind = EntityKind.meant(self._hass, entity_id, self._subscription)
        words = kind.value_words(value, attribute or None)
        is_label = value in GAP_STATES or kind.value_label(value, attribute or None)
        return self._reader.in_sentence(words) if is_label else words

    def _of_each(self, words: list[str]) -> str:
        """List one value for each entity, in their order, or the one that all have."""
        # Of the entities in `only_if`, only some are of the kind that has the value.
        words = words if self._match.listed else list(filter(None, words))
        distinct = list(dict.fromkeys(words))
        if len(distinct) <= 1:
            return "".join(distinct)
        unknown = self._reader.say("own_words.unknown")
        entries = (item or unknown for item in words)
        return self._reader.render(listed(entries, room=_LIST_BYTES, style="list_and"))


def _subjects(subscription: Subscription, match: Match) -> list[str]:
    """Return the entities of which the text is true."""
    if match.listed and subscription.kind is not TriggerKind.REMINDER:
        # A check also lists what has no value.
        return [
            key
            for key, it in match.listed.items()
            if it not in GAP_STATES or subscription.takes(it)
        ]
    if match.entity_id or match.listed:
        return match.subjects
    conditions = subscription.conditions
    compared_with = {item.other.entity_id for item in conditions if item.other}
    compared_with -= {item.left.entity_id for item in conditions}
    tested = [key for key in match.alongside if key not in compared_with]
    return [key for key in tested if key in subscription.entities.named_ids] or tested


def _without_unit(value: str, following: str) -> str:
    """Leave out a unit that the text goes on with, as in `{state}%`."""
    number, _, unit = value.rpartition(" ")
    is_repeated = re.match(rf"\s*{re.escape(unit)}(?![^\W\d])", following, re.ASCII)
    return number if number[-1:].isdigit() and is_repeated else value
