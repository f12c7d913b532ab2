"""Every operation on subscriptions: the one way in for the tool, the switch and the UI."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from math import inf
import time
from typing import Any

from homeassistant.core import CALLBACK_TYPE, HomeAssistant

from .alerts.health import Health
from .alerts.limits import MESSAGES_PER_MINUTE
from .alerts.match import Match
from .briefing.compose import async_compose
from .common.checkpoint import Checkpoint
from .common.errors import RefusedError, quote
from .common.text import EntityId, Text
from .delivery.notification import Notification
from .delivery.pipeline import Pipeline
from .home.access import Access
from .home.catalog import Catalog
from .options import Options
from .review.checks import watched_entities
from .review.recipients import meant_recipients, missing_targets, require_recipients
from .review.sample import sample_match
from .review.settled import async_settled
from .subscriptions.kinds import TriggerKind
from .subscriptions.models import UNSAVED_ID, Changes, Subscription, as_stored
from .subscriptions.schema import read_record
from .subscriptions.store import EventSubscriptionStore
from .watching.supervisor import Supervisor
from .watching.triggers.measured import Measuring


class UnknownSubscriptionError(RefusedError):
    """An id is not, or no longer, in the store."""

    def __init__(self, subscription_id: str) -> None:
        super().__init__(Text("manage.unknown_id", subscription_id=quote(subscription_id)))


class ExpiredError(RefusedError):
    """A subscription cannot be enabled, because its time is over."""

    def __init__(self, subscription: Subscription) -> None:
        super().__init__(
            Text("manage.expired", label=subscription.label, expires_at=subscription.expires_at)
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class ActiveAlert:
    """Something that matched and still lasts. Times are timestamps."""

    # None for a situation of no one entity.
    entity_id: str | None
    since: float
    is_trouble: bool
    is_acknowledged: bool
    reminders: int
    # Set by a message's Snooze button, which leaves the subscription's other alerts alone.
    snoozed_until: float | None
    # When its next recipients are told, unless someone presses Done.
    escalates_at: float | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Status:
    """How a subscription is doing."""

    health: Health = field(default_factory=Health)
    held_back: int = 0
    # The end of a snooze or of the quiet hours, if any message waits for it.
    held_until: float | None = None
    is_slowed: bool = False
    # By entity id, why its figure cannot be read.
    unreadable: dict[str, str] = field(default_factory=dict)
    active: list[ActiveAlert] = field(default_factory=list)
    snoozed_until: float | None = None

    def why_unreadable(self, entity_id: str) -> str:
        """Say why an entity's figure cannot be read."""
        cause = self.unreadable[entity_id]
        return Text("measure.unreadable", entities=EntityId(entity_id), cause=cause)


class SubscriptionManager:
    """Finds, changes and tries out subscriptions. Callers check that the user is an admin."""

    def __init__(
        self,
        hass: HomeAssistant,
        options: Options,
        store: EventSubscriptionStore,
        delivery: Pipeline,
        supervisor: Supervisor,
        checkpoint: Checkpoint,
    ) -> None:
        self._hass = hass
        self._options = options
        self._store = store
        self._delivery = delivery
        self._supervisor = supervisor
        self._checkpoint = checkpoint

    @property
    def subscriptions(self) -> list[Subscription]:
        """Return every subscription, in the file's order."""
        return list(self._store.subscriptions.values())

    def async_add_listener(self, listener: CALLBACK_TYPE) -> CALLBACK_TYPE:
        """Call back after every change. Returns what removes the listener."""
        return self._store.async_add_listener(listener)

    def get(self, subscription_id: str) -> Subscription:
        """Return the subscription with this id, which may have been typed in capitals."""
        known = self._store.subscriptions
        found = known.get(subscription_id) or known.get(subscription_id.lower())
        if found is None:
            raise UnknownSubscriptionError(subscription_id)
        return found

    def may_send(self, subscription: Subscription) -> bool:
        """Tell whether a subscription is enabled, and so are its switch and the service."""
        return subscription.enabled and subscription.id not in self._store.suspended

    def find_all_by_name(self, name: str) -> list[Subscription]:
        """Return those whose name contains this. An exact match comes first."""
        return [self.get(record["id"]) for record in self._store.find_all_by_name(name)]

    async def async_create(self, access: Access, fields: Changes) -> Subscription:
        """Save a new subscription."""
        self.require_targets(access, fields.get("notify") or ())
        fields = await self._async_settled(access, {**_asked_by(access), **fields}, base=None)
        return Subscription.from_record(await self._store.async_create(as_stored(fields)))

    async def async_update(
        self, access: Access, subscription_id: str, changes: Changes
    ) -> Subscription:
        """Change some fields."""
        base = self._store.subscriptions.get(subscription_id)
        require_recipients(access, self._options, changes.get("notify") or (), kept=base)
        changes = await self._async_settled(access, changes, base)
        if base and changes.get("at") and _has_had_its_time(base):
            # It turned itself off when its one time had come, and "again in 5 minutes" is meant.
            changes = {**changes, "enabled": True}
        return await self._async_save(subscription_id, changes)

    async def async_rename(self, subscription_id: str, name: str) -> Subscription:
        """Give a subscription another name."""
        return await self._async_save(subscription_id, {"name": name})

    async def async_set_enabled(self, subscription_id: str, *, enabled: bool) -> Subscription:
        """Turn a subscription on or off."""
        subscription = self.get(subscription_id)
        if enabled and subscription.has_expired(time.time()):
            raise ExpiredError(subscription)
        if enabled and not subscription.enabled and _has_had_its_time(subscription):
            raise RefusedError(Text("manage.time_has_passed", label=subscription.label))
        saved = await self._async_save(subscription_id, {"enabled": enabled})
        if not enabled:
            # One that has fired once is disabled already, and may still be reminding.
            self._supervisor.run(saved.id, lambda watch, _now: watch.switch_off())
        return saved

    async def async_acknowledge(self, subscription_id: str) -> int:
        """End the reminders and the escalation of what is active. Returns how many alerts."""
        count = self._supervisor.acknowledge(self.get(subscription_id).id)
        await self._checkpoint.async_flush()
        return count

    async def async_snooze(self, subscription_id: str, seconds: int) -> None:
        """Mute a subscription for a time. 0 ends that."""
        self._supervisor.snooze(self.get(subscription_id).id, seconds)
        await self._checkpoint.async_flush()

    async def async_delete(self, subscription_id: str) -> None:
        """Delete a subscription."""
        if not await self._store.async_delete(subscription_id):
            raise UnknownSubscriptionError(subscription_id)

    async def async_draft(
        self, access: Access, changes: Changes, base: Subscription | None = None
    ) -> Subscription:
        """Return a subscription to try out: a new one, or `base` with changes. Nothing is saved."""
        changes = await self._async_settled(access, changes, base)
        changes = changes if base else {**_asked_by(access), **changes}
        record = base.record if base else {"id": UNSAVED_ID, "name": "Test"}
        return Subscription.from_record(read_record(record | as_stored(changes)))

    async def async_test(self, access: Access, subscription: Subscription) -> Notification:
        """Send a sample message through the real path, and wait for the outcome."""
        sample = await self.async_sample(access, subscription)
        sent = await self._delivery.async_test(subscription, sample)
        if sent is None:
            raise RefusedError(Text("manage.too_many_tests", limit=MESSAGES_PER_MINUTE))
        return sent

    def status(self, subscription: Subscription) -> Status:
        """Return how a subscription is doing."""
        if (watch := self._supervisor.watches.get(subscription.id)) is None:
            return Status()
        policy, now = watch.policy, self._supervisor.clock.now()

        def if_ahead(moment: float | None) -> float | None:
            return round(now.wall_at(moment)) if moment and moment > now.steady else None

        alerts = [] if subscription.has_expired(now.wall) else policy.active
        return Status(
            health=watch.health,
            held_back=policy.held_back,
            held_until=if_ahead(policy.waits_until(now.steady)),
            is_slowed=policy.limiter.slowed_until(now.steady) is not None,
            unreadable=watch.trigger.unreadable if isinstance(watch.trigger, Measuring) else {},
            active=[
                ActiveAlert(
                    entity_id=alert.match.entity_id,
                    since=alert.began,
                    is_trouble=alert.match.is_trouble,
                    is_acknowledged=alert.is_acknowledged,
                    reminders=alert.reminders,
                    snoozed_until=if_ahead(alert.snoozed_until),
                    escalates_at=if_ahead(policy.sequels.escalates_at(alert)),
                )
                for alert in sorted(alerts, key=lambda alert: alert.began)
                if alert.kept_until is None
            ],
            snoozed_until=if_ahead(policy.state.snoozed_until),
        )

    def missing_targets(self, subscription: Subscription) -> list[str]:
        """Return the notify entities and services of a subscription that do not exist."""
        return missing_targets(self._hass, subscription, self._options)

    def require_targets(self, access: Access, items: Iterable[str]) -> None:
        """Refuse an item of `notify` that cannot be reached, or that the caller may not use."""
        require_recipients(access, self._options, items)

    async def async_sample(self, access: Access, subscription: Subscription) -> Match:
        """Make up a match."""
        if subscription.kind is TriggerKind.BRIEFING:
            briefing = await async_compose(access, subscription)
            return Match(time.time(), subscription.event_type, briefing=briefing)
        catalog = await Catalog.async_snapshot(access)
        watched = await self._hass.async_add_executor_job(watched_entities, subscription, catalog)
        return sample_match(access, subscription, catalog, watched)

    async def _async_settled(
        self, access: Access, changes: Changes, base: Subscription | None
    ) -> Changes:
        if items := changes.get("notify"):
            changes = {**changes, "notify": meant_recipients(access, self._options, items, base)}
        return await async_settled(access, changes, base)

    async def _async_save(self, subscription_id: str, changes: Changes) -> Subscription:
        record = await self._store.async_update(subscription_id, as_stored(changes))
        if record is None:
            raise UnknownSubscriptionError(subscription_id)
        await self._supervisor.async_catch_up()
        return Subscription.from_record(record)


def is_over(subscription: Subscription) -> bool:
    """Tell whether only an edit can put a subscription to work again."""
    return subscription.has_expired(time.time()) or _has_had_its_time(subscription)


def _has_had_its_time(subscription: Subscription) -> bool:
    return (subscription.only_time or inf) <= time.time()


def _asked_by(access: Access) -> dict[str, Any]:
    return {"created_by": access.user.id} if access.user else {}
