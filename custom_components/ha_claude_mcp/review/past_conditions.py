"""When a subscription's conditions held, for a preview."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ..common.errors import RefusedError, quote
from ..common.text import EntityId, Text
from ..history.api import (
    MAX_ENTITIES,
    RecordedEntity,
    Target,
    is_attribute_recorded,
    recorded_values,
)
from ..home.catalog import Catalog
from ..home.conditions import Condition, Operand
from ..home.values import ValueReader
from ..subscriptions.models import Subscription
from .only_if import states_of
from .replays.past import OperandValue


@dataclass(frozen=True, slots=True)
class PastCondition:
    """A condition, with the entities that each of its sides stands for now."""

    condition: Condition
    sides: list[list[Target]]

    @property
    def targets(self) -> list[Target]:
        """Return the entities of both sides."""
        return [target for side in self.sides for target in side]

    def streams(
        self, entities: Mapping[str, RecordedEntity], temperature_unit: str
    ) -> Iterator[Iterator[OperandValue]]:
        """Yield each entity's values. Blocks, so it belongs on a database worker."""
        for index, operand in enumerate(self.condition.operands):
            reader = ValueReader(operand.attribute, temperature_unit)
            for target in self.sides[index]:
                yield self._values(entities[target.id], reader, is_left=index == 0)

    def _values(
        self, entity: RecordedEntity, reader: ValueReader, *, is_left: bool
    ) -> Iterator[OperandValue]:
        for moment, value in recorded_values(entity, self.condition, reader):
            yield OperandValue(moment, self.condition, entity.id if is_left else None, value)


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
