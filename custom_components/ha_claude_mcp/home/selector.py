"""Tells which entities a selector takes, once its names and words have become ids."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
import fnmatch
from functools import cached_property
import glob
import re

from .items import GROUP_FACETS, Facet, Item, Term, both_contacts
from .things import Kind
from .traits import OWN, SECONDARY, SPARE, UNSURE, Traits, own_label, trait


class _Patterns:
    """Some ids and globs. Ids are looked up, so a long list of them costs nothing."""

    def __init__(self, patterns: list[str]) -> None:
        self.ids = {pattern for pattern in patterns if "*" not in pattern}
        self.globs = [pattern for pattern in patterns if "*" in pattern]
        pieces = [pattern.split("*") for pattern in self.globs]
        self._prefixes = tuple(first for first, *_ in pieces)
        self._fragments = [max(rest, key=len) or first for first, *rest in pieces]

    @cached_property
    def _regex(self) -> re.Pattern[str]:
        # Only the star is special.
        escaped = ("*".join(map(glob.escape, pattern.split("*"))) for pattern in self.globs)
        return re.compile("|".join(map(fnmatch.translate, escaped)))

    def __contains__(self, entity_id: str) -> bool:
        if entity_id in self.ids:
            return True
        # Plain tests first, or one state change would compile every subscription's patterns,
        # which can stall the event loop for most of a second.
        return (
            entity_id.startswith(self._prefixes)
            and any(map(entity_id.__contains__, self._fragments))
            and self._regex.match(entity_id) is not None
        )


class Conjunction:
    """One item with a facet or several terms."""

    def __init__(self, terms: tuple[Term, ...], *, takes_secondary: bool) -> None:
        negated = (replace(term, is_negated=False) for term in terms if term.is_negated)
        self._negated = [Conjunction((term,), takes_secondary=True) for term in negated]
        terms = tuple(term for term in terms if not term.is_negated)
        self._patterns = [_Patterns(list(term.values)) for term in terms if not term.facet]
        self._choices = [
            {trait(term.facet, value) for value in term.values} for term in terms if term.facet
        ]
        self._takes_secondary = takes_secondary or any(t.facet not in GROUP_FACETS for t in terms)
        labels = (value for term in terms if term.facet is Facet.LABEL for value in term.values)
        self._own_labels = set(map(own_label, labels))
        kinds = [{*term.values} for term in terms if term.facet is Facet.KIND]
        is_plain = (
            bool(kinds) and not takes_secondary and all(t.facet != Facet.CLASS for t in terms)
        )
        # What a kind alone does not take.
        self._passed_over = {SPARE, UNSURE} if is_plain else set()
        if any({Kind.DOOR, Kind.WINDOW} <= values for values in kinds):
            self._passed_over.discard(UNSURE)

    def matches(self, entity_id: str, traits: Traits) -> bool:
        """Tell whether all terms hold."""
        if any(map(traits.isdisjoint, self._choices)):
            return False
        if SECONDARY in traits and not self._takes_secondary and not self._own_labels & traits:
            return False
        if not traits.isdisjoint(self._passed_over):
            return False
        if any(term.matches(entity_id, traits) for term in self._negated):
            return False
        return all(entity_id in patterns for patterns in self._patterns)


class _Items:
    """Items that add up."""

    def __init__(self, texts: list[str], *, takes_secondary: bool) -> None:
        items = {text: Item.parse(text) for text in (*texts, *both_contacts(texts))}
        self.plain = _Patterns([text for text, item in items.items() if item.is_plain])
        self.conjunctions = [
            Conjunction(item.terms, takes_secondary=takes_secondary)
            for item in items.values()
            if not item.is_plain
        ]

    def matches(self, entity_id: str, traits: Traits) -> bool:
        """Tell whether any item takes an entity."""
        return entity_id in self.plain or any(
            item.matches(entity_id, traits) for item in self.conjunctions
        )


# Shared, because each pattern of each subscription has a selector of its own.
_NO_ITEMS = _Items([], takes_secondary=True)


class Selector:
    """Items whose values are ids and patterns. With none that includes, everything is included."""

    def __init__(self, items: Iterable[str] | None, *, takes_secondary: bool = False) -> None:
        items = list(items or ())
        included = [item for item in items if not item.startswith("!")]
        excluded = [item[1:] for item in items if item.startswith("!")]
        self._included = _Items(included, takes_secondary=takes_secondary)
        # Leaving out an area leaves out all that is in it.
        self._excluded = _Items(excluded, takes_secondary=True) if excluded else _NO_ITEMS
        self.named_ids = self._included.plain.ids
        self.is_open = not included
        # Names are ids and patterns.
        self.has_only_names = not (self.is_open or self._included.conjunctions)
        self.has_only_ids = self.has_only_names and not self._included.plain.globs
        # Whether what it takes depends on more than ids.
        self.needs_traits = bool(self._included.conjunctions or self._excluded.conjunctions)

    def matches(self, entity_id: str, traits: Traits) -> bool:
        """Tell whether an entity passes."""
        if OWN in traits and entity_id not in self.named_ids:
            return False
        is_included = self.is_open or self._included.matches(entity_id, traits)
        return is_included and not self._excluded.matches(entity_id, traits)

    def select(self, entity_ids: Collection[str], traits_of: Callable[[str], Traits]) -> list[str]:
        """Return those that pass, sorted."""
        if self.has_only_ids:
            entity_ids = [item for item in self.named_ids if item in entity_ids]
        return sorted(item for item in entity_ids if self.matches(item, traits_of(item)))
