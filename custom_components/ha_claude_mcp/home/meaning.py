"""Finds the entities of one item, and the form in which a subscription keeps it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from itertools import compress, product
from math import prod
import re

from homeassistant.core import valid_entity_id

from .catalog import Catalog
from .energy_items import DEVICES, ENERGY_ITEMS, EnergyItems, energy_text
from .items import GROUP_FACETS, KNOWN_VALUES, Facet, Item, Term
from .listing import Listing
from .question import ANYTHING, Question
from .resolution import Fault, Miss
from .search import Found, Search
from .selector import Conjunction
from .terms import TypedItem, Value, is_known
from .things import THERMOSTAT_READINGS, Kind
from .traits import trait

_PATTERN = re.compile(r"[\w.:*-]*\*[\w.:*-]*")
# Read as words only where a name is spelt so, as a car's `ID.3` is. `pm2.5` is not of this form.
_MEANT_AS_ID = re.compile(r"[a-z_]+[.:]\S+|.*\*.*")
_MOST_COMBINATIONS = 16
_EVERYTHING = Term(None, ("*",))
_APPLIANCES = Term(Facet.KIND, (Kind.APPLIANCE,))
_ALL_SENSORS = (_EVERYTHING, Term(None, ("sensor.*",)), Term(Facet.DOMAIN, ("sensor",)))


def is_pattern(text: str) -> bool:
    """Tell whether a text is an id with stars."""
    return "*" in text and _PATTERN.fullmatch(text) is not None


@dataclass(slots=True)
class Meaning:
    """What one item stands for."""

    ids: list[str] = field(default_factory=list)
    named_ids: set[str] = field(default_factory=set)
    stored: list[str] = field(default_factory=list)
    misses: list[Miss] = field(default_factory=list)
    # Hidden, diagnostic and configuration entities that it would otherwise take.
    trimmed_ids: set[str] = field(default_factory=set)
    readings: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class _Choice:
    """Those of a term's alternatives that are of one sort."""

    # Several only for words such as `kitchen lights`.
    terms: tuple[Term, ...]
    # The one term's values are entity ids.
    is_named: bool = False
    # Words stood for it, as they do for all that is named.
    is_worded: bool = False


class ItemReader:
    """Works out the meaning of one item."""

    def __init__(
        self,
        catalog: Catalog,
        item: TypedItem,
        past_ids: Collection[str] = (),
        *,
        question: Question = ANYTHING,
        energy: EnergyItems | None = None,
    ) -> None:
        self._energy = energy or {}
        self._question = question
        self._catalog = catalog
        self._item = item
        self._past_ids = past_ids
        self._meaning = Meaning()
        # Alternatives that somebody would expect to see in the answer.
        self._expected: dict[str, Term] = {}

    def read(self) -> Meaning:
        """Return the meaning."""
        item, meaning = self._item, self._meaning
        if any(map(self._is_malformed, item.values)):
            return Meaning(misses=[self._miss(item.text, Fault.MALFORMED)])
        choices = [self._choices(term) for term in item.terms]
        if prod(map(len, choices)) > _MOST_COMBINATIONS:
            return Meaning(misses=[self._miss(item.text, Fault.MALFORMED)])
        negated = self._choices(item.negated, is_negated=True)
        for combination in product(*choices):
            self._add(combination, negated)
        self._add_readings()
        if not (meaning.ids or meaning.misses or item.excludes):
            empty = self._miss(item.text, Fault.EMPTY)
            meaning.misses.append(replace(empty, is_stored=bool(meaning.stored)))
        elif meaning.ids and not item.excludes:
            self._add_idle_alternatives()
        return meaning

    def _add_idle_alternatives(self) -> None:
        meaning = self._meaning
        reported = {miss.text for miss in meaning.misses}
        for text, term in self._expected.items():
            alternative = Conjunction((term,), takes_secondary=True)
            found = (alternative.matches(key, self._catalog.traits(key)) for key in meaning.ids)
            if text not in reported and not any(found):
                miss = self._miss(text, Fault.IDLE_ALTERNATIVE)
                meaning.misses.append(replace(miss, is_stored=True))

    def _is_malformed(self, value: Value) -> bool:
        if value.text.startswith("!"):
            return not is_known(self._catalog, value)
        return value.facet is None and not value.text

    def _choices(self, term: list[Value], *, is_negated: bool = False) -> list[_Choice]:
        alike: dict[tuple[Facet | None, bool], list[str]] = {}
        combined: list[_Choice] = []
        worded: set[Facet] = set()
        for value in term:
            if value.facet:
                found = Found(terms=(Term(value.facet, self._facet_values(value.facet, value)),))
            elif self._is_pattern(value.text):
                found = Found(terms=(Term(None, self._pattern(value.text)),))
            else:
                found = self._find(value.text, is_negated=is_negated)
            alike.setdefault((None, True), []).extend(found.ids)
            if found.terms and not value.facet and found.terms[0].facet:
                worded.add(found.terms[0].facet)
            if len(found.terms) > 1:
                combined.append(_Choice(found.terms, is_worded=True))
                continue
            only = found.terms[0] if found.terms else Term(None, tuple(found.ids))
            alike.setdefault((only.facet, not found.terms), []).extend(only.values)
            # A list of classes is a net, and no home has them all.
            if only.values and len(term) > 1 and only.facet not in KNOWN_VALUES and not is_negated:
                self._expected[str(value)] = only
        return combined + [
            _Choice(
                (Term(facet, tuple(dict.fromkeys(values))),), is_named, is_named or facet in worded
            )
            for (facet, is_named), values in alike.items()
            if values
        ]

    def _is_pattern(self, text: str) -> bool:
        return text == "*" or (is_pattern(text) and not self._catalog.named(text))

    def _add(self, choices: tuple[_Choice, ...], negated: list[_Choice]) -> None:
        meaning, excludes = self._meaning, self._item.excludes
        terms = tuple(term for choice in choices for term in choice.terms)
        named = next((choice.terms[0].values for choice in choices if choice.is_named), None)
        if not named and not excludes:
            terms = self._for_the_question(terms)
        terms += self._negations(terms, negated)
        conjunction = Conjunction(terms, takes_secondary=excludes)
        if named:
            ids = [key for key in named if conjunction.matches(key, self._catalog.traits(key))]
            meaning.stored += ["!" * excludes + key for key in ids]
        else:
            listings = self._select(terms)
            taken = [conjunction.matches(item.id, item.traits) for item in listings]
            ids = [item.id for item in compress(listings, taken)]
            if all(term.facet in GROUP_FACETS for term in terms if not term.is_negated):
                meaning.trimmed_ids.update({item.id for item in listings}.difference(ids))
            meaning.stored.append(str(Item(terms, excludes)))
        meaning.ids += ids
        if any(choice.is_worded for choice in choices):
            meaning.named_ids.update(ids)

    def _select(self, terms: tuple[Term, ...]) -> list[Listing]:
        """Return all that some terms take, also the hidden, diagnostic and spare."""
        if terms == (_EVERYTHING,):
            return self._catalog.selectable
        wider = Conjunction(terms, takes_secondary=True)
        return [item for item in self._catalog.selectable if wider.matches(item.id, item.traits)]

    def _for_the_question(self, terms: tuple[Term, ...]) -> tuple[Term, ...]:
        is_a_sweep = all(term.facet in GROUP_FACETS or term in _ALL_SENSORS for term in terms)
        if self._question.wants_consumers and is_a_sweep and self._select((*terms, _APPLIANCES)):
            return (*terms, _APPLIANCES)
        has_a_class = any(term.facet is Facet.CLASS for term in terms)
        question = self._question
        wants_power = question.wants_runs or (question.wants_numbers and not question.wants_amounts)
        if wants_power and _APPLIANCES in terms and not has_a_class:
            # A bound on a lifetime's kWh would mean nothing.
            return (*terms, Term(Facet.CLASS, ("power",)))
        return terms

    def _negations(self, terms: tuple[Term, ...], negated: list[_Choice]) -> tuple[Term, ...]:
        found = []
        for choice in negated:
            (term,) = choice.terms
            if choice.is_named:
                # Words hold many entities that the other terms leave out anyway.
                term = Term(None, tuple(item.id for item in self._select((*terms, term))))
            if term.values:
                found.append(replace(term, is_negated=True))
        return tuple(found)

    def _add_readings(self) -> None:
        """Have a thermostat read by its attribute, if a kind selects it and no id or name does."""
        catalog = self._catalog
        texts = [
            it.text for term in self._item.terms for it in term if it.facet in (None, Facet.KIND)
        ]
        texts = [
            it
            for it in texts
            if not (_MEANT_AS_ID.fullmatch(it.lower()) or self._names_a_thermostat(it))
        ]
        meanings = {
            meaning for it in texts for word in catalog.words_of(it) for meaning in word.meanings
        }
        for kind in reversed(THERMOSTAT_READINGS):
            for key in self._meaning.ids if kind in meanings else ():
                if key.startswith("climate.") and trait(Facet.KIND, kind) in catalog.traits(key):
                    self._meaning.readings[key] = THERMOSTAT_READINGS[kind]

    def _names_a_thermostat(self, text: str) -> bool:
        return any(key.startswith("climate.") for key in self._catalog.named(text))

    def _facet_values(self, facet: Facet, value: Value) -> tuple[str, ...]:
        if found := self._catalog.values_called(facet, value.text):
            return tuple(found)
        close = [f"{facet}:{name}" for name in self._catalog.suggest_values(facet, value.text)]
        miss = self._miss(self._label(str(value)), Fault.UNKNOWN_VALUE, close)
        self._meaning.misses.append(replace(miss, facet=facet))
        return ()

    def _pattern(self, text: str) -> tuple[str]:
        pattern = Conjunction((Term(None, (text.lower(),)),), takes_secondary=True)
        if not any(pattern.matches(item.id, item.traits) for item in self._catalog.selectable):
            miss = self._miss(self._label(text), Fault.UNKNOWN_PATTERN, self._catalog.suggest(text))
            self._meaning.misses.append(replace(miss, is_stored=True))
        return (text.lower(),)

    def _find(self, text: str, *, is_negated: bool) -> Found:
        lowered, item = text.lower(), self._item
        if lowered in self._catalog.listings:
            return Found([lowered])
        if (energy_item := energy_text(text)) in ENERGY_ITEMS:
            return self._energy_item(energy_item)
        found = self._search(text, is_broad=is_negated or item.excludes)
        if found.fault in (Fault.AMBIGUOUS, Fault.NOT_THE_THING):
            self._meaning.misses.append(self._miss(self._label(text), found.fault, found.ids))
        elif found.ids or found.terms:
            return found
        elif lowered in self._past_ids and not (item.excludes or is_negated):
            return Found([lowered])
        else:
            self._add_unknown(text, is_alone=len(item.terms) == 1 and not is_negated)
        return Found()

    def _energy_item(self, text: str) -> Found:
        found = self._energy.get(text, Fault.ENERGY_ELSEWHERE)
        if text == DEVICES and self._question.wants_consumers and self._select((_APPLIANCES,)):
            # What uses most may not be on the dashboard.
            return Found(found if isinstance(found, list) else [], (_APPLIANCES,))
        if isinstance(found, list):
            return Found(found)
        self._meaning.misses.append(self._miss(self._label(text), found))
        return Found()

    def _search(self, text: str, *, is_broad: bool) -> Found:
        """Find the thing that words name. Beside a class, or after a `!`, they are a sieve."""
        catalog = self._catalog
        named = catalog.named(text)
        if _MEANT_AS_ID.fullmatch(text.lower()) and not named:
            return Found(catalog.spelling(text))
        others = [term for term in self._item.terms if Value(None, text) not in term]
        places = [term for term in others if all(it.facet in GROUP_FACETS for it in term)]
        if places == others and not is_broad:
            return Search(catalog, text, self._question, self._is_in(places)).find()
        # `doors & class:battery` are the batteries of doors.
        has_a_sort = any(
            it.facet in KNOWN_VALUES or "*" in it.text for term in others for it in term
        )
        is_in_a_sort = has_a_sort and Value(None, text) not in self._item.negated
        if not is_in_a_sort and (kinds := Search(catalog, text, ANYTHING).as_kinds()):
            return Found(terms=(kinds,))
        if named and not others:
            return Found(named)
        holders = catalog.holding(catalog.words_of(text))
        return Found(sorted({*named, *(item.id for item in holders)}))

    def _is_in(self, places: list[list[Value]]) -> Callable[[Listing], bool]:
        wanted = [
            {
                trait(it.facet, key)
                for it in term
                if it.facet
                for key in self._catalog.values_called(it.facet, it.text)
            }
            for term in places
        ]
        # A place that does not exist is reported as that.
        return lambda listing: not any(keys and keys.isdisjoint(listing.traits) for keys in wanted)

    def _add_unknown(self, text: str, *, is_alone: bool) -> None:
        close = self._catalog.suggest(text)
        if not valid_entity_id(text.lower()):
            self._meaning.misses.append(self._miss(self._label(text), Fault.UNKNOWN_WORDS, close))
            return
        miss = self._miss(self._label(text.lower()), Fault.UNKNOWN_ID, close)
        self._meaning.misses.append(replace(miss, is_stored=is_alone))
        if is_alone:
            self._meaning.stored.append("!" * self._item.excludes + text.lower())

    def _label(self, text: str) -> str:
        """Return what to call a value: the item as it was typed, if that is all of it."""
        item = self._item
        if len(item.values) == 1 and item.values[0].facet:
            return item.text
        return "!" * item.excludes + text

    def _miss(self, text: str, fault: Fault, suggestions: list[str] | None = None) -> Miss:
        return Miss(
            text=text,
            fault=fault,
            suggestions=suggestions or [],
            names=self._catalog.names_of(suggestions or []),
            excludes=self._item.excludes,
        )
