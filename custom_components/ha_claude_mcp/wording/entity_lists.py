"""Words the entities of a check or a situation, and those that made `only_if` true."""

from collections.abc import Collection, Iterable
from functools import partial

from homeassistant.core import HomeAssistant

from ..alerts.match import Match
from ..alerts.redaction import particulars_of
from ..common.text import Reader, listed
from ..common.validators import to_number
from ..home.conditions import GAP_STATES
from ..subscriptions.criteria import Criteria
from ..subscriptions.models import Subscription
from .amounts import bounds, clock_time, exact_duration
from .markup import one_line
from .names import EntityKind, placed_name

# A push holds 4 kB in all.
_LISTED_BYTES = 1400
_ASIDE_BYTES = 400
_A_PAIR = 2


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
        if not self._has_own_condition or not self._met:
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
        what, who = self._condition()
        if subscription.mode == "all" and len(self._met) > 1:
            key = "situation.both" if len(self._met) == _A_PAIR else "situation.all"
        else:
            key = "situation.some"
        return self._say(key, count=len(self._met), what=what, when=when, who=who) + self.asides()

    def asides(self) -> str:
        """Return the sentences that follow what happened."""
        parts = {"situation.no_value": self.no_value, "situation.alongside": self.alongside}
        return "".join(self._say(key, who=who) for key, who in parts.items() if who)

    @property
    def _attribute(self) -> str | None:
        return self._subscription.attribute if self._has_own_condition else None

    def _condition(self) -> tuple[str, str]:
        """Return the condition and its entities. A value that all share is said once."""
        if threshold := self._subscription.threshold:
            kind = EntityKind.of(self._hass, next(iter(self._met)))
            words = bounds(threshold, partial(kind.amount, unit=self._shared_unit()))
            return self._of_attribute(words), self.met
        met = self._met.items()
        values = dict.fromkeys(self._value(item, value, self._attribute) for item, value in met)
        if len(values) > 1:
            return self._subscription.name, self.met
        what = self._of_attribute(next(iter(values)))
        return what, self._names(self._met, _LISTED_BYTES)

    def _of_attribute(self, what: str) -> str:
        if not self._attribute:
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
        who = placed_name(self._hass, entity_id)
        return self._say("situation.entry", who=who, value=self._value(entity_id, value, attribute))

    def _value(self, entity_id: str, value: str, attribute: str | None) -> str:
        state = self._hass.states.get(entity_id)
        particulars = particulars_of(state, value)
        if telling := particulars.get("version") or particulars.get("appointment"):
            return one_line(telling)
        if state and state.state != value and not attribute:
            # It may be of an attribute in `only_if`, which does not have the state's unit.
            operands = self._subscription.operands
            named = (item.attribute for item in operands if item.attribute in state.attributes)
            attribute = next(named, None)
        return EntityKind.of(self._hass, entity_id, self._subscription).value_words(
            value, attribute
        )

    def _names(self, entity_ids: Collection[str], room: int) -> str:
        return self._join(map(partial(placed_name, self._hass), entity_ids), len(entity_ids), room)

    def _join(self, entries: Iterable[str], count: int, room: int) -> str:
        return self._reader.render(listed(entries, room=room, total=count))
