"""Computes the briefings that watches owe, one after another."""

import asyncio
from functools import partial

from homeassistant.core import HomeAssistant

from ..alerts.briefing import Briefing
from ..common.clock import Moment
from ..const import DOMAIN
from ..home.access import AdminAccess
from ..watching.supervisor import Supervisor
from ..watching.triggers.scheduled import DailyBriefing
from ..watching.watch import Watch
from .compose import async_compose

# The entities and the start. They decide the facts, so equal briefings share one reading.
type _Question = tuple[frozenset[str], float]


class BriefingWorker:
    """What is owed is in the checkpoint, so a run that is cut off leaves it to the next."""

    def __init__(self, hass: HomeAssistant, supervisor: Supervisor, *, exposed_only: bool) -> None:
        self._hass = hass
        self._supervisor = supervisor
        self._access = AdminAccess(hass, None, exposed_only)
        self._owing: dict[Watch, None] = {}
        self._task: asyncio.Task[None] | None = None
        supervisor.on_change.append(self._note)

    def stop(self) -> None:
        """Stop computing."""
        if self._task:
            self._task.cancel()

    def _note(self, watch: Watch) -> None:
        if self._question(watch):
            self._owing[watch] = None
            if self._task is None or self._task.done():
                self._task = self._hass.async_create_background_task(
                    self._async_work(), f"{DOMAIN} briefings", eager_start=False
                )

    def _question(self, watch: Watch) -> _Question | None:
        # Entities that are not up yet, or that a shutdown takes down, are no news.
        if not isinstance(watch.trigger, DailyBriefing) or watch.home.start_up_ends is not None:
            return None
        start = watch.trigger.owed_from
        return None if start is None else (frozenset(watch.subscription.entity_filter), start)

    async def _async_work(self) -> None:
        while self._owing:
            first = next(iter(self._owing))
            if question := self._question(first):
                briefing = await async_compose(self._access, first.subscription, question[1])
                for watch in [item for item in self._owing if self._question(item) == question]:
                    del self._owing[watch]
                    deliver = partial(self._deliver, question, briefing)
                    self._supervisor.run(watch.subscription.id, deliver)
            else:
                del self._owing[first]

    def _deliver(self, question: _Question, briefing: Briefing, watch: Watch, now: Moment) -> None:
        if isinstance(watch.trigger, DailyBriefing) and self._question(watch) == question:
            watch.trigger.deliver(briefing, now)
