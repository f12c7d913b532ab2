"""Refuses what cannot go with `measure` and `window`."""

from collections.abc import Iterator

from ..common.text import Argument, Text
from ..home.conditions import GAP_STATES
from .criteria import measure_of, meters_in
from .measures import AMOUNTS, OF_STATES
from .models import Subscription


def measure_faults(subscription: Subscription) -> Iterator[str]:
    """Yield what is wrong with `measure` and `window` beside the other fields."""
    if not (key := subscription.measure):
        if subscription.window:
            yield Text("combination.window_needs_measure")
        for meter in meters_in(subscription):
            yield Text("combination.meter_needs_measure", meter=meter)
        return
    if not (threshold := subscription.threshold):
        yield Text("combination.measure_needs_bound")
        return
    if subscription.entities.is_open:
        yield Text("combination.measure_needs_filter")
    for argument, is_set in (
        ("fromState", subscription.from_state),
        ("eventData", subscription.event_data),
        ("mode=all", subscription.mode == "all"),
    ):
        if is_set:
            yield Text("combination.measure_has_no", argument=Argument(argument))
    if subscription.to_state and key not in OF_STATES:
        yield Text("combination.measure_has_no_state")
    if not GAP_STATES.isdisjoint(subscription.to_state_keys):
        yield Text("combination.measure_of_gaps")
    if subscription.at and subscription.for_seconds:
        yield Text("combination.measure_check_has_no_hold")
    if key in OF_STATES and (below := threshold.below) is not None and below <= 0:
        setting = Argument(f"measure={key}")
        yield Text("combination.measure_never_negative", setting=setting, below=below)
    is_judged_from_its_start = not (subscription.at or measure_of(subscription).span)
    if key in AMOUNTS and threshold.holds(0) and is_judged_from_its_start:
        yield Text("combination.measure_starts_met")
