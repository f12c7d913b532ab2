"""Notices a class that is asked for where the household's kind has more."""

from dataclasses import replace

from .catalog import Catalog
from .items import Facet, Item, Term
from .resolution import Hint
from .selector import Selector
from .things import Kind

# The classes by which a kind is usually sought. A battery's are not here, as it has several.
_KINDS_BY_CLASS = {
    "door": Kind.DOOR,
    "window": Kind.WINDOW,
    "moisture": Kind.LEAK,
    "smoke": Kind.SMOKE,
    "motion": Kind.MOTION,
    "temperature": Kind.TEMPERATURE,
}
_CONTACTS = (Kind.DOOR, Kind.WINDOW)


def hint_for(catalog: Catalog, text: str, settled: set[str]) -> Hint | None:
    """Return what a stored item misses, beyond what is selected or left out on purpose."""
    item = Item.parse(text)
    terms = tuple(map(_widened, item.terms))
    if item.excludes or terms == item.terms:
        return None
    wider = str(replace(item, terms=terms))
    missed = [
        key
        for key in Selector([wider]).select(catalog.listings, catalog.traits)
        if key not in settled
    ]
    if any(term.facet is Facet.KIND for term in item.terms):
        missed = [key for key in missed if catalog.listings[key].is_unsure]
        return Hint(item=text, names=catalog.names_of(missed)) if missed else None
    return Hint(item=text, names=catalog.names_of(missed), selector=wider) if missed else None


def _widened(term: Term) -> Term:
    if term.is_negated:
        return term
    if term.facet is Facet.KIND and len({*term.values}.intersection(_CONTACTS)) == 1:
        return Term(Facet.KIND, _CONTACTS)
    kinds = tuple(_KINDS_BY_CLASS[value] for value in term.values if value in _KINDS_BY_CLASS)
    return Term(Facet.KIND, kinds) if term.facet is Facet.CLASS and kinds else term
