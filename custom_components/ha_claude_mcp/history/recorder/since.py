"""Finds since when a state has held. The history API cannot search backwards."""

from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import ColumnElement, select

from homeassistant.components.recorder import is_entity_recorded
from homeassistant.components.recorder.db_schema import States
from homeassistant.helpers.recorder import get_instance, session_scope

from ...home.conditions import GAP_STATES
from ..records import Row, Since
from .executor import Budget
from .runs import RESTART_SECONDS, Runs
from .states import StatesReader

_IS_VALID = States.state.not_in(sorted(GAP_STATES))


class TimedState(NamedTuple):
    """A recorded state, and when its row was written."""

    time: float
    state: str


class StateFinder:
    """Finds single rows of one entity. Blocks, so it belongs on a database worker."""

    def __init__(self, budget: Budget, entity_id: str) -> None:
        self._budget = budget
        self._entity_id = entity_id

    def since(self, moment: float) -> Since | None:
        """Return the state just before a moment, and when it began.

        A valid state lasts through restarts and drop-outs, and a gap through restarts.
        """
        if (last := self.last(before=moment)) is None:
            return None
        if last.state in GAP_STATES:
            other = self._last_report(before=moment)
            same = []
        else:
            other = self.last(_IS_VALID, States.state != last.state, before=moment)
            same = [States.state == last.state]
        later = [States.last_updated_ts > other.time] if other else []
        first = self._find(*same, *later, States.last_updated_ts < moment, newest=False) or last
        return Since(state=last.state, time=first.time, may_be_earlier=other is None)

    def first(self, start: float, end: float) -> TimedState | None:
        """Return the first row of [start, end)."""
        time = States.last_updated_ts
        return self._find(time >= start, time < end, newest=False)

    def last(self, *tests: ColumnElement[bool], before: float) -> TimedState | None:
        """Return the last row before a moment that passes the tests."""
        return self._find(*tests, States.last_updated_ts < before, newest=True)

    def _last_report(self, *, before: float) -> TimedState | None:
        """Return the last valid row, other than an old value that a restart briefly restored."""
        report = self.last(_IS_VALID, before=before)
        while report and (restart := Runs.of(self._budget).restart_before(report.time)):
            earlier = self.last(_IS_VALID, before=restart)
            if not earlier or earlier.state != report.state:
                break
            was_in_gap = self.last(before=restart) != earlier
            then = self.last(before=min(before, restart + RESTART_SECONDS))
            if not was_in_gap or then == report:
                break
            report = earlier
        return report

    def _find(self, *tests: ColumnElement[bool], newest: bool) -> TimedState | None:
        hass, time = self._budget.hass, States.last_updated_ts
        with session_scope(hass=hass, read_only=True) as session:
            ids = get_instance(hass).states_meta_manager
            if (metadata_id := ids.get(self._entity_id, session, from_recorder=False)) is None:
                return None
            row = session.execute(
                select(time, States.state)
                .where(States.metadata_id == metadata_id, *tests)
                .order_by(time.desc() if newest else time)
                .limit(1)
            ).first()
        self._budget.spend(1)
        return TimedState(row[0], row[1] or "") if row else None


def read_last_values(budget: Budget, before: Mapping[str, float]) -> dict[str, Row]:
    """Return the last valid row that each entity had before its time, if it is still recorded."""
    rows = {}
    for entity_id, moment in before.items():
        if not is_entity_recorded(budget.hass, entity_id):
            continue
        last = StateFinder(budget, entity_id).last(_IS_VALID, before=moment)
        if last and (row := StatesReader(budget, entity_id).at(last.time)):
            rows[entity_id] = row
    return rows
