"""When a subscription's conditions held, for a preview."""

from dataclasses import dataclass

from ..common.errors import RefusedError, quote
from ..common.text import EntityId, Text
from ..history.api import (
    MAX_ENTITIES,
    Target,
    is_attribute_recorded,
)
from ..home.catalog import Catalog
from ..home.conditions import Condition, Operand
from ..subscriptions.models import Subscription
from .only_if import states_of


@dataclass(frozen=True, slots=True)
class PastCondition:
    """A condition, with the entities that each of its sides stands for now."""

    condition: Condition
    sides: list[list[Target]]

    @property
    def targets(self) -> list[Target]:
        """Return the entities of both sides."""
        return [target for side in self.sides for target in side]


def past_conditions(subscription: Subscription, catalog: Catalog) -> list[PastCondition]:
    """Return a subscription's conditions, or refuse if they test too many entities."""
    conditions = [
        PastCondition(condition, [_targets(operand, catalog) for operand in condition.operands])
        for condition in subscription.conditions
    ]
    if (count := sum(len(condition.targets) for condition in conditions)) > MAX_ENTITIES:
        raise RefusedError(Text("preview.too_many_in_only_if", limit=MAX_ENTITIES, count=count))
    return conditions


def unrecorded_attribute(subscription: Subscription, catalog: Catalog) -> str | None:
    """Return why the conditions cannot be replayed, if they test what is not recorded."""
    for operand in subscription.operands:
        if (attribute := operand.attribute) is None:
            continue
        for state in states_of(operand, catalog):
            if not is_attribute_recorded(state, attribute):
                return Text(
                    "preview.attribute_unrecorded",
                    attribute=quote(attribute),
                    entity=EntityId(state.entity_id),
                )
    return None


def _targets(operand: Operand, catalog: Catalog) -> list[Target]:
    return [Target(state.entity_id, state) for state in states_of(operand, catalog)]
