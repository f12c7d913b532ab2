"""Learns from core's tracing that a run of an automation or script ended in an error.

Core fires no event for that. Its log depends on the user's log levels and omits `stop` with
`error`, and it keeps no trace of an automation without an id. But every run passes through one
of two context managers, so those are wrapped. A wrapper only reads, and never raises.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
import logging
import sys
from typing import Any

from homeassistant.components import automation, script
from homeassistant.core import Context, HomeAssistant, split_entity_id
from homeassistant.helpers import trace as tracing
from homeassistant.util.hass_dict import HassKey

from ..common.internals import BROKEN, Feature, FeatureError, internals
from ..const import DOMAIN
from ..home.redact import scrub_error

_LOGGER = logging.getLogger(__name__)

FAILURE_KEYS = ("entity_id", "name", "domain", "error")
_MAX_ERROR_LENGTH = 1000
_RECEIVERS: HassKey[dict[str, Callable[[FailedRun], None]]] = HassKey(f"{DOMAIN}.failed_runs")
_TRACERS = {automation.__name__: "trace_automation", script.__name__: "trace_script"}
_MARK = f"{DOMAIN}_observes"

type _Tracer = Callable[..., AbstractContextManager[Any]]
type _Step = dict[str, Any]


@dataclass(frozen=True, slots=True, kw_only=True)
class FailedRun:
    """A run that ended in an error."""

    # FAILURE_KEYS, its `run_id`, and in `inherited_from` the called runs whose error this is.
    data: dict[str, Any]
    context: Context
    started: float
    # What triggered it, in core's words.
    source: str | None
    # A sidebar notification that set it off. That trigger passes on no context.
    notification_id: str | None


def failure_data(hass: HomeAssistant, entity_id: str, error: str | None) -> dict[str, Any]:
    """Return what `event_data` can test of a failure."""
    state = hass.states.get(entity_id)
    values = (entity_id, state.name if state else entity_id, split_entity_id(entity_id)[0], error)
    return dict(zip(FAILURE_KEYS, values, strict=True))


def can_observe_runs() -> bool:
    """Tell whether this release of Home Assistant traces runs as we expect."""
    return Feature.FAILED_RUNS not in BROKEN and all(map(_tracer_modules, _TRACERS))


def send_failed_runs(
    hass: HomeAssistant, purpose: str, receiver: Callable[[FailedRun], None] | None
) -> None:
    """Set who is told of failed runs for one purpose. With nobody, the wrappers do nothing."""
    receivers = hass.data.setdefault(_RECEIVERS, {})
    if receiver is None:
        receivers.pop(purpose, None)
        return
    receivers[purpose] = receiver
    with suppress(FeatureError), internals(Feature.FAILED_RUNS):
        for package, name in _TRACERS.items():
            for module in _tracer_modules(package) or [sys.modules[package]]:
                if not hasattr(tracer := getattr(module, name), _MARK):
                    setattr(module, name, _observing(tracer))


def _tracer_modules(package: str) -> list[object]:
    # The entities moved to a module of their own after 2026.10.
    modules = (sys.modules.get(f"{package}.entity"), sys.modules[package])
    return [module for module in modules if hasattr(module, _TRACERS[package])]


def _observing(tracer: _Tracer) -> _Tracer:
    @contextmanager
    def observe(hass: HomeAssistant, *args: Any, **kwargs: Any) -> Iterator[Any]:
        with tracer(hass, *args, **kwargs) as trace:
            try:
                yield trace
            except Exception as err:
                _on_run_ended(hass, trace, raised=err)
                raise
            _on_run_ended(hass, trace, raised=None)

    setattr(observe, _MARK, True)
    return observe


def _on_run_ended(hass: HomeAssistant, trace: Any, *, raised: Exception | None) -> None:
    if not (receivers := hass.data.get(_RECEIVERS)):
        return
    try:
        with internals(Feature.FAILED_RUNS):
            run = None if trace.not_triggered else _failed_run(hass, trace, raised)
        if run:
            for receiver in list(receivers.values()):
                receiver(run)
    except FeatureError:
        return
    except Exception:
        _LOGGER.exception("Unexpected error while looking at the end of a run")


def _failed_run(hass: HomeAssistant, trace: Any, raised: Exception | None) -> FailedRun | None:
    error = str(raised) if raised else trace.as_short_dict().get("error")
    if error is None and tracing.script_execution_get() != "aborted":
        return None
    traced = trace.as_extended_dict()
    steps = [step for repeats in traced["trace"].values() for step in repeats]
    last_error = _error_of_last_action(steps)
    # A condition aborts a run too, and so does a wait that is meant to give up.
    if error is None and last_error in (None, TimeoutError.__name__):
        return None
    error = error or last_error or "Unknown error"
    # The configuration is all that ties a run without an id to its entity.
    entities = hass.data[traced["domain"]].entities
    entity = next((item for item in entities if item.raw_config is traced["config"]), None)
    if entity is None:
        return None
    calls = [step for step in steps if "child_id" in step and step.get("error") == error]
    data = failure_data(hass, entity.entity_id, scrub_error(error[:_MAX_ERROR_LENGTH]))
    data["run_id"] = trace.run_id
    data["inherited_from"] = [step["child_id"]["run_id"] for step in calls]
    return FailedRun(
        data=data,
        context=trace.context,
        started=traced["timestamp"]["start"].timestamp(),
        source=traced.get("trigger"),
        notification_id=_notification_id(steps),
    )


def _error_of_last_action(steps: list[_Step]) -> str | None:
    """Earlier actions may hold errors that `continue_on_error` let pass."""
    outermost = [step for step in steps if step["path"].count("/") == 1]
    return outermost[-1].get("error") if outermost else None


def _notification_id(steps: list[_Step]) -> str | None:
    trigger = steps[0].get("changed_variables", {}).get("trigger") if steps else None
    if isinstance(trigger, dict) and trigger.get("platform") == "persistent_notification":
        return str(trigger["notification"]["notification_id"])
    return None
