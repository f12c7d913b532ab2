"""Turns a curve's buckets into traces."""

from ..history.figures import as_recorded, shown_change, shown_mean, state_groups
from ..history.models import (
    OTHER_STATES,
    Bucket,
    Kind,
    MeasurementSummary,
    MeasurementValues,
    MeterSummary,
    MeterValues,
    Series,
)
from .axes import number
from .model import RESTING_STATES, Label, Sample, StateWords, Trace

MAX_STATES = 10

# A state's seconds in each bucket where it occurred, by the bucket's start and end.
type _Seconds = dict[tuple[float, float], float]


def number_trace(curve: Series, buckets: list[Bucket], label: Label) -> Trace:
    """Return a measurement's means and extremes, or a meter's changes."""
    samples = []
    for bucket in buckets:
        match bucket.values:
            case MeterValues(change=change):
                value = low = high = shown_change(change)
            case MeasurementValues() as values:
                value = shown_mean(values.mean, curve.kind)
                low, high = as_recorded(values.min), as_recorded(values.max)
            case _:
                continue
        if curve.kind is Kind.MEASUREMENT:
            # A mean keeps fewer digits than a reading, which can put it outside its own band.
            value = min(high, max(low, value))
        samples.append(Sample(bucket.start, bucket.end, value=value, low=low, high=high))
    return Trace(label, samples, detail=_legend_figures(curve))


def _legend_figures(curve: Series) -> str:
    summary = curve.summary
    if isinstance(summary, MeterSummary):
        return f"total {number(shown_change(summary.change), 6)}"
    assert isinstance(summary, MeasurementSummary)
    mean = f"mean {number(shown_mean(summary.mean, curve.kind), 4)}"
    low, high = as_recorded(summary.min), as_recorded(summary.max)
    if curve.kind is Kind.DIRECTION or low == high:
        return mean
    return f"min {number(low, 6)}, {mean}, max {number(high, 6)}"


def share_traces(curve: Series, buckets: list[Bucket], words: StateWords) -> list[Trace]:
    """Return each state's share of each bucket."""
    traces = []
    for state, seconds in _seconds_by_state(curve, buckets).items():
        samples = []
        for (start, end), value in seconds.items():
            share = min(1, value / (end - start))
            samples.append(Sample(start, end, value=share, low=share, high=share))
        traces.append(Trace(Label(words.get(state, state)), samples, state=state))
    return traces


def duration_traces(
    curve: Series, buckets: list[Bucket], words: StateWords
) -> tuple[list[Trace], str]:
    """Return the time spent in each state that is not a resting one, and the unit."""
    states = _seconds_by_state(curve, buckets)
    states = {key: item for key, item in states.items() if key not in RESTING_STATES} or states
    longest = max(value for seconds in states.values() for value in seconds.values())
    unit, size = ("hours", 3600) if longest > 7200 else ("minutes", 60)
    traces = []
    for state, seconds in states.items():
        samples = [
            Sample(start, end, value=value / size, low=0, high=value / size)
            for (start, end), value in seconds.items()
        ]
        traces.append(Trace(Label(words.get(state, state)), samples, state=state))
    return traces, unit


def _seconds_by_state(curve: Series, buckets: list[Bucket]) -> dict[str, _Seconds]:
    """Return the seconds of each state, from the commonest down."""
    groups = state_groups(curve)
    ranked = sorted(
        groups, key=lambda state: (state == OTHER_STATES, -round(groups[state].totals.seconds))
    )
    kept = ranked if len(ranked) <= MAX_STATES else ranked[: MAX_STATES - 1]
    states: dict[str, _Seconds] = {state: {} for state in (*kept, OTHER_STATES)}
    for bucket in buckets:
        edges = (bucket.start, bucket.end)
        for state, group in groups.items():
            seconds, count = group.in_bucket(bucket.values)
            # Less than half a second rounds to none, but it was still entered.
            if seconds or count:
                own = states.get(state, states[OTHER_STATES])
                own[edges] = own.get(edges, 0) + seconds
    return {state: seconds for state, seconds in states.items() if seconds}
