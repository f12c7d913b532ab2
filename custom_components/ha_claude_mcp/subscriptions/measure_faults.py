"""Refuses what cannot go with `measure` and `window`."""

from collections.abc import Iterator

from ..common.text import Text
from .models import Subscription


def measure_faults(subscription: Subscription) -> Iterator[str]:
    """Yield what is wrong with `measure` and `window` beside the other fields."""
    if subscription.window and not subscription.measure:
        yield Text("combination.window_needs_measure")
    if subscription.measure and not subscription.threshold:
        yield Text("combination.measure_needs_bound")
