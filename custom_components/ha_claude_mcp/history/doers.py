"""Finds who or what acted in a recorded context. It gives ids, and `causes.py` their names."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from homeassistant.const import STATE_ON
from homeassistant.core import State

from ..home.cause import scene_sets
from .recorder.events import MOST_ROWS, ContextRow, RunEvent, read_runs_in, read_steps_in
from .recorder.executor import Budget

# An entity keeps the context of a call for this long.
_CONTEXT_SECONDS = 5


@dataclass(frozen=True, slots=True, kw_only=True)
class Doers:
    """All that took part in a change, whoever may know of it. The archive stores this."""

    user_id: str | None = None
    automation_id: str | None = None
    # Names are as they were then.
    automation_name: str | None = None
    # What triggered the automation, in core's words.
    source: str | None = None
    script_id: str | None = None
    script_name: str | None = None
    scene_id: str | None = None


@dataclass(slots=True)
class _Activity:
    """What ran in one context, oldest first. A script shares the context of its caller."""

    runs: list[RunEvent] = field(default_factory=list)
    steps: list[ContextRow] = field(default_factory=list)


class Activities:
    """What ran in some contexts. Blocks while it is made, so it belongs on a database worker."""

    def __init__(
        self, budget: Budget, context_ids: Collection[str], scenes: Mapping[str, State]
    ) -> None:
        self._scenes = scenes
        self._by_context: dict[str | None, _Activity] = defaultdict(_Activity)
        runs = read_runs_in(budget, context_ids)
        steps = read_steps_in(budget, context_ids)
        self.is_complete = MOST_ROWS not in (len(runs), len(steps))
        for run in runs:
            self._by_context[run.context_id].runs.append(run)
        # With some rows missing, a script that has ended would seem to be running.
        for step in steps if len(steps) < MOST_ROWS else ():
            self._by_context[step.context_id].steps.append(step)

    def doers(self, context_id: str, user_id: str | None, entity_id: str, time: float) -> Doers:
        """Return what is behind the doing of an entity at a time, in a context."""
        activity = self._by_context[context_id]
        runs = [run for run in activity.runs if run.time <= time and run.entity_id != entity_id]
        steps = [step for step in activity.steps if step.time <= time]
        automation = runs[0] if runs and runs[0].is_automation else None
        # With no user, the context may be that of an automation whose run was not recorded.
        is_called = runs and user_id and not automation
        script = runs[0] if is_called else _running_script(runs, steps)
        return Doers(
            user_id=None if automation else user_id,
            automation_id=automation.entity_id if automation else None,
            automation_name=automation.name if automation else None,
            source=automation.source if automation else None,
            script_id=script.entity_id if script else None,
            script_name=script.name if script else None,
            scene_id=self._scene(steps, entity_id, time),
        )

    def _scene(self, steps: list[ContextRow], entity_id: str, time: float) -> str | None:
        for step in reversed(steps):
            if time - step.time > _CONTEXT_SECONDS:
                break
            if scene_sets(self._scenes.get(step.entity_id), entity_id):
                return step.entity_id
        return None


def _running_script(runs: list[RunEvent], steps: list[ContextRow]) -> RunEvent | None:
    """Return the script that started last, of those that have not ended."""
    states = {step.entity_id: step.state for step in steps}
    scripts = (run for run in reversed(runs) if not run.is_automation)
    return next((run for run in scripts if states.get(run.entity_id) == STATE_ON), None)
