"""Keeps each entity's traits, and what some selectors take, true of the home as it changes."""

from collections.abc import Callable, Iterator
from typing import Any

from homeassistant.const import EVENT_STATE_CHANGED
from homeassistant.core import (
    CALLBACK_TYPE,
    Event,
    EventStateChangedData,
    HomeAssistant,
    State,
    callback,
)
from homeassistant.helpers import (
    area_registry as ar,
    device_registry as dr,
    entity_registry as er,
    floor_registry as fr,
    label_registry as lr,
)

from .conditions import GAP_STATES
from .evidence import clues_in
from .items import Facet
from .selector import Selector
from .things import class_of
from .trait_reader import TraitReader
from .traits import NO_TRAITS, RELATIVE, Traits, class_in, leaders_in, trait, values_in

_MAX_ENTITIES = 50_000
_MAX_SELECTIONS = 2000
_FACETS_BY_EVENT: dict[Any, Facet] = {
    dr.EVENT_DEVICE_REGISTRY_UPDATED: Facet.DEVICE,
    ar.EVENT_AREA_REGISTRY_UPDATED: Facet.AREA,
    fr.EVENT_FLOOR_REGISTRY_UPDATED: Facet.FLOOR,
    lr.EVENT_LABEL_REGISTRY_UPDATED: Facet.LABEL,
}


class Membership:
    """A registry event only marks what is out of date. `refresh` does the work, in small steps."""

    def __init__(self, hass: HomeAssistant) -> None:
        self._hass = hass
        self._reader = TraitReader(hass)
        # With the clues that the state had when they were worked out.
        self._known: dict[str, tuple[Traits, object]] = {}
        self._stale_traits: set[str] = set()
        self._stale_ids: set[str] = set()
        self._changed_ids: set[str] = set()
        self._understudies: set[str] = set()
        self._selections: dict[Selector, set[str]] = {}
        self._on_stale: Callable[[], None] = lambda: None
        self._unlisten: list[CALLBACK_TYPE] = []

    @callback
    def start(self, on_stale: Callable[[], None]) -> None:
        """Follow the registries. `on_stale` is called whenever `refresh` has work to do."""
        self._on_stale = on_stale
        listen = self._hass.bus.async_listen
        self._unlisten.append(listen(er.EVENT_ENTITY_REGISTRY_UPDATED, self._on_entity_update))
        self._unlisten += (listen(name, self._on_group_update) for name in _FACETS_BY_EVENT)

    @callback
    def stop(self) -> None:
        """Stop following."""
        while self._unlisten:
            self._unlisten.pop()()

    def traits(self, entity_id: str) -> Traits:
        """Return an entity's traits as they are now."""
        state = self._hass.states.get(entity_id)
        if (known := self._known.get(entity_id)) and entity_id not in self._stale_ids:
            traits, clues = known
            # With no registry entry, only its state says what it is. A drop-out changes nothing.
            is_alike = clues == clues_in(state) or (
                _is_away(state) and class_of(state) in (None, class_in(traits))
            )
            if is_alike and traits.isdisjoint(self._stale_traits):
                return traits
        return self._work_out(entity_id, state)

    def select(self, selector: Selector) -> list[str]:
        """Return the present entities that a selector takes. Asking again with it is cheap."""
        self._mark_holders_of_stale_traits()
        while self._stale_ids:
            self._work_out_one()
        states = self._hass.states
        if selector not in self._selections:
            if not self._selections:
                # Not before, since it costs a little at every state change.
                self._unlisten.append(
                    self._hass.bus.async_listen(EVENT_STATE_CHANGED, self._on_state, may_regroup)
                )
            elif len(self._selections) >= _MAX_SELECTIONS:
                del self._selections[next(iter(self._selections))]
            selected = selector.select(set(states.async_entity_ids()), self.traits)
            self._selections[selector] = set(selected)
        return sorted(filter(states.get, self._selections[selector]))

    def understudies(self) -> list[str]:
        """Return the present entities for which others stand."""
        return list(filter(self._hass.states.get, self._understudies))

    def refresh(self) -> Iterator[str | None]:
        """Yield the entities whose traits have changed since the last time. None is a step."""
        while self._stale_traits or self._stale_ids or self._changed_ids:
            if self._changed_ids:
                yield self._changed_ids.pop()
                continue
            if self._stale_ids:
                self._work_out_one()
            else:
                self._mark_holders_of_stale_traits()
            yield None

    def poll(self) -> None:
        """Notice a change of the Energy dashboard, which says what the meters are."""
        if self._reader.household.is_outdated:
            self._mark_stale(*(trait(Facet.CLASS, name) for name in ("battery", "energy", "power")))

    def recall_class(self, entity_id: str, device_class: str) -> None:
        """Take note of the class that an entity had in the last run, in case it is not up yet."""
        self._known[entity_id] = frozenset({trait(Facet.CLASS, device_class.lower())}), None
        self._work_out(entity_id, self._hass.states.get(entity_id))

    def _work_out_one(self) -> None:
        entity_id = self._stale_ids.pop()
        self._work_out(entity_id, self._hass.states.get(entity_id))

    def _mark_holders_of_stale_traits(self) -> None:
        stale, self._stale_traits = self._stale_traits, set()
        if stale:
            self._stale_ids.update(
                item for item, (traits, _) in self._known.items() if not traits.isdisjoint(stale)
            )

    def _work_out(self, entity_id: str, state: State | None) -> Traits:
        self._stale_ids.discard(entity_id)
        before, _ = self._known.pop(entity_id, (None, None))
        last_class = class_in(before) if before and _is_away(state) else None
        traits = self._reader.read(entity_id, state, last_class)
        if len(self._known) >= _MAX_ENTITIES:
            del self._known[next(iter(self._known))]
        self._known[entity_id] = traits, clues_in(state)
        if traits != before:
            is_behind = bool(leaders_in(traits))
            (self._understudies.add if is_behind else self._understudies.discard)(entity_id)
            if before is not None:
                self._changed_ids.add(entity_id)
                if class_in(before) != class_in(traits):
                    self._mark_stale(*_devices_in(traits))
            for selector, selected in self._selections.items():
                if selector.matches(entity_id, traits):
                    selected.add(entity_id)
                else:
                    selected.discard(entity_id)
        return traits

    @callback
    def _on_entity_update(self, event: Event[er.EventEntityRegistryUpdatedData]) -> None:
        data = event.data
        if data["action"] == "update" and "old_entity_id" in data:
            # Forgotten, or `refresh` would report that the old id has left its area.
            self._known.pop(data["old_entity_id"], None)
        self._stale_ids.add(data["entity_id"])
        # What an entity is also depends on the others of its device.
        before, _ = self._known.get(data["entity_id"], (NO_TRAITS, None))
        entry = er.async_get(self._hass).async_get(data["entity_id"])
        now = [trait(Facet.DEVICE, entry.device_id)] if entry and entry.device_id else []
        self._mark_stale(*_devices_in(before), *now)

    @callback
    def _on_group_update(self, event: Event[Any]) -> None:
        facet = _FACETS_BY_EVENT[event.event_type]
        if event.data["action"] in ("update", "remove"):
            self._mark_stale(trait(facet, event.data[f"{facet}_id"]))

    def _mark_stale(self, *traits: str) -> None:
        self._reader = TraitReader(self._hass)
        self._stale_traits.update((*traits, RELATIVE))
        self._on_stale()

    @callback
    def _on_state(self, event: Event[EventStateChangedData]) -> None:
        self._stale_ids.add(event.data["entity_id"])
        self._on_stale()


@callback
def may_regroup(data: EventStateChangedData) -> bool:
    """Tell whether a state change brings a new entity, or other clues to what it is."""
    old, new = data["old_state"], data["new_state"]
    if old is None or new is None:
        return old is None
    return old.attributes is not new.attributes and clues_in(old) != clues_in(new)


def _is_away(state: State | None) -> bool:
    return state is None or state.state in GAP_STATES


def _devices_in(traits: Traits) -> list[str]:
    return [trait(Facet.DEVICE, key) for key in values_in(traits, Facet.DEVICE)]
