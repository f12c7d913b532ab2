"""A timer that is set by the time at which it should ring."""

from collections.abc import Callable
from datetime import datetime
import time

from homeassistant.core import CALLBACK_TYPE, HomeAssistant, callback
from homeassistant.helpers.event import async_call_later


class Alarm:
    """Calls back with the time, which is never before the time it was set for."""

    def __init__(self, hass: HomeAssistant, ring: Callable[[float], None]) -> None:
        self._hass = hass
        self._ring = ring
        self._moment: float | None = None
        self._cancel: CALLBACK_TYPE | None = None

    @callback
    def set(self, moment: float | None) -> None:
        """Ring at a moment in place of any other, or with None not at all."""
        if moment == self._moment:
            return
        if self._cancel:
            self._cancel()
        self._moment, self._cancel = moment, None
        if moment is not None:
            self._cancel = async_call_later(self._hass, max(0, moment - time.time()), self._on_time)

    @callback
    def _on_time(self, _now: datetime) -> None:
        now = max(time.time(), self._moment or 0)
        self._moment = self._cancel = None
        # By then what waits may have been saved, and would be sent again after the restart.
        if not self._hass.is_stopping:
            self._ring(now)
