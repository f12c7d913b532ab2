"""Turns what was asked for into entities and statistics that the caller may read."""

from dataclasses import dataclass
from functools import cached_property

from homeassistant.core import valid_entity_id

from ..common.errors import RefusedError
from ..common.internals import Feature, FeatureError
from ..common.text import Text
from ..home.access import Access
from ..home.catalog import Catalog
from ..home.energy_items import DEVICES
from ..home.listing import Lister
from ..home.question import ANYTHING, Question
from ..home.resolve import Resolution, resolve_items
from .energy.settings import EnergySettings, async_read_settings, energy_items, nested_devices
from .models import Query, Selection, Target
from .problems import Problem, Reason
from .rank.order import Order
from .recorder.executor import Budget
from .recorder.statistics import MetadataById, is_external_id, read_metadata

MAX_ENTITIES = 200
# What `sort` may call them.
_FIGURES_OF_USE = ("cost", "energy", "energy_kwh", "estimated_cost", "kwh")
_AMOUNTS = ("change", "consumption", "difference", "total", "usage", "use", "used")


@dataclass(frozen=True, slots=True)
class Snapshot:
    """All that a lookup needs from the event loop."""

    entities: Catalog
    readable_ids: set[str]
    with_statistics: bool
    energy: EnergySettings
    lister: Lister

    @classmethod
    async def async_take(
        cls, access: Access, items: list[str], *, is_whole: bool = False
    ) -> Snapshot:
        """List the whole home only if asked, or if some item is not a living entity's id."""
        ids = {item.lower() for item in items}
        energy = await async_read_settings(access)
        if energy.is_broken and not energy.flows and any("energy:" in item for item in ids):
            raise FeatureError(Feature.ENERGY)
        parts = ids | {part.strip() for item in ids for part in item.split("|")}
        readable = {item for item in parts if _is_id(item) and access.may_read(item)}
        states = [state for item in ids & readable if (state := access.hass.states.get(item))]
        are_living = len(states) == len(ids)
        catalog = await Catalog.async_snapshot(
            access, states if are_living and not is_whole else None
        )
        return cls(
            catalog,
            readable,
            with_statistics=access.reads_everything and not are_living,
            energy=energy,
            lister=Lister.current(access.hass),
        )


class Lookup:
    """Resolves items. Blocks, so it belongs on a database worker."""

    def __init__(self, budget: Budget, snapshot: Snapshot) -> None:
        self._budget = budget
        self._snapshot = snapshot

    @cached_property
    def all_metadata(self) -> MetadataById | None:
        """Return the description of every statistic, if the catalog needs them."""
        return read_metadata(self._budget, None) if self._snapshot.with_statistics else None

    @cached_property
    def catalog(self) -> Catalog:
        """Return the entities and statistics that the caller may read."""
        entities = self._snapshot.entities
        if self.all_metadata is None:
            return entities
        external = [
            self._snapshot.lister.statistic(statistic_id, metadata["name"])
            for statistic_id, metadata in self.all_metadata.items()
            if is_external_id(statistic_id)
        ]
        return entities.with_more(external)

    def resolve(
        self,
        items: list[str],
        question: Question = ANYTHING,
        *,
        is_any_size: bool = False,
        with_meters: bool = False,
        with_health: bool = False,
        with_hints: bool = True,
    ) -> Selection:
        """Return each entity once, in the order asked, and then the problems."""
        found = resolve_items(
            self.catalog,
            items,
            question=question,
            past_ids=self._snapshot.readable_ids,
            fills_bare_places=True,
            with_health=with_health,
            with_hints=with_hints,
            energy=energy_items(self._snapshot.energy, with_meters=with_meters),
            on_step=lambda: self._budget.spend(0),
        )
        if len(found.ids) > MAX_ENTITIES and not is_any_size:
            raise RefusedError(
                Text("history.too_many_entities", limit=MAX_ENTITIES, count=len(found.ids))
            )
        targets = [self._target(key, found) for key in found.ids]
        problems = {miss.text: Problem.of_miss(miss) for miss in found.misses}
        return Selection(
            items=[*targets, *problems.values()],
            # Only a search for some value could have hit what a place leaves out.
            trimmed=found.trimmed if question.states or question.wants_numbers else set(),
            hints=found.hints,
            nested=nested_devices(self._snapshot.energy, set(found.ids)) if with_meters else {},
        )

    def only_one(self, argument: str, item: str) -> Target:
        """Return the one entity that an argument names, or refuse."""
        first, *others = self.resolve([item], is_any_size=True, with_meters=True).items
        if isinstance(first, Problem):
            raise first.refusal(argument)
        if others:
            ids = [target.id for target in (first, *others)]
            names = self.catalog.names_of(ids[:MAX_ENTITIES])
            problem = Problem(id=item, reason=Reason.SEVERAL, suggestions=ids, names=names)
            raise problem.refusal(argument)
        return first

    def unknown(self, item: str) -> Problem:
        """Return the one answer for what does not exist and for what may not be read."""
        close = self.catalog.suggest(item)
        names = self.catalog.names_of(close)
        return Problem(id=item, reason=Reason.UNKNOWN, suggestions=close, names=names)

    def _target(self, item_id: str, found: Resolution) -> Target:
        listing = self.catalog.listings.get(item_id)
        state = listing.state if listing else None
        return Target(
            item_id, state, item_id in found.named_ids, listing, found.readings.get(item_id)
        )


def question_of(query: Query) -> Question:
    """Return what a query asks of its entities."""
    figure = Order.parse(query.sort).name.rpartition(".")[2] if query.sort else ""
    return Question(
        states=query.states,
        attribute=query.attribute,
        wants_numbers=query.threshold is not None,
        wants_consumers=figure in _FIGURES_OF_USE
        or (figure in _AMOUNTS and DEVICES in query.items),
    )


def _is_id(item: str) -> bool:
    return valid_entity_id(item) or is_external_id(item)
