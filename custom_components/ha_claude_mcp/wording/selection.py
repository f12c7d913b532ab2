"""Words a selector and the values of its entities, without finding out which it selects."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
import re
from typing import Literal

from homeassistant.const import PERCENTAGE
from homeassistant.core import HomeAssistant

from ..common.text import Reader, core_text, joined, listed
from ..common.validators import to_number
from ..home.conditions import GAP_STATES
from ..home.group_names import group_name
from ..home.items import KNOWN_VALUES, Facet, Item, Term
from ..home.redact import holds_a_secret, is_secret, scrub
from ..home.things import Kind
from .markup import one_line
from .names import EntityKind, entity_name, spelt_out

type Quantifier = Literal["any", "every", "no"]

_NAME_CHARACTERS = 50
_SENSORS = ("binary_sensor", "sensor")
_DOMAINS_WITH_CLASSES = (*_SENSORS, "cover", "valve", "event", "switch", "media_player", "update")
_TYPED_IN = ("text", "input_text", "number", "input_number")
# Classes that name the thing itself, and not what is sensed.
_THINGS = ("door", "garage_door", "window", "lock", "plug")
# Core's Chinese for these is "charge" and "individual".
_OWN_NOUNS = {"battery": "kind.battery", "person": "selection.noun_person"}
# For each kind, the domains and classes whose words serve for its states.
_TYPICAL: dict[str, tuple[tuple[str, str | None], ...]] = {
    Kind.DOOR: (("binary_sensor", "door"), ("cover", "door")),
    Kind.WINDOW: (("binary_sensor", "window"), ("cover", "window")),
    Kind.LOCK: (("lock", None),),
    Kind.LIGHT: (("light", None),),
    Kind.TEMPERATURE: (("sensor", "temperature"),),
    Kind.HUMIDITY: (("sensor", "humidity"),),
    Kind.BATTERY: (("binary_sensor", "battery"), ("sensor", "battery")),
    Kind.LEAK: (("binary_sensor", "moisture"),),
    Kind.SMOKE: (("binary_sensor", "smoke"),),
    Kind.HAZARD: (("binary_sensor", "smoke"), ("binary_sensor", "moisture")),
    Kind.MOTION: (("binary_sensor", "motion"),),
    Kind.APPLIANCE: (("sensor", "power"),),
}
_LIKE_A_CODE = re.compile(r"\d{4,}")
_MAX_TERMS = 4
_QUANTIFIERS = {"any": "selection.any", "every": "selection.every", "no": "selection.no"}
_OF_ANY_KIND = {
    "any": "selection.anything",
    "every": "selection.everything",
    "no": "selection.nothing",
}
# A word that stands for more states than this, as a thermostat's `on` does, is shown as it is.
_STATES_FOR_A_WORD = 2


class Phrasing:
    """Words the names and lists of one description. A list names `shown` entries at most."""

    def __init__(self, hass: HomeAssistant, shown: int) -> None:
        self.hass = hass
        self.shown = shown
        self.reader = Reader.of(hass)
        self.say = self.reader.say

    def listed[T](
        self, entries: Sequence[T], word: Callable[[T], str], style: str = "list_or"
    ) -> str:
        """Return the first entries and a count of the others."""
        words = listed(map(word, entries), limit=self.shown, total=len(entries), style=style)
        return self.reader.render(words)

    def name(self, text: str) -> str:
        """Return something's name, short and with no secret."""
        return self.say("selection.quoted", name=short(text))

    def entity(self, entity_id: str) -> str:
        """Return an entity's name."""
        return self.name(entity_name(self.hass, entity_id))

    def registered(self, facet: Facet, key: str) -> str:
        """Return the name of an area, floor, label or device, or its id if it is gone."""
        name = group_name(self.hass, facet, key)
        return self.name(key if name is None else name)


class Selection:
    """The entities of a filter or of one side of a condition, and perhaps their attribute."""

    def __init__(self, phrasing: Phrasing, items: Sequence[Item], attribute: str | None) -> None:
        self._phrasing = phrasing
        self._hass = phrasing.hass
        self._say = phrasing.say
        self._attribute = attribute
        self.included = [item for item in items if not item.excludes]
        self._excluded = [item for item in items if item.excludes]

    @property
    def is_one_entity(self) -> bool:
        """Tell whether this names one entity."""
        return len(self.included) == 1 and _is_an_id(self.included[0])

    def who(self, quantifier: Quantifier = "any", *, if_open: str | None = None) -> str:
        """Return the entities. `if_open` stands for all of the home's."""
        phrasing = self._phrasing
        if self.included:
            word = partial(self._item, quantifier)
            who = phrasing.listed(
                self.included, word, "list_or" if quantifier == "any" else "list_and"
            )
        else:
            who = if_open or self._say(_OF_ANY_KIND[quantifier], places="")
        if self._excluded:
            others = phrasing.listed(self._excluded, partial(self._item, "any"))
            who = self._say("selection.except", who=who, others=others)
        if not (attribute := self._attribute):
            return who
        names = {name for kind in self.kinds if (name := kind.attribute_label(attribute))}
        name = phrasing.reader.in_sentence(names.pop() if len(names) == 1 else spelt_out(attribute))
        return self._say("selection.attribute", who=who, attribute=short(name))

    def values(self, values: Sequence[str]) -> str:
        """Return some states, or values of the attribute."""
        if self.may_hold_a_secret and not GAP_STATES.issuperset(values):
            return self._say("selection.hidden_value")
        return self._phrasing.listed(values, self._value)

    def amount(self, number: object, unit: str | None = None) -> str:
        """Return a bound with its unit, or else with one that all entities are known to have."""
        if self.may_hold_a_secret:
            return self._say("selection.hidden_value")
        units = {kind.unit for kind in self.kinds if kind.domain != "binary_sensor"}
        unit = unit or (units.pop() if len(units) == 1 and not self._attribute else None)
        digits = str(number).removesuffix(".0") if isinstance(number, float) else number
        return short(min(self.kinds, key=lambda it: it.unit != unit).amount(digits, unit))

    @cached_property
    def kinds(self) -> set[EntityKind]:
        """Return the kinds of entity that the items can select, as far as they say."""
        return {kind for item in self.included for kind in self._kinds_of(item)} or {
            EntityKind(self._hass, "")
        }

    @cached_property
    def may_hold_a_secret(self) -> bool:
        """Tell whether a value that is waited for may be a code that someone types in."""
        terms = (term for item in self.included for term in item.terms)
        for value in (value for term in terms for value in term.values):
            if state := self._hass.states.get(value):
                if holds_a_secret(state) or (state.domain == "sensor" and _is_a_code(value)):
                    return True
            elif value.partition(".")[0] in _TYPED_IN or _is_a_code(value):
                return True
        return False

    def _kinds_of(self, item: Item) -> Iterator[EntityKind]:
        if _is_an_id(item):
            yield EntityKind.meant(self._hass, item.terms[0].values[0])
            return
        terms = item.required
        classes = [name for term in terms if term.facet is Facet.CLASS for name in term.values]
        domains = [
            value.partition(".")[0]
            for term in terms
            if term.facet in (None, Facet.DOMAIN)
            for value in term.values
        ]
        for name in classes:
            yield from (
                EntityKind(self._hass, domain, name) for domain in domains or self._domains_of(name)
            )
        if classes:
            return
        kinds = (name for term in terms if term.facet is Facet.KIND for name in term.values)
        typical = [
            EntityKind(self._hass, domain, name, self._unit_of(domain, name))
            for kind in kinds
            for domain, name in _TYPICAL.get(kind, ())
            if domain in domains or not domains
        ]
        # Only a thermostat has such attributes.
        is_of_climate = (self._attribute or "").startswith("hvac_")
        domains = domains or ["climate" if is_of_climate else ""]
        yield from typical or (EntityKind(self._hass, domain) for domain in domains)

    def _unit_of(self, domain: str, device_class: str | None) -> str:
        if device_class == "temperature":
            return self._hass.config.units.temperature_unit
        return PERCENTAGE if domain == "sensor" and device_class in ("battery", "humidity") else ""

    def _domains_of(self, device_class: str) -> list[str]:
        return [item for item in _DOMAINS_WITH_CLASSES if self._kind_name(item, device_class)]

    def _kind_name(self, domain: str, device_class: str = "_") -> str | None:
        return core_text(self._hass, domain, "entity_component", f"{device_class}.name")

    def _value(self, value: str) -> str:
        if _LIKE_A_CODE.fullmatch(value) and not all(kind.unit for kind in self.kinds):
            return self._say("selection.hidden_value")
        if to_number(value) is not None:
            return self.amount(value)
        # A class such as moisture also has sensors, which give a number and are never Wet.
        classes = {kind.device_class for kind in self.kinds if kind.domain == "binary_sensor"}
        kinds = self.kinds - {EntityKind(self._hass, "sensor", name) for name in classes if name}
        labels = {label for kind in kinds for label in self._labels(kind, value)}
        # One state is Open for a door and Detected for a motion sensor.
        words = "/".join(sorted(labels - {value})) or value
        return self._say(
            "selection.value", value=short(words if len(words) <= _NAME_CHARACTERS else value)
        )

    def _labels(self, kind: EntityKind, value: str) -> list[str]:
        """Return the labels of a value, or of the states that it is another word for."""
        thing = kind.thing
        states = [state for state, words in thing.words.items() if value.casefold() in words]
        if self._attribute or value in thing.states or not 0 < len(states) <= _STATES_FOR_A_WORD:
            return [kind.value_words(value, self._attribute)]
        return [kind.value_label(state, None) or value for state in states]

    def _item(self, quantifier: str, item: Item) -> str:
        if _is_an_id(item):
            return self._phrasing.entity(item.terms[0].values[0])
        terms = [self._as_domain(term) for term in item.terms[:_MAX_TERMS]]
        facets = (Facet.KIND, Facet.CLASS, Facet.DOMAIN)
        kinds = [it for facet in facets for it in terms if it.facet is facet and not it.is_negated][
            :1
        ]
        places = [self._place(term) for term in terms if term not in kinds]
        if rest := len(item.terms) - len(terms):
            places.append(self._say("selection.place_more", count=rest))
        where = joined("", places)
        if not kinds:
            return self._say(_OF_ANY_KIND[quantifier], places=where)
        return self._say(_QUANTIFIERS[quantifier], kind=self._kind(kinds[0]), places=where)

    def _as_domain(self, term: Term) -> Term:
        """Read `light.*` as `domain:light`."""
        domains = tuple(value.removesuffix(".*") for value in term.values)
        is_domains = not term.facet and all(map(self._kind_name, domains))
        return replace(term, facet=Facet.DOMAIN, values=domains) if is_domains else term

    def _kind(self, term: Term) -> str:
        return self._phrasing.listed(term.values, partial(self._noun, term.facet))

    def _noun(self, facet: Facet | None, value: str) -> str:
        if facet is Facet.KIND and value in Kind:
            return self._say(f"kind.{value}")
        if value in _OWN_NOUNS:
            return self._say(_OWN_NOUNS[value])
        if facet is Facet.DOMAIN:
            name = self._kind_name(value)
        else:
            domains = self._domains_of(value)
            name = self._kind_name(domains[0], value) if domains else None
            is_sensed = name and domains[0] in _SENSORS and {*domains} <= {*_SENSORS, "event"}
            if is_sensed and value not in _THINGS:
                name = self._say("selection.sensor_of_class", name=name)
        return self._phrasing.reader.in_sentence(short(name or value))

    def _place(self, term: Term) -> str:
        phrasing = self._phrasing
        group = "selection.not_" if term.is_negated else "selection.place_"
        if term.facet in KNOWN_VALUES:
            return self._say(f"{group}kind", names=self._kind(term))
        if term.is_negated and not term.facet and "*" not in "".join(term.values):
            names = phrasing.listed(term.values, phrasing.entity)
            return self._say("selection.other_than", names=names)
        word = partial(phrasing.registered, term.facet) if term.facet else phrasing.name
        return self._say(f"{group}{term.facet or 'id'}", names=phrasing.listed(term.values, word))


def short(text: str) -> str:
    """Return text on one short line, with no secret."""
    return one_line(scrub(text), _NAME_CHARACTERS)


def _is_an_id(item: Item) -> bool:
    return item.is_plain and "*" not in item.terms[0].values[0]


def _is_a_code(id_or_pattern: str) -> bool:
    return is_secret(id_or_pattern.rpartition(".")[2].strip("*"))
