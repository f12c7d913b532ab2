"""Replays a check at set times."""

from ...home.values import Reading
from ...matching.checks.judge import CheckJudge
from ...matching.checks.watcher import schedule_of
from ...matching.conditions import why_blocked
from .base import Replay, Setting
from .past import NewReading


class CheckReplay(Replay):
    """Its past begins `for_seconds` early, so that the first check knows what has held."""

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._judge = CheckJudge(setting.subscription)
        self._schedule = schedule_of(setting.subscription)
        self._next_check = self._schedule.next_after(setting.start, setting.zone)
        self._readings: dict[str, Reading | None] = {}
        self._has_checked = False

    @property
    def had_a_chance(self) -> bool:
        """Tell whether any of its times fell in this span."""
        return self._has_checked

    def _take_reading(self, event: NewReading) -> None:
        moment, entity_id, reading = event
        self._judge.observe(entity_id, reading, since=moment)
        if reading or entity_id in self._subscription.entities.named_ids:
            self._readings[entity_id] = reading
        else:
            self._readings.pop(entity_id, None)

    def _pass_time(self, until: float) -> None:
        while (due := self._next_check) <= until:
            self._next_check = self._schedule.next_after(due, self._zone)
            if not any(start <= due < end for start, end in self._setting.outages):
                self._check(due)

    def _check(self, now: float) -> None:
        self._has_checked = True
        if why_blocked(self._subscription, now, self._zone, self._holds):
            return
        if match := self._judge.check(dict(sorted(self._readings.items())), now):
            self._report_judged(match)
