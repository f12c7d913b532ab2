"""Finds the few routes that concern an entity, however many subscriptions there are."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ..home.items import Item
from ..home.selector import Selector
from ..home.traits import Traits, trait
from ..subscriptions.models import Subscription
from .route import Route
from .state import StateMatcher

_MAX_CACHED_ENTITIES = 50_000
_FRAGMENT_LENGTH = 4

type _Shelf = dict[str, list[Route]]


class _RouteKey(NamedTuple):
    pattern: str
    attribute: str | None
    exclusions: tuple[str, ...]


class _ItemIndex:
    """Routes, filed under an entity id, or under a trait or a fragment that their item needs."""

    def __init__(self) -> None:
        self._by_id: _Shelf = {}
        self._by_trait: _Shelf = {}
        self._by_fragment: _Shelf = {}
        self._filed_in: dict[Route, tuple[_Shelf, tuple[str, ...]]] = {}

    def add(self, text: str, route: Route) -> None:
        """File a route where the fewest others are."""
        shelf, keys = self._place_for(text)
        self._filed_in[route] = shelf, tuple(keys)
        for key in keys:
            shelf.setdefault(key, []).append(route)

    def remove(self, route: Route) -> None:
        """Remove a route."""
        shelf, keys = self._filed_in.pop(route)
        for key in keys:
            shelf[key].remove(route)
            if not shelf[key]:
                del shelf[key]

    def find(self, entity_id: str, traits: Traits) -> tuple[Route, ...]:
        """Return the routes whose items select an entity."""
        nearby = list(self._by_id.get(entity_id, ()))
        for key in traits & self._by_trait.keys():
            nearby += self._by_trait[key]
        if self._by_fragment:
            for fragment in dict.fromkeys(("", *_fragments(entity_id))):
                nearby += self._by_fragment.get(fragment, ())
        return tuple(
            route for route in dict.fromkeys(nearby) if route.patterns.matches(entity_id, traits)
        )

    def _place_for(self, text: str) -> tuple[_Shelf, set[str]]:
        item = Item.parse(text)
        if choices := [
            {trait(term.facet, value) for value in term.values} for term in item.terms if term.facet
        ]:
            shelf = self._by_trait
            return shelf, min(choices, key=lambda keys: sum(len(shelf.get(k, ())) for k in keys))
        if not item.is_plain:
            return self._by_fragment, {""}
        if "*" not in text:
            return self._by_id, {text}
        shelf = self._by_fragment
        fragments = [part for piece in text.split("*") for part in _fragments(piece)]
        return shelf, {min(reversed(fragments), key=lambda k: len(shelf.get(k, ())), default="")}


class Router:
    """Keeps each entity's routes, and updates them when subscriptions change."""

    def __init__(self, current_traits: Callable[[str], Traits]) -> None:
        self._current_traits = current_traits
        # As of the events that have been taken in, which in a backlog is behind the home.
        self._traits: dict[str, Traits] = {}
        self._by_traits: set[StateMatcher] = set()
        self._routes: dict[_RouteKey, Route] = {}
        self._keys: dict[StateMatcher, set[_RouteKey]] = {}
        self._index = _ItemIndex()
        self.by_entity: dict[str, tuple[Route, ...]] = {}

    def routes_of(self, entity_id: str) -> tuple[Route, ...]:
        """Return an entity's routes."""
        routes = self.by_entity.get(entity_id)
        if routes is None:
            if len(self.by_entity) >= _MAX_CACHED_ENTITIES:
                oldest = next(iter(self.by_entity))
                del self.by_entity[oldest], self._traits[oldest]
            routes = self.set_traits(entity_id, self._current_traits(entity_id))
        return routes

    @property
    def needs_traits(self) -> bool:
        """Tell whether any matcher selects by more than ids."""
        return bool(self._by_traits)

    def traits_of(self, entity_id: str) -> Traits:
        """Return the traits that an entity is routed by."""
        self.routes_of(entity_id)
        return self._traits[entity_id]

    def set_traits(self, entity_id: str, traits: Traits) -> tuple[Route, ...]:
        """Route an entity by these traits from now on, and return its routes."""
        self._traits[entity_id] = traits
        routes = self.by_entity[entity_id] = self._index.find(entity_id, traits)
        return routes

    def selects(self, matcher: StateMatcher, entity_id: str) -> bool:
        """Tell whether a matcher's whole filter takes an entity."""
        return matcher.subscription.entities.matches(entity_id, self.traits_of(entity_id))

    def matchers_by_traits(self, entity_id: str) -> set[StateMatcher]:
        """Return the matchers that take an entity, and might not if its traits were others."""
        routed = {matcher for route in self.routes_of(entity_id) for matcher in route.matchers}
        return {matcher for matcher in routed & self._by_traits if self.selects(matcher, entity_id)}

    def attributes_of(self, entity_id: str) -> list[str]:
        """Return the attributes that are watched on an entity."""
        return [route.attribute for route in self.routes_of(entity_id) if route.attribute]

    def update(
        self, *, added: Iterable[StateMatcher], removed: Iterable[StateMatcher]
    ) -> Iterator[None]:
        """Add and remove matchers, in small steps. A matcher may be in both."""
        if not self._keys:
            # Nothing listened to states, so a change of class may have passed unseen.
            self.by_entity.clear()
            self._traits.clear()
        touched: dict[_RouteKey, Route] = {}
        for matcher in removed:
            self._by_traits.discard(matcher)
            for key in self._keys.pop(matcher):
                touched[key] = self._routes[key]
                del touched[key].matchers[matcher]
            yield
        new_routes = _ItemIndex()
        has_other_routes = False
        for matcher in added:
            if matcher.subscription.entities.needs_traits:
                self._by_traits.add(matcher)
            self._keys[matcher] = _keys_of(matcher.subscription)
            for key in self._keys[matcher]:
                if key not in self._routes:
                    route = Route(Selector((key.pattern, *key.exclusions)), key.attribute)
                    self._routes[key] = route
                    self._index.add(key.pattern, route)
                    new_routes.add(key.pattern, route)
                    has_other_routes = True
                touched[key] = self._routes[key]
                touched[key].matchers[matcher] = None
                yield
        for key, route in touched.items():
            route.reindex()
            if not route.matchers:
                self._index.remove(self._routes.pop(key))
                has_other_routes = True
            yield
        for entity_id in list(self.by_entity) if has_other_routes else ():
            if (routes := self.by_entity.get(entity_id)) is not None:
                found = new_routes.find(entity_id, self._traits[entity_id])
                kept = (route for route in routes if route.matchers)
                self.by_entity[entity_id] = tuple(dict.fromkeys((*kept, *found)))
            yield


def _fragments(text: str) -> list[str]:
    starts = range(len(text) - _FRAGMENT_LENGTH + 1)
    return [text[start : start + _FRAGMENT_LENGTH] for start in starts]


def _keys_of(subscription: Subscription) -> set[_RouteKey]:
    patterns = [item for item in subscription.entity_filter if not item.startswith("!")]
    # Exclusions are checked at a change, so that matchers can share a route. But one that takes
    # any change would then be asked about every reading of a busy sensor that it excludes.
    exclusions: tuple[str, ...] = ()
    if subscription.takes_any_change:
        exclusions = tuple(item for item in subscription.entity_filter if item.startswith("!"))
    attribute = subscription.attribute or None
    return {_RouteKey(pattern, attribute, exclusions) for pattern in patterns or ["*"]}
