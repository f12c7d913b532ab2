"""Finds when Home Assistant was running. The recorder has no call for its runs."""

from bisect import bisect_left, bisect_right
from itertools import pairwise
import math

from sqlalchemy import func, lambda_stmt, select
from sqlalchemy.orm import Session

from homeassistant.core import HomeAssistant
from homeassistant.util.hass_dict import HassKey

from ...common.internals import Feature, core_imports, internals
from ...const import DOMAIN
from ..archive.reader import ArchiveReader
from ..records import Stretch
from .executor import Budget

with core_imports(Feature.HISTORY):
    from homeassistant.components.recorder.db_schema import (
        Events,
        RecorderRuns,
        States,
        StatisticsShortTerm,
    )
    from homeassistant.components.recorder.models import process_timestamp
    from homeassistant.helpers.recorder import get_instance, session_scope


# An ordinary restart takes less, and the values from before it are taken to hold.
RESTART_SECONDS = 600

_RUNS: HassKey[Runs] = HassKey(f"{DOMAIN}.runs")


class Runs:
    """The recorder's runs and the archive's, for all questions. Blocks, so use a worker."""

    @internals(Feature.HISTORY)
    def __init__(self, hass: HomeAssistant, archive: ArchiveReader) -> None:
        self._hass = hass
        self._version = _version(hass), archive.generation
        with session_scope(hass=hass, read_only=True) as session:
            rows = session.connection().execute(
                lambda_stmt(
                    lambda: select(
                        RecorderRuns.start, RecorderRuns.end, RecorderRuns.closed_incorrect
                    ).order_by(RecorderRuns.start)
                )
            )
            runs = [
                (
                    process_timestamp(start).timestamp(),
                    process_timestamp(end).timestamp() if end and not crashed else None,
                )
                for start, end, crashed in rows
            ]
        archived = archive.directory.runs if archive.directory else {}
        runs = sorted(
            (archived | {start: archived.get(start) or end for start, end in runs}).items()
        )
        self.starts: list[float] = [start for start, _ in runs]
        self._runs = list(map(Stretch._make, pairwise([*self.starts, math.inf])))
        # By the run's start. A crashed run's own end is only the next start, so it is left out.
        self._stops: dict[float, float] = {start: end for start, end in runs if end}

    @classmethod
    def of(cls, budget: Budget) -> Runs:
        """Return the runs as they stand, reading them only if they may have changed."""
        if (runs := budget.shared.get(_RUNS)) is None:
            hass, archive = budget.hass, ArchiveReader.of(budget)
            runs = hass.data.get(_RUNS)
            if runs is None or runs._version != (_version(hass), archive.generation):
                runs = hass.data[_RUNS] = cls(hass, archive)
            budget.shared[_RUNS] = runs
        return runs

    def restart_before(self, moment: float) -> float | None:
        """Return when Home Assistant restarted, if it was still loading entities at a moment."""
        index = bisect_right(self.starts, moment) - 1
        is_loading = index > 0 and moment - self.starts[index] < RESTART_SECONDS
        return self.starts[index] if is_loading else None

    def between_starts(self, start: float, end: float) -> list[Stretch]:
        """Return, for each run that touches [start, end), the time from its start to the next."""
        first = max(bisect_right(self.starts, start) - 1, 0)
        return self._runs[first : bisect_left(self.starts, end)]

    def outages(self, start: float, end: float) -> list[Stretch]:
        """Return the parts of [start, end) in which Home Assistant was off, restarts aside."""
        ended = [run for run in self.between_starts(start, end) if run.end < math.inf]
        stops = [Stretch(self._stop(run), run.end) for run in ended]
        parts = [stop.within(start, end) for stop in stops if stop.seconds > RESTART_SECONDS]
        return [part for part in parts if part.seconds > 0]

    def stops(self) -> dict[float, float | None]:
        """Return when each run stopped, by its start. The present one has not."""
        return {run.start: self._stop(run) if run.end < math.inf else None for run in self._runs}

    def _stop(self, run: Stretch) -> float:
        if run.start not in self._stops:
            with (
                internals(Feature.HISTORY),
                session_scope(hass=self._hass, read_only=True) as session,
            ):
                last = _last_recorded(session, before=run.end)
            # If all that it recorded is purged, nothing tells when it crashed.
            self._stops[run.start] = run.end if last is None else max(run.start, last)
        return self._stops[run.start]


@internals(Feature.HISTORY)
def _version(hass: HomeAssistant) -> tuple[object, ...]:
    """Return what changes whenever the runs do: at a start, a new database or a purge."""
    recorder = get_instance(hass)
    runs = recorder.recorder_runs_manager
    return runs.recording_start, runs.active, recorder.states_manager.oldest_ts


def _last_recorded(session: Session, *, before: float) -> float | None:
    """Return the last moment at which the recorder is known to have been at work."""
    times = [
        session.scalar(select(func.max(column)).where(column < before))
        for column in (States.last_updated_ts, Events.time_fired_ts)
    ]
    last: float | None = max(filter(None, times), default=None)
    if last is None or before - last <= RESTART_SECONDS:
        return last
    # A quiet house still writes statistics every five minutes. Those of one sensor will do.
    table = StatisticsShortTerm
    is_near = table.start_ts.between(last - RESTART_SECONDS, before)
    one_sensor = select(table.metadata_id).where(is_near).order_by(table.start_ts).limit(1)
    written = session.scalar(
        select(func.max(table.created_ts)).where(
            table.metadata_id == one_sensor.correlate(None).scalar_subquery(),
            is_near,
            # The next start fills the outage with statistics.
            table.created_ts < before,
        )
    )
    return max(last, written or last)
