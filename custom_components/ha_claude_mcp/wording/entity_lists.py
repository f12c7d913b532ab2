"""Words the entities of a check or a situation, and those that made `only_if` true."""

from collections.abc import Collection, Iterable
from functools import partial
from itertools import islice

from homeassistant.core import HomeAssistant

from ..alerts.match import Match
from ..common.text import Reader, Text, listed
from ..common.times import moment_in
from ..common.validators import to_number
from ..home.conditions import GAP_STATES
from ..home.items import KNOWN_VALUES, Item
from ..home.particulars import particulars_of
from ..home.redact import scrub
from ..home.values import value_of
from ..subscriptions.criteria import Criteria
from ..subscriptions.models import Subscription
from .amounts import bounds, clock_time, date_and_time, exact_duration, rounded_duration
from .markup import one_line
from .names import ACTION_ATTRIBUTES, EntityKind, placed_name
from .phrases import being

# A push holds 4 kB in all.
_LISTED_BYTES = 1400
_ASIDE_BYTES = 400
_A_PAIR = 2
# More than a message has room for.
_MOST_WORDED = 100


class EntityLists:
    """The lists of one match, each cut to fit a push with a count of the rest."""

    def __init__(
        self,
        hass: HomeAssistant,
        subscription: Subscription,
        match: Match,
        reader: Reader | None = None,
    ) -> None:
        self._hass = hass
        self._subscription = subscription
        self._match = match
        self._reader = reader or Reader.of(hass)
        self._say = self._reader.say
        self._has_own_condition = bool(subscription.to_state or subscription.threshold)
        self._no_value = [
            entity_id
            for entity_id, value in match.listed.items()
            if value in GAP_STATES and not subscription.takes(value)
        ]
        self._by_kind: dict[EntityKind, Criteria] = {}
        self._met = dict(match.listed)
        for entity_id in self._no_value:
            del self._met[entity_id]

    @property
    def met(self) -> str:
        """Return the entities that meet the condition, with their values. The worst come first."""
        entity_ids = sorted(self._met, key=self._urgency)
        entries = (self._entry(item, self._met[item], self._attribute) for item in entity_ids)
        return self._join(entries, len(entity_ids), _LISTED_BYTES)

    @property
    def no_value(self) -> str:
        """Return the entities that could not be judged."""
        return self._names(self._no_value, _ASIDE_BYTES)

    @property
    def names(self) -> str:
        """Return all that are listed, with no values."""
        return self._names(self._match.listed, _LISTED_BYTES)

    @property
    def alongside(self) -> str:
        """Return the entities that made `only_if` true, unless they are told already."""
        match = self._match
        others = [
            (entity_id, value)
            for entity_id, value in match.alongside.items()
            if value != (match.new if entity_id == match.entity_id else match.listed.get(entity_id))
        ]
        entries = (self._entry(entity_id, value, None) for entity_id, value in others)
        return self._join(entries, len(others), _ASIDE_BYTES)

    def headline(self) -> str:
        """Return what is true, and of which entities, with the asides."""
        subscription = self._subscription
        duration = exact_duration(subscription.for_seconds)
        time = clock_time(self._match.time)
        when = self._say(
            "situation.when_held" if duration else "situation.when", time=time, duration=duration
        )
        what = self._condition() if self._has_own_condition and self._met else None
        if what is None:
            if self._no_value and not self._met:
                return (
                    self._say("situation.cannot_tell", name=subscription.name, time=time)
                    + self.asides()
                )
            who = listed(filter(None, (self.met, self.alongside)))
            key = "situation.holds_of" if who else "situation.holds"
            sentence = self._say(key, name=subscription.name, when=when, who=who)
            return sentence + (
                self._say("situation.no_value", who=self.no_value) if self._no_value else ""
            )
        words = {"time": time, "duration": duration}
        if len(self._met) == 1:
            return self._of_one(what, words) + self.asides()
        who = self.met if subscription.threshold else self._names(self._met, _LISTED_BYTES)
        key = "situation.have_been" if duration else "situation.are"
        what = self._of_attribute(what)
        return self._say(key, subject=self._subject(), what=what, who=who, **words) + self.asides()

    def asides(self) -> str:
        """Return the sentences that follow what happened."""
        parts = {"situation.no_value": self.no_value, "situation.alongside": self.alongside}
        return "".join(self._say(key, who=who) for key, who in parts.items() if who)

    @property
    def _attribute(self) -> str | None:
        return self._subscription.attribute if self._has_own_condition else None

    def _condition(self) -> str | None:
        """Return what is true of all that meet the condition, if one phrase says it."""
        if threshold := self._subscription.threshold:
            kind = EntityKind.of(self._hass, next(iter(self._met)))
            amount = partial(kind.bound, unit=self._shared_unit(), attribute=self._attribute)
            return bounds(threshold, amount)
        # Of a long list, the first entities and one for each value stand for all.
        by_value = {value: item for item, value in self._met.items()}
        some = {*islice(self._met, _MOST_WORDED), *islice(by_value.values(), _MOST_WORDED)}
        values = {self._value(item, self._met[item], self._attribute) for item in some}
        return values.pop() if len(values) == 1 else None

    def _of_one(self, what: str, words: dict[str, str]) -> str:
        """Word a list of one as an alert of that entity is worded."""
        [(entity_id, value)] = self._met.items()
        if self._subscription.threshold and to_number(value) is not None:
            key = "message.stayed_beyond" if words["duration"] else "message.crossed"
        else:
            key = "message.held" if words["duration"] else "message.became"
        who = placed_name(self._hass, entity_id, self._attribute)
        new = self._value(entity_id, value, self._attribute)
        return self._say(key, who=who, new=new, bounds=what, **words)

    def _subject(self) -> str:
        """Count the entities, as "3 batteries" where the filter takes only one kind."""
        count = len(self._met)
        if self._subscription.mode == "all":
            return Text("situation.both" if count == _A_PAIR else "situation.all", count=count)
        kinds = {_kind_in(item) for item in self._subscription.filter_items if not item.excludes}
        key = f"kinds.{kinds.pop()}" if len(kinds) == 1 else ""
        if key in self._reader.catalogue:
            return Text("situation.several_of", count=count, kinds=Text(key))
        return Text("situation.several", count=count)

    def _of_attribute(self, what: str) -> str:
        if not self._attribute or self._attribute in ACTION_ATTRIBUTES:
            return what
        kind = EntityKind.of(self._hass, next(iter(self._met)))
        name = kind.attribute_name(self._attribute)
        return self._say("situation.of_attribute", attribute=name, what=what)

    def _shared_unit(self) -> str | None:
        """Return the unit of the bounds, if it is the same for all numbers that are listed."""
        numbers = (item for item, value in self._met.items() if to_number(value) is not None)
        units = {self._criteria(it).bound_unit for it in filter(self._hass.states.get, numbers)}
        return units.pop() if len(units) == 1 else None

    def _criteria(self, entity_id: str) -> Criteria:
        """Return how an entity's numbers are judged. A long list has only a few units."""
        kind = EntityKind.of(self._hass, entity_id, self._subscription)
        if kind not in self._by_kind:
            self._by_kind[kind] = Criteria.now(self._subscription, self._hass, entity_id)
        return self._by_kind[kind]

    def _urgency(self, entity_id: str) -> float:
        threshold = self._subscription.threshold
        number = self._criteria(entity_id).number(self._met[entity_id]) if threshold else None
        if threshold is None or number is None:
            return float("-inf")
        return number if threshold.above is None else -number

    def _entry(self, entity_id: str, value: str, attribute: str | None) -> str:
        if moment := self._subscription.tests_times and moment_in(value):
            return self._timed_entry(entity_id, moment)
        who = placed_name(self._hass, entity_id)
        return self._say("situation.entry", who=who, value=self._value(entity_id, value, attribute))

    def _timed_entry(self, entity_id: str, moment: float) -> str:
        """Word a time that `only_if` compares with the present."""
        timed = [item for item in self._subscription.conditions if item.is_timed]
        condition = next((it for it in timed if it.left.entity_id == entity_id), timed[0])
        state = self._hass.states.get(entity_id)
        if condition.times_last_change:
            who, value = placed_name(self._hass, entity_id), value_of(state, None)
            match, key = self._match, "situation.entry_since"
            if (
                entity_id == match.entity_id
                and match.old
                and moment < match.time - self._subscription.for_seconds - 1
            ):
                value, key = match.old, "situation.entry_before"
            # Before the watch began, the last change may have been only a restart.
            words, lasted = (
                self._value(entity_id, value, None),
                rounded_duration(match.time - moment),
            )
            return self._say(key, who=who, value=words, duration=lasted)
        who = placed_name(self._hass, entity_id, condition.left.attribute)
        entry = self._say("situation.entry", who=who, value=date_and_time(moment))
        title = state and state.domain == "calendar" and state.attributes.get("message")
        details = self._say("message.details", details=one_line(scrub(str(title))))
        return entry + details if title else entry

    def _value(self, entity_id: str, value: str, attribute: str | None) -> str:
        state = self._hass.states.get(entity_id)
        if state and state.state != value and not attribute:
            # It may be of an attribute in `only_if`, which does not have the state's unit.
            operands = self._subscription.operands
            named = [item.attribute for item in operands if item.attribute in state.attributes]
            same = (name for name in named if value_of(state, name) == value)
            reading = self._subscription.thermostat_reading(entity_id)
            attribute = next(same, None) or (None if reading else next(iter(named), None))
        kind = EntityKind.meant(self._hass, entity_id, self._subscription)
        words = self._reader.render(being(kind, value, attribute))
        if state is None or state.state != value:
            return words
        # Who reads the list is not known here, so it names no other entity.
        found = particulars_of(entity_id, state, lambda _entity_id: False)
        telling = found.get("version") or found.get("appointment") or found.get("error")
        return words + self._say("message.details", details=one_line(telling)) if telling else words

    def _names(self, entity_ids: Collection[str], room: int) -> str:
        return self._join(map(partial(placed_name, self._hass), entity_ids), len(entity_ids), room)

    def _join(self, entries: Iterable[str], count: int, room: int) -> str:
        return self._reader.render(listed(entries, room=room, total=count))


def _kind_in(item: Item) -> str:
    """Return the kind, class or domain that an item takes. The class `light` is of sensors."""
    terms = (it for it in item.required if it.facet in KNOWN_VALUES and str(it) != "class:light")
    return next(("|".join(term.values) for term in terms), "")
