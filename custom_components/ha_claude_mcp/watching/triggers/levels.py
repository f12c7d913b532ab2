"""Where a value stands against a subscription's condition, for one entity and for all."""

from collections import Counter
from enum import Enum, auto

from homeassistant.const import STATE_OFF

from ...home.conditions import GAP_STATES
from ...subscriptions.criteria import Criteria
from ..gate import DropOuts


class Level(Enum):
    """With no `reset_at`, whatever is not met is clear."""

    MET = auto()
    # Between the threshold and `reset_at`.
    NEAR = auto()
    CLEAR = auto()
    UNKNOWN = auto()


def level_of(criteria: Criteria) -> Level:
    """Return where an entity stands. A gap is a value only if `to_state` names it."""
    subscription, value = criteria.subscription, criteria.value
    if criteria.is_met:
        return Level.MET
    if value in GAP_STATES or not criteria.is_comparable:
        return Level.UNKNOWN
    if (reset_at := subscription.reset_at) is None:
        return Level.CLEAR
    if (number := criteria.number(value)) is None:
        # A battery that only says low has no number to pass.
        is_battery = criteria.device_class == "battery"
        return Level.CLEAR if is_battery or value == STATE_OFF else Level.NEAR
    resets_downwards = subscription.above is not None and reset_at <= subscription.above
    has_passed = number <= reset_at if resets_downwards else number >= reset_at
    return Level.CLEAR if has_passed else Level.NEAR


class JointLevel:
    """The level of all entities together: the furthest from met of those that have a value."""

    def __init__(self, dropped: set[str]) -> None:
        self.levels: dict[str, Level] = {}
        self._counts: Counter[Level] = Counter()
        self._drop_outs = DropOuts(dropped)

    @property
    def level(self) -> Level:
        """Return the level, which a drop-out can only make unknown."""
        present = self._of_present()
        return Level.UNKNOWN if self._drop_outs.entity_ids and present is Level.MET else present

    @property
    def has_gaps(self) -> bool:
        """Tell whether any entity has no value."""
        return self._counts[Level.UNKNOWN] > 0

    def set(self, entity_id: str, level: Level) -> None:
        """Take an entity's level."""
        before, earlier = self._of_present(), self.levels.get(entity_id)
        if earlier:
            self._counts[earlier] -= 1
        self.levels[entity_id] = level
        self._counts[level] += 1
        self._drop_outs.note(
            entity_id,
            had_value=earlier not in (None, Level.UNKNOWN),
            has_value=level is not Level.UNKNOWN,
            has_turned=self._of_present() is not before,
        )

    def remove(self, entity_id: str) -> None:
        """Leave an entity out."""
        self._drop_outs.entity_ids.discard(entity_id)
        if level := self.levels.pop(entity_id, None):
            self._counts[level] -= 1

    def rename(self, old_id: str, new_id: str) -> None:
        """Move an entity's level to its new id."""
        if old_id in self.levels:
            self.remove(new_id)
            self.levels[new_id] = self.levels.pop(old_id)
        self._drop_outs.rename(old_id, new_id)

    def overlook_drop_outs(self) -> None:
        """Judge by the entities that have a value, so that a dead one blocks nothing for ever."""
        self._drop_outs.entity_ids.clear()

    def _of_present(self) -> Level:
        for level in (Level.CLEAR, Level.NEAR, Level.MET):
            if self._counts[level]:
                return level
        return Level.UNKNOWN
