"""Decides what a check at a set time finds. Live watching and the preview both use it."""

from collections.abc import Mapping

from homeassistant.const import STATE_UNAVAILABLE

from ...alerts.match import Match
from ...home.conditions import GAP_STATES
from ...home.values import Reading
from ...subscriptions.criteria import is_met_by, watched_value
from ...subscriptions.models import Subscription


class CheckJudge:
    """Judges one subscription's condition, and knows since when it holds. Time is an argument."""

    def __init__(self, subscription: Subscription) -> None:
        self.subscription = subscription
        # For `for_seconds`: the entities whose last value met the condition.
        self.met_since: dict[str, float] = {}

    def observe(self, entity_id: str, reading: Reading | None, since: float) -> bool:
        """Take in the reading that an entity has had since a time. Tell whether it is news.

        A drop-out neither begins nor ends the time held.
        """
        subscription = self.subscription
        if not subscription.for_seconds:
            return False
        if is_met_by(subscription, entity_id, reading):
            if entity_id in self.met_since:
                return False
            self.met_since[entity_id] = since
            return True
        if watched_value(subscription, reading) in GAP_STATES:
            return False
        return self.met_since.pop(entity_id, None) is not None

    def check(self, readings: Mapping[str, Reading | None], now: float) -> Match | None:
        """Return the match of a check of the selected entities, all of which have been observed.

        An entity with no value is listed as such, since a dead lock is not a locked one. With
        `mode=all`, one entity whose value fails the condition is enough for silence.
        """
        subscription = self.subscription
        if not subscription.names_a_value and subscription.entities.is_open:
            # `only_if` is the whole condition, and the caller judges that.
            return Match(now, subscription.event_type)
        met: dict[str, str] = {}
        without_value: dict[str, str] = {}
        for entity_id, reading in readings.items():
            value = watched_value(subscription, reading)
            if is_met_by(subscription, entity_id, reading) and self._has_held(entity_id, now):
                met[entity_id] = value or STATE_UNAVAILABLE
            elif value in GAP_STATES and not self._asks_about_gaps:
                if subscription.mode == "all" and self._began_too_late(entity_id, now):
                    return None
                without_value[entity_id] = value or STATE_UNAVAILABLE
            elif subscription.mode == "all":
                return None
        listed = met | without_value
        return Match(now, subscription.event_type, listed=listed) if listed else None

    @property
    def _asks_about_gaps(self) -> bool:
        """Tell whether `to_state` itself says which entities with no value count, and when."""
        return not GAP_STATES.isdisjoint(self.subscription.to_state_keys)

    def _began_too_late(self, entity_id: str, now: float) -> bool:
        """Tell whether an entity is known to fail, whatever it has done since it dropped out."""
        return entity_id in self.met_since and not self._has_held(entity_id, now)

    def _has_held(self, entity_id: str, now: float) -> bool:
        if not (seconds := self.subscription.for_seconds):
            return True
        since = self.met_since.get(entity_id)
        return since is not None and now - since >= seconds
