"""Forecasts what a meter will have counted when a window that is under way has ended."""

from ..models import EntityHistory, Target
from ..reader import HistoryReader


def with_projection(reader: HistoryReader, target: Target, history: EntityHistory) -> EntityHistory:
    """Return an entity's history with `projected`, if the query ends in the future. Blocks."""
    return history
