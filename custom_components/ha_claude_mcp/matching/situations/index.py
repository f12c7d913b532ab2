"""Finds the situations and gates whose verdict a state change can turn."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from typing import Any

from homeassistant.const import EVENT_STATE_CHANGED
from homeassistant.core import EventStateChangedData, State, callback

from ...common.validators import to_number
from ...home.conditions import GAP_STATES, Condition, Operand
from ...home.things import class_of
from ...home.traits import Traits
from ...home.values import value_of
from ...subscriptions.models import Subscription
from ..change import Change
from ..feed import Job
from ..routing import Router
from ..state import StateMatcher


def probes_of_condition(subscription: Subscription) -> list[Subscription]:
    """Return change subscriptions that are routed the changes which move an entity's level."""
    probes = [subscription]
    if (reset_at := subscription.reset_at) is not None:
        probes.append(replace(subscription, above=reset_at, below=reset_at))
    return probes


def probes_of_gate(condition: Condition) -> list[Subscription]:
    """Return the same for an item of `only_if`."""
    if condition.other or condition.left.attribute:
        return [_probe(operand) for operand in condition.operands]
    if not condition.is_numeric:
        return [_probe(condition.left, to_state=(str(condition.right),))]
    bound = to_number(str(condition.right))
    return [_probe(condition.left, above=bound, below=bound)]


def _probe(operand: Operand, **fields: Any) -> Subscription:
    return Subscription(
        record={},
        name="",
        event_type=str(EVENT_STATE_CHANGED),
        entity_filter=operand.items,
        attribute=operand.attribute,
        **fields,
    )


class ReaderIndex[Reader]:
    """Files each reader of states by entity, state and bound, as change subscriptions are."""

    def __init__(self, current_traits: Callable[[str], Traits]) -> None:
        self.router = Router(current_traits)
        self._readers: dict[StateMatcher, Reader] = {}
        self._probes: dict[Reader, list[StateMatcher]] = {}

    def update(self, added: dict[Reader, list[Subscription]], removed: Collection[Reader]) -> Job:
        """Add readers with their probes, and remove others. A reader may be in both."""
        gone = [probe for reader in removed for probe in self._probes.pop(reader, ())]
        new = []
        for reader, subscriptions in added.items():
            probes = self._probes[reader] = list(map(StateMatcher, subscriptions))
            self._readers |= dict.fromkeys(probes, reader)
            new += probes
        yield from self.router.update(added=new, removed=gone)
        for probe in gone:
            del self._readers[probe]

    @callback
    def concerns(self, data: EventStateChangedData) -> bool:
        """Tell whether a change may turn any verdict. This runs for every one."""
        old, new = data["old_state"], data["new_state"]
        if old is None or new is None:
            return True
        if old.attributes is not new.attributes and class_of(old) != class_of(new):
            return True
        routes = self.router.by_entity.get(data["entity_id"])
        if routes is None:
            return True
        if routes and (old.state in GAP_STATES or new.state in GAP_STATES):
            return True
        for route in routes:  # noqa: SIM110  A generator would cost more than the test itself.
            if route.concerns(old, new):
                return True
        return False

    def readers_of(self, entity_id: str) -> dict[Reader, None]:
        """Return all that read an entity."""
        routes = self.router.routes_of(entity_id)
        return self._selecting(entity_id, (probe for route in routes for probe in route.matchers))

    def readers_of_change(self, old: State, new: State) -> dict[Reader, None]:
        """Return those whose verdict a change may turn."""
        change = Change(entity_id=new.entity_id, old=old, new=new, time=0, tick=0, old_since=0)
        probes: list[StateMatcher] = []
        for route in self.router.routes_of(new.entity_id):
            before, after = value_of(old, route.attribute), value_of(new, route.attribute)
            if GAP_STATES & {before, after} or _is_word(before) != _is_word(after):
                probes += route.matchers
            elif before != after:
                probes += route.matchers_for(change)
        return self._selecting(new.entity_id, iter(probes))

    def _selecting(self, entity_id: str, probes: Iterator[StateMatcher]) -> dict[Reader, None]:
        traits = self.router.traits_of(entity_id)
        return {
            self._readers[probe]: None
            for probe in probes
            if probe.subscription.entities.matches(entity_id, traits)
        }


def _is_word(value: str) -> bool:
    return to_number(value) is None
