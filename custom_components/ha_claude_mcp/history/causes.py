"""Finds who or what is behind the recorded changes and runs of one page."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import batched

from homeassistant.core import State

from ..common.codec import decode
from ..common.internals import FeatureError
from ..home.access import Access
from ..home.cause import UNNAMED, Cause, CauseNames, names_by_user, short_name
from ..home.particulars import DOMAINS_WITH_CHANGED_BY, DOMAINS_WITH_PARTICULARS, particulars_text
from .archive.reader import ArchiveReader
from .doers import Activities, Doers
from .recorder.events import (
    ChangeKey,
    RunEvent,
    read_contexts,
    read_users_of,
    unrecorded_run_domains,
)
from .recorder.executor import Budget
from .recorder.states import StatesReader
from .records import Row
from .window import TICK

_ENTITIES_PER_TURN = 250
_AUTOMATIONS_UNRECORDED = (
    "The recorder is set to leave out runs of automations (the event automation_triggered, or "
    "their entities), so by cannot name them."
)
_SCRIPTS_UNRECORDED = (
    "The recorder is set to leave out runs of scripts (the event script_started, or their "
    "entities), so by may name only who or what started a script."
)
_TOO_MANY_RUNS = (
    "Scripts ran too often to follow them all, so by may be null or incomplete in later rows. "
    "Ask about a shorter window."
)


@dataclass(frozen=True, slots=True, kw_only=True)
class KnownNames:
    """What a worker needs to know of the home and of the caller."""

    names: CauseNames
    # By the account's id. Only those that the caller may see.
    users: dict[str, str]
    scenes: dict[str, State]
    unrecorded_domains: set[str]


async def async_known_names(access: Access) -> KnownNames:
    """Take a snapshot of the names that a caller may see."""
    hass = access.hass
    sees_everything = access.reads_everything
    visible: dict[str, State] = {}
    for states in batched(hass.states.async_all(), _ENTITIES_PER_TURN, strict=False):
        visible |= {
            s.entity_id: s for s in states if sees_everything or access.may_read(s.entity_id)
        }
        await asyncio.sleep(0)
    accounts = await hass.auth.async_get_users() if access.is_admin and sees_everything else []
    persons = (state for state in hass.states.async_all("person") if state.entity_id in visible)
    return KnownNames(
        names=CauseNames(visible_state=visible.get, sees_everything=sees_everything),
        users={user.id: short_name(user.name or UNNAMED) for user in accounts}
        | names_by_user(persons),
        scenes={state.entity_id: state for state in hass.states.async_all("scene")},
        unrecorded_domains=unrecorded_run_domains(hass),
    )


class CauseFinder:
    """Answers for a page of rows with a few queries. Blocks, so it belongs on a database worker."""

    def __init__(self, budget: Budget, known: KnownNames) -> None:
        self._budget = budget
        self._known = known
        self._names = known.names
        # What the reply must say about the causes that were asked for so far.
        self.notes: list[str] = []

    def of_changes(self, changes: Sequence[ChangeKey]) -> list[Cause | None]:
        """Return the cause of each (entity id, time of its row), or None if it is not known."""
        try:
            found = self._of_changes(changes) if changes else []
        except FeatureError as err:
            self._note(f"by is not known. {err}")
            found = [None] * len(changes)
        causes = dict(zip(changes, found, strict=True))
        for change, old, new in self._rows_of(changes, DOMAINS_WITH_CHANGED_BY):
            causes[change] = self._names.with_changed_by(causes[change], change[0], old, new)
        return [causes[change] for change in changes]

    def particulars(self, changes: Sequence[ChangeKey]) -> dict[ChangeKey, str]:
        """Return what devices said with some changes, such as an alarm's open sensors."""
        return {
            change: particulars_text(change[0], new, self._names.may_read)
            for change, _, new in self._rows_of(changes, DOMAINS_WITH_PARTICULARS)
        }

    def _rows_of(
        self, changes: Sequence[ChangeKey], domains: Collection[str]
    ) -> Iterator[tuple[ChangeKey, Row | None, Row]]:
        """Yield the changes in some domains, each with the row before it and its own."""
        times: dict[str, set[float]] = defaultdict(set)
        for entity_id, time in changes:
            if entity_id.partition(".")[0] in domains:
                times[entity_id].add(time)
        for entity_id, of_one in times.items():
            waiting = sorted(of_one, reverse=True)
            reader = StatesReader(self._budget, entity_id)
            start, end = waiting[-1] - TICK, waiting[0] + 2 * TICK
            old = reader.before(start)
            for time, row in reader.rows(start, end, attributes=True):
                while waiting and waiting[-1] <= time + TICK:
                    if (moment := waiting.pop()) >= time - TICK:
                        yield (entity_id, moment), old, row
                old = row

    def _of_changes(self, changes: Sequence[ChangeKey]) -> list[Cause | None]:
        # The archive comes first, as a purge may have parted a change from the run behind it.
        archive = ArchiveReader.of(self._budget)
        doers = {
            change: decode(Doers, stored)
            for change in changes
            if (stored := archive.cause(*change)) is not None
        }
        contexts = read_contexts(self._budget, set(changes) - doers.keys())
        activities = self._activities({context.id for context in contexts.values()})
        for change, context in contexts.items():
            doers[change] = activities.doers(context.id, context.user_id, *change)
        causes = [self._named(doers.get(change, Doers())) for change in changes]
        self._note_unrecorded(causes)
        return causes

    def of_runs(self, runs: Sequence[RunEvent]) -> list[Cause | None]:
        """Return what started each run: its trigger, or whoever called it."""
        callers = [_calling_context(run) for run in runs]
        activities = self._activities(set(filter(None, callers)))
        parents = {run.parent_id for run in runs if run.is_automation and not run.source}
        users = read_users_of(self._budget, set(filter(None, parents)))
        causes: list[Cause | None] = []
        for run, caller in zip(runs, callers, strict=True):
            if caller is None:
                trigger = self.trigger_of(run.entity_id, run.source)
                causes.append(Cause(trigger=trigger) if trigger else None)
            else:
                user_id = users.get(caller) if run.is_automation else run.user_id
                causes.append(
                    self._named(activities.doers(caller, user_id, run.entity_id, run.time))
                )
        self._note_unrecorded(causes)
        return causes

    def trigger_of(self, automation_id: str, source: str | None) -> str | None:
        """Return as much of core's description of a trigger as the caller may see."""
        return self._names.trigger(automation_id, source)

    def _activities(self, context_ids: Collection[str]) -> Activities:
        activities = Activities(self._budget, context_ids, self._known.scenes)
        if not activities.is_complete:
            self._note(_TOO_MANY_RUNS)
        return activities

    def _named(self, doers: Doers) -> Cause | None:
        """Return a cause in the names that the caller may see."""
        if doers == Doers():
            return None

        def name(entity_id: str | None, name_then: str | None = None) -> str | None:
            return self._names.entity(entity_id, name_then) if entity_id else None

        return Cause(
            person=self._known.users.get(doers.user_id, UNNAMED) if doers.user_id else None,
            automation=name(doers.automation_id, doers.automation_name),
            script=name(doers.script_id, doers.script_name),
            scene=name(doers.scene_id),
            trigger=doers.automation_id and self.trigger_of(doers.automation_id, doers.source),
        )

    def _note_unrecorded(self, causes: list[Cause | None]) -> None:
        unrecorded = self._known.unrecorded_domains
        lacks_origin = any(
            not cause or cause.person is cause.automation is None for cause in causes
        )
        if "automation" in unrecorded and lacks_origin:
            self._note(_AUTOMATIONS_UNRECORDED)
        if "script" in unrecorded and any(causes):
            self._note(_SCRIPTS_UNRECORDED)

    def _note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)


def _calling_context(run: RunEvent) -> str | None:
    """Return the context of the call that started a run. A trigger is no call."""
    if not run.is_automation:
        return run.context_id
    return None if run.source else run.parent_id
