"""`entity_silent`: an entity has not reported for `for_seconds`.

Reports are too many to follow. So each entity has a hold from its last known report, and is asked
again when that is complete. Only an entity whose silence has been told is listened to.
"""

from dataclasses import replace
from datetime import datetime

from ...alerts.match import NO_EVENT, Match
from ...common.clock import Moment
from ...common.text import Reader
from ...subscriptions.models import Subscription
from ..observation import Interest, LastReport, Observation
from .base import Trigger, TriggerState
from .episode import Episode, Phase


class Silence(Trigger[TriggerState]):
    """In a firing episode, `began` is the timestamp of the last report."""

    state_type = TriggerState

    @classmethod
    def sample(
        cls, _subscription: Subscription, blank: Match, wanted: dict[str, str], _reader: Reader
    ) -> Match:
        """Make up a match for a test message."""
        if not wanted:
            return replace(blank, event_type=NO_EVENT)
        return replace(blank, entity_id=next(iter(wanted)))

    @property
    def interest(self) -> Interest:
        """Return what it follows: no change of value, only entities that come and go."""
        subscription = self.subscription
        return Interest(
            subscription.entity_filter, subscription.entities, states=(), needs_past=False
        )

    def _take(self, observation: Observation) -> None:
        """Take an observation, which may be a report."""
        entity_id, now = observation.entity_id, observation.now
        episode = self._episodes.get(entity_id)
        is_firing = episode is not None and episode.phase is Phase.FIRING
        if (report := self._home.last_report(entity_id, is_awaited=is_firing)) is None:
            return
        if episode and is_firing:
            if episode.began is None and self._is_overdue(report, now):
                # It was adopted, and is still silent for long enough.
                episode = self._episodes[entity_id] = Episode(Phase.FIRING, report.at)
            if episode.began == report.at:
                return
            if episode.began is None:
                self._owner.close(entity_id)
            else:
                self._log(entity_id, "the silence ended")
                self._owner.resolve(Match(now.wall, self.subscription.event_type, entity_id), now)
        self._wait_from(entity_id, report, now)

    def _episodes_to_store(self) -> dict[str, Episode]:
        """Return the silences that have been told. The holds follow from the last reports."""
        return {key: it for key, it in self._episodes.items() if it.phase is Phase.FIRING}

    def _wait_from(self, entity_id: str, report: LastReport, now: Moment) -> None:
        if (episode := self._episodes.get(entity_id)) and episode.phase is Phase.FIRING:
            self._end(entity_id)
        began = now.steady - (now.wall - report.silent_from)
        self._episodes[entity_id] = Episode(Phase.PENDING, began)
        self._reconsider(entity_id)

    def _gate_status(self, now: Moment) -> object:
        return self._owner.gate.why_closed(now.wall), self._home.start_up_ends is None

    def _complete(self, key: str, _episode: Episode, now: Moment) -> bool:
        subscription = self.subscription
        if self._home.start_up_ends is not None:
            return False
        report = self._home.last_report(key)
        # One that is named and has vanished is silent too.
        is_gone = self._home.reading(key) is None and key not in subscription.entities.named_ids
        if report is None or is_gone:
            self._episodes.pop(key)
        elif not self._is_overdue(report, now):
            self._wait_from(key, report, now)
        elif reason := self._owner.gate.why_closed(now.wall):
            self._log(key, f"no match: {reason}")
            return False
        else:
            self._set_phase(key, Phase.FIRING, report.at)
            self._home.last_report(key, is_awaited=True)
            last = datetime.fromtimestamp(report.at, self._home.zone).isoformat(timespec="seconds")
            details = {"last_report": last}
            self._owner.fire(Match(now.wall, subscription.event_type, key, details=details), now)
        return True

    def _is_overdue(self, report: LastReport, now: Moment) -> bool:
        # With a margin, or rounding could begin the same hold again and again.
        return report.silent_from + self.subscription.for_seconds <= now.wall + 0.001
