"""Finds the entities of one item, and the form in which a subscription keeps it."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from itertools import product
from math import prod
import re

from homeassistant.core import valid_entity_id

from .catalog import Catalog
from .energy_items import ENERGY_ITEMS, EnergyItems, energy_text
from .items import KNOWN_VALUES, Facet, Item, Term
from .resolution import Fault, Miss
from .selector import Conjunction
from .terms import TypedItem, Value

_PATTERN = re.compile(r"[\w.:*-]*\*[\w.:*-]*")
# Read as words only where a name is spelt so, as a car's `ID.3` is. `pm2.5` is not of this form.
_MEANT_AS_ID = re.compile(r"[a-z_]+[.:]\S+|.*\*.*")
_MOST_COMBINATIONS = 16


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


@dataclass(frozen=True, slots=True)
class _Choice:
    """Those of a term's alternatives that are of one kind."""

    term: Term
    # Its values are entity ids.
    is_named: bool = False


class ItemReader:
    """Works out the meaning of one item."""

    def __init__(
        self,
        catalog: Catalog,
        item: TypedItem,
        past_ids: Collection[str] = (),
        *,
        suggests: bool = True,
        energy: EnergyItems | None = None,
    ) -> None:
        self._energy = energy or {}
        self._suggests = suggests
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
        for combination in product(*choices):
            self._add(combination)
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
        if value.facet is None and value.text.startswith("!"):
            return not self._catalog.named(value.text)
        return value.facet is None and not value.text

    def _choices(self, term: list[Value]) -> list[_Choice]:
        found: dict[tuple[Facet | None, bool], list[str]] = {}
        for value in term:
            is_named = not value.facet and not self._is_pattern(value.text)
            if value.facet:
                values = self._facet_values(value.facet, value)
            else:
                values = self._ids(value.text) if is_named else self._pattern(value.text)
            found.setdefault((value.facet, is_named), []).extend(values)
            # A list of classes is a net, and no home has them all.
            if values and len(term) > 1 and value.facet not in KNOWN_VALUES:
                self._expected[str(value)] = Term(value.facet, tuple(values))
        return [
            _Choice(Term(facet, tuple(dict.fromkeys(values))), is_named)
            for (facet, is_named), values in found.items()
            if values
        ]

    def _is_pattern(self, text: str) -> bool:
        return text == "*" or (is_pattern(text) and not self._catalog.named(text))

    def _add(self, choices: tuple[_Choice, ...]) -> None:
        meaning, excludes = self._meaning, self._item.excludes
        terms = tuple(choice.term for choice in choices)
        conjunction = Conjunction(terms, takes_secondary=excludes)
        if named := next((choice.term.values for choice in choices if choice.is_named), None):
            ids = [key for key in named if conjunction.matches(key, self._catalog.traits(key))]
            meaning.named_ids.update(ids)
            meaning.stored += ["!" * excludes + key for key in ids]
        else:
            wider = Conjunction(terms, takes_secondary=True)
            listings = self._catalog.selectable
            if terms != (Term(None, ("*",)),):
                listings = [item for item in listings if wider.matches(item.id, item.traits)]
            meaning.trimmed_ids.update(
                item.id
                for item in listings
                if not item.is_primary and not conjunction.matches(item.id, item.traits)
            )
            ids = [item.id for item in listings if item.id not in meaning.trimmed_ids]
            meaning.stored.append(str(Item(terms, excludes)))
        meaning.ids += ids

    def _facet_values(self, facet: Facet, value: Value) -> list[str]:
        if found := self._catalog.values_called(facet, value.text):
            return found
        close = [f"{facet}:{name}" for name in self._catalog.suggest_values(facet, value.text)]
        miss = self._miss(self._label(str(value)), Fault.UNKNOWN_VALUE, close)
        self._meaning.misses.append(replace(miss, facet=facet))
        return []

    def _pattern(self, text: str) -> list[str]:
        pattern = Conjunction((Term(None, (text.lower(),)),), takes_secondary=True)
        if not any(pattern.matches(item.id, item.traits) for item in self._catalog.selectable):
            miss = self._miss(self._label(text), Fault.UNKNOWN_PATTERN, self._suggest(text))
            self._meaning.misses.append(replace(miss, is_stored=True))
        return [text.lower()]

    def _ids(self, text: str) -> list[str]:
        catalog, lowered = self._catalog, text.lower()
        if lowered in catalog.listings:
            return [lowered]
        if (energy_item := energy_text(text)) in ENERGY_ITEMS:
            found = self._energy.get(energy_item, Fault.ENERGY_ELSEWHERE)
            if isinstance(found, list):
                return found
            self._meaning.misses.append(self._miss(self._label(energy_item), found))
            return []
        named = catalog.named(text)
        is_alone = len(self._item.terms) == 1
        if named and is_alone:
            if len(named) == 1 or self._item.excludes:
                return named
            self._meaning.misses.append(self._miss(self._label(text), Fault.AMBIGUOUS, named))
            return []
        # Beside another term a name is also words: `washer & class:power` is not the switch.
        worded = (
            catalog.spelling(text) if _MEANT_AS_ID.fullmatch(lowered) else catalog.holding(text)
        )
        if named or worded:
            return sorted({*named, *worded})
        if lowered in self._past_ids and not self._item.excludes:
            return [lowered]
        self._add_unknown(text, is_alone=is_alone)
        return []

    def _add_unknown(self, text: str, *, is_alone: bool) -> None:
        close = self._suggest(text)
        if not valid_entity_id(text.lower()):
            self._meaning.misses.append(self._miss(self._label(text), Fault.UNKNOWN_WORDS, close))
            return
        miss = self._miss(self._label(text.lower()), Fault.UNKNOWN_ID, close)
        self._meaning.misses.append(replace(miss, is_stored=is_alone))
        if is_alone:
            self._meaning.stored.append("!" * self._item.excludes + text.lower())

    def _suggest(self, text: str) -> list[str]:
        return self._catalog.suggest(text) if self._suggests else []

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
