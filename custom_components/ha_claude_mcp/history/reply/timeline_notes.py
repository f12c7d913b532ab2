"""What a timeline's rows leave out."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from homeassistant.const import STATE_OFF, STATE_UNAVAILABLE

from ...common.errors import quote
from ...home.redact import scrub
from ..models import Query, Target
from ..recorder.executor import RECORDER_BEHIND
from ..views.timeline import Related, Timeline
from ..views.timeline_entries import Entry, Fold, Topic
from ..window import Window
from .gap_notes import when_in
from .only_if_notes import only_if_notes

_NAMED_IDS = 3
_NAMED_RELATED = 6


def timeline_notes(timeline: Timeline, query: Query) -> Iterator[str]:
    """Say all that bears on the rows."""
    if timeline.is_recorder_behind:
        yield RECORDER_BEHIND
    yield from _coverage_notes(timeline, query.window)
    yield from _row_notes(timeline)
    if timeline.only_if:
        yield from only_if_notes(timeline.only_if, query.window)
    yield from _related_notes(timeline, query.window)
    yield from _trace_notes(timeline, query.window)
    yield from timeline.cause_notes


def _coverage_notes(timeline: Timeline, window: Window) -> Iterator[str]:
    kept_from = timeline.kept_from
    if kept_from is None or kept_from >= window.end:
        since = f" Its records begin at {window.iso(kept_from)}." if kept_from else ""
        yield f"The recorder holds nothing from this window, so what happened is not known.{since}"
    elif kept_from > window.start:
        yield f"The records begin at {window.iso(kept_from)}; what happened before is not known."
    if timeline.outages:
        yield f"Home Assistant was off {when_in(timeline.outages, window)}, and saw nothing then."
    if timeline.unrecorded:
        yield f"The recorder is set to leave out {_some(timeline.unrecorded)}: changes are missing."
    if timeline.unrecorded_runs:
        yield f"The recorder's settings may leave out runs of {_some(timeline.unrecorded_runs)}."
    if timeline.offline:
        yield f"Unavailable now: {_some(timeline.offline)}."
    if count := timeline.readings_left_out:
        yield (
            f"Readings of {count:,} sensor(s), and their outages, are left out. "
            "Name a sensor to see them, or use view=summary."
        )


def _row_notes(timeline: Timeline) -> Iterator[str]:
    rows = [row for _, row in timeline.rows.items]
    if timeline.other_states:
        states = [scrub(state)[:40] for state in timeline.other_states]
        yield f"Nothing changed into that state. There were changes into {quote(states)}."
    elif not timeline.rows.count and _has_read_any(timeline):
        while_held = " while only_if held" if timeline.only_if else ""
        yield f"No change is recorded in this window{while_held}."
    if any(isinstance(row.item, Fold) for row in rows):
        yield (
            "A folded row stands for many: ask with its entity_id alone, or a shorter window, to "
            "see more. Locks, doors, windows, alarms, leaks, people and failures never fold."
        )
    changes = (
        row for row in rows if isinstance(row.item, Entry) and row.item.topic is Topic.CHANGES
    )
    if any(row.cause is None for row in changes):
        yield "With no by, the cause is not known; that need not mean by hand."


def _has_read_any(timeline: Timeline) -> bool:
    """That nothing changed may be said only of something that was looked at."""
    targets = sum(isinstance(item, Target) for item in timeline.selection.items)
    return targets > len(timeline.problems) + timeline.readings_left_out


def _related_notes(timeline: Timeline, window: Window) -> Iterator[str]:
    if timeline.related is None:
        return
    if not timeline.related:
        yield "No automation or script names what you selected; a template still might."
        return
    # What explains that nothing happened comes first.
    related = sorted(timeline.related, key=lambda item: item.times_triggered > 0)
    texts = [_related(item, window) for item in related[:_NAMED_RELATED]]
    if more := len(related) - len(texts):
        texts.append(f"{more:,} more")
    yield f"These may act on it; their failed and skipped runs are rows: {'; '.join(texts)}."


def _related(related: Related, window: Window) -> str:
    state = related.state
    facts = []
    if state.state == STATE_UNAVAILABLE:
        facts.append("is unavailable now (see Repairs)")
    elif state.domain == "automation" and state.state == STATE_OFF:
        facts.append("is turned off now")
    last = state.attributes.get("last_triggered")
    if related.times_triggered:
        facts.append(f"was triggered {related.times_triggered:,} time(s) in this window")
    elif isinstance(last, datetime):
        facts.append(f"has no run in this window (last ran {window.iso(last.timestamp())})")
    else:
        facts.append("has no run in this window, and has never run")
    return f"{state.entity_id} ({quote(str(state.name))}) {' and '.join(facts)}"


def _trace_notes(timeline: Timeline, window: Window) -> Iterator[str]:
    if timeline.are_traces_withheld:
        yield "Only administrators see skipped and failed runs; here a failed run shows as ran."
    if kept_from := timeline.traces.kept_from:
        yield (
            f"Only the last few traces are kept, so skipped and failed runs of "
            f"{_some(list(kept_from))} may be missing, or show as ran, before "
            f"{window.iso(max(kept_from.values()))}."
        )
    if untraced := timeline.traces.untraced:
        yield f"Skipped and failed runs are not known for {_some(untraced)}: no id, so no traces."


def _some(entity_ids: Sequence[str]) -> str:
    more = len(entity_ids) - _NAMED_IDS
    return ", ".join(entity_ids[:_NAMED_IDS]) + (f" and {more:,} more" if more > 0 else "")
