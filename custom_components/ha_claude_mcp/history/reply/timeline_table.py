"""Words a timeline as a table."""

from typing import Any

from ...home.access import Access
from ...home.conditions import attribute_as_state
from ...home.redact import scrub
from ..api import async_timeline
from ..models import Query
from ..views.portion import Portion, Rows
from ..views.timeline import TimelineRow
from ..views.timeline_entries import Entry, Fold, Remark, Topic
from ..views.trace_conditions import FailedCondition
from ..views.traces import Ending, Trace
from ..window import Window
from .texts import shortened, shown_name
from .timeline_notes import timeline_notes
from .view_table import ViewTable, window_head

COLUMNS = ("time", "entity_id", "name", "state", "by", "detail")
_STATE_SIZE = 255
_DETAIL_SIZE = 300
_REMARKS = {
    Remark.FIRST: "the state before is not recorded",
    Remark.AFTER_RESTART: "as found after a restart; it may have changed earlier",
    Remark.BACK_CHANGED: "back; it may have changed earlier",
    Remark.BACK_UNCHANGED: "back, unchanged",
}
_FOLDED = {
    Topic.CHANGES: "changes",
    Topic.OUTAGES: "outages and returns",
    Topic.RUNS: "runs",
    Topic.SKIPS: "skipped runs",
}


async def async_timeline_table(access: Access, query: Query, portion: Portion) -> ViewTable:
    """Answer `view=timeline`."""
    timeline = await async_timeline(access, query, portion)
    page = timeline.rows
    items = [(key, _cells(row, query.window)) for key, row in page.items]
    return ViewTable(
        columns=COLUMNS,
        rows=Rows(items=items, count=page.count, has_more=page.has_more),
        selection=timeline.selection,
        notes=list(timeline_notes(timeline, query)),
        problems=timeline.problems,
        kept_columns=("time", "entity_id", "name", "state"),
        head=window_head(query.window),
    )


def _cells(row: TimelineRow, window: Window) -> list[Any]:
    item = row.item
    if isinstance(item, Fold):
        subject, state, detail = item.subject, None, _fold_detail(item, window)
    else:
        subject, detail = item.entity_id, _detail(item, row.trigger)
        state = shortened(scrub(item.state), _STATE_SIZE)
    return [
        window.iso(item.time),
        subject,
        row.name and shown_name(row.name),
        state,
        (row.cause.text or None) if row.cause else None,
        shortened(detail, _DETAIL_SIZE) or None,
    ]


def _fold_detail(fold: Fold, window: Window) -> str:
    text = f"folded: {fold.count:,} {_FOLDED[fold.topic]}"
    if fold.entities:
        return f"{text} of {fold.entities:,} entities until {window.iso(fold.until)}"
    text += f" until {window.iso(fold.until)}"
    has_state = fold.topic in (Topic.CHANGES, Topic.OUTAGES)
    return f"{text}, then {scrub(fold.last_state)}" if has_state else text


def _detail(entry: Entry, trigger: str | None) -> str:
    parts = [
        _set_point(name, before, after)
        for name, (before, after) in (entry.set_points or {}).items()
    ]
    if entry.remark:
        parts.append(_REMARKS[entry.remark])
    if trigger:
        parts.append(f"trigger: {trigger}")
    if entry.trace:
        parts.append(_ending(entry.trace))
    return "; ".join(parts)


def _set_point(name: str, before: object, after: object) -> str:
    earlier = "" if before is None else f" from {attribute_as_state(before)}"
    return scrub(f"{name} set{earlier} to {attribute_as_state(after)}")


def _ending(trace: Trace) -> str:
    if trace.ending is Ending.ERROR:
        return f"error: {trace.error or 'see its trace in Home Assistant'}"
    if trace.ending is Ending.ALREADY_RUNNING:
        return "it was already running"
    text = _condition(trace.condition or FailedCondition(kind=None))
    return f"stopped part-way: {text}" if trace.ending is Ending.STOPPED else text


def _condition(condition: FailedCondition) -> str:
    name = f'"{condition.alias}"' if condition.alias else condition.kind and f"({condition.kind})"
    verdict = "could not be judged" if condition.has_error else "not met"
    text = " ".join(filter(None, ("condition", name, verdict)))
    facts = []
    if subject := ".".join(filter(None, (condition.entity_id, condition.attribute))):
        facts.append(subject if condition.found is None else f"{subject} was {condition.found}")
    if condition.wanted:
        facts.append("needs " + " ".join(f"{key} {text}" for key, text in condition.wanted.items()))
    return f"{text}: {', '.join(facts)}" if facts else text
