"""Finds the automations and scripts that ended in an error. Only their traces tell."""

from collections import defaultdict

from ....home.access import Access
from ...recorder.run_events import RUN_EVENT_TYPES
from ...window import Window
from ..traces import Ending, Trace, async_read_traces
from .models import Finding, FindingKind, Limit, Measure
from .subjects import Subject


async def async_find_failures(
    access: Access, subjects: list[Subject], window: Window
) -> tuple[list[Finding], dict[Limit, dict[str, str]]]:
    """Return a finding for each that failed, and those of which that cannot be known."""
    runners = {item.id: item for item in subjects if item.listing.domain in RUN_EVENT_TYPES}
    names = {item.id: item.listing.name for item in runners.values()}
    if not access.is_admin:
        return [], {Limit.TRACES_WITHHELD: names}
    traces = await async_read_traces(access, runners, window)
    failed: dict[str, list[Trace]] = defaultdict(list)
    for trace in sorted(traces.found, key=lambda trace: trace.time):
        if trace.ending is Ending.ERROR:
            failed[trace.entity_id].append(trace)
    findings = [
        runners[entity_id].finding(
            FindingKind.FAILED,
            Measure.RUNS,
            value=len(runs),
            since=runs[0].time,
            may_be_earlier=entity_id in traces.kept_from,
            error=runs[-1].error,
            weight=len(runs),
        )
        for entity_id, runs in failed.items()
    ]
    missing = {item: names[item] for item in (*traces.kept_from, *traces.untraced)}
    return findings, {Limit.TRACES_MISSING: missing}
