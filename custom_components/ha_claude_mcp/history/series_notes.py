"""The caveats that show only once a source has been added up."""

from collections.abc import Iterator

from ..common.clock import HOUR
from .caveats import TELLING_SHARE, Caveat, Caveats, is_telling
from .figures import shown_change, state_groups
from .models import OTHER_STATES, Coverage, Kind, MeterSummary, Origin, Query, Series
from .window import Window

# A correction below this share of the change is not worth a note.
_CLEAR_SHARE = 0.01


def note_series(
    series: Series, coverage: Coverage, query: Query, caveats: Caveats, *, split_share: float
) -> None:
    """Add the caveats of an entity's or an `energy:` meter's series."""
    note, threshold = caveats.add, query.threshold
    has_holes = coverage.hourly_until and series.counts_use
    if has_holes and series.buckets and series.no_data_seconds - _lag(coverage, query) > HOUR - 1:
        note(
            Caveat.GAP,
            "Some hours have no statistics. What was used then counts in the next that has.",
        )
    if isinstance(series.summary, MeterSummary):
        _note_meter(series, series.summary, query.window, caveats)
    if series.threshold and threshold:
        if threshold.above is not None and threshold.below is not None:
            note(Caveat.THRESHOLD, f"threshold is the time {threshold}.")
        if seconds := round(series.threshold.uncertain_seconds):
            note(
                Caveat.THRESHOLD,
                f"threshold is a lower bound: statistics cannot tell for {seconds:,} s of the "
                "window, and those are not counted.",
            )
    if split_share > TELLING_SHARE:
        of_the_hour = "first and last" if series.kind.is_meter else "min and max"
        note(
            Caveat.SPLIT_HOURS,
            "Statistics cannot tell parts of an hour: such an hour is shared out evenly, "
            f"and its {of_the_hour} may lie outside the part.",
        )
    note_extent(series, coverage, query, caveats)


def note_extent(series: Series, coverage: Coverage, query: Query, caveats: Caveats) -> None:
    """Say where a series, also a group's, covers less than was asked."""
    note = caveats.add
    if OTHER_STATES in state_groups(series) and (series.attribute or not series.occurrences):
        text = f"There are many different states; the briefer ones are summed as {OTHER_STATES}."
        note(Caveat.MANY_STATES, text)
    if is_telling(coverage.start - query.window.start, query.counted_seconds):
        note(Caveat.LATE_START, "Data begins at covered_from; nothing is known of the time before.")
    note(Caveat.QUESTION, *_question_notes(series, query))


def _lag(coverage: Coverage, query: Query) -> float:
    """Return for how long at the window's end there are no statistics yet."""
    is_all = coverage.origin is Origin.STATISTICS and coverage.hourly_until
    return query.window.end - (coverage.hourly_until or 0) if is_all else 0


def _note_meter(series: Series, summary: MeterSummary, window: Window, caveats: Caveats) -> None:
    """Say where a meter's change is not what its readings suggest."""
    if summary.miscount and summary.glitch_at:
        caveats.add(
            Caveat.GLITCH,
            f"A false reading is left out, first near {window.iso(summary.glitch_at)}: the meter "
            "jumped and came straight back, or its statistics began again. The Energy dashboard "
            "counts it, and shows dashboard_change until the user adjusts that statistic.",
        )
    if series.is_price:
        caveats.add(
            Caveat.PRICE,
            "Its unit is a price or a rate: read mean (weighted by time), min and max. "
            "change is only how far it moved, not an amount used or paid.",
        )
        return
    if series.buckets and series.unavailable_seconds > HOUR:
        text = "What was used while it was unavailable counts in the bucket of its next reading."
        caveats.add(Caveat.GAP, text)
    if abs(summary.correction) > max(_CLEAR_SHARE * abs(summary.change), 1e-6):
        caveats.add(
            Caveat.READINGS_DIFFER,
            "change follows the statistics, as the Energy dashboard does. The recorded states "
            f"would give {shown_change(summary.change - summary.correction)}: the statistics were "
            "probably corrected or imported. Within an hour, the timing of the difference is "
            "an estimate.",
        )
    if resets := summary.undeclared_resets:
        caveats.add(
            Caveat.READINGS_DIFFER,
            f"This looks like {resets.count:,} undeclared reset(s), the first at "
            f"{window.iso(resets.first_at)}: the total fell back with no new last_reset. change "
            "counts each fall as negative, as the Energy dashboard does. If they are resets, "
            f"about {shown_change(summary.change + resets.lost)} was counted.",
        )


def _question_notes(series: Series, query: Query) -> Iterator[str]:
    """Say where the question may not mean what it seems to."""
    if query.threshold and series.kind is Kind.DISCRETE:
        yield "above and below were ignored: the values are not numbers."
    if query.threshold and series.counts_use:
        yield "above and below test the meter's reading, not its change in a bucket."
    if series.counts_episodes and query.min_seconds:
        yield "seconds also holds the stretches that min_seconds keeps out of count."
    elif not series.counts_episodes and (query.merge_gap_seconds or query.min_seconds):
        yield "merge_gap_seconds and min_seconds were ignored: they count states or a threshold."
