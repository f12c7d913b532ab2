"""How things stand by the time that a held-back or late message goes."""

from dataclasses import replace
import time

from homeassistant.core import HomeAssistant

from ..alerts.match import Match, Notice
from ..alerts.message import CountedMatch, MatchBatch
from ..alerts.redaction import redact_match
from ..home.access import is_exposed
from ..home.conditions import GAP_STATES, state_key
from ..home.values import is_gap
from ..subscriptions.criteria import Criteria, watched_value
from ..subscriptions.models import Subscription
from ..subscriptions.triggers import PRESSED_DOMAINS, ChangeTrigger
from .alerts.book import MAX_ALERTS, Alert, AlertBook
from .alerts.ends import lasts
from .notification import Notification


class Present:
    """Asks the entities, and the books of alerts."""

    def __init__(self, hass: HomeAssistant, *, exposed_only: bool) -> None:
        self._hass = hass
        self._exposed_only = exposed_only
        # By subscription id. `Alerts` keeps them.
        self.books: dict[str, AlertBook] = {}

    def updated(self, subscription: Subscription, batch: MatchBatch) -> MatchBatch:
        """Return a batch whose items say whether they are over, and where their value is now."""
        items = [self._updated(subscription, item) for item in batch.items]
        return replace(batch, items=items)

    def active_alerts(self, notification: Notification) -> list[Alert]:
        """Return a message's alerts that still last, without any that have begun anew."""
        batch = notification.batch
        if (book := self.books.get(notification.subscription.id)) is None:
            return []
        times = dict.fromkeys(batch.others, notification.created_at)
        for match in (item.match for item in batch.items if not item.match.notice):
            times[match.entity_id or ""] = match.time
        alerts = filter(None, map(book.alerts.get, times))
        return [item for item in alerts if item.end is None and item.match.time <= times[item.key]]

    def still_clear(self, all_clear: Notification) -> MatchBatch | None:
        """Return an all-clear without what has begun again and has had its alert."""
        batch, book = all_clear.batch, self.books.get(all_clear.subscription.id)
        told = {item.key for item in book.active if item.told_at is not None} if book else set()
        if not (again := batch.keys & told):
            return batch
        items = [item for item in batch.items if item.key not in again]
        others = [item for item in batch.others if item not in again]
        return MatchBatch(items, batch.count - len(again), others) if items else None

    def still_offline(self, match: Match) -> Match | None:
        """Return a notice of offline entities without those that are back. None for any other."""
        if match.notice is not Notice.OFFLINE:
            return None
        state_of = self._hass.states.get
        listed = {key: value for key, value in match.listed.items() if is_gap(state_of(key))}
        return replace(match, listed=listed) if listed else None

    def _updated(self, subscription: Subscription, item: CountedMatch) -> CountedMatch:
        match = item.match
        return replace(
            item,
            current=self._other_value(subscription, match),
            has_ended=lasts(subscription, match) and self._has_ended(subscription, match),
        )

    def _other_value(self, subscription: Subscription, match: Match) -> str | None:
        entity_id = match.entity_id
        if match.new is None or entity_id is None or entity_id.startswith(PRESSED_DOMAINS):
            return None
        if not self._may_read(entity_id) or (state := self._hass.states.get(entity_id)) is None:
            return None
        latest = replace(match, new=watched_value(subscription, state))
        value = str(redact_match(self._hass, latest, self._may_read).new)
        return None if state_key(value) == state_key(match.new) else value

    def _has_ended(self, subscription: Subscription, match: Match) -> bool:
        key = match.entity_id or ""
        if key and not self._may_read(key):
            return False
        if isinstance(subscription.trigger, ChangeTrigger):
            state = self._hass.states.get(key)
            value = watched_value(subscription, state)
            is_met = Criteria.of(subscription, key, state).goes_on(
                value, was_trouble=match.is_trouble
            )
            return not is_met and value not in GAP_STATES
        book = self.books.get(subscription.id)
        if book is None:
            return False
        if alert := book.alerts.get(key):
            return alert.end is not None
        # A full book and the expiry lose an alert too, which says nothing of its end.
        return len(book.alerts) < MAX_ALERTS and not subscription.has_expired(time.time())

    def _may_read(self, entity_id: str) -> bool:
        return not self._exposed_only or is_exposed(self._hass, entity_id)
