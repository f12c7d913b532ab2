"""The one reading of a selector against a home. Pure and slow, so it belongs off the event loop."""

from collections.abc import Callable, Collection

from .catalog import Catalog
from .energy_items import EnergyItems
from .hints import hint_for
from .items import Facet, both_contacts
from .meaning import ItemReader, Meaning
from .question import ANYTHING, Question
from .resolution import Fault, Hint, Miss, Resolution
from .terms import TypedItem, read_item, read_items
from .things import HEALTH_CLASSES
from .traits import AREAS_OWN

__all__ = ["Fault", "Hint", "Miss", "Resolution", "resolve_items"]

_NOTHING_LEFT = "what is left after the items with !"


def resolve_items(
    catalog: Catalog,
    items: list[str],
    *,
    question: Question = ANYTHING,
    past_ids: Collection[str] = (),
    fills_bare_places: bool = False,
    with_health: bool = False,
    with_hints: bool = True,
    energy: EnergyItems | None = None,
    on_step: Callable[[], object] = lambda: None,
) -> Resolution:
    """Return what some items stand for. With none that includes, everything is included.

    `past_ids` are taken although they have no listing. With `fills_bare_places`, a place that has
    only hidden or diagnostic entities gives those. With `with_health`, every place also gives its
    diagnostic battery and fault sensors. `on_step` may raise to end the work.
    """
    typed = read_items(catalog, items)
    meanings: list[tuple[TypedItem, Meaning]] = []
    for item in typed:
        on_step()
        meaning = ItemReader(catalog, item, past_ids, question=question, energy=energy).read()
        if fills_bare_places and meaning.trimmed_ids and not meaning.ids:
            misses = [miss for miss in meaning.misses if miss.fault is not Fault.EMPTY]
            meaning = Meaning(ids=sorted(meaning.trimmed_ids), misses=misses)
        if with_health:
            classes = {key: catalog.listings[key].class_meant for key in meaning.trimmed_ids}
            meaning.ids += sorted(key for key in classes if classes[key] in HEALTH_CLASSES)
        meanings.append((item, meaning))
    stored = list(dict.fromkeys(text for _, meaning in meanings for text in meaning.stored))
    both = (read_item(catalog, text) for text in both_contacts(stored))
    meanings += ((item, Meaning(ids=ItemReader(catalog, item).read().ids)) for item in both)

    included = [meaning for item, meaning in meanings if not item.excludes]
    included = included or [ItemReader(catalog, read_item(catalog, "*")).read()]
    excluded = {key for item, meaning in meanings if item.excludes for key in meaning.ids}
    taken = dict.fromkeys(key for meaning in included for key in meaning.ids)
    ids = [key for key in taken if key not in excluded]
    misses = [miss for _, meaning in meanings for miss in meaning.misses]
    if question.wants_one:
        ids = [key for key in ids if AREAS_OWN in catalog.traits(key)] or ids
    if taken and not ids:
        misses.append(Miss(text=_NOTHING_LEFT, fault=Fault.EMPTY, is_stored=True))

    settled = excluded.union(taken)
    hints: list[Hint] = []
    for text in stored if with_hints else ():
        on_step()
        if hint := hint_for(catalog, text, settled):
            hints.append(hint)
            settled.update(hint.names)
    return Resolution(
        ids=ids,
        named_ids={key for meaning in included for key in meaning.named_ids} - excluded,
        stored=stored,
        misses=misses,
        hints=hints,
        trimmed=_trimmed(meanings, settled),
        readings={key: name for meaning in included for key, name in meaning.readings.items()},
    )


def _trimmed(meanings: list[tuple[TypedItem, Meaning]], settled: set[str]) -> set[Facet]:
    return {
        value.facet
        for item, meaning in meanings
        if meaning.trimmed_ids - settled
        for value in item.values
        if value.facet
    }
