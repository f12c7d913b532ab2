"""Reads chosen fields of core's traces: the runs that failed or were held back, and why.

A trace also holds the whole configuration and every variable, none of which leaves here.
"""

import asyncio
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from homeassistant.components.trace.const import DATA_TRACE
from homeassistant.components.trace.util import async_get_trace, async_list_traces
from homeassistant.core import Context
from homeassistant.helpers import entity_registry as er
from homeassistant.util import dt as dt_util

from ...home.access import Access
from ...home.redact import scrub_error
from ..window import Window
from .trace_conditions import FailedCondition, Steps, failed_condition

# Core keeps this many traces of each, unless it is set otherwise.
_USUAL_TRACES = 5
_BUSY = ("failed_single", "failed_max_runs", "disallowed_recursion_detected")


class Ending(Enum):
    """How a run fell short."""

    ERROR = auto()
    # Before any action.
    CONDITION = auto()
    ALREADY_RUNNING = auto()
    # At a condition among the actions.
    STOPPED = auto()


@dataclass(frozen=True, slots=True, kw_only=True)
class Trace:
    """A run that did not simply finish."""

    time: float
    entity_id: str
    context_id: str
    ending: Ending
    # What triggered it, in core's words.
    source: str | None
    error: str | None
    condition: FailedCondition | None


@dataclass(slots=True)
class Traces:
    """What the traces tell of a window."""

    found: list[Trace] = field(default_factory=list)
    # Of those whose older traces may have been dropped: the time of the oldest that is kept.
    kept_from: dict[str, float] = field(default_factory=dict)
    # Automations with no id, of which core keeps no trace.
    untraced: list[str] = field(default_factory=list)


async def async_read_traces(access: Access, entity_ids: Iterable[str], window: Window) -> Traces:
    """Read the traces of automations and scripts. Only for an administrator."""
    hass, traces = access.hass, Traces()
    for entity_id in entity_ids if "trace" in hass.config.components else ():
        if (entry := er.async_get(hass).async_get(entity_id)) is None:
            traces.untraced.append(entity_id)
            continue
        key = f"{entry.domain}.{entry.unique_id}"
        listed = await async_list_traces(hass, entry.domain, key)
        runs = [(_start_of(run), run) for run in listed if not run.get("not_triggered")]
        oldest = min((time for time, _ in runs), default=0)
        if len(runs) >= _limit_of(hass.data, key) and oldest > window.start:
            traces.kept_from[entity_id] = oldest
        for time, run in runs:
            is_plain = run["script_execution"] in ("finished", "cancelled", None)
            if window.start <= time < window.end and (run.get("error") or not is_plain):
                whole = await async_get_trace(hass, key, run["run_id"])
                if trace := _trace(access, entity_id, time, whole):
                    traces.found.append(trace)
        await asyncio.sleep(0)
    return traces


def _limit_of(data: Mapping[Any, Any], key: str) -> int:
    """Return how many traces core keeps of an item, which it knows once that has run."""
    buckets = data[DATA_TRACE].get(key)
    return (buckets and buckets.runs.size_limit) or _USUAL_TRACES


def _start_of(run: Mapping[str, Any]) -> float:
    # A trace from before the last start was read from JSON.
    start = run["timestamp"]["start"]
    return dt_util.as_timestamp(start)


def _trace(access: Access, entity_id: str, time: float, run: Mapping[str, Any]) -> Trace | None:
    steps: Steps = run["trace"]
    execution = run["script_execution"]
    last_step = steps[run["last_step"]][-1] if run.get("last_step") else {}
    result = last_step.get("result", {})
    error = run.get("error") or (result.get("stop") if result.get("error") is True else None)
    condition = None
    if error or execution == "error":
        ending = Ending.ERROR
    elif execution in _BUSY:
        ending = Ending.ALREADY_RUNNING
    else:
        condition = failed_condition(access, steps, run["config"])
        if execution != "failed_conditions" and condition is None:
            return None
        ending = Ending.CONDITION if execution == "failed_conditions" else Ending.STOPPED
    context = run["context"]
    return Trace(
        time=time,
        entity_id=entity_id,
        context_id=context.id if isinstance(context, Context) else context["id"],
        ending=ending,
        source=run.get("trigger"),
        # An error may name anything in the home.
        error=scrub_error(str(error)[:1000]) if error and access.reads_everything else None,
        condition=condition,
    )
