"""Judges whether two windows are known well enough to be compared, and says where they are not."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import median

from ...common.clock import DAY
from ..caveats import TELLING_SHARE, Caveat, is_telling
from ..figures import significant
from ..models import (
    Comparison,
    EntityHistory,
    Lack,
    MeterSummary,
    OnlyIfResult,
    Origin,
    Query,
    Sample,
)
from ..records import Stretch
from ..window import Window

# With fewer, one odd day would move the median.
FEWEST_SAMPLES = 3

# As shares of a window: how late its data may begin, and how far two windows' gaps may differ.
_LATE_SHARE = 0.01
GAP_SHARE = 0.05
# Sunrise and sunset can each move an inverter's statistics by a row from one day to the next.
_SOURCE_SECONDS = 2 * 3600

# A smaller share of a window is not worth a note.
_CLEAR_SHARE = 0.005
# Further apart in the year, heating, daylight and solar are no longer alike.
_SEASON_DAYS = 70
_YEAR_DAYS = 365
_LACKS = {
    Lack.NO_DATA: (
        "Nothing to compare with: the earlier values are purged or were never recorded. "
        "That does not mean zero."
    ),
    Lack.NO_CONDITIONS: (
        "Nothing to compare with: only_if cannot be judged for the earlier time, as when its "
        "states are purged."
    ),
    Lack.OTHER_QUANTITY: "Not compared: the earlier values are of another kind or unit.",
    Lack.TOO_FEW: (
        f"Too little past to say what is typical: fewer than {FEWEST_SAMPLES} comparable "
        "periods are fully recorded. Try compare=previous, or a shorter window."
    ),
    Lack.NO_TIME: "Not compared: time ran out. Ask about fewer entities or a shorter window.",
}


def known_part(history: EntityHistory, window: Window) -> Window:
    """Return the window up to where a statistic ends. It lags by an hour, or by days."""
    until = history.coverage.hourly_until
    if history.coverage.origin is Origin.STATISTICS and until and until > window.start:
        return replace(window, end=until)
    return window


def sample_of(
    history: EntityHistory, window: Window, only_if: OnlyIfResult | None, *, read: Stretch
) -> Sample:
    """Return an entity's window with how much of it is known. `read` is what its figures cover."""
    starts = [window.start, read.start]
    starts += [known.known_from for known in (history.runs, only_if) if known]
    share = _gap_share(history, window, only_if, beyond=read.end - window.end)
    return Sample(
        window=window,
        history=history,
        only_if=only_if,
        known_from=max(starts),
        gap_share=share,
        lost_share=_edge_share(history, window) if is_meter(history) and not only_if else share,
    )


def is_meter(history: EntityHistory) -> bool:
    """Tell whether the entity counts an amount."""
    return bool(history.series and history.series.counts_use)


def begins_late(sample: Sample) -> bool:
    """Tell whether a part that matters is purged, or lies before the entity's life."""
    window = sample.window
    return sample.known_from - window.start > _LATE_SHARE * (window.end - window.start)


def are_alike(one: Sample, other: Sample) -> bool:
    """Tell whether two windows lack about as much."""
    is_late = begins_late(one) or begins_late(other)
    has_like_gaps = abs(one.lost_share - other.lost_share) <= GAP_SHARE
    is_moved = has_lapse(one) or has_lapse(other)
    return has_like_gaps and not is_late and not is_moved and not unlike_sources(one, other)


def has_lapse(sample: Sample) -> bool:
    """Tell whether a gap has moved some of a meter's use into or out of the window."""
    return Caveat.LAPSE in sample.history.caveats


def unlike_sources(one: Sample, other: Sample) -> list[str]:
    """Return the statistics of an `energy:` meter that cover much less of one window."""
    own, others = _source_gaps(one), _source_gaps(other)
    most = max(_SOURCE_SECONDS, GAP_SHARE * (one.window.end - one.window.start))
    # One that has nothing in either window is equally absent, whatever their lengths.
    uneven = (key for key in own if key in others and not (own[key][1] and others[key][1]))
    return [key for key in uneven if abs(own[key][0] - others[key][0]) > most]


def _source_gaps(sample: Sample) -> dict[str, tuple[float, bool]]:
    """Return the seconds that each source lacks at the edges, and whether that is all."""
    window, basis = sample.window, sample.history.basis
    gaps = {}
    for source in basis.sources if basis else ():
        covered = Stretch(source.start or 0, source.end or 0).within(window.start, window.end)
        gaps[source.id] = window.end - window.start - max(0, covered.seconds), covered.seconds <= 0
    return gaps


def is_same_quantity(one: EntityHistory, other: EntityHistory) -> bool:
    """Tell whether two histories are added up in the same way and unit."""
    assert one.series
    assert other.series
    kinds = one.series.kind, other.series.kind
    is_same_kind = kinds[0] is kinds[1] or all(kind.is_meter for kind in kinds)
    return is_same_kind and one.unit == other.unit


def _gap_share(
    history: EntityHistory, window: Window, only_if: OnlyIfResult | None, *, beyond: float
) -> float:
    series = history.series
    assert series
    length = window.end - window.start
    seconds = series.no_data_seconds - beyond
    # A button that has never been pressed is unknown, and its count is rightly 0.
    if not series.occurrences or history.runs or history.gaps.unavailable:
        seconds += series.unavailable_seconds
    counted = only_if.seconds if only_if else length
    # No condition holds while it is not recorded, so that time is in neither figure above.
    unrecorded = only_if.unrecorded.values() if only_if else ()
    shares = [sum(gap.seconds for gap in gaps) / length for gaps in unrecorded]
    return min(1, max([0, seconds / counted if counted else 0, *shares]))


def _edge_share(history: EntityHistory, window: Window) -> float:
    """Return the share in gaps at the edges. A meter catches up on any other."""
    leading = sum(gap.seconds for gap in history.gaps.unrecorded if gap.start <= window.start)
    trailing = window.end - heard_until(history, window)
    return min(1, (leading + trailing) / (window.end - window.start))


def heard_until(history: EntityHistory, window: Window) -> float:
    """Return where the last value of a window ends."""
    gaps = history.gaps
    ends = [known_part(history, window).end]
    ends += [gap.start for gap in gaps.unrecorded if gap.end >= window.end]
    ends += [gaps.unavailable.time] if gaps.unavailable else []
    return min(ends)


def explain(comparison: Comparison, query: Query) -> Iterator[str]:
    """Say all that bears on a comparison."""
    if comparison.lack:
        yield _LACKS[comparison.lack]
        return
    present, samples = comparison.present, comparison.samples
    basis = comparison.basis
    if basis.is_typical:
        yield f"compared is the median of {basis.description}."
    elif basis.other:
        yield f"compared is {basis.description}. If {basis.other} was meant, send that as compare."
    if is_telling(query.window.end - present.window.end, query.window.end - query.window.start):
        end = query.window.iso(present.window.end)
        yield f"Its data ends at {end}, so compared ends at the same point."
    if samples[0].window.end > present.window.start + 1:
        yield "The compared window overlaps this one."
    if comparison.basis.is_typical:
        yield from _season_notes(present, samples)
    if not query.has_hours:
        yield from _length_notes(present, samples)
    yield from _coverage_notes(comparison)
    yield from _only_if_notes(present, samples)
    yield from _source_notes(present, samples)
    runs = (sample.history.runs for sample in samples)
    if any(item and (item.excluded_event or item.missing_run_at) for item in runs):
        yield "runs is not compared: some runs are not recorded."
    if _any_has(samples, Caveat.GLITCH):
        yield (
            "In compared, a false reading is left out: a meter jumped and came straight back. "
            "The Energy dashboard counts it."
        )
    yield from _cost_notes(present, samples)
    if not comparison.basis.is_typical:
        for note in samples[0].history.caveats.of_kind(Caveat.READINGS_DIFFER):
            yield f"In compared: {note}"


def _any_has(samples: list[Sample], kind: Caveat) -> bool:
    return any(kind in sample.history.caveats for sample in samples)


def _season_notes(present: Sample, samples: list[Sample]) -> Iterator[str]:
    days = ((present.window.start - item.window.start) / DAY % _YEAR_DAYS for item in samples)
    if any(_SEASON_DAYS < apart < _YEAR_DAYS - _SEASON_DAYS for apart in days):
        yield (
            "Those periods reach into other seasons. For what follows the weather, such as "
            "heating or solar, compare=1y is fairer."
        )


def _length_notes(present: Sample, samples: list[Sample]) -> Iterator[str]:
    own, *others = (round(item.window.end - item.window.start) for item in (present, *samples))
    if all(abs(other - own) <= 1 for other in others):
        return
    size, unit = (86400, "days") if max(abs(o - own) for o in others) > 7200 else (3600, "hours")
    ends = dict.fromkeys(f"{significant(end(others) / size, 4):,}" for end in (min, max))
    yield (
        f"The lengths differ: {significant(own / size, 4):,} {unit} here, {' to '.join(ends)} in "
        "compared. Totals and their difference are not adjusted for that."
    )


def _coverage_notes(comparison: Comparison) -> Iterator[str]:
    present, samples = comparison.present, comparison.samples
    earlier = samples[0]
    if begins_late(present):
        yield "No difference is given, because this window is only partly recorded."
    elif begins_late(earlier):
        start = present.window.start + earlier.known_from - earlier.window.start
        # The next whole minute: a meter needs a reading from before the start.
        start += 60 - start % 60
        advice = f" Like for like is possible from start_time={present.window.iso(start)}"
        back = round(present.window.start - earlier.window.start)
        span = f"{back // 3600}h" if back % 3600 == 0 else f"{back}s"
        yield (
            "No difference is given: the earlier data is purged or missing before "
            "compared.covered_from, so its totals are partial."
            + (f"{advice} with compare={span}." if start < present.window.end else "")
        )
    elif sources := unlike_sources(present, earlier):
        yield f"No difference is given: {sources[0]} has data for much less of one window."
    elif has_lapse(present) or has_lapse(earlier):
        side = "this window" if has_lapse(present) else "compared"
        yield (
            f"No difference is given. Values are missing across an edge of {side}, so some use "
            "counts at another time."
        )
    else:
        yield from _gap_notes(comparison)


def _gap_notes(comparison: Comparison) -> Iterator[str]:
    present, samples = comparison.present, comparison.samples
    own, other = _unknown_share(present), median(map(_unknown_share, samples))
    if comparison.is_alike and max(own, other) < TELLING_SHARE:
        return
    shares = f"Values are missing for {own:.1%} of this window and {other:.1%} of compared"
    if not comparison.is_alike:
        yield f"{shares}, so no difference is given."
    elif present.history.series and isinstance(present.history.series.summary, MeterSummary):
        yield f"{shares}. A meter catches up at its next reading, which may be in another window."
    else:
        yield f"{shares}; the difference is not adjusted for that."


def _unknown_share(sample: Sample) -> float:
    window = sample.window
    late_share = (sample.known_from - window.start) / (window.end - window.start)
    return min(1, late_share + max(sample.gap_share, sample.lost_share))


def _only_if_notes(present: Sample, samples: list[Sample]) -> Iterator[str]:
    if not present.only_if:
        return
    results = [sample.only_if for sample in samples if sample.only_if]
    own, other = present.only_if.seconds, median(result.seconds for result in results)
    if abs(own - other) > _CLEAR_SHARE * max(own, other):
        yield (
            f"{round(own):,} s count here and {round(other):,} s in compared, "
            "so totals cover unequal time."
        )
    if any(Caveat.HOURLY_CONDITION in result.caveats for result in results):
        yield "In compared, only_if was judged by hourly means."


def _source_notes(present: Sample, samples: list[Sample]) -> Iterator[str]:
    series = [sample.history.series for sample in samples if sample.history.series]
    if _any_has(samples, Caveat.SPLIT_HOURS):
        yield "compared uses hourly statistics, so a part of an hour is an even share of it."
    thresholds = (item.threshold for item in (present.history.series, *series) if item)
    if any(item and round(item.uncertain_seconds) for item in thresholds):
        yield "threshold is not compared: statistics give only a lower bound for it."
    if _any_has(samples, Caveat.STUCK):
        yield "In compared, the value stood still for over a day; the sensor may have been stuck."


def _cost_notes(present: Sample, samples: list[Sample]) -> Iterator[str]:
    costs = [sample.history.cost for sample in (present, *samples)]
    is_whole = all(cost and cost.amount is not None and not cost.is_partial for cost in costs)
    if any(costs) and not is_whole:
        yield "The cost is not compared: not all of the use on both sides has a known price."
