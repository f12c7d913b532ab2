"""Turns `entity_filter` as it was typed into what is stored. Runs off the event loop."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from homeassistant.const import STATE_ON
from homeassistant.core import valid_entity_id

from ..common.errors import RefusedError, clip, quote
from ..common.text import EntityId, Text, joined
from ..home.catalog import Catalog
from ..home.energy_items import EnergyItems
from ..home.power import RUNNING_STATES
from ..home.question import Question
from ..home.resolve import Miss, resolve_items
from ..subscriptions.kinds import ENTITY_SILENT
from ..subscriptions.measures import OF_STATES
from ..subscriptions.models import MAX_PATTERNS, SETTABLE_FIELDS, Subscription
from ..subscriptions.validators import is_id_or_pattern

_MOST_MISSES = 3
_MOST_HINTS = 3
_MOST_SUGGESTIONS = 5


def items_to_resolve(items: Sequence[str], stored: Collection[str]) -> list[str]:
    """Return those that need a look at the home. What is stored already keeps its meaning."""
    return [item for item in items if item not in stored and not is_id_or_pattern(item)]


def question_in(base: Subscription | None, changes: Mapping[str, Any]) -> Question:
    """Return what a subscription asks of its entities, once it has some changes."""
    fields = {name: getattr(base, name) for name in SETTABLE_FIELDS if base} | dict(changes)
    event_type = str(fields.get("event_type", "")).lower()
    has_a_bound = any(fields.get(name) is not None for name in ("above", "below"))
    states = tuple(state for name in ("to_state", "from_state") for state in fields.get(name) or ())
    if is_of_states := (measure := fields.get("measure")) in OF_STATES:
        # The bound is on the figure, and not on the entity's value.
        has_a_bound, states = False, states or (STATE_ON,)
    return Question(
        states=states,
        attribute=fields.get("attribute"),
        # Only a measurement reports often enough for its silence to mean something.
        wants_numbers=has_a_bound or event_type == ENTITY_SILENT,
        wants_routines=event_type.startswith(("automation_", "script_")),
        wants_runs=is_of_states and RUNNING_STATES.issuperset(map(str.lower, states)),
        wants_amounts=measure in ("change", "energy_kwh", "cost"),
        wants_consumers=measure in ("energy_kwh", "cost"),
    )


def stored_filter(
    catalog: Catalog,
    items: Sequence[str],
    stored: Collection[str],
    question: Question,
    energy: EnergyItems | None = None,
) -> list[str]:
    """Return the items with ids for names and words, or refuse what is not understood."""
    typed = items_to_resolve(items, stored)
    resolution = resolve_items(catalog, typed, question=question, energy=energy)
    if misses := [miss for miss in resolution.misses if not miss.is_stored]:
        raise _refusal(misses[:_MOST_MISSES], catalog)
    result = dict.fromkeys([*resolution.stored, *(item for item in items if item not in typed)])
    if len(result) > MAX_PATTERNS:
        raise RefusedError(Text("filter.too_many_ids", count=len(result), limit=MAX_PATTERNS))
    return sorted(result, key=lambda item: item.startswith("!"))


def selection_notes(
    catalog: Catalog, items: Sequence[str], subscription: Subscription
) -> Iterator[str]:
    """Say what a filter seems to miss, now or later."""
    ids = {item for item in items if valid_entity_id(item.removeprefix("!"))}
    if ids.issuperset(items):
        return
    absent = {item for item in ids if item.removeprefix("!") not in catalog.listings}
    present = [item for item in items if item not in absent]
    resolution = resolve_items(catalog, present, question=question_in(subscription, {}))
    yield from (hint.message for hint in resolution.hints[:_MOST_HINTS])
    if unsaid := resolution.hints[_MOST_HINTS:]:
        yield Text("filter.more_incomplete", count=len(unsaid))
    saved_ids = resolution.named_ids.intersection(resolution.stored)
    if len(by_words := saved_ids - {item.lower() for item in items}) > 1:
        yield Text("filter.became_ids", count=len(by_words))


def _refusal(misses: list[Miss], catalog: Catalog) -> RefusedError:
    causes = []
    suggestions: list[str] = []
    for miss in misses:
        close = miss.suggestions[:_MOST_SUGGESTIONS]
        offered = joined(Text("join.or"), (with_name(item, catalog) for item in close))
        question = Text("suggest.one", meant=offered) if close else ""
        causes.append(Text("join.labelled", label=quote(miss.text), text=miss.message) + question)
        suggestions += (item for item in close if item not in suggestions)
    return RefusedError(
        Text("filter.refused", causes=joined(" ", causes)),
        suggestions=suggestions,
        names=short_names(suggestions, catalog),
    )


def with_name(item: str, catalog: Catalog) -> str:
    """Return a suggestion, followed by its name if it is an entity."""
    listing = catalog.listings.get(item)
    return (
        Text("filter.entity_with_name", entity=EntityId(item), name=quote(listing.name))
        if listing
        else item
    )


def short_names(ids: Sequence[str], catalog: Catalog) -> dict[str, str]:
    """Return the names of those that are entities."""
    return {key: clip(name, 60) for key, name in catalog.names_of(ids).items()}
