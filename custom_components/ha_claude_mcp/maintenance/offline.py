"""Knows the entities that have long been offline, and tells of those that guard the house."""

from collections.abc import Callable, Mapping
import time

from homeassistant.const import STATE_ON, STATE_UNAVAILABLE, STATE_UNKNOWN
from homeassistant.core import HomeAssistant, State

from ..alerts.match import Match, Notice
from ..common.checkpoint import Checkpoint
from ..common.storage import StoredData
from ..home.values import is_gap
from ..subscriptions.criteria import Criteria
from ..subscriptions.models import Subscription

_OFFLINE_SECONDS = 3600
# These are unavailable whenever they are switched off at the wall.
_OFTEN_OFFLINE = ("camera", "image", "light", "media_player", "remote")


class OfflineEntities:
    """A restart resets `last_changed`, so the times that matter are kept in the checkpoint."""

    def __init__(
        self,
        hass: HomeAssistant,
        checkpoint: Checkpoint,
        on_notice: Callable[[Subscription, Match], None],
    ) -> None:
        self._hass = hass
        self._checkpoint = checkpoint
        self._on_notice = on_notice
        # By entity id, when it went offline.
        self.since: dict[str, float] = {}
        # By subscription id, the entities whose present absence has been told.
        self._told: dict[str, set[str]] = {}
        checkpoint.restore(self._restore)
        checkpoint.add_part(self._as_stored)

    def look(self) -> None:
        """Bring `since` up to date."""
        before, latest = self.since, time.time() - _OFFLINE_SECONDS
        self.since = {
            state.entity_id: since
            for state in self._hass.states.async_all()
            if _is_offline(state)
            if (since := before.get(state.entity_id, state.last_changed_timestamp)) <= latest
        }
        if self.since != before:
            self._checkpoint.save_later()

    def guards(self, subscription: Subscription, entity_id: str) -> bool:
        """Tell whether a subscription counts on an entity to report trouble."""
        if subscription.is_critical:
            return True
        criteria = Criteria.now(subscription, self._hass, entity_id)
        return criteria.is_harmful(criteria.thing.alarm or STATE_ON)

    def is_missed(self, subscription: Subscription, entity_id: str) -> bool:
        """Tell whether an absence is a fault. Many sensors are unknown while there is no news."""
        is_unknown = self._hass.states.is_state(entity_id, STATE_UNKNOWN)
        return not is_unknown or self.guards(subscription, entity_id)

    def tell(self, missed: Mapping[Subscription, list[str]]) -> None:
        """Tell each subscription's people of the entities that it lacks, once for each absence."""
        before, state_of = self._told, self._hass.states.get
        away = {key: {item for item in before[key] if is_gap(state_of(item))} for key in before}
        self._told = {}
        for subscription, entity_ids in missed.items():
            told = away.get(subscription.id, set())
            # One may be back since the look, which gave way to the event loop.
            guards = (
                it for it in entity_ids if is_gap(state_of(it)) and self.guards(subscription, it)
            )
            if untold := [item for item in guards if item not in told]:
                since = min(self.since[item] for item in untold)
                listed = dict.fromkeys(untold, STATE_UNAVAILABLE)
                notice = Match(since, subscription.event_type, listed=listed, notice=Notice.OFFLINE)
                self._on_notice(subscription, notice)
            if told or untold:
                self._told[subscription.id] = told.union(untold)
        if self._told != before:
            self._checkpoint.save_soon()

    def _as_stored(self) -> StoredData:
        told = {key: sorted(items) for key, items in self._told.items()}
        return {"offline": {"since": dict(self.since), "told": told}} if self.since or told else {}

    def _restore(self, stored: StoredData) -> None:
        if part := stored.get("offline"):
            self.since = {key: float(since) for key, since in part["since"].items()}
            self._told = {key: set(items) for key, items in part["told"].items()}


def _is_offline(state: State) -> bool:
    """Tell whether an entity lacks a value. A binary sensor may say nothing until it is wet."""
    if state.state == STATE_UNKNOWN:
        return state.domain == "sensor"
    return state.state == STATE_UNAVAILABLE and state.domain not in _OFTEN_OFFLINE
