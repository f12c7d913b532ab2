"""Words the `unusual` view."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from ...home.access import Access
from ...home.conditions import GAP_STATES
from ..api import async_unusual
from ..digits import significant
from ..models import Query
from ..recorder.executor import RECORDER_BEHIND
from ..views.portion import Portion, Rows
from ..views.unusual.models import Finding, Limit, Measure, Unusual
from ..views.unusual.subjects import DAY
from ..window import Window
from .texts import shortened, shown_name
from .view_table import ViewTable, window_head

_COLUMNS = ("entity_id", "name", "finding", "value", "usual", "since", "unit", "detail")
_MOST_NAMES = 5
_DETAILS = {
    Measure.STATE: "",
    Measure.RUNS: "runs that ended in an error",
    Measure.NO_REPORT: "no report, last value {state}; usual is the longest before",
    Measure.NO_CHANGE: "stuck at {state}; usual is the longest unchanged before",
    Measure.MEAN: "mean until {until}; usual is the median of those hours on {days} earlier days",
    Measure.CHANGE: "used until {until}; usual is the median of those hours on {days} earlier days",
    Measure.TIMES: "times {state} that night; never within an hour of then on {days} earlier days",
    Measure.DURATION: "{state} until {until}; usual is the longest in {days} earlier days",
}
_LIMITS = {
    Limit.TOO_LITTLE_PAST: "Too little past to judge (it takes 5 days, and 7 for high or low)",
    Limit.NOT_RECORDED: "Not recorded, so not compared with their past",
    Limit.NO_STATISTICS: "Not judged high or low, with under 3 hours of statistics in the window",
    Limit.FOLLOWS_WEATHER: "Not judged high or low, as they seem to follow the weather",
    Limit.OFTEN_OFFLINE: "Unavailable, but not in rows, because they often are for as long",
    Limit.TRACES_WITHHELD: "Only an administrator can see failed runs, so not checked",
    Limit.TRACES_MISSING: "Failed runs may be missing, as few or no traces are kept",
}


async def async_unusual_table(access: Access, query: Query, portion: Portion) -> ViewTable:
    """Return one page of what stands out, most important first."""
    unusual, window = await async_unusual(access, query, portion), query.window
    items = [(key, _cells(finding, window)) for key, finding in unusual.rows.items]
    return ViewTable(
        columns=_COLUMNS,
        rows=Rows(items=items, count=unusual.rows.count, has_more=unusual.rows.has_more),
        selection=unusual.selection,
        notes=list(_notes(unusual, window)),
        problems=unusual.problems,
        kept_columns=("usual",),
        head=window_head(window),
    )


def _cells(finding: Finding, window: Window) -> list[Any]:
    return [
        finding.entity_id,
        shown_name(finding.name),
        finding.kind.value,
        _figure(finding.value, finding.unit),
        _figure(finding.usual, finding.unit),
        window.iso(finding.since),
        finding.unit and shortened(finding.unit, 40),
        "; ".join(filter(None, _details(finding, window))) or None,
    ]


def _figure(value: float | str | None, unit: str | None) -> float | str | None:
    if value is None or isinstance(value, str):
        return value
    return round(value) if unit == "s" else significant(value, 4)


def _details(finding: Finding, window: Window) -> Iterator[str]:
    until = window.iso(finding.until) if finding.until else "the window's end"
    state = shortened(finding.state or "", 40)
    if finding.measure is Measure.ALARM:
        yield shortened(finding.device_class or "", 40)
        has_no_value = finding.state in GAP_STATES
        lasting = f"then {state}, so it may still last" if has_no_value else "still so"
        yield f"ended {until}" if finding.until else lasting
    else:
        yield _DETAILS[finding.measure].format(state=state, until=until, days=finding.days)
    if finding.error:
        yield f"latest: {shortened(finding.error, 200)}"
    if finding.others:
        yield f"also {len(finding.others):,} more of this device's entities"
    if finding.may_be_earlier:
        yield "may have begun earlier"


def _notes(unusual: Unusual, window: Window) -> Iterator[str]:
    if unusual.checked:
        yield (
            f"{'' if unusual.rows.count else 'Nothing found. '}Checked {unusual.checked:,} for "
            "alarms, failing, and being offline or low on battery at the window's end, and "
            f"{unusual.compared:,} of them against their own past. high and low cover only "
            "power, energy, water, gas, temperature, humidity and CO2, in whole hours."
        )
    for limit, reason in _LIMITS.items():
        if names := unusual.limits.get(limit):
            shown = [shortened(name, 60) for name in islice(names.values(), _MOST_NAMES)]
            more = f" and {len(names) - len(shown):,} more" if len(names) > len(shown) else ""
            yield f"{reason}: {', '.join(shown)}{more}."
    if Limit.TOO_LITTLE_PAST in unusual.limits and window.end - window.start > 2 * DAY:
        yield "Each day is judged by the days before it, so a shorter window has more past."
    if unusual.compared_from:
        yield f"Only the time from {window.iso(unusual.compared_from)} was compared with the past."
    if unusual.outage_seconds > 1:
        yield f"Home Assistant was off for {unusual.outage_seconds:,.0f} s, which is not judged."
    if unusual.is_recorder_behind:
        yield RECORDER_BEHIND
