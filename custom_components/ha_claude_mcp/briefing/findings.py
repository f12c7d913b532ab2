"""Sorts what `view=unusual` finds into what still needs attention, and what stood out."""

from dataclasses import dataclass, field, replace

from ..alerts.briefing import Fact
from ..history.api import Finding, FindingKind, Limit, Portion, Query, Window, async_unusual
from ..home.access import Access

_LASTING = (FindingKind.OFFLINE, FindingKind.SILENT, FindingKind.LOW_BATTERY)
# So that "and 12 more" is true, also when a whole network is down.
_ALL = Portion(most=20_000)
# What began within this time of the briefing's start is of the whole span.
_SLACK_SECONDS = 300


@dataclass(frozen=True, slots=True, kw_only=True)
class Findings:
    """Each list has the most important first."""

    lasting: list[Fact] = field(default_factory=list)
    past: list[Fact] = field(default_factory=list)
    # The entities of which `lasting` says that they, or their devices, are offline.
    offline: set[str] = field(default_factory=set)
    lacks_past: bool = False


async def async_findings(access: Access, items: list[str], window: Window) -> Findings:
    """Ask what was unusual about what some items select. With none, that is the whole house."""
    query = Query(items=items or ["*"], window=window)
    unusual = await async_unusual(access, query, _ALL)
    too_new = len(unusual.limits.get(Limit.TOO_LITTLE_PAST, ()))
    result = Findings(lacks_past=too_new > unusual.compared)
    for finding in unusual.findings:
        if finding.kind is FindingKind.ALARM:
            continue  # A briefing has these from the present states and from its events.
        lasts = finding.kind in _LASTING and finding.until is None
        (result.lasting if lasts else result.past).append(fact_of(finding, window))
        if lasts and finding.kind is FindingKind.OFFLINE:
            result.offline.update((finding.entity_id, *finding.others))
    return result


def fact_of(finding: Finding, window: Window) -> Fact:
    """Return what is told of a finding. The text of an error is not."""
    fact = Fact(kind=finding.kind.value, entity_id=finding.entity_id, time=finding.since)
    figures = replace(fact, value=finding.value, usual=finding.usual, unit=finding.unit)
    match finding.kind:
        case FindingKind.OFFLINE | FindingKind.SILENT:
            return replace(
                fact,
                kind=fact.kind if finding.until is None else f"was_{fact.kind}",
                name=finding.name if finding.others else None,
                time=None if finding.may_be_earlier else finding.since,
            )
        case FindingKind.LOW_BATTERY:
            # Some batteries say only that they are low.
            value = None if isinstance(finding.value, str) else finding.value
            return replace(fact, value=value, unit=finding.unit)
        case FindingKind.FAILED:
            return replace(fact, count=int(finding.value))
        case FindingKind.UNUSUAL_TIME:
            return replace(fact, state=finding.state)
        case FindingKind.UNUSUALLY_LONG:
            return replace(figures, state=finding.state)
    is_whole_span = finding.since < window.start + _SLACK_SECONDS and (
        finding.until is None or finding.until > window.end - _SLACK_SECONDS
    )
    if is_whole_span:
        return replace(figures, time=None)
    return replace(figures, until=finding.until or window.end)
