"""Puts a series into the shape in which a chart draws it."""

from dataclasses import replace

from .aggregate.periods import HABIT_LABELS
from .aggregate.series import SeriesBuilder
from .models import STEPS, Counted, Kind, MeterSummary, MeterValues, RunCoverage, Series
from .signal import Signal


def has_bars(signal: Signal) -> bool:
    """Tell whether a signal is drawn as an amount for each period."""
    if signal.counted in (Counted.MOMENTS, Counted.RUNS):
        return signal.kind is Kind.DISCRETE
    return signal.counts_use


def lacks_runs(curve: SeriesBuilder, runs: RunCoverage | None) -> bool:
    """Tell whether a curve would show runs that are not recorded as none."""
    return bool(curve.signal.counted and runs and runs.excluded_event)


def drawn(builder: SeriesBuilder) -> Series:
    """Return a curve in the shape that is worth drawing."""
    curve = builder.result()
    if curve.is_price:
        buckets = {
            period: [replace(bucket, values=bucket.price) for bucket in items]
            for period, items in curve.buckets.items()
        }
        return replace(curve, kind=Kind.MEASUREMENT, summary=curve.price, buckets=buckets)
    return _as_bars(curve) if curve.occurrences and has_bars(builder.signal) else curve


def _as_bars(curve: Series) -> Series:
    """Return a curve's counts in the shape of a meter's changes, which charts draw as bars."""
    assert curve.occurrences
    is_runs = curve.occurrences.counted is Counted.RUNS
    summary = MeterSummary(change=curve.occurrences.count, first=None, last=None)
    return replace(
        curve,
        kind=Kind.TOTAL,
        attribute=None,
        unit="Runs" if is_runs else "Times",
        summary=summary,
        buckets={
            period: [replace(item, values=MeterValues(item.count or 0)) for item in buckets]
            for period, buckets in curve.buckets.items()
        },
    )


def drawn_group(series: Series) -> Series:
    """Return a group's calendar buckets as a curve. Its members share no finer steps."""
    if series.occurrences:
        return _as_bars(series)
    period, finest = next(iter(series.buckets.items()))
    is_ready = series.kind.is_meter or period in HABIT_LABELS
    return series if is_ready else replace(series, buckets={STEPS: finest})
