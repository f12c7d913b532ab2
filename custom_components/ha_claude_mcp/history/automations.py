"""What core knows of automations and scripts: which act on an entity, and how their runs ended.

A trace also holds the whole configuration and every variable, none of which leaves here.
"""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from homeassistant.core import Context, HomeAssistant, State, valid_entity_id
from homeassistant.helpers import entity_registry as er
from homeassistant.util import dt as dt_util

from ..common.internals import Feature, core_imports, internals
from ..home.access import Access
from ..home.conditions import attribute_as_state
from ..home.items import Facet
from ..home.redact import holds_a_secret, is_secret, scrub, scrub_error
from ..home.trait_reader import TraitReader
from .archive.writer import Failure
from .window import Window

with core_imports(Feature.TRACES):
    from homeassistant.components import automation, script
    from homeassistant.components.trace.const import DATA_TRACE
    from homeassistant.components.trace.util import async_get_trace, async_list_traces


# Core keeps this many traces of each, unless it is set otherwise.
_USUAL_TRACES = 5
_BUSY = ("failed_single", "failed_max_runs", "disallowed_recursion_detected")

# By path, such as `condition/0/entity_id/0`, in the order in which they began.
type _Steps = Mapping[str, Sequence[Mapping[str, Any]]]

_WANTED = ("state", "above", "below", "after", "before", "weekday", "zone", "for")
# What these hold did not fail by itself: it is the whole that did.
_COMBINING = ("or", "not")

# Nothing acts on these; an automation that uses one only listens to it.
_PASSIVE_DOMAINS = (
    *("automation", "binary_sensor", "calendar", "device_tracker", "event", "image", "person"),
    *("sensor", "sun", "weather", "zone"),
)


@dataclass(frozen=True, slots=True, kw_only=True)
class FailedCondition:
    """A condition that did not hold, as far as the caller may see it."""

    # Such as `state`, `sun` or `template`.
    kind: str | None
    alias: str | None = None
    entity_id: str | None = None
    attribute: str | None = None
    found: str | None = None
    wanted: Mapping[str, str] = field(default_factory=dict)
    # It could not be judged at all.
    has_error: bool = False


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

    def add_archived(self, failures: Iterable[Failure], access: Access) -> None:
        """Add the failures of which core has dropped the trace."""
        known = {(trace.entity_id, trace.time) for trace in self.found}
        self.found += (
            Trace(
                time=it.time,
                entity_id=it.entity_id,
                context_id=it.context_id,
                ending=Ending.ERROR,
                source=it.source,
                error=it.error if access.reads_everything else None,
                condition=None,
            )
            for it in failures
            if (it.entity_id, it.time) not in known
        )


async def async_read_traces(access: Access, entity_ids: Iterable[str], window: Window) -> Traces:
    """Read the traces of automations and scripts. Only for an administrator."""
    traces = Traces()
    for entity_id in entity_ids if "trace" in access.hass.config.components else ():
        if entry := er.async_get(access.hass).async_get(entity_id):
            with internals(Feature.TRACES):
                await _async_add_traces(access, entry, window, traces)
            await asyncio.sleep(0)
        else:
            traces.untraced.append(entity_id)
    return traces


async def _async_add_traces(
    access: Access, entry: er.RegistryEntry, window: Window, traces: Traces
) -> None:
    hass, key = access.hass, f"{entry.domain}.{entry.unique_id}"
    listed = await async_list_traces(hass, entry.domain, key)
    runs = [(_start_of(run), run) for run in listed if not run.get("not_triggered")]
    oldest = min((time for time, _ in runs), default=0)
    if len(runs) >= _limit_of(hass.data, key) and oldest > window.start:
        traces.kept_from[entry.entity_id] = oldest
    for time, run in runs:
        is_plain = run["script_execution"] in ("finished", "cancelled", None)
        if window.start <= time < window.end and (run.get("error") or not is_plain):
            whole = await async_get_trace(hass, key, run["run_id"])
            if trace := _trace(access, entry.entity_id, time, whole):
                traces.found.append(trace)


def _limit_of(data: Mapping[Any, Any], key: str) -> int:
    """Return how many traces core keeps of an item, which it knows once that has run."""
    buckets = data[DATA_TRACE].get(key)
    return (buckets and buckets.runs.size_limit) or _USUAL_TRACES


def _start_of(run: Mapping[str, Any]) -> float:
    # A trace from before the last start was read from JSON.
    start = run["timestamp"]["start"]
    return dt_util.as_timestamp(start)


def _trace(access: Access, entity_id: str, time: float, run: Mapping[str, Any]) -> Trace | None:
    steps: _Steps = run["trace"]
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
        condition = _failed_condition(access, steps, run["config"])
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


def _failed_condition(access: Access, steps: _Steps, config: object) -> FailedCondition | None:
    """Return the condition that ended a run, if one did."""
    if not (path := _failed_path(steps, config)):
        return None
    own_path, _, index = path.partition("/entity_id/")
    condition = _config_at(config, own_path)
    if not isinstance(condition, Mapping):
        return FailedCondition(kind="template" if isinstance(condition, str) else None)
    kind = _kind_of(condition)
    entity_id = _entity_of(condition, int(index or 0))
    if not access.reads_everything and not (entity_id and access.may_read(entity_id)):
        return FailedCondition(kind=kind)
    step, attribute = steps[path][-1], _text(condition.get("attribute"))
    found = step.get("result", {}).get("state")
    wanted = {key: _text(condition[key]) or "" for key in _WANTED if key in condition}
    if not access.reads_everything:
        # A bound may be another entity.
        wanted = {key: text for key, text in wanted.items() if _may_see(access, text)}
    if _is_secret(access, entity_id, attribute):
        found, wanted = None, {}
    return FailedCondition(
        kind=kind,
        alias=_text(condition.get("alias")),
        entity_id=entity_id,
        attribute=attribute,
        found=_text(found),
        wanted=wanted,
        has_error="error" in step,
    )


def _failed_path(steps: _Steps, config: object) -> str | None:
    """Return the innermost step that failed, of those that the last step lies in."""
    last = next(reversed(list(steps)), "")
    failed = None
    for path, runs in steps.items():
        has_failed = runs[-1].get("result", {}).get("result") is False or "error" in runs[-1]
        if has_failed and f"{last}/".startswith(f"{path}/"):
            failed = path
            condition = _config_at(config, path)
            if isinstance(condition, Mapping) and _kind_of(condition) in _COMBINING:
                break
    return failed


def _config_at(config: Any, path: str) -> Any:
    for part in path.split("/"):
        if part.isdecimal():
            # A list of one may be written as its item.
            items = config if isinstance(config, list) else [config]
            config = items[int(part)] if int(part) < len(items) else None
        elif isinstance(config, Mapping):
            keys = (f"{part}s", part, *(("and", *_COMBINING) if part == "conditions" else ()))
            config = next((config[key] for key in keys if key in config), None)
        else:
            return None
    return config


def _kind_of(condition: Mapping[str, Any]) -> str | None:
    kind = condition.get("condition")
    if isinstance(kind, str):
        return "template" if "{" in kind else kind
    return next((key for key in _COMBINING if key in condition), None)


def _entity_of(condition: Mapping[str, Any], index: int) -> str | None:
    listed = condition.get("entity_id") or []
    ids = listed.split(",") if isinstance(listed, str) else listed
    entity_id = str(ids[index]).strip().lower() if index < len(ids) else ""
    return entity_id if valid_entity_id(entity_id) else None


def _may_see(access: Access, text: str) -> bool:
    return access.hass.states.get(text) is None or access.may_read(text)


def _is_secret(access: Access, entity_id: str | None, attribute: str | None) -> bool:
    if entity_id is None:
        return False
    state = access.hass.states.get(entity_id) or State(entity_id, "")
    return holds_a_secret(state) or is_secret(attribute or "")


def _text(value: object) -> str | None:
    return None if value is None else scrub(attribute_as_state(value))


def can_be_acted_on(entity_id: str) -> bool:
    """Tell whether an action can change an entity."""
    return entity_id.partition(".")[0] not in _PASSIVE_DOMAINS


async def async_find_related(access: Access, entity_ids: Iterable[str]) -> list[State]:
    """Return the automations and scripts that use the entities, and those that call them."""
    hass = access.hass
    found: set[str] = set()
    for entity_id in entity_ids:
        for item in (entity_id, *_holders_of(hass, entity_id)):
            found.update(_users_of(hass, item))
            await asyncio.sleep(0)
        for trait in TraitReader(hass).traits(entity_id):
            found.update(_users_of_trait(hass, trait))
            await asyncio.sleep(0)
    for script_id in [item for item in found if item.startswith("script.")]:
        found.update(_users_of(hass, script_id))
        await asyncio.sleep(0)
    states = (hass.states.get(item) for item in sorted(found) if access.may_read(item))
    return [state for state in states if state]


def _holders_of(hass: HomeAssistant, entity_id: str) -> list[str]:
    """Return the scenes and groups that list an entity."""
    domains = {"scene", "group", entity_id.partition(".")[0]}
    return [
        state.entity_id
        for state in hass.states.async_all(domains)
        if isinstance(members := state.attributes.get("entity_id"), list | tuple)
        and entity_id in members
    ]


@internals(Feature.TRACES)
def _users_of(hass: HomeAssistant, entity_id: str) -> list[str]:
    users = automation.automations_with_entity(hass, entity_id)
    users += script.scripts_with_entity(hass, entity_id)
    if entity_id.startswith("script."):
        # Core does not count `action: script.name` as a use of the script.
        users += _callers_of(hass, entity_id)
    return users


def _callers_of(hass: HomeAssistant, script_id: str) -> list[str]:
    component = hass.data.get(automation.DATA_COMPONENT)
    entities = component.entities if component else ()
    return [item.entity_id for item in entities if repr(script_id) in repr(item.raw_config)]


@internals(Feature.TRACES)
def _users_of_trait(hass: HomeAssistant, trait: str) -> list[str]:
    """Return those that name an area, a device, a floor or a label."""
    finders = {
        Facet.AREA: (automation.automations_with_area, script.scripts_with_area),
        Facet.DEVICE: (automation.automations_with_device, script.scripts_with_device),
        Facet.FLOOR: (automation.automations_with_floor, script.scripts_with_floor),
        Facet.LABEL: (automation.automations_with_label, script.scripts_with_label),
    }
    facet, _, value = trait.partition(":")
    if facet not in finders:
        return []
    return [user for find in finders[Facet(facet)] for user in find(hass, value)]
