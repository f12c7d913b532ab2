"""A timer for one deadline that can be moved."""

from collections.abc import Callable
from datetime import datetime

from homeassistant.core import CALLBACK_TYPE, HassJob, HomeAssistant, callback
from homeassistant.helpers.event import async_call_later

from .clock import Moment, SteadyClock


class DeadlineTimer:
    """Calls `on_due` with the current time, which is never before the deadline."""

    def __init__(
        self, hass: HomeAssistant, clock: SteadyClock, on_due: Callable[[Moment], None]
    ) -> None:
        self._hass = hass
        self._clock = clock
        self._on_due = on_due
        self._deadline: float | None = None
        self._cancel: CALLBACK_TYPE | None = None

    @callback
    def set(self, deadline: float | None) -> None:
        """Replace the deadline, which is a steady time. None cancels it."""
        if deadline == self._deadline:
            return
        if self._cancel:
            self._cancel()
        self._deadline, self._cancel = deadline, None
        if deadline is not None:
            delay = max(0, deadline - self._clock.now().steady)
            job = HassJob(self._on_time, cancel_on_shutdown=True)
            self._cancel = async_call_later(self._hass, delay, job)

    @callback
    def _on_time(self, _now: datetime) -> None:
        now = self._clock.now()
        steady = max(now.steady, self._deadline or 0)
        self._deadline = self._cancel = None
        self._on_due(Moment(steady, now.wall_at(steady)))
