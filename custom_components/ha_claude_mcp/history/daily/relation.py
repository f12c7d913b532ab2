"""How an entity's daily figure goes with that of the query's `against`."""

from ...common.replies import Reply
from ..models import EntityHistory, Target
from ..reader import HistoryReader


def relation_of(reader: HistoryReader, target: Target, history: EntityHistory) -> Reply | None:
    """Return what stands under `relation`. Its caveats are added to the history's. Blocks."""
    return None
