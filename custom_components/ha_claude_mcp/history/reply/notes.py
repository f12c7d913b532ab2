"""What a reader should know beside the numbers."""

from collections.abc import Iterator

from ...home.resolution import Fault
from ..digits import significant
from ..models import (
    OTHER_STATES,
    EntityHistory,
    Kind,
    MeterSummary,
    Query,
    Selection,
    Series,
)
from ..problems import Problem
from .costs import cost_notes
from .count_notes import count_notes
from .energy_notes import energy_notes, nesting_notes
from .figures import state_groups
from .gap_notes import gap_notes
from .meter_notes import meter_notes
from .tables import Table

_MOST_HINTS = 3


def selection_notes(selection: Selection) -> Iterator[str]:
    """Say what was assumed of the items."""
    if selection.has_joined_names:
        yield "Items that together are a name with commas were read as one name."
    if selection.trimmed:
        facets = " or ".join(sorted(selection.trimmed))
        article = "An" if facets.startswith("area") else "A"
        yield f"{article} {facets} leaves out its hidden, diagnostic and configuration entities."
    yield from nesting_notes(selection.nested)
    misses = (item.miss for item in selection.items if isinstance(item, Problem))
    if any(miss and miss.fault is Fault.UNKNOWN_WORDS for miss in misses):
        yield (
            "Every word must match, in the language of the home's names. Before saying that there "
            "is none, try fewer words, class: or domain:, or entity_id=* with view=now."
        )
    for hint in selection.hints[:_MOST_HINTS]:
        yield hint.message
    if unsaid := selection.hints[_MOST_HINTS:]:
        yield f"{len(unsaid)} more items may be incomplete. Ask for fewer at a time to see which."


def row_notes(rows: Table | None) -> list[str]:
    """Say what the rows leave out."""
    if rows and rows.has_dropped_attributes:
        return ["The largest attributes were left out of rows that were too long."]
    return []


def summary_notes(history: EntityHistory, query: Query, rows: Table | None) -> Iterator[str]:
    """Say all that bears on an entity's summary."""
    assert history.series
    is_meter = history.series.kind.is_meter and not history.series.is_price
    yield from _series_notes(history.series, query)
    yield from energy_notes(history, query)
    yield from count_notes(history, query.window)
    yield from meter_notes(history.series, query.window)
    yield from cost_notes(history, query.window)
    yield from _statistics_notes(history, history.series, query)
    yield from gap_notes(history.gaps, query.window, is_meter=is_meter)
    yield from _entity_notes(history, query, rows)
    yield from _query_notes(history, history.series, query)


def _series_notes(series: Series, query: Query) -> Iterator[str]:
    summary, threshold = series.summary, query.threshold
    if OTHER_STATES in state_groups(series) and (series.attribute or not series.occurrences):
        yield f"There are many different states; the briefer ones are summed as {OTHER_STATES}."
    if series.kind is Kind.DIRECTION:
        yield "This is a direction, so means are circular."
    if isinstance(summary, MeterSummary) and (reset := summary.first_suspect_reset):
        yield (
            f"{summary.suspect_resets:,} suspect reset(s), the first from "
            f"{significant(reset.reading, 10)} at {query.window.iso(reset.time)}: the meter "
            "dropped and came straight back. change counts each as a real reset, as the Energy "
            "dashboard does, so it may be too high by about that reading."
        )
    if series.threshold and threshold:
        if threshold.above is not None and threshold.below is not None:
            yield f"threshold is the time {threshold}."
        if seconds := round(series.threshold.uncertain_seconds):
            yield (
                f"threshold is a lower bound: statistics cannot tell for {seconds:,} s of the "
                "window, and those are not counted."
            )
    if series.has_unusable_numbers:
        yield "Some states are not usable numbers; they count as unavailable."


def _statistics_notes(history: EntityHistory, series: Series, query: Query) -> Iterator[str]:
    coverage = history.coverage
    if coverage.has_unusable_statistics:
        yield "Its statistics are in a unit that cannot be converted, so they were not used."
    if coverage.hourly_until and not history.basis:
        ending = "." if series.kind.is_meter else "; first and last are hourly means there."
        yield (
            f"Up to {query.window.iso(coverage.hourly_until)} only hourly statistics "
            f"remain. They hide gaps and outages, and give times to the hour{ending}"
        )
        if series.is_price:
            yield "There, mean, min and max come from the last price of each hour."
        if query.period == "raw":
            yield "There are no rows for that time; period=hour shows it."
    if series.has_split_statistics:
        of_the_hour = "first and last" if series.kind.is_meter else "min and max"
        yield (
            "Statistics cannot tell parts of an hour: such an hour is shared out evenly, "
            f"and its {of_the_hour} may lie outside the part."
        )
    if coverage.used_five_minute_statistics:
        yield (
            "There are very many rows, so five-minute statistics stand in for most. They hide "
            "gaps shorter than ten minutes; the edges and extremes are exact."
        )


def _entity_notes(history: EntityHistory, query: Query, rows: Table | None) -> Iterator[str]:
    if history.coverage.start > query.window.start:
        yield "Data begins at covered_from; nothing is known of the time before."
    if history.is_removed:
        yield "This entity no longer exists; this is what was recorded of it."
    elif history.is_excluded:
        yield "The recorder now excludes this entity; later changes are missing."
    if rows and len(rows.rows) == 1 and "initial" in rows.rows[0]:
        of_what = "this attribute" if query.attribute else "state"
        yield f"No changes of {of_what} in this window."
    if history.is_converted:
        yield "The unit has changed; values are converted to the present one."


def _query_notes(history: EntityHistory, series: Series, query: Query) -> Iterator[str]:
    """Say where the question may not mean what it seems to."""
    if query.threshold and series.kind is Kind.DISCRETE:
        yield "above and below were ignored: the values are not numbers."
    if query.threshold and series.kind.is_meter and not series.is_price:
        yield "above and below test the meter's reading, not its change in a bucket."
    if series.counts_episodes:
        yield (
            "Counts, longest and last_at follow merge_gap_seconds and min_seconds, and longest "
            "includes merged pauses. seconds is all the time in the state."
        )
    elif query.merge_gap_seconds or query.min_seconds:
        yield "merge_gap_seconds and min_seconds were ignored: they count states or a threshold."
    if any(item.summary for item in history.attribute_series):
        yield "Ask with attribute=NAME for the rows or buckets of one attribute."
