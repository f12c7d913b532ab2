"""Finds the subscriptions that cannot fire or cannot arrive in the home as it is."""

import asyncio
from dataclasses import dataclass, field
from enum import Enum, StrEnum
from itertools import batched
from typing import NamedTuple

from homeassistant.const import ATTR_RESTORED
from homeassistant.core import HomeAssistant, valid_entity_id

from ..common.text import EntityId, Typed
from ..home.access import AdminAccess, is_exposed
from ..home.conditions import GAP_STATES
from ..home.energy_items import METERS
from ..home.items import Item
from ..home.selector import Selector
from ..home.trait_reader import TraitReader
from ..home.traits import Traits, as_seen, thing_in
from ..manager import SubscriptionManager
from ..review.groups import missing_groups
from ..review.recipients import phoneless, phoneless_notes
from ..subscriptions.models import Subscription
from .last_seen import LastSeenKeeper
from .offline import OfflineEntities

_SUBSCRIPTIONS_PER_TURN = 50
_ENTITIES_PER_TURN = 250


class FaultKind(StrEnum):
    """What is wrong. Each value is the translation key of its Repairs issue."""

    ENTITY_MISSING = "entity_missing"
    ENTITY_HIDDEN = "entity_hidden"
    ENTITY_OFFLINE = "entity_offline"
    CAMERA_MISSING = "camera_missing"
    GROUP_MISSING = "group_missing"
    TARGET_MISSING = "target_missing"
    PERSON_UNREACHABLE = "person_unreachable"
    FIGURE_UNREADABLE = "figure_unreadable"


class Role(Enum):
    """The part that an id plays in a subscription, as the fields that it stands in."""

    ENTITY = ("entity_filter", "only_if", "message", "event_data")
    CAMERA = ("camera",)
    RECIPIENT = ("notify",)


class Lost(NamedTuple):
    """An id that another could take the place of. A person can be watched, and be told too."""

    id: str
    role: Role


_ROLES = {
    FaultKind.CAMERA_MISSING: Role.CAMERA,
    FaultKind.TARGET_MISSING: Role.RECIPIENT,
    FaultKind.PERSON_UNREACHABLE: Role.RECIPIENT,
}


@dataclass(frozen=True, slots=True)
class Fault:
    """One kind of fault in one subscription, with its ids and patterns, or its causes."""

    subscription: Subscription
    kind: FaultKind
    items: list[str]
    # Those of the items that others could take the place of.
    lost_ids: list[str] = field(default_factory=list)

    @property
    def lost(self) -> list[Lost]:
        """Return those ids, each with its role."""
        return [Lost(item, _ROLES.get(self.kind, Role.ENTITY)) for item in self.lost_ids]

    @property
    def words(self) -> list[str]:
        """Return the items, to be read by their names."""
        return [item if isinstance(item, Typed) else EntityId(item) for item in self.items]


class FaultFinder:
    """Remembers enough between looks that a large home's patterns are not all tried again."""

    def __init__(
        self,
        hass: HomeAssistant,
        manager: SubscriptionManager,
        offline: OfflineEntities,
        last_seen: LastSeenKeeper,
        *,
        exposed_only: bool,
    ) -> None:
        self._hass = hass
        self._manager = manager
        self._offline = offline
        self._last_seen = last_seen
        self._exposed_only = exposed_only
        self._entity_ids: set[str] = set()
        # An entity that a selector matched at the last look. None: it matched no id at all.
        self._examples: dict[Selector, str | None] = {}
        self._offline_ids: set[str] = set()
        self._live_ids: set[str] = set()
        self._alarms_offline: set[str] = set()
        # For a selector that takes no live entity: the offline ones that it takes.
        self._last_ones: dict[Selector, list[str]] = {}
        # Worked out at most once in a look.
        self._traits: dict[str, Traits] = {}
        self._unread: set[str] = set()
        self._reader = TraitReader(hass)

    async def async_find(self) -> list[Fault]:
        """Return the faults of the enabled subscriptions."""
        previous_ids, self._entity_ids = self._entity_ids, set(self._hass.states.async_entity_ids())
        new_ids = self._entity_ids - previous_ids
        enabled = list(filter(self._manager.may_send, self._manager.subscriptions))
        in_use = {selector for item in enabled for selector in _selectors_of(item)}
        self._examples = {key: item for key, item in self._examples.items() if key in in_use}
        were_offline = self._offline_ids
        self._offline.look()
        self._offline_ids = set(self._offline.since)
        self._live_ids = self._entity_ids - self._offline_ids
        is_as_before = (previous_ids, were_offline) == (self._entity_ids, self._offline_ids)
        self._last_ones = {
            key: items
            for key, items in self._last_ones.items()
            if is_as_before and key in in_use and not key.needs_traits
        }
        self._reader = TraitReader(self._hass)
        self._alarms_offline = {
            item
            for item in self._offline_ids
            if item.startswith("binary_sensor.") and thing_in(item, self._traits_of(item)).is_danger
        }
        self._unread = self._entity_ids | self._offline_ids
        faults: list[Fault] = []
        missed: dict[Subscription, list[str]] = {}
        for number, subscription in enumerate(enabled, 1):
            faults += await self._async_faults_of(subscription, new_ids)
            missed[subscription] = await self._async_offline(subscription)
            if missed[subscription]:
                faults.append(
                    self._fault(subscription, FaultKind.ENTITY_OFFLINE, missed[subscription])
                )
            if number % _SUBSCRIPTIONS_PER_TURN == 0:
                await asyncio.sleep(0)
        self._traits = {}
        self._offline.tell(missed)
        await self._last_seen.async_look()
        return faults

    async def _async_offline(self, subscription: Subscription) -> list[str]:
        """Return the offline entities that it names or that guard the house; all, if none is up."""
        offline, found = self._offline_ids, set[str]()
        guards = offline if subscription.is_critical else self._alarms_offline
        for selector in _read_by(subscription) if offline else ():
            found.update(selector.named_ids & offline)
            if selector not in self._last_ones and not await self._async_has_a_live_one(selector):
                self._last_ones[selector] = await self._async_select(selector, offline)
            if selector in self._last_ones:
                found.update(self._last_ones[selector])
            elif selector is subscription.entities and guards:
                selected = await self._async_select(selector, guards)
                found.update(item for item in selected if self._offline.guards(subscription, item))
        missed = (item for item in found if self._offline.is_missed(subscription, item))
        return sorted(filter(self._is_visible, missed))

    async def _async_has_a_live_one(self, selector: Selector) -> bool:
        """Try first the entity that was found at the last look."""
        if self._examples.get(selector) in self._live_ids or selector.named_ids & self._live_ids:
            return True
        selected = await self._async_select(selector, self._live_ids)
        if example := next((item for item in selected if not self._fault_of(item)), None):
            self._examples[selector] = example
        return example is not None

    async def _async_select(self, selector: Selector, candidates: set[str]) -> list[str]:
        if selector.has_only_ids:
            return selector.select(candidates, self._traits_of)
        for batch in batched(self._unread & candidates, _ENTITIES_PER_TURN, strict=False):
            self._traits.update((item, self._traits_of(item)) for item in batch)
            self._unread.difference_update(batch)
            await asyncio.sleep(0)
        return await self._hass.async_add_executor_job(
            selector.select, candidates, self._traits.__getitem__
        )

    async def _async_faults_of(self, subscription: Subscription, new_ids: set[str]) -> list[Fault]:
        found: dict[FaultKind, list[str]] = {}
        if groups := missing_groups(self._hass, subscription):
            found[FaultKind.GROUP_MISSING] = groups
        for selector, items in _selectors_of(subscription).items():
            included = [item for item in items if not (item.excludes or str(item) in METERS)]
            patterns = [str(item) for item in included if not item.is_plain or "*" in str(item)]
            for entity_id in (text for text in map(str, included) if text not in patterns):
                if kind := self._fault_of(entity_id):
                    found.setdefault(kind, []).append(entity_id)
            if patterns and not groups and (kind := await self._async_fault_of(selector, new_ids)):
                found.setdefault(kind, []).extend(patterns)
        # An entity that is missing or hidden has an issue already.
        if subscription.measure and not found:
            status = self._manager.status(subscription)
            found[FaultKind.FIGURE_UNREADABLE] = list(map(status.why_unreadable, status.unreadable))
        if subscription.camera and self._fault_of(subscription.camera):
            found[FaultKind.CAMERA_MISSING] = [subscription.camera]
        found[FaultKind.TARGET_MISSING] = self._manager.missing_targets(subscription)
        faults = [self._fault(subscription, kind, items) for kind, items in found.items() if items]
        # Only an administrator reads the causes, in Home Assistant itself.
        admin = AdminAccess(self._hass, None, exposed_only=False)
        if causes := phoneless_notes(admin, subscription):
            people = phoneless(self._hass, subscription)
            faults.append(Fault(subscription, FaultKind.PERSON_UNREACHABLE, causes, people))
        return faults

    def _fault(self, subscription: Subscription, kind: FaultKind, items: list[str]) -> Fault:
        def is_replaceable(item: str) -> bool:
            if item in subscription.mentioned_ids or not valid_entity_id(item):
                return valid_entity_id(item)
            # The filter can leave out one that a kind takes. A target is then one of the options'.
            tested = (operand.selector for operand in subscription.operands)
            is_tested = any(selector.matches(item, self._traits_of(item)) for selector in tested)
            return kind is FaultKind.ENTITY_OFFLINE and not is_tested

        lost_ids = list(filter(is_replaceable, dict.fromkeys(items)))
        return Fault(subscription, kind, list(dict.fromkeys((*lost_ids, *items))), lost_ids)

    async def _async_fault_of(self, selector: Selector, new_ids: set[str]) -> FaultKind | None:
        """Return what is wrong if a selector as a whole takes nothing that can be watched."""
        example = self._examples.get(selector)
        is_selected = example and selector.matches(example, self._traits_of(example))
        if example and is_selected and self._fault_of(example) is None:
            return None
        matched_nothing = example is None and selector in self._examples
        candidates = new_ids if matched_nothing and not selector.needs_traits else self._entity_ids
        if not candidates:
            return FaultKind.ENTITY_MISSING
        selected = await self._async_select(selector, candidates)
        self._examples[selector] = None
        kinds = set()
        for entity_id in selected:
            self._examples[selector] = entity_id
            if (kind := self._fault_of(entity_id)) is None:
                return None
            kinds.add(kind)
        is_hidden = FaultKind.ENTITY_HIDDEN in kinds
        return FaultKind.ENTITY_HIDDEN if is_hidden else FaultKind.ENTITY_MISSING

    def _traits_of(self, entity_id: str) -> Traits:
        return as_seen(self._reader.traits(entity_id), self._is_visible)

    def _fault_of(self, entity_id: str) -> FaultKind | None:
        state = self._hass.states.get(entity_id)
        # Core keeps a placeholder for an entity that no integration provides any more.
        if state is None or state.attributes.get(ATTR_RESTORED):
            return FaultKind.ENTITY_MISSING
        return None if self._is_visible(entity_id) else FaultKind.ENTITY_HIDDEN

    def _is_visible(self, entity_id: str) -> bool:
        return not self._exposed_only or is_exposed(self._hass, entity_id)


def _read_by(subscription: Subscription) -> list[Selector]:
    """Return what selects the entities whose values it needs. One on drop-outs needs none."""
    conditions = (item for item in subscription.conditions if item.right not in GAP_STATES)
    tested = [operand.selector for condition in conditions for operand in condition.operands]
    return [subscription.entities, *tested] if subscription.needs_values else tested


def _selectors_of(subscription: Subscription) -> dict[Selector, tuple[Item, ...]]:
    """Return the filter and each side of `only_if`, with their items."""
    tested = {operand.selector: operand.parsed_items for operand in subscription.operands}
    return {subscription.entities: subscription.filter_items, **tested}
