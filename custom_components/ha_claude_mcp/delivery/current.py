"""How things stand by the time that a late message goes."""

from collections.abc import Mapping

from ..alerts.match import Match, Notice
from ..alerts.message import MatchBatch
from ..alerts.policy import Alert
from ..subscriptions.models import Subscription
from ..watching.watch import Watch
from .notification import Notification


class Present:
    """Asks the watches."""

    def __init__(self, watches: Mapping[str, Watch]) -> None:
        self.watches = watches

    def updated(self, subscription: Subscription, batch: MatchBatch) -> MatchBatch:
        """Return a batch whose items say whether they are over, and where their value is now."""
        watch = self.watches.get(subscription.id)
        return watch.with_present(batch) if watch else batch

    def active_alerts(self, notification: Notification) -> list[Alert]:
        """Return a message's alerts that still last, without any that have begun anew."""
        batch = notification.batch
        if (watch := self.watches.get(notification.subscription.id)) is None:
            return []
        times = dict.fromkeys(batch.others, notification.created_at)
        times |= {item.match.key: item.match.time for item in batch.items if not item.match.notice}
        alerts = filter(None, map(watch.policy.alerts.get, times))
        return [item for item in alerts if item.end is None and item.match.time <= times[item.key]]

    def still_clear(self, all_clear: Notification) -> MatchBatch | None:
        """Return an all-clear without what has begun again and has had its alert."""
        batch, watch = all_clear.batch, self.watches.get(all_clear.subscription.id)
        active = watch.policy.active if watch else []
        if not (again := batch.keys & {item.key for item in active if item.told_at is not None}):
            return batch
        items = [item for item in batch.items if item.key not in again]
        others = [item for item in batch.others if item not in again]
        return MatchBatch(items, batch.count - len(again), others) if items else None

    def still_offline(self, notification: Notification) -> Match | None:
        """Return a notice of offline entities without those that are back. None for any other."""
        match, watch = (
            notification.batch.first_match,
            self.watches.get(notification.subscription.id),
        )
        return watch.as_of_now(match) if watch and match.notice is Notice.OFFLINE else None
