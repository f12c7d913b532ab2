"""Turns what was asked for into entities and statistics that the caller may read."""

from collections.abc import Callable
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
import re
from typing import Any

from homeassistant.components.recorder.statistics import valid_statistic_id
from homeassistant.core import State, valid_entity_id

from ..common.access import Access
from ..common.catalog import Catalog, Listing, fold_name
from ..common.errors import RefusedError, quote
from ..common.patterns import EntityFilter
from .database import Budget
from .statistics import read_metadata
from .texts import shortened

MAX_ENTITIES = 200
_PATTERN = re.compile(r"[\w.:*-]*\*[\w.:*-]*")


@dataclass(frozen=True, slots=True)
class Target:
    """An entity or statistic to answer for. One with no state may still have a past."""

    id: str
    state: State | None


@dataclass(frozen=True, slots=True)
class Problem:
    """An item that cannot be answered."""

    id: str
    error: str
    suggestions: list[str] = field(default_factory=list)

    @property
    def reply(self) -> dict[str, Any]:
        """Return the item's entry under `problems`."""
        return {"error": self.error, "suggestions": self.suggestions}


@dataclass(frozen=True, slots=True)
class Snapshot:
    """All that a lookup needs from the event loop."""

    entities: Catalog
    readable_ids: set[str]
    with_statistics: bool

    @classmethod
    def take(cls, access: Access, items: list[str]) -> Snapshot:
        """List the whole home only when some item is not simply a living entity's id."""
        ids = {item.lower() for item in items}
        readable = {item for item in ids if _is_id(item) and access.may_read(item)}
        states = [state for item in readable if (state := access.hass.states.get(item))]
        if len(states) == len(ids):
            listings = [Listing(state.entity_id, (), state) for state in states]
            return cls(Catalog(listings), readable, with_statistics=False)
        return cls(Catalog.snapshot(access), readable, access.reads_everything)


class Lookup:
    """Resolves items. Blocks, so it belongs on a database worker."""

    def __init__(self, budget: Budget, snapshot: Snapshot) -> None:
        self._budget = budget
        self._snapshot = snapshot
        self.notes: list[str] = []

    @cached_property
    def _catalog(self) -> Catalog:
        entities = self._snapshot.entities
        if not self._snapshot.with_statistics:
            return entities
        external = [
            Listing(statistic_id, (metadata["name"],) if metadata["name"] else ())
            for statistic_id, metadata in read_metadata(self._budget, None).items()
            if valid_statistic_id(statistic_id)
        ]
        return Catalog([*entities.listings.values(), *external])

    def resolve(self, items: list[str]) -> list[Target | Problem]:
        """Return each entity once, in the order asked, and then the problems."""
        found: dict[str, Target] = {}
        problems: list[Problem] = []
        for item in items:
            self._budget.spend(0)
            if isinstance(result := self._resolve(item), Problem):
                problems.append(result)
                continue
            for item_id in result:
                listing = self._catalog.listings.get(item_id)
                found[item_id] = Target(item_id, listing.state if listing else None)
            if len(found) > MAX_ENTITIES:
                raise RefusedError(
                    f"The limit is {MAX_ENTITIES} entities in a query, and {quote(item)} takes "
                    f"this one to {len(found):,}. Use a narrower pattern or an area."
                )
        return [*found.values(), *problems]

    def unknown(self, item: str) -> Problem:
        """Return the one answer for what does not exist and for what may not be read."""
        return Problem(
            item,
            "Unknown: no entity or statistic that you can read has this id or name.",
            self._catalog.suggest(item),
        )

    def _resolve(self, item: str) -> list[str] | Problem:
        lowered = item.lower()
        if lowered in self._catalog.listings:
            return [lowered]
        if lowered.startswith("area:"):
            return self._in_area(item)
        if named := self._catalog.named(item):
            if len(named) == 1:
                return named
            error = f"Ambiguous: {len(named)} entities have this name. Use an id."
            return Problem(item, error, named[:10])
        if lowered in self._snapshot.readable_ids:
            return [lowered]
        if _PATTERN.fullmatch(lowered):
            return EntityFilter([lowered]).select(self._catalog.listings) or Problem(
                item, "Unknown: nothing matches this pattern.", self._catalog.suggest(item)
            )
        return self.unknown(lowered if _is_id(lowered) else item)

    def _in_area(self, item: str) -> list[str] | Problem:
        wanted = fold_name(item.partition(":")[2])
        inside = self._select(lambda listing: wanted in map(fold_name, listing.area_names))
        if not inside:
            in_areas = self._select(lambda listing: bool(listing.area_names))
            areas = {fold_name(name := row.area_names[0]): f"area:{name}" for row in in_areas}
            close = get_close_matches(wanted, list(areas), 5, 0)
            error = "Unknown: no area of this name holds an entity that you can read."
            return Problem(item, error, [shortened(areas[name], 200) for name in close])
        primary = [listing for listing in inside if listing.is_primary] or inside
        note = "An area leaves out its hidden, diagnostic and configuration entities."
        if len(primary) < len(inside) and note not in self.notes:
            self.notes.append(note)
        return sorted(listing.id for listing in primary)

    def _select(self, test: Callable[[Listing], bool]) -> list[Listing]:
        return list(filter(test, self._catalog.listings.values()))


def _is_id(item: str) -> bool:
    return valid_entity_id(item) or valid_statistic_id(item)
