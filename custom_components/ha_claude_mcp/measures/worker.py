"""Keeps the gauges of all watches: gives them the changes and the ticks, and reads their figures.

The changes pass the feed by. They decide nothing, and only tell a gauge when to ask, so they need
none of what makes an observation costly.
"""

import asyncio
from functools import partial
from itertools import islice
import logging
import time

from homeassistant.core import (
    CALLBACK_TYPE,
    Event,
    EventStateChangedData,
    HomeAssistant,
    callback,
)
from homeassistant.helpers.event import async_track_state_change_event

from ..common.clock import Moment
from ..common.errors import RefusedError
from ..common.text import Text
from ..common.timer import DeadlineTimer
from ..const import DOMAIN
from ..home.access import AdminAccess
from ..watching.gauge import Figure, Gauge, Question, next_tick
from ..watching.supervisor import Supervisor
from ..watching.triggers.measured import Measuring
from ..watching.watch import Watch
from .reading import BehindError, async_read_figures

_LOGGER = logging.getLogger(__name__)

_QUESTIONS_A_READ = 50
# Then the database is left to others for a turn, and what has been read is told.
_SECONDS_A_READ = 0.4
# A question that has failed waits so many times as long as that took.
_REST = 20


class MeasureWorker:
    """Nothing of it is stored: after a start, every figure is read anew."""

    def __init__(self, hass: HomeAssistant, supervisor: Supervisor, *, exposed_only: bool) -> None:
        self._hass = hass
        self._supervisor = supervisor
        self._access = AdminAccess(hass, None, exposed_only)
        self._gauges: dict[str, list[Gauge]] = {}
        # Each with the ids of the subscriptions that ask it.
        self._questions: dict[Question, set[str]] = {}
        self._task: asyncio.Task[None] | None = None
        self._timer = DeadlineTimer(hass, supervisor.clock, self._tick)
        self._is_ticking = False
        self._stop_listening: CALLBACK_TYPE = lambda: None
        supervisor.on_change.append(self._note)

    def stop(self) -> None:
        """Stop listening and reading."""
        self._timer.set(None)
        self._follow({})
        if self._task:
            self._task.cancel()

    def _note(self, watch: Watch) -> None:
        if not self._is_ticking and isinstance(watch.trigger, Measuring):
            self._is_ticking, now = True, self._supervisor.clock.now()
            self._timer.set(now.steady_at(next_tick(now.wall)))

    def _follow(self, gauges: dict[str, list[Gauge]]) -> None:
        if gauges.keys() != self._gauges.keys():
            self._stop_listening()
            self._stop_listening = async_track_state_change_event(self._hass, gauges, self._take)
        self._gauges = gauges

    @callback
    def _take(self, event: Event[EventStateChangedData]) -> None:
        for gauge in self._gauges.get(event.data["entity_id"], ()):
            gauge.take(event.time_fired_timestamp, event.data["new_state"])

    def _tick(self, now: Moment) -> None:
        self._is_ticking = False
        gauges: dict[str, list[Gauge]] = {}
        for key, watch in self._supervisor.watches.items():
            if not isinstance(trigger := watch.trigger, Measuring):
                continue
            self._note(watch)
            for entity_id, gauge in trigger.gauges.items():
                gauges.setdefault(entity_id, []).append(gauge)
            for question in watch.questions(now, self._hass.states.get):
                self._questions.setdefault(question, set()).add(key)
        self._follow(gauges)
        if self._questions and (self._task is None or self._task.done()):
            self._task = self._hass.async_create_background_task(
                self._async_work(), f"{DOMAIN} measures", eager_start=False
            )

    async def _async_work(self) -> None:
        while questions := list(islice(self._questions, _QUESTIONS_A_READ)):
            figures = await self._async_read(questions)
            _LOGGER.debug("Read %d figures", len(figures))
            for question, figure in zip(questions, figures, strict=False):
                for key in self._questions.pop(question):
                    self._supervisor.run(key, partial(_deliver, question, figure))
            await asyncio.sleep(0)

    async def _async_read(self, questions: list[Question]) -> list[Figure]:
        """Answer at least the first. Any one of several may be at fault, so that is read alone."""
        started = time.monotonic()
        try:
            return await async_read_figures(self._access, questions, seconds=_SECONDS_A_READ)
        except BehindError as err:
            return [Figure(lack=str(err), has_failed=True, good_until=0)] * len(questions)
        except RefusedError as err:
            lack = str(err)
        except Exception:
            lack = Text("measure.failed")
            if len(questions) == 1:
                _LOGGER.exception("Unexpected error in reading a figure")
        if len(questions) > 1:
            return await self._async_read(questions[:1])
        good_until = time.time() + _REST * (time.monotonic() - started)
        return [Figure(lack=lack, has_failed=True, good_until=good_until)]


def _deliver(question: Question, figure: Figure, watch: Watch, now: Moment) -> None:
    if isinstance(watch.trigger, Measuring):
        watch.trigger.answer(question, figure, now)
        watch.advance(now)
