"""Notices the entities that an item was probably meant to select, and does not."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from .catalog import Catalog
from .items import Facet
from .listing import Listing
from .meaning import ItemReader, is_pattern
from .resolution import Hint
from .terms import TypedItem, Value
from .things import CLASSES_BY_DOMAIN
from .words import OTHER_WORDS, Phrase, split_words, text_of

_MOST_IDS = 3
_LONGEST_ITEM = 200
# For a pattern that stops inside a word, such as `*temp*`.
_SHORTEST_STEM = 4
_MOST_ENDINGS = 3
_EVERYTHING = [Value(None, "*")]
_OPENINGS = frozenset({"door", "garage", "garage_door", "gate", "opening", "window"})
# Classes that integrations give to the same kind of thing.
_KIN = (
    _OPENINGS,
    frozenset({"motion", "occupancy", "presence"}),
    frozenset({"carbon_monoxide", "gas", "safety", "smoke"}),
    frozenset({"moisture", "problem", "safety"}),
)


@dataclass(frozen=True, slots=True)
class _Guess:
    """Terms to try in the place of one, and which of their entities are likely to be meant."""

    terms: list[list[Value]]
    is_likely: Callable[[Listing], bool]


def hint_for(catalog: Catalog, item: TypedItem, settled: set[str]) -> Hint | None:
    """Return what an item seems to miss, beyond what is selected or left out on purpose."""
    if item.excludes or len(item.text) > _LONGEST_ITEM:
        return None
    missed: list[str] = []
    additions: list[str] = []
    for index, term in enumerate(item.terms):
        others = item.terms[:index] + item.terms[index + 1 :]
        for guess in (guess for value in term for guess in _guesses(catalog, item, value)):
            terms = [*guess.terms, *others]
            # Words alone might be read as one entity's exact name.
            wider = replace(item, terms=[*terms, _EVERYTHING])
            found = [
                key
                for key in ItemReader(catalog, wider, suggests=False).read().ids
                if key not in settled and guess.is_likely(catalog.listings[key])
            ]
            if not set(found) <= set(missed):
                missed += found
                additions.append(_written(catalog, terms))
    if not missed:
        return None
    names = catalog.names_of(missed)
    if len(names) <= _MOST_IDS or max(map(len, additions)) > _LONGEST_ITEM:
        additions = list(names)
    return Hint(item=item.text, names=names, selector=", ".join([item.text, *additions]))


def _written(catalog: Catalog, terms: list[list[Value]]) -> str:
    if len(terms) == 1 and any(catalog.named(value.text) for value in terms[0]):
        terms = [*terms, _EVERYTHING]
    return " & ".join("|".join(map(str, term)) for term in terms)


def _guesses(catalog: Catalog, item: TypedItem, value: Value) -> Iterator[_Guess]:
    if value.facet is Facet.CLASS:
        for name in catalog.values_called(Facet.CLASS, value.text):
            yield from _class_guesses(name)
    elif value.facet in (Facet.AREA, Facet.FLOOR):
        for group in catalog.groups_called(value.facet, value.text):
            yield _Guess(
                [_words(group.name, *group.aliases)],
                lambda listing: listing.is_primary and not listing.area_name and _senses(listing),
            )
    elif value.facet or value.text.lower() in catalog.listings:
        return
    elif is_pattern(value.text):
        yield from _pattern_guesses(catalog, value.text.lower())
    elif len(item.terms) == 1 and len(named := catalog.named(value.text)) == 1:
        # A person's name does not also mean their phone and their lamp.
        is_thing = not named[0].startswith("person.")
        yield _Guess([_words(value.text)], lambda listing: is_thing and listing.is_primary)


def _pattern_guesses(catalog: Catalog, pattern: str) -> Iterator[_Guess]:
    """Try a pattern's words on names, since an id may be a serial number."""
    domain, dot, rest = pattern.rpartition(".")
    words = Phrase.parse(rest).words
    if ":" in pattern or not words:
        return
    *first_words, last_word = words
    endings = []
    if rest.endswith("*") and len(last_word) >= _SHORTEST_STEM:
        endings = catalog.completions(last_word)[:_MOST_ENDINGS]
    phrases = [" ".join([*first_words, ending]) for ending in endings] or [rest]
    terms = [_words(*phrases)]
    if dot and domain != "*":
        terms.append([Value(None, f"{domain}.*")])
    # `*battery*` is after diagnostic entities, and `*door*` is not after a door's battery.
    classes = {last_word, *endings}
    yield _Guess(terms, lambda listing: listing.is_primary or listing.device_class in classes)


def _class_guesses(name: str) -> Iterator[_Guess]:
    """Try the entities that are named so, and have no class or a kindred one."""
    kin = {other for family in _KIN if name in family for other in family}
    domains = sorted(key for key, classes in CLASSES_BY_DOMAIN.items() if name in classes)
    words = _words(name, *OTHER_WORDS.get(name, ()))
    if kin:
        yield _Guess([words, [Value(Facet.CLASS, other) for other in sorted(kin - {name})]], bool)
    if domains:
        terms = [words, [Value(Facet.DOMAIN, domain) for domain in domains]]
        yield _Guess(terms, lambda listing: listing.device_class is None)
    if name in ("door", "window"):
        yield _Guess([[Value(Facet.CLASS, "opening")]], _may_be_any_opening)


def _may_be_any_opening(listing: Listing) -> bool:
    text = text_of(listing.names)
    return not any(Phrase((word,)).is_in(text) for word in ("door", "window", "門", "窗"))


def _senses(listing: Listing) -> bool:
    """Tell whether an entity is a thing in a room, and not merely named after one."""
    return listing.domain not in ("automation", "script", "scene")


def _words(*texts: str) -> list[Value]:
    """Return alternatives that hold none of the grammar's signs."""
    phrases = (" ".join(split_words(text)) for text in texts)
    return [Value(None, phrase) for phrase in phrases if phrase]
