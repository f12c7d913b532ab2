"""Words the `detail` of a timeline's rows."""

from ...home.conditions import attribute_as_state
from ...home.redact import scrub
from ..automations import Ending, FailedCondition, Trace
from ..window import Window
from .folding import Fold
from .happenings import Happening, Remark, Topic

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


def fold_detail(fold: Fold, window: Window) -> str:
    """Say what a folded row stands for."""
    text = f"folded: {fold.count:,} {_FOLDED[fold.topic]}"
    if fold.entities:
        return f"{text} of {fold.entities:,} entities until {window.iso(fold.until)}"
    text += f" until {window.iso(fold.until)}"
    has_state = fold.topic in (Topic.CHANGES, Topic.OUTAGES)
    return f"{text}, then {scrub(fold.last_state)}" if has_state else text


def detail_of(entry: Happening, trigger: str | None, particulars: str | None) -> str:
    """Say what else is known of a change or a run."""
    parts = [
        _set_point(name, before, after)
        for name, (before, after) in (entry.set_points or {}).items()
    ]
    parts += filter(None, (entry.detail, particulars))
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
